"""A smaller copy of word vectors."""

import numpy as np

from subword._util.checks import check_bool, check_int
from subword.errors import SettingError
from subword.vectors.fasttext import keep_raw_words
from subword.vectors.subwords import is_hashed
from subword.vectors.table import NO_ROW, blocks, gather, row_blocks
from subword.vectors.vectors import WORD_BLOCK, Vectors
from subword.vocab import Vocab


def shrink(vectors: Vectors, words: int | None, half: bool) -> Vectors:
    check_bool("half", half)
    count = len(vectors) if words is None else check_int("words", words, minimum=1)
    vocab = Vocab(vectors._words_in(slice(count)), counts=vectors.vocab.counts[:count])
    tokenizer = vectors._tokenizer
    ids = np.arange(len(vocab)) if tokenizer is None else _ids_of(vectors, list(vocab))
    rules = vectors._line_rules
    if rules is not None and tokenizer is not None:
        # A line can reach any bucket, and word n-grams train those that no word has.
        ids = np.union1d(ids, np.arange(len(tokenizer.vocab), tokenizer.num_ids))
    rows = vectors._rows(ids)
    if tokenizer is not None:
        ids, rows = ids[rows != NO_ROW], rows[rows != NO_ROW]
    if is_hashed(tokenizer):
        # Its own list of words shrinks too, and the buckets' ids move down to follow that.
        own = ids[ids < len(tokenizer.vocab)]
        ids = np.concatenate(
            [np.arange(len(own)), ids[len(own) :] - len(tokenizer.vocab) + len(own)]
        )
        kept = Vocab(tokenizer.vocab.to_tokens(own), counts=tokenizer.vocab.counts[own])
        tokenizer = tokenizer.replace(vocab=kept, added=(), template=None)
    distinct, row_index = np.unique(rows, return_inverse=True)
    shares_rows = len(distinct) < len(rows)
    small = Vectors._from_parts(
        vocab,
        _copy_rows(vectors._matrix, distinct if shares_rows else rows, half),
        tokenizer=tokenizer,
        combine=vectors.combine,
        row_ids=None if tokenizer is None else ids,
        row_index=row_index if shares_rows else None,
        settings=vectors.settings,
    )
    keep_raw_words(small, vectors._raw_words)
    small._splits_phrases = vectors._splits_phrases
    if rules is not None:
        buckets = vectors._bucket_rows
        copied = None if buckets is None else _copy_rows(buckets, np.arange(len(buckets)), half)
        small._keep_line_rules(rules, copied)
    return small


def _ids_of(vectors: Vectors, words: list[str]) -> np.ndarray:
    found = [vectors._subword_ids(words[block]).values for block in blocks(len(words), WORD_BLOCK)]
    return np.unique(np.concatenate([np.empty(0, np.int64), *map(np.unique, found)]))


def _copy_rows(matrix: np.ndarray, rows: np.ndarray, half: bool) -> np.ndarray:
    copied = np.empty((len(rows), matrix.shape[1]), np.float16 if half else matrix.dtype)
    for block in row_blocks(len(rows), matrix.shape[1]):
        values = gather(matrix, rows[block])
        if half and np.abs(values).max() > np.finfo(np.float16).max:
            raise SettingError(
                "these vectors have values too large for half precision; leave it off"
            )
        copied[block] = values
    return copied
