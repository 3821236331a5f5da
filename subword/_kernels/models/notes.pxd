from libc.stdint cimport uint8_t

from subword._kernels.base.buffers cimport Buffer
from subword._kernels.tables.cache cimport Cache

cdef class Notes:
    cdef Buffer entries, text, closed

    cdef int add(
        self, Cache cache, const uint8_t* text, Py_ssize_t length, Py_ssize_t first, Py_ssize_t last
    ) except -1 nogil
    cdef int store(self, Buffer ids) except -1 nogil
