"""A model's merges on their way from a file to ids. A large model has 200,000 of them, and making
Python strings of their halves would take longer than all the rest of loading."""

import os

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8, PyUnicode_ReadChar
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memchr, memmove
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push_long
from cython.cimports.subword._kernels.base.texts import PyUnicode_Check, Text, append_utf8, view_of
from cython.cimports.subword._kernels.tables.word_table import WordTable, hash_bytes, prefetch_word


@cython.final
@cython.cclass
class MergeList:
    """A sequence of pairs of tokens, kept as UTF-8 with nothing between them."""

    text: Buffer
    bounds: Buffer

    def __init__(self, merges: list, spaced: cython.bint):
        """Takes merges up to the first that is not two tokens. `spaced` allows "a b"."""
        self.text, self.bounds = Buffer(1), Buffer(8)
        push_long(self.bounds, 0)
        for merge in merges:
            is_spaced: cython.bint = spaced and type(merge) is str
            middle: Py_ssize_t = self.add_spaced(merge) if is_spaced else self.add_pair(merge)
            if not self.bounds.longs[self.bounds.size - 1] < middle < self.text.size:
                break
            push_long(self.bounds, middle)
            push_long(self.bounds, self.text.size)

    @staticmethod
    def of_utf8(text: Buffer, bounds: Buffer):
        """`bounds` has 0, and then where each token ends."""
        merges = MergeList([], False)
        merges.text, merges.bounds = text, bounds
        return merges

    def to_lines(self) -> bytes:
        """As in a merges.txt."""
        ends = self.bounds.to_array(np.int64)[1:]
        gaps = np.tile(np.frombuffer(b" \n", np.uint8), len(self))
        return np.insert(self.text.to_array(np.uint8), ends, gaps).tobytes()

    def __len__(self):
        return self.bounds.size // 2

    def __getitem__(self, rank: Py_ssize_t):
        if not 0 <= rank < self.bounds.size // 2:
            raise IndexError(rank)
        return self.half(2 * rank), self.half(2 * rank + 1)

    def may_repeat(self) -> bool:
        """False only if no pair comes twice."""
        hashes = np.empty(len(self), np.uint64)
        hashed = cython.cast(cython.pointer[uint64_t], address(hashes, 8))
        seed: uint64_t = int.from_bytes(os.urandom(8), "little")
        for rank in range(self.bounds.size // 2):
            at = self.bounds.longs + 2 * rank
            hashed[rank] = hash_bytes(self.text.octets + at[0], at[2] - at[0], seed) + at[1] - at[0]
        hashes.sort()
        return not np.diff(hashes).all()

    def find_ids(self, tokens: tuple):
        """Three rows: the ids of each left token, each right token and the two joined, or -1."""
        table = _table_of(tokens)
        count: Py_ssize_t = self.bounds.size // 2
        rows = np.empty((3, count), np.int32)
        found = cython.cast(cython.pointer[int32_t], address(rows, 4))
        for rank in range(count):
            at = self.bounds.longs + 2 * rank
            ahead = self.bounds.longs + 2 * min(rank + 8, count - 1)
            prefetch_word(table, self.text.octets + ahead[0], ahead[2] - ahead[0])
            found[rank] = _id_of(table, self.text.octets, at[0], at[1])
            found[count + rank] = _id_of(table, self.text.octets, at[1], at[2])
            found[2 * count + rank] = _id_of(table, self.text.octets, at[0], at[2])
        return rows

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add_spaced(self, merge) -> Py_ssize_t:
        """Returns where the halves meet, or 0 unless there is just one space."""
        start = self.text.size
        _append(self.text, merge)
        first, end = self.text.octets + start, self.text.octets + self.text.size
        space = cython.cast(cython.pointer[uint8_t], memchr(first, 0x20, end - first))
        if not space or memchr(space + 1, 0x20, end - space - 1):
            return 0
        memmove(space, space + 1, end - space - 1)
        self.text.size = self.text.size - 1
        return space - self.text.octets

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add_pair(self, merge) -> Py_ssize_t:
        if (type(merge) is not tuple and type(merge) is not list) or len(merge) != 2:
            return 0
        _append(self.text, merge[0])
        middle = self.text.size
        _append(self.text, merge[1])
        return middle

    @cython.cfunc
    def half(self, number: Py_ssize_t):
        at = self.bounds.longs + number
        start = cython.cast(cython.p_char, self.text.octets + at[0])
        return PyUnicode_DecodeUTF8(start, at[1] - at[0], cython.NULL)


def outer_characters(tokens: tuple):
    """Two rows: the code points that begin and that end each token, or 0 if it has none."""
    count: Py_ssize_t = len(tokens)
    rows = np.zeros((2, count), np.int32)
    codes = cython.cast(cython.pointer[int32_t], address(rows, 4))
    for id in range(count):
        token = tokens[id]
        if token:
            codes[id] = PyUnicode_ReadChar(token, 0)
            codes[count + id] = PyUnicode_ReadChar(token, len(token) - 1)
    return rows


@cython.cfunc
def _table_of(tokens: tuple) -> WordTable:
    """The id of each token, or its last if it has several."""
    table, text, bounds = WordTable(len(tokens)), Buffer(1), Buffer(8)
    push_long(bounds, 0)
    for token in tokens:
        _append(text, token)
        push_long(bounds, text.size)
    for id in range(len(tokens)):
        at, ahead = bounds.longs + id, bounds.longs + min(id + 12, len(tokens) - 1)
        prefetch_word(table, text.octets + ahead[0], ahead[1] - ahead[0])
        row = table.intern(text.octets + at[0], at[1] - at[0])
        table.values.longs[row] = id
    return table


@cython.cfunc
@cython.inline
def _append(target: Buffer, token) -> cython.int:
    """Returns 0, having added nothing, for what is not text."""
    if not PyUnicode_Check(token):
        return 0
    text = cython.declare(Text)
    view_of(token, cython.address(text))
    return append_utf8(target, cython.address(text))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _id_of(
    table: WordTable, text: cython.pointer[uint8_t], start: int64_t, end: int64_t
) -> int32_t:
    row = table.find(text + start, end - start)
    return table.values.longs[row] if row >= 0 else -1
