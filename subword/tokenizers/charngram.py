"""fastText's subwords: the character n-grams of `<word>`, and the whole word."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from subword._kernels.models.model import Model
from subword._kernels.models.ngram_models import ExactNGrams, HashedNGrams, count_ngrams
from subword._kernels.tables.word_table import WordTable
from subword._util.checks import check_int, check_text
from subword._util.progress import Progress, stage
from subword._util.signatures import taking_options_of
from subword.corpus.counting import WordCounts
from subword.errors import InputError, SettingError
from subword.text.normalizing import steps_for
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.decoder import Decoder, as_rows, check_ids
from subword.tokenizers.hooks import Entry, NGramRule, Step, normal_word
from subword.tokenizers.lineage import Lineage
from subword.tokenizers.training.options import Options
from subword.vocab import Vocab, is_slot_name

#: fastText's word for the end of a line, which has no n-grams.
END_OF_LINE = "</s>"
MAX_NGRAM = 64
MAX_BUCKETS = 2**30
_WORDS_A_CALL = 50_000


@dataclass(frozen=True, kw_only=True)
class CharNGramOptions(Options):
    min_n: int = 3
    max_n: int = 6
    min_count: int = 1
    buckets: int | None = None
    lowercase: bool = False
    normalization: str | None = None

    def __post_init__(self) -> None:
        check_int("min_count", self.min_count, maximum=2**63 - 1)
        # fastText turns n-grams off with a longest length of 0, and then needs no buckets.
        used = int(check_int("max_n", self.max_n, maximum=MAX_NGRAM) > 0)
        check_int("min_n", self.min_n, minimum=used, maximum=MAX_NGRAM)
        if used and self.min_n > self.max_n:
            raise SettingError(f"min_n ({self.min_n}) must not be above max_n ({self.max_n})")
        if self.buckets is not None:
            check_int("buckets", self.buckets, minimum=used, maximum=MAX_BUCKETS)

        specials = ("[PAD]", "[UNK]") if self.buckets is None else ()
        object.__setattr__(self, "special_tokens", specials)

    def splitting(self) -> Splitting:
        rule = "whitespace" if self.buckets is None else "fasttext"
        return Splitting(rule, steps_for(self.normalization, lowercase=self.lowercase))


class CharNGram(Tokenizer):
    """A word is a bag of overlapping pieces, so a word never seen still shares some with others.

    >>> CharNGram.train_from_iterator(["where"], max_n=3).tokenize("where")
    ['<wh', 'whe', 'her', 'ere', 're>', '<where>']

    Training options:
        min_n=3, max_n=6: the lengths of the n-grams, counting `<` and `>`.
        min_count=1: rarer words are left out.
        buckets=None: an exact dictionary of n-grams; with a number, fastText's hashing. The
            vocabulary is then the words alone, and the buckets take the ids after them.
        lowercase=False, normalization=None: "NFC" or "NFKC".

    The pieces overlap, so `decode` does not join them. It gives back each word whose whole-word
    id is among the ids, and [UNK] for each run of unseen words.
    """

    kind = "char-ngram"
    training_options = CharNGramOptions
    keeps_whitespace = False
    overlapping = True

    def __init__(
        self,
        vocab: Vocab,
        *,
        min_n: int = 3,
        max_n: int = 6,
        buckets: int | None = None,
        splitting: Splitting | None = None,
        **shared: Any,
    ) -> None:
        options = CharNGramOptions(min_n=min_n, max_n=max_n, buckets=buckets)
        if buckets is None and vocab.unk_id is None:
            raise InputError("an exact n-gram dictionary needs an unknown token; add [UNK] to it")
        super().__init__(vocab, splitting=splitting or options.splitting(), **shared)
        self._min_n, self._max_n = int(min_n), int(max_n)
        self._buckets = None if buckets is None else int(buckets)

    @property
    def min_n(self) -> int:
        return self._min_n

    @property
    def max_n(self) -> int:
        return self._max_n

    @property
    def buckets(self) -> int | None:
        return self._buckets

    @property
    def num_ids(self) -> int:
        return super().num_ids + (self._buckets or 0)

    def ngrams(self, word: str) -> list[str]:
        """A word's subwords, known or not, by start and then by length.

        An exact dictionary lists each once, and the whole word last. With buckets they are
        fastText's: repeats stay, and the whole word is among them only if it is short enough.
        """
        word = self.splitting.normalize(check_text("word", word))
        return self._ngrams(word) if word else []

    @taking_options_of(Tokenizer.encode)
    def tokenize(self, text: str, **options: Any) -> list[str]:
        """With buckets, a known word's own token is the word, and a bucket's is its n-gram."""
        if self._buckets is None:
            return super().tokenize(text, **options)
        self.request(**options)
        tokens = []
        for word in self.splitting.words(check_text("text", text)):
            tokens += [word] * (word in self.vocab) + self._ngrams(word)
        return tokens

    def decode_batch(
        self, rows: Iterable[Iterable[int]], *, skip_special_tokens: bool = False
    ) -> list[str]:
        ids, tok = as_rows(rows), copy.copy(self)
        check_ids(ids.values, tok.num_ids)
        skipped = {*self.vocab.special_tokens, "[UNK]"} if skip_special_tokens else set()
        return [
            " ".join(word for word, special in tok._read(row) if not (special and word in skipped))
            for row in ids.tolist()
        ]

    def _read(self, ids: list[int]) -> Iterator[tuple[str, bool]]:
        """Each word whose encoding is in `ids`, and whether it is a special token."""
        vocab, exact = self.vocab, self._buckets is None
        specials = set(vocab[vocab.special_tokens])
        found: list[tuple[int, int, str, bool]] = []
        for place, id in enumerate(ids):
            if id >= len(vocab.tokens):
                continue
            token = vocab.to_tokens(id)
            if id in specials:
                found.append((place, place + 1, token, True))
            elif not exact or (token[0] == "<" and token[-1] == ">"):
                word = token[1:-1] if exact else token
                own = self.encode(word)
                start = place + 1 - len(own) if exact else place
                if own and start >= 0 and ids[start : start + len(own)] == own:
                    # A word such as `<a>` has the whole word `a` among its n-grams.
                    while found and found[-1][1] > start:
                        found.pop()
                    found.append((start, start + len(own), word, False))
        position = 0
        for start, end, word, special in found:
            if start > position:
                yield "[UNK]", True
            yield word, special
            position = end
        if position < len(ids):
            yield "[UNK]", True

    def _ngrams(self, word: str) -> list[str]:
        wrapped = f"<{word}>"
        runs = [
            (start, start + length)
            for start in range(len(wrapped))
            for length in range(max(self._min_n, 1), min(self._max_n, len(wrapped) - start) + 1)
        ]
        if self._buckets is None:
            distinct = dict.fromkeys(wrapped[start:end] for start, end in runs)
            return [*(ngram for ngram in distinct if ngram != wrapped), wrapped]
        if word == END_OF_LINE:
            return []
        return [wrapped[start:end] for start, end in runs if end > 1 and start < len(wrapped) - 1]

    @classmethod
    def learn(
        cls, counts: WordCounts, options: CharNGramOptions, threads: int, progress: Progress
    ) -> Self:
        words = counts.select(counts.counts >= options.min_count)
        if not len(words):
            raise InputError(
                f"no word occurs min_count={options.min_count} times; lower it or add text"
            )
        if options.buckets is None:
            vocab = _ngram_vocab(words, options, progress)
        else:
            vocab = Vocab.from_counts(words.to_dict())
        return cls(
            vocab,
            min_n=options.min_n,
            max_n=options.max_n,
            buckets=options.buckets,
            splitting=options.splitting(),
        )

    def model_settings(self) -> dict[str, Any]:
        return {"min_n": self._min_n, "max_n": self._max_n, "buckets": self._buckets}

    def build_model(self) -> Model:
        vocab = self.vocab
        ids = vocab.ids
        if vocab.special_tokens:
            ids = {token: id for token, id in ids.items() if token not in vocab.special_tokens}
        table = WordTable.of(list(ids), ids.values())
        if self._buckets is None:
            return ExactNGrams(table, self._min_n, self._max_n, vocab.unk_id)
        return HashedNGrams(table, self._min_n, self._max_n, len(vocab.tokens), self._buckets)

    def build_decoder(self) -> Decoder:
        raise TypeError("overlapping n-grams can't be joined; use decode() or decode_batch()")

    def entry_for(self, word: str) -> Entry:
        text = normal_word(self.splitting, word)
        if self.splitting.words(text) != [text]:
            raise InputError(f"{word!r} is several words to a CharNGram; add them one by one")
        return Entry(text, f"<{text}>" if self._buckets is None else text, partial=True)

    def word_typed_as(self, token: str) -> str:
        return token

    def symbol_ids(self) -> set[int]:
        return {id for id, token in enumerate(self.vocab.tokens) if token and len(token) == 1}

    def lineage(self) -> Lineage:
        return Lineage([])

    def pieces_of(self, token: str) -> list[int]:
        return [] if self.vocab.unk_id is None else [self.vocab.unk_id]

    def steps(self, word: str, ids: list[int]) -> Iterator[Step]:
        tokens, normal = self.tokenize(word), self.splitting.normalize(word)
        if self._buckets is not None and normal in self.vocab:
            yield Step("lookup", normal, ())
        for ngram in self.ngrams(word):
            yield Step("n-gram" if ngram in tokens else "dropped", ngram, ())

    def renumbered(self, new_ids: np.ndarray, **shared: Any) -> Self:
        return self.replace(**shared)

    def ngram_rule(self) -> NGramRule:
        is_hashed = self._buckets is not None
        return NGramRule(self._min_n, self._max_n, is_hashed, self._buckets or 0, self._ngrams)


def _ngram_vocab(words: WordCounts, options: CharNGramOptions, progress: Progress) -> Vocab:
    """The special tokens, then every subword by falling count and then by first appearance."""
    table, arrays = WordTable(), (words.utf8.values, words.utf8.offsets, words.counts)
    with stage(progress, "Collecting n-grams", len(words)) as report:
        for first in range(0, len(words), _WORDS_A_CALL):
            last = min(first + _WORDS_A_CALL, len(words))
            count_ngrams(table, *arrays, first, last, options.min_n, options.max_n)
            report(last)
    found = WordCounts.from_table(table, words.splitting)
    ngrams, counts, specials = found.words, found.counts.tolist(), options.special_tokens
    order = [
        row
        for row in np.argsort(-found.counts, kind="stable").tolist()
        if ngrams[row][0] != "[" or not (ngrams[row] in specials or is_slot_name(ngrams[row]))
    ]
    return Vocab.with_roles(
        [*specials, *(ngrams[row] for row in order)],
        specials,
        counts=[0] * len(specials) + [counts[row] for row in order],
    )
