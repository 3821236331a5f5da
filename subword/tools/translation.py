"""The text that translation toolkits train on, as subword-nmt writes it: `tall@@ est`."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import filterfalse, islice, pairwise

from subword._checks import check_int, check_text, check_texts
from subword._progress import Progress, stage
from subword.corpus.reader import Corpus
from subword.errors import SettingError
from subword.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE

#: The words already cut are forgotten when there are this many, or this many characters of them.
MAX_CACHED_WORDS = 500_000
MAX_CACHED_CHARACTERS = 20_000_000

# Unicode White_Space, but for the space and LF.
_OTHER_WHITESPACE = re.compile(
    "[\t\v\f\r\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
)


class Segmenter:
    """Writes a BPE's pieces with a separator on all but the last of each word.

    >>> tok = BPE.train_from_counts({"fast": 4, "faster": 3, "tall": 5, "taller": 4}, merges=10)
    >>> Segmenter(tok).segment("taller fastest")
    'tall@@ er fast@@ e@@ s@@ t'
    >>> Segmenter(tok).restore("tall@@ er")
    'taller'

    `vocabulary` has the counts of pieces as they are written, separator and all. A piece that is
    not in it `vocabulary_threshold` times is split into smaller ones. The strings in `protect`, and
    matches of the regular expressions in `protect_patterns`, are cut out of a word and kept whole.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        *,
        separator: str = "@@",
        vocabulary: Mapping[str, int] | None = None,
        vocabulary_threshold: int = 1,
        protect: Iterable[str] = (),
        protect_patterns: Iterable[str] = (),
    ) -> None:
        if not isinstance(tokenizer, BPE):
            raise SettingError(
                f"text with a separator needs a BPE over characters, not a "
                f"{type(tokenizer).__name__}; train one with `subword train-bpe`"
            )
        splitting = tokenizer._splitting
        if splitting.rule not in ("whitespace", "spaces") or splitting.patterns:
            raise SettingError("text with a separator needs a BPE that splits only at whitespace")
        if check_text("separator", separator).split() != [separator]:
            raise SettingError(
                f"separator can't be empty or hold whitespace, as {separator!r} does"
            )
        self._splitting, self._separator = splitting, separator
        # It is given single words that are already normalised, so its offsets are theirs.
        self._tokenizer = tokenizer._replace(splitting=Splitting("spaces"))
        self._known = None if vocabulary is None else _frequent(vocabulary, vocabulary_threshold)
        self._protected = _compile(protect, protect_patterns)
        self._cache: dict[str, str] = {}
        self._cached_characters = 0

    def segment(self, text: str, *, dropout: float = 0.0, seed: int | None = None) -> str:
        """A line for a line. The spaces at its ends are kept, and runs inside it become one."""
        dropout = self._tokenizer._request(dropout=dropout, seed=seed).dropout
        text = check_text("text", text)
        if self._splitting.rule == "whitespace":
            text = _OTHER_WHITESPACE.sub(" ", text.replace("\r\n", "\n"))
        lines = [_parts_of(line) for line in text.split("\n")]
        words = [word for _, inside, _ in lines for word in inside]
        written = iter(self._write(words, dropout, seed) if dropout else self._write_cached(words))
        return "\n".join(
            before + " ".join(islice(written, len(inside))) + after
            for before, inside, after in lines
        )

    def restore(self, text: str) -> str:
        """Join the pieces again: delete each separator that comes before a space or a line end."""
        return re.sub(rf"{re.escape(self._separator)}(?: |(?=\r?\n)|\Z)", "", text)

    def _segment_corpus(
        self,
        corpus: Corpus,
        *,
        dropout: float = 0.0,
        seed: int | None = None,
        progress: Progress = False,
        promptly: bool = False,
    ) -> Iterator[bytes]:
        seeds = random.Random(self._tokenizer._request(dropout=dropout, seed=seed).seed)
        for block in _blocks(corpus, "Encoding", progress, promptly):
            yield self.segment(block, dropout=dropout, seed=seeds.getrandbits(64)).encode()

    def _restore_corpus(
        self, corpus: Corpus, *, progress: Progress = False, promptly: bool = False
    ) -> Iterator[bytes]:
        for block in _blocks(corpus, "Decoding", progress, promptly):
            yield self.restore(block).encode()

    def _write_cached(self, words: list[str]) -> list[str]:
        if len(self._cache) > MAX_CACHED_WORDS or self._cached_characters > MAX_CACHED_CHARACTERS:
            # A new dictionary, so that another thread keeps the one that it is using.
            self._cache, self._cached_characters = {}, 0
        cache = self._cache
        new = list(dict.fromkeys(filterfalse(cache.__contains__, words)))
        cache.update(zip(new, self._write(new, 0.0, None), strict=True))
        self._cached_characters += sum(map(len, new))
        return list(map(cache.__getitem__, words))

    def _write(self, words: list[str], dropout: float, seed: int | None) -> list[str]:
        if self._protected:
            isolated = list(map(self._isolate, words))
            loose = [part for parts in isolated for part, whole in parts if not whole]
            cut = iter(self._cut(loose, dropout, seed))
            pieces = [
                [piece for part, whole in parts for piece in ([part] if whole else next(cut))]
                for parts in isolated
            ]
        else:
            pieces = self._cut(words, dropout, seed)
        separator, joint = self._separator, self._separator + " "
        # A word that really ends in the separator would be joined to the next, unless it is cut.
        return [
            word[:-1] + joint + word[-1] if word.endswith(separator) else word
            for word in map(joint.join, pieces)
        ]

    def _isolate(self, word: str) -> list[tuple[str, bool]]:
        """The parts of a word, and whether each is protected."""
        parts = [word]
        for pattern in self._protected:
            if pattern.search(word) or len(parts) > 1:
                parts = [smaller for part in parts for smaller in _cut_out(pattern, part)]
        return [(part, any(p.fullmatch(part) for p in self._protected)) for part in parts]

    def _cut(self, words: list[str], dropout: float, seed: int | None) -> list[list[str]]:
        """Each word's pieces. They are slices of it, so an unknown character stays as it is."""
        if not words:
            return []
        words = self._splitting.normalize("\n".join(words)).split("\n")
        ids, spans, _ = self._tokenizer._trace(words, threads=1, dropout=dropout, seed=seed)
        starts = spans[:, 0].tolist()
        cut = [
            [word[a:b] for a, b in pairwise([0, *starts[first + 1 : last], len(word)]) if a < b]
            for word, (first, last) in zip(words, pairwise(ids.offsets.tolist()), strict=True)
        ]
        if self._known is None:
            return cut
        return [self._split_rare(pieces, self._known) for pieces in cut]

    def _split_rare(self, pieces: list[str], known: frozenset[str]) -> list[str]:
        """Undo merges until every piece is known or can't be split."""
        done, waiting = [], pieces[::-1]
        while waiting:
            piece = waiting.pop()
            is_last = not waiting
            is_known = (piece if is_last else piece + self._separator) in known
            if not is_known and (halves := self._halves.get((piece, is_last))):
                waiting += halves[::-1]
            else:
                done.append(piece)
        return done

    @cached_property
    def _halves(self) -> dict[tuple[str, bool], tuple[str, str]]:
        """The texts that a piece was merged from, by its text and whether it is a word's last."""
        spelling = self._tokenizer._spelling
        halves: dict[tuple[str, bool], tuple[str, str]] = {}
        for pair in self._tokenizer._merges:
            (left, _), (right, ends_word) = map(spelling.read, pair)
            if left and right:
                halves.setdefault((left + right, ends_word), (left, right))
        if spelling.marker is None or not self._tokenizer._glued_marker:
            # The last piece may be one that the marker only follows.
            for (text, _), parts in list(halves.items()):
                halves.setdefault((text, True), parts)
        return halves


