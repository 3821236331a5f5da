from pathlib import Path

import pytest

from subword import BPE, ByteBPE
from tests.support.cli_runner import failure, run
from tests.support.shared_data import data_path

ENCODE = ["encode", "tok.json", "--separator", "@@"]
DECODE = ["decode", "tok.json", "--separator", "@@"]


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}
    BPE.train_from_counts(counts, merges=10).save("tok.json")


def test_subword_nmts_own_example():
    folder = data_path("models/subword-nmt")
    model = [folder / "bpe.ref", "--format", "subword-nmt", "--separator", "@@"]
    run("encode", *model, "-i", folder / "corpus.en", "-o", "cut")
    assert Path("cut").read_bytes() == (folder / "corpus.bpe.ref.en").read_bytes()
    assert run("decode", *model, "-i", "cut").stdout_bytes == (folder / "corpus.en").read_bytes()


def test_a_line_for_a_line():
    cut = run(*ENCODE, input="\ufefftaller fast\r\n\r\n  fa猫").stdout
    assert cut == "tall@@ er fast\n\n  fa@@ 猫\n"
    assert run(*DECODE, input=cut).stdout == "taller fast\n\n  fa猫\n"
    assert run(*DECODE, "tall@@", "er").stdout == "taller\n"


def test_protected_strings():
    flags = ["--protect", "C++", "--protect-patterns", "<[a-z]+>"]
    assert run(*ENCODE, "tallC++ <tag>", *flags).stdout == "tall@@ C++ <tag>\n"


def test_dropout_is_repeatable():
    cuts = [run(*ENCODE, "taller " * 30, "--dropout", 0.5, "--seed", s).stdout for s in (1, 1, 2)]
    assert cuts[0] == cuts[1] != cuts[2]


def test_a_joint_model_with_a_vocabulary_for_each_language():
    Path("en").write_text("house house house mouse\n")
    Path("de").write_text("haus haus haus maus\n")
    run("train-bpe", "en", "de", "-o", "tok.json")
    assert run(*ENCODE, "house haus").stdout == "house haus\n"
    run("count", "-", "-o", "vocab.en", input=run(*ENCODE, "-i", "en").stdout)
    assert run(*ENCODE, "house haus", "--vocabulary", "vocab.en").stdout == "house h@@ a@@ u@@ s\n"
    rare = run(*ENCODE, "house", "--vocabulary", "vocab.en", "--vocabulary-threshold", 1)
    assert rare.stdout == "house\n"


def test_subword_nmts_vocabulary_file():
    Path("vocab").write_text(', 90\n" 80\n"@@ 70\n; 60\n12 60\ner 55\nta@@ 50\ntall@@ 49\n')
    flags = ["--vocabulary", "vocab", "--vocabulary-threshold"]
    assert run(*ENCODE, "taller", *flags, 50).stdout == "ta@@ l@@ l@@ er\n"
    assert run(*ENCODE, "taller", *flags, 49).stdout == "tall@@ er\n"


def test_unseen_characters_pass_through_codes_as_tokens():
    Path("codes").write_text("#version: 0.2\nl o\nlo w</w>\n")
    model = ["codes", "--format", "subword-nmt"]
    tokens = run("encode", *model, input="low\nZlow lo猫\n\n").stdout
    assert tokens == "low</w>\nZ low</w> lo 猫</w>\n\n"
    assert run("decode", *model, input=tokens).stdout == "low\nZlow lo猫\n\n"


@pytest.mark.parametrize(
    "arguments",
    [
        [*ENCODE, "--ids"],
        [*ENCODE, "--add-special-tokens"],
        [*ENCODE, "--vocabulary-threshold", 5],
        [*DECODE, "--ids"],
        ["encode", "tok.json", "--protect", "USA"],
    ],
)
def test_flags_that_do_not_go_together(arguments):
    assert "--" in run(*arguments, "tall", status=2).stderr.splitlines()[-1]


def test_bad_input():
    Path("vocab").write_text("tall 4\ner many\n")
    assert "line 2" in failure(*ENCODE, "tall", "--vocabulary", "vocab")
    assert "also an input" in failure(*ENCODE, "tall", "--vocabulary", "vocab", "-o", "vocab")
    ByteBPE.from_merges([]).save("tok.json")
    assert "not a ByteBPE" in failure(*ENCODE, "tall")
