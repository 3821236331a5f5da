"""Skip-gram and CBOW with negative sampling, over a plan from vector_plan.

A word's vector is gathered from its subword rows once, as the word comes within the widest window.
It then learns in a ring of scratch rows, and its whole change is scattered back once, as it leaves.
At each step the words of one window predict the word in its middle, against that step's noise
words. So a step reads only `1 + negatives` output rows, and its sums are small matrix products.
"""

import cython
from cython.cimports.libc.math import expf, fabsf, log1pf
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.subword._kernels.base.machine import prefetch
from cython.cimports.subword._kernels.skipgram.rows import (
    GROUP,
    MAX_INPUTS,
    MAX_LANES,
    MAX_SCORES,
    SCORES,
    RowLoops,
    Wanted,
    best_row_loops,
    fetch_one,
)

size = cython.typedef(cython.Py_ssize_t)
Row = cython.typedef(cython.pointer[cython.float])

# The scratch rows. Each vector is followed by its value from before it learned.
ZEROS = cython.declare(size, 0)
MEAN = cython.declare(size, 1)
RING = cython.declare(size, 3)
# Of each matrix, the most rows that are fetched ahead for one step.
MAX_FETCHED = cython.declare(size, 64)
# Vectors that learn together all push an output before any sees the effect, and can overshoot.
# So their number, times the learning rate, is kept to this.
MAX_PUSH = cython.declare(cython.float, 0.5)


def scratch_rows(window: int) -> int:
    """The ring has a power of two of slots, and more than `2 * window`."""
    return RING + 2 * (1 << (2 * window).bit_length())


def lanes() -> int:
    """The floats in a vector of the instruction set that a new Learner will use."""
    return best_row_loops().lanes


