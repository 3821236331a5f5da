"""subword-nmt's codes: a merge on each line, with no vocabulary and no ids."""

import os
import re
from dataclasses import dataclass

from subword._files import StrPath, read_text
from subword.errors import FormatError

MARKER = "</w>"

_HEADER = "#version:"
_VERSION = re.compile(r"0\.([12])(\.0+)*")


@dataclass(frozen=True)
class Codes:
    merges: list[tuple[str, str]]
    #: In version 0.2 `low` starts as `l o w</w>`, and in version 0.1 as `l o w </w>`.
    glued: bool


def read_codes(path: StrPath) -> Codes:
    name = os.fspath(path)
    # Not at other whitespace: a tab or a no-break space can be part of a symbol.
    lines = [line.strip("\r ") for line in read_text(path).split("\n")]
    rows = [(number, line) for number, line in enumerate(lines, 1) if line]
    if len(rows) == 1 and "\r" in rows[0][1]:
        raise FormatError(f"{name} has lines that end in CR alone; save it with LF")
    glued = False
    if rows and rows[0][1].startswith(_HEADER):
        version = rows.pop(0)[1].removeprefix(_HEADER).strip()
        if not (match := _VERSION.fullmatch(version)):
            raise FormatError(
                f"{name} has codes of version {version[:60]!r}; only 0.1 and 0.2, over "
                "characters, can be read"
            )
        glued = match[1] == "2"
    if not rows:
        raise FormatError(f"{name} has no merges; codes have two symbols on each line")
    merges = []
    for number, line in rows:
        left, _, right = line.partition(" ")
        if not right or " " in right:
            raise FormatError(
                f"{name}, line {number}, is not two symbols with one space between: {line[:60]!r}; "
                "mend it, or name the file's real format"
            )
        merges.append((left, right))
    return Codes(merges, glued)


def format_codes(codes: Codes) -> str:
    r"""
    >>> format_codes(Codes([("l", "o"), ("lo", "w</w>")], glued=True))
    '#version: 0.2\nl o\nlo w</w>\n'
    """
    if not codes.merges:
        raise FormatError("subword-nmt can't open codes with no merges; train at least one")
    for pair in codes.merges:
        if re.search("[ \r\n]", "".join(pair)):
            raise FormatError(
                f"subword-nmt's codes can't hold the merge {pair!r}, which has a space or a line "
                "end; export in the format 'huggingface' instead"
            )
    text = "".join(f"{left} {right}\n" for left, right in codes.merges)
    if codes.glued:
        return f"{_HEADER} 0.2\n{text}"
    # Version 0.1 has no header, unless its first merge would be taken for one or for a BOM.
    return f"{_HEADER} 0.1\n{text}" if text.startswith((_HEADER, "\ufeff")) else text
