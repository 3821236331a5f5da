"""How a tokenizer differs from its model's own: which row each id keeps, and what is new."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from subword._util.cached import cached_property
from subword.errors import InputError
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.decoder import as_rows
from subword.torch.rows.passages import NewToken


@dataclass(frozen=True)
class Changes:
    old: Tokenizer
    new: Tokenizer
    #: For each id, the old id whose row it keeps, or -1.
    sources: np.ndarray
    #: By id, the tokens that need a row.
    tokens: dict[int, NewToken]

    @cached_property
    def is_smaller(self) -> bool:
        """Whether it was pruned or truncated."""
        there = {*self.sources.tolist(), *self.old.vocab.slots}.difference(self.gaps)
        return any(token and id not in there for id, token in enumerate(self.old.vocab.tokens))

    @cached_property
    def gaps(self) -> list[int]:
        """The ids whose tokens are gone, though their rows must stay for later ids to."""
        pairs = enumerate(zip(self.old.vocab.tokens, self.new.vocab.tokens, strict=False))
        return [id for id, (before, after) in pairs if after is None and before is not None]


def compare(old: Tokenizer, new: Tokenizer) -> Changes:
    """`new` comes from `old` by `add_words`, `release_words`, `extend`, `prune` or `truncate`."""
    before, slots = old.vocab.tokens, new.vocab.slots
    old_slots = {number: id for id, number in old.vocab.slots.items()}
    released = set(new.vocab.unused_ids)

    def source(id: int, token: str | None) -> int:
        if id < len(before) and token in (before[id], None):
            return id
        if id in released:
            return old_slots.get(slots[id], -1)
        return old.vocab.ids.get(token or "", -1)

    sources = [source(id, token) for id, token in enumerate(new.vocab.tokens)]
    learned = [len(before) + id if s < 0 else s for id, s in enumerate(sources) if id not in slots]
    in_order = all(first < second for first, second in pairwise(learned))
    symbols = old.symbol_ids() - old.vocab.slots.keys()
    if type(old) is not type(new) or not in_order or not symbols <= set(sources):
        raise InputError(
            "this tokenizer is not made from the model's own, so the weights would not fit; load "
            "it from that model, and then add words, extend, prune or truncate"
        )
    kept = {id: source for id, source in enumerate(sources) if source >= 0}
    found = {token.id: token.text for token in new.added}
    ids = [id for id, source in enumerate(sources) if source < 0]
    tokens = {
        id: _describe(old, new, id, kept, found.get(id), spaced)
        for id, spaced in zip(ids, stands_apart(new, ids), strict=True)
    }
    return Changes(old, new, np.array(sources), tokens)


def stands_apart(tok: Tokenizer, ids: Sequence[int]) -> list[bool]:
    """Whether a space parts each token from a copy of itself, as it does a word and no piece."""
    column = np.array(ids, np.int64)[:, None]
    once, twice = (tok.decoder.to_bytes(as_rows(column.repeat(n, 1)), False) for n in (1, 2))
    return [both[len(one) :].startswith(b" ") for one, both in zip(once, twice, strict=True)]


def new_token_pieces(old: Tokenizer, new: Tokenizer) -> dict[int, list[int]]:
    """For each id that `old.extend` added, the old ids that stand for its text.

    A new character has its bytes in a model with `byte_fallback`, else the unknown id, or nothing
    if there is none.

    >>> from subword import ByteBPE
    >>> from subword.corpus.reader import Corpus
    >>> old = ByteBPE.from_merges([("a", "b")])
    >>> new_token_pieces(old, old.extend(Corpus.from_texts(["abc", "abc"]), merges=1))
    {257: [256, 66]}
    """
    size, tokens = len(old.vocab.tokens), new.vocab.tokens
    if type(old) is not type(new) or tokens[:size] != old.vocab.tokens:
        raise InputError("the second tokenizer is not an extension of the first: old ids differ")
    kept = {id: id for id in range(size)}
    return {id: _parts(old, new, id, kept) for id in range(size, len(tokens))}


def _parts(old: Tokenizer, new: Tokenizer, id: int, kept: Mapping[int, int]) -> list[int]:
    return [
        piece
        for part in new.lineage().split(id, kept)
        for piece in ([kept[part]] if part in kept else old.pieces_of(new.vocab.to_tokens(part)))
    ]


def _describe(
    old: Tokenizer,
    new: Tokenizer,
    id: int,
    kept: Mapping[int, int],
    found: str | None,
    spaced: bool,
) -> NewToken:
    """A token that is a text by itself has the pieces of that text. `found` is an added token's."""
    text, unknown = found or new.decode([id]), old.vocab.unk_id
    is_text = found is not None or _ids_of(new, text) == [id]
    pieces = _ids_of(old, text) if is_text else []
    if pieces in ([], [unknown]):
        # A word that is unknown for one character's sake has others that tell something.
        parts = _parts(old, new, id, kept)
        has_teacher = not is_text and bool(parts) and unknown not in parts
        return NewToken(parts, has_teacher, False, None)
    with_space = None
    if found is not None and len(_ids_of(new, f" {text}")) == 2:
        with_space = _ids_of(old, f" {text}")
    return NewToken(pieces, unknown not in pieces, not spaced, with_space)


def _ids_of(tok: Tokenizer, text: str) -> list[int]:
    try:
        return tok.encode(text)
    except InputError:
        # It has a character that the model lacks, and the model has no unknown token.
        return []
