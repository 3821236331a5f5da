"""What subsampling does to a corpus: to the lengths of its sentences, and to each word's count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from subword._util.checks import check_int, check_seed, check_text
from subword._util.files import StrPath
from subword._util.plots import new_figure, save_figure
from subword._util.progress import Progress
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.corpus.to_ids import WordIndex
from subword.ragged import Ragged
from subword.skipgram.indexing import WHITESPACE, count_vocab
from subword.skipgram.randomness import derive_key, random_bits
from subword.skipgram.sampling import keep_probabilities

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_BINS = 12


@dataclass(frozen=True, kw_only=True)
class SubsamplingReport:
    """One draw of subsampling. "Before" is the text as it stands, rare words included."""

    #: How many sentences have each length, in words.
    lengths_before: dict[int, int] = field(repr=False)
    lengths_after: dict[int, int] = field(repr=False)
    sentences: int
    words_before: int
    #: What is left once the words below `min_count` are dropped.
    words_known: int
    words_after: int
    _before: dict[str, int] = field(repr=False)
    _after: dict[str, int] = field(repr=False)

    def counts(self, word: str) -> tuple[int, int]:
        """How often a word occurs before and after."""
        check_text("word", word)
        return self._before.get(word, 0), self._after.get(word, 0)

    def commonest(self, count: int) -> list[str]:
        return list(self._after)[:count]

    def histogram(self) -> list[tuple[int, int, int, int]]:
        """Rows of (shortest, longest, sentences before, sentences after), in even bins."""
        longest = max(self.lengths_before)
        widths = (step * 10**power for power in range(19) for step in (1, 2, 5))
        width = next(width for width in widths if longest // width < MAX_BINS)
        rows = [[low, low + width - 1, 0, 0] for low in range(0, longest + 1, width)]
        for column, lengths in ((2, self.lengths_before), (3, self.lengths_after)):
            for length, sentences in lengths.items():
                rows[length // width][column] += sentences
        return [(low, high, before, after) for low, high, before, after in rows]

    def plot(self, path: StrPath | None = None) -> Figure:
        """The pair of histograms as a matplotlib figure, also saved if `path` is given."""
        lows, highs, before, after = np.array(self.histogram()).T
        places = np.arange(len(lows))
        figure = new_figure()
        axes = figure.add_subplot(xlabel="words in a sentence", ylabel="sentences")
        axes.bar(places - 0.2, before, 0.4, label="before subsampling")
        axes.bar(places + 0.2, after, 0.4, label="after", hatch="//")
        axes.set_xticks(places, list(map(bin_name, lows, highs)), rotation=30)
        axes.legend()
        if path is not None:
            save_figure(figure, path)
        return figure


def subsampling_report(
    corpus: CorpusLike,
    *,
    min_count: int = 10,
    subsample: float | None = 1e-4,
    seed: int = 0,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> SubsamplingReport:
    """Subsample a corpus once, by the rules and with the options of `SkipGramData`.

    >>> report = subsampling_report(Corpus.from_texts(["a b a", "a"]), min_count=2, subsample=None)
    >>> report.lengths_before, report.lengths_after, report.counts("b")
    ({1: 1, 3: 1}, {1: 1, 2: 1}, (1, 0))
    """
    key = derive_key(check_seed(seed), "report")
    check_int("min_count", min_count, maximum=2**63 - 1)
    keep_probabilities([1], subsample)  # refuses a bad setting before the corpus is read
    lengths_before: Counter[int] = Counter()
    lengths_after: Counter[int] = Counter()
    with as_corpus(corpus, encoding=encoding, field=field).rereadable() as text:
        vocab, counts = count_vocab(text, min_count, threads=threads, progress=progress)
        words = list(vocab)[1:]
        # The added entry is that of an unknown word, whose position is -1.
        keep = np.append(keep_probabilities(vocab.counts[1:], subsample), 0.0)
        after = np.zeros(len(words), np.int64)
        begun, seen = np.zeros(2, np.int64), 0
        for lines, continues in _numbered_lines(text, words, threads, progress):
            places = np.arange(seen, seen + len(lines.values), dtype=np.int64)
            seen += len(places)
            kept = np.flatnonzero(random_bits(key, places) / 2.0**63 < keep[lines.values])
            after += np.bincount(lines.values[kept], minlength=len(words))
            lengths = np.stack([lines.lengths, np.diff(np.searchsorted(kept, lines.offsets))], 1)
            lengths[:1] += begun
            begun = lengths[-1] if continues else np.zeros(2, np.int64)
            whole = lengths[:-1] if continues else lengths
            whole = whole[whole[:, 0] > 0]
            lengths_before.update(whole[:, 0].tolist())
            lengths_after.update(whole[:, 1].tolist())
    return SubsamplingReport(
        lengths_before=dict(sorted(lengths_before.items())),
        lengths_after=dict(sorted(lengths_after.items())),
        sentences=lengths_before.total(),
        words_before=seen,
        words_known=int(vocab.counts[1:].sum()),
        words_after=int(after.sum()),
        _before=counts,
        _after=dict(zip(words, after.tolist(), strict=True)),
    )


def bin_name(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,}-{high:,}"


def _numbered_lines(
    corpus: Corpus, words: list[str], threads: int | None, progress: Progress
) -> Iterator[tuple[Ragged, bool]]:
    """Each chunk's lines as positions in `words`, and whether the last goes on in the next."""
    index = WordIndex(words, WHITESPACE)
    for chunk, lines in index.encode_corpus(
        corpus, "Subsampling", threads=threads, progress=progress
    ):
        yield lines, chunk.continues
