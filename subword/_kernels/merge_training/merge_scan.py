"""Finds the pairs in one stretch of the words, so that threads can share out a scan of them all.

Each stretch first counts its pairs in a table of its own. Once the counts are added up, it is given
its part of each pair's list, and writes its positions there.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.subword._kernels.merge_training.merge_pairs import (
    PairTable,
    add_pair,
    find_pair,
)
from cython.cimports.subword._kernels.merge_training.merge_words import Words, count_at

BLOCK = cython.declare(Py_ssize_t, 4096)
BLOCKS_BETWEEN_SIGNALS = cython.declare(Py_ssize_t, 1024)


@cython.final
@cython.cclass
class Stretch:
    """The words from `first` up to `last`. A pair is wanted if its symbols' marks add up to 1 or
    more."""

    words: Words
    marks: cython.schar[::1]
    start: Py_ssize_t
    stop: Py_ssize_t
    pairs: PairTable

    def __init__(self, words: Words, marks, first: Py_ssize_t, last: Py_ssize_t):
        self.words, self.marks, self.pairs = words, marks, PairTable(owns_lists=False)
        self.start, self.stop = words.offsets[first] + first, words.offsets[last] + last

    def count(self):
        with cython.nogil:
            self.scan(False)

    def propose_to(self, totals: PairTable, least: int64_t):
        """Enter the pairs that occur `least` times here. Until their counts are added, each has a
        count of 1, since a table that grows leaves out those with none."""
        wanted: Py_ssize_t = 0
        for slot in range(self.pairs.capacity):
            wanted += self.pairs.slots[slot].count >= least
        totals.reserve(wanted)
        for slot in range(self.pairs.capacity):
            own = self.pairs.slots + slot
            if own.count >= least:
                add_pair(totals, own.left, own.right).count = 1

    def add_counts_to(self, totals: PairTable):
        for slot in range(self.pairs.capacity):
            own = self.pairs.slots + slot
            if own.count:
                total = find_pair(totals, own.left, own.right)
                if total.count:
                    total.count += own.count - (total.size == 0)
                    total.size += own.size

    def take_room_in(self, totals: PairTable):
        """After that of the stretches before, in the lists of the pairs that are kept."""
        for slot in range(self.pairs.capacity):
            own = self.pairs.slots + slot
            if own.count:
                total = find_pair(totals, own.left, own.right)
                own.count = total.count
                if total.count:
                    own.positions = total.positions + total.size
                    total.size += own.size
        self.pairs.rebuild(0)

    def write_positions(self):
        with cython.nogil:
            self.scan(True)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def scan(self, listing: cython.bint) -> cython.int:
        cells, mask = self.words.cells, self.words.symbol_mask
        marks = cython.address(self.marks[0])
        left: int32_t = self.words.wall
        position: Py_ssize_t = self.start
        for block in range((self.stop - self.start + BLOCK - 1) // BLOCK):
            if block % BLOCKS_BETWEEN_SIGNALS == BLOCKS_BETWEEN_SIGNALS - 1:
                with cython.gil:
                    PyErr_CheckSignals()
            first: Py_ssize_t = self.start + 1 + block * BLOCK
            last: Py_ssize_t = min(first + BLOCK, self.stop + 1)
            if not listing:
                self.pairs.reserve(last - first)
            for following in range(first, last):
                right: int32_t = cells[following] & mask
                if right < 0:
                    continue
                if marks[left] + marks[right] > 0:
                    if listing:
                        pair = find_pair(self.pairs, left, right)
                        if pair.count:
                            pair.positions[0] = position
                            pair.positions += 1
                    else:
                        pair = add_pair(self.pairs, left, right)
                        pair.count += count_at(self.words, position)
                        pair.size += 1
                position, left = following, right
        return 0
