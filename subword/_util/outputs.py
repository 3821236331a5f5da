"""The one check that a job writes over none of its inputs, and no output over another."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from subword._util.files import StrPath, check_spares_models, check_writable, is_stream, model_files
from subword.errors import FileError

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

#: A file's device and inode, or the real path of one that is yet to be made.
Identity: TypeAlias = tuple[int, int] | str

# Beside any of these settings, one of these parts stands for the whole model in its folder.
_SETTINGS = ("tokenizer_config.json", "config.json", "special_tokens_map.json", "added_tokens.json")
_PARTS = ("tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json", "merges.txt")
_PAIRS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
_LOCAL_URL = re.compile(r"(file|local)://", re.IGNORECASE)


def check_outputs(
    outputs: Iterable[StrPath | None],
    inputs: "Iterable[StrPath | Corpus | None]" = (),
    *,
    models: Iterable[StrPath | None] = (),
    folder: StrPath | None = None,
    overwrite: bool = False,
) -> None:
    """Fail before the work starts if an output can't be written, or would cost the user a file.

    `models` are tokenizers as `load` takes them. With `folder`, `outputs` are names inside it.
    `overwrite` allows replacing the files of a model, unless they are inputs.
    """
    paths = [path for path in outputs if path is not None]
    if folder is not None:
        check_writable(folder, folder=True)
        _refuse_hub_cache(folder)
        paths = [Path(folder, name) for name in paths if Path(folder, name).is_file()]
    written: dict[Identity, StrPath] = {}
    for path in paths:
        check_writable(path)
        _refuse_hub_cache(path)
        if (key := identity(path)) is None:
            continue
        if key in written and not (is_stream(path) and is_stream(written[key])):
            raise FileError(
                f"{os.fspath(path)} is written twice, so one output would be lost; give each a "
                "name of its own"
            )
        written[key] = path
    for key in identities(inputs, models) if written else ():
        if key in written:
            raise FileError(
                f"{os.fspath(written[key])} is also an input, and would be lost; write to "
                "another name"
            )
    for path in paths:
        if not is_stream(path):
            check_spares_models(path, overwrite=overwrite)


def identity(file: StrPath | int) -> Identity | None:
    """The same for every name or descriptor of a file. None for a pipe, a device or a folder."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None if isinstance(file, int) else os.path.normcase(os.path.realpath(file))
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def stream_identity(stream: object) -> Identity | None:
    """The file that a standard stream was redirected to or from, if any."""
    try:
        return identity(stream.fileno())  # type: ignore[attr-defined]
    except (OSError, ValueError, AttributeError):
        return None


def source_identity(name: StrPath) -> Identity | None:
    """`identity` for a name as the corpus reader takes it, which may be "-" or a URL."""
    if name == "-":
        return stream_identity(sys.stdin)
    name = os.fspath(name)
    if "://" in name:
        # In a chain such as zip://a.txt::texts.zip, the last link is what is stored.
        name = name.rpartition("::")[2]
    if _LOCAL_URL.match(name):
        from fsspec.core import strip_protocol

        name = strip_protocol(name)
    return identity(name if os.path.lexists(name) else os.path.expanduser(name))


def identities(
    inputs: "Iterable[StrPath | Corpus | None]", models: Iterable[StrPath | None] = ()
) -> Iterator[Identity]:
    """Of every file on this machine that is read."""
    names: list[StrPath] = [file for model in models if model for file in _files_of(Path(model))]
    for item in inputs:
        if isinstance(item, str | os.PathLike):
            names.append(item)
        elif item is not None:
            names += [source.path for source in item.sources]
    return (key for key in map(source_identity, names) if isinstance(key, tuple))


def _files_of(model: Path) -> list[Path]:
    if os.path.isdir(model):
        return model_files(model)
    if model.name in _PARTS and any(os.path.exists(model.with_name(name)) for name in _SETTINGS):
        return model_files(model.parent)
    for pair in _PAIRS:
        for own, other in (pair, pair[::-1]):
            if model.name.endswith(own):
                return [model, model.with_name(model.name.removesuffix(own) + other)]
    return [model]


def _refuse_hub_cache(path: StrPath) -> None:
    for folder in Path(os.path.realpath(path)).parents:
        if folder.name.startswith("models--") and (folder / "blobs").is_dir():
            raise FileError(f"{os.fspath(path)} is in the hub's cache; write somewhere else")
