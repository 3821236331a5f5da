"""Encodes a corpus a chunk at a time, with a row for each line of a plain file or each record."""

from collections.abc import Iterator
from typing import Any

from subword.corpus.reader import Chunk, Corpus
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer


def chunks_for(
    tokenizer: Tokenizer, corpus: Corpus, size: int, *, promptly: bool = False, **options: Any
) -> Iterator[Chunk]:
    """Chunks in which a long line is cut up, unless that could change its ids under `options`."""
    splitting = tokenizer._splitting
    findable = [t for t in tokenizer._added if options.get("allow_special") or not t.special]
    whole_lines = bool(
        options.get("add_special_tokens")
        or options.get("dropout")
        # These may run on across a space.
        or splitting.patterns
        or splitting.rule == "none"
        or any(token.rstrip or token.text.split() != [token.text] for token in findable)
    )
    return corpus._chunks(size, whole_lines, by_line=True, promptly=promptly)


def encode_rows(tokenizer: Tokenizer, chunk: Chunk, **options: Any) -> Ragged:
    """The ids of `chunk.texts()`."""
    return tokenizer._encode_lines(chunk, by_line=chunk.is_plain, **options)
