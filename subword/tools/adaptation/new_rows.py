"""Gives each new token a row in a model's weights: the mean of the rows of its old pieces."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from subword._util.documents import inconsistencies, read_json
from subword.errors import FormatError, InputError
from subword.formats.safetensors_file import TensorFile, to_floats, to_stored
from subword.tokenizers.base import Tokenizer
from subword.vocab import is_slot_name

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


def new_token_pieces(old: Tokenizer, new: Tokenizer) -> dict[int, list[int]]:
    """For each id that `old.extend` added, the old ids that stand for its text.

    The mean of their rows is a good start for the new token's embedding. A new character has
    its bytes in a model with `byte_fallback`, else the unknown id, or nothing if there is none.

    >>> from subword import ByteBPE
    >>> from subword.corpus.reader import Corpus
    >>> old = ByteBPE.from_merges([("a", "b")])
    >>> new_token_pieces(old, old.extend(Corpus.from_texts(["abc", "abc"]), merges=1))
    {257: [256, 66]}
    """
    size, tokens = len(old.vocab.tokens), new.vocab.tokens
    if type(old) is not type(new) or tokens[:size] != old.vocab.tokens:
        raise InputError("the second tokenizer is not an extension of the first: old ids differ")
    return {id: old_pieces(old, new, id) for id in range(size, len(tokens))}


def old_pieces(old: Tokenizer, new: Tokenizer, id: int, word: str | None = None) -> list[int]:
    """The ids in `old` of a token that `new` learned, or that it was given as `word`."""
    if word is not None and not old.entry_for(word).partial:
        try:
            return old.encode(word)
        except InputError:
            # With no unknown token either, nothing is known about the word.
            return []
    known = range(len(old.vocab.tokens) if word is None else 0)
    return [
        piece
        for part in new.lineage().split(id, known)
        for piece in ([part] if part in known else old.pieces_of(new.vocab.to_tokens(part)))
    ]


def changed_rows(old: Tokenizer, new: Tokenizer) -> dict[int, list[int]]:
    """For each id that `new` has given to a word, the ids that `old` cuts the word into."""
    before, after, words = old.vocab.tokens, new.vocab.tokens, new.added_words
    in_slots = set(words.values())
    changed = {id for id, token in enumerate(after) if id >= len(before) or token != before[id]}
    moved = [id for id in changed - in_slots if not is_slot_name(after[id] or "")]
    if moved or len(after) < len(before) or type(old) is not type(new):
        raise InputError(
            "this tokenizer differs from the model's own in more than its slots, so the weights "
            "would not fit; load it from that model, and then add the words"
        )
    return {id: old_pieces(old, new, id, word) for word, id in words.items() if id in changed}


def count_rows(source: Path) -> int:
    """How many tokens the model in this folder has rows for."""
    return _embedding_rows([TensorFile(path) for path in _weight_paths(source)], source)


def write_weights(
    source: Path, target: Path, pieces: Mapping[int, Sequence[int]], num_ids: int
) -> None:
    """Write the safetensors files of `source`, and if the matrices grow, what states their size."""
    files = [TensorFile(path) for path in _weight_paths(source)]
    config = read_json(source / "config.json") if (source / "config.json").exists() else {}
    rows = _embedding_rows(files, source)
    known = {*pieces, *(id for ids in pieces.values() for id in ids)}
    size = max(rows, max(pieces, default=0) + 1)
    if any(id not in pieces for id in (*range(rows, size), *(id for id in known if id >= rows))):
        raise FormatError(
            f"the weights in {source} have rows for {rows:,} of its tokenizer's {num_ids:,} ids; "
            "resize the model's embeddings first"
        )
    growth = {}
    found = [_token_axes(file, rows, config) if pieces else {} for file in files]
    for file, axes in zip(files, found, strict=True):
        changed = {name: _with_rows(file.read(name), axes[name], size, pieces) for name in axes}
        file.write_copy(target / file.path.name, changed)
        growth[file.path.name] = [
            (new.size // size * (size - rows), new.itemsize) for new in changed.values()
        ]
    if size > rows:
        _write_json(target / "config.json", _resized(config, rows, size))
        for path in source.glob("*.safetensors.index*.json"):
            _write_json(target / path.name, _grown_index(path, growth))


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
        elif type(value) is int and not (_is_vocab_size(key) or key.endswith("_id")):
            yield value


def _is_vocab_size(key: str) -> bool:
    return "vocab" in key and key != "type_vocab_size"


def _with_rows(
    stored: np.ndarray, axis: int, size: int, pieces: Mapping[int, Sequence[int]]
) -> np.ndarray:
    rows = stored.swapaxes(0, axis)
    # All are taken first: a released slot may be both an old piece and a new word.
    means = {
        id: to_floats(rows[list(ids)] if ids else rows).mean(axis=0) for id, ids in pieces.items()
    }
    if size > len(rows):
        rows = np.concatenate([rows, np.zeros((size - len(rows), *rows.shape[1:]), rows.dtype)])
    for id, mean in means.items():
        rows[id] = to_stored(mean, rows.dtype)
    return rows.swapaxes(0, axis)


def _resized(config: Mapping[str, Any], old: int, new: int) -> dict[str, Any]:
    """A model of several parts states the size in the settings of each."""
    resized = {
        key: _resized(value, old, new) if isinstance(value, dict) else value
        for key, value in config.items()
    }
    return resized | {key: new for key in config if _is_vocab_size(key) and config[key] == old}


def _grown_index(path: Path, growth: Mapping[str, list[tuple[int, int]]]) -> dict[str, Any]:
    """`growth` has, for each tensor of each shard, how many numbers it gained and their size."""
    index = read_json(path)
    with inconsistencies(path):
        gains = [gain for shard in set(index["weight_map"].values()) for gain in growth[shard]]
        totals = index.get("metadata", {})
        if "total_size" in totals:
            totals["total_size"] += sum(count * size for count, size in gains)
        if "total_parameters" in totals:
            totals["total_parameters"] += sum(count for count, _ in gains)
    return index


def _write_json(path: Path, document: Mapping[str, Any]) -> None:
    if document:
        path.write_bytes(json.dumps(document, indent=2).encode() + b"\n")
