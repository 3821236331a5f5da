"""The texts in one field of JSON Lines or Parquet records, as UTF-8, and their labels."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from subword._util.checks import check_text
from subword._util.extras import require
from subword.corpus.sources import Source
from subword.errors import InputError, without_secrets

_RECORD_START = re.compile(rb'\s*\{\s*"[^"\n]*"\s*:')


def jsonl_texts(
    lines: Iterable[str], field: str, source: Source, label_field: str | None = None
) -> Iterator[tuple[bytes, Any]]:
    """A text and a label for each line that is not blank. A null is an empty text."""
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        try:
            record = json.loads(line)
        except RecursionError:
            raise InputError(f"{source.place(number)} is nested too deeply; flatten it") from None
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{source.place(number)} is not a JSON object; field= (--field) reads JSON Lines, "
                "with one whole object on each line, or a table that has such a column"
            )
        try:
            text = _text_in(record, field)
            label = label_field and _value_in(record, label_field, "label_field")
        except InputError as fault:
            raise InputError(f"{source.place(number)} {fault}") from None
        yield text, label


def starts_with_records(start: bytes, continues: bool) -> bool:
    """For a pipe, or a name such as part-0.gz, which can't show that it holds JSON Lines.

    Prose or code may open with an object too, but goes on with something else.
    """
    if not _RECORD_START.match(start):
        return False
    lines = start.lstrip().split(b"\n", 20)
    if continues and len(lines) == 1:
        return True
    whole = lines[:-1] if continues or len(lines) > 20 else lines
    if not all(_RECORD_START.match(line) for line in whole if line.strip()):
        return False
    try:
        json.loads(lines[0])
    except (ValueError, RecursionError):
        return False
    # Without a string, there is no field to ask for.
    return any(re.search(rb'"\s*:[\s\[]*"', line) for line in lines[:20])


def parquet_texts(
    source: Source, field: str, label_field: str | None = None
) -> Iterator[tuple[bytes, int, Any]]:
    """For each row a text, about how many of the file's bytes have been read, and a label."""
    purpose = f"reading {source.name}"
    arrow = require("pyarrow", extra="formats", purpose=purpose)
    parquet = require("pyarrow.parquet", extra="formats", purpose=purpose)
    with source.open(seekable=True) as file:
        try:
            # Buffered, or a whole row group would be read into memory at once.
            table = parquet.ParquetFile(
                file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            )
            names = table.schema_arrow.names
            column = _column(source, names, field, "field")
            other = _column(source, names, label_field, "label_field") if label_field else column
            columns = list({column, other})
            row, rows = 0, table.metadata.num_rows
            for batch in table.iter_batches(256, columns=columns, use_threads=False):
                values = batch.to_pydict()
                for value, label in zip(values[column], values[other], strict=True):
                    row += 1
                    try:
                        text = _text_in({column: value}, field)
                        if label_field:
                            label = _value_in({other: label}, label_field, "label_field")
                    except InputError as fault:
                        raise InputError(f"{source.name}, row {row}, {fault}") from None
                    yield text, (source.size or 0) * row // rows, label
        except (arrow.ArrowException, UnicodeDecodeError, OSError) as error:
            # Arrow reports a damaged page as an OSError that has no number.
            is_damage = not isinstance(error, OSError) or (type(error), error.errno) == (
                OSError,
                None,
            )
            if not is_damage:
                raise
            reason = without_secrets(" ".join(str(error).split()))
            raise InputError(
                f"{source.name} is damaged or is not Parquet ({reason}); get a whole copy"
            ) from None


def _column(source: Source, names: list[str], field: str, option: str) -> str:
    column = field if field in names else field.partition(".")[0]
    if column not in names:
        raise InputError(f"{source.name} {no_such_field(field, names, option)}")
    return column


def _value_in(record: dict[str, Any], field: str, option: str) -> Any:
    """Its errors lack a subject: the caller says which record."""
    value: Any = record
    for key in [field] if field in record else field.split("."):
        if value is None:
            break
        if not isinstance(value, dict) or key not in value:
            raise InputError(no_such_field(field, record, option))
        value = value[key]
    return value


def _text_in(record: dict[str, Any], field: str) -> bytes:
    value = record[field] if field in record else _value_in(record, field, "field")
    if not isinstance(value, str | None):
        raise InputError(
            f"has a value of type {type(value).__name__} in {field!r}; "
            "give field= (--field) a field that holds text"
        )
    try:
        return (value or "").encode()
    except UnicodeEncodeError:
        return check_text(f"field {field!r},", value).encode()


def no_such_field(field: str, fields: Iterable[str], option: str = "field") -> str:
    listed = ", ".join(map(repr, list(fields)[:20])) or "none"
    flag = option.replace("_", "-")
    return f"has no field {field!r}; give {option}= (--{flag}) one that it has: {listed}"
