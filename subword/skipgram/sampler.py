"""An epoch's batches: blocks, then centres, then this process's share of them, then rows.

An epoch is one fixed sequence of examples. The batch size, the shard and the device only decide
how it is cut up and where the work is done.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from subword._kernels.skipgram import batches as kernel
from subword._util.checks import check_int
from subword.ragged import Ragged
from subword.skipgram.batches import Batch
from subword.skipgram.blocks import (
    KEEP_BITS,
    Centers,
    Span,
    count_centers,
    draw_centers,
    plan_blocks,
    read_flagged,
    read_spans,
)
from subword.skipgram.indexing import IndexedCorpus
from subword.skipgram.randomness import Array, derive_key
from subword.skipgram.sampling import NoiseTable, no_noise_left

#: Bounds the work of `check_noise_is_left`, which looks at the start of the corpus.
SAMPLE_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Source:
    """All that epochs are drawn from. The tables go by word id."""

    corpus: IndexedCorpus
    keep: np.ndarray
    noise: NoiseTable
    subwords: Ragged
    window: int
    negatives: int
    seed: int
    block_length: int
    margin: int
    #: The checksums of the vocabulary and the tokenizer.
    origin: tuple[int, int] | None = None


@dataclass(frozen=True)
class Share:
    """The batches that one process makes.

    Each step, the ranks deal out the next `batch_size * world_size` examples like cards. From step
    `start` on, a rank's workers take its steps in turn.
    """

    batch_size: int
    rank: int = 0
    world_size: int = 1
    start: int = 0
    worker: int = 0
    workers: int = 1

    @classmethod
    def checked(cls, batch_size: int, rank: int, world_size: int, start: int = 0) -> Share:
        world_size = check_int("world_size", world_size, minimum=1)
        return cls(
            check_int("batch_size", batch_size, minimum=1),
            check_int("rank", rank, maximum=world_size - 1),
            world_size,
            check_int("start", start),
        )

    @property
    def step_size(self) -> int:
        return self.batch_size * self.world_size

    def steps(self, centers: int) -> int:
        """A last, short step is taken only if every rank has a centre for it."""
        return centers // self.step_size + (centers % self.step_size >= self.world_size)


class Sampler(ABC):
    """A subclass supplies an array library, `xp`, and the work on its arrays."""

    xp: Any

    def __init__(self, source: Source) -> None:
        self.source = source

    def count_centers(self, epoch: int) -> int:
        return sum(self.count(block, key) for block, key in self._keyed(epoch))

    def batches(self, epoch: int, share: Share) -> Iterator[Batch]:
        step = 0
        waiting: Centers | None = None
        for block, key in self._keyed(epoch):
            centers = self.draw(block, key)
            if waiting:
                centers = self._joined(waiting, centers)
            steps = len(centers) // share.step_size
            waiting = centers[steps * share.step_size :]
            yield from self._own_batches(centers[: steps * share.step_size], step, share)
            step += steps
        if waiting and share.steps(len(waiting)):
            yield from self._own_batches(waiting, step, share)

    def read_block(self, spans: list[Span]) -> np.ndarray:
        read = partial(read_flagged, self.source.corpus)
        return np.concatenate(read_spans(read, spans, self.source.margin))

    def _keyed(self, epoch: int) -> Iterator[tuple[Array, int]]:
        source = self.source
        key = derive_key(source.seed, epoch)
        plan = plan_blocks(len(source.corpus.ids), source.block_length, key)
        for number, block in enumerate(self.blocks(plan)):
            yield block, derive_key(key, number)

    def _joined(self, few: Centers, many: Centers) -> Centers:
        """The centres of both, in order. Of the words of `few`, only their windows are kept."""
        join, window = self.xp.concatenate, self.source.window
        around = few.positions[:, None] + self.arange(-window, window + 1)
        carried = few.words[around.clip(0, len(few.words) - 1)].reshape(-1)
        positions = self.arange(window, len(carried), 2 * window + 1)
        return Centers(
            join([carried, many.words]),
            join([positions, many.positions + len(carried)]),
            join([few.lefts, many.lefts]),
            join([few.rights, many.rights]),
            join([few.keys, many.keys]),
        )

    def _own_batches(self, centers: Centers, first_step: int, share: Share) -> Iterator[Batch]:
        first = max(0, share.start - first_step) * share.step_size + share.rank
        if first >= len(centers):
            return
        rows = self.arange(first, len(centers), share.world_size)
        if share.workers > 1:
            steps = first_step + rows // share.step_size
            rows = rows[(steps - share.start) % share.workers == share.worker]
        yield from self.fill(centers[rows], share.batch_size)

    @abstractmethod
    def blocks(self, plan: Iterable[list[Span]]) -> Iterator[Array]: ...
    @abstractmethod
    def draw(self, block: Array, key: int) -> Centers: ...
    @abstractmethod
    def count(self, block: Array, key: int) -> int: ...
    @abstractmethod
    def fill(self, centers: Centers, batch_size: int) -> Iterator[Batch]: ...
    @abstractmethod
    def arange(self, start: int, stop: int, step: int = 1) -> Array: ...


class CompiledSampler(Sampler):
    """NumPy arrays, filled by kernels."""

    xp = np

    def blocks(self, plan: Iterable[list[Span]]) -> Iterator[np.ndarray]:
        return map(self.read_block, plan)

    def draw(self, block: np.ndarray, key: int) -> Centers:
        return draw_centers(block, self.source.keep, range(1, self.source.window + 1), key)

    def count(self, block: np.ndarray, key: int) -> int:
        return count_centers(block, self.source.keep, key)

    def fill(self, centers: Centers, batch_size: int) -> Iterator[Batch]:
        source = self.source
        ids = centers.words[centers.positions].astype(np.int64)
        starts = np.arange(0, len(centers), batch_size)
        widths = np.maximum.reduceat(centers.lefts + centers.rights, starts) * (
            1 + source.negatives
        )
        totals = np.add.reduceat(source.subwords.lengths[ids], starts)
        scratch = np.empty(2 * source.window, np.int64)
        ones_then_zeros = np.repeat(np.array([1, 0], np.int64), widths.max(initial=0))
        for start, width, total in np.stack([starts, widths, totals], 1).tolist():
            own = slice(start, start + batch_size)
            words = ids[own].copy()
            rows, masks, labels = (np.empty((len(words), width), np.int64) for _ in range(3))
            if not kernel.fill_rows(
                centers.words,
                centers.positions[own],
                centers.lefts[own],
                centers.rights[own],
                centers.keys[own],
                source.negatives,
                source.noise.columns,
                source.noise.bounds,
                scratch,
                ones_then_zeros,
                rows,
                masks,
                labels,
            ):
                raise no_noise_left()
            subwords, offsets = np.empty(total, np.int64), np.empty(len(words), np.int64)
            table = source.subwords
            kernel.gather_subwords(table.values, table.offsets, words, subwords, offsets)
            yield Batch(words[:, None], rows, masks, labels, subwords, offsets).marked(
                source.origin
            )

    def arange(self, start: int, stop: int, step: int = 1) -> np.ndarray:
        return np.arange(start, stop, step, dtype=np.int64)


def check_noise_is_left(source: Source) -> None:
    """Fail now, and not when the dice happen to fall so, if a window covers the vocabulary."""
    if len(source.keep) - 1 > 2 * source.window:
        return
    block = read_flagged(source.corpus, 0, SAMPLE_CELLS // source.window)
    every_word = np.full_like(source.keep, 2**KEEP_BITS)
    centers = draw_centers(block, every_word, range(source.window, source.window + 1), key=0)
    deque(CompiledSampler(source).fill(centers, batch_size=64), maxlen=0)
