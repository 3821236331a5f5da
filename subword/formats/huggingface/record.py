"""What a Hugging Face tokenizer holds, as plain values, and how we refuse the rest."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from subword._util.documents import inconsistencies
from subword._util.files import StrPath
from subword.errors import FormatError
from subword.text.added_tokens import AddedToken
from subword.text.splitting import Splitting
from subword.text.template import Template

Json: TypeAlias = dict[str, Any]

#: How a marker that is a symbol of its own is spelled. No word holds a space, so none collides.
SEPARATE_MARKER = " "


@dataclass(frozen=True, kw_only=True)
class WordPieceModel:
    prefix: str = "##"
    max_word_length: int = 100
    clean_up: bool = True


@dataclass(frozen=True, kw_only=True)
class MergeModel:
    merges: Sequence[Sequence[str]]
    byte_level: bool = False
    #: Glued to a word's last character, as Hugging Face does it.
    suffix: str | None = None
    #: Each word is followed by SEPARATE_MARKER, which our own tokens spell as this string.
    marker: str | None = None
    byte_fallback: bool = False
    ignore_merges: bool = False
    fuse_unknown: bool = False
    drop_unknown: bool = False
    #: Decoding puts a space between all tokens.
    spaced: bool = False
    #: For writing a byte-level model: the spelling of each added token that is not plain ASCII.
    respelled: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class UnigramModel:
    #: By id. Added tokens at the end may have none.
    scores: np.ndarray
    byte_fallback: bool = False
    #: For writing: how each added token is to be decoded, where it is not as it is found.
    respelled: Mapping[str, str] = field(default_factory=dict)


Model: TypeAlias = WordPieceModel | MergeModel | UnigramModel


@dataclass(frozen=True, kw_only=True)
class Record:
    model: Model
    #: By id, with the added tokens; None is a gap.
    tokens: Sequence[str | None]
    splitting: Splitting
    added: Sequence[AddedToken]
    template: Template
    unk_token: str | None = None
    pad_token: str | None = None
    #: The N of the `[unusedN]` that each filled slot once was, by id.
    slots: Mapping[int, int] = field(default_factory=dict)
    #: What changes no id here; see huggingface_carried.py.
    carried: Json = field(default_factory=dict)


class Unsupported(Exception):
    """Something in a file that we don't implement. `reading` turns it into a FormatError."""


@contextmanager
def reading(source: StrPath) -> Iterator[None]:
    try:
        with inconsistencies(source):
            yield
    except Unsupported as error:
        raise FormatError(
            f"{os.fspath(source)} has {error}, which subword does not implement; open it with "
            "Hugging Face's own libraries"
        ) from None


def options_of(step: Json, what: str, **defaults: Any) -> Json:
    """The options of a JSON object, with defaults filled in. One that we don't know is refused."""
    options = {name: value for name, value in step.items() if name != "type"}
    for name in options:
        if name not in defaults:
            raise Unsupported(f"the option {name!r} in its {what}")
    return defaults | options


def flatten(step: Json | None, key: str) -> list[Json]:
    """The steps of a stage, which may be absent, one step, or sequences within sequences."""
    if step is None:
        return []
    if step["type"] != "Sequence":
        return [step]
    return [inner for item in step[key] for inner in flatten(item, key)]


def in_sequence(steps: list[Json], key: str) -> Json | None:
    if len(steps) > 1:
        return {"type": "Sequence", key: steps}
    return steps[0] if steps else None


def replace_step(pattern: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def replacing(text: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"String": text}, "content": content}


def cannot_write(reason: str) -> FormatError:
    return FormatError(
        f"Hugging Face's format can't hold this tokenizer: {reason}; keep it in our own format"
    )
