"""Analogy sets: four words to a line, in sections that begin with `: name`."""

import re

from subword.errors import InputError
from subword.formats.tables.rows import cells, numbered

_SECTION = re.compile(r'"?:\s*([^\s,;"](?:[^\t"]*[^\s,;"])?)["\t,; ]*')
_HEADINGS = re.compile(r"(?i)a b c d|a a\* b b\*|0 1 2 3|((word|term|w)[ _-]?[1-4a-d]( |$)){4}")
_NUMBER = re.compile(r"[-+]?[0-9.,]+")

Question = tuple[str, str, str, str]


def holds_analogies(text: str) -> bool:
    """Whether most of the first lines are four words or more, and no score."""
    lines = [line for line in text.split("\n", 200)[:200] if line.strip()]
    rows = [_words(line) for line in lines if not _SECTION.fullmatch(line.strip())]
    questions = sum(len(row) >= 4 and not any(map(_NUMBER.fullmatch, row)) for row in rows)
    return 2 * questions > len(rows)


def parse_analogies(text: str, name: str) -> dict[str, list[Question]]:
    """The questions by section. Those before any section are in the one named "".

    >>> parse_analogies(": plural\\nfig figs yam yams\\n", "mine.txt")
    {'plural': [('fig', 'figs', 'yam', 'yams')]}
    """
    sections: dict[str, list[Question]] = {}
    section = ""
    for number, line in numbered(text.split("\n")):
        if heading := _SECTION.fullmatch(line.strip()):
            section = heading[1].strip()
        elif not line.lstrip().startswith("#") and (words := _words(line)):
            if not sections and _HEADINGS.fullmatch(" ".join(words)):
                continue
            if len(words) != 4:
                raise InputError(
                    f"{name}, line {number}, has {len(words)} words, and an analogy has 4; "
                    "mend it, or put a # before a title or a remark"
                )
            sections.setdefault(section, []).append((words[0], words[1], words[2], words[3]))
    if not sections:
        raise InputError(f"{name} has no analogies: each line needs four words")
    return sections


def _words(line: str) -> list[str]:
    separator = next((each for each in "\t;," if line.count(each) >= 3), None)
    if separator is None:
        return line.split()
    return list(filter(None, map(str.strip, cells(line, separator))))
