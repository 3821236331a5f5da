"""Writes a pretrained model again, with the words that were added to its tokenizer."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from subword._documents import inconsistencies, read_json
from subword._files import StrPath, atomic_folder, check_writable, file_errors
from subword.errors import FileError, FormatError, MissingFileError, warn
from subword.formats import hub
from subword.formats.huggingface_folder import TOKENIZER_FILES
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.loading import load
from subword.tokenizers.to_huggingface import write_files
from subword.tools.embedding_rows import old_pieces, write_weights

# Weights in a form that we can't change. A copy would keep the old rows.
_OTHER_WEIGHTS = (
    *("pytorch_model*", "tf_model*", "flax_model*", "*.pt", "*.pth", "*.ckpt*", "*.ot", "*.gguf"),
    *("*.onnx*", "*.tflite", "*.mlmodel", "*.mlpackage", "onnx", "openvino*", "coreml"),
)
_WEIGHTS = ("*.safetensors", "*.safetensors.index*.json", *_OTHER_WEIGHTS)


def save_model(
    tok: Tokenizer,
    source: StrPath,
    folder: StrPath,
    *,
    overwrite: bool = False,
    revision: str | None = None,
) -> None:
    """Write a copy of the model `source`, a folder or a hub name, with `tok` as its tokenizer.

    `tok` is the model's own tokenizer after `add_words`. Each new word's embedding, output row and
    masked-LM bias start as the mean over its old pieces. All other numbers stay bit for bit, and
    `source` is never changed.
    """
    if not isinstance(tok, Tokenizer):
        raise TypeError(f"tok must be a tokenizer, not {type(tok).__name__}")
    origin = check_model(source, folder, overwrite=overwrite, revision=revision)
    old = load(origin)
    pieces = old_pieces(old, tok)
    with atomic_folder(folder) as draft:
        write_files(tok, draft, origin)
        for path in _files_to_copy(origin):
            copy = draft / path.relative_to(origin)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with file_errors("copy", path):
                shutil.copyfile(path, copy)
        if has_weights(origin):
            write_weights(origin, draft, pieces, old.num_ids)
        _refuse_leftovers(Path(folder), draft)
    if left_out := _matching(origin, _OTHER_WEIGHTS):
        warn(f"left out of {os.fspath(folder)}, for lack of the new rows: {', '.join(left_out)}")


def is_model_folder(source: StrPath) -> bool:
    return os.path.isdir(source) or hub.is_model_name(source)


def has_weights(folder: StrPath) -> bool:
    return any(Path(folder).glob("*.safetensors"))


def check_model(
    source: StrPath, folder: StrPath, *, overwrite: bool = False, revision: str | None = None
) -> Path:
    """The folder of `source`, once it is clear that a changed copy can go to `folder`."""
    check_writable(folder, folder=True)
    name = os.fspath(source)
    if not is_model_folder(source):
        raise MissingFileError(f"there is no folder {name}; name a model's folder or its hub name")
    origin = hub.fetch_model(name, revision) if hub.is_model_name(source) else Path(source)
    target = Path(folder).resolve()
    if target.is_relative_to(origin.resolve()):
        raise FileError(f"{os.fspath(folder)} is in the model itself; write to another folder")
    if any(
        part.name.startswith("models--") and (part / "blobs").is_dir() for part in target.parents
    ):
        raise FileError(f"{os.fspath(folder)} is in the hub's cache; write to another folder")
    if not has_weights(origin) and (others := _matching(origin, _OTHER_WEIGHTS)):
        raise FormatError(
            f"{name} has its weights as {others[0]}, and only safetensors can be changed; load it "
            "in transformers and call save_pretrained"
        )
    for path in origin.glob("*.safetensors.index*.json"):
        with inconsistencies(path):
            absent = set(read_json(path)["weight_map"].values()) - set(_matching(origin, _WEIGHTS))
        if absent:
            raise MissingFileError(
                f"{name} lacks the shard {min(map(str, absent))}; get a whole copy"
            )
    return origin


def _files_to_copy(origin: Path) -> Iterator[Path]:
    """All but the tokenizer and the weights. Sentence-transformers keeps its layers in folders."""
    for entry in sorted(origin.iterdir()):
        skipped = (*TOKENIZER_FILES, *_OTHER_WEIGHTS, "*.safetensors", "checkpoint-*", ".*")
        if not any(fnmatch(entry.name, pattern) for pattern in skipped):
            inside = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
            yield from (path for path in inside if path.is_file())


def _refuse_leftovers(folder: Path, draft: Path) -> None:
    for name in _matching(folder, (*_WEIGHTS, *TOKENIZER_FILES)) if folder.is_dir() else ():
        if not (draft / name).exists():
            raise FileError(
                f"{folder} holds {name} of another model, which would be loaded with this one; "
                "remove it, or write to a new folder"
            )


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[str]:
    names = sorted(entry.name for entry in folder.iterdir())
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
