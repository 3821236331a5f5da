from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from subword._kernels.base.machine cimport fold, observe

cdef enum:
    SHORT_KEY = 15  # bytes that a key holds itself
    LONGEST_KEY = 254
    FEW_IDS = 3  # ids in an entry of one unit
    # A slot is 0, or some bits of a text's hash and then the number of its entry's first unit.
    UNIT_BITS = 22

# A short text's key is its bytes, then zeros, then its length plus one. A long one's is its hash,
# then zeros, then its length plus one; in an entry, it also has the lowest of those zeros set.
cdef struct Key:
    uint64_t low, high

# One unit, of half a cache line. More ids run on into the next units, and then a long text does.
cdef struct Entry:
    Key key
    int32_t count
    int32_t ids[3]

cdef class CacheTable:
    cdef uint32_t* slots
    cdef Entry* entries
    cdef uint64_t mask, slots_taken, slot_limit, units_taken, unit_limit

    cdef void copy_from(self, CacheTable smaller, Key seed) noexcept nogil

cdef inline uint64_t hash_short(uint64_t low, uint64_t high, Key seed) noexcept nogil:
    return fold(low ^ seed.low, high ^ seed.high)

cdef inline uint64_t units_for(Py_ssize_t length, Py_ssize_t count) noexcept nogil:
    return 1 + (4 * (count - FEW_IDS) + length * (length > SHORT_KEY) + 31) // 32

cdef inline uint32_t tag_of(uint64_t hashed) noexcept nogil:
    return hashed >> 32 >> UNIT_BITS << UNIT_BITS

cdef inline uint32_t probe(uint32_t* slots, uint64_t mask, uint64_t* hashed) noexcept nogil:
    """The next entry that may be the text's, or 0. `hashed` counts up to that slot."""
    cdef uint32_t slot, tag = tag_of(hashed[0])
    while True:
        slot = observe(slots + (hashed[0] & mask))
        if (slot ^ tag) >> UNIT_BITS == 0:
            return slot ^ tag
        if not slot:
            return 0
        hashed[0] += 1
