"""The corpus in blocks that are small enough to shuffle, and their centres with their windows.

A block is one int32 array: word ids, with two flags in their high bits. It is made of spans from
all over the corpus. A span may begin or end inside a sentence, so it brings a margin of words from
either side, which serve as contexts but never as centres.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from subword._kernels.skipgram import batches as kernel
from subword.skipgram.indexing import IndexedCorpus
from subword.skipgram.randomness import Array, derive_key, random_bits

STARTS_SENTENCE = 1 << 30
IN_MARGIN = 1 << 29
WORD_ID = IN_MARGIN - 1

MAX_SPANS = 64
MIN_SPAN = 4096

Span: TypeAlias = tuple[int, int]
#: A word is kept when this many random bits, as a number, fall below its entry in the keep table.
KEEP_BITS = 32
#: To shuffle positions, they are sorted under random high bits, which is quicker than an argsort.
POSITION = 2**31 - 1


def plan_blocks(length: int, block_length: int, key: int) -> Iterator[list[Span]]:
    """The spans of each block, which holds from one to two times `block_length` words."""
    blocks = length // block_length
    if blocks < 2:
        yield [(0, length)]
        return
    spans = blocks * min(MAX_SPANS, max(1, block_length // MIN_SPAN))
    order = np.argsort(random_bits(key, np.arange(spans, dtype=np.int64)), kind="stable")
    for chosen in order.reshape(blocks, -1):
        yield [(i * length // spans, (i + 1) * length // spans) for i in sorted(chosen.tolist())]


def read_flagged(corpus: IndexedCorpus, start: int, stop: int) -> np.ndarray:
    """A copy of a stretch of the corpus, with its first word and those of sentences flagged."""
    words, offsets = corpus.read(start, stop)
    words[offsets[:-1]] |= STARTS_SENTENCE
    return words


def read_spans(read: Callable[[int, int], Array], spans: list[Span], margin: int) -> list[Array]:
    """The parts of a block. `read` gives a copy of the flagged words between two positions."""
    parts = []
    for start, stop in spans:
        before = min(start, margin)
        part = read(start - before, stop + margin)
        part[:1] |= STARTS_SENTENCE
        part[:before] |= IN_MARGIN
        part[before + stop - start :] |= IN_MARGIN
        parts.append(part)
    return parts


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
