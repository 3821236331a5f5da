from libc.stdint cimport uint64_t

from subword._kernels.base.buffers cimport Buffer
from subword._kernels.encode.spans cimport SpanEncoder
from subword._kernels.base.texts cimport Text, Texts

cdef class Rows:
    cdef SpanEncoder worker
    cdef Buffer offsets, before, after
    cdef int kinds
    cdef bint gathers
    cdef Py_ssize_t gathered
    cdef uint64_t seed, next_row

    cdef add_texts(self, Texts texts, Py_ssize_t first, Py_ssize_t last)
    cdef add_utf8(self, bytes data, list ends, bint by_line)
    cdef int add(self, Text* text) except -1 nogil
    cdef int flush(self) except -1 nogil
