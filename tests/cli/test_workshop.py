import json
from pathlib import Path

import pytest

import subword
from tests.support.cli_runner import failure, run
from tests.support.made_up_text import made_up_lines, write_lines


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subword.BPE.from_merges([("a", "b"), ("ab", "_"), ("c", "c")]).save("tok.json")
    subword.BPE.from_merges([], alphabet="abc").save("letters.json")
    write_lines(Path("a.txt"), ["ab ab abc", "ab", "aé abc"])
    write_lines(Path("long.txt"), made_up_lines(0))
    write_lines(Path("blank.txt"), [" "])


def printed(*args, **options):
    return json.loads(run(*args, "--json", **options).stdout)


def test_stats_has_an_object_for_each_file():
    first, piped = printed("stats", "tok.json", "a.txt", "-", input="ab\n")
    assert (first["file"], first["words"], first["tokens"]) == ("a.txt", 6, 12)
    assert (first["unk_rate"], piped["tokens"]) == (1 / 12, 1)


def test_stats_prints_tables_and_writes_the_page():
    text = run("stats", "tok.json", "a.txt", "--compare", "letters.json", "--html", "r.html").stdout
    rows = [line.split() for line in text.splitlines()]
    assert rows[1][:9] == ["a.txt", "tok.json", "6", "12", "2.000", "1.50", "50.0%", "8.33%", "2"]
    assert ["3", "ab", "ab_", "a", "b", "_"] in rows
    assert "U+00E9" in text
    assert "letters.json" in Path("r.html").read_text(encoding="utf-8")
    [report] = printed("stats", "tok.json", "a.txt", "--compare", "letters.json")
    assert report["compared"][0]["differences"][0]["other_tokens"] == ["a", "b", "_"]


def test_text_stays_text_on_the_terminal():
    text = "a[bold]a\x1b[2Jb \u202ec x\na[bold]a\x1b[2Jb \u202ec y\n"
    Path("odd.txt").write_text(text, encoding="utf-8")
    for args in (
        ("stats", "tok.json", "odd.txt", "--compare", "letters.json"),
        ("extend", "tok.json", "odd.txt", "--merges", 3, "-o", "out.json"),
        ("encode", "tok.json", "--explain", "-i", "odd.txt"),
        ("train-phrases", "odd.txt"),
    ):
        shown = run(*args).stdout
        assert not {"\x1b", "\u202e"} & set(shown)
        assert r"\x1b" in shown
    assert "a[bold]a" in shown


def test_sweep_has_an_object_for_each_size():
    rows = printed("sweep", "long.txt", "--sizes", "50,100", "--sizes", 200, "-o", "big.json")
    assert [row["vocab_size"] for row in rows] == [50, 100, 200]
    assert rows[0]["tokens"] > rows[1]["tokens"] > rows[2]["tokens"]
    assert len(subword.load("big.json").vocab) == 200
    assert "flatten" in run("sweep", "-", input=Path("long.txt").read_bytes()).stdout


def test_sweep_draws_its_plot():
    pytest.importorskip("matplotlib")
    run("sweep", "long.txt", "--kind", "wordpiece", "--held-out", "a.txt", "--plot", "s.png")
    assert Path("s.png").read_bytes().startswith(b"\x89PNG")


def test_truncate_extend_and_prune():
    assert (
        "7 tokens, from 9" in run("truncate", "tok.json", "--vocab-size", 7, "-o", "t.json").stdout
    )
    assert subword.load("t.json").merges == [("a", "b")]

    run("extend", "tok.json", "a.txt", "--merges", 1, "-o", "e.json", "--pieces", "pieces.json")
    assert json.loads(Path("pieces.json").read_text(encoding="utf-8"))[1] == (
        {"id": 10, "token": "abc", "count": 2, "pieces": ["ab", "c"], "piece_ids": [6, 4]}
    )
    assert subword.load("e.json").tokenize("abcé") == ["abc", "é", "_"]

    report = printed("prune", "tok.json", "a.txt", "-o", "p.json", "--id-map", "ids.json")
    assert report["id_map"] == json.loads(Path("ids.json").read_text()) == [*range(8), -1]
    assert "cc" not in subword.load("p.json").vocab


def test_extend_shows_a_byte_level_token_as_text():
    subword.ByteBPE.from_merges([]).save("bytes.json")
    Path("ko.txt").write_text("다\n다\n", encoding="utf-8")
    table = run("extend", "bytes.json", "ko.txt", "--merges", 2, "-o", "e.json").stdout
    assert [row.split()[-1] for row in table.splitlines()[1:4]] == ["text", r"'\xeb\x8b'", "'다'"]


@pytest.mark.parametrize(
    "command",
    [
        "adapt tok.json a.txt -o -",
        "add-words tok.json fig -o -",
        "demo a.txt -o -",
        "prune tok.json a.txt -o p.json --id-map -",
        "shrink model -o -",
        "stats tok.json a.txt --html -",
        "sweep a.txt -o -",
        "train-phrases a.txt -o -",
        "train-vectors a.txt -o -",
        "train-vectors a.txt -o out --checkpoint -",
    ],
)
def test_a_dash_never_becomes_a_files_name(command):
    assert "standard output" in run(*command.split(), status=2).stderr
    assert not Path("-").exists()


def test_explain():
    lines = run("encode", "tok.json", "--explain", "ab").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "ab",
        "start a b _",
        "merge 1 a + b ab _",
        "merge 2 ab + _ ab_",
        "= ab_",
    ]
    assert printed("encode", "tok.json", "--explain", "ab")[0]["steps"][1]["pair"] == ["a", "b"]
    run("encode", "tok.json", "--explain", "--ids", "ab", status=2)


def test_phrases_are_learned_and_joined():
    records = '{"text": "in new york"}\n{"text": "new york is"}\n'
    Path("a.jsonl").write_text(records)
    listed = printed("train-phrases", "a.jsonl", "--field", "text", "-o", "p.json")
    assert listed == [{"phrase": "new york", "count": 2}]
    joined = run("join-phrases", "p.json", "a.jsonl", "--field", "text").stdout
    assert joined == "in new_york\nnew_york is\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("stats tok.json blank.txt", "no words"),
        ("stats tok.json a.txt --html a.txt", "also an input"),
        ("stats tok.json a.txt --top -1", "at least 0"),
        ("sweep blank.txt", "no words"),
        ("sweep long.txt --vocab-size 3", "at least 13"),
        ("sweep long.txt --plot s.doc", ".png"),
        ("truncate tok.json --vocab-size 2 -o out.json", "at least 6"),
        ("extend tok.json blank.txt -o out.json", "no words"),
        ("extend tok.json a.txt -o out.json --pieces none/p.json", "no folder"),
        ("prune tok.json blank.txt -o out.json", "no words"),
        ("prune tok.json a.txt -o tok.json", "also an input"),
        ("train-phrases blank.txt -o out.json", "no words"),
        ("join-phrases tok.json a.txt -o out.json", "not a subword-phrases file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, message):
    assert message in failure(*command.split())
    assert not Path("out.json").exists()
