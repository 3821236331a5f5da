"""From files, texts or lists of tokens to the counts of their words, and then to ids."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from subword._kernels.text.punctuation import marked_words
from subword._util.checks import check_texts
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.indexing import IndexedCorpus, index_corpus
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.vectors.table import blocks
from subword.vectors.word_rules import WordRules
from subword.vocab import Vocab

#: A corpus, or a list of tokens for each sentence.
Sentences: TypeAlias = CorpusLike | Iterable[Iterable[str]]

# A sentence of tokens is read as a line. White space inside a token travels as noncharacters,
# which Unicode sets aside for a program's own use.
_BLANKS = "\0\t\n\v\f\r "
_HIDE = {ord(blank): 0xFDD0 + number for number, blank in enumerate(_BLANKS)}
_SHOW = {hidden: blank for blank, hidden in _HIDE.items()}
_AT_BLANKS = Splitting("fasttext")
# A text may have millions of distinct tokens, which are too large to hold as strings all at once.
_TOKEN_BLOCK = 1 << 16


@dataclass(frozen=True)
class Text:
    corpus: Corpus
    is_tokens: bool = False

    @classmethod
    def of(cls, source: Any, encoding: str, field: str | None) -> Text:
        is_tokens = False
        if _is_collection(source):
            items = iter(source)
            first = list(islice(items, 1))
            source, is_tokens = chain(first, items), any(map(_is_collection, first))
        if is_tokens:
            source = Corpus.from_texts(_lines(source))
        return cls(as_corpus(source, encoding=encoding, field=field), is_tokens)


class Words:
    """The two passes over a text that can be read twice: one counts, and one makes ids."""

    def __init__(
        self,
        text: Text,
        tokenizer: Tokenizer | None,
        rules: WordRules,
        known: Vocab | None,
        *,
        min_count: int,
        max_words: int | None,
        threads: int,
        progress: Progress,
    ) -> None:
        """A token stays whole if it is among the `known` words of a model."""
        splitting = _AT_BLANKS if tokenizer is None else tokenizer.splitting.for_whole_words()
        self._corpus, self._splitting = text.corpus, _AT_BLANKS if text.is_tokens else splitting
        self._pacing: dict[str, Any] = {"threads": threads, "progress": progress}
        counted = count_words(text.corpus, self._splitting, max_words=max_words, **self._pacing)
        self._counted = counted
        # The tokens that are not words as they stand, and their words, as places in a list.
        self._tokens, self._cuts = counted.select(np.empty(0, int)), Ragged.from_lists([])
        self._cut_words: list[str] = []
        if text.is_tokens:
            normal = splitting.normalize if splitting.normalizer else str

            def words_of(token: str) -> list[str]:
                return [normal(rules.fold(token.translate(_SHOW))) or token]

            self._cut(np.ones(len(counted), bool), words_of)
        elif rules.changes_words and (changing := self._where(rules.may_change)).any():
            # A word that is far rarer than min_count can't tip the balance.
            telling = counted.select(changing | (counted.counts > max(1, min_count // 4)))
            marked = marked_words(((rules.fold(t), n) for t, n in _items(telling)), min_count)
            old = {} if known is None else known.ids
            whole = {word for word, bare in marked.items() if bare not in old}
            is_known = whole.union(old).__contains__
            self._cut(changing, lambda token: rules.words(token, is_known))
        if len(self._counted) == 0:
            raise InputError(
                f"{text.corpus.name} has no words; give a text with a sentence on each line"
            )

    @property
    def all_counts(self) -> np.ndarray:
        return self._counted.counts

    def counts(self, least: int, known: Vocab | None = None) -> dict[str, int]:
        """Of the words that occur `least` times or more, or are `known`."""
        wanted = self._counted.counts >= least
        if known is not None:
            wanted |= self._where(known.ids.__contains__)
        return self._counted.select(wanted).to_dict()

    def index(self, vocab: Vocab, min_count: int) -> IndexedCorpus:
        """This lets go of the counts, which may be far larger than the vocabulary."""
        tokens, spelled = list(vocab), None
        if len(self._tokens):
            ids = np.array([vocab.ids.get(w, -1) for w in self._cut_words], np.int32)
            ids = ids[self._cuts.values]
            cuts = Ragged(
                ids[ids >= 0], np.searchsorted(np.flatnonzero(ids >= 0), self._cuts.offsets)
            )
            own = Ragged(np.arange(len(vocab), dtype=np.int32), np.arange(len(vocab) + 1))
            tokens, spelled = tokens + self._tokens.words, Ragged.concatenate([own, cuts])
        del self._counted, self._tokens, self._cuts, self._cut_words
        indexed = index_corpus(
            self._corpus, tokens, self._splitting, spelled=spelled, **self._pacing
        )
        if len(indexed.ids) == len(indexed.offsets) - 1:
            raise InputError(
                f"no line of {self._corpus.name} has two words that occur min_count={min_count} "
                "times or more; give a text with a sentence on each line, or lower min_count"
            )
        return indexed

    def _where(self, test: Callable[[str], bool]) -> np.ndarray:
        return np.fromiter(map(test, _tokens_of(self._counted)), bool, len(self._counted))

    def _cut(self, changing: np.ndarray, words_of: Callable[[str], list[str]]) -> None:
        """`changing` marks the tokens that may not be words as they stand."""
        numbers: dict[str, int] = {}
        places, lengths = array("i"), array("i")
        tokens = _tokens_of(self._counted.select(changing))
        for row, token in zip(np.flatnonzero(changing), tokens, strict=True):
            if (words := words_of(token)) == [token]:
                changing[row] = False
                continue
            lengths.append(len(words))
            for word in words:
                places.append(numbers.setdefault(word, len(numbers)))
        self._tokens, self._cut_words = self._counted.select(changing), list(numbers)
        self._cuts = Ragged.from_lengths(np.array(places, np.int32), np.array(lengths, np.int64))
        counts = np.zeros(len(numbers), np.int64)
        np.add.at(counts, self._cuts.values, self._tokens.counts.repeat(self._cuts.lengths))
        found = dict(zip(numbers, counts.tolist(), strict=True))
        self._counted = WordCounts.merge(
            [self._counted.select(~changing), WordCounts.from_mapping(found, self._splitting)]
        )


def _tokens_of(counts: WordCounts) -> Iterator[str]:
    parts = (np.arange(part.start, part.stop) for part in blocks(len(counts), _TOKEN_BLOCK))
    return chain.from_iterable(
        WordCounts(counts.utf8.take(rows), counts.counts[rows], counts.splitting).words
        for rows in parts
    )


def _items(counts: WordCounts) -> Iterator[tuple[str, int]]:
    return zip(_tokens_of(counts), counts.counts.tolist(), strict=True)


def _is_collection(value: object) -> bool:
    # Going through a dict or a data frame would give the names of its columns.
    is_single = isinstance(value, str | bytes | os.PathLike | Mapping) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not is_single


def _lines(sentences: Iterable[Any]) -> Iterator[str]:
    for number, sentence in enumerate(sentences):
        if not _is_collection(sentence):
            raise TypeError(
                f"corpus[{number}] must be a list of tokens, as the first sentence is, not "
                f"{type(sentence).__name__}; leave it out, or split it"
            )
        tokens = check_texts(f"corpus[{number}]", sentence)
        joined = "".join(tokens)
        if " " in joined or not joined.isprintable():
            tokens = [token.translate(_HIDE) for token in tokens]
        yield " ".join(tokens)
