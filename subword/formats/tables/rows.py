"""The lines and cells of a small table, as an editor, a spreadsheet or a program saves it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from subword.corpus.tables import SEPARATOR_HINT
from subword.errors import InputError

#: The csv module's limit.
MAX_LINE = 131_072
QUOTED = r'"(?:[^"]|"")*"'

_SAMPLE_LINES = 1000
_HINT_LINE = re.compile(SEPARATOR_HINT + '["\t,;]*')

Line = tuple[int, str]


class Table(NamedTuple):
    separator: str
    #: The cells of each line.
    rows: list[list[str]]


def numbered(lines: Iterable[str]) -> Iterator[Line]:
    """Those that aren't blank or a hint for Excel. A Mac's spreadsheet may end them in CR alone."""
    parts = (part for line in lines for part in line.removesuffix("\r").split("\r"))
    filled = (line for line in enumerate(parts, 1) if line[1].strip())
    if (first := next(filled, None)) and not _HINT_LINE.fullmatch(first[1]):
        yield first
    yield from filled


def with_plain_spaces(text: str) -> str:
    return text if text.isascii() else re.sub(r"[^\S\0-\x7f]", " ", text)


def rows(lines: list[Line], name: str, separators: str, fit: Callable[[Table], float]) -> Table:
    """Parted by the first separator that gives the best `fit`: how many rows are as expected.

    `csv.Sniffer` won't do, as it knows nothing of what is expected:

    >>> rows([(1, "fig;yam;3,5")], "a.csv", ",;", lambda table: len(table.rows[0]) == 3)
    Table(separator=';', rows=[['fig', 'yam', '3,5']])
    """
    texts = [line for _, line in lines]
    if max(map(len, texts), default=0) > MAX_LINE:
        number = next(number for number, line in lines if len(line) > MAX_LINE)
        raise InputError(f"{name}, line {number}, is too long; put one entry on each line")
    separator = max(separators, key=lambda each: fit(_table(texts[:_SAMPLE_LINES], each, fit)))
    return _table(texts, separator, fit)


def cells(line: str, separator: str) -> list[str]:
    """Without the spaces around them. A space as the separator stands for any spaces and tabs."""
    return ('"' in line and _unquoted_cells(line, separator)) or _bare_cells(line, separator)


def _table(lines: list[str], separator: str, fit: Callable[[Table], float]) -> Table:
    found = [(_unquoted_cells if '"' in line else _bare_cells)(line, separator) for line in lines]
    if all(found):
        return Table(separator, found)
    # A program that quotes nothing may write the word "a" with its quotes, but then it writes "a
    # too, which is not how a spreadsheet quotes.
    odd = [_bare_cells(line, separator) for line, row in zip(lines, found, strict=True) if not row]
    split = _bare_cells if fit(Table(separator, odd)) else cells
    return Table(separator, [split(line, separator) for line in lines])


def _bare_cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        # `split` also cuts at other spaces, which may group the digits of a number.
        return line.split() if line.isprintable() else re.findall(r"[^ \t]+", line)
    parts = line.split(separator)
    return [part.strip(" ") for part in parts] if " " in line else parts


def _unquoted_cells(line: str, separator: str) -> list[str]:
    """None at all, if its quotes don't pair up."""
    if separator == " ":
        line = re.sub(rf"({QUOTED})|\t", lambda match: match[1] or " ", line.strip(" \t"))
    elif " " in line:
        line = re.sub(rf"({QUOTED})|(?<! ) +(?=[{separator}]|$)", r"\1", line)
    try:
        return next(csv.reader([line], _dialect(separator)))
    except csv.Error:
        return []


@cache
def _dialect(separator: str) -> Any:
    return csv.reader([], delimiter=separator, skipinitialspace=True, strict=True).dialect
