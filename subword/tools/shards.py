"""Encodes parts of a corpus into shards, in a pack's working folder.

A part's shards are named by a hash of all that decides their bytes, so a later run finds those that
it can keep and no others.
"""

import hashlib
import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

import subword
from subword._util.documents import format_json, read_json
from subword._util.files import atomic_file, write_text, write_through
from subword._util.threads import ordered_map
from subword.corpus.counting import Borders
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus
from subword.corpus.threaded_reading import AlreadyRead, ReadChunk, chunk_readers
from subword.errors import FileError
from subword.text.cuts import FindCut, line_cut
from subword.tokenizers.base import Tokenizer
from subword.tools.packed import shard_files

#: Each thread has twice this much text to go on with, while a finished shard is synced to the disk.
_BYTES_A_WEIGHT = 4 * CHUNK_SIZE

#: What came of a part: its "shards", and its "special_tokens_as_text".
Receipt: TypeAlias = dict[str, Any]
#: A chunk's ids, and where among them each document ends.
_Encoded: TypeAlias = tuple[np.ndarray, np.ndarray]


class _Taken(NamedTuple):
    """What is kept of a chunk while it waits to be written."""

    length: int
    position: int
    is_open: bool
    special_tokens_as_text: int
    #: None where its shard is written already.
    encoded: _Encoded | None


class _Task(NamedTuple):
    work: Callable[[], Any]
    #: Of its text, where that is known.
    size: int = 0

    def run(self) -> Any:
        return self.work()

    def weight(self) -> float:
        return max(self.size, CHUNK_SIZE) / _BYTES_A_WEIGHT


class _Begun(NamedTuple):
    key: str
    #: So far.
    receipt: Receipt
    #: Of the corpus's stored bytes, those in earlier parts.
    before: int


