"""From words to the ids of their subwords."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from subword.formats.fasttext_bin import ngram_buckets
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram
from subword.vocab import Vocab


def is_hashed(tokenizer: Tokenizer | None) -> TypeGuard[CharNGram]:
    return isinstance(tokenizer, CharNGram) and tokenizer.buckets is not None


def subword_ids(
    words: Sequence[str], vocab: Vocab, tokenizer: Tokenizer | None, raw_words: Mapping[str, bytes]
) -> Ragged:
    """A row of ids for each word. Without a tokenizer, a known word is its own only subword.

    `raw_words` are a fastText model's words that must be hashed as the bytes that it gives.
    """
    if tokenizer is None:
        return Ragged.from_lists(() if id is None else (id,) for id in map(vocab.get, words))
    ids = tokenizer.encode_batch(words)
    if not raw_words or raw_words.keys().isdisjoint(words):
        return ids
    return Ragged.from_lists(
        _raw_ids(word, raw_words[word], tokenizer) if word in raw_words else row
        for word, row in zip(words, ids.tolist(), strict=True)
    )


def named_subwords(
    word: str, vocab: Vocab, tokenizer: Tokenizer | None, raw_words: Mapping[str, bytes]
) -> tuple[list[str], np.ndarray]:
    """All of a word's subwords, and their ids. One that the tokenizer lacks has its unknown id."""
    if isinstance(tokenizer, CharNGram) and tokenizer.buckets is None:
        # Encoding drops the n-grams that it does not know, and coverage has to count them.
        parts = tokenizer._splitting.words(word)
        names = [ngram for part in parts for ngram in tokenizer._ngrams(part)]
        return names, np.array(tokenizer.vocab[names], np.int64)
    ids = subword_ids([word], vocab, tokenizer, raw_words).values
    if tokenizer is None or word in raw_words:
        return [word] * len(ids), ids
    return tokenizer.tokenize(word), ids


def _raw_ids(word: str, raw: bytes, hashed: Any) -> list[int]:
    buckets = ngram_buckets(raw, hashed.min_n, hashed.max_n, hashed.buckets)
    return [hashed.vocab[word], *(len(hashed.vocab) + bucket for bucket in buckets)]
