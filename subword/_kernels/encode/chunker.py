# cython: infer_types=True
"""Cuts a text into chunks of a limited number of tokens, each at the best border in reach.

A slice may encode otherwise than it did as a part of the text, so each is encoded on its own.
"""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint16_t, uint32_t
from cython.cimports.subword._kernels.base.buffers import Buffer, push_long, reserve
from cython.cimports.subword._kernels.base.texts import Text, append_utf8, view_of
from cython.cimports.subword._kernels.encode.spans import SpanEncoder
from cython.cimports.subword._kernels.text import characters as kind
from cython.cimports.subword._kernels.text.added_tokens import ORDINARY
from cython.cimports.subword._kernels.text.normalizer import character_flags

# How good a place is for a cut. Every place in a gap between words has the gap's rank.
CODE_POINT = cython.declare(uint8_t, 0)
CHARACTER = cython.declare(uint8_t, 1)
PUNCTUATION = cython.declare(uint8_t, 2)
WORD = cython.declare(uint8_t, 3)
# A full stop that may be an abbreviation's, or a line end inside a sentence.
DOUBTFUL = cython.declare(uint8_t, 4)
SENTENCE = cython.declare(uint8_t, 5)
LINE = cython.declare(uint8_t, 6)
PARAGRAPH = cython.declare(uint8_t, 7)

# A longer run of characters is taken for a script that is written without spaces.
LONGEST_WORD = cython.declare(Py_ssize_t, 32)
# Half of a word can have more tokens than all of it, so a window must overflow by this many.
MARGIN = cython.declare(Py_ssize_t, 4)
# The ASCII characters that end no sentence and no line. The last entry is for all the others.
IS_PLAIN = cython.declare(uint8_t[0x81])
IS_PLAIN[:] = [0x20 <= code < 0x80 and chr(code) not in ".!?" for code in range(0x81)]


def find_chunks(worker: SpanEncoder, string, first, last, max_tokens, overlap):
    """A start and an end for each chunk of `string[first:last]`. They stop short of `last` at a
    character that no chunk can hold."""
    chunker = Chunker(worker, string, first, last, max_tokens, overlap)
    with cython.nogil:
        chunker.rank_places()
        chunker.cut()
    return chunker.spans.to_array(np.int64).reshape(-1, 2) + first


