from libc.stdint cimport int32_t, uint64_t

from subword._kernels.base.buffers cimport Buffer

cdef enum:
    # An entry is a left id, a right id and a rank, in 21 bits each. This value is none of them.
    NO_MERGE = 0x1FFFFF

cdef class MergeRanks:
    cdef uint64_t* entries  # in buckets of four; an empty entry has every bit set
    cdef uint64_t mask, multiplier
    cdef int shift
    cdef Buffer results  # by rank, the id that a merge makes
    cdef int32_t first_result  # or -1, unless those ids count up from it

cdef inline int32_t result_of(MergeRanks table, int32_t rank) noexcept nogil:
    """Most models number their tokens in merge order, which spares a trip to memory."""
    return table.results.ints[rank] if table.first_result < 0 else table.first_result + rank

cdef inline uint64_t merge_key(int32_t left, int32_t right) noexcept nogil:
    """A negative id sets the top bit, which no entry in use has."""
    return <uint64_t>left << 42 | <uint64_t>right << 21

cdef inline uint64_t bucket_of(MergeRanks table, uint64_t key) noexcept nogil:
    return (key >> 21 ^ key >> 37) * table.multiplier >> table.shift

cdef inline int32_t rank_in(MergeRanks table, uint64_t bucket, uint64_t key) noexcept nogil:
    """Whether a pair has a merge can't be predicted, so this finds out without a branch."""
    cdef uint64_t found
    cdef const uint64_t* four
    while True:
        four = table.entries + 4 * bucket
        # The entry with this key leaves only its rank; any other leaves something larger.
        found = min(min(four[0] ^ key, four[1] ^ key), min(four[2] ^ key, four[3] ^ key))
        # Only a full bucket may have passed an entry on to the next.
        if four[3] >> 63 or found < NO_MERGE:
            return min(found, <uint64_t>NO_MERGE)
        bucket = (bucket + 1) & table.mask

cdef inline int32_t rank_of(MergeRanks table, int32_t left, int32_t right) noexcept nogil:
    cdef uint64_t key = merge_key(left, right)
    return rank_in(table, bucket_of(table, key), key)
