"""From words to the ids of their subwords."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from subword.errors import InputError
from subword.formats.vectors.fasttext import ngram_buckets
from subword.ragged import Ragged
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.hooks import NGramRule
from subword.vectors.word_rules import WordRules
from subword.vocab import Vocab

_SEPARATOR = re.compile(r"[\0\t-\r ]")


def hashing_of(tokenizer: Tokenizer | None) -> NGramRule | None:
    rule = None if tokenizer is None else tokenizer.ngram_rule()
    return rule if rule is not None and rule.is_hashed else None


class Subwords:
    """The known words, and how any word is cut. Without a tokenizer, a word is its only subword.

    `raw_words` are a fastText model's words that are hashed, and exported, as the bytes that it
    gives. As in fastText, hashed n-grams take "new york" as one word too, unless `splits_phrases`,
    which version 1 of our file did. `rules` turn a user's token into a word, before it is cut.
    """

    def __init__(
        self,
        vocab: Vocab,
        tokenizer: Tokenizer | None = None,
        raw_words: Mapping[str, bytes] | None = None,
        splits_phrases: bool = False,
        rules: WordRules | None = None,
    ) -> None:
        if not isinstance(vocab, Vocab):
            raise TypeError(f"vocab must be a Vocab, not {type(vocab).__name__}")
        if not isinstance(tokenizer, Tokenizer | None):
            raise TypeError(f"tokenizer must be one of subword's, not {type(tokenizer).__name__}")
        if vocab.gaps:
            raise InputError("every id of a word vocabulary must have a word")
        # A snapshot, since `add_words` on the caller's tokenizer would change what the rows mean.
        self.vocab, self.tokenizer = vocab, copy.copy(tokenizer)
        self.hashing, self.splits_phrases = hashing_of(self.tokenizer), splits_phrases
        self.rules = rules or WordRules()
        self.changes_words = self.rules.changes_words
        #: Whether a search takes a word in another case for the same word.
        self.joins_cases = self.rules.punctuation == "split"
        if raw_words and tokenizer is not None and not (self.hashing and self.hashing.buckets):
            raise InputError("only a model with hashed n-grams or none can have raw words")
        #: What has the first ids. Any buckets come after it.
        self.tokens = vocab if tokenizer is None else tokenizer.vocab
        self.num_ids = len(vocab) if tokenizer is None else tokenizer.num_ids
        self.raw_words = {w: raw for w, raw in (raw_words or {}).items() if w in self.tokens}

    def word_id(self, word: str) -> int | None:
        id = self.vocab.get(word)
        if id is not None:
            return id
        word = self.rules.fold(word)
        if self.tokenizer is not None and self.tokenizer.splitting.normalizer:
            word = self.tokenizer.splitting.for_whole_words().normalize(word)
        return self.vocab.get(word)

    def word_of(self, token: str) -> str:
        return token if token in self.vocab.ids else self.rules.word(token, self._is_known)

    def words_of(self, token: str) -> list[str]:
        return [token] if token in self.vocab.ids else self.rules.words(token, self._is_known)

    def identity(self, token: str) -> str:
        """The same for all the tokens that a search takes for one word."""
        word = self.word_of(token)
        if (id := self.word_id(word)) is not None:
            word = self.vocab.to_tokens(id)
        return word.lower() if self.joins_cases else word

    def _is_known(self, word: str) -> bool:
        return self.word_id(word) is not None

    def words_in(self, block: slice) -> Sequence[str]:
        return cast(Sequence[str], self.vocab.tokens[block])

    def spellings(self, words: Sequence[str]) -> list[bytes]:
        return [self.raw_words.get(word) or word.encode() for word in words]

    def ids(self, words: Sequence[str]) -> Ragged:
        """A row of ids for each word."""
        if self.tokenizer is None:
            return Ragged.from_lists(
                () if id is None else (id,) for id in map(self.vocab.get, words)
            )
        ids = self.tokenizer.encode_batch(words)
        if self.hashing is None or not (whole := self._hashed_whole(words)):
            return ids
        return Ragged.from_lists(
            self._raw_ids(word, whole[word], self.hashing) if word in whole else row
            for word, row in zip(words, ids.tolist(), strict=True)
        )

    def named(self, word: str) -> tuple[list[str], np.ndarray]:
        """All of a word's subwords, and their ids: the unknown id for one that is lacking."""
        tokenizer = self.tokenizer
        if tokenizer is not None and (rule := tokenizer.ngram_rule()) and not rule.is_hashed:
            # Encoding drops the n-grams that it does not know, and coverage has to count them.
            names = [name for part in tokenizer.splitting.words(word) for name in rule.ngrams(part)]
            return names, np.array(self.tokens[names], np.int64)
        ids = self.ids([word]).values
        if tokenizer is None or word in self.raw_words:
            return [word] * len(ids), ids
        if self.hashing is not None and self._hashed_whole([word]):
            return [word] * (word in self.tokens) + self.hashing.ngrams(word), ids
        return tokenizer.tokenize(word), ids

    def _hashed_whole(self, words: Sequence[str]) -> dict[str, bytes]:
        """The bytes of each of these words that the tokenizer would not take as fastText does."""
        raw, tokenizer = self.raw_words, cast(Tokenizer, self.tokenizer)
        found = {word: raw[word] for word in words if word in raw} if raw else {}
        has_phrases = not all(words) or _SEPARATOR.search("".join(words))
        if not has_phrases or self.splits_phrases or tokenizer.splitting != Splitting("fasttext"):
            return found
        return {w: w.encode() for w in words if not w or _SEPARATOR.search(w)} | found

    def _raw_ids(self, word: str, raw: bytes, rule: NGramRule) -> list[int]:
        buckets = ngram_buckets(raw, rule.min_n, rule.max_n, rule.buckets)
        own, first = self.tokens.get(word), len(self.tokens)
        return [*([] if own is None else [own]), *(first + bucket for bucket in buckets)]
