"""Finds the places in UTF-8 at which `Splitting` lets a long text be cut in two.

Each `*_cut` function returns the last such place in `data[start:]`, or 0 if there is none.
"""

import re
from collections.abc import Callable
from typing import TypeAlias

FindCut: TypeAlias = Callable[[bytes, int], int]

# Unicode's White_Space in UTF-8, by length, since a look-behind must have one width.
_WHITESPACE = (
    rb"[\t-\r ]",
    rb"\xc2[\x85\xa0]",
    rb"(?:\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80)",
)
_NOT_AFTER_WHITESPACE = b"".join(b"(?<!%s.)" % form for form in _WHITESPACE)
# Byte-level patterns join runs of whitespace, and o200k joins a slash to the line end before it.
_NOT_BEFORE_WHITESPACE = b"(?=...)(?!/|%s)" % b"|".join(_WHITESPACE)
_LAST_LONE_LINE_END = re.compile(rb"(?s).*\n" + _NOT_AFTER_WHITESPACE + _NOT_BEFORE_WHITESPACE)
_LAST_SPACE_AFTER_WORD = re.compile(rb"(?s).* " + _NOT_AFTER_WHITESPACE)


def safe_cut(data: bytes, start: int) -> int:
    """After a line end between two words, or else before a space that follows a word.

    >>> safe_cut(b"a b\\ncde fg", 0), safe_cut(b"a b\\n\\ncde fg", 0)
    (4, 8)
    """
    # Only the tail at first: in text with blank lines or indents, no line end qualifies.
    if match := _LAST_LONE_LINE_END.match(data, max(start, len(data) - (1 << 16))):
        return match.end()
    if cut := _space_cut(data, start):
        return cut
    match = _LAST_LONE_LINE_END.match(data, start)
    return match.end() if match else 0


def line_cut(data: bytes, start: int) -> int:
    return data.rfind(b"\n", start) + 1


def line_or_space_cut(data: bytes, start: int) -> int:
    return line_cut(data, start) or _space_cut(data, start)


def _space_cut(data: bytes, start: int) -> int:
    match = _LAST_SPACE_AFTER_WORD.match(data, start)
    return match.end() - 1 if match else 0


def any_gap_cut(data: bytes, start: int) -> int:
    return line_cut(data, start) or max(data.rfind(b" ", start), data.rfind(b"\t", start), 0)
