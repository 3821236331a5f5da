"""Writes rows of ids as lines of text, with each id's spelling taken from a table."""

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memcpy

#: The spare bytes that `spellings` must end in: a short spelling is copied as this many bytes
#: whatever its length, which is one instruction and no branch to guess wrongly.
SPARE = 16

_ENDS_WORD = cython.declare(cython.int, 1)
_IS_MARKER = cython.declare(cython.int, 2)
_UNSPELLED = cython.declare(cython.int, 4)
#: The bits of an id's role.
ENDS_WORD, IS_MARKER, UNSPELLED = _ENDS_WORD, _IS_MARKER, _UNSPELLED


def write_lines(
    ids: cython.const[int32_t][::1],
    offsets: cython.const[int64_t][::1],
    spellings: cython.const[cython.uchar][::1],
    starts: cython.const[int64_t][::1],
) -> bytes:
    """Every spelling ends in a space; a row's last becomes an LF."""
    size: int64_t = 0
    known: cython.size_t = starts.shape[0] - 1
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(ids.shape[0]):
            if cython.cast(cython.size_t, ids[i]) >= known:
                with cython.gil:
                    raise IndexError(f"{ids[i]} has no spelling")
            size += starts[ids[i] + 1] - starts[ids[i]]
    for row in range(offsets.shape[0] - 1):
        size += offsets[row] == offsets[row + 1]
    lines = PyBytes_FromStringAndSize(cython.NULL, size)
    out: cython.p_char = lines
    at: int64_t = 0
    with cython.nogil:
        for row in range(offsets.shape[0] - 1):
            for i in range(offsets[row], offsets[row + 1]):
                start: int64_t = starts[ids[i]]
                length: int64_t = starts[ids[i] + 1] - start
                if length <= 16 <= size - at:
                    memcpy(out + at, cython.address(spellings[start]), 16)
                else:
                    memcpy(out + at, cython.address(spellings[start]), length)
                at += length
            at += offsets[row] == offsets[row + 1]
            out[at - 1] = 10
    return lines


def choose_forms(
    ids: cython.const[int32_t][::1],
    offsets: cython.const[int64_t][::1],
    roles: cython.const[cython.uchar][::1],
    forms: int32_t[::1],
    form_offsets: int64_t[::1],
) -> list:
    """For `@@ ` text: twice each id, plus one if it ends a word. Returns the unspelled rows.

    A marker that stands alone gets no form, and makes the piece before it the last.
    """
    unspelled = []
    count: int64_t = 0
    seen: cython.int
    row: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        form_offsets[0] = 0
        for row in range(offsets.shape[0] - 1):
            seen = 0
            for i in range(offsets[row], offsets[row + 1]):
                role: cython.int = roles[ids[i]]
                seen |= role
                if not role & _IS_MARKER:
                    forms[count] = 2 * ids[i] + (role & _ENDS_WORD)
                    count += 1
                elif count > form_offsets[row]:
                    forms[count - 1] |= 1
            form_offsets[row + 1] = count
            if seen & _UNSPELLED:
                with cython.gil:
                    unspelled.append(row)
    return unspelled
