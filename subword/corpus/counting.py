"""Counts a corpus's words on threads, in an order that does not depend on the threads."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._kernels.encode.count_parts import counted_words, gather_counts
from subword._kernels.encode.encoder import Counter
from subword._kernels.tables.word_table import WordTable, split_utf8
from subword._util.cached import cached_property
from subword._util.checks import check_int, check_texts
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.corpus.threaded_reading import AlreadyRead, ReadChunk, chunk_readers
from subword.errors import InputError, SettingError, no_words, warn
from subword.ragged import Ragged, aligned
from subword.text.splitting import Splitting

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

    def times(self, weight: int) -> WordCounts:
        """The counts of that many copies of the corpus."""
        total = np.einsum("i,i", self.utf8.lengths + 1, self.counts, dtype=np.float64)
        if total * weight > MAX_COUNTED_BYTES:
            raise InputError("the weighted counts are too large for 64 bits; lower the weights")
        return WordCounts(self.utf8, self.counts * weight, self.splitting)

    def unless_blank(self) -> WordCounts:
        if not any(bytes(self.utf8[row]).decode().strip() for row in range(len(self))):
            raise no_words()
        return self

    def without(self, special_tokens: Sequence[str]) -> WordCounts:
        """With each word cut apart at these tokens, for words that were counted with them in."""
        borders = Borders(special_tokens)
        if not borders.are_in(self.utf8.values.tobytes()):
            return self
        counts: dict[str, int] = {}
        for word, count in self.to_dict().items():
            for part in map(bytes.decode, borders.split(word.encode())):
                counts[part] = counts.get(part, 0) + count
        return WordCounts.from_mapping(counts, self.splitting)

    @classmethod
    def from_mapping(cls, counts: Mapping[str, int], splitting: Splitting) -> WordCounts:
        """Words that `splitting` has already made. `count_mapping` is for any others."""
        words, numbers = _checked(counts)
        return cls.from_table(WordTable.of(words, numbers), splitting)

    @classmethod
    def merge(cls, parts: Iterable[WordCounts]) -> WordCounts:
        """The counts of several corpora, as if they had been read one after another."""
        table, splittings = WordTable(), set()
        for part in parts:
            splittings.add(part.splitting)
            part._add_to(table)
        if len(splittings) != 1:
            raise InputError("only counts whose words were split in one way can be joined")
        return cls.from_table(table, splittings.pop())

    @classmethod
    def from_table(cls, table: WordTable, splitting: Splitting) -> WordCounts:
        values, offsets, counts = table.to_arrays()
        return cls(Ragged(values, offsets), counts, splitting)

    def _add_to(self, table: WordTable) -> None:
        table.add_all(self.utf8.values, self.utf8.offsets, self.counts)


class Borders:
    """Special tokens in a corpus. Each parts the text around it, and is no word itself.

    >>> Borders(["<s>"]).cut_out(b"a<s>bc", [5, 6])
    (b'abc', [1, 2, 3])
    """

    def __init__(self, special_tokens: Sequence[str]) -> None:
        tokens = sorted(map(str.encode, special_tokens), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, tokens)))
        self._second_bytes: dict[int, np.ndarray] = {}
        for token in tokens:
            may_follow = self._second_bytes.setdefault(token[0], np.zeros(256, bool))
            may_follow[token[1] if token[1:] else slice(None)] = True

    def are_in(self, data: bytes) -> bool:
        # A search by the pattern alone would add a twentieth to the time of counting.
        octets = np.frombuffer(data, np.uint8)
        for first, may_follow in self._second_bytes.items():
            if first not in data:
                continue
            places = np.flatnonzero(octets == first)
            places = places[may_follow[octets.take(places + 1, mode="clip")]]
            if any(self._pattern.match(data, place) for place in places.tolist()):
                return True
        return False

    def count(self, data: bytes, ends: Iterable[int]) -> int:
        """How many there are in texts that lie end to end."""
        if not self.are_in(data):
            return 0
        return sum(len(self._pattern.findall(data, a, b)) for a, b in pairwise([0, *ends]))

    def split(self, text: bytes) -> list[bytes]:
        return self._pattern.split(text)

    def cut_out(self, data: bytes, ends: list[int]) -> tuple[bytes, list[int]]:
        """Texts that lie end to end, and where they end: as they are without the tokens."""
        if not self.are_in(data):
            return data, ends
        texts = [part for a, b in pairwise([0, *ends]) for part in self.split(data[a:b])]
        return b"".join(texts), list(accumulate(map(len, texts)))


def count_words(
    corpus: Corpus,
    splitting: Splitting,
    *,
    threads: int | None = None,
    progress: Progress = False,
    max_words: int | None = None,
    special_tokens: Sequence[str] = (),
) -> WordCounts:
    """Count every word, or with `max_words` keep no more than that many while counting.

    Under the cap, whenever the table is over it, all but the commonest three quarters of
    `max_words` are forgotten. A word that comes back starts again from zero, so rare words are
    lost or undercounted. The result is still the same at any number of threads.
    """
    threads, borders = thread_count(threads), Borders(special_tokens)
    if max_words is not None:
        check_int("max_words", max_words, minimum=1)
    with stage(progress, "Counting words", corpus.size) as report:

        def chunks() -> Iterator[Chunk]:
            for chunk in corpus.chunks(splitting.text_cut()):
                yield chunk
                report(chunk.position)

        if max_words is None:
            readers = chunk_readers(corpus, splitting.text_cut())
            return _count_all(readers, splitting, borders, threads, report)
        return _count_capped(chunks(), splitting, borders, threads, max_words)


def count_weighted(
    items: Any, weights: Iterable[int] | None, count: Callable[[Any], WordCounts]
) -> WordCounts:
    """`count(items)`; or with `weights`, as if each item were there that many times in a row."""
    if weights is None:
        return count(items)
    items = [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)
    pairs = zip(items, check_weights(weights, len(items)), strict=True)
    return WordCounts.merge(count(item).times(weight) for item, weight in pairs if weight)


def check_weights(weights: Any, items: int) -> list[int]:
    if isinstance(weights, str | Mapping) or not isinstance(weights, Iterable):
        raise TypeError(f"weights must be a list of whole numbers, not {type(weights).__name__}")
    weights = [check_int("a weight", weight) for weight in weights]
    if len(weights) != items:
        raise SettingError(
            f"weights= (--weights) has {len(weights):,} numbers, but the corpus has {items:,} "
            "items; give one for each, where a folder or a quoted glob is one item"
        )
    if not any(weights):
        raise SettingError("weights= (--weights) leaves out the whole corpus; make one above 0")
    return weights


def count_mapping(
    counts: Mapping[str, int], splitting: Splitting, *, special_tokens: Sequence[str] = ()
) -> WordCounts:
    """The counts of a corpus that holds each key, as a text, that many times."""
    counter, borders = Counter(splitting.compile()), Borders(special_tokens)
    texts, numbers = _checked(counts)
    any_held = borders.are_in("\n".join(texts).encode())
    for text, count in zip(texts, numbers, strict=True):
        data = text.encode()
        for part in borders.split(data) if any_held else [data]:
            counter.count(part, [len(part)], count)
    return WordCounts.from_table(counter.finish(), splitting)


def _count_all(
    readers: Iterable[ReadChunk],
    splitting: Splitting,
    borders: Borders,
    threads: int,
    report: Callable[[int], object] = bool,
) -> WordCounts:
    rules = splitting.compile()
    counters: dict[int, Counter] = {}

    def count(read: ReadChunk) -> tuple[int, int, int, int]:
        """A thread takes chunks in corpus order, so it appends new words in that order too."""
        chunk, thread = read(), threading.get_ident()
        if thread not in counters:
            counters[thread] = Counter(rules)
        start, end = counters[thread].count(
            *borders.cut_out(chunk.data, chunk.text_ends.tolist()), 1
        )
        return thread, start, end, chunk.position

    new_words = []
    for thread, first, last, position in ordered_map(count, readers, threads):
        new_words.append((thread, first, last))
        report(position)
    tables = {thread: counter.finish() for thread, counter in counters.items()}
    if len(tables) == 1:
        return WordCounts.from_table(tables.popitem()[1], splitting)
    runs = [(tables[thread], first, last) for thread, first, last in new_words]
    gather = partial(gather_counts, runs, shares=len(tables))
    list(ordered_map(gather, range(len(tables)), len(tables) or 1))
    text, offsets, counts = counted_words(runs)
    return WordCounts(Ragged(text, offsets), counts, splitting)


def _count_capped(
    chunks: Iterable[Chunk], splitting: Splitting, borders: Borders, threads: int, max_words: int
) -> WordCounts:
    table, forgot = WordTable(), False
    for part in ordered_map(
        lambda chunk: _count_all([AlreadyRead(chunk)], splitting, borders, 1), chunks, threads
    ):
        part._add_to(table)
        if len(table) > max_words:
            full, table, forgot = WordCounts.from_table(table, splitting), WordTable(), True
            commonest = np.argsort(-full.counts, kind="stable")[: max_words - max_words // 4]
            full.select(np.sort(commonest))._add_to(table)
    if forgot:
        warn(
            f"the corpus has more than {max_words:,} distinct words, so rare ones were dropped "
            "or undercounted; raise max_words for exact counts"
        )
    return WordCounts.from_table(table, splitting)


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
