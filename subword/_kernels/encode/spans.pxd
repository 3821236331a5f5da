from libc.stdint cimport int64_t, uint8_t, uint64_t

from subword._kernels.encode.borders cimport WINDOW, BorderFinder
from subword._kernels.base.buffers cimport Buffer
from subword._kernels.tables.cache cimport Cache
from subword._kernels.tables.cache_table cimport Entry, Key
from subword._kernels.encode.pipeline cimport Pipeline

cdef class SpanEncoder:
    cdef Pipeline pipeline
    cdef Cache cache, located
    cdef Buffer text, ids
    cdef BorderFinder borders
    cdef Py_ssize_t credit, misses
    cdef int64_t* ends  # of the texts that are still to come
    # Where spaces are marked: the start of the present text, and of the spans held back, or -1.
    cdef bint marks_spaces
    cdef int64_t text_start, held
    cdef uint8_t is_blank[256]
    cdef int64_t bounds[WINDOW + 24]
    cdef Key keys[WINDOW + 1]
    cdef uint64_t hashes[WINDOW + 1]
    cdef Entry* entries[WINDOW + 1]
    cdef Py_ssize_t long_spans[WINDOW + 1]

    cdef int encode(self, int kinds) except -1 nogil
    cdef bint takes(self, Py_ssize_t start, int kinds) noexcept nogil
    cdef int encode_several(self, int64_t* ends) except -1 nogil
    cdef int finish(self, int64_t* ends, Py_ssize_t rows) except -1 nogil
    cdef int locate(self, int kinds) except -1 nogil
