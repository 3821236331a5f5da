"""From a corpus to a training job: the words, their subwords, the ids and the first values."""

import ctypes
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from subword._util.progress import Progress
from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.indexing import IndexedCorpus
from subword.skipgram.randomness import derive_key
from subword.skipgram.sampling import (
    keep_probabilities,
    noise_probabilities,
    warn_if_few_are_kept,
)
from subword.tokenizers.base import Tokenizer
from subword.vectors.parts import Parts
from subword.vectors.subwords import Subwords
from subword.vectors.table import row_blocks
from subword.vectors.training.defaults import settings_for
from subword.vectors.training.job import Matrix, TrainingJob
from subword.vectors.training.reading import Text, Words
from subword.vectors.training.recentering import recenter, recentering_for
from subword.vectors.training.settings import TrainingSettings
from subword.vectors.training.subword_table import SubwordTable, build_table
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The words to train, and how they are cut into subwords."""

    #: The words that the result will list. `vocab` has them, and then rarer ones.
    listed: Vocab
    vocab: Vocab
    tokenizer: Tokenizer | None
    #: All the words that were read, rare ones too.
    corpus_tokens: int
    #: As in Subwords: the bytes of a fastText model's words that are not UTF-8.
    raw_words: Mapping[str, bytes] = field(default_factory=dict)
    #: That of the starting model, whose words must stay where they were.
    recentering: np.ndarray | None = None

    def subwords(self) -> Ragged:
        # On a copy of the tokenizer, which takes its lookup tables and caches with it when it goes.
        return Subwords(self.vocab, self.tokenizer, self.raw_words).ids(list(self.vocab))

    def state(self, job: TrainingJob) -> Parts:
        """The job's own matrices, with all that it takes to go on."""
        return self._parts(job, self.vocab, job.inputs.values, job.outputs.values)

    def result(self, job: TrainingJob, *, copied: bool = False) -> Vectors:
        """Unless `copied`, this changes the job's matrices, and must be the last use of them."""
        matrices = [job.inputs.values, job.outputs.values[: len(self.listed)]]
        parts = self._parts(job, self.listed, *(m.copy() if copied else m for m in matrices))
        if job.settings.recenter:
            kept = self.recentering
            parts.recentering = recentering_for(parts) if kept is None else kept
            recenter(parts.table.matrix, parts.recentering)
        return Vectors.from_parts(parts)

    def _parts(
        self, job: TrainingJob, vocab: Vocab, inputs: np.ndarray, outputs: np.ndarray
    ) -> Parts:
        subwords = Subwords(vocab, self.tokenizer, self.raw_words, rules=job.settings.word_rules)
        ngrams = {} if subwords.hashing is None else {"min_n": subwords.hashing.min_n}
        has_subwords = self.tokenizer is not None
        return Parts(
            subwords,
            inputs,
            combine=job.settings.combine,
            row_ids=job.table.row_ids if has_subwords else None,
            row_index=job.table.row_index if has_subwords else None,
            output=outputs,
            settings=asdict(job.settings) | ngrams | {"corpus_tokens": self.corpus_tokens},
        )


def prepare(
    text: Text,
    given: Mapping[str, Any],
    tokenizer: Tokenizer | None,
    tokenizer_for: Callable[[Vocab, int], Tokenizer | None],
    threads: int,
    progress: Progress,
) -> tuple[Lexicon, TrainingJob]:
    with read_words(text, given, tokenizer, None, threads, progress) as (words, settings, total):
        counts = words.counts(settings.least_count)
        listed = Vocab.from_counts(counts, min_count=settings.min_count)
        if len(listed) < 2:
            raise InputError(
                f"{text.corpus.name} has {'only one word' if len(listed) else 'no word'} that "
                f"occurs min_count={settings.min_count} times or more, and training needs two; "
                "add text or lower min_count"
            )
        vocab = with_rare_words(listed, counts, settings)
        del counts
        lexicon = Lexicon(listed, vocab, tokenizer_for(listed, total), total)
        indexed = words.index(vocab, settings.min_count)
    table = build_table(lexicon.subwords(), settings.combine)
    return lexicon, new_job(settings, lexicon, indexed, table)


@contextmanager
def read_words(
    text: Text,
    given: Mapping[str, Any],
    tokenizer: Tokenizer | None,
    known: Vocab | None,
    threads: int,
    progress: Progress,
) -> Iterator[tuple[Words, TrainingSettings, int]]:
    """The text's words, the settings that go with them, and how many they are in all."""
    asked = TrainingSettings(**given)
    with text.corpus.rereadable() as corpus:
        words = Words(
            replace(text, corpus=corpus),
            tokenizer,
            asked.word_rules,
            known,
            min_count=asked.min_count,
            max_words=asked.max_words,
            threads=threads,
            progress=progress,
        )
        settings = TrainingSettings(**settings_for(words.all_counts, given))
        yield words, settings, int(words.all_counts.sum())


def with_rare_words(listed: Vocab, counts: Mapping[str, int], settings: TrainingSettings) -> Vocab:
    least, most = settings.least_count, settings.min_count
    rare = {w: count for w, count in counts.items() if least <= count < most and w not in listed}
    if not rare:
        return listed
    return Vocab([*listed, *rare], counts=[*listed.counts.tolist(), *rare.values()])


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
