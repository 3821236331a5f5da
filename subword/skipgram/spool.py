"""An array that is written once, and moves to a temporary file when it grows large.

The file has no name, so it can't be left behind, even by a process that is killed.
"""

from __future__ import annotations

import io
import mmap
import os
import tempfile
import weakref
from contextlib import suppress
from multiprocessing import reduction
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from subword._util.files import file_errors

#: In bytes. PTB's ids take a fifth of this.
MAX_IN_MEMORY = 16 << 20


class Spool:
    """A read-only `array`, in memory or mapped from a file."""

    def __init__(self, source: bytes | IO[bytes], dtype: DTypeLike) -> None:
        self._file: IO[bytes] | None = None
        self._buffer: bytes | mmap.mmap
        if isinstance(source, bytes):
            self._buffer = source
        else:
            self._file = source
            self._buffer = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
            weakref.finalize(self, source.close)
        self.array: np.ndarray = np.frombuffer(self._buffer, dtype)

    def release(self) -> None:
        """Unload the pages that were read. They come back from the file when they are next used."""
        if isinstance(self._buffer, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self._buffer.madvise(mmap.MADV_DONTNEED)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle may outlive this process and its file, so it holds the values themselves.
        return Spool, (self.array.tobytes(), self.array.dtype)

    def __deepcopy__(self, memo: object) -> Spool:
        return self


class SpoolWriter:
    """`append` values, then `finish`. Use it as a context manager."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._sink: IO[bytes] = io.BytesIO()
        self.length = 0

    def __enter__(self) -> SpoolWriter:
        return self

    def __exit__(self, *_: object) -> None:
        # On a full disk closing fails too, and must not hide the first error.
        with suppress(OSError):
            self._sink.close()

    def append(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self._dtype)
        self.length += len(array)
        with file_errors("write a temporary file in", "TMPDIR"):
            if isinstance(self._sink, io.BytesIO) and self.length * array.itemsize > MAX_IN_MEMORY:
                held, self._sink = self._sink, tempfile.TemporaryFile()  # noqa: SIM115
                self._sink.write(held.getbuffer())
            self._sink.write(array.data)
            self._sink.flush()

    def finish(self) -> Spool:
        sink, self._sink = self._sink, io.BytesIO()
        return Spool(sink.getvalue() if isinstance(sink, io.BytesIO) else sink, self._dtype)


def _share(spool: Spool) -> tuple[Any, ...]:
    """For a spawned worker, the open file and not a copy of what it holds."""
    if spool._file is None or os.name != "posix":
        return spool.__reduce__()
    return _adopt, (reduction.DupFd(spool._file.fileno()), spool.array.dtype)


def _adopt(descriptor: Any, dtype: DTypeLike) -> Spool:
    return Spool(os.fdopen(descriptor.detach(), "rb"), dtype)


reduction.ForkingPickler.register(Spool, _share)
