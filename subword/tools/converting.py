"""A tokenizer or vectors from one format to another, kept only if it reads back the same."""

import os
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from subword._util.checks import check_bool, check_choice
from subword._util.files import StrPath, atomic_folder, is_stream
from subword._util.outputs import check_outputs
from subword.errors import FileError, FormatError, SettingError, SubwordWarning
from subword.formats.huggingface.hub import TOKENIZER_FILES
from subword.formats.vectors import detect, projector
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.interop.exporting import tokenizer_folder
from subword.tokenizers.loading import load
from subword.vectors.parts import WORD_BLOCK
from subword.vectors.table import blocks
from subword.vectors.vectors import Vectors

TOKENIZER_FORMATS = (
    "subword",
    "huggingface",
    "vocab.txt",
    "subword-nmt",
    "tiktoken",
    "sentencepiece",
)
VECTOR_FORMATS = (*detect.FORMATS, "projector")
FORMATS = tuple(dict.fromkeys(TOKENIZER_FORMATS + VECTOR_FORMATS))

#: Formats add up a word's subwords in different orders, so the last digits may differ.
TOLERANCE = 1e-4
NUM_PROBES = 2000


def convert(
    source: StrPath,
    target: StrPath,
    *,
    to: str,
    format: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Tokenizer | Vectors:
    """Write `source` in the format `to`, and return what it held.

    `format` and `options` are those of `load`. `target` is left alone unless the new file, read
    back, cuts text as the source does or holds the same vectors. The files of a model's folder are
    replaced only with `overwrite`, and those of `source` never.
    """
    check_choice("to", to, FORMATS)
    check_bool("overwrite", overwrite)
    if to == "huggingface":
        check_outputs(TOKENIZER_FILES, models=[source], folder=target, overwrite=overwrite)
    elif to == "projector":
        check_outputs(projector.FILES, models=[source], folder=target, overwrite=overwrite)
    else:
        check_outputs([target], models=[source], overwrite=overwrite)
    if _holds_vectors(source, format):
        _check_format_holds("word vectors", source, to, VECTOR_FORMATS)
        for name in options:
            raise SettingError(f"{name} is for tokenizers, and {os.fspath(source)} holds vectors")
        vectors = Vectors.load(source, format=format)
        with _draft_for(target, to, overwrite) as draft:
            _write(vectors, draft, to)
            _check_vectors(vectors, draft, to)
        return vectors
    tokenizer = load(source, format=format, **options)
    _check_format_holds("a tokenizer", source, to, TOKENIZER_FORMATS)
    with _draft_for(target, to, overwrite) as draft:
        _write(tokenizer, draft, to)
        _check_tokenizer(tokenizer, draft, to)
    return tokenizer


def _holds_vectors(source: StrPath, format: str | None) -> bool:
    if format not in (None, "subword"):
        return format in VECTOR_FORMATS
    return os.path.isfile(source) and detect.detect(source) is not None


def _check_format_holds(kind: str, source: StrPath, to: str, formats: tuple[str, ...]) -> None:
    if to not in formats:
        raise SettingError(
            f"{os.fspath(source)} holds {kind}, which the format {to!r} can't; "
            f"choose from {', '.join(formats)}"
        )


@contextmanager
def _draft_for(target: StrPath, to: str, overwrite: bool) -> Iterator[Path]:
    """Where to write. What is there takes the target's place once the block has ended well."""
    if to == "huggingface":
        with tokenizer_folder(target, overwrite=overwrite) as folder:
            yield folder
        return
    if to == "projector":
        with atomic_folder(target, overwrite=True) as folder:
            yield folder
        return
    if is_stream(target):
        raise FileError(f"{os.fspath(target)} can't be read back; name an ordinary file")
    file = Path(target).resolve()
    # The one file has been checked, and the folder may hold a model besides.
    with atomic_folder(file.parent, overwrite=True) as folder:
        yield folder / file.name


def _write(model: Tokenizer | Vectors, path: Path, to: str) -> None:
    if to == "subword":
        model.save(path)
    else:
        model.export(path, format=to)


def _check_tokenizer(tokenizer: Tokenizer, path: Path, to: str) -> None:
    # What a format lacks has been named in a warning, so it is supplied here.
    supplied: dict[str, dict[str, Any]] = {
        "tiktoken": {"format": to, "pattern": "gpt2"},
        "subword-nmt": {"format": to},
        "vocab.txt": {"format": to, "lowercase": tokenizer.splitting.lowercase},
    }
    with warnings.catch_warnings(action="ignore", category=SubwordWarning):
        copy = load(path, **supplied.get(to, {}))
    if to in supplied:
        copy = copy.replace(splitting=tokenizer.splitting)
    texts = _probes(tokenizer)
    cuts = _pieces if to == "subword-nmt" else _ids
    for text, before, after in zip(texts, cuts(tokenizer, texts), cuts(copy, texts), strict=True):
        if before != after:
            raise _mismatch(to, f"cuts {text[:60]!r} differently")


def _probes(tokenizer: Tokenizer) -> list[str]:
    """Every token's text, and random runs of them, in which merges compete."""
    vocab = tokenizer.vocab
    apart = {*vocab[vocab.special_tokens], *vocab.unused_ids, *tokenizer.byte_ids}
    texts = tokenizer.decode_batch([id] for id in vocab.ids.values() if id not in apart) or [""]
    draw = random.Random(0).choices
    return texts + [gap.join(draw(texts, k=4)) for gap in ("", " ") for _ in range(NUM_PROBES)]


def _ids(tokenizer: Tokenizer, texts: list[str]) -> list[list[Any]]:
    return tokenizer.encode_batch(texts).tolist()


def _pieces(tokenizer: Tokenizer, texts: list[str]) -> list[list[Any]]:
    """For a format with no ids: the distinct stretches of each text that its tokens cover."""
    ids, spans, _ = tokenizer.trace(texts)
    rows = (row.tolist() for row in Ragged(spans, ids.offsets))
    return [sorted({(start, end) for start, end in row if start < end}) for row in rows]


def _check_vectors(vectors: Vectors, path: Path, to: str) -> None:
    if to == "projector":
        _check_projector(vectors, path)
        return
    # Any notice about the words was given when the source was read.
    with warnings.catch_warnings(action="ignore", category=SubwordWarning):
        copy = Vectors.load(path, format=to)
    if copy.dim != vectors.dim or list(copy.words) != list(vectors.words):
        raise _mismatch(to, "has other words")
    for block in blocks(len(vectors), WORD_BLOCK):
        words = vectors.words[block]
        before, after = vectors[words], copy[words]
        wrong = np.abs(after - before).max(axis=1) > TOLERANCE * np.abs(before).max(axis=1)
        if wrong.any():
            raise _mismatch(to, f"has another vector for {words[int(wrong.argmax())]!r}")


def _check_projector(vectors: Vectors, folder: Path) -> None:
    numbers, labels = (folder / name for name in projector.FILES)
    if labels.read_bytes().count(b"\n") != len(vectors):
        raise _mismatch("projector", "has other words")
    with open(numbers, "rb") as file:
        for word in vectors:
            if not np.array_equal(np.array(file.readline().split(), np.float32), vectors[word]):
                raise _mismatch("projector", f"has another vector for {word!r}")


def _mismatch(to: str, problem: str) -> FormatError:
    return FormatError(
        f"read back, the model in the format {to!r} {problem}, so nothing was written; "
        "choose another format"
    )
