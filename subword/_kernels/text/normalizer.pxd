from libc.stdint cimport int32_t, uint8_t, uint16_t

from subword._kernels.base.buffers cimport Buffer
from subword._kernels.tables.pair_table cimport PairTable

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
    cdef int triggers  # the flags of the characters that this step may change
    cdef int touched  # the same for this step and all later ones
    cdef Normalizer later

    cdef int apply(self, Letters text) except -1 nogil
    cdef int run(self, Letters text, int present) except -1 nogil
    cdef int change(self, Letters text, int present) except -1 nogil

cdef const uint16_t* character_flags() except *
