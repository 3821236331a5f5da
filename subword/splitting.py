"""How a text is normalised and split into words: all that happens before a model sees it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from subword._checks import check_bool, check_choice, check_text
from subword._kernels.added_tokens import TokenFinder
from subword._kernels.normalizer import Normalizer
from subword._kernels.pipeline import Rules, split_words
from subword._kernels.splitter import RULES
from subword.added_tokens import AddedToken
from subword.split_patterns import SplitPattern, split_by_patterns

NORMALIZATIONS = (None, "NFC", "NFD", "NFKC", "NFKD")


@dataclass(frozen=True)
class Splitting:
    """The steps, in the order in which they run.

    >>> Splitting("bert", lowercase=True).words("Don't stop")
    ['don', "'", 't', 'stop']
    """

    #: Where words end. "whitespace": at Unicode White_Space. "fasttext": at ASCII whitespace and
    #: NUL. "spaces": at space, CR and LF. "bert": at whitespace and around punctuation. "gpt2",
    #: "cl100k" and "o200k": those patterns, which keep every character. "none": nowhere.
    rule: str = "whitespace"
    normalization: str | None = None
    #: Delete control characters, and turn whitespace into plain spaces.
    clean: bool = False
    #: Put spaces around each CJK ideograph.
    ideographs: bool = False
    strip_accents: bool = False
    lowercase: bool = False
    #: Each cuts up the pieces left by the one before; `rule` then splits what remains.
    patterns: tuple[SplitPattern, ...] = ()
    #: Put a space before each piece that lacks one, just before `rule` runs.
    prefix_space: bool = False

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)
        check_choice("normalization", self.normalization, NORMALIZATIONS)
        for name in ("clean", "ideographs", "strip_accents", "lowercase", "prefix_space"):
            check_bool(name, getattr(self, name))

    def normalize(self, text: str) -> str:
        return self._normalizer().normalize(check_text("text", text))

    def words(self, text: str) -> list[str]:
        return split_words(self.compile(), check_text("text", text))

    def compile(self, added: Iterable[AddedToken] = ()) -> Rules:
        """These steps as the kernels take them, with the tokens to cut out first."""
        added = tuple(added)
        normalizer = self._normalizer()
        raw = [(token.text, token) for token in added if not token.normalized]
        normal = [(normalizer.normalize(token.text), token) for token in added if token.normalized]
        return Rules(
            normalizer,
            self.rule,
            partial(split_by_patterns, self.patterns) if self.patterns else None,
            self.prefix_space,
            TokenFinder(raw),
            TokenFinder(normal),
        )

    def to_record(self) -> dict[str, Any]:
        return {**asdict(self), "patterns": [asdict(pattern) for pattern in self.patterns]}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Splitting:
        patterns = tuple(SplitPattern(**pattern) for pattern in record["patterns"])
        return cls(**{**record, "patterns": patterns})

    def _normalizer(self) -> Normalizer:
        return Normalizer(
            self.normalization, self.clean, self.ideographs, self.strip_accents, self.lowercase
        )
