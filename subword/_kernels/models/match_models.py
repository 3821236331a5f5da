"""Models that take the longest known piece at each place, by walking a trie."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint8_t
from cython.cimports.subword._kernels.models.model import Cut, Model, emit
from cython.cimports.subword._kernels.models.symbols import (
    Alphabet,
    add_symbol,
    emit_symbols,
    emit_whole,
)
from cython.cimports.subword._kernels.tables.trie import (
    END_OF_WORD,
    Trie,
    Walk,
    prefetch_walk,
    step,
)
from cython.cimports.subword._kernels.tables.word_table import WordTable

Piece = cython.struct(id=int32_t, end=Py_ssize_t)


@cython.final
@cython.cclass
class WordPieces(Model):
    trie: Trie
    inside_word: Walk
    unk_id: int32_t
    max_length: Py_ssize_t

    def __init__(self, ids: dict, prefix, unk_id, max_length):
        # The pieces that go on a word are those below the prefix, so the trie needs its path.
        self.trie = Trie([prefix, *ids], [-1, *ids.values()], [])
        self.inside_word = self.trie.add_path(cython.cast(str, prefix), False)
        self.unk_id, self.max_length = unk_id, max_length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def expect(
        self, span: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
    ) -> cython.void:
        prefetch_walk(self.trie, span)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        if word.length > self.max_length:
            return emit(word, self.unk_id, 0, word.length)
        ids, sources = word.ids.size, word.sources.size
        start: Py_ssize_t = 0
        while start < word.length:
            walk: Walk = self.inside_word if start else self.trie.root
            piece = _longest(self.trie, walk, word, start, False)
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

    trie: Trie
    alphabet: Alphabet
    whole_words: WordTable

    def __init__(self, pieces: list, alphabet: Alphabet, whole_words: WordTable):
        """`pieces` has the id, the text and whether it ends a word, of each."""
        ids, texts, ends_words = ([piece[part] for piece in pieces] for part in range(3))
        self.trie = Trie(texts, ids, ends_words)
        self.alphabet, self.whole_words = alphabet, whole_words

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        if emit_whole(word, self.whole_words):
            return 0
        word.symbols.size = 0
        start: Py_ssize_t = 0
        while start <= word.length:
            piece = _longest(self.trie, self.trie.root, word, start, True)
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
def _longest(trie: Trie, walk: Walk, word: Cut, start: Py_ssize_t, marked: cython.bint) -> Piece:
    """With no match, the id is -1 and the end is one character on."""
    piece = cython.declare(Piece)
    piece.id, piece.end = -1, start + 1
    for place in range(start, word.length + marked):
        character: int32_t = word.codes[place] if place < word.length else END_OF_WORD
        if not step(trie, cython.address(walk), character):
            break
        if walk.node.id >= 0:
            piece.id, piece.end = walk.node.id, place + 1
    return piece
