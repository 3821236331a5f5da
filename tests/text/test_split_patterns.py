import random

import pytest
import tiktoken
from tokenizers import Tokenizer

import subword
from subword import ByteBPE
from subword.errors import SettingError
from subword.tokenizers.interop.tiktoken import format_ranks

_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
LIKE_KIMI = (
    rf"[\p{{Han}}]+|{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
EXPORTABLE = [
    LIKE_KIMI,
    r"[\p{L}&&[^\p{Han}]]+",
    r"[a[bc]1]+",
    r"[^a[^\p{L}]]+",
    r"[\p{L}--[a-b]]+|[a-c--b&&a]{2}",
    r"[a-c~~b-f]+",
    r"[^a-c&&b]+",
    r"[--a]+|[+--]+|[]&&\]a]+|[a&&]+",
    r"[[:alpha:]]+|[[:punct:][:space:]]+",
    r"[[:^alpha:]1]+",
    r"[[:digit:]-a]+|[]-c]+",
    r"\s+$|\w+$",
    r"a+\Z|\w+\z|^\s+",
    r"\p{N}{1,2}+|\pL++",
    r"\h+|[\H&&\pL]+",
    r"[\x{4e2d}-\u{6587}]+|\N\Na|a{e}",
    r"(?i)[a-z]+",
    r"(?i:i)+",
]
OTHERS = [r"\<\w\w|\w\w\>", r"(?m:\w+$)|\s+$", "(?x) a+ # [ $\n | [b&&b]+ $", r"(?<n>a$)|\b{end}.."]
_random = random.Random(0)
TEXTS = [
    "Hello World's 中文abc 12345 &&\n",
    *("".join(_random.choices("aabcfAiİıé中文、12 \n\n&-+~[]{e}<", k=8)) for _ in range(300)),
]


@pytest.fixture(scope="module")
def ranks():
    """Every stretch of every text is a token, so the ids show each cut."""
    found = {bytes([byte]): byte for byte in range(256)}
    for text in TEXTS:
        for end in range(len(text) + 1):
            for start in range(end):
                found.setdefault(text[start:end].encode(), len(found))
    return found


@pytest.mark.parametrize("pattern", EXPORTABLE + OTHERS)
def test_a_pattern_gives_tiktokens_ids(pattern, ranks, tmp_path):
    whole = pattern + r"|[\s\S]"
    theirs = tiktoken.Encoding("", pat_str=whole, mergeable_ranks=ranks, special_tokens={})
    expected = [theirs.encode_ordinary(text) for text in TEXTS]
    (tmp_path / "a.tiktoken").write_text(format_ranks(ranks))
    tok = subword.load(tmp_path / "a.tiktoken", pattern=whole)
    tok.save(tmp_path / "a.json")
    copies = [tok, subword.load(tmp_path / "a.json")]
    if pattern in EXPORTABLE:
        tok.export(tmp_path / "hf", format="huggingface")
        copies.append(subword.load(tmp_path / "hf"))
        exported = Tokenizer.from_file(str(tmp_path / "hf" / "tokenizer.json"))
        assert [exported.encode(text).ids for text in TEXTS] == expected
    for copy in copies:
        assert [copy.encode(text) for text in TEXTS] == expected


@pytest.mark.parametrize("pattern", [r"[()[\]]+|[a-z]", r"(?V1)[[(-)]||\[]+|[a-z]"])
def test_what_tiktoken_cannot_read_is_read_by_the_regex_module(pattern):
    tok = ByteBPE.from_merges([("[", "("), ("a", "b")], pattern=pattern)
    assert tok.tokenize("[(ab") == ["[(", "a", "b"]


@pytest.mark.parametrize("pattern", ["[" * 4000 + "a" + "]" * 4000, "[a" + "~~b" * 99 + "]"])
def test_a_set_that_is_too_large_is_refused(pattern):
    with pytest.raises(SettingError, match=r"too (deeply|large)"):
        ByteBPE.from_merges([], pattern=pattern)


@pytest.mark.parametrize("pattern", [r"\d", r"\w+", r"\b\w|\W", r"(?=\s)"])
def test_training_refuses_a_pattern_that_leaves_text_unmatched(pattern):
    with pytest.raises(SettingError, match="leaves text unmatched"):
        ByteBPE.train_from_iterator(["the cat 1 the cat"], merges=3, pattern=pattern)


def test_a_pattern_needs_to_match_only_what_the_corpus_has():
    tok = ByteBPE.train_from_iterator(["ACGACGAC"], merges=2, pattern="[ACGT]{1,3}")
    assert tok.tokenize("ACGAC") == ["ACG", "AC"]


@pytest.mark.parametrize("pattern", ["[a&&b]+", "a$"])
def test_a_saved_pattern_is_not_respelled(pattern, tmp_path):
    ByteBPE.from_merges([("a", "&"), ("a", "Ċ")], pattern="x+").save(tmp_path / "a.json")
    saved = (tmp_path / "a.json").read_text(encoding="utf-8")
    (tmp_path / "a.json").write_text(saved.replace('"x+"', f'"{pattern}"'), encoding="utf-8")
    assert subword.load(tmp_path / "a.json").tokenize("a&a\n") == ["a&", "a", "Ċ"]
