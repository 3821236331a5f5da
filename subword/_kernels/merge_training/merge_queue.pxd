from libc.stdint cimport int32_t, int64_t, uint64_t


cdef struct Candidate:
    # The score is count / (left_total * right_total). By frequency, both totals are 1.
    int64_t count
    int64_t left_total
    int64_t right_total
    uint64_t tie  # among equal scores, the lowest wins
    int32_t left
    int32_t right


cdef class Queue:
    cdef Candidate* heap
    cdef Py_ssize_t size, capacity

    cdef int push(self, Candidate candidate) except -1
    cdef void pop(self) noexcept
    cdef void replace_top(self, Candidate candidate) noexcept
