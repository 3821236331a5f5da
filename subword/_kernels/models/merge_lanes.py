"""Merges many short words side by side, a step of each at a time.

Within a word, each merge waits for the ranks that the one before it looked up, and those are
seldom near the processor. Taking turns lets every word's trips to memory overlap the others'.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t
from cython.cimports.subword._kernels.base.compacting import GAP
from cython.cimports.subword._kernels.base.machine import least_of_32, prefetch
from cython.cimports.subword._kernels.models.merge_ranks import (
    NO_MERGE,
    MergeRanks,
    bucket_of,
    merge_key,
    rank_in,
    result_of,
)

# A new pair, whose rank is on its way from memory.
Question = cython.struct(
    pair=uint64_t, bucket=uint64_t, key=cython.pointer[int32_t], place=Py_ssize_t
)


@cython.final
@cython.cclass
class Lanes:
    """The words that wait to be merged."""

    def add(self, first: Py_ssize_t, count: Py_ssize_t) -> cython.pointer[Lane]:
        """The caller sets the key of each pair. It also puts a GAP after the word's symbols, which
        merges with nothing and stands for both of the word's ends."""
        lane: cython.pointer[Lane] = self.lanes + self.size
        self.size += 1
        lane.first, lane.count = first, count
        place: cython.int
        for place in range(LANE_WIDTH):
            lane.keys[place] = key_of(NO_MERGE, 0)
        for place in range(LANE_WIDTH):
            lane.next[place], lane.previous[place] = place + 1, place - 1
        lane.previous[0] = count
        return lane

    def merge(self, merges: MergeRanks, ids: cython.pointer[int32_t]) -> cython.void:
        """Merge each word where it lies. A symbol that joins the one before it leaves a GAP."""
        active = cython.declare(cython.pointer[Lane][LANES])
        questions = cython.declare(Question[LANES][2])
        asked = cython.cast(cython.pointer[Question], questions)
        count, self.size = self.size, 0
        for word in range(count):
            lane = active[word] = self.lanes + word
            lane.ids = ids + lane.first
        while count:
            unfinished: Py_ssize_t = 0
            for word in range(count):
                lane = active[unfinished] = active[word]
                unfinished += _has_merge(lane)
            count = unfinished
            for word in range(count):
                lane = active[word]
                place = _join(merges, lane)
                _ask(merges, asked + 2 * word, lane, lane.previous[place], place)
                _ask(merges, asked + 2 * word + 1, lane, place, lane.next[place])
            for number in range(2 * count):
                rank = rank_in(merges, asked[number].bucket, asked[number].pair)
                asked[number].key[0] = key_of(rank, asked[number].place)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_merge(lane: cython.pointer[Lane]) -> cython.bint:
    lane.least = least_of_32(lane.keys)
    if lane.count > 32:
        lane.least = min(lane.least, least_of_32(lane.keys + 32))
    return lane.least < key_of(NO_MERGE, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _join(merges: MergeRanks, lane: cython.pointer[Lane]) -> Py_ssize_t:
    """Make the word's next merge, and return its place."""
    least: uint32_t = lane.least - key_of(0, 0)
    place: Py_ssize_t = least % LANE_WIDTH
    emptied: Py_ssize_t = lane.next[place]
    lane.ids[place] = result_of(merges, least // LANE_WIDTH)
    lane.ids[emptied], lane.keys[emptied] = GAP, key_of(NO_MERGE, 0)
    following = lane.next[place] = lane.next[emptied]
    lane.previous[following] = place
    return place


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ask(
    merges: MergeRanks,
    question: cython.pointer[Question],
    lane: cython.pointer[Lane],
    left: Py_ssize_t,
    right: Py_ssize_t,
) -> cython.void:
    pair = merge_key(lane.ids[left], lane.ids[right])
    bucket = bucket_of(merges, pair)
    prefetch(merges.entries + 4 * bucket)
    question.pair, question.bucket = pair, bucket
    question.key, question.place = lane.keys + left, left
