"""The vocabulary and the merges, which are nearly all of a tokenizer.json, and are read apart."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from subword._kernels.base.json_tokens import (
    read_merge_pairs,
    read_numbered_tokens,
    read_scored_list,
)
from subword._kernels.base.utf8_check import count_lines_if_valid
from subword._kernels.models.merge_lists import MergeList
from subword._util.cached import cached_property
from subword._util.documents import parse_json
from subword._util.files import decode_text, file_errors
from subword.errors import SubwordError

_KEY = b'"vocab"'
_OPENING = re.compile(rb"\s*:\s*(?=\[\s*\[|\{)")
_THEN_MERGES = re.compile(rb'\s*,\s*"merges"\s*:')
_STAND_IN = "the pieces were here"


class ScoredPieces(NamedTuple):
    pieces: list[str]
    scores: np.ndarray


class NumberedTokens:
    """In the place of an object whose values count up from 0. No token comes twice."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens

    def __len__(self) -> int:
        return len(self.tokens)


class PieceIds(Mapping[str, int]):
    """Most files ask only for the ids that their added tokens claim, which need no table."""

    def __init__(self, pieces: Sequence[str], claimed: list[int]) -> None:
        self._pieces = pieces
        self._claimed = {pieces[id]: id for id in claimed if 0 <= id < len(pieces)}

    def __getitem__(self, piece: str) -> int:
        return self._claimed[piece] if piece in self._claimed else self._all[piece]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> dict[str, int]:
        return dict(zip(self._pieces, range(len(self._pieces)), strict=True))


def read_any_json(path: Path) -> dict[str, Any]:
    """As `read_json`, but a model's "vocab" may come as ScoredPieces or NumberedTokens, and its
    "merges" as a MergeList."""
    with file_errors("read", path):
        data = path.read_bytes()
    if (place := data.find(_KEY)) >= 0 and (opening := _OPENING.match(data, place + len(_KEY))):
        # Whatever is wrong, the ordinary parser says it better.
        with suppress(ValueError, SubwordError):
            parts, end = _long_parts(data, opening.end())
            stand_ins = ', "merges": '.join([f'"{_STAND_IN}"'] * len(parts))
            rest = data[: opening.end()] + stand_ins.encode() + data[end:]
            document = parse_json(decode_text(rest, path), path)
            model = document.get("model")
            is_theirs = isinstance(model, dict) and "format" not in document
            if is_theirs and all(document["model"].get(key) == _STAND_IN for key in parts):
                document["model"].update(parts)
                return document
    return parse_json(decode_text(data, path), path)


def _long_parts(data: bytes, start: int) -> tuple[dict[str, Any], int]:
    """The vocabulary at `start` and any merges right after it, and where they end."""
    if data.startswith(b"[", start):
        pieces, scores, end = read_scored_list(data, start)
        return {"vocab": ScoredPieces(pieces, scores)}, end
    tokens, end = read_numbered_tokens(data, start)
    if len(set(tokens)) < len(tokens) or count_lines_if_valid(data) < 0:
        raise ValueError
    if not (opening := _THEN_MERGES.match(data, end)):
        return {"vocab": NumberedTokens(tokens)}, end
    text, bounds, end = read_merge_pairs(data, opening.end())
    return {"vocab": NumberedTokens(tokens), "merges": MergeList.of_utf8(text, bounds)}, end
