# cython: infer_types=True
"""BPE in merge order: of a word's adjacent pairs, merge the one of lowest rank, leftmost first."""

import cython

from subword._kernels import NOT_COMPILED

if not cython.compiled:
    raise ImportError(NOT_COMPILED)

from cython import Py_ssize_t
from cython.cimports.libc.stdint import INT32_MAX, int32_t, int64_t, uint8_t
from cython.cimports.subword._kernels.buffers import Buffer, push, push_long, reserve
from cython.cimports.subword._kernels.machine import fold
from cython.cimports.subword._kernels.merge_ranks import NO_MERGE, MergeRanks, rank_of, result_of
from cython.cimports.subword._kernels.model import Cut, Model, emit
from cython.cimports.subword._kernels.pair_table import PairTable, find
from cython.cimports.subword._kernels.utf8 import write_character
from cython.cimports.subword._kernels.word_table import WordTable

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

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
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

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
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


@cython.final
@cython.cclass
class MergeOrder(Model):
    merges: MergeRanks
    alphabet: Alphabet
    whole_words: WordTable
    ignore_merges: cython.bint
    has_seams: cython.bint
    joinable: uint8_t[256][256]

    def __init__(
        self,
        merges: MergeRanks,
        alphabet: Alphabet,
        whole_words: WordTable,
        ignore_merges,
        joinable=None,
    ):
        """`joinable` lists the pairs of bytes that meet in some merge, if every byte has an id."""
        self.has_seams = joinable is not None
        for left, right in joinable or ():
            self.joinable[left][right] = True
        self.merges, self.alphabet, self.whole_words = merges, alphabet, whole_words
        self.ignore_merges, self.drops_out = ignore_merges, True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        # Dropout would have nothing to drop if every common word were looked up whole.
        if not (word.dropout and self.ignore_merges) and emit_whole(word, self.whole_words):
            return 0
        if self.has_seams and word.utf8.size > word.length and not (word.tracing or word.dropout):
            return self.cut_at_seams(word)
        self.alphabet.spell(word)
        return self.merge(word)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut_at_seams(self, word: Cut) -> cython.int:
        """Between two bytes that no merge joins, a word falls into parts that merge on their own.

        In a script that the model hardly knows, words seldom repeat but those parts always do.
        """
        utf8, length = word.utf8.octets, word.utf8.size
        start: Py_ssize_t = 0
        for end in range(1, length + 1):
            if end < length and self.joinable[utf8[end - 1]][utf8[end]]:
                continue
            first = word.ids.size
            if end - start == 1:
                push(word.ids, self.alphabet.byte_ids[utf8[start]])
            elif not word.parts.fetch(utf8 + start, end - start, word.ids):
                word.symbols.size = 0
                for place in range(start, end):
                    add_symbol(word, self.alphabet.byte_ids[utf8[place]], 0, 0)
                self.merge(word)
                word.parts.store(
                    utf8 + start, end - start, word.ids.ints + first, word.ids.size - first
                )
            start = end
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge(self, word: Cut) -> cython.int:
        """Merge the word's symbols, and emit what remains."""
        symbols, count = symbols_of(word), word.symbols.size
        # A symbol that merges with nothing stands at each end, so that ends need no test.
        before = symbols - 1
        before.id = symbols[count].id = NO_MERGE
        before.next = 0
        word.ints.size = 0
        reserve(word.ints, count + 8)
        if count <= SHORT_WORD and not word.dropout:
            self.merge_by_scanning(symbols, word.ints.ints + 1, count)
        else:
            self.merge_by_heap(word)
        return emit_symbols(word)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_by_scanning(
        self, symbols: cython.pointer[Symbol], keys: cython.pointer[int32_t], count: int32_t
    ) -> cython.void:
        """A key is a rank and then a place, so the least key is the next merge."""
        place: int32_t
        for place in range(count - 1):
            keys[place] = self.rank(symbols, place) * SHORT_WORD + place
        for place in range(max(count - 1, 0), count + 4):
            keys[place] = INT32_MAX
        while True:
            least: int32_t = INT32_MAX
            place = 0
            while place < count:
                four = keys + place
                least = min(least, min(min(four[0], four[1]), min(four[2], four[3])))
                place += 4
            if least >= NO_MERGE * SHORT_WORD:
                return
            place = least & (SHORT_WORD - 1)
            keys[self.join(symbols, place, least // SHORT_WORD)] = INT32_MAX
            keys[place] = self.rank(symbols, place) * SHORT_WORD + place
            place = symbols[place].previous
            keys[place] = self.rank(symbols, place) * SHORT_WORD + place

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge_by_heap(self, word: Cut) -> cython.int:
        """With dropout, each step passes over each candidate by chance, best first.

        The word is finished when a step passes over all of them (Provilkov et al. 2020).
        """
        symbols, ranks = symbols_of(word), word.ints.ints
        place: int32_t
        word.longs.size = word.other_longs.size = 0
        for place in range(word.symbols.size):
            self.offer(word, place)
        while word.longs.size:
            key = _pop(word.longs)
            place = cython.cast(int32_t, key)
            if ranks[place] != key >> 32:
                continue
            if word.dropout and _random(word) < word.dropout:
                push_long(word.other_longs, key)
                continue
            for passed in range(word.other_longs.size):
                _push(word.longs, word.other_longs.longs[passed])
            word.other_longs.size = 0
            ranks[self.join(symbols, place, ranks[place])] = NO_MERGE
            self.offer(word, place)
            if symbols[place].previous >= 0:
                self.offer(word, symbols[place].previous)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def offer(self, word: Cut, place: int32_t) -> cython.int:
        rank = word.ints.ints[place] = self.rank(symbols_of(word), place)
        if rank != NO_MERGE:
            _push(word.longs, cython.cast(int64_t, rank) << 32 | place)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(self, symbols: cython.pointer[Symbol], place: int32_t) -> int32_t:
        return rank_of(self.merges, symbols[place].id, symbols[symbols[place].next].id)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def join(self, symbols: cython.pointer[Symbol], place: int32_t, rank: int32_t) -> int32_t:
        """Merge a symbol with the next one, and return the place that this empties."""
        left = symbols + place
        emptied = left.next
        left.id = result_of(self.merges, rank)
        left.end, left.next = symbols[emptied].end, symbols[emptied].next
        symbols[left.next].previous = place
        return emptied


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def emit_symbols(word: Cut) -> cython.int:
    symbols = symbols_of(word)
    place: Py_ssize_t = 0
    while place < word.symbols.size:
        emit(word, symbols[place].id, symbols[place].start, symbols[place].end)
        place = symbols[place].next
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def emit_whole(word: Cut, words: WordTable) -> cython.int:
    """Returns whether the word is in the table."""
    row = words.find(word.utf8.octets, word.utf8.size) if words.values.size else -1
    if row >= 0:
        emit(word, words.values.longs[row], 0, word.length)
    return row >= 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _push(heap: Buffer, key: int64_t) -> cython.int:
    place = heap.size
    push_long(heap, key)
    keys = heap.longs
    while place and keys[(place - 1) // 2] > key:
        keys[place] = keys[(place - 1) // 2]
        place = (place - 1) // 2
    keys[place] = key
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pop(heap: Buffer) -> int64_t:
    heap.size -= 1
    keys, size = heap.longs, heap.size
    least, moved = keys[0], keys[size]
    place: Py_ssize_t = 0
    while 2 * place + 1 < size:
        child: Py_ssize_t = 2 * place + 1
        child += keys[child + 1] < keys[child]
        if keys[child] >= moved:
            break
        keys[place], place = keys[child], child
    keys[place] = moved
    return least


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _random(word: Cut) -> cython.double:
    """Uniform from 0 up to 1."""
    word.random_state += cython.cast(cython.ulonglong, 0x9E3779B97F4A7C15)
    mixed = fold(
        word.random_state, word.random_state ^ cython.cast(cython.ulonglong, 0xD6E8FEB86659FD93)
    )
    return (mixed >> 11) / 9007199254740992.0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _refuse(code: int32_t) -> cython.int:
    with cython.gil:
        raise InputError(
            f"{chr(code)!r} (U+{code:04X}) is not in the alphabet and there is no unknown token; "
            "train with [UNK] among the special tokens, or with byte_fallback"
        )
