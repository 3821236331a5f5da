"""What a model's tokens are built from: the merges that lead to each."""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise


class Lineage:
    """A model's merges, by id. In a model without merges, no token is built from another."""

    def __init__(self, merges: Sequence[Sequence[int]]) -> None:
        """Each is a left id, a right id and their result."""
        self.merges = merges
        self._by_pair = {(a, b): (rank, result) for rank, (a, b, result) in enumerate(merges)}
        self._ways: dict[int, list[tuple[int, int]]] = {}
        for pair, (_, result) in self._by_pair.items():
            self._ways.setdefault(result, []).append(pair)

    def replay(self, symbols: Sequence[int]) -> Iterator[tuple[int, int, list[int]]]:
        """For each merge that encoding makes: its rank, its place, and the symbols after it."""
        word, by_pair = list(symbols), self._by_pair
        while found := [
            (by_pair[pair][0], place, by_pair[pair][1])
            for place, pair in enumerate(pairwise(word))
            if pair in by_pair
        ]:
            rank, place, result = min(found)
            word = [*word[:place], result, *word[place + 2 :]]
            yield rank, place, word

    def split(self, id: int, whole: Container[int] = ()) -> list[int]:
        """Undo a token's merges, down to symbols or to the tokens in `whole`."""
        pieces, pending = [], [id]
        while pending:
            token = pending.pop()
            if token in whole or token not in self._ways:
                pieces.append(token)
            else:
                pending += reversed(self._ways[token][0])
        return pieces

    def missing_for(self, id: int, kept: Container[int]) -> set[int]:
        """A token and all that encoding builds it from, less those that are `kept` with theirs."""
        missing, pending = set(), [id]
        while pending:
            token = pending.pop()
            if token not in kept and token not in missing:
                missing.add(token)
                pending += self._parts(token)
        return missing

    def _parts(self, id: int) -> list[int]:
        ways = self._ways.get(id, [])
        if len(ways) > 1:
            # Some published models list every way to join a token. Encoding takes only one.
            symbols = self.split(id)
            states = [symbols, *(word for _, _, word in self.replay(symbols))]
            if states[-1] == [id]:
                return states[-2]
        return [part for way in ways for part in way]
