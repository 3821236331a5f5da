from libc.stdint cimport int32_t

cdef enum:
    # Among ids, a place that is empty. A word that will be merged later first takes a place for
    # each of its symbols, so that the words after it need not wait.
    GAP = -1

cdef inline Py_ssize_t close_gaps(
    const int32_t* source, Py_ssize_t count, int32_t* target
) noexcept nogil:
    """Copy the ids, and return their number. `target` may be `source`, or overlap before it."""
    cdef Py_ssize_t kept = 0, place
    cdef int32_t id
    for place in range(count):
        id = target[kept] = source[place]
        kept += id != GAP
    return kept
