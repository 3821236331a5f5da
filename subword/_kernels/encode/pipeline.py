"""The exact way from text to ids: added tokens, normalising, splitting, and then the model.

It defines the result. The span cache in front of it only saves it from running twice.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint8_t
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.subword._kernels.base.buffers import Buffer, push, push_long, reserve
from cython.cimports.subword._kernels.base.texts import PyUnicode_FromKindAndData
from cython.cimports.subword._kernels.base.utf8 import read_character, write_character
from cython.cimports.subword._kernels.models.model import Cut, Model, emit, remember
from cython.cimports.subword._kernels.tables.cache import Cache
from cython.cimports.subword._kernels.tables.pair_table import PairTable, find
from cython.cimports.subword._kernels.tables.word_table import WordTable
from cython.cimports.subword._kernels.text.added_tokens import Match, TokenFinder
from cython.cimports.subword._kernels.text.normalizer import Letters, Normalizer
from cython.cimports.subword._kernels.text.splitter import Cursor, next_word, word_shape

from subword._kernels.models.word_models import WordCollector
from subword._kernels.tables.word_table import split_utf8
from subword._kernels.text.splitter import RULES
from subword.errors import InputError

# Places in a text are 32-bit numbers, and normalising can make it longer.
MAX_CHARACTERS = cython.declare(Py_ssize_t, (1 << 29) - 1)
WORD_SLOTS = cython.declare(Py_ssize_t, 1 << 18)
#: In the order of the Prefixing and the Cutting enum.
PREPENDS, CUTS = ("never", "first", "always"), ("none", "words", "seams")


@cython.final
@cython.cclass
class Marks:
    """A compiled `Metaspace`."""

    def __init__(self, mark, prepend, cut, joined, patterns):
        self.mark, self.patterns = ord(mark), patterns
        self.prefixing = PREPENDS.index(prepend)
        self.cutting = CUTS.index(cut)
        self.joined = PairTable()
        for character in joined:
            self.joined.put(ord(character), 0, 0, 0)


@cython.final
@cython.cclass
class Rules:
    """A compiled `Splitting`. `patterns` is None, or gives the pieces of a str as (start, end)."""

    def __init__(
        self,
        normalizer: Normalizer,
        rule,
        borders,
        patterns,
        prefix_space,
        raw_tokens: TokenFinder,
        normalized_tokens: TokenFinder,
        marks: Marks | None,
        offsets_touch,
    ):
        """With `offsets_touch`, a token ends where the next begins, as in SentencePiece."""
        self.marks, self.offsets_touch = marks, offsets_touch
        self.normalizer, self.rule, self.prefix_space = normalizer, RULES.index(rule), prefix_space
        self.borders = borders
        self.patterns, self.has_patterns = patterns, patterns is not None
        self.raw_tokens, self.normalized_tokens = raw_tokens, normalized_tokens


@cython.final
@cython.cclass
class Pipeline:
    """One thread's pipeline. The methods that encode append to `word.ids`."""

    def __init__(self, rules: Rules, model: Model):
        self.rules, self.model, self.word = rules, model, Cut()
        self.word.waiting = model.new_waiting()
        self.words, self.traced_words = Cache(WORD_SLOTS), Cache(WORD_SLOTS)
        self.raw, self.stretch, self.prefixed = Letters(), Letters(), Letters()
        self.marked, self.pieces, self.marked_pieces = Letters(), Buffer(8), Buffer(8)

    def encode_text(
        self, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t, kinds: cython.int
    ) -> cython.int:
        """A whole text, in which added tokens of these kinds are found."""
        match = cython.declare(Match)
        self.word_number = 0
        check_length(length)
        self.raw.read_utf8(text, length)
        start: Py_ssize_t = 0
        while self.rules.raw_tokens.find(self.raw.codes, start, kinds, cython.address(match)):
            _encode_stretch(self, start, match.start, kinds)
            _emit_match(self, self.raw, match)
            start = match.end
        return _encode_stretch(self, start, self.raw.codes.size, kinds)

    def encode_span(
        self, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
    ) -> cython.int:
        """A part of a text that needs only normalising and splitting."""
        check_length(length)
        if _take_as_word(self, text, length):
            return self.model.cut(self.word)
        self.stretch.read_utf8(text, length)
        self.rules.normalizer.apply(self.stretch)
        return _encode_words(self, self.stretch, 0, self.stretch.codes.size, True)

    def read_span(
        self,
        text: cython.pointer[cython.const[uint8_t]],
        length: Py_ssize_t,
        continues: cython.bint,
    ) -> cython.int:
        """Normalise a span whose spaces will be marked, for `encode_read`. Returns whether it is
        open: whether its ids, or the next span's, may depend on their being together."""
        check_length(length)
        self.stretch.read_utf8(text, length)
        self.stretch.continues = continues
        self.rules.normalizer.apply(self.stretch)
        size = self.stretch.codes.size
        if self.stretch.is_open or not size:
            return True
        last = self.stretch.codes.ints[size - 1]
        last = self.rules.marks.mark if last == 0x20 else last
        return find(self.rules.marks.joined, last, 0) != cython.NULL

    def encode_read(self, is_kept: cython.bint) -> cython.int:
        return _encode_words(self, self.stretch, 0, self.stretch.codes.size, is_kept)


