import json

import pytest

from subword import Vectors, Vocab
from tests.support.cli_runner import failure, run
from tests.support.vector_samples import sample_vectors


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample_vectors().save("model")
    (tmp_path / "pairs.csv").write_text("market,markets,9\nmarketeers,a,2\nqq,marker,1\n")
    (tmp_path / "questions.txt").write_text("market markets marker a\nmarket markets qq qqs\n")


def test_neighbors_shows_what_carries_an_unseen_word():
    vectors = sample_vectors()
    lines = run("neighbors", "model", "marketeers", "-n", 2).stdout.splitlines()
    assert f"unseen; {vectors.coverage('marketeers'):.0%}" in lines[0]
    assert lines[1].startswith(f"Carried by: {vectors.explain('marketeers')[0][0]} ")
    expected = vectors.most_similar("marketeers", topn=2)
    assert [line.split() for line in lines[3:]] == [[w, f"{score:.3f}"] for w, score in expected]


def test_neighbors_says_when_a_word_has_no_vector():
    result = run("neighbors", "model", "qq", "market", "--json")
    assert "'qq' has no vector" in result.stderr
    empty, known = json.loads(result.stdout)
    assert (empty["coverage"], empty["neighbors"]) == (0, [])
    assert (known["known"], len(known["neighbors"])) == (True, 7)


def test_a_models_words_cannot_steer_the_terminal():
    Vectors(Vocab(["a", "\x1b[2J"]), [[1, 0], [1, 1]]).save("model")
    assert "\\x1b[2J" in run("neighbors", "model", "a").stdout


def test_analogy():
    found = json.loads(run("analogy", "model", "market", "markets", "marker", "--json").stdout)
    expected = sample_vectors().most_similar(["markets", "marker"], negative=["market"])
    assert [(row["word"], row["score"]) for row in found] == expected
    assert "unseen" in run("analogy", "model", "market", "markets", "marketeers").stderr
    assert "'qq' has no vector" in failure("analogy", "model", "market", "markets", "qq")


def test_evaluate_reports_unseen_words_and_skipped_questions():
    arguments = ("evaluate", "model", "pairs.csv", "questions.txt")
    pairs, questions = json.loads(run(*arguments, "--json").stdout)
    assert (pairs["kind"], pairs["pairs"], pairs["unseen_words"]) == ("similarity", 3, 2)
    assert (questions["kind"], questions["questions"], questions["skipped"]) == ("analogy", 2, 1)
    row = run(*arguments).stdout.splitlines()[1]
    assert row.split() == f"pairs.csv {pairs['spearman']:.1f} 3 2 of 6 2 1".split()


def test_shrink_measures_the_loss():
    arguments = (
        "shrink",
        "model",
        "-o",
        "small",
        "--words",
        2,
        "--half",
        "--evaluate",
        "pairs.csv",
    )
    report = json.loads(run(*arguments, "--json").stdout)
    assert len(Vectors.load("small")) == report["after"]["words"] == 2
    assert report["after"]["bytes"] < report["before"]["bytes"]
    assert [report[when]["scores"][0]["unseen_words"] for when in report] == [2, 4]
    assert "pairs.csv" in run(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["neighbors", "absent", "a"], "absent"),
        (["neighbors", "pairs.csv", "a"], "not a file of word vectors"),
        (["neighbors", "model", "a", "-n", "-1"], "topn"),
        (["evaluate", "model", "absent"], "absent"),
        (["evaluate", "model", "pairs.csv", "--columns", "1,2,9"], "line 1"),
        (["shrink", "model", "-o", "model"], "also an input"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    assert message in failure(*arguments)
