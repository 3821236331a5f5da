"""Serving vectors: a word's from its hashed n-grams, a sentence's, and the best of many scores."""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import (
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
)
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push_long, reserve
from cython.cimports.subword._kernels.base.machine import (
    SW_AVX2,
    instruction_set,
    prefetch,
    trailing_zeros,
)
from cython.cimports.subword._kernels.skipgram.screen import dot, screen
from cython.cimports.subword._kernels.tables.word_table import WordTable

Row = cython.typedef(cython.pointer[cython.float])
Octets = cython.typedef(cython.pointer[cython.const[uint8_t]])

FNV_START = cython.declare(uint32_t, 2166136261)
FNV_PRIME = cython.declare(uint32_t, 16777619)
# The tokens of sentences are remembered until they take this many bytes, and then forgotten.
MAX_REMEMBERED = cython.declare(Py_ssize_t, 1 << 26)
# Rows are fetched this many ahead of the one that is being added.
AHEAD = cython.declare(Py_ssize_t, 8)


@cython.final
@cython.cclass
class Lookup:
    """Vectors of whole words, or with `buckets` of fastText's subwords.

    Each method gives None where it can't answer, and the plain way must: a vector is not finite, or
    is that of a phrase in a model that splits them.

    `matrix` is a view, as bytes, of float32 rows, or of float16 ones where `halves` has the value
    of each. `rows`, if any, has the row of each id or -1. `subwords` is a Subwords.
    Threads may share one: it holds the GIL, and calls no Python while its buffers are in use.
    """

    matrix: cython.const[uint8_t][:, :]
    halves: cython.const[cython.float][::1]
    rows: cython.const[int32_t][::1]
    is_half: cython.bint
    has_rows: cython.bint
    is_mean: cython.bint
    dim: Py_ssize_t
    ids: dict
    raw_words: dict
    splits_phrases: cython.bint
    min_n: Py_ssize_t
    max_n: Py_ssize_t
    first_bucket: int64_t
    buckets: uint32_t
    empty: object
    float32: object
    found: Buffer
    wrapped: Buffer
    # For each token: the sum of its words' unit vectors, and as its value how many aren't zero.
    tokens: WordTable
    sums: Buffer

    def __init__(self, matrix, halves, rows, subwords, is_mean):
        self.matrix, self.halves, self.rows = matrix, halves, rows
        self.is_half, self.has_rows = halves is not None, rows is not None
        self.dim = matrix.shape[1] // (2 if self.is_half else 4)
        self.ids, self.raw_words, self.is_mean = subwords.tokens.ids, subwords.raw_words, is_mean
        if (rule := subwords.hashing) is not None:
            self.min_n, self.max_n, self.buckets = rule.min_n, rule.max_n, rule.buckets
            self.first_bucket, self.splits_phrases = len(self.ids), subwords.splits_phrases
        self.empty, self.float32 = np.empty, np.dtype(np.float32)
        self.found, self.wrapped = Buffer(8), Buffer(1)
        self.tokens, self.sums = WordTable(), Buffer(4)

    def vector(self, word):
        vector = self.empty(self.dim, self.float32)
        return vector if self.compose(word, cython.cast(Row, address(vector, 4))) else None

    def vectors(self, words):
        vectors = self.empty((len(words), self.dim), self.float32)
        target = cython.cast(Row, address(vectors, 4))
        for word in words:
            if not self.compose(word, target):
                return None
            target += self.dim
        return vectors

    def sentences(self, texts, words_of):
        """For each text, the mean of its words' unit vectors.

        `words_of(token)` gives a token's words. If it is None, each token is one.
        """
        vectors = self.empty((len(texts), self.dim), self.float32)
        target = cython.cast(Row, address(vectors, 4))
        for text in texts:
            if not self.sentence(str.encode(text), words_of, target):
                return None
            target += self.dim
        return vectors

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def sentence(self, data: bytes, words_of, target: Row) -> cython.int:
        text: Octets = data
        size, dim = cython.declare(Py_ssize_t, len(data)), self.dim
        start = cython.declare(Py_ssize_t, 0)
        count = cython.declare(int64_t, 0)
        memset(target, 0, 4 * dim)
        for end in range(size + 1):
            # Bytes end with a NUL.
            if text[end] > 32 or not (text[end] == 32 or text[end] == 0 or 9 <= text[end] <= 13):
                continue
            if start < end:
                place = self.tokens.find(text + start, end - start)
                if place < 0:
                    place = self.remember(text + start, end - start, words_of)
                    if place < 0:
                        return 0
                known = cython.cast(Row, self.sums.octets) + place * dim
                for i in range(dim):
                    target[i] += known[i]
                count += self.tokens.values.longs[place]
            start = end + 1
        _divide(target, dim, count)
        return 1

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def remember(self, text: Octets, length: Py_ssize_t, words_of) -> Py_ssize_t:
        """A new token's place, or -1."""
        token = PyUnicode_DecodeUTF8(cython.cast(cython.p_char, text), length, cython.NULL)
        words: list = [token] if words_of is None else words_of(token)
        if 4 * self.sums.size + self.tokens.text.size > MAX_REMEMBERED:
            self.tokens = WordTable()
            self.sums.size = 0
        dim, count = self.dim, cython.declare(int64_t, 0)
        reserve(self.sums, 2 * dim)
        total = cython.cast(Row, self.sums.octets) + self.sums.size
        vector = total + dim
        memset(total, 0, 4 * dim)
        for word in words:
            if not self.compose(word, vector):
                return -1
            square: cython.double = 0
            for i in range(dim):
                square += cython.cast(cython.double, vector[i]) * vector[i]
            if square > 0:
                count += 1
                scale = 1 / sqrt(square)
                for i in range(dim):
                    total[i] += cython.cast(cython.float, vector[i] * scale)
        place = self.tokens.intern(text, length)
        # Another thread may have put it in while `words_of` ran.
        if place * dim == self.sums.size:
            self.sums.size += dim
            self.tokens.values.longs[place] = count
        return place

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def compose(self, word, target: Row) -> cython.int:
        """Returns whether it could."""
        found, dim = self.found, self.dim
        id, data = self.ids.get(word), self.raw_words.get(word) or str.encode(word)
        if self.splits_phrases and (data.split() != [data] or b"\0" in data):
            return 0
        found.size = 0
        if id is not None:
            push_long(found, id)
        if self.buckets:
            self.find_buckets(data)
        count = found.size
        if self.has_rows:
            found.size = 0
            for i in range(count):
                found.longs[found.size] = self.rows[found.longs[i]]
                found.size += found.longs[found.size] >= 0
        memset(target, 0, 4 * dim)
        for i in range(-AHEAD, found.size):
            if i + AHEAD < found.size:
                row = cython.address(self.matrix[found.longs[i + AHEAD], 0])
                for offset in range(0, self.matrix.shape[1], 64):
                    prefetch(row + offset)
            if i >= 0:
                self.add_row(cython.address(self.matrix[found.longs[i], 0]), target)
        if self.is_mean:
            _divide(target, dim, count)
        wild: cython.int = 0
        for i in range(dim):
            wild |= target[i] - target[i] != 0
        return not wild

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def add_row(self, row: Octets, target: Row) -> cython.void:
        # Copied value by value, since fastText's files leave them misaligned.
        half, single = cython.declare(uint16_t, 0), cython.declare(cython.float, 0)
        if self.is_half:
            for i in range(self.dim):
                memcpy(cython.address(half), row + 2 * i, 2)
                target[i] += self.halves[half]
        else:
            for i in range(self.dim):
                memcpy(cython.address(single), row + 4 * i, 4)
                target[i] += single

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def find_buckets(self, data: bytes) -> cython.int:
        """The ids that HashedNGrams gives, in its order."""
        word: Octets = data
        size: Py_ssize_t = len(data) + 2
        if size == 6 and not memcmp(word, b"</s>", 4):
            return 0
        reserve(self.wrapped, size + 1)
        text = self.wrapped.octets
        memcpy(text + 1, word, size - 2)
        text[0], text[size - 1], text[size] = ord("<"), ord(">"), 0
        for start in range(size - 1):
            if text[start] & 0xC0 == 0x80:
                continue
            hashed, end, length = FNV_START, start, cython.declare(Py_ssize_t, 0)
            while end < size and length < self.max_n:
                signed = cython.cast(uint32_t, cython.cast(int8_t, text[end]))
                hashed = (hashed ^ signed) * FNV_PRIME
                end += 1
                if text[end] & 0xC0 != 0x80:
                    length += 1
                    if length >= self.min_n and (start or length > 1):
                        push_long(self.found, self.first_bucket + hashed % self.buckets)
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _divide(vector: Row, dim: Py_ssize_t, count: int64_t) -> cython.void:
    divisor = cython.cast(cython.float, max(count, 1))
    for i in range(dim):
        vector[i] /= divisor


