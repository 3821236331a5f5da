"""The text that translation toolkits train on, as subword-nmt writes it: `tall@@ est`."""

import copy
import re
from collections.abc import Iterable, Mapping
from itertools import chain, filterfalse, islice, pairwise

from subword._util.cached import cached_property
from subword._util.checks import Sealed, check_int, check_text, check_texts
from subword.errors import SettingError
from subword.text.normalizing import IDEOGRAPHS
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer

#: The words already cut are forgotten when there are this many, or this many characters of them.
MAX_CACHED_WORDS = 500_000
MAX_CACHED_CHARACTERS = 20_000_000

# Unicode White_Space, but for the space and LF.
_OTHER_WHITESPACE = re.compile(
    "[\t\v\f\r\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
)


class Segmenter(Sealed):
    """Writes a BPE's pieces with a separator on all but the last of each word.

    >>> from subword import BPE
    >>> tok = BPE.train_from_counts({"fast": 4, "faster": 3, "tall": 5, "taller": 4}, merges=10)
    >>> Segmenter(tok).segment("taller fastest")
    'tall@@ er fast@@ e@@ s@@ t'
    >>> Segmenter(tok).restore("tall@@ er")
    'taller'

    `vocabulary` has the counts of pieces as they are written, separator and all. A piece that is
    not in it `vocabulary_threshold` times is split into smaller ones. The strings in `protect`, and
    matches of the regular expressions in `protect_patterns`, are cut out of a word and kept whole.
    """

    _set_once = ("tokenizer", "protected")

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
        self._marked, splitting = tokenizer.marked_pieces(), tokenizer.splitting
        if not splitting.is_at_whitespace or IDEOGRAPHS in splitting.normalizer:
            raise SettingError("text with a separator needs a BPE that splits only at whitespace")
        if check_text("separator", separator).split() != [separator]:
            raise SettingError(
                f"separator can't be empty or hold whitespace, as {separator!r} does"
            )
        self._splitting, self._separator = splitting, separator
        self.tokenizer = copy.copy(tokenizer)
        self._known = None if vocabulary is None else _frequent(vocabulary, vocabulary_threshold)
        self.protected = _compile(protect, protect_patterns)
        self._cache: dict[str, str] = {}
        self._cached_characters = 0

    def __repr__(self) -> str:
        return f"Segmenter({self.tokenizer.short_name}, separator={self._separator!r})"

    def segment(self, text: str, *, dropout: float = 0.0, seed: int | None = None) -> str:
        """A line for a line. The spaces at its ends are kept, and runs inside it become one."""
        dropout = self.tokenizer.request(dropout=dropout, seed=seed).dropout
        lines = list(
            map(self.margins_of, check_text("text", text).replace("\r\n", "\n").split("\n"))
        )
        rows = [list(filter(None, inside.split(" "))) for _, inside, _ in lines]
        words = list(chain.from_iterable(rows))
        written = iter(
            self.write_words(words, dropout, seed) if dropout else self._write_cached(words)
        )
        return "\n".join(
            before + " ".join(filter(None, islice(written, len(row)))) + after
            for (before, _, after), row in zip(lines, rows, strict=True)
        )

    def restore(self, text: str) -> str:
        """Join the pieces again: delete each separator that comes before a space or a line end."""
        return re.sub(rf"{re.escape(self._separator)}(?: |(?=\r?\n)|\Z)", "", text)

    def margins_of(self, line: str) -> tuple[str, str, str]:
        """The whitespace before a line's words, the words, and the whitespace after them."""
        if self._splitting.rule == "whitespace":
            line = _OTHER_WHITESPACE.sub(" ", line)
        inside = line.strip("\r ")
        start = len(line) - len(line.lstrip("\r "))
        return line[:start], inside.replace("\r", " "), line[start + len(inside) :]

    def _write_cached(self, words: list[str]) -> list[str]:
        if len(self._cache) > MAX_CACHED_WORDS or self._cached_characters > MAX_CACHED_CHARACTERS:
            # A new dictionary, so that another thread keeps the one that it is using.
            self._cache, self._cached_characters = {}, 0
        cache = self._cache
        new = list(dict.fromkeys(filterfalse(cache.__contains__, words)))
        cache.update(zip(new, self.write_words(new, 0.0, None), strict=True))
        self._cached_characters += sum(map(len, new))
        return list(map(cache.__getitem__, words))

    def write_words(self, words: list[str], dropout: float, seed: int | None) -> list[str]:
        if not self.protected:
            return self._write_unprotected(words, dropout, seed)
        isolated = list(map(self._isolate, words))
        loose = [part for parts in isolated for part, whole in parts if not whole]
        # As in subword-nmt, each part between protected ones is cut like a word of its own.
        cut = iter(self._write_unprotected(loose, dropout, seed))
        joint = self._separator + " "
        return [
            joint.join(part if whole else next(cut) for part, whole in parts) for parts in isolated
        ]

    def _write_unprotected(self, words: list[str], dropout: float, seed: int | None) -> list[str]:
        if not words:
            return []
        # Normalising can put a space into a word, or leave nothing of it.
        normal = self._splitting.normalize("\n".join(words)).split("\n")
        rows = [list(filter(None, word.split(" "))) for word in normal]
        written = map(self.spell, self._cut(list(chain.from_iterable(rows)), dropout, seed))
        return [" ".join(islice(written, len(row))) for row in rows]

    def spell(self, pieces: list[str], ends_word: bool = True) -> str:
        separator = self._separator
        if self._known is not None:
            pieces = self._split_rare(pieces, ends_word, self._known)
        text = f"{separator} ".join(pieces)
        if not ends_word:
            return text + separator
        # A word that really ends in the separator would be joined to the next, unless it is cut.
        return f"{text[:-1]}{separator} {text[-1]}" if text.endswith(separator) else text

    def _isolate(self, word: str) -> list[tuple[str, bool]]:
        """The parts of a word, and whether each is protected."""
        parts = [word]
        for pattern in self.protected:
            if pattern.search(word) or len(parts) > 1:
                parts = [smaller for part in parts for smaller in _cut_out(pattern, part)]
        return [(part, any(p.fullmatch(part) for p in self.protected)) for part in parts]

    def _cut(self, words: list[str], dropout: float, seed: int | None) -> list[list[str]]:
        """Each word's pieces. They are slices of it, so an unknown character stays as it is."""
        ids, spans, _ = self._word_cutter.trace(words, threads=1, dropout=dropout, seed=seed)
        starts = spans[:, 0].tolist()
        return [
            [word[a:b] for a, b in pairwise([0, *starts[first + 1 : last], len(word)]) if a < b]
            for word, (first, last) in zip(words, pairwise(ids.offsets.tolist()), strict=True)
        ]

    def _split_rare(self, pieces: list[str], ends_word: bool, known: frozenset[str]) -> list[str]:
        """Undo merges until every piece is known or can't be split."""
        done, waiting = [], pieces[::-1]
        while waiting:
            piece = waiting.pop()
            is_last = ends_word and not waiting
            is_known = (piece if is_last else piece + self._separator) in known
            if not is_known and (halves := self._halves.get((piece, is_last))):
                waiting += halves[::-1]
            else:
                done.append(piece)
        return done

    @cached_property
    def _word_cutter(self) -> Tokenizer:
        """For words that are already normalised, so that its offsets index the pieces' text."""
        plain = Splitting(self._splitting.rule)
        if self._splitting == plain:
            return self.tokenizer
        return self.tokenizer.replace(splitting=plain)

    @cached_property
    def _halves(self) -> dict[tuple[str, bool], tuple[str, str]]:
        """The texts that a piece was merged from, by its text and whether it is a word's last."""
        spelling = self._marked.spelling
        halves: dict[tuple[str, bool], tuple[str, str]] = {}
        for pair in self._marked.merges:
            (left, _), (right, ends_word) = map(spelling.read, pair)
            if left and right:
                halves.setdefault((left + right, ends_word), (left, right))
        if spelling.marker is None or not self._marked.is_glued:
            # The last piece may be one that the marker only follows.
            for (text, _), parts in list(halves.items()):
                halves.setdefault((text, True), parts)
        return halves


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
