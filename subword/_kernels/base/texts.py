"""Reads Python strings where they lie, so that threads can turn them into UTF-8 without the GIL."""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.cpython.tuple import PyTuple_New, PyTuple_SET_ITEM
from cython.cimports.libc.stdint import int64_t, uint8_t, uint16_t, uint32_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, reserve
from cython.cimports.subword._kernels.base.compacting import utf8_of_16
from cython.cimports.subword._kernels.base.machine import instruction_set, prefetch
from cython.cimports.subword._kernels.base.utf8 import write_character

Unit = cython.fused_type(uint8_t, uint16_t, uint32_t)
ISA = cython.declare(cython.int, instruction_set())


@cython.final
@cython.cclass
class Texts:
    """A batch of strings. `ends` is the running total of the bytes in which Python keeps them."""

    def __init__(self, strings):
        """Each string is a trip to memory, so a list is copied and measured in one pass."""
        given: list = strings if type(strings) is list else list(strings)
        count = len(given)
        self.strings, self.ends = PyTuple_New(count), np.empty(count, np.int64)
        if count:
            # The garbage collector would visit every string, while threads wait.
            PyObject_GC_UnTrack(cython.cast(cython.p_void, self.strings))
        if len(given) != count:
            raise RuntimeError("the list of texts changed while it was read")
        view = cython.declare(Text)
        ends = cython.cast(cython.pointer[int64_t], address(self.ends, 8))
        total: int64_t = 0
        for row in range(count):
            ahead = cython.cast(cython.p_char, PyList_GET_ITEM(given, min(row + 32, count - 1)))
            prefetch(ahead)
            prefetch(ahead + 32)
            string = given[row]
            if not PyUnicode_Check(string):
                raise TypeError(f"texts[{row}] must be a str, not {type(string).__name__}")
            Py_INCREF(string)
            PyTuple_SET_ITEM(self.strings, row, string)
            view_of(string, cython.address(view))
            total += view.length * max(view.width, 1)
            ends[row] = total
            self.characters += view.length

    def __len__(self):
        return len(self.strings)


def append_utf8(target: Buffer, text: cython.pointer[cython.const[Text]]) -> cython.int:
    """Returns 0 if the text holds a lone surrogate, which UTF-8 can't hold, and otherwise 1."""
    reserve(target, text.length * min(text.width + 1, 4))
    end = target.octets + target.size
    written: Py_ssize_t = text.length
    if text.width == 0:
        memcpy(end, text.data, text.length)
    elif text.width == 1:
        written = _convert(cython.cast(cython.pointer[uint8_t], text.data), text.length, end)
    elif text.width == 2:
        written = _convert(cython.cast(cython.pointer[uint16_t], text.data), text.length, end)
    else:
        written = _convert(cython.cast(cython.pointer[uint32_t], text.data), text.length, end)
    target.size += max(written, 0)
    return written >= 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _convert(
    units: cython.pointer[Unit], length: Py_ssize_t, target: cython.pointer[uint8_t]
) -> Py_ssize_t:
    block = cython.declare(uint8_t[16])
    codes = cython.declare(uint16_t[16])
    written: Py_ssize_t = 0
    start: Py_ssize_t = 0
    place: Py_ssize_t
    seen: Unit
    while start < length:
        # One curly quote makes Python store a whole English paragraph in wide units, so most
        # blocks are still ASCII. The compiler turns this loop into vector instructions.
        if start + 16 <= length:
            seen = 0
            for place in range(16):
                seen |= units[start + place]
                block[place] = cython.cast(uint8_t, units[start + place])
            if seen < 0x80:
                memcpy(target + written, block, 16)
                written += 16
                start += 16
                continue
            for place in range(16):
                codes[place] = cython.cast(uint16_t, units[start + place])
            size = 0 if seen >> 16 else utf8_of_16(codes, target + written, ISA)
            if size:
                written += size
                start += 16
                continue
        for place in range(start, min(start + 16, length)):
            code: uint32_t = units[place]
            if code < 0x800:
                # Without a branch: in Cyrillic or Arabic, one and two bytes alternate at random.
                wide: uint32_t = code >= 0x80
                target[written] = code ^ (-wide & (code ^ (0xC0 | code >> 6)))
                target[written + 1] = 0x80 | code & 0x3F
                written += 1 + wide
            elif code >> 11 == 0xD800 >> 11:
                return -1
            else:
                written += write_character(target + written, code)
        start += 16
    return written
