"""Labelled text gives the same model however it was saved."""

import csv
import gzip
import json

import numpy as np
import pytest

from subword import SubwordError, SubwordWarning, train_classifier
from tests.support.labelled_text import columns, examples, write_lines

PAIRS = list(examples(18))
SEVERAL = [
    (text, [label, f"size{len(text) % 2}"][: 1 + n % 2]) for n, (text, label) in enumerate(PAIRS)
]


def result(*data, **options):
    return train_classifier(*data, **options).predict("a ripe trout, 망치", -1)


def write_table(path, rows, headings=("text", "label"), encoding="utf-8", **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([headings, *rows])
    return path


def write_records(path, records):
    if path.suffix == ".parquet":
        parquet = pytest.importorskip("pyarrow.parquet")
        parquet.write_table(pytest.importorskip("pyarrow").Table.from_pylist(records), path)
    else:
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_fasttexts_format(tmp_path):
    clean = result(**columns(PAIRS))
    text = write_lines(tmp_path / "a.txt", PAIRS).read_text("utf-8")
    saved = {
        "a.txt": text.encode(),
        "windows.txt": text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        "a.txt.gz": gzip.compress(text.rstrip().encode()),
        "train.csv": text.encode(),
        "last.tsv": "".join(f"{text}\t__label__{label}\n" for text, label in PAIRS).encode(),
    }
    for name, data in saved.items():
        (tmp_path / name).write_bytes(data)
        assert result(tmp_path / name) == clean


def test_tables(tmp_path):
    clean = result(**columns(PAIRS))
    assert result(write_table(tmp_path / "a.csv", PAIRS)) == clean
    assert (
        result(write_table(tmp_path / "a.tsv", PAIRS, ("Text", "Label"), delimiter="\t")) == clean
    )
    rows = [(f" {label}", 7, text.replace(" ", "\n", 1)) for text, label in PAIRS]
    path = write_table(tmp_path / "b.csv", rows, ("kind", "n", "body"), "utf-16", delimiter=";")
    assert result(path, field="body", label_field="kind", encoding="utf-16") == clean


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("pairs", [PAIRS, SEVERAL])
def test_records(tmp_path, name, pairs):
    records = [{"text": text, "label": label, "in": {"tags": label}} for text, label in pairs]
    path, clean = write_records(tmp_path / name, records), result(**columns(pairs))
    assert result(path) == result(path, field="text", label_field="in.tags") == clean
    with pytest.raises(SubwordError, match=r"no field 'kind'; give label_field= \(--label-field\)"):
        result(path, label_field="kind")


@pytest.mark.parametrize(
    ("spell", "separator"),
    [
        (str, None),
        (json.dumps, None),
        (lambda labels: str(np.array(labels)), None),
        (lambda labels: " ".join(f"__label__{label}" for label in labels), None),
        (", ".join, ","),
    ],
)
def test_several_labels_in_a_cell(tmp_path, spell, separator):
    path = write_table(tmp_path / "a.csv", [(text, spell(labels)) for text, labels in SEVERAL])
    assert result(path, label_separator=separator) == result(**columns(SEVERAL))


def test_a_label_may_have_spaces_commas_and_brackets(tmp_path):
    labels = ["Food, drink", "[none]", "[1] first"]
    assert set(train_classifier(["a", "b", "c"], labels=labels).labels) == set(labels)


def test_numbers_as_labels(tmp_path):
    texts, numbers = ["fig", "cod", "pear"], [1, 0, 1]
    for labels in numbers, np.array(numbers), np.array(numbers, float), iter(numbers):
        classifier = train_classifier(np.array(texts), labels=labels)
        assert [(label, type(label)) for label in classifier.labels] == [(1, int), (0, int)]
    assert train_classifier(texts, labels=np.array(numbers, bool)).predict("cod")[0][0] is False
    path = write_table(tmp_path / "a.csv", zip(texts, numbers, strict=True))
    assert classifier.evaluate(path).precision == 1
    assert train_classifier(path).evaluate(texts, labels=numbers).precision == 1


def test_a_text_without_a_label_is_left_out(tmp_path):
    clean = result(**columns(PAIRS))
    lines = write_lines(tmp_path / "a.txt", PAIRS)
    lines.write_bytes(lines.read_bytes() + b"a saw\n")
    given = [{"data": lines}, {"data": write_table(tmp_path / "a.csv", [*PAIRS, ("a saw", "")])}]
    given += [columns([*PAIRS, ("a saw", missing)]) for missing in (None, float("nan"))]
    for each in given:
        with pytest.warns(SubwordWarning, match="without a label were left out: 1 in"):
            assert result(**each) == clean


def test_an_empty_list_says_that_no_label_applies():
    pairs = [(text, [] if label == "tool" else [label]) for text, label in examples(200)]
    classifier = train_classifier(**columns(pairs))
    assert classifier.predict("a sharp drill", -1, 0.5) == []
    assert [label for label, _ in classifier.predict("a ripe fig", -1, 0.5)] == ["fruit"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "", "has no label"),
        ("a.txt", "fig\ncod\n", "has no label; start each line with __label__"),
        ("a.txt", "__label__a fig\n__label__a cod\n", "only one label, 'a'"),
        ("a.csv", "text,label\nfig,\n", "has no label"),
        ("a.csv", "body,label\nfig,a\n", "--field.*'body'"),
        ("a.csv", "text,kind\nfig,a\n", "--label-field.*'kind'"),
        ("a.jsonl", '{"text": "fig", "label": {"a": 1}}\n', "a label is a dict"),
        ("a.jsonl", '{"text": "fig", "label": [0, 1, 0]}\n', "zeros and ones"),
        ("a.jsonl", '{"text": "fig", "label": "\\ud800"}\n', "lone surrogate"),
    ],
)
def test_a_file_that_cannot_train(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SubwordError, match=message):
        train_classifier(tmp_path / name)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a", "b"], {"labels": ["x"]}, "1 labels, and more texts"),
        (["a"], {"labels": ["x", "y"]}, "1 texts, and more labels"),
        ([], {"labels": []}, "no label"),
        (["a fig", "a cod"], {}, "give labels="),
        ("a.txt", {"labels": ["x"]}, "label_field="),
        (["a", "b"], {"labels": "xy"}, "must be a list"),
        (["a", None], {"labels": ["x", "y"]}, r"texts\[1\] must be a str"),
        (["a", "\ud800"], {"labels": ["x", "y"]}, "lone surrogate"),
        (["a", "b"], {"labels": ["x", "y"], "class_weight": {"z": 2}}, "'z', which no text has"),
        (["a", "b"], {"labels": ["x", "y"], "class_weight": {"x": -1}}, "above 0"),
    ],
)
def test_lists_that_cannot_train(texts, options, message):
    with pytest.raises((SubwordError, TypeError), match=message):
        train_classifier(texts, **options)


def test_lines_and_lists_hold_out_the_same_texts(tmp_path):
    pairs = list(examples(60))
    assert result(write_lines(tmp_path / "a.txt", pairs)) == result(**columns(pairs))
