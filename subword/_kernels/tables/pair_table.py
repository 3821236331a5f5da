"""A flat hash table from two numbers to two numbers, for Unicode's mappings and alphabets."""

import os

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint64_t
from cython.cimports.subword._kernels.base.buffers import ints_of
from cython.cimports.subword._kernels.base.machine import allocate_pages, free_pages


@cython.final
@cython.cclass
class PairTable:
    def __cinit__(self, expected: Py_ssize_t = 0):
        # Random, so that no file can be written to make its keys collide.
        self.multiplier = int.from_bytes(os.urandom(8), "little") | 1
        self.resize(expected)

    def __dealloc__(self):
        free_pages(self.entries, (self.mask + 1) * cython.sizeof(Entry))

    @staticmethod
    def of(lefts, rights, firsts, seconds):
        """A table of four equal columns. Where a key repeats, its first row counts."""
        left, right = ints_of(lefts), ints_of(rights)
        first, second = ints_of(firsts), ints_of(seconds)
        table = PairTable(left.size)
        for row in range(min(left.size, right.size, first.size, second.size)):
            table.put(left.ints[row], right.ints[row], first.ints[row], second.ints[row])
        return table

    def resize(self, size: Py_ssize_t) -> cython.int:
        bits: cython.int = 4
        while (cython.cast(Py_ssize_t, 1) << bits) < 3 * size:
            bits += 1
        capacity = cython.cast(uint64_t, 1) << bits
        entries = allocate_pages(capacity * cython.sizeof(Entry))
        if not entries:
            raise MemoryError
        old = self.entries
        old_capacity: uint64_t = self.mask + 1 if old else 0
        self.entries = cython.cast(cython.pointer[Entry], entries)
        self.mask, self.shift = capacity - 1, 64 - bits
        for place in range(old_capacity):
            if old[place].key:
                entry_for(self, old[place].key)[0] = old[place]
        free_pages(old, old_capacity * cython.sizeof(Entry))
        return 0

    def put(
        self, left: int32_t, right: int32_t, first: int32_t, second: int32_t
    ) -> cython.pointer[Entry]:
        """The key's entry, made with these values if it is new. It is good until the next call."""
        if cython.cast(uint64_t, 2 * self.size) > self.mask:
            self.resize(self.size)
        key = pair_key(left, right)
        entry = entry_for(self, key)
        if not entry.key:
            entry.key, entry.first, entry.second = key, first, second
            self.size += 1
        return entry
