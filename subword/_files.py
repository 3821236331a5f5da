"""Small files in, and any file out without ever damaging what was there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from subword.errors import FileError, InputError, MissingFileError, SubwordError

StrPath: TypeAlias = str | os.PathLike[str]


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
        failure = kind(f"can't {action} {os.fspath(path)}: {reason[0].lower()}{reason[1:]}")
        failure.errno = error.errno
        raise failure from error


def read_text(path: StrPath, *, cure: str = "save it as UTF-8") -> str:
    """A whole UTF-8 file, without its BOM and with CRLF as LF."""
    with file_errors("read", path):
        data = Path(path).read_bytes()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{os.fspath(path)}, line {line}, is not UTF-8; {cure}") from None
    return text.replace("\r\n", "\n") if b"\r" in data else text


def check_writable(path: StrPath, *, folder: bool = False) -> None:
    """Fail now, and not after an hour's work, if `path` can't be written."""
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
        if not _is_stream(path):
            probe = _draft_of(target)
            probe.touch()
            probe.unlink()


@contextmanager
def atomic_file(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only once the block has ended well."""
    check_writable(path)
    with file_errors("write", path):
        if _is_stream(path):
            with open(path, "wb") as stream:
                yield stream
            return
        target = _resolve(path)
        draft = _draft_of(target)
        try:
            with open(draft, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """An empty folder whose files move to `path` once the block has ended well.

    In a folder that exists, files of the same name are replaced and all others are left alone.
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
            for file in sorted(entry for entry in draft.rglob("*") if entry.is_file()):
                destination = target / file.relative_to(draft)
                destination.parent.mkdir(parents=True, exist_ok=True)
                file.replace(destination)
        except FileError as error:
            # The draft is about to go, and its name means nothing to the user.
            error.args = (str(error).replace(str(draft), os.fspath(path)),)
            raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def write_text(path: StrPath, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


def _resolve(path: StrPath) -> Path:
    # Through links, so that the file is replaced and not the link to it.
    return Path(os.path.realpath(path))


def _is_stream(path: StrPath) -> bool:
    """A pipe or a device such as /dev/null, which must be written and never replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _draft_of(target: Path) -> Path:
    # On the target's own file system, where a rename is atomic.
    folder = target if target.is_dir() else target.parent
    return folder / f".{target.name[:40]}.{secrets.token_hex(4)}.part"
