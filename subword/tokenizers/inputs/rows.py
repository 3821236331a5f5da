"""`tok(texts, pairs, ...)`: the rows that a transformer takes, as transformers lays them out.

A row is a few runs: the template's tokens, and a window of each text. All rows are gathered at
once, from one pool that holds the template's values and then those of every text.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util.cached import cached_property
from subword._util.checks import check_texts
from subword.corpus.to_ids import Traced
from subword.errors import InputError, SettingError
from subword.tokenizers.inputs.lookups import TEXTS, Layout, RowList
from subword.tokenizers.inputs.options import InputOptions
from subword.tokenizers.inputs.result import ModelInputs
from subword.tokenizers.inputs.truncation import Windows, all_windows, first_windows, kept_lengths

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer


def model_inputs(
    tok: Tokenizer, texts: Any, pairs: Any, text_pair: Any, **given: Any
) -> ModelInputs:
    if pairs is not None and text_pair is not None:
        raise TypeError("text_pair is another name for pairs; give one of them")
    pairs = text_pair if pairs is None else pairs
    columns, rows = lay_out(tok, texts, pairs, InputOptions(**given))
    return ModelInputs(columns).knowing(rows)


def lay_out(
    tok: Tokenizer, texts: Any, pairs: Any, options: InputOptions
) -> tuple[dict[str, Any], RowList]:
    sides, batched = _as_batches(texts, pairs, options.is_split_into_words)
    rows = _Rows(tok, _Texts(tok, sides, options), options)
    columns = rows.columns()
    if options.return_tensors == "pt":
        from subword.torch.devices import require_torch

        from_numpy = require_torch().from_numpy
        columns = {key: from_numpy(value) for key, value in columns.items()}
    elif not (
        options.return_tensors
        or batched
        or options.keeps_batch
        or options.return_overflowing_tokens
    ):
        columns = {key: value if key == "length" else value[0] for key, value in columns.items()}
    return columns, rows.listed()


def _as_batches(texts: Any, pairs: Any, split: bool) -> tuple[list[list[Any]], bool]:
    """The first texts and any second texts, and whether the caller gave a batch."""
    texts = _listed("texts", texts)
    if isinstance(texts, str) and split:
        raise TypeError("with is_split_into_words, a text is a list of words, not a str")
    pairs = None if pairs is None else _listed("pairs", pairs)
    if isinstance(texts, str) or (split and (not texts or isinstance(texts[0], str))):
        return [[texts]] if pairs is None else [[texts], [pairs]], False
    if pairs is None:
        return _unzipped(texts) if texts and _is_pair(texts[0], split) else [texts], True
    if isinstance(pairs, str):
        raise TypeError("with a list of texts, pairs must be a list too, not a str")
    if len(pairs) != len(texts):
        raise InputError(f"there are {len(texts):,} texts but {len(pairs):,} pairs; give one each")
    return [texts, pairs], True


def _listed(name: str, value: Any) -> Any:
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise TypeError(f"{name} must be a str or a list of str, not {type(value).__name__}")
    return value if isinstance(value, str) else list(value)


def _is_pair(item: Any, split: bool) -> bool:
    if not isinstance(item, list | tuple):
        return False
    return not split or (len(item) == 2 and isinstance(item[0], list | tuple))


def _unzipped(items: list[Any]) -> list[list[Any]]:
    if not all(isinstance(item, list | tuple) and len(item) == 2 for item in items):
        raise TypeError("each text must be a str or a pair; for words, set is_split_into_words")
    return [[item[0] for item in items], [item[1] for item in items]]


class _Texts:
    """The tokens of all first texts, followed by those of all second texts."""

    def __init__(self, tok: Tokenizer, sides: list[list[Any]], options: InputOptions) -> None:
        self._tok, self._strings = tok, list(chain.from_iterable(sides))
        # The seed is drawn once, so that word ids that are asked for later fit the same tokens.
        seed = tok.request(dropout=options.dropout, alpha=options.alpha, seed=options.seed).seed
        self._options = {**options.encoding, "seed": seed}
        self._word_bounds = None
        self._spaced: np.ndarray | None = None
        if options.is_split_into_words:
            words = [check_texts("a text that is split into words", t) for t in self._strings]
            self._word_bounds = np.cumsum([0, *map(len, words)])
            self._strings = list(chain.from_iterable(words))
            if options.spaces_words and tok.word_opening:
                self._put_spaces_first()
        if options.return_offsets_mapping or options.return_word_ids:
            self.ids = self.traced.ids
        else:
            self.ids = tok.encode_batch(self._strings, **self._options)
        if options.allow_special is None:
            self._refuse_control_tokens()
        bounds = self.ids.offsets
        bounds = bounds if self._word_bounds is None else bounds[self._word_bounds]
        self.starts = bounds[:-1].reshape(len(sides), len(sides[0]))
        self.lengths = bounds[1:].reshape(self.starts.shape) - self.starts

    @cached_property
    def traced(self) -> Traced:
        traced = self._tok.trace(self._strings, **self._options)
        if self._spaced is None:
            return traced
        spans = traced.spans - np.repeat(self._spaced, traced.ids.lengths)[:, None]
        # A space that is a token of its own stands at its word's first character.
        spans[spans[:, 0] < 0] = np.maximum(spans[spans[:, 0] < 0], (0, 1))
        return traced._replace(spans=spans)

    def _put_spaces_first(self) -> None:
        """As in running text, or the words would read as one."""
        bare = (" ", *(token.text for token in self._tok.added))
        spaced = [word != "" and not word.startswith(bare) for word in self._strings]
        self._strings = [" " * n + word for n, word in zip(spaced, self._strings, strict=True)]
        self._spaced = np.array(spaced, np.int32)

    def _refuse_control_tokens(self) -> None:
        vocab, ids = self._tok.vocab, self.ids.values
        for place in np.flatnonzero(self._tok.is_control.take(ids)).tolist():
            token, row = vocab.to_tokens(ids[place]), self.ids.offsets.searchsorted(place, "right")
            # The model gives its unknown id for other text too.
            if ids[place] != vocab.unk_id or token in self._strings[row - 1]:
                raise InputError(
                    f"a text holds the special token {token!r}; give allow_special=True to take it "
                    "as that token, or allow_special=False to take it as plain text"
                )

    def word_ids(self) -> np.ndarray:
        if self._word_bounds is None:
            return self.traced.word_ids
        firsts = np.repeat(self._word_bounds[:-1], np.diff(self._word_bounds))
        return np.repeat(np.arange(len(firsts)) - firsts, self.ids.lengths)


class _Rows:
    def __init__(self, tok: Tokenizer, texts: _Texts, options: InputOptions) -> None:
        self._tok, self._texts, self._options = tok, texts, options
        template = tok.template
        parts = template.single if len(texts.lengths) == 1 else template.pair
        self._parts = [part for part in parts if options.add_special_tokens or part[0] in TEXTS]
        self._windows = windows = self._choose_windows()
        self._runs = np.ones((len(windows.examples), len(self._parts)), np.int64)
        self._starts = starts = np.empty_like(self._runs)
        in_pool = texts.starts[:, windows.examples] + windows.starts + len(self._parts)
        for place, (item, _) in enumerate(self._parts):
            if isinstance(item, str):
                starts[:, place] = in_pool[TEXTS[item]]
                self._runs[:, place] = windows.lengths[TEXTS[item]]
            else:
                starts[:, place] = place
        runs = self._runs.ravel()
        self._sources = (starts.ravel() - runs.cumsum() + runs).repeat(runs)
        self._sources += np.arange(len(self._sources))

        self._lengths = self._widths = self._runs.sum(axis=1)
        if options.pads:
            self._widths = np.maximum(self._lengths, options.padded_width(self._lengths, template))
        self._pads_left = (options.padding_side or template.padding_side) == "left"
        self._filled = self._find_filled(self._pads_left)

    def listed(self) -> RowList:
        longest = int(self._widths.max(initial=0))
        return RowList(len(self._runs), longest, len(self._texts.lengths), self._layout)

    def columns(self) -> dict[str, Any]:
        options, texts = self._options, self._texts
        inserted = [0 if isinstance(item, str) else item for item, _ in self._parts]
        flat = {"input_ids": self._padded(self._gather(inserted, texts.ids.values), self._pad_id())}
        wanted = options.return_token_type_ids
        if self._tok.template.token_types if wanted is None else wanted:
            types = [token_type for _, token_type in self._parts]
            zeros = np.zeros(len(self._filled), np.int64)
            flat["token_type_ids"] = self._padded(self._by_run(types), 0) if any(types) else zeros
        if options.return_attention_mask in (None, True):
            flat["attention_mask"] = self._filled.astype(np.int64)
        if options.return_special_tokens_mask:
            special = [item not in TEXTS for item, _ in self._parts]
            flat["special_tokens_mask"] = self._padded(self._by_run(special), 1)
        if options.return_offsets_mapping:
            spans = self._gather([(0, 0)] * len(self._parts), texts.traced.spans)
            flat["offset_mapping"] = self._padded(spans, 0)
        if options.return_word_ids:
            flat["word_ids"] = self._word_ids()
        by_row = {"length": self._widths} if options.return_length else {}
        if options.return_overflowing_tokens:
            by_row["overflow_to_sample_mapping"] = self._windows.examples
        if options.return_tensors:
            return self._as_arrays(flat) | by_row
        return self._as_lists(flat) | {key: values.tolist() for key, values in by_row.items()}

    def _layout(self) -> Layout:
        texts = self._texts
        return Layout(
            parts=self._parts,
            starts=self._starts - len(self._parts),
            lengths=self._runs,
            ids=texts.ids.values,
            spans=texts.traced.spans,
            words=texts.word_ids(),
            padding=self._widths - self._lengths,
            pads_left=self._pads_left,
            pad_id=self._pad_id(),
            names=self._tok.vocab.tokens,
        )

    def _choose_windows(self) -> Windows:
        options, template, lengths = self._options, self._tok.template, self._texts.lengths
        limit = options.limit(template)
        if options.strategy is None:
            return first_windows(lengths, lengths, from_end=False)
        if limit is None:
            raise SettingError("this tokenizer knows no longest input to cut to; give max_length")
        inserted = len(self._parts) - len(lengths)
        if limit < inserted:
            raise SettingError(
                f"max_length={limit} has no room for the {inserted} special tokens; raise it"
            )
        kept = kept_lengths(lengths, limit - inserted, options.strategy)
        from_end = (options.truncation_side or template.truncation_side) == "left"
        if options.return_overflowing_tokens:
            return all_windows(lengths, kept, options.stride, from_end=from_end)
        return first_windows(lengths, kept, from_end=from_end)

    def _find_filled(self, pad_left: bool) -> np.ndarray:
        """For each place in the rows, laid end to end, whether it holds a token and not padding."""
        runs = np.empty((len(self._lengths), 2), np.int64)
        runs[:, int(pad_left)] = self._lengths
        runs[:, int(not pad_left)] = self._widths - self._lengths
        flags = np.zeros(runs.shape, bool)
        flags[:, int(pad_left)] = True
        return flags.repeat(runs.ravel())

    def _pad_id(self) -> int:
        vocab, token = self._tok.vocab, self._options.pad_token
        pad_id = vocab.pad_id if token is None else vocab.get(token)
        if pad_id is None and token is not None:
            raise SettingError(f"pad_token={token!r} is not in the vocabulary; name one that is")
        if pad_id is None and self._options.pads:
            raise SettingError(
                "this tokenizer has no padding token; name any of its tokens with pad_token="
            )
        return pad_id or 0

    def _word_ids(self) -> np.ndarray:
        return self._padded(self._gather([-1] * len(self._parts), self._texts.word_ids()), -1)

    def _gather(self, inserted: Sequence[Any], values: np.ndarray) -> np.ndarray:
        return np.concatenate([inserted, values], dtype=np.int64).take(self._sources, axis=0)

    def _by_run(self, values: Sequence[int]) -> np.ndarray:
        """For each token, the value that is given for its part of the template."""
        return np.tile(np.array(values, np.int64), len(self._runs)).repeat(self._runs.ravel())

    def _padded(self, values: np.ndarray, padding: int) -> np.ndarray:
        if len(values) == len(self._filled):
            return values
        padded = np.zeros((len(self._filled), *values.shape[1:]), np.int64)
        if padding:
            padded.fill(padding)
        padded[self._filled] = values
        return padded

    def _as_arrays(self, flat: dict[str, np.ndarray]) -> dict[str, Any]:
        shape = (len(self._widths), int(self._widths.max(initial=0)))
        if shape[0] * shape[1] != len(self._filled):
            raise SettingError(
                f"rows of {self._widths.min()} to {shape[1]} tokens make no tensor; set "
                + ("truncation=True" if self._options.pads else "padding=True")
            )
        return {key: values.reshape(shape + values.shape[1:]) for key, values in flat.items()}

    def _as_lists(self, flat: dict[str, np.ndarray]) -> dict[str, Any]:
        bounds = list(pairwise([0, *self._widths.cumsum().tolist()]))
        lists = {}
        for key, array in flat.items():
            values: Any = array.T.tolist()
            if key == "offset_mapping":
                values = list(zip(*values, strict=True))
            elif key == "word_ids":
                values = [None if word < 0 else word for word in values]
            lists[key] = [values[start:end] for start, end in bounds]
        return lists
