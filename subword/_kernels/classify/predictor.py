"""What all classifiers share: a table of features, and the way from texts to their best labels."""

import os

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import expf
from cython.cimports.libc.stdint import int32_t, int64_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.subword._kernels.base.buffers import (
    Buffer,
    address,
    out_of_memory,
    push,
    push_long,
    reserve,
)
from cython.cimports.subword._kernels.base.machine import allocate_pages, free_pages
from cython.cimports.subword._kernels.base.texts import (
    Text,
    Texts,
    append_utf8,
    string_at,
    view_again,
    view_of,
)

MAX_KEYS = cython.declare(Py_ssize_t, 2**31 - 2)


@cython.final
@cython.cclass
class KeyTable:
    """Distinct 32-bit keys, numbered in the order in which they came, and their counts."""

    def __cinit__(self, keys=None):
        # Random, so that no file can be written to make its keys collide.
        self.multiplier = int.from_bytes(os.urandom(8), "little") | 1
        self.keys, self.counts = Buffer(4), Buffer(8)
        self.resize(0 if keys is None else len(keys))
        if keys is not None:
            self.add(keys)

    def __dealloc__(self):
        free_pages(self.slots, 8 * (self.mask + 1))

    def __len__(self):
        return self.keys.size

    def add(self, keys):
        given = cython.cast(cython.pointer[uint32_t], address(keys, 4))
        last: Py_ssize_t = len(keys)
        with cython.nogil:
            for place in range(last):
                prefetch_key(self, given[min(place + 16, last - 1)])
                slot = slot_for(self, given[place])
                if slot[0]:
                    count = self.counts.longs + cython.cast(int32_t, slot[0]) - 1
                    count[0] += 1
                    continue
                push(self.keys, given[place])
                push_long(self.counts, 1)
                slot[0] = cython.cast(uint64_t, given[place]) << 32 | self.keys.size
                if cython.cast(uint64_t, 2 * self.keys.size) > self.mask:
                    self.resize(self.keys.size + 1)

    def to_arrays(self):
        return self.keys.to_array(np.uint32), self.counts.to_array(np.int64)

    def resize(self, size: Py_ssize_t) -> cython.int:
        bits: cython.int = 6
        while (cython.cast(Py_ssize_t, 1) << bits) <= 2 * size:
            bits += 1
        capacity = cython.cast(uint64_t, 1) << bits
        slots = allocate_pages(8 * capacity) if size < MAX_KEYS else cython.NULL
        if not slots:
            out_of_memory()
        free_pages(self.slots, 8 * (self.mask + 1))
        self.slots = cython.cast(cython.pointer[uint64_t], slots)
        self.mask, self.shift = capacity - 1, 64 - bits
        for row in range(self.keys.size):
            key: uint32_t = self.keys.ints[row]
            slot_for(self, key)[0] = cython.cast(uint64_t, key) << 32 | (row + 1)
        return 0


@cython.cclass
class Work:
    """One thread's memory: a text in UTF-8, the `total` of its rows, and the labels `found`."""

    def __init__(self, width: Py_ssize_t, labels: Py_ssize_t):
        self.text, self.numbers, self.scratch = Buffer(1), Buffer(4), Buffer(4)
        self.found, self.floats = Buffer(8), Buffer(4)
        reserve(self.floats, width + max(width, labels))
        self.total = cython.cast(cython.p_float, self.floats.ints)
        self.scores = self.total + width

    def offer(self, label: int32_t, probability: cython.float) -> cython.int:
        """No label under `floor` can be among the best `k`."""
        if probability >= self.floor:
            # Floats that are not negative order as their bits do.
            bits: uint32_t = 0
            memcpy(cython.address(bits), cython.address(probability), 4)
            push_long(self.found, cython.cast(int64_t, bits) << 32 | (0x7FFFFFFF - label))
            if self.found.size == self.k or self.found.size == 2 * self.k:
                _keep_best(self)
                self.floor = _probability(self.found.longs[self.k - 1])
        return 0


