"""The two long parts of a tokenizer.json, read with fewer objects than Python's parser makes.

Only the usual layouts are known, and any other raises ValueError. A bytes object ends in NUL, so no
loop passes the end.
"""

from json.decoder import scanstring

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memchr, memcpy, memmove
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push_long, reserve
from cython.cimports.subword._kernels.base.strings import decoded

Cursor = cython.typedef(cython.pointer[uint8_t])

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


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
        tokens.append(decoded(text.octets, text.size))
        at = _skip(at)
        if at[0] != b",":
            return tokens, _past(at, b"}") - first
        at += 1


def read_scored_list(data: bytes, start: Py_ssize_t) -> tuple:
    """From a Unigram's list of ["piece", score]: the pieces, their scores, and where it ends."""
    first: Cursor = cython.cast(Cursor, cython.cast(cython.p_char, data))
    powers = cython.cast(cython.p_double, address(_POWERS, 8))
    at: Cursor = _past(first + start, b"[")
    pieces, text, scores, score = [], Buffer(1), Buffer(8), cython.declare(cython.double, 0)
    while True:
        text.size = 0
        at = _past(_read_string(_past(at, b"["), text), b",")
        pieces.append(decoded(text.octets, text.size))
        at = _number(_skip(at), powers, cython.address(score))
        reserve(scores, 1)
        memcpy(scores.longs + scores.size, cython.address(score), 8)
        scores.size += 1
        at = _skip(_past(at, b"]"))
        if at[0] != b",":
            return pieces, scores.to_array(np.float64), _past(at, b"]") - first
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
        plain: bytes = scanstring(decoded(start, length + 1), 0)[0].encode()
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
def _number(at: Cursor, powers: cython.p_double, value: cython.p_double) -> Cursor:
    """Hugging Face divides a number's digits by a power of ten, which is often one bit off the
    nearest float. That bit settles ties between cuts."""
    is_negative: cython.bint = at[0] == b"-"
    at += is_negative
    if not _is_digit(at[0]):
        raise ValueError
    digits: uint64_t = 0
    exponent: int64_t = 0
    is_full: cython.bint = False
    in_fraction: cython.bint = False
    while _is_digit(at[0]) or (at[0] == b"." and not in_fraction and _is_digit(at[1])):
        digit: uint64_t = at[0] - 0x30
        if at[0] == b".":
            in_fraction = True
        elif is_full or digits > (UINT64_MAX - digit) // 10:
            is_full, exponent = True, exponent + (not in_fraction)
        else:
            digits, exponent = 10 * digits + digit, exponent - in_fraction
        at += 1
    if at[0] | 0x20 == b"e":
        sign: cython.int = -1 if at[1] == b"-" else 1
        at += 1 + (at[1] == b"-" or at[1] == b"+")
        given: cython.int = 0 if _is_digit(at[0]) else 1000
        while _is_digit(at[0]) and given < 1000:
            given, at = 10 * given + at[0] - 0x30, at + 1
        exponent += sign * given
    if not -309 < exponent < 309:
        raise ValueError
    value[0] = digits / powers[-exponent] if exponent < 0 else digits * powers[exponent]
    value[0] = -value[0] if is_negative else value[0]
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_digit(byte: uint8_t) -> cython.bint:
    return 0x30 <= byte <= 0x39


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
