"""Writing over a file that vectors are mapped from, which Windows allows only once they let go."""

from __future__ import annotations

import errno
import gc
import os
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from subword._util.files import StrPath
from subword.errors import FileError

if TYPE_CHECKING:
    from subword.vectors.vectors import Vectors

_ARRAYS = ("_matrix", "_output", "_row_ids", "_row_index", "_bucket_rows")
_OPENED: weakref.WeakKeyDictionary[Vectors, str] = weakref.WeakKeyDictionary()


def note_mapping(vectors: Vectors, path: StrPath) -> Vectors:
    _OPENED[vectors] = _identity(path)
    return vectors


def write_over(path: StrPath, write: Callable[[], None]) -> None:
    """If the system refuses, move the vectors of that file into memory, and write again."""
    try:
        return write()
    except FileError as error:
        mapped = [each for each, name in _OPENED.copy().items() if name == _identity(path)]
        if error.errno != errno.EACCES or not mapped:
            raise
    for vectors in mapped:
        _OPENED.pop(vectors, None)
        parts = vars(vectors)
        parts |= {name: parts[name].copy() for name in _ARRAYS if parts.get(name) is not None}
    # The frames of the failed attempt still hold views of the file.
    gc.collect()
    return write()


def _identity(path: StrPath) -> str:
    return os.path.normcase(os.path.realpath(path))
