"""Whether a file lists just these tokens, told without making a string of any of its own.

Each function knows only the usual layouts. Any other needs a closer look.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.long import PyLong_AsLongAndOverflow
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.libc.stdint import uint8_t, uint32_t

# A bytes object ends in NUL, which matches nothing here, so no loop passes the end.
Cursor = cython.typedef(cython.pointer[uint8_t])


def tokens_in_order(ids: dict):
    """The keys, if the values are the whole numbers from 0, in order; or else None."""
    place: cython.long = 0
    overflow: cython.int = 0
    for id in ids.values():
        if type(id) is not int or PyLong_AsLongAndOverflow(id, cython.address(overflow)) != place:
            return None
        place += 1  # noqa: SIM113 (enumerate would count in Python objects)
    return list(ids)


def is_lines_of(data: bytes, items: list) -> bool:
    """A line for each item, which is a token or a pair of them, after any "#version" line."""
    at: Cursor = cython.cast(Cursor, cython.cast(cython.p_char, data))
    end: Cursor = at + len(data)
    if data.startswith(b"#version"):
        at += data.find(b"\n") + 1
    for item in items:
        if type(item) is list and len(item) == 2:
            at = _past(at, item[0], False)
            if not at or at[0] != 0x20:
                return False
            at = _past(at + 1, item[1], False)
        else:
            at = _past(at, item, False)
        if not at or (at != end and at[0] != 0x0A):
            return False
        at += at != end
    return at == end


def is_json_of(data: bytes, tokens: list) -> bool:
    """An object that numbers the tokens from 0, in order."""
    at: Cursor = cython.cast(Cursor, cython.cast(cython.p_char, data))
    end: Cursor = at + len(data)
    for id in range(len(tokens)):
        at = _past_blanks(at)
        if at[0] != (0x2C if id else 0x7B):
            return False
        at = _past_blanks(at + 1)
        if at[0] != 0x22:
            return False
        at = _past(at + 1, tokens[id], True)
        if not at or at[0] != 0x22 or at[1] != 0x3A:
            return False
        at = first = _past_blanks(at + 2)
        number: Py_ssize_t = 0
        while 0x30 <= at[0] <= 0x39 and number <= id:
            number = 10 * number + at[0] - 0x30
            at += 1
        if number != id or at == first:
            return False
    at = _past_blanks(at)
    return at[0] == 0x7D and _past_blanks(at + 1) == end


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _past_blanks(at: Cursor) -> Cursor:
    while at[0] == 0x20 or at[0] == 0x0A:
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _past(at: Cursor, token, escaped: cython.bint) -> Cursor:
    """Where the token ends, if it starts at `at` in UTF-8 or with JSON's escapes; or else NULL."""
    if type(token) is not str:
        return cython.NULL
    kind: cython.int = PyUnicode_KIND(token)
    characters: cython.p_void = PyUnicode_DATA(token)
    point: uint32_t
    for place in range(len(cython.cast(str, token))):
        point = at[0]
        at += 1
        if point >= 0xC0:
            following: cython.int = 1 + (point >= 0xE0) + (point >= 0xF0)
            point &= 0x3F >> following
            for _ in range(following):
                if at[0] & 0xC0 != 0x80:
                    return cython.NULL
                point = point << 6 | at[0] & 0x3F
                at += 1
        elif point < 0x20 or point >= 0x80 or (escaped and point == 0x22):
            return cython.NULL
        elif escaped and point == 0x5C:
            point = at[0]
            at += 1
            if point == 0x75:
                point = 0
                for _ in range(4):
                    if not (0x30 <= at[0] <= 0x39 or 0x61 <= at[0] <= 0x66):
                        return cython.NULL
                    point = point << 4 | (at[0] & 0xF) + 9 * (at[0] >> 6)
                    at += 1
            elif point != 0x22 and point != 0x5C:
                return cython.NULL
        if point != cython.cast(uint32_t, PyUnicode_READ(kind, characters, place)):
            return cython.NULL
    return at
