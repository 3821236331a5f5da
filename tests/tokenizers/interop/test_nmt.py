import io
import pickle
import random

import pytest
from subword_nmt import apply_bpe, learn_bpe

from subword import BPE, ByteBPE, WordPiece, load
from subword.errors import FormatError, InputError, SubwordWarning
from tests.support.shared_data import data_path, sample_lines

CODES = "#version: 0.2\ns t</w>\ne st</w>\nl o\nw est</w>\nn e\nne west</w>\nlo w</w>\n"
BOOK = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "codes"


def read(path, text, **options):
    path.write_bytes(text.encode())
    return load(path, format="subword-nmt", **options)


def export(tokenizer, path):
    with pytest.warns(SubwordWarning, match="ids"):
        tokenizer.export(path, format="subword-nmt")
    return path.read_bytes().decode()


def as_subword_nmt(tokenizer, line):
    """The tokens of a line, written as subword-nmt writes them."""
    words, pieces = [], []
    for text, ends_word in map(tokenizer.marked_pieces().spelling.read, tokenizer.tokenize(line)):
        pieces += [text] * bool(text)
        if ends_word:
            words.append("@@ ".join(pieces))
            pieces = []
    return " ".join(words)


def test_subword_nmts_own_example():
    folder = data_path("models/subword-nmt")
    tokenizer = load(folder / "bpe.ref", format="subword-nmt")
    lines = (folder / "corpus.en").read_text("utf-8").split("\n")
    expected = (folder / "corpus.bpe.ref.en").read_text("utf-8").split("\n")
    assert [as_subword_nmt(tokenizer, line) for line in lines] == expected


def test_codes_that_subword_nmt_learns_cut_alike(path):
    for seed in range(25):
        rng = random.Random(seed)
        lines = ["".join(rng.choices("aab_\\é  ", k=40)) for _ in range(12)]
        codes = io.StringIO()
        learn_bpe.learn_bpe(lines[:6], codes, 30)
        ours, theirs = read(path, codes.getvalue()), apply_bpe.BPE(codes)
        for line in [*lines, "a猫b 猫 ab猫 a\tb a\xa0b"]:
            assert as_subword_nmt(ours, line) == theirs.segment(line)


def test_unseen_characters_pass_through(path):
    tokenizer = read(path, CODES)
    tokenizer.save(path)
    for copy in (tokenizer, load(path), pickle.loads(pickle.dumps(tokenizer))):
        assert copy.tokenize("Zlow lo猫") == ["Z", "low</w>", "lo", "猫</w>"]
    assert tokenizer.encode("Zlow") == [tokenizer.vocab.unk_id, tokenizer.vocab["low</w>"]]
    assert read(path, "l o\nlo </w>\n").tokenize("lo lo猫") == ["lo</w>", "lo", "猫", "</w>"]


def test_the_first_of_a_repeated_pair_counts(path):
    assert read(path, "b c\na b\nb c\n").tokenize("abc") == ["a", "bc", "</w>"]


def test_merges_may_spell_the_unknown_token(path):
    tokenizer = read(path, "[ U\n[U N\n[UN K\n[UNK ]\n[UNK] ,\n")
    assert tokenizer.tokenize("[UNK], 猫,") == ["[UNK],", "</w>", "猫", ",", "</w>"]


def test_what_the_codes_lack_can_be_given(path):
    tokenizer = read(path, CODES, lowercase=True, special_tokens=["<s>", "<unk>"])
    assert tokenizer.tokenize("LOW Z") == ["low</w>", "z</w>"]
    assert tokenizer.encode("<s> Z", allow_special=True) == [0, 1]


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + CODES, CODES.replace("\n", "\r\n"), CODES.replace("\n", " \n\n"), CODES[:-1]],
)
def test_codes_as_editors_save_them(path, text):
    assert read(path, text).tokenize("lowest newest") == ["lo", "west</w>", "newest</w>"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no merges"),
        ("#version: 0.2\n", "no merges"),
        ("#version: 0.3\na b\n", "version '0.3'"),
        ("#version: 0.2 byte\na b\n", "0.2 byte"),
        ("a b\n\na b 12\n", "line 3"),
        ("a b\nab\n", "line 2"),
        ("a b 12\nab c\n", "line 2, is not two symbols and a count"),
        ("a b 12\rab c x\r", "line 2"),
        ("ab a\na b\n", "'ab' before"),
        ("#version: 0.2\nĠ t\nh e\n", "byte-level"),
    ],
)
def test_bad_codes(path, text, message):
    with pytest.raises((FormatError, InputError), match=message):
        read(path, text)


