"""From words to the ids of their subwords."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from subword.formats.vectors.fasttext import ngram_buckets
from subword.ragged import Ragged
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram
from subword.vocab import Vocab

_SEPARATOR = re.compile(r"[\0\t-\r ]")


def is_hashed(tokenizer: Tokenizer | None) -> TypeGuard[CharNGram]:
    return isinstance(tokenizer, CharNGram) and tokenizer.buckets is not None


def subword_ids(
    words: Sequence[str],
    vocab: Vocab,
    tokenizer: Tokenizer | None,
    raw_words: Mapping[str, bytes],
    splits_phrases: bool = False,
) -> Ragged:
    """A row of ids for each word. Without a tokenizer, a known word is its own only subword.

    `raw_words` are a fastText model's words that must be hashed as the bytes that it gives. As in
    fastText, hashed n-grams take "new york" as one word too, unless `splits_phrases`.
    """
    if tokenizer is None:
        return Ragged.from_lists(() if id is None else (id,) for id in map(vocab.get, words))
    ids = tokenizer.encode_batch(words)
    whole = _hashed_whole(words, tokenizer, raw_words, splits_phrases)
    if not whole:
        return ids
    return Ragged.from_lists(
        _raw_ids(word, whole[word], tokenizer) if word in whole else row
        for word, row in zip(words, ids.tolist(), strict=True)
    )


def named_subwords(
    word: str,
    vocab: Vocab,
    tokenizer: Tokenizer | None,
    raw_words: Mapping[str, bytes],
    splits_phrases: bool,
) -> tuple[list[str], np.ndarray]:
    """All of a word's subwords, and their ids. One that the tokenizer lacks has its unknown id."""
    if isinstance(tokenizer, CharNGram) and tokenizer.buckets is None:
        # Encoding drops the n-grams that it does not know, and coverage has to count them.
        parts = tokenizer.splitting.words(word)
        names = [ngram for part in parts for ngram in tokenizer._ngrams(part)]
        return names, np.array(tokenizer.vocab[names], np.int64)
    ids = subword_ids([word], vocab, tokenizer, raw_words, splits_phrases).values
    if tokenizer is None or word in raw_words:
        return [word] * len(ids), ids
    if is_hashed(tokenizer) and _hashed_whole([word], tokenizer, {}, splits_phrases):
        return [word] * (word in tokenizer.vocab) + tokenizer._ngrams(word), ids
    return tokenizer.tokenize(word), ids


def _hashed_whole(
    words: Sequence[str], tokenizer: Tokenizer, raw_words: Mapping[str, bytes], splits_phrases: bool
) -> dict[str, bytes]:
    """The bytes of each of these words that the tokenizer would not take as fastText does."""
    found = {word: raw_words[word] for word in words if word in raw_words} if raw_words else {}
    has_phrases = not all(words) or _SEPARATOR.search("".join(words))
    if not has_phrases or splits_phrases or not is_hashed(tokenizer):
        return found
    if tokenizer.splitting != Splitting("fasttext"):
        return found
    return {word: word.encode() for word in words if not word or _SEPARATOR.search(word)} | found


def _raw_ids(word: str, raw: bytes, hashed: Any) -> list[int]:
    buckets = ngram_buckets(raw, hashed.min_n, hashed.max_n, hashed.buckets)
    own = hashed.vocab.get(word)
    return [*([] if own is None else [own]), *(len(hashed.vocab) + bucket for bucket in buckets)]
