"""Training options. Each is declared, given its default and checked in one place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from subword._util.checks import check_choice, check_int, check_text, check_texts
from subword.errors import SettingError
from subword.text.splitting import Splitting
from subword.vocab import MAX_SIZE, is_slot_name


class Options:
    #: Training takes each for a border between texts, and learns nothing of it.
    special_tokens: Sequence[str]

    def splitting(self) -> Splitting:
        """How words are counted."""
        raise NotImplementedError

    def final_splitting(self) -> Splitting:
        """How the trained model splits."""
        return self.splitting()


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
