"""Our own model: for each feature that was seen, a weight for each label that it bears on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from subword._kernels.classify.linear_predictor import LinearPredictor, words_of
from subword._util.checks import check_bool, check_float
from subword.classify.calibration import Link
from subword.classify.model import Label, Model, checked_array, checked_labels
from subword.errors import InputError
from subword.ragged import Ragged
from subword.text.normalizing import LOWERCASE, NFKC

#: A weight matters by its size, times this power of the number of texts that have its feature.
_USE_POWER = 0.5
#: Quantising keeps this much of the sum of the squares of how much each weight matters.
_KEPT_SHARE = 0.997
# The 256 values of a quantised weight, as parts of the largest. Most weights are small.
_LEVELS = np.linspace(-1, 1, 256) * np.abs(np.linspace(-1, 1, 256))


@cache
def normalizer() -> Any:
    return NFKC.compile(LOWERCASE.compile(None))


def use_of(counts: np.ndarray) -> np.ndarray:
    """A byte for each feature: four times the binary logarithm of its number of texts."""
    return np.rint(4 * np.log2(counts)).astype(np.uint8)


def worth_of(uses: np.ndarray) -> np.ndarray:
    return np.exp2(uses * np.float32(_USE_POWER / 4))


def weightiest(
    rows: np.ndarray, importance: np.ndarray, labels: int, size: int, weight_size: int
) -> np.ndarray:
    """Which entries to keep, so that their arrays in a file take at most `size` bytes."""
    row_size, entry_size = 5 + _bytes_for(labels), weight_size + _bytes_for(labels - 1)
    greatest = np.zeros(rows.max(initial=0) + 1, np.float32)
    if len(greatest) * row_size + len(rows) * entry_size <= size:
        return np.ones(len(rows), bool)
    np.maximum.at(greatest, rows, importance)
    # The upper bits of a positive float are a fine grade of its logarithm.
    grades, row_grades = importance.view(np.int32) >> 15, greatest.view(np.int32) >> 15
    sizes = entry_size * np.bincount(grades, minlength=1 << 16)
    sizes += row_size * np.bincount(row_grades, minlength=1 << 16)
    return grades >= np.count_nonzero(sizes[::-1].cumsum() > size)


@dataclass(frozen=True, eq=False)
class LinearModel(Model):
    """The feature with `keys[i]` has the next `lengths[i]` of `weights`, for the labels in
    `columns`. The weights are float16, or codes for parts of `largest`.
    """

    KIND = "linear"

    labels: list[Label]
    link: Link
    keys: np.ndarray
    uses: np.ndarray
    lengths: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    largest: float | None = None

    def predictor(self) -> Any:
        offsets = Ragged.from_lengths(self.columns, self.lengths).offsets
        arrays = self.keys, offsets, self.columns, self.values()
        return LinearPredictor(self.labels, normalizer(), *arrays, self.link)

    def words(self, text: str) -> list[str]:
        return words_of(text, normalizer())

    def direction(self, label: int) -> np.ndarray:
        direction = np.full(len(self.labels), -self.link.exclusive / len(self.labels), np.float32)
        direction[label] += 1
        return direction

    def word_weight(self, reaches: list[float]) -> float:
        return sum(reaches) / len(reaches)

    def quantized(self, size: int) -> LinearModel:
        rows, values = np.repeat(np.arange(len(self.keys)), self.lengths), self.values()
        importance = np.abs(values) * worth_of(self.uses)[rows]
        kept = weightiest(rows, importance, len(self.labels), size, 1)
        if self.largest is None and len(rows):
            ranked = np.sort(importance)
            squares = np.square(ranked, dtype=np.float64).cumsum()
            kept &= importance >= ranked[np.searchsorted(squares, (1 - _KEPT_SHARE) * squares[-1])]
        largest = self.largest or float(np.abs(values).max(initial=1e-6))
        borders = largest * (_LEVELS[1:] + _LEVELS[:-1]) / 2
        lengths = np.bincount(rows[kept], minlength=len(self.keys))
        return replace(
            self,
            keys=self.keys[lengths > 0],
            uses=self.uses[lengths > 0],
            lengths=lengths[lengths > 0],
            columns=self.columns[kept],
            weights=np.searchsorted(borders, values[kept]).astype(np.uint8),
            largest=largest,
        )

    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {
            "keys": self.keys.view(np.int32),
            "uses": self.uses,
            "lengths": _narrowed(self.lengths, len(self.labels)),
            "columns": _narrowed(self.columns, len(self.labels) - 1),
            "weights": self.weights,
        }
        return {"labels": self.labels, "link": asdict(self.link), "largest": self.largest}, arrays

    @classmethod
    def from_parts(cls, record: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> LinearModel:
        labels, largest, link = checked_labels(record["labels"]), record["largest"], record["link"]
        keys = checked_array(arrays, "keys", np.int32, None).view(np.uint32)
        lengths = _widened(arrays, "lengths", len(keys), len(labels))
        entries = int(lengths.sum(dtype=np.int64))
        return cls(
            labels,
            Link(
                check_float("slope", link["slope"], maximum=1e3),
                check_float("intercept", link["intercept"], minimum=-1e3, maximum=1e3),
                check_bool("exclusive", link["exclusive"]),
                check_float("bend", link["bend"], maximum=1e3),
                check_float("noise", link["noise"], maximum=1),
            ),
            keys,
            checked_array(arrays, "uses", np.uint8, len(keys)),
            lengths,
            _widened(arrays, "columns", entries, len(labels) - 1),
            checked_array(arrays, "weights", np.float16 if largest is None else np.uint8, entries),
            None if largest is None else check_float("largest", largest, maximum=1e6, above=True),
        )

    def values(self) -> np.ndarray:
        if self.largest is None:
            return self.weights.astype(np.float32)
        return (self.largest * _LEVELS).astype(np.float32)[self.weights]


def _bytes_for(greatest: int) -> int:
    return max(1, (greatest.bit_length() + 7) // 8)


def _narrowed(numbers: np.ndarray, greatest: int) -> np.ndarray:
    """Each number as a row of as few bytes as `greatest` takes."""
    return numbers.astype("<i4").view(np.uint8).reshape(-1, 4)[:, : _bytes_for(greatest)]


def _widened(arrays: Mapping[str, np.ndarray], name: str, count: int, greatest: int) -> np.ndarray:
    narrow = checked_array(arrays, name, np.uint8, count, _bytes_for(greatest))
    numbers = np.pad(narrow, [(0, 0), (0, 4 - narrow.shape[1])])
    if numbers.view("<u4").max(initial=0) > greatest:
        raise InputError(f"one of its {name} is over {greatest:,}")
    return numbers.view("<i4").reshape(-1)
