"""How a token between spaces becomes words: its case, and the punctuation at its edges."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from subword._util.checks import check_bool, check_choice

PUNCTUATION = ("split", "keep")

# Unicode calls these punctuation, but they are spelling: __init__, C#, @name, R&, 50%, and/.
_SPELLING = "_#@%&/\\"
# Marks that some words own: Mr., 's, .NET, -LRB-, [UNK].
_DOUBTFUL = ".'’-[]"
# A word owns such a mark if it has it at least this often.
_OWNING_SHARE = 0.8
# A longer word that always has a full stop is not an abbreviation, but always ends its sentence.
_LONGEST_ABBREVIATION = 5
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
# No-break spaces and their kin, and the invisible marks that web pages leave between words.
_PIECES = re.compile(r"[^\s\u200b\u200e\u200f\ufeff]+")
_OPENERS = {")": "(", "]": "[", "}": "{"}


@dataclass(frozen=True)
class WordRules:
    """The defaults are fastText's, and leave every token as it is.

    >>> WordRules("split").words('("C++",', lambda word: False)
    ['(', '"', 'C++', '"', ',']
    >>> WordRules("split", lowercase=True).words("Mr.,", {"mr."}.__contains__)
    ['mr.', ',']
    """

    punctuation: str = "keep"
    lowercase: bool = False

    def __post_init__(self) -> None:
        check_choice("punctuation", self.punctuation, PUNCTUATION)
        check_bool("lowercase", self.lowercase)

    @property
    def changes_words(self) -> bool:
        return self.lowercase or self.punctuation == "split"

    def fold(self, token: str) -> str:
        return token.lower() if self.lowercase else token

    def may_change(self, token: str) -> bool:
        is_plain = self.punctuation == "keep" or (_is_bare(token) and token.isprintable())
        return not is_plain or self.fold(token) != token

    def word(self, token: str, is_known: Callable[[str], bool]) -> str:
        """The token less the marks that are set apart."""
        pieces = self._pieces(token, is_known)
        return self._cut(pieces[0] if len(pieces) == 1 else token, is_known)[1]

    def words(self, token: str, is_known: Callable[[str], bool]) -> list[str]:
        """That word among its marks. A run of one mark, such as `...`, stays together."""
        words: list[str] = []
        for piece in self._pieces(token, is_known):
            before, word, after = self._cut(piece, is_known)
            words += [*_runs(before), word, *_runs(after)] if before or after else [word]
        return words

    def _pieces(self, token: str, is_known: Callable[[str], bool]) -> list[str]:
        is_whole = self.punctuation == "keep" or token.isprintable() or is_known(token)
        return [token] if is_whole else _PIECES.findall(token)

    def _cut(self, token: str, is_known: Callable[[str], bool]) -> tuple[str, str, str]:
        token = self.fold(token)
        if self.punctuation == "keep" or _is_bare(token) or is_known(token):
            return "", token, ""
        start, end = _core(token)
        first, last = _with_doubtful(token, start, end)
        if (first, last) != (start, end) and is_known(token[first:last]):
            start, end = first, last
        return token[:start], token[start:end], token[end:]


def marked_words(counts: Iterable[tuple[str, int]], min_count: int) -> dict[str, str]:
    """The words that nearly always have a doubtful mark, each with its spelling without.

    >>> marked_words({"Mr.": 8, "(Mr.": 1, "Mr": 1, "end.": 5, "end": 5}.items(), 5)
    {'Mr.': 'Mr'}
    """
    by_core: dict[str, int] = defaultdict(int)
    by_form: dict[tuple[str, str], int] = defaultdict(int)
    pieces = (
        (piece, count)
        for token, count in counts
        for piece in ([token] if token.isprintable() else _PIECES.findall(token))
    )
    for token, count in pieces:
        if _is_bare(token):
            by_core[token] += count
            continue
        start, end = _core(token)
        first, last = _with_doubtful(token, start, end)
        by_core[token[start:end]] += count
        if (first, last) != (start, end):
            by_form[token[first:last], token[start:end]] += count
    return {
        form: core
        for (form, core), count in by_form.items()
        if count >= max(min_count, _OWNING_SHARE * by_core[core])
        and not (form.endswith(".") and len(core) > _LONGEST_ABBREVIATION)
    }


def _is_bare(token: str) -> bool:
    return not token or (token[0].isalnum() and token[-1].isalnum())


@cache
def _is_mark(character: str) -> bool:
    is_punctuation = unicodedata.category(character)[0] == "P" or character == "`"
    return is_punctuation and character not in _SPELLING


def _core(token: str) -> tuple[int, int]:
    """Where the word lies between its marks. A token that is all marks is one word."""
    start, end = 0, len(token)
    while start < end and _is_mark(token[start]):
        start += 1
    if start == end:
        return 0, end
    while _is_mark(token[end - 1]):
        end -= 1
    if start and token[start].isdecimal() and token[:start].strip('(["') in ("-", ".", "-."):
        start = len(token[:start].rstrip("-."))  # -5 and .5
    if token[end : end + 1] == "." and _INITIALS.fullmatch(token, start, end):
        return start, end + 1  # U.S.
    closing = token[end : end + 1]
    if closing in _OPENERS:
        core = token[start:end]
        end += core.count(_OPENERS[closing]) > core.count(closing)  # f(x)
    return start, end


def _with_doubtful(token: str, start: int, end: int) -> tuple[int, int]:
    return len(token[:start].rstrip(_DOUBTFUL)), len(token) - len(token[end:].lstrip(_DOUBTFUL))


def _runs(marks: str) -> list[str]:
    return ["".join(run) for _, run in groupby(marks)] if len(marks) > 1 else list(marks)
