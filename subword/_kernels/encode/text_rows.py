"""Takes a batch through the encode loop, and keeps where each row of ids ends."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import INT64_MAX, uint64_t
from cython.cimports.libc.string import memchr
from cython.cimports.subword._kernels.base.buffers import Buffer, ints_of, push_long
from cython.cimports.subword._kernels.base.machine import fold, prefetch
from cython.cimports.subword._kernels.base.texts import (
    Text,
    Texts,
    append_utf8,
    string_at,
    view_again,
)
from cython.cimports.subword._kernels.encode.spans import SpanEncoder
from cython.cimports.subword._kernels.models.model import emit
from cython.cimports.subword._kernels.text.added_tokens import ORDINARY, SPECIAL

from subword._util.checks import check_text

# Short rows are gathered until they have this many bytes.
WORTH_ENCODING = cython.declare(Py_ssize_t, 8192)


@cython.final
@cython.cclass
class Rows:
    """The rows of one call, as a worker encodes them."""

    def __init__(self, worker: SpanEncoder, request, first_row, tracing):
        self.worker, self.offsets, self.kinds = worker, Buffer(8), ORDINARY
        self.before = self.after = Buffer(4)
        push_long(self.offsets, 0)
        if request is not None:
            self.before, self.after = ints_of(request.before), ints_of(request.after)
            self.kinds |= SPECIAL if request.allow_special else 0
            self.seed, self.next_row = request.seed, request.first_row + first_row
            worker.pipeline.word.tracing, worker.pipeline.word.dropout = tracing, request.randomness
        self.gathers = not (
            tracing
            or worker.pipeline.word.dropout
            or worker.pipeline.rules.prefix_space
            or self.before.size + self.after.size
        )
        worker.text.size = 0

    def add_texts(self, texts: Texts, first: Py_ssize_t, last: Py_ssize_t):
        text = cython.declare(Text)
        row = first
        with cython.nogil:
            while row < last:
                _prefetch_string(string_at(texts, min(row + 2, last - 1)))
                view_again(string_at(texts, row), cython.address(text))
                if not self.add(cython.address(text)):
                    break
                row += 1
            self.flush()
        if row < last:
            check_text(f"texts[{row}]" if len(texts) > 1 else "text", texts.strings[row])

    def add_utf8(self, data: bytes, ends: list, by_line: cython.bint):
        """A row for each text, or for each of its lines. A final LF begins no new line."""
        bounds, size = Buffer(8), len(data)
        for bound in ends:
            push_long(bounds, bound)
        text = cython.declare(Text)
        text.width = 0
        characters: cython.p_char = data
        start: Py_ssize_t = 0
        with cython.nogil:
            for place in range(bounds.size):
                end: Py_ssize_t = max(start, min(bounds.longs[place], size))
                while True:
                    text.data, text.length = characters + start, end - start
                    line_end = memchr(text.data, 0x0A, text.length) if by_line else cython.NULL
                    if line_end:
                        text.length = cython.cast(cython.p_char, line_end) - characters - start
                    self.add(cython.address(text))
                    start = min(start + text.length + 1, end)
                    if start == end:
                        break
            self.flush()

    def add(self, text: cython.pointer[Text]) -> cython.int:
        """Returns 0, having added nothing, for a text with a lone surrogate."""
        start = self.worker.text.size
        if not append_utf8(self.worker.text, text):
            return 0
        if self.gathers and self.worker.takes(start, self.kinds):
            push_long(self.offsets, self.worker.text.size)
            self.gathered += 1
            if self.worker.text.size >= WORTH_ENCODING:
                self.flush()
            return 1
        if self.gathered:
            self.worker.text.size = start
            self.flush()
            append_utf8(self.worker.text, text)
        self.worker.pipeline.word.random_state = _mix(_mix(self.seed) + self.next_row)
        self.next_row += 1
        for place in range(self.before.size):
            emit(self.worker.pipeline.word, self.before.ints[place], 0, 0)
        self.worker.encode(self.kinds)
        for place in range(self.after.size):
            emit(self.worker.pipeline.word, self.after.ints[place], 0, 0)
        push_long(self.offsets, self.worker.ids.size)
        self.worker.text.size = 0
        return 1

    def flush(self) -> cython.int:
        """Encode the rows that were gathered, whose offsets are until now places in the text."""
        push_long(self.offsets, INT64_MAX)
        self.offsets.size = self.offsets.size - 1
        self.worker.encode_several(self.offsets.longs + self.offsets.size - self.gathered)
        self.worker.text.size = self.gathered = 0
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _prefetch_string(string: cython.p_void) -> cython.void:
    """Its characters follow its header."""
    for line in range(8):
        prefetch(cython.cast(cython.p_char, string) + 64 * line)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mix(number: uint64_t) -> uint64_t:
    odd = cython.cast(uint64_t, 0x9E3779B97F4A7C15)
    return fold(fold(number + odd, odd) + odd, odd)
