"""From counted words to what the merge trainer starts with. Words are rows of UTF-8."""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t
from cython.cimports.subword._kernels.base.buffers import address
from cython.cimports.subword._kernels.base.utf8 import read_character


def count_bytes(text, offsets, counts):
    totals = np.zeros(256, np.int64)
    seen = cython.cast(cython.pointer[int64_t], address(totals, 8))
    words = cython.cast(cython.pointer[uint8_t], address(text, 1))
    bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
    amounts = cython.cast(cython.pointer[int64_t], address(counts, 8))
    rows: Py_ssize_t = len(counts)
    with cython.nogil:
        for row in range(rows):
            for place in range(bounds[row], bounds[row + 1]):
                seen[words[place]] += amounts[row]
    return totals


def count_characters(text, offsets, counts):
    """For each code point, its count at the start of a word and its count further in."""
    totals = np.zeros((0x110000, 2), np.int64)
    seen = cython.cast(cython.pointer[int64_t], address(totals, 8))
    words = cython.cast(cython.pointer[uint8_t], address(text, 1))
    bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
    amounts = cython.cast(cython.pointer[int64_t], address(counts, 8))
    rows: Py_ssize_t = len(counts)
    code = cython.declare(int32_t)
    with cython.nogil:
        for row in range(rows):
            place, end = bounds[row], bounds[row + 1]
            while place < end:
                later: cython.int = place > bounds[row]
                place += read_character(words + place, end - place, cython.address(code))
                seen[2 * code + later] += amounts[row]
    return totals


def to_symbols(text, offsets, ids, marker_id: int32_t):
    """`ids` is laid out as `count_characters`' result. A `marker_id` of -1 means no marker."""
    rows: Py_ssize_t = len(offsets) - 1
    values, value_offsets = np.empty(len(text) + rows, np.int32), np.zeros(rows + 1, np.int64)
    symbols = cython.cast(cython.pointer[int32_t], address(values, 4))
    ends = cython.cast(cython.pointer[int64_t], address(value_offsets, 8)) + 1
    known = cython.cast(cython.pointer[int32_t], address(ids, 4))
    words = cython.cast(cython.pointer[uint8_t], address(text, 1))
    bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
    code = cython.declare(int32_t)
    written: Py_ssize_t = 0
    with cython.nogil:
        for row in range(rows):
            place, end = bounds[row], bounds[row + 1]
            while place < end:
                later: cython.int = place > bounds[row]
                place += read_character(words + place, end - place, cython.address(code))
                symbols[written] = known[2 * code + later]
                written += 1
            symbols[written] = marker_id
            written += marker_id >= 0
            ends[row] = written
    values.resize(written, refcheck=False)
    return values, value_offsets
