from libc.stdint cimport int32_t, uint8_t, uint64_t

from subword._kernels.base.buffers cimport Buffer, push
from subword._kernels.base.machine cimport fold
from subword._kernels.tables.cache cimport Cache
from subword._kernels.tables.cache_table cimport LONGEST_KEY
from subword._kernels.models.notes cimport Notes

cdef class Cut:
    # The word, both as code points and as UTF-8.
    cdef const int32_t* codes
    cdef Py_ssize_t length
    cdef Buffer utf8
    # The ids so far. While tracing, `sources` has a start, an end and a word number for each.
    cdef Buffer ids, sources
    cdef bint tracing
    cdef double dropout  # or, to a Unigram, the temperature
    cdef uint64_t random_state
    # The words that the model has put off, and where the last of them ends in `ids`, or 0. Until
    # that is set to 0 again, `ids` may hold gaps.
    cdef object waiting
    cdef Py_ssize_t gaps_end
    cdef Notes notes
    # For the model's own use.
    cdef Buffer symbols, ints, longs, other_longs, wrapped
    cdef Cache parts

cdef class Model:
    cdef readonly bint drops_out

    cdef void expect(self, const uint8_t* span, Py_ssize_t length) noexcept nogil
    cdef int cut(self, Cut word) except -1 nogil
    cdef int finish(self, Cut word) except -1 nogil

cdef inline int remember(
    Cut word, Cache cache, const uint8_t* text, Py_ssize_t length, Py_ssize_t first
) except -1 nogil:
    """Have a cache keep the ids from `first` on as a text's, as soon as they are finished."""
    if word.gaps_end <= first:
        return cache.store(text, length, word.ids.ints + first, word.ids.size - first)
    return word.notes.add(cache, text, length, first, word.ids.size) if length <= LONGEST_KEY else 0

cdef inline int emit(Cut word, int32_t id, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    """Add a token that covers the word's characters from `start` to `end`."""
    push(word.ids, id)
    if word.tracing:
        push(word.sources, start)
        push(word.sources, end)
        push(word.sources, -1)
    return 0

cdef inline double random_fraction(Cut word) noexcept nogil:
    """Uniform from 0 up to 1."""
    word.random_state += 0x9E3779B97F4A7C15ULL
    cdef uint64_t mixed = fold(word.random_state, word.random_state ^ 0xD6E8FEB86659FD93ULL)
    return (mixed >> 11) / 9007199254740992.0
