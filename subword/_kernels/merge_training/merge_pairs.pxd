from libc.stdint cimport int32_t, int64_t, uint64_t


cdef struct Pair:
    int32_t left        # -1 in an empty slot
    int32_t right
    int64_t count       # exact, or 0 once the pair is dropped
    int32_t* positions  # rising; those that a merge has overwritten stay in the list
    int32_t first       # every position before this index is known to be overwritten
    int32_t size


cdef class PairTable:
    cdef Pair* slots
    cdef Py_ssize_t capacity, used
    cdef int shift
    cdef bint owns_lists

    cdef int reserve(self, Py_ssize_t more) except -1 nogil
    cdef int rebuild(self, Py_ssize_t more) except -1 nogil


cdef inline Py_ssize_t home_slot(PairTable table, int32_t left, int32_t right) noexcept nogil:
    return ((<uint64_t>left << 32 | <uint64_t>right) * 0x9E3779B97F4A7C15ULL) >> table.shift


cdef inline Pair* find_pair(PairTable table, int32_t left, int32_t right) noexcept nogil:
    """The pair's record, or else the empty slot where it belongs, whose count is 0."""
    cdef Py_ssize_t slot = home_slot(table, left, right)
    cdef Pair* pair = table.slots + slot
    while (pair.left != left or pair.right != right) and pair.left >= 0:
        slot = (slot + 1) & (table.capacity - 1)
        pair = table.slots + slot
    return pair


cdef inline Pair* add_pair(PairTable table, int32_t left, int32_t right) noexcept nogil:
    """The pair's record, made if need be in room that was reserved."""
    cdef Pair* pair = find_pair(table, left, right)
    if pair.left < 0:
        pair.left, pair.right = left, right
        table.used += 1
    return pair


cdef int allocate_positions(Pair* pair, int32_t size) except -1
cdef void drop_pair(Pair* pair) noexcept
