"""What every tokenizer does. A model's own file supplies the hooks at the end of the class."""

from __future__ import annotations

import copy
import re
import secrets
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias, overload

import numpy as np

from subword._kernels.encode.encoder import Encoder, with_shortcut
from subword._kernels.models.model import Model
from subword._util.checks import Sealed, check_bool, check_float, check_int, check_seed, check_texts
from subword._util.display import ShownTokens, glimpse
from subword._util.documents import format_json
from subword._util.extras import require
from subword._util.files import StrPath, check_spares_models, write_text
from subword._util.progress import Progress
from subword._util.signatures import taking_options_of
from subword._util.threads import thread_count
from subword.corpus.reader import Chunk, Corpus, CorpusLike, as_corpus
from subword.corpus.to_ids import Request, Traced, encode_chunk, encode_texts, trace_texts
from subword.errors import InputError, MissingExtraError, SettingError
from subword.ragged import Ragged
from subword.text.added_tokens import AddedToken
from subword.text.cuts import FindCut, line_cut
from subword.text.splitting import Splitting
from subword.text.template import Template
from subword.tokenizers import slots
from subword.tokenizers.decoder import Decoder, as_rows, decode_as
from subword.tokenizers.inputs.offsets import Trimmer
from subword.tokenizers.spelling import BYTE_TOKENS
from subword.tokenizers.state import CHANGING, State, derived
from subword.tokenizers.training.options import MergeOptions
from subword.tokenizers.training.trainable import Trainable
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.tokenizers.hooks import Entry, LongestMatching, MarkedPieces, NGramRule, Step
    from subword.tokenizers.inputs.result import ModelInputs
    from subword.tokenizers.lineage import Lineage

FORMAT, VERSION = "subword-tokenizer", 2

#: Which special tokens are taken as such where a text holds them: all, none, or those listed.
AllowSpecial: TypeAlias = bool | Collection[str]

#: The classes of the models, by their `kind`.
Kinds: TypeAlias = Mapping[str, Callable[..., "Tokenizer"]]

_SENTINEL = re.compile(r"<extra_id_[0-9]+>")


