"""Shortening the direction that all words share, which little training leaves far too long."""

import numpy as np

from subword.vectors.parts import WORD_BLOCK, Parts
from subword.vectors.table import row_blocks, unit

#: The mean cosine of two words. Good vectors have about 0.2, and lose by having it removed whole.
MAX_MEAN_COSINE = 0.28
# Any less could not be undone in float32.
_LEAST_KEPT = 1e-3


def recentering_for(parts: Parts) -> np.ndarray:
    """A row: the common direction's unit vector, times the share to keep; or zeros, to keep all."""
    every = -(-len(parts.vocab) // (WORD_BLOCK // 2))
    vectors = parts.compose_plainly(parts.subwords.words_in(slice(None, None, every)))
    direction, kept = unit(vectors.mean(axis=0)), 1.0
    while kept > _LEAST_KEPT and _mean_cosine(_scaled(vectors, direction, kept)) > MAX_MEAN_COSINE:
        kept *= 0.95
    return (direction * (0 if kept == 1 else kept))[None]


def recenter(matrix: np.ndarray, recentering: np.ndarray, *, undo: bool = False) -> None:
    """In place. It is linear, so what is done to the rows holds for any word, seen or not."""
    if kept := float(np.linalg.norm(recentering)):
        direction, factor = unit(recentering[0]), 1 / kept if undo else kept
        for block in row_blocks(*matrix.shape):
            matrix[block] = _scaled(matrix[block], direction, factor)


def _scaled(rows: np.ndarray, direction: np.ndarray, factor: float) -> np.ndarray:
    return rows + np.outer(rows @ direction * np.float32(factor - 1), direction)


def _mean_cosine(vectors: np.ndarray) -> float:
    units = unit(vectors[vectors.any(axis=1)])
    total, count = units.sum(axis=0, dtype=np.float64), len(units)
    return float(total @ total - count) / max(1, count * (count - 1))
