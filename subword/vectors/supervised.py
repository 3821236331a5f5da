"""The vector that a supervised fastText model gives a line: the input to its classifier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from subword._util.checks import check_int, check_texts
from subword.errors import InputError
from subword.formats.vectors.fasttext import word_ngram_buckets
from subword.ragged import Ragged
from subword.text.splitting import Splitting
from subword.tokenizers.charngram import END_OF_LINE
from subword.vectors.table import sum_bags

if TYPE_CHECKING:
    from subword.vectors.vectors import Vectors

_LABEL_PREFIX = "__label__"


@dataclass(frozen=True)
class LineRules:
    """Runs of up to `word_ngrams` words are hashed into `buckets`. Labels are not words."""

    word_ngrams: int
    buckets: int
    labels: Sequence[str]

    def __post_init__(self) -> None:
        check_int("word_ngrams", self.word_ngrams, minimum=1)
        check_int("buckets", self.buckets, minimum=int(self.word_ngrams > 1))
        check_texts("labels", self.labels)


def line_vector(vectors: Vectors, rules: LineRules, text: str) -> np.ndarray:
    if "\n" in text.rstrip():
        raise InputError("a supervised model takes one line at a time; replace the line feeds")
    tokens = [*Splitting("fasttext").words(text), END_OF_LINE]
    words = [
        token
        for token in tokens[: tokens.index(END_OF_LINE) + 1]
        if token in vectors.vocab or not (token.startswith(_LABEL_PREFIX) or token in rules.labels)
    ]
    spellings = [vectors._raw_words.get(word) or word.encode() for word in words]
    buckets = np.array(word_ngram_buckets(spellings, rules.word_ngrams, rules.buckets), np.int64)
    rows = vectors._rows(vectors._subword_ids(words).values)
    total = _sum(vectors._matrix, rows)
    if vectors._tokenizer is not None:
        total += _sum(vectors._matrix, vectors._rows(len(vectors._tokenizer.vocab) + buckets))
    elif vectors._bucket_rows is not None:
        total += _sum(vectors._bucket_rows, buckets)
    return total / np.float32(max(1, len(rows) + len(buckets)))


def _sum(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return sum_bags(matrix, Ragged(rows, np.array([0, len(rows)])))[0]
