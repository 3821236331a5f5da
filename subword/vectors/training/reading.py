"""From files, texts or lists of tokens to the counts of their words, and then to ids."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeAlias

from subword._util.checks import check_texts
from subword._util.progress import Progress
from subword.corpus.counting import count_words
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.indexing import IndexedCorpus, index_corpus
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.vectors.word_rules import WordRules, marked_words
from subword.vocab import Vocab

#: A corpus, or a list of tokens for each sentence.
Sentences: TypeAlias = CorpusLike | Iterable[Iterable[str]]

# A sentence of tokens is read as a line. White space inside a token travels as noncharacters,
# which Unicode sets aside for a program's own use.
_BLANKS = "\0\t\n\v\f\r "
_HIDE = {ord(blank): 0xFDD0 + number for number, blank in enumerate(_BLANKS)}
_SHOW = {hidden: blank for blank, hidden in _HIDE.items()}
_AT_BLANKS = Splitting("fasttext")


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
    """The two passes over a text that can be read twice. `counts` is the result of the first."""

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
        if len(counted) == 0:
            raise InputError(
                f"{text.corpus.name} has no words; give a text with a sentence on each line"
            )
        self.counts = counted.to_dict()
        # The words of each token that is not one as it stands.
        self._cuts: dict[str, list[str]] = {}
        if text.is_tokens:
            normal = splitting.normalize if splitting.normalizer else str
            self._cut(lambda token: [normal(rules.fold(token.translate(_SHOW))) or token])
        elif rules.changes_words:
            is_whole = _whole_words(self.counts, rules, known or Vocab([]), min_count)
            self._cut(lambda token: rules.words(token, is_whole))

    def index(self, vocab: Vocab, min_count: int) -> IndexedCorpus:
        """This uses up the counts, which may be far larger than the vocabulary."""
        cuts, self._cuts, self.counts = self._cuts, {}, {}
        tokens, spelled = list(vocab), None
        if cuts:
            ids = vocab.ids
            rows = {word: [id] for word, id in ids.items()}
            while cuts:
                token, words = cuts.popitem()
                rows[token] = [ids[word] for word in words if word in ids]
            tokens, spelled = list(rows), Ragged.from_lists(rows.values())
            del rows
        indexed = index_corpus(
            self._corpus, tokens, self._splitting, spelled=spelled, **self._pacing
        )
        if len(indexed.ids) == len(indexed.offsets) - 1:
            raise InputError(
                f"no line of {self._corpus.name} has two words that occur min_count={min_count} "
                "times or more; give a text with a sentence on each line, or lower min_count"
            )
        return indexed

    def _cut(self, words_of: Callable[[str], list[str]]) -> None:
        counts: dict[str, int] = {}
        for token, count in self.counts.items():
            words = words_of(token)
            if words != [token]:
                self._cuts[token] = words
            for word in words:
                counts[word] = counts.get(word, 0) + count
        self.counts = counts


def _whole_words(
    counts: Mapping[str, int], rules: WordRules, known: Vocab, min_count: int
) -> Callable[[str], bool]:
    if rules.lowercase:
        folded: Counter[str] = Counter()
        for token, count in counts.items():
            folded[token.lower()] += count
        counts = folded
    marked = {word for word, bare in marked_words(counts, min_count).items() if bare not in known}
    return lambda word: word in marked or word in known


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
