"""Which characters make a tokenizer give its unknown token."""

from __future__ import annotations

from collections import Counter

import numpy as np

from subword.corpus.counting import WordCounts
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer


def blame_characters(tokenizer: Tokenizer, words: WordCounts) -> Counter[str]:
    """How often each character stands under an unknown token in these words.

    WordPiece gives up on a whole word, so there only a character that has no piece is blamed.
    """
    blamed: Counter[str] = Counter()
    if not len(words):
        return blamed
    ids, spans, _ = tokenizer.trace(words.words, threads=1)
    unknown = ids.values == tokenizer.vocab.unk_id
    rows = np.repeat(np.arange(len(words)), ids.lengths)[unknown]
    starts, lengths = spans[unknown, 0], spans[unknown, 1] - spans[unknown, 0]

    codes = np.frombuffer("".join(words.words).encode("utf-32-le"), "<u4").astype(np.int64)
    text = Ragged.from_lengths(codes, list(map(len, words.words)))
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    found = codes[np.repeat(text.offsets[rows] + starts, lengths) + within]
    keys, inverse = np.unique(2 * found + (within > 0), return_inverse=True)
    counts = np.bincount(inverse, np.repeat(words.counts[rows], lengths), len(keys))

    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        character, is_inside = chr(key // 2), bool(key % 2)
        if tokenizer.lacks(character, is_inside):
            blamed[character] += int(count)
    return blamed
