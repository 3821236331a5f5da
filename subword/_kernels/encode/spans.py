"""The fast encode loop: cut a text into spans, and take each span's ids from a cache.

A span is a stretch of bytes that the exact pipeline would encode the same way on its own. Most
spans are one word; the pipeline splits up those that are not.

Where spaces are marked, as in SentencePiece's models, a border depends on what the normaliser makes
of the characters before it. So a new span is tried out. One that is open is never cached, and is
held back until a later span closes it.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import INT64_MAX, int32_t, int64_t, uint8_t
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.subword._kernels.base.buffers import Buffer, push, reserve
from cython.cimports.subword._kernels.base.compacting import close_gaps
from cython.cimports.subword._kernels.base.machine import prefetch
from cython.cimports.subword._kernels.encode.borders import (
    BLANKS_AND_PUNCTUATION,
    MARKED_SPACES,
    NO_BORDERS,
    WINDOW,
    BorderFinder,
)
from cython.cimports.subword._kernels.encode.pipeline import Pipeline, Rules, check_length
from cython.cimports.subword._kernels.models.model import Model, remember
from cython.cimports.subword._kernels.tables.cache import (
    Cache,
    copy_ids,
    hash_key,
    holds,
    short_key,
)
from cython.cimports.subword._kernels.tables.cache_table import (
    FEW_IDS,
    LONGEST_KEY,
    SHORT_KEY,
    probe,
)

LOCATED_SLOTS = cython.declare(Py_ssize_t, 1 << 18)
# Storing spans that never come again costs a third more than having no cache. So each span earns
# credit and each miss spends a little more, and in debt only one miss in sixteen is stored.
SPAN_EARNS = cython.declare(Py_ssize_t, 4)
MISS_SPENDS = cython.declare(Py_ssize_t, 5)
MOST_CREDIT = cython.declare(Py_ssize_t, 1 << 17)
MOST_DEBT = cython.declare(Py_ssize_t, 1 << 12)


@cython.final
@cython.cclass
class SpanEncoder:
    """One thread's encoder. `encode` appends to `ids` what `finish` makes the ids of `text`."""

    def __init__(self, rules: Rules, model: Model, cache: Cache):
        self.pipeline, self.cache = Pipeline(rules, model), cache
        self.located = Cache(LOCATED_SLOTS)
        self.text, self.ids = Buffer(1), self.pipeline.word.ids
        self.borders = BorderFinder(rules)
        self.credit, self.marks_spaces = MOST_CREDIT, self.borders.kind == MARKED_SPACES
        # Where blanks only separate, " word" and "word" can share a slot.
        self.is_blank[0x20] = self.is_blank[0x0A] = self.borders.kind <= BLANKS_AND_PUNCTUATION

    def encode(self, kinds: cython.int) -> cython.int:
        """`kinds` are the kinds of added token to look for."""
        if self.pipeline.word.tracing or self.pipeline.word.dropout or not self.takes(0, kinds):
            return self.pipeline.encode_text(self.text.octets, self.text.size, kinds)
        if self.pipeline.rules.prefix_space and self.text.size and self.text.octets[0] != 0x20:
            reserve(self.text, 1)
            memmove(self.text.octets + 1, self.text.octets, self.text.size)
            self.text.octets[0] = 0x20
            self.text.size += 1
        # A lone word, even with its punctuation, is remembered whole and needs no borders.
        is_short: cython.bint = self.text.size <= SHORT_KEY
        is_short &= not (self.marks_spaces and self.text.octets[0] == 0x20)
        if is_short and self.cache.fetch(self.text.octets, self.text.size, self.ids):
            self.credit += SPAN_EARNS
            return 0
        first = self.ids.size
        ends = cython.declare(int64_t[2])
        ends[0], ends[1] = self.text.size, INT64_MAX
        if self.encode_several(ends) > 1 and is_short:
            remember(self.pipeline.word, self.cache, self.text.octets, self.text.size, first)
        return 0

    def takes(self, start: Py_ssize_t, kinds: cython.int) -> cython.bint:
        """Whether spans can serve for the text from `start`: no added token may lie across them."""
        text, length = self.text.octets + start, self.text.size - start
        if self.borders.kind == NO_BORDERS:
            return False
        if self.pipeline.rules.normalized_tokens.kinds & kinds and (
            self.pipeline.rules.normalizer.touched
            or self.pipeline.rules.normalized_tokens.may_occur(text, length, kinds)
        ):
            return False
        return not self.pipeline.rules.raw_tokens.kinds & kinds or not (
            self.pipeline.rules.raw_tokens.may_occur(text, length, kinds)
        )

    def encode_several(self, ends: cython.pointer[int64_t]) -> cython.int:
        """For texts that it `takes`, which lie end to end so that short ones fill a window too.

        `ends`, up to INT64_MAX, are where they end in `text`, and become where they end in `ids`.
        Returns the number of spans in the last window.
        """
        self.ends = ends
        while self.ends[0] == 0:
            self.ends[0] = self.ids.size
            self.ends += 1
        count: Py_ssize_t = 0
        self.bounds[0], self.held = 0, -1
        if self.marks_spaces:
            _begin_text(self, -1, 0)
        start: Py_ssize_t = 0
        while start < self.text.size:
            count = self.borders.find(self.text, start, self.ends, self.bounds + 1)
            self.credit = max(-MOST_DEBT, min(self.credit + SPAN_EARNS * count, MOST_CREDIT))
            _look_up(self, count)
            # The span that is still open goes on into the next window.
            self.bounds[0] = self.bounds[count]
            start += WINDOW
        return count

    def finish(self, ends: cython.pointer[int64_t], rows: Py_ssize_t) -> cython.int:
        """Finish the words that were put off, close their gaps, and move the rows' ends to suit."""
        if not self.pipeline.word.gaps_end:
            return 0
        self.pipeline.model.finish(self.pipeline.word)
        start: Py_ssize_t = 0
        kept: Py_ssize_t = 0
        ids = self.ids.ints
        for row in range(rows):
            kept += close_gaps(ids + start, ends[row] - start, ids + kept, self.borders.isa)
            start, ends[row] = ends[row], kept
        self.ids.size, self.pipeline.word.gaps_end = kept, 0
        return 0

    def locate(self, kinds: cython.int) -> cython.int:
        """As `encode` does while tracing, except that the sources have no word numbers."""
        if self.pipeline.rules.prefix_space or self.marks_spaces or not self.takes(0, kinds):
            return self.pipeline.encode_text(self.text.octets, self.text.size, kinds)
        check_length(self.text.size)
        self.bounds[0] = 0
        start: Py_ssize_t = 0
        characters: Py_ssize_t = 0
        no_end: int64_t = INT64_MAX
        while start < self.text.size:
            count = self.borders.find(self.text, start, cython.address(no_end), self.bounds + 1)
            _find_entries(self, self.located, count, False)
            for span in range(count):
                text = self.text.octets + self.bounds[span]
                characters += _locate_span(
                    self, text, self.bounds[span + 1] - self.bounds[span], characters
                )
            self.bounds[0] = self.bounds[count]
            start += WINDOW
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_entries(
    encoder: SpanEncoder, cache: Cache, count: Py_ssize_t, skips_blanks: cython.bint
) -> cython.void:
    """Ask for all the slots, then all the entries, so that their trips to memory overlap.

    A span's entry is only the likeliest, or the blank one.
    """
    text, bounds, keys, hashes = encoder.text.octets, encoder.bounds, encoder.keys, encoder.hashes
    slots, mask, table = cache.slots, cache.mask, cache.entries
    seed, kept_bytes, is_blank = cache.seed, cache.kept_bytes, encoder.is_blank
    longs: Py_ssize_t = 0
    for span in range(count):
        start: int64_t = bounds[span]
        if skips_blanks:
            start += is_blank[text[start]]
        length = bounds[span + 1] - start
        if length <= SHORT_KEY:
            hashed = short_key(kept_bytes, seed, text + start, length, keys + span)
        else:
            hashed = hash_key(cache, text + start, length, keys + span)
            encoder.long_spans[longs] = span
            longs += 1
        prefetch(slots + (hashed & mask))
        hashes[span] = hashed
    for span in range(count):
        hashed = hashes[span]
        entry = encoder.entries[span] = table + probe(slots, mask, cython.address(hashed))
        prefetch(entry)
        if entry == table:
            start = bounds[span] + (skips_blanks & is_blank[text[bounds[span]]])
            encoder.pipeline.model.expect(text + start, bounds[span + 1] - start)
    for span in range(longs):
        # A long text lies in the next cache line.
        prefetch(encoder.entries[encoder.long_spans[span]] + 2)


