"""A smaller copy of word vectors."""

import numpy as np

from subword._util.checks import check_bool, check_int
from subword.vectors.parts import WORD_BLOCK, Parts
from subword.vectors.subwords import Subwords
from subword.vectors.table import NO_ROW, blocks, copied_rows
from subword.vocab import Vocab


def shrink(parts: Parts, words: int | None, half: bool) -> Parts:
    check_bool("half", half)
    count = len(parts.vocab) if words is None else check_int("words", words, minimum=1)
    old, tokenizer, rules = parts.subwords, parts.tokenizer, parts.line_rules
    vocab = Vocab(old.words_in(slice(count)), counts=parts.vocab.counts[:count])
    ids = np.arange(len(vocab)) if tokenizer is None else _ids_of(old, list(vocab))
    if rules is not None and tokenizer is not None:
        # A line can reach any bucket, and word n-grams train those that no word has.
        ids = np.union1d(ids, np.arange(len(tokenizer.vocab), tokenizer.num_ids))
    rows = parts.table.rows_of(ids)
    if tokenizer is not None:
        ids, rows = ids[rows != NO_ROW], rows[rows != NO_ROW]
    if tokenizer is not None and old.hashing:
        # Its own list of words shrinks too, and the buckets' ids move down to follow that.
        own = ids[ids < len(tokenizer.vocab)]
        ids = np.concatenate(
            [np.arange(len(own)), ids[len(own) :] - len(tokenizer.vocab) + len(own)]
        )
        kept = Vocab(tokenizer.vocab.to_tokens(own), counts=tokenizer.vocab.counts[own])
        tokenizer = tokenizer.replace(vocab=kept, added=(), template=None)
    distinct, row_index = np.unique(rows, return_inverse=True)
    shares_rows = len(distinct) < len(rows)
    buckets = parts.bucket_rows
    return Parts(
        Subwords(vocab, tokenizer, old.raw_words, old.splits_phrases, old.rules),
        copied_rows(parts.table.matrix, distinct if shares_rows else rows, half),
        combine=parts.combine,
        row_ids=None if tokenizer is None else ids,
        row_index=row_index if shares_rows else None,
        settings=parts.settings,
        line_rules=rules,
        bucket_rows=None
        if buckets is None
        else copied_rows(buckets, np.arange(len(buckets)), half),
    )


def _ids_of(subwords: Subwords, words: list[str]) -> np.ndarray:
    found = [subwords.ids(words[block]).values for block in blocks(len(words), WORD_BLOCK)]
    return np.unique(np.concatenate([np.empty(0, np.int64), *map(np.unique, found)]))
