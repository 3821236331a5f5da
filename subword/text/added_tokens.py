"""Tokens that are cut out of a text before it is split into words."""

from dataclasses import dataclass

from subword._util.checks import check_bool, check_int, check_text
from subword.errors import SettingError


@dataclass(frozen=True)
class AddedToken:
    """`text` becomes `id` wherever it is found: the leftmost match wins, and then the longest."""

    id: int
    text: str
    #: Found only with `allow_special`, and left out by `skip_special_tokens`.
    special: bool = False
    #: Its normalised spelling is sought in the normalised text, after the other tokens are out.
    normalized: bool = False
    #: A match that touches a letter, digit or underscore is discarded.
    single_word: bool = False
    #: It matches only with whitespace, or the text's end, on both sides.
    between_spaces: bool = False
    #: A match takes in the whitespace on its left, or on its right.
    lstrip: bool = False
    rstrip: bool = False
    #: The model may also use it as a piece of a word.
    is_piece: bool = True

    def __post_init__(self) -> None:
        check_int("an added token's id", self.id)
        if not check_text("an added token", self.text):
            raise SettingError("a special or added token can't be empty")
        for name, value in vars(self).items():
            if name not in ("id", "text"):
                check_bool(name, value)
