"""A list with a word or a phrase on each line, as an editor or a spreadsheet saves it."""

import csv
import re

from subword.corpus.reader import Corpus
from subword.errors import InputError

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def read_word_list(path: str, *, encoding: str = "utf-8") -> list[str]:
    corpus = Corpus(path, encoding=encoding)
    is_table = path.lower().endswith(".csv")
    words = []
    for number, line in enumerate(corpus.texts(), 1):
        if is_table and number == 1 and line.startswith("sep="):
            continue
        if line.startswith('"') and line.count('"') % 2:
            raise InputError(
                f"{corpus.name}, line {number}, opens a quote and does not close it; keep each "
                "word on one line"
            )
        for entry in line.split("\r"):
            cells = _cells(entry.strip(), is_table)
            if len(cells) > 1:
                raise InputError(
                    f"{corpus.name}, line {number}, has {len(cells)} columns; keep only the words, "
                    "one to a line"
                )
            words += cells
    if not words:
        raise InputError(f"{corpus.name} lists no words; put one on each line")
    return words


def _cells(line: str, is_table: bool) -> list[str]:
    """A comma is part of a word, as in `2,4-D`, unless the file is named as a table."""
    if match := _QUOTED.fullmatch(line):
        cells = [match[1].replace('""', '"')]
    elif is_table:
        cells = next(csv.reader([line], delimiter=next((d for d in "\t;" if d in line), ",")))
    else:
        cells = line.split("\t")
    return [cell.strip() for cell in cells if cell.strip()]
