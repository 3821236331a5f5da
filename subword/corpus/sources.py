"""From what a user names (files, folders, globs, URLs, "-") to the files that will be read."""

import glob
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from subword._util.compression import COMPRESSIONS
from subword._util.files import StrPath, file_errors
from subword.corpus.remote import file_system, public_name, remote_errors
from subword.errors import FileError, InputError, MissingFileError

Layout: TypeAlias = Literal["text", "jsonl", "parquet", "csv", "tsv"]

STDIN = "-"
_LAYOUTS: dict[str, Layout] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".csv": "csv",
    ".tsv": "tsv",
}
_NEED_A_FIELD = {"jsonl": "JSON", "parquet": "Parquet", "csv": "CSV"}
# What a data set's folder holds beside its data.
_PLAIN_PAPERWORK = (
    r"(?i)(read_?me|licen[cs]e|copying)([-_.].*)?|_.*"
    r"|(authors|change(s|log)|citation|contribut(ing|ors)|copyright|makefile|manifest|notes|notice"
    r"|requirements|version|(check|md5|sha\d+)sums?)(\.\w+)?"
    r"|.*\.(md|rst|pdf|html|bib|cff|png|jpe?g|svg|py|pyc|ipynb|sh|ya?ml|toml|cfg|ini|lock"
    r"|crc|md5|sha\d+)"
)
_JSON_PAPERWORK = (
    r"(?i)(dataset[-_](infos?|dict|metadata)|datapackage|croissant|config|info|manifest|meta"
    r"|metadata|schema|state|stats)\.json"
)
# What `pack` writes. Its folder may lie in the corpus's, and a run that resumes must not read it.
_PACKED = r"shard-\d+\.(ids|offsets)\.npy|manifest\.json|subword-(tokenizer\.json|unfinished)"
# Two letters at least, so that a Windows drive is not taken for a protocol.
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+(://|::.*://)")
_SENTENCE = re.compile(r"\S \S|[。，]")
_PATH = re.compile(r"^[/~.\\]|^\w:[/\\]|^[\w+.-]+://|[\w*]\.\w+$")
_WEB = ("http://", "https://")


@dataclass(frozen=True, repr=False)
class Source:
    """One file, or the bytes of it from `start` to `stop`."""

    path: str
    #: None for a pipe, and for a server that does not say.
    size: int | None
    layout: Layout = "text"
    compression: str | None = None
    start: int = 0
    stop: int | None = None

    def __repr__(self) -> str:
        fields = (self.name, self.size, self.layout, self.compression, self.start, self.stop)
        return f"Source{fields}"

    @property
    def name(self) -> str:
        """What a message calls it, which is never a URL's password or query."""
        if self.path == STDIN:
            return "standard input"
        return public_name(self.path) if self.is_remote else self.path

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
    def is_on_web(self) -> bool:
        return self.path.startswith(_WEB)

    @property
    def is_piece(self) -> bool:
        return bool(self.start) or self.stop is not None

    @property
    def is_pipe(self) -> bool:
        return self.size is None and not self.is_remote

    @property
    def is_seekable(self) -> bool:
        return self.size is not None and not self.is_on_web and "::" not in self.path

    def stamp(self) -> str:
        """A text that changes when the file does, as far as its file system can tell."""
        if self.is_remote:
            import hashlib

            with remote_errors(self.path):
                if self.is_on_web:
                    headers = _web().headers_of(self.path)
                    version = [headers.get("ETag"), headers.get("Last-Modified")]
                else:
                    system, path = file_system(self.path)
                    version = system.ukey(path)
            # URLs that differ only in their queries have one name.
            return hashlib.sha256(ascii((self.path, version)).encode()).hexdigest()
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
                with remote_errors(self.path), self._open_remote(seekable) as file:
                    yield file
            else:
                with open(self.path, "rb") as file:
                    yield file

    def _open_remote(self, seekable: bool) -> Any:
        if not self.is_on_web:
            system, path = file_system(self.path)
            return system.open(path, "rb")
        if seekable:
            return _web().open_seekable(self.path, self.size)
        return _web().open_stream(self.path)


def find_sources(
    names: StrPath | Iterable[StrPath], *, field: str | None, as_plain_text: bool
) -> list[Source]:
    """Every file, in the order given, with those of a folder or a glob sorted."""
    if isinstance(names, str | bytes | os.PathLike) or not isinstance(names, Iterable):
        names = [names]
    names = list(names)
    try:
        groups = [[_described(*found) for found in _expand(_as_str(name))] for name in names]
    except FileError:
        _refuse_sentences(names)
        raise
    sources = [source for group in groups for source in group]
    if not sources:
        raise InputError("the corpus is an empty list; name at least one file")
    if as_plain_text:
        return [replace(source, layout="text") for source in sources]
    if field is None:
        if records := [source for source in sources if source.layout in _NEED_A_FIELD]:
            first = min(records, key=_is_paperwork)
            raise InputError(
                f"{first.name} holds {_NEED_A_FIELD[first.layout]} records, not plain text; name "
                "the field that has the text with field= (--field)"
            )
        return [replace(each, layout="text") if each.layout == "tsv" else each for each in sources]
    data = [[each for each in group if not _is_paperwork(each)] or group for group in groups]
    if all(source.layout == "text" for group in data for source in group):
        # No name says which files the field is for, as with standard input: so it is for all.
        return [replace(source, layout="jsonl") for group in data for source in group]
    return [source for pair in zip(groups, data, strict=True) for source in _of_one_kind(*pair)]


def named_layout(source: Source) -> Layout:
    """What its name says, however it is to be read."""
    return _described(source.path, source.size).layout


def _is_paperwork(source: Source) -> bool:
    pattern = _PLAIN_PAPERWORK if source.layout == "text" else _JSON_PAPERWORK
    return re.fullmatch(pattern, os.path.basename(source.name)) is not None


def _of_one_kind(found: list[Source], data: list[Source]) -> list[Source]:
    """What to read of a folder or a glob: its records without their README, or all its text."""
    plain = [source for source in data if source.layout == "text"]
    if len(plain) == len(data):
        return [source for source in found if source.layout == "text"]
    if plain:
        raise InputError(
            f"{plain[0].name} lies among files of records, and may or may not be part of the "
            "corpus; give a glob for each kind to read, such as 'FOLDER/**/*.jsonl' 'FOLDER/*.txt'"
        )
    return data


def _refuse_sentences(names: list[Any]) -> None:
    for name in names[:100]:
        is_text = isinstance(name, str) and _SENTENCE.search(name) and not _PATH.search(name)
        if is_text and not os.path.exists(name) and not os.path.exists(os.path.dirname(name)):
            raise _not_a_name(name) from None


def _not_a_name(name: str) -> MissingFileError:
    shown = public_name(name) if "://" in name else name
    return MissingFileError(
        f"{shown[:40]!r} is not the name of a file; for text in memory, pass "
        "Corpus.from_texts(texts), or use train_from_iterator"
    )


def _as_str(name: object) -> str:
    if isinstance(name, os.PathLike):
        return os.fsdecode(name)
    if not isinstance(name, str):
        raise TypeError(f"a corpus is a path or a list of paths, not {type(name).__name__}")
    if "\0" in name or (("\n" in name or not name) and not os.path.exists(name)):
        raise _not_a_name(name)
    return name


def _described(path: str, size: int | None) -> Source:
    name = path
    if "::" in path and not path.startswith(_WEB):
        # In a chain such as zip://a.txt::https://host/b.zip, the file is the first with a path.
        name = next((link for link in path.split("::") if "://" in link), path)
    stem, suffix = os.path.splitext((public_name(name) if name.startswith(_WEB) else name).lower())
    compression = suffix if suffix in COMPRESSIONS else None
    if compression:
        suffix = os.path.splitext(stem)[1]
    return Source(path, size, _LAYOUTS.get(suffix, "text"), compression)


def _expand(name: str) -> list[tuple[str, int | None]]:
    if name == STDIN:
        return [(name, None)]
    if _URL.match(name):
        with remote_errors(name):
            found = _expand_url(name)
    else:
        found = [(path, _size_of(path)) for path in _expand_path(name)]
    if not found:
        raise MissingFileError(f"found no files at {Source(name, None).name}; check the name")
    return found


def _expand_path(name: str) -> list[str]:
    if not os.path.lexists(name):
        name = os.path.expanduser(name)
    # A file that exists is never a pattern, whatever brackets its name has.
    is_pattern = _has_wildcards(name) and not os.path.lexists(name)
    search = partial(glob.glob, recursive=True)
    paths: set[str] = set()
    for match in search(_escaped(name.replace(os.sep, "/"), search)) if is_pattern else [name]:
        paths.update(_walk(match) if os.path.isdir(match) else [match])
    return sorted(paths, key=lambda path: path.replace(os.sep, "/"))


def _escaped(pattern: str, search: Callable[[str], Any]) -> str:
    """The pattern, in which a step that is the very name of something stands for that alone."""
    steps = pattern.split("/")
    for place, step in enumerate(steps):
        is_plainly_a_pattern = place == len(steps) - 1 and "*" in step
        may_be_a_name = _has_wildcards(step) and step.strip("*") and not is_plainly_a_pattern
        if may_be_a_name and search("/".join([*steps[:place], glob.escape(step)])):
            steps[place] = glob.escape(step)
    return "/".join(steps)


def _walk(folder: str) -> Iterator[str]:
    """Files at any depth, but for hidden ones such as .DS_Store and .git, and a pack's."""
    with file_errors("read", folder):
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
    if "subword-unfinished" in names or "shard-00000.ids.npy" in names:
        names = [name for name in names if not re.fullmatch(_PACKED, name)]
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
    if url.startswith(_WEB):
        # The web has no folders, and "?" there starts a query.
        name = public_name(url)
        if "?" not in url and (name.endswith("/") or "*" in name):
            raise InputError(
                f"{name} is a folder or a glob, which the web lacks; give each file's URL"
            )
        return [(url, _web().size_of(url))]
    system, path = file_system(url)
    if "::" in url or system.isfile(path):
        return [(url, system.size(path))]
    if _has_wildcards(path) and not system.isdir(path):
        entries, root = system.glob(_escaped(path, system.glob), detail=True), None
    else:
        entries, root = system.find(path, detail=True), path.rstrip("/")
    # Listings lack the protocol, and for some protocols the host as well.
    prefix = url[: url.rindex(path)] if path in url else url.partition("://")[0] + "://"
    return [
        (prefix + name, entry["size"])
        for name, entry in sorted(entries.items())
        if entry["type"] == "file" and (root is None or "/." not in name[len(root) :])
    ]


def _web() -> Any:
    """Imported at first use, since its client takes a tenth of a second to load."""
    from subword.corpus import web

    return web
