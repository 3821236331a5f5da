"""Byte-pair encoding over UTF-8 bytes, as in GPT-2: any text comes back exactly."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from subword._kernels import alphabet as kernel
from subword._kernels.merge_model import MergeOrder
from subword._kernels.merge_ranks import MergeRanks
from subword._kernels.model import Model
from subword._kernels.symbols import Alphabet
from subword._kernels.token_lists import edge_characters
from subword._kernels.word_table import WordTable
from subword._progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError, SettingError
from subword.ragged import Ragged
from subword.split_patterns import check_covers
from subword.splitting import Splitting
from subword.tokenizers.decoding import Decoder, StreamDecoder, as_rows
from subword.tokenizers.learning import Draft
from subword.tokenizers.merging import MergingTokenizer, as_pairs
from subword.tokenizers.options import ByteBPEOptions
from subword.tokenizers.spelling import BYTE_CHARACTERS, unspell_bytes
from subword.vocab import Vocab


class ByteBPE(MergingTokenizer):
    """The alphabet is the 256 bytes, written as GPT-2 writes them: a space is `Ġ`.

    >>> tok = ByteBPE.train_from_iterator(["the cat and the hat"], merges=2)
    >>> tok.tokenize("at the")
    ['a', 't', 'Ġ', 'the']

    Training options:
        vocab_size or merges: the number of tokens in all, or of merges (8,000 by default).
        pattern="gpt2": how text is split first; or "cl100k", "o200k" or a regular expression.
        tie_break="first-seen": among equal counts the pair met first; or "lowest-id".
        min_frequency=2: a rarer pair is never merged.
        special_tokens=(), unused=0: the first ids, and the slots after them.
        on_merge: a function that is shown each merge as it is made.
    """

    _kind = "byte-bpe"
    _options = ByteBPEOptions
    _space_before_word = " "

    def __init__(
        self,
        vocab: Vocab,
        merges: Iterable[Sequence[str]],
        *,
        splitting: Splitting | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(vocab, merges, splitting=splitting or Splitting("gpt2"), **shared)

    @classmethod
    def from_merges(cls, merges: Iterable[Sequence[str]], **options: Any) -> Self:
        """A model with these merges, which are written in GPT-2's characters."""
        settings, pairs = ByteBPEOptions(**options), as_pairs(merges)
        if settings.vocab_size is not None:
            raise SettingError("from_merges takes no vocab_size: the merges fix the size")
        draft = Draft(settings)
        for character in BYTE_CHARACTERS.values():
            draft.add(character)
        for left, right in pairs:
            if draft.is_reserved(left + right):
                raise InputError(f"can't merge {left!r} and {right!r}: they spell a reserved token")
            if left + right not in draft:
                draft.add(left + right)
        return cls(draft.to_vocab(), pairs, splitting=settings.splitting())

    def decode_bytes(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> bytes:
        """The exact bytes, even where the ids stop in the middle of a character."""
        return self._decoder.to_bytes(as_rows([ids]), skip_special_tokens)[0]

    def stream_decoder(self, *, skip_special_tokens: bool = False) -> StreamDecoder:
        """A decoder for ids that arrive one by one, which never gives half of a character.

        >>> tok = ByteBPE.from_merges([])
        >>> stream = tok.stream_decoder()
        >>> [stream.feed(id) for id in tok.encode("né")]
        ['n', '', 'é']
        """
        return StreamDecoder(partial(self.decode_bytes, skip_special_tokens=skip_special_tokens))

    @classmethod
    def _learn(cls, counts: WordCounts, options: ByteBPEOptions, progress: Progress) -> Self:
        words = counts.utf8
        if not any(bytes(words[row]).decode().strip() for row in range(len(words))):
            raise InputError("the corpus has no words: it is empty or blank; give it some text")
        for pattern in counts.splitting.patterns:
            check_covers(pattern, counts.words)
        seen = kernel.count_bytes(words.values, words.offsets, counts.counts)
        draft, ids = Draft(options), np.empty(256, np.int32)
        for byte, character in BYTE_CHARACTERS.items():
            ids[byte] = draft.add(character, seen[byte])
        merges = draft.learn(
            Ragged(ids[words.values], words.offsets), counts.counts, operator.add, progress
        )
        return cls(draft.to_vocab(), merges, splitting=options.splitting())

    def _build_model(self) -> Model:
        ids = [self._vocab._ids.get(BYTE_CHARACTERS[byte], -1) for byte in range(256)]
        alphabet = Alphabet(byte_ids=ids, byte_level=True, **self._unknown_policy())
        whole: dict[bytes, int] = {}
        if self._ignore_merges:
            apart = {
                *self._vocab._slots,
                *(t.id for t in self._added if t.special or not t.is_piece),
            }
            spelled = enumerate(self._token_bytes())
            whole = {piece: id for id, piece in spelled if piece and id not in apart}
        words = WordTable.of(list(whole), whole.values())
        joinable = b"" if -1 in ids else self._joinable_bytes()
        ranks = MergeRanks(*self._merge_ids)
        return MergeOrder(ranks, alphabet, words, self._ignore_merges, joinable)

    def _joinable_bytes(self) -> bytes:
        """By one byte and then another, whether they meet in some merge."""
        # A character that spells no byte counts as byte 256.
        codes = list(map(ord, BYTE_CHARACTERS.values()))
        byte_of = np.full(max(codes) + 2, 256, np.int16)
        byte_of[codes] = list(BYTE_CHARACTERS)
        firsts, lasts = byte_of.take(edge_characters(self._vocab._tokens), mode="clip")
        joinable = np.zeros((257, 257), bool)
        joinable[lasts[self._merge_ids[0]], firsts[self._merge_ids[1]]] = True
        return joinable[:256, :256].tobytes()

    def _token_bytes(self) -> list[bytes | None]:
        """By id, the bytes that a token stands for. An added token is plain text, not spelled."""
        pieces = [
            None if token is None else unspell_bytes(token) or token.encode()
            for token in self._vocab._tokens
        ]
        for token in self._added:
            pieces[token.id] = token.text.encode()
        return pieces

    def _build_decoder(self) -> Decoder:
        return Decoder(self._vocab, self._token_bytes())