def _parts_of(line: str) -> tuple[str, list[str], str]:
    """The whitespace before the words, the words, and the whitespace after them."""
    inside = line.strip("\r ")
    words = inside.split(" ")
    start = len(line) - len(line.lstrip("\r "))
    return line[:start], list(filter(None, words)), line[start + len(inside) :]


def _blocks(corpus: Corpus, name: str, progress: Progress, promptly: bool) -> Iterator[str]:
    """Whole lines, each with its line end. A record is one line."""
    with stage(progress, name, corpus.size) as report:
        for chunk in corpus.chunks(whole_lines=True, promptly=promptly):
            yield "".join(text.replace("\n", " ") + "\n" for text in chunk.texts())
            report(chunk.position)


def _frequent(vocabulary: Mapping[str, int], threshold: int) -> frozenset[str]:
    if not isinstance(vocabulary, Mapping):
        raise TypeError(f"vocabulary must map pieces to counts, not {type(vocabulary).__name__}")
    check_int("vocabulary_threshold", threshold, maximum=2**63 - 1)
    known = frozenset(piece for piece, count in vocabulary.items() if count >= threshold)
    if not known:
        raise SettingError(
            f"no piece of the vocabulary occurs {threshold:,} times; lower vocabulary_threshold"
        )
    return known


def _compile(strings: Iterable[str], patterns: Iterable[str]) -> list[re.Pattern[str]]:
    compiled = []
    for string in check_texts("protect", strings):
        if not string or " " in string:
            raise SettingError(f"{string!r} can't be protected: it must be part of a single word")
        compiled.append(re.compile(re.escape(string)))
    for pattern in check_texts("protect_patterns", patterns):
        try:
            compiled.append(re.compile(pattern))
        except re.error as error:
            raise SettingError(
                f"{pattern!r} is not a regular expression: {error}; give plain text to `protect`"
            ) from None
    return compiled


def _cut_out(pattern: re.Pattern[str], word: str) -> list[str]:
    """
    >>> _cut_out(re.compile("USA"), "1934USABUSA")
    ['1934', 'USA', 'B', 'USA']
    """
    if pattern.fullmatch(word):
        return [word]
    cuts = [edge for match in pattern.finditer(word) if match[0] for edge in match.span()]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)]) if start < end]
