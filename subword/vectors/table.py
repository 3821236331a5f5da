"""Arithmetic on the rows of a matrix that may be mapped, misaligned or in half precision."""

from collections.abc import Iterator

import numpy as np

from subword.ragged import Ragged

#: The row of a subword that has none. It adds nothing to a sum, and still counts in a mean.
NO_ROW = -1
# Values gathered at once: few enough to be summed while they are still in the cache.
_BLOCK_VALUES = 1 << 18


def blocks(length: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def row_blocks(rows: int, dim: int) -> Iterator[slice]:
    """Slices over `rows` rows, of about a megabyte each."""
    return blocks(rows, max(1, _BLOCK_VALUES // dim))


def find_rows(
    ids: np.ndarray, row_ids: np.ndarray | None, row_index: np.ndarray | None = None
) -> np.ndarray:
    """The position of each id in the sorted `row_ids`, looked up in `row_index`.

    Either step is left out where its array is None.

    >>> find_rows(np.array([7, 5, 2]), np.array([2, 7])).tolist()
    [1, -1, 0]
    """
    if row_ids is None:
        return ids if row_index is None else row_index[ids]
    if len(row_ids) == 0:
        return np.full(ids.shape, NO_ROW)
    places = np.searchsorted(row_ids, ids).clip(max=len(row_ids) - 1)
    rows = places if row_index is None else row_index[places]
    return np.where(row_ids[places] == ids, rows, NO_ROW)


def gather(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`matrix[rows]` as float32, with zeros for NO_ROW."""
    if len(matrix) == 0:
        return np.zeros((*rows.shape, matrix.shape[1]), np.float32)
    # As bytes, since NumPy copies misaligned floats one at a time.
    taken = matrix.view(np.uint8)[rows].view(matrix.dtype)
    taken[rows == NO_ROW] = 0
    return taken.astype(np.float32, copy=False)


def sum_bags(matrix: np.ndarray, bags: Ragged) -> np.ndarray:
    """For each bag of row numbers, the sum of those rows.

    >>> sum_bags(np.array([[1.0], [10.0]]), Ragged.from_lists([[0, 1, 1], [], [0, -1]])).tolist()
    [[21.0], [0.0], [1.0]]
    """
    dim, lengths = matrix.shape[1], bags.lengths
    sums = np.zeros((len(bags), dim), np.float32)
    # Bags of one length form a rectangle, which NumPy sums many times faster than `reduceat` does.
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        for columns in row_blocks(int(lengths[group].max(initial=0)), dim):
            places = np.arange(columns.start, columns.stop)
            for part in row_blocks(len(group), dim * len(places)):
                chosen = group[part]
                rows = bags.values[bags.offsets[chosen, None] + places]
                sums[chosen] += gather(matrix, rows).sum(axis=1)
    return sums


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))[..., None]
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` highest scores, best first; among equals, the earliest.

    >>> best(np.array([0.1, 0.9, 0.5, 0.9]), 3).tolist()
    [1, 3, 2]
    """
    count = min(count, len(scores))
    if count == 0:
        return np.empty(0, np.int64)
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
