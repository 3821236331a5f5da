# cython: infer_types=True
"""The fast encode loop: cut a text into spans, and take each span's ids from a cache.

A span is a stretch of bytes that the exact pipeline would encode the same way on its own. Its
borders are found from ASCII alone, 64 bytes at a time, and only where a word must end whatever
the other characters are. Most spans are one word; the pipeline splits up those that are not.
"""

import cython

from subword._kernels import NOT_COMPILED

if not cython.compiled:
    raise ImportError(NOT_COMPILED)

from cython import Py_ssize_t
from cython.cimports.libc.stdint import INT64_MAX, int32_t, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.subword._kernels import splitter
from cython.cimports.subword._kernels.buffers import Buffer, push, reserve
from cython.cimports.subword._kernels.cache import Cache, copy_ids, hash_key, holds
from cython.cimports.subword._kernels.cache_table import FEW_IDS, SHORT_KEY, probe
from cython.cimports.subword._kernels.gaps import close_gaps
from cython.cimports.subword._kernels.machine import instruction_set, prefetch, trailing_zeros
from cython.cimports.subword._kernels.model import Model, remember
from cython.cimports.subword._kernels.pipeline import Pipeline, Rules, check_length

LOCATED_SLOTS = cython.declare(Py_ssize_t, 1 << 18)


