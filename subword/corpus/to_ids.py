"""Texts and chunks to ids, through the compiled encoder."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from subword._kernels.base.texts import Texts
from subword._kernels.encode.encoder import Encoder
from subword._kernels.models.word_models import WordLookup
from subword._kernels.tables.word_table import WordTable
from subword._util.checks import check_texts
from subword._util.threads import ordered_map, thread_count
from subword.ragged import Ragged
from subword.text.splitting import Splitting

if TYPE_CHECKING:
    from subword.corpus.reader import Chunk, Corpus

#: Bytes of strings in one call of the kernel: long enough to hide Python's share, and short
#: enough for Ctrl-C and for threads to finish together.
_SLICE = 1 << 19
#: A large batch has longer slices, since handing each over is work for the calling thread.
_LONGEST_SLICE, _ENOUGH_SLICES = 1 << 21, 128
_SPARE_IDS = 1 << 25


@dataclass(frozen=True)
class Request:
    """What a caller may vary from one call to the next."""

    #: A set needs an encoder whose rules find only those special tokens.
    allow_special: bool | frozenset[str] = False
    dropout: float = 0.0
    seed: int = 0
    #: Ids to put around each row.
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    #: Draws depend on the seed and the row's number, so threads and chunks change nothing.
    first_row: int = 0
    alpha: float | None = None

    @property
    def randomness(self) -> float:
        """A BPE's dropout, or a Unigram's temperature. At 0, a word is always cut in one way."""
        if self.alpha is None:
            return self.dropout
        return 1 / self.alpha if self.alpha else float("inf")


PLAIN = Request()


class Traced(NamedTuple):
    """Ids with where each came from. Ids from a template have the span (0, 0) and the word -1."""

    ids: Ragged
    #: For each id, its start and end in characters of the text as given.
    spans: np.ndarray
    #: For each id, the number of its word within the text.
    word_ids: np.ndarray


def encode_texts(
    encoder: Encoder, texts: Iterable[str], request: Request, threads: int | None
) -> Ragged:
    batch = _batch(texts)
    cuts = _cuts(batch)
    if len(cuts) == 2:
        return Ragged(*encoder.encode_texts(batch, 0, len(batch), request))
    # Pages that are never written cost only addresses. One id a character is rarely exceeded, and
    # then in scripts for which Python keeps wide characters.
    values = np.empty(min(batch.ends[-1], batch.characters + _SPARE_IDS), np.int32)
    offsets = np.zeros(len(batch) + 1, np.int64)
    # Ids whose place is known. The threads copy them, or this one would hold them all up.
    placed: deque[tuple[int, np.ndarray]] = deque()
    beyond: list[tuple[int, np.ndarray]] = []

    def copy_placed() -> None:
        with suppress(IndexError):
            while True:
                start, ids = placed.popleft()
                values[start : start + len(ids)] = ids

    def encode(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        copy_placed()
        return encoder.encode_texts(batch, *rows, request)

    parts = ordered_map(encode, pairwise(cuts), thread_count(threads))
    for (first, last), (ids, bounds) in zip(pairwise(cuts), parts, strict=True):
        start = offsets[first]
        offsets[first : last + 1] = bounds + start
        (placed if offsets[last] <= len(values) else beyond).append((start, ids))
    values.resize(offsets[-1], refcheck=False)
    placed += beyond
    copy_placed()
    return Ragged(values, offsets)


def trace_texts(
    encoder: Encoder, texts: Iterable[str], request: Request, threads: int | None
) -> Traced:
    batch = _batch(texts)
    cuts = _cuts(batch)
    parts = list(
        ordered_map(
            lambda rows: encoder.trace_texts(batch, *rows, request),
            pairwise(cuts),
            min(thread_count(threads), len(cuts) - 1),
        )
    )
    ids = Ragged.concatenate([Ragged(values, offsets) for values, offsets, _ in parts])
    sources = np.concatenate([sources for _, _, sources in parts]).reshape(-1, 3)
    return Traced(ids, sources[:, :2], sources[:, 2])


def encode_chunk(
    encoder: Encoder, chunk: bytes | Chunk, request: Request = PLAIN, *, by_line: bool = True
) -> Ragged:
    """A row for each text of the chunk or, `by_line`, for each line of each, without its LF."""
    if isinstance(chunk, bytes):
        data, ends = chunk, [len(chunk)] if chunk else []
    else:
        data, ends = chunk.data, chunk.text_ends.tolist()
    return Ragged(*encoder.encode_utf8(data, ends, by_line, request))


def _batch(texts: Iterable[str]) -> Texts:
    if isinstance(texts, str | bytes):
        raise TypeError(f"texts must be a list of str, not one {type(texts).__name__}")
    return Texts(texts)


def _cuts(batch: Texts) -> list[int]:
    """The bounds of runs of texts with about the same size.

    Not a list of pairs: each would make it likelier that the garbage collector runs, and visits
    every text while the threads wait.
    """
    if not len(batch) or batch.ends[-1] <= _SLICE:
        return [0, len(batch)]
    size = min(max(_SLICE, batch.ends[-1] // _ENOUGH_SLICES), _LONGEST_SLICE)
    cuts = np.searchsorted(batch.ends, np.arange(size, batch.ends[-1], size))
    return sorted({0, *cuts.tolist(), len(batch)})


class WordIndex:
    """Gives each word of a text its position in `words`, or -1. Threads may share one.

    >>> WordIndex(["b", "a"], Splitting()).encode_lines(b"a b\\nc").tolist()
    [[1, 0], [-1]]
    """

    def __init__(self, words: Iterable[str], splitting: Splitting) -> None:
        self.splitting, words = splitting, check_texts("words", words)
        table = WordTable.of(words, range(len(words)))
        self._encoder = Encoder(splitting.compile(), WordLookup(table))

    def encode_corpus(
        self, corpus: Corpus, task: str, **pacing: Any
    ) -> Iterator[tuple[Chunk, Ragged]]:
        return corpus.map(self.encode_lines, self.splitting.text_cut(), task, **pacing)

    def encode_lines(self, chunk: bytes | Chunk) -> Ragged:
        return encode_chunk(self._encoder, chunk)
