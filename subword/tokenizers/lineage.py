"""What a model's tokens are built from: its symbols, and the merges that lead to each token."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from subword._kernels.encoder import Encoder
from subword.corpus.counting import WordCounts
from subword.ragged import Ragged
from subword.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.merging import MergingTokenizer
from subword.tokenizers.wordpiece import WordPiece


class Lineage:
    """A model's merges, by id. In a model without merges, no token is built from another."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        merges = tokenizer._merge_ids.T.tolist() if isinstance(tokenizer, MergingTokenizer) else []
        self._by_pair = {(a, b): (rank, result) for rank, (a, b, result) in enumerate(merges)}
        self._ways: dict[int, list[tuple[int, int]]] = {}
        for pair, (_, result) in self._by_pair.items():
            self._ways.setdefault(result, []).append(pair)

    def is_merged(self, id: int) -> bool:
        return id in self._ways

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


def reserved_ids(tokenizer: Tokenizer) -> set[int]:
    """The special, added and unused tokens, which were not learned from a text."""
    added = (token.id for token in tokenizer._added)
    return {*added, *tokenizer._vocab._slots, *tokenizer._template.ids}


def symbol_ids(tokenizer: Tokenizer, lineage: Lineage) -> set[int]:
    """The bytes, the single characters and the marker: what any word can be spelled with."""
    if isinstance(tokenizer, BPE):
        letters = (id for id, text, _ in tokenizer._pieces() if len(text) <= 1)
        return {*tokenizer._byte_ids(), *(id for id in letters if not lineage.is_merged(id))}
    prefix = tokenizer._prefix if isinstance(tokenizer, WordPiece) else ""
    return {
        id
        for id, token in enumerate(tokenizer._vocab._tokens)
        if token and 1 in (len(token), len(token.removeprefix(prefix)))
    }


def cut_words(tokenizer: Tokenizer, words: WordCounts) -> Ragged:
    """The ids of words that the model's own splitting has made, and so must not see again."""
    encoder = Encoder(Splitting("none").compile(), tokenizer._build_model())
    ends = words.utf8.offsets[1:].tolist()
    return Ragged(*encoder.encode_utf8(words.utf8.values.tobytes(), ends, False, None))


def longest_piece(tokenizer: WordPiece, word: str, start: int) -> tuple[str, int] | None:
    """The token that WordPiece takes at `start`, and where it ends."""
    prefix = tokenizer._prefix if start else ""
    apart = {token.text for token in tokenizer._added if not token.is_piece}
    for end in range(len(word), start, -1):
        token = prefix + word[start:end]
        if token in tokenizer.vocab and token not in apart:
            return token, end
    return None
