"""How WordPiece cuts each of a corpus's distinct words, in arrays that are cheap to update."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from subword.tokenizers.hooks import LongestMatching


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
