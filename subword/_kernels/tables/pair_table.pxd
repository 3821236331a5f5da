from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef struct Entry:
    uint64_t key  # 0 in an empty entry
    int32_t first
    int32_t second

cdef class PairTable:
    cdef Entry* entries
    cdef uint64_t mask, multiplier
    cdef int shift
    cdef Py_ssize_t size

    cdef int resize(self, Py_ssize_t size) except -1
    cdef Entry* put(self, int32_t left, int32_t right, int32_t first, int32_t second) except *

cdef inline uint64_t pair_key(int32_t left, int32_t right) noexcept nogil:
    return (<uint64_t><uint32_t>left + 1) << 32 | <uint32_t>right

cdef inline uint64_t first_place(PairTable table, uint64_t key) noexcept nogil:
    return (key ^ key >> 29) * table.multiplier >> table.shift

cdef inline Entry* entry_for(PairTable table, uint64_t key) noexcept nogil:
    """The entry with this key, or the empty one where it belongs."""
    cdef uint64_t place = first_place(table, key)
    while table.entries[place].key != key and table.entries[place].key:
        place = (place + 1) & table.mask
    return table.entries + place

cdef inline Entry* find(PairTable table, int32_t left, int32_t right) noexcept nogil:
    cdef Entry* entry = entry_for(table, pair_key(left, right))
    return entry if entry.key else NULL
