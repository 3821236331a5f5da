"""Counts a corpus's words on threads, in an order that does not depend on the threads."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._checks import check_int, check_texts
from subword._kernels.count_parts import counted_words, gather_counts
from subword._kernels.encoder import Counter
from subword._kernels.word_table import WordTable, split_utf8
from subword._progress import Progress, stage
from subword._threads import ordered_map, thread_count
from subword.errors import InputError, warn
from subword.ragged import Ragged, aligned
from subword.splitting import Splitting

if TYPE_CHECKING:
    from subword.corpus.reader import Chunk, Corpus

#: Counts of pairs and characters are sums of counts, and must fit in 64 bits too.
MAX_COUNTED_BYTES = 2**62


@dataclass(frozen=True, eq=False)
class WordCounts:
    """Distinct words in the order first seen, their counts, and how they were split."""

    #: A row of UTF-8 bytes for each word: a tenth the size of as many Python strings.
    utf8: Ragged
    counts: np.ndarray
    splitting: Splitting

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, counts=aligned(state["counts"]))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def words(self) -> list[str]:
        return split_utf8(self.utf8.values, self.utf8.offsets)

    def to_dict(self) -> dict[str, int]:
        return dict(zip(self.words, self.counts.tolist(), strict=True))

    def select(self, kept: np.ndarray) -> WordCounts:
        """The words at these positions, or where this mask is true."""
        rows = np.arange(len(self))[kept]
        return WordCounts(self.utf8.take(rows), self.counts[rows], self.splitting)

    @classmethod
    def from_mapping(cls, counts: Mapping[str, int], splitting: Splitting) -> WordCounts:
        """Words that `splitting` has already made. `count_mapping` is for any others."""
        words, numbers = _checked(counts)
        return cls._from_table(WordTable.of(words, numbers), splitting)

    @classmethod
    def merge(cls, parts: Iterable[WordCounts]) -> WordCounts:
        """The counts of several corpora, as if they had been read one after another."""
        table, splittings = WordTable(), set()
        for part in parts:
            splittings.add(part.splitting)
            part._add_to(table)
        if len(splittings) != 1:
            raise InputError("only counts whose words were split in one way can be joined")
        return cls._from_table(table, splittings.pop())

    @classmethod
    def _from_table(cls, table: WordTable, splitting: Splitting) -> WordCounts:
        values, offsets, counts = table.to_arrays()
        return cls(Ragged(values, offsets), counts, splitting)

    def _add_to(self, table: WordTable) -> None:
        table.add_all(self.utf8.values, self.utf8.offsets, self.counts)


def count_words(
    corpus: Corpus,
    splitting: Splitting,
    *,
    threads: int | None = None,
    progress: Progress = False,
    max_words: int | None = None,
) -> WordCounts:
    """Count every word, or with `max_words` keep no more than that many while counting.

    Under the cap, whenever the table is over it, all but the commonest three quarters of
    `max_words` are forgotten. A word that comes back starts again from zero, so rare words are
    lost or undercounted. The result is still the same at any number of threads.
    """
    threads = thread_count(threads)
    if max_words is not None:
        check_int("max_words", max_words, minimum=1)
    with stage(progress, "Counting words", corpus.size) as report:

        def chunks() -> Iterator[Chunk]:
            for chunk in corpus._chunks():
                yield chunk
                report(chunk.position)

        if max_words is None:
            return _count_all(chunks(), splitting, threads)
        return _count_capped(chunks(), splitting, threads, max_words)


def count_mapping(counts: Mapping[str, int], splitting: Splitting) -> WordCounts:
    """The counts of a corpus that holds each key, as a text, that many times."""
    counter = Counter(splitting.compile())
    for text, count in zip(*_checked(counts), strict=True):
        data = text.encode()
        counter.count(data, [len(data)], count)
    return WordCounts._from_table(counter.finish(), splitting)


def _count_all(chunks: Iterable[Chunk], splitting: Splitting, threads: int) -> WordCounts:
    rules = splitting.compile()
    counters: dict[int, Counter] = {}

    def count(chunk: Chunk) -> tuple[int, int, int]:
        """A thread takes chunks in corpus order, so it appends new words in that order too."""
        thread = threading.get_ident()
        if thread not in counters:
            counters[thread] = Counter(rules)
        start, end = counters[thread].count(chunk.data, chunk.text_ends.tolist(), 1)
        return thread, start, end

    def finish(thread: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return counters.pop(thread).finish().to_arrays()

    new_words = list(ordered_map(count, chunks, threads))
    used = list(counters)
    parts = dict(zip(used, ordered_map(finish, used, len(used) or 1), strict=True))
    if len(parts) == 1:
        text, offsets, counts = parts[used[0]]
    else:
        runs = [(*parts[thread], first, last) for thread, first, last in new_words]
        gather = partial(gather_counts, runs, shares=len(used))
        list(ordered_map(gather, range(len(used)), len(used) or 1))
        text, offsets, counts = counted_words(runs)
    return WordCounts(Ragged(text, offsets), counts, splitting)


def _count_capped(
    chunks: Iterable[Chunk], splitting: Splitting, threads: int, max_words: int
) -> WordCounts:
    table, forgot = WordTable(), False
    for part in ordered_map(lambda chunk: _count_all([chunk], splitting, 1), chunks, threads):
        part._add_to(table)
        if len(table) > max_words:
            full, table, forgot = WordCounts._from_table(table, splitting), WordTable(), True
            commonest = np.argsort(-full.counts, kind="stable")[: max_words - max_words // 4]
            full.select(np.sort(commonest))._add_to(table)
    if forgot:
        warn(
            f"the corpus has more than {max_words:,} distinct words, so rare ones were dropped "
            "or undercounted; raise max_words for exact counts"
        )
    return WordCounts._from_table(table, splitting)


def _checked(counts: Mapping[str, int]) -> tuple[list[str], list[int]]:
    """The keys that occur at all, and their counts."""
    if not isinstance(counts, Mapping):
        raise TypeError(f"counts must map words to numbers, not be a {type(counts).__name__}")
    words, numbers, total = [], [], 0
    for word in check_texts("counts", counts):
        count = counts[word]
        if type(count) is not int or count < 0:
            count = check_int(f"the count of {word!r}", count, maximum=MAX_COUNTED_BYTES)
        if word and count:
            words.append(word)
            numbers.append(count)
            total += count * (len(word.encode()) + 1)
    if total > MAX_COUNTED_BYTES:
        raise InputError("the counts are too large to add up in 64 bits; scale them down")
    return words, numbers