@cython.final
@cython.cclass
class Chunker:
    worker: SpanEncoder
    text: Text
    size: Py_ssize_t
    max_tokens: Py_ssize_t
    overlap: Py_ssize_t
    #: About how many characters overflow a chunk.
    reach: Py_ssize_t
    flags: cython.pointer[cython.const[uint16_t]]
    #: For each place from 0 to `size`.
    ranks: Buffer
    spans: Buffer

    def __init__(
        self, worker: SpanEncoder, string, first: Py_ssize_t, last: Py_ssize_t, max_tokens, overlap
    ):
        view_of(string, cython.address(self.text))
        self.text, self.size = self.view(first, last), last - first
        self.worker, self.max_tokens, self.overlap = worker, max_tokens, overlap
        self.reach, self.flags = 4 * max_tokens, character_flags()
        self.ranks, self.spans = Buffer(1), Buffer(8)
        reserve(self.ranks, self.size + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self) -> cython.int:
        start: Py_ssize_t = 0
        done: Py_ssize_t = 0
        while done < self.size:
            end = self.best_end(start, done)
            if end:
                push_long(self.spans, start)
                push_long(self.spans, end)
                start, done = self.next_start(start, end), end
            elif start < done:
                start = done
            else:
                break
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def best_end(self, start: Py_ssize_t, done: Py_ssize_t) -> Py_ssize_t:
        """The last place after `done` that fits, of the best rank that has one; or else 0."""
        high = self.window_end(start)
        if high > self.size:
            return self.size
        # A chunk has more to add than whitespace, if it can.
        low = done
        while low < high and self.is_space(low):
            low += 1
        while low < high:
            rank: uint8_t = 0
            for place in range(low + 1, high + 1):
                rank = max(rank, self.ranks.octets[place])
            end = self.last_fit(start, low, cython.address(high), rank)
            if end:
                return end
        return self.last_fit(start, done, cython.address(low), CODE_POINT) if start == done else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def window_end(self, start: Py_ssize_t) -> Py_ssize_t:
        """A place beyond which nothing fits; or past the text's end, if all the rest does."""
        while True:
            end = min(start + self.reach, self.size)
            for _ in range(LONGEST_WORD):
                if end == self.size or self.is_space(end):
                    break
                end += 1
            tokens = self.count(start, end)
            if end == self.size and tokens <= self.max_tokens:
                return end + 1
            needed = (end - start) * 1.1 * (self.max_tokens + MARGIN) / max(tokens, 1)
            self.reach = 1 + cython.cast(Py_ssize_t, min(needed, 2.0 * (end - start)))
            if end == self.size or tokens > self.max_tokens + MARGIN:
                return end - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def last_fit(
        self, start: Py_ssize_t, low: Py_ssize_t, high: cython.pointer[Py_ssize_t], rank: uint8_t
    ) -> Py_ssize_t:
        """Of the places of this rank after `low`; or 0. `high` falls below each that overflows."""
        best: Py_ssize_t = 0
        stride: Py_ssize_t = 0
        while low < high[0]:
            # The answer is seldom far from the top, so halving begins only after some strides.
            end = top = max(high[0] - stride, (low + high[0] + 1) // 2)
            while end > low and self.ranks.octets[end] < rank:
                end -= 1
            if end > low and self.count(start, end) > self.max_tokens:
                high[0], stride = end - 1, min(4 * stride + 4, self.size)
            else:
                best, low = end if end > low else best, top
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def next_start(self, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
        """The first word from which the rest of a chunk is within the overlap; or else `end`."""
        if not self.overlap:
            return end
        last = end
        while last > start and self.is_space(last - 1):
            last -= 1
        rank = CHARACTER
        for place in range(max(last - LONGEST_WORD, -1), last):
            if place < 0 or self.is_space(place):
                rank = WORD
        best, low, high = end, start + 1, last
        while low < high:
            place = middle = (low + high) // 2
            while place < high and (self.ranks.octets[place] < rank or self.is_space(place)):
                place += 1
            if place < high and self.count(place, end) > self.overlap:
                low = place + 1
            else:
                best, high = place if place < high else best, middle
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count(self, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
        """A lone surrogate, which can't be encoded, fits in no chunk."""
        part = self.view(start, end)
        self.worker.text.size = self.worker.ids.size = 0
        if not append_utf8(self.worker.text, cython.address(part)):
            return self.max_tokens + MARGIN + 1
        self.worker.encode(ORDINARY)
        size: int64_t = self.worker.ids.size
        self.worker.finish(cython.address(size), 1)
        return self.worker.ids.size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_places(self) -> cython.void:
        ranks, size, flags, text = self.ranks.octets, self.size, self.flags, self.text
        line_start: Py_ssize_t = 0
        place: Py_ssize_t = 0
        # First what needs no branch, since most places are inside a word or beside a lone space.
        before: uint16_t = 0
        lowest: uint8_t = CHARACTER
        for place in range(size):
            here = flags[_code_in(text, place)]
            is_gap: uint8_t = (before | here) & kind.WHITESPACE
            closes: uint8_t = before & ~here & kind.PUNCTUATION != 0
            ranks[place] = lowest + ((is_gap << 1) | (closes & ~is_gap))
            before = here
        ranks[size] = CODE_POINT
        place = 0
        while place < size:
            code = _code_in(text, place)
            place += 1
            if IS_PLAIN[min(code, 0x80)]:
                continue
            if _ends_sentence(code):
                self.rank_full_stop(place)
            elif _breaks_line(code):
                place = line_start = self.rank_line_ends(place - 1, line_start)
            elif code >= 0x300 and self.joins_last(place - 1):
                ranks[place - 1] = CODE_POINT
                if code == 0x200D and ranks[place] < WORD:
                    ranks[place] = CODE_POINT

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_full_stop(self, after: Py_ssize_t) -> cython.void:
        stop, start = self.code(after - 1), after
        while _closes_quote(self.code(start)):
            start += 1
        end = start
        while self.is_space(end):
            end += 1
        # Only the full-width stops, of Chinese and Japanese, need no space after them.
        if end == start and (stop < 0x3000 or _ends_sentence(self.code(end))):
            return
        word = after - 1
        while word > after - 5 and self.has(word - 1, kind.LETTER):
            word -= 1
        is_short: cython.bint = stop == 0x2E and after - 4 <= word
        is_title: cython.bint = is_short and self.has(word, kind.HAS_LOWERCASE)
        rank = DOUBTFUL if is_title or self.is_small_letter(end) else SENTENCE
        for place in range(start, end + 1):
            self.ranks.octets[place] = rank

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_line_ends(self, first: Py_ssize_t, line_start: Py_ssize_t) -> Py_ssize_t:
        """Rank the gap that has its first line end here, and return where the next line starts.

        An indent keeps its lower rank, and so stays with its line.
        """
        start = end = place = first
        while self.is_space(start - 1):
            start -= 1
        lines: Py_ssize_t = 0
        while self.is_space(place):
            code = self.code(place)
            place += 1
            if _breaks_line(code) and not (code == 0x0D and self.code(place) == 0x0A):
                lines, end = lines + 1 + (code == 0x2029 or code == 0x0C), place
        # Prose that was wrapped to a width goes on from a word, with no indent.
        goes_on: cython.bint = self.has(start - 1, kind.LETTER) or self.code(start - 1) == 0x2C
        is_wrapped: cython.bint = goes_on and (
            self.is_small_letter(end) or (50 <= start - line_start <= 100 and end == place)
        )
        rank = PARAGRAPH if lines > 1 else DOUBTFUL if is_wrapped else LINE
        for place in range(start, end + 1):
            is_split: cython.bint = self.code(place - 1) == 0x0D and self.code(place) == 0x0A
            self.ranks.octets[place] = CODE_POINT if is_split else rank
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def joins_last(self, place: Py_ssize_t) -> cython.bint:
        """Whether a reader sees one character in this code point and the one before."""
        code = self.code(place)
        if 0x1F1E6 <= code <= 0x1F1FF:
            # The two letters of a flag.
            is_after_letter: cython.bint = 0x1F1E6 <= self.code(place - 1) <= 0x1F1FF
            return is_after_letter and self.ranks.octets[place - 1] != CODE_POINT
        return (
            self.flags[code] & (kind.LETTER | kind.UPPERISH) == kind.UPPERISH  # marks
            or code in (0x0E33, 0x0EB3, 0x200C, 0x200D)  # Thai's and Lao's AM, and joiners
            or 0x1160 <= code <= 0x11FF  # a Hangul syllable's vowel and final
            or 0x1F3FB <= code <= 0x1F3FF  # skin tones
            or 0xE0020 <= code <= 0xE007F  # a flag's tags
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def view(self, start: Py_ssize_t, end: Py_ssize_t) -> Text:
        part: Text = self.text
        part.data = cython.cast(cython.p_char, part.data) + start * max(part.width, 1)
        part.length = end - start
        return part

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def code(self, place: Py_ssize_t) -> int32_t:
        """0 outside the text."""
        return _code_in(self.text, place) if 0 <= place < self.size else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def has(self, place: Py_ssize_t, flag: cython.int) -> cython.bint:
        return self.flags[self.code(place)] & flag != 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_space(self, place: Py_ssize_t) -> cython.bint:
        return self.has(place, kind.WHITESPACE)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_small_letter(self, place: Py_ssize_t) -> cython.bint:
        return self.has(place, kind.LOWERISH) and not self.has(place, kind.UPPERISH)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ends_sentence(code: int32_t) -> cython.bint:
    return cython.cast(cython.Py_UCS4, code) in ".!?…։؟۔।॥။።។。！？．｡"


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _closes_quote(code: int32_t) -> cython.bint:
    return cython.cast(cython.Py_UCS4, code) in "\"')]»«’”」』）】》"


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _breaks_line(code: int32_t) -> cython.bint:
    return 0x0A <= code <= 0x0D or code in (0x85, 0x2028, 0x2029)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code_in(text: Text, place: Py_ssize_t) -> int32_t:
    if text.width <= 1:
        return cython.cast(cython.pointer[uint8_t], text.data)[place]
    if text.width == 2:
        return cython.cast(cython.pointer[uint16_t], text.data)[place]
    return cython.cast(cython.pointer[uint32_t], text.data)[place]
