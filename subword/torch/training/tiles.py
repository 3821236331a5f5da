"""A stretch of corpus as tiles: short runs of centres that are trained as dense matrices.

A tile is `span` neighbouring words. All but the `window` words at either end are its centres, so
every context of a centre is in the same tile. The centres share one pool of noise words, each of
which counts for a fraction, so that a prediction still meets `negatives` noise words' worth.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

#: The pool's size is a multiple of this, which is how many the fused kernel takes at once.
NOISE_BLOCK = 32
#: This many neighbouring tiles are trained in as many steps, one after another.
RUN = 16


@dataclass(frozen=True, eq=False)
class Tiles:
    """int32 tensors. A centre's contexts are the places from `first` up to `stop`, but its own."""

    #: [tiles, span]. Places beyond the corpus hold word 0, and are nobody's context.
    words: Tensor
    #: [tiles, centres] each.
    first: Tensor
    stop: Tensor
    #: [tiles, pool]
    noise: Tensor

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> Tiles:
        return Tiles(self.words[part], self.first[part], self.stop[part], self.noise[part])

    @property
    def window(self) -> int:
        return (self.words.shape[1] - self.first.shape[1]) // 2


def tile_span(window: int) -> int:
    """A power of two, at least half of which is centres.

    >>> tile_span(5), tile_span(10)
    (32, 64)
    """
    return max(32, 1 << (4 * window - 1).bit_length())


@dataclass(frozen=True, eq=False)
class TileSampler:
    """Everything random in training, drawn on the device that holds these tables."""

    #: By word: the chance that an occurrence is kept, and the alias table of the noise.
    keep: Tensor
    accept: Tensor
    alias: Tensor
    window: int
    pool: int

    def draw(self, ids: Tensor, offsets: Tensor, generator: torch.Generator, rounds: int) -> Tiles:
        """Subsample the sentences `ids[offsets[i]:offsets[i + 1]]`, and tile what is left.

        The tiles are for `rounds * RUN` steps of one size. In a round, each place in the step
        follows its own run of the text. So a step is spread over many topics, whose words would
        otherwise collide far more often than their counts foretell, and a passage is still read
        in order, which scores about a point above a full shuffle.
        """
        device, window, span = ids.device, self.window, tile_span(self.window)
        centres = span - 2 * window

        def integers(high: int, *shape: int) -> Tensor:
            return torch.randint(high, shape, generator=generator, device=device, dtype=torch.int32)

        def uniform(*shape: int) -> Tensor:
            return torch.rand(shape, generator=generator, device=device)

        kept = (uniform(len(ids)) < self.keep[ids]).nonzero()[:, 0]
        sentence = torch.searchsorted(offsets, kept, right=True)
        bounds = torch.searchsorted(kept, offsets)
        places = torch.arange(len(kept), device=device)
        radius = 1 + integers(window, len(kept))
        before = torch.minimum(radius, places - bounds[sentence - 1]).int()
        after = torch.minimum(radius, bounds[sentence] - 1 - places).int()

        runs = rounds * max(1, -(-len(kept) // (centres * RUN * rounds)))
        count = runs * RUN
        starts = RUN * torch.randperm(runs, generator=generator, device=device)
        order = (starts.view(rounds, 1, -1) + torch.arange(RUN, device=device)[:, None]).flatten()

        def tiled(values: Tensor, margin: int) -> Tensor:
            padding = (margin, count * centres - len(kept) + margin)
            padded = torch.nn.functional.pad(values, padding)
            return padded.unfold(0, centres + 2 * margin, centres)[order]

        own = torch.arange(window, span - window, device=device, dtype=torch.int32)
        columns = integers(len(self.alias), count, self.pool)
        accepted = uniform(count, self.pool) < self.accept[columns]
        return Tiles(
            words=tiled(ids[kept], window),
            first=own - tiled(before, 0),
            stop=own + 1 + tiled(after, 0),
            noise=torch.where(accepted, columns, self.alias[columns]),
        )
