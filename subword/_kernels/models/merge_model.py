"""BPE in merge order: of a word's adjacent pairs, merge the one of lowest rank, leftmost first."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t
from cython.cimports.subword._kernels.base.buffers import Buffer, ints_of, push, push_long, reserve
from cython.cimports.subword._kernels.base.compacting import GAP
from cython.cimports.subword._kernels.models.merge_lanes import (
    LANE_WIDTH,
    LANES,
    Lane,
    Lanes,
    key_of,
)
from cython.cimports.subword._kernels.models.merge_ranks import (
    NO_MERGE,
    MergeRanks,
    rank_of,
    result_of,
)
from cython.cimports.subword._kernels.models.model import (
    Cut,
    Model,
    emit,
    random_fraction,
    remember,
)
from cython.cimports.subword._kernels.models.symbols import (
    Alphabet,
    Symbol,
    add_symbol,
    emit_symbols,
    emit_whole,
    symbols_of,
)
from cython.cimports.subword._kernels.tables.word_table import WordTable


@cython.final
@cython.cclass
class MergeOrder(Model):
    merges: MergeRanks
    alphabet: Alphabet
    whole_words: WordTable
    ignore_merges: cython.bint
    priorities: Buffer
    tied: int32_t
    has_seams: cython.bint
    joinable: uint8_t[256][256]
    byte_ranks: int32_t[256][256]

    def __init__(
        self,
        merges: MergeRanks,
        alphabet: Alphabet,
        whole_words: WordTable,
        ignore_merges,
        joinable: bytes = b"",
    ):
        """If every byte has an id, `joinable` says of 256 by 256 bytes whether a merge has them
        on the two sides of its seam."""
        self.has_seams = len(joinable) == 256 * 256
        for pair in range(256 * 256 * self.has_seams):
            self.joinable[pair >> 8][pair & 0xFF] = joinable[pair]
            first, second = alphabet.byte_ids[pair >> 8], alphabet.byte_ids[pair & 0xFF]
            self.byte_ranks[pair >> 8][pair & 0xFF] = rank_of(merges, first, second)
        self.merges, self.alphabet, self.whole_words = merges, alphabet, whole_words
        self.ignore_merges, self.drops_out = ignore_merges, True

    def with_ties(self, priorities, tied):
        """Of merges with one priority, which is given by rank, the leftmost goes first. Only words
        in which the character `tied` is doubled have such ties; or if it is empty, any word."""
        self.priorities, self.tied = ints_of(priorities), ord(tied) if tied else -1
        return self

    def new_waiting(self):
        return Lanes()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        # Dropout would have nothing to drop if every common word were looked up whole.
        if not (word.dropout and self.ignore_merges) and emit_whole(word, self.whole_words):
            return 0
        if self.has_seams and not (word.tracing or word.dropout):
            if word.utf8.size > max(word.length, LANE_WIDTH // 2):
                return self.cut_at_seams(word)
            return self.merge_bytes(word, word.utf8.octets, word.utf8.size)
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
                self.merge_bytes(word, utf8 + start, end - start)
                remember(word, word.parts, utf8 + start, end - start, first)
            start = end
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge_bytes(
        self, word: Cut, utf8: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
    ) -> cython.int:
        if length >= LANE_WIDTH:
            word.symbols.size = 0
            for place in range(length):
                add_symbol(word, self.alphabet.byte_ids[utf8[place]], 0, 0)
            return self.merge(word)
        self.make_room(word, length)
        ids = word.ids.ints + word.ids.size
        keys: cython.pointer[int32_t] = _put_off(word, length).keys
        for place in range(length - 1):
            ids[place] = self.alphabet.byte_ids[utf8[place]]
            keys[place] = key_of(self.byte_ranks[utf8[place]][utf8[place + 1]], place)
        ids[length - 1] = self.alphabet.byte_ids[utf8[length - 1]]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge(self, word: Cut) -> cython.int:
        """Merge the word's symbols and emit what remains, now or by `finish`."""
        symbols, count = symbols_of(word), word.symbols.size
        if count >= LANE_WIDTH or word.dropout or self.may_tie(word):
            self.merge_by_heap(word)
            return emit_symbols(word)
        self.make_room(word, count)
        ids = word.ids.ints + word.ids.size
        keys: cython.pointer[int32_t] = _put_off(word, count).keys
        for place in range(count):
            ids[place] = symbols[place].id
        for place in range(count - 1):
            keys[place] = key_of(rank_of(self.merges, ids[place], ids[place + 1]), place)
        if word.tracing:
            self.finish(word)
            _trace_merged(word)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_tie(self, word: Cut) -> cython.bint:
        if self.priorities is None:
            return False
        for place in range(1, word.length):
            if word.codes[place] == word.codes[place - 1] == self.tied:
                return True
        return self.tied < 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def priority(self, rank: int32_t) -> int64_t:
        return rank if self.priorities is None or rank == NO_MERGE else self.priorities.ints[rank]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make_room(self, word: Cut, count: Py_ssize_t) -> cython.int:
        if cython.cast(Lanes, word.waiting).size == LANES:
            self.finish(word)
        return reserve(word.ids, count + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def finish(self, word: Cut) -> cython.int:
        cython.cast(Lanes, word.waiting).merge(self.merges, word.ids.ints)
        return word.notes.store(word.ids)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge_by_heap(self, word: Cut) -> cython.int:
        """With dropout, each step passes over each candidate by chance, best first.

        The word is finished when a step passes over all of them (Provilkov et al. 2020).
        """
        word.ints.size = 0
        reserve(word.ints, word.symbols.size)
        symbols, ranks = symbols_of(word), word.ints.ints
        # A symbol that merges with nothing stands at the end, so that the end needs no test.
        symbols[word.symbols.size].id = NO_MERGE
        place: int32_t
        word.longs.size = word.other_longs.size = 0
        for place in range(word.symbols.size):
            self.offer(word, place)
        while word.longs.size:
            key = _pop(word.longs)
            place = cython.cast(int32_t, key)
            if self.priority(ranks[place]) != key >> 32:
                continue
            if word.dropout and random_fraction(word) < word.dropout:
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
            _push(word.longs, self.priority(rank) << 32 | place)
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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put_off(word: Cut, count: Py_ssize_t) -> cython.pointer[Lane]:
    """Take a lane, and places in `word.ids`, for the symbols of a word that will wait."""
    first = word.ids.size
    word.ids.ints[first + count] = GAP
    word.gaps_end = word.ids.size = first + count + 1
    return cython.cast(Lanes, word.waiting).add(first, count)


@cython.cfunc
@cython.nogil
def _trace_merged(word: Cut) -> cython.int:
    """Emit the word that has just been merged anew, with its tokens' places and without gaps."""
    symbols, count = symbols_of(word), word.symbols.size
    word.ids.size, word.gaps_end = word.ids.size - count - 1, 0
    ids = word.ids.ints + word.ids.size
    first: Py_ssize_t = 0
    for place in range(1, count + 1):
        if place == count or ids[place] != GAP:
            emit(word, ids[first], symbols[first].start, symbols[place - 1].end)
            first = place
    return 0


@cython.cfunc
@cython.nogil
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