@cython.final
@cython.cclass
class SpanEncoder:
    """One thread's encoder. `encode` appends to `ids` what `finish` makes the ids of `text`."""

    def __init__(self, rules: Rules, model: Model, cache: Cache):
        self.pipeline, self.cache = Pipeline(rules, model), cache
        self.located = Cache(LOCATED_SLOTS)
        self.text, self.ids = Buffer(1), self.pipeline.word.ids
        self.borders, self.isa = _choose_borders(rules), instruction_set()
        # Where blanks only separate, " word" and "word" can share a slot.
        self.is_blank[0x20] = self.is_blank[0x0A] = self.borders <= BLANKS_AND_PUNCTUATION

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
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
        if is_short and self.cache.fetch(self.text.octets, self.text.size, self.ids):
            return 0
        first = self.ids.size
        ends = cython.declare(int64_t[2])
        ends[0], ends[1] = self.text.size, INT64_MAX
        if self.encode_several(ends) > 1 and is_short:
            remember(self.pipeline.word, self.cache, self.text.octets, self.text.size, first)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def takes(self, start: Py_ssize_t, kinds: cython.int) -> cython.bint:
        """Whether spans can serve for the text from `start`: no added token may lie across them."""
        text, length = self.text.octets + start, self.text.size - start
        if self.borders == NO_BORDERS:
            return False
        if self.pipeline.rules.normalized_tokens.kinds & kinds and (
            self.pipeline.rules.normalizer.touched
            or self.pipeline.rules.normalized_tokens.may_occur(text, length, kinds)
        ):
            return False
        return not self.pipeline.rules.raw_tokens.kinds & kinds or not (
            self.pipeline.rules.raw_tokens.may_occur(text, length, kinds)
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode_several(self, ends: cython.pointer[int64_t]) -> cython.int:
        """For texts that it `takes`, which lie end to end so that short ones fill a window too.

        `ends`, up to INT64_MAX, are where they end in `text`, and become where they end in `ids`.
        Returns the number of spans in the last window.
        """
        self.ends = ends
        while self.ends[0] == 0:
            self.ends[0] = self.ids.size
            self.ends += 1
        memset(self.classes, 0, cython.sizeof(Classes))
        count: Py_ssize_t = 0
        self.bounds[0] = 0
        start: Py_ssize_t = 0
        while start < self.text.size:
            count = _find_borders(self, start, self.ends)
            _look_up(self, count)
            # The span that is still open goes on into the next window.
            self.bounds[0] = self.bounds[count]
            start += WINDOW
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def finish(self, ends: cython.pointer[int64_t], rows: Py_ssize_t) -> cython.int:
        """Finish the words that were put off, close their gaps, and move the rows' ends to suit."""
        if not self.pipeline.word.gaps_end:
            return 0
        self.pipeline.model.finish(self.pipeline.word)
        start: Py_ssize_t = 0
        kept: Py_ssize_t = 0
        for row in range(rows):
            kept += close_gaps(self.ids.ints + start, ends[row] - start, self.ids.ints + kept)
            start, ends[row] = ends[row], kept
        self.ids.size, self.pipeline.word.gaps_end = kept, 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def locate(self, kinds: cython.int) -> cython.int:
        """As `encode` does while tracing, except that the sources have no word numbers."""
        if self.pipeline.rules.prefix_space or not self.takes(0, kinds):
            return self.pipeline.encode_text(self.text.octets, self.text.size, kinds)
        check_length(self.text.size)
        memset(self.classes, 0, cython.sizeof(Classes))
        self.bounds[0] = 0
        start: Py_ssize_t = 0
        characters: Py_ssize_t = 0
        no_end: int64_t = INT64_MAX
        while start < self.text.size:
            count = _find_borders(self, start, cython.address(no_end))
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
def _choose_borders(rules: Rules) -> Borders:
    changes_text = rules.normalizer.touched != 0
    if rules.has_patterns or rules.rule == splitter.UNSPLIT:
        return NO_BORDERS
    if rules.rule <= splitter.BERT:
        if rules.prefix_space:
            return NO_BORDERS
        # Composing joins "=" and a stroke into one character, so "=" can't be cut off early.
        exact = rules.rule == splitter.BERT and not rules.normalizer.composes
        return BLANKS_AND_PUNCTUATION if exact else BLANKS
    # These rules keep whitespace, so it matters what the normaliser puts next to it.
    if rules.normalizer.clean or rules.normalizer.ideographs or rules.normalizer.strip_accents:
        return NO_BORDERS
    if changes_text and rules.prefix_space:
        return NO_BORDERS
    return GPT2_BORDERS if rules.rule == splitter.GPT2 else BYTE_LEVEL_BORDERS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_borders(
    encoder: SpanEncoder, start: Py_ssize_t, text_ends: cython.pointer[int64_t]
) -> Py_ssize_t:
    """Put the end of each span that ends in this window after `bounds[0]`, and count them."""
    length: Py_ssize_t = min(encoder.text.size - start, WINDOW)
    blocks = (length + 63) // 64
    classify(encoder.text.octets + start, blocks, encoder.classes + 1, encoder.isa)
    between_texts = cython.declare(uint64_t[WINDOW_BLOCKS])
    memset(between_texts, 0, 8 * WINDOW_BLOCKS)
    while text_ends[0] < start + length:
        place: uint64_t = text_ends[0] - start
        between_texts[place // 64] |= cython.cast(uint64_t, 1) << place % 64
        text_ends += 1
    ends = encoder.bounds + 1
    count: Py_ssize_t = 0
    for block in range(blocks):
        base = start + 64 * block
        bits = _borders(encoder.classes + block + 1, encoder.classes + block, encoder.borders)
        bits |= between_texts[block]
        if base == 0:
            bits &= ~cython.cast(uint64_t, 1)
        if encoder.text.size - base < 64:
            bits &= (cython.cast(uint64_t, 1) << (encoder.text.size - base)) - 1
        while bits:
            # Eight at a time, whether or not there are eight, spares a mispredicted branch.
            for _ in range(8):
                ends[count] = base + trailing_zeros(bits | cython.cast(uint64_t, 1) << 63)
                count += bits != 0
                bits &= bits - 1
    if start + length == encoder.text.size:
        ends[count] = encoder.text.size
        count += 1
    else:
        encoder.classes[0] = encoder.classes[blocks]
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _borders(
    here: cython.pointer[Classes], before: cython.pointer[Classes], borders: Borders
) -> uint64_t:
    """The bytes of a block that begin a span."""
    blank = here.space | here.newline
    if borders == BLANKS:
        return blank
    symbol, symbol_before = _symbols(here), _symbols(before)
    if borders == BLANKS_AND_PUNCTUATION:
        after_blank = _after(blank, before.space | before.newline, 1)
        return blank | symbol & ~after_blank | _after(symbol, symbol_before, 1)
    after_whitespace = (
        _after(here.low, before.low, 1)
        | _after(here.wide_lead, before.wide_lead, 2)
        | _after(here.wide_lead, before.wide_lead, 3)
    )
    # An apostrophe may begin a contraction, which o200k joins to the letters before it.
    closes = symbol & ~here.apostrophe | here.newline
    bits = here.space & ~after_whitespace
    bits |= _after(here.letter, before.letter, 1) & (closes | here.digit)
    bits |= _after(here.digit, before.digit, 1) & (closes | here.letter)
    # Only in GPT-2's pattern does a symbol never lead the letters after it.
    opens = here.digit | here.letter if borders == GPT2_BORDERS else here.digit
    return bits | _after(symbol & ~here.apostrophe, symbol_before & ~before.apostrophe, 1) & opens


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _symbols(classes: cython.pointer[Classes]) -> uint64_t:
    return ~(classes.low | classes.letter | classes.digit | classes.high)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _after(mask: uint64_t, mask_before: uint64_t, distance: cython.int) -> uint64_t:
    return mask << distance | mask_before >> (64 - distance)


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
    for span in range(count):
        start: int64_t = bounds[span] + (skips_blanks & encoder.is_blank[text[bounds[span]]])
        hashed = hash_key(cache, text + start, bounds[span + 1] - start, keys + span)
        prefetch(slots + (hashed & mask))
        hashes[span] = hashed
    for span in range(count):
        hashed = hashes[span]
        entry = encoder.entries[span] = table + probe(slots, mask, cython.address(hashed))
        prefetch(entry)
        # A long text lies in the next cache line.
        prefetch(entry + 2 * (keys[span].high >> 56 > SHORT_KEY + 1))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _look_up(encoder: SpanEncoder, count: Py_ssize_t) -> cython.int:
    _find_entries(encoder, encoder.cache, count, True)
    bounds, keys, entries = encoder.bounds, encoder.keys, encoder.entries
    reserve(encoder.ids, FEW_IDS * count)
    out, text_end = encoder.ids.ints + encoder.ids.size, encoder.ends[0]
    for span in range(count):
        entry = entries[span]
        differs = (entry.key.low ^ keys[span].low) | (entry.key.high ^ keys[span].high)
        if not differs and entry.count <= FEW_IDS:
            memcpy(out, entry.ids, 4 * FEW_IDS)
            out += entry.count
        else:
            encoder.ids.size = out - encoder.ids.ints
            _encode_slowly(encoder, span, count)
            reserve(encoder.ids, FEW_IDS * count)
            out = encoder.ids.ints + encoder.ids.size
        while bounds[span + 1] == text_end:
            encoder.ends[0] = out - encoder.ids.ints
            encoder.ends += 1
            text_end = encoder.ends[0]
    encoder.ids.size = out - encoder.ids.ints
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _encode_slowly(encoder: SpanEncoder, span: Py_ssize_t, count: Py_ssize_t) -> cython.int:
    """For a span that is long, has many ids, or was new when this window began."""
    start = encoder.bounds[span] + encoder.is_blank[encoder.text.octets[encoder.bounds[span]]]
    text, length = encoder.text.octets + start, encoder.bounds[span + 1] - start
    if holds(encoder.entries[span], encoder.keys[span], text, length):
        return copy_ids(encoder.entries[span], encoder.ids)
    first, moves = encoder.ids.size, encoder.cache.moves
    if not encoder.cache.fetch(text, length, encoder.ids):
        encoder.pipeline.encode_span(text, length)
        remember(encoder.pipeline.word, encoder.cache, text, length, first)
    if encoder.cache.moves != moves:
        for later in range(span, count):
            encoder.entries[later] = encoder.cache.entries
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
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