def split_words(rules: Rules, text) -> list:
    table = WordTable()
    pipeline = Pipeline(rules, WordCollector(table))
    data: bytes = text.encode()
    pipeline.encode_text(data, len(data), 0)
    utf8, offsets, _ = table.to_arrays()
    words = split_utf8(utf8, offsets)
    return [words[pipeline.word.ids.ints[place]] for place in range(pipeline.word.ids.size)]


@cython.cfunc
@cython.inline
@cython.nogil
def _take_as_word(
    pipeline: Pipeline, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
) -> cython.int:
    """Most spans are plainly one word that no step changes, which one pass can find out.

    Returns whether this one is, and has been made the word to cut.
    """
    shape = word_shape(pipeline.rules.rule, pipeline.rules.normalizer.touched)
    if not shape.mask or pipeline.rules.marks is not None:
        return False
    pipeline.stretch.codes.size = pipeline.word.utf8.size = 0
    reserve(pipeline.stretch.codes, length)
    codes, flags = pipeline.stretch.codes.ints, pipeline.rules.normalizer.flags
    place: Py_ssize_t = shape.takes_space & (text[0] == 0x20)
    if place >= length:
        return False
    codes[0], count = 0x20, place
    while place < length:
        place += read_character(text + place, length - place, codes + count)
        if flags[codes[count]] & shape.mask != shape.flags:
            return False
        count += 1
    reserve(pipeline.word.utf8, length)
    for place in range(0, length, 32):
        memcpy(pipeline.word.utf8.octets + place, text + place, 32)
    pipeline.word.codes, pipeline.word.length, pipeline.word.utf8.size = codes, count, length
    return True


@cython.cfunc
@cython.nogil
def _encode_stretch(
    pipeline: Pipeline, start: Py_ssize_t, end: Py_ssize_t, kinds: cython.int
) -> cython.int:
    """The raw text between two added tokens."""
    match = cython.declare(Match)
    pipeline.stretch.copy(pipeline.raw, start, end)
    pipeline.rules.normalizer.apply(pipeline.stretch)
    start = 0
    while pipeline.rules.normalized_tokens.find(
        pipeline.stretch.codes, start, kinds, cython.address(match)
    ):
        _encode_pieces(pipeline, start, match.start)
        _emit_match(pipeline, pipeline.stretch, match)
        start = match.end
    return _encode_pieces(pipeline, start, pipeline.stretch.codes.size)


