"""Our own classifier's features, and its labels for a text.

Saved models hold the features' keys, so a change to a rule or a hash here needs a new file version.
"""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.math import asinhf, expf, sqrtf
from cython.cimports.libc.stdint import int32_t, int64_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push, push_long, reserve
from cython.cimports.subword._kernels.base.machine import prefetch
from cython.cimports.subword._kernels.base.texts import (
    PyUnicode_FromKindAndData,
    Text,
    Texts,
    append_utf8,
    string_at,
    view_again,
)
from cython.cimports.subword._kernels.classify.predictor import (
    KeyTable,
    Predictor,
    Work,
    prefetch_key,
    row_of,
    softmax,
)
from cython.cimports.subword._kernels.text import characters as kind
from cython.cimports.subword._kernels.text.normalizer import Letters, Normalizer, character_flags

Codes = cython.typedef(cython.pointer[int32_t])

MAX_N = cython.declare(Py_ssize_t, 5)
MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
# Where the hashes of words and of n-grams start, and what stands at either end of a word or a text.
WORD = cython.declare(uint64_t, 1 << 32)
NGRAM = cython.declare(uint64_t, 2 << 32)
EDGE = cython.declare(uint64_t, 0x110000)

FLAGS = cython.declare(cython.pointer[cython.const[uint16_t]], character_flags())


@cython.final
@cython.cclass
class FeatureFinder(Work):
    """A feature's key is never 0, and is odd unless the feature is a character n-gram."""

    normalizer: Normalizer
    letters: Letters

    def __init__(self, normalizer: Normalizer, labels: Py_ssize_t = 0):
        super().__init__(labels, labels)
        self.normalizer, self.letters = normalizer, Letters()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, keys: Buffer, is_whole: cython.bint) -> cython.int:
        """The distinct keys of `text`."""
        self.letters.read_utf8(self.text.octets, self.text.size)
        self.normalizer.apply(self.letters)
        codes, size = self.letters.codes.ints, self.letters.codes.size
        keys.size = 0
        previous, pair = EDGE, EDGE
        unspaced: Py_ssize_t = 0
        start = _word_start(codes, 0, size)
        while start < size:
            end = _word_end(codes, start, size)
            word = WORD
            for place in range(start, end):
                word = _mix(word, codes[place])
            push(keys, _key(word) | 1)
            unspaced = unspaced + 1 if _is_unspaced(codes[start]) else 0
            if unspaced >= 3:
                push(keys, _key(_joined(pair, word)) | 1)
            elif not unspaced and FLAGS[codes[start]] & kind.WORD:
                _add_ngrams(keys, codes + start, end - start)
            pair = _joined(previous, word)
            if is_whole or previous != EDGE:
                push(keys, _key(pair) | 1)
            previous, start = word, _word_start(codes, end, size)
        if is_whole:
            push(keys, _key(_joined(previous, EDGE)) | 1)
        return _drop_repeats(keys, self.scratch)


def words_of(string, normalizer: Normalizer) -> list:
    letters = Letters()
    data: bytes = string.encode()
    letters.read_utf8(data, len(data))
    normalizer.apply(letters)
    codes, size, words = letters.codes.ints, letters.codes.size, []
    start = _word_start(codes, 0, size)
    while start < size:
        end = _word_end(codes, start, size)
        words.append(PyUnicode_FromKindAndData(4, codes + start, end - start))
        start = _word_start(codes, end, size)
    return words


def features_of(strings: tuple, normalizer: Normalizer, table: KeyTable = None):
    """All the texts' keys, or with a table the rows of those that have one; where each text's
    begin; and each text's number of features. The texts have no lone surrogate.
    """
    text = cython.declare(Text)
    texts, finder = Texts(strings), FeatureFinder(normalizer)
    found, offsets, counts, keys = Buffer(4), Buffer(8), Buffer(4), finder.numbers
    last: Py_ssize_t = len(strings)
    with cython.nogil:
        push_long(offsets, 0)
        for row in range(last):
            view_again(string_at(texts, row), cython.address(text))
            finder.text.size = 0
            append_utf8(finder.text, cython.address(text))
            finder.find(keys, True)
            push(counts, keys.size)
            if table is not None:
                _to_rows(keys, table)
            reserve(found, keys.size)
            memcpy(found.ints + found.size, keys.ints, 4 * keys.size)
            found.size += keys.size
            push_long(offsets, found.size)
    return found.to_array(np.uint32), offsets.to_array(np.int64), counts.to_array(np.int32)


