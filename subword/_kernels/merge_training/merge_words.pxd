from libc.stdint cimport int32_t, int64_t


cdef struct Tally:
    # What one merge found of one neighbouring symbol, on one side.
    int64_t count
    int32_t* cursor  # where its next position goes
    int32_t size
    int32_t step  # how far the cursor moves: 0 if the positions are not wanted


cdef struct Sighting:
    int32_t symbol
    int32_t position


cdef struct Side:
    Tally* tallies  # by symbol; all zero between merges
    int32_t* symbols  # those whose tally is in use
    Sighting* sightings
    Py_ssize_t num_symbols
    Py_ssize_t num_sightings


cdef class Words:
    cdef list memory
    cdef const int64_t[::1] offsets, counts
    cdef int32_t* cells
    cdef int64_t* totals
    cdef Py_ssize_t size
    cdef int32_t wall, symbol_bits, symbol_mask, count_cap
    cdef Side before, after
    cdef int64_t between

    cdef void* zeros(self, Py_ssize_t size) except NULL
    cdef int64_t look_up_count(self, Py_ssize_t position) noexcept nogil
    cdef void merge(
        self, int32_t* positions, Py_ssize_t size, int32_t left, int32_t right, int32_t result
    ) noexcept


cdef inline Py_ssize_t span(int32_t cell) noexcept nogil:
    """The number of cells in a symbol, from the cell after its first, or from its last."""
    return -cell if cell < -1 else 1


cdef inline int64_t count_at(Words words, Py_ssize_t position) noexcept nogil:
    """The count of the word that holds the symbol at `position`."""
    cdef int32_t count = words.cells[position] >> words.symbol_bits
    return count if count < words.count_cap else words.look_up_count(position)


cdef inline bint holds_pair(
    const int32_t* cell, int32_t symbol_mask, int32_t left, int32_t right
) noexcept nogil:
    """Whether the pair starts at `cell`. There is no branch here: it could not be predicted."""
    cdef Py_ssize_t starts = (cell[0] & symbol_mask) == left
    return starts & ((cell[span(cell[1]) & -starts] & symbol_mask) == right)