@cython.cclass
class Predictor:
    """A text is the sum of its features' rows, each of `width` floats.

    A lone surrogate in a text is a UnicodeError, and a sum that is not finite an ArithmeticError.
    """

    def __init__(self, labels: list, width: Py_ssize_t):
        self.labels, self.label_count, self.width = labels, len(labels), width

    def predict(self, string, k: Py_ssize_t, threshold: cython.float):
        """The best `k` labels, with their probabilities. `k` is at least 1."""
        text = cython.declare(Text)
        view_of(string, cython.address(text))
        # Taken away while in use, since making a list can let another thread in.
        work: Work = self.spare
        self.spare = None
        if work is None:
            work = self.new_work()
        _predict(self, work, cython.address(text), k, threshold)
        best = _listed(self, work.found.longs, work.found.size)
        if text.length < 1 << 16:
            self.spare = work
        return best

    def predict_all(self, texts: Texts, part: slice, k: Py_ssize_t, threshold: cython.float):
        text = cython.declare(Text)
        first: Py_ssize_t = part.start
        count: Py_ssize_t = part.stop - first
        work, found, ends = self.new_work(), Buffer(8), Buffer(8)
        with cython.nogil:
            push_long(ends, 0)
            for row in range(count):
                view_again(string_at(texts, first + row), cython.address(text))
                _predict(self, work, cython.address(text), k, threshold)
                for place in range(work.found.size):
                    push_long(found, work.found.longs[place])
                push_long(ends, found.size)
        return [
            _listed(self, found.longs + ends.longs[row], ends.longs[row + 1] - ends.longs[row])
            for row in range(count)
        ]

    def reach(self, strings, direction):
        """How far the sum of each goes along `direction`, as a part of a text and not a whole."""
        text = cython.declare(Text)
        work = self.new_work()
        along = cython.cast(cython.p_float, address(direction, 4))
        reaches = []
        for string in strings:
            view_of(string, cython.address(text))
            _add_up(self, work, cython.address(text), False)
            reach: cython.double = 0
            for column in range(self.width):
                reach += work.total[column] * along[column]
            reaches.append(reach)
        return np.array(reaches)

    def new_work(self) -> Work:
        return Work(self.width, self.label_count)

    def add_up(self, work: Work, is_whole: cython.bint) -> Py_ssize_t:
        """Add the text's rows to `work.total`, and return how many features count."""
        with cython.gil:
            raise NotImplementedError

    def rank(self, work: Work, count: Py_ssize_t, threshold: cython.float) -> cython.int:
        """Offer the labels that pass."""
        with cython.gil:
            raise NotImplementedError


def softmax(scores: cython.p_float, count: Py_ssize_t) -> cython.void:
    highest = scores[0]
    total: cython.float = 0
    for label in range(count):
        highest = max(highest, scores[label])
    for label in range(count):
        scores[label] = expf(scores[label] - highest)
        total += scores[label]
    for label in range(count):
        scores[label] /= total


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _add_up(
    predictor: Predictor, work: Work, text: cython.pointer[Text], is_whole: cython.bint
) -> Py_ssize_t:
    work.text.size = 0
    if not append_utf8(work.text, text):
        with cython.gil:
            raise UnicodeError
    memset(work.total, 0, 4 * predictor.width)
    count = predictor.add_up(work, is_whole)
    is_finite: cython.bint = True
    for column in range(predictor.width):
        is_finite &= work.total[column] - work.total[column] == 0
    if not is_finite:
        with cython.gil:
            raise ArithmeticError
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _predict(
    predictor: Predictor,
    work: Work,
    text: cython.pointer[Text],
    k: Py_ssize_t,
    threshold: cython.float,
) -> cython.int:
    work.found.size, work.k, work.floor = 0, k, 0
    predictor.rank(work, _add_up(predictor, work, text, True), threshold)
    _keep_best(work)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _keep_best(work: Work) -> cython.void:
    if work.found.size > 1:
        qsort(work.found.longs, work.found.size, 8, _greater_first)
        work.found.size = min(work.found.size, work.k)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _greater_first(one: cython.p_const_void, other: cython.p_const_void) -> cython.int:
    first = cython.cast(cython.pointer[int64_t], one)[0]
    second = cython.cast(cython.pointer[int64_t], other)[0]
    return (first < second) - (first > second)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probability(found: int64_t) -> cython.float:
    bits: uint32_t = found >> 32
    probability: cython.float = 0
    memcpy(cython.address(probability), cython.address(bits), 4)
    return probability


@cython.cfunc
def _listed(predictor: Predictor, found: cython.pointer[int64_t], count: Py_ssize_t) -> list:
    return [
        (
            predictor.labels[0x7FFFFFFF - cython.cast(int32_t, found[place])],
            min(_probability(found[place]), 1.0),
        )
        for place in range(count)
    ]
