"""A training job that starts from trained vectors, and adds the new text's words."""

import copy
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from subword._util.progress import Progress
from subword.errors import InputError, SettingError
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram
from subword.vectors.parts import Parts
from subword.vectors.table import NO_ROW, gather, row_blocks
from subword.vectors.training.defaults import given_settings, shortest_ngram
from subword.vectors.training.job import TrainingJob
from subword.vectors.training.preparation import Lexicon, new_job, read_words, with_rare_words
from subword.vectors.training.reading import Text
from subword.vectors.training.recentering import recenter
from subword.vectors.training.settings import TrainingSettings, settings_among
from subword.vectors.training.subword_table import SubwordTable, build_table
from subword.vocab import Vocab


def is_pretrained(parts: Parts) -> bool:
    """Whether these are words and their vectors and no more, as in a .vec file."""
    return parts.output is None and parts.tokenizer is None and not parts.settings


def further_settings(parts: Parts, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the vectors were trained with, but for `changes`."""
    fixed: dict[str, Any] = {"dim": parts.dim}
    if is_pretrained(parts):
        saved: dict[str, Any] = {"punctuation": "split"}
    elif parts.output is None:
        raise InputError(
            "these vectors have no context vectors, so they can't be trained further; start from "
            "a file of ours that was not shrunk, a fastText .bin trained with negative sampling, "
            "or a .vec"
        )
    else:
        fixed |= {"combine": parts.combine, "subwords": parts.tokenizer is not None}
        fixed |= asdict(parts.subwords.rules)
        saved = asdict(TrainingSettings()) | settings_among(parts.settings)
        if changes.get("min_count") is not None:
            del saved["ngram_min_count"]
    for name, value in changes.items():
        if fixed.get(name, value) != value:
            raise SettingError(
                f"these vectors have {name}={fixed[name]!r}, which further training can't change; "
                "leave it out, or train new vectors"
            )
    return given_settings(saved | dict(changes) | fixed)


def prepare_further(
    old: Parts, text: Text, given: Mapping[str, Any], threads: int, progress: Progress
) -> tuple[Lexicon, TrainingJob]:
    """Counts are added up, so subsampling and noise are as for both texts together."""
    with read_words(text, given, old.tokenizer, old.vocab, threads, progress) as read:
        found, settings, total = read
        # A pretrained word that the text lacks has no context vector, and is no use as noise.
        old_counts = np.maximum(old.vocab.counts, int(not is_pretrained(old)))
        counts = dict(zip(old.vocab, old_counts.tolist(), strict=True))
        tokens = total + max(old.settings.get("corpus_tokens") or 0, sum(counts.values()))
        new_counts = found.counts(settings.least_count, old.vocab)
        for word, count in new_counts.items():
            if word in counts or count >= settings.min_count:
                counts[word] = counts.get(word, 0) + count
        if len(counts) < 2:
            raise InputError("there is only one word, and training needs two; add text")
        listed = Vocab.from_counts(counts, min_count=0)
        vocab = with_rare_words(listed, new_counts, settings)
        tokenizer = _tokenizer_for(old, listed, settings, total)
        lexicon = Lexicon(
            listed, vocab, tokenizer, tokens, old.subwords.raw_words, copy.copy(old.recentering)
        )
        indexed = found.index(vocab, settings.min_count)
    words, subwords = list(listed), lexicon.subwords()
    if is_pretrained(old):
        job = new_job(settings, lexicon, indexed, build_table(subwords, settings.combine))
        _start_at(job, _positions(words, old.vocab), old)
        return lexicon, job

    table = _table_with_old_rows(old, words, subwords)
    job = new_job(settings, lexicon, indexed, table)
    origins = np.empty(table.num_rows, np.int64)
    origins[table.row_index] = _old_rows(old, words, table.row_ids)
    # The context vectors go with the rows as they were trained.
    _copy_rows(old.table.matrix, origins, job.inputs.values, old.recentering)
    assert old.output is not None
    _copy_rows(old.output, _positions(words, old.vocab), job.outputs.values)
    return lexicon, job


def _tokenizer_for(
    old: Parts, words: Vocab, settings: TrainingSettings, total: int
) -> Tokenizer | None:
    """Hashed n-grams give each new word an id of its own. Other tokenizers stay as they are."""
    if is_pretrained(old) and settings.subwords:
        return CharNGram(words, min_n=shortest_ngram(words, total, 6), buckets=2_000_000)
    if old.tokenizer is not None and old.subwords.hashing:
        return old.tokenizer.replace(vocab=words, added=(), template=None)
    return old.tokenizer


def _start_at(job: TrainingJob, places: np.ndarray, old: Parts) -> None:
    """Set each old word's own row so that, with its random n-grams, it has its old vector."""
    table, inputs, known = job.table, job.inputs.values, np.flatnonzero(places != NO_ROW)
    entries = Ragged(np.arange(len(table.rows)), table.offsets)
    for block in row_blocks(len(known), 16 * old.dim):
        words = known[block]
        bags, own = entries.take(words), table.row_index[words]
        rows, weights, starts = table.rows[bags.values], table.weights[bags.values], bags.offsets
        now = np.add.reduceat(inputs[rows] * weights[:, None], starts[:-1])
        own_weights = np.add.reduceat(weights * (rows == own.repeat(bags.lengths)), starts[:-1])
        inputs[own] += (old.table.take(places[words]) - now) / own_weights[:, None]


def _table_with_old_rows(old: Parts, words: list[str], subwords: Ragged) -> SubwordTable:
    """Subwords that only unlisted words trained keep their rows, as if one more word had them."""
    spare = np.empty(0, np.int64)
    if old.has_only_trained_rows and old.table.row_ids is not None:
        spare = old.table.row_ids
        if old.subwords.hashing:
            first_bucket = len(old.subwords.tokens)
            spare = spare[spare >= first_bucket] + (len(words) - first_bucket)
        spare = np.setdiff1d(spare, subwords.values)
    count, values = len(subwords), np.concatenate([subwords.values, spare]).astype(np.int32)
    more = Ragged(values, np.append(subwords.offsets, len(values)))
    table = build_table(more, old.combine, _old_rows(old, words, values))
    used = table.offsets[count]
    return replace(
        table,
        offsets=table.offsets[:-1],
        rows=table.rows[:used],
        weights=table.weights[:used],
        gains=table.gains[:count],
        shares=table.shares[:count],
    )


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


def _copy_rows(
    source: np.ndarray, origins: np.ndarray, target: np.ndarray, undone: np.ndarray | None = None
) -> None:
    rows = np.flatnonzero(origins != NO_ROW)
    for block in row_blocks(len(rows), target.shape[1]):
        values = gather(source, origins[rows[block]])
        if undone is not None:
            recenter(values, undone, undo=True)
        target[rows[block]] = values
