"""What every tokenizer does. A subclass supplies how it learns, and how it cuts one word."""

from __future__ import annotations

import copy
import re
import secrets
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np

from subword._checks import Sealed, check_float, check_seed, check_texts
from subword._documents import format_json
from subword._files import StrPath, check_spares_models, write_text
from subword._kernels.encoder import Encoder, with_shortcut
from subword._kernels.model import Model
from subword._progress import Progress
from subword._threads import thread_count
from subword.added_tokens import AddedToken
from subword.corpus.encoding import Request, Traced, encode_chunk, encode_texts, trace_texts
from subword.corpus.reader import CorpusLike, as_corpus
from subword.errors import SettingError
from subword.ragged import Ragged
from subword.splitting import Splitting
from subword.template import Template
from subword.tokenizers.decoding import Decoder, as_rows
from subword.tokenizers.state import CHANGING, State, derived
from subword.tokenizers.trainable import Trainable
from subword.tokenizers.trimming import Trimmer
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.corpus.reader import Chunk
    from subword.tokenizers.model_inputs import ModelInputs

FORMAT, VERSION = "subword-tokenizer", 2

#: Which special tokens are taken as such where a text holds them: all, none, or those listed.
AllowSpecial: TypeAlias = bool | Collection[str]

_SENTINEL = re.compile(r"<extra_id_[0-9]+>")


