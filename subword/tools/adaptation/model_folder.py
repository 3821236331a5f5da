"""Writes a pretrained model again, with weights and settings that follow a changed tokenizer."""

import filecmp
import os
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from subword._util.checks import check_bool
from subword._util.files import (
    StrPath,
    atomic_folder,
    check_replaceable,
    check_writable,
    file_errors,
)
from subword._util.progress import Progress
from subword.corpus.reader import CorpusLike, as_corpus
from subword.errors import FileError, MissingFileError, SettingError, warn
from subword.formats.huggingface import hub
from subword.formats.huggingface.hub import TOKENIZER_FILES
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.interop.huggingface import write_files
from subword.tokenizers.loading import load
from subword.tools.adaptation.changes import compare
from subword.tools.adaptation.model_card import CARD, add_to_card
from subword.tools.adaptation.model_files import (
    ModelFiles,
    files_in,
    inspect_files,
    matches,
    sort_files,
)
from subword.tools.adaptation.new_rows import NewRows, RowOptions, make_rows
from subword.tools.adaptation.weights import Weights
from subword.torch.devices import Device

# What other tools open by name. Left over from an old model, it would be taken for the new one's.
_LOADED_WEIGHTS = (
    *("model.safetensors", "model.?*16.safetensors", "model-*-of-*.safetensors"),
    *("model.safetensors.index.json", "pytorch_model.bin.index.json"),
    *("pytorch_model.bin", "pytorch_model-*-of-*.bin", "tf_model.h5", "flax_model.msgpack"),
    *("consolidated.safetensors", "adapter_model.safetensors", "adapter_model.bin"),
    *("rust_model.ot", "model.onnx", "onnx/model*.onnx", "openvino/openvino_model*"),
)
_SENTENCEPIECE = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
_LOADED_SETTINGS = (
    *("config.json", "generation_config.json", "adapter_config.json", "modules.json"),
    *("sentence_bert_config.json", "config_sentence_transformers.json", "*processor_config.json"),
    *_SENTENCEPIECE,
)
_CURE = "write somewhere else, or replace it with overwrite=True (--force)"


