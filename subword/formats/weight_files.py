"""Changes a few rows of a safetensors file, and copies every other byte as it is.

The safetensors library can't do this for NumPy, which has no bfloat16, and it would hold the whole
model in memory. The file is an 8-byte length, a JSON header, and the tensors end to end.
"""

from __future__ import annotations

import json
import pickletools
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from subword._util.files import file_errors
from subword.errors import FormatError

_METADATA = "__metadata__"
_FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_BLOCK = 1 << 22


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    #: Its bytes, counted from the start of the file.
    start: int
    end: int


class WeightFile:
    def __init__(self, path: Path) -> None:
        from safetensors import SafetensorError, safe_open

        self.path = path
        with file_errors("read", path), open(path, "rb") as file:
            try:
                # It checks the header's length, and each tensor's shape against its bytes.
                with safe_open(path, framework="numpy"):
                    pass
            except SafetensorError as error:
                raise FormatError(f"{path} is damaged ({error}); get a whole copy") from None
            length = int.from_bytes(file.read(8), "little")
            self._header: dict[str, Any] = json.loads(file.read(length))
        tensors = {
            name: Tensor(
                entry["dtype"],
                tuple(entry["shape"]),
                *(8 + length + n for n in entry["data_offsets"]),
            )
            for name, entry in self._header.items()
            if name != _METADATA
        }
        self.tensors = dict(sorted(tensors.items(), key=lambda item: (item[1].start, item[1].end)))

    def read(self, name: str) -> np.ndarray:
        """A tensor as it is stored: bfloat16 comes as 16-bit integers."""
        tensor = self.tensors[name]
        if tensor.dtype not in _FLOATS:
            raise FormatError(
                f"{self.path} holds {name} quantised, as {tensor.dtype}; start from the model's "
                "float weights"
            )
        dtype = np.dtype(_FLOATS[tensor.dtype])
        count = (tensor.end - tensor.start) // dtype.itemsize
        with file_errors("read", self.path):
            return np.fromfile(self.path, dtype, count, offset=tensor.start).reshape(tensor.shape)

    def write_copy(self, target: Path, changed: Mapping[str, np.ndarray]) -> None:
        """The `changed` tensors are in their stored types, and may have new shapes."""
        header, position = dict(self._header), 0
        for name, tensor in self.tensors.items():
            if name in changed:
                tensor = replace(
                    tensor, shape=changed[name].shape, start=0, end=changed[name].nbytes
                )
            offsets = [position, position + tensor.end - tensor.start]
            header[name] = {**header[name], "shape": tensor.shape, "data_offsets": offsets}
            position = offsets[1]
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        with open(self.path, "rb") as source, open(target, "wb") as copy:
            copy.write(len(text).to_bytes(8, "little") + text)
            for name, tensor in self.tensors.items():
                if name in changed:
                    copy.write(np.ascontiguousarray(changed[name]).data)
                else:
                    _copy_bytes(source, copy, tensor)


def may_have_axis(path: Path, length: int) -> bool:
    """False only if it is certain that no tensor in the file has an axis of this length."""
    if path.suffix == ".safetensors":
        return any(length in tensor.shape for tensor in WeightFile(path).tensors.values())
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


def _copy_bytes(source: BinaryIO, copy: BinaryIO, tensor: Tensor) -> None:
    source.seek(tensor.start)
    for position in range(tensor.start, tensor.end, _BLOCK):
        copy.write(source.read(min(_BLOCK, tensor.end - position)))
