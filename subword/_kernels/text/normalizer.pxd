from libc.stdint cimport int32_t, uint8_t, uint16_t

from subword._kernels.base.buffers cimport Buffer, push, reserve
from subword._kernels.tables.pair_table cimport PairTable

cdef class Letters:
    cdef Buffer codes, origins
    cdef Buffer next_codes, next_origins, sort_keys
    cdef int32_t end_origin  # where the text ends, as an origin
    cdef bint continues  # it is not the start of its text
    cdef bint is_open  # a step found that what comes after it could change the result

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
cdef int present_in(Normalizer normalizer, Letters text) noexcept nogil

cdef inline int begin(Letters text, Py_ssize_t room) except -1 nogil:
    text.next_codes.size = text.next_origins.size = 0
    reserve(text.next_codes, room)
    return reserve(text.next_origins, room)

cdef inline int put(Letters text, int32_t code, int32_t origin) except -1 nogil:
    push(text.next_codes, code)
    return push(text.next_origins, origin)

cdef inline void take_over(Letters text) noexcept nogil:
    text.codes.swap(text.next_codes)
    text.origins.swap(text.next_origins)