@cython.final
@cython.cclass
class LinearPredictor(Predictor):
    """The row of `keys[i]` has `weights` in `columns`, from `offsets[i]` to `offsets[i + 1]`."""

    normalizer: Normalizer
    table: KeyTable
    offsets: cython.pointer[int64_t]
    columns: cython.pointer[int32_t]
    weights: cython.p_float
    held: tuple
    slope: cython.float
    bend: cython.float
    noise: cython.float
    intercept: cython.float
    is_exclusive: cython.bint

    def __init__(self, labels: list, normalizer, keys, offsets, columns, weights, link):
        super().__init__(labels, len(labels))
        self.normalizer = normalizer
        self.table, self.held = KeyTable(keys), (offsets, columns, weights)
        self.offsets = cython.cast(cython.pointer[int64_t], address(offsets, 8))
        self.columns = cython.cast(cython.pointer[int32_t], address(columns, 4))
        self.weights = cython.cast(cython.p_float, address(weights, 4))
        self.slope, self.intercept = link.slope, link.intercept
        self.bend, self.noise, self.is_exclusive = link.bend, link.noise, link.exclusive

    @cython.cfunc
    def new_work(self) -> Work:
        return FeatureFinder(self.normalizer, self.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_up(self, work: Work, is_whole: cython.bint) -> Py_ssize_t:
        cython.cast(FeatureFinder, work).find(work.numbers, is_whole)
        count = work.numbers.size
        _to_rows(work.numbers, self.table)
        rows, total = work.numbers.ints, work.total
        for place in range(work.numbers.size):
            prefetch(self.columns + self.offsets[rows[place]])
            prefetch(self.weights + self.offsets[rows[place]])
        for place in range(work.numbers.size):
            for entry in range(self.offsets[rows[place]], self.offsets[rows[place] + 1]):
                total[self.columns[entry]] += self.weights[entry]
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rank(self, work: Work, count: Py_ssize_t, threshold: cython.float) -> cython.int:
        scores, scale = work.total, 1 / sqrtf(count)
        for label in range(self.width):
            score = scale * scores[label]
            bent = asinhf(self.bend * score) / self.bend if self.bend else score
            scores[label] = self.slope * bent + self.intercept
        if self.is_exclusive:
            softmax(scores, self.width)
        for label in range(self.width):
            if self.is_exclusive:
                probability = (1 - self.noise) * scores[label] + self.noise / self.width
            else:
                probability = 1 / (1 + expf(-scores[label]))
            if probability >= threshold:
                work.offer(label, probability)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_unspaced(code: int32_t) -> cython.bint:
    """Thai and Lao, Myanmar, Khmer, kana, ideographs and Yi."""
    return code >= 0xE00 and (
        code < 0xF00
        or 0x1000 <= code < 0x10A0
        or 0x1780 <= code < 0x1800
        or 0x3040 <= code < 0x3100
        or 0x3400 <= code < 0xA4D0
        or 0xF900 <= code < 0xFB00
        or 0x20000 <= code < 0x40000
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word_start(codes: Codes, place: Py_ssize_t, size: Py_ssize_t) -> Py_ssize_t:
    while place < size and FLAGS[codes[place]] & (kind.WHITESPACE | kind.CONTROL):
        place += 1
    return place


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word_end(codes: Codes, place: Py_ssize_t, size: Py_ssize_t) -> Py_ssize_t:
    """A word is a run of letters and digits, or any other one character with its marks."""
    is_run: cython.bint = FLAGS[codes[place]] & kind.WORD != 0 and not _is_unspaced(codes[place])
    place += 1
    while place < size:
        flags = FLAGS[codes[place]]
        is_mark: cython.bint = flags & (kind.LOWERISH | kind.LETTER) == kind.LOWERISH
        if not (is_mark or (is_run and flags & kind.WORD and not _is_unspaced(codes[place]))):
            break
        place += 1
    return place


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mix(state: uint64_t, value: uint64_t) -> uint64_t:
    state = (state ^ value) * MULTIPLIER
    return state ^ state >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _joined(first: uint64_t, second: uint64_t) -> uint64_t:
    return _mix(first * MULTIPLIER, second)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(state: uint64_t) -> uint32_t:
    key = cython.cast(uint32_t, state) >> 1 << 1
    return key + 2 * (key == 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _add_ngrams(keys: Buffer, word: Codes, length: Py_ssize_t) -> cython.int:
    """Every run of 3 to MAX_N, of the word's characters and its two edges."""
    reserve(keys, MAX_N * (length + 1))
    target = keys.ints + keys.size
    start: Py_ssize_t
    for start in range(-1, length):
        state = _mix(NGRAM, word[start] if start >= 0 else EDGE)
        for place in range(start + 1, min(start + MAX_N, length + 1)):
            state = _mix(state, word[place] if place < length else EDGE)
            target[0] = _key(state)
            if place > start + 1:
                target += 1
    keys.size = target - keys.ints
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _drop_repeats(keys: Buffer, scratch: Buffer) -> cython.int:
    capacity: Py_ssize_t = 64
    while capacity < (8 if keys.size < 1024 else 2) * keys.size:
        capacity *= 2
    scratch.size = 0
    reserve(scratch, capacity)
    seen, listed = scratch.ints, keys.ints
    count: Py_ssize_t = 0
    memset(seen, 0, 4 * capacity)
    for place in range(keys.size):
        key = listed[place]
        slot = key >> 1 & (capacity - 1)
        while (seen[slot] != 0) & (seen[slot] != key):
            slot = (slot + 1) & (capacity - 1)
        listed[count] = key
        count += seen[slot] == 0
        seen[slot] = key
    keys.size = count
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _to_rows(keys: Buffer, table: KeyTable) -> cython.void:
    listed = keys.ints
    count: Py_ssize_t = 0
    for place in range(keys.size):
        prefetch_key(table, listed[min(place + 16, keys.size - 1)])
        listed[count] = row_of(table, listed[place])
        count += listed[count] >= 0
    keys.size = count
