"""The one corpus reader: files of any kind, or texts in memory, as chunks of valid UTF-8."""

from __future__ import annotations

import copy
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np

from subword._util.checks import Sealed, check_int, check_text, check_texts
from subword._util.files import StrPath, file_errors
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.corpus.cutting import cut_up
from subword.corpus.records import jsonl_texts, parquet_texts, starts_with_records
from subword.corpus.sources import Source, find_sources
from subword.corpus.tables import has_column, table_texts
from subword.corpus.utf8 import Blocks, as_utf8, check_encoding, check_utf8
from subword.errors import InputError, SettingError
from subword.text.cuts import FindCut, line_cut, safe_cut

R = TypeVar("R")

CHUNK_SIZE = 1 << 20
#: In place of a label, for a line of a plain file.
NO_FIELDS = object()


@dataclass(frozen=True, eq=False)
class Chunk:
    """Valid UTF-8 from one file, cut where no word changes."""

    data: bytes
    #: Where each separate text ends; the last is `len(data)`. A plain file is one text.
    text_ends: np.ndarray
    #: Whether the last line goes on in the next chunk.
    continues: bool = False
    #: How many of the corpus's stored bytes have been read.
    position: int = 0
    #: Whether the last text goes on in the next chunk. None for a plain file, which has no records.
    record_continues: bool | None = None

    @property
    def is_plain(self) -> bool:
        return self.record_continues is None

    @property
    def is_open(self) -> bool:
        """Whether the last of `texts()` goes on in the next chunk."""
        return self.continues or bool(self.record_continues)

    def texts(self) -> list[str]:
        """Its records, or from a plain file its lines without their line ends."""
        if self.is_plain:
            return self.data.decode().removesuffix("\n").split("\n")
        bounds = pairwise([0, *self.text_ends.tolist()])
        return [self.data[start:end].decode() for start, end in bounds]


