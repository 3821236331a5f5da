"""Chooses the WordPiece entries that shorten a corpus most.

Every frequent substring of the words is a candidate. With the words laid end to end, each place
knows its longest match and how many tokens its word needs from there on. So what a candidate saves
or costs, in every word that holds it, is a sum over the places where it occurs.
"""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush

import numpy as np

from subword.ragged import Ragged
from subword.tokenizers.hooks import LongestMatching

#: The lengths of the entries that match at a place are bits of a number that a float holds exactly.
_MAX_LENGTH = 48
#: An entry must save this many tokens, and occur twice and once in so many words.
_MIN_SAVING, _RARITY = 2, 100_000
#: One entry can make another worth more, which is seen only when all are scored afresh.
_RESCORINGS = 16
_EXCHANGE_ROUNDS = 4


class PieceTable:
    """The words end to end, each followed by a gap. Arrays have an entry for each place."""

    CODES = 0x110000
    #: The cost, in tokens, of coming to a place where nothing matches: the word is then [UNK].
    DEAD_END = 1000

    def __init__(self, matching: LongestMatching, words: Sequence[str], counts: np.ndarray) -> None:
        self._prefix, self._text = matching.prefix, "".join(word + " " for word in words)
        self.counts = counts
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        self._ends = np.cumsum(lengths + 1) - 1
        self._starts = self._ends - lengths
        #: The code point, or -1 in a gap.
        self.codes = np.frombuffer(self._text.encode("utf-32-le"), "<i4").astype(np.int32)
        self.codes[self._ends] = -1
        #: The number of the word.
        self.words = np.repeat(np.arange(len(words), dtype=np.int32), lengths + 1)
        # Without a prefix, one entry serves every position.
        self.is_start = np.zeros(len(self.codes), bool)
        self.is_start[self._starts] = bool(self._prefix)
        #: The length of the longest entry that matches here, or 0.
        self.longest = self._match(matching)
        #: How many tokens the word needs from here on.
        self.rest = np.zeros(len(self.codes), np.int32)
        #: The word's count where one of its tokens starts, and elsewhere 0.
        self.visits = np.zeros(len(self.codes), np.int64)
        self._cut(np.arange(len(words)))

    def spelling(self, place: int, size: int) -> str:
        return ("" if self.is_start[place] else self._prefix) + self._text[place : place + size]

    def set_longest(self, places: np.ndarray, sizes: np.ndarray) -> None:
        changed = places[self.longest[places] != sizes]
        self.longest[places] = sizes
        self._cut(np.unique(self.words[changed]))

    def missing_characters(self) -> dict[int, set[str]]:
        """By word, the one-character entries without which it is [UNK]."""
        missing: dict[int, set[str]] = {}
        places = np.flatnonzero((self.visits > 0) & (self.longest == 0))
        for word, place in zip(self.words[places].tolist(), places.tolist(), strict=True):
            missing.setdefault(word, set()).add(self.spelling(place, 1))
        return missing

    def _cut(self, words: np.ndarray) -> None:
        """Bring `rest` and `visits` up to date, for all the words at once."""
        starts, places = self._starts[words], self._ends[words] - 1
        while len(places):
            sizes = self.longest[places]
            self.rest[places] = np.where(sizes > 0, 1 + self.rest[places + sizes], self.DEAD_END)
            self.visits[places] = 0
            going = places > starts
            starts, places = starts[going], places[going] - 1
        places, counts = self._starts[words], self.counts[words]
        while len(places):
            self.visits[places] = counts
            # It steps over a missing character, to find any others that the word needs.
            places = places + np.maximum(self.longest[places], 1)
            going = self.codes[places] >= 0
            places, counts = places[going], counts[going]

    def _match(self, matching: LongestMatching) -> np.ndarray:
        """Walk a trie of the vocabulary from every place at once."""
        keys, children, is_token = self._trie(matching)
        longest = np.zeros(len(self.codes), np.int32)
        places = np.flatnonzero(self.codes >= 0)
        nodes, size = self.is_start[places].astype(np.int64), 0
        while len(places):
            codes = self.codes[places + size]
            wanted = nodes * self.CODES + codes
            edges = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            found = (keys[edges] == wanted) & (codes >= 0)
            places, nodes, size = places[found], children[edges[found]], size + 1
            longest[places[is_token[nodes]]] = size
        return longest

    def _trie(self, matching: LongestMatching) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sorted edges, the node that each leads to, and which nodes end a token. The root of
        continuations is 0, and that of word starts 1."""
        edges: dict[int, int] = {}
        ends = []
        for token in matching.pieces:
            node = int(not token.startswith(self._prefix))
            for character in token.removeprefix(self._prefix):
                node = edges.setdefault(node * self.CODES + ord(character), len(edges) + 2)
            ends.append(node)
        is_token = np.zeros(len(edges) + 2, bool)
        is_token[ends] = True
        keys = np.fromiter(edges, np.int64, len(edges))
        order = np.argsort(keys)
        return keys[order], order + 2, is_token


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
