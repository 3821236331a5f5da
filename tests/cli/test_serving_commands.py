"""`embed`, `neighbors` on a pipe and with a picture, and the projector's files."""

import json
from pathlib import Path

import numpy as np
import pytest

from subword import Vectors, Vocab
from tests.support.cli_runner import failure, run
from tests.support.vector_samples import WORDS, sample_vectors

VECTORS = sample_vectors()
TEXTS = ["the market", "", "café markets да"]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VECTORS.save("model")


def test_embed_gives_a_vector_for_each_line(monkeypatch):
    monkeypatch.setattr("subword.cli.commands.embed._BLOCK_VALUES", 12)
    expected, text = VECTORS.sentence_vectors(TEXTS), "\r\n".join(TEXTS).encode()
    for result in (run("embed", "model", *TEXTS), run("embed", "model", input=text)):
        found = np.loadtxt(result.stdout.splitlines(), np.float32)
        np.testing.assert_array_equal(found, expected)
    Path("text").write_bytes(text)
    run("embed", "model", "-i", "text", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)
    run("embed", "model", "-o", "none.npy", input="")
    assert np.load("none.npy").shape == (0, 6)
    for target in ("model", "text"):
        assert "input" in failure("embed", "model", "-i", "text", "-o", target)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_neighbors_reads_words_from_a_pipe(flags):
    typed = run("neighbors", "model", "market", "cafés", "a", *flags).stdout
    for dash in ([], ["-"]):
        piped = run("neighbors", "model", *dash, *flags, input="market\n\ncafés a\n".encode())
        assert piped.stdout == typed != ""
    assert json.loads(run("neighbors", "model", "--json", input="").stdout) == []


def test_a_picture_names_the_words_as_text():
    words = ["$x^{$", "<b>", "c", "far"]
    Vectors(Vocab(words), [[9, 0], [9, 1], [9, 2], [-9, 0]]).save("odd")
    run("neighbors", "odd", words[0], "-n", 2, "--plot", "words.svg")
    drawn = Path("words.svg").read_text()
    assert all(f"<!-- {word} -->" in drawn for word in ("$x^{$", "&lt;b&gt;", "c"))
    assert "far" not in drawn
    assert ".png" in failure("neighbors", "odd", "c", "--plot", "words.gif")
    assert "--topn" in failure("neighbors", "odd", "c", "far", "-n", 200, "--plot", "words.png")


def test_the_projectors_files():
    run("convert", "model", "out", "--to", "projector")
    assert Path("out/metadata.tsv").read_text(encoding="utf-8").splitlines() == WORDS
    found = np.loadtxt("out/vectors.tsv", np.float32, delimiter="\t")
    np.testing.assert_array_equal(found, VECTORS[WORDS])
    Vectors(Vocab(["a\tb", "\xa0", "c d"]), np.eye(3)).export("odd", format="projector")
    assert Path("odd/metadata.tsv").read_text().splitlines() == [r"a\tb", r"\xa0", "c d"]
