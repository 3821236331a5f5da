"""Training options. Each is declared, given its default and checked in one place."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from subword._checks import check_bool, check_choice, check_int, check_text, check_texts
from subword.errors import SettingError
from subword.split_patterns import user_pattern
from subword.splitting import Splitting
from subword.tokenizers.spelling import Spelling
from subword.vocab import MAX_SIZE, is_slot_name

SEGMENTATIONS = ("merge-order", "longest-match")
NAMED_PATTERNS = ("gpt2", "cl100k", "o200k")
BERT_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
MAX_NGRAM = 64
MAX_BUCKETS = 2**30


class Options(ABC):
    #: Training takes each for a border between texts, and learns nothing of it.
    special_tokens: Sequence[str]

    @abstractmethod
    def splitting(self) -> Splitting: ...


@dataclass(frozen=True, kw_only=True)
class MergeOptions(Options):
    vocab_size: int | None = None
    merges: int | None = None
    min_frequency: int = 2
    tie_break: str = "first-seen"
    special_tokens: Sequence[str] = ()
    unused: int = 0
    on_merge: Callable[[Any], object] | None = None

    def __post_init__(self) -> None:
        if self.vocab_size is not None and self.merges is not None:
            raise SettingError("give vocab_size or merges, not both: each fixes the other")
        for name in ("vocab_size", "merges"):
            if getattr(self, name) is not None:
                check_int(name, getattr(self, name))
        check_int("min_frequency", self.min_frequency, maximum=2**63 - 1)
        check_choice("tie_break", self.tie_break, ("first-seen", "lowest-id"))
        check_int("unused", self.unused, maximum=MAX_SIZE // 32)
        specials = check_texts("special_tokens", self.special_tokens)
        if len(set(specials)) < len(specials) or not all(specials):
            raise SettingError("special_tokens must differ from each other, and none be empty")
        if any(map(is_slot_name, specials)):
            raise SettingError("[unusedN] can't be a special token; ask for slots with `unused`")
        if self.on_merge is not None and not callable(self.on_merge):
            raise TypeError("on_merge must be a function")


@dataclass(frozen=True, kw_only=True)
class CharacterMergeOptions(MergeOptions):
    alphabet: str | None = None
    max_alphabet: int | None = None
    lowercase: bool = False
    normalization: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alphabet is not None:
            check_text("alphabet", self.alphabet)
        if self.max_alphabet is not None:
            smallest = max(1, len(set(self.alphabet or "")))
            check_int("max_alphabet", self.max_alphabet, minimum=smallest)


@dataclass(frozen=True, kw_only=True)
class BPEOptions(CharacterMergeOptions):
    special_tokens: Sequence[str] = ("[PAD]", "[UNK]")
    end_of_word: str | None = "_"
    byte_fallback: bool = False
    segmentation: str = "merge-order"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end_of_word == "":
            object.__setattr__(self, "end_of_word", None)
        Spelling(self.end_of_word)
        check_bool("byte_fallback", self.byte_fallback)
        check_choice("segmentation", self.segmentation, SEGMENTATIONS)

    def splitting(self) -> Splitting:
        return Splitting(normalization=self.normalization, lowercase=self.lowercase)


@dataclass(frozen=True, kw_only=True)
class WordPieceOptions(CharacterMergeOptions):
    special_tokens: Sequence[str] = BERT_SPECIAL_TOKENS
    unused: int = 100
    strip_accents: bool = False
    score: str = "frequency"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("score", self.score, ("frequency", "likelihood"))

    def splitting(self) -> Splitting:
        return Splitting(
            "bert",
            normalization=self.normalization,
            clean=True,
            ideographs=True,
            strip_accents=self.strip_accents,
            lowercase=self.lowercase,
        )


@dataclass(frozen=True, kw_only=True)
class ByteBPEOptions(MergeOptions):
    pattern: str = "gpt2"

    def splitting(self) -> Splitting:
        if check_text("pattern", self.pattern) in NAMED_PATTERNS:
            return Splitting(self.pattern)
        if not self.pattern or self.pattern.replace("-", "_").isidentifier():
            # A bare name is a valid expression, but is surely a misspelt one of ours.
            raise SettingError(
                f"pattern must be 'gpt2', 'cl100k', 'o200k' or a regular expression, "
                f"not {self.pattern!r}"
            )
        return Splitting("none", patterns=(user_pattern(self.pattern),))


@dataclass(frozen=True, kw_only=True)
class CharNGramOptions(Options):
    min_n: int = 3
    max_n: int = 6
    min_count: int = 1
    buckets: int | None = None
    lowercase: bool = False
    normalization: str | None = None

    def __post_init__(self) -> None:
        check_int("min_count", self.min_count, maximum=2**63 - 1)
        # fastText turns n-grams off with a longest length of 0, and then needs no buckets.
        used = int(check_int("max_n", self.max_n, maximum=MAX_NGRAM) > 0)
        check_int("min_n", self.min_n, minimum=used, maximum=MAX_NGRAM)
        if used and self.min_n > self.max_n:
            raise SettingError(f"min_n ({self.min_n}) must not be above max_n ({self.max_n})")
        if self.buckets is not None:
            check_int("buckets", self.buckets, minimum=used, maximum=MAX_BUCKETS)

        specials = ("[PAD]", "[UNK]") if self.buckets is None else ()
        object.__setattr__(self, "special_tokens", specials)

    def splitting(self) -> Splitting:
        rule = "whitespace" if self.buckets is None else "fasttext"
        return Splitting(rule, normalization=self.normalization, lowercase=self.lowercase)
