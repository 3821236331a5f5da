"""What word vectors are made of: subwords over a table of rows. Files hold these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from subword._kernels.skipgram.vector_lookup import Lookup
from subword._util.cached import cached_property
from subword._util.checks import check_choice, check_int, check_texts
from subword.errors import FormatError, InputError
from subword.formats.vectors.fasttext import word_ngram_buckets
from subword.ragged import Ragged
from subword.text.splitting import Splitting
from subword.tokenizers.charngram import END_OF_LINE
from subword.vectors.subwords import Subwords
from subword.vectors.table import NO_ROW, RowTable, blocks, checked_matrix, sum_bags, unit

COMBINES = ("mean", "sum")
# Words encoded and composed at once, so that a pass over millions needs little scratch memory.
WORD_BLOCK = 8192
_LABEL_PREFIX = "__label__"
# The compiled lookup lists the row of every id, at four bytes each.
_MAX_LISTED_IDS = 2**25


@dataclass(frozen=True)
class LineRules:
    """Runs of up to `word_ngrams` words are hashed into `buckets`. Labels are not words.

    In a pruned model only `kept_buckets` have rows, and the others don't count in a mean.
    """

    word_ngrams: int
    buckets: int
    labels: Sequence[str]
    kept_buckets: list[int] | None = None

    def __post_init__(self) -> None:
        check_int("word_ngrams", self.word_ngrams, minimum=1)
        check_int("buckets", self.buckets, minimum=int(self.word_ngrams > 1))
        check_texts("labels", self.labels)


class Parts:
    """`output` (the words' context vectors), `settings` and `recentering` are kept for further
    training. The last is a unit vector, times the share of it that training left in the rows.

    A supervised fastText model has `line_rules`, and without a tokenizer to own the rows of its
    word n-grams, `bucket_rows`.
    """

    def __init__(
        self,
        subwords: Subwords,
        matrix: ArrayLike,
        *,
        combine: str = "mean",
        row_ids: ArrayLike | None = None,
        row_index: ArrayLike | None = None,
        output: ArrayLike | None = None,
        settings: Mapping[str, Any] | None = None,
        line_rules: LineRules | None = None,
        bucket_rows: ArrayLike | None = None,
        recentering: ArrayLike | None = None,
    ) -> None:
        self.subwords, self.vocab, self.tokenizer = subwords, subwords.vocab, subwords.tokenizer
        self.combine = check_choice("combine", combine, COMBINES)
        self.table = RowTable(matrix, subwords.num_ids, row_ids, row_index)
        self.dim, self.settings, self.line_rules = self.table.dim, dict(settings or {}), line_rules
        self.output = self.bucket_rows = None
        self.recentering = None
        if recentering is not None:
            self.recentering = checked_matrix("recentering", recentering, 1, self.dim)
        if output is not None:
            self.output = checked_matrix("output", output, len(self.vocab), self.dim)
        if line_rules is not None and self.tokenizer is not None:
            if subwords.hashing is None or subwords.hashing.buckets != line_rules.buckets:
                raise InputError("word n-grams must share the tokenizer's buckets")
        elif line_rules is not None and line_rules.word_ngrams > 1:
            self.bucket_rows = checked_matrix(
                "bucket_rows", np.asarray(bucket_rows), None, self.dim
            )
            self._buckets = RowTable(self.bucket_rows, line_rules.buckets, line_rules.kept_buckets)

    @property
    def has_only_trained_rows(self) -> bool:
        """If so, some may be those of words that were too rare to be listed."""
        return "ngram_min_count" in self.settings

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lookup"}

    @cached_property
    def lookup(self) -> Any:
        """The compiled way to compose, for whole words and for fastText's subwords; or None."""
        table, tokenizer = self.table, self.tokenizer
        if type(table.matrix) is not np.ndarray or table.num_ids > _MAX_LISTED_IDS:
            return None
        if self.line_rules is not None and self.line_rules.kept_buckets is not None:
            return None
        if tokenizer is not None and (
            self.subwords.hashing is None
            or tokenizer.splitting != Splitting("fasttext")
            or tokenizer.added
            or tokenizer.vocab.gaps
        ):
            return None
        rows, halves = table.row_index, None
        if table.row_ids is not None:
            rows = np.full(table.num_ids, NO_ROW, np.int32)
            rows[table.row_ids] = (
                np.arange(len(table.row_ids)) if table.row_index is None else table.row_index
            )
        if table.matrix.dtype == np.float16:
            with np.errstate(invalid="ignore"):
                halves = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
        octets = table.matrix.view(np.uint8)
        return Lookup(octets, halves, rows, self.subwords, self.combine == "mean")

    def word_blocks(self) -> Iterator[Sequence[str]]:
        return map(self.subwords.words_in, blocks(len(self.vocab), WORD_BLOCK))

    def vectors_of(self, tokens: Sequence[str]) -> np.ndarray:
        """Of the word in each of a user's tokens."""
        if self.subwords.changes_words:
            tokens = list(map(self.subwords.word_of, tokens))
        if len(tokens) <= WORD_BLOCK:
            return self.compose(tokens)
        vectors = np.empty((len(tokens), self.dim), np.float32)
        for block in blocks(len(tokens), WORD_BLOCK):
            vectors[block] = self.compose(tokens[block])
        return vectors

    def compose(self, words: Sequence[str], *, mean: bool = False) -> np.ndarray:
        found = None if mean or self.lookup is None else self.lookup.vectors(words)
        return self.compose_plainly(words, mean=mean) if found is None else found

    def compose_plainly(self, words: Sequence[str], *, mean: bool = False) -> np.ndarray:
        ids = self.subwords.ids(words)
        vectors = self.table.sums(ids)
        if mean or self.combine == "mean":
            vectors /= np.maximum(self._counted(self.table, ids), 1).astype(np.float32)[:, None]
        # Checked here, since a look at every value would read the whole of a mapped file.
        if not np.isfinite(vectors).all():
            word = words[int(np.isfinite(vectors).all(axis=1).argmin())]
            raise FormatError(
                f"the vector of {word!r} is not finite: the model is damaged or its training "
                "diverged; get a whole copy, or train it again"
            )
        return vectors

    def sentence_vectors(self, texts: Sequence[str]) -> np.ndarray:
        if self.line_rules is None and self.lookup is not None:
            words_of = self.subwords.words_of if self.subwords.changes_words else None
            if (found := self.lookup.sentences(texts, words_of)) is not None:
                return found
        vectors = np.empty((len(texts), self.dim), np.float32)
        if self.line_rules is not None:
            for row, text in enumerate(texts):
                vectors[row] = self.line_vector(self.line_rules, text)
            return vectors
        for block in blocks(len(texts), WORD_BLOCK // 8):
            vectors[block] = self.sentence_vectors_plainly(texts[block])
        return vectors

    def sentence_vectors_plainly(self, texts: Sequence[str]) -> np.ndarray:
        splitting = Splitting("fasttext") if self.tokenizer is None else self.tokenizer.splitting
        sentences: Iterator[list[str]] = map(splitting.words, texts)
        if self.subwords.changes_words:
            # As in training, where a byte-level model's words are parted by spaces.
            tokens = map(splitting.for_whole_words().words, texts)
            sentences = (
                [word for token in line for word in self.subwords.words_of(token)]
                for line in tokens
            )
        numbers: dict[str, int] = {}
        bags = Ragged.from_lists(
            [numbers.setdefault(word, len(numbers)) for word in words] for words in sentences
        )
        units = unit(self.compose_plainly(list(numbers)))
        counted = np.concatenate([[0], np.cumsum(np.count_nonzero(units, axis=1)[bags.values] > 0)])
        counts = np.diff(counted[bags.offsets]).clip(min=1).astype(np.float32)
        return sum_bags(units, bags) / counts[:, None]

    def line_vector(self, rules: LineRules, text: str) -> np.ndarray:
        """What a supervised fastText model gives a line: the input to its classifier."""
        if "\n" in text.rstrip():
            raise InputError("a supervised model takes one line at a time; replace the line feeds")
        tokens = [*Splitting("fasttext").words(text), END_OF_LINE]
        words = [
            token
            for token in tokens[: tokens.index(END_OF_LINE) + 1]
            if token in self.vocab or not (token.startswith(_LABEL_PREFIX) or token in rules.labels)
        ]
        hashed = word_ngram_buckets(
            self.subwords.spellings(words), rules.word_ngrams, rules.buckets
        )
        buckets = np.array(hashed, np.int64)
        bags = [(self.table, _one_bag(self.subwords.ids(words).values))]
        if self.tokenizer is not None:
            bags.append((self.table, _one_bag(len(self.tokenizer.vocab) + buckets)))
        elif self.bucket_rows is not None:
            bags.append((self._buckets, _one_bag(buckets)))
        count = sum(self._counted(table, bag)[0] for table, bag in bags)
        return np.sum([table.sums(bag)[0] for table, bag in bags], 0) / np.float32(max(1, count))

    def _counted(self, table: RowTable, bags: Ragged) -> np.ndarray:
        """How many of each bag's ids count in its mean."""
        if self.line_rules is None or self.line_rules.kept_buckets is None:
            return bags.lengths
        return np.diff(
            np.searchsorted(np.flatnonzero(table.rows_of(bags.values) != NO_ROW), bags.offsets)
        )


def _one_bag(ids: np.ndarray) -> Ragged:
    return Ragged(ids, np.array([0, len(ids)]))