class Corpus(Sealed):
    """A path, folder, glob, URL or "-", or a list of them.

    A text file loses its BOM, and its lines end in LF. Records and texts in memory stay as given.

    >>> list(Corpus.from_texts(["fig yam", "kiwi"]).texts())
    ['fig yam', 'kiwi']
    """

    _set_once = ("encoding", "field", "sources")

    def __init__(
        self,
        source: StrPath | Iterable[StrPath],
        *,
        encoding: str = "utf-8",
        field: str | None = None,
        as_plain_text: bool = False,
    ) -> None:
        """`as_plain_text` reads the lines of a file even if its name says that it has records."""
        self.encoding = check_encoding(encoding)
        self.field = None if field is None else check_text("field", field)
        self.sources = find_sources(source, field=field, as_plain_text=as_plain_text)
        self._as_plain_text = as_plain_text

    @staticmethod
    def from_texts(texts: Iterable[str | Iterable[str]]) -> Corpus:
        """Separate texts, or batches of them. They are read once, unless in a list or a tuple."""
        return _TextsInMemory(texts)

    @property
    def size(self) -> int | None:
        """The stored bytes, which a chunk's `position` counts up to; None if they are not known."""
        sizes = [source.size for source in self.sources]
        return None if None in sizes else sum(filter(None, sizes))

    @property
    def name(self) -> str:
        """What a message calls the corpus."""
        others = len(self.sources) - 1
        return self.sources[0].name + (f" and {others:,} more" if others else "")

    def __repr__(self) -> str:
        size = self.size if self.sources else None
        return f"Corpus({self.name}{'' if size is None else f', {size:,} bytes'})"

    @property
    def is_rereadable(self) -> bool:
        return not any(source.is_pipe for source in self.sources)

    def chunks(
        self, find_cut: FindCut, size: int = CHUNK_SIZE, *, promptly: bool = False
    ) -> Iterator[Chunk]:
        """Chunks of about `size` bytes, cut where a `Splitting` allows; or by `line_cut`, which
        cuts no line or record. With `promptly`, a line from a pipe is passed on as it comes."""
        return self._read(check_int("size", size, minimum=1), find_cut, promptly)

    def map(
        self,
        work: Callable[[Chunk], R],
        find_cut: FindCut,
        task: str,
        *,
        size: int = CHUNK_SIZE,
        threads: int | None = None,
        progress: Progress = False,
        promptly: bool = False,
    ) -> Iterator[tuple[Chunk, R]]:
        """Each of `chunks`, in order, with the result of some work on it that threads share."""
        chunks, threads = self.chunks(find_cut, size, promptly=promptly), thread_count(threads)
        done = ordered_map(lambda chunk: (chunk, work(chunk)), chunks, 1 if promptly else threads)
        with stage(progress, task, self.size) as report:
            for chunk, result in done:
                yield chunk, result
                report(chunk.position)

    def texts(self) -> Iterator[str]:
        """Each record, and each line of a plain file without its line end."""
        for chunk in self.chunks(line_cut):
            yield from chunk.texts()

    def labelled(self, label_field: str) -> Iterator[tuple[str, int, Any]]:
        """Each of `texts()`, with the corpus's position and the value in its `label_field`."""
        if self.field is None:
            for chunk in self.chunks(line_cut):
                yield from ((line, chunk.position, NO_FIELDS) for line in chunk.texts())
            return
        before = 0
        for source in self.sources:
            if source.layout == "parquet":
                records = parquet_texts(source, self.field, label_field)
            else:
                chunks = self._plain_chunks(source, CHUNK_SIZE, line_cut, False)
                records = self._records(chunks, source, label_field)
            yield from ((text.decode(), before + at, label) for text, at, label in records)
            before += source.size or 0

    @contextmanager
    def rereadable(self) -> Iterator[Corpus]:
        """This corpus, or if it can be read only once, a copy of it in a temporary file."""
        if self.is_rereadable:
            yield self
            return
        with tempfile.TemporaryDirectory(prefix="subword-") as folder:
            yield _Spooled(self, os.path.join(folder, "corpus"))

    def files(self) -> list[Corpus]:
        """Each of its files as a corpus; texts in memory are one."""
        return [self.of_sources([source]) for source in self.sources] or [self]

    def of_sources(self, sources: Iterable[Source]) -> Corpus:
        """Other files, or parts of files, read in the same way."""
        other = copy.copy(self)
        vars(other)["sources"] = list(sources)
        return other

    def _read(self, size: int, find_cut: FindCut, promptly: bool) -> Iterator[Chunk]:
        if (self.size or CHUNK_SIZE) >= CHUNK_SIZE // 64:
            keep_freed_chunks()
        before = 0
        for source in self.sources:
            position = 0
            for chunk in self._chunks_of(source, size, find_cut, promptly):
                position = chunk.position
                yield replace(chunk, position=before + position) if before else chunk
            before += position if source.size is None else source.size

    def _chunks_of(
        self, source: Source, size: int, find_cut: FindCut, promptly: bool
    ) -> Iterator[Chunk]:
        if source.layout == "parquet":
            assert self.field is not None
            yield from _gathered(parquet_texts(source, self.field), size, find_cut, source.name)
        elif source.layout != "text":
            # A table's first chunk shows how it is written, so that one has a fixed size.
            block = size if source.layout == "jsonl" else CHUNK_SIZE
            chunks = self._plain_chunks(source, block, line_cut, False)
            yield from _gathered(self._records(chunks, source), size, find_cut, source.name)
        else:
            chunks = self._plain_chunks(source, size, find_cut, promptly)
            for first in islice(chunks, 1):
                may_be_records = not (self._as_plain_text or source.is_piece)
                if may_be_records and starts_with_records(first.data, first.continues):
                    if self.field is None:
                        raise InputError(
                            f"{source.name} holds JSON records, not plain text; name the field "
                            "that has the text with field= (--field)"
                        )
                    records = self._records(_in_whole_lines(chain([first], chunks)), source)
                    yield from _gathered(records, size, find_cut, source.name)
                    return
                yield first
                del first
            yield from chunks

    def _plain_chunks(
        self, source: Source, size: int, find_cut: FindCut, promptly: bool
    ) -> Iterator[Chunk]:
        blocks, name, lines = Blocks(source, size, promptly=promptly), source.name, 0
        utf8 = as_utf8(blocks, source, self.encoding)
        for data, continues in cut_up(utf8, size, find_cut, name, promptly=promptly):
            lines += check_utf8(data, source, lines)
            if source.stop is not None:
                continues = not data.endswith(b"\n")
            yield Chunk(data, _ends([len(data)]), continues, blocks.position)

    def _records(
        self, chunks: Iterator[Chunk], source: Source, label_field: str | None = None
    ) -> Iterator[tuple[bytes, int, Any]]:
        assert self.field is not None
        position = 0

        def decoded() -> Iterator[str]:
            nonlocal position
            for chunk in chunks:
                position = chunk.position
                yield chunk.data.decode()

        pieces = decoded()
        first = next(pieces, "")
        is_table = source.layout in ("csv", "tsv") or (
            # A pipe, or a name such as export.txt, may bring either.
            not source.is_piece
            and not first.lstrip().startswith(("{", "["))
            and has_column(first, self.field)
        )
        pieces = chain([first], pieces)
        if is_table:
            texts = table_texts(pieces, self.field, source, label_field)
        else:
            lines = chain.from_iterable(piece.removesuffix("\n").split("\n") for piece in pieces)
            texts = jsonl_texts(lines, self.field, source, label_field)
        for text, label in texts:
            yield text, position, label


@cache
def keep_freed_chunks() -> None:
    """glibc hands freed memory back to the system until it has seen a larger block come and go.

    Without this one, every chunk lands on fresh pages. benchmarks/reading.py measures the cost.
    """
    bytes(4 * CHUNK_SIZE)


