"""The draws of subword.skipgram.windows in tensor operations, with the same results."""

import torch
from torch import Tensor

from subword.skipgram.blocks import IN_MARGIN, STARTS_SENTENCE, WORD_ID
from subword.skipgram.randomness import derive_key, random_bits
from subword.skipgram.windows import KEEP_BITS, POSITION, Centers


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
