"""Opens the folder that `pack` writes, memory-mapped, for NumPy and PyTorch."""

from __future__ import annotations

import hashlib
import operator
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util.checks import Sealed, check_choice, check_int
from subword._util.documents import check_header, inconsistencies, read_json
from subword._util.files import StrPath, file_errors
from subword.errors import FormatError
from subword.ragged import Ragged

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

FORMAT, VERSION = "subword-pack", 2
MANIFEST, TOKENIZER, UNFINISHED = "manifest.json", "subword-tokenizer.json", "subword-unfinished"
ID_TYPES = ("uint8", "uint16", "uint32")
#: Each open shard holds two file descriptors, of which a process may have as few as 256.
_OPEN_SHARDS = 64


def shard_files(folder: Path, stem: str) -> tuple[Path, Path]:
    return folder / f"{stem}.ids.npy", folder / f"{stem}.offsets.npy"


def shard_stem(index: int) -> str:
    return f"shard-{index:05d}"


class PackedCorpus(Sealed):
    """The documents of a packed corpus: `packed[i]` is a read-only array of ids.

    It pickles as its path, so that a DataLoader's workers map the files for themselves.
    """

    _set_once = ("folder", "dtype", "tokenizer_sha256", "special_tokens_as_text")

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        path = self.folder / MANIFEST
        if not path.exists() and (self.folder / UNFINISHED).exists():
            raise FormatError(f"{folder} is not finished; pack it again, which resumes")
        self._stamp = _stamp(path)
        manifest = read_json(path)
        check_header(manifest, FORMAT, VERSION, path)
        with inconsistencies(path):
            self.dtype = np.dtype(check_choice("dtype", manifest["dtype"], ID_TYPES))
            self.tokenizer_sha256 = str(manifest["tokenizer"]["sha256"])
            #: How often the text held a special token that was not allowed. None in version 1.
            self.special_tokens_as_text = (
                check_int("a count", manifest["special_tokens_as_text"], maximum=2**62)
                if manifest["version"] > 1
                else None
            )
            self._document_starts = _starts(manifest["shards"], "documents")
            self._token_starts = _starts(manifest["shards"], "tokens")
        self._open = lru_cache(_OPEN_SHARDS)(self._read_shard)

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedCorpus, (self.folder,), {"_stamp": self._stamp}

    def __repr__(self) -> str:
        return f"PackedCorpus({len(self):,} documents, {self.num_tokens:,} tokens)"

    def __len__(self) -> int:
        return self._document_starts[-1]

    def __getitem__(self, index: int) -> np.ndarray:
        index = _position(index, len(self), "document")
        shard = bisect_right(self._document_starts, index) - 1
        return self._open(shard)[index - self._document_starts[shard]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (document for shard in self.shards() for document in shard)

    @property
    def num_tokens(self) -> int:
        return self._token_starts[-1]

    def shards(self) -> Iterator[Ragged]:
        """Each shard's documents, over its mapped files."""
        return map(self._open, range(len(self._token_starts) - 1))

    def windows(self, length: int) -> Windows:
        """All the ids end to end, as a data set of int64 arrays; a shorter last one is left out."""
        return Windows(self, check_int("length", length, minimum=1))

    def load_tokenizer(self) -> Tokenizer:
        """The tokenizer that made the ids, checked against the manifest's hash."""
        from subword.tokenizers.loading import load

        path = self.folder / TOKENIZER
        with file_errors("read", path):
            found = hashlib.sha256(path.read_bytes()).hexdigest()
        if found != self.tokenizer_sha256:
            raise FormatError(f"{path} is not the tokenizer that made these ids; pack again")
        return load(path)

    def _tokens(self, start: int, stop: int) -> np.ndarray:
        parts = []
        while start < stop:
            shard = bisect_right(self._token_starts, start) - 1
            first = self._token_starts[shard]
            parts.append(self._open(shard).values[start - first : stop - first])
            start += len(parts[-1])
        return np.concatenate(parts, dtype=np.int64)

    def _read_shard(self, index: int) -> Ragged:
        ids, offsets = shard_files(self.folder, shard_stem(index))
        tokens = self._token_starts[index + 1] - self._token_starts[index]
        documents = self._document_starts[index + 1] - self._document_starts[index]
        try:
            with inconsistencies(offsets):
                values = _mapped(ids, self.dtype, tokens)
                return Ragged(values, _mapped(offsets, "i8", documents + 1))
        finally:
            # Afterwards, since a new pack removes the manifest before it touches a shard.
            if _stamp(self.folder / MANIFEST) != self._stamp:
                raise FormatError(
                    f"{self.folder} was packed again or removed since it was opened; open it anew"
                )


class Windows:
    """Runs of ids of one length. It has `len` and `[i]`, which is all that a DataLoader needs."""

    def __init__(self, corpus: PackedCorpus, length: int) -> None:
        self._corpus, self._length = corpus, length

    def __len__(self) -> int:
        return self._corpus.num_tokens // self._length

    def __getitem__(self, index: int) -> np.ndarray:
        start = _position(index, len(self), "window") * self._length
        return self._corpus._tokens(start, start + self._length)


def _stamp(manifest: Path) -> tuple[int, int] | None:
    try:
        status = manifest.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _starts(shards: list[dict[str, Any]], key: str) -> list[int]:
    return [0, *accumulate(check_int(key, shard[key], maximum=2**48) for shard in shards)]


def _position(index: int, count: int, item: str) -> int:
    if not -count <= operator.index(index) < count:
        raise IndexError(f"{item} {index} is out of range: there are {count:,}")
    return operator.index(index) % count


def _mapped(path: Path, dtype: np.dtype | str, length: int) -> np.ndarray:
    with file_errors("read", path):
        try:
            array = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, OverflowError) as error:
            raise FormatError(f"{path} is cut short or damaged; pack again") from error
    if array.shape != (length,) or array.dtype != np.dtype(dtype).newbyteorder("<"):
        raise FormatError(f"{path} is not the shard that the manifest lists; pack again")
    return array
