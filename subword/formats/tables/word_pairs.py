"""Similarity sets: a table with two words and a score on each line.

Published sets and spreadsheets differ in their separator, their header and the score's column, so
all three are worked out from the lines. No line below the first pair is ever passed over.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from subword.corpus.tables import SEPARATORS
from subword.errors import InputError
from subword.formats.tables.rows import Table, numbered, rows, with_plain_spaces

_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?")
_WORD_HEADING = re.compile(r"(word|wort|term|w)[ _-]?[12ab]", re.IGNORECASE)
_SCORE_HEADING = re.compile(r"score|sim|similarity|relatedness|rating|gold|mean", re.IGNORECASE)
_NO_SCORE = re.compile(r"^(|-|\?|n/?a|nan|null|inf(inity)?)$|^#|\b\d", re.IGNORECASE)
_SAMPLE_LINES = 200

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class WordPairs:
    first: list[str]
    second: list[str]
    scores: list[float]


def parse_pairs(text: str, name: str, columns: Sequence[int] | None = None) -> WordPairs:
    """`columns` are those of the two words and the score, counted from 1.

    >>> parse_pairs("a;b;sim\\nfig;yam;3,5\\n", "mine.csv")
    WordPairs(first=['fig'], second=['yam'], scores=[3.5])
    """
    separator, rows = _rows(text, name)
    start = next((index for index, (_, cells) in enumerate(rows) if _is_pair(cells)), None)
    if start is None:
        raise InputError(f"{name} has no word pairs: each line needs two words and a score")
    above = rows[max(0, start - _SAMPLE_LINES) : start]
    while above and _is_broken_pair(above):
        start, above = start - 1, above[:-1]
    header = rows[start - 1][1] if start else []
    rows = [row for row in rows[start:] if _is_pair(row[1]) or not _is_remark(row[1], header)]
    first, second, score = (
        [n - 1 for n in columns] if columns else _find_columns(header, rows, name)
    )
    pairs = WordPairs([], [], [])
    for number, cells in rows:
        if len(cells) <= max(first, second, score) or not (cells[first] and cells[second]):
            raise InputError(f"{name}, line {number}, lacks a word or the score; mend or remove it")
        if not _NUMBER.fullmatch(cells[score]):
            raise InputError(
                f"{name}, line {number}, has {cells[score][:40]!r} in column {score + 1}, where "
                "the score should be; mend the line, or give columns= (--columns)"
            )
        if separator == "," and header and any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {number}, has more cells than the header; if its score has a "
                "decimal comma, use a point"
            )
        pairs.first.append(cells[first])
        pairs.second.append(cells[second])
        pairs.scores.append(float(cells[score].replace(",", ".")))
    return pairs


def _rows(text: str, name: str) -> tuple[str, list[Row]]:
    lines = list(numbered(with_plain_spaces(text).split("\n")))
    table = rows(lines, name, SEPARATORS + ": ", _fit)
    stripped = ([cell.strip() for cell in cells] for cells in table.rows)
    found = zip((number for number, _ in lines), stripped, strict=True)
    return table.separator, [row for row in found if any(row[1])]


def _fit(table: Table) -> float:
    pairs = sum(map(_is_pair, table.rows[:_SAMPLE_LINES]))
    # Spaces are the last resort: they also cut lines with tabs, and headings such as "Word 1".
    return pairs / 3 if table.separator == " " else pairs


def _is_pair(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in filled)
    # A comment may hold a number, and a word may be a hashtag.
    return len(filled) >= 3 and 0 < numbers < len(filled) and not re.match(r"#(\s|$)", cells[0])


def _is_broken_pair(rows: list[Row]) -> bool:
    """Whether the last of the rows above the first sound pair is a pair too, and no header."""
    cells = rows[-1][1]
    if sum(map(bool, cells)) < 2 or cells[0].startswith("#") or _has_headings(cells):
        return False
    if any(_has_headings(above) for _, above in rows[:-1]):
        return True
    if len(cells) < 3:
        return False
    if all(cells[:2]):
        return _NO_SCORE.search(cells[2]) is not None
    # One word and a score. pandas heads columns that have no names with numbers alone.
    return _NUMBER.fullmatch(cells[2]) is not None and not _NUMBER.fullmatch(cells[0] or cells[1])


def _has_headings(cells: list[str]) -> bool:
    return any(_WORD_HEADING.fullmatch(cell) or _SCORE_HEADING.fullmatch(cell) for cell in cells)


def _is_remark(cells: list[str], header: list[str]) -> bool:
    return cells[0].startswith("#") or cells == header


def _find_columns(header: list[str], rows: list[Row], name: str) -> list[int]:
    """By their headings where those tell; else the first two of text, and the next of numbers."""
    votes: Counter[int] = Counter()
    for _, cells in rows:
        for column, cell in enumerate(cells):
            if cell:
                votes[column] += 1 if _NUMBER.fullmatch(cell) else -1
    numeric = sorted(column for column, vote in votes.items() if vote > 0)
    words = [column for column, cell in enumerate(header) if _WORD_HEADING.fullmatch(cell)]
    if len(words) != 2:
        words = sorted(column for column in votes if column not in numeric)[:2]
    numeric = [column for column in numeric if column not in words]
    if len(words) < 2 or not numeric:
        raise InputError(
            f"can't tell which columns of {name} hold the two words and the score; "
            "name them, as in columns=(1, 2, 3) (--columns 1,2,3)"
        )
    headed = [n for n in numeric if n < len(header) and _SCORE_HEADING.fullmatch(header[n])]
    following = [column for column in numeric if column > words[1]]
    return [*words, (headed or following or numeric[-1:])[0]]