def save_model(
    tok: Tokenizer,
    source: StrPath,
    folder: StrPath,
    *,
    rows: str | None = None,
    corpus: CorpusLike | None = None,
    device: "Device | None" = None,
    overwrite: bool = False,
    revision: str | None = None,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> NewRows | None:
    """Write a copy of the model `source`, a folder or a hub name, with `tok` as its tokenizer.

    `tok` is the model's own tokenizer after `add_words`, `extend`, `prune` or `truncate`. New
    tokens' `rows` are "fitted", so that the model reads them as it read their old pieces, or only
    "predicted" from those. By default they are fitted if PyTorch and transformers are installed
    and the job takes minutes: on the passages of `corpus` if there is one, and on the GPU if there
    is one. The result says how it went, if any row is new. All other numbers stay bit for bit, and
    `source` is never changed. A model that is in `folder` is replaced only with `overwrite`.
    `revision` is by default the one that `tok` was loaded at.
    """
    if not isinstance(tok, Tokenizer):
        raise TypeError(f"tok must be a tokenizer, not {type(tok).__name__}")
    text = None if corpus is None else as_corpus(corpus, encoding=encoding, field=field)
    options, made = RowOptions(rows, text, device, threads, progress), None
    origin, files = _prepare(source, folder, overwrite, revision, _pinned_commit(tok, source))
    with hub.shown_as(source, origin):
        old = load(origin)
        changes = compare(old, tok)
        # Whatever read one of these would give the ids that the model had before.
        stale = [name for name in files.others if changes.is_smaller and name in _SENTENCEPIECE]
        with atomic_folder(folder, overwrite=overwrite) as draft:
            write_files(tok, draft, (origin, old))
            for name in files.others:
                if name not in (*TOKENIZER_FILES, *stale) and not (draft / name).exists():
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    with file_errors("copy", origin / name):
                        shutil.copyfile(origin / name, draft / name)
            if files.weights:
                weights = Weights(origin, changes)
                new_rows, made = make_rows(origin, changes, weights, options)
                weights.write(draft, new_rows)
                add_to_card(draft, changes, made)
            leftovers = _leftovers(Path(folder), files_in(draft))
            if leftovers and not overwrite:
                raise _other_model(folder, leftovers[0])
    for name in leftovers:
        with file_errors("remove", Path(folder, name)):
            Path(folder, name).unlink()
    if files.left_out:
        names = ", ".join(files.left_out)
        warn(f"left out of {os.fspath(folder)}, for lack of the new rows: {names}")
    return made


def is_model_folder(source: StrPath) -> bool:
    return os.path.isdir(source) or hub.is_model_name(source)


def has_weights(folder: StrPath) -> bool:
    return any(Path(folder).glob("*.safetensors"))


def check_model(
    source: StrPath, folder: StrPath, *, overwrite: bool = False, revision: str | None = None
) -> Path:
    """The folder of `source`, once it is clear that a changed copy can go to `folder`."""
    return _prepare(source, folder, overwrite, revision, None)[0]


def _pinned_commit(tok: Tokenizer, source: StrPath) -> str | None:
    """The commit of `source` that `tok` was loaded at, if a revision was asked for."""
    pinned = tok.state.carried.get("revision")
    if not isinstance(pinned, dict) or not hub.is_model_name(source):
        return None
    # The oldest models also go by their names without an owner.
    short, full = sorted([os.fspath(source).lower(), str(pinned.get("model")).lower()], key=len)
    return pinned.get("commit") if short in (full, full.rpartition("/")[2]) else None


def _prepare(
    source: StrPath, folder: StrPath, overwrite: bool, revision: str | None, commit: str | None
) -> tuple[Path, ModelFiles]:
    """Whatever can be refused by the names of the files is refused before the long download."""
    check_bool("overwrite", overwrite)
    check_writable(folder, folder=True)
    name, is_name = os.fspath(source), hub.is_model_name(source)
    if not is_model_folder(source):
        raise MissingFileError(f"there is no folder {name}; name a model's folder or its hub name")
    hub.check_revision(source, revision, is_name=is_name)
    origin = hub.fetch_tokenizer(name, revision or commit) if is_name else Path(source)
    if commit not in (None, origin.name):
        raise SettingError(
            f"the tokenizer was loaded from another revision of {name} than {revision!r}; leave "
            "revision= out, or load it at that one"
        )
    listed = hub.list_files(name, origin.name) if is_name else None
    files = sort_files(name, listed or files_in(origin))
    if is_name and not listed and not (files.weights and "config.json" in files.others):
        raise MissingFileError(
            f"the Hugging Face cache has only a part of {name}, without its weights or its "
            "config.json; connect to the hub, and unset HF_HUB_OFFLINE"
        )
    _check_source_is_spared(origin, folder, files)
    _check_target(name, origin, folder, files, overwrite)
    if listed:
        hub.fetch_files(name, origin.name, [*files.weights, *files.others])
        # With the hub out of reach, the cache may lack a README or the like.
        files = replace(files, others=[n for n in files.others if (origin / n).exists()])
    with hub.shown_as(source, origin):
        return origin, inspect_files(name, origin, files)


def _check_source_is_spared(origin: Path, folder: StrPath, files: ModelFiles) -> None:
    target, names = Path(folder).resolve(), [*files.weights, *files.others, *TOKENIZER_FILES]
    # Either folder may reach into the other by links.
    touched = [target / name for name in (*names, *_leftovers(target, names))]
    own = {Path(os.path.realpath(origin / name)) for name in names if (origin / name).exists()}
    if target.is_relative_to(origin.resolve()) or any(
        path.parent.resolve() / path.name in own for path in touched
    ):
        raise FileError(f"{os.fspath(folder)} is in the model itself; write to another folder")
    if any(
        part.name.startswith("models--") and (part / "blobs").is_dir() for part in target.parents
    ):
        raise FileError(f"{os.fspath(folder)} is in the hub's cache; write to another folder")


def _check_target(
    model: str, origin: Path, folder: StrPath, files: ModelFiles, overwrite: bool
) -> None:
    copied = [*files.weights, *files.others, *[CARD] * bool(files.weights)]
    names = [*copied, *TOKENIZER_FILES]
    check_replaceable(folder, names, overwrite=overwrite)
    leftovers = _leftovers(Path(folder), names)
    if leftovers and not overwrite:
        raise _other_model(folder, leftovers[0])
    if not files.weights and any(matches(name, _LOADED_WEIGHTS) for name in leftovers):
        raise FileError(
            f"{model} has no weights, and those in {os.fspath(folder)} would not get the new "
            "words; start from that model, and write to a new folder"
        )
    for name in () if overwrite else copied:
        there, ours = Path(folder, name), origin / name
        if name in TOKENIZER_FILES or not os.path.lexists(there):
            continue
        if not (there.is_file() and ours.is_file() and filecmp.cmp(there, ours, shallow=False)):
            raise FileError(f"{there} would be lost to the model's own {name}; {_CURE}")


def _leftovers(folder: Path, written: Collection[str]) -> list[str]:
    """The files of an old model that the new one does not replace."""
    patterns = [*hub.TOKENIZER_PATTERNS, *_LOADED_SETTINGS, *_LOADED_WEIGHTS]
    layers = {name.rpartition("/")[0] for name in written if matches(name, ["[0-9]*_*/*"])}
    patterns += [f"{layer}/{pattern}" for layer in layers for pattern in _LOADED_WEIGHTS]
    found = {
        path.relative_to(folder).as_posix()
        for pattern in patterns
        for path in folder.glob(pattern)
        # What lies behind a linked folder belongs to something else.
        if not path.is_dir() and (path.parent == folder or not path.parent.is_symlink())
    }
    return sorted(found.difference(written))


def _other_model(folder: StrPath, name: str) -> FileError:
    return FileError(
        f"{os.fspath(folder)} holds {name} of another model, which would be loaded with this one; "
        f"{_CURE}"
    )
