"""Distinct byte strings in the order in which they came, each with a count or an id."""

import os

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.subword._kernels.base.buffers import (
    Buffer,
    address,
    out_of_memory,
    push_long,
    reserve,
)
from cython.cimports.subword._kernels.base.machine import allocate_pages, free_pages

MAX_WORDS = cython.declare(Py_ssize_t, 2**31 - 2)


@cython.final
@cython.cclass
class WordTable:
    def __cinit__(self, expected: Py_ssize_t = 0):
        # Random, so that no text can be written to make its words collide.
        self.seed = int.from_bytes(os.urandom(8), "little")
        self.text, self.offsets, self.values = Buffer(1), Buffer(8), Buffer(8)
        push_long(self.offsets, 0)
        self.resize(expected)

    def __dealloc__(self):
        free_pages(self.slots, 8 * (self.mask + 1))

    def __len__(self):
        return self.values.size

    @staticmethod
    def of(words: list, values):
        """A table of str or bytes. Where a word repeats, its last value counts."""
        table = WordTable(len(words))
        for word, value in zip(words, values, strict=True):
            data: bytes = word.encode() if isinstance(word, str) else word
            row = table.intern(data, len(data))
            table.values.longs[row] = value
        return table

    def add_all(self, text, offsets, counts):
        """Add the counts of another table's arrays."""
        last: Py_ssize_t = len(counts)
        words = cython.cast(cython.pointer[uint8_t], address(text, 1))
        bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
        amounts = cython.cast(cython.pointer[int64_t], address(counts, 8))
        with cython.nogil:
            for row in range(last):
                if row + 12 < last:
                    start, end = bounds[row + 12], bounds[row + 13]
                    prefetch_word(self, words + start, end - start)
                own = self.intern(words + bounds[row], bounds[row + 1] - bounds[row])
                total = self.values.longs + own
                total[0] += amounts[row]

    def to_arrays(self):
        """The words' bytes, where each starts, and their values."""
        return (
            self.text.to_array(np.uint8),
            self.offsets.to_array(np.int64),
            self.values.to_array(np.int64),
        )

    def resize(self, size: Py_ssize_t) -> cython.int:
        bits: cython.int = 6
        while (cython.cast(Py_ssize_t, 1) << bits) < 2 * size:
            bits += 1
        capacity = cython.cast(uint64_t, 1) << bits
        slots = cython.cast(cython.pointer[uint64_t], allocate_pages(8 * capacity))
        if not slots:
            out_of_memory()
        # A slot's place comes from the hash bits that it keeps, so no word is read again here.
        for old in range(self.mask + 1 if self.slots else 0):
            if self.slots[old]:
                place = self.slots[old] >> (64 - bits)
                while slots[place]:
                    place = (place + 1) & (capacity - 1)
                slots[place] = self.slots[old]
        free_pages(self.slots, 8 * (self.mask + 1))
        self.slots, self.mask, self.shift = slots, capacity - 1, 64 - bits
        return 0

    def find(self, word: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t) -> Py_ssize_t:
        """The word's row, or -1."""
        slot = _slot_for(self, word, length, hash_bytes(word, length, self.seed))
        return cython.cast(Py_ssize_t, cython.cast(uint32_t, slot[0])) - 1

    def intern(self, word: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t) -> Py_ssize_t:
        """The word's row, which is appended with the value 0 if the word is new."""
        hashed = hash_bytes(word, length, self.seed)
        slot = _slot_for(self, word, length, hashed)
        if slot[0]:
            return cython.cast(uint32_t, slot[0]) - 1
        row = self.values.size
        if row >= MAX_WORDS:
            out_of_memory()
        reserve(self.text, length)
        memcpy(self.text.octets + self.text.size, word, length)
        self.text.size += length
        push_long(self.offsets, self.text.size)
        push_long(self.values, 0)
        slot[0] = hashed >> 32 << 32 | (row + 1)
        if cython.cast(uint64_t, 4 * row) > 3 * self.mask:
            self.resize(row)
        return row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot_for(
    table: WordTable,
    word: cython.pointer[cython.const[uint8_t]],
    length: Py_ssize_t,
    hashed: uint64_t,
) -> cython.pointer[uint64_t]:
    place = hashed >> table.shift
    while table.slots[place]:
        if table.slots[place] >> 32 == hashed >> 32:
            bounds = table.offsets.longs + cython.cast(uint32_t, table.slots[place]) - 1
            stored = table.text.octets + bounds[0]
            if bounds[1] - bounds[0] == length and not memcmp(stored, word, length):
                break
        place = (place + 1) & table.mask
    return table.slots + place


def split_utf8(text, offsets) -> list:
    words = cython.cast(cython.p_char, address(text, 1))
    bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
    row: Py_ssize_t
    return [
        PyUnicode_DecodeUTF8(words + bounds[row], bounds[row + 1] - bounds[row], cython.NULL)
        for row in range(len(offsets) - 1)
    ]
