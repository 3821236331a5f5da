"""The merge trainer's hash table: for each pair of symbols, its count and where it occurs.

The lookups are in merge_pairs.pxd, so that the trainer's loops can inline them.
"""

import cython
from cython.cimports.libc.stdint import int32_t
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.subword._kernels.base.buffers import out_of_memory
from cython.cimports.subword._kernels.base.machine import allocate_pages, free_pages

SMALLEST_TABLE_BITS = cython.declare(cython.int, 6)


class PairTable:
    """Open addressing. A dropped pair keeps its slot until the table is next rebuilt."""

    def __init__(self, owns_lists=True):
        self.owns_lists = owns_lists
        self.rebuild(0)

    def __dealloc__(self):
        slot: cython.Py_ssize_t
        for slot in range(self.capacity if self.owns_lists else 0):
            free(self.slots[slot].positions)
        free_pages(self.slots, self.capacity * cython.sizeof(Pair))

    def reserve(self, more):
        """Make room for `more` new pairs. This may move every record."""
        if 3 * (self.used + more) > 2 * self.capacity:
            self.rebuild(more)
        return 0

    def rebuild(self, more):
        """Leave out the dropped pairs, in a table that `more` new ones will at most half fill."""
        old: cython.pointer(Pair) = self.slots
        old_capacity: cython.Py_ssize_t = self.capacity
        slot: cython.Py_ssize_t
        live: cython.Py_ssize_t = 0
        for slot in range(old_capacity):
            live += old[slot].count > 0
        bits: cython.int = SMALLEST_TABLE_BITS
        while 2 * (live + more) >> bits:
            bits += 1
        capacity: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, 1) << bits
        memory: cython.p_void = allocate_pages(capacity * cython.sizeof(Pair))
        if not memory:
            out_of_memory()
        self.slots = cython.cast(cython.pointer(Pair), memory)
        self.capacity, self.shift, self.used = capacity, 64 - bits, 0
        for slot in range(capacity):
            self.slots[slot].left = -1
        for slot in range(old_capacity):
            if old[slot].count > 0:
                add_pair(self, old[slot].left, old[slot].right)[0] = old[slot]
        free_pages(old, old_capacity * cython.sizeof(Pair))
        return 0


def allocate_positions(pair, size):
    """Give a pair an empty list with room for `size` positions."""
    pair.positions = cython.cast(cython.pointer(int32_t), malloc(size * cython.sizeof(int32_t)))
    if not pair.positions:
        raise MemoryError
    pair.first = pair.size = 0
    return 0


def drop_pair(pair):
    free(pair.positions)
    pair.positions = cython.NULL
    pair.count = pair.first = pair.size = 0
