"""From a corpus to a training job: the words, their subwords, the ids and the first values."""

import ctypes
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from subword._util.progress import Progress
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.reader import Corpus
from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.indexing import IndexedCorpus, index_corpus
from subword.skipgram.randomness import derive_key
from subword.skipgram.sampling import (
    keep_probabilities,
    noise_probabilities,
    warn_if_few_are_kept,
)
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.vectors.parts import Parts
from subword.vectors.subwords import Subwords
from subword.vectors.table import row_blocks
from subword.vectors.training.job import Matrix, TrainingJob
from subword.vectors.training.settings import TrainingSettings
from subword.vectors.training.subword_table import SubwordTable, build_table
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The words to train, and how they are cut into subwords."""

    vocab: Vocab
    tokenizer: Tokenizer | None
    #: All the words that were read, rare ones too.
    corpus_tokens: int
    #: As in Subwords: the bytes of a fastText model's words that are not UTF-8.
    raw_words: Mapping[str, bytes]

    def subwords(self) -> Ragged:
        # On a copy of the tokenizer, which takes its lookup tables and caches with it when it goes.
        return Subwords(self.vocab, self.tokenizer, self.raw_words).ids(list(self.vocab))

    def vectors(self, job: TrainingJob, *, copied: bool = False, **notes: Any) -> Vectors:
        """The job's matrices as Vectors. `notes` are saved with the settings."""
        inputs, outputs = job.inputs.values, job.outputs.values
        has_subwords = self.tokenizer is not None
        parts = Parts(
            Subwords(self.vocab, self.tokenizer, self.raw_words),
            inputs.copy() if copied else inputs,
            combine=job.settings.combine,
            row_ids=job.table.row_ids if has_subwords else None,
            row_index=job.table.row_index if has_subwords else None,
            output=outputs.copy() if copied else outputs,
            settings=asdict(job.settings) | {"corpus_tokens": self.corpus_tokens} | notes,
        )
        return Vectors.from_parts(parts)


def prepare(
    corpus: Corpus,
    settings: TrainingSettings,
    splitting: Splitting,
    tokenizer_for: Callable[[Vocab], Tokenizer | None],
    threads: int,
    progress: Progress,
) -> tuple[Lexicon, TrainingJob]:
    def choose_words(counts: WordCounts) -> Lexicon:
        vocab = Vocab.from_counts(counts.select(counts.counts >= settings.min_count).to_dict())
        if len(vocab) < 2:
            raise InputError(
                f"{corpus.name} has {'only one word' if len(vocab) else 'no word'} that occurs "
                f"min_count={settings.min_count} times or more, and training needs two; "
                "add text or lower min_count"
            )
        return Lexicon(vocab, tokenizer_for(vocab), int(counts.counts.sum()), {})

    lexicon, indexed = read_corpus(corpus, settings, splitting, choose_words, threads, progress)
    table = build_table(lexicon.subwords(), settings.combine)
    return lexicon, new_job(settings, lexicon, indexed, table)


def word_splitting(tokenizer: Tokenizer | None) -> Splitting:
    return Splitting("fasttext") if tokenizer is None else tokenizer.splitting.for_whole_words()


def read_corpus(
    corpus: Corpus,
    settings: TrainingSettings,
    splitting: Splitting,
    choose_words: Callable[[WordCounts], Lexicon],
    threads: int,
    progress: Progress,
) -> tuple[Lexicon, IndexedCorpus]:
    """Two passes: one counts the words, and the other turns those that are chosen into ids."""
    with corpus.rereadable() as text:
        counts = count_words(
            text, splitting, threads=threads, progress=progress, max_words=settings.max_words
        )
        if len(counts) == 0:
            raise InputError(
                f"{corpus.name} has no words; give a text with a sentence on each line"
            )
        lexicon = choose_words(counts)
        del counts
        words = list(lexicon.vocab)
        indexed = index_corpus(text, words, splitting, threads=threads, progress=progress)
    if len(indexed.ids) == len(indexed.offsets) - 1:
        raise InputError(
            f"no line of {corpus.name} has two words that occur min_count={settings.min_count} "
            "times or more; give a text with a sentence on each line, or lower min_count"
        )
    return lexicon, indexed


def new_job(
    settings: TrainingSettings, lexicon: Lexicon, corpus: IndexedCorpus, table: SubwordTable
) -> TrainingJob:
    """A job with random inputs and zero outputs."""
    if len(table.rows) == 0:
        raise InputError("the tokenizer finds no subword in any word; train one on this text")
    counts = lexicon.vocab.counts
    keep = keep_probabilities(
        counts, settings.subsample, rule="fasttext", total=lexicon.corpus_tokens
    )
    warn_if_few_are_kept(counts, keep, "subsample")
    _return_freed_memory()
    return TrainingJob(
        settings=settings,
        corpus=corpus,
        counts=counts,
        keep=keep,
        noise=noise_probabilities(counts, settings.noise_exponent),
        table=table,
        inputs=_random_inputs(settings, table),
        outputs=Matrix.zeros(len(counts), settings.dim),
    )


def _return_freed_memory() -> None:
    """glibc keeps what the preparation has freed, and the matrices would come on top of it.

    With 100,000 words that is a fifth of the peak memory, which the vector benchmarks record.
    """
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)


def _random_inputs(settings: TrainingSettings, table: SubwordTable) -> Matrix:
    generator = np.random.default_rng(derive_key(settings.seed, "inputs"))
    # Wider than fastText's 1/dim, from which a small corpus leaves all vectors nearly parallel.
    # The gain makes a sum of n rows start as long as their mean would.
    reach = 0.5 / settings.dim**0.5 * float(np.median(table.gains))
    inputs = Matrix.zeros(table.num_rows, settings.dim)
    for block in row_blocks(table.num_rows, settings.dim):
        rows = inputs.values[block]
        rows[:] = (generator.random(rows.shape, np.float32) - 0.5) * (2 * reach)
    return inputs
