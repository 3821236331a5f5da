"""An exact search that works out few exact cosines.

Unit vectors are rounded to bytes, whose products take a quarter of the time. Rounding moves a
cosine by at most the length of the one's error plus that of the other's, so a word whose rough
cosine is further than that below the worst of the best so far can be passed over.
"""

import numpy as np

from subword._kernels.skipgram.vector_lookup import can_screen, keep_best_screened
from subword.vectors.table import blocks

# With up to 512 numbers, no product of two rounded vectors passes 2**15. With few, the numbers are
# too large for their bytes, and screening passes over nothing.
_SCALE, _DIMS = 168, range(32, 513)
# A word's numbers are stored 128 higher, and two of them times a query's must stay under 2**15.
_WORD_LIMIT, _QUERY_LIMIT = 127, 64
# The kernel takes this many words and queries at once, and two numbers of each.
_PANEL, _QUERIES = 32, 4


def is_possible(dim: int) -> bool:
    return dim in _DIMS and bool(can_screen())


class Screen:
    def __init__(self, units: np.ndarray) -> None:
        self.units = units
        panels, slacks = [], []
        for block in blocks(len(units), 128 * _PANEL):
            rounded, errors = _rounded(units[block], _WORD_LIMIT, _PANEL)
            pairs = (rounded.view(np.uint8) ^ 128).view(np.uint16)
            panels.append(pairs.reshape(-1, _PANEL, pairs.shape[1]).transpose(0, 2, 1).copy())
            slacks.append(errors.reshape(-1, _PANEL).max(axis=1))
        self._panels = np.concatenate(panels).view(np.uint8).ravel()
        # A word's error is multiplied by the rounded query, which may be longer than 1.
        longest = 1 + 0.5 * units.shape[1] ** 0.5 / _SCALE
        self._slacks = np.ceil(np.concatenate(slacks) * longest * _SCALE**2).astype(np.int16)

    def keep_best(self, queries: np.ndarray, scores: np.ndarray, places: np.ndarray) -> None:
        rounded, errors = _rounded(queries, _QUERY_LIMIT, _QUERIES)
        keep_best_screened(
            self.units,
            self._panels,
            self._slacks,
            queries,
            rounded.view(np.int16).repeat(2, axis=1).view(np.int32),
            (-128 * rounded.sum(axis=1, dtype=np.int64)).astype(np.int16),
            errors,
            _SCALE**2,
            scores,
            places,
        )


def _rounded(units: np.ndarray, limit: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Padded to a multiple of `rows` and of two columns; and the length of each row's error."""
    padded = np.pad(units, [(0, -len(units) % rows), (0, units.shape[1] % 2)])
    rounded = np.rint(padded * _SCALE).clip(-limit, limit)
    errors = np.linalg.norm(padded - rounded / _SCALE, axis=1)
    return rounded.astype(np.int8), errors
