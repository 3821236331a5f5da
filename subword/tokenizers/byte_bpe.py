"""Byte-pair encoding over UTF-8 bytes, as in GPT-2: any text comes back exactly."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from subword._kernels.merge_training import alphabet as kernel
from subword._kernels.models.merge_model import MergeOrder
from subword._kernels.models.merge_ranks import MergeRanks
from subword._kernels.models.model import Model
from subword._kernels.models.symbols import Alphabet
from subword._kernels.tables.word_table import WordTable
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError
from subword.ragged import Ragged
from subword.text.split_patterns import check_covers
from subword.text.splitting import Splitting
from subword.tokenizers.decoder import Decoder, StreamDecoder, as_rows
from subword.tokenizers.hooks import (
    WHOLE_WORD,
    Entry,
    normal_word,
)
from subword.tokenizers.merges import MergingTokenizer, as_pairs
from subword.tokenizers.spelling import BYTE_CHARACTERS, spell_bytes, unspell_bytes
from subword.tokenizers.training.draft import Draft
from subword.tokenizers.training.options import MergeOptions


@dataclass(frozen=True, kw_only=True)
class ByteBPEOptions(MergeOptions):
    pattern: str = "gpt2"

    def splitting(self) -> Splitting:
        return Splitting.by_pattern(self.pattern)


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

    kind = "byte-bpe"
    training_options = ByteBPEOptions
    keeps_whitespace = True

    @classmethod
    def from_merges(cls, merges: Iterable[Sequence[str]], **options: Any) -> Self:
        """A model with these merges, which are written in GPT-2's characters."""
        settings, pairs = ByteBPEOptions(**options), as_pairs(merges)
        draft = Draft.new(settings)
        for character in BYTE_CHARACTERS.values():
            draft.add(character)
        draft.replay(pairs, operator.add)
        return cls(draft.to_vocab(), pairs, splitting=settings.splitting())

    def decode_bytes(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> bytes:
        """The exact bytes, even where the ids stop in the middle of a character."""
        return self.decoder.to_bytes(as_rows([ids]), skip_special_tokens)[0]

    def stream_decoder(self, *, skip_special_tokens: bool = False) -> StreamDecoder:
        """A decoder for ids that arrive one by one, which never gives half of a character.

        >>> tok = ByteBPE.from_merges([])
        >>> stream = tok.stream_decoder()
        >>> [stream.feed(id) for id in tok.encode("né")]
        ['n', '', 'é']
        """
        return StreamDecoder(partial(self.decode_bytes, skip_special_tokens=skip_special_tokens))

    @classmethod
    def learn(cls, counts: WordCounts, options: ByteBPEOptions, progress: Progress) -> Self:
        words = counts.utf8
        for pattern in counts.splitting.patterns:
            check_covers(pattern, counts.words)
        seen = kernel.count_bytes(words.values, words.offsets, counts.counts)
        draft, ids = Draft.new(options), np.empty(256, np.int32)
        for byte, character in BYTE_CHARACTERS.items():
            ids[byte] = draft.add(character, seen[byte])
        merges = draft.learn(
            Ragged(ids[words.values], words.offsets), counts.counts, operator.add, progress
        )
        return cls(draft.to_vocab(), merges, splitting=options.splitting())

    def build_model(self) -> Model:
        ids = [self.vocab.ids.get(BYTE_CHARACTERS[byte], -1) for byte in range(256)]
        alphabet = Alphabet(byte_ids=ids, byte_level=True, **self.unknown_policy)
        whole: dict[bytes, int] = {}
        if self.ignores_merges:
            apart = {
                *self.vocab.slots,
                *(t.id for t in self.added if t.special or not t.is_piece),
            }
            spelled = enumerate(self._token_bytes())
            whole = {piece: id for id, piece in spelled if piece and id not in apart}
        words = WordTable.of(list(whole), whole.values())
        joinable = b"" if -1 in ids else self._joinable_bytes()
        ranks = MergeRanks(*self.merge_ids)
        return MergeOrder(ranks, alphabet, words, self.ignores_merges, joinable)

    def _joinable_bytes(self) -> bytes:
        """By one byte and then another, whether they meet in some merge."""
        # A character that spells no byte counts as byte 256.
        codes = list(map(ord, BYTE_CHARACTERS.values()))
        byte_of = np.full(max(codes) + 2, 256, np.int16)
        byte_of[codes] = list(BYTE_CHARACTERS)
        tokens: Any = self.vocab.tokens
        if self.vocab.gaps or "" in self.vocab:
            tokens = [token or "\0" for token in tokens]
        letters = np.frombuffer("".join(tokens).encode("utf-32-le"), "<u4")
        ends = np.fromiter(map(len, tokens), np.int64, len(tokens)).cumsum()
        firsts, lasts = byte_of.take(letters.take([np.append(0, ends[:-1]), ends - 1]), mode="clip")
        joinable = np.zeros((257, 257), bool)
        joinable[lasts[self.merge_ids[0]], firsts[self.merge_ids[1]]] = True
        return joinable[:256, :256].tobytes()

    def _token_bytes(self) -> list[bytes | None]:
        """By id, the bytes that a token stands for. An added token is plain text, not spelled."""
        pieces = [
            None if token is None else unspell_bytes(token) or token.encode()
            for token in self.vocab.tokens
        ]
        for token in self.added:
            pieces[token.id] = token.text.encode()
        return pieces

    def build_decoder(self) -> Decoder:
        return Decoder(self.vocab, self._token_bytes())

    @property
    def join(self) -> Callable[[str, str], str]:
        return operator.add

    def entry_for(self, word: str) -> Entry:
        normal_word(self.splitting, word)
        if word != word.strip():
            raise InputError(
                f"{word!r} has whitespace at an end, and would not be found after another word; "
                "add it without"
            )
        text = self.splitting.normalize(word)
        return Entry(text, spell_bytes(text.encode()), WHOLE_WORD)

    def word_typed_as(self, token: str) -> str:
        return token.removeprefix(spell_bytes(b" "))

    def symbol_ids(self) -> set[int]:
        return {id for id, token in enumerate(self.vocab.tokens) if token and len(token) == 1}

    def pieces_of(self, token: str) -> list[int]:
        return [] if self.vocab.unk_id is None else [self.vocab.unk_id]

    def symbols_of(self, words: WordCounts) -> Iterator[tuple[str, int]]:
        seen = kernel.count_bytes(words.utf8.values, words.utf8.offsets, words.counts).tolist()
        return ((name, seen[byte]) for byte, name in BYTE_CHARACTERS.items() if seen[byte])
