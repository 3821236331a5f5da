import csv
import json
from pathlib import Path

import pytest

from subword import Classifier, Vectors, train_classifier
from tests.support.cli_runner import failure, run
from tests.support.labelled_text import examples, write_fasttext, write_lines


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "train.txt", examples(60))


def train():
    return run("train-classifier", "train.txt", "-o", "m").stdout


def test_training_and_labelling():
    assert "3 labels from 60 texts" in train()
    found = Classifier.load("m").predict("a fig", 2)
    line = "\t".join(f"{label}\t{chance:.4f}" for label, chance in found) + "\n"
    assert run("classify", "m", "a fig", "-k", 2).stdout == line
    assert run("classify", "m", "-k", 2, input="__label__x a fig\r\na fig").stdout == line * 2
    assert run("classify", "m", "--threshold", 1, input="the\n\n").stdout == "\n\n"
    assert "\twords: fig " in run("classify", "m", "a fig", "--explain").stdout
    [result] = json.loads(run("classify", "m", "a fig", "--json", "--explain").stdout)
    assert result["labels"] == [{"label": "fruit", "probability": found[0][1]}]
    assert result["words"][0]["word"] == "fig"
    assert json.loads(run("classify", "m", "--json", input="").stdout) == []


def test_an_output_has_the_form_that_its_name_says_and_holds_no_formula():
    cells = {"=1+1": "'=1+1", 'a,"@b': "a,'\"@b", "-1": "-1", "+": "+", "-1+a": "'-1+a"}
    texts = ["fig", "cod", "yam", "elk", "oat"]
    train_classifier(texts, labels=list(cells)).save("m")
    for name in ("o.tsv", "o.csv", "o.json", "o.jsonl"):
        run("classify", "m", *texts, "-o", name)
    for name, delimiter in (("o.tsv", "\t"), ("o.csv", ",")):
        rows = csv.reader(Path(name).read_text().splitlines(), delimiter=delimiter)
        assert [label for label, _ in rows] == list(cells.values())
    records = list(map(json.loads, Path("o.jsonl").read_text().splitlines()))
    assert records == json.loads(Path("o.json").read_text())
    assert [record["labels"][0]["label"] for record in records] == list(cells)


def test_a_table_through_a_pipe():
    table = 'tags,body\n"a|b",fig\nb,"cod\nfin"\n'
    flags = ["--field", "body", "--label-field", "tags", "--label-separator", "|"]
    printed = run("train-classifier", "-", *flags, "--class-weight", "a=2", "--json", input=table)
    report = json.loads(printed.stdout)
    assert (report["labels"], report["class_weight"]) == (["b", "a"], {"a": 2})
    labelled = run("classify", "model.classifier", "--field", "body", input=table).stdout
    assert labelled.count("\n") == 2
    [score] = json.loads(
        run("evaluate", "model.classifier", "-", *flags, "-k", 2, "--json", input=table).stdout
    )
    assert (score["precision"], score["recall"]) == (3 / 4, 1)


def test_scoring_and_shrinking():
    train()
    Path("test.txt").write_text("__label__fish cod\n__label__bird fig\n")
    result = run("evaluate", "m", "test.txt", "--plot", "c.svg")
    assert result.stdout.splitlines()[1].split()[:4] == ["test.txt", "2", "50.0", "50.0"]
    assert "'bird'" in result.stderr and Path("c.svg").exists()
    sizes = json.loads(run("shrink", "m", "-o", "small", "--evaluate", "test.txt", "--json").stdout)
    assert sizes["after"]["bytes"] == Path("small").stat().st_size < sizes["before"]["bytes"]
    assert sizes["after"]["scores"][0]["precision"] == 0.5
    assert "for word vectors" in run("shrink", "m", "-o", "small", "--half", status=2).stderr


def test_fasttexts_model_is_a_classifier_and_has_vectors_too():
    write_fasttext(Path("m.bin"))
    Path("pairs.csv").write_text("fig,pear,1\nfig,the,2\nripe,the,3\n")
    for name, kind in {"train.txt": "classification", "pairs.csv": "similarity"}.items():
        assert json.loads(run("evaluate", "m.bin", name, "--json").stdout)[0]["kind"] == kind
    Path("other.csv").write_text("body,kind\na fig,x\n")
    assert "--field" in failure("evaluate", "m.bin", "other.csv")
    run("shrink", "m.bin", "-o", "small")
    assert len(Classifier.load("small").labels) == 5
    run("shrink", "m.bin", "-o", "small", "--words", 3)
    assert len(Vectors.load("small")) == 3
    assert "for a classifier" in run("evaluate", "small", "pairs.csv", "-k", 2, status=2).stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train-classifier train.txt -o train.txt", "also an input"),
        ("train-classifier train.txt -o absent/m", "can't write"),
        ("train-classifier train.txt -o m.bin", "named as a file of fastText's"),
        ("classify m -i train.txt -o train.txt", "also an input"),
        ("classify m fig -o m", "also an input"),
        ("classify m fig -k 0", "at least 1"),
        ("classify train.txt fig", "not a classifier"),
        ("evaluate m train.svg --plot train.svg", "also an input"),
        ("shrink m -o m", "also an input"),
        ("shrink m -o train.txt --evaluate train.txt", "also an input"),
        ("shrink m -o m.ftz", "named as a file of fastText's"),
    ],
)
def test_a_refusal_changes_no_file(command, message):
    train()
    write_lines(Path("train.svg"), examples(3))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in failure(*command.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
