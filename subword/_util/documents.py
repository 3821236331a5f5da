"""JSON documents: reading any safely, and writing ours with their format and version."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from subword._util.files import StrPath, read_text
from subword.errors import FileError, FormatError, MissingExtraError


def parse_json(text: str, source: StrPath) -> dict[str, Any]:
    name = os.fspath(source)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cut_short = text.lstrip().startswith("{") and not text.rstrip().endswith("}")
        fault = "is cut short" if cut_short else f"is not valid JSON ({error.msg})"
        raise FormatError(f"{name} {fault} at line {error.lineno}; get a whole copy") from None
    except RecursionError:
        raise _too_deep(source) from None
    except ValueError:
        raise FormatError(f"{name} holds a number too long to belong in a model file") from None
    if not isinstance(document, dict):
        raise FormatError(f"{name} is not a model file: it holds no JSON object")
    return document


def read_json(path: StrPath) -> dict[str, Any]:
    return parse_json(read_text(path), path)


def check_header(document: dict[str, Any], format: str, version: int, source: StrPath) -> None:
    """Refuse a document of another kind, or from a later release than this one."""
    name, found = os.fspath(source), document.get("version")
    if document.get("format") != format:
        kind = document.get("format")
        raise FormatError(f"{name} is not a {format} file" + (f" but {kind!r}" if kind else ""))
    if type(found) is not int or found < 1:
        raise FormatError(f"{name} is inconsistent: its format version is {found!r}")
    if found > version:
        raise FormatError(
            f"{name} has format version {found}, newer than the {version} that this release "
            "reads; upgrade subword"
        )


@contextmanager
def inconsistencies(source: StrPath) -> Iterator[None]:
    """Blame the file for whatever the constructors refuse while it is turned into objects."""
    try:
        yield
    except (FileError, FormatError, MissingExtraError):
        raise
    except RecursionError:
        # Since Python 3.12, the JSON parser goes deeper than a Python function can follow.
        raise _too_deep(source) from None
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError) as error:
        reason = f"it has no {error}" if type(error) is KeyError else str(error)
        raise FormatError(f"{os.fspath(source)} is inconsistent: {reason}") from error


def _too_deep(source: StrPath) -> FormatError:
    return FormatError(f"{os.fspath(source)} is nested too deeply to be a model file")


def format_json(value: Any, indent: str = "") -> str:
    """JSON with one key, token or merge to a line, for people who read, edit and diff it."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{_one_line(key)}: {format_json(item, inner)}" for key, item in value.items()]
        brackets = "{}"
    elif isinstance(value, list | tuple) and value and not isinstance(value[0], int):
        lines, brackets = list(map(_one_line, value)), "[]"
    else:
        return _one_line(value)
    body = f",\n{inner}".join(lines)
    return f"{brackets[0]}\n{inner}{body}\n{indent}{brackets[1]}"


_one_line = json.JSONEncoder(ensure_ascii=False).encode