def keep_best(
    scores: cython.const[cython.float][:, ::1],
    first: int64_t,
    best: cython.float[:, ::1],
    places: int64_t[:, ::1],
):
    """Merge each row of `scores` into that row of `best`, which falls; among equals, the earliest.

    `places` has where each of `best` came from, and `first` is the place of the first column.
    """
    columns, last = scores.shape[1], best.shape[1] - 1
    with cython.nogil:
        for row in range(scores.shape[0]):
            line = cython.address(scores[row, 0])
            for start in range(0, columns, 64):
                end, bar = min(start + 64, columns), best[row, last]
                # Few runs have anything to keep, and this test of a whole run is vectorised.
                above: cython.int = 0
                for column in range(start, end):
                    above += line[column] > bar
                for column in range(start, end if above else start):
                    if line[column] > best[row, last]:
                        kept, origins = cython.address(best[row, 0]), cython.address(places[row, 0])
                        _insert(kept, origins, last, line[column], first + column)


def can_screen():
    return instruction_set() >= SW_AVX2


def keep_best_screened(
    units: cython.const[cython.float][:, ::1],
    panels: cython.const[uint8_t][::1],
    slacks: cython.const[int16_t][::1],
    queries: cython.const[cython.float][:, ::1],
    rounded: cython.const[int32_t][:, ::1],
    starts: cython.const[int16_t][::1],
    errors: cython.const[cython.float][::1],
    scale: cython.float,
    best: cython.float[:, ::1],
    places: int64_t[:, ::1],
):
    """What `keep_best` does with `queries @ units.T`. Screen, in Python, makes the arguments."""
    bars: int16_t[::1] = np.full(rounded.shape[0], -(2**15), np.int16)
    passed = cython.declare(uint32_t[4])
    pairs, last, dim = rounded.shape[1], best.shape[1] - 1, units.shape[1]
    with cython.nogil:
        for panel in range(slacks.shape[0]):
            for first in range(0, queries.shape[0], 4):
                screen(
                    cython.address(panels[64 * pairs * panel]),
                    cython.address(rounded[first, 0]),
                    pairs,
                    cython.address(starts[first]),
                    cython.address(bars[first]),
                    slacks[panel],
                    passed,
                )
                for row in range(first, min(first + 4, queries.shape[0])):
                    bits: uint32_t = passed[row - first]
                    kept, query = cython.address(best[row, 0]), cython.address(queries[row, 0])
                    while bits and (word := 32 * panel + trailing_zeros(bits)) < units.shape[0]:
                        bits &= bits - 1
                        score = dot(query, cython.address(units[word, 0]), dim)
                        if score > kept[last]:
                            _insert(kept, cython.address(places[row, 0]), last, score, word)
                            # Two less, for the rounding of floats and of this number.
                            bar: cython.float = (kept[last] - errors[row]) * scale - 2
                            bars[row] = cython.cast(int16_t, max(bar, -32768.0))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _insert(
    best: Row, places: cython.pointer[int64_t], at: Py_ssize_t, score: cython.float, place: int64_t
) -> cython.void:
    while at and best[at - 1] < score:
        best[at], places[at] = best[at - 1], places[at - 1]
        at -= 1
    best[at], places[at] = score, place
