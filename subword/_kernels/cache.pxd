from libc.stdint cimport int32_t, uint8_t, uint64_t

from subword._kernels.buffers cimport Buffer
from subword._kernels.machine cimport fold, load64
from subword._kernels.word_table cimport hash_bytes

cdef enum:
    SHORT_KEY = 15  # bytes that a slot holds itself
    LONGEST_KEY = 254
    FEW_IDS = 3  # ids that a slot holds itself

# A short key is its bytes, then zeros, then its length plus one. A long one is its hash, then
# where its bytes end in the overflow, then its length plus one. An empty slot is all zeros.
cdef struct Key:
    uint64_t low, high

# Half a cache line. With more than FEW_IDS, ids[0] is where they are in the overflow.
cdef struct Slot:
    Key key
    int32_t ids[3]
    int32_t count

cdef class Cache:
    cdef Slot* slots
    cdef uint64_t mask, seed_low, seed_high
    cdef Py_ssize_t size, max_slots
    cdef Buffer overflow
    cdef Key kept_bytes[16]  # by length, the mask of a key's own bytes

    cdef int fetch(self, const uint8_t* text, Py_ssize_t length, Buffer ids) except -1 nogil
    cdef int store(
        self, const uint8_t* text, Py_ssize_t length, const int32_t* ids, Py_ssize_t count
    ) except -1 nogil

cdef inline Key key_of(Cache cache, const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """Reads 16 bytes at least. A long text's key lacks its place, so it equals no slot's."""
    cdef Key key
    if length <= SHORT_KEY:
        key.low = load64(text) & cache.kept_bytes[length].low
        key.high = load64(text + 8) & cache.kept_bytes[length].high | <uint64_t>(length + 1) << 56
    else:
        length = min(length, <Py_ssize_t>LONGEST_KEY)
        key.low = hash_bytes(text, length, cache.seed_low)
        key.high = <uint64_t>(length + 1) << 56
    return key

cdef inline uint64_t hash_of(Cache cache, Key key) noexcept nogil:
    if key.high >> 56 > SHORT_KEY + 1:
        return key.low
    return fold(key.low ^ cache.seed_low, key.high ^ cache.seed_high)
