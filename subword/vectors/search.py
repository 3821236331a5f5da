"""The words nearest to some directions."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from subword._kernels.skipgram.vector_lookup import keep_best
from subword._util.cached import cached_property
from subword._util.checks import check_int, check_texts
from subword.vectors import screening
from subword.vectors.parts import WORD_BLOCK, Parts
from subword.vectors.table import best, blocks, unit

#: How many of the commonest words to search, or which words. None is all that are known.
Among: TypeAlias = int | Iterable[str] | None
Neighbours: TypeAlias = list[tuple[str, float]]

#: Queries and words are scored in tiles of these sides, which stay in the processor's cache.
QUERY_BLOCK, _TILE_WORDS = 512, 1024
# `keep_best` sorts by insertion, which is slow for more.
_MAX_KEPT = 256
# Fewer queries than this would not repay the making of a Screen.
_SCREENED_QUERIES = 256


class Search:
    """Holds what the first search works out for the next."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._units = parts, np.empty((0, parts.dim), np.float32)
        self._screen: screening.Screen | None = None

    def commonest_unit_vectors(self, count: int | None) -> np.ndarray:
        parts, units = self._parts, self._units
        known = len(parts.vocab)
        count = known if count is None else min(check_int("among", count, minimum=1), known)
        if len(units) < count:
            units = np.empty((count, parts.dim), np.float32)
            for block in blocks(count, WORD_BLOCK):
                units[block] = unit(parts.compose(parts.subwords.words_in(block)))
            self._units = units
        return units[:count]

    def nearest(
        self, batches: Iterable[tuple[np.ndarray, Sequence[Sequence[str]]]], topn: int, among: Among
    ) -> Iterator[Neighbours]:
        """A batch is some unit vectors, and for each the words that it was made from."""
        subwords = self._parts.subwords
        if isinstance(among, Iterable):
            words: Sequence[str] = list(dict.fromkeys(check_texts("among", among)))
            units = unit(self._parts.vectors_of(words))
            has_vector = units.any(axis=1)
            words, units = [words[int(i)] for i in np.flatnonzero(has_vector)], units[has_vector]
            places: dict[str, list[int]] = {}
            for place, word in enumerate(words):
                places.setdefault(subwords.identity(word), []).append(place)

            def same_as(word: str) -> list[int]:
                return places.get(subwords.identity(word), [])
        else:
            units, same_as = self.commonest_unit_vectors(among), self._ids_like
            words = subwords.words_in(slice(None))
        is_commonest = not isinstance(among, Iterable)
        screen = self._screen
        if not is_commonest or (screen is not None and len(screen.units) != len(units)):
            screen = None
        for queries, terms in batches:
            is_many = len(queries) >= _SCREENED_QUERIES and len(units) > _TILE_WORDS
            if screen is None and is_many and screening.is_possible(self._parts.dim):
                screen = screening.Screen(units)
                self._screen = screen if is_commonest else self._screen
            asked = [{place for word in each for place in same_as(word)} for each in terms]
            found, scores = _best(queries, units, topn + max(map(len, asked)), screen)
            rows = zip(found.tolist(), scores.clip(-1, 1).tolist(), strict=True)
            for row, left_out, is_query in zip(
                rows, asked, np.count_nonzero(queries, axis=1), strict=True
            ):
                pairs = zip(*row, strict=True) if is_query else ()
                yield [(words[i], score) for i, score in pairs if i not in left_out][:topn]

    def _ids_like(self, word: str) -> list[int]:
        subwords = self._parts.subwords
        name = subwords.identity(word)
        own = subwords.vocab.get(name)
        return [*self._recased.get(name, ()), *(() if own is None else (own,))]

    @cached_property
    def _recased(self) -> dict[str, list[int]]:
        """The ids of the words with capitals, by their lower case."""
        found: dict[str, list[int]] = {}
        for id, word in enumerate(self._parts.vocab if self._parts.subwords.joins_cases else ()):
            if word != (lower := word.lower()):
                found.setdefault(lower, []).append(id)
        return found


def _best(
    queries: np.ndarray, units: np.ndarray, count: int, screen: screening.Screen | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the places of its `count` highest cosines, and those."""
    count = min(count, len(units))
    places = np.zeros((len(queries), count), np.int64)
    scores = np.full(places.shape, -np.inf, np.float32)
    if len(queries) == 1 or not 0 < count <= _MAX_KEPT:
        for row, query in enumerate(queries):
            cosines = units @ query
            places[row] = best(cosines, count)
            scores[row] = cosines[places[row]]
    elif screen is not None:
        screen.keep_best(queries, scores, places)
    else:
        for tile in blocks(len(units), _TILE_WORDS):
            keep_best(queries @ units[tile].T, tile.start, scores, places)
    return places, scores
