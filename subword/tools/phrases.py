"""Phrases such as `new york`: the merge trainer, with words for letters and lines for words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from subword._util import unicode
from subword._util.cached import cached_property
from subword._util.checks import Sealed, check_choice, check_int, check_text
from subword._util.display import glimpse
from subword._util.documents import check_header, format_json, inconsistencies, read_json
from subword._util.files import StrPath, atomic_file, check_spares_models, write_text
from subword._util.outputs import check_outputs
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.corpus.counting import count_words
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.corpus.to_ids import WordIndex
from subword.errors import InputError, SettingError, no_words, warn
from subword.ragged import Ragged
from subword.text.normalizing import steps_for
from subword.text.splitting import Splitting
from subword.tokenizers.bpe import BPE
from subword.tokenizers.training.merge_trainer import MAX_COUNT, SCORES, learn_merges
from subword.tools.association import Association
from subword.vocab import Vocab

FORMAT, VERSION = "subword-phrases", 1
DEFAULT_MERGES = 2000
MAX_MERGES = 500_000
#: While phrases are joined, word N stands as this code point plus N. There are a million of them.
_FIRST_LETTER = 0x10000
_BREAKS_TRIED = 1000


class Phrases(Sealed):
    """Merges over words: the left part, the right part and the count, in order of priority.

    >>> phrases = Phrases([("new", "york", 9), ("new york", "city", 4)])
    >>> phrases.join("new york city is in new york")
    'new_york_city is in new_york'
    """

    def __init__(
        self,
        merges: Iterable[tuple[str, str, int]],
        *,
        delimiter: str = "_",
        lowercase: bool = False,
    ) -> None:
        self._splitting = Splitting(normalizer=steps_for(lowercase=lowercase))
        self._delimiter = _check_delimiter(delimiter)
        self._merges = tuple(
            (check_text("a phrase", a), check_text("a phrase", b), _check_count("a count", count))
            for a, b, count in merges
        )
        check_int("the number of phrases", len(self._merges), maximum=MAX_MERGES)
        made: set[str] = set()
        for left, right, _ in self._merges:
            for part in (left, right):
                if part not in made and not _is_one_word(part):
                    raise InputError(f"{part!r} is neither one word nor an earlier phrase")
            made.add(f"{left} {right}")

    @property
    def merges(self) -> list[tuple[str, str]]:
        return [(left, right) for left, right, _ in self._merges]

    @property
    def counts(self) -> dict[str, int]:
        """Each phrase, in the order learned, and how often it occurred then."""
        return {f"{left} {right}": count for left, right, count in self._merges}

    def __len__(self) -> int:
        return len(self._merges)

    def __repr__(self) -> str:
        return f"Phrases({len(self):,} merges: {glimpse(list(self.counts))})"

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_joiner"}

    def join(self, text: str) -> str:
        """The text with the delimiter for each gap inside a phrase; lowered, with `lowercase`."""
        text = check_text("text", text)
        if self._splitting.lowercase:
            text = self._splitting.normalize(text)
        return self._joiner.join(text, self._delimiter)

    def join_corpus(
        self,
        corpus: CorpusLike,
        output: StrPath,
        *,
        encoding: str = "utf-8",
        field: str | None = None,
        threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        """Write a corpus as one text file with its phrases joined, to train vectors on."""
        text = as_corpus(corpus, encoding=encoding, field=field)
        check_outputs([output], [text])
        with atomic_file(output) as file:
            file.writelines(self.joined_blocks(text, threads, progress))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """It replaces a file of a model with weights only with `overwrite`."""
        check_spares_models(path, overwrite=overwrite)
        document = {
            "format": FORMAT,
            "version": VERSION,
            "lowercase": self._splitting.lowercase,
            "delimiter": self._delimiter,
            "merges": self._merges,
        }
        write_text(path, format_json(document) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Phrases:
        document = read_json(path)
        check_header(document, FORMAT, VERSION, path)
        with inconsistencies(path):
            return cls(
                document["merges"], delimiter=document["delimiter"], lowercase=document["lowercase"]
            )

    def joined_blocks(
        self, corpus: Corpus, threads: int | None, progress: Progress
    ) -> Iterator[bytes]:
        with stage(progress, "Joining phrases", corpus.size) as report:

            def texts() -> Iterator[str]:
                carried = ""
                for chunk in corpus.chunks(self._splitting.line_cut()):
                    text = carried + "\n".join(chunk.texts()) + ("" if chunk.is_open else "\n")
                    cut = self._last_break(text) if chunk.is_open else len(text)
                    yield text[:cut]
                    carried = text[cut:]
                    report(chunk.position)

            for joined in ordered_map(self.join, texts(), thread_count(threads)):
                yield joined.encode()

    def _last_break(self, text: str) -> int:
        """In an unfinished line, the last space after a word that no phrase goes on from."""
        end = len(text)
        for _ in range(_BREAKS_TRIED):
            if (start := text.rfind(" ", 0, end)) < 0:
                break
            words = self._splitting.words(text[start:end])
            if words and words[-1] not in self._joiner.leading_words:
                return end
            end = start
        return len(text)

    @cached_property
    def _joiner(self) -> _Joiner:
        return _Joiner(self.merges)


class _Joiner:
    """Writes each word as one letter, so that the compiled BPE can apply the merges."""

    def __init__(self, merges: list[tuple[str, str]]) -> None:
        words = list(dict.fromkeys(part for pair in merges for part in pair if " " not in part))
        spelled = {word: chr(_FIRST_LETTER + row) for row, word in enumerate(words)}
        for left, right in merges:
            spelled[f"{left} {right}"] = spelled[left] + spelled[right]
        pairs = dict.fromkeys((spelled[left], spelled[right]) for left, right in merges)
        self.leading_words = {left.rpartition(" ")[2] for left, _ in merges}
        self._index = WordIndex(words, Splitting())
        self._bpe = BPE(Vocab(spelled.values()), pairs, end_of_word=None)
        self._sizes = np.array(list(map(len, spelled.values())), np.int64)

    def join(self, text: str, delimiter: str) -> str:
        lines = self._index.encode_lines(text.encode())
        known = lines.values >= 0
        letters = np.where(known, lines.values + _FIRST_LETTER, ord(" "))
        letters = np.insert(letters, lines.offsets[1:], ord(" "))
        sizes = self._sizes[self._bpe.encode_batch([_as_text(letters)], threads=1).values]
        # Every known word but the first of its token follows a gap that is inside a phrase.
        inside = np.delete(np.flatnonzero(known), np.cumsum(sizes) - sizes)

        codes = np.frombuffer(text.encode("utf-32-le"), "<u4").copy()
        is_space = unicode.flags()[codes] & unicode.WHITESPACE != 0
        edges = np.flatnonzero(np.diff(is_space, prepend=True))
        gap_starts, gap_ends = edges[2 * inside - 1], edges[2 * inside]
        codes[gap_starts] = ord(delimiter)
        wide = np.flatnonzero(gap_ends - gap_starts > 1)
        spare = [place for gap in wide for place in range(gap_starts[gap] + 1, gap_ends[gap])]
        return _as_text(np.delete(codes, spare) if spare else codes)


def train_phrases(
    corpus: CorpusLike,
    *,
    merges: int | None = None,
    score: str = "association",
    min_frequency: int | None = None,
    lowercase: bool = False,
    delimiter: str = "_",
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Phrases:
    """Merge neighbouring words, never across a line end: up to 2,000 times by default.

    With `score="association"`, the commonest pair is merged whose words occur together far more
    often than by chance. "frequency" takes the commonest of all, such as `of the`. "likelihood"
    divides a pair's count by its halves' counts.

    A pair rarer than `min_frequency` is never merged. That is 5, or down to 2 in a small text. For
    "frequency" it is 2; for "likelihood" it is 5 for each million words, and at least 5.

    >>> train_phrases(Corpus.from_texts(["in new york", "new york is big"])).counts
    {'new york': 2}
    """
    limit = DEFAULT_MERGES if merges is None else check_int("merges", merges, maximum=MAX_MERGES)
    check_choice("score", score, ("association", *SCORES))
    if min_frequency is not None:
        _check_count("min_frequency", min_frequency)
    _check_delimiter(delimiter)
    splitting = Splitting(normalizer=steps_for(lowercase=lowercase))
    with as_corpus(corpus, encoding=encoding, field=field).rereadable() as text:
        counts = count_words(text, splitting, threads=threads, progress=progress)
        if not len(counts):
            raise no_words()
        total = int(counts.counts.sum())
        floor = _usual_floor(score, total) if min_frequency is None else min_frequency
        common = counts.select(counts.counts >= floor).to_dict()
        tokens = list(filter(_is_wordlike, common))
        lines = _number_words(
            text, WordIndex(tokens, splitting), threads=threads, progress=progress
        )
    learned = learn_merges(
        lines,
        np.ones(len(lines), np.int64),
        tokens,
        join="{} {}".format,
        is_reserved=lambda phrase: False,
        max_merges=limit,
        max_tokens=None,
        min_frequency=floor,
        score="frequency" if score == "association" else score,
        accepts=Association(tokens, common, total).accepts if score == "association" else None,
        progress=progress,
    )
    if len(learned) < (merges or 0):
        warn(
            f"the pairs ran out after {len(learned)} phrases; more need more text or a lower "
            "min_frequency" + ", or score='frequency' (--score)" * (score == "association")
        )
    found = [(tokens[left], tokens[right], count) for left, right, _, count in learned.tolist()]
    return Phrases(found, delimiter=delimiter, lowercase=lowercase)


def _usual_floor(score: str, words: int) -> int:
    """Likelihood is highest for rare words that occur only together, of which a large text has
    enough to crowd out every common phrase."""
    if score == "association":
        return min(5, max(2, words // 20_000))
    return 2 if score == "frequency" else max(5, words // 200_000)


def _number_words(corpus: Corpus, index: WordIndex, **pacing: Any) -> Ragged:
    """A row for each line, also where it runs over several chunks."""
    values, offsets, total = [], [np.zeros(1, np.int64)], 0
    for chunk, lines in index.encode_corpus(corpus, "Numbering words", **pacing):
        values.append(lines.values)
        offsets.append(total + (lines.offsets[1:-1] if chunk.continues else lines.offsets[1:]))
        total += len(lines.values)
    return Ragged(np.concatenate(values), np.concatenate(offsets))


def _is_wordlike(word: str) -> bool:
    """Punctuation that stands alone parts phrases, and is in none."""
    flags = unicode.flags()
    return any(flags[ord(letter)] & (unicode.LETTER | unicode.NUMBER) for letter in word)


def _is_one_word(text: str) -> bool:
    flags = unicode.flags()
    return bool(text) and not any(flags[ord(letter)] & unicode.WHITESPACE for letter in text)


def _check_count(name: str, count: int) -> int:
    return check_int(name, count, maximum=MAX_COUNT)


def _check_delimiter(delimiter: str) -> str:
    if len(check_text("delimiter", delimiter)) != 1 or not _is_one_word(delimiter):
        raise SettingError(f"delimiter must be one character and no whitespace, not {delimiter!r}")
    return delimiter


def _as_text(codes: np.ndarray) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le")