class Tokenizer(Trainable, Sealed):
    """The base of every model. Threads may share one."""

    #: Each model's class, by its `kind`. Defining a class adds it.
    kinds: ClassVar[dict[str, type[Tokenizer]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            cls.kinds[cls.kind] = cls

    def __init__(
        self,
        vocab: Vocab,
        *,
        splitting: Splitting | None = None,
        added: Iterable[AddedToken] = (),
        template: Template | None = None,
        byte_fallback: bool = False,
        carried: Mapping[str, Any] | None = None,
    ) -> None:
        """Each special token of `vocab` is found in raw text, unless `added` says otherwise."""
        splitting = splitting or self.training_options().final_splitting()
        template = template or Template.for_vocab(vocab)
        specials = [AddedToken(id, token, special=True) for token, id in vocab.special_ids.items()]
        by_id = {token.id: token for token in (*specials, *added)}
        vocab.to_tokens([*by_id, *template.ids])
        added = tuple(by_id[id] for id in sorted(by_id))
        # A published vocabulary may have a character, such as a tab, in the place of its byte.
        names = (
            chr(byte) if name not in vocab and byte < 0x80 and chr(byte) in vocab else name
            for byte, name in enumerate(BYTE_TOKENS * check_bool("byte_fallback", byte_fallback))
        )
        byte_ids = tuple(vocab.needed(names))
        self._state = State(vocab, splitting, added, template, byte_ids, dict(carried or {}))

    # Its state. `State` describes each part

    @property
    def state(self) -> State:
        return self._state

    @property
    def vocab(self) -> Vocab:
        return self._state.vocab

    @property
    def splitting(self) -> Splitting:
        return self._state.splitting

    @property
    def added(self) -> tuple[AddedToken, ...]:
        return self._state.added

    @property
    def template(self) -> Template:
        return self._state.template

    @property
    def byte_ids(self) -> list[int]:
        return list(self._state.byte_ids)

    @property
    def num_ids(self) -> int:
        """One past the highest id: the number of rows that an embedding needs."""
        return len(self.vocab.tokens)

    @property
    def reserved_ids(self) -> set[int]:
        """The special, added and unused tokens, which were not learned from a text."""
        return {*(token.id for token in self.added), *self.vocab.slots, *self.template.ids}

    @property
    def padding_side(self) -> str:
        """Where a call pads, "left" or "right". It can be assigned."""
        return self.template.padding_side

    @padding_side.setter
    def padding_side(self, side: str) -> None:
        self._set(padding_side=side)

    @property
    def truncation_side(self) -> str:
        """Where a call cuts, "left" or "right". It can be assigned."""
        return self.template.truncation_side

    @truncation_side.setter
    def truncation_side(self, side: str) -> None:
        self._set(truncation_side=side)

    @property
    def model_max_length(self) -> int | None:
        """The longest input that the model takes, if that is known. It can be assigned."""
        return self.template.max_length

    @model_max_length.setter
    def model_max_length(self, length: int | None) -> None:
        self._set(max_length=length)

    def _set(self, **settings: Any) -> None:
        with CHANGING:
            self._state = replace(self._state, template=replace(self.template, **settings))

    # Encoding and decoding

    def encode(
        self,
        text: str,
        *,
        add_special_tokens: bool = False,
        allow_special: AllowSpecial = False,
        dropout: float = 0.0,
        alpha: float | None = None,
        seed: int | None = None,
    ) -> list[int]:
        """The ids of a text.

        `add_special_tokens` adds the model's own, such as [CLS] and [SEP]. A special token typed
        in the text is plain text, unless `allow_special` is True or lists it. In the BPEs,
        `dropout` is the chance that a merge is passed over at each step. In a Unigram, `alpha`
        draws a cut in proportion to its probability to that power, so a smaller one is more random.
        Without `seed`, every call draws afresh.
        """
        tok = copy.copy(self)
        request = tok.request(add_special_tokens, allow_special, dropout, seed, alpha=alpha)
        return tok._encoder_for(request).encode_as(text, request)

    encode = with_shortcut(encode)

    @taking_options_of(encode)
    def tokenize(self, text: str, **options: Any) -> list[str]:
        """The tokens of a text. The options are those of `encode`."""
        tok = copy.copy(self)
        return tok.vocab.to_tokens(tok.encode(text, **options))

    @taking_options_of(encode)
    def show(self, text: str, **options: Any) -> ShownTokens:
        """As `tokenize`, but a notebook shows the list with each token in a colour."""
        return ShownTokens(self.tokenize(text, **options))

    @taking_options_of(encode)
    def encode_batch(
        self, texts: Iterable[str], *, threads: int | None = None, **options: Any
    ) -> Ragged:
        """A row of ids for each text. The options are those of `encode`."""
        request = self.request(**options)
        return encode_texts(self._encoder_for(request), texts, request, thread_count(threads))

    @taking_options_of(encode)
    def encode_with_offsets(
        self, text: str, **options: Any
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and for each its (start, end) in characters of `text` as it was given."""
        is_plain = options in ({}, {"allow_special": False}, {"allow_special": True})
        if is_plain and not self.template.trim_offsets:
            return self.encoder.encode_with_offsets(text, **options)
        ids, spans, _ = copy.copy(self).trace([text], threads=1, **options)
        return ids.values.tolist(), list(zip(*spans.T.tolist(), strict=True))

    def __call__(
        self,
        texts: Any,
        pairs: Any = None,
        *,
        text_pair: Any = None,
        add_special_tokens: bool = True,
        allow_special: AllowSpecial | None = None,
        is_split_into_words: bool = False,
        padding: bool | str = False,
        padding_side: str | None = None,
        pad_to_multiple_of: int | None = None,
        pad_token: str | None = None,
        truncation: bool | str | None = None,
        truncation_side: str | None = None,
        max_length: int | None = None,
        stride: int = 0,
        return_tensors: str | None = None,
        return_attention_mask: bool | None = None,
        return_token_type_ids: bool | None = None,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_word_ids: bool = False,
        return_overflowing_tokens: bool = False,
        return_length: bool = False,
        dropout: float = 0.0,
        alpha: float | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> ModelInputs:
        """A transformer's inputs for a text or a batch, with the options of transformers.

        pairs, or text_pair: the second text of each.
        allow_special: as in `encode`. Left out, a text may hold the mask and the unknown token,
            and any other special token is an error.
        is_split_into_words: each text is a list of words.
        padding: True, or "max_length".
        truncation: True, "only_first" or "only_second".
        return_overflowing_tokens: more rows for what is cut off, which overlap by `stride`.
        return_tensors: "np" or "pt"; by default, lists.
        """
        options = dict(locals())
        from subword.tokenizers.inputs.rows import model_inputs

        return model_inputs(copy.copy(options.pop("self")), **options)

    def decode(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> str:
        return self.decode_batch([ids], skip_special_tokens=skip_special_tokens)[0]

    def decode_batch(
        self, rows: Iterable[Iterable[int]], *, skip_special_tokens: bool = False
    ) -> list[str]:
        if style := self._state.carried.get("decoding"):
            return decode_as(style, self.decoder, self.vocab, as_rows(rows), skip_special_tokens)
        return self.decoder.to_texts(as_rows(rows), skip_special_tokens)

    @overload
    def chunk(
        self, text: str, max_tokens: int, *, return_offsets: Literal[True], **options: Any
    ) -> list[tuple[int, int]]: ...
    @overload
    def chunk(self, text: str, max_tokens: int, **options: Any) -> list[str]: ...
    def chunk(  # type: ignore[misc]
        self,
        text: str,
        max_tokens: int,
        *,
        overlap: int = 0,
        return_offsets: bool = False,
        threads: int | None = None,
    ) -> list[Any]:
        """Slices of a text that each `encode` to at most `max_tokens`, without [CLS] and the like.

        Each ends at a paragraph if it can, or else at a line, a sentence or a word. Together they
        are the text, unless `overlap` lets each repeat up to that many tokens of the one before.
        `return_offsets` gives each one's (start, end) instead.
        """
        from subword.tokenizers.chunking import chunk_spans

        spans = zip(
            *chunk_spans(self.encoder, text, max_tokens, overlap, threads).T.tolist(), strict=True
        )
        return list(spans) if return_offsets else [text[start:end] for start, end in spans]

    def to_transformers(self) -> Any:
        """A copy as a `PreTrainedTokenizerBase`, for `Trainer`, pipelines and all of transformers.

        It runs on our engine and behaves as `AutoTokenizer` does, so a special token in a text is
        taken as that token.
        """
        if self.overlapping:
            raise SettingError(
                f"a {type(self).__name__}'s pieces overlap, so they are no input for a "
                "transformer; train a ByteBPE, a Unigram or a WordPiece"
            )
        version = require(
            "transformers", extra="transformers", purpose="to_transformers"
        ).__version__
        if int(version.partition(".")[0]) < 5:
            raise MissingExtraError(
                f"to_transformers needs transformers 5, not {version}: "
                "run `pip install -U transformers`"
            )
        from subword.transformers.adapter import SubwordTokenizer

        return SubwordTokenizer(self)

    def trace(self, texts: Iterable[str], *, threads: int | None = None, **options: Any) -> Traced:
        """As `encode_batch`, with each id's place and word in its text."""
        request = self.request(**options)
        encoder = self._encoder_for(request)
        if not self.template.trim_offsets:
            return trace_texts(encoder, texts, request, threads)
        texts = check_texts("texts", texts)
        return self._trimmer.trim(texts, trace_texts(encoder, texts, request, threads))

    def line_cut(self, **options: Any) -> FindCut:
        """Where a corpus may be cut for `encode_chunk`, under the options of `encode`."""
        request = self.request(**options)
        if request.before or request.after or request.randomness:
            return line_cut
        found = (token for token in self.added if request.allow_special or not token.special)
        return self.splitting.line_cut(found)

    def encode_chunk(self, chunk: Chunk, *, as_one_text: bool = False, **options: Any) -> Ragged:
        """The ids of `chunk.texts()`; or `as_one_text`, of a plain file with its line ends."""
        request, by_line = self.request(**options), chunk.is_plain and not as_one_text
        return encode_chunk(self._encoder_for(request), chunk, request, by_line=by_line)

    def cut_words(self, utf8: Ragged) -> Ragged:
        """The ids of words that its own splitting has made, and so must not see again."""
        encoder = Encoder(Splitting("none").compile(), self.encoder.model)
        ends = utf8.offsets[1:].tolist()
        return Ragged(*encoder.encode_utf8(utf8.values.tobytes(), ends, False, None))

    def request(
        self,
        add_special_tokens: bool = False,
        allow_special: AllowSpecial = False,
        dropout: float | None = 0.0,
        seed: int | None = None,
        first_row: int = 0,
        alpha: float | None = None,
    ) -> Request:
        """The options of `encode`, checked, and with a seed drawn if one is needed."""
        dropout = check_float("dropout", dropout or 0.0, maximum=1.0)
        if dropout and not self.encoder.model.drops_out:
            raise SettingError("dropout skips merges, so it needs a BPE that cuts in merge order")
        if alpha is not None:
            alpha = check_float("alpha", alpha, maximum=1e6)
            if not self.samples:
                raise SettingError(
                    f"alpha draws among a Unigram's cuts, and this is a {type(self).__name__}; "
                    "leave it out, or in a BPE use dropout"
                )
        if seed is None:
            seed = secrets.randbits(64) if dropout or alpha is not None else 0
        before, after = self.template.around_text() if add_special_tokens else ([], [])
        allowed = (
            frozenset(check_texts("allow_special", allow_special))
            if isinstance(allow_special, Iterable)
            else bool(allow_special)
        )
        around = tuple(before), tuple(after)
        return Request(allowed, dropout, check_seed(seed), *around, first_row, alpha)

    @derived
    def encoder(self) -> Encoder:
        return Encoder(self.splitting.compile(self.tokens_to_find()), self.build_model())

    @derived
    def decoder(self) -> Decoder:
        return self.build_decoder()

    @derived
    def is_control(self) -> np.ndarray:
        """By id, whether it is a special token that does not stand for a part of a text."""
        vocab, roles = self.vocab, self.template.roles_in(self.vocab)
        jobs = {vocab.get(token) for role, token in roles.items() if role not in ("mask", "unk")}
        jobs |= {vocab.pad_id, *self.template.ids}
        unknown = {vocab.unk_id, vocab.get(roles.get("unk", ""))} - jobs
        is_control = np.zeros(self.num_ids, bool)
        for token in self.added:
            is_gap = token.text == roles.get("mask") or _SENTINEL.fullmatch(token.text)
            is_control[token.id] = token.special and not is_gap and token.id not in unknown
        return is_control

    @derived
    def word_opening(self) -> str:
        """What a lone word needs before it, to be cut as it is in running text."""
        return " " * (self.keeps_whitespace and self.splitting.words("a") == ["a"])

    def tokens_to_find(self) -> Iterable[AddedToken]:
        """The added tokens that a text is searched for. A model may look some up by itself."""
        return self.added

    def _encoder_for(self, request: Request) -> Encoder:
        allowed = request.allow_special
        return self.encoder if isinstance(allowed, bool) else self._encoder_allowing(allowed)

    @derived
    def _encoder_allowing(self) -> Callable[[frozenset[str]], Encoder]:
        encoder, splitting, tokens = self.encoder, self.splitting, self.tokens_to_find()
        specials = {token.text for token in self.added if token.special}

        @lru_cache(8)
        def allowing(allowed: frozenset[str]) -> Encoder:
            for token in sorted(allowed - specials):
                raise SettingError(f"allow_special lists {token!r}, which is no special token")
            found = [token for token in tokens if not token.special or token.text in allowed]
            return encoder.with_rules(splitting.compile(found))

        return allowing

    @derived
    def _trimmer(self) -> Trimmer:
        return Trimmer(self.vocab, self.added, self.template.keep_first_space)

    # Unused slots

    def add_words(
        self, words: Iterable[str], *, special: bool = False, grow: bool = False
    ) -> dict[str, int]:
        """Make each word one token, in place, and return their ids. No other id moves.

        The words take the free `[unusedN]` slots, lowest first, all or none; with `grow`, the rest
        are appended. A word that is one token already keeps its id. In WordPiece, a leading `##`
        makes a continuation. In a byte-level model, a plain word takes a second id for its form
        after a space. With `special`, the words are special tokens, spelled just as they are.
        """
        words = check_texts("words", words)
        with CHANGING:
            changed, ids = slots.with_words(self, words, special=special, grow=grow)
            self._state = changed.state
        return ids

    def release_words(self, words: Iterable[str]) -> dict[str, int]:
        """Free the slots that these words fill, in place, and return the ids that they had."""
        words = check_texts("words", words)
        with CHANGING:
            changed, ids = slots.without_words(self, words)
            self._state = changed.state
        return ids

    @property
    def added_words(self) -> dict[str, int]:
        """The word in each filled slot, as it is normalised, with its id."""
        return slots.filled_slots(copy.copy(self))

    # Reshaping

    def truncate(self, vocab_size: int) -> Self:
        """A new tokenizer with the earliest tokens: what training at that size would have given.

        No id moves. Special, added, unused, byte and single-character tokens are always kept. A
        Unigram keeps its scores, and so only comes close to one trained at that size.
        """
        from subword.tokenizers.reshaping import truncate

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
        options = MergeOptions(
            merges=check_int("merges", merges), min_frequency=min_frequency, tie_break=tie_break
        )
        text = as_corpus(corpus, encoding=encoding, field=field)
        return copy.copy(self).learn_more(text, options, threads, progress)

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
        from subword.tokenizers.reshaping import prune

        text = as_corpus(corpus, encoding=encoding, field=field)
        return prune(copy.copy(self), text, min_count, threads, progress)

    # Saving and copying

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one JSON file with every setting that affects ids. `subword.load` opens it.

        It replaces a file of a model with weights only with `overwrite`.
        """
        check_spares_models(path, overwrite=overwrite)
        write_text(path, format_json(self.to_record()) + "\n")

    def export(
        self, path: StrPath, *, format: str = "huggingface", overwrite: bool = False
    ) -> None:
        """Write for another tool: a "huggingface" folder, or a file in the format "vocab.txt",
        "subword-nmt", "tiktoken" or "sentencepiece". An export that would cut text differently is
        refused. So is one that would replace a file of a model with weights, without
        `overwrite`."""
        from subword.tokenizers.interop.exporting import export

        export(copy.copy(self), path, format, overwrite)

    def to_record(self) -> dict[str, Any]:
        tok = copy.copy(self)
        return {
            "format": FORMAT,
            "version": VERSION,
            "kind": tok.kind,
            "splitting": tok.splitting.to_record(),
            "template": asdict(tok.template),
            "added": [asdict(token) for token in tok.added],
            "vocab": tok.vocab.to_record(),
            "model": {"byte_fallback": bool(tok.byte_ids), **tok.model_settings()},
            "carried": tok.state.carried,
        }

    def replace(self, **changes: Any) -> Self:
        """A new tokenizer, with some of the constructor's arguments changed."""
        names = ("vocab", "splitting", "added", "template", "carried")
        shared = {name: getattr(self._state, name) for name in names}
        settings = {"byte_fallback": bool(self.byte_ids), **self.model_settings()}
        return type(self)(**shared | settings | changes)

    def __copy__(self) -> Self:
        """The tokenizer as it is now, for work that must not see a change halfway through."""
        still = object.__new__(type(self))
        vars(still).update(vars(self))
        return still

    @property
    def short_name(self) -> str:
        return f"{type(self).__name__}({self.num_ids:,} ids)"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.num_ids:,} ids: {glimpse(self.vocab.tokens)})"

    def _repr_html_(self) -> str:
        return self.vocab.to_html(self.short_name)

    # The hooks, with `training_options` and `learn`. The first are abstract, and the rest optional

    #: The name of the class in a saved file.
    kind: ClassVar[str]
    #: Whether whitespace is encoded too, so that a word takes in the space before it.
    keeps_whitespace: ClassVar[bool]
    #: Whether a word's pieces overlap. No one of them then stands for the word, and none is a slot.
    overlapping: ClassVar[bool]
    #: Whether its kernel draws among a word's cuts, as `alpha` asks.
    samples: ClassVar[bool] = False

    @abstractmethod
    def model_settings(self) -> dict[str, Any]:
        """The constructor's own arguments, as JSON can hold them. They never change."""

    @abstractmethod
    def build_model(self) -> Model:
        """The kernel that cuts a word."""

    @abstractmethod
    def build_decoder(self) -> Decoder: ...

    @abstractmethod
    def entry_for(self, word: str) -> Entry:
        """What it must hold for a new word to be one token."""

    @abstractmethod
    def word_typed_as(self, token: str) -> str:
        """The word that someone means, who types `token` into a saved vocabulary."""

    @abstractmethod
    def symbol_ids(self) -> set[int]:
        """The tokens that any word can be spelled with, which are never dropped."""

    @abstractmethod
    def lineage(self) -> Lineage:
        """Which tokens encoding builds from which."""

    @abstractmethod
    def pieces_of(self, token: str) -> list[int]:
        """The ids that stand for a token which it lacks, and which no merge makes."""

    @abstractmethod
    def steps(self, word: str, ids: list[int]) -> Iterable[Step]:
        """How one word of a text, as it was typed, comes to these ids."""

    @abstractmethod
    def renumbered(self, new_ids: np.ndarray, **shared: Any) -> Self:
        """Itself with each id moved to `new_ids[id]`, or dropped for -1. `shared` are the arguments
        of `replace` that hold ids in every model, and have been moved already."""

    def learn_more(
        self, corpus: Corpus, options: MergeOptions, threads: int | None, progress: Progress
    ) -> Self:
        raise SettingError(
            f"a {type(self).__name__} has no merges to continue; train one on both texts"
        )

    def longest_match(self) -> LongestMatching:
        """How it matches, for a search that needs pieces to be taken greedily."""
        raise InputError(
            f"adapt needs a WordPiece model or a BPE with merges, and this {type(self).__name__} "
            "is neither; use add_words (add-words)"
        )

    def lacks(self, character: str, is_inside: bool) -> bool:
        """Whether a character is the cause of the unknown token that covers it."""
        return True

    @property
    def passes_unknown(self) -> bool:
        """Whether `tokenize` shows a character that has no id, which ids would lose."""
        return False

    def marked_pieces(self) -> MarkedPieces:
        """Its pieces as slices of words, for text with a separator."""
        raise SettingError(
            f"text with a separator needs a BPE over characters, not a {type(self).__name__}; "
            "train one with `subword train-bpe`"
        )

    def ngram_rule(self) -> NGramRule | None:
        """How it cuts a word into character n-grams, if it does."""
        return None
