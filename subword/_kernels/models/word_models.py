"""Models for which every word is one id."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.subword._kernels.models.model import Cut, Model, emit
from cython.cimports.subword._kernels.tables.word_table import WordTable, prefetch_word


@cython.cclass
class WordLookup(Model):
    """A word's value in the table, or -1."""

    table: WordTable

    def __init__(self, table: WordTable):
        self.table = table

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def expect(
        self, span: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
    ) -> cython.void:
        prefetch_word(self.table, span, length)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        row = self.table.find(word.utf8.octets, word.utf8.size)
        return emit(word, self.table.values.longs[row] if row >= 0 else -1, 0, word.length)


@cython.final
@cython.cclass
class WordCollector(WordLookup):
    """A word's row in the table, which grows. Unlike other models it serves only one thread."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        return emit(word, self.table.intern(word.utf8.octets, word.utf8.size), 0, word.length)
