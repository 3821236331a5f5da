"""Chooses the WordPiece entries that shorten a corpus most.

Every frequent substring of the words is a candidate. With the words laid end to end, each place
knows its longest match and how many tokens its word needs from there on. So what a candidate saves
or costs, in every word that holds it, is a sum over the places where it occurs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush

import numpy as np

from subword.ragged import Ragged
from subword.tools.piece_table import PieceTable

#: The lengths of the entries that match at a place are bits of a number that a float holds exactly.
_MAX_LENGTH = 48
#: An entry must save this many tokens, and occur twice and once in so many words.
_MIN_SAVING, _RARITY = 2, 100_000
#: One entry can make another worth more, which is seen only when all are scored afresh.
_RESCORINGS = 16
_EXCHANGE_ROUNDS = 4


def choose_pieces(
    table: PieceTable, wanted: int, report: Callable[[int], object]
) -> dict[str, int]:
    """Up to `wanted` entries, best first, each with the tokens that would be lost without it."""
    search = _Search(table)
    step = max(1, wanted // _RESCORINGS)
    while len(search.chosen) < wanted and search.add_best(min(step, wanted - len(search.chosen))):
        report(len(search.chosen))
    # Later entries leave some earlier ones with little to do. Take too many, and drop the weakest.
    for _ in range(_EXCHANGE_ROUNDS):
        search.add_best(step + wanted - len(search.chosen))
        search.drop_weakest(wanted)
    worth = {search.spelling(piece): search.worth(piece) for piece in search.chosen}
    return dict(sorted(worth.items(), key=lambda item: -item[1]))


class _Search:
    def __init__(self, table: PieceTable) -> None:
        self._table = table
        levels = list(_frequent_substrings(table))
        #: For each candidate, the places where it is longer than the vocabulary's own match.
        self._places = Ragged.concatenate(levels)
        self._sizes = np.repeat(
            np.arange(2, 2 + len(levels), dtype=np.int8), list(map(len, levels))
        )
        self._own_longest = table.longest.copy()
        self._matches = np.zeros(len(table.longest), np.int64)
        self.chosen: list[int] = []

    def add_best(self, count: int) -> int:
        """Add up to `count` candidates, and return how many."""
        queue = [
            (-saving, -int(self._sizes[piece]), piece) for piece, saving in self._leaders(count)
        ]
        heapify(queue)
        before = len(self.chosen)
        while queue and len(self.chosen) < before + count:
            _, size, piece = heappop(queue)
            saving = int(self._savings(self._places[piece], -size).sum())
            if saving < _MIN_SAVING:
                continue
            if queue and (-saving, size, piece) > queue[0]:
                heappush(queue, (-saving, size, piece))
            else:
                self.chosen.append(piece)
                self._toggle(piece)
        return len(self.chosen) - before

    def drop_weakest(self, keep: int) -> None:
        queue = sorted((self.worth(piece), piece) for piece in self.chosen)
        while queue and (len(self.chosen) > keep or queue[0][0] < _MIN_SAVING):
            stale, piece = heappop(queue)
            if (worth := self.worth(piece)) > stale:
                heappush(queue, (worth, piece))
            else:
                self.chosen.remove(piece)
                self._toggle(piece)

    def worth(self, piece: int) -> int:
        """How many more tokens the words would need without a chosen piece."""
        table, places, size = self._table, self._places[piece], int(self._sizes[piece])
        places = places[table.longest[places] == size]
        instead = self._longest(places, self._matches[places] ^ 1 << size)
        rest = np.where(instead > 0, 1 + table.rest[places + instead], table.DEAD_END)
        return int((table.visits[places] * (rest - table.rest[places])).sum())

    def spelling(self, piece: int) -> str:
        return self._table.spelling(int(self._places[piece][0]), int(self._sizes[piece]))

    def _leaders(self, count: int) -> Iterator[tuple[int, int]]:
        """The candidates that save most, with plenty to spare, since many overlap."""
        places = self._places
        if not len(places):
            return
        savings = np.zeros(len(places.values), np.int64)
        used = np.flatnonzero((self._table.visits > 0)[places.values])
        savings[used] = self._savings(places.values[used], self._sizes.repeat(places.lengths)[used])
        totals = np.add.reduceat(savings, places.offsets[:-1])
        best = np.argsort(-totals, kind="stable")[: 20 * count + 200]
        yield from zip(best.tolist(), totals[best].tolist(), strict=True)

    def _savings(self, places: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
        table = self._table
        saved = table.rest[places] - 1 - table.rest[places + sizes]
        return np.asarray(table.visits[places] * saved * (sizes > table.longest[places]))

    def _toggle(self, piece: int) -> None:
        places = self._places[piece]
        self._matches[places] ^= 1 << int(self._sizes[piece])
        self._table.set_longest(places, self._longest(places, self._matches[places]))

    def _longest(self, places: np.ndarray, matches: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(self._own_longest[places], np.frexp(matches)[1] - 1))


def _frequent_substrings(table: PieceTable) -> Iterator[Ragged]:
    """For each length from 2 up, a row of places for each substring. One that starts a word is
    another substring than the same letters inside one."""
    threshold = max(2, int(table.counts.sum()) // _RARITY)
    places = np.flatnonzero(table.codes >= 0).astype(np.int32)
    numbers = table.codes[places].astype(np.int64) * 2 + table.is_start[places]
    for size in range(2, _MAX_LENGTH + 1):
        inside = table.codes[places + size - 1] >= 0
        places = places[inside]
        keys = numbers[inside] * table.CODES + table.codes[places + size - 1]
        order = np.argsort(keys, kind="stable")
        places, numbers = places[order], np.cumsum(np.diff(keys[order], prepend=-1) != 0)
        frequent = (np.bincount(numbers, table.counts[table.words[places]]) >= threshold)[numbers]
        places, numbers = places[frequent], numbers[frequent]
        if not len(places):
            return
        longer = table.longest[places] < size
        lengths = np.bincount(numbers[longer])
        yield Ragged.from_lengths(places[longer], lengths[lengths > 0])
