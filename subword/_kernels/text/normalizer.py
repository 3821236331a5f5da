"""Unicode normal forms, and BERT's cleaning, accent stripping and lowercasing.

Each character keeps its origin: the place in the given text of the character that it came from.
"""

from functools import cache

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint16_t
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, ints_of, push, reserve
from cython.cimports.subword._kernels.base.texts import PyUnicode_FromKindAndData
from cython.cimports.subword._kernels.base.utf8 import read_character
from cython.cimports.subword._kernels.tables.pair_table import PairTable, find
from cython.cimports.subword._kernels.text import characters as kind

from subword._util import unicode

# While a text is being reordered and composed, the bits above each code point count the given
# characters that it stands for. Origins are then dealt out in order, as Hugging Face deals them.
CODE = cython.declare(int32_t, 0xFFFFFF)
ONE_ORIGIN = cython.declare(int32_t, 0x1000000)

# Hangul syllables are computed, not listed: 19 leads, 21 vowels, and 27 tails or none.
SYLLABLES = cython.declare(int32_t, 0xAC00)
LEADS = cython.declare(int32_t, 0x1100)
VOWELS = cython.declare(int32_t, 0x1161)
NO_TAIL = cython.declare(int32_t, 0x11A7)


@cython.final
@cython.cclass
class Letters:
    """A text as code points and their origins. A step writes `next_*`, which then take over."""

    def __cinit__(self):
        self.codes, self.origins = Buffer(4), Buffer(4)
        self.next_codes, self.next_origins, self.sort_keys = Buffer(4), Buffer(4), Buffer(8)

    def read_utf8(
        self, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
    ) -> cython.int:
        _clear(self.codes, self.origins, length)
        codes, origins = self.codes.ints, self.origins.ints
        place: Py_ssize_t = 0
        count: Py_ssize_t = 0
        while place < length:
            place += read_character(text + place, length - place, codes + count)
            origins[count] = count
            count += 1
        self.codes.size = self.origins.size = self.end_origin = count
        self.continues = self.is_open = False
        return 0

    def copy(self, source: Letters, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        _clear(self.codes, self.origins, end - start + 1)
        memcpy(self.codes.ints, source.codes.ints + start, 4 * (end - start))
        memcpy(self.origins.ints, source.origins.ints + start, 4 * (end - start))
        self.codes.size = self.origins.size = end - start
        self.end_origin = source.origins.ints[end] if end < source.codes.size else source.end_origin
        self.continues = self.is_open = False
        return 0


@cython.final
@cython.cclass
class Mappings:
    """From a character to the several that replace it."""

    def __init__(self, keys, offsets, values):
        self.places = PairTable.of(keys, np.zeros_like(keys), offsets[: len(keys)], offsets[1:])
        self.codes = ints_of(values)


@cython.cclass
class Normalizer:
    """A step, which holds those after it. This base class changes nothing."""

    def __init__(self, later: Normalizer | None, triggers=0):
        self.flags, self.later, self.triggers = character_flags(), later, triggers
        self.touched = triggers | (0 if later is None else later.touched)

    def normalize(self, text) -> str:
        data: bytes = text.encode()
        letters = Letters()
        letters.read_utf8(data, len(data))
        self.apply(letters)
        return PyUnicode_FromKindAndData(4, letters.codes.ints, letters.codes.size)

    def apply(self, text: Letters) -> cython.int:
        return self.run(text, present_in(self, text)) if self.touched else 0

    def run(self, text: Letters, present: cython.int) -> cython.int:
        """Each step runs only if the text holds a character that it could change."""
        if present & self.triggers:
            present = self.change(text, present)
        return self.later.run(text, present) if present and self.later is not None else 0

    def change(self, text: Letters, present: cython.int) -> cython.int:
        """Returns at least the flags that are present afterwards."""
        return present


@cython.cclass
class Clean(Normalizer):
    def __init__(self, later, triggers=kind.CONTROL | kind.WHITESPACE):
        super().__init__(later, triggers)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        _clean(self, text)
        return present


@cython.cclass
class Ideographs(Clean):
    def __init__(self, later):
        super().__init__(later, kind.IDEOGRAPH)


@cython.cclass
class StripMarks(Clean):
    def __init__(self, later):
        super().__init__(later, kind.MARK)


@cython.cclass
class Lowercase(Normalizer):
    lower: Mappings

    def __init__(self, later):
        super().__init__(later, kind.HAS_LOWERCASE)
        self.lower = _lowercase()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        _lower(self, text)
        return present_in(self.later, text) if self.later is not None else 0


@cython.cclass
class NormalForm(Normalizer):
    expansions: Mappings
    classes: PairTable
    compositions: PairTable
    # The flags of the characters that it takes apart, and of those that it then drops.
    decomposed: cython.int
    dropped: cython.int

    def __init__(self, form, later, dropped=0):
        self.expansions, self.classes = _decompositions("K" in form), _classes()
        self.decomposed, self.dropped = kind.COMPATIBLE if "K" in form else kind.DECOMPOSES, dropped
        self.compositions = _compositions() if "C" in form else None
        composing = kind.COMPOSES if "C" in form else 0
        super().__init__(later, self.decomposed | kind.COMBINES | composing | dropped)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        _decompose(self, text, self.expansions, self.decomposed)
        if self.compositions is not None:
            _compose(self, text.next_codes)
        return _deal_origins(self, text, self.dropped)


@cython.cclass
class StripAccents(NormalForm):
    def __init__(self, later):
        super().__init__("NFD", later, kind.ACCENT)


def character_flags() -> cython.pointer[cython.const[uint16_t]]:
    return cython.cast(cython.pointer[uint16_t], address(_FLAGS, 2))


# Held here for good, since kernels keep its address.
_FLAGS = unicode.flags()


@cache
def _lowercase():
    return Mappings(*unicode.lowercase())


@cache
def _decompositions(compatibility):
    return Mappings(*unicode.decompositions(compatibility))


@cache
def _classes():
    keys, classes = unicode.combining_classes()
    return PairTable.of(keys, np.zeros_like(keys), classes, classes)


@cache
def _compositions():
    firsts, seconds, composed = unicode.compositions()
    return PairTable.of(firsts, seconds, composed, composed)


@cython.cfunc
@cython.nogil
def _clear(codes: Buffer, origins: Buffer, room: Py_ssize_t) -> cython.int:
    codes.size = origins.size = 0
    reserve(codes, room)
    return reserve(origins, room)


def present_in(normalizer: Normalizer, text: Letters) -> cython.int:
    flags: cython.int = kind.ANY
    for place in range(text.codes.size):
        flags |= normalizer.flags[text.codes.ints[place]]
    return flags & normalizer.touched


@cython.cfunc
@cython.nogil
def _clean(normalizer: Normalizer, text: Letters) -> cython.int:
    begin(text, text.codes.size)
    for place in range(text.codes.size):
        code, origin = text.codes.ints[place], text.origins.ints[place]
        flags = normalizer.flags[code] & normalizer.triggers
        if flags & kind.IDEOGRAPH:
            put(text, 0x20, origin)
            put(text, code, origin)
            put(text, 0x20, origin)
        elif not flags & (kind.CONTROL | kind.MARK):
            put(text, 0x20 if flags & kind.WHITESPACE else code, origin)
    take_over(text)
    return 0


@cython.cfunc
@cython.nogil
def _lower(normalizer: Lowercase, text: Letters) -> cython.int:
    begin(text, text.codes.size)
    for place in range(text.codes.size):
        code, origin = text.codes.ints[place], text.origins.ints[place]
        if not normalizer.flags[code] & kind.HAS_LOWERCASE:
            put(text, code, origin)
            continue
        entry = find(normalizer.lower.places, code, 0)
        for part in range(entry.first, entry.second):
            put(text, normalizer.lower.codes.ints[part], origin)
    take_over(text)
    return 0


@cython.cfunc
@cython.nogil
def _decompose(
    normalizer: NormalForm, text: Letters, mappings: Mappings, flag: cython.int
) -> cython.int:
    """Fill `next_codes` with the parts of each character, and the marks in canonical order."""
    text.next_codes.size = 0
    for place in range(text.codes.size):
        code, first = text.codes.ints[place], text.next_codes.size
        syllable = code - SYLLABLES
        if not normalizer.flags[code] & flag:
            push(text.next_codes, code)
        elif 0 <= syllable < 19 * 21 * 28:
            push(text.next_codes, LEADS + syllable // (21 * 28))
            push(text.next_codes, VOWELS + syllable // 28 % 21)
            if syllable % 28:
                push(text.next_codes, NO_TAIL + syllable % 28)
        else:
            entry = find(mappings.places, code, 0)
            for part in range(entry.first, entry.second):
                push(text.next_codes, mappings.codes.ints[part])
        parts = text.next_codes.ints + first
        parts[0] |= ONE_ORIGIN
    codes, start = text.next_codes.ints, cython.cast(Py_ssize_t, 0)
    for end in range(text.next_codes.size + 1):
        if end == text.next_codes.size or not normalizer.flags[codes[end] & CODE] & kind.COMBINES:
            if end - start > 1:
                _sort_marks(normalizer, codes + start, end - start, text.sort_keys)
            start = end + 1
    return 0


@cython.cfunc
@cython.nogil
def _sort_marks(
    normalizer: NormalForm, marks: cython.pointer[int32_t], count: Py_ssize_t, keys: Buffer
) -> cython.int:
    """By combining class, and otherwise as they stand."""
    reserve(keys, count)
    for place in range(count):
        order = cython.cast(int64_t, _class_of(normalizer, marks[place] & CODE)) << 30 | place
        keys.longs[place] = order << 25 | marks[place]
    qsort(keys.longs, count, 8, _compare)
    for place in range(count):
        marks[place] = keys.longs[place] & (ONE_ORIGIN | CODE)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first = cython.cast(cython.pointer[int64_t], left)[0]
    second = cython.cast(cython.pointer[int64_t], right)[0]
    return (first > second) - (first < second)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _class_of(normalizer: NormalForm, code: int32_t) -> int32_t:
    return find(normalizer.classes, code, 0).first if normalizer.flags[code] & kind.COMBINES else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compose(normalizer: NormalForm, text: Buffer) -> cython.void:
    """Join each character to the last starter, unless one of as high a class stands between."""
    codes = text.ints
    kept: Py_ssize_t = 0
    starter: Py_ssize_t = -1
    last_class: int32_t = 0
    for place in range(text.size):
        code = codes[place] & CODE
        own_class = _class_of(normalizer, code)
        reaches: cython.bint = starter >= 0 and (starter == kept - 1 or last_class < own_class)
        if reaches and normalizer.flags[code] & kind.COMPOSES:
            composed = _composition(normalizer, codes[starter] & CODE, code)
            if composed:
                codes[starter] = (codes[starter] & ~CODE) + (codes[place] & ~CODE) + composed
                continue
        if not own_class:
            starter = kept
        codes[kept], last_class = codes[place], own_class
        kept += 1
    text.size = kept


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _composition(normalizer: NormalForm, first: int32_t, second: int32_t) -> int32_t:
    if 0 <= first - LEADS < 19 and 0 <= second - VOWELS < 21:
        return SYLLABLES + ((first - LEADS) * 21 + second - VOWELS) * 28
    syllable = first - SYLLABLES
    if 0 <= syllable < 19 * 21 * 28 and syllable % 28 == 0 and 0 < second - NO_TAIL < 28:
        return first + second - NO_TAIL
    entry = find(normalizer.compositions, first, second)
    return entry.first if entry else 0


@cython.cfunc
@cython.nogil
def _deal_origins(normalizer: Normalizer, text: Letters, dropped: cython.int) -> cython.int:
    """Finish a decomposition, without the characters flagged `dropped`. Returns `present_in`."""
    count = text.next_codes.size
    begin(text, count)
    dealt: Py_ssize_t = 0
    for place in range(count):
        code, stands_for = text.next_codes.ints[place] & CODE, text.next_codes.ints[place] >> 24
        origin = text.origins.ints[dealt if stands_for else max(dealt - 1, 0)]
        dealt += stands_for
        if not normalizer.flags[code] & dropped:
            put(text, code, origin)
    take_over(text)
    return present_in(normalizer, text)
