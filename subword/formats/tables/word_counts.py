r"""Word counts as a table: ours, which says how its words were split, or one made by hand.

Ours is a first line `#subword-counts {"version": 2, "splitting": {...}, "special_tokens": [...]}`,
then a word, a tab and a count on each line. In a word, `\\`, `\t`, `\n`, `\r` and a leading `\"`
are escapes. Since version 2, `\&` stands for nothing: it keeps a spreadsheet from taking a word for
anything but text.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from subword._util.documents import check_header, parse_json
from subword.corpus.tables import SEPARATORS
from subword.errors import InputError, warn
from subword.formats.tables.rows import Line, Table, numbered, rows

FORMAT, VERSION = "subword-counts", 2
MAX_COUNT = 2**63 - 1

_MARK = f"#{FORMAT} "
_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r", '"': r"\""}
_NOTHING = r"\&"
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()} | {_NOTHING: ""}
_TO_ESCAPE = re.compile(r'[\\\t\n\r]|^"')
_ESCAPED = {1: re.compile(r'\\[\\tnr"]'), 2: re.compile(r'\\[\\tnr"&]')}

_FORMULA = "=+@＝＋＠－−-"
_TRUTHS = {"true", "false", "wahr", "falsch", "vrai", "faux", "verdadero", "falso", "vero"}
# A formula, a mark of text, or a number or date, which is saved again in another spelling.
_NOT_TEXT = re.compile(
    rf"(?i)(?!(0|[1-9][0-9]{{0,10}})\Z)(\s*['{_FORMULA}]|\W*\d"
    r"|\s*(jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]*\W*\d)"
)
# A spreadsheet may also start a new cell at a comma or a semicolon.
_INNER_FORMULA = re.compile(rf'([,;] *)(["{_FORMULA}])')
_TOTAL = re.compile("(?i)total|sum")

_GROUPING = ",'’ \xa0\u202f"
# Not "1.000", which is one in some countries and a thousand in others.
_NUMBER = re.compile(rf"([0-9]{{1,30}}|[0-9]{{1,3}}(?:[{_GROUPING}][0-9]{{3}}){{1,9}})([.,]00?)?")
# Read only with all its digits, as numpy writes it: a spreadsheet's 4E+09 is rounded.
_EXPONENT = re.compile(r"([0-9])(?:[.,]([0-9]{1,30}))?[eE]\+?([0-9]{1,2})")
# Where a count belongs, these are a count gone wrong and not the column's name.
_NO_COUNT = re.compile(r"(?i)[-?]*|n/?a|nan|null|none|-?inf(inity)?|#.+[!?]|#n/a")

_DIGITS = re.compile(r"(?<!\w)\d")
# What is wrong with a row, and the cure. The first that is found in it is given.
_CAUSES = {
    r"(?i)(?<!\w)\d+([.,]\d+)?e\+?\d+\b": (
        "a count with an exponent may have lost digits, so format its column as whole numbers"
    ),
    r"^\D*$": "its count is missing, so fill it in, or delete a title or a second heading",
    r"^[\t,;]|[\t,;] *[\t,;]": "it has an empty cell, so fill that in or delete its column",
    r"(?<!\w)\d+\.\d": "write its count with digits only",
    "": "keep just those two columns, with counts in digits and at most one row of headings",
}


@dataclass(frozen=True)
class CountsRecord:
    #: In the file's order. The counts of a repeated word are added up.
    counts: dict[str, int]
    #: How the words were split; None for a table made by hand.
    splitting: dict[str, Any] | None
    version: int = VERSION
    #: What was cut out of the text as borders; None if the file does not say.
    special_tokens: Any = None


def is_ours(start: str) -> bool:
    return start.removeprefix('"').startswith(_MARK)


def format_lines(
    words: Iterable[str],
    counts: Iterable[int],
    splitting: dict[str, Any],
    borders: Sequence[str] = (),
) -> Iterator[str]:
    header = json.dumps({"version": VERSION, "splitting": splitting, "special_tokens": borders})
    yield _MARK + re.sub("(?<=[,;])[=+@-]", lambda sign: rf"\u{ord(sign[0]):04x}", header) + "\n"
    total = 0
    for word, count in zip(words, counts, strict=True):
        bare = word.strip(" .,;:!?()")
        cell = word if bare.isalpha() and bare.lower() not in _TRUTHS else _as_text(word)
        if count == total and _TOTAL.search(word):
            cell = _NOTHING + cell  # Or it would be taken for a row of totals.
        total += count
        yield f"{cell}\t{count}\n"


def _as_text(word: str) -> str:
    cell = word if word.isalnum() else _TO_ESCAPE.sub(lambda match: _ESCAPES[match[0]], word)
    if "," in cell or ";" in cell:
        cell = _INNER_FORMULA.sub(lambda match: match[1] + _NOTHING + match[2], cell)
    return _NOTHING + cell if _NOT_TEXT.match(cell) or cell.strip().lower() in _TRUTHS else cell


def to_document(
    counts: dict[str, int], splitting: dict[str, Any], borders: Sequence[str]
) -> dict[str, Any]:
    """The same as JSON, which `parse` also reads."""
    header = {"version": VERSION, "splitting": splitting, "special_tokens": list(borders)}
    return {"format": FORMAT, **header, "counts": counts}


def parse(lines: list[str], name: str) -> CountsRecord:
    """
    >>> parse(["word,count", "fast,4", '"tall","1,005"'], "counts.csv").counts
    {'fast': 4, 'tall': 1005}
    """
    filled = [line for line in numbered(lines) if line[1].strip(" \t,;")]
    if not filled:
        raise InputError(f"{name} is empty; it needs a word and its count on each line")
    first = filled[0][1]
    if is_ours(first):
        return _parse_ours(filled, name)
    if first.startswith("{") and filled[-1][1].rstrip().endswith("}"):
        return _parse_json("\n".join(lines), name)
    return CountsRecord(_added_up(_parse_table(filled, name), name), None)


def _parse_ours(lines: list[Line], name: str) -> CountsRecord:
    # A spreadsheet may have saved it again, with quotes and with a separator of its own.
    first = lines[0][1].removesuffix('""').rstrip(" ")
    header = parse_json(_unquoted(first.rstrip("\t,;")).removeprefix(_MARK), name)
    splitting = _splitting_in({**header, "format": FORMAT}, name)
    mark = next((mark for mark in "\t;," if all(mark in line for _, line in lines[1:])), "\t")
    mark = first[-1] if first[-1] in ",;" else mark
    escaped, pairs = _ESCAPED[header["version"]], []
    for number, line in lines[1:]:
        word, _, digits = line.rstrip(" " + mark).rpartition(mark)
        count = _number(digits)
        if not word or count is None:
            raise _bad_row(name, number, line)
        word = _unquoted(word)
        if "\\" in word:
            word = escaped.sub(lambda match: _UNESCAPES[match[0]], word)
        pairs.append((word, count))
    if _ends_in_total(pairs) and _NOTHING not in lines[-1][1]:
        if header["version"] > 1:
            raise _total_row(name, lines[-1][0])
        # Version 1 does not mark a word that truly has such a count.
        warn(
            f"{name}, line {lines[-1][0]}, looks like the total of the rows above; delete it if so"
        )
    return CountsRecord(
        _added_up(pairs, name), splitting, header["version"], header.get("special_tokens")
    )


def _parse_json(text: str, name: str) -> CountsRecord:
    counts = parse_json(text, name)
    splitting, borders, version = None, None, counts.get("version", VERSION)
    if isinstance(counts.get("format"), str):
        borders = counts.get("special_tokens")
        splitting, counts = _splitting_in(counts, name), counts.get("counts", [])
    if not isinstance(counts, dict) or any(type(n) is not int or n < 0 for n in counts.values()):
        raise InputError(f'{name} must map words to whole numbers, as in {{"fast": 4}}')
    return CountsRecord(_added_up(counts.items(), name), splitting, version, borders)


def _splitting_in(header: dict[str, Any], name: str) -> dict[str, Any]:
    check_header(header, FORMAT, VERSION, name)
    if not isinstance(header.get("splitting"), dict):
        raise InputError(f"{name} does not say how its words were split; count them again")
    return header["splitting"]


def _parse_table(lines: list[Line], name: str) -> list[tuple[str, int]]:
    """A word and then a count, or the reverse (as `uniq -c` has), the same in every row."""
    table = rows(lines, name, SEPARATORS + " ", lambda table: max(_fits(_trimmed(table))))
    body = _trimmed(table)
    fits = _fits(body[:1000])
    column = 1 if fits[1] >= fits[0] else 0
    # Where no row fits, the fault is not in the headings.
    may_be_heading = len(body) > 1 and not _DIGITS.search(lines[0][1])
    if may_be_heading and (not any(fits) or _is_heading(body[0], column)):
        lines, body = lines[1:], body[1:]
    pairs = []
    for (number, line), cells in zip(lines, body, strict=True):
        count = _number(cells[column]) if len(cells) == 2 else None
        if count is None or not (cells[1 - column] or '""' in line):
            raise _bad_row(name, number, line)
        pairs.append((cells[1 - column], count))
    if _ends_in_total(pairs):
        raise _total_row(name, lines[-1][0])
    return pairs


def _trimmed(table: Table) -> list[list[str]]:
    """Without the columns that are empty in every row, or the empty cells that end one."""
    body = table.rows
    if all(map(all, body)):
        return body
    used = {column for cells in body for column, cell in enumerate(cells) if cell}
    body = [[cell for column, cell in enumerate(cells) if column in used] for cells in body]
    return [cells if any(cells[2:]) else cells[:2] for cells in body]


def _fits(body: list[list[str]]) -> list[int]:
    """How many rows are a word and a count, with the count first and with it second."""
    pairs = [cells for cells in body if len(cells) == 2 and all(cells)]
    return [sum(_number(cells[column]) is not None for cells in pairs) for column in (0, 1)]


def _is_heading(cells: list[str], column: int) -> bool:
    """Whether it names the columns, and is not a word whose count is missing or mistyped."""
    # pandas gives the column of words no name.
    return len(cells) == 2 and not (cells[0] and _NO_COUNT.fullmatch(cells[column]))


def _ends_in_total(pairs: list[tuple[str, int]]) -> bool:
    if len(pairs) < 3 or not _TOTAL.search(pairs[-1][0]):
        return False
    return sum(count for _, count in pairs[:-1]) == pairs[-1][1]


def _number(cell: str) -> int | None:
    if cell.isascii() and cell.isdigit() and len(cell) <= 30:
        return int(cell)
    cell = _unquoted(cell).strip()
    if match := _EXPONENT.fullmatch(cell):
        digits, size = match[1] + (match[2] or ""), 1 + int(match[3])
        return int(digits[:size]) if len(digits) >= size and not digits[size:].strip("0") else None
    match = _NUMBER.fullmatch(cell)
    return int(re.sub(f"[{_GROUPING}]", "", match[1])) if match else None


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _added_up(pairs: Iterable[tuple[str, int]], name: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word, count in pairs:
        counts[word] = counts.get(word, 0) + count
    if sum(counts.values()) > MAX_COUNT:
        raise InputError(f"the counts in {name} add up to more than 64 bits hold; scale them down")
    return counts


def _bad_row(name: str, number: int, line: str) -> InputError:
    cause = next(cause for sign, cause in _CAUSES.items() if re.search(sign, line.strip(" ")))
    return InputError(
        f"{name}, line {number}, is not a word and a whole number: {line[:60]!r}; {cause}"
    )


def _total_row(name: str, number: int) -> InputError:
    return InputError(f"{name}, line {number}, is the total of the rows above; delete it")
