"""What the training driver hands to a backend, and what it asks of one."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from subword.errors import SettingError
from subword.skipgram.indexing import IndexedCorpus
from subword.vectors.training.settings import TrainingSettings
from subword.vectors.training.subword_table import SubwordTable

_LINE_BYTES = 64


@dataclass(frozen=True, eq=False)
class Matrix:
    """float32 rows that each fill whole cache lines, so that no two threads' rows share one."""

    #: With zeros after the last column of `values`.
    padded: np.ndarray
    dim: int

    @classmethod
    def zeros(cls, rows: int, dim: int) -> Matrix:
        row_bytes = -(-4 * dim // _LINE_BYTES) * _LINE_BYTES
        size = rows * row_bytes
        try:
            # NumPy asks for huge pages in `empty`, and in only some releases in `zeros`.
            memory = np.empty(size + _LINE_BYTES, np.uint8)
        except MemoryError:
            raise SettingError(
                f"{rows:,} rows of {dim:,} numbers take {size / 1e9:,.1f} GB, which is more than "
                "there is; lower dim or raise min_count"
            ) from None
        memory.fill(0)
        start = -memory.ctypes.data % _LINE_BYTES
        return cls(memory[start : start + size].view(np.float32).reshape(rows, -1), dim)

    @property
    def values(self) -> np.ndarray:
        return self.padded[:, : self.dim]


@dataclass(frozen=True, eq=False)
class TrainingJob:
    """A corpus of word ids, its tables, and the two matrices to train."""

    settings: TrainingSettings
    corpus: IndexedCorpus
    #: By word: its count, the chance that an occurrence is kept, and its chance as a noise word.
    counts: np.ndarray
    keep: np.ndarray
    noise: np.ndarray
    table: SubwordTable
    #: A row for each of the table's rows, and a row for each word.
    inputs: Matrix
    outputs: Matrix

    def rate(self, epoch: int, share: float) -> float:
        """The learning rate once `share` of this epoch is done. It falls evenly to zero."""
        return self.settings.lr * (1 - (epoch + share) / self.settings.epochs)


class Backend(Protocol):
    """Trains a job's matrices. The driver does the reporting, checking and saving."""

    #: How many parts make an epoch. They are of about equal size, and each takes under a second.
    parts: int
    #: `store` may be called only after a multiple of so many parts, or after an epoch.
    stretch: int

    def train(self, epoch: int, first_part: int) -> Generator[tuple[float, float], None, None]:
        """Run the rest of an epoch. For each part, yield a sample's summed loss and its size.

        The size is in predictions, and a prediction's loss covers its word and its noise words.
        What is drawn at random depends only on the seed, the epoch and the part.
        """

    def store(self) -> None:
        """Bring `job.inputs` and `job.outputs` up to date, if the work is done on copies."""