@cython.cfunc
@cython.inline
@cython.nogil
def _look_up(encoder: SpanEncoder, count: Py_ssize_t) -> cython.int:
    if encoder.is_blank[0x20]:
        _find_entries(encoder, encoder.cache, count, True)
    else:
        _find_entries(encoder, encoder.cache, count, False)
    bounds, keys, entries = encoder.bounds, encoder.keys, encoder.entries
    if encoder.held >= 0:
        _hold(encoder, -1, count)
    reserve(encoder.ids, FEW_IDS * count)
    out, text_end = encoder.ids.ints + encoder.ids.size, encoder.ends[0]
    span: Py_ssize_t = 0
    while span < count:
        stop = min(text_end, bounds[count])
        while True:
            entry = entries[span]
            differs = (entry.key.low ^ keys[span].low) | (entry.key.high ^ keys[span].high)
            is_plain: cython.bint = not differs and entry.count <= FEW_IDS
            if not is_plain:
                break
            memcpy(out, entry.ids, 4 * FEW_IDS)
            out += entry.count
            if bounds[span + 1] >= stop:
                break
            span += 1
        if not is_plain:
            encoder.ids.size = out - encoder.ids.ints
            _encode_slowly(encoder, span, count)
            reserve(encoder.ids, FEW_IDS * count)
            out = encoder.ids.ints + encoder.ids.size
        while bounds[span + 1] == text_end:
            encoder.ends[0] = out - encoder.ids.ints
            encoder.ends += 1
            text_end = encoder.ends[0]
            if encoder.marks_spaces:
                _begin_text(encoder, span, count)
        span += 1
    encoder.ids.size = out - encoder.ids.ints
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
def _encode_slowly(encoder: SpanEncoder, span: Py_ssize_t, count: Py_ssize_t) -> cython.int:
    """For a span that is long, has many ids, or was new when this window began."""
    start = encoder.bounds[span] + encoder.is_blank[encoder.text.octets[encoder.bounds[span]]]
    text, length = encoder.text.octets + start, encoder.bounds[span + 1] - start
    if holds(encoder.entries[span], encoder.keys[span], text, length):
        return copy_ids(encoder.entries[span], encoder.ids)
    first, moves = encoder.ids.size, encoder.cache.moves
    # Any entry but the blank one is another text's, and the span's own may lie beyond it.
    is_new: cython.bint = encoder.held >= 0 or encoder.entries[span] == encoder.cache.entries
    if is_new or not encoder.cache.fetch(text, length, encoder.ids):
        stands_alone: cython.bint = True
        if encoder.marks_spaces:
            stands_alone = _encode_marked(encoder, span, count)
        else:
            encoder.pipeline.encode_span(text, length)
        encoder.credit -= MISS_SPENDS
        encoder.misses += 1
        if stands_alone and (encoder.credit > 0 or encoder.misses % 16 == 0):
            remember(encoder.pipeline.word, encoder.cache, text, length, first)
    if encoder.cache.moves != moves:
        for later in range(span, count):
            encoder.entries[later] = encoder.cache.entries
    return 0


