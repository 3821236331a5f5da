"""SentencePiece's table of replacements, as SentencePiece and as Hugging Face apply it.

The table is a double-array trie over UTF-8, and then a pool of strings. It comes from a file, so
every index is checked.
"""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, ints_of, push, reserve
from cython.cimports.subword._kernels.base.utf8 import read_character, write_character
from cython.cimports.subword._kernels.tables.trie import Trie, Walk, step
from cython.cimports.subword._kernels.text import characters as kind
from cython.cimports.subword._kernels.text.normalizer import (
    Letters,
    Normalizer,
    begin,
    present_in,
    put,
    take_over,
)

from subword._util import unicode

# In characters. A trie with a loop would otherwise take a text's length squared.
LONGEST_RULE = cython.declare(Py_ssize_t, 64)
LABEL = cython.declare(uint32_t, 0x800000FF)
# Hugging Face looks up a grapheme cluster whole only if it has fewer bytes than this.
CLUSTER_LIMIT = cython.declare(Py_ssize_t, 6)


@cython.final
@cython.cclass
class Charsmap:
    units: Buffer
    strings: bytes
    pool: cython.pointer[uint8_t]
    pool_size: Py_ssize_t
    # For each character up to FFFF, whether it is a rule. One above must be looked up.
    is_rule: uint8_t[0x10000]
    #: Whether any rule takes in a space.
    reads_spaces = cython.declare(cython.bint, visibility="readonly")

    def __init__(self, data: bytes):
        size = int.from_bytes(data[:4], "little")
        if data and not (0 < size < len(data) - 4 and size % 1024 == 0 and data.endswith(b"\0")):
            raise ValueError("its charsmap is damaged")
        self.units = ints_of(np.frombuffer(data[4 : 4 + size], "<i4").astype(np.int32))
        self.strings = data[4 + size :]
        self.pool = cython.cast(cython.pointer[uint8_t], cython.cast(cython.p_char, self.strings))
        self.pool_size = len(self.strings)
        if data:
            self.strings.decode()
            self.check_nodes()
        found: Py_ssize_t = 0
        code: int32_t
        for code in range(0x10000 if data else 0):
            self.is_rule[code] = self.match(cython.address(code), 1, False, cython.address(found))

    @property
    def longest_replacement(self):
        ends = np.flatnonzero(np.frombuffer(self.strings, np.uint8) == 0)
        return int(np.diff(ends, prepend=-1).max(initial=1))

    @cython.cfunc
    def check_nodes(self):
        """A block has 256 units, so a node that is inside the table has all its children there."""
        units = cython.cast(cython.pointer[uint32_t], self.units.ints)
        seen_array, pending = np.zeros(self.units.size, np.uint8), Buffer(4)
        seen = cython.cast(cython.pointer[uint8_t], address(seen_array, 1))
        byte: uint32_t
        push(pending, 0)
        while pending.size:
            pending.size = pending.size - 1
            place: uint32_t = pending.ints[pending.size]
            node: uint32_t = place ^ _offset(units[place])
            if node >= self.units.size:
                raise ValueError("its charsmap points outside itself")
            if place and units[place] >> 8 & 1:
                start: Py_ssize_t = units[node] & 0x7FFFFFFF
                if start >= self.pool_size or self.pool[start] & 0xC0 == 0x80:
                    raise ValueError("its charsmap points outside itself")
            if not seen[node]:
                seen[node] = True
                for byte in range(1, 256):
                    if units[node ^ byte] & LABEL == byte:
                        self.reads_spaces |= byte == 0x20
                        push(pending, node ^ byte)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def match(
        self,
        codes: cython.pointer[int32_t],
        size: Py_ssize_t,
        longest: cython.bint,
        replacement: cython.pointer[Py_ssize_t],
    ) -> Py_ssize_t:
        """How many characters the longest rule here takes, or else the shortest; 0 for none."""
        if not self.units.size:
            return 0
        units = cython.cast(cython.pointer[uint32_t], self.units.ints)
        utf8 = cython.declare(uint8_t[4])
        node: uint32_t = _offset(units[0])
        unit: uint32_t = 0
        taken: Py_ssize_t = 0
        for place in range(min(size, LONGEST_RULE)):
            for offset in range(write_character(utf8, codes[place])):
                node ^= utf8[offset]
                unit = units[node]
                if unit & LABEL != utf8[offset] or not utf8[offset]:
                    return taken
                node ^= _offset(unit)
            if unit >> 8 & 1:
                taken, replacement[0] = place + 1, units[node] & 0x7FFFFFFF
                if not longest:
                    break
        return taken

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_replacement(self, text: Letters, start: Py_ssize_t, origin: int32_t) -> cython.int:
        code: int32_t = 0
        while start < self.pool_size and self.pool[start]:
            start += read_character(self.pool + start, self.pool_size - start, cython.address(code))
            put(text, code, origin)
        return 0