@dataclass(frozen=True)
class ShardJob:
    tokenizer: Tokenizer
    sha256: str
    folder: Path
    add_special_tokens: bool
    allow_special: bool | list[str]
    per_file: bool
    end_id: int | None
    shard_size: int

    @property
    def dtype(self) -> np.dtype:
        return np.min_scalar_type(self.tokenizer.num_ids - 1).newbyteorder("<")

    @property
    def options(self) -> dict[str, Any]:
        return {"add_special_tokens": self.add_special_tokens, "allow_special": self.allow_special}

    def pack_part(self, part: Corpus) -> Receipt:
        (receipt,) = self.pack_parts([part], 1, bool)
        return receipt

    def pack_parts(
        self, parts: list[Corpus], threads: int, report: Callable[[int], object]
    ) -> Generator[Receipt, None, None]:
        """Write those of each part's shards that are missing, and name them all."""
        if not self.folder.is_dir():
            raise FileError(f"a worker can't see {self.folder}; write to a shared file system")
        tasks = self._tasks(parts, report)
        with closing(ordered_map(_Task.run, tasks, threads, _Task.weight)) as results:
            for begun in results:
                key, stems = begun.key, begun.receipt["shards"]
                taken = iter(results.__next__, None)
                for first in taken:
                    stems.append(f"{key}-{len(stems)}")
                    shard = self._one_shard(chain([first], taken), begun, report)
                    self._write_shard(stems[-1], shard)
                if self._receipt(key) is None:
                    write_text(self.folder / f"{key}.json", format_json(begun.receipt))
                yield begun.receipt

    def _tasks(self, parts: list[Corpus], report: Callable[[int], object]) -> Iterator[_Task]:
        """For each part they give a _Begun, a _Taken for each chunk still to write, and None.

        All parts are in one stream, so that the threads have work while a part is being closed.
        """
        before, plain = 0, self._plain_specials()

        def take(read: ReadChunk, *, encodes: bool = True) -> _Taken:
            chunk = read()
            as_text = plain.count(chunk.data, chunk.text_ends)
            encoded = self._encode(chunk) if encodes else None
            return _Taken(len(chunk.data), chunk.position, chunk.is_open, as_text, encoded)

        for part in parts:
            key = self._key(part)
            finished = self._receipt(key)
            begun = _Begun(key, finished or {"shards": [], "special_tokens_as_text": 0}, before)
            stems, readers = begun.receipt["shards"], iter(()) if finished else self._readers(part)
            # A compressed file can only be read from its start, but needs no encoding up to here.
            while not finished and self._exists(stem := f"{key}-{len(stems)}"):
                stems.append(stem)
                skipped = (take(read, encodes=False) for read in readers)
                deque(self._one_shard(skipped, begun, report), maxlen=0)
            yield _Task(partial(_Begun, *begun))
            for read in readers:
                size = len(read.chunk.data) if isinstance(read, AlreadyRead) else 0
                yield _Task(partial(take, read), size)
            yield _Task(lambda: None)
            before += part.size or 0

    def _receipt(self, key: str) -> Receipt | None:
        """That of a part which is done, and whose shards are all there."""
        path = self.folder / f"{key}.json"
        if path.exists() and all(map(self._exists, (receipt := read_json(path))["shards"])):
            return receipt
        return None

    def _readers(self, part: Corpus) -> Iterator[ReadChunk]:
        cut, size = self.tokenizer.line_cut(**self.options), min(CHUNK_SIZE, self.shard_size)
        if self.per_file:
            return map(AlreadyRead, _file_chunks(part, cut, size))
        return chunk_readers(part, cut, size)

    def _plain_specials(self) -> Borders:
        """The special tokens that are not allowed."""
        specials = [token.text for token in self.tokenizer.added if token.special]
        allowed = specials if self.allow_special is True else self.allow_special or []
        return Borders([token for token in specials if token not in allowed])

    def _key(self, part: Corpus) -> str:
        if not part.sources or not part.is_rereadable:
            # Nothing shows that a pipe brings the same text twice.
            return secrets.token_hex(16)
        files = [(source, source.stamp()) for source in part.sources]
        reading = (self.per_file, part.encoding, part.field)
        settings = (self.options, self.end_id, self.shard_size, reading)
        description = ascii((subword.__version__, self.sha256, settings, files))
        return hashlib.sha256(description.encode()).hexdigest()[:32]

    def _exists(self, stem: str) -> bool:
        return all(path.exists() for path in shard_files(self.folder, stem))

    def _one_shard(
        self, taken: Iterator[_Taken], begun: _Begun, report: Callable[[int], object]
    ) -> Iterator[_Encoded]:
        length = 0
        for chunk in taken:
            if chunk.encoded is not None:
                yield chunk.encoded
            begun.receipt["special_tokens_as_text"] += chunk.special_tokens_as_text
            report(begun.before + chunk.position)
            length += chunk.length
            if length >= self.shard_size and not chunk.is_open:
                return

    def _write_shard(self, stem: str, encoded: Iterator[_Encoded]) -> None:
        ids_path, offsets_path = shard_files(self.folder, stem)
        with (
            _growing_array(offsets_path, np.dtype("<i8")) as offsets_file,
            _growing_array(ids_path, self.dtype) as ids_file,
        ):
            written = 0
            offsets_file.write(bytes(8))
            for ids, ends in encoded:
                write_through(ids_file, ids.data)
                offsets_file.write((ends + written).astype("<i8").data)
                written += len(ids)

    def _encode(self, chunk: Chunk) -> _Encoded:
        rows = self.tokenizer.encode_chunk(chunk, **self.options)
        ids, ends = rows.values.astype(self.dtype), rows.offsets[1 : -1 if chunk.is_open else None]
        if self.end_id is None:
            return ids, ends
        return np.insert(ids, ends, self.end_id), ends + np.arange(1, len(ends) + 1)


def _file_chunks(part: Corpus, find_cut: FindCut, size: int) -> Iterator[Chunk]:
    """Each file as one record. Only a tokenizer that may be cut inside a line gets it in parts."""

    def between_words(data: bytes, start: int) -> int:
        # A line end is text here, and may share a token with what follows.
        return find_cut(data.replace(b"\n", b"\t"), start)

    before = 0
    for file in part.files():
        held: list[bytes] = []
        position = before
        for chunk in file.chunks(line_cut if find_cut is line_cut else between_words, size):
            if held and find_cut is not line_cut:
                yield _record(held.pop(), position, continues=True)
            held.append(chunk.data)
            position = before + chunk.position
        yield _record(b"".join(held), position, continues=False)
        before = position


def _record(data: bytes, position: int, *, continues: bool) -> Chunk:
    return Chunk(data, np.array([len(data)]), position=position, record_continues=continues)


@contextmanager
def _growing_array(path: Path, dtype: np.dtype) -> Iterator[BinaryIO]:
    """A .npy file whose length is known only at the end. NumPy pads the header to allow that."""

    def write_header(length: int) -> None:
        header = {"descr": dtype.str, "fortran_order": False, "shape": (length,)}
        np.lib.format.write_array_header_1_0(file, header)

    with atomic_file(path) as file:
        write_header(0)
        start = file.tell()
        yield file
        length = (file.tell() - start) // dtype.itemsize
        file.seek(0)
        write_header(length)
