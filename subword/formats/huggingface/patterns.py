r"""Split patterns, between the regex module and Oniguruma, the engine in Hugging Face tokenizers.

The two read most patterns alike. What they read differently is respelled, or else refused.

>>> to_oniguruma(r"\p{N}{1,3}+|\s+\Z")
'(?>\\p{N}{1,3})|\\s+\\z'
"""

import re

from subword.errors import FormatError, SettingError
from subword.text.pattern_sets import ESCAPE, MAX_LENGTH, read_set

# These are compiled at first use, since most models have no pattern of their own.
_PART = r"""(?xs)
      (?P<escape> ESCAPE )
    | (?P<open> \( (?: \?(?: [:=!>] | <[=!] | -?i: | i\) | [^:)]*[:)]? ) )? )
    | (?P<count> \{ (?:\d+,?\d*|,\d+) \} [+?]? )
    | (?P<set> \[\^?\]? )
    | .
""".replace("ESCAPE", ESCAPE)
_IN_SET = f"(?s){ESCAPE}|&&|."
_PLAIN_SET = r"(?s)\[\^?+\]?+(?:(?!&&)(?:\\.|[^][\\]))*+\]"
_SHARED_GROUPS = ("(", "(?:", "(?=", "(?!", "(?>", "(?<=", "(?<!", "(?i:", "(?-i:")
_SHARED_ESCAPE = r"(?a)\\([pP]\{[\w ^]+\}|x[0-7][0-9a-fA-F]|u\w+|[AdDsSfnrtv]|\W|_)"

# Oniguruma's \w lacks the two joiners and, outside a set, also takes six numbers of Latin-1.
_WORD_IN_SET = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"
_WORD = _WORD_IN_SET + "²³¹¼½¾"
# Its ^ and $ match at every line.
_FROM_ONIGURUMA = {
    "^": r"(?:\A|(?<=\n)(?!\Z))",
    "$": r"(?=\n|\Z)",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
}
_TO_ONIGURUMA = {
    "^": r"\A",
    "$": r"\Z",
    r"\z": r"\z",
    r"\Z": r"\z",
    r"\w": r"[\w\u200c\u200d]",
    r"\W": r"[^\w\u200c\u200d]",
}


def from_oniguruma(pattern: str) -> str:
    if len(pattern) > MAX_LENGTH:
        raise SettingError(f"a split pattern is longer than the limit, {MAX_LENGTH:,} characters")
    try:
        return _respell(pattern, reading=True)
    except RecursionError:
        raise SettingError("a split pattern nests its sets too deeply") from None


def to_oniguruma(pattern: str) -> str:
    return _respell(pattern, reading=False)


def _respell(pattern: str, *, reading: bool) -> str:
    respellings = _FROM_ONIGURUMA if reading else _TO_ONIGURUMA
    # The items of each group that is still open. A count applies to the last item.
    groups: list[list[str]] = [[]]
    at = 0
    while match := re.compile(_PART).match(pattern, at):
        part, at, items = match[0], match.end(), groups[-1]
        if part in respellings:
            items.append(respellings[part])
        elif match["escape"]:
            items.append(_escape(part, reading))
        elif match["set"] and reading and not re.compile(_PLAIN_SET).match(pattern, match.start()):
            part, at = read_set(pattern, match.start(), ["&&"], _read_member)
            items.append(part)
        elif match["set"]:
            members, at = _set_members(pattern, at, reading)
            items.append(part + members)
        elif match["count"] and items:
            items[-1] = _counted(items[-1], part, reading)
        elif part == "(?i)" and match.start() == 0:
            items.append(part)
        elif match["open"]:
            if part not in _SHARED_GROUPS:
                raise _refusal(part)
            groups.append([part])
        elif part == ")" and len(groups) > 1:
            groups[-2].append("".join(groups.pop()) + part)
        else:
            items.append(part)
    return "".join(item for items in groups for item in items)


def _counted(item: str, count: str, reading: bool) -> str:
    # To Oniguruma, a + after braces repeats them, and a ? after an exact count makes it optional.
    if count.endswith("+"):
        return f"(?:{item}{count[:-1]})+" if reading else f"(?>{item}{count[:-1]})"
    if count.endswith("?") and "," not in count:
        return f"(?:{item}{count[:-1]})?" if reading else item + count[:-1]
    return item + count


def _escape(part: str, reading: bool) -> str:
    if re.fullmatch(_SHARED_ESCAPE, part):
        return part
    if reading and (code := re.fullmatch(r"\\x\{([0-9a-fA-F]{1,8})\}", part)):
        return rf"\U{int(code[1], 16):08x}"
    if not reading and re.fullmatch(r"\\[xU][0-9a-fA-F]+", part):
        return rf"\x{{{int(part[2:], 16):x}}}"
    raise _refusal(part)


def _read_member(part: str) -> str:
    return _WORD_IN_SET if part == r"\w" else _escape(part, reading=True)


def _set_members(pattern: str, at: int, reading: bool) -> tuple[str, int]:
    """The rest of a set that is open at `at`, and where it ends."""
    members = []
    for match in re.compile(_IN_SET).finditer(pattern, at):
        part = match[0]
        if part in ("[", "&&"):
            # To Oniguruma these nest and intersect sets.
            if pattern.startswith("[:", match.start()):
                raise _refusal(f"{part} inside a set")
            part = "".join("\\" + character for character in part)
        elif part == r"\w":
            part = _WORD_IN_SET if reading else r"\w\u200c\u200d"
        elif part.startswith("\\"):
            part = _escape(part, reading)
        members.append(part)
        if part == "]":
            return "".join(members), match.end()
    return "".join(members), len(pattern)


def _refusal(part: str) -> FormatError:
    return FormatError(
        f"a split pattern uses {part}, which Hugging Face's regular expressions and ours read "
        "differently; spell the pattern without it"
    )