class Tokenizer(Trainable, Sealed):
    """The base of BPE, ByteBPE, WordPiece and CharNGram. Threads may share one."""

    #: The name of the class in a saved file.
    _kind: ClassVar[str]
    #: What a word of running text takes in from the gap before it.
    _space_before_word: ClassVar[str] = ""

    def __init__(
        self,
        vocab: Vocab,
        *,
        splitting: Splitting,
        added: Iterable[AddedToken] = (),
        template: Template | None = None,
        carried: Mapping[str, Any] | None = None,
    ) -> None:
        """Each special token of `vocab` is found in raw text, unless `added` says otherwise."""
        template = template or Template.for_vocab(vocab)
        specials = [AddedToken(vocab[token], token, special=True) for token in vocab.special_tokens]
        by_id = {token.id: token for token in (*specials, *added)}
        vocab.to_tokens([*by_id, *template.ids])
        added = tuple(by_id[id] for id in sorted(by_id))
        self._state = State(vocab, splitting, added, template, dict(carried or {}))

    @property
    def state(self) -> State:
        return self._state

    @property
    def _vocab(self) -> Vocab:
        return self._state.vocab

    @property
    def _splitting(self) -> Splitting:
        return self._state.splitting

    @property
    def _added(self) -> tuple[AddedToken, ...]:
        return self._state.added

    @property
    def _template(self) -> Template:
        return self._state.template

    @property
    def _carried(self) -> Mapping[str, Any]:
        return self._state.carried

    # Settings of a call, which can be assigned

    @property
    def padding_side(self) -> str:
        return self._template.padding_side

    @padding_side.setter
    def padding_side(self, side: str) -> None:
        self._set(padding_side=side)

    @property
    def truncation_side(self) -> str:
        return self._template.truncation_side

    @truncation_side.setter
    def truncation_side(self, side: str) -> None:
        self._set(truncation_side=side)

    @property
    def model_max_length(self) -> int | None:
        """The longest input that the model takes, if that is known."""
        return self._template.max_length

    @model_max_length.setter
    def model_max_length(self, length: int | None) -> None:
        self._set(max_length=length)

    def _set(self, **settings: Any) -> None:
        with CHANGING:
            self._state = replace(self._state, template=replace(self._template, **settings))

    # Encoding and decoding

    @property
    def vocab(self) -> Vocab:
        return self._vocab

    @property
    def num_ids(self) -> int:
        """One past the highest id: the number of rows that an embedding needs."""
        return len(self._vocab._tokens)

    def encode(
        self,
        text: str,
        *,
        add_special_tokens: bool = False,
        allow_special: AllowSpecial = False,
        dropout: float = 0.0,
        seed: int | None = None,
    ) -> list[int]:
        """The ids of a text.

        `add_special_tokens` adds the model's own, such as [CLS] and [SEP]. A special token typed
        in the text is plain text, unless `allow_special` is True or lists it. In the BPEs,
        `dropout` is the chance that a merge is passed over at each step; without `seed`, every
        call draws afresh.
        """
        tok = copy.copy(self)
        request = tok._request(add_special_tokens, allow_special, dropout, seed)
        return tok._encoder_for(request).encode_as(text, request)

    encode = with_shortcut(encode)

    def tokenize(self, text: str, **options: Any) -> list[str]:
        """The tokens of a text. The options are those of `encode`."""
        tok = copy.copy(self)
        return tok._vocab.to_tokens(tok.encode(text, **options))

    def encode_batch(
        self, texts: Iterable[str], *, threads: int | None = None, **options: Any
    ) -> Ragged:
        """A row of ids for each text. The options are those of `encode`."""
        request = self._request(**options)
        return encode_texts(self._encoder_for(request), texts, request, thread_count(threads))

    def encode_with_offsets(
        self, text: str, **options: Any
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and for each its (start, end) in characters of `text` as it was given."""
        is_plain = options in ({}, {"allow_special": False}, {"allow_special": True})
        if is_plain and not self._template.trim_offsets:
            return self._encoder.encode_with_offsets(text, **options)
        ids, spans, _ = copy.copy(self)._trace([text], threads=1, **options)
        return ids.values.tolist(), list(zip(*spans.T.tolist(), strict=True))

    def __call__(self, texts: Any, pairs: Any = None, **options: Any) -> ModelInputs:
        """A transformer's inputs for a text or a batch, with the options of transformers.

        padding: True, or "max_length". Also padding_side, pad_to_multiple_of and pad_token.
        truncation: True, "only_first" or "only_second". Also max_length and truncation_side.
        return_overflowing_tokens: more rows for what is cut off, which overlap by `stride`.
        return_tensors: "np" or "pt"; by default, lists.
        return_offsets_mapping, return_word_ids, return_special_tokens_mask, return_length,
            return_token_type_ids, return_attention_mask: which keys the result has.
        is_split_into_words: each text is a list of words.
        allow_special: as in `encode`. Left out, a text may hold the mask and the unknown token,
            and any other special token is an error.
        `add_special_tokens` is on; dropout, seed and threads are as elsewhere.
        """
        from subword.tokenizers.calling import model_inputs
        from subword.tokenizers.input_options import InputOptions

        if "text_pair" in options and pairs is None:
            pairs = options.pop("text_pair")
        return model_inputs(copy.copy(self), texts, pairs, InputOptions(**options))

    def decode(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> str:
        return self.decode_batch([ids], skip_special_tokens=skip_special_tokens)[0]

    def decode_batch(
        self, rows: Iterable[Iterable[int]], *, skip_special_tokens: bool = False
    ) -> list[str]:
        if style := self._carried.get("decoding"):
            from subword.tokenizers.published_decoding import decode_as

            return decode_as(style, self._decoder, self._vocab, as_rows(rows), skip_special_tokens)
        return self._decoder.to_texts(as_rows(rows), skip_special_tokens)

    def _trace(self, texts: Iterable[str], *, threads: int | None = None, **options: Any) -> Traced:
        request = self._request(**options)
        if not self._template.trim_offsets:
            return trace_texts(self._encoder_for(request), texts, request, threads)
        texts = check_texts("texts", texts)
        return self._trimmer.trim(
            texts, trace_texts(self._encoder_for(request), texts, request, threads)
        )

    def _encode_lines(
        self, chunk: bytes | Chunk, *, by_line: bool = True, first_row: int = 0, **options: Any
    ) -> Ragged:
        """A row for each line of UTF-8, or without `by_line` for each text of a chunk."""
        request = self._request(first_row=first_row, **options)
        return encode_chunk(self._encoder_for(request), chunk, request, by_line=by_line)

    def _request(
        self,
        add_special_tokens: bool = False,
        allow_special: AllowSpecial = False,
        dropout: float | None = 0.0,
        seed: int | None = None,
        first_row: int = 0,
    ) -> Request:
        dropout = check_float("dropout", dropout or 0.0, maximum=1.0)
        if dropout and not self._encoder.model.drops_out:
            raise SettingError("dropout skips merges, so it needs a BPE that cuts in merge order")
        if seed is None:
            seed = secrets.randbits(64) if dropout else 0
        before, after = self._template.around_text() if add_special_tokens else ([], [])
        allowed = (
            frozenset(check_texts("allow_special", allow_special))
            if isinstance(allow_special, Iterable)
            else bool(allow_special)
        )
        return Request(allowed, dropout, check_seed(seed), tuple(before), tuple(after), first_row)

    def _encoder_for(self, request: Request) -> Encoder:
        allowed = request.allow_special
        return self._encoder if isinstance(allowed, bool) else self._encoder_allowing(allowed)

    @derived
    def _encoder_allowing(self) -> Callable[[frozenset[str]], Encoder]:
        encoder, splitting, tokens = self._encoder, self._splitting, self._tokens_to_find()
        specials = {token.text for token in self._added if token.special}

        @lru_cache(8)
        def allowing(allowed: frozenset[str]) -> Encoder:
            for token in sorted(allowed - specials):
                raise SettingError(f"allow_special lists {token!r}, which is no special token")
            found = [token for token in tokens if not token.special or token.text in allowed]
            return encoder.with_rules(splitting.compile(found))

        return allowing

    @derived
    def _is_control(self) -> np.ndarray:
        """By id, whether it is a special token that does not stand for a part of a text."""
        vocab, roles = self._vocab, self._template.roles_in(self._vocab)
        jobs = {vocab.get(token) for role, token in roles.items() if role not in ("mask", "unk")}
        jobs |= {vocab.pad_id, *self._template.ids}
        unknown = {vocab.unk_id, vocab.get(roles.get("unk", ""))} - jobs
        is_control = np.zeros(self.num_ids, bool)
        for token in self._added:
            is_gap = token.text == roles.get("mask") or _SENTINEL.fullmatch(token.text)
            is_control[token.id] = token.special and not is_gap and token.id not in unknown
        return is_control

    @derived
    def _encoder(self) -> Encoder:
        return Encoder(self._splitting.compile(self._tokens_to_find()), self._build_model())

    @derived
    def _decoder(self) -> Decoder:
        return self._build_decoder()

    @derived
    def _trimmer(self) -> Trimmer:
        return Trimmer(self._vocab, self._added, self._template.keep_first_space)

    def _tokens_to_find(self) -> Iterable[AddedToken]:
        return self._added

    # Unused slots

    def add_words(self, words: Iterable[str], *, grow: bool = False) -> dict[str, int]:
        """Make each word one token, in place, and return their ids. No other id moves.

        The words take the free `[unusedN]` slots, lowest first, all or none; with `grow`, the rest
        are appended. A word that is one token already keeps its id. In WordPiece, a leading `##`
        makes a continuation.
        """
        from subword.tokenizers.slots import with_words

        words = check_texts("words", words)
        with CHANGING:
            changed, ids = with_words(self, words, grow=grow)
            self._state = changed._state
        return ids

    def release_words(self, words: Iterable[str]) -> dict[str, int]:
        """Free the slots that these words fill, in place, and return the ids that they had."""
        from subword.tokenizers.slots import without_words

        words = check_texts("words", words)
        with CHANGING:
            changed, ids = without_words(self, words)
            self._state = changed._state
        return ids

    @property
    def added_words(self) -> dict[str, int]:
        """The word in each filled slot, as it is normalised, with its id."""
        from subword.tokenizers.slots import filled_slots

        return filled_slots(copy.copy(self))

    # Reshaping

    def truncate(self, vocab_size: int) -> Self:
        """A new tokenizer with the earliest tokens: what training at that size would have given.

        No id moves. Special, added, unused, byte and single-character tokens are always kept.
        """
        from subword.tokenizers.shrinking import truncate

        return truncate(copy.copy(self), vocab_size)

    def extend(
        self,
        corpus: CorpusLike,
        *,
        merges: int,
        min_frequency: int = 2,
        tie_break: str = "first-seen",
        encoding: str = "utf-8",
        field: str | None = None,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Self:
        """A new tokenizer with the corpus's new characters and more merges, after the old ids.

        `subword.tools.new_token_pieces` gives the old ids that each new token is made of.
        """
        from subword.tokenizers.extending import extend

        text = as_corpus(corpus, encoding=encoding, field=field)
        return extend(copy.copy(self), text, merges, min_frequency, tie_break, threads, progress)

    def prune(
        self,
        corpus: CorpusLike,
        *,
        min_count: int = 1,
        encoding: str = "utf-8",
        field: str | None = None,
        threads: int | None = None,
        progress: Progress = False,
    ) -> tuple[Self, np.ndarray]:
        """A new tokenizer without the tokens used under `min_count` times, and each old id's new
        id, or -1. It keeps what `truncate` always does, and all that a kept token is built from.
        """
        from subword.tokenizers.shrinking import prune

        text = as_corpus(corpus, encoding=encoding, field=field)
        return prune(copy.copy(self), text, min_count, threads, progress)

    # Saving and copying

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one JSON file with every setting that affects ids. `subword.load` opens it.

        It replaces a file of a model with weights only with `overwrite`.
        """
        check_spares_models(path, overwrite=overwrite)
        write_text(path, format_json(copy.copy(self)._to_record()) + "\n")

    def export(
        self, path: StrPath, *, format: str = "huggingface", overwrite: bool = False
    ) -> None:
        """Write for another tool: a "huggingface" folder, or a file in the format "vocab.txt",
        "subword-nmt" or "tiktoken". An export that would cut text differently is refused. So is
        one that would replace a file of a model with weights, without `overwrite`."""
        from subword.tokenizers.exporting import export

        export(copy.copy(self), path, format, overwrite)

    def _to_record(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "kind": self._kind,
            "splitting": self._splitting.to_record(),
            "template": asdict(self._template),
            "added": [asdict(token) for token in self._added],
            "vocab": self._vocab._to_record(),
            "model": self._model_settings(),
            "carried": self._carried,
        }

    def _replace(self, **changes: Any) -> Self:
        """A new tokenizer, with some of the constructor's arguments changed."""
        shared = {
            "vocab": self._vocab,
            "splitting": self._splitting,
            "added": self._added,
            "template": self._template,
            "carried": self._carried,
        }
        return type(self)(**{**shared, **self._model_settings(), **changes})

    def __copy__(self) -> Self:
        """The tokenizer as it is now, for work that must not see a change halfway through."""
        still = object.__new__(type(self))
        vars(still).update(vars(self))
        return still

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.num_ids:,} ids)"

    # What a subclass supplies

    @abstractmethod
    def _model_settings(self) -> dict[str, Any]:
        """The constructor's own arguments, as JSON can hold them."""

    @abstractmethod
    def _build_model(self) -> Model:
        """The kernel that cuts a word."""

    @abstractmethod
    def _build_decoder(self) -> Decoder: ...
