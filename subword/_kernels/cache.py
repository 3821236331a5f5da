# cython: infer_types=True
"""One thread's bounded memory of the ids that pieces of text gave. When full, it starts afresh."""

import cython

from subword._kernels import NOT_COMPILED

if not cython.compiled:
    raise ImportError(NOT_COMPILED)

import os

from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.subword._kernels.buffers import Buffer, out_of_memory, reserve
from cython.cimports.subword._kernels.machine import allocate_pages, free_pages

# A tokenizer that sees a few sentences should not pay for a table fit for a corpus.
FIRST_SLOTS = cython.declare(Py_ssize_t, 1 << 10)
GROWTH = cython.declare(Py_ssize_t, 4)
OVERFLOW_BYTES_PER_SLOT = cython.declare(Py_ssize_t, 16)


@cython.final
@cython.cclass
class Cache:
    def __cinit__(self, max_slots: Py_ssize_t):
        # Random, so that no text can be written to make its words collide.
        self.seed_low = int.from_bytes(os.urandom(8), "little")
        self.seed_high = int.from_bytes(os.urandom(8), "little")
        self.max_slots, self.overflow = max_slots, Buffer(1)
        for length in range(SHORT_KEY + 1):
            memset(self.kept_bytes + length, 0xFF, length)
        _resize(self, FIRST_SLOTS)

    def __dealloc__(self):
        free_pages(self.slots, (self.mask + 1) * cython.sizeof(Slot))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def fetch(
        self, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t, ids: Buffer
    ) -> cython.int:
        """Append the text's ids and return 1, or return 0 if they are not known."""
        if length > LONGEST_KEY:
            return 0
        slot = _slot_for(self, key_of(self, text, length), text, length)
        if not slot.key.high:
            return 0
        reserve(ids, slot.count)
        if slot.count <= FEW_IDS:
            memcpy(ids.ints + ids.size, slot.ids, 4 * FEW_IDS)
        else:
            # Copies of a fixed size need no call, and both buffers have slack for the last.
            target, source = ids.ints + ids.size, self.overflow.octets + slot.ids[0]
            for done in range(0, slot.count, 16):
                memcpy(target + done, source + 4 * done, 64)
        ids.size += slot.count
        return 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def store(
        self,
        text: cython.pointer[cython.const[uint8_t]],
        length: Py_ssize_t,
        ids: cython.pointer[cython.const[int32_t]],
        count: Py_ssize_t,
    ) -> cython.int:
        """Remember the ids of a text that `fetch` did not know. This may move the slots."""
        if length > LONGEST_KEY:
            return 0
        _make_room(self)
        key = key_of(self, text, length)
        slot = _slot_for(self, key, text, length)
        if length > SHORT_KEY:
            key.high |= _spill(self.overflow, text, length) + length
        if count <= FEW_IDS:
            memcpy(slot.ids, ids, 4 * FEW_IDS)
        else:
            slot.ids[0] = _spill(self.overflow, ids, 4 * count)
        slot.key, slot.count = key, count
        self.size += 1
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot_for(
    cache: Cache, key: Key, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
) -> cython.pointer[Slot]:
    """The text's slot, or the empty one where it belongs."""
    place = hash_of(cache, key) & cache.mask
    while cache.slots[place].key.high:
        found = cache.slots[place].key
        if found.low == key.low:
            if length <= SHORT_KEY:
                if found.high == key.high:
                    break
            elif found.high >> 56 == key.high >> 56 and not memcmp(
                cache.overflow.octets + cython.cast(uint32_t, found.high) - length, text, length
            ):
                break
        place = (place + 1) & cache.mask
    return cache.slots + place


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _spill(overflow: Buffer, data: cython.p_const_void, length: Py_ssize_t) -> Py_ssize_t:
    reserve(overflow, length)
    memcpy(overflow.octets + overflow.size, data, length)
    overflow.size += length
    return overflow.size - length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _make_room(cache: Cache) -> cython.int:
    slots: Py_ssize_t = cache.mask + 1
    if slots < cache.max_slots and 5 * cache.size >= 2 * slots:
        _resize(cache, min(GROWTH * slots, cache.max_slots))
    elif (
        4 * cache.size >= 3 * slots
        or cache.overflow.size > OVERFLOW_BYTES_PER_SLOT * cache.max_slots
    ):
        memset(cache.slots, 0, slots * cython.sizeof(Slot))
        cache.size = cache.overflow.size = 0
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _resize(cache: Cache, capacity: Py_ssize_t) -> cython.int:
    slots = cython.cast(cython.pointer[Slot], allocate_pages(capacity * cython.sizeof(Slot)))
    if not slots:
        out_of_memory()
    old = cache.slots
    old_capacity: Py_ssize_t = cache.mask + 1 if old else 0
    cache.slots, cache.mask = slots, capacity - 1
    for source in range(old_capacity):
        if old[source].key.high:
            place = hash_of(cache, old[source].key) & cache.mask
            while slots[place].key.high:
                place = (place + 1) & cache.mask
            slots[place] = old[source]
    free_pages(old, old_capacity * cython.sizeof(Slot))
    return 0
