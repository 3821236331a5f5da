from libc.stdint cimport int32_t, uint64_t

from subword._kernels.buffers cimport Buffer, push
from subword._kernels.cache cimport Cache

cdef class Cut:
    # The word, both as code points and as UTF-8.
    cdef const int32_t* codes
    cdef Py_ssize_t length
    cdef Buffer utf8
    # The ids so far. While tracing, `sources` has a start, an end and a word number for each.
    cdef Buffer ids, sources
    cdef bint tracing
    cdef double dropout
    cdef uint64_t random_state
    # For the model's own use.
    cdef Buffer symbols, ints, longs, other_longs, wrapped
    cdef Cache parts

cdef class Model:
    cdef readonly bint drops_out

    cdef int cut(self, Cut word) except -1 nogil

cdef inline int emit(Cut word, int32_t id, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    """Add a token that covers the word's characters from `start` to `end`."""
    push(word.ids, id)
    if word.tracing:
        push(word.sources, start)
        push(word.sources, end)
        push(word.sources, -1)
    return 0
