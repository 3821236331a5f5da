"""Tokens for a model read from subword-nmt's codes, where an unseen character passes through."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from subword.tokenizers.bpe import BPE


def tokenize_passing(tokenizer: BPE, texts: Iterable[str], **options: Any) -> list[list[str]]:
    """Each text's tokens, with a character that has the unknown id standing for itself."""
    texts = list(texts)
    ids, spans, word_ids = tokenizer._trace(texts, threads=1, **options)
    tokens: list[Any] = list(map(tokenizer.vocab._tokens.__getitem__, ids.values.tolist()))
    unknown = np.flatnonzero(ids.values == tokenizer.vocab.unk_id)
    rows = np.searchsorted(ids.offsets, unknown, side="right") - 1
    for at, row in zip(unknown.tolist(), rows.tolist(), strict=True):
        character = texts[row][spans[at, 0] : spans[at, 1]]
        if len(character) == 1:  # and so not the unknown token itself, typed in the text
            is_last = at + 1 == ids.offsets[row + 1] or word_ids[at + 1] != word_ids[at]
            tokens[at] = tokenizer._spelling.write(
                tokenizer._splitting.normalize(character), tokenizer._glued_marker and is_last
            )
    return [tokens[first:last] for first, last in pairwise(ids.offsets.tolist())]
