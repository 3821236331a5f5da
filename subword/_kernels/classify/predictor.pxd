from libc.stdint cimport int32_t, uint32_t, uint64_t

from subword._kernels.base.buffers cimport Buffer
from subword._kernels.base.machine cimport prefetch

cdef class KeyTable:
    cdef uint64_t* slots  # a key, then its row plus one
    cdef uint64_t mask, multiplier
    cdef int shift
    cdef Buffer keys, counts

    cdef int resize(self, Py_ssize_t size) except -1 nogil

cdef class Work:
    cdef Buffer text, numbers, scratch, found
    cdef Buffer floats
    cdef float* total
    cdef float* scores
    cdef Py_ssize_t k
    cdef float floor

    cdef int offer(self, int32_t label, float probability) except -1 nogil

cdef class Predictor:
    cdef list labels
    cdef Py_ssize_t width, label_count
    cdef Work spare

    cdef Work new_work(self)
    cdef Py_ssize_t add_up(self, Work work, bint is_whole) except -1 nogil
    cdef int rank(self, Work work, Py_ssize_t count, float threshold) except -1 nogil

cdef void softmax(float* scores, Py_ssize_t count) noexcept nogil

cdef inline uint64_t* slot_for(KeyTable table, uint32_t key) noexcept nogil:
    """The slot with this key, or the empty one where it belongs."""
    cdef uint64_t place = key * table.multiplier >> table.shift
    while table.slots[place] and table.slots[place] >> 32 != key:
        place = (place + 1) & table.mask
    return table.slots + place

cdef inline int32_t row_of(KeyTable table, uint32_t key) noexcept nogil:
    """-1 for a key that the table lacks."""
    return <int32_t>slot_for(table, key)[0] - 1

cdef inline void prefetch_key(KeyTable table, uint32_t key) noexcept nogil:
    prefetch(table.slots + (key * table.multiplier >> table.shift))
