"""The old pieces of an extended tokenizer's new tokens, from which their embeddings can start."""

from subword.errors import InputError
from subword.tokenizers.base import Tokenizer


def new_token_pieces(old: Tokenizer, new: Tokenizer) -> dict[int, list[int]]:
    """For each id that `old.extend` added, the old ids that stand for its text.

    The mean of their rows is a good start for the new token's embedding. A new character has
    its bytes in a model with `byte_fallback`, else the unknown id, or nothing if there is none.

    >>> from subword import ByteBPE
    >>> from subword.corpus.reader import Corpus
    >>> old = ByteBPE.from_merges([("a", "b")])
    >>> new_token_pieces(old, old.extend(Corpus.from_texts(["abc", "abc"]), merges=1))
    {257: [256, 66]}
    """
    size, tokens = len(old.vocab.tokens), new.vocab.tokens
    if type(old) is not type(new) or tokens[:size] != old.vocab.tokens:
        raise InputError("the second tokenizer is not an extension of the first: old ids differ")
    return {id: old_pieces(old, new, id) for id in range(size, len(tokens))}


def old_pieces(old: Tokenizer, new: Tokenizer, id: int, word: str | None = None) -> list[int]:
    """The ids in `old` of a token that `new` learned, or that it was given as `word`."""
    if word is not None and not old.entry_for(word).partial:
        try:
            return old.encode(word)
        except InputError:
            # With no unknown token either, nothing is known about the word.
            return []
    known = range(len(old.vocab.tokens) if word is None else 0)
    return [
        piece
        for part in new.lineage().split(id, known)
        for piece in ([part] if part in known else old.pieces_of(new.vocab.to_tokens(part)))
    ]
