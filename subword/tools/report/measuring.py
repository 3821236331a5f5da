"""How well a tokenizer fits a corpus. docs/workshop.md defines each figure."""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from subword._util.checks import check_int, check_texts
from subword._util.progress import Progress
from subword._util.threads import ordered_map, thread_count
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus, CorpusLike, as_corpus
from subword.corpus.to_ids import encode_chunk
from subword.errors import SettingError, no_words
from subword.ragged import Ragged
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer

#: As in the examples of Zouhar et al. (2023), who proposed the measure.
RENYI_ORDER = 2.5
PERCENTILES = (50, 90, 95, 99, 100)
#: The lists of words are drawn from the commonest fifth of the distinct ones, within these bounds.
FEWEST_FREQUENT, MOST_FREQUENT = 100, 5000
SAMPLE_CHARACTERS = 700
_WORDS_A_SLICE = 1 << 15
_SMALL_FILE = 1 << 16


@dataclass(frozen=True)
class CutWord:
    word: str
    count: int
    tokens: tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    word: str
    count: int
    #: From the first model, and from the one compared with it.
    tokens: tuple[str, ...]
    other_tokens: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Stats:
    """One model on one file. A ratio is None where it has no meaning, as in an empty file."""

    file: str
    model: str
    vocab_size: int
    lines: int
    words: int
    bytes: int
    tokens: int
    tokens_per_word: float | None
    bytes_per_token: float | None
    whole_word_rate: float | None
    unk_rate: float | None
    renyi_efficiency: float | None
    never_used: int
    #: By percentile, the length of a line in tokens, with the model's own [CLS] and the like.
    length_percentiles: dict[int, int]
    unk_characters: dict[str, int] = field(repr=False)
    never_used_tokens: tuple[str, ...] = field(repr=False)
    fragmented: tuple[CutWord, ...] = field(repr=False)
    #: The other models on the same file.
    compared: tuple[Stats, ...] = field(default=(), repr=False)
    #: In each of those, the words on which it differs most from the first model.
    differences: tuple[Difference, ...] = field(default=(), repr=False)
    plots: Plots | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        record = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        for name in ("fragmented", "differences"):
            record[name] = [asdict(word) for word in record[name]]
        return record | {"compared": [other.to_dict() for other in self.compared]}


class Plots(NamedTuple):
    """What only the page needs."""

    #: How many lines have each length, and how many words have each number of tokens.
    line_lengths: Counter[int]
    word_lengths: Counter[int]
    #: The counts of the tokens that were used, largest first.
    uses: np.ndarray
    #: The file's first lines.
    sample: list[SampleLine]


class SampleLine(NamedTuple):
    text: str
    #: Each token's start, its end, its string, and whether it is the unknown token.
    tokens: list[tuple[int, int, str, bool]]


