"""The corpus in blocks that are small enough to shuffle.

A block is one int32 array: word ids, with two flags in their high bits. It is made of spans from
all over the corpus. A span may begin or end inside a sentence, so it brings a margin of words from
either side, which serve as contexts but never as centres.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from subword.skipgram.indexing import IndexedCorpus
from subword.skipgram.randomness import Array, random_bits

STARTS_SENTENCE = 1 << 30
IN_MARGIN = 1 << 29
WORD_ID = IN_MARGIN - 1

MAX_SPANS = 64
MIN_SPAN = 4096

Span: TypeAlias = tuple[int, int]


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
