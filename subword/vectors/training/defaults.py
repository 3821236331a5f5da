"""The settings that follow the text. `python -m benchmarks.vector_defaults` scores the rules."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from subword.skipgram.sampling import keep_probabilities

#: From this many words on, the text can afford smaller steps, wider windows and longer n-grams.
#: Below it, the words that are too rare to be listed have much to teach the n-grams.
LARGE_TEXT = 4_000_000
# Where words are shorter than this, as in Korean or Arabic, three letters are a stem.
_LONG_WORD = 6


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Less those that are left to the text. `subsample=None` is a setting: it keeps every word."""
    return {
        name: value
        for name, value in options.items()
        if not (value is None and name in _NONE_IS_OPEN)
        and not (name == "subsample" and isinstance(value, str) and value == "auto")
    }


_NONE_IS_OPEN = ("epochs", "lr", "window", "min_count", "ngram_min_count", "min_n")
OPEN_SETTINGS = (*_NONE_IS_OPEN, "subsample")


def settings_for(counts: np.ndarray, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, and the rest of what follows the text. `counts` are those of all its words.

    >>> chosen = settings_for(np.full(10_000, 100), {})
    >>> chosen["epochs"], chosen["subsample"]
    (12, 0.0001)
    """
    total = int(counts.sum())
    chosen: dict[str, Any] = {
        "epochs": min(50, max(5, round(12 * (total / 1e6) ** -0.25))),
        "subsample": _subsample(counts[counts >= given.get("min_count", 5)], total),
    }
    if total >= LARGE_TEXT and given.get("model", "skipgram") == "skipgram":
        chosen |= {"lr": 0.035, "window": 6}
    if total < LARGE_TEXT and "min_count" not in given and given.get("subwords", True):
        chosen["ngram_min_count"] = 2
    return chosen | dict(given)


def shortest_ngram(words: Iterable[str], total: int, max_n: int) -> int:
    is_long = total >= LARGE_TEXT and np.mean(list(map(len, words))) >= _LONG_WORD
    return 4 if is_long and max_n > 4 else 3


def _subsample(counts: np.ndarray, total: int) -> float | None:
    threshold = max(1e-4, float(f"{100 / total:.2g}"))
    # Where the words are few, all of them are common, and little would be left to learn from.
    while threshold < 0.1:
        kept = keep_probabilities(counts, threshold, rule="fasttext", total=total) @ counts
        if kept >= counts.sum() / 3:
            return threshold
        threshold *= 2
    return None
