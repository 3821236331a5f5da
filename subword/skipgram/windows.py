"""From a block of the corpus to shuffled centres with their windows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from subword._kernels.skipgram import batches as kernel
from subword.skipgram.blocks import WORD_ID
from subword.skipgram.randomness import Array, derive_key

#: A word is kept when this many random bits, as a number, fall below its entry in the keep table.
KEEP_BITS = 32
#: To shuffle positions, they are sorted under random high bits, which is quicker than an argsort.
POSITION = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Centers:
    """Centre `i` is `words[positions[i]]`, and its contexts are the `lefts[i]` words before it
    and the `rights[i]` words after it. Its noise is drawn with `keys[i]`.
    """

    words: Array
    positions: Array
    lefts: Array
    rights: Array
    keys: Array

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | Array) -> Centers:
        return Centers(
            self.words, self.positions[rows], self.lefts[rows], self.rights[rows], self.keys[rows]
        )


def draw_centers(block: np.ndarray, keep: np.ndarray, radii: range, key: int) -> Centers:
    """Subsample a block, shuffle the words that have a neighbour left, and draw their radii."""
    words, positions = _ranked_centers(block, keep, key)
    positions.sort()
    positions &= POSITION
    lefts, rights, keys = np.empty((3, len(positions)), np.int64)
    key = derive_key(key, "centers")
    kernel.lay_windows(words, positions, key, radii[0], radii[-1], lefts, rights, keys)
    return Centers(words & WORD_ID, positions, lefts, rights, keys)


def count_centers(block: np.ndarray, keep: np.ndarray, key: int) -> int:
    """How many centres `draw_centers` gives."""
    return len(_ranked_centers(block, keep, key)[1])


def _ranked_centers(block: np.ndarray, keep: np.ndarray, key: int) -> tuple[np.ndarray, np.ndarray]:
    words = np.empty(len(block) + 1, np.int32)
    words = words[: kernel.subsample(block, keep, derive_key(key, "keep"), words) + 1]
    ranked = np.empty(len(words), np.int64)
    return words, ranked[: kernel.rank_centers(words, derive_key(key, "order"), ranked)]
