"""From a block of the corpus to shuffled centres, in operations that NumPy and PyTorch share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

from subword.skipgram.blocks import IN_MARGIN, STARTS_SENTENCE, WORD_ID
from subword.skipgram.randomness import Array, derive_key, random_bits

#: A word is kept when this many random bits, as a number, fall below its entry in the keep table.
KEEP_BITS = 32
_POSITION = 2**31 - 1


class Arrays(Protocol):
    """An array library, and the few operations that the two spell differently."""

    xp: Any

    def arange(self, start: int, stop: int, step: int = 1) -> Array: ...
    def sort(self, values: Array) -> Array: ...
    def repeat(self, values: Array, counts: Array, total: int) -> Array: ...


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


def draw_centers(
    arrays: Arrays, block: Array, keep: Array, window: int, key: int, *, widest: bool = False
) -> Centers:
    """Subsample a block, shuffle the words that have a neighbour left, and draw their radii."""
    xp = arrays.xp
    words, is_center, starts, stops = _subsample(arrays, block, keep, key)
    positions = xp.where(is_center)[0]
    # Sorting random high bits carries the positions along, and is quicker than an argsort.
    ranks = random_bits(derive_key(key, "order"), positions) & ~_POSITION
    positions = arrays.sort(ranks | positions) & _POSITION
    keys = random_bits(derive_key(key, "centers"), positions)
    radii = xp.full_like(keys, window) if widest else 1 + (((keys >> 31) * window) >> 32)
    lefts = xp.minimum(radii, positions - starts[positions])
    rights = xp.minimum(radii, stops[positions] - 1 - positions)
    return Centers(words, positions, lefts, rights, keys)


def count_centers(arrays: Arrays, block: Array, keep: Array, key: int) -> int:
    """How many centres `draw_centers` gives."""
    return int(_subsample(arrays, block, keep, key)[1].sum())


def join_centers(arrays: Arrays, few: Centers, many: Centers, window: int) -> Centers:
    """The centres of both, in order. Of the words of `few`, only their windows are carried over."""
    xp = arrays.xp
    around = few.positions[:, None] + arrays.arange(-window, window + 1)
    carried = few.words[around.clip(0, len(few.words) - 1)].reshape(-1)
    positions = arrays.arange(0, len(few)) * (2 * window + 1) + window
    return Centers(
        xp.concatenate([carried, many.words]),
        xp.concatenate([positions, many.positions + len(carried)]),
        xp.concatenate([few.lefts, many.lefts]),
        xp.concatenate([few.rights, many.rights]),
        xp.concatenate([few.keys, many.keys]),
    )


def _subsample(arrays: Arrays, block: Array, keep: Array, key: int) -> tuple[Array, ...]:
    """The kept words, whether each is a centre, and where its sentence starts and stops."""
    xp = arrays.xp
    coins = random_bits(derive_key(key, "keep"), arrays.arange(0, len(block)))
    coins >>= 63 - KEEP_BITS
    kept = xp.where(coins < keep[block & WORD_ID])[0]
    firsts = xp.where(block >= STARTS_SENTENCE)[0]
    end = arrays.arange(len(kept), len(kept) + 1)
    bounds = xp.concatenate([xp.searchsorted(kept, firsts), end])
    lengths = bounds[1:] - bounds[:-1]
    starts = arrays.repeat(bounds[:-1], lengths, len(kept))
    stops = arrays.repeat(bounds[1:], lengths, len(kept))
    flagged = block[kept]
    is_center = (stops - starts > 1) & ((flagged & IN_MARGIN) == 0)
    return flagged & WORD_ID, is_center, starts, stops
