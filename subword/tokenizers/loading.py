"""`load`: find out what a source is, and hand it to that format's reader."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from subword._util.checks import check_bool, check_choice
from subword._util.documents import check_header, inconsistencies
from subword._util.files import StrPath, file_errors
from subword.errors import FormatError, SettingError
from subword.formats.huggingface import hub
from subword.formats.huggingface.scored_pieces import read_any_json
from subword.text.added_tokens import AddedToken
from subword.text.splitting import NAMED_PATTERNS, Splitting
from subword.text.template import Template
from subword.tokenizers import bpe, byte_bpe, charngram, unigram, wordpiece  # noqa: F401
from subword.tokenizers.base import FORMAT, VERSION, Kinds, Tokenizer
from subword.tokenizers.slots import adopt_typed_words
from subword.vocab import Vocab

FORMATS = (
    "subword",
    "huggingface",
    "vocab.txt",
    "vocab.json",
    "subword-nmt",
    "tiktoken",
    "sentencepiece",
)
_BOM = "\ufeff".encode()
#: Importing a model's file puts its class here.
KINDS = Tokenizer.kinds


def load(
    source: StrPath,
    *,
    format: str | None = None,
    pattern: str | None = None,
    special_tokens: Iterable[str] | Mapping[str, int] | None = None,
    lowercase: bool | None = None,
    revision: str | None = None,
    add_prefix_space: bool | None = None,
) -> Tokenizer:
    """Open our own file, a tokenizer.json, a vocab.txt, a .model, a folder or a hub model's name.

    `format` names the format where the file can't show it: "subword-nmt" or "tiktoken". `pattern`,
    `special_tokens` and `lowercase` supply what a format can't hold. `revision` is a branch, a tag
    or a commit of a model on the hub. With `add_prefix_space`, a byte-level model takes a text's
    first word as it does one after a space.
    """
    if format is not None:
        check_choice("format", format, FORMATS)
    if lowercase is not None:
        check_bool("lowercase", lowercase)
    options = {"pattern": pattern, "special_tokens": special_tokens, "lowercase": lowercase}
    options = {name: value for name, value in options.items() if value is not None}
    is_name = format in (None, "huggingface") and hub.is_model_name(source)
    hub.check_revision(source, revision, is_name=is_name)
    if not is_name:
        return _with_prefix_space(_read(Path(source), source, format, options), add_prefix_space)
    folder = hub.fetch_tokenizer(os.fspath(source), revision)
    with hub.shown_as(source, folder):
        tok = _with_prefix_space(_read(folder, source, format, options), add_prefix_space)
    if revision is None:
        return tok
    # By this, `save_model` takes the weights that belong to the tokenizer.
    pinned = {"model": source, "commit": folder.name}
    return tok.replace(carried={**tok.state.carried, "revision": pinned})


def _with_prefix_space(tok: Tokenizer, adds: bool | None) -> Tokenizer:
    """A model that drops whitespace takes every word alike, so for it there is nothing to do."""
    splitting, template = tok.splitting, tok.template
    if adds is None or check_bool("add_prefix_space", adds) == splitting.prefixes_text:
        return tok
    if not tok.keeps_whitespace:
        return tok
    if splitting.rule not in NAMED_PATTERNS or splitting.patterns or splitting.metaspace:
        raise SettingError(
            "this model's way of splitting settles where a space is added; leave add_prefix_space "
            "out"
        )
    return tok.replace(
        splitting=replace(splitting, prefix_space=adds),
        template=replace(template, keep_first_space=adds and template.trim_offsets),
    )


def _read(place: Path, source: StrPath, format: str | None, options: dict[str, Any]) -> Tokenizer:
    path = _find(place, source, format)
    # A Hugging Face model may be any of three kinds of file.
    format = _detect(path) if format in (None, "huggingface") else format
    read = _reader_of(format)
    taken = inspect.signature(read).parameters
    tok = read(KINDS, path, **{name: value for name, value in options.items() if name in taken})
    for name, value in options.items():
        if name not in taken and not (name == "lowercase" and value == tok.splitting.lowercase):
            raise SettingError(
                f"{os.fspath(source)} settles `{name}` itself; leave that option out"
            )
    return tok


def _reader_of(format: str) -> Callable[..., Tokenizer]:
    """It takes as keywords the options of `load` that its format can't hold. Each is imported at
    first use, so that opening one format pays for no other."""
    if format == "subword":
        return _load_json
    if format == "subword-nmt":
        from subword.tokenizers.interop.nmt import load_codes

        return load_codes
    if format == "sentencepiece":
        from subword.tokenizers.interop.sentencepiece import load_model

        return load_model
    if format == "tiktoken":
        from subword.tokenizers.interop.tiktoken import load_tiktoken

        return load_tiktoken
    from subword.tokenizers.interop.huggingface import load_vocab_and_merges, load_vocab_txt

    return load_vocab_txt if format == "vocab.txt" else load_vocab_and_merges


def _find(path: Path, source: StrPath, format: str | None) -> Path:
    """The file to read: the path itself, or the main one of a folder."""
    if format is None and path.name == "tokenizer_config.json":
        path = path.parent
    if not os.path.isdir(path):
        return path
    if format in ("vocab.txt", "vocab.json"):
        return path / format
    from subword.formats.huggingface.folder import main_file

    return main_file(path, os.fspath(source))


def _detect(path: Path) -> str:
    with file_errors("read", path), open(path, "rb") as file:
        head = file.read(4096)
    # A first piece, which starts with its text; and then the tag of a score or a type.
    if re.match(rb"(?s)\n..?\n.*[\x15\x18]", head):
        return "sentencepiece"
    head = head.removeprefix(_BOM).lstrip()
    name = path.name.lower()
    # Anyone may save a whole tokenizer as "vocab.json".
    is_whole = b'"format": "subword-' in head or b'"added_tokens":' in head
    if name.endswith(("vocab.json", "encoder.json", "merges.txt", "vocab.bpe")) and not is_whole:
        return "vocab.json"
    if name.endswith(".json") or (head.startswith(b"{") and not name.endswith("vocab.txt")):
        return "subword"
    if name.endswith(".tiktoken") or (name.endswith(".model") and head.startswith(b"IQ== 0")):
        return "tiktoken"
    if head.startswith(b"#version:"):
        raise FormatError(
            f"{path} holds merges, whose header does not show their kind; for subword-nmt's codes "
            "give the format 'subword-nmt', and for GPT-2's name the folder with its vocab.json"
        )
    if b"\0" in head and not name.endswith(".txt"):
        raise FormatError(
            f"{path} is a binary file, and no tokenizer that subword reads; word vectors are "
            "opened by Vectors.load"
        )
    return "vocab.txt"


def _load_json(kinds: Kinds, path: Path) -> Tokenizer:
    document = read_any_json(path)
    if "format" in document or not isinstance(document.get("model"), dict):
        return from_record(document, path)
    from subword.tokenizers.interop.huggingface import load_tokenizer_json

    return load_tokenizer_json(kinds, path, document)


def from_record(record: dict[str, Any], source: StrPath = "the tokenizer") -> Tokenizer:
    check_header(record, FORMAT, VERSION, source)
    with inconsistencies(source):
        if record["version"] == 1:
            record = _from_version_1(record)
        if record["kind"] not in KINDS:
            raise FormatError(
                f"{source} holds a {record['kind']!r} tokenizer, which this release lacks; "
                "upgrade subword"
            )
        tok = KINDS[record["kind"]](
            Vocab.from_record(record["vocab"]),
            splitting=Splitting.from_record(record["splitting"], record["version"]),
            added=[AddedToken(**token) for token in record["added"]],
            template=Template.from_record(record["template"]),
            carried=record["carried"],
            **record["model"],
        )
        return adopt_typed_words(tok, os.fspath(source))


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    template = record["template"]
    # Every trained tokenizer gave token types, which only a model with a template takes.
    is_bare = Template.from_record(template) == Template()
    return {
        **record,
        "template": template | {"token_types": False} if is_bare else template,
        "carried": {},
    }
