"""Word vectors, built from subwords when asked for."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from subword._util.cached import cached_property
from subword._util.checks import Sealed, check_int, check_text, check_texts
from subword._util.display import glimpse
from subword._util.files import StrPath, check_spares_models
from subword.errors import InputError, warn
from subword.tokenizers.base import Tokenizer
from subword.vectors.parts import Parts
from subword.vectors.search import QUERY_BLOCK, Among, Search
from subword.vectors.subwords import Subwords
from subword.vectors.table import NO_ROW, row_blocks, unit
from subword.vocab import Vocab

#: A word, a vector, or a list of either.
Query: TypeAlias = str | np.ndarray | Iterable[str | np.ndarray]


class Vectors(Sealed):
    """A vector for any word. `train_vectors` and `Vectors.load` make these.

    >>> vec = Vectors(Vocab(["fig", "yam", "cod"]), [[1, 0], [3, 4], [0, 1]])
    >>> [(word, round(score, 2)) for word, score in vec.most_similar("fig")]
    [('yam', 0.6), ('cod', 0.0)]

    Without a tokenizer, row i of `matrix` is word i. With one, a word's vector is the mean or the
    sum of the rows of `tokenizer.encode(word)`, and `matrix` has `tokenizer.num_ids` rows.
    """

    _set_once = ("parts",)

    def __init__(
        self,
        vocab: Vocab,
        matrix: ArrayLike,
        *,
        tokenizer: Tokenizer | None = None,
        combine: str = "mean",
    ) -> None:
        self.parts = Parts(Subwords(vocab, tokenizer), matrix, combine=combine)

    @classmethod
    def from_parts(cls, parts: Parts) -> Vectors:
        vectors = cls.__new__(cls)
        vectors.parts = parts
        return vectors

    @property
    def vocab(self) -> Vocab:
        """The known words, with their ids and counts."""
        return self.parts.vocab

    @cached_property
    def words(self) -> list[str]:
        """The known words, commonest first."""
        return list(self.parts.vocab)

    @property
    def dim(self) -> int:
        return self.parts.dim

    @property
    def tokenizer(self) -> Tokenizer | None:
        """A copy of the tokenizer that cuts words into subwords; None for whole-word vectors."""
        own, lent = self.parts.tokenizer, vars(self).get("_lent_tokenizer")
        # The same copy until `add_words` changes it, since each has to build its own tables.
        if own is not None and (lent is None or lent.vocab is not own.vocab):
            lent = self._lent_tokenizer = copy.copy(own)
        return lent

    @property
    def combine(self) -> str:
        return self.parts.combine

    @property
    def settings(self) -> dict[str, Any]:
        """How the vectors were trained, as far as that is known."""
        return dict(self.parts.settings)

    def __len__(self) -> int:
        return len(self.parts.vocab)

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts.vocab)

    def __contains__(self, word: object) -> bool:
        """Whether the word was seen in training. An unseen word may still have a vector."""
        return isinstance(word, str) and self.parts.subwords.word_id(word) is not None

    def __repr__(self) -> str:
        tokenizer = self.parts.tokenizer
        kind = "whole words" if tokenizer is None else type(tokenizer).__name__
        words = glimpse(self.parts.vocab.tokens)
        return f"Vectors({len(self):,} words, {self.dim} dimensions, {kind}: {words})"

    def __getstate__(self) -> dict[str, Any]:
        caches = ("words", "_search", "_used_rows", "_lent_tokenizer")
        return {name: value for name, value in vars(self).items() if name not in caches}

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A word's float32 vector, or a row for each of several. With no subword it is zero."""
        parts = self.parts
        if not isinstance(words, str):
            return parts.vectors_of(check_texts("words", words))
        word = words if words.isascii() else check_text("the word", words)
        if parts.subwords.changes_words:
            word = parts.subwords.word_of(word)
        vector = None if parts.lookup is None else parts.lookup.vector(word)
        return parts.compose_plainly([word])[0] if vector is None else vector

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
            reach[block] = self.parts.table.take(ids[block]) @ direction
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
        among: Among = None,
    ) -> list[tuple[str, float]]:
        """Known words by their cosine with the unit vectors of `positive` less those of `negative`.

        The words asked about are left out. `among` searches only that many of the commonest words,
        or only a list of words. The first search composes the words' vectors, and keeps them.
        """
        check_int("topn", topn)
        added, subtracted = _terms(positive), _terms(negative)
        if not added and not subtracted:
            raise InputError("most_similar needs at least one word or vector")
        directions = self._directions(added + subtracted)
        directions[len(added) :] *= -1
        for term, direction in zip(added + subtracted, directions, strict=True):
            if not direction.any():
                _report_zero(term, is_alone=len(directions) == 1)
        query = unit(np.sum(directions, axis=0))
        if not query.any():
            return []
        asked = [term for term in added + subtracted if isinstance(term, str)]
        return next(self._search.nearest([(query[None], [asked])], topn, among))

    def most_similar_batch(
        self, queries: np.ndarray | Iterable[str | np.ndarray], topn: int = 10, among: Among = None
    ) -> list[list[tuple[str, float]]]:
        """For each word, vector or row of a matrix, what `most_similar` gives it."""
        check_int("topn", topn)
        if isinstance(queries, str | Mapping) or hasattr(queries, "columns"):
            raise TypeError(
                f"queries must be a list of words or a matrix, not {type(queries).__name__}"
            )
        remaining = iter(queries)
        zeros: list[str | np.ndarray] = []

        def batches() -> Iterator[tuple[np.ndarray, list[list[str]]]]:
            while terms := list(islice(remaining, QUERY_BLOCK)):
                directions = self._directions(terms)
                zeros.extend(terms[row] for row in np.flatnonzero(~directions.any(axis=1)))
                yield directions, [[term] if isinstance(term, str) else [] for term in terms]

        found = list(self._search.nearest(batches(), topn, among))
        if zeros:
            _report_zero(zeros[0], is_alone=True, others=len(zeros) - 1)
        return found

    def analogy(
        self, a: str, b: str, c: str, *, topn: int = 10, among: Among = None
    ) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to what? `analogy("man", "king", "woman")` looks for "queen"."""
        return self.most_similar([b, c], negative=[a], topn=topn, among=among)

    def sentence_vector(self, text: str) -> np.ndarray:
        """The mean of the words' unit vectors, leaving out those that are zero, as in fastText.

        A supervised model's is the mean of the rows of the line's words, word n-grams and `</s>`.
        """
        return self.parts.sentence_vectors([check_text("the text", text)])[0]

    def sentence_vectors(self, texts: Iterable[str]) -> np.ndarray:
        """A float32 row for each text: its `sentence_vector`."""
        return self.parts.sentence_vectors(check_texts("texts", texts))

    def shrink(self, *, words: int | None = None, half: bool = False) -> Vectors:
        """A smaller copy: only the commonest `words` and their subwords, in `half` precision.

        The context vectors are left out, so the copy can't be trained further.
        """
        from subword.vectors.shrinking import shrink

        return Vectors.from_parts(shrink(self.parts, words, half))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one file that holds everything, the tokenizer too, whatever its name.

        It replaces a file of a model with weights only with `overwrite`.
        """
        from subword.vectors.storage import save, write_over

        check_spares_models(path, overwrite=overwrite)
        write_over(path, lambda: save(self.parts, path))

    @classmethod
    def load(cls, path: StrPath, *, format: str | None = None) -> Vectors:
        """Open our own file, fastText's `.bin`, `.vec`, GloVe text or word2vec binary.

        The content shows the format, whatever the name; `format` overrides that. The first two are
        memory-mapped, and any may be compressed.
        """
        from subword.vectors.storage import load

        return Vectors.from_parts(load(path, format))

    def export(
        self, path: StrPath, *, format: str, approximate: bool = False, overwrite: bool = False
    ) -> None:
        """Write another tool's file: "fasttext", "vec", "glove" or "word2vec"; or as "projector",
        a folder with the two files of TensorBoard's Embedding Projector.

        A `.bin` from which fastText would get other vectors is refused, without `approximate`.
        It replaces a file of a model with weights only with `overwrite`.
        """
        from subword.vectors.storage import export, write_over

        check_spares_models(path, overwrite=overwrite)
        write_over(path, lambda: export(self.parts, path, format, approximate))

    def commonest_unit_vectors(self, count: int | None) -> np.ndarray:
        return self._search.commonest_unit_vectors(count)

    @cached_property
    def _search(self) -> Search:
        return Search(self.parts)

    def _directions(self, terms: list[Any]) -> np.ndarray:
        if all(isinstance(term, str) for term in terms):
            return unit(self[terms])
        vectors = np.empty((len(terms), self.dim), np.float32)
        for row, term in enumerate(terms):
            vector = self[term] if isinstance(term, str) else np.asarray(term, np.float32)
            if vector.shape != (self.dim,):
                raise InputError(f"a vector to search for must be {self.dim} finite numbers")
            vectors[row] = vector
        if not np.isfinite(vectors).all():
            raise InputError(f"a vector to search for must be {self.dim} finite numbers")
        return unit(vectors)

    def _named_subwords(self, word: str) -> tuple[list[str], np.ndarray]:
        subwords = self.parts.subwords
        return subwords.named(subwords.word_of(check_text("the word", word)))

    @cached_property
    def _used_rows(self) -> np.ndarray:
        """By row, whether a word has trained it. fastText leaves noise in the other rows."""
        table = self.parts.table
        if self.parts.has_only_trained_rows:
            return np.ones(len(table.matrix), bool)
        used = np.zeros(len(table.matrix), bool)
        for words in self.parts.word_blocks():
            rows = table.rows_of(self.parts.subwords.ids(words).values)
            used[rows[rows != NO_ROW]] = True
        return used

    def _is_trained(self, ids: np.ndarray) -> np.ndarray:
        rows = self.parts.table.rows_of(ids)
        trained = rows != NO_ROW
        if self.parts.tokenizer is not None:
            trained[trained] = self._used_rows[rows[trained]]
            trained &= ids != self.parts.tokenizer.vocab.unk_id
        return trained


def _report_zero(term: str | np.ndarray, *, is_alone: bool, others: int = 0) -> None:
    """Alone, it has no neighbours. Among other terms, the answer would be that of the others."""
    is_word = isinstance(term, str)
    cause = (
        f"{term!r} has no trained subword, so its vector" if is_word else "a vector to search for"
    )
    if not is_alone:
        raise InputError(f"{cause} is zero; check it, or leave it out of the search")
    warn(f"{cause} is zero" + (f", as are those of {others:,} more queries" if others else ""))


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
