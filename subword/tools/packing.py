"""Writes a corpus as shards of ids, in a way that can be resumed.

The corpus is split into parts, whose shards are written to a working folder. Only when every part
is done are they moved into place, and the manifest written.
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from subword._util.checks import check_bool, check_int, check_text
from subword._util.documents import format_json, read_json
from subword._util.files import StrPath, file_errors, write_text
from subword._util.locks import locked
from subword._util.outputs import check_outputs
from subword._util.progress import Progress, stage
from subword._util.threads import thread_count
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.errors import FileError, FormatError, InputError, SettingError, no_words
from subword.text.cuts import line_cut
from subword.tokenizers.base import AllowSpecial, Tokenizer
from subword.tools import packed
from subword.tools.packed import PackedCorpus, shard_files, shard_stem
from subword.tools.shards import ShardJob

SHARD_SIZE = 64 << 20
_SHARD_NAME = re.compile(r"shard-[0-9]{5,}\.(ids|offsets)\.npy")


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
    job = ShardJob(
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
    with _working_folder(job.folder), stage(progress, "Packing", corpus.size) as show:
        stems: list[str] = []
        done = furthest = as_text = 0

        def report(position: int) -> None:
            """On resuming, shards that are kept may be passed over before earlier ones are done."""
            nonlocal furthest
            show(furthest := max(furthest, position))

        if client is None:
            results = job.pack_parts(parts, threads, report)
        else:
            from subword.tools.cluster import map_on_cluster

            results = map_on_cluster(ShardJob.pack_part, job, parts, client=client)
        with closing(results):
            for part, receipt in zip(parts, results, strict=True):
                stems += receipt["shards"]
                as_text += receipt["special_tokens_as_text"]
                done += part.size or 0
                report(done)
        _move_into_place(job, stems, as_text, target, saved)
    return PackedCorpus(target)


def _nowhere(data: bytes, start: int) -> int:
    return 0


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
    job: ShardJob, stems: list[str], as_text: int, target: Path, saved_tokenizer: str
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
