"""The compiled Splitting against its plain twin, the regex module and Hugging Face."""

import functools
import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, normalizers, pre_tokenizers

from subword import SubwordError
from subword._util import unicode
from subword.text.normalizing import FORMS, LOWERCASE, STEPS, STRIP_MARKS, SWITCHES, steps_for
from subword.text.split_patterns import KEEP, SplitPattern
from subword.text.splitting import Splitting
from tests.reference import splitting as twin
from tests.support.shared_data import tricky_texts

RULES = [
    "whitespace",
    "fasttext",
    "spaces",
    "bert",
    "runs",
    "gpt2",
    "cl100k",
    "o200k",
    "llama3",
    "qwen2",
    "none",
]

# A few of each kind that some step treats specially, so that the kinds meet often.
FRAGMENTS = [
    *"asSAzZ019 \t\n\r\v\x00\x1c'/.=$",
    *("'s", "'LL", "'re", "'Ve", "'\u017f", "  ", "\r\n", "1234"),
    *"\x85\xa0\u2028\u3000\u200b\ufffd\u0378",
    *"éİΣǅʰßẞ²Ⅳ٣字\uf900ｶﾞ€“≠\u1fef\ufb01\ufdfa😀",
    *"\u0301\u0323\u0327\u0338\u0344\u0345\u093e\u09c7\u09be\u0f73\U0001d165\U0001d16d",
    *"한하\u1112\u1161\u11ab\u11a7\u314b",
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=24).map(
    "".join
)
# Bytes are far quicker for Hypothesis to draw than lists.
dense_texts = st.binary(min_size=20, max_size=90).map(
    lambda picks: "".join(FRAGMENTS[pick % len(FRAGMENTS)] for pick in picks)
)
normalising = st.lists(st.sampled_from(list(STEPS.values())), max_size=5).map(tuple)
patterns = st.builds(
    SplitPattern,
    st.sampled_from([r"\d", r"[a-z]+", r"\s*", r"'.", r"(?=s)"]),
    st.sampled_from(KEEP),
)


@functools.cache
def characters():
    """Every code point but those of the planes that hold nothing, of which the ends are kept."""
    points = np.arange(0x110000)
    in_use = (points < 0x34000) | ((points >= 0xE0000) & (points < 0xE0200))
    surrogate = (points >= 0xD800) & (points < 0xE000)
    kept = (in_use | ((points + 4) % 0x10000 < 8)) & ~surrogate
    return list(map(chr, points[kept].tolist()))


def their_normalizer(splitting):
    return normalizers.Sequence(
        [
            getattr(normalizers, step.name)()
            if step in FORMS
            else normalizers.StripAccents()
            if step == STRIP_MARKS
            else normalizers.BertNormalizer(*(step == switch for switch in SWITCHES))
            for step in splitting.normalizer
        ]
    )


def their_words(rule, text):
    if rule in twin.PATTERNS:
        pattern = twin.PATTERNS[rule].replace(r"\Z", r"\z")
        splitter = pre_tokenizers.Split(Regex(pattern), "isolated")
    elif rule == "runs":
        splitter = pre_tokenizers.Whitespace()
    else:
        splitter = (
            pre_tokenizers.BertPreTokenizer()
            if rule == "bert"
            else pre_tokenizers.WhitespaceSplit()
        )
    return [word for word, _ in splitter.pre_tokenize_str(text)]


def first_difference(ours, theirs):
    """Where two long sequences part, since pytest takes minutes to describe that."""
    if ours == theirs:
        return None
    at = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(ours))
    return ascii(ours[max(at - 3, 0) : at + 4]), ascii(theirs[max(at - 3, 0) : at + 4])


@given(texts | dense_texts, normalising)
def test_normalising_equals_the_twin_and_hugging_face(text, steps):
    splitting = Splitting(normalizer=steps)
    theirs = their_normalizer(splitting).normalize_str(text)
    assert splitting.normalize(text) == twin.normalize(text, splitting) == theirs


