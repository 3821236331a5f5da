"""Small files in, and any file out without ever damaging what was there."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO, TypeAlias

from subword.errors import FileError, InputError, MissingFileError, SubwordError, without_secrets

StrPath: TypeAlias = str | os.PathLike[str]

_WEIGHTS = (
    *("*.safetensors", "pytorch_model*.bin", "adapter_model.bin", "openvino_model.bin", "*.pt"),
    *("*.pth", "*.h5", "*.keras", "*.msgpack", "*.ot", "*model.ckpt*", "*.gguf", "*.onnx"),
    *("*.tflite", "onnx"),
)
_MODEL_DESCRIPTIONS = (
    *("tokenizer.json", "special_tokens_map.json", "added_tokens.json", "*config.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "encoder.json", "vocab.bpe", "tokenizer.model"),
    *("spiece.model", "sentencepiece*.model", "spm.model", "chat_template.*", "modules.json"),
)
_MODEL_FILES = (*_WEIGHTS, *_MODEL_DESCRIPTIONS, "*.index.json", "readme.md", "license*", "*.py")
_MAX_LINKS = 40
_WORTH_STARTING = 1 << 16


@contextmanager
def file_errors(action: str, path: StrPath) -> Iterator[None]:
    """Turn the system's errors into ours: "can't read a.txt: no such file or directory"."""
    try:
        yield
    except (SubwordError, BrokenPipeError):
        raise
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        reason = error.strerror or str(error) or type(error).__name__
        name = without_secrets(os.fspath(path))
        failure = kind(f"can't {action} {name}: {reason[0].lower()}{reason[1:]}")
        failure.errno = error.errno
        raise failure from error


def read_text(path: StrPath, *, cure: str = "save it as UTF-8") -> str:
    """A whole UTF-8 file, without its BOM and with CRLF as LF."""
    with file_errors("read", path):
        return decode_text(Path(path).read_bytes(), path, cure=cure)


def decode_text(data: bytes, path: StrPath, *, cure: str = "save it as UTF-8") -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{os.fspath(path)}, line {line}, is not UTF-8; {cure}") from None
    return text.replace("\r\n", "\n") if b"\r" in data else text


def check_writable(path: StrPath, *, folder: bool = False) -> None:
    """Fail now, and not after an hour's work, if `path` can't be written."""
    if not folder and is_stream(path):
        return
    if re.match(r"[a-zA-Z][\w+.-]+://", name := os.fspath(path)):
        raise FileError(
            f"can't write to a URL, {without_secrets(name)}; name a path on this machine"
        )
    target = _resolve(path)
    with file_errors("write", path):
        if not folder and os.fspath(path).endswith(("/", os.sep)):
            raise FileError(f"can't write {os.fspath(path)}: that names a folder; name a file")
        if target.exists() and target.is_dir() != folder:
            found, wanted = ("file", "folder") if folder else ("folder", "file")
            raise FileError(f"can't write {os.fspath(path)}: it is a {found}; name a {wanted}")
        if not target.parent.is_dir():
            raise MissingFileError(
                f"can't write {os.fspath(path)}: there is no folder {target.parent}; make it first"
            )
        probe = _draft_of(target)
        probe.touch()
        probe.unlink()


def check_replaceable(folder: StrPath, names: Iterable[StrPath], *, overwrite: bool) -> None:
    """Refuse to replace these files of a folder that holds weights, which can't be made again."""
    taken = [name for name in names if os.path.lexists(Path(folder, name))]
    if taken and not overwrite and _holds(folder, _WEIGHTS):
        raise FileError(
            f"{os.fspath(folder)} holds a model, whose {os.fspath(taken[0])} would be lost; write "
            "somewhere else, or replace it with overwrite=True (--force)"
        )


def check_spares_models(path: StrPath, *, overwrite: bool) -> None:
    """`check_replaceable` for one file. A user's other files beside a model are theirs to redo."""
    for file in (Path(path), _resolve(path)):
        if _matches(file.name, _MODEL_FILES) and _holds(file.parent, _MODEL_DESCRIPTIONS):
            check_replaceable(file.parent, [file.name], overwrite=overwrite)


