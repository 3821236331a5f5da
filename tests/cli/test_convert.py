import itertools
import os

import numpy as np
import pytest

from subword import BPE, ByteBPE, CharNGram, Vectors, Vocab, WordPiece, load
from subword.cli.commands import convert as command
from subword.formats.vectors import detect
from subword.tools import converting
from tests.support.cli_runner import failure, run
from tests.support.shared_data import data_path

LINES = ["the taller tree grows faster than the tall_est fig, né?"] * 2
TEXT = "the fastest fig, taller than né"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_vectors(path="a.vectors"):
    matrix = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
    Vectors(Vocab(["fig", "yam", "né"]), matrix).save(path)
    return matrix


def test_the_help_lists_the_librarys_formats():
    assert tuple(command._FORMATS) == converting.FORMATS


@pytest.mark.parametrize(
    ("kind", "to", "flags"),
    [
        (BPE, "huggingface", []),
        (ByteBPE, "huggingface", []),
        (ByteBPE, "tiktoken", ["--format", "tiktoken", "--pattern", "gpt2"]),
        (WordPiece, "huggingface", []),
        (WordPiece, "vocab.txt", ["--format", "vocab.txt", "--no-lowercase"]),
        (CharNGram, "subword", []),
    ],
)
def test_a_tokenizer_goes_there_and_back(kind, to, flags):
    tokenizer = kind.train_from_iterator(LINES)
    tokenizer.save("tok.json")
    assert "Wrote there" in run("convert", "tok.json", "there", "--to", to).stdout
    run("convert", "there", "back.json", "--to", "subword", *flags)
    assert load("back.json").encode(TEXT) == tokenizer.encode(TEXT)
    assert sorted(os.listdir()) == ["back.json", "there", "tok.json"]


@pytest.mark.parametrize("options", [{}, {"lowercase": True, "byte_fallback": True, "unused": 2}])
def test_codes_keep_the_pieces_and_warn_of_the_ids(options):
    BPE.train_from_iterator(LINES, merges=20, **options).save("tok.json")
    [warning] = run("convert", "tok.json", "codes", "--to", "subword-nmt").stderr.splitlines()
    assert "ids" in warning
    run("convert", "codes", "back.json", "--format", "subword-nmt", "--to", "subword")
    before, after = (run("encode", m, TEXT, "--separator", "@@") for m in ("tok.json", "back.json"))
    assert before.stdout == after.stdout


def test_codes_go_to_hugging_face():
    codes = data_path("models/subword-nmt/bpe.ref")
    run("convert", codes, "folder", "--format", "subword-nmt", "--to", "huggingface")
    assert load("folder").tokenize("iron cement") == ["ir", "on</w>", "c", "ement</w>"]


def test_vectors_go_between_any_two_formats():
    matrix = save_vectors()
    for first, second in itertools.product(detect.FORMATS, repeat=2):
        run("convert", "a.vectors", "b", "--to", first)
        assert "3 vectors of 4" in run("convert", "b", "c", "--to", second).stdout
        assert np.allclose(Vectors.load("c")[["fig", "yam", "né"]], matrix, atol=1e-4)


@pytest.mark.parametrize("to", detect.FORMATS)
@pytest.mark.parametrize("name", ["crime-and-punishment.bin", "cp852_fasttext.bin"])
@pytest.mark.filterwarnings("ignore:.*not UTF-8")
def test_fasttexts_own_files(name, to):
    source = data_path(f"models/fasttext/{name}")
    notices = run("convert", source, "out", "--to", to).stderr
    assert notices.count("not UTF-8") == name.startswith("cp852")
    assert Vectors.load("out").words == Vectors.load(source).words


def test_a_tokenizer_that_reads_back_wrong_is_not_kept(monkeypatch, tmp_path):
    ByteBPE.from_merges([("a", "b")]).save("tok.json")
    (tmp_path / "out").write_text("before")
    other = ByteBPE.from_merges([("b", "a")])
    monkeypatch.setattr(converting, "_write", lambda model, path, to: other.save(path))
    assert "cuts 'ab' differently" in failure("convert", "tok.json", "out", "--to", "subword")
    assert (tmp_path / "out").read_text() == "before"
    assert sorted(os.listdir()) == ["out", "tok.json"]


def test_vectors_that_read_back_wrong_are_not_kept(monkeypatch):
    matrix = save_vectors()
    matrix[1, 2] += 0.01
    other = Vectors(Vocab(["fig", "yam", "né"]), matrix)
    monkeypatch.setattr(converting, "_write", lambda model, path, to: other.save(path))
    assert "another vector for 'yam'" in failure("convert", "a.vectors", "out", "--to", "subword")
    assert os.listdir() == ["a.vectors"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tok.json out --to vec", "holds a tokenizer"),
        ("a.vectors out --to tiktoken", "holds word vectors"),
        ("a.vectors out --to vec --pattern gpt2", "pattern is for tokenizers"),
        ("tok.json out --to tiktoken", "not a BPE"),
        ("tok.json tok.json --to subword-nmt", "also an input"),
        ("tok.json a.vectors --to huggingface", "name a folder"),
        ("tok.json nowhere/out --to subword", "no folder"),
        ("./missing.bin out --to vec", "missing.bin"),
    ],
)
def test_bad_input(arguments, message):
    BPE.from_merges([("a", "b")]).save("tok.json")
    save_vectors()
    assert message in failure("convert", *arguments.split())
    assert sorted(os.listdir()) == ["a.vectors", "tok.json"]


def test_standard_output_is_refused():
    BPE.from_merges([("a", "b")]).save("tok.json")
    assert "not -" in run("convert", "tok.json", "-", "--to", "subword", status=2).stderr
    assert os.listdir() == ["tok.json"]
