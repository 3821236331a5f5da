"""What a model's folder says that changes no id here, kept so that an export can write it again.

It holds no id and no path, so it stays true when the vocabulary changes or the file is shared.
"""

import re
from pathlib import Path
from typing import Any

from subword._util.files import read_text

from .hub import CARRIED_FILES
from .record import Json, Record
from .tokenizer_json import ids_by_token, model_tokens

# A user may assign these, and then they win over tokenizer.json's truncation and padding.
_ASSIGNABLE = ("max_length", "padding_side", "truncation_side")
_WRITTEN_AFRESH = (
    *("added_tokens_decoder", "model_max_length", "max_len", "padding_side", "truncation_side"),
    *("do_lower_case", "strip_accents", "tokenize_chinese_chars", "subword"),
)
_OF_ONE_MACHINE = ("token", "is_local", "local_files_only", "fast_tokenizer_files")
_HUB_NAME = r"\w[\w.-]*(/\w[\w.-]*)?"


def read_files(folder: Path) -> dict[str, str]:
    *names, pattern = CARRIED_FILES
    paths = [folder / name for name in names]
    if (folder / pattern).parent.is_dir():
        paths += sorted(folder.glob(pattern))
    return {p.relative_to(folder).as_posix(): read_text(p) for p in paths if p.is_file()}


def carry(record: Record, settings: Json, **others: Any) -> Json:
    """`record.carried`, with those of tokenizer_config.json's settings that the record lacks."""
    held = {*_WRITTEN_AFRESH, *(f"{role}_token" for role, _ in record.template.roles)}
    kept = {k: v for k, v in settings.items() if k not in held and not _is_local(k, v)}
    by_id = {
        key: record.tokens[id]
        for key, id in kept.items()
        if key.endswith("_token_id") and type(id) is int and 0 <= id < len(record.tokens)
    }
    carried = {
        **record.carried,
        **others,
        "settings": {key: value for key, value in kept.items() if key not in by_id},
        "settings_by_id": by_id,
    }
    if settings or carried.get("truncation") or carried.get("padding"):
        carried["as_read"] = {name: getattr(record.template, name) for name in _ASSIGNABLE}
    return {key: value for key, value in carried.items() if value}


def carried_settings(record: Record) -> Json:
    """For tokenizer_config.json, with the ids and the size of today's vocabulary."""
    settings, ids = dict(record.carried.get("settings", {})), ids_by_token(record.tokens)
    for key, token in record.carried.get("settings_by_id", {}).items():
        if token in ids:
            settings[key] = ids[token]
    if "vocab_size" in settings:
        settings["vocab_size"] = len(model_tokens(record))
    return settings


def carried_sections(record: Record) -> Json:
    """The truncation and the padding of tokenizer.json."""
    carried, template = record.carried, record.template
    truncation, padding = (dict(carried.get(name, {})) for name in ("truncation", "padding"))
    before = carried.get("as_read", {})
    assigned = {name for name in before if getattr(template, name) != before[name]}
    if truncation and "truncation_side" in assigned:
        truncation["direction"] = template.truncation_side.title()
    if padding and "padding_side" in assigned:
        padding["direction"] = template.padding_side.title()
    if "max_length" in assigned:
        limit = template.max_length
        truncation = truncation | {"max_length": limit} if truncation and limit else {}
        if isinstance(padding.get("strategy"), dict):
            padding["strategy"] = {"Fixed": limit} if limit else "BatchLongest"
    if padding and record.pad_token is not None:
        padding |= {"pad_token": record.pad_token, "pad_id": record.tokens.index(record.pad_token)}
    return {"truncation": truncation or None, "padding": padding or None}


def carried_files(record: Record) -> dict[str, str]:
    files: dict[str, str] = dict(record.carried.get("files", {}))
    allowed = "|".join(re.escape(name).replace(r"\*", r"[^/\\:\0]*") for name in CARRIED_FILES)
    for name, text in files.items():
        # The names come from a file that anyone may have written.
        if not re.fullmatch(allowed, name) or not isinstance(text, str):
            raise ValueError(f"it carries {name!r}, which is no file of a tokenizer")
    return files


def _is_local(key: str, value: Any) -> bool:
    if key == "name_or_path" and isinstance(value, str):
        return re.fullmatch(_HUB_NAME, value) is None
    return key in _OF_ONE_MACHINE or (key.endswith(("_file", "_path", "_dir")) and bool(value))
