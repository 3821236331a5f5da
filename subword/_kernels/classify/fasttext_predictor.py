"""A supervised fastText model's labels, by fastText's own rules and in its order of arithmetic."""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import expf, floorf, log
from cython.cimports.libc.stdint import int8_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.subword._kernels.base.buffers import Buffer, address, ints_of, push, reserve
from cython.cimports.subword._kernels.base.machine import prefetch
from cython.cimports.subword._kernels.classify.lanes import add, load, store
from cython.cimports.subword._kernels.classify.predictor import (
    KeyTable,
    Predictor,
    Work,
    row_of,
    softmax,
)
from cython.cimports.subword._kernels.tables.word_table import WordTable

Bytes = cython.typedef(cython.pointer[uint8_t])

HIERARCHICAL = cython.declare(cython.int, 1)
SOFTMAX = cython.declare(cython.int, 3)
FNV_START = cython.declare(uint32_t, 2166136261)
# fastText adds this to every probability, so as to take its logarithm.
EPSILON = cython.declare(cython.double, 1e-5)
FILTER_BITS = 1 << 21


@cython.final
@cython.cclass
class FastTextPredictor(Predictor):
    """`entries` are the words, then the labels. `kept` lists a pruned model's buckets by row.

    `rows` is a float32 matrix at any alignment, or has codes, centroids, part_width and norms.
    `children` holds each inner node's two, for hierarchical softmax.
    """

    entries: WordTable
    words: Py_ssize_t
    min_n: Py_ssize_t
    max_n: Py_ssize_t
    order: Py_ssize_t
    buckets: uint32_t
    loss: cython.int
    counts_dropped: cython.bint
    kept: KeyTable
    # A bit for each kept bucket: most lookups in a pruned model would miss.
    filter: Bytes
    matrix: Bytes
    centroids: cython.p_float
    norms: cython.p_float
    part_width: Py_ssize_t
    parts: Py_ssize_t
    output: cython.p_float
    children: Buffer
    held: list

    def __init__(
        self, labels: list, entries: list, arguments, kept, counts_dropped, rows, output, children
    ):
        super().__init__(labels, arguments.dim)
        self.entries = WordTable.of(entries, range(len(entries)))
        self.words, self.loss = len(entries) - len(labels), arguments.loss
        self.buckets, self.counts_dropped = arguments.buckets, counts_dropped
        self.min_n, self.max_n = arguments.min_n, arguments.max_n if self.buckets else 0
        self.order = arguments.word_ngrams if self.buckets else 1
        self.children, self.held = ints_of(children), []
        # By columns, all labels' sums advance together, each in fastText's order.
        by_use = output if self.loss == HIERARCHICAL else output.T
        self.output = cython.cast(cython.p_float, self.hold(by_use, np.float32))
        if kept is not None:
            self.kept = KeyTable(np.require(kept, np.uint32, "CA"))
            bits = np.zeros(FILTER_BITS, bool)
            bits[kept % FILTER_BITS] = True
            self.filter = self.hold(np.packbits(bits, bitorder="little"), np.uint8)
        if isinstance(rows, np.ndarray):
            self.matrix = self.hold(rows.view(np.uint8), np.uint8)
        else:
            self.matrix, self.parts = self.hold(rows.codes, np.uint8), rows.codes.shape[1]
            self.centroids = cython.cast(cython.p_float, self.hold(rows.centroids, np.float32))
            self.norms = cython.cast(cython.p_float, self.hold(rows.norms, np.float32))
            self.part_width = rows.part_width

    @cython.cfunc
    @cython.exceptval(check=True)
    def hold(self, values, dtype) -> Bytes:
        array = np.require(values, dtype, "CA")
        self.held.append(array)
        return cython.cast(Bytes, address(array, array.itemsize))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_up(self, work: Work, is_whole: cython.bint) -> Py_ssize_t:
        seen = _find_features(self, work.text, is_whole, work.numbers, work.scratch)
        rows = work.numbers.ints
        count: Py_ssize_t = 0
        row_size = self.parts if self.centroids else 4 * self.width
        for place in range(work.numbers.size):
            row: Py_ssize_t = rows[place]
            if row < 0:
                row = ~row
            else:
                if self.filter:
                    row = row_of(self.kept, row)
                    if row < 0:
                        continue
                row += self.words
            prefetch(self.matrix + row * row_size)
            # Without a sign, since words and buckets together may pass 2^31.
            rows[count] = cython.cast(uint32_t, row)
            count += 1
        for place in range(count):
            row = cython.cast(uint32_t, rows[place])
            if self.centroids:
                _add_coded(self, work.total, row)
            else:
                _add(work.total, self.matrix + row * row_size, self.width)
        return seen if self.counts_dropped else count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rank(self, work: Work, count: Py_ssize_t, threshold: cython.float) -> cython.int:
        if count == 0:
            return 0
        mean, scores, labels = work.total, work.scores, self.label_count
        share: cython.float = 1.0 / count
        for column in range(self.width):
            mean[column] *= share
        if self.loss == HIERARCHICAL:
            return _search_tree(self, work, _log(threshold))
        memset(scores, 0, 4 * labels)
        for column in range(self.width):
            value, weights = mean[column], self.output + column * labels
            for label in range(labels):
                scores[label] += value * weights[label]
        if self.loss == SOFTMAX:
            softmax(scores, labels)
        for label in range(labels):
            probability = scores[label] if self.loss == SOFTMAX else _stepped(scores[label])
            if probability >= threshold:
                work.offer(label, probability + EPSILON)
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _find_features(
    model: FastTextPredictor, line: Buffer, is_whole: cython.bint, features: Buffer, hashes: Buffer
) -> Py_ssize_t:
    """Lists each known word as ~row, and the buckets that may have rows. Counts all features."""
    reserve(line, 6)
    text, size = line.octets, line.size
    memcpy(text + size, b" </s> ", 6)
    size += 5 * is_whole
    features.size = hashes.size = 0
    seen: Py_ssize_t = 0
    start: Py_ssize_t = 0
    while start < size:
        end = start
        while not _is_space(text[end]):
            end += 1
        word, length = text + start, end - start
        start = end + 1
        if length == 0:
            continue
        entry = model.entries.find(word, length)
        if entry >= model.words or (
            entry < 0 and length >= 9 and not memcmp(word, b"__label__", 9)
        ):
            continue
        seen += 1
        if entry >= 0:
            push(features, ~entry)
        if model.order > 1:
            hashed = FNV_START
            for place in range(length):
                hashed = _hash(hashed, word[place])
            push(hashes, hashed)
        if length == 4 and not memcmp(word, b"</s>", 4):
            break
        if model.max_n > 0:
            seen += _add_ngrams(model, features, word, length)
    for first in range(hashes.size):
        value: uint64_t = cython.cast(int64_t, hashes.ints[first])
        for following in range(first + 1, min(first + model.order, hashes.size)):
            value = value * 116049371 + cython.cast(int64_t, hashes.ints[following])
            push(features, value % model.buckets)
            seen += 1
    return seen


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _add_ngrams(
    model: FastTextPredictor, features: Buffer, word: Bytes, length: Py_ssize_t
) -> Py_ssize_t:
    """Place -1 is the opening bracket, and place `length` the closing one."""
    min_n, max_n, buckets, filter = model.min_n, model.max_n, model.buckets, model.filter
    seen: Py_ssize_t = 0
    start: Py_ssize_t
    # Over the space that ended the word.
    word[length] = ord(">")
    for start in range(-1, length):
        if start >= 0 and word[start] & 0xC0 == 0x80:
            continue
        reserve(features, min(max_n, length + 2))
        target, size = features.ints, features.size
        hashed, place = FNV_START, start
        letters: Py_ssize_t = 0
        if start < 0:
            hashed, place, letters = _hash(hashed, ord("<")), 0, 1
        while letters < max_n and place <= length:
            hashed = _hash(hashed, word[place])
            place += 1
            while place < length and word[place] & 0xC0 == 0x80:
                hashed = _hash(hashed, word[place])
                place += 1
            letters += 1
            if letters >= min_n:
                bucket = hashed % buckets
                target[size] = bucket
                size += filter[bucket >> 3 & 0x3FFFF] >> (bucket & 7) & 1 if filter else 1
                seen += 1
        features.size = size
    return seen


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(hashed: uint32_t, byte: uint8_t) -> uint32_t:
    return (hashed ^ cython.cast(uint32_t, cython.cast(int8_t, byte))) * 16777619


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_space(byte: uint8_t) -> cython.bint:
    return byte <= 32 and (byte == 32 or byte == 0 or 9 <= byte <= 13)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(total: cython.p_float, row: Bytes, width: Py_ssize_t) -> cython.void:
    value: cython.float = 0
    for column in range(0, width - 3, 4):
        values = load(cython.cast(cython.p_float, row + 4 * column))
        store(total + column, add(load(total + column), values))
    for column in range(width - width % 4, width):
        memcpy(cython.address(value), row + 4 * column, 4)
        total[column] += value


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_coded(model: FastTextPredictor, total: cython.p_float, row: Py_ssize_t) -> cython.void:
    codes, norm = model.matrix + row * model.parts, model.norms[row]
    for part in range(model.parts):
        first = part * model.part_width
        width = min(model.part_width, model.width - first)
        centroid = model.centroids + 256 * first + codes[part] * width
        for column in range(width):
            total[first + column] += norm * centroid[column]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _stepped(score: cython.float) -> cython.float:
    """fastText's table of the sigmoid."""
    if score < -8 or score > 8:
        return score > 0
    step: cython.float = floorf((score + 8) * 32) / 32 - 8
    return 1.0 / (1.0 + expf(-step))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log(probability: cython.float) -> cython.float:
    return log(probability + EPSILON)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _search_tree(model: FastTextPredictor, work: Work, least: cython.float) -> cython.int:
    """The likelier branch first, so that most of the others are abandoned at once."""
    labels, mean = model.label_count, work.total
    work.scratch.size = 0
    reserve(work.scratch, labels)
    nodes, scores = work.scratch.ints, work.scores
    nodes[0], scores[0] = 2 * labels - 2, 0
    waiting: Py_ssize_t = 1
    while waiting:
        waiting -= 1
        node, score = nodes[waiting], scores[waiting]
        if not score >= least or (work.floor and expf(score) < work.floor):
            continue
        if node < labels:
            work.offer(node, expf(score))
            continue
        weights = model.output + (node - labels) * model.width
        product: cython.float = 0
        for column in range(model.width):
            product += weights[column] * mean[column]
        right: cython.float = 1.0 / cython.cast(cython.float, 1 + expf(-product))
        children = model.children.ints + 2 * (node - labels)
        goes_right: Py_ssize_t = right > 0.5
        left_at, right_at = waiting + 1 - goes_right, waiting + goes_right
        nodes[left_at], scores[left_at] = children[0], score + _log(1.0 - right)
        nodes[right_at], scores[right_at] = children[1], score + _log(right)
        waiting += 2
    return 0
