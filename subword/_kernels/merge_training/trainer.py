"""The incremental merge trainer: a merge costs what its occurrences cost.

What always holds between calls:

- Every pair that occurs at least `floor` times is in the table, with its exact count and a rising
  list that includes all its positions. The other pairs, which are most of them, are not kept. If
  the kept ones run out, the floor is lowered and the words are counted again.
- Every pair that occurs at least `bar` times has a candidate in the queue that ranks at least as
  high as the pair does. So when the top candidate is up to date, it is the best pair. The bar
  keeps the queue small enough to stay in cache, and is lowered whenever the queue runs dry.
"""

from itertools import pairwise

import cython
import numpy as np
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdint import INT64_MAX, int32_t, int64_t, uint64_t
from cython.cimports.libc.string import memcmp
from cython.cimports.subword._kernels.base.buffers import Buffer, push_long
from cython.cimports.subword._kernels.base.machine import prefetch
from cython.cimports.subword._kernels.merge_training.merge_pairs import (
    Pair,
    PairTable,
    add_pair,
    allocate_positions,
    drop_pair,
    find_pair,
    home_slot,
)
from cython.cimports.subword._kernels.merge_training.merge_queue import Candidate, Queue
from cython.cimports.subword._kernels.merge_training.merge_words import (
    Side,
    Tally,
    Words,
    holds_pair,
)

from subword._kernels.merge_training.merge_scan import Stretch
from subword._util.threads import ordered_map

FLOOR_DIVISOR = 8
BAR_DIVISOR = 3


