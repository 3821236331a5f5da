"""A safetensors file: the header's length, a JSON header, then the arrays one after another.

The safetensors package copies each array as it reads or writes it, which a matrix of several
gigabytes can't afford. So the container is handled here, and the tests hold it to that package.
"""

import json
import math
import os
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from subword._util.documents import inconsistencies, parse_json
from subword._util.files import StrPath, atomic_file
from subword.errors import FormatError
from subword.formats.binary import (
    array_at,
    contents,
    cut_short,
    inconsistent,
    unpacked,
    write_array,
)

_DTYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "U8": "u1"}
_NAMES = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}
_LENGTH = struct.Struct("<Q")
_MAX_HEADER = 2**24
_CACHE_LINE = 64


def is_tensor_file(head: bytes) -> bool:
    return head[_LENGTH.size :].startswith(b"{") and _LENGTH.unpack_from(head)[0] <= _MAX_HEADER


def write_tensors(
    path: StrPath, arrays: Mapping[str, np.ndarray], metadata: Mapping[str, str]
) -> None:
    # The format allows no gaps, so wide types go first to leave every array aligned.
    names = sorted(arrays, key=lambda name: -arrays[name].itemsize)
    header: dict[str, Any] = {"__metadata__": dict(metadata)}
    offset = 0
    for name in names:
        array = arrays[name]
        span = [offset, offset := offset + array.nbytes]
        header[name] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-(_LENGTH.size + len(text)) % _CACHE_LINE)
    with atomic_file(path) as file:
        file.write(_LENGTH.pack(len(text)) + text)
        for name in names:
            write_array(file, arrays[name], arrays[name].dtype)


class TensorFile:
    """The metadata is read at once, and an array is a view of the mapped file."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        with unpacked(path) as stream:
            head = stream.read(_LENGTH.size + 1)
            if not is_tensor_file(head):
                raise FormatError(f"{os.fspath(path)} is not a safetensors file")
            self._start = _LENGTH.size + _LENGTH.unpack_from(head)[0]
            head += stream.read(max(0, self._start - len(head)))
        if self._start > len(head):
            raise cut_short(path, "in its header")
        with inconsistencies(path):
            self._entries = parse_json(head[_LENGTH.size : self._start].decode(), path)
            self.metadata: dict[str, Any] = dict(self._entries.pop("__metadata__", {}))
            size = max((self._span(*entry)[1] for entry in self._entries.items()), default=0)
        self._data = contents(path, self._start + size)

    def arrays(self) -> dict[str, np.ndarray]:
        with inconsistencies(self._path):
            return {name: self._array(name, entry) for name, entry in self._entries.items()}

    def _span(self, name: str, entry: Mapping[str, Any]) -> tuple[int, int]:
        dtype, shape = np.dtype(_DTYPES[entry["dtype"]]), tuple(entry["shape"])
        start, end = entry["data_offsets"]
        sizes = (*shape, start, end)
        are_sizes = len(shape) <= 2 and all(type(size) is int and size >= 0 for size in sizes)
        if not are_sizes or end - start != dtype.itemsize * math.prod(shape):
            raise inconsistent(self._path, f"the shape and the size of {name[:40]!r} disagree")
        return start, end

    def _array(self, name: str, entry: Mapping[str, Any]) -> np.ndarray:
        start, end = self._span(name, entry)
        if self._start + end > len(self._data):
            raise cut_short(self._path, f"in {name[:40]!r}")
        return array_at(
            self._data, self._start + start, _DTYPES[entry["dtype"]], tuple(entry["shape"])
        )
