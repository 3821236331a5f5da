"""The old pieces of an extended tokenizer's new tokens, from which their embeddings can start."""

from collections.abc import Iterator

from subword.errors import InputError
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.lineage import Lineage, longest_piece
from subword.tokenizers.wordpiece import WordPiece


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
    size, tokens = len(old.vocab._tokens), new.vocab._tokens
    if type(old) is not type(new) or tokens[:size] != old.vocab._tokens:
        raise InputError("the second tokenizer is not an extension of the first: old ids differ")
    unknown = [] if old.vocab.unk_id is None else [old.vocab.unk_id]
    lineage = Lineage(new)

    def in_old_ids(id: int) -> list[int]:
        if id < size:
            return [id]
        if isinstance(old, WordPiece):
            return list(_matches(old, new.vocab.to_tokens(id)))
        if isinstance(old, BPE) and (byte_ids := old._byte_ids()):
            text, _ = old._spelling.read(new.vocab.to_tokens(id))
            return [byte_ids[byte] for byte in text.encode()]
        return unknown

    return {
        id: [piece for part in lineage.split(id, range(size)) for piece in in_old_ids(part)]
        for id in range(size, len(tokens))
    }


def _matches(tokenizer: WordPiece, token: str) -> Iterator[int]:
    """A token's text in a model's pieces, with the unknown id for each character that it lacks."""
    prefix = tokenizer._prefix
    start = len(prefix) if token.startswith(prefix) and token != prefix else 0
    while start < len(token):
        found = longest_piece(tokenizer, token, start)
        piece, start = found or (str(tokenizer.vocab._unk_token), start + 1)
        yield tokenizer.vocab[piece]
