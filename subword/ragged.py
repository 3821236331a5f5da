"""Rows of different lengths in two flat arrays."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from subword._util.checks import check_int
from subword._util.display import glimpse
from subword.errors import InputError


def aligned(array: np.ndarray) -> np.ndarray:
    """Kernels need it. An array over a network buffer, as Dask unpickles, may start anywhere."""
    return array if array.flags.aligned else array.copy()


class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`.

    >>> rows = Ragged.from_lists([[7, 8, 9], [], [4]])
    >>> rows.offsets.tolist(), rows[0].tolist()
    ([0, 3, 3, 4], [7, 8, 9])
    """

    __slots__ = ("offsets", "values")

    def __init__(self, values: ArrayLike, offsets: ArrayLike) -> None:
        self.values: np.ndarray = aligned(np.asarray(values))
        self.offsets: np.ndarray = aligned(np.ascontiguousarray(offsets, dtype=np.int64))
        bounds = self.offsets
        if (
            bounds.ndim != 1
            or len(bounds) == 0
            or (bounds[0], bounds[-1]) != (0, len(self.values))
            or (bounds[1:] < bounds[:-1]).any()
        ):
            raise InputError("offsets must rise from 0 to the number of values")

    def __reduce__(self) -> tuple[type[Ragged], tuple[np.ndarray, np.ndarray]]:
        return Ragged, (self.values, self.offsets)

    @classmethod
    def from_lists(cls, rows: Iterable[Sequence[int]]) -> Ragged:
        rows = list(rows)
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls.from_lengths(values, np.fromiter(map(len, rows), np.int64, len(rows)))

    @classmethod
    def from_lengths(cls, values: ArrayLike, lengths: ArrayLike) -> Ragged:
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Ragged:
        """The rows of all the parts, in order."""
        if len(parts) < 2:
            return parts[0] if parts else cls.from_lists([])
        values = np.concatenate([part.values for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, index: slice) -> Ragged: ...
    def __getitem__(self, index: int | slice) -> np.ndarray | Ragged:
        if isinstance(index, slice):
            return self.take(np.arange(*index.indices(len(self))))
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise IndexError(f"row {row} is out of range: there are {len(self)} rows")
        row %= len(self)
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ragged):
            return NotImplemented
        return np.array_equal(self.offsets, other.offsets) and np.array_equal(
            self.values, other.values
        )

    def __repr__(self) -> str:
        def show(row: int) -> str:
            return glimpse(self[row], show=lambda value: str(np.asarray(value).tolist()))

        rows = glimpse(range(len(self)), 2, show)
        return f"Ragged({len(self):,} rows, {len(self.values):,} values: {rows})"

    def take(self, rows: ArrayLike) -> Ragged:
        """The given rows, in the given order; they may repeat."""
        rows = np.asarray(rows, dtype=np.int64)
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.repeat(starts - offsets[:-1], lengths)
        positions += np.arange(len(positions))
        return Ragged(self.values[positions], offsets)

    def tolist(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def pad(self, value: int = 0, *, length: int | None = None, left: bool = False) -> np.ndarray:
        """One array, as wide as the longest row or as `length`, filled up with `value`.

        >>> Ragged.from_lists([[7, 8], [4]]).pad().tolist()
        [[7, 8], [4, 0]]
        """
        lengths = self.lengths
        longest = int(lengths.max(initial=0))
        width = longest if length is None else check_int("length", length, minimum=longest)
        padded = np.full((len(self), width, *self.values.shape[1:]), value, self.values.dtype)
        filled = np.arange(width) < lengths[:, None]
        padded[filled[:, ::-1] if left else filled] = self.values
        return padded