@cython.cfunc
@cython.nogil
def _encode_marked(encoder: SpanEncoder, span: Py_ssize_t, count: Py_ssize_t) -> cython.int:
    """Encode a span with those held back, or hold it too. Returns whether it stands alone."""
    text, start, end = encoder.text.octets, encoder.bounds[span], encoder.bounds[span + 1]
    first: int64_t = start if encoder.held < 0 else encoder.held
    is_open = encoder.pipeline.read_span(text + start, end - start, start > encoder.text_start)
    if is_open and end != encoder.ends[0]:
        encoder.held = first
        _hold(encoder, span, count)
        return False
    if first < start:
        encoder.pipeline.read_span(text + first, end - first, first > encoder.text_start)
    stands_alone: cython.bint = encoder.held < 0 and not is_open
    encoder.pipeline.encode_read(stands_alone and end - start <= LONGEST_KEY)
    encoder.held = -1
    return stands_alone


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _begin_text(encoder: SpanEncoder, span: Py_ssize_t, count: Py_ssize_t) -> cython.void:
    """After this span. In the cache, one that begins with a space is from the middle of a text."""
    start = encoder.text_start = encoder.bounds[span + 1]
    if start < encoder.text.size and encoder.text.octets[start] == 0x20:
        encoder.held = start
        _hold(encoder, span, count)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hold(encoder: SpanEncoder, span: Py_ssize_t, count: Py_ssize_t) -> cython.void:
    """Make the span after this one miss."""
    if span + 1 < count:
        encoder.entries[span + 1] = encoder.cache.entries


@cython.cfunc
@cython.inline
@cython.nogil
def _locate_span(
    encoder: SpanEncoder, span: cython.pointer[uint8_t], length: Py_ssize_t, origin: int32_t
) -> Py_ssize_t:
    """Returns the span's characters. The cache has a start, an end and an id for each token."""
    first_id, first = encoder.ids.size, encoder.pipeline.word.sources.size
    known: cython.bint = encoder.located.fetch(span, length, encoder.pipeline.word.sources)
    if not known:
        encoder.pipeline.encode_text(span, length, 0)
    sources = encoder.pipeline.word.sources.ints + first
    count: Py_ssize_t = encoder.pipeline.word.sources.size - first
    if not known:
        for token in range(count // 3):
            sources[3 * token + 2] = encoder.ids.ints[first_id + token]
        encoder.located.store(span, length, sources, count)
        encoder.ids.size = first_id
    for place in range(0, count, 3):
        sources[place] += origin
        sources[place + 1] += origin
        push(encoder.ids, sources[place + 2])
    characters: Py_ssize_t = 0
    for place in range(length):
        characters += span[place] & 0xC0 != 0x80
    return characters
