"""The ways into the encode loop: one string, a batch of strings, UTF-8, and counting."""

from __future__ import annotations

from functools import wraps

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.libc.stdint import int64_t
from cython.cimports.subword._kernels.base.buffers import Buffer
from cython.cimports.subword._kernels.base.texts import (
    PyUnicode_Check,
    Text,
    Texts,
    append_utf8,
    view_of,
)
from cython.cimports.subword._kernels.encode.pipeline import Rules
from cython.cimports.subword._kernels.encode.spans import SpanEncoder
from cython.cimports.subword._kernels.encode.text_rows import Rows
from cython.cimports.subword._kernels.models.model import Model
from cython.cimports.subword._kernels.tables.cache import Cache
from cython.cimports.subword._kernels.tables.word_table import WordTable
from cython.cimports.subword._kernels.text.added_tokens import ORDINARY, SPECIAL

from subword._kernels.models.word_models import WordCollector
from subword._util.checks import check_text

# For 1.3 million distinct words, in 104 MiB at most.
ENCODING_SLOTS = cython.declare(Py_ssize_t, 1 << 21)
# The counter's own table has every word, so a miss costs it little.
COUNTING_SLOTS = cython.declare(Py_ssize_t, 1 << 20)
# Below this many bytes, handing over the GIL would cost more than the work.
WORTH_RELEASING = cython.declare(Py_ssize_t, 4096)
# A worker whose buffers grew for a larger text than this is let go, and its memory with it.
WORTH_KEEPING = cython.declare(Py_ssize_t, 16 << 20)


@cython.final
@cython.cclass
class Encoder:
    """Threads may share one: each call borrows a worker, and all workers share a cache."""

    rules: Rules
    cache: Cache
    model = cython.declare(Model, visibility="readonly")
    # The first idle worker is kept apart, since a list that empties and refills reallocates.
    first_idle: SpanEncoder
    idle: list

    def __init__(self, rules: Rules, model: Model, cache_slots: Py_ssize_t = ENCODING_SLOTS):
        self.rules, self.model, self.cache, self.idle = rules, model, Cache(cache_slots), []

    def with_rules(self, rules: Rules):
        """For rules that differ only in their added tokens, on which no cached span depends."""
        other = Encoder(rules, self.model, 0)
        other.cache = self.cache
        return other

    @cython.ccall
    def encode(self, text, allow_special: cython.bint) -> list:
        worker = self.borrow()
        _encode_string(worker, text, allow_special)
        ids = _to_list(worker.ids)
        self.give_back(worker)
        return ids

    def encode_with_offsets(self, text, /, allow_special: cython.bint = False):
        worker = self.borrow()
        worker.pipeline.word.tracing = True
        _encode_string(worker, text, allow_special)
        result = _to_list(worker.ids), _to_offsets(worker.pipeline.word.sources)
        self.give_back(worker)
        return result

    def encode_as(self, text, request):
        check_text("text", text)
        return self.encode_texts(Texts([text]), 0, 1, request)[0].tolist()

    def encode_texts(self, texts: Texts, first: Py_ssize_t, last: Py_ssize_t, request):
        """The ids of some rows of a batch, and the offsets of those rows."""
        rows = Rows(self.borrow(), request, first, False)
        rows.add_texts(texts, first, last)
        return self.finish(rows)

    def trace_texts(self, texts: Texts, first: Py_ssize_t, last: Py_ssize_t, request):
        """As `encode_texts`, and then a start, an end and a word number for each id."""
        rows = Rows(self.borrow(), request, first, True)
        rows.add_texts(texts, first, last)
        sources = rows.worker.pipeline.word.sources.to_array(np.int32)
        return *self.finish(rows), sources

    def encode_utf8(self, data: bytes, ends: list, by_line: cython.bint, request):
        rows = Rows(self.borrow(), request, 0, False)
        rows.add_utf8(data, ends, by_line)
        return self.finish(rows)

    def with_worker(self, work, *arguments):
        """`work(worker, *arguments)`, for a kernel that encodes many small texts."""
        worker = self.borrow()
        result = work(worker, *arguments)
        self.give_back(worker)
        return result

    @cython.cfunc
    def finish(self, rows: Rows) -> tuple:
        with cython.nogil:
            rows.worker.finish(rows.offsets.longs, rows.offsets.size)
        arrays = rows.worker.ids.to_array(np.int32), rows.offsets.to_array(np.int64)
        self.give_back(rows.worker)
        return arrays

    @cython.cfunc
    def borrow(self) -> SpanEncoder:
        worker: SpanEncoder = self.first_idle
        self.first_idle = None
        if worker is not None:
            return worker
        if not self.idle:
            return SpanEncoder(self.rules, self.model, self.cache.share())
        return self.idle.pop()

    @cython.cfunc
    def give_back(self, worker: SpanEncoder):
        """Not called after an error, so a worker left in mid-word is never used again."""
        worker.ids.size = worker.pipeline.word.sources.size = 0
        worker.pipeline.word.tracing, worker.pipeline.word.dropout = False, 0
        if max(worker.text.capacity, worker.ids.capacity) <= WORTH_KEEPING:
            if self.first_idle is None:
                self.first_idle = worker
            else:
                self.idle.append(worker)
        if worker.cache.table is not self.cache.table:
            # Nothing that is idle should keep a full table alive.
            self.cache.catch_up()
            if self.first_idle is not None:
                self.first_idle.cache.catch_up()
            for worker in self.idle:
                worker.cache.catch_up()


