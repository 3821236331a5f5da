"""The character n-grams of `<word>`, by start and then by length."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int8_t, int32_t, int64_t, uint8_t, uint32_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push_long, reserve
from cython.cimports.subword._kernels.models.model import Cut, Model, emit
from cython.cimports.subword._kernels.tables.word_table import WordTable

FNV_START = cython.declare(uint32_t, 2166136261)
FNV_PRIME = cython.declare(uint32_t, 16777619)


@cython.final
@cython.cclass
class HashedNGrams(Model):
    """fastText's rows: the word's own if it has one, then a bucket for every n-gram."""

    words: WordTable
    min_n: Py_ssize_t
    max_n: Py_ssize_t
    first_bucket: int32_t
    buckets: uint32_t

    def __init__(self, words: WordTable, min_n, max_n, first_bucket, buckets):
        self.words, self.min_n, self.max_n = words, min_n, max_n
        self.first_bucket, self.buckets = first_bucket, buckets

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        row = self.words.find(word.utf8.octets, word.utf8.size)
        if row >= 0:
            emit(word, self.words.values.longs[row], 0, word.length)
        if word.utf8.size == 4 and not memcmp(word.utf8.octets, b"</s>", 4):
            return 0
        count = _wrap(word.utf8.octets, word.utf8.size, word.wrapped, word.longs)
        text, bounds = word.wrapped.octets, word.longs.longs
        for start in range(count):
            hashed = FNV_START
            for end in range(start + 1, min(start + self.max_n, count) + 1):
                for offset in range(bounds[end - 1], bounds[end]):
                    # fastText extends each byte's sign, which standard FNV-1a does not.
                    signed = cython.cast(uint32_t, cython.cast(int8_t, text[offset]))
                    hashed = (hashed ^ signed) * FNV_PRIME
                if end - start >= self.min_n and end > 1 and start < count - 1:
                    _emit_run(word, self.first_bucket + hashed % self.buckets, start, end)
        return 0


@cython.final
@cython.cclass
class ExactNGrams(Model):
    """Each known n-gram once, then the whole word if it is known; with none, the unknown id."""

    ngrams: WordTable
    min_n: Py_ssize_t
    max_n: Py_ssize_t
    unk_id: int32_t

    def __init__(self, ngrams: WordTable, min_n, max_n, unk_id):
        self.ngrams, self.min_n, self.max_n, self.unk_id = ngrams, max(min_n, 1), max_n, unk_id

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        count = _wrap(word.utf8.octets, word.utf8.size, word.wrapped, word.longs)
        first = word.ids.size
        _start_word(word.other_longs, self.ngrams.values.size)
        for start in range(count):
            for end in range(start + self.min_n, min(start + self.max_n, count) + 1):
                if end - start < count:
                    self.emit_if_known(word, start, end)
        self.emit_if_known(word, 0, count)
        return emit(word, self.unk_id, 0, word.length) if word.ids.size == first else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def emit_if_known(self, word: Cut, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        bounds = word.longs.longs
        row = self.ngrams.find(word.wrapped.octets + bounds[start], bounds[end] - bounds[start])
        if row >= 0 and _is_first_use(word.other_longs, row):
            _emit_run(word, self.ngrams.values.longs[row], start, end)
        return 0


def count_ngrams(
    table: WordTable,
    text,
    offsets,
    counts,
    first: Py_ssize_t,
    last: Py_ssize_t,
    min_n: Py_ssize_t,
    max_n: Py_ssize_t,
):
    """Add each of these words' counts to each of its subwords, once."""
    words = cython.cast(cython.pointer[uint8_t], address(text, 1))
    starts = cython.cast(cython.pointer[int64_t], address(offsets, 8))
    amounts = cython.cast(cython.pointer[int64_t], address(counts, 8))
    wrapped, bounds, uses = Buffer(1), Buffer(8), Buffer(8)
    with cython.nogil:
        for word in range(first, last):
            count = _wrap(words + starts[word], starts[word + 1] - starts[word], wrapped, bounds)
            _start_word(uses, table.values.size + count * max_n + 1)
            for start in range(count):
                for end in range(start + max(min_n, 1), min(start + max_n, count) + 1):
                    if end - start < count:
                        _count(
                            table,
                            wrapped,
                            bounds.longs[start],
                            bounds.longs[end],
                            uses,
                            amounts[word],
                        )
            _count(table, wrapped, 0, wrapped.size, uses, amounts[word])


@cython.cfunc
@cython.nogil
def _count(
    table: WordTable, wrapped: Buffer, start: int64_t, end: int64_t, uses: Buffer, amount: int64_t
) -> cython.int:
    row = table.intern(wrapped.octets + start, end - start)
    if _is_first_use(uses, row):
        total = table.values.longs + row
        total[0] += amount
    return 0


@cython.cfunc
@cython.nogil
def _start_word(uses: Buffer, rows: Py_ssize_t) -> cython.int:
    """`uses` holds the current word's number, then for each row the last word that used it."""
    missing = rows + 1 - uses.size
    if missing > 0:
        reserve(uses, missing)
        memset(uses.longs + uses.size, 0, 8 * missing)
        uses.size += missing
    uses.longs[0] += 1
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_first_use(uses: Buffer, row: Py_ssize_t) -> cython.bint:
    last, uses.longs[row + 1] = uses.longs[row + 1], uses.longs[0]
    return last != uses.longs[0]


@cython.cfunc
@cython.nogil
def _wrap(
    word: cython.pointer[uint8_t], length: Py_ssize_t, wrapped: Buffer, bounds: Buffer
) -> Py_ssize_t:
    """Write `<word>` and where each of its characters starts. Returns how many there are."""
    wrapped.size = bounds.size = 0
    reserve(wrapped, length + 2)
    wrapped.octets[0], wrapped.octets[length + 1], wrapped.size = ord("<"), ord(">"), length + 2
    memcpy(wrapped.octets + 1, word, length)
    for offset in range(wrapped.size):
        if wrapped.octets[offset] & 0xC0 != 0x80:
            push_long(bounds, offset)
    push_long(bounds, wrapped.size)
    return bounds.size - 1


@cython.cfunc
@cython.inline
@cython.nogil
def _emit_run(word: Cut, id: int32_t, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
    """The brackets cover no characters of the text."""
    return emit(word, id, max(start - 1, 0), min(end - 1, word.length))
