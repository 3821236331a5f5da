"""How a token between spaces becomes words: its case, and the punctuation at its edges."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from subword._kernels.text import punctuation as kernel
from subword._util.checks import check_bool, check_choice

PUNCTUATION = ("split", "keep")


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
        is_plain = self.punctuation == "keep" or kernel.is_plain(token)
        return not is_plain or self.fold(token) != token

    def word(self, token: str, is_known: Callable[[str], bool]) -> str:
        """The token less the marks that are set apart."""
        if self.punctuation == "keep":
            return self.fold(token)
        word: str = kernel.word(token, self.lowercase, is_known)
        return word

    def words(self, token: str, is_known: Callable[[str], bool]) -> list[str]:
        """That word among its marks. A run of one mark, such as `...`, stays together."""
        if self.punctuation == "keep":
            return [self.fold(token)]
        words: list[str] = kernel.words(token, self.lowercase, is_known)
        return words
