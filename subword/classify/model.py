"""What a `Classifier` asks of the model inside it, and checks on a saved one's parts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from subword._util.checks import check_texts
from subword.errors import InputError

Label: TypeAlias = str | int

LABEL_PREFIX = "__label__"


class Model(ABC):
    #: Its name in a saved file.
    KIND: ClassVar[str]

    labels: list[Label]

    @abstractmethod
    def predictor(self) -> Any:
        """A new kernel that adds up a text's rows and ranks the labels."""

    @abstractmethod
    def words(self, text: str) -> list[str]:
        """The text's words, as the model sees them."""

    @abstractmethod
    def direction(self, label: int) -> np.ndarray:
        """The way in which a sum of rows makes this label likelier, as float32."""

    @abstractmethod
    def word_weight(self, reaches: list[float]) -> float:
        """What a word does in a text, from what each of its occurrences would do."""

    @abstractmethod
    def quantized(self, size: int) -> Model:
        """A copy whose arrays take at most `size` bytes, if its labels leave room."""

    @abstractmethod
    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A record for JSON, and arrays."""

    @classmethod
    @abstractmethod
    def from_parts(cls, record: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Checks all that a kernel will trust."""


def checked_labels(labels: Any) -> list[Label]:
    if type(labels) is not list or not labels or not all(isinstance(x, Label) for x in labels):
        raise InputError("its labels are not a list of names")
    check_texts("labels", map(str, labels))
    return labels


def checked_array(
    arrays: Mapping[str, np.ndarray], name: str, dtype: DTypeLike, *shape: int | None
) -> np.ndarray:
    """A copy, which leaves the file free to be replaced. A size of None may be any."""
    array = arrays[name]
    sizes = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, size) for wanted, size in sizes)
    if array.dtype != dtype or not fits:
        raise InputError(f"its {name} have the wrong type or shape")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"its {name} are not all finite")
    return array.copy()


def listed(name: str, values: Any) -> Iterable[Any]:
    """The items of a list, an array or a column, as Python's own values."""
    # Going through a dict or a data frame would give the names of its columns.
    is_table = isinstance(values, Mapping) or hasattr(values, "columns")
    if is_table or isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {type(values).__name__}")
    return values.to_pylist() if hasattr(values, "to_pylist") else values
