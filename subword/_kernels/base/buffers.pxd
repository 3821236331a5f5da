from libc.stdint cimport int32_t, int64_t, uint8_t

cdef class Buffer:
    # One block of memory, seen three ways.
    cdef uint8_t* octets
    cdef int32_t* ints
    cdef int64_t* longs
    cdef Py_ssize_t size, capacity, width

    cdef int grow(self, Py_ssize_t needed) except -1 nogil
    cdef void swap(self, Buffer other) noexcept nogil
    cdef object to_array(self, dtype)

cdef void* address(array, Py_ssize_t width) except *
cdef Buffer ints_of(values)
cdef int out_of_memory() except -1 nogil

cdef inline int reserve(Buffer buffer, Py_ssize_t extra) except -1 nogil:
    """Make room for `extra` more items. This may move the memory."""
    if buffer.size + extra > buffer.capacity:
        buffer.grow(buffer.size + extra)
    return 0

cdef inline int push(Buffer buffer, int32_t value) except -1 nogil:
    reserve(buffer, 1)
    buffer.ints[buffer.size] = value
    buffer.size += 1
    return 0

cdef inline int push_long(Buffer buffer, int64_t value) except -1 nogil:
    reserve(buffer, 1)
    buffer.longs[buffer.size] = value
    buffer.size += 1
    return 0