@cython.final
@cython.cclass
class Learner:
    """One thread's view of the matrices, which all threads write without locks.

    `inputs`, `outputs` and `scratch` have rows of whole cache lines, with zeros after `dim`.
    `scratch` starts as zeros. `table` is a PairedTable, and `window` is at most 1,024.
    """

    loops: cython.pointer[cython.const[RowLoops]]
    inputs: cython.float[:, ::1]
    outputs: cython.float[:, ::1]
    scratch: cython.float[:, ::1]
    stride: size
    width: size
    window: size
    slot_mask: size
    cbow: cython.bint

    offsets: cython.const[int64_t][::1]
    rows: cython.const[int32_t][::1]
    weights: cython.const[cython.float][::1]
    gains: cython.const[cython.float][::1]
    shares: cython.const[cython.float][::1]

    targets: cython.const[int32_t][:, ::1]
    windows: cython.const[int32_t][:, ::1]
    rate: cython.float
    together: size
    scores: cython.float[MAX_SCORES]
    measuring: cython.bint
    loss: cython.double
    predictions: size

    wanted: Wanted
    wanted_rows: Row[128]
    # By slot of the ring, the scratch row in which that step's word now learns.
    homes: int32_t[4096]
    context_rows: int32_t[2049]
    context_weights: cython.float[2049]
    ones: cython.float[2049]

    def __init__(self, inputs, outputs, scratch, table, dim: size, window: size, cbow):
        self.loops = best_row_loops()
        self.inputs, self.outputs, self.scratch = inputs, outputs, scratch
        self.stride = self.inputs.shape[1]
        self.width = (dim + self.loops.lanes - 1) // self.loops.lanes * self.loops.lanes
        self.wanted.width = self.width
        self.window, self.cbow = window, cbow
        self.slot_mask = (self.scratch.shape[0] - RING) // 2 - 1
        self.offsets, self.rows, self.weights = table.offsets, table.rows, table.weights
        self.gains, self.shares = table.gains, table.shares
        for place in range(2 * window + 1):
            self.ones[place] = 1

    def run(self, targets, windows, rate: cython.float, end_rate: cython.float, loss_mask: size):
        """Carry out a plan, with a learning rate that falls evenly from `rate` to `end_rate`.

        Returns the summed loss and the number of predictions, of the steps that have no bit of
        `loss_mask`: a logarithm for every score would take longer than all the rest.
        """
        self.targets, self.windows = targets, windows
        self.loss, self.predictions = 0, 0
        self.together = max(1, round(MAX_PUSH / max(rate, MAX_PUSH / MAX_INPUTS)))
        steps: size = self.targets.shape[0]
        if not steps:
            return 0.0, 0
        fall: cython.float = (rate - end_rate) / steps
        step: size
        with cython.nogil:
            for step in range(-self.window, steps + self.window):
                self.look_ahead(step)
                if step + self.window < steps:
                    self.enter(step + self.window)
                if 0 <= step < steps:
                    self.rate = rate - fall * step
                    self.measuring = step & loss_mask == 0
                    if self.cbow:
                        self.learn_cbow(step)
                    else:
                        self.learn_skipgram(step)
                if step >= self.window:
                    self.leave(step - self.window)
                while self.wanted.next < self.wanted.end:
                    fetch_one(cython.address(self.wanted))
        return self.loss, self.predictions

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def slot(self, step: size) -> size:
        """The scratch row into which this step's word is gathered."""
        return RING + 2 * (step & self.slot_mask)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def enter(self, step: size) -> cython.void:
        word: size = self.targets[step, 0]
        self.homes[step & self.slot_mask] = self.slot(step)
        # A word is in the ring only once. Two copies would each mend the same error, and overshoot.
        earlier: size
        for earlier in range(max(0, step - 2 * self.window), step):
            if self.targets[earlier, 0] == word:
                self.leave(earlier)
                self.homes[earlier & self.slot_mask] = self.slot(step)

        first: size = self.offsets[word]
        vector: Row = cython.address(self.scratch[self.slot(step), 0])
        self.loops.gather(
            vector,
            vector + self.stride,
            cython.address(self.inputs[0, 0]),
            self.stride,
            cython.address(self.rows[first]),
            cython.address(self.weights[first]),
            self.offsets[word + 1] - first,
            self.width,
            cython.address(self.wanted),
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leave(self, step: size) -> cython.void:
        if self.homes[step & self.slot_mask] != self.slot(step):
            return  # a later occurrence has taken over
        word: size = self.targets[step, 0]
        first: size = self.offsets[word]
        vector: Row = cython.address(self.scratch[self.slot(step), 0])
        self.loops.scatter(
            vector,
            vector + self.stride,
            cython.address(self.inputs[0, 0]),
            self.stride,
            cython.address(self.rows[first]),
            cython.address(self.gains[first]),
            self.offsets[word + 1] - first,
            self.width,
            cython.address(self.wanted),
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def look_ahead(self, step: size) -> cython.void:
        """Reaching a word's rows takes three reads in a chain, so each starts a few steps early."""
        last: size = self.targets.shape[0] - 1
        entering: size = step + self.window + 1
        word: size = self.targets[min(entering + 4, last), 0]
        prefetch(cython.address(self.offsets[word]))
        if self.cbow:
            prefetch(cython.address(self.shares[word]))

        word = self.targets[min(entering + 2, last), 0]
        i: size
        for i in range(2):
            prefetch(cython.address(self.rows[self.offsets[word + i]]))
            prefetch(cython.address(self.weights[self.offsets[word + i]]))
            prefetch(cython.address(self.gains[self.offsets[word + i]]))

        wanted: cython.pointer[Row] = self.wanted_rows
        self.wanted.next = wanted
        word = self.targets[min(entering, last), 0]
        first: size = self.offsets[word]
        for i in range(first, min(self.offsets[word + 1], first + MAX_FETCHED)):
            wanted[0] = cython.address(self.inputs[self.rows[i], 0])
            wanted += 1
        following: size = max(0, min(step + 1, last))
        for i in range(min(self.targets.shape[1], MAX_FETCHED)):
            wanted[0] = cython.address(self.outputs[self.targets[following, i], 0])
            wanted += 1
        self.wanted.end = wanted

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def learn_skipgram(self, step: size) -> cython.void:
        """Each other word of the window predicts this step's word."""
        vectors = cython.declare(Row[MAX_INPUTS])
        count: size = 0
        other: size
        for other in range(self.windows[step, 0], self.windows[step, 1]):
            vectors[count] = cython.address(self.scratch[self.homes[other & self.slot_mask], 0])
            count += other != step
            if count == self.together:
                self.predict(vectors, count, step)
                count = 0
        if count:
            self.predict(vectors, count, step)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def learn_cbow(self, step: size) -> cython.void:
        """The mean of the window's other words predicts this word, and each gets its change."""
        rows: cython.pointer[int32_t] = self.context_rows
        weights: Row = self.context_weights
        count: size = 0
        total: cython.float = 0
        other: size
        for other in range(self.windows[step, 0], self.windows[step, 1]):
            rows[count] = self.homes[other & self.slot_mask]
            weights[count] = self.shares[self.targets[other, 0]]
            total += weights[count] * (other != step)
            count += other != step
        total = 1 / total
        for other in range(count):
            weights[other] *= total

        scratch: Row = cython.address(self.scratch[0, 0])
        mean: Row = scratch + MEAN * self.stride
        before: Row = mean + self.stride
        soon = cython.address(self.wanted)
        self.loops.gather(
            mean, before, scratch, self.stride, rows, weights, count, self.width, soon
        )
        self.predict(cython.address(mean), 1, step)
        self.loops.scatter(
            mean, before, scratch, self.stride, rows, self.ones, count, self.width, soon
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def predict(self, vectors: cython.pointer[Row], count: size, step: size) -> cython.void:
        """Move the vectors toward this step's word and away from its noise, a group at a time."""
        outputs = cython.declare(Row[GROUP])
        labels = cython.declare(cython.float[MAX_LANES])
        rates = cython.declare(cython.float[MAX_LANES])
        first: size = 0
        k: size
        while first < self.targets.shape[1]:
            used: size = min(GROUP, self.targets.shape[1] - first)
            for k in range(MAX_LANES):
                labels[k] = 0
                rates[k] = self.rate
            labels[0] = labels[SCORES] = first == 0
            for k in range(used):
                outputs[k] = cython.address(self.outputs[self.targets[step, first + k], 0])
            for k in range(used, GROUP):
                outputs[k] = cython.address(self.scratch[ZEROS, 0])
                rates[k] = rates[SCORES + k] = 0
            self.loops.learn(
                vectors,
                count,
                outputs,
                labels,
                rates,
                self.scores,
                self.width,
                cython.address(self.wanted),
            )
            if self.measuring:
                self.add_loss(count, used, labels)
            first += GROUP
        self.predictions += count * self.measuring

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_loss(self, count: size, used: size, labels: Row) -> cython.void:
        i: size
        k: size
        for i in range(count):
            for k in range(used):
                error: cython.float = self.scores[i * SCORES + k] * (1 - 2 * labels[k])
                self.loss += max(error, 0) + log1pf(expf(-fabsf(error)))
