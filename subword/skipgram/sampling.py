"""Which occurrences are kept, and which words are drawn as noise.

The batches and the vector trainers share these tables.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subword._util.checks import check_choice, check_float
from subword.errors import InputError, warn

RULES = ("book", "fasttext")
#: Of a draw's 63 bits, these toss the alias table's coin, and the others pick its column.
COIN_BITS = 27
COLUMN_BITS = 63 - COIN_BITS
LINE_LENGTH = 2**40


def keep_probabilities(
    counts: ArrayLike, threshold: float | None, *, rule: str = "book", total: int | None = None
) -> np.ndarray:
    """For each word, the chance that an occurrence survives subsampling.

    With f the word's share of `total` (by default, of all the counts) and t the threshold, that
    is sqrt(t/f) in the book and sqrt(t/f) + t/f in fastText, and at most 1. None keeps everything.

    >>> keep_probabilities([96, 4], 0.24).tolist()
    [0.5, 1.0]
    """
    check_choice("rule", rule, RULES)
    seen = np.asarray(counts, dtype=np.float64)
    if threshold is None:
        return np.ones(len(seen))
    threshold = check_float("subsample", threshold, maximum=1.0, above=True)
    common = threshold * (seen.sum() if total is None else total)
    ratios = np.divide(common, seen, out=np.ones(len(seen)), where=seen > 0)
    return np.minimum(1.0, np.sqrt(ratios) + (ratios if rule == "fasttext" else 0.0))


def warn_if_few_are_kept(counts: np.ndarray, keep: np.ndarray, option: str) -> None:
    """A threshold that suits a large corpus leaves little of a small one, where no word is rare."""
    total, kept = int(counts.sum()), float(keep @ counts)
    if kept < total / 10 or kept < min(total / 3, 5000):
        warn(
            f"subsampling throws away {1 - kept / total:.0%} of this corpus's {total:,} words; "
            f"for so small a vocabulary, raise `{option}` or set it to None"
        )


def noise_probabilities(counts: ArrayLike, exponent: float) -> np.ndarray:
    """Each word's chance to be drawn, in proportion to count**exponent. A count of 0 never is.

    >>> noise_probabilities([0, 1, 9], 0.5).tolist()
    [0.0, 0.25, 0.75]
    """
    exponent = check_float("noise_exponent", exponent, minimum=-10.0, maximum=10.0)
    seen = np.asarray(counts, dtype=np.float64)
    if not (seen > 0).any():
        raise InputError("no word has a count, so none can be drawn as noise; give word counts")
    weights = np.power(seen, exponent, out=np.zeros(len(seen)), where=seen > 0)
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class AliasTable:
    """Walker's way to draw from any distribution in constant time.

    Pick a column `i` uniformly, and `u` uniformly in [0, 1). The draw is `i` if `u < accept[i]`,
    and `alias[i]` otherwise.
    """

    accept: np.ndarray  # float64
    alias: np.ndarray  # int32

    @classmethod
    def from_probabilities(cls, probabilities: ArrayLike) -> AliasTable:
        """Level the columns in one sweep: the tall ones, in turn, fill up the short ones.

        A tall column that has given too much is itself filled up by the next. Running totals of
        what is lacking and of what is spare show who gives to whom, with no loop.
        """
        heights = np.asarray(probabilities, dtype=np.float64)
        heights = heights * (len(heights) / heights.sum())
        # Rounding can leave every column a hair below 1.
        is_tall = heights >= min(1.0, heights.max())
        short, tall = np.flatnonzero(~is_tall), np.flatnonzero(is_tall)
        lacking = np.concatenate([[0.0], np.cumsum(1.0 - heights[short])])
        spare = np.cumsum(heights[tall[:-1]] - 1.0)

        accept = np.minimum(heights, 1.0)
        alias = np.arange(len(heights), dtype=np.int32)
        alias[short] = tall[np.searchsorted(spare, lacking[:-1], side="right")]
        given = lacking[np.minimum(np.searchsorted(lacking, spare), len(short))]
        accept[tall[:-1]] = np.clip(1.0 - (given - spare), 0.0, 1.0)
        alias[tall[:-1]] = tall[1:]
        return cls(accept, alias)

    def draw(self, generator: np.random.Generator, size: int | tuple[int, ...]) -> np.ndarray:
        """An int32 array of independent draws."""
        columns = generator.integers(len(self.alias), size=size, dtype=np.int32)
        return np.where(generator.random(size) < self.accept[columns], columns, self.alias[columns])


@dataclass(frozen=True, eq=False)
class NoiseTable:
    """The noise distribution in whole numbers, so that every device draws the same words.

    A word is drawn from the alias table. If it is one of its centre's contexts, it is drawn once
    more, from a line of weights with the contexts cut out. That is exactly "draw until it is not
    a context", but in at most two steps, however much of the weight the contexts hold.
    """

    #: int32 [words, 2]: the coin below which a column gives its own word, and the other word.
    columns: np.ndarray
    #: int64 [words + 1]: word `i` owns the stretch of the line from `bounds[i]` to `bounds[i + 1]`.
    bounds: np.ndarray

    @classmethod
    def from_counts(cls, counts: ArrayLike, exponent: float) -> NoiseTable:
        probabilities = noise_probabilities(counts, exponent)
        table = AliasTable.from_probabilities(probabilities)
        coins = np.rint(table.accept * 2**COIN_BITS).astype(np.int32)
        weights = np.ceil(probabilities * LINE_LENGTH).astype(np.int64)
        return cls(np.stack([coins, table.alias], 1), np.concatenate([[0], np.cumsum(weights)]))


def no_noise_left() -> InputError:
    return InputError(
        "a centre's contexts cover the whole vocabulary, so no word is left to draw as noise; "
        "use more text, a lower min_count or a smaller window"
    )
