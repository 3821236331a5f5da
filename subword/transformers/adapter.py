"""A tokenizer of transformers that runs on our engine."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
from transformers.tokenization_utils_base import (
    AddedToken,
    BatchEncoding,
    PreTrainedTokenizerBase,
    TruncationStrategy,
)
from transformers.utils import PaddingStrategy, to_py_obj

from subword._util.documents import read_json
from subword._util.files import atomic_folder
from subword.errors import FormatError, warn
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.decoder import as_rows
from subword.tokenizers.inputs.lookups import Layout, RowList
from subword.tokenizers.inputs.options import InputOptions
from subword.tokenizers.inputs.rows import lay_out
from subword.tokenizers.interop import transformers as interop
from subword.tokenizers.interop.huggingface import write_files
from subword.tokenizers.loading import load
from subword.torch.devices import require_torch

OWN_FILE = "subword-tokenizer.json"
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
#: What `tok(...)` does where transformers says nothing.
_DEFAULTS = {**(Tokenizer.__call__.__kwdefaults__ or {}), "spaces_words": False}
#: Up to so many texts, of so many characters, plain lists are quicker than arrays.
_FEW, _SHORT = 8, 2000


class SubwordTokenizer(PreTrainedTokenizerBase):  # type: ignore[misc]
    """It has the methods that a backend owes transformers, which supplies all the others."""

    is_fast = True

    def __init__(self, tokenizer: Tokenizer, **settings: Any) -> None:
        self._tok = interop.for_transformers(tokenizer)
        super().__init__(**interop.settings_of(tokenizer) | settings)

    @classmethod
    def from_pretrained(cls, source: Any, **options: Any) -> Self:
        """`subword.load` opens it. Other options, such as `padding_side`, go to transformers."""
        loading = {name: options.pop(name, None) for name in ("revision", "add_prefix_space")}
        return cls(load(source, **loading), name_or_path=os.fspath(source), **options)

    def __getstate__(self) -> dict[str, Any]:
        # `datasets` finds its cache by a hash of the pickle, so what use would fill in is filled.
        _ = self._tok.vocab.slots
        return self.__dict__

    # Encoding

    @wraps(PreTrainedTokenizerBase.__call__)
    def __call__(self, text: Any = None, *others: Any, **options: Any) -> Any:
        inputs = None if others else self._few_texts(text, **options)
        return super().__call__(text, *others, **options) if inputs is None else inputs

    @wraps(PreTrainedTokenizerBase.encode)
    def encode(self, text: Any, *others: Any, **options: Any) -> Any:
        inputs = None if others else self._few_texts(text, **options)
        return super().encode(text, *others, **options) if inputs is None else inputs["input_ids"]

    def _few_texts(
        self,
        text: Any,
        add_special_tokens: bool = True,
        padding: Any = False,
        truncation: Any = None,
        max_length: int | None = None,
        return_tensors: Any = None,
        **others: Any,
    ) -> Any:
        """The usual call with a text or a few, none too long, without the arrays of a batch.

        For any other call it gives None.
        """
        texts = [text] if type(text) is str else text
        if (
            others
            or not (type(texts) is list and 0 < len(texts) <= _FEW)
            or return_tensors not in (None, "pt", "np")
            or truncation not in (None, False, True, "longest_first")
            or (padding is not False and (padding not in (True, "longest") or not self.pad_token))
            or (max_length is not None and not truncation)
            or (return_tensors and not padding and len(texts) > 1)
        ):
            return None
        limit = self.model_max_length if max_length is None else max_length
        if any(type(each) is not str or len(each) > _SHORT for each in texts):
            return None
        tok, allowed = self._tok, not self.split_special_tokens
        rows = [_row_of(tok, each, add_special_tokens, allowed) for each in texts]
        ids, types, masks = map(list, zip(*rows, strict=True))
        if (width := max(map(len, ids))) > limit:
            return None
        pad_id, side = self.pad_token_id if padding and len(ids) > 1 else None, self.padding_side
        if pad_id is not None:
            for column, filler in ((ids, pad_id), (types, 0), (masks, 0)):
                for row in column:
                    at = len(row) if side == "right" else 0
                    row[at:at] = [filler] * (width - len(row))
        columns: dict[str, Any] = {"input_ids": ids}
        for name, column in (("token_type_ids", types), ("attention_mask", masks)):
            if name in self.model_input_names:
                columns[name] = column
        if return_tensors:
            convert = require_torch().from_numpy if return_tensors == "pt" else np.asarray
            columns = {key: convert(np.array(each, np.int64)) for key, each in columns.items()}
        elif texts is not text:
            columns = {key: each[0] for key, each in columns.items()}
        layout = partial(_layout_of, tok, texts[:], add_special_tokens, allowed, pad_id, side)
        return _batch_encoding(columns, RowList(len(ids), width, 1, layout))

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        *,
        padding_strategy: Any = PaddingStrategy.DO_NOT_PAD,
        truncation_strategy: Any = TruncationStrategy.DO_NOT_TRUNCATE,
        return_tensors: Any = None,
        split_special_tokens: bool | None = None,
        verbose: bool = True,
        **given: Any,
    ) -> Any:
        given = {name: value for name, value in given.items() if value is not None}
        pads = padding_strategy != PaddingStrategy.DO_NOT_PAD
        # transformers makes the rarer kinds of tensor, such as NumPy's rows of unequal length.
        is_ours = return_tensors in (None, "pt") or (return_tensors == "np" and pads)
        if split_special_tokens is None:
            split_special_tokens = self.split_special_tokens
        options = _DEFAULTS | {
            "padding_side": self.padding_side,
            "truncation_side": self.truncation_side,
            "return_token_type_ids": "token_type_ids" in self.model_input_names,
            "return_attention_mask": "attention_mask" in self.model_input_names,
            **given,
            "padding": padding_strategy.value,
            "pad_token": self.convert_ids_to_tokens(self.pad_token_id) if pads else None,
            "truncation": truncation_strategy.value,
            "allow_special": not split_special_tokens,
            "return_tensors": return_tensors if is_ours else None,
            "keeps_batch": not is_ours,
        }
        if given.get("sanitize_control_tokens"):
            return self._sanitized_chats(text, InputOptions(**options), return_tensors)
        is_batch = not isinstance(text, str) and not given.get("is_split_into_words")
        if not is_batch and isinstance(text_pair, str | list | tuple) and not text_pair:
            text_pair = None
        columns, rows = lay_out(self._tok, text, text_pair, InputOptions(**options))
        self._eventual_warn_about_too_long_sequence(
            range(rows.longest), given.get("max_length"), verbose
        )
        inputs = _batch_encoding(columns, rows)
        return inputs if is_ours else inputs.convert_to_tensors(return_tensors)

    def _sanitized_chats(self, chats: Any, options: InputOptions, return_tensors: Any) -> Any:
        """Chats in which transformers has marked the control tokens that a message spells out."""
        from transformers.utils.chat_template_utils import encode_marked_chat

        is_one = isinstance(chats, str)
        rows = [encode_marked_chat(self, chat) for chat in ([chats] if is_one else chats)]
        if options.strategy:
            limit, cuts_end = options.max_length, options.truncation_side == "right"
            rows = [row[:limit] if cuts_end else row[-limit:] for row in rows]
        names = ("padding", "max_length", "pad_to_multiple_of", "padding_side")
        return self.pad(
            {"input_ids": rows[0] if is_one and not return_tensors else rows},
            **{name: getattr(options, name) for name in (*names, "return_attention_mask")},
            return_tensors=return_tensors,
        )

    def _encode_without_added_tokens(self, text: str) -> list[int]:
        return self._tok.encoder.with_rules(self._tok.splitting.compile()).encode(text, False)

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        return self(text, pair, add_special_tokens=add_special_tokens, **options).tokens()

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        template = self._tok.template
        return len(template.pair) - 2 if pair else len(template.single) - 1

    @property
    def add_prefix_space(self) -> bool:
        return self._tok.splitting.prefixes_text

    @property
    def add_bos_token(self) -> bool:
        return self.bos_token_id in self._tok.template.around_text()[0]

    @add_bos_token.setter
    def add_bos_token(self, adds: bool) -> None:
        before = [self.bos_token_id] if adds and self.bos_token else []
        self._tok = interop.with_ends(self._tok, before, self._tok.template.around_text()[1])

    @property
    def add_eos_token(self) -> bool:
        return self.eos_token_id in self._tok.template.around_text()[1]

    @add_eos_token.setter
    def add_eos_token(self, adds: bool) -> None:
        after = [self.eos_token_id] if adds and self.eos_token else []
        self._tok = interop.with_ends(self._tok, self._tok.template.around_text()[0], after)

    # Decoding

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **_: Any,
    ) -> Any:
        """The text of ids, or a list of texts for rows of ids."""
        ids = to_py_obj(token_ids)
        ids = ids["input_ids"] if isinstance(ids, dict) else [ids] if isinstance(ids, int) else ids
        is_batch = len(ids) > 0 and isinstance(ids[0], list | tuple)
        rows, tok = as_rows(ids if is_batch else [ids]), self._tok
        # A model often has more rows than its tokenizer has tokens, and may generate any of them.
        if tok.vocab.gaps or rows.values.max(initial=0) >= tok.num_ids:
            name = self._convert_id_to_token
            rows = as_rows([id for id in row if id < 0 or name(id)] for row in rows.tolist())
        texts = interop.decoded(tok, rows, skip_special_tokens)
        if clean_up_tokenization_spaces is None:
            clean_up_tokenization_spaces = self.clean_up_tokenization_spaces
        if clean_up_tokenization_spaces and (
            not interop.is_bpe(tok)
            or self.clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
        ):
            texts = list(map(self.clean_up_tokenization, texts))
        return texts if is_batch else texts[0]

    _decode = decode

    def convert_tokens_to_string(self, tokens: Sequence[str]) -> str:
        ids: list[Any] = list(map(self._tok.vocab.get, tokens))
        if None in ids:
            return interop.joined(self._tok, tokens)
        return interop.decoded(self._tok, as_rows([ids]), False)[0]

    @property
    def backend_tokenizer(self) -> Any:
        """What the NER pipeline and `stop_strings` look up in Hugging Face's own backend."""
        model = SimpleNamespace(continuing_subword_prefix=interop.continuing_prefix(self._tok))
        decoder = SimpleNamespace(
            __getstate__=partial(interop.decoder_json, self._tok),
            decode=self.convert_tokens_to_string,
        )
        return _Backend(model, decoder)

    _tokenizer = backend_tokenizer

    # The vocabulary

    def __len__(self) -> int:
        return self._tok.num_ids

    @property
    def vocab_size(self) -> int:
        """Without the tokens that were added after the model's own."""
        size = self._tok.num_ids
        for token in reversed(self._tok.added):
            size -= token.id == size - 1 and not token.is_piece
        return size

    def get_vocab(self) -> dict[str, int]:
        return dict(self._tok.vocab.ids)

    vocab = property(get_vocab)

    def get_added_vocab(self) -> dict[str, int]:
        return {token.text: token.id for token in self._tok.added}

    added_tokens_encoder = property(get_added_vocab)

    @property
    def added_tokens_decoder(self) -> dict[int, Any]:
        return {
            token.id: AddedToken(token.text, **{flag: getattr(token, flag) for flag in _FLAGS})
            for token in self._tok.added
        }

    def _convert_token_to_id_with_added_voc(self, token: str) -> int | None:
        vocab = self._tok.vocab
        if (id := vocab.get(token)) is None:
            return self.get_added_vocab().get(token, vocab.get(self.unk_token))
        return id

    def _convert_id_to_token(self, index: int) -> str | None:
        tokens = self._tok.vocab.tokens
        return tokens[index] if 0 <= index < len(tokens) else None

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        if isinstance(ids, int):
            return self._convert_id_to_token(ids)
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        return [self._convert_id_to_token(id) for id in map(int, ids) if id not in skipped]

    def _add_tokens(self, new_tokens: list[Any], special_tokens: bool = False) -> int:
        tokens = [AddedToken(token) if isinstance(token, str) else token for token in new_tokens]
        for token in tokens if special_tokens else ():
            # This also settles whether it is normalised, where the caller has not.
            token.special = True
        options = ({name: getattr(t, name) for name in ("content", *_FLAGS)} for t in tokens)
        self._tok, count = interop.with_added(self._tok, options)
        return count

    # Saving

    def _save_pretrained(
        self, save_directory: Any, file_names: tuple[str, ...], **options: Any
    ) -> tuple[str, ...]:
        """transformers has written its settings, and the chat templates. We finish the folder."""
        config = read_json(file_names[0]) | {
            name: getattr(self, name) for name in interop.PASSED_ON
        }
        tok = interop.with_settings(self._tok, config, self.special_tokens_map)
        prefix = f"{options['filename_prefix']}-" if options.get("filename_prefix") else ""
        with atomic_folder(save_directory, overwrite=True) as draft:
            try:
                write_files(tok, draft)
            except FormatError as error:
                # An error would end a training run at its first checkpoint.
                warn(f"{error}, so it is saved as {OWN_FILE}, which only subword.load opens")
                tok.save(draft / OWN_FILE)
            names = [file.rename(draft / (prefix + file.name)).name for file in [*draft.iterdir()]]
        written = (os.fspath(Path(save_directory, name)) for name in names)
        return tuple(dict.fromkeys([*file_names, *written]))


