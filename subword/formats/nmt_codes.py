"""subword-nmt's codes: a merge on each line, with no vocabulary and no ids.

fastBPE writes the same with a count after each merge, and with no header.
"""

import os
import re
from dataclasses import dataclass

from subword._files import StrPath, read_text
from subword.errors import FormatError

MARKER = "</w>"

_HEADER = "#version:"
_COUNTED = re.compile("[^ ]+ [^ ]+ [0-9]+")
_VERSION = re.compile(r"0\.([12])(\.0+)*")


@dataclass(frozen=True)
class Codes:
    merges: list[tuple[str, str]]
    #: In version 0.2 `low` starts as `l o w</w>`, and in version 0.1 as `l o w </w>`.
    glued: bool


def read_codes(path: StrPath) -> Codes:
    name = os.fspath(path)
    text = read_text(path).rstrip("\n")
    # Not at other whitespace: a tab, a no-break space or even a CR can be part of a symbol.
    lines = [line.strip("\r ") for line in text.split("\n" if "\n" in text else "\r")]
    rows = [(number, line) for number, line in enumerate(lines, 1) if line]
    glued = None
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
    counted = _COUNTED.fullmatch(rows[0][1]) is not None
    merges = []
    for number, line in rows:
        left, _, right = line.partition(" ")
        if counted:
            right = right.partition(" ")[0] if _COUNTED.fullmatch(line) else ""
        if not right or " " in right:
            wanted = "and a count, as the first is" if counted else "with one space between"
            raise FormatError(
                f"{name}, line {number}, is not two symbols {wanted}: {line[:60]!r}; "
                "mend it, or name the file's real format"
            )
        merges.append((left, right))
    if glued is None:
        # fastBPE glues the marker on, so it never stands alone there.
        glued = counted and all(right != MARKER for _, right in merges)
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
