"""The memory behind a cache: entries in the order in which they came, and slots to find them by.

Common words come early, so their entries lie together on a few pages. Spread over a hash table,
nearly every one would cost the processor a walk through the page tables.

Threads share a table without a lock. Nothing in it ever moves or changes, and a writer finishes an
entry before it claims a slot for it.
"""

import cython
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.machine import (
    allocate_pages,
    free_pages,
    observe,
    prefetch,
    take,
)


@cython.final
@cython.cclass
class CacheTable:
    def __cinit__(self, capacity: uint64_t):
        """`capacity` is a power of two, and no more than half of 2 ** UNIT_BITS."""
        units: uint64_t = capacity * 3 // 2
        self.mask, self.slot_limit, self.unit_limit = capacity - 1, capacity * 5 // 8, units
        # Entry 0 stays blank, and no key equals its key.
        self.units_taken = 2
        self.slots = cython.cast(cython.pointer[uint32_t], allocate_pages(4 * capacity))
        self.entries = cython.cast(
            cython.pointer[Entry], allocate_pages(units * cython.sizeof(Entry))
        )
        if not self.slots or not self.entries:
            raise MemoryError

    def __dealloc__(self):
        free_pages(self.slots, 4 * (self.mask + 1))
        free_pages(self.entries, self.unit_limit * cython.sizeof(Entry))

    def copy_from(self, smaller: CacheTable, seed: Key) -> cython.void:
        """Fill a new table. Others may still be writing to the smaller one, so only the entries
        that have a slot are read."""
        unit_mask: uint32_t = (1 << UNIT_BITS) - 1
        for source in range(smaller.mask + 1):
            ahead = observe(smaller.slots + ((source + 16) & smaller.mask))
            prefetch(smaller.entries + (ahead & unit_mask))
            slot = observe(smaller.slots + source)
            prefetch(self.entries + (ahead & unit_mask))
            if slot:
                entry = smaller.entries + (slot & unit_mask)
                key = entry.key
                units = units_for((key.high >> 56) - 1, entry.count)
                memcpy(self.entries + (slot & unit_mask), entry, units * cython.sizeof(Entry))
                is_short: cython.bint = key.high >> 56 <= SHORT_KEY + 1
                place = hash_short(key.low, key.high, seed) if is_short else key.low
                while self.slots[place & self.mask]:
                    place += 1
                self.slots[place & self.mask] = slot
                self.slots_taken += 1
        # After the slots, so that all the entries that they lead to are counted.
        self.units_taken = min(take(cython.address(smaller.units_taken), 0), smaller.unit_limit)
