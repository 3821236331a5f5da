"""Frozen Unicode tables, so that a newer Python changes no id.

They give the behaviour of Hugging Face tokenizers and tiktoken; scripts/make_unicode_tables.py
makes them and says which version of Unicode each follows. The arrays are shared: only read them.

>>> bool(flags()[ord("É")] & HAS_LOWERCASE), bool(flags()[ord("€")] & PUNCTUATION)
(True, False)
"""

import json
import os
from functools import cache
from typing import Any, TypeAlias

import numpy as np

WHITESPACE = 1 << 0
#: BERT's cleaning deletes it.
CONTROL = 1 << 1
#: BERT makes it a word of its own.
PUNCTUATION = 1 << 2
#: BERT puts spaces around it.
IDEOGRAPH = 1 << 3
#: A nonspacing mark, which stripping accents deletes.
ACCENT = 1 << 4
LETTER = 1 << 5
NUMBER = 1 << 6
#: A mark, or a letter that is not lower case: the head of a word in the o200k pattern.
UPPERISH = 1 << 7
#: A mark, or a letter that is neither upper nor title case: the tail of such a word.
LOWERISH = 1 << 8
#: What `\w` matches. A whole-word token does not match next to one.
WORD = 1 << 9
HAS_LOWERCASE = 1 << 10
#: NFD changes it.
DECOMPOSES = 1 << 11
#: NFKD changes it.
COMPATIBLE = 1 << 12
#: Its combining class is not 0.
COMBINES = 1 << 13
#: It can be the second of a pair that NFC joins.
COMPOSES = 1 << 14
#: A mark of any category, which Hugging Face's StripAccents deletes.
MARK = 1 << 15

#: In a grapheme cluster: it joins the character before it, or the one after it, or neither can.
EXTENDS, PREPENDS, STANDS_ALONE = 1, 2, 3

#: (keys, offsets, values): the code point keys[i] becomes values[offsets[i]:offsets[i + 1]].
Replacements: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]

_CODE_POINTS = 0x110000


@cache
def flags() -> np.ndarray:
    """The flags above, as a uint16 for every code point."""
    return _runs("flags", np.uint16)


@cache
def cluster_roles() -> np.ndarray:
    """One of the three roles above, or 0, as a uint8 for every code point."""
    return _runs("cluster_roles", np.uint8)


@cache
def lowercase() -> Replacements:
    """The full mapping of each character on its own, so with no rule for a final sigma."""
    return _replacements("lowercase")


@cache
def decompositions(compatibility: bool) -> Replacements:
    """What NFD, or else NFKD, makes of each character. Hangul syllables are left to arithmetic."""
    return _replacements("compatibility" if compatibility else "canonical")


@cache
def combining_classes() -> tuple[np.ndarray, np.ndarray]:
    """The sorted code points whose class is not 0, and their classes."""
    return _column("combining_classes", "keys"), _column("combining_classes", "classes")


@cache
def compositions() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(first, second, composed) for the pairs that NFC joins, but for Hangul; sorted by pair."""
    first, second, composed = (_column("compositions", n) for n in ("first", "second", "composed"))
    return first, second, composed


def _runs(table: str, dtype: type) -> np.ndarray:
    lengths = np.diff(_column(table, "starts"), append=_CODE_POINTS)
    return np.repeat(_column(table, "values").astype(dtype), lengths)


def _replacements(table: str) -> Replacements:
    offsets = np.concatenate([[0], np.cumsum(_column(table, "lengths"))], dtype=np.int64)
    return _column(table, "keys"), offsets, _column(table, "values")


def _column(table: str, name: str) -> np.ndarray:
    return np.fromstring(" ".join(_tables()[table][name]), np.int32, sep=" ")


@cache
def _tables() -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "tables.json"), "rb") as file:
        return json.load(file)
