from libc.stdint cimport int64_t, uint8_t, uint64_t

from subword._kernels.base.buffers cimport Buffer
from subword._kernels.base.machine cimport fold, load32, load64, prefetch

cdef class WordTable:
    cdef uint64_t* slots  # the top half of a word's hash, then its row plus one
    cdef uint64_t mask, seed
    cdef int shift
    cdef Buffer text, offsets, values

    cdef int resize(self, Py_ssize_t size) except -1 nogil
    cdef Py_ssize_t find(self, const uint8_t* word, Py_ssize_t length) noexcept nogil
    cdef Py_ssize_t intern(self, const uint8_t* word, Py_ssize_t length) except -1 nogil

cdef inline uint64_t hash_bytes(const uint8_t* word, Py_ssize_t length, uint64_t seed) noexcept nogil:
    cdef uint64_t state = seed + length, tail = 0
    cdef Py_ssize_t place = 0
    if length >= 8:
        while place + 8 < length:
            state = fold(state ^ load64(word + place), 0x9E3779B97F4A7C15ULL)
            place += 8
        tail = load64(word + length - 8)
    elif length >= 4:
        tail = load32(word) << 32 | load32(word + length - 4)
    elif length:
        tail = word[0] << 16 | word[length >> 1] << 8 | word[length - 1]
    return fold(fold(state, 0xD6E8FEB86659FD93ULL) ^ tail, 0x9E3779B97F4A7C15ULL)

cdef inline void prefetch_word(WordTable table, const uint8_t* word, Py_ssize_t length) noexcept nogil:
    prefetch(table.slots + (hash_bytes(word, length, table.seed) >> table.shift))
