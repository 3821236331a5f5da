"""The rank of each merge, in a table small enough to stay near the processor."""

import os

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.subword._kernels.base.buffers import ints_of
from cython.cimports.subword._kernels.base.machine import allocate_pages, free_pages

#: The most ids, and the most merges, that fit.
LIMIT = NO_MERGE


@cython.final
@cython.cclass
class MergeRanks:
    def __cinit__(self, lefts, rights, results, ranks=None):
        """A merge's rank is its place in the columns. Where a pair repeats, the first counts.

        `ranks` gives a merge the place of another with the same result, so that the two tie.
        """
        shared = ints_of([] if ranks is None else ranks)
        left, right, self.results = ints_of(lefts), ints_of(rights), ints_of(results)
        # Random, so that no file can be written to make its pairs collide.
        self.multiplier = int.from_bytes(os.urandom(8), "little") | 1
        bits = max(2, (len(results) * 5 // 8).bit_length())
        self.mask, self.shift = (1 << bits) - 1, 64 - bits
        self.entries = cython.cast(cython.pointer[uint64_t], allocate_pages(32 * (self.mask + 1)))
        if not self.entries:
            raise MemoryError
        memset(self.entries, 0xFF, 32 * (self.mask + 1))
        self.first_result = self.results.ints[0] if self.results.size else -1
        for rank in range(self.results.size):
            if self.results.ints[rank] - rank != self.first_result:
                self.first_result = -1
            if rank_of(self, left.ints[rank], right.ints[rank]) != NO_MERGE:
                continue
            key = merge_key(left.ints[rank], right.ints[rank])
            place: uint64_t = 4 * bucket_of(self, key)
            while not self.entries[place] >> 63:
                place = (place + 1) & (4 * self.mask + 3)
            self.entries[place] = key | (shared.ints[rank] if shared.size else rank)

    def __dealloc__(self):
        free_pages(self.entries, 32 * (self.mask + 1))
