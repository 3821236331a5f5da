"""A word as a BPE's symbols: how it is first spelled, and how what remains is emitted."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint8_t
from cython.cimports.subword._kernels.base.utf8 import write_character
from cython.cimports.subword._kernels.models.model import Cut, emit
from cython.cimports.subword._kernels.tables.pair_table import PairTable, find
from cython.cimports.subword._kernels.tables.word_table import WordTable

from subword.errors import InputError


@cython.final
@cython.cclass
class Alphabet:
    """The symbols that a word starts as, and what becomes of a character that has none."""

    def __init__(
        self,
        *,
        letters=None,
        last_letters=None,
        marker_id=None,
        byte_ids=(),
        byte_level=False,
        unk_id,
        fuse_unknown,
        drop_unknown,
    ):
        self.letters = PairTable()
        for is_last, known in enumerate((letters or {}, last_letters or {})):
            for letter, id in known.items():
                self.letters.put(ord(letter), is_last, id, id)
        if byte_ids:
            self.byte_ids = byte_ids
        self.byte_level, self.byte_fallback = byte_level, bool(byte_ids) and not byte_level
        self.marker_id = -1 if marker_id is None else marker_id
        self.unk_id = -1 if unk_id is None else unk_id
        self.fuse_unknown, self.drop_unknown = fuse_unknown, drop_unknown

    def spell(self, word: Cut) -> cython.int:
        word.symbols.size = 0
        place: Py_ssize_t = -1
        if self.byte_level:
            utf8 = word.utf8.octets
            for offset in range(word.utf8.size):
                place += utf8[offset] & 0xC0 != 0x80
                if self.byte_ids[utf8[offset]] >= 0:
                    add_symbol(word, self.byte_ids[utf8[offset]], place, place + 1)
                else:
                    self.spell_unknown(word, place)
            if word.tracing and self.unk_id < 0 and word.symbols.size < word.utf8.size:
                _close_gaps(self, word)
            return 0
        for place in range(word.length):
            letter = find(self.letters, word.codes[place], place == word.length - 1)
            if letter:
                add_symbol(word, letter.first, place, place + 1)
            else:
                self.spell_unknown(word, place)
        if self.marker_id >= 0:
            add_symbol(word, self.marker_id, word.length, word.length)
        return 0

    def spell_unknown(self, word: Cut, place: Py_ssize_t) -> cython.int:
        utf8 = cython.declare(uint8_t[4])
        last = symbols_of(word) + word.symbols.size - 1
        if self.byte_fallback:
            for offset in range(write_character(utf8, word.codes[place])):
                add_symbol(word, self.byte_ids[utf8[offset]], place, place + 1)
        elif self.fuse_unknown and word.symbols.size and last.id == self.unk_id:
            last.end = place + 1
        elif self.unk_id >= 0:
            add_symbol(word, self.unk_id, place, place + 1)
        elif not self.drop_unknown:
            _refuse(word.codes[place])
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _close_gaps(alphabet: Alphabet, word: Cut) -> cython.void:
    """Place the symbols as Hugging Face does when it has dropped bytes that have no id.

    It lays those that are left end to end over the word as spelled in GPT-2's characters.
    """
    utf8, symbol = word.utf8.octets, symbols_of(word)
    passed: Py_ssize_t = 0
    place: Py_ssize_t = -1
    # How far the bytes passed reach beyond the symbols laid, in UTF-8 bytes of that spelling.
    ahead: Py_ssize_t = 0
    for offset in range(word.utf8.size):
        if alphabet.byte_ids[utf8[offset]] < 0:
            continue
        for unit in range(_spelled_width(utf8[offset])):
            if not ahead and passed < word.utf8.size:
                place += utf8[passed] & 0xC0 != 0x80
                ahead = _spelled_width(utf8[passed])
                passed += 1
            ahead -= 1
            if unit == 0:
                symbol.start = place
        symbol.end = place + 1
        symbol += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _spelled_width(byte: uint8_t) -> Py_ssize_t:
    return 1 if 0x21 <= byte <= 0x7E else 2


def emit_symbols(word: Cut) -> cython.int:
    symbols = symbols_of(word)
    place: Py_ssize_t = 0
    while place < word.symbols.size:
        emit(word, symbols[place].id, symbols[place].start, symbols[place].end)
        place = symbols[place].next
    return 0


def emit_whole(word: Cut, words: WordTable) -> cython.int:
    """Returns whether the word is in the table."""
    row = words.find(word.utf8.octets, word.utf8.size) if words.values.size else -1
    if row >= 0:
        emit(word, words.values.longs[row], 0, word.length)
    return row >= 0


@cython.cfunc
@cython.nogil
def _refuse(code: int32_t) -> cython.int:
    with cython.gil:
        raise InputError(
            f"{chr(code)!r} (U+{code:04X}) is not in the alphabet and there is no unknown token; "
            "train with [UNK] among the special tokens, or with byte_fallback"
        )
