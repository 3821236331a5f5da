"""Checks UTF-8 and counts lines in one pass, without building a str."""

import cython

# An automaton in which a state is a shift: STEPS[byte] holds six bits for each state, which are
# the state that follows. A step is then one shift, and no load waits for the one before it.
STEPS = cython.declare(cython.ulonglong[256])
BETWEEN_CHARACTERS = cython.declare(cython.ulonglong, 6)


def _fill_steps():
    # State 0 is failure, which nothing leaves. The ranges are table 3-7 of the Unicode Standard.
    start, need1, need2, need3, after_e0, after_ed, after_f0, after_f4 = range(6, 54, 6)
    for state, low, high, following in [
        (start, 0x00, 0x7F, start),
        (start, 0xC2, 0xDF, need1),
        (start, 0xE0, 0xE0, after_e0),
        (start, 0xE1, 0xEC, need2),
        (start, 0xED, 0xED, after_ed),
        (start, 0xEE, 0xEF, need2),
        (start, 0xF0, 0xF0, after_f0),
        (start, 0xF1, 0xF3, need3),
        (start, 0xF4, 0xF4, after_f4),
        (need1, 0x80, 0xBF, start),
        (need2, 0x80, 0xBF, need1),
        (need3, 0x80, 0xBF, need2),
        (after_e0, 0xA0, 0xBF, need1),
        (after_ed, 0x80, 0x9F, need1),
        (after_f0, 0x90, 0xBF, need2),
        (after_f4, 0x80, 0x8F, need2),
    ]:
        for byte in range(low, high + 1):
            STEPS[byte] |= following << state


_fill_steps()


def count_lines_if_valid(data: bytes) -> int:
    """The number of LFs in `data`, or -1 if it is not UTF-8."""
    text: cython.p_const_uchar = data
    size: cython.Py_ssize_t = len(data)
    lines: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    state: cython.ulonglong = BETWEEN_CHARACTERS
    bits: cython.uchar
    line_ends: cython.uchar
    with cython.nogil:
        while at + 64 <= size:
            # Byte-wide sums over a fixed length, which compilers turn into vector code.
            bits = line_ends = 0
            for i in range(64):
                bits |= text[at + i]
                line_ends += text[at + i] == 10
            lines += line_ends
            if bits >= 0x80 or state & 63 != BETWEEN_CHARACTERS:
                for i in range(64):
                    state = STEPS[text[at + i]] >> (state & 63)
            at += 64
        for i in range(at, size):
            lines += text[i] == 10
            state = STEPS[text[i]] >> (state & 63)
    return lines if state & 63 == BETWEEN_CHARACTERS else -1
