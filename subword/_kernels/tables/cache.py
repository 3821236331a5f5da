"""A bounded memory of the ids that pieces of text gave. It grows, and when full starts afresh.

A Cache is one thread's way into a table. A full table is replaced, and lives on until the last
thread has left it.
"""

import os

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.subword._kernels.base.buffers import Buffer
from cython.cimports.subword._kernels.base.machine import claim, take
from cython.cimports.subword._kernels.tables.cache_table import FEW_IDS, CacheTable, probe, tag_of

# A tokenizer that sees a few sentences should not pay for a table fit for a corpus.
FIRST_SLOTS = cython.declare(Py_ssize_t, 1 << 9)
GROWTH = cython.declare(Py_ssize_t, 8)
# Threads take room by the portion, so that they seldom write to the same counter.
PORTION = cython.declare(uint64_t, 128)


@cython.final
@cython.cclass
class Cache:
    def __cinit__(self, max_slots: Py_ssize_t, latest=None):
        """`max_slots` is a power of two from FIRST_SLOTS up, or 0 to remember nothing."""
        self.max_slots, self.latest = max_slots, latest or [CacheTable(FIRST_SLOTS)]
        # Random, so that no text can be written to make its words collide.
        self.seed.low = int.from_bytes(os.urandom(8), "little")
        self.seed.high = int.from_bytes(os.urandom(8), "little")
        for length in range(SHORT_KEY + 1):
            memset(self.kept_bytes + length, 0xFF, length)
        self.catch_up()

    def share(self) -> Cache:
        """The same memory, for another thread."""
        other = Cache(self.max_slots, self.latest)
        other.seed = self.seed
        return other

    def catch_up(self) -> cython.int:
        """Move to the newest table."""
        table: CacheTable = self.latest[0]
        if table is not self.table:
            self.slots, self.entries, self.mask = table.slots, table.entries, table.mask
            self.table, self.free_slots, self.next_unit, self.last_unit = table, 0, 0, 0
            self.moves += 1
        return 0

    def fetch(
        self, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t, ids: Buffer
    ) -> cython.int:
        """Append the text's ids and return 1, or return 0 if they are not known."""
        key = cython.declare(Key)
        place = hash_key(self, text, length, cython.address(key))
        entry = _find(self, key, cython.address(place), text, length)
        if not entry:
            return 0
        copy_ids(entry, ids)
        return 1

    def store(
        self,
        text: cython.pointer[cython.const[uint8_t]],
        length: Py_ssize_t,
        ids: cython.pointer[cython.const[int32_t]],
        count: Py_ssize_t,
    ) -> cython.int:
        """Remember a text's ids, unless it is known or too long. This may change the table."""
        units: uint64_t = units_for(length, count)
        if length > LONGEST_KEY or units >= PORTION or not self.max_slots:
            return 0
        while not _has_room(self, units):
            _leave_full_table(self)
        key = cython.declare(Key)
        place = hash_key(self, text, length, cython.address(key))
        tag = tag_of(place)
        if _find(self, key, cython.address(place), text, length):
            return 0
        # An entry of several units starts a cache line, so that it lies in as few as it can.
        self.next_unit += self.next_unit & (units > 1)
        entry = self.entries + self.next_unit
        entry.key, entry.count = key, count
        memcpy(ids_of(entry), ids, 4 * FEW_IDS)
        for unit in range(FEW_IDS, count, 8):
            memcpy(ids_of(entry) + unit, ids + unit, 32)
        if length > SHORT_KEY:
            entry.key.high += 1
            memcpy(ids_of(entry) + count, text, length)
        # If another thread is first to the slot, this text is stored when it next comes.
        if claim(self.slots + (place & self.mask), tag | self.next_unit):
            self.next_unit += units
            self.free_slots -= 1
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find(
    cache: Cache,
    key: Key,
    place: cython.pointer[uint64_t],
    text: cython.pointer[cython.const[uint8_t]],
    length: Py_ssize_t,
) -> cython.pointer[Entry]:
    """The text's entry. If it has none, `place` goes from its hash to where it belongs."""
    while True:
        unit = probe(cache.slots, cache.mask, place)
        if not unit:
            return cython.NULL
        if holds(cache.entries + unit, key, text, length):
            return cache.entries + unit
        place[0] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_room(cache: Cache, units: uint64_t) -> cython.bint:
    """Take a new portion of slots or of units, where this thread's own has run out."""
    if not cache.free_slots:
        first = take(cython.address(cache.table.slots_taken), PORTION)
        if first + PORTION > cache.table.slot_limit:
            return False
        cache.free_slots = PORTION
    if cache.next_unit + units >= cache.last_unit:
        first = take(cython.address(cache.table.units_taken), PORTION)
        if first + PORTION > cache.table.unit_limit:
            return False
        cache.next_unit, cache.last_unit = first, first + PORTION
    return True


@cython.cfunc
@cython.with_gil
def _leave_full_table(cache: Cache) -> cython.int:
    if cache.table is cache.latest[0]:
        capacity: Py_ssize_t = cache.mask + 1
        table = CacheTable(min(GROWTH * capacity, cache.max_slots))
        if capacity < cache.max_slots:
            table.copy_from(cache.table, cache.seed)
        cache.latest[0] = table
    return cache.catch_up()
