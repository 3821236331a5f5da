"""A training job that starts from trained vectors, and adds the new text's words."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.corpus.reader import Corpus
from subword.errors import InputError, SettingError
from subword.vectors.parts import Parts
from subword.vectors.table import NO_ROW, gather, row_blocks
from subword.vectors.training.job import TrainingJob
from subword.vectors.training.preparation import Lexicon, new_job, read_corpus, word_splitting
from subword.vectors.training.settings import TrainingSettings
from subword.vectors.training.subword_table import build_table
from subword.vocab import Vocab


def further_settings(parts: Parts, changes: Mapping[str, Any]) -> TrainingSettings:
    """The settings that the vectors were trained with, but for `changes`."""
    if parts.output is None:
        raise InputError(
            "these vectors have no context vectors, so they can't be trained further; start from "
            "a file of ours that was not shrunk, or a fastText .bin trained with negative sampling"
        )
    names = [field.name for field in fields(TrainingSettings)]
    fixed: dict[str, Any] = {
        "dim": parts.dim,
        "combine": parts.combine,
        "subwords": parts.tokenizer is not None,
    }
    for name, value in changes.items():
        if fixed.get(name, value) != value:
            raise SettingError(
                f"these vectors have {name}={fixed[name]!r}, which further training can't change; "
                "leave it out, or train new vectors"
            )
    saved = {name: value for name, value in parts.settings.items() if name in names}
    return TrainingSettings(**(saved | dict(changes) | fixed))


def prepare_further(
    old: Parts, corpus: Corpus, settings: TrainingSettings, threads: int, progress: Progress
) -> tuple[Lexicon, TrainingJob]:
    """Counts are added up, so subsampling and noise are as for both texts together."""

    def choose_words(found: WordCounts) -> Lexicon:
        counts = dict(zip(old.vocab, np.maximum(old.vocab.counts, 1).tolist(), strict=True))
        old_tokens = max(old.settings.get("corpus_tokens") or 0, sum(counts.values()))
        for word, count in found.to_dict().items():
            if word in counts or count >= settings.min_count:
                counts[word] = counts.get(word, 0) + count
        if len(counts) < 2:
            raise InputError("there is only one word, and training needs two; add text")
        vocab, tokens = Vocab.from_counts(counts), old_tokens + int(found.counts.sum())
        tokenizer = old.tokenizer
        # Hashed n-grams give each new word an id of its own. Other tokenizers stay as they are.
        if tokenizer is not None and old.subwords.hashing:
            tokenizer = tokenizer.replace(vocab=vocab, added=(), template=None)
        return Lexicon(vocab, tokenizer, tokens, old.subwords.raw_words)

    splitting = word_splitting(old.tokenizer)
    lexicon, indexed = read_corpus(corpus, settings, splitting, choose_words, threads, progress)
    words, subwords = list(lexicon.vocab), lexicon.subwords()
    table = build_table(subwords, settings.combine, _old_rows(old, words, subwords.values))
    job = new_job(settings, lexicon, indexed, table)

    origins = np.empty(table.num_rows, np.int64)
    origins[table.row_index] = _old_rows(old, words, table.row_ids)
    _copy_rows(old.table.matrix, origins, job.inputs.values)
    assert old.output is not None
    _copy_rows(old.output, _positions(words, old.vocab), job.outputs.values)
    return lexicon, job


def _old_rows(old: Parts, words: list[str], ids: np.ndarray) -> np.ndarray:
    """The row that each subword id had in the old matrix, or NO_ROW."""
    if old.tokenizer is None or old.subwords.hashing:
        # Ids begin with the words, which have been sorted anew, and any buckets come after them.
        vocab = old.subwords.tokens
        is_word = ids < len(words)
        word_ids = _positions(words, vocab)[ids[is_word]]
        ids = ids + np.int64(len(vocab.tokens) - len(words))
        ids[is_word] = word_ids
    return np.where(ids == NO_ROW, NO_ROW, old.table.rows_of(ids))


def _positions(words: list[str], vocab: Vocab) -> np.ndarray:
    return np.array([NO_ROW if id is None else id for id in map(vocab.get, words)], np.int64)


def _copy_rows(source: np.ndarray, origins: np.ndarray, target: np.ndarray) -> None:
    rows = np.flatnonzero(origins != NO_ROW)
    for block in row_blocks(len(rows), target.shape[1]):
        target[rows[block]] = gather(source, origins[rows[block]])
