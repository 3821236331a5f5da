r"""Sets of characters that nest and combine, said with lookaheads, which all engines read alike.

>>> read_set(r"[\p{L}&&[^\p{Han}]]+", 0, ["&&"], str)
('(?:(?=[\\p{L}])[^\\p{Han}])', 19)
"""

import re
from collections.abc import Callable, Sequence

from subword.errors import SettingError

#: Of a whole pattern.
MAX_LENGTH = 10_000
ESCAPE = r"\\(?:[pPxuUN]\{[^}]*\}|[pP].|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
ANY = r"[\s\S]"

_MEMBER = rf"(?s)\[:\^?[a-z]+:\]|{ESCAPE}|."
_OPERATIONS = {
    "&&": "(?:(?={0}){1})",
    "--": "(?:(?!{1}){0})",
    "~~": "(?:(?!{1}){0}|(?!{0}){1})",
}


class UnclosedSetError(SettingError):
    pass


def read_set(
    pattern: str, at: int, operators: Sequence[str], respell: Callable[[str], str]
) -> tuple[str, int]:
    """The set that opens at `at`, and where it ends.

    The operators bind equally, from the left, and more loosely than a row of members. `respell` is
    given each escape and POSIX class, and answers with members or with a whole set.
    """
    negated = pattern.startswith("[^", at)
    at = first = at + 1 + negated
    left, operator = "", ""
    members: list[str] = []
    nested: list[str] = []
    while match := re.compile(_MEMBER).match(pattern, at):
        part, pair = match[0], pattern[at : at + 2]
        # Where -- is an operator, the dashes or the ] that start a set are only characters.
        starts = (part == "-" and not pattern[first:at].strip("-")) or (part == "]" and at == first)
        leads = starts and "--" in operators
        if (pair in operators and not leads) or (part == "]" and at > first):
            if negated and part == "]" and members and not (nested or operator):
                return f"[^{''.join(members)}]", at + 1
            right = _union(members, nested)
            left = _OPERATIONS[operator].format(left, right) if operator else right
            if len(left) > MAX_LENGTH:
                raise SettingError("a set in the split pattern is too large; combine fewer sets")
            if part == "]":
                return f"(?:(?!{left}){ANY})" if negated else left, at + 1
            operator, members, nested, at = pair, [], [], at + 2
        elif part == "[":
            inner, at = read_set(pattern, at, operators, respell)
            nested.append(inner)
        else:
            member, at = _member(part, respell), match.end()
            if member.startswith("["):
                nested.append(member)
                continue
            last = re.compile(f"(?s){ESCAPE}|.").match(pattern, at + 1)
            ends_range = last and last[0] != "]" and "-" + last[0] not in operators
            if last and ends_range and pattern[at] == "-" and not leads:
                member, at = f"{member}-{_member(last[0], respell)}", last.end()
            members.append(member)
    raise UnclosedSetError("a set in the split pattern is not closed; add its ]")


def _member(part: str, respell: Callable[[str], str]) -> str:
    return respell(part) if len(part) > 1 else "\\" * (part in "[]^-&~") + part


def _union(members: list[str], nested: list[str]) -> str:
    first, *others = [f"[{''.join(members)}]"] * bool(members) + nested or [r"[^\s\S]"]
    # Atomic, or a character that is in two of them would double the ways to backtrack.
    return f"(?>{'|'.join([first, *others])})" if others else first
