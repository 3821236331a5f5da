"""The texts in one field of JSON Lines or Parquet records, as UTF-8."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from subword._checks import check_text
from subword._extras import require
from subword.corpus.sources import Source
from subword.errors import InputError, warn


def jsonl_texts(lines: Iterable[str], field: str, source: Source) -> Iterator[bytes]:
    """A text for each line that is not blank. A null is an empty text."""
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
                f"{source.place(number)} is not a JSON object; --field reads JSON Lines, "
                "which have one whole object on each line"
            )
        try:
            text = _text_in(record, field)
        except InputError as fault:
            raise InputError(f"{source.place(number)} {fault}") from None
        yield text


def warn_if_records(start: bytes, source: Source) -> None:
    """For a pipe, or a name such as part-0.gz, which can't show that it holds JSON Lines."""
    if start.startswith(b'{"'):
        try:
            json.loads(start.partition(b"\n")[0])
        except (ValueError, RecursionError):
            return
        warn(
            f"{source.name} starts with a JSON record, but is read as plain text; to read one "
            "field of each record, give --field (field= in Python)"
        )


def parquet_texts(source: Source, field: str) -> Iterator[tuple[bytes, int]]:
    """A text for each row, with about how many of the file's bytes have been read."""
    purpose = f"reading {source.name}"
    arrow = require("pyarrow", extra="formats", purpose=purpose)
    parquet = require("pyarrow.parquet", extra="formats", purpose=purpose)
    with source.open(seekable=True) as file:
        try:
            # Buffered, or a whole row group would be read into memory at once.
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            column = field if field in names else field.partition(".")[0]
            if column not in names:
                raise InputError(f"{source.name} {_no_such_field(field, names)}")
            row, rows = 0, table.metadata.num_rows
            for batch in table.iter_batches(256, columns=[column], use_threads=False):
                for value in batch.column(0).to_pylist():
                    row += 1
                    try:
                        text = _text_in({column: value}, field)
                    except InputError as fault:
                        raise InputError(f"{source.name}, row {row}, {fault}") from None
                    yield text, (source.size or 0) * row // rows
        except (arrow.ArrowException, UnicodeDecodeError) as error:
            raise InputError(
                f"{source.name} is damaged or is not Parquet ({error}); get a whole copy"
            ) from error


def _text_in(record: dict[str, Any], field: str) -> bytes:
    """Its errors lack a subject: the caller says which record."""
    value: Any = record
    for key in [field] if field in record else field.split("."):
        if value is None:
            break
        if not isinstance(value, dict) or key not in value:
            raise InputError(_no_such_field(field, record))
        value = value[key]
    if not isinstance(value, str | None):
        raise InputError(
            f"has a value of type {type(value).__name__} in {field!r}; "
            "give --field a field that holds text"
        )
    try:
        return (value or "").encode()
    except UnicodeEncodeError:
        return check_text(f"field {field!r},", value).encode()


def _no_such_field(field: str, fields: Iterable[str]) -> str:
    listed = ", ".join(map(repr, list(fields)[:20])) or "none"
    return f"has no field {field!r}; give --field one that it has: {listed}"