@pytest.mark.parametrize("rule", RULES)
@given(texts | dense_texts, normalising, st.lists(patterns, max_size=2), st.booleans())
def test_words_equal_the_twin(rule, text, steps, patterns, prefix_space):
    splitting = Splitting(
        rule, patterns=tuple(patterns), prefix_space=prefix_space, normalizer=steps
    )
    assert splitting.words(text) == twin.words(text, splitting)


@pytest.mark.parametrize("rule", twin.PATTERNS)
@given(dense_texts)
def test_scanners_equal_the_regex_module(rule, text):
    assert Splitting(rule).words(text) == regex.findall(twin.PATTERNS[rule], text)


@pytest.mark.parametrize("rule", ["whitespace", "bert", *twin.PATTERNS])
def test_tricky_texts_split_as_in_hugging_face(rule):
    for text in tricky_texts():
        assert Splitting(rule).words(text) == their_words(rule, text)


@pytest.mark.parametrize(
    "steps",
    [(step,) for step in STEPS.values()],
    ids=str,
)
def test_every_character_is_normalised_as_in_hugging_face(steps):
    splitting, text = Splitting(normalizer=steps), "a".join(characters())
    theirs = their_normalizer(splitting).normalize_str(text)
    assert first_difference(splitting.normalize(text), theirs) is None


@pytest.mark.parametrize("form", [form.name for form in FORMS])
def test_every_mark_is_ordered_and_every_pair_composed_as_in_hugging_face(form):
    # The regex module also knows the marks that are newer than the tables, and must not move.
    marks = regex.findall(r"\p{M}", "".join(characters()))
    ordered = [f"a{other}{mark}{other}" for mark in marks for other in "\u0334\u0323\u0301\u0345"]
    text = " ".join(ordered) + unicodedata.normalize("NFD", "".join(characters()))
    theirs = getattr(normalizers, form)().normalize_str(text)
    assert first_difference(Splitting(normalizer=steps_for(form)).normalize(text), theirs) is None


def test_every_character_is_split_off_as_in_bert():
    text = "a".join(characters())
    assert first_difference(Splitting("bert").words(text), their_words("bert", text)) is None


@pytest.mark.parametrize("rule", twin.PATTERNS)
def test_the_first_and_last_of_every_run_of_characters_are_scanned_as_in_hugging_face(rule):
    changes = np.flatnonzero(np.diff(unicode.flags()))
    ends = [
        chr(point) for point in np.union1d(changes, changes + 1) if not 0xD800 <= point < 0xE000
    ]
    text = "".join(f"a{c}A{c}b 1{c}.{c}'{c}\n" for c in ends)
    assert first_difference(Splitting(rule).words(text), their_words(rule, text)) is None


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("whitespace", ["a", "b", "c\x00d\x1ce", "f", "g"]),
        ("fasttext", ["a", "b\xa0c", "d\x1ce", "f", "g"]),
        ("spaces", ["a\tb\xa0c\x00d\x1ce", "f", "g"]),
    ],
)
def test_each_rule_has_its_own_separators(rule, words):
    assert Splitting(rule).words(" a\tb\xa0c\x00d\x1ce\r\nf g ") == words


def test_lowercase_keeps_syllables_and_voicing_marks_and_has_no_final_sigma():
    assert Splitting(normalizer=(LOWERCASE,)).normalize("한글 ガス ΟΔΟΣ") == "한글 ガス οδοσ"


def test_a_lone_surrogate_is_refused_by_its_position():
    with pytest.raises(SubwordError, match="position 2"):
        Splitting().words("ab\ud83d cd")


@given(st.sampled_from(RULES), normalising, st.lists(patterns, max_size=2))
def test_a_record_gives_the_same_splitting(rule, steps, patterns):
    splitting = Splitting(rule, patterns=tuple(patterns), normalizer=steps)
    assert Splitting.from_record(splitting.to_record(), 2) == splitting
