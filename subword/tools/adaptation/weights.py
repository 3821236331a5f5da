"""Writes a model's weights again, with a row for each id of its new tokenizer."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from subword.errors import FormatError
from subword.formats.safetensors_file import TensorFile, to_stored
from subword.tools.adaptation.changes import Changes
from subword.tools.adaptation.settings import (
    is_vocab_size,
    read_config,
    write_indexes,
    write_settings,
)

# Tensors are known by name, since a small model's vocabulary may be as long as another of its axes.
_EMBEDDING = re.compile(
    r"(^|\.)(word_embeddings?|tok_embeddings|token_embedding|embed_tokens|embed_in|embeddings|wte"
    r"|shared)\.weight$"
)
_HEAD = re.compile(
    r"(^|\.)(predictions|decoder|lm_head|generator_lm_head|vocab_projector|embed_out|proj_out"
    r"|output_projection)\.(weight|bias)$|^output\.weight$"
)
# BART's bias and half of MobileBERT's head have a column for each token.
_HEAD_BY_COLUMN = re.compile(r"(^|\.)(final_logits_bias|predictions\.dense\.weight)$")
# The layers between the embedding and the head, whose axes have the sizes in config.json.
_BODY = re.compile(
    r"\.\d+\.|position|wpe|token_type|norm|ln_f|pooler|transform\b|dense|project|classifier",
    re.IGNORECASE,
)
#: The bias of an id that has no token.
_NEVER = -1e4


def count_rows(source: Path) -> int:
    """How many tokens the model in this folder has rows for."""
    return _embedding_rows([TensorFile(path) for path in _weight_paths(source)], source)


class Weights:
    """The safetensors files of a model. What can't follow the changes is refused at once."""

    def __init__(self, source: Path, changes: Changes) -> None:
        self._source, self._changes = source, changes
        self._files = [TensorFile(path) for path in _weight_paths(source)]
        self._rows = rows = _embedding_rows(self._files, source)
        # Some models have rows to spare, and some tokenizers end in ids that have no row.
        size = int(np.flatnonzero(changes.sources < rows).max(initial=-1)) + 1
        spare = range(0) if changes.is_smaller else range(size, rows)
        self._sources = np.concatenate([changes.sources[:size], np.array(spare, np.int64)])
        pieces = [id for token in changes.tokens.values() for id in token.pieces]
        if max([self._sources.max(), *pieces]) >= rows:
            raise FormatError(
                f"the weights in {source} have rows for {rows:,} of its tokenizer's "
                f"{changes.old.num_ids:,} ids; resize the model's embeddings first"
            )
        config = read_config(source)
        changed = changes.gaps or not np.array_equal(self._sources, np.arange(rows))
        self._axes = [_token_axes(file, rows, config) if changed else {} for file in self._files]

    def count_numbers(self) -> tuple[int, int]:
        """How many the model has in all, and in its layers."""
        sizes = [
            (math.prod(tensor.shape), name in axes)
            for file, axes in zip(self._files, self._axes, strict=True)
            for name, tensor in file.tensors.items()
        ]
        return sum(size for size, _ in sizes), sum(size for size, by_token in sizes if not by_token)

    def write(self, target: Path, new_rows: Callable[[np.ndarray], np.ndarray]) -> None:
        """`new_rows` gives the new tokens' rows for a matrix that has the old tokens' rows."""
        growth, size = {}, len(self._sources)
        for file, axes in zip(self._files, self._axes, strict=True):
            changed = {name: self._changed(file.read(name), axes[name], new_rows) for name in axes}
            file.write_copy(target / file.path.name, changed)
            growth[file.path.name] = [
                (new.size // size * (size - self._rows), new.itemsize) for new in changed.values()
            ]
        write_settings(self._source, target, self._changes, self._rows, size)
        if size != self._rows:
            write_indexes(self._source, target, growth)

    def _changed(
        self, stored: np.ndarray, axis: int, new_rows: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        old = stored.swapaxes(0, axis)
        matrix = old.reshape(len(old), -1)
        rows = matrix[self._sources]
        if self._changes.tokens:
            rows[list(self._changes.tokens)] = to_stored(new_rows(matrix), rows.dtype)
        if rows.shape[1] == 1:
            rows[self._changes.gaps] = to_stored(np.array(_NEVER), rows.dtype)
        return rows.reshape(len(rows), *old.shape[1:]).swapaxes(0, axis)


def _weight_paths(source: Path) -> list[Path]:
    # A hidden file is no part of the model: macOS leaves a ._NAME beside each file.
    return sorted(source.glob("[!.]*.safetensors"))


def _embedding_rows(files: Sequence[TensorFile], source: Path) -> int:
    shapes = [
        tensor.shape
        for file in files
        for name, tensor in file.tensors.items()
        if _EMBEDDING.search(name) and len(tensor.shape) == 2 and min(tensor.shape)
    ]
    if not shapes:
        raise FormatError(
            f"the weights in {source} have no matrix of word embeddings under a name that subword "
            "knows; name the whole model, and not an adapter or some of its shards"
        )
    return max(rows for rows, _ in shapes)


def _token_axes(file: TensorFile, rows: int, config: Mapping[str, Any]) -> dict[str, int]:
    """The tensors that have an entry for each token, and along which axis."""
    by_chance = any(rows == size * times for size in _sizes(config) for times in (1, 2, 3, 4))
    axes = {}
    for name, tensor in file.tensors.items():
        if tensor.shape[:1] == (rows,) and (_EMBEDDING.search(name) or _HEAD.search(name)):
            axes[name] = 0
        elif tensor.shape[1:] == (rows,) and _HEAD_BY_COLUMN.search(name):
            axes[name] = 1
        elif rows in tensor.shape and not (by_chance and _BODY.search(name)):
            raise FormatError(
                f"{file.path} holds {name}, which seems to have an entry for each of the {rows:,} "
                "tokens, but is unknown and can't be given the new words; save the model without "
                "it, or write the tokenizer alone"
            )
    return axes


def _sizes(config: Mapping[str, Any]) -> Iterator[int]:
    """The numbers in the settings that have nothing to do with the vocabulary."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _sizes(value)
        elif type(value) is int and not (is_vocab_size(key) or key.endswith("_id")):
            yield value
