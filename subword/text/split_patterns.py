"""Splitting by a user's own regular expression, through the `regex` module."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from subword._util.checks import check_choice, check_text
from subword.errors import InputError, SettingError
from subword.text.pattern_sets import MAX_LENGTH

if TYPE_CHECKING:
    import regex

#: What is kept: the matches, the gaps between them, or both as pieces of their own.
KEEP = ("both", "matches", "gaps")
#: Or all is kept, and a piece of the first kind joins the one before it, or the one after it.
JOINING = ("match-back", "gap-back", "match-on", "gap-on", "runs")
#: `regex` unrolls counted repeats when it compiles them, so nested ones multiply in size.
MAX_UNROLLED = 1_000_000
#: A pattern gets this long for a text, which is a hundred times what a sound one needs.
BASE_SECONDS, SECONDS_PER_CHARACTER = 2.0, 2e-5

_LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
#: The rules that other tools know only as a regular expression, as their models spell it.
SPELLED_OUT = {"llama3": _LLAMA3, "qwen2": _LLAMA3.replace("{1,3}", "")}


@dataclass(frozen=True)
class SplitPattern:
    pattern: str
    keep: str = "both"

    def __post_init__(self) -> None:
        check_choice("keep", self.keep, KEEP + JOINING)
        _compile(check_text("pattern", self.pattern))

    def pieces(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each piece that is kept; some may be empty."""
        return self._joined(text) if self.keep in JOINING else self._pieces(text, self.keep)

    def matches(self, text: str) -> Iterator[tuple[int, int]]:
        """As Hugging Face finds them: with no empty one just after another."""
        last_end = -1
        for start, end in self._pieces(text, "matches"):
            if end != last_end:
                yield start, end
            last_end = end

    def _joined(self, text: str) -> Iterator[tuple[int, int]]:
        """With "runs", matches that touch are one piece."""
        starts, position = [], 0
        for start, end in self.matches(text):
            starts += [(position, "gap")] * (start > position) + [(start, "match")]
            position = end
        starts += [(position, "gap")] * (position < len(text))
        kind, _, way = self.keep.partition("-")
        cuts = [0]
        for (_, before), (start, after) in pairwise(starts):
            joiner = after if way == "back" else before
            if (before != after) if kind == "runs" else (before == after or joiner != kind):
                cuts.append(start)
        return pairwise([*cuts, len(text)])

    def _pieces(self, text: str, keep: str) -> Iterator[tuple[int, int]]:
        seconds = BASE_SECONDS + SECONDS_PER_CHARACTER * len(text)
        matches, gaps, position = keep != "gaps", keep != "matches", 0
        try:
            for match in _compile(self.pattern).finditer(text, timeout=seconds):
                start, end = match.span()
                if gaps and start > position:
                    yield position, start
                if matches:
                    yield start, end
                position = end
        except (TimeoutError, MemoryError):
            raise InputError(
                f"the split pattern {self.pattern[:60]!r} backtracks without end on a text of "
                f"{len(text):,} characters; use a pattern without nested repeats"
            ) from None
        if gaps:
            yield position, len(text)


def user_pattern(text: str) -> SplitPattern:
    """A pattern that a user gives, which means what it does in tiktoken."""
    from subword.text.tiktoken_patterns import from_tiktoken

    too_long = len(check_text("pattern", text)) > MAX_LENGTH
    return SplitPattern(text if too_long else from_tiktoken(text))


def check_covers(pattern: SplitPattern, texts: Iterable[str]) -> None:
    """Refuse to train on text that lies between matches, where merges would run across words.

    `texts` may be the pieces that the pattern gave: a gap is still a gap when it is split again.
    """
    gaps = SplitPattern(pattern.pattern, "gaps")
    for text in texts:
        for start, end in gaps.pieces(text):
            if end > start:
                raise SettingError(
                    f"the split pattern leaves text unmatched, such as {text[start:end][:40]!r}; "
                    r"pattern= (--pattern) must match every character, so add rules such as "
                    r"|\w+|\s+|[^\w\s]+ to its end"
                )


def split_by_patterns(patterns: Iterable[SplitPattern], text: str) -> list[tuple[int, int]]:
    """The pieces left by all the patterns: in order, apart, inside the text and never empty."""
    pieces = [(0, len(text))]
    for pattern in patterns:
        pieces = [
            (offset + start, offset + end)
            for offset, stop in pieces
            for start, end in pattern.pieces(text[offset:stop])
            if end > start
        ]
    return pieces


@lru_cache(maxsize=64)
def _compile(pattern: str) -> regex.Pattern[str]:
    import regex

    repeats = re.findall(r"(?<!\\[xu])\{\s*([0-9][0-9\s]*)", pattern[:MAX_LENGTH])
    unrolled = math.prod(max(1, int("".join(digits.split())[:20])) for digits in repeats)
    if len(pattern) > MAX_LENGTH or unrolled > MAX_UNROLLED:
        raise SettingError(
            f"the split pattern is too large: the limit is {MAX_LENGTH:,} characters, and "
            f"{MAX_UNROLLED:,} for the product of its counted repeats"
        )
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise SettingError(f"the split pattern {pattern[:60]!r} is not valid: {error}") from None
    if compiled.flags & regex.REVERSE:
        raise SettingError("a split pattern can't search backwards; remove its (?r) flag")
    return compiled