CorpusLike: TypeAlias = Corpus | StrPath | Iterable[StrPath]


def as_corpus(source: CorpusLike, *, encoding: str = "utf-8", field: str | None = None) -> Corpus:
    if not isinstance(source, Corpus):
        return Corpus(source, encoding=encoding, field=field)
    if check_encoding(encoding) not in ("utf-8", source.encoding) or field not in (
        None,
        source.field,
    ):
        raise SettingError("a Corpus has its own encoding and field; give them when making it")
    return source


class _TextsInMemory(Corpus):
    def __init__(self, texts: Iterable[Any]) -> None:
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise TypeError(f"texts must be an iterable of str, not {type(texts).__name__}")
        self.encoding, self.field, self.sources = "utf-8", None, []
        self._texts, self._was_read = texts, False

    @property
    def size(self) -> int | None:
        return None

    @property
    def name(self) -> str:
        return "the text given"

    @property
    def is_rereadable(self) -> bool:
        return isinstance(self._texts, list | tuple) and not any(
            issubclass(kind, Iterator) for kind in set(map(type, self._texts))
        )

    def _read(self, size: int, find_cut: FindCut, promptly: bool) -> Iterator[Chunk]:
        if self._was_read and not self.is_rereadable:
            raise InputError("these texts have been read already; give them as a list")
        self._was_read = True
        return _gathered(self._encoded(), size, find_cut, self.name)

    def _encoded(self) -> Iterator[tuple[bytes, int, None]]:
        position = 0
        for index, text in enumerate(self._texts):
            try:
                data = str.encode(text)
            except (TypeError, UnicodeEncodeError):
                pass
            else:
                position += len(data)
                yield data, position, None
                continue
            for data in _encoded_batch(text, f"texts[{index}]"):
                position += len(data)
                yield data, position, None


def _encoded_batch(batch: Any, name: str) -> list[bytes]:
    # Going through a dict or a data frame would give the names of its columns.
    is_batch = isinstance(batch, Iterable) and not hasattr(batch, "columns")
    if isinstance(batch, str | bytes | Mapping) or not is_batch:
        return [check_text(name, batch).encode()]
    texts = batch.to_pylist() if hasattr(batch, "to_pylist") else batch
    return [text.encode() for text in check_texts(name, texts)]


class _Spooled(Corpus):
    """The chunks of another corpus, pickled into a private temporary file."""

    def __init__(self, corpus: Corpus, path: str) -> None:
        self.encoding, self.field, self.sources = corpus.encoding, corpus.field, []
        self._path, self._name, self._size, self._count = path, corpus.name, 0, 0
        with file_errors("write", path), open(path, "wb") as file:
            for chunk in corpus.chunks(safe_cut):
                pickle.dump(chunk, file)
                self._size, self._count = chunk.position, self._count + 1

    @property
    def size(self) -> int | None:
        return self._size

    @property
    def name(self) -> str:
        return self._name

    def _read(self, size: int, find_cut: FindCut, promptly: bool) -> Iterator[Chunk]:
        with file_errors("read", self._path), open(self._path, "rb") as file:
            chunks = (pickle.load(file) for _ in range(self._count))
            yield from _in_whole_lines(chunks) if find_cut is line_cut else chunks


def _in_whole_lines(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    begun: list[bytes] = []
    for chunk in chunks:
        if chunk.is_open:
            # Only a chunk that holds one text ever ends inside it.
            begun.append(chunk.data)
        elif begun:
            data, begun = b"".join([*begun, chunk.data]), []
            yield replace(chunk, data=data, text_ends=_ends([len(data)]))
        else:
            yield chunk


def _gathered(
    texts: Iterable[tuple[bytes, int, Any]], size: int, find_cut: FindCut, name: str
) -> Iterator[Chunk]:
    """Short texts several to a chunk, and a long one over several chunks of its own."""
    batch: list[bytes] = []
    held = position = 0
    for text, position, _ in texts:
        # The one makes a run of empty texts fill a chunk too.
        if batch and held + len(text) + 1 > size:
            yield _chunk_of(batch, position)
            batch, held = [], 0
        if len(text) <= size or find_cut is line_cut:
            batch.append(text)
            held += len(text) + 1
            continue
        left = len(text)
        blocks = (text[at : at + size] for at in range(0, len(text), size))
        for data, continues in cut_up(blocks, size, safe_cut, name):
            left -= len(data)
            yield Chunk(data, _ends([len(data)]), continues, position, left > 0)
    if batch:
        yield _chunk_of(batch, position)


def _chunk_of(texts: list[bytes], position: int) -> Chunk:
    return Chunk(b"".join(texts), _ends(map(len, texts)), False, position, False)


def _ends(lengths: Iterable[int]) -> np.ndarray:
    return np.fromiter(lengths, np.int64).cumsum()
