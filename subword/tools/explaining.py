"""How a tokenizer arrives at a word's tokens, a step at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from subword._checks import check_text
from subword.errors import InputError
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.charngram import CharNGram
from subword.tokenizers.lineage import Lineage, longest_piece
from subword.tokenizers.merging import MergingTokenizer
from subword.tokenizers.wordpiece import WordPiece

#: Every step shows the whole word, so an explanation grows with the square of its length.
MAX_WORD_LENGTH = 1000


@dataclass(frozen=True)
class Step:
    #: "start": the symbols before any merge. "merge": two symbols are joined. "match": the longest
    #: known piece is taken. "lookup": the word is a token as it stands. "unknown": nothing fits.
    #: "n-gram" and "dropped": an n-gram that is in the vocabulary, or is not.
    action: str
    #: What the step makes or takes; empty at the start.
    token: str
    #: The word as it stands after the step.
    pieces: tuple[str, ...]
    #: For a merge, the two symbols, and its number in the model's list, from 1.
    pair: tuple[str, str] | None = None
    number: int | None = None


@dataclass(frozen=True)
class Explanation:
    word: str
    steps: tuple[Step, ...]
    tokens: tuple[str, ...]


def explain(tokenizer: Tokenizer, text: str, *, allow_special: bool = False) -> list[Explanation]:
    """For each word of a text, the merges or the matches that cut it.

    >>> [word] = explain(BPE.from_merges([("b", "c"), ("a", "bc")]), "abc")
    >>> [(step.number, " ".join(step.pieces)) for step in word.steps]
    [(None, 'a b c _'), (1, 'a bc _'), (2, 'abc _')]
    """
    return Explainer(tokenizer, allow_special).explain(text)


class Explainer:
    """`explain`, for many texts."""

    def __init__(self, tokenizer: Tokenizer, allow_special: bool) -> None:
        self._tokenizer, self._allow_special = tokenizer, allow_special
        self._lineage = Lineage(tokenizer)
        self._added = {token.id for token in tokenizer._added} - {tokenizer.vocab.unk_id}

    def explain(self, text: str) -> list[Explanation]:
        tokenizer = self._tokenizer
        words = self._words(check_text("text", text))
        if any(len(word) > MAX_WORD_LENGTH for word, _ in words):
            raise InputError(
                f"a word of over {MAX_WORD_LENGTH:,} characters is too long to explain; "
                "give a part of it"
            )
        if isinstance(tokenizer, CharNGram):
            return [_ngrams(tokenizer, word) for word in tokenizer._splitting.words(text)]
        # With every merge passed over, the encoder itself gives the symbols that it starts from.
        starts = self._words(text, 1.0) if tokenizer._encoder.model.drops_out else words
        return [
            self._explain_word(word, ids, symbols)
            for (word, ids), (_, symbols) in zip(words, starts, strict=True)
        ]

    def _words(self, text: str, dropout: float = 0.0) -> list[tuple[str, list[int]]]:
        ids, spans, numbers = self._tokenizer._trace(
            [text], threads=1, allow_special=self._allow_special, dropout=dropout
        )
        rows = zip(numbers.tolist(), ids.values.tolist(), *spans.T.tolist(), strict=True)
        words = []
        for _, group in groupby(rows, itemgetter(0)):
            _, word_ids, starts, ends = zip(*group, strict=True)
            words.append((text[min(starts) : max(ends)], list(word_ids)))
        return words

    def _explain_word(self, word: str, ids: list[int], symbols: list[int]) -> Explanation:
        tokenizer = self._tokenizer
        tokens = tuple(tokenizer.vocab.to_tokens(ids))
        whole = isinstance(tokenizer, MergingTokenizer) and tokenizer._ignore_merges
        if len(ids) == 1 and (ids[0] in self._added or whole):
            steps = [Step("lookup", tokens[0], tokens)]
        elif isinstance(tokenizer, WordPiece):
            steps = list(_word_pieces(tokenizer, tokenizer._splitting.normalize(word).strip()))
        elif isinstance(tokenizer, BPE) and tokenizer._segmentation == "longest-match":
            actions = ["unknown" if id == tokenizer.vocab.unk_id else "match" for id in ids]
            steps = [Step(actions[n], token, tokens[: n + 1]) for n, token in enumerate(tokens)]
        else:
            steps = list(self._merges(symbols))
        return Explanation(word, tuple(steps), tokens)

    def _merges(self, symbols: list[int]) -> Iterator[Step]:
        spell = self._tokenizer.vocab.to_tokens
        before = spell(symbols)
        yield Step("start", "", tuple(before))
        for rank, place, word in self._lineage.replay(symbols):
            after = spell(word)
            pair = before[place], before[place + 1]
            yield Step("merge", after[place], tuple(after), pair, rank + 1)
            before = after


def _word_pieces(tokenizer: WordPiece, word: str) -> Iterator[Step]:
    taken: list[str] = []
    start = 0
    while start < len(word) <= tokenizer._max_word_length:
        if not (found := longest_piece(tokenizer, word, start)):
            break
        token, start = found
        taken.append(token)
        yield Step("match", token, tuple(taken))
    if start < len(word):
        rest = (tokenizer._prefix if start else "") + word[start:]
        yield Step("unknown", rest, (str(tokenizer.vocab._unk_token),))


def _ngrams(tokenizer: CharNGram, word: str) -> Explanation:
    tokens = tuple(tokenizer.tokenize(word))
    steps = [Step("lookup", word, ())] * (tokenizer.buckets is not None and word in tokenizer.vocab)
    for ngram in tokenizer.ngrams(word):
        steps.append(Step("n-gram" if ngram in tokens else "dropped", ngram, ()))
    return Explanation(word, tuple(steps), tokens)
