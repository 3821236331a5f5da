"""What the way a vector file writes its numbers shows about a doubtful one."""

import re
from collections.abc import Sequence

NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)

_IN_A_NAME = re.compile(rb"[1-9]\d*(?:\.\d\d?)?|0\d+")
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)


def count_numbers(line: bytes) -> int:
    """How many numbers end a line, after its word.

    >>> count_numbers(b"1999 0.5 -1e-3 "), count_numbers(b"new york 0.5")
    (2, 1)
    """
    fields = line.split()[1:]
    count = 0
    while count < len(fields) and NUMBER.fullmatch(fields[-1 - count]):
        count += 1
    return count


def could_be_value(field: bytes, values: Sequence[bytes]) -> bool:
    """Whether a part of a word, such as the 66 of `route 66`, could be one more of these values.

    >>> [could_be_value(field, [b"0.1234", b"-2"]) for field in (b"66", b"2.0", b"7", b"0.5")]
    [False, False, True, True]
    """
    if not _IN_A_NAME.fullmatch(field):
        return NUMBER.fullmatch(field) is not None
    if b"." in field:
        return max(map(_decimals, values)) < 4
    return _layout(field) in map(_layout, values)


def has_all_its_digits(number: bytes, others: Sequence[bytes]) -> bool:
    """Whether the other numbers of the file show that this one has not lost its end.

    >>> [has_all_its_digits(number, [b"0.250", b"-1.000"]) for number in (b"12.500", b"12.50")]
    [True, False]
    """
    if not others:
        return False
    mantissa, marker, exponent = number.lower().partition(b"e")
    if marker:
        return len(exponent.lstrip(b"+-")) >= 2 and int(exponent) != 0
    if len(endings := set(map(_ending, others))) == 1:
        return _ending(number) in endings
    # Such a number may be the start of one with an exponent.
    if re.match(rb"[-+]?[1-9](\.|\Z)", mantissa):
        return False
    return _significant(number) >= max(map(_significant, others))


def _layout(number: bytes) -> bytes:
    return number.lstrip(b"+-").translate(_ZEROED)


def _ending(number: bytes) -> bytes:
    layout = _layout(number)
    return layout[max(0, layout.find(b".")) :]


def _decimals(number: bytes) -> int:
    return len(number.partition(b".")[2])


def _significant(number: bytes) -> int:
    return len(number.lower().partition(b"e")[0].replace(b".", b"").lstrip(b"+-0"))
