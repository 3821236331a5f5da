"""Labelled texts kept in a temporary file, and given back in a random order, a load at a time."""

from __future__ import annotations

import heapq
import marshal
import tempfile
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, TypeAlias

import numpy as np

from subword._util.files import file_errors
from subword.classify.examples import Example

#: An example after its draw: a number under 2^32 that follows from the text and the seed alone.
Drawn: TypeAlias = tuple[int, str, tuple[str, ...]]

#: The file is read in blocks of about so many bytes. They are short, so that a load of them mixes
#: the labels of a file that is sorted by label.
_BLOCK = 1 << 12
#: Up to this many bytes are one load, and more are many smaller loads.
ONE_LOAD, LOAD = 6 << 20, 2 << 20
#: How many texts of the lowest draws are kept at hand.
SAMPLE = 5000


class Pile:
    """`sample` has the distinct texts of the lowest draws, in rising order."""

    def __init__(self, file: IO[bytes], examples: Iterable[Example], seed: int) -> None:
        self._file, self._ends = file, array("q", [0])
        self.label_counts: Counter[str] = Counter()
        self.examples, self.is_exclusive = 0, True
        lowest: dict[int, Drawn] = {}
        block: list[Drawn] = []
        size, limit, multiplier = 0, 2**32, 2 * int(np.random.default_rng(seed).integers(2**31)) + 1
        for text, labels in examples:
            # Taking a label off a line leaves a space, which the same text in a table lacks.
            data = text.encode().strip()
            drawn = (zlib.crc32(data) * multiplier % 2**32, text, labels)
            if drawn[0] < limit:
                lowest.setdefault(drawn[0], drawn)
                if len(lowest) == 2 * SAMPLE:
                    lowest = dict(heapq.nsmallest(SAMPLE, lowest.items()))
                    limit = max(lowest)
            block.append(drawn)
            if (size := size + len(data) + 16) >= _BLOCK:
                self._write(block)
                block, size = [], 0
        self._write(block)
        self.sample = sorted(lowest.values())[:SAMPLE]

    @property
    def is_one_load(self) -> bool:
        return self._ends[-1] <= ONE_LOAD

    def loads(self, random: np.random.Generator) -> Iterator[list[Drawn]]:
        blocks = random.permutation(len(self._ends) - 1)
        loads = 1 if self.is_one_load else min(len(blocks), self._ends[-1] // LOAD)
        for chosen in np.array_split(blocks, loads):
            load: list[Drawn] = []
            with _temporary_file_errors():
                for block in np.sort(chosen).tolist():
                    self._file.seek(self._ends[block])
                    load += marshal.loads(
                        self._file.read(self._ends[block + 1] - self._ends[block])
                    )
            yield load

    def _write(self, block: list[Drawn]) -> None:
        self.examples += len(block)
        self.label_counts.update([label for _, _, labels in block for label in labels])
        self.is_exclusive &= all(len(labels) == 1 for _, _, labels in block)
        with _temporary_file_errors():
            # Later versions write a string by whether it is shared, so sizes would vary by source.
            self._ends.append(self._ends[-1] + self._file.write(marshal.dumps(block, 2)))


@contextmanager
def piled(examples: Iterable[Example], seed: int) -> Iterator[Pile]:
    file = tempfile.SpooledTemporaryFile(ONE_LOAD)  # noqa: SIM115
    try:
        yield Pile(file, examples, seed)
    finally:
        # On a full disk closing fails too, and must not hide the first error.
        with suppress(OSError):
            file.close()


def _temporary_file_errors() -> AbstractContextManager[None]:
    return file_errors("use a temporary file in", tempfile.gettempdir())
