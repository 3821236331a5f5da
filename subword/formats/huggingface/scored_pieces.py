"""A Unigram's vocabulary, which can be nearly all of a large tokenizer.json, and is read apart."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from subword._util.cached import cached_property
from subword._util.documents import parse_json
from subword._util.files import decode_text, file_errors
from subword.errors import SubwordError

_KEY = b'"vocab"'
_OPENING = re.compile(rb"\s*:\s*(?=\[\s*\[)")
_STAND_IN = "the pieces were here"


class ScoredPieces(NamedTuple):
    pieces: list[str]
    scores: np.ndarray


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
    """As `read_json`, but a Unigram's "vocab" comes as ScoredPieces."""
    with file_errors("read", path):
        data = path.read_bytes()
    if (place := data.find(_KEY)) >= 0 and (opening := _OPENING.match(data, place + len(_KEY))):
        from subword._kernels.base.scored_lists import read_scored_list

        # Whatever is wrong, the ordinary parser says it better.
        with suppress(ValueError, SubwordError):
            pieces, scores, end = read_scored_list(data, opening.end())
            rest = data[: opening.end()] + f'"{_STAND_IN}"'.encode() + data[end:]
            document = parse_json(decode_text(rest, path), path)
            if isinstance(model := document.get("model"), dict) and model.get("vocab") == _STAND_IN:
                model["vocab"] = ScoredPieces(pieces, scores)
                return document
    return parse_json(decode_text(data, path), path)
