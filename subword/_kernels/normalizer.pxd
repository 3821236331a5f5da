from libc.stdint cimport int32_t, uint8_t, uint16_t

from subword._kernels.buffers cimport Buffer
from subword._kernels.pair_table cimport PairTable

cdef class Letters:
    cdef Buffer codes, origins
    cdef Buffer next_codes, next_origins, sort_keys

    cdef int read_utf8(self, const uint8_t* text, Py_ssize_t length) except -1 nogil
    cdef int copy(self, Letters source, Py_ssize_t start, Py_ssize_t end) except -1 nogil

cdef class Mappings:
    cdef PairTable places
    cdef Buffer codes

cdef class Normalizer:
    cdef const uint16_t* flags
    cdef bint composes, clean, ideographs, strip_accents, lowercase
    cdef int decomposed  # the flag of the characters that the normal form takes apart, or 0
    cdef int touched  # the flags of all the characters that some step may change
    cdef Mappings lower, canonical, expansions
    cdef PairTable classes, compositions

    cdef int apply(self, Letters text) except -1 nogil

cdef const uint16_t* character_flags() except *
