"""Word vectors, built from subwords when asked for."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from subword._util.cached import cached_property
from subword._util.checks import check_choice, check_int, check_text, check_texts
from subword._util.files import StrPath
from subword.errors import FormatError, InputError, warn
from subword.formats.binary import MAX_DIM
from subword.ragged import Ragged
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.vectors.mappings import write_over
from subword.vectors.subwords import named_subwords, subword_ids
from subword.vectors.supervised import LineRules, line_vector
from subword.vectors.table import (
    NO_ROW,
    best,
    blocks,
    find_rows,
    gather,
    row_blocks,
    sum_bags,
    unit,
)
from subword.vocab import Vocab

#: A word, a vector, or a list of either.
Query: TypeAlias = str | np.ndarray | Iterable[str | np.ndarray]

COMBINES = ("mean", "sum")
# Words encoded and composed at once, so that a pass over millions needs little scratch memory.
WORD_BLOCK = 8192


class Vectors:
    """A vector for any word. `train_vectors` and `Vectors.load` make these.

    >>> vec = Vectors(Vocab(["fig", "yam", "cod"]), [[1, 0], [3, 4], [0, 1]])
    >>> [(word, round(score, 2)) for word, score in vec.most_similar("fig")]
    [('yam', 0.6), ('cod', 0.0)]

    Without a tokenizer, row i of `matrix` is word i. With one, a word's vector is the mean or the
    sum of the rows of `tokenizer.encode(word)`, and `matrix` has `tokenizer.num_ids` rows.
    """

    # Of a supervised fastText model: how it reads a line, and without a tokenizer to own them, the
    # rows of its word n-grams.
    _line_rules: LineRules | None = None
    _bucket_rows: np.ndarray | None = None
    # Version 1 of our file gives "new york" the hashed n-grams of both words, and not the phrase's.
    _splits_phrases = False

    def __init__(
        self,
        vocab: Vocab,
        matrix: ArrayLike,
        *,
        tokenizer: Tokenizer | None = None,
        combine: str = "mean",
    ) -> None:
        self._set_up(vocab, matrix, tokenizer=tokenizer, combine=combine)

    @classmethod
    def _from_parts(cls, vocab: Vocab, matrix: ArrayLike, **parts: Any) -> Vectors:
        """With the further parts that `_set_up` takes, whose layout is ours to change."""
        vectors = cls.__new__(cls)
        vectors._set_up(vocab, matrix, **parts)
        return vectors

    def _set_up(
        self,
        vocab: Vocab,
        matrix: ArrayLike,
        *,
        tokenizer: Tokenizer | None = None,
        combine: str = "mean",
        row_ids: ArrayLike | None = None,
        row_index: ArrayLike | None = None,
        output: ArrayLike | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`row_ids` lists the id of each row, in rising order, where not every id has one; an id
        without a row is zero, and still counts in the mean. Where ids share rows, `row_index` gives
        the row of each of `row_ids`. `output` (the words' context vectors) and `settings` are kept
        for further training.
        """
        if not isinstance(vocab, Vocab):
            raise TypeError(f"vocab must be a Vocab, not {type(vocab).__name__}")
        if not isinstance(tokenizer, Tokenizer | None):
            raise TypeError(f"tokenizer must be one of subword's, not {type(tokenizer).__name__}")
        if vocab._gaps:
            raise InputError("every id of a word vocabulary must have a word")
        self._vocab = vocab
        # A snapshot, since `add_words` on the caller's tokenizer would change what the rows mean.
        self._tokenizer = copy.copy(tokenizer)
        self._combine = check_choice("combine", combine, COMBINES)
        self._num_ids = len(vocab) if tokenizer is None else tokenizer.num_ids
        self._row_ids = None if row_ids is None else _checked_row_ids(row_ids, self._num_ids)
        listed = self._num_ids if self._row_ids is None else len(self._row_ids)
        self._matrix = _checked_matrix("matrix", matrix, listed if row_index is None else None)
        self._row_index = (
            None if row_index is None else _checked_row_index(row_index, listed, len(self._matrix))
        )
        self._output = None if output is None else _checked_matrix("output", output, len(vocab))
        if self._output is not None and self._output.shape[1] != self.dim:
            raise InputError(f"output must have {self.dim} columns, as matrix has")
        self._settings = dict(settings or {})
        # The bytes of a fastText model's words that are not UTF-8, by their escaped spelling.
        self._raw_words: dict[str, bytes] = {}

    @property
    def vocab(self) -> Vocab:
        """The known words, with their ids and counts."""
        return self._vocab

    @cached_property
    def words(self) -> list[str]:
        """The known words, commonest first."""
        return list(self._vocab)

    @property
    def dim(self) -> int:
        return self._matrix.shape[1]

    @property
    def tokenizer(self) -> Tokenizer | None:
        """A copy of the tokenizer that cuts words into subwords; None for whole-word vectors."""
        own, lent = self._tokenizer, vars(self).get("_lent_tokenizer")
        # The same copy until `add_words` changes it, since each has to build its own tables.
        if own is not None and (lent is None or lent.vocab is not own.vocab):
            lent = self._lent_tokenizer = copy.copy(own)
        return lent

    @property
    def combine(self) -> str:
        return self._combine

    @property
    def settings(self) -> dict[str, Any]:
        """How the vectors were trained, as far as that is known."""
        return dict(self._settings)

    def __len__(self) -> int:
        return len(self._vocab)

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocab)

    def __contains__(self, word: object) -> bool:
        """Whether the word was seen in training. An unseen word may still have a vector."""
        return isinstance(word, str) and self._word_id(word) is not None

    def __repr__(self) -> str:
        kind = "whole words" if self._tokenizer is None else type(self._tokenizer).__name__
        return f"Vectors({len(self):,} words, {self.dim} dimensions, {kind})"

    def __getstate__(self) -> dict[str, Any]:
        caches = ("words", "_unit_vectors", "_used_rows", "_lent_tokenizer")
        return {name: value for name, value in vars(self).items() if name not in caches}

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A word's float32 vector, or a row for each of several. With no subword it is zero."""
        if isinstance(words, str):
            return self._compose([check_text("the word", words)])[0]
        words = check_texts("words", words)
        vectors = np.empty((len(words), self.dim), np.float32)
        for block in blocks(len(words), WORD_BLOCK):
            vectors[block] = self._compose(words[block])
        return vectors

    def coverage(self, word: str) -> float:
        """The share of the word's subwords that were trained, from 0 to 1."""
        _, ids = self._named_subwords(word)
        return float(self._is_trained(ids).mean()) if len(ids) else 0.0

    def explain(self, word: str) -> list[tuple[str, float]]:
        """The word's trained subwords, largest share first.

        A subword's share is how far it goes along the word's vector, as a part of the whole way.
        """
        names, ids = self._named_subwords(word)
        direction = unit(self[word])
        reach = np.zeros(len(ids))
        for block in row_blocks(len(ids), self.dim):
            reach[block] = gather(self._matrix, self._rows(ids[block])) @ direction
        shares: dict[str, float] = {}
        whole = reach.sum() or 1.0
        for place in np.flatnonzero(self._is_trained(ids)):
            shares[names[place]] = shares.get(names[place], 0.0) + float(reach[place] / whole)
        return sorted(shares.items(), key=lambda item: -item[1])

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words' vectors; 0 if either is zero."""
        one, other = unit(self[[first, second]])
        return float(np.clip(one @ other, -1, 1))

    def most_similar(
        self,
        positive: Query = (),
        *,
        negative: Query = (),
        topn: int = 10,
        among: int | None = None,
    ) -> list[tuple[str, float]]:
        """Known words by their cosine with the unit vectors of `positive` less those of `negative`.

        The words asked about are left out. `among` searches only that many of the commonest words.
        The first search of all the words composes their vectors, and keeps them for the next.
        """
        check_int("topn", topn)
        added, subtracted = _terms(positive), _terms(negative)
        if not added and not subtracted:
            raise InputError("most_similar needs at least one word or vector")
        directions = [*map(self._direction, added), *(-self._direction(t) for t in subtracted)]
        for term, direction in zip(added + subtracted, directions, strict=True):
            if not direction.any():
                _report_zero(term, is_alone=len(directions) == 1)
        query = unit(np.sum(directions, axis=0))
        if not query.any():
            return []
        scores = self._commonest_unit_vectors(among) @ query
        asked = {self._word_id(term) for term in added + subtracted if isinstance(term, str)}
        found = [id for id in best(scores, topn + len(asked)).tolist() if id not in asked][:topn]
        return list(
            zip(self._vocab.to_tokens(found), scores[found].clip(-1, 1).tolist(), strict=True)
        )

    def analogy(
        self, a: str, b: str, c: str, *, topn: int = 10, among: int | None = None
    ) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to what? `analogy("man", "king", "woman")` looks for "queen"."""
        return self.most_similar([b, c], negative=[a], topn=topn, among=among)

    def sentence_vector(self, text: str) -> np.ndarray:
        """The mean of the words' unit vectors, leaving out those that are zero, as in fastText.

        A supervised model's is the mean of the rows of the line's words, word n-grams and `</s>`.
        """
        check_text("the text", text)
        if self._line_rules is not None:
            return line_vector(self, self._line_rules, text)
        splitting = Splitting("fasttext") if self._tokenizer is None else self._tokenizer.splitting
        vectors = unit(self[splitting.words(text)])
        return vectors.sum(axis=0) / np.float32(max(1, vectors.any(axis=1).sum()))

    def shrink(self, *, words: int | None = None, half: bool = False) -> Vectors:
        """A smaller copy: only the commonest `words` and their subwords, in `half` precision.

        The context vectors are left out, so the copy can't be trained further.
        """
        from subword.vectors.shrinking import shrink

        return shrink(self, words, half)

    def save(self, path: StrPath) -> None:
        """Write one file that holds everything, the tokenizer too, whatever its name."""
        from subword.vectors.storage import save

        write_over(path, lambda: save(self, path))

    @classmethod
    def load(cls, path: StrPath, *, format: str | None = None) -> Vectors:
        """Open our own file, fastText's `.bin`, `.vec`, GloVe text or word2vec binary.

        The content shows the format, whatever the name; `format` overrides that. The first two are
        memory-mapped, and any may be compressed.
        """
        from subword.vectors.storage import load

        return load(path, format)

    def export(self, path: StrPath, *, format: str, approximate: bool = False) -> None:
        """Write another tool's file: "fasttext", "vec", "glove" or "word2vec".

        A `.bin` from which fastText would get other vectors is refused, without `approximate`.
        """
        from subword.vectors.exporting import export

        write_over(path, lambda: export(self, path, format, approximate))

    def _keep_line_rules(self, rules: LineRules, bucket_rows: ArrayLike | None) -> None:
        """`bucket_rows` are needed for word n-grams, unless the tokenizer has those buckets."""
        if self._tokenizer is not None:
            if getattr(self._tokenizer, "buckets", None) != rules.buckets:
                raise InputError("word n-grams must share the tokenizer's buckets")
        elif rules.word_ngrams > 1:
            rows = _checked_matrix("bucket_rows", np.asarray(bucket_rows), rules.buckets)
            if rows.shape[1] != self.dim:
                raise InputError(f"bucket_rows must have {self.dim} columns, as matrix has")
            self._bucket_rows = rows
        self._line_rules = rules

    def _word_id(self, word: str) -> int | None:
        id = self._vocab.get(word)
        if id is None and self._tokenizer is not None:
            return self._vocab.get(self._tokenizer.splitting.normalize(word))
        return id

    def _words_in(self, block: slice) -> Sequence[str]:
        # Not from `words`, a list that the caller may have sorted.
        return cast(Sequence[str], self._vocab._tokens[block])

    def _subword_ids(self, words: Sequence[str]) -> Ragged:
        return subword_ids(
            words, self._vocab, self._tokenizer, self._raw_words, self._splits_phrases
        )

    def _named_subwords(self, word: str) -> tuple[list[str], np.ndarray]:
        check_text("the word", word)
        return named_subwords(
            word, self._vocab, self._tokenizer, self._raw_words, self._splits_phrases
        )

    def _rows(self, ids: np.ndarray) -> np.ndarray:
        """The matrix row of each subword id, or NO_ROW."""
        return find_rows(ids, self._row_ids, self._row_index)

    def _compose(self, words: Sequence[str], *, mean: bool = False) -> np.ndarray:
        ids = self._subword_ids(words)
        vectors = sum_bags(self._matrix, Ragged(self._rows(ids.values), ids.offsets))
        if mean or self._combine == "mean":
            vectors /= np.maximum(ids.lengths, 1).astype(np.float32)[:, None]
        # Checked here, since a look at every value would read the whole of a mapped file.
        if not np.isfinite(vectors).all():
            word = words[int(np.isfinite(vectors).all(axis=1).argmin())]
            raise FormatError(
                f"the vector of {word!r} is not finite: the model is damaged or its training "
                "diverged; get a whole copy, or train it again"
            )
        return vectors

    def _direction(self, term: str | np.ndarray) -> np.ndarray:
        if isinstance(term, str):
            vector = self[term]
        else:
            vector = np.asarray(term, np.float32)
            if vector.shape != (self.dim,) or not np.isfinite(vector).all():
                raise InputError(f"a vector to search for must be {self.dim} finite numbers")
        return unit(vector)

    def _commonest_unit_vectors(self, count: int | None) -> np.ndarray:
        count = len(self) if count is None else min(check_int("among", count, minimum=1), len(self))
        vectors = vars(self).get("_unit_vectors")
        if vectors is None or len(vectors) < count:
            vectors = np.empty((count, self.dim), np.float32)
            for block in blocks(count, WORD_BLOCK):
                vectors[block] = unit(self._compose(self._words_in(block)))
            self._unit_vectors = vectors
        return vectors[:count]

    @cached_property
    def _used_rows(self) -> np.ndarray:
        """By row, whether a known word has it. fastText leaves noise in the other rows."""
        used = np.zeros(len(self._matrix), bool)
        for block in blocks(len(self), WORD_BLOCK):
            rows = self._rows(self._subword_ids(self._words_in(block)).values)
            used[rows[rows != NO_ROW]] = True
        return used

    def _is_trained(self, ids: np.ndarray) -> np.ndarray:
        rows = self._rows(ids)
        trained = rows != NO_ROW
        if self._tokenizer is not None:
            trained[trained] = self._used_rows[rows[trained]]
            trained &= ids != self._tokenizer.vocab.unk_id
        return trained


def _report_zero(term: str | np.ndarray, *, is_alone: bool) -> None:
    """Alone, it has no neighbours. Among other terms, the answer would be that of the others."""
    is_word = isinstance(term, str)
    cause = (
        f"{term!r} has no trained subword, so its vector" if is_word else "a vector to search for"
    )
    if not is_alone:
        raise InputError(f"{cause} is zero; check it, or leave it out of the search")
    warn(f"{cause} is zero")


def _terms(query: Query) -> list[str | np.ndarray]:
    if isinstance(query, str):
        return [query]
    if isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind in "fiu":
        return [query]
    if isinstance(query, np.ndarray) and query.ndim > 1 and len(query) > 1:
        raise InputError(
            "a matrix is not one query; search for each row in turn, or give list(matrix) for "
            "the direction that its rows share"
        )
    if not isinstance(query, Iterable) or isinstance(query, Mapping):
        raise TypeError(f"expected a word, a vector or a list of them, not {type(query).__name__}")
    terms = list(query)
    for term in terms:
        if not isinstance(term, str | np.ndarray):
            raise TypeError(f"expected a word or a NumPy vector, not {type(term).__name__}")
    return terms


def _checked_row_ids(row_ids: ArrayLike, num_ids: int) -> np.ndarray:
    ids = np.asarray(row_ids)
    if ids.ndim == 1 and (ids.size == 0 or ids.dtype.kind in "iu"):
        ids = np.require(ids, np.int64, ["C", "A"])
        if ids.size == 0 or (ids[0] >= 0 and ids[-1] < num_ids and (ids[1:] > ids[:-1]).all()):
            return ids
    raise InputError(f"row_ids must be whole numbers that rise, from 0 to at most {num_ids - 1:,}")


def _checked_row_index(row_index: ArrayLike, length: int, rows: int) -> np.ndarray:
    index = np.asarray(row_index)
    whole = index.size == 0 or (index.dtype.kind in "iu" and 0 <= index.min() <= index.max() < rows)
    if index.shape != (length,) or not whole:
        raise InputError(f"row_index must be {length:,} whole numbers from 0 to {rows - 1:,}")
    return np.require(index, np.int32, ["C", "A"])


def _checked_matrix(name: str, values: ArrayLike, rows: int | None) -> np.ndarray:
    matrix = np.asarray(values)
    if matrix.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold numbers, not {matrix.dtype}")
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= MAX_DIM:
        raise InputError(f"{name} must have 1 to {MAX_DIM:,} columns, not the shape {matrix.shape}")
    if rows not in (None, len(matrix)):
        raise InputError(f"{name} must have {rows:,} rows, not {len(matrix):,}")
    if matrix.dtype not in (np.float32, np.float16):
        matrix = matrix.astype(np.float32)
    # Only each row need be contiguous, so a trainer's padded rows are taken without a copy.
    return matrix if matrix.strides[1] == matrix.itemsize else np.ascontiguousarray(matrix)
