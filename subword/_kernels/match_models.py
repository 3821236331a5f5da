# cython: infer_types=True
"""Models that take the longest known piece at each place, by walking a trie."""

import cython

from subword._kernels import NOT_COMPILED

if not cython.compiled:
    raise ImportError(NOT_COMPILED)

from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t
from cython.cimports.subword._kernels.model import Cut, Model, emit
from cython.cimports.subword._kernels.pair_table import PairTable, find
from cython.cimports.subword._kernels.symbols import (
    Alphabet,
    add_symbol,
    emit_symbols,
    emit_whole,
)
from cython.cimports.subword._kernels.word_table import WordTable

WORD_START = cython.declare(int32_t, 0)
INSIDE_WORD = cython.declare(int32_t, 1)
# One past the last code point, so that no character is mistaken for it.
END_OF_WORD = cython.declare(int32_t, 0x110000)

Piece = cython.struct(id=int32_t, end=Py_ssize_t)


@cython.final
@cython.cclass
class WordPieces(Model):
    trie: PairTable
    unk_id: int32_t
    max_length: Py_ssize_t

    def __init__(self, ids: dict, prefix, unk_id, max_length):
        self.trie, self.unk_id, self.max_length = PairTable(2 * len(ids)), unk_id, max_length
        start: str = str(prefix)
        tokens: list = [str(token) for token in ids if token]
        numbers: list = [id for token, id in ids.items() if token]
        self.trie.add_paths(WORD_START, tokens, numbers)
        token: str
        later = [
            row for row, token in enumerate(tokens) if token.startswith(start) and token != start
        ]
        rests = [tokens[row][len(start) :] for row in later]
        self.trie.add_paths(INSIDE_WORD, rests, [numbers[row] for row in later])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        if word.length > self.max_length:
            return emit(word, self.unk_id, 0, word.length)
        ids, sources = word.ids.size, word.sources.size
        start: Py_ssize_t = 0
        while start < word.length:
            piece = _longest(self.trie, INSIDE_WORD if start else WORD_START, word, start, False)
            if piece.id < 0:
                word.ids.size, word.sources.size = ids, sources
                return emit(word, self.unk_id, 0, word.length)
            emit(word, piece.id, start, piece.end)
            start = piece.end
        return 0


@cython.final
@cython.cclass
class LongestMatch(Model):
    """The textbook's way to apply a BPE vocabulary."""

    trie: PairTable
    alphabet: Alphabet
    whole_words: WordTable

    def __init__(self, pieces: list, alphabet: Alphabet, whole_words: WordTable):
        self.trie, self.alphabet, self.whole_words = PairTable(), alphabet, whole_words
        for id, text, ends_word in pieces:
            if ends_word:
                node = self.trie.add_path(WORD_START, str(text)).first if text else WORD_START
                self.trie.add_edge(node, END_OF_WORD).second = id
            elif text:
                self.trie.add_path(WORD_START, str(text)).second = id

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        if emit_whole(word, self.whole_words):
            return 0
        word.symbols.size = 0
        start: Py_ssize_t = 0
        while start <= word.length:
            piece = _longest(self.trie, WORD_START, word, start, True)
            if piece.id >= 0:
                add_symbol(word, piece.id, start, min(piece.end, word.length))
            elif start < word.length:
                self.alphabet.spell_unknown(word, start)
            start = piece.end
        return emit_symbols(word)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _longest(
    trie: PairTable, node: int32_t, word: Cut, start: Py_ssize_t, marked: cython.bint
) -> Piece:
    """With no match, the id is -1 and the end is one character on."""
    piece = cython.declare(Piece)
    piece.id, piece.end = -1, start + 1
    for place in range(start, word.length + marked):
        edge = find(trie, node, word.codes[place] if place < word.length else END_OF_WORD)
        if not edge:
            break
        node = edge.first
        if edge.second >= 0:
            piece.id, piece.end = edge.second, place + 1
    return piece
