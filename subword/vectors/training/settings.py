"""The settings that decide what vector training computes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from subword._util.checks import check_bool, check_choice, check_float, check_int, check_seed
from subword.formats.binary import MAX_DIM
from subword.vectors.parts import COMBINES
from subword.vectors.word_rules import PUNCTUATION, WordRules

MODELS = ("skipgram", "cbow")
MAX_WINDOW = 1024
MAX_NEGATIVES = 1024


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """`train_vectors` says what each means. Threads, device and reporting are not among them.

    The defaults here are fastText's, and hold for a saved model that lacks a setting.
    """

    model: str = "skipgram"
    dim: int = 100
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negatives: int = 5
    lr: float = 0.05
    subsample: float | None = 1e-4
    noise_exponent: float = 0.5
    combine: str = "mean"
    subwords: bool = True
    max_words: int | None = None
    seed: int = 0
    ngram_min_count: int | None = None
    punctuation: str = "keep"
    lowercase: bool = False
    recenter: bool = False

    @property
    def word_rules(self) -> WordRules:
        return WordRules(self.punctuation, self.lowercase)

    @property
    def least_count(self) -> int:
        """Of a word that takes part in training."""
        is_lower = self.subwords and self.ngram_min_count is not None
        return min(self.ngram_min_count or 0, self.min_count) if is_lower else self.min_count

    def __post_init__(self) -> None:
        checked = {
            "model": check_choice("model", self.model, MODELS),
            "dim": check_int("dim", self.dim, minimum=1, maximum=MAX_DIM),
            "window": check_int("window", self.window, minimum=1, maximum=MAX_WINDOW),
            "epochs": check_int("epochs", self.epochs, minimum=1),
            "min_count": check_int("min_count", self.min_count),
            "negatives": check_int("negatives", self.negatives, minimum=1, maximum=MAX_NEGATIVES),
            "lr": check_float("lr", self.lr, above=True),
            "noise_exponent": check_float(
                "noise_exponent", self.noise_exponent, minimum=-10, maximum=10
            ),
            "combine": check_choice("combine", self.combine, COMBINES),
            "subwords": check_bool("subwords", self.subwords),
            "seed": check_seed(self.seed),
            "punctuation": check_choice("punctuation", self.punctuation, PUNCTUATION),
            "lowercase": check_bool("lowercase", self.lowercase),
            "recenter": check_bool("recenter", self.recenter),
        }
        if self.ngram_min_count is not None:
            checked["ngram_min_count"] = check_int("ngram_min_count", self.ngram_min_count)
        if self.subsample is not None:
            checked["subsample"] = check_float("subsample", self.subsample, maximum=1, above=True)
        if self.max_words is not None:
            checked["max_words"] = check_int("max_words", self.max_words, minimum=2)
        # NumPy's numbers are accepted, and stored as the plain ones that JSON can hold.
        for name, value in checked.items():
            object.__setattr__(self, name, value)


SETTING_NAMES = tuple(field.name for field in fields(TrainingSettings))


def settings_among(saved: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in saved.items() if name in SETTING_NAMES}
