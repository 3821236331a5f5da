"""Ids back to text: each id stands for some bytes, and a row is those bytes joined."""

import codecs
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from subword._kernels.encode.joiner import Joiner
from subword.errors import UnknownIdError
from subword.ragged import Ragged
from subword.vocab import Vocab

_TIMESTAMP = re.compile(r"<\|\d+\.\d+\|>")
_SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


class Decoder:
    """`pieces` has the bytes of each id, or None for a gap.

    `first_pieces` replaces it for the first token of a row. `trim` drops a row's final space.
    """

    def __init__(
        self,
        vocab: Vocab,
        pieces: Sequence[bytes | None],
        *,
        first_pieces: Sequence[bytes | None] | None = None,
        trim: bool = False,
    ) -> None:
        self._vocab = vocab
        self._joiner = Joiner(pieces, first_pieces, vocab[vocab.special_tokens], trim)

    def to_texts(self, rows: Ragged, skip_special_tokens: bool) -> list[str]:
        """Bytes that are not UTF-8, such as half of a character, become U+FFFD."""
        return self._join(rows, skip_special_tokens, as_text=True)

    def to_bytes(self, rows: Ragged, skip_special_tokens: bool) -> list[bytes]:
        return self._join(rows, skip_special_tokens, as_text=False)

    def _join(self, rows: Ragged, skip_special_tokens: bool, *, as_text: bool) -> list[Any]:
        check_ids(rows.values, len(self._vocab.tokens))
        ids = np.ascontiguousarray(rows.values, np.int32)
        if self._vocab.gaps:
            self._vocab.to_tokens(np.unique(ids))
        return self._joiner.join(ids, rows.offsets, skip_special_tokens, as_text)


class StreamDecoder:
    """Text for ids that arrive a few at a time. It holds back an unfinished character."""

    def __init__(self, to_bytes: Callable[[Any], bytes]) -> None:
        self._to_bytes, self._held = to_bytes, b""

    def feed(self, ids: int | Iterable[int]) -> str:
        """The text that one more id, or several, complete."""
        data = self._held + self._to_bytes(np.atleast_1d(ids) if np.ndim(ids) == 0 else ids)  # type: ignore[arg-type]
        text, used = codecs.utf_8_decode(data, "replace", False)
        self._held = data[used:]
        return text

    def finish(self) -> str:
        """U+FFFD if the ids stopped inside a character, and otherwise nothing."""
        held, self._held = self._held, b""
        return held.decode(errors="replace")


def as_rows(rows: Any) -> Ragged:
    """Rows of ids from a Ragged, a 2-D array or tensor, or lists."""
    if isinstance(rows, Ragged):
        return rows
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return Ragged(rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1])
    values, offsets = array("q"), [0]
    for row in rows:
        if hasattr(row, "tolist"):
            row = row.tolist()
        if isinstance(row, str | bytes) or not isinstance(row, Iterable):
            raise TypeError(f"ids must be a list of integers, not {type(row).__name__}")
        ids = row if type(row) is list else list(row)
        try:
            values.fromlist(ids)
        except OverflowError:
            raise UnknownIdError(f"no token has the id {max(ids, key=abs)}") from None
        offsets.append(len(values))
    return Ragged(np.frombuffer(values, np.int64), offsets)


def check_ids(ids: np.ndarray, num_ids: int) -> None:
    if not ids.size:
        return
    if ids.dtype.kind not in "iu" or ids.ndim != 1:
        raise TypeError(f"ids must be a list of integers, not {ids.ndim}-D {ids.dtype}")
    if ids.min() < 0 or ids.max() >= num_ids:
        stray = ids[(ids < 0) | (ids >= num_ids)][0]
        raise UnknownIdError(
            f"no token has the id {stray}; this tokenizer's ids run from 0 to {num_ids - 1}"
        )


def decode_as(
    style: str, decoder: Decoder, vocab: Vocab, rows: Ragged, skip_special_tokens: bool
) -> list[str]:
    """With a step that transformers adds: "whisper", or "clean-up" for its spaces option."""
    if style != "whisper":
        return list(map(_cleaned_up, decoder.to_texts(rows, skip_special_tokens)))
    if skip_special_tokens:
        rows = as_rows(_without_prompt(rows[row], vocab) for row in range(len(rows)))
    return [_TIMESTAMP.sub("", text) for text in decoder.to_texts(rows, skip_special_tokens)]


def _cleaned_up(text: str) -> str:
    for spaced in _SPACED:
        text = text.replace(spaced, spaced.strip())
    return text


def _without_prompt(ids: np.ndarray, vocab: Vocab) -> np.ndarray:
    if not len(ids) or ids[0] != vocab.get("<|startofprev|>"):
        return ids
    return ids[np.cumsum(ids == vocab.get("<|startoftranscript|>")) > 0]
