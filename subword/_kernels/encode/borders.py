"""Where spans end. Borders are found from ASCII alone, 64 bytes at a time, and only where a word
must end whatever the other characters are.

Where spaces are marked, a border is only a likely one: see `spans`.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.subword._kernels.base.buffers import Buffer
from cython.cimports.subword._kernels.base.compacting import list_bits
from cython.cimports.subword._kernels.base.machine import instruction_set
from cython.cimports.subword._kernels.encode.pipeline import Rules

#: As `Splitting` names them, in the order of the Borders enum.
_NAMES = ("none", "blanks", "punctuation", "gpt2", "byte-level", "marked")


@cython.final
@cython.cclass
class BorderFinder:
    """One thread's. It takes a text's windows in order, from the first."""

    def __init__(self, rules: Rules):
        self.kind, self.isa = _NAMES.index(rules.borders), instruction_set()

    def find(
        self,
        text: Buffer,
        start: Py_ssize_t,
        text_ends: cython.pointer[int64_t],
        ends: cython.pointer[int64_t],
    ) -> Py_ssize_t:
        """Write the end of each span that ends in the window at `start`, and count them.

        `text_ends` rise from `start` to past the window, and are borders too.
        """
        if start == 0:
            memset(self.classes, 0, cython.sizeof(Classes))
        length: Py_ssize_t = min(text.size - start, WINDOW)
        blocks = (length + 63) // 64
        classify(text.octets + start, blocks, self.classes + 1, self.isa)
        masks = cython.declare(uint64_t[WINDOW_BLOCKS])
        for block in range(blocks):
            masks[block] = _borders(self.classes + block + 1, self.classes + block, self.kind)
        while text_ends[0] < start + length:
            place: uint64_t = text_ends[0] - start
            masks[place // 64] |= cython.cast(uint64_t, 1) << place % 64
            text_ends += 1
        if start == 0:
            masks[0] &= ~cython.cast(uint64_t, 1)
        if length % 64:
            masks[blocks - 1] &= (cython.cast(uint64_t, 1) << length % 64) - 1
        count = list_bits(masks, blocks, start, ends, self.isa)
        if start + length == text.size:
            ends[count] = text.size
            count += 1
        else:
            self.classes[0] = self.classes[blocks]
        return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _borders(
    here: cython.pointer[Classes], before: cython.pointer[Classes], borders: Borders
) -> uint64_t:
    """The bytes of a block that begin a span."""
    blank = here.space | here.newline
    if borders == BLANKS:
        return blank
    if borders == MARKED_SPACES:
        return here.space & ~_after(here.space, before.space, 1)
    symbol, symbol_before = _symbols(here), _symbols(before)
    if borders == BLANKS_AND_PUNCTUATION:
        after_blank = _after(blank, before.space | before.newline, 1)
        return blank | symbol & ~after_blank | _after(symbol, symbol_before, 1)
    after_whitespace = (
        _after(here.low, before.low, 1)
        | _after(here.wide_lead, before.wide_lead, 2)
        | _after(here.wide_lead, before.wide_lead, 3)
    )
    # An apostrophe may begin a contraction, which o200k joins to the letters before it.
    closes = symbol & ~here.apostrophe | here.newline
    bits = here.space & ~after_whitespace
    bits |= _after(here.letter, before.letter, 1) & (closes | here.digit)
    bits |= _after(here.digit, before.digit, 1) & (closes | here.letter)
    # Only in GPT-2's pattern does a symbol never lead the letters after it.
    opens = here.digit | here.letter if borders == GPT2_BORDERS else here.digit
    return bits | _after(symbol & ~here.apostrophe, symbol_before & ~before.apostrophe, 1) & opens


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _symbols(classes: cython.pointer[Classes]) -> uint64_t:
    return ~(classes.low | classes.letter | classes.digit | classes.high)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _after(mask: uint64_t, mask_before: uint64_t, distance: cython.int) -> uint64_t:
    return mask << distance | mask_before >> (64 - distance)
