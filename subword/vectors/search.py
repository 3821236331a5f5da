"""The words nearest to some directions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

from subword._kernels.skipgram.vector_lookup import keep_best
from subword._util.cached import cached_property
from subword._util.checks import check_int, check_texts
from subword._util.threads import ordered_map, thread_count
from subword.vectors import screening
from subword.vectors.parts import WORD_BLOCK, Parts
from subword.vectors.table import best, blocks, unit

#: How many of the commonest words to search, or which words. None is all that are known.
Among: TypeAlias = int | Iterable[str] | None
Neighbours: TypeAlias = list[tuple[str, float]]
#: Some unit vectors, and for each the words that it was made from.
Batch: TypeAlias = tuple[np.ndarray, Sequence[Sequence[str]]]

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

    def nearest(self, batches: Iterable[Batch], topn: int, among: Among) -> Iterator[Neighbours]:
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
        remaining = iter(batches)
        if (first := next(remaining, None)) is None:
            return
        screen = self._screen_for(units, len(first[0]), keep=not isinstance(among, Iterable))

        def search(batch: Batch) -> tuple[np.ndarray, list[set[int]], np.ndarray, np.ndarray]:
            queries, terms = batch
            asked = [{place for word in each for place in same_as(word)} for each in terms]
            return queries, asked, *_best(queries, units, topn + max(map(len, asked)), screen)

        # Without a screen the work is NumPy's product, which has threads of its own.
        is_shared = screen is not None and len(first[0]) == QUERY_BLOCK
        searched = ordered_map(
            search, chain([first], remaining), thread_count(None) if is_shared else 1
        )
        for queries, asked, found, scores in searched:
            rows = zip(found.tolist(), scores.clip(-1, 1).tolist(), strict=True)
            for row, left_out, is_query in zip(
                rows, asked, np.count_nonzero(queries, axis=1), strict=True
            ):
                pairs = zip(*row, strict=True) if is_query else ()
                yield [(words[i], score) for i, score in pairs if i not in left_out][:topn]

    def _screen_for(self, units: np.ndarray, queries: int, keep: bool) -> screening.Screen | None:
        if keep and self._screen is not None and len(self._screen.units) == len(units):
            return self._screen
        is_many = queries >= _SCREENED_QUERIES and len(units) > _TILE_WORDS
        if not (is_many and screening.is_possible(self._parts.dim)):
            return None
        screen = screening.Screen(units)
        if keep:
            self._screen = screen
        return screen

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
