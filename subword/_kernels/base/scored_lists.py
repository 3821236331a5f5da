"""A Unigram's vocabulary in JSON, `[["piece", score], ...]`, read as Hugging Face reads it.

Its parser divides a number's digits by a power of ten, which is often one bit off the nearest
float. That bit settles ties between cuts. A bytes object ends in NUL, so no loop passes the end.
"""

import json

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint8_t, uint64_t
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push_long

Cursor = cython.typedef(cython.pointer[uint8_t])

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


def read_scored_list(data: bytes, start: Py_ssize_t) -> tuple:
    """The pieces, their scores, and where the list ends. Anything else raises ValueError."""
    first: Cursor = cython.cast(Cursor, cython.cast(cython.p_char, data))
    powers = cython.cast(cython.p_double, address(_POWERS, 8))
    pieces, scores, score = [], Buffer(8), cython.declare(cython.double, 0)
    at: Cursor = _past(first + start, b"[")
    while True:
        text: Cursor = _past(_past(at, b"["), b'"')
        is_escaped: cython.bint = False
        at = text
        while at[0] >= 0x20 and at[0] != b'"':
            is_escaped |= at[0] == b"\\"
            at += 1 + (at[0] == b"\\" and at[1] != 0)
        if at[0] != b'"':
            raise ValueError
        if is_escaped:
            pieces.append(json.loads(data[text - first - 1 : at - first + 1].decode()))
        else:
            pieces.append(
                PyUnicode_DecodeUTF8(cython.cast(cython.p_char, text), at - text, cython.NULL)
            )
        at = _number(_skip(_past(at + 1, b",")), powers, cython.address(score))
        push_long(scores, cython.cast(cython.pointer[int64_t], cython.address(score))[0])
        at = _skip(_past(at, b"]"))
        if at[0] != b",":
            return pieces, scores.to_array(np.float64), _past(at, b"]") - first
        at += 1


@cython.cfunc
def _number(at: Cursor, powers: cython.p_double, value: cython.p_double) -> Cursor:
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
