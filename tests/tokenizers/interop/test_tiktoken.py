import random

import pytest
import tiktoken
from tiktoken.load import load_tiktoken_bpe
from tiktoken_ext import openai_public

from subword import BPE, ByteBPE, load
from subword.errors import FormatError, SettingError, SubwordWarning
from subword.text.split_patterns import SplitPattern
from subword.text.splitting import Splitting
from subword.tokenizers.interop.tiktoken import format_ranks
from tests.support import published
from tests.support.shared_data import LANGUAGES, sample_lines, tricky_texts

BYTES = {bytes([byte]): byte for byte in range(256)}
ENCODINGS = {"gpt2": "r50k_base", "cl100k": "cl100k_base", "o200k": "o200k_base"}
LETTERS = [*"abcabAB  12'.!/\n\r\té한猫\u0301😀", "'s", "'LL", "the ", " "]


@pytest.fixture
def path(tmp_path, monkeypatch):
    # Or tiktoken would keep a copy of each file that it opens.
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    return tmp_path / "model.tiktoken"


def their_definition(pattern):
    """tiktoken's own record of an encoding, but for the ranks, which it would download."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", lambda *args, **options: {})
        return getattr(openai_public, ENCODINGS[pattern])()


def open_in_tiktoken(path, pattern):
    regex = their_definition(pattern)["pat_str"] if pattern in ENCODINGS else pattern
    ranks = load_tiktoken_bpe(str(path))
    return tiktoken.Encoding("test", pat_str=regex, mergeable_ranks=ranks, special_tokens={})


def export(tokenizer, path):
    with pytest.warns(SubwordWarning, match="split pattern"):
        tokenizer.export(path, format="tiktoken")


def generated_texts(seed, number):
    rng = random.Random(seed)
    return ["".join(rng.choices(LETTERS, k=rng.randrange(40))) for _ in range(number)]


@pytest.mark.parametrize("pattern", [*ENCODINGS, r"\p{L}+|\P{L}", r"(?i)[a-z&&[^b]]+|\s+$|\S+|\s"])
def test_tiktoken_gives_our_ids_from_our_export(path, pattern):
    options = {"merges": 150, "pattern": pattern, "special_tokens": ["<|end|>"], "unused": 2}
    tokenizer = ByteBPE.train_from_iterator(generated_texts(0, 500), **options)
    export(tokenizer, path)
    texts = generated_texts(1, 500)
    expected = tokenizer.encode_batch(texts).tolist()
    assert list(map(open_in_tiktoken(path, pattern).encode_ordinary, texts)) == expected

    copy = load(path, format="tiktoken", pattern=pattern, special_tokens=["<|end|>"])
    assert copy.encode_batch(texts).tolist() == expected
    assert (copy.merges, copy.vocab["<|end|>"]) == (tokenizer.merges, 0)


@pytest.mark.parametrize("pattern", ENCODINGS)
def test_export_of_real_text(path, pattern):
    texts = [line for language in LANGUAGES for line in sample_lines(language)[:40]]
    tokenizer = ByteBPE.train_from_iterator(texts[::2], merges=2000, pattern=pattern)
    export(tokenizer, path)
    texts += tricky_texts()
    theirs = open_in_tiktoken(path, pattern)
    assert tokenizer.encode_batch(texts).tolist() == list(map(theirs.encode_ordinary, texts))


def test_gpt2_goes_out_and_comes_back(path):
    gpt2 = published.ours("gpt2")
    export(gpt2, path)
    assert open_in_tiktoken(path, "gpt2").encode("Hello world") == [15496, 995]
    copy = load(path, format="tiktoken", pattern="gpt2", special_tokens=["<|endoftext|>"])
    assert (copy.merges, list(copy.vocab)) == (gpt2.merges, list(gpt2.vocab))


def test_any_ranks_at_all_cut_as_in_tiktoken(path):
    """Ranks that no training would give: out of order, with gaps, and with unreachable tokens."""
    for seed in range(40):
        rng = random.Random(seed)
        tokens = sorted({bytes(rng.choices(b"ab", k=rng.randint(2, 6))) for _ in range(30)})
        ranks = dict(zip(tokens, rng.sample(range(256, 400), len(tokens)), strict=True))
        path.write_text(format_ranks(BYTES | ranks))
        ours, theirs = load(path, format="tiktoken", pattern="gpt2"), open_in_tiktoken(path, "gpt2")
        texts = ["".join(rng.choices("ab", k=rng.randint(1, 24))) for _ in range(100)]
        texts += map(bytes.decode, tokens)
        assert ours.encode_batch(texts).tolist() == list(map(theirs.encode_ordinary, texts))
        export(ours, path)
        assert path.read_text() == format_ranks(BYTES | ranks)


def test_a_very_long_token(path):
    path.write_text(format_ranks(BYTES | {b"a" * 2**power: 255 + power for power in range(1, 16)}))
    assert load(path, format="tiktoken", pattern="gpt2").encode("a" * (2**15 + 2)) == [270, 256]


def test_special_tokens_take_the_ids_given_or_the_lowest_free(path):
    path.write_text(format_ranks(BYTES | {b"ab": 257}))
    options = {"format": "tiktoken", "pattern": "gpt2"}
    assert load(path, special_tokens=["<a>", "<b>"], **options).vocab[["<a>", "<b>"]] == [256, 258]
    tokenizer = load(path, special_tokens={"<a>": 300}, **options)
    assert (tokenizer.encode("ab<a>", allow_special=True), tokenizer.num_ids) == ([257, 300], 301)
    for taken in ({"<a>": 257}, ["ab"], {"<a>": 300, "<b>": 300}):
        with pytest.raises(SettingError, match="is taken"):
            load(path, special_tokens=taken, **options)


@pytest.mark.parametrize(
    ("pattern", "end"), [("gpt2", 50_256), ("gpt2", 50_281), ("cl100k", 100_256)]
)
def test_a_file_of_a_known_size_has_its_pattern_and_special_ids(path, pattern, end):
    expected = their_definition(pattern)["special_tokens"]
    ids = (id for id in range(257, end) if id not in expected.values())
    path.write_text(
        format_ranks(BYTES | {b"34": 256} | {b"\xff" + id.to_bytes(3): id for id in ids})
    )
    tokenizer = load(path, format="tiktoken", special_tokens=list(expected))
    assert tokenizer.vocab[expected] == list(expected.values())
    assert tokenizer.encode("1234") == open_in_tiktoken(path, pattern).encode("1234")


def test_a_file_of_another_size_needs_a_pattern(path):
    path.write_text(format_ranks(BYTES))
    with pytest.raises(SettingError, match=r"give pattern= \(--pattern\)"):
        load(path)


def test_lines_that_end_in_cr_alone(path):
    path.write_bytes(format_ranks(BYTES | {b"ab": 256}).replace("\n", "\r").encode())
    assert load(path, pattern="gpt2").encode("abc") == [256, 99]


def test_a_saved_pattern_that_tiktoken_reads_differently_is_not_exported(path):
    splitting = Splitting("none", patterns=(SplitPattern(r"[a&&b]+|[\s\S]"),))
    tokenizer = ByteBPE.from_merges([("a", "&")]).replace(splitting=splitting)
    assert tokenizer.tokenize("a&") == ["a&"]
    with pytest.raises(FormatError, match="split pattern in another way"):
        tokenizer.export(path, format="tiktoken")


def test_a_file_as_editors_save_it(path):
    text = format_ranks(BYTES | {b"ab": 256})
    path.write_bytes(("\ufeff" + text.replace("\n", " \r\n\r\n") + "= 257").encode())
    assert load(path, format="tiktoken", pattern="gpt2").encode("abc") == [256, 99]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("YWI=", "line 257, is not base64"),
        ("a*b 256", "line 257, is not base64"),
        ("YWI= x", "line 257, is not base64"),
        ("YWI= -1", "out of range"),
        ("YWI= 9999999999", "out of range"),
        ("YWI= 7", "repeats"),
        ("YQ== 256", "repeats"),
    ],
)
def test_a_bad_line_is_named(path, line, message):
    path.write_text(format_ranks(BYTES) + line)
    with pytest.raises(FormatError, match=message):
        load(path, format="tiktoken", pattern="gpt2")


def test_a_file_without_every_byte(path):
    path.write_text("IQ== 0\n")
    with pytest.raises(FormatError, match="no token for the byte"):
        load(path, format="tiktoken", pattern="gpt2")


def test_a_warning_names_what_the_file_lacks(path):
    tokenizer = ByteBPE.from_merges([("a", "b")], pattern="o200k", special_tokens=["<s>"], unused=1)
    with pytest.warns(SubwordWarning, match="'o200k'.*'<s>': 0.*unused"):
        tokenizer.export(path, format="tiktoken")


def test_merges_that_are_never_used_do_not_stop_an_export(path):
    tokenizer = ByteBPE.from_merges([("a", "b"), ("b", "c"), ("a", "bc"), ("ab", "c")])
    export(tokenizer, path)
    assert open_in_tiktoken(path, "gpt2").encode("abcbc") == tokenizer.encode("abcbc") == [258, 257]


def with_a_word_added():
    tokenizer = ByteBPE.from_merges([("a", "b")], unused=1)
    tokenizer.add_words(["fatter"])
    return tokenizer


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        # tiktoken would join `ab` and `c`, which this list never does.
        (lambda: ByteBPE.from_merges([("a", "b"), ("b", "c"), ("a", "bc")]), "'abc'"),
        (lambda: published.ours("roberta-base"), "order of the ids"),
        (lambda: BPE.from_merges([("a", "b")]), "not a BPE"),
        (with_a_word_added, "fatter"),
    ],
)
def test_an_export_that_would_cut_differently_is_refused(path, make, reason):
    path.write_text("before")
    with pytest.raises(FormatError, match=reason):
        make().export(path, format="tiktoken")
    assert path.read_text() == "before"
