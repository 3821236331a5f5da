from libc.stdint cimport int32_t

from subword._kernels.base.buffers cimport reserve
from subword._kernels.models.model cimport Cut
from subword._kernels.tables.pair_table cimport PairTable
from subword._kernels.tables.word_table cimport WordTable

cdef struct Symbol:
    int32_t id
    int32_t start, end  # in the word's characters
    int32_t previous, next

cdef class Alphabet:
    cdef PairTable letters
    cdef int32_t byte_ids[256]
    cdef int32_t marker_id, unk_id
    cdef bint byte_level, byte_fallback, fuse_unknown, drop_unknown

    cdef int spell(self, Cut word) except -1 nogil
    cdef int spell_unknown(self, Cut word, Py_ssize_t place) except -1 nogil

cdef int emit_symbols(Cut word) except -1 nogil
cdef int emit_whole(Cut word, WordTable words) except -1 nogil

cdef inline Symbol* symbols_of(Cut word) noexcept nogil:
    """From the second place on: the buffer's slack has room for one more symbol at each end."""
    return <Symbol*>word.symbols.octets + 1

cdef inline int add_symbol(Cut word, int32_t id, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    cdef Py_ssize_t place = word.symbols.size
    reserve(word.symbols, 1)
    symbols_of(word)[place] = Symbol(id, start, end, place - 1, place + 1)
    word.symbols.size = place + 1
    return 0
