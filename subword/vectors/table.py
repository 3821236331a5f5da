"""Rows by id, in a matrix that may be mapped, misaligned or in half precision."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from subword.errors import InputError, SettingError
from subword.formats.binary import MAX_DIM
from subword.ragged import Ragged

#: The row of a subword that has none. It adds nothing to a sum, and still counts in a mean.
NO_ROW = -1
# Values gathered at once: few enough to be summed while they are still in the cache.
_BLOCK_VALUES = 1 << 18


class RowTable:
    """A row of numbers for each of `num_ids` ids. It knows nothing of words.

    `row_ids` lists the id of each row, in rising order, where not every id has one; an id without
    a row is zero. Where ids share rows, `row_index` gives the row of each of `row_ids`.

    >>> RowTable([[1.0], [10.0]], 8, row_ids=[2, 7]).take(np.array([7, 5, 2])).tolist()
    [[10.0], [0.0], [1.0]]
    """

    def __init__(
        self,
        matrix: ArrayLike,
        num_ids: int,
        row_ids: ArrayLike | None = None,
        row_index: ArrayLike | None = None,
    ) -> None:
        self.row_ids = None if row_ids is None else _checked_row_ids(row_ids, num_ids)
        listed = num_ids if self.row_ids is None else len(self.row_ids)
        self.matrix = checked_matrix("matrix", matrix, listed if row_index is None else None)
        self.row_index = (
            None if row_index is None else _checked_row_index(row_index, listed, len(self.matrix))
        )
        self.num_ids, self.dim = num_ids, self.matrix.shape[1]

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """The matrix row of each id, or NO_ROW."""
        if self.row_ids is None:
            return ids if self.row_index is None else self.row_index[ids]
        if len(self.row_ids) == 0:
            return np.full(ids.shape, NO_ROW)
        places = np.searchsorted(self.row_ids, ids).clip(max=len(self.row_ids) - 1)
        rows = places if self.row_index is None else self.row_index[places]
        return np.where(self.row_ids[places] == ids, rows, NO_ROW)

    def take(self, ids: np.ndarray) -> np.ndarray:
        """The float32 row of each id."""
        return gather(self.matrix, self.rows_of(ids))

    def sums(self, bags: Ragged) -> np.ndarray:
        """For each bag of ids, the sum of their rows."""
        return sum_bags(self.matrix, Ragged(self.rows_of(bags.values), bags.offsets))


def blocks(length: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def row_blocks(rows: int, dim: int) -> Iterator[slice]:
    """Slices over `rows` rows, of about a megabyte each."""
    return blocks(rows, max(1, _BLOCK_VALUES // dim))


def gather(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`matrix[rows]` as float32, with zeros for NO_ROW."""
    if len(matrix) == 0:
        return np.zeros((*rows.shape, matrix.shape[1]), np.float32)
    # As bytes, since NumPy copies misaligned floats one at a time.
    taken = matrix.view(np.uint8)[rows].view(matrix.dtype)
    taken[rows == NO_ROW] = 0
    return taken.astype(np.float32, copy=False)


def copied_rows(matrix: np.ndarray, rows: np.ndarray, half: bool) -> np.ndarray:
    copied = np.empty((len(rows), matrix.shape[1]), np.float16 if half else matrix.dtype)
    for block in row_blocks(len(rows), matrix.shape[1]):
        values = gather(matrix, rows[block])
        if half and np.abs(values).max() > np.finfo(np.float16).max:
            raise SettingError(
                "these vectors have values too large for half precision; leave it off"
            )
        copied[block] = values
    return copied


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


def _checked_row_ids(row_ids: ArrayLike, num_ids: int) -> np.ndarray:
    ids = np.asarray(row_ids)
    if ids.ndim == 1 and (ids.size == 0 or ids.dtype.kind in "iu"):
        ids = np.require(ids, np.int64, ["C", "A"])
        if ids.size == 0 or (ids[0] >= 0 and ids[-1] < num_ids and (ids[1:] > ids[:-1]).all()):
            return ids
    raise InputError(f"row_ids must be whole numbers that rise, from 0 to at most {num_ids - 1:,}")


def _checked_row_index(row_index: ArrayLike, length: int, rows: int) -> np.ndarray:
    index = np.asarray(row_index)
    whole = index.size == 0 or (index.dtype.kind in "iu" and 0 <= index.min() <= index.max() < rows)
    if index.shape != (length,) or not whole:
        raise InputError(f"row_index must be {length:,} whole numbers from 0 to {rows - 1:,}")
    return np.require(index, np.int32, ["C", "A"])


def checked_matrix(name: str, values: ArrayLike, rows: int | None, dim: int = 0) -> np.ndarray:
    matrix = np.asarray(values)
    if matrix.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold numbers, not {matrix.dtype}")
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= MAX_DIM:
        raise InputError(f"{name} must have 1 to {MAX_DIM:,} columns, not the shape {matrix.shape}")
    if rows not in (None, len(matrix)):
        raise InputError(f"{name} must have {rows:,} rows, not {len(matrix):,}")
    if dim and matrix.shape[1] != dim:
        raise InputError(f"{name} must have {dim} columns, as matrix has")
    if matrix.dtype not in (np.float32, np.float16):
        matrix = matrix.astype(np.float32)
    # Only each row need be contiguous, so a trainer's padded rows are taken without a copy.
    return matrix if matrix.strides[1] == matrix.itemsize else np.ascontiguousarray(matrix)
