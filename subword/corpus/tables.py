"""The texts in one column of a CSV or TSV file, as UTF-8, and their labels."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any, NamedTuple

from subword.corpus.records import no_such_field
from subword.corpus.sources import Source
from subword.errors import InputError

SEPARATORS = "\t;,|"
#: A first line that names the separator, for Excel.
SEPARATOR_HINT = '(?i)"?sep=(.)'
#: The headings may come after a title, in any of so many rows.
_FIRST_ROWS = 10
_LONGEST_CELL = 1 << 28
# Lone surrogates, which no text that was valid UTF-8 holds.
_NO_SEPARATOR, _STRAY_CR = "\ud800", "\ud801"


class _Headings(NamedTuple):
    names: list[str]
    separator: str
    #: Whether a space follows each separator.
    is_spaced: bool
    #: How many lines there are up to their end.
    lines: int


def has_column(start: str, field: str) -> bool:
    return field in _headings(re.split("[\r\n]", start, maxsplit=_FIRST_ROWS), field).names


def table_texts(
    pieces: Iterator[str], field: str, source: Source, label_field: str | None = None
) -> Iterator[tuple[bytes, str]]:
    """A text and a label for each row that is not blank, from pieces of whole lines."""
    first = next(pieces, "")
    # With rows that end in CR, a spreadsheet still writes LF inside a cell.
    cr = "\n" if "\r" in first.partition("\n")[0] else _STRAY_CR
    start = _lines(first, cr)
    if not first.strip():
        return
    headings = _headings(start, field)
    names, start = headings.names, start[headings.lines :]
    column = _column(source, names, field, "field")
    label_column = _column(source, names, label_field, "label_field") if label_field else column
    rows = _csv().reader(
        chain(start, chain.from_iterable(_lines(piece, cr) for piece in pieces)),
        delimiter=headings.separator,
        skipinitialspace=headings.is_spaced,
        quoting=_csv().QUOTE_NONE if _quotes_are_text(start, headings) else _csv().QUOTE_MINIMAL,
        strict=True,
    )
    width, done = len(names), 0
    try:
        for row in rows:
            if row == [""] * width == [""] or any(map(str.strip, row)):
                if len(row) < width or any(map(str.strip, row[width:])):
                    cells = f"{len(row)} cell{'s' * (len(row) > 1)} for {width} headings"
                    raise InputError(
                        f"{source.place(headings.lines + done + 1)} has {cells}; give it one for "
                        "each, with quotes around any that holds a separator or a line end"
                    )
                label = row[label_column].replace(_STRAY_CR, " ") if label_field else ""
                yield row[column].replace(_STRAY_CR, "\r").encode(), label
            done = rows.line_num
    except _csv().Error:
        raise InputError(
            f"{source.place(headings.lines + done + 1)} has a quote that is not closed at the end "
            "of its cell; double each quote inside a cell, or get a whole copy"
        ) from None


def _column(source: Source, names: list[str], field: str, option: str) -> int:
    if field not in names:
        names = [field if name.casefold() == field.casefold() else name for name in names]
    if field not in names:
        raise InputError(f"{source.name} {no_such_field(field, names, option)}")
    if names.count(field) > 1:
        raise InputError(f"{source.name} has several columns named {field!r}; rename all but one")
    return names.index(field)


def _lines(text: str, cr: str) -> list[str]:
    return [line + "\n" for line in text.replace("\r", cr).removesuffix("\n").split("\n")]


def _headings(lines: list[str], field: str) -> _Headings:
    """The first row that has the field, or else the first row, parted in the likeliest way."""
    declared = re.match(SEPARATOR_HINT, lines[0])
    found = []
    for separator in declared[1] if declared else SEPARATORS:
        rows = _csv().reader(lines, delimiter=separator)
        for row in islice(rows, bool(declared), _FIRST_ROWS):
            names = [cell if cell == field else cell.strip().strip('"') for cell in row]
            if field not in names:
                names = [field if name.casefold() == field.casefold() else name for name in names]
            while names and not names[-1]:
                names.pop()
            is_spaced = len(names) > 1 and all(cell[:1] == " " for cell in row[1 : len(names)])
            # A lone column's cells need no quotes around what would be a separator.
            between = separator if len(row) > 1 else _NO_SEPARATOR
            if names:
                rank = (field not in names, rows.line_num, -len(row))
                found.append((rank, _Headings(names, between, is_spaced, rows.line_num)))
    return min(found)[1] if found else _Headings([], ",", False, 0)


def _quotes_are_text(lines: list[str], headings: _Headings) -> bool:
    """Many TSV files quote nothing: each line is a row, and quotes don't pair up as CSV's do."""
    tabs = {line.count("\t") for line in lines if line != "\n"}
    if headings.separator != "\t" or len(tabs) != 1:
        return False
    rows, done = _csv().reader(lines, delimiter="\t", strict=True), 0
    try:
        for _ in rows:
            done = rows.line_num
    except _csv().Error as error:
        # A quote that opens in the last line may close in one that is yet to come.
        return done + 1 < len(lines) or "end of data" not in str(error)
    return False


@cache
def _csv() -> Any:
    """A copy of the csv module's parser, since its limit on a cell holds for all who share it."""
    spec = find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_LONGEST_CELL)
    return module
