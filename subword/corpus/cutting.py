"""Where a long text can be cut in two without changing its words.

Each `*_cut` function returns the last such place in `data[start:]`, or 0 if there is none.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from subword.errors import InputError

FindCut: TypeAlias = Callable[[bytes, int], int]

#: After so many bytes with no safe cut, any line end or tab will do.
MAX_UNCUT = 16 << 20
#: The longest stretch that is held in memory for want of any place to cut it.
MAX_UNBROKEN = 1 << 30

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


def _any_gap_cut(data: bytes, start: int) -> int:
    return line_cut(data, start) or max(data.rfind(b" ", start), data.rfind(b"\t", start), 0)


def cut_up(
    blocks: Iterable[bytes], size: int, find_cut: FindCut, name: str, *, promptly: bool = False
) -> Iterator[tuple[bytes, bool]]:
    """The same bytes in pieces of about `size`, each with whether its last line goes on.

    With `promptly`, whole lines are passed on as soon as they have come.
    """
    earlier: list[bytes] = []
    held = 0
    for block in blocks:
        held += len(block)
        # Only the latest block is searched, so that bytes are copied once; small ones are joined.
        if earlier and len(earlier[-1]) < 4096:
            block = earlier.pop() + block
        cut = line_cut(block, 0) if promptly else 0
        if not cut and held >= size:
            # A cut is judged by the character before it, which must be in the block.
            cut = find_cut(block, 3 if earlier else 0)
            if not cut and held > MAX_UNCUT and find_cut is not line_cut:
                cut = _any_gap_cut(block, 0)
        if cut:
            yield b"".join([*earlier, memoryview(block)[:cut]]), block[cut - 1] != ord("\n")
            earlier, block = [], block[cut:]
            held = len(block)
        elif held > MAX_UNBROKEN:
            raise InputError(
                f"{name} runs on for over {MAX_UNBROKEN >> 20:,} MB with no break; "
                "check that it is text, and break it into lines"
            )
        earlier.append(block)
    if held:
        yield b"".join(earlier), False
