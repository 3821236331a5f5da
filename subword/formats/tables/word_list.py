"""A list with a word or a phrase on each line, as an editor or a spreadsheet saves it."""

import re

from subword.corpus.reader import Corpus
from subword.errors import InputError
from subword.formats.tables.rows import MAX_LINE, QUOTED, cells, numbered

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
    for number, line in numbered(corpus.texts()):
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
    if len(line) > MAX_LINE:
        raise InputError("is too long; put one word on each line")
    if line.startswith('"') and line.count('"') % 2:
        raise InputError("opens a quote and does not close it; keep each word on one line")
    for pattern, fault in _FAULTS.items():
        if pattern.search(line):
            raise InputError(fault)
    # A comma is part of a word, as in `2,4-D`, unless the file is named as a table.
    bare = re.sub(QUOTED, "", line.strip())
    separator = next((mark for mark in "\t;" if mark in bare), ",") if is_table else "\t"
    words = list(filter(None, map(str.strip, cells(line.strip(), separator))))
    if len(words) > 1:
        raise InputError(f"has {len(words)} columns; keep only the words, one to a line")
    return words