@cython.final
@cython.cclass
class MergeTrainer:
    words: Words
    pairs: PairTable
    queue: Queue
    bar: int64_t
    floor: int64_t
    min_frequency: int64_t
    threads: cython.Py_ssize_t
    first_seen: cython.bint
    likelihood: cython.bint
    holding: dict  # for the likelihood score: each symbol's pairs
    nowhere: int32_t  # where the positions of pairs below the floor are written

    def __init__(self, words: Words, *, floor, min_frequency, first_seen, likelihood, threads):
        """`floor` is a guess at the count of the last merge. It affects speed, never the result."""
        self.words, self.pairs, self.queue = words, PairTable(), Queue()
        self.first_seen, self.likelihood = first_seen, likelihood
        self.min_frequency, self.threads = min_frequency, threads
        # By likelihood, a rare pair can beat a common one.
        self.floor = min_frequency if likelihood else max(floor, min_frequency)
        self.bar = self.floor if likelihood else INT64_MAX
        self._recount(slice(None))

    def learn(
        self,
        tokens: list,
        max_merges: cython.Py_ssize_t,
        max_tokens: cython.Py_ssize_t,
        *,
        join,
        is_reserved,
        accepts,
        rivals: cython.Py_ssize_t,
        watch,
        watch_every: cython.Py_ssize_t,
    ):
        """See `learn_merges` for the result, and for most arguments.

        `watch` is shown the number of merges so far, the last, and so many `rivals` that it beat.
        """
        merges, number = Buffer(8), 0
        ids: dict = {token: index for index, token in enumerate(tokens)}
        while number < max_merges and len(tokens) < max_tokens:
            PyErr_CheckSignals()
            beaten = self._leaders(1 + rivals)[1:] if rivals else None
            while not self._settle_top():
                if not self._admit_more():
                    return merges.to_array(np.int64).reshape(-1, 4)
            best: Candidate = self.queue.heap[0]
            token = join(tokens[best.left], tokens[best.right])
            if is_reserved(token) or not (
                accepts is None or accepts(best.left, best.right, best.count)
            ):
                # A recount brings it back, to be skipped again.
                drop_pair(find_pair(self.pairs, best.left, best.right))
                continue
            result: int32_t = ids.setdefault(token, len(tokens))
            if result == len(tokens):
                tokens.append(token)
            self._merge(best.left, best.right, result)
            for value in (best.left, best.right, result, best.count):
                push_long(merges, value)
            number += 1
            if number % watch_every == 0:
                watch(number, (best.left, best.right, result, best.count), beaten)
        return merges.to_array(np.int64).reshape(-1, 4)

    @cython.cfunc
    def _leaders(self, number: cython.Py_ssize_t) -> list:
        """The best pairs as (left, right, count), best first; fewer if they run out."""
        found: list = []
        taken: Queue = Queue()
        while self._settle_top():
            top: Candidate = self.queue.heap[0]
            leader = (top.left, top.right, top.count)
            if leader not in found:
                found.append(leader)
            if len(found) == number:
                break
            taken.push(top)
            self.queue.pop()
        for index in range(taken.size):
            self.queue.push(taken.heap[index])
        if len(found) < number and self._admit_more():
            return self._leaders(number)
        return found

    @cython.cfunc
    def _merge(self, left: int32_t, right: int32_t, result: int32_t) -> cython.int:
        words: Words = self.words
        is_new: cython.bint = words.totals[result] == 0
        pair: cython.pointer(Pair) = find_pair(self.pairs, left, right)
        words.merge(pair.positions + pair.first, pair.size - pair.first, left, right, result)
        drop_pair(pair)

        self.pairs.reserve(words.before.num_symbols + words.after.num_symbols)
        if words.between:
            self._subtract(right, left, words.between)
        self._move_counts(cython.address(words.before), True, left, result)
        self._move_counts(cython.address(words.after), False, right, result)
        if not is_new:
            # Pairs that were below the floor may now be above it. Two merges seldom spell alike.
            self._recount([result])
        elif self.likelihood:
            self._rescore(left)
            self._rescore(right)
            if self.queue.size > 4 * self.pairs.capacity:
                self._queue_all()
        return 0

    @cython.cfunc
    def _move_counts(
        self, side: cython.pointer(Side), is_before: cython.bint, old: int32_t, new: int32_t
    ) -> cython.int:
        """On one side of a merge, the neighbours of `old` have become neighbours of `new`."""
        index: cython.Py_ssize_t
        other: int32_t
        tally: cython.pointer(Tally)
        for index in range(side.num_symbols):
            other = side.symbols[index]
            left, right = _in_order(other, old, is_before)
            prefetch(self.pairs.slots + home_slot(self.pairs, left, right))

        for index in range(side.num_symbols):
            other = side.symbols[index]
            tally = side.tallies + other
            tally.cursor = cython.address(self.nowhere)
            if other == self.words.wall:
                continue
            if other != new:
                left, right = _in_order(other, old, is_before)
                self._subtract(left, right, tally.count)
            if tally.count >= self.floor:
                left, right = _in_order(other, new, is_before)
                pair: cython.pointer(Pair) = add_pair(self.pairs, left, right)
                drop_pair(pair)
                allocate_positions(pair, tally.size)
                pair.count, pair.size = tally.count, tally.size
                tally.cursor, tally.step = pair.positions, 1

        for index in range(side.num_sightings):
            tally = side.tallies + side.sightings[index].symbol
            tally.cursor[0] = side.sightings[index].position
            tally.cursor += tally.step

        for index in range(side.num_symbols):
            other = side.symbols[index]
            if side.tallies[other].count >= self.bar and other != self.words.wall:
                left, right = _in_order(other, new, is_before)
                self._enter(find_pair(self.pairs, left, right))
            side.tallies[other] = Tally(0, cython.NULL, 0, 0)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _subtract(self, left: int32_t, right: int32_t, count: int64_t) -> cython.void:
        pair: cython.pointer(Pair) = find_pair(self.pairs, left, right)
        if pair.count:
            pair.count -= count
            if pair.count < self.floor:
                drop_pair(pair)

    @cython.cfunc
    def _recount(self, symbols) -> cython.int:
        """Find afresh, in two scans of the words, the pairs that hold any of these symbols."""
        marks: cython.schar[::1] = np.zeros(self.words.wall + 1, np.int8)
        marks.base[symbols] = 1
        slot: cython.Py_ssize_t
        pair: cython.pointer(Pair)
        for slot in range(self.pairs.capacity):
            pair = self.pairs.slots + slot
            if pair.count and (marks[pair.left] or marks[pair.right]):
                drop_pair(pair)
        for slot in range(len(marks)):
            if self.words.totals[slot] < self.floor:
                marks[slot] = -1

        bounds = np.linspace(0, self.words.counts.shape[0], self.threads + 1).astype(int)
        stretches = [Stretch(self.words, marks, *rows) for rows in pairwise(bounds)]
        list(ordered_map(Stretch.count, stretches, self.threads))
        for stretch in stretches:
            # A pair that reaches the floor has at least its share of that in some stretch.
            stretch.propose_to(self.pairs, (self.floor - 1) // self.threads + 1)
        for stretch in stretches:
            stretch.add_counts_to(self.pairs)
        for slot in range(self.pairs.capacity):
            pair = self.pairs.slots + slot
            if pair.count < self.floor:
                drop_pair(pair)
            elif not pair.positions:
                allocate_positions(pair, pair.size)
        self.pairs.rebuild(0)
        for stretch in stretches:
            stretch.take_room_in(self.pairs)
        list(ordered_map(Stretch.write_positions, stretches, self.threads))
        return self._queue_all()

    @cython.cfunc
    def _admit_more(self) -> cython.bint:
        """The queue has run dry: lower the bar, or else the floor. False if neither can fall."""
        if self.bar > self.floor:
            highest: int64_t = 0
            slot: cython.Py_ssize_t
            for slot in range(self.pairs.capacity):
                highest = max(highest, self.pairs.slots[slot].count)
            self.bar = max(min(highest, self.bar) // BAR_DIVISOR, self.floor)
            self._queue_all()
        elif self.floor > self.min_frequency:
            self.floor = max(self.floor // FLOOR_DIVISOR, self.min_frequency)
            self._recount(slice(None))
        else:
            return False
        return True

    @cython.cfunc
    def _queue_all(self) -> cython.int:
        self.queue.size, self.holding = 0, {}
        slot: cython.Py_ssize_t
        for slot in range(self.pairs.capacity):
            if self.pairs.slots[slot].count >= self.bar:
                self._enter(self.pairs.slots + slot)
        return 0

    @cython.cfunc
    def _enter(self, pair: cython.pointer(Pair)) -> cython.int:
        if self.likelihood:
            both = (pair.left, pair.right)
            self.holding.setdefault(pair.left, []).append(both)
            self.holding.setdefault(pair.right, []).append(both)
        return self.queue.push(self._candidate(pair))

    @cython.cfunc
    def _rescore(self, symbol: int32_t) -> cython.int:
        """The symbol has become rarer, so its pairs have become likelier."""
        live: list = []
        for both in self.holding[symbol]:
            pair: cython.pointer(Pair) = find_pair(self.pairs, both[0], both[1])
            if pair.count:
                live.append(both)
                self.queue.push(self._candidate(pair))
        self.holding[symbol] = live
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def _settle_top(self) -> cython.bint:
        """Bring the top of the queue up to date. False if no pair is left."""
        while self.queue.size:
            top: cython.pointer(Candidate) = self.queue.heap
            pair: cython.pointer(Pair) = find_pair(self.pairs, top.left, top.right)
            if pair.count < self.bar:
                self.queue.pop()
                continue
            current: Candidate = self._candidate(pair)
            if memcmp(top, cython.address(current), cython.sizeof(Candidate)) == 0:
                return True
            if self.likelihood:  # it was queued again when it changed
                self.queue.pop()
            else:
                self.queue.replace_top(current)
        return False

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _candidate(self, pair: cython.pointer(Pair)) -> Candidate:
        tie: uint64_t = cython.cast(uint64_t, pair.left) << 32 | pair.right
        if self.first_seen:
            cells: cython.pointer(int32_t) = self.words.cells
            mask: int32_t = self.words.symbol_mask
            while not holds_pair(cells + pair.positions[pair.first], mask, pair.left, pair.right):
                pair.first += 1
            tie = pair.positions[pair.first]
        left_total: int64_t = self.words.totals[pair.left] if self.likelihood else 1
        right_total: int64_t = self.words.totals[pair.right] if self.likelihood else 1
        return Candidate(pair.count, left_total, right_total, tie, pair.left, pair.right)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _in_order(other: int32_t, symbol: int32_t, is_before: cython.bint) -> tuple[int32_t, int32_t]:
    return (other, symbol) if is_before else (symbol, other)