@cython.final
@cython.cclass
class Precompiled(Normalizer):
    """Hugging Face's way, slips and all: a short cluster becomes what its start would."""

    charsmap: Charsmap
    roles: cython.pointer[uint8_t]

    def __init__(self, charsmap: Charsmap, later):
        super().__init__(later, kind.ANY)
        self.charsmap = charsmap
        self.roles = cython.cast(cython.pointer[uint8_t], address(unicode.cluster_roles(), 1))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        codes, size = text.codes.ints, text.codes.size
        text.is_open |= size > 0 and self.roles[codes[size - 1]] == kind.PREPENDS
        if not self.may_change(codes, size):
            return present
        begin(text, size)
        start: Py_ssize_t = 0
        while start < size:
            end: Py_ssize_t = start + 1
            width = _width(codes[start])
            while end < size and self.joins(codes[end - 1], codes[end]):
                width += _width(codes[end])
                end += 1
            if not (end > start + 1 and width < CLUSTER_LIMIT and self.replace(text, start, end)):
                for place in range(start, end):
                    if not (
                        self.may_be_rule(codes[place]) and self.replace(text, place, place + 1)
                    ):
                        put(text, codes[place], 0)
            start = end
        _deal_origins(text)
        take_over(text)
        return present_in(self, text)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_be_rule(self, code: int32_t) -> cython.bint:
        return code > 0xFFFF or self.charsmap.is_rule[code]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_change(self, codes: cython.pointer[int32_t], size: Py_ssize_t) -> cython.bint:
        """False if each character is a cluster of its own, and is no rule."""
        found: cython.int = 0
        for place in range(size):
            found |= self.roles[codes[place]] | self.may_be_rule(codes[place])
        return found

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def joins(self, first: int32_t, second: int32_t) -> cython.bint:
        before, after = self.roles[first], self.roles[second]
        if before == kind.STANDS_ALONE or after == kind.STANDS_ALONE:
            return first == 0x0D and second == 0x0A
        return after == kind.EXTENDS or before == kind.PREPENDS

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def replace(self, text: Letters, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        """Returns whether a rule fits. In place of an origin, a character has 1 if it is new, or
        minus the number that are removed after it."""
        found: Py_ssize_t = 0
        if not self.charsmap.match(
            text.codes.ints + start, end - start, False, cython.address(found)
        ):
            return False
        replaced_end: Py_ssize_t = text.next_codes.size + end - start
        self.charsmap.put_replacement(text, found, 0)
        changes, size = text.next_origins.ints, text.next_origins.size
        for place in range(replaced_end, size):
            changes[place] = 1
        if 0 < size < replaced_end:
            changes[size - 1] += size - replaced_end
        return True


@cython.final
@cython.cclass
class SentencePiece(Normalizer):
    """The whole of SentencePiece's normaliser. A character's origin is where its rule begins."""

    charsmap: Charsmap
    kept: Trie
    mark: int32_t
    prefix: cython.bint
    suffix: cython.bint
    squeezes: cython.bint

    def __init__(self, charsmap: Charsmap, kept, mark, dummy, squeezes, later):
        super().__init__(later, kind.ANY)
        self.charsmap, self.kept = charsmap, Trie(list(kept), [0] * len(kept), [])
        self.mark, self.squeezes = ord(mark), squeezes
        self.prefix, self.suffix = dummy == "prefix", dummy == "suffix"

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        size, out = text.codes.size, text.next_codes.size
        after_space: cython.bint = self.squeezes and not text.continues
        start: Py_ssize_t = 0
        while after_space and start < size:
            begin(text, 1)
            end = self.put_next(text, start)
            if text.next_codes.size != 1 or text.next_codes.ints[0] != 0x20:
                break
            start = end
        begin(text, size + 1)
        has_text: cython.bint = start < size
        if has_text and self.prefix and not text.continues:
            put(text, self.mark, text.origins.ints[start])
        while start < size:
            start = self.copy_plain(text, start, cython.address(after_space))
            if start == size:
                break
            out = text.next_codes.size
            start = self.put_next(text, start)
            after_space = self.mark_spaces(text, out, after_space)
        out = text.next_codes.size
        text.is_open |= out == 0 or text.next_codes.ints[out - 1] == self.mark
        while self.squeezes and out and text.next_codes.ints[out - 1] == self.mark:
            out -= 1
            text.end_origin = text.next_origins.ints[out]
        text.next_codes.size = text.next_origins.size = out
        if has_text and self.suffix:
            put(text, self.mark, text.end_origin)
        take_over(text)
        return present_in(self, text)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def copy_plain(
        self, text: Letters, start: Py_ssize_t, after_space: cython.pointer[cython.bint]
    ) -> Py_ssize_t:
        """Copy up to the next space, rule or piece that may be kept, and return its place."""
        codes, size, firsts = text.codes.ints, text.codes.size, self.kept.root.node.children
        end: Py_ssize_t = start
        found: Py_ssize_t = 0
        while end < size and codes[end] != 0x20 and not firsts >> (codes[end] & 31) & 1:
            if self.charsmap.match(codes + end, size - end, False, cython.address(found)):
                break
            end += 1
        reserve(text.next_codes, end - start)
        reserve(text.next_origins, end - start)
        out = text.next_codes.size
        memcpy(text.next_codes.ints + out, codes + start, 4 * (end - start))
        memcpy(text.next_origins.ints + out, text.origins.ints + start, 4 * (end - start))
        text.next_codes.size = text.next_origins.size = out + end - start
        after_space[0] &= end == start
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_next(self, text: Letters, start: Py_ssize_t) -> Py_ssize_t:
        """A piece that is kept, a rule's replacement, or one character. Returns where it ends."""
        codes, size, origin = text.codes.ints, text.codes.size, text.origins.ints[start]
        walk: Walk = self.kept.root
        end: Py_ssize_t = start
        for place in range(start, size):
            if not step(self.kept, cython.address(walk), codes[place]):
                break
            end = place + 1 if walk.node.id >= 0 else end
        if end == start:
            found: Py_ssize_t = 0
            end += self.charsmap.match(codes + start, size - start, True, cython.address(found))
            if end > start:
                self.charsmap.put_replacement(text, found, origin)
                return end
            end += 1
        for place in range(start, end):
            put(text, codes[place], origin)
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_spaces(
        self, text: Letters, first: Py_ssize_t, after_space: cython.bint
    ) -> cython.bint:
        """In what was put from `first` on. Returns whether a next space is one too many."""
        codes, size = text.next_codes.ints, text.next_codes.size
        start: Py_ssize_t = first
        while after_space and start < size and codes[start] == 0x20:
            start += 1
        if start < size:
            after_space = self.squeezes and codes[size - 1] == 0x20
        for place in range(start, size):
            codes[first + place - start] = self.mark if codes[place] == 0x20 else codes[place]
        text.next_codes.size = text.next_origins.size = first + size - start
        return after_space


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _deal_origins(text: Letters) -> cython.void:
    """As in Hugging Face, what is deleted at the very start is not counted."""
    changes, last = text.next_origins.ints, text.origins.size - 1
    dealt: Py_ssize_t = 0
    for place in range(text.next_origins.size):
        change = changes[place]
        changes[place] = text.origins.ints[max(0, min(dealt - (change > 0), last))]
        dealt += 1 - change


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _offset(unit: uint32_t) -> uint32_t:
    return unit >> 10 << (8 if unit & 0x200 else 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _width(code: int32_t) -> Py_ssize_t:
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