def test_lines_that_end_in_cr_alone(path):
    assert read(path, CODES.replace("\n", "\r")).tokenize("lowest") == ["lo", "west</w>"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("l o 90\nlo w</w> 80\n1 2 7\n", ["low</w>", "12", "l", "o</w>"]),
        ("l o 90\r1 2 7\r", ["lo", "w</w>", "12", "l", "o</w>"]),
        ("l o 90\nw </w> 80\n1 2 7\n", ["lo", "w</w>", "12", "lo", "</w>"]),
    ],
)
def test_codes_with_counts_as_fastbpe_writes(path, text, tokens):
    assert read(path, text).tokenize("low 12lo") == tokens


@pytest.mark.parametrize("text", [CODES, "l o\nlo </w>\n", "#version: 0.1\n#version: x\n"])
def test_codes_are_written_back_as_they_were(path, text):
    read(path, text).export(path, format="subword-nmt")
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("marker", ["_", "</w>", "<end>"])
def test_subword_nmt_cuts_as_we_do_from_our_export(path, marker):
    rng = random.Random(0)
    lines = ["".join(rng.choices("aab_\\é#  ", k=60)) for _ in range(60)]
    tokenizer = BPE.train_from_iterator(lines[:30], merges=60, end_of_word=marker)
    theirs = apply_bpe.BPE(io.StringIO(export(tokenizer, path)))
    for line in lines:
        assert as_subword_nmt(tokenizer, line) == theirs.segment(line)


@pytest.mark.parametrize("language", ["en", "ko"])
def test_export_of_real_text(path, language):
    lines = [" ".join(line.split()) for line in sample_lines(language, 60)]
    tokenizer = BPE.train_from_iterator(lines, merges=400)
    theirs = apply_bpe.BPE(io.StringIO(export(tokenizer, path)))
    assert [as_subword_nmt(tokenizer, line) for line in lines] == list(map(theirs.segment, lines))


def test_a_warning_names_what_the_codes_lack(path):
    tokenizer = BPE.train_from_counts(BOOK, merges=8, lowercase=True, normalization="NFKC")
    with pytest.warns(SubwordWarning, match="ids.*NFKC.*casing"):
        tokenizer.export(path, format="subword-nmt")
    assert path.read_text().split("\n")[-3:] == ["e r", "er </w>", ""]


def with_a_word_added():
    tokenizer = BPE.train_from_counts(BOOK, merges=4, unused=1)
    tokenizer.add_words(["fatter"])
    return tokenizer


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: BPE.from_merges([("a", "b")], segmentation="longest-match"), "whole tokens"),
        (lambda: BPE.train_from_counts({"a</w>b": 2}, merges=4), "end of a word"),
        (lambda: BPE.from_merges([("ab", "a"), ("a", "b")]), "order learned"),
        (lambda: BPE.from_merges([]), "no merges"),
        (lambda: ByteBPE.from_merges([("a", "b")]), "not a ByteBPE"),
        (lambda: WordPiece.from_tokens(["[UNK]", "a"]), "not a WordPiece"),
        (with_a_word_added, "'fatter'"),
    ],
)
def test_an_export_that_would_cut_differently_is_refused(path, make, reason):
    path.write_text("before")
    with pytest.raises(FormatError, match=reason):
        make().export(path, format="subword-nmt")
    assert path.read_text() == "before"
