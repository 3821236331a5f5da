"""Learns up to sixteen labels, each against the rest, with squared hinge loss and AdaGrad.

A feature's weights then fill one cache line, and other labels are other threads' work. The table
holds each weight times its feature's value, so that a score is a plain sum.
"""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import fabsf, sqrtf
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push
from cython.cimports.subword._kernels.base.machine import allocate_pages, free_pages, prefetch
from cython.cimports.subword._kernels.classify.lanes import (
    Four,
    add,
    load,
    multiply_add,
    splat,
    store,
)

Ints = cython.typedef(cython.pointer[int32_t])
Longs = cython.typedef(cython.pointer[int64_t])

LABELS_AT_ONCE = 16
# How many rows are asked for before they are read.
AHEAD = cython.declare(Py_ssize_t, 64)
# A text that is this near to every margin changes nothing. One that is nearer still rests.
TOLERANCE = cython.declare(cython.float, 0.1)


@cython.final
@cython.cclass
class LabelLearner:
    """For the labels from `first`, as many as have `label_weights`. Scores start at `offset`."""

    table: cython.p_float
    # For each feature, its value squared and its sum of squared gradients.
    states: cython.p_float
    features: Py_ssize_t
    first: Py_ssize_t
    labels: Py_ssize_t
    width: Py_ssize_t
    offset: cython.float
    label_weights: cython.float[16]

    def __cinit__(self, values, first, label_weights, offset):
        self.features, self.first, self.labels = len(values), first, len(label_weights)
        self.width, self.offset = 4 if self.labels <= 4 else 16, offset
        memcpy(self.label_weights, address(label_weights, 4), 4 * self.labels)
        memory = allocate_pages(4 * (self.width + 2) * self.features)
        if not memory:
            raise MemoryError
        self.table = cython.cast(cython.p_float, memory)
        self.states = self.table + self.width * self.features
        given = cython.cast(cython.p_float, address(values, 4))
        with cython.nogil:
            for row in range(self.features):
                self.states[2 * row], self.states[2 * row + 1] = given[row] * given[row], 1

    def __dealloc__(self):
        free_pages(self.table, 4 * (self.width + 2) * self.features)

    def learn(self, batch, order, rests, first_rate: cython.float, last_rate: cython.float):
        """`rests` has a byte for each text: how many more visits pass it over."""
        rows = cython.cast(Ints, address(batch.rows, 4))
        offsets = cython.cast(Longs, address(batch.offsets, 8))
        labels = cython.cast(Ints, address(batch.labels, 4))
        label_offsets = cython.cast(Longs, address(batch.label_offsets, 8))
        scales = cython.cast(cython.p_float, address(batch.scales, 4))
        weights = cython.cast(cython.p_float, address(batch.weights, 4))
        texts = cython.cast(Longs, address(order, 8))
        resting = cython.cast(cython.pointer[uint8_t], address(rests, 1))
        count: Py_ssize_t = len(order)
        steps, signs = cython.declare(cython.float[16]), cython.declare(cython.float[16])
        with cython.nogil:
            for visit in range(count):
                text, later = texts[visit], texts[min(visit + 2, count - 1)]
                if not resting[later]:
                    for place in range(offsets[later], offsets[later + 1], 16):
                        prefetch(rows + place)
                if resting[text]:
                    resting[text] -= 1
                    continue
                start, end, scale = rows + offsets[text], rows + offsets[text + 1], scales[text]
                self.add_up(start, end, steps)
                for label in range(self.labels):
                    signs[label] = -1
                for place in range(label_offsets[text], label_offsets[text + 1]):
                    if self.first <= labels[place] < self.first + self.labels:
                        signs[labels[place] - self.first] = 1
                worst: cython.float = -1
                squares: cython.float = 0
                for label in range(self.labels):
                    shortfall: cython.float = 1 - signs[label] * (
                        scale * steps[label] + self.offset
                    )
                    weight = self.label_weights[label] if signs[label] > 0 else -weights[text]
                    worst = max(worst, shortfall)
                    steps[label] = scale * weight * max(shortfall, 0)
                    squares += steps[label] * steps[label]
                if worst <= TOLERANCE:
                    resting[text] = 2 if worst < 0.03 else worst < 0.07
                    continue
                rate = first_rate + (last_rate - first_rate) * visit / count
                if self.width == 4:
                    _update(self.table, self.states, start, end, steps, squares, rate, 4)
                else:
                    _update(self.table, self.states, start, end, steps, squares, rate, 16)

    def sums(self, batch):
        """For each text, the scaled sum of its rows."""
        rows = cython.cast(Ints, address(batch.rows, 4))
        offsets = cython.cast(Longs, address(batch.offsets, 8))
        count: Py_ssize_t = len(batch.scales)
        sums = np.empty((count, self.width), np.float32)
        target = cython.cast(cython.p_float, address(sums, 4))
        with cython.nogil:
            for text in range(count):
                self.add_up(rows + offsets[text], rows + offsets[text + 1], target)
                target += self.width
        return sums[:, : self.labels] * batch.scales[:, None]

    def entries(self, least):
        """The rows, labels and weights of all that are larger than their row's `least`."""
        floors = cython.cast(cython.p_float, address(least, 4))
        rows, labels, weights = Buffer(4), Buffer(4), Buffer(4)
        bits: int32_t = 0
        with cython.nogil:
            for row in range(self.features):
                # A row whose gradients were all zero.
                if self.states[2 * row + 1] == 1:
                    continue
                for label in range(self.labels):
                    weight = self.table + row * self.width + label
                    if fabsf(weight[0]) > floors[row]:
                        memcpy(cython.address(bits), weight, 4)
                        push(rows, row)
                        push(labels, self.first + label)
                        push(weights, bits)
        return rows.to_array(np.int32), labels.to_array(np.int32), weights.to_array(np.float32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_up(self, start: Ints, end: Ints, sums: cython.p_float) -> cython.void:
        if self.width == 4:
            _add_up(self.table, start, end, sums, 4)
        else:
            _add_up(self.table, start, end, sums, 16)


# These two are given `width` as a constant, so that compilers keep a row in vector registers.
@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_up(
    table: cython.p_float, start: Ints, end: Ints, sums: cython.p_float, width: Py_ssize_t
) -> cython.void:
    total = cython.declare(Four[4])
    for part in range(width // 4):
        total[part] = splat(0)
    for place in range(min(AHEAD, end - start)):
        prefetch(table + start[place] * width)
    for place in range(end - start):
        row = table + start[place] * width
        prefetch(table + start[min(place + AHEAD, end - start - 1)] * width)
        for part in range(width // 4):
            total[part] = add(total[part], load(row + 4 * part))
    for part in range(width // 4):
        store(sums + 4 * part, total[part])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _update(
    table: cython.p_float,
    states: cython.p_float,
    start: Ints,
    end: Ints,
    steps: cython.p_float,
    squares: cython.float,
    rate: cython.float,
    width: Py_ssize_t,
) -> cython.void:
    own = cython.declare(Four[4])
    for place in range(min(AHEAD, end - start)):
        prefetch(states + 2 * start[place])
    for part in range(width // 4):
        own[part] = load(steps + 4 * part)
    for place in range(end - start):
        row, state = table + start[place] * width, states + 2 * start[place]
        prefetch(states + 2 * start[min(place + AHEAD, end - start - 1)])
        state[1] += state[0] * squares
        gain = splat(rate * state[0] / sqrtf(state[1]))
        for part in range(width // 4):
            store(row + 4 * part, multiply_add(gain, own[part], load(row + 4 * part)))
