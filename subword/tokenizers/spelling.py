"""How the BPEs write their tokens as strings."""

import re
from dataclasses import dataclass

from subword._util.cached import cached_property
from subword._util.checks import check_bool, check_text
from subword.errors import SettingError

#: The tokens of `byte_fallback`, by byte.
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_UNPRINTABLE = sorted(set(range(256)) - set(_PRINTABLE))
#: The character that GPT-2 writes for each byte, in the order of its ids.
BYTE_CHARACTERS = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(0x100 + place) for place, byte in enumerate(_UNPRINTABLE)
}
_SPELLED_BYTES = frozenset(BYTE_CHARACTERS.values())
_TO_BYTES = {ord(character): byte for byte, character in BYTE_CHARACTERS.items()}


def spell_bytes(data: bytes) -> str:
    """
    >>> spell_bytes(b" the\\n")
    'ĠtheĊ'
    """
    return data.decode("latin-1").translate(BYTE_CHARACTERS)


def unspell_bytes(token: str) -> bytes | None:
    """The bytes that a token spells, or None if it is not written in GPT-2's characters."""
    if not _SPELLED_BYTES.issuperset(token):
        return None
    return token.translate(_TO_BYTES).encode("latin-1")


@dataclass(frozen=True)
class Spelling:
    r"""A token is a text, and whether it ends a word. Backslashes keep their strings distinct.

    >>> Spelling("_").write("a", True), Spelling("_").write("a_", False)
    ('a_', 'a\\_')
    """

    marker: str | None
    #: Other tools' models have no escapes, and so take a literal marker for the marker.
    escaped: bool = True

    def __post_init__(self) -> None:
        check_bool("escaped", self.escaped)
        if self.marker is None:
            return
        if not check_text("end_of_word", self.marker) or "\\\\" in self.marker:
            raise SettingError(
                "end_of_word can't be empty or hold two backslashes in a row; None means no marker"
            )

    def write(self, text: str, ends_word: bool) -> str:
        if self.marker is None:
            return text
        if self.escaped and ("\\" in text or self.marker in text):
            text = self._literal.sub(r"\\\g<0>", text)
        return text + self.marker if ends_word else text

    def read(self, token: str) -> tuple[str, bool]:
        if self.marker is None:
            return token, False
        if not self.escaped or "\\" not in token:
            return token.removesuffix(self.marker), token.endswith(self.marker)
        # Text, escape, text, escape, ..., text: only the last text can hold the real marker.
        *parts, last = self._escape.split(token)
        return "".join(parts) + last.removesuffix(self.marker), last.endswith(self.marker)

    @property
    def concatenates(self) -> bool:
        return self.marker is None or len(self.marker) == 1 or not self.escaped

    def join(self, left: str, right: str) -> str:
        if self.concatenates:
            return left + right
        # The two halves of a longer marker may meet, and then need an escape.
        text, ends_word = self.read(right)
        return self.write(self.read(left)[0] + text, ends_word)

    @cached_property
    def _literal(self) -> re.Pattern[str]:
        return re.compile(rf"\\|{re.escape(self.marker or '')}")

    @cached_property
    def _escape(self) -> re.Pattern[str]:
        return re.compile(rf"\\({self._literal.pattern})")
