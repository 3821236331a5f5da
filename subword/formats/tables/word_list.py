"""A list with a word or a phrase on each line, as an editor or a spreadsheet saves it."""

import csv
import re

from subword.corpus.reader import Corpus
from subword.errors import InputError

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_HEADING = re.compile(
    r"(?i)((new|my|custom|extra|added|domain)[ _]?)?"
    r"((key)?word|term|token|phrase|vocab(ulary)?)s?([ _]?(list|to[ _]add))?:?"
    r"|wort|wörter|begriffe?"
)
# These head a column of a table, where pandas writes 0 for one with no name.
_COLUMN = re.compile(r"(?i)names?|text|entry|entries|value|label|column ?1|0")
# What a line may hold by mistake, and would then take a slot.
_FAULTS = {
    re.compile(r"[\0-\x08\x0e-\x1f]"): "has a control character; save the list as plain text",
    re.compile(r"^(#+ |```)"): "is a comment or markup; delete it, or quote it if it is a word",
    re.compile(r'^\s*[\[{]\s*"\w|^\s+"\w[^"]*"(,$|: )'): "is JSON; put one bare word on each line",
}


def read_word_list(path: str, *, encoding: str = "utf-8") -> list[str]:
    corpus = Corpus(path, encoding=encoding, as_plain_text=True)
    is_table = path.lower().endswith(".csv")
    rows = []
    lines = (line for text in corpus.texts() for line in text.split("\r"))
    for number, line in enumerate(lines, 1):
        if is_table and number == 1 and line.startswith("sep="):
            continue
        try:
            rows += [(number, word) for word in _word_on(line.replace("\xa0", " "), is_table)]
        except InputError as fault:
            raise InputError(f"{corpus.name}, line {number}, {fault}") from None
    if not rows:
        raise InputError(f"{corpus.name} lists no words; put one on each line")
    # A heading comes first, or below a title and a blank line, and has words under it.
    for number, word in rows[:-1][:2]:
        is_named = _HEADING.fullmatch(word) or (is_table and _COLUMN.fullmatch(word))
        if is_named and number != rows[0][0] + 1:
            raise InputError(
                f"{corpus.name}, line {number}, has {word!r}, which looks like a heading; delete "
                "that line and any above it, or move it down the list if it is a word to add"
            )
    return [word for _, word in rows]


def _word_on(line: str, is_table: bool) -> list[str]:
    """One word, or none. Its errors lack a subject: the caller says which line."""
    if len(line) > csv.field_size_limit():
        raise InputError("is too long; put one word on each line")
    if line.startswith('"') and line.count('"') % 2:
        raise InputError("opens a quote and does not close it; keep each word on one line")
    for pattern, fault in _FAULTS.items():
        if pattern.search(line):
            raise InputError(fault)
    cells = _cells(line.strip(), is_table)
    if len(cells) > 1:
        raise InputError(f"has {len(cells)} columns; keep only the words, one to a line")
    return cells


def _cells(line: str, is_table: bool) -> list[str]:
    """A comma is part of a word, as in `2,4-D`, unless the file is named as a table."""
    if match := _QUOTED.fullmatch(line):
        cells = [match[1].replace('""', '"')]
    elif is_table:
        cells = next(csv.reader([line], delimiter=next((d for d in "\t;" if d in line), ",")))
    else:
        cells = line.split("\t")
    return [cell.strip() for cell in cells if cell.strip()]
