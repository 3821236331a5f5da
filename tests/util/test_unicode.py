"""The frozen tables against Hugging Face tokenizers and tiktoken, on every code point."""

import runpy
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import tiktoken
from tokenizers import Regex, normalizers

from subword._util import unicode

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "make_unicode_tables.py"
EVERY_CHARACTER = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))


def having(flag):
    return "".join(map(chr, np.flatnonzero(unicode.flags() & flag).tolist()))


def tiktoken_matches(pattern):
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return encoding.decode(encoding.encode_ordinary(EVERY_CHARACTER))


@pytest.mark.parametrize(
    ("flag", "members"),
    [
        (unicode.WHITESPACE, r"\s"),
        (unicode.LETTER, r"\p{L}"),
        (unicode.NUMBER, r"\p{N}"),
        (unicode.UPPERISH, r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}"),
        (unicode.LOWERISH, r"\p{Ll}\p{Lm}\p{Lo}\p{M}"),
    ],
)
def test_the_classes_of_split_patterns(flag, members):
    others = normalizers.Replace(Regex(f"[^{members}]+"), "")
    assert having(flag) == others.normalize_str(EVERY_CHARACTER) == tiktoken_matches(f"[{members}]")


def test_word_characters():
    # tiktoken is built on the regular expressions with which Hugging Face finds whole words.
    assert having(unicode.WORD) == tiktoken_matches(r"\w")


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="the script needs Python 3.11")
def test_the_script_makes_the_committed_tables():
    committed = Path(unicode.__file__).with_name("tables.json").read_text(encoding="utf-8")
    assert runpy.run_path(str(SCRIPT))["tables_json"]() == committed
