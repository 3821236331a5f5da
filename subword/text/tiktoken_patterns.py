r"""Split patterns, between tiktoken's engine (fancy-regex) and the regex module, which runs them.

What only the regex module can read is left as it is.

>>> from_tiktoken(r"[[:digit:]]+|\s+$")
'[0-9]+|\\s+(?![\\s\\S])'
"""

import re

from subword.errors import SettingError
from subword.text.pattern_sets import ANY, ESCAPE, UnclosedSetError, read_set

_END = f"(?!{ANY})"
# Compiled at first use, since most models have no pattern of their own.
_PART = r"""(?xs)
      \\b\{[a-z-]+\} | ESCAPE | \(\?\#[^)]*\) | \{(?:\d+,?\d*|,\d*)\}
    | \(\? (?P<on>[a-zA-Z]*) (?:-(?P<off>[a-zA-Z]+))? [:)]
    | \(\?P?<\w+> | \(\?P=\w+
    | .
""".replace("ESCAPE", ESCAPE)
_PLAIN_SET = r"(?s)\[\^?+(?!\]-)\]?+(?:(?!&&|--|~~|\\[ehH]|\\[xuU]\{|\\[pP]\w)(?:\\.|[^][\\]))*+\]"
_POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t\x20",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": r"\x20-~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r\x20",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_ANYWHERE = {
    r"\e": r"\x1b",
    r"\h": "[0-9A-Fa-f]",
    r"\H": "[^0-9A-Fa-f]",
    **{f"[:{no}{name}:]": f"[{no}{span}]" for name, span in _POSIX.items() for no in ("", "^")},
}
_OUTSIDE_SETS = {
    r"\z": _END,
    r"\Z": rf"(?=\n*{_END})",
    r"\N": r"[^\n]",
    r"\O": ANY,
    **dict.fromkeys([r"\<", r"\b{start}"], r"(?:(?<!\w)(?=\w))"),
    **dict.fromkeys([r"\>", r"\b{end}"], r"(?:(?<=\w)(?!\w))"),
    r"\b{start-half}": r"(?<!\w)",
    r"\b{end-half}": r"(?!\w)",
    # To the regex module, x{e} is any text that is near x.
    "{": r"\{",
}
# Only the regex module takes these for other cases of I and i.
_TURKISH = r"[\u0130\u0131]"


def from_tiktoken(pattern: str) -> str:
    if pattern.startswith("(?V1)"):
        return pattern
    try:
        return _respell(pattern)
    except UnclosedSetError:
        # As in [()[\]], where the inner bracket can only be a character.
        return pattern
    except RecursionError:
        raise SettingError("the split pattern nests its sets too deeply") from None


def to_tiktoken(pattern: str) -> str | None:
    """None if tiktoken would read a part of it differently."""
    spelled = re.sub(r"\\.", lambda escape: _END if escape[0][1] in "zZ" else escape[0], pattern)
    return spelled if from_tiktoken(spelled) == spelled else None


def _respell(pattern: str) -> str:
    parts = []
    # The flags of each group that is still open.
    scopes: list[set[str]] = [set()]
    at = 0
    while match := re.compile(_PART).match(pattern, at):
        part, at, flags = match[0], match.end(), scopes[-1]
        if match["on"] is not None:
            changed = (flags | set(match["on"])) - set(match["off"] or "")
            if "R" in changed:
                raise SettingError(r"a split pattern can't have the flag R; spell out \r?\n")
            scopes[-1:] = [flags, changed] if part.endswith(":") else [changed]
        elif part.startswith("(") and not part.endswith(")"):
            scopes.append(flags)
        elif part == ")" and len(scopes) > 1:
            scopes.pop()
        elif part == "#" and "x" in flags:
            part += pattern[at:].partition("\n")[0]
            at = match.start() + len(part)
        elif part == "$" and "m" not in flags:
            part = _END
        elif part in ("[", "i", "I"):
            if part == "[":
                part, at = _set(pattern, match.start())
            if "i" in flags and _TURKISH not in pattern:
                part = _without_turkish_cases(part)
        else:
            part = _OUTSIDE_SETS.get(part) or _escape(part)
        parts.append(part)
    return "".join(parts)


def _set(pattern: str, at: int) -> tuple[str, int]:
    if plain := re.compile(_PLAIN_SET).match(pattern, at):
        return plain[0], plain.end()
    return read_set(pattern, at, ("&&", "--", "~~"), _escape)


def _escape(part: str) -> str:
    if code := re.fullmatch(r"\\[xuU]\{([0-9a-fA-F]{1,8})\}", part):
        return rf"\U{int(code[1], 16):08x}"
    if re.fullmatch(r"\\[pP]\w", part):
        return f"{part[:2]}{{{part[2]}}}"
    return _ANYWHERE.get(part, part)


def _without_turkish_cases(item: str) -> str:
    import regex

    try:
        if regex.findall(item, "İı") == regex.findall(f"(?i){item}", "İı"):
            return item
    except regex.error:
        return item  # Compiling the whole pattern will say what is wrong.
    return f"(?:(?-i:(?!{_TURKISH})){item}|(?-i:(?={_TURKISH}){item}))"
