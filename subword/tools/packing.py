"""Writes a corpus as shards of ids, in a way that can be resumed.

The corpus is split into parts. Each part's shards are written to a working folder, under a hash
of all that decides their bytes, so a later run finds those that it can keep and no others. Only
when every part is done are they moved into place, and the manifest written.
"""

import hashlib
import re
import secrets
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

import subword
from subword._util.checks import check_bool, check_int, check_text
from subword._util.documents import format_json, read_json
from subword._util.files import StrPath, atomic_file, file_errors, write_text, write_through
from subword._util.locks import locked
from subword._util.outputs import check_outputs
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.corpus.counting import Borders
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus, CorpusLike, as_corpus
from subword.corpus.threaded_reading import ReadChunk, already_read, chunk_readers
from subword.errors import FileError, FormatError, InputError, SettingError, no_words
from subword.text.cuts import FindCut, line_cut
from subword.tokenizers.base import AllowSpecial, Tokenizer
from subword.tools import packed
from subword.tools.packed import PackedCorpus, shard_files, shard_stem

SHARD_SIZE = 64 << 20
#: Chunks for each thread to go on with, while a finished shard is synced to the disk.
_CHUNKS_AHEAD = 8
_SHARD_NAME = re.compile(r"shard-[0-9]{5,}\.(ids|offsets)\.npy")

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


class _Begun(NamedTuple):
    key: str
    #: So far.
    receipt: Receipt
    #: Of the corpus's stored bytes, those in earlier parts.
    before: int


def pack(
    tokenizer: Tokenizer,
    corpus: CorpusLike,
    folder: StrPath,
    *,
    encoding: str = "utf-8",
    field: str | None = None,
    add_special_tokens: bool = False,
    allow_special: AllowSpecial = False,
    per_file: bool = False,
    end_token: str | None = None,
    shard_size: int = SHARD_SIZE,
    threads: int | None = None,
    client: Any = None,
    progress: Progress = False,
) -> PackedCorpus:
    """Encode each line or record as a document, into shards of about `shard_size` bytes of text.

    With `per_file`, each file is one document, line ends and all. A special token in the text is
    packed as text, unless `allow_special` is True or lists it. `end_token` is put after each
    document. After an interruption, the same call resumes. With `client`, a Dask client or a
    scheduler's address, the cluster does the work. However it is run, the files are the same,
    byte for byte.
    """
    if not isinstance(tokenizer, Tokenizer):
        raise TypeError(f"tokenizer must be a Tokenizer, not {type(tokenizer).__name__}")
    if check_bool("per_file", per_file) and not isinstance(corpus, Corpus):
        corpus = Corpus(corpus, encoding=encoding, field=field, as_plain_text=True)
    corpus, target = as_corpus(corpus, encoding=encoding, field=field), Path(folder).absolute()
    if per_file and corpus.field is not None:
        raise SettingError(
            "with field= (--field), each record is a document with its line ends already; leave "
            "out per_file= (--per-file)"
        )
    allowed = tokenizer.request(allow_special=allow_special).allow_special
    saved = format_json(tokenizer.to_record()) + "\n"
    job = _Job(
        tokenizer,
        hashlib.sha256(saved.encode()).hexdigest(),
        target / packed.UNFINISHED,
        check_bool("add_special_tokens", add_special_tokens),
        allowed if isinstance(allowed, bool) else sorted(allowed),
        per_file and bool(corpus.sources),
        _id_of(end_token, tokenizer),
        check_int("shard_size", shard_size, minimum=1, maximum=2**62),
    )
    threads = thread_count(threads)
    _check_target(folder, corpus)
    parts = split_into_parts(corpus, shard_size, _nowhere if per_file else line_cut)
    with _working_folder(job.folder), stage(progress, "Packing", corpus.size) as report:
        stems: list[str] = []
        done = as_text = 0
        if client is None:
            results: Iterable[Receipt] = job.pack_parts(parts, threads, report)
        else:
            from subword.tools.cluster import map_on_cluster

            results = map_on_cluster(_Job.pack_part, job, parts, client=client)
        for part, receipt in zip(parts, results, strict=True):
            stems += receipt["shards"]
            as_text += receipt["special_tokens_as_text"]
            done += part.size or 0
            report(done)
        _move_into_place(job, stems, as_text, target, saved)
    return PackedCorpus(target)


