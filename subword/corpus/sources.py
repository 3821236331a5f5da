"""From what a user names (files, folders, globs, URLs, "-") to the files that will be read."""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from subword._files import StrPath, file_errors
from subword.errors import (
    FileError,
    InputError,
    MissingExtraError,
    MissingFileError,
    SubwordError,
    warn,
)

Layout: TypeAlias = Literal["text", "jsonl", "parquet"]

STDIN = "-"
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_LAYOUTS: dict[str, Layout] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
}
# Two letters at least, so that a Windows drive is not taken for a protocol.
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+(://|::.*://)")
_WEB = ("http://", "https://")


@dataclass(frozen=True)
class Source:
    """One file, or the bytes of it from `start` to `stop`."""

    path: str
    #: None for a pipe, and for a server that does not say.
    size: int | None
    layout: Layout = "text"
    compression: str | None = None
    start: int = 0
    stop: int | None = None

    @property
    def name(self) -> str:
        """What a message calls it. A URL's query is left out, since it may hold a key."""
        if self.path == STDIN:
            return "standard input"
        return self.path.partition("?")[0] if self.path.startswith(_WEB) else self.path

    def place(self, line: int) -> str:
        """For a message: the file, and the number in all of it of this line from `start`."""
        if self.start:
            with self.open() as file:
                for at in range(0, self.start, 1 << 20):
                    line += file.read(min(1 << 20, self.start - at)).count(b"\n")
        return f"{self.name}, line {line},"

    @property
    def is_remote(self) -> bool:
        return _URL.match(self.path) is not None

    @property
    def is_pipe(self) -> bool:
        return self.size is None and not self.is_remote

    @property
    def is_seekable(self) -> bool:
        return self.size is not None and not self.path.startswith(_WEB) and "::" not in self.path

    def stamp(self) -> str:
        """A text that changes when the file does, as far as its file system can tell."""
        if self.is_remote:
            with _remote_errors(self.name):
                system, path = _file_system(self.path)
                return str(system.ukey(path))
        with file_errors("read", self.name):
            return str(os.stat(self.path).st_mtime_ns)

    @contextmanager
    def open(self, *, seekable: bool = False) -> Iterator[Any]:
        """The stored bytes. Failures inside the block are reported as failures to read them."""
        with file_errors("read", self.name):
            if self.path == STDIN:
                if sys.stdin is None:
                    raise FileError("can't read standard input: it is closed; name a file")
                yield sys.stdin.buffer
            elif self.is_remote:
                with _remote_errors(self.name):
                    system, path = _file_system(self.path)
                    # One plain request, which also suits servers that can't send a range.
                    streamed = self.path.startswith(_WEB) and not seekable
                    with system.open(path, "rb", **({"block_size": 0} if streamed else {})) as file:
                        yield file
            else:
                with open(self.path, "rb") as file:
                    yield file


def find_sources(
    names: StrPath | Iterable[StrPath], *, field: str | None, as_plain_text: bool
) -> list[Source]:
    """Every file, in the order given, with those of a folder or a glob sorted."""
    if isinstance(names, str | bytes | os.PathLike) or not isinstance(names, Iterable):
        names = [names]
    groups = [[_described(*found) for found in _expand(_as_str(name))] for name in names]
    sources = [source for group in groups for source in group]
    if not sources:
        raise InputError("the corpus is an empty list; name at least one file")
    if as_plain_text:
        return [replace(source, layout="text") for source in sources]
    records = [source for source in sources if source.layout != "text"]
    if records and field is None:
        kind = "Parquet" if records[0].layout == "parquet" else "JSON"
        raise InputError(
            f"{records[0].name} holds {kind} records, not plain text; name the field that has "
            "the text with --field (field= in Python)"
        )
    if field is not None and not records:
        # No name says which files the field is for, as with standard input: so it is for all.
        return [replace(source, layout="jsonl") for source in sources]
    for group in groups:
        # As in a data set's folder, which has a README beside its records.
        plain = [source.name for source in group if source.layout == "text"]
        if 0 < len(plain) < len(group):
            warn(
                f"{plain[0]} lies among files of records, and is read as plain text; to leave "
                "such files out, give a glob such as 'FOLDER/**/*.parquet'"
            )
    return sources


def _as_str(name: object) -> str:
    if isinstance(name, os.PathLike):
        return os.fsdecode(name)
    if not isinstance(name, str):
        raise TypeError(f"a corpus is a path or a list of paths, not {type(name).__name__}")
    if "\0" in name or (("\n" in name or not name) and not os.path.exists(name)):
        raise MissingFileError(
            f"{name[:40]!r} is not the name of a file; for text in memory, use train_from_iterator"
        )
    return name


def _described(path: str, size: int | None) -> Source:
    stem, suffix = os.path.splitext(Source(path, size).name.lower())
    compression = suffix if suffix in COMPRESSIONS else None
    if compression:
        suffix = os.path.splitext(stem)[1]
    return Source(path, size, _LAYOUTS.get(suffix, "text"), compression)


def _expand(name: str) -> list[tuple[str, int | None]]:
    if name == STDIN:
        return [(name, None)]
    if _URL.match(name):
        with _remote_errors(Source(name, None).name):
            found = _expand_url(name)
    else:
        found = [(path, _size_of(path)) for path in _expand_path(name)]
    if not found:
        raise MissingFileError(f"found no files at {name}; check the name")
    return found


def _expand_path(name: str) -> list[str]:
    if not os.path.lexists(name):
        name = os.path.expanduser(name)
    # A file that exists is never a pattern, whatever brackets its name has.
    is_pattern = _has_wildcards(name) and not os.path.lexists(name)
    paths: set[str] = set()
    for match in glob.glob(name, recursive=True) if is_pattern else [name]:
        paths.update(_walk(match) if os.path.isdir(match) else [match])
    return sorted(paths, key=lambda path: path.replace(os.sep, "/"))


def _walk(folder: str) -> Iterator[str]:
    """Files at any depth, but for hidden ones such as .DS_Store and .git."""
    with file_errors("read", folder):
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
    for path in (os.path.join(folder, name) for name in names):
        if not os.path.isdir(path):
            yield path
        elif not _links_back(path, folder):
            yield from _walk(path)


def _links_back(path: str, folder: str) -> bool:
    """Whether `path` is a link to `folder` or above it, which would be walked for ever."""
    target = os.path.join(os.path.realpath(path), "")
    return os.path.join(os.path.realpath(folder), "").startswith(target)


def _size_of(path: str) -> int | None:
    with file_errors("read", path):
        status = os.stat(path)
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _has_wildcards(name: str) -> bool:
    return any(wildcard in name for wildcard in "*?[")


def _expand_url(url: str) -> list[tuple[str, int | None]]:
    system, path = _file_system(url)
    # The web has no folders, and "?" there starts a query.
    if url.startswith(_WEB) and "?" not in url and (url.endswith("/") or "*" in url):
        raise InputError(f"{url} is a folder or a glob, which the web lacks; give each file's URL")
    if url.startswith(_WEB) or "::" in url or system.isfile(path):
        return [(url, system.size(path))]
    if _has_wildcards(path):
        entries, root = system.glob(path, detail=True), None
    else:
        entries, root = system.find(path, detail=True), path.rstrip("/")
    # Listings lack the protocol, and for some protocols the host as well.
    prefix = url[: url.rindex(path)] if path in url else url.partition("://")[0] + "://"
    return [
        (prefix + name, entry["size"])
        for name, entry in sorted(entries.items())
        if entry["type"] == "file" and (root is None or "/." not in name[len(root) :])
    ]


def _file_system(url: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs

    return url_to_fs(url)


@contextmanager
def _remote_errors(name: str) -> Iterator[None]:
    """Each protocol's library has exceptions of its own, with no common base."""
    try:
        yield
    except SubwordError:
        raise
    except ImportError as error:
        raise MissingExtraError(f"can't read {name}: {error}") from error
    except FileNotFoundError as error:
        raise MissingFileError(
            f"can't read {name}: it is not there, or its server can't be reached; check the address"
        ) from error
    except Exception as error:
        reason = str(error) or type(error).__name__
        if "range requests" in reason:
            reason = "its server can't send a part of it, as Parquet needs; download it first"
        raise FileError(f"can't read {name}: {reason}") from error
