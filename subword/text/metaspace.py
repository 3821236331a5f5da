"""Spaces written as a mark that opens the next word, as in SentencePiece's models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from subword._kernels.base.token_lists import characters_before
from subword._kernels.encode.pipeline import CUTS, PREPENDS, Marks
from subword._util.checks import check_choice, check_text
from subword.errors import SettingError
from subword.text.split_patterns import SplitPattern, split_by_patterns

MARK = "▁"
#: In order, what keeps a mark that a text holds apart from a space. These are noncharacters.
ESCAPES = (("\ufdd0", "\ufdd0\ufdd2"), (MARK, "\ufdd0\ufdd1"))


@dataclass(frozen=True)
class Metaspace:
    """What is done to each word that the rule gives. First its spaces become marks."""

    mark: str = MARK
    #: Whether a word that does not start with a mark gets one: "always", "never", or only the
    #: "first", at the very start of a text.
    prepend: str = "never"
    #: It is then cut before marks: into "words"; at "seams", which no token spans and which start
    #: no new word; or with "none", nowhere.
    cut: str = "words"
    #: No cut follows one of these characters.
    joined: str = ""
    #: These cut up the parts.
    patterns: tuple[SplitPattern, ...] = ()

    def __post_init__(self) -> None:
        if len(check_text("the mark for a space", self.mark)) != 1:
            raise SettingError(f"the mark for a space must be one character, not {self.mark!r}")
        check_choice("prepend", self.prepend, PREPENDS)
        check_choice("cut", self.cut, CUTS)
        check_text("joined", self.joined)

    def compile(self) -> Marks:
        patterns = partial(split_by_patterns, self.patterns) if self.patterns else None
        return Marks(self.mark, self.prepend, self.cut, self.joined, patterns)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Metaspace:
        patterns = tuple(SplitPattern(**pattern) for pattern in record["patterns"])
        return cls(**{**record, "patterns": patterns})


def joined_in(pieces: Iterable[str], mark: str = MARK) -> str:
    """The characters that some piece has before a mark. After any other, no piece spans a cut.

    >>> joined_in(["▁a", "▁▁", ">▁<"])
    '>▁'
    """
    return "".join(sorted(characters_before(pieces, mark)))


def escape(text: str) -> str:
    for plain, escaped in ESCAPES:
        text = text.replace(plain, escaped)
    return text


def unescape(text: str) -> str:
    for plain, escaped in reversed(ESCAPES):
        text = text.replace(escaped, plain)
    return text