class _Backend(NamedTuple):
    model: Any
    decoder: Any


def _row_of(
    tok: Tokenizer, text: str, add_special_tokens: bool, allowed: bool
) -> tuple[list[int], list[int], list[int]]:
    """Its ids, their token types and its attention mask."""
    ids: list[Any] = []
    types: list[int] = []
    for item, token_type in tok.template.single:
        if item == "A" or add_special_tokens:
            run = tok.encode(text, allow_special=allowed) if item == "A" else [item]
            ids += run
            types += [token_type] * len(run)
    return ids, types, [1] * len(ids)


def _layout_of(
    tok: Tokenizer, texts: list[str], specials: bool, allowed: bool, pad_id: int | None, side: str
) -> Layout:
    options = _DEFAULTS | {"add_special_tokens": specials, "allow_special": allowed}
    if pad_id is not None:
        options |= {"padding": True, "padding_side": side, "pad_token": tok.vocab.to_tokens(pad_id)}
    return lay_out(tok, texts, None, InputOptions(**options))[1].layout


def _batch_encoding(columns: dict[str, Any], rows: RowList) -> Any:
    """Its constructor would take longer than encoding a sentence does."""
    inputs = BatchEncoding.__new__(BatchEncoding)
    inputs.data, inputs._encodings, inputs._n_sequences = columns, rows, rows.texts
    return inputs