def model_files(folder: StrPath) -> list[Path]:
    """The tokenizer, settings and weights in a folder, and in the folders of its layers."""
    found = (*Path(folder).glob("*"), *Path(folder).glob("[0-9]_*/*"))
    return [file for file in found if _matches(file.name, _MODEL_FILES)]


@contextmanager
def atomic_file(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only once the block has ended well."""
    check_writable(path)
    with file_errors("write", path):
        if is_stream(path):
            number = descriptor_named_by(path)
            # Opened by its name, a file that the shell appends to would be emptied.
            with open(path if number is None else os.dup(number), "wb") as stream:
                yield stream
            return
        target = _resolve(path)
        draft = _draft_of(target)
        try:
            with open(draft, "xb") as file:
                _copy_mode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def write_through(file: BinaryIO, data: bytes | memoryview) -> None:
    """Write a block of a long `atomic_file`, and have the disk begin on it now. Otherwise all of
    it would wait for the sync at the end, while no thread has work."""
    size = file.write(data)
    file.flush()
    # On Linux this starts writing the pages out; as they are not yet clean, they stay cached.
    if size >= _WORTH_STARTING and hasattr(os, "posix_fadvise"):
        with suppress(OSError):
            os.posix_fadvise(file.fileno(), file.tell() - size, size, os.POSIX_FADV_DONTNEED)


@contextmanager
def atomic_folder(path: StrPath, *, overwrite: bool = False) -> Iterator[Path]:
    """An empty folder whose files move to `path` once the block has ended well.

    In a folder that exists, files of the same name are replaced and all others are left alone.
    If it holds a model, replacing any takes `overwrite`.
    """
    check_writable(path, folder=True)
    target = _resolve(path)
    draft = _draft_of(target)
    with file_errors("write", path):
        try:
            draft.mkdir()
            yield draft
            if not target.exists():
                draft.rename(target)
                return
            names = sorted(file.relative_to(draft) for file in draft.rglob("*") if file.is_file())
            check_replaceable(path, names, overwrite=overwrite)
            for name in names:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                _copy_mode(target / name, draft / name)
                _replace(draft / name, target / name)
        except FileError as error:
            # The draft is about to go, and its name means nothing to the user.
            error.args = (str(error).replace(str(draft), os.fspath(path)),)
            raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def write_text(path: StrPath, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


def is_stream(path: StrPath) -> bool:
    """A pipe, a device such as /dev/null or an open descriptor: written, and never replaced."""
    if not os.path.exists(path) or os.path.isdir(path):
        return False
    return not os.path.isfile(path) or descriptor_named_by(path) is not None


def descriptor_named_by(path: StrPath) -> int | None:
    """1 for /dev/stdout, /dev/fd/1, /proc/self/fd/1 or a link to one of them."""
    name = os.path.abspath(path)
    for _ in range(_MAX_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in patterns)


def _holds(folder: StrPath, patterns: Iterable[str]) -> bool:
    return any(_matches(entry.name, patterns) for entry in Path(folder).glob("*"))


def _copy_mode(target: Path, draft: Path) -> None:
    if target.is_file():
        shutil.copymode(target, draft)


def _replace(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except PermissionError:
        if not target.is_file():
            raise
        # Windows won't replace a file that is mapped, but may let it be renamed.
        aside = target.rename(_draft_of(target))
        try:
            draft.replace(target)
        except BaseException:
            aside.rename(target)
            raise
        with suppress(PermissionError):
            aside.unlink()


def _resolve(path: StrPath) -> Path:
    # Through links, so that the file is replaced and not the link to it.
    return Path(os.path.realpath(path))


def _draft_of(target: Path) -> Path:
    # On the target's own file system, where a rename is atomic.
    folder = target if target.is_dir() else target.parent
    return folder / f".{target.name[:40]}.{secrets.token_hex(4)}.part"