@cython.cfunc
@cython.nogil
def _encode_pieces(pipeline: Pipeline, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
    if start == end:
        return 0
    if not pipeline.rules.has_patterns:
        return _encode_piece(pipeline, start, end)
    _run_patterns(pipeline, False, pipeline.stretch.codes.ints + start, end - start)
    bounds = pipeline.pieces.longs
    for place in range(0, pipeline.pieces.size, 2):
        _encode_piece(pipeline, start + bounds[place], start + bounds[place + 1])
    return 0


@cython.cfunc
@cython.with_gil
def _run_patterns(
    pipeline: Pipeline, is_marked: cython.bint, codes: cython.pointer[int32_t], size: Py_ssize_t
) -> cython.int:
    patterns = pipeline.rules.marks.patterns if is_marked else pipeline.rules.patterns
    pieces: Buffer = pipeline.marked_pieces if is_marked else pipeline.pieces
    first: Py_ssize_t
    last: Py_ssize_t
    pieces.size = 0
    for first, last in patterns(PyUnicode_FromKindAndData(4, codes, size)):
        if 0 <= first < last <= size:
            push_long(pieces, first)
            push_long(pieces, last)
    return 0


@cython.cfunc
@cython.nogil
def _encode_piece(pipeline: Pipeline, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
    if not pipeline.rules.prefix_space or pipeline.stretch.codes.ints[start] == 0x20:
        return _encode_words(pipeline, pipeline.stretch, start, end, False)
    # The space takes the origin of the character that it stands before.
    pipeline.prefixed.copy(pipeline.stretch, start, end)
    codes, origins = pipeline.prefixed.codes.ints, pipeline.prefixed.origins.ints
    memmove(codes + 1, codes, 4 * (end - start))
    memmove(origins + 1, origins, 4 * (end - start))
    codes[0] = 0x20
    return _encode_words(pipeline, pipeline.prefixed, 0, end - start + 1, False)


@cython.cfunc
@cython.nogil
def _encode_words(
    pipeline: Pipeline, text: Letters, start: Py_ssize_t, end: Py_ssize_t, is_span: cython.bint
) -> cython.int:
    check_length(end)
    cursor = cython.declare(Cursor)
    cursor.codes, cursor.flags = text.codes.ints, pipeline.rules.normalizer.flags
    cursor.end, cursor.stop = start, end
    while next_word(cython.address(cursor), pipeline.rules.rule):
        if pipeline.rules.marks is None:
            _encode_word(pipeline, text, cursor.start, cursor.end, is_span)
        else:
            _mark_spaces(pipeline.marked, pipeline.rules.marks, text, cursor.start, cursor.end)
            _encode_marked(pipeline, pipeline.rules.marks, is_span)
    return 0


@cython.cfunc
@cython.nogil
def _mark_spaces(
    marked: Letters, marks: Marks, text: Letters, start: Py_ssize_t, end: Py_ssize_t
) -> cython.int:
    """The prefix takes the origin of the character after it. One more origin follows the last."""
    codes, origins, size = text.codes.ints + start, text.origins.ints + start, end - start
    is_first: cython.bint = origins[0] == 0 and not text.continues
    wanted: cython.bint = marks.prefixing == ALWAYS or (marks.prefixing == FIRST and is_first)
    prefix: Py_ssize_t = wanted and codes[0] != 0x20 and codes[0] != marks.mark
    marked.codes.size = marked.origins.size = 0
    reserve(marked.codes, size + 1)
    reserve(marked.origins, size + 2)
    new_codes, new_origins = marked.codes.ints, marked.origins.ints
    new_codes[0], new_origins[0] = marks.mark, origins[0]
    for place in range(size):
        new_codes[prefix + place] = marks.mark if codes[place] == 0x20 else codes[place]
        new_origins[prefix + place] = origins[place]
    new_origins[prefix + size] = origins[size] if end < text.codes.size else text.end_origin
    marked.codes.size = prefix + size
    return 0


@cython.cfunc
@cython.nogil
def _encode_marked(pipeline: Pipeline, marks: Marks, is_span: cython.bint) -> cython.int:
    codes, size = pipeline.marked.codes.ints, pipeline.marked.codes.size
    start: Py_ssize_t = 0
    for end in range(1 if marks.cutting != NOWHERE else size, size + 1):
        if end < size and (codes[end] != marks.mark or find(marks.joined, codes[end - 1], 0)):
            continue
        if marks.patterns is None:
            _encode_word(pipeline, pipeline.marked, start, end, is_span)
        else:
            _run_patterns(pipeline, True, codes + start, end - start)
            for place in range(0, pipeline.marked_pieces.size, 2):
                bounds = pipeline.marked_pieces.longs + place
                _encode_word(pipeline, pipeline.marked, start + bounds[0], start + bounds[1], False)
        # A seam only serves the caches: what lies on its two sides is one word.
        pipeline.word_number -= pipeline.word.tracing and marks.cutting == AT_SEAMS and end < size
        start = end
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
def _encode_word(
    pipeline: Pipeline, text: Letters, start: Py_ssize_t, end: Py_ssize_t, is_span: cython.bint
) -> cython.int:
    _set_word(pipeline.word, text.codes.ints + start, end - start)
    if pipeline.word.tracing:
        return _trace_word(pipeline, text.origins.ints + start)
    if pipeline.word.dropout or is_span:
        # The span will be cached whole, and a second cache costs about as much as the model.
        return pipeline.model.cut(pipeline.word)
    return _cut_cached(pipeline, pipeline.word)


@cython.cfunc
@cython.inline
@cython.nogil
def _set_word(
    word: Cut, codes: cython.pointer[cython.const[int32_t]], length: Py_ssize_t
) -> cython.int:
    word.codes, word.length, word.utf8.size = codes, length, 0
    reserve(word.utf8, 4 * length)
    utf8 = word.utf8.octets
    written: Py_ssize_t = 0
    for place in range(length):
        written += write_character(utf8 + written, codes[place])
    word.utf8.size = written
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
def _cut_cached(pipeline: Pipeline, word: Cut) -> cython.int:
    first = word.ids.size
    if not pipeline.words.fetch(word.utf8.octets, word.utf8.size, word.ids):
        pipeline.model.cut(word)
        remember(word, pipeline.words, word.utf8.octets, word.utf8.size, first)
    return 0


@cython.cfunc
@cython.nogil
def _trace_word(pipeline: Pipeline, origins: cython.pointer[int32_t]) -> cython.int:
    """Cut a word, and turn its tokens' places in the word into places in the given text."""
    utf8, length = pipeline.word.utf8.octets, pipeline.word.utf8.size
    first_id, first = pipeline.word.ids.size, pipeline.word.sources.size
    # In this cache, a token's id stands where its word number will go.
    known: cython.bint = not pipeline.word.dropout and pipeline.traced_words.fetch(
        utf8, length, pipeline.word.sources
    )
    if not known:
        pipeline.model.cut(pipeline.word)
    sources, count = pipeline.word.sources.ints + first, pipeline.word.sources.size - first
    for token in range(count // 3):
        if known:
            push(pipeline.word.ids, sources[3 * token + 2])
        else:
            sources[3 * token + 2] = pipeline.word.ids.ints[first_id + token]
    if not known and not pipeline.word.dropout:
        pipeline.traced_words.store(utf8, length, sources, count)
    for place in range(0, count, 3):
        start, end = sources[place], sources[place + 1]
        if not pipeline.rules.offsets_touch:
            sources[place + 1] = origins[end - 1] + 1 if end else origins[0]
        else:
            sources[place + 1] = origins[sources[place + 3] if place + 3 < count else end]
        sources[place] = origins[start] if start < end else sources[place + 1]
        sources[place + 2] = pipeline.word_number
    pipeline.word_number += 1
    return 0


@cython.cfunc
@cython.nogil
def _emit_match(pipeline: Pipeline, text: Letters, match: Match) -> cython.int:
    origins = text.origins.ints
    end: int32_t = origins[match.end - 1] + 1
    if pipeline.rules.offsets_touch:
        end = origins[match.end] if match.end < text.codes.size else text.end_origin
    emit(pipeline.word, match.id, origins[match.start], end)
    if pipeline.word.tracing:
        pipeline.word.sources.ints[pipeline.word.sources.size - 1] = pipeline.word_number
        pipeline.word_number += 1
    return 0


def check_length(length: Py_ssize_t) -> cython.int:
    return _refuse_length() if length > MAX_CHARACTERS else 0


@cython.cfunc
@cython.with_gil
def _refuse_length() -> cython.int:
    raise InputError("a text of 512 MiB or more can't be encoded in one piece; split it into lines")
