"""The skip-gram module's windows and noise in tensor operations, with the same results."""

from dataclasses import dataclass

import torch
from torch import Tensor

from subword.skipgram.blocks import (
    IN_MARGIN,
    KEEP_BITS,
    POSITION,
    STARTS_SENTENCE,
    WORD_ID,
    Centers,
)
from subword.skipgram.randomness import derive_key, random_bits
from subword.skipgram.sampling import COIN_BITS, COLUMN_BITS


def draw_centers(block: Tensor, keep: Tensor, window: int, key: int) -> Centers:
    words, is_center, starts, stops = _subsample(block, keep, key)
    positions = torch.where(is_center)[0]
    ranks = random_bits(derive_key(key, "order"), positions) & ~POSITION
    positions = (ranks | positions).sort().values & POSITION
    keys = random_bits(derive_key(key, "centers"), positions)
    radii = 1 + (((keys >> 31) * window) >> 32)
    lefts = torch.minimum(radii, positions - starts[positions])
    rights = torch.minimum(radii, stops[positions] - 1 - positions)
    return Centers(words, positions, lefts, rights, keys)


def count_centers(block: Tensor, keep: Tensor, key: int) -> int:
    return int(_subsample(block, keep, key)[1].sum())


def _subsample(block: Tensor, keep: Tensor, key: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The kept words, whether each is a centre, and where its sentence starts and stops."""
    coins = random_bits(derive_key(key, "keep"), torch.arange(len(block), device=block.device))
    kept = torch.where((coins >> (63 - KEEP_BITS)) < keep[block & WORD_ID])[0]
    sentences = (block >= STARTS_SENTENCE).cumsum(0)[kept]
    starts = torch.searchsorted(sentences, sentences)
    stops = torch.searchsorted(sentences, sentences, right=True)
    flagged = block[kept]
    is_center = (stops - starts > 1) & ((flagged & IN_MARGIN) == 0)
    return flagged & WORD_ID, is_center, starts, stops


@dataclass(frozen=True, eq=False)
class DeviceNoise:
    """A `NoiseTable` on a device."""

    columns: Tensor
    bounds: Tensor

    def draw(self, contexts: Tensor, keys: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """Each centre's draws with these `numbers`, and whether it has any word to draw.

        A row of `contexts` is padded with 0, an id that has no weight.
        """
        excluded = contexts.sort(1).values
        first = self._from_all(random_bits(keys, 2 * numbers))
        second, is_possible = self._outside(excluded, random_bits(keys, 2 * numbers + 1))
        places = torch.searchsorted(excluded, first).clamp(max=excluded.shape[1] - 1)
        return torch.where(excluded.gather(1, places) == first, second, first), is_possible

    def _from_all(self, bits: Tensor) -> Tensor:
        column = ((bits >> COIN_BITS) * len(self.columns)) >> COLUMN_BITS
        is_own = (bits & (2**COIN_BITS - 1)) < self.columns[:, 0][column]
        return torch.where(is_own, column, self.columns[:, 1][column].long())

    def _outside(self, excluded: Tensor, bits: Tensor) -> tuple[Tensor, Tensor]:
        """Pick a point on the line with the excluded words cut out, then put them back."""
        ends = self.bounds[excluded + 1]
        weights = ends - self.bounds[excluded]
        weights[:, 1:] *= excluded[:, 1:] != excluded[:, :-1]
        removed = torch.nn.functional.pad(weights.cumsum(1), (1, 0))
        length = self.bounds[-1:] - removed[:, -1:]
        points = bits % length.clamp(min=1)
        cuts = ends - removed[:, 1:]
        points += removed.gather(1, torch.searchsorted(cuts, points, right=True))
        return torch.searchsorted(self.bounds, points, right=True) - 1, length > 0
