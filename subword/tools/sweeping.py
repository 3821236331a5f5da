"""Held-out compression at many vocabulary sizes, from one training."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util.checks import check_choice, check_int
from subword._util.files import StrPath
from subword._util.plots import new_figure, save_figure
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.held_out import HeldOut, WithoutHeldOut
from subword.corpus.reader import CorpusLike, as_corpus
from subword.errors import InputError, SettingError, SubwordWarning
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.byte_bpe import ByteBPE
from subword.tokenizers.reshaping import always_kept
from subword.tokenizers.unigram import Unigram
from subword.tokenizers.wordpiece import WordPiece

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS: dict[str, type[Tokenizer]] = {
    "bpe": BPE,
    "byte-bpe": ByteBPE,
    "wordpiece": WordPiece,
    "unigram": Unigram,
}
DEFAULT_SIZE = 32_000
#: The returns have flattened once 1,000 more tokens shorten the text by less than this share.
FLAT_SAVING = 0.01
FEWEST_SIZES = 8


@dataclass(frozen=True)
class SweepRow:
    vocab_size: int
    #: In the held-out text.
    tokens: int
    tokens_per_word: float
    bytes_per_token: float
    #: The share of these tokens that 1,000 more entries save, on the way to the next size.
    saving: float | None
    #: True at the size from which every saving is under 1%.
    flattens: bool = False


@dataclass(frozen=True)
class Sweep:
    #: From the smallest size to the largest.
    rows: tuple[SweepRow, ...]
    #: The size of the held-out text.
    words: int
    bytes: int
    #: The model at the largest size. `truncate` gives any of the others.
    tokenizer: Tokenizer = dataclass_field(repr=False)

    @property
    def flattens_at(self) -> int | None:
        """None if the text was still getting shorter at the largest size."""
        return next((row.vocab_size for row in self.rows if row.flattens), None)

    def plot(self, path: StrPath | None = None) -> Figure:
        """The curve as a matplotlib figure, also saved if `path` is given."""
        figure = new_figure()
        axes = figure.add_subplot(xlabel="vocabulary size", ylabel="held-out tokens per word")
        axes.plot(*zip(*((r.vocab_size, r.tokens_per_word) for r in self.rows), strict=True), "o-")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.3)
        if self.flattens_at is not None:
            label = f"the returns flatten at {self.flattens_at:,}"
            axes.axvline(self.flattens_at, color="tab:orange", linestyle="--", label=label)
            axes.legend()
        if path is not None:
            save_figure(figure, path)
        return figure


def sweep(
    corpus: CorpusLike,
    *,
    kind: str = "bpe",
    vocab_size: int | None = None,
    sizes: Iterable[int] | None = None,
    held_out: CorpusLike | None = None,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Any,
) -> Sweep:
    """Train one "bpe", "byte-bpe", "wordpiece" or "unigram", and measure it cut to many sizes.

    Give the `sizes`, or just the largest as `vocab_size`, which is 32,000 by default. Without
    `held_out`, a tenth of the corpus is set aside. `options` go to the trainer.
    """
    cls = KINDS[check_choice("kind", kind, KINDS)]
    asked = None if sizes is None else sorted({check_int("a size", size) for size in sizes})
    if "merges" in options or asked == [] or (asked and vocab_size is not None):
        raise SettingError("give either some sizes, or the largest one as vocab_size")
    largest = asked[-1] if asked else DEFAULT_SIZE if vocab_size is None else vocab_size
    settings = cls.training_options(**{**options, "vocab_size": largest})
    splitting, specials = settings.splitting(), settings.special_tokens

    text = as_corpus(corpus, encoding=encoding, field=field)
    held = HeldOut(settings.final_splitting())
    if held_out is None:
        text = WithoutHeldOut(text, held)
    else:
        for chunk in as_corpus(held_out, encoding=encoding, field=field).chunks(
            splitting.text_cut()
        ):
            held.add(chunk)
    counts = count_words(
        text, splitting, threads=threads, progress=progress, special_tokens=specials
    )
    held_words, words = held.finish()
    if len(counts) and not (words and len(held_words)):
        raise InputError(
            "the held-out text has no words: it is empty or blank; give it some text"
            if held_out is not None
            else "the corpus is too small to set a tenth aside; give more text, or held-out text"
        )
    with warnings.catch_warnings():
        if not asked and vocab_size is None:
            warnings.filterwarnings("ignore", "the pairs ran out", SubwordWarning)
        tokenizer = cls.train_from_counts(
            counts, threads=threads, progress=progress, vocab_size=largest, **options
        )

    chosen = _choose_sizes(tokenizer, asked)
    tokens = dict(_tokens_by_size(tokenizer, held_words, chosen))
    savings = [(1 - tokens[b] / tokens[a]) * 1000 / (b - a) for a, b in pairwise(chosen)]
    rows = [
        SweepRow(size, tokens[size], tokens[size] / words, held.bytes / tokens[size], saving)
        for size, saving in zip(chosen, [*savings, None], strict=True)
    ]
    flat = max((n + 1 for n, saving in enumerate(savings) if saving >= FLAT_SAVING), default=0)
    if flat < len(savings):
        rows[flat] = replace(rows[flat], flattens=True)
    return Sweep(tuple(rows), words, held.bytes, tokenizer)


def _choose_sizes(tokenizer: Tokenizer, asked: list[int] | None) -> list[int]:
    smallest, largest = len(always_kept(tokenizer)), len(tokenizer.vocab)
    if asked:
        if asked[0] < smallest:
            raise SettingError(
                f"the size {asked[0]} is too small: the alphabet with the special and unused "
                f"tokens needs at least {smallest}"
            )
        return sorted({min(size, largest) for size in asked})
    ladder = [first << power for power in range(20) for first in (500, 750)]
    sizes = [size for size in ladder if smallest <= size < 0.95 * largest]
    if len(sizes) < FEWEST_SIZES - 1:
        sizes = np.linspace(smallest, largest, FEWEST_SIZES).astype(int).tolist()
    return sorted({*sizes, largest})


def _tokens_by_size(
    tokenizer: Tokenizer, words: WordCounts, sizes: list[int]
) -> Iterator[tuple[int, int]]:
    """Largest size first. Only a word that loses one of its tokens has to be cut again."""
    rows = tokenizer.cut_words(words.utf8)
    if tokenizer.encoder.model.drops_out:
        yield from _by_undoing_merges(tokenizer, rows, words.counts, sizes)
        return
    lengths, newest = rows.lengths, _highest_ids(rows)
    for size in reversed(sizes):
        if len(again := np.flatnonzero(newest >= size)):
            ids, vocab = np.arange(tokenizer.num_ids), tokenizer.vocab
            vocab = vocab.with_tokens(vocab.tokens[:size])
            smaller = tokenizer.renumbered(np.where(ids < size, ids, -1), vocab=vocab)
            rows = smaller.cut_words(words.utf8.take(again))
            lengths[again], newest[again] = rows.lengths, _highest_ids(rows)
        yield size, int(lengths @ words.counts)


def _by_undoing_merges(
    tokenizer: Tokenizer, rows: Ragged, counts: np.ndarray, sizes: list[int]
) -> Iterator[tuple[int, int]]:
    """Without the latest merge, each use of its token is one use of each of its two halves."""
    totals = np.zeros(tokenizer.num_ids, np.int64)
    np.add.at(totals, rows.values, np.repeat(counts, rows.lengths))
    uses, tokens = totals.tolist(), int(totals.sum())
    merges = list(tokenizer.lineage().merges)
    for size in reversed(sizes):
        while merges and merges[-1][2] >= size:
            left, right, result = merges.pop()
            uses[left] += uses[result]
            uses[right] += uses[result]
            tokens += uses[result]
        yield size, tokens


def _highest_ids(rows: Ragged) -> np.ndarray:
    return np.maximum.reduceat(rows.values, rows.offsets[:-1])
