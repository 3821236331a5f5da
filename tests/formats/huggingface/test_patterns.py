import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from subword.errors import FormatError
from subword.formats.huggingface.patterns import from_oniguruma, to_oniguruma
from tests.reference.splitting import PATTERNS, isolate

SHARED = [
    *PATTERNS.values(),
    r"\p{N}{1,3}+|(ab){1,2}+a",
    r"\d{2}?a",
    r"^a+|b+$",
    r"\s+\Z|\A.",
    r"\w+|\W\W",
    r"[^\w\s]+|[\]a-b]+",
    r"(?i)a+|\x41\u00e9",
]
NESTED = [r"[\p{L}&&[^a]]+", r"[^a[b1]]+|[\w&&\D]{2}", r"[a-b[^\s]&&[^\]1]]+", r"[&--[b]]+"]
texts = st.text("aAb 12\n\r]é²\u200d'&[", max_size=30)
fewer = settings(max_examples=settings().max_examples // 3)


def oniguruma_pieces(pattern, text):
    return [piece for piece, _ in Split(Regex(pattern), "isolated").pre_tokenize_str(text)]


@pytest.mark.parametrize("pattern", [*SHARED, *NESTED, r"\x{e9}+|a\z"])
@fewer
@given(text=texts)
def test_a_pattern_that_is_read_cuts_as_in_hugging_face(pattern, text):
    assert isolate(text, from_oniguruma(pattern)) == oniguruma_pieces(pattern, text)


@pytest.mark.parametrize("pattern", [*SHARED, r"\xe9+", r"[a&&[]+"])
@fewer
@given(text=texts)
def test_a_pattern_that_is_written_cuts_as_here(pattern, text):
    assert oniguruma_pieces(to_oniguruma(pattern), text) == isolate(text, pattern)


@pytest.mark.parametrize("respell", [from_oniguruma, to_oniguruma])
@pytest.mark.parametrize(
    ("pattern", "part"),
    [(r"\h+", r"\h"), ("(?m:.)", "(?m:"), ("[[:alpha:]]", "["), (r"(a)\1", r"\1"), (r"\ba", r"\b")],
)
def test_what_the_engines_read_differently_is_refused(respell, pattern, part):
    with pytest.raises(FormatError, match=f"uses {regex.escape(part)}"):
        respell(pattern)
