"""A safetensors file: the header's length, a JSON header, then the tensors one after another.

The safetensors package copies each array as it reads or writes it, which a matrix of several
gigabytes can't afford, and has no bfloat16 for NumPy. So the container is handled here, and the
tests hold it to that package.
"""

import json
import math
import re
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from subword._util.documents import inconsistencies, parse_json
from subword._util.files import StrPath, atomic_file, file_errors
from subword.errors import FormatError
from subword.formats.binary import array_at, contents, inconsistent, unpacked, write_array

_DTYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "U8": "u1"}
_NAMES = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}
_FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LENGTH = struct.Struct("<Q")
_MAX_HEADER = 2**24
_CACHE_LINE = 64
_BLOCK = 2**22


class Tensor(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    size: int


def is_tensor_file(head: bytes) -> bool:
    return head[_LENGTH.size :].startswith(b"{") and _LENGTH.unpack_from(head)[0] <= _MAX_HEADER


def write_tensors(
    path: StrPath, arrays: Mapping[str, np.ndarray], metadata: Mapping[str, str]
) -> None:
    # The format allows no gaps, so wide types go first to leave every array aligned.
    arrays = dict(sorted(arrays.items(), key=lambda item: -item[1].itemsize))
    tensors = {name: Tensor(_NAMES[a.dtype], a.shape, a.nbytes) for name, a in arrays.items()}
    with atomic_file(path) as file:
        file.write(_header(tensors, metadata))
        for array in arrays.values():
            write_array(file, array, array.dtype)


class TensorFile:
    """The header is read and checked at once, and a large file is mapped."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with unpacked(path) as stream:
            head = stream.read(_LENGTH.size + 1)
            if not is_tensor_file(head):
                raise self._damaged("is not a safetensors file")
            start = _LENGTH.size + _LENGTH.unpack_from(head)[0]
            head += stream.read(max(0, start - len(head)))
        if start > len(head):
            raise self._damaged("is cut short in its header")
        #: In the order of their bytes.
        self.tensors: dict[str, Tensor] = {}
        self._starts: dict[str, int] = {}
        end = start
        with inconsistencies(path):
            entries = parse_json(head[_LENGTH.size : start].decode(), path)
            self.metadata: dict[str, Any] = dict(entries.pop("__metadata__", None) or {})
            for name in sorted(entries, key=lambda name: entries[name]["data_offsets"]):
                self.tensors[name] = self._tensor(name, entries[name], end - start)
                self._starts[name], end = end, end + self.tensors[name].size
        self._data = contents(path, end)
        if len(self._data) != end:
            raise self._damaged("is cut short" if len(self._data) < end else "goes on too long")

    def arrays(self) -> dict[str, np.ndarray]:
        """Read-only views of what `write_tensors` wrote."""
        with inconsistencies(self.path):
            return {name: self._view(name, _DTYPES) for name in self.tensors}

    def read(self, name: str) -> np.ndarray:
        """A copy of a model's weights as they are stored: bfloat16 comes as 16-bit integers."""
        if (dtype := self.tensors[name].dtype) not in _FLOATS:
            raise FormatError(
                f"{self.path} holds {name} quantised, as {dtype}; start from the model's "
                "float weights"
            )
        return self._view(name, _FLOATS).copy()

    def write_copy(self, target: Path, changed: Mapping[str, np.ndarray]) -> None:
        """The `changed` tensors are in their stored types, and may have new shapes."""
        new = {
            name: Tensor(self.tensors[name].dtype, a.shape, a.nbytes) for name, a in changed.items()
        }
        # Not through the map, whose pages would add up to the whole model in memory.
        with open(self.path, "rb") as source, open(target, "wb") as copy:
            copy.write(_header(self.tensors | new, self.metadata))
            for name, tensor in self.tensors.items():
                if name in changed:
                    write_array(copy, changed[name], changed[name].dtype)
                    continue
                source.seek(self._starts[name])
                for done in range(0, tensor.size, _BLOCK):
                    copy.write(source.read(min(_BLOCK, tensor.size - done)))

    def _tensor(self, name: str, entry: Mapping[str, Any], start: int) -> Tensor:
        dtype, shape, span = entry["dtype"], tuple(entry["shape"]), entry["data_offsets"]
        # Every type but BOOL has its bits in its name: BF16, F8_E4M3.
        bits = int(digits[0]) if (digits := re.search("[0-9]+", dtype)) else 8
        are_sizes = len(shape) <= 32 and all(type(n) is int and n >= 0 for n in (*shape, *span))
        if not are_sizes or span != [start, start + bits * math.prod(shape) // 8]:
            raise inconsistent(self.path, f"the shape and the size of {name[:40]!r} disagree")
        return Tensor(dtype, shape, span[1] - start)

    def _view(self, name: str, dtypes: Mapping[str, str]) -> np.ndarray:
        tensor = self.tensors[name]
        return array_at(self._data, self._starts[name], dtypes[tensor.dtype], tensor.shape)

    def _damaged(self, fault: str) -> FormatError:
        return FormatError(f"{self.path} {fault}, so it is damaged; get a whole copy")


def _header(tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> bytes:
    header: dict[str, Any] = {"__metadata__": dict(metadata)} if metadata else {}
    offset = 0
    for name, tensor in tensors.items():
        span = [offset, offset := offset + tensor.size]
        header[name] = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-(_LENGTH.size + len(text)) % _CACHE_LINE)
    return _LENGTH.pack(len(text)) + text


def may_have_axis(path: Path, length: int) -> bool:
    """False only if it is certain that no tensor in the file has an axis of this length."""
    if path.suffix == ".safetensors":
        return any(length in tensor.shape for tensor in TensorFile(path).tensors.values())
    import pickletools

    # PyTorch's file is a zip, with the shapes in a pickle. That is only scanned, and never run.
    try:
        with file_errors("read", path), zipfile.ZipFile(path) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
            with archive.open(name) as file:
                return any(
                    value == length and opcode.name.startswith(("BININT", "LONG1"))
                    for opcode, value, _ in pickletools.genops(file)
                )
    except (zipfile.BadZipFile, ValueError):
        return True


def to_floats(stored: np.ndarray) -> np.ndarray:
    if stored.dtype.kind == "u":
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float64)


def to_stored(values: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """Rounded to the nearest number of the stored type, and in a tie to the even one."""
    if dtype.kind != "u":
        return values.astype(dtype)
    bits = values.astype(np.float32).view(np.uint32).astype(np.int64)
    return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(dtype)