@dataclass(frozen=True)
class _Job:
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
    ) -> Iterator[Receipt]:
        """Write those of each part's shards that are missing, and name them all."""
        if not self.folder.is_dir():
            raise FileError(f"a worker can't see {self.folder}; write to a shared file system")
        tasks = self._tasks(parts, report)
        with closing(ordered_map(call, tasks, threads, ahead=_CHUNKS_AHEAD)) as results:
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

    def _tasks(
        self, parts: list[Corpus], report: Callable[[int], object]
    ) -> Iterator[Callable[[], Any]]:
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
            yield partial(_Begun, *begun)
            yield from (partial(take, read) for read in readers)
            yield lambda: None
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
            return map(already_read, _file_chunks(part, cut, size))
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


def _nowhere(data: bytes, start: int) -> int:
    return 0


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


@contextmanager
def _working_folder(folder: Path) -> Iterator[None]:
    """Ours alone. It stays after a failure only if it holds work to resume."""
    target, is_new = folder.parent, not folder.parent.exists()
    refusal = f"another pack is writing to {target}; wait for it, or name another folder"
    with file_errors("write", target):
        target.mkdir(exist_ok=True)
    try:
        with locked(target / packed.MANIFEST, refusal=refusal):
            with file_errors("write", target):
                folder.mkdir(exist_ok=True)
            try:
                yield
            except BaseException:
                if not any(folder.glob("*.npy")):
                    shutil.rmtree(folder, ignore_errors=True)
                raise
            shutil.rmtree(folder, ignore_errors=True)
    finally:
        if is_new:
            # Only if nothing came of it.
            with suppress(OSError):
                target.rmdir()


def _id_of(token: str | None, tokenizer: Tokenizer) -> int | None:
    if token is not None and check_text("end_token", token) not in tokenizer.vocab:
        specials = ", ".join(tokenizer.vocab.special_tokens[:10]) or "none"
        raise SettingError(
            f"the end token {token!r} is not in the vocabulary; choose one that is "
            f"(its special tokens: {specials})"
        )
    return None if token is None else tokenizer.vocab[token]


def _check_target(folder: StrPath, corpus: Corpus) -> None:
    manifest = Path(folder, packed.MANIFEST)
    if manifest.exists() and not _is_ours(manifest):
        raise FileError(f"{manifest} is another program's, and would be lost; name another folder")
    inside = Path(folder).resolve()
    for path in (Path(source.path) for source in corpus.sources):
        is_output = path.parent.name == packed.UNFINISHED or _SHARD_NAME.fullmatch(path.name)
        if is_output and path.resolve().is_relative_to(inside):
            raise InputError(f"the corpus takes in {folder} itself; pack to a folder outside it")
    shards = [path.name for path in inside.glob("shard-*") if _SHARD_NAME.fullmatch(path.name)]
    check_outputs([packed.MANIFEST, packed.TOKENIZER, *shards], [corpus], folder=folder)


def _is_ours(manifest: Path) -> bool:
    try:
        return read_json(manifest).get("format") == packed.FORMAT
    except (FormatError, InputError):
        return False


def _move_into_place(
    job: _Job, stems: list[str], as_text: int, target: Path, saved_tokenizer: str
) -> None:
    with file_errors("write", target):
        shards: list[dict[str, Any]] = []
        for index, stem in enumerate(stems):
            ids, offsets = (np.load(path, mmap_mode="r") for path in shard_files(job.folder, stem))
            shards.append(
                {"name": shard_stem(index), "documents": len(offsets) - 1, "tokens": len(ids)}
            )
            del ids, offsets
        documents, tokens = (sum(shard[key] for shard in shards) for key in ("documents", "tokens"))
        if not tokens:
            shutil.rmtree(job.folder)
            raise no_words()
        # The manifest goes first and comes last, so that no reader ever sees a mixture.
        (target / packed.MANIFEST).unlink(missing_ok=True)
        for old in target.iterdir():
            if _SHARD_NAME.fullmatch(old.name):
                old.unlink()
        placed: dict[str, tuple[Path, Path]] = {}
        for index, stem in enumerate(stems):
            # A file that is named twice has one set of shards for both places.
            move = shutil.copyfile if stem in placed else Path.replace
            destinations = shard_files(target, shard_stem(index))
            drafts = placed.get(stem, shard_files(job.folder, stem))
            for draft, destination in zip(drafts, destinations, strict=True):
                move(draft, destination)
            placed[stem] = destinations
    write_text(target / packed.TOKENIZER, saved_tokenizer)
    manifest = {
        "format": packed.FORMAT,
        "version": packed.VERSION,
        "tokenizer": {"sha256": job.sha256, "num_ids": job.tokenizer.num_ids},
        **job.options,
        "per_file": job.per_file,
        "end_id": job.end_id,
        "dtype": job.dtype.name,
        "documents": documents,
        "tokens": tokens,
        "special_tokens_as_text": as_text,
        "shards": shards,
    }
    write_text(target / packed.MANIFEST, format_json(manifest) + "\n")
