"""Checks on arguments: a wrong type is a TypeError, and a wrong value a SettingError."""

import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any, ClassVar, TypeVar

from subword.errors import InputError, SettingError

T = TypeVar("T")

MAX_INT32 = 2**31 - 1


class Sealed:
    """Assigning a setting that would have no effect fails."""

    #: The public attributes that the constructor gives their values.
    _set_once: ClassVar[tuple[str, ...]] = ()

    def __setattr__(self, name: str, value: Any) -> None:
        if not (
            name.startswith("_")
            or isinstance(getattr(type(self), name, None), property)
            or (name in self._set_once and name not in vars(self))
            # A user's subclass has attributes of its own.
            or not type(self).__module__.startswith("subword.")
        ):
            raise AttributeError(
                f"a {type(self).__name__} has no setting {name!r} to assign; give it as an option "
                "where it is used"
            )
        super().__setattr__(name, value)


def check_int(name: str, value: Any, *, minimum: int = 0, maximum: int = MAX_INT32) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if int(value) < minimum:
        raise SettingError(f"{name} must be at least {minimum:,}, not {value}")
    if int(value) > maximum:
        raise SettingError(f"{name} must be at most {maximum:,}, not {value}")
    return int(value)


def check_seed(seed: Any) -> int:
    return check_int("seed", seed, maximum=2**64 - 1)


def check_float(
    name: str, value: Any, *, minimum: float = 0.0, maximum: float = math.inf, above: bool = False
) -> float:
    """A finite number in the range; with `above`, the minimum itself is refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    number = float(value)
    if (
        not math.isfinite(number)
        or not minimum <= number <= maximum
        or (above and number == minimum)
    ):
        low = f"above {minimum:g}" if above else f"at least {minimum:g}"
        high = "finite" if maximum == math.inf else f"at most {maximum:g}"
        raise SettingError(f"{name} must be {low} and {high}, not {value}")
    return number


def check_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return value


def check_choice(name: str, value: T, choices: Collection[T]) -> T:
    if value not in tuple(choices):
        listed = ", ".join(map(repr, choices))
        raise SettingError(f"{name} must be one of {listed}, not {value!r}")
    return value


def check_text(name: str, value: Any) -> str:
    """A str that UTF-8 can hold."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{name} has a lone surrogate, U+{ord(value[error.start]):04X}, at position "
                f"{error.start}; it is half of a character, so remove it or mend the text's source"
            ) from None
    return value


def check_texts(name: str, values: Any) -> list[str]:
    """Several strings. One bare string is refused, since it would be taken letter by letter."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list of str, not {type(values).__name__}")
    texts = list(values)
    try:
        "".join(texts).encode()
    except (TypeError, UnicodeEncodeError):
        for index, text in enumerate(texts):
            check_text(f"{name}[{index}]", text)
    return texts
