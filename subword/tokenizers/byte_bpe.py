"""Byte-pair encoding over UTF-8 bytes, as in GPT-2: any text comes back exactly."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from subword._kernels.base.token_lists import last_places
from subword._kernels.merge_training import alphabet as kernel
from subword._kernels.models.merge_lists import outer_characters
from subword._kernels.models.merge_model import MergeOrder
from subword._kernels.models.merge_ranks import MergeRanks
from subword._kernels.models.model import Model
from subword._kernels.models.symbols import Alphabet
from subword._kernels.tables.word_table import WordTable
from subword._util.checks import check_int
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError, SettingError
from subword.ragged import Ragged
from subword.text.normalizing import steps_for
from subword.text.split_patterns import check_covers
from subword.text.splitting import Splitting
from subword.text.template import Template, tokens_around
from subword.tokenizers.decoder import Decoder, StreamDecoder, as_rows
from subword.tokenizers.hooks import (
    Entry,
    as_found,
    needs_border,
    normal_word,
)
from subword.tokenizers.merges import MergingTokenizer, as_pairs
from subword.tokenizers.spelling import BYTE_CHARACTERS, spell_bytes, unspell_bytes
from subword.tokenizers.state import derived
from subword.tokenizers.training.draft import Draft
from subword.tokenizers.training.options import MergeOptions
from subword.vocab import Vocab, is_slot_name


@dataclass(frozen=True, kw_only=True)
class ByteBPEOptions(MergeOptions):
    pattern: str = "gpt2"
    normalization: str | None = None
    max_token_length: int | None = None
    template: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_token_length is not None:
            check_int("max_token_length", self.max_token_length, minimum=1)
        if self.template is not None:
            tokens_around(self.template, self.special_tokens)

    def splitting(self) -> Splitting:
        return replace(Splitting.by_pattern(self.pattern), normalizer=steps_for(self.normalization))

    def shared(self, vocab: Vocab) -> dict[str, Any]:
        """The constructor's arguments that these options settle."""
        template = None if self.template is None else Template.from_text(self.template, vocab)
        return {"splitting": self.splitting(), "template": template}


class ByteBPE(MergingTokenizer):
    """The alphabet is the 256 bytes, written as GPT-2 writes them: a space is `Ġ`.

    >>> tok = ByteBPE.train_from_iterator(["the cat and the hat"], merges=2)
    >>> tok.tokenize("at the")
    ['a', 't', 'Ġ', 'the']

    Training options:
        vocab_size or merges: the number of tokens in all, or of merges (8,000 by default).
        pattern="gpt2": how text is split first; or "cl100k", "o200k", "llama3", "qwen2" or a
            regular expression.
        normalization=None: with "NFC" or "NFKC", text comes back in that form.
        max_token_length=None: the most bytes that a learned token may have.
        template=None: what `add_special_tokens` puts around a text, such as "<s> $A </s>".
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
        if settings.max_token_length is not None:
            raise SettingError("from_merges takes no max_token_length: the merges fix the tokens")
        draft = Draft.new(settings)
        for character in BYTE_CHARACTERS.values():
            draft.add(character)
        draft.replay(pairs, operator.add)
        vocab = draft.to_vocab()
        return cls(vocab, pairs, **settings.shared(vocab))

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
    def learn(
        cls, counts: WordCounts, options: ByteBPEOptions, threads: int, progress: Progress
    ) -> Self:
        words = counts.utf8
        for pattern in counts.splitting.patterns:
            check_covers(pattern, counts.words)
        seen = kernel.count_bytes(words.values, words.offsets, counts.counts)
        draft, ids = Draft.new(options), np.empty(256, np.int32)
        for byte, character in BYTE_CHARACTERS.items():
            ids[byte] = draft.add(character, seen[byte])
        symbols, longest = Ragged(ids.take(words.values), words.offsets), options.max_token_length
        merges = draft.learn(
            symbols, counts.counts, operator.add, threads, progress, longest=longest
        )
        vocab = draft.to_vocab()
        return cls(vocab, merges, **options.shared(vocab))

    def build_model(self) -> Model:
        places = last_places(self.vocab.tokens, set(BYTE_CHARACTERS.values()))
        ids = [places.get(BYTE_CHARACTERS[byte], -1) for byte in range(256)]
        alphabet = Alphabet(byte_ids=ids, byte_level=True, **self.unknown_policy)
        whole: dict[bytes, int] = {}
        if self.ignores_merges:
            apart = {
                *self.vocab.slots,
                *(t.id for t in self.added if t.special or not t.is_piece),
            }
            spelled = enumerate(self._token_bytes())
            whole = {piece: id for id, piece in spelled if piece and id not in apart}
        if self._entries:
            # As in Hugging Face, the other words in slots are then looked up too.
            found = [t.id for t in self.added if t.is_piece and not t.special and t.text.isascii()]
            for id in (*self._entries, *(id for id in found if id in self.vocab.slots)):
                whole[unspell_bytes(self.vocab.to_tokens(id)) or b""] = id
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
        firsts, lasts = byte_of.take(outer_characters(self.vocab.tokens), mode="clip")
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
        forms = [spell_bytes(text.encode()), spell_bytes(f" {text}".encode())]
        split = replace(self.splitting, prefix_space=False).words
        is_plain = needs_border(text) and all(split(form) == [form] for form in (text, f" {text}"))
        if not (is_plain and self._takes_entries):
            return Entry(text, forms[0], as_found(text))
        token, twin = reversed(forms) if self.splitting.prefix_space else forms
        return Entry(text, token, twin=twin)

    @derived
    def _entries(self) -> list[int]:
        """The slots whose words are looked up whole, before any merge, and not searched for."""
        found, tokens = {token.id for token in self.added}, self.vocab.tokens
        slots = (id for id in self.vocab.slots if id not in found)
        return [id for id in slots if (token := tokens[id]) and not is_slot_name(token)]

    @derived
    def _takes_entries(self) -> bool:
        """Hugging Face looks up every word whole or none, so that must change no other word."""
        if self.state.carried.get("decoding"):
            # It needs its own class in transformers, which never looks words up.
            return False
        if self.ignores_merges or self._entries:
            return True
        reserved = self.reserved_ids
        spelled = (token for id, token in enumerate(self.vocab.tokens) if id not in reserved)
        texts = list(filter(None, map(_text_of, filter(None, spelled))))
        rows = self.replace(splitting=Splitting("none")).encode_batch(texts)
        unreached = (texts[row] for row in np.flatnonzero(rows.lengths != 1))
        return not any(self.splitting.words(text) == [text] for text in unreached)

    def word_typed_as(self, token: str) -> str:
        word = (_text_of(token) or "").removeprefix(" ")
        # Someone who types `čaj` does not mean GPT-2's spelling of a control character.
        return word if word and word.isprintable() else token.removeprefix("Ġ")

    def symbol_ids(self) -> set[int]:
        return {id for id, token in enumerate(self.vocab.tokens) if token and len(token) == 1}

    def pieces_of(self, token: str) -> list[int]:
        return [] if self.vocab.unk_id is None else [self.vocab.unk_id]

    def symbols_of(self, words: WordCounts) -> Iterator[tuple[str, int]]:
        seen = kernel.count_bytes(words.utf8.values, words.utf8.offsets, words.counts).tolist()
        return ((name, seen[byte]) for byte, name in BYTE_CHARACTERS.items() if seen[byte])


def _text_of(token: str) -> str | None:
    """What a token spells, unless it is no whole text."""
    try:
        return (unspell_bytes(token) or b"").decode() or None
    except UnicodeDecodeError:
        return None
