"""Noise words that are never among their centre's contexts.

A word is drawn from the alias table. If it is a context, it is drawn once more, this time from a
line of weights with the contexts cut out. That gives exactly the distribution of "draw until it
is not a context", but in at most two steps, however much of the weight the contexts hold.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subword.errors import InputError
from subword.skipgram.sampling import AliasTable, noise_probabilities

#: Of a draw's 63 bits, these toss the alias table's coin, and the others pick its column.
COIN_BITS = 27
COLUMN_BITS = 63 - COIN_BITS
LINE_LENGTH = 2**40


@dataclass(frozen=True, eq=False)
class NoiseTable:
    """The noise distribution in whole numbers, so that every device draws the same words."""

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
