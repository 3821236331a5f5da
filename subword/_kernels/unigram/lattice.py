"""Training's view of a corpus: every place at which every candidate piece fits."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint32_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push, push_long, reserve
from cython.cimports.subword._kernels.base.utf8 import read_character
from cython.cimports.subword._kernels.tables.trie import Trie, Walk, step
from cython.cimports.subword._kernels.tables.word_table import WordTable

#: Among the scripts' numbers: a character that is in no piece, and one that goes with any script.
LEFT_OUT, ANY_SCRIPT = -1, 0
#: An edge is a piece's id and its length, in 32 bits.
MAX_LENGTH, MAX_PIECES = 255, 2**24
NO_PATH = cython.declare(int64_t, 1 << 60)


def split_by_script(text, offsets, counts, scripts, mark: bytes) -> WordTable:
    """Each word's runs of one script, counted. `mark` opens a word's first run.

    `scripts` has a number for each code point.
    """
    words = cython.cast(cython.pointer[uint8_t], address(text, 1))
    bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
    amounts = cython.cast(cython.pointer[int64_t], address(counts, 8))
    script_of = cython.cast(cython.pointer[int32_t], address(scripts, 4))
    rows: Py_ssize_t = len(counts)
    runs, marked = WordTable(rows), Buffer(1)
    opening: cython.p_char = mark
    width: Py_ssize_t = len(mark)
    code = cython.declare(int32_t)
    with cython.nogil:
        for row in range(rows):
            end = width + bounds[row + 1] - bounds[row]
            reserve(marked, end)
            memcpy(marked.octets, opening, width)
            memcpy(marked.octets + width, words + bounds[row], end - width)
            start: Py_ssize_t = 0
            place: Py_ssize_t = width
            current: int32_t = 0
            while place < end:
                after = place + read_character(
                    marked.octets + place, end - place, cython.address(code)
                )
                script = script_of[code]
                if script < 0 or (script and current and script != current):
                    _count(runs, marked.octets + start, place - start, amounts[row])
                    start, current = after if script < 0 else place, 0
                current = current or max(script, 0)
                place = after
            _count(runs, marked.octets + start, end - start, amounts[row])
    return runs


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _count(
    runs: WordTable, run: cython.pointer[uint8_t], length: Py_ssize_t, count: int64_t
) -> cython.int:
    if length:
        row = runs.intern(run, length)
        total = runs.values.longs + row
        total[0] += count
    return 0


@cython.final
@cython.cclass
class Lattice:
    """A word's edges are in order of start, and then of length. Every character is a piece, so an
    edge of length 1 marks the next start."""

    edges: Buffer
    #: Where each word's edges end, and its count.
    ends: Buffer
    counts: Buffer
    longest: Py_ssize_t

    def __init__(self, trie: Trie, symbols, offsets, counts):
        """The words are rows of `symbols`, which are the characters that the trie walks by."""
        self.edges, self.ends, self.counts = Buffer(4), Buffer(8), Buffer(8)
        codes = cython.cast(cython.pointer[int32_t], address(symbols, 4))
        bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
        amounts = cython.cast(cython.pointer[int64_t], address(counts, 8))
        rows: Py_ssize_t = len(counts)
        with cython.nogil:
            for row in range(rows):
                for start in range(bounds[row], bounds[row + 1]):
                    walk: Walk = trie.root
                    for place in range(start, bounds[row + 1]):
                        if not step(trie, cython.address(walk), codes[place]):
                            break
                        id = cython.cast(uint32_t, walk.node.id)
                        push(self.edges, id << 8 | (place + 1 - start))
                        self.edges.size -= walk.node.id < 0
                push_long(self.ends, self.edges.size)
                push_long(self.counts, amounts[row])
                self.longest = max(self.longest, bounds[row + 1] - bounds[row])

    def keep(self, kept):
        """Drop the edges of the pieces that are false in `kept`."""
        stays = cython.cast(cython.pointer[uint8_t], address(kept, 1))
        edges = cython.cast(cython.pointer[uint32_t], self.edges.ints)
        first: Py_ssize_t = 0
        written: Py_ssize_t = 0
        with cython.nogil:
            for row in range(self.ends.size):
                for place in range(first, self.ends.longs[row]):
                    edge = edges[written] = edges[place]
                    written += stays[edge >> 8]
                first, self.ends.longs[row] = self.ends.longs[row], written

    def tally(self, costs, with_losses: cython.bint):
        """Cut each word at the least cost. By id: how often a piece is used, and what the words
        would cost more if each of those uses in turn were forbidden."""
        result = np.zeros((2, len(costs)))
        uses = cython.cast(cython.p_double, address(result, 8))
        losses = uses + cython.cast(Py_ssize_t, len(costs))
        cost_of = cython.cast(cython.pointer[int32_t], address(costs, 4))
        size = self.longest + 1
        scratch = np.empty(4 * size, np.int64)
        before = cython.cast(cython.pointer[int64_t], address(scratch, 8))
        after, rival, last = before + size, before + 2 * size, before + 3 * size
        first: Py_ssize_t = 0
        with cython.nogil:
            for row in range(self.ends.size):
                edges = cython.cast(cython.pointer[uint32_t], self.edges.ints) + first
                count, first = self.ends.longs[row] - first, self.ends.longs[row]
                length = _forward(edges, count, cost_of, before, last, size)
                if with_losses:
                    _rivals(edges, count, cost_of, before, last, after, rival, length)
                weight: double = self.counts.longs[row]
                end = length
                while end:
                    edge = edges[last[end]]
                    end -= edge & 255
                    uses[edge >> 8] += weight
                    if with_losses:
                        losses[edge >> 8] += weight * (rival[end] - before[length])
        return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _forward(
    edges: cython.pointer[uint32_t],
    count: Py_ssize_t,
    cost_of: cython.pointer[int32_t],
    before: cython.pointer[int64_t],
    last: cython.pointer[int64_t],
    size: Py_ssize_t,
) -> Py_ssize_t:
    """For each place, the least cost of getting there and the edge that does. Returns the
    word's length."""
    for place in range(1, min(count + 1, size)):
        before[place] = NO_PATH
    before[0], last[0] = 0, -1
    start: Py_ssize_t = -1
    for place in range(count):
        length: Py_ssize_t = edges[place] & 255
        start += length == 1
        cost, known = before[start] + cost_of[edges[place] >> 8], before[start + length]
        last[start + length] ^= (last[start + length] ^ place) & -cython.cast(int64_t, cost < known)
        before[start + length] = min(cost, known)
    return start + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rivals(
    edges: cython.pointer[uint32_t],
    count: Py_ssize_t,
    cost_of: cython.pointer[int32_t],
    before: cython.pointer[int64_t],
    last: cython.pointer[int64_t],
    after: cython.pointer[int64_t],
    rival: cython.pointer[int64_t],
    length: Py_ssize_t,
) -> cython.void:
    """For each character, the least cost of a path that covers it otherwise than the best does."""
    for place in range(length):
        after[place] = rival[place] = NO_PATH
    after[length] = 0
    start: Py_ssize_t = length - 1
    on_path: Py_ssize_t = length
    for place in range(count - 1, -1, -1):
        end = start + (edges[place] & 255)
        cost = cost_of[edges[place] >> 8] + after[end]
        after[start] = min(after[start], cost)
        if place == last[on_path]:
            on_path = start
        else:
            for covered in range(start, end):
                rival[covered] = min(rival[covered], before[start] + cost)
        start -= end == start + 1