@cython.cclass
class HoldsEncoder:
    """The base of a tokenizer's state, from which `with_shortcut` takes it without a look-up."""

    at_hand: Encoder


def with_shortcut(method):
    """For `Tokenizer.encode`: a call that needs no request never enters the interpreter, which
    would take as long as encoding a word does."""

    def encode(
        self,
        text,
        *,
        add_special_tokens=False,
        allow_special=False,
        dropout=0,
        alpha=None,
        seed=None,
    ):
        is_switch = allow_special is False or allow_special is True
        if dropout or alpha is not None or add_special_tokens or not is_switch:
            specials = {"add_special_tokens": add_special_tokens, "allow_special": allow_special}
            return method(self, text, **specials, dropout=dropout, alpha=alpha, seed=seed)
        state: HoldsEncoder = self._state
        if state.at_hand is None:
            state.at_hand = vars(state).get("encoder")
            return method(self, text, allow_special=allow_special)
        return state.at_hand.encode(text, allow_special)

    return wraps(method)(encode)


@cython.final
@cython.cclass
class Counter:
    """One thread's word counts. It is the encode loop, with a model that numbers new words."""

    table: WordTable
    worker: SpanEncoder

    def __init__(self, rules: Rules):
        self.table = WordTable()
        self.worker = SpanEncoder(rules, WordCollector(self.table), Cache(COUNTING_SLOTS))

    def count(self, data: bytes, ends: list, weight: int64_t):
        """Count the texts that end at `ends`. Returns the range of the rows that were new."""
        known = self.table.values.size
        self.worker.ids.size = 0
        Rows(self.worker, None, 0, False).add_utf8(data, ends, False)
        counts, rows = self.table.values.longs, self.worker.ids.ints
        with cython.nogil:
            for place in range(self.worker.ids.size):
                counts[rows[place]] += weight
        return known, self.table.values.size

    def finish(self) -> WordTable:
        """The counts. The cache is freed, so nothing more can be counted."""
        table, self.table, self.worker = self.table, None, None
        return table


@cython.cfunc
@cython.inline
def _encode_string(worker: SpanEncoder, string, allow_special: cython.bint) -> cython.int:
    text = cython.declare(Text)
    worker.text.size = 0
    if not PyUnicode_Check(string):
        check_text("text", string)
    view_of(string, cython.address(text))
    if not append_utf8(worker.text, cython.address(text)):
        check_text("text", string)
    kinds: cython.int = ORDINARY | SPECIAL * allow_special
    if worker.text.size < WORTH_RELEASING:
        return _encode_alone(worker, kinds)
    with cython.nogil:
        return _encode_alone(worker, kinds)


@cython.cfunc
@cython.inline
@cython.nogil
def _encode_alone(worker: SpanEncoder, kinds: cython.int) -> cython.int:
    if worker.pipeline.word.tracing:
        return worker.locate(kinds)
    worker.encode(kinds)
    end: int64_t = worker.ids.size
    return worker.finish(cython.address(end), 1)


@cython.cfunc
@cython.inline
def _to_list(ids: Buffer) -> list:
    values: list = PyList_New(ids.size)
    for place in range(ids.size):
        id: object = ids.ints[place]
        Py_INCREF(id)
        PyList_SET_ITEM(values, place, id)
    return values


@cython.cfunc
def _to_offsets(sources: Buffer) -> list:
    offsets: list = PyList_New(sources.size // 3)
    end: object = 0
    last_end: cython.int = 0
    for token in range(sources.size // 3):
        source = sources.ints + 3 * token
        # Where tokens touch, one number object ends the first and starts the second.
        start: object = end if source[0] == last_end else source[0]
        last_end = source[1]
        end = last_end
        pair: object = start, end
        Py_INCREF(pair)
        PyList_SET_ITEM(offsets, token, pair)
    return offsets
