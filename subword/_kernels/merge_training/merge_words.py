"""The merge trainer's words, in their current segmentation, in one flat array of int32 cells.

Each initial symbol has a cell, and a wall that pairs with nothing stands between words. A symbol
lives in its first cell, whose spare high bits hold its word's count: one cache line then has all
that a merge needs to know. A merged symbol's other cells are negative, and the second and the last
are minus its span, so the neighbours are one step away however long the symbol or the word:

    wall  t     a   l   l  wall
    wall  tal  -3  -3   l  wall
"""

import cython
import numpy as np
from cython.cimports.libc.stdint import INT32_MIN, int32_t, int64_t, uint64_t
from cython.cimports.subword._kernels.base.machine import prefetch, trailing_zeros

# Positions are sifted into the bits of one integer, while the next block's cells are fetched.
BLOCK = cython.declare(cython.Py_ssize_t, 64)


class Words:
    def __init__(
        self,
        symbols: cython.const[int32_t][::1],
        offsets: cython.const[int64_t][::1],
        counts: cython.const[int64_t][::1],
        num_symbols: int32_t,
    ):
        """Every symbol, now and later, is below `num_symbols`; -1 becomes a wall."""
        self.memory, self.offsets, self.counts = [], offsets, counts
        self.wall = num_symbols
        self.symbol_bits = int(num_symbols).bit_length()
        # The sign is part of the mask, so that a negative cell equals no symbol.
        self.symbol_mask = INT32_MIN | (2 ** int(self.symbol_bits) - 1)
        self.count_cap = 2 ** int(31 - self.symbol_bits) - 1
        self.size = len(symbols) + len(counts) + 1
        self.cells = cython.cast(cython.pointer(int32_t), self.zeros(4 * (self.size + 1)))
        self.totals = cython.cast(cython.pointer(int64_t), self.zeros(8 * int(num_symbols + 1)))
        self.before, self.after = _new_side(self), _new_side(self)

        cells: cython.pointer(int32_t) = self.cells
        word: cython.Py_ssize_t
        index: cython.Py_ssize_t
        cells[0] = num_symbols
        for word in range(len(counts)):
            count: int64_t = counts[word]
            high_bits: int32_t = min(count, self.count_cap) << self.symbol_bits
            for index in range(offsets[word], offsets[word + 1]):
                symbol: int32_t = symbols[index] if symbols[index] >= 0 and count else num_symbols
                cells[index + word + 1] = high_bits | symbol
                self.totals[symbol] += count
            cells[offsets[word + 1] + word + 1] = num_symbols
        self.totals[num_symbols] = 0

    def segmentation(self, word: cython.Py_ssize_t) -> list:
        """One word's symbols as they stand."""
        start, end = self.offsets[word] + word + 1, self.offsets[word + 1] + word + 1
        symbols = [self.cells[position] & self.symbol_mask for position in range(start, end)]
        return [-1 if symbol == self.wall else symbol for symbol in symbols if symbol >= 0]

    def zeros(self, size):
        """Bytes that last as long as this object. Pages that are never touched cost nothing."""
        memory: cython.uchar[::1] = np.zeros(size, np.uint8)
        self.memory.append(memory.base)
        return cython.address(memory[0])

    def look_up_count(self, position):
        """For the few words whose count is too large for a cell."""
        low: cython.Py_ssize_t = 0
        high: cython.Py_ssize_t = self.counts.shape[0]
        while high - low > 1:
            middle: cython.Py_ssize_t = (low + high) // 2
            if self.offsets[middle] + middle < position:
                low = middle
            else:
                high = middle
        return self.counts[low]

    def merge(self, positions, size, left, right, result):
        """Merge the pair, left to right, at those of the positions that still hold it.

        The new symbols' neighbours are left in `before` and `after`. Where two new symbols touch,
        only the second reports it, and the count of such places is left in `between`.
        """
        cells: cython.pointer(int32_t) = self.cells
        mask: int32_t = self.symbol_mask
        before: Side = self.before
        after: Side = self.after
        before.num_symbols = before.num_sightings = after.num_symbols = after.num_sightings = 0
        merged: int64_t = 0
        self.between = 0

        index: cython.Py_ssize_t
        start: cython.Py_ssize_t = 0
        for index in range(min(size, BLOCK)):
            _prefetch_around(cells + positions[index])
        while start < size:
            stop: cython.Py_ssize_t = min(start + BLOCK, size)
            live: uint64_t = 0
            for index in range(start, stop):
                _prefetch_around(cells + positions[min(index + BLOCK, size - 1)])
                holds: uint64_t = holds_pair(cells + positions[index], mask, left, right)
                live |= holds << (index - start)

            while live:
                position: cython.Py_ssize_t = positions[start + trailing_zeros(live)]
                live &= live - 1
                if cells[position] < 0:  # in `a a a`, the merge before took this one's first half
                    continue
                count: int64_t = count_at(self, position)
                middle: cython.Py_ssize_t = position + span(cells[position + 1])
                end: cython.Py_ssize_t = middle + span(cells[middle + 1])
                cells[position] = (cells[position] & ~mask) | result
                cells[position + 1] = cells[middle] = cells[end - 1] = position - end
                merged += count

                previous: cython.Py_ssize_t = position - span(cells[position - 1])
                _sight(cython.address(before), cells[previous] & mask, previous, count)
                following: int32_t = cells[end] & mask
                if following == left and holds_pair(cells + end, mask, left, right):
                    self.between += count
                else:
                    _sight(cython.address(after), following, position, count)
            start = stop

        self.before, self.after = before, after
        self.totals[left] -= merged
        self.totals[right] -= merged
        self.totals[result] += merged


@cython.cfunc
def _new_side(words: Words) -> Side:
    num_tallies: cython.Py_ssize_t = words.wall + 2
    tallies: cython.p_void = words.zeros(num_tallies * cython.sizeof(Tally))
    symbols: cython.p_void = words.zeros(num_tallies * cython.sizeof(int32_t))
    sightings: cython.p_void = words.zeros((words.size // 2 + 1) * cython.sizeof(Sighting))
    return Side(
        tallies=cython.cast(cython.pointer(Tally), tallies),
        symbols=cython.cast(cython.pointer(int32_t), symbols),
        sightings=cython.cast(cython.pointer(Sighting), sightings),
        num_symbols=0,
        num_sightings=0,
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _prefetch_around(cell: cython.pointer(int32_t)) -> cython.void:
    prefetch(cell - 3)
    prefetch(cell + 6)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _sight(
    side: cython.pointer(Side), symbol: int32_t, position: int32_t, count: int64_t
) -> cython.void:
    tally: cython.pointer(Tally) = side.tallies + symbol
    if not tally.size:
        side.symbols[side.num_symbols] = symbol
        side.num_symbols += 1
    tally.size += 1
    tally.count += count
    side.sightings[side.num_sightings] = Sighting(symbol, position)
    side.num_sightings += 1
