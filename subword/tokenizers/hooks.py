"""The values that a model's hooks give, so that no other code needs to know the model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from subword.errors import InputError
from subword.text.added_tokens import AddedToken
from subword.text.normalizing import IDEOGRAPHS
from subword.text.splitting import Splitting
from subword.tokenizers.spelling import Spelling

WHOLE_WORD = {"normalized": True, "single_word": True}

_UNSPACED = "Han Hiragana Katakana Bopomofo Yi Thai Lao Khmer Myanmar Tibetan Tai_Le Tai_Tham"


class Entry(NamedTuple):
    """What a model must hold for a word to be one token."""

    #: The word, normalised. A continuation's has no prefix.
    text: str
    #: Its string in the vocabulary.
    token: str
    #: The flags of the AddedToken that finds it, or None if the model does so by itself.
    matching: Mapping[str, bool] | None = None
    #: It is not the whole of its word's encoding: a WordPiece continuation, or one of many n-grams.
    partial: bool = False
    #: Its string where it has another form, as a byte-level word has after a space.
    twin: str | None = None
    #: The flags that find it where the model can't, as when it is typed over a slot.
    if_sought: Mapping[str, bool] = WHOLE_WORD

    def added_token(self, id: int) -> AddedToken:
        return AddedToken(id, self.text, **(self.matching or self.if_sought))


class NGramRule(NamedTuple):
    min_n: int
    max_n: int
    #: As in fastText: the vocabulary is the words alone, and `buckets` ids come after them.
    is_hashed: bool
    buckets: int
    #: A normalised word's n-grams, known or not.
    ngrams: Callable[[str], list[str]]


def needs_border(word: str) -> bool:
    """Whether it starts or ends with a letter or digit of a script that is written with spaces.

    >>> list(map(needs_border, ["C++", "[E1]", "北京", "서울"]))
    [True, False, False, True]
    """
    import regex

    unspaced = "".join(rf"\p{{{script}}}" for script in _UNSPACED.split())
    return bool(regex.search(rf"(?![{unspaced}ーｰ])[\p{{L}}\p{{Mc}}\p{{N}}]", word[0] + word[-1]))


def as_found(word: str) -> Mapping[str, bool]:
    """The flags of an AddedToken that finds a word wherever people would see it."""
    return {**WHOLE_WORD, "single_word": needs_border(word)}


def normal_word(splitting: Splitting, word: str, shown_as: str | None = None) -> str:
    """As the model will see it, with single spaces inside and none around ideographs."""
    text = splitting.without(IDEOGRAPHS).normalize(word)
    if not (parts := Splitting().words(text)):
        raise InputError(f"{shown_as or word!r} is blank once it is normalised; leave it out")
    # Some rules take whitespace other than a plain space for part of a word.
    return text if splitting.words(text) == [text] else " ".join(parts)


@dataclass(frozen=True)
class Step:
    #: "start": the symbols before any merge. "merge": two symbols are joined. "match": the longest
    #: known piece is taken. "lookup": the word is a token as it stands. "unknown": nothing fits.
    #: "n-gram" and "dropped": an n-gram that is in the vocabulary, or is not. "cut": one
    #: of a Unigram's best cuts, with its rank as `number`; the best comes last.
    action: str
    #: What the step makes or takes; empty at the start.
    token: str
    #: The word as it stands after the step.
    pieces: tuple[str, ...]
    #: For a merge, the two symbols, and its number in the model's list, from 1.
    pair: tuple[str, str] | None = None
    number: int | None = None
    #: For a cut, the log of its probability.
    score: float | None = None


class LongestMatching(NamedTuple):
    """A model that takes the longest piece at each place of a word."""

    pieces: Mapping[str, int]
    #: What a piece starts with, if it continues a word.
    prefix: str
    max_word_length: int

    def walk(self, word: str, start: int = 0) -> Iterator[tuple[str | None, int]]:
        """Each piece from `start` on, and its place. None stands for a character that has none."""
        while start < len(word):
            prefix, ends = self.prefix if start else "", range(len(word), start, -1)
            end = next((end for end in ends if prefix + word[start:end] in self.pieces), None)
            yield None if end is None else prefix + word[start:end], start
            start = end or start + 1


class MarkedPieces(NamedTuple):
    """A model whose pieces are slices of words, with a mark on those that end one."""

    spelling: Spelling
    #: The id, the text and the word-ending of each.
    pieces: Sequence[tuple[int, str, bool]]
    merges: Sequence[tuple[str, str]]
    #: Whether a word's last character and the marker are one symbol from the start.
    is_glued: bool
