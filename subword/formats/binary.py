"""Large model files, compressed or not: as a stream, or as bytes that are mapped and not read."""

import bz2
import gzip
import io
import lzma
import math
import mmap
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from subword._util.compression import compression_of, decompressed
from subword._util.extras import require
from subword._util.files import StrPath, atomic_file, file_errors
from subword.errors import FileError, FormatError

Contents: TypeAlias = bytes | mmap.mmap

#: Far beyond any published word vectors.
MAX_DIM = 2**16
#: Up to this size a file is simply read, which leaves its owner free to overwrite it.
SMALL_FILE = 2**24

_WRITTEN_VALUES = 2**20


def cut_short(path: StrPath, where: str) -> FormatError:
    return FormatError(f"{os.fspath(path)} is cut short {where}; get a whole copy")


def inconsistent(path: StrPath, reason: str) -> FormatError:
    return FormatError(f"{os.fspath(path)} is inconsistent: {reason}")


@contextmanager
def unpacked(path: StrPath) -> Iterator[Any]:
    """A binary stream of the file's content, whichever compression its first bytes show."""
    name = os.fspath(path)
    with file_errors("read", path), ExitStack() as stack:
        if os.path.exists(path) and not os.path.isfile(path):
            raise FileError(f"can't read {name}: it is a folder or a pipe; name a file")
        file = stack.enter_context(open(path, "rb"))
        head = file.peek(16)
        if compression := compression_of(head):
            yield decompressed(file.read, compression, name, FormatError)
        elif head.startswith(b"PK\x03\x04"):
            try:
                yield stack.enter_context(_only_member(file, name))
            except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                raise FormatError(
                    f"{name} is cut short or damaged ({error}); get a whole copy"
                ) from None
        else:
            yield file


def contents(path: StrPath, limit: int | None = None) -> Contents:
    """All the bytes. A large file is mapped; if compressed, from a nameless temporary file.

    A compressed file that unpacks to more than `limit` bytes is refused, before it fills the disk.
    So read the header from `unpacked(path)` first, and give the greatest size that it implies.
    """
    with unpacked(path) as stream:
        if isinstance(getattr(stream, "raw", None), io.FileIO):
            if os.fstat(stream.fileno()).st_size <= SMALL_FILE:
                return stream.read()
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        folder = tempfile.gettempdir()
        with (
            file_errors(f"unpack {os.fspath(path)} into", folder),
            tempfile.SpooledTemporaryFile(SMALL_FILE) as copy,
        ):
            while block := stream.read(1 << 16):
                copy.write(block)
                if limit is not None and copy.tell() > limit:
                    raise inconsistent(
                        path, f"it unpacks to more than the {limit:,} bytes that its header implies"
                    )
            if copy.tell() <= SMALL_FILE:
                copy.seek(0)
                return copy.read()
            copy.flush()
            return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)


def array_at(data: Contents, offset: int, dtype: DTypeLike, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only view, at any alignment. The caller has checked that it lies inside `data`."""
    return np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)


@contextmanager
def packing(path: StrPath) -> Iterator[Any]:
    """`atomic_file`, compressed if the name ends in .gz, .bz2, .xz or .zst."""
    suffix = Path(path).suffix.lower()
    with atomic_file(path) as file, ExitStack() as stack:
        if suffix == ".gz":
            yield stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        elif suffix == ".zst":
            zstandard = require("zstandard", extra="formats", purpose="a .zst file")
            compressor = zstandard.ZstdCompressor(write_checksum=True)
            yield stack.enter_context(compressor.stream_writer(file, closefd=False))
        elif suffix in (".bz2", ".xz"):
            yield stack.enter_context((bz2 if suffix == ".bz2" else lzma).open(file, "wb"))
        else:
            yield file


def write_array(file: Any, array: np.ndarray, dtype: DTypeLike) -> None:
    """A few megabytes at a time, so that a mapped or padded array is never copied whole."""
    step = max(1, _WRITTEN_VALUES // max(1, math.prod(array.shape[1:])))
    for start in range(0, len(array), step):
        file.write(array[start : start + step].astype(dtype, copy=False).tobytes())


def _only_member(file: Any, name: str) -> Any:
    try:
        archive = zipfile.ZipFile(file)
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        if len(members) == 1:
            return archive.open(members[0])
    except (RuntimeError, ValueError) as error:
        raise FormatError(f"can't unpack {name} ({error}); unzip it yourself") from None
    raise FormatError(f"{name} holds {len(members)} files; unzip it, and name the one you want")
