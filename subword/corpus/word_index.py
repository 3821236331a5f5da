"""Text to the numbers of its whole words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from subword._checks import check_texts
from subword._kernels.encoder import Encoder
from subword._kernels.word_models import WordLookup
from subword._kernels.word_table import WordTable
from subword.corpus.encoding import encode_chunk
from subword.ragged import Ragged
from subword.splitting import Splitting

if TYPE_CHECKING:
    from subword.corpus.reader import Chunk


class WordIndex:
    """Gives each word of a text its position in `words`, or -1. Threads may share one.

    >>> WordIndex(["b", "a"], Splitting()).encode_lines(b"a b\\nc").tolist()
    [[1, 0], [-1]]
    """

    def __init__(self, words: Iterable[str], splitting: Splitting) -> None:
        self.splitting, words = splitting, check_texts("words", words)
        table = WordTable.of(words, range(len(words)))
        self._encoder = Encoder(splitting.compile(), WordLookup(table))

    def encode_lines(self, chunk: bytes | Chunk) -> Ragged:
        return encode_chunk(self._encoder, chunk)
