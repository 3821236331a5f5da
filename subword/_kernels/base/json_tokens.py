"""The two long parts of a tokenizer.json, read with fewer objects than Python's parser makes.

Only the usual layouts are known, and any other raises ValueError. A bytes object ends in NUL, so no
loop passes the end.
"""

from json.decoder import scanstring

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libc.string import memchr, memcpy, memmove
from cython.cimports.subword._kernels.base.buffers import Buffer, push_long, reserve

Cursor = cython.typedef(cython.pointer[uint8_t])


def read_numbered_tokens(data: bytes, start: Py_ssize_t) -> tuple:
    """The keys of an object whose values count up from 0, and where it ends."""
    first: Cursor = cython.cast(Cursor, cython.cast(cython.p_char, data))
    at: Cursor = _past(first + start, b"{")
    tokens, text = [], Buffer(1)
    while True:
        text.size = 0
        at = digits = _skip(_past(_read_string(at, text), b":"))
        id: Py_ssize_t = 0
        while 0x30 <= at[0] <= 0x39 and at - digits < 10:
            id, at = 10 * id + at[0] - 0x30, at + 1
        if id != len(tokens) or at == digits or (digits[0] == b"0" and at - digits > 1):
            raise ValueError
        tokens.append(_decoded(text.octets, text.size))
        at = _skip(at)
        if at[0] != b",":
            return tokens, _past(at, b"}") - first
        at += 1


def read_merge_pairs(data: bytes, start: Py_ssize_t) -> tuple:
    """From a list of "a b" or ["a", "b"]: the tokens' bytes, their bounds, and where it ends."""
    first: Cursor = cython.cast(Cursor, cython.cast(cython.p_char, data))
    at: Cursor = _past(first + start, b"[")
    text, bounds = Buffer(1), Buffer(8)
    push_long(bounds, 0)
    while True:
        left, at = text.size, _skip(at)
        if at[0] == b"[":
            at = _read_string(at + 1, text)
            right = text.size
            at = _past(_read_string(_past(at, b","), text), b"]")
        else:
            at = _read_string(at, text)
            right = _remove_only_space(text, left)
        if not left < right < text.size:
            raise ValueError
        push_long(bounds, right)
        push_long(bounds, text.size)
        at = _skip(at)
        if at[0] != b",":
            return text, bounds, _past(at, b"]") - first
        at += 1


@cython.cfunc
@cython.inline
def _read_string(at: Cursor, text: Buffer) -> Cursor:
    """Append its UTF-8, and return where it ends."""
    at = start = _past(at, b'"')
    is_escaped: cython.bint = False
    while at[0] >= 0x20 and at[0] != b'"':
        if at[0] == b"\\" and at[1]:
            is_escaped, at = True, at + 1
        at += 1
    if at[0] != b'"':
        raise ValueError
    length: Py_ssize_t = at - start
    if is_escaped:
        plain: bytes = scanstring(_decoded(start, length + 1), 0)[0].encode()
        start, length = cython.cast(Cursor, cython.cast(cython.p_char, plain)), len(plain)
    reserve(text, length)
    memcpy(text.octets + text.size, start, length)
    text.size += length
    return at + 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _remove_only_space(text: Buffer, start: Py_ssize_t) -> Py_ssize_t:
    """Returns where it was, or 0 unless there is just one from `start` on."""
    end: Cursor = text.octets + text.size
    space = cython.cast(Cursor, memchr(text.octets + start, 0x20, text.size - start))
    if not space or memchr(space + 1, 0x20, end - space - 1):
        return 0
    memmove(space, space + 1, end - space - 1)
    text.size = text.size - 1
    return space - text.octets


@cython.cfunc
@cython.inline
def _decoded(start: Cursor, length: Py_ssize_t):
    return PyUnicode_DecodeUTF8(cython.cast(cython.p_char, start), length, cython.NULL)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _skip(at: Cursor) -> Cursor:
    while at[0] in (0x20, 0x0A, 0x0D, 0x09):
        at += 1
    return at


@cython.cfunc
@cython.inline
def _past(at: Cursor, wanted: cython.char) -> Cursor:
    at = _skip(at)
    if at[0] != wanted:
        raise ValueError
    return at + 1
