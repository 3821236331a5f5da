"""Makes a model's settings follow its ids: the size of its vocabulary, and the tokens they name."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from subword._util.documents import inconsistencies, read_json
from subword.errors import FormatError
from subword.tools.adaptation.changes import Changes

_NAMES_IDS = re.compile(r"_token_(ids?|index)$|_to_id$|^(pad|bos|eos|unk|mask)_index$")
# Lists of rules, each for an id or a run of ids. A rule for a token that is gone can go too.
_RULES = ("suppress_tokens", "begin_suppress_tokens", "bad_words_ids", "sequence_bias")
_GENERATES = ("LMHeadModel", "ForCausalLM", "ForConditionalGeneration")


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    return read_json(folder / name) if (folder / name).exists() else {}


def is_vocab_size(key: str) -> bool:
    return "vocab" in key and key != "type_vocab_size"


def write_settings(source: Path, target: Path, changes: Changes, before: int, after: int) -> None:
    """The model had `before` rows, and has `after`. A file that needs no change is left alone."""
    new_ids: dict[int, int | None] = {}
    if changes.is_smaller:
        new_ids = dict.fromkeys(range(before))
        new_ids |= {old: id for id, old in enumerate(changes.sources.tolist()) if old >= 0}
        new_ids |= dict.fromkeys(changes.gaps)
    config: dict[str, Any] = {}
    for name in ("config.json", "generation_config.json"):
        old = read_config(source, name)
        with inconsistencies(source / name):
            new = _followed(old, new_ids, before, after)
            if name == "config.json":
                config = new
            elif changes.gaps and (old or _generates(config)):
                new = new or {key: id for key, id in config.items() if key.endswith("_token_id")}
                new["suppress_tokens"] = [*(new.get("suppress_tokens") or ()), *changes.gaps]
                # Or transformers may build the settings anew from config.json.
                new.pop("_from_model_config", None)
        if new != old:
            _write_json(target / name, new)


def write_indexes(source: Path, target: Path, growth: Mapping[str, list[tuple[int, int]]]) -> None:
    """`growth` has, for each tensor of each shard, how many numbers it gained and their size."""
    for path in source.glob("*.safetensors.index*.json"):
        index = read_json(path)
        with inconsistencies(path):
            gains = [gain for shard in set(index["weight_map"].values()) for gain in growth[shard]]
            totals = index.get("metadata", {})
            if "total_size" in totals:
                totals["total_size"] += sum(count * size for count, size in gains)
            if "total_parameters" in totals:
                totals["total_parameters"] += sum(count for count, _ in gains)
        _write_json(target / path.name, index)


def _generates(config: Mapping[str, Any]) -> bool:
    return any(name.endswith(_GENERATES) for name in config.get("architectures") or ())


def _followed(
    settings: Mapping[str, Any], new_ids: Mapping[int, int | None], before: int, after: int
) -> dict[str, Any]:
    """A model of several parts has settings for each."""
    followed = dict(settings)
    for key, value in settings.items():
        try:
            if is_vocab_size(key) and value == before:
                followed[key] = after
            elif _NAMES_IDS.search(key) or key == "force_words_ids":
                followed[key] = _moved(value, new_ids)
            elif key == "forced_decoder_ids" and value:
                followed[key] = [[place, _moved(id, new_ids)] for place, id in value]
            elif key in _RULES and value:
                followed[key] = _moved_rules(value, new_ids, biased=key == "sequence_bias")
            elif isinstance(value, dict):
                followed[key] = _followed(value, new_ids, before, after)
        except _Gone as gone:
            raise FormatError(
                f"the model's {key} names the id {gone}, which this tokenizer has dropped; keep "
                "more tokens, or make that one special first with special=True (--special)"
            ) from None
    return followed


class _Gone(Exception):
    """Holds an id whose token was dropped."""


def _moved(value: Any, new_ids: Mapping[int, int | None]) -> Any:
    if isinstance(value, list):
        return [_moved(item, new_ids) for item in value]
    if isinstance(value, dict):
        return {key: _moved(item, new_ids) for key, item in value.items()}
    if type(value) is not int or value not in new_ids:
        return value
    if new_ids[value] is None:
        raise _Gone(value)
    return new_ids[value]


def _moved_rules(rules: Any, new_ids: Mapping[int, int | None], *, biased: bool) -> Any:
    moved = []
    for rule in rules:
        with suppress(_Gone):
            moved.append([_moved(rule[0], new_ids), rule[1]] if biased else _moved(rule, new_ids))
    # transformers refuses an empty list.
    return moved or None


def _write_json(path: Path, document: Mapping[str, Any]) -> None:
    path.write_bytes(json.dumps(document, indent=2).encode() + b"\n")
