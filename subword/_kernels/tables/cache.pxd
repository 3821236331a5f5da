from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from subword._kernels.base.buffers cimport Buffer, reserve
from subword._kernels.tables.cache_table cimport (
    FEW_IDS, LONGEST_KEY, SHORT_KEY, CacheTable, Entry, Key, hash_short, units_for
)
from subword._kernels.base.machine cimport load64
from subword._kernels.tables.word_table cimport hash_bytes

cdef class Cache:
    cdef list latest  # holds the newest table, and is the same list in all that share it
    cdef CacheTable table
    cdef uint32_t* slots
    cdef Entry* entries
    cdef uint64_t mask, free_slots, next_unit, last_unit
    cdef Key seed
    cdef Py_ssize_t max_slots
    cdef uint64_t moves  # from one table to another, which ends every pointer into the first
    cdef Key kept_bytes[16]  # by length, the mask of a key's own bytes

    cdef Cache share(self)
    cdef int catch_up(self) except -1
    cdef int fetch(self, const uint8_t* text, Py_ssize_t length, Buffer ids) except -1 nogil
    cdef int store(
        self, const uint8_t* text, Py_ssize_t length, const int32_t* ids, Py_ssize_t count
    ) except -1 nogil

cdef inline uint64_t short_key(
    Key* kept_bytes, Key seed, const uint8_t* text, Py_ssize_t length, Key* key
) noexcept nogil:
    cdef uint64_t low = load64(text) & kept_bytes[length].low
    cdef uint64_t high = load64(text + 8) & kept_bytes[length].high | <uint64_t>(length + 1) << 56
    key.low, key.high = low, high
    return hash_short(low, high, seed)

cdef inline uint64_t hash_key(
    Cache cache, const uint8_t* text, Py_ssize_t length, Key* key
) noexcept nogil:
    """Make a text's key, and return its hash. Reads 16 bytes at least."""
    if length <= SHORT_KEY:
        return short_key(cache.kept_bytes, cache.seed, text, length, key)
    length = min(length, <Py_ssize_t>LONGEST_KEY)
    key.low = hash_bytes(text, length, cache.seed.low)
    key.high = <uint64_t>(length + 1) << 56
    return key.low

cdef inline bint holds(Entry* entry, Key key, const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef bint is_long = length > SHORT_KEY
    if entry.key.low != key.low or entry.key.high != key.high + is_long or length > LONGEST_KEY:
        return False
    return not is_long or not memcmp(ids_of(entry) + entry.count, text, length)

cdef inline int32_t* ids_of(Entry* entry) noexcept nogil:
    """Not `entry.ids`, of which a compiler may assume that there are only three."""
    return <int32_t*>entry + 5

cdef inline int copy_ids(Entry* entry, Buffer ids) except -1 nogil:
    """Copies of a fixed size need no call, and `ids` has slack for the last. They keep to the
    entry's own units, since another thread may be writing the next."""
    cdef Py_ssize_t done, count = entry.count
    reserve(ids, count)
    cdef int32_t* target = ids.ints + ids.size
    memcpy(target, ids_of(entry), 4 * FEW_IDS)
    memcpy(target + FEW_IDS, entry + (count > FEW_IDS), 32)
    for done in range(FEW_IDS + 8, count, 8):
        memcpy(target + done, ids_of(entry) + done, 32)
    ids.size += count
    return 0
