"""The older files beside a tokenizer.json, which repeat it. An edit to one must not pass unseen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from subword._kernels.base.listings import is_json_of, is_lines_of
from subword._kernels.models.merge_lists import MergeList
from subword._util.documents import read_json
from subword._util.files import file_errors
from subword.errors import FormatError
from subword.vocab import is_slot_name

from .record import Json, MergeModel, Record, WordPieceModel, reading
from .tokenizer_json import ids_by_token
from .vocab_txt import read_merges_txt, read_vocab_txt


def check_copies(main: Path, section: Json, record: Record) -> None:
    """`section` is the model in `main`, a tokenizer.json, and `record` the whole tokenizer."""
    # What the hub's cache holds is as it was published and used, and is not the user's to mend.
    snapshots = main.parent.parent
    if snapshots.name == "snapshots" and snapshots.parent.name.startswith("models--"):
        return
    for name, compare in _comparisons(main.parent, section, record):
        path = main.with_name(name)
        with reading(path):
            size, differences = compare(path, section, record)
        # A tool that writes tokenizer.json alone leaves an earlier tokenizer's files behind.
        is_leftover = len(differences) > size / 2 and path.stat().st_mtime < main.stat().st_mtime
        if differences and not is_leftover:
            raise FormatError(
                f"{path} has {differences[0]}, but {main} does not, and only that file is used; "
                f"restore or remove {name}, and add words with `subword add-words` (add_words)"
            )


_Comparison = Callable[[Path, Json, Record], tuple[int, list[str]]]


def _comparisons(folder: Path, section: Json, record: Record) -> Iterator[tuple[str, _Comparison]]:
    """The files that need a close look. Parsing them all would take as long as loading."""

    def differs(name: str, is_same: Callable[[bytes], bool]) -> bool:
        path = folder / name
        with file_errors("read", path):
            return path.is_file() and not is_same(path.read_bytes())

    def tokens() -> Sequence[str | None]:
        size = len(section["vocab"])
        return record.tokens if len(record.tokens) == size else record.tokens[:size]

    if isinstance(record.model, WordPieceModel):
        if differs("vocab.txt", lambda data: is_lines_of(data, tokens())):
            yield "vocab.txt", _compare_vocab_txt
    elif isinstance(record.model, MergeModel) and record.model.byte_level:
        if differs("vocab.json", lambda data: is_json_of(data, tokens())):
            yield "vocab.json", _compare_json
        if differs("merges.txt", lambda data: _lists_merges(data, section["merges"])):
            yield "merges.txt", _compare_merges
    if (folder / "added_tokens.json").is_file():
        yield "added_tokens.json", _compare_json


def _lists_merges(data: bytes, merges: list[Any] | MergeList) -> bool:
    if not isinstance(merges, MergeList):
        return bool(is_lines_of(data, merges))
    lines = data.partition(b"\n")[2] if data.startswith(b"#version") else data
    return bool(lines.removesuffix(b"\n") == merges.to_lines()[:-1])


def _compare_vocab_txt(path: Path, section: Json, record: Record) -> tuple[int, list[str]]:
    ids = ids_by_token(read_vocab_txt(path))
    if None in record.tokens:
        # transformers writes no line for a skipped id, which moves all the later ones.
        known = set(record.tokens)
        return len(ids), _stray({t: id for t, id in ids.items() if t not in known}, record)
    return len(ids), _stray(ids, record)


def _compare_json(path: Path, section: Json, record: Record) -> tuple[int, list[str]]:
    ids = read_json(path)
    return len(ids), _stray(ids, record)


def _stray(ids: Mapping[str, int], record: Record) -> list[str]:
    """A slot that only tokenizer.json has filled loses nothing. Readers differ on odd spaces."""
    tokens = record.tokens
    return [
        f"{token!r} at the id {id}"
        for token, id in ids.items()
        if not (0 <= id < len(tokens) and (tokens[id] or "").strip() == token.strip())
        and token.strip() not in ("", "##")
        and not is_slot_name(token)
    ]


def _compare_merges(path: Path, section: Json, record: Record) -> tuple[int, list[str]]:
    ours = [merge if isinstance(merge, str) else " ".join(merge) for merge in section["merges"]]
    # Some tools take a merge that starts with # for a comment.
    listed, used = (
        dict.fromkeys(merge for merge in merges if not merge.startswith("#"))
        for merges in (read_merges_txt(path), ours)
    )
    return max(len(listed), len(used)), [
        f"the merge {merge!r} in place {place:,}" if merge else f"only {len(listed):,} merges"
        for place, (merge, other) in enumerate(zip_longest(listed, used), 1)
        if merge != other
    ]
