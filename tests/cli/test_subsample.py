import json

import pytest

from tests.support.cli_runner import failure, run

KEEP_ALL = ("--min-count", 2, "--subsample", 1)


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("a b a rare\nb a\n")
    return path


def test_the_tables(corpus):
    lines = run("subsample", corpus, *KEEP_ALL, "--word", "rare", "--word", "\x1b[2J").stdout
    lines = lines.splitlines()
    assert lines[0] == "2 sentences: 6 words, 5 in the vocabulary, 5 after subsampling"
    assert [line.replace("█", "").split() for line in lines[5:8]] == [
        ["2", "1", "1"],
        ["3", "0", "1"],
        ["4", "1", "0"],
    ]
    assert [line.split() for line in lines[-2:]] == [["rare", "1", "0"], [r"\x1b[2J", "0", "0"]]


def test_json_from_standard_input(corpus):
    report = json.loads(run("subsample", "-", *KEEP_ALL, "--json", input=corpus.read_text()).stdout)
    assert (report["sentences"], report["words_before"], report["words_after"]) == (2, 6, 5)
    assert report["lengths"][3] == {"shortest": 3, "longest": 3, "before": 0, "after": 1}
    assert report["counts"][0] == {"word": "a", "before": 3, "after": 3}


def test_the_plot(corpus, tmp_path):
    run("subsample", corpus, *KEEP_ALL, "--plot", tmp_path / "lengths.svg")
    assert "before subsampling" in (tmp_path / "lengths.svg").read_text()


def test_bad_input_is_one_line(corpus, tmp_path):
    assert "lower min_count" in failure("subsample", corpus)
    assert "subsample must be" in failure("subsample", corpus, "--subsample", 0)
    assert ".png" in failure("subsample", corpus, "--plot", tmp_path / "lengths.txt")
    assert "no folder" in failure("subsample", corpus, "--plot", tmp_path / "absent" / "a.png")
