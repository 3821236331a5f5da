from libc.stdint cimport int32_t, uint8_t

from subword._kernels.models.merge_ranks cimport MergeRanks

cdef enum:
    LANES = 32  # words that are merged side by side
    LANE_WIDTH = 64  # a word has fewer symbols than this

cdef struct Lane:
    int32_t keys[LANE_WIDTH]
    uint8_t next[LANE_WIDTH]
    uint8_t previous[LANE_WIDTH]
    Py_ssize_t first, count  # where the word's symbols are, among the ids
    int32_t* ids
    int32_t least

cdef class Lanes:
    cdef Lane lanes[LANES]
    cdef Py_ssize_t size

    cdef Lane* add(self, Py_ssize_t first, Py_ssize_t count) noexcept nogil
    cdef void merge(self, MergeRanks merges, int32_t* ids) noexcept nogil

cdef inline int32_t key_of(int32_t rank, Py_ssize_t place) noexcept nogil:
    """A word's least key is its next merge. The high bit puts keys in `least_of_32`'s range."""
    return (1 << 30) + rank * LANE_WIDTH + place