def stats(
    tokenizer: Tokenizer,
    corpus: CorpusLike,
    *,
    compare: Tokenizer | Iterable[Tokenizer] = (),
    names: Sequence[str] | None = None,
    top: int = 10,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> list[Stats]:
    """The figures for each file of a corpus, with `top` entries in each list.

    The models in `compare` are measured on the same words. `names` labels all the models.

    >>> from subword import WordPiece
    >>> tok = WordPiece.from_tokens(["[UNK]", "love", "##ly"])
    >>> [report] = stats(tok, Corpus.from_texts(["love lovely", "x love"]))
    >>> report.tokens_per_word, report.whole_word_rate, report.unk_characters
    (1.25, 0.5, {'x': 1})
    """
    models = [tokenizer, *([compare] if isinstance(compare, Tokenizer | str) else compare)]
    if not all(isinstance(model, Tokenizer) for model in models):
        raise TypeError("stats measures tokenizers; open a file or a name with subword.load first")
    labels = (
        [model.short_name for model in models] if names is None else check_texts("names", names)
    )
    if len(labels) != len(models):
        raise SettingError(f"names must have one name for each of the {len(models)} models")
    check_int("top", top)
    threads = thread_count(threads)
    whole, reports = as_corpus(corpus, encoding=encoding, field=field), []
    usable = [_usable_ids(model) for model in models]
    for part in whole.files():
        with part.rereadable() as text:
            file = _File(text, top, threads, progress)
            first, *others = map(file.measure, models, labels, usable)
        compared = tuple(
            replace(other, differences=file.differences(tokenizer, model))
            for other, model in zip(others, models[1:], strict=True)
        )
        reports.append(replace(first, compared=compared))
    if not any(report.words for report in reports):
        raise no_words()
    return reports


class _File:
    """A file's words, counted once for all the models."""

    def __init__(self, corpus: Corpus, top: int, threads: int, progress: Progress) -> None:
        if corpus.size is not None and corpus.size < _SMALL_FILE:
            # Starting threads, or drawing a bar, would take longer than the work.
            threads, progress = 1, callable(progress) and progress
        self._corpus, self._top, self._threads = corpus, top, threads
        self._pacing: dict[str, Any] = {"threads": threads, "progress": progress}
        self._words = count_words(corpus, Splitting(), threads=threads, progress=progress)
        self._frequent = _frequent(self._words)

    def measure(self, tokenizer: Tokenizer, name: str, usable: np.ndarray) -> Stats:
        ids, uses, lengths, size, lines = self._encode(tokenizer)
        word_lengths, whole, unknown = self._cut_words(tokenizer)
        words, tokens, unk_id = word_lengths.total(), int(uses.sum()), tokenizer.vocab.unk_id
        used = np.sort(uses)[::-1]
        never_used, first_never_used = _never_used(usable, ids, self._top)
        overlapping = tokenizer.overlapping
        return Stats(
            file=self._corpus.name,
            model=name,
            vocab_size=len(tokenizer.vocab),
            lines=lengths.total(),
            words=words,
            bytes=size,
            tokens=tokens,
            tokens_per_word=_ratio(tokens, words),
            bytes_per_token=_ratio(size, tokens),
            whole_word_rate=None if overlapping else _ratio(whole, words),
            unk_rate=_ratio(0 if unk_id is None else int(uses[ids == unk_id].sum()), tokens),
            renyi_efficiency=_renyi_efficiency(used, tokenizer.num_ids - tokenizer.vocab.gaps),
            never_used=never_used,
            length_percentiles=_percentiles(lengths),
            unk_characters=dict(unknown.most_common(self._top)),
            never_used_tokens=tuple(tokenizer.vocab.to_tokens(first_never_used)),
            fragmented=() if overlapping else self._fragmented(tokenizer),
            plots=Plots(lengths, word_lengths, used, [_sample(tokenizer, line) for line in lines]),
        )

    def differences(self, first: Tokenizer, other: Tokenizer) -> tuple[Difference, ...]:
        ours, theirs = (_in_running_text(model, self._frequent) for model in (first, other))
        return tuple(
            Difference(
                self._frequent.words[row],
                int(self._frequent.counts[row]),
                self._tokens(first, row),
                self._tokens(other, row),
            )
            for row in self._highest(abs(ours.lengths - theirs.lengths))
        )

    def _fragmented(self, tokenizer: Tokenizer) -> tuple[CutWord, ...]:
        words, rows = self._frequent, _in_running_text(tokenizer, self._frequent)
        cuts = np.where(_has_unknown(tokenizer, rows), 0, rows.lengths - 1)
        return tuple(
            CutWord(words.words[row], int(words.counts[row]), self._tokens(tokenizer, row))
            for row in self._highest(cuts)
        )

    def _tokens(self, tokenizer: Tokenizer, row: int) -> tuple[str, ...]:
        return tuple(tokenizer.tokenize(tokenizer.word_opening + self._frequent.words[row]))

    def _highest(self, scores: np.ndarray) -> list[int]:
        """The frequent words that score above zero, best first, and then commonest first."""
        order = np.argsort(-scores, kind="stable")[: self._top]
        return order[scores[order] > 0].tolist()

    def _encode(
        self, tokenizer: Tokenizer
    ) -> tuple[np.ndarray, np.ndarray, Counter[int], int, list[str]]:
        """The ids used, the count of each and of each line length, the bytes, the first lines."""
        uses = _Tally(tokenizer.num_ids)
        lengths: Counter[int] = Counter()
        around = sum(map(len, tokenizer.template.around_text()))
        size, begun, sample = 0, 0, list[str]()
        encoded = self._corpus.map(
            tokenizer.encode_chunk,
            tokenizer.line_cut(),
            "Encoding",
            size=CHUNK_SIZE,
            **self._pacing,
        )
        for chunk, rows in encoded:
            uses.add(rows.values)
            line_ends = len(rows) - (not chunk.data.endswith(b"\n")) if chunk.is_plain else 0
            size += len(chunk.data) - line_ends
            found = rows.lengths
            found[:1] += begun
            found, begun = (found[:-1], found[-1]) if chunk.is_open else (found, 0)
            lengths.update((found[found > 0] + around).tolist())
            sample = sample or list(_first_lines(chunk))
        return *uses.result(), lengths, size, sample

    def _cut_words(self, tokenizer: Tokenizer) -> tuple[Counter[int], int, Counter[str]]:
        """How many words take each number of tokens, how many are whole, and what is unknown."""
        words = self._words
        by_length: Counter[int] = Counter()
        unknown: Counter[str] = Counter()
        whole = 0

        def cut(first: int) -> tuple[np.ndarray, int, Counter[str]]:
            bounds = words.utf8.offsets[first : first + _WORDS_A_SLICE + 1]
            part = WordCounts(
                Ragged(words.utf8.values[bounds[0] : bounds[-1]], bounds - bounds[0]),
                words.counts[first : first + _WORDS_A_SLICE],
                words.splitting,
            )
            rows = _in_running_text(tokenizer, part)
            has_unknown = _has_unknown(tokenizer, rows)
            return (
                np.bincount(rows.lengths, part.counts),
                int(part.counts[(rows.lengths == 1) & ~has_unknown].sum()),
                blame_characters(tokenizer, part.select(has_unknown)),
            )

        slices = range(0, len(words), _WORDS_A_SLICE)
        for histogram, kept_whole, blamed in ordered_map(cut, slices, self._threads):
            by_length.update({n: int(histogram[n]) for n in np.flatnonzero(histogram).tolist()})
            whole += kept_whole
            unknown += blamed
        return by_length, whole, unknown


class _Tally:
    """Counts ids. A short text never pays for a table as long as the vocabulary."""

    def __init__(self, num_ids: int) -> None:
        self._num_ids, self._few = num_ids, np.empty(0, np.int32)
        self._table: np.ndarray | None = None

    def add(self, ids: np.ndarray) -> None:
        if self._table is None:
            self._few = ids = np.concatenate([self._few, ids])
            if len(ids) < self._num_ids:
                return
            self._table = np.zeros(self._num_ids, np.int64)
        np.add.at(self._table, ids, 1)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids that occurred, in order, and how often."""
        if self._table is None:
            return np.unique(self._few, return_counts=True)
        ids = np.flatnonzero(self._table)
        return ids, self._table[ids]


def _frequent(words: WordCounts) -> WordCounts:
    """The commonest words, less those with punctuation at an end, which is no fault of a model."""
    counts, commonest = words.counts, np.arange(len(words))
    number = min(max(len(words) // 5, FEWEST_FREQUENT), MOST_FREQUENT)
    if len(words) > number:
        commonest = np.flatnonzero(counts >= np.partition(counts, -number)[-number])
    order = np.argsort(-counts[commonest], kind="stable")[:number]
    chosen = words.select(commonest[order])
    is_bare = [_is_in_words(word[0]) and _is_in_words(word[-1]) for word in chosen.words]
    return chosen.select(np.array(is_bare, bool))


def _is_in_words(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _has_unknown(tokenizer: Tokenizer, rows: Ragged) -> np.ndarray:
    found = np.zeros(len(rows), bool)
    if tokenizer.vocab.unk_id is not None:
        places = np.flatnonzero(rows.values == tokenizer.vocab.unk_id)
        found[np.searchsorted(rows.offsets, places, side="right") - 1] = True
    return found


def _in_running_text(tokenizer: Tokenizer, words: WordCounts) -> Ragged:
    """A row of ids for each word. To a byte-level model, the space before a word is part of it."""
    utf8, ends = words.utf8.values, words.utf8.offsets[1:]
    if tokenizer.word_opening:
        utf8 = np.insert(utf8, words.utf8.offsets[:-1], ord(" "))
        ends = ends + np.arange(1, len(ends) + 1)
    return encode_chunk(tokenizer.encoder, Chunk(utf8.tobytes(), ends), by_line=False)


def _usable_ids(tokenizer: Tokenizer) -> np.ndarray:
    """The ids that a text could have, in order."""
    vocab = tokenizer.vocab
    added = {token.id for token in tokenizer.added if not token.special}
    filled = set(vocab.slots) - set(vocab.unused_ids)
    no_text = tokenizer.reserved_ids - added - filled
    ids = [id for id, token in enumerate(vocab.tokens) if token is not None and id not in no_text]
    return np.array(ids, np.int64)


def _never_used(usable: np.ndarray, used: np.ndarray, top: int) -> tuple[int, list[int]]:
    """How many of the usable ids are not among the used, and the first `top` of them."""
    found = np.searchsorted(usable, used, "right") - np.searchsorted(usable, used)
    first = np.setdiff1d(usable[: top + len(used)], used, assume_unique=True)[:top]
    return len(usable) - int(found.sum()), first.tolist()


def _renyi_efficiency(counts: np.ndarray, size: int) -> float | None:
    if not len(counts) or size < 2:
        return None
    entropy = math.log(np.sum((counts / counts.sum()) ** RENYI_ORDER)) / (1 - RENYI_ORDER)
    return abs(entropy) / math.log(size)


def _percentiles(lengths: Counter[int]) -> dict[int, int]:
    """By nearest rank: the least length that holds at least that share of the lines."""
    if not lengths:
        return {}
    values = sorted(lengths)
    reached = np.cumsum([lengths[value] for value in values])
    return {
        share: values[np.searchsorted(100 * reached, share * reached[-1])] for share in PERCENTILES
    }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _first_lines(chunk: Chunk) -> Iterator[str]:
    room = SAMPLE_CHARACTERS
    for line in chunk.texts():
        if line.strip() and room > 0:
            yield line if len(line) <= room else line[:room].rsplit(" ", 1)[0]
            room -= max(len(line), 70)
            if room < 70:
                return


def _sample(tokenizer: Tokenizer, line: str) -> SampleLine:
    ids, spans = tokenizer.encode_with_offsets(line)
    rows = zip(spans, tokenizer.tokenize(line), ids, strict=True)
    unk_id = tokenizer.vocab.unk_id
    return SampleLine(line, [(*span, token, id == unk_id) for span, token, id in rows])


def blame_characters(tokenizer: Tokenizer, words: WordCounts) -> Counter[str]:
    """How often each character stands under an unknown token in these words.

    WordPiece gives up on a whole word, so there only a character that has no piece is blamed.
    """
    blamed: Counter[str] = Counter()
    if not len(words):
        return blamed
    ids, spans, _ = tokenizer.trace(words.words, threads=1)
    unknown = ids.values == tokenizer.vocab.unk_id
    rows = np.repeat(np.arange(len(words)), ids.lengths)[unknown]
    starts, lengths = spans[unknown, 0], spans[unknown, 1] - spans[unknown, 0]

    codes = np.frombuffer("".join(words.words).encode("utf-32-le"), "<u4").astype(np.int64)
    text = Ragged.from_lengths(codes, list(map(len, words.words)))
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    found = codes[np.repeat(text.offsets[rows] + starts, lengths) + within]
    keys, inverse = np.unique(2 * found + (within > 0), return_inverse=True)
    counts = np.bincount(inverse, np.repeat(words.counts[rows], lengths), len(keys))

    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        character, is_inside = chr(key // 2), bool(key % 2)
        if tokenizer.lacks(character, is_inside):
            blamed[character] += int(count)
    return blamed
