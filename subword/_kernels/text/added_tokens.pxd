from libc.stdint cimport int32_t, uint8_t, uint16_t

from subword._kernels.base.buffers cimport Buffer
from subword._kernels.tables.trie cimport Trie

cdef struct Match:
    Py_ssize_t start, end
    int32_t id

cdef class TokenFinder:
    cdef Trie trie
    cdef Buffer ids, options
    cdef const uint16_t* flags
    cdef int kinds  # ORDINARY, SPECIAL or both: what it holds
    cdef uint8_t first_bytes[256]  # the kinds of token that have this byte first
    cdef uint8_t second_bytes[256]
    cdef int only_first_byte

    cdef bint may_occur(self, const uint8_t* text, Py_ssize_t length, int kinds) noexcept nogil
    cdef bint find(self, Buffer text, Py_ssize_t start, int kinds, Match* match) noexcept nogil

cdef enum:
    ORDINARY = 1
    SPECIAL = 2
    SINGLE_WORD = 4
    BETWEEN_SPACES = 8
    LSTRIP = 16
    RSTRIP = 32
