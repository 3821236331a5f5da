import io
import json
import sys

import pyarrow
import pyarrow.parquet
import pytest

from subword import SubwordError
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus
from subword.text.cuts import safe_cut

TEXTS = ["fig yam", "two\nlines\r\n", None, "한글\u2028😀"]
RECORDS = [{"id": i, "text": text, "page": {"body": text}} for i, text in enumerate(TEXTS)]


@pytest.fixture(params=["a.jsonl", "a.parquet"])
def path(request, tmp_path):
    path = tmp_path / request.param
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), path, row_group_size=3)
    else:
        lines = [json.dumps(record, ensure_ascii=record["id"] == 1) for record in RECORDS]
        path.write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    return path


@pytest.mark.parametrize("field", ["text", "page.body"])
def test_each_record_is_a_text(path, field):
    assert list(Corpus(path, field=field).texts()) == [text or "" for text in TEXTS]


def test_records_are_never_taken_for_plain_text(path):
    for source in (path, path.parent):
        with pytest.raises(SubwordError, match="--field"):
            Corpus(source)


def test_a_wrong_field_lists_the_right_ones(path):
    with pytest.raises(SubwordError, match=r"no field 'body'.*'id', 'text', 'page'"):
        list(Corpus(path, field="body").texts())
    with pytest.raises(SubwordError, match=r"(line|row) 1, has a value of type int"):
        list(Corpus(path, field="id").texts())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "line 3, is not a JSON object"),
        ('["text"]', "line 3, is not a JSON object"),
        ("[" * 100_000, "line 3, is nested too deeply"),
        ('{"text": "ab\\ud83d cd"}', "line 3,.*lone surrogate.*position 2"),
    ],
    ids=["cut", "list", "nested", "surrogate"],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "export").write_text('{"text": "fig"}\n\n' + line)
    with pytest.raises(SubwordError, match=message):
        list(Corpus(tmp_path / "export", field="text").texts())


def test_a_damaged_parquet_file(tmp_path):
    (tmp_path / "a.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(SubwordError, match=r"a\.parquet"):
        list(Corpus(tmp_path / "a.parquet", field="text").texts())


def test_a_parquet_page_with_a_wrong_checksum(tmp_path):
    path, table = tmp_path / "a.parquet", pyarrow.table({"text": ["fig yam"]})
    pyarrow.parquet.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"fig yam", b"fog yam"))
    with pytest.raises(SubwordError, match=r"a\.parquet is damaged"):
        list(Corpus(path, field="text").texts())


@pytest.mark.parametrize("start", ['{"text": "fig"}', '\ufeff\n { "id": 1, "a": {"b": "fig"} }\n'])
def test_records_under_a_plain_name_are_refused_in_any_file(tmp_path, monkeypatch, start):
    (tmp_path / "a.txt").write_text("yam\n")
    (tmp_path / "part-0").write_bytes(start.encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(start.encode())))
    for source in (tmp_path, [tmp_path / "a.txt", "-"]):
        with pytest.raises(SubwordError, match=r"(part-0|input) holds JSON records.*--field"):
            list(Corpus(source).texts())


@pytest.mark.parametrize(
    "text",
    [
        '{"text" is a field}',
        '{"text": "fig"}\nis a record.',
        '{"a": b}\n{"c": "d"}',
        "{\n  return 1;\n}",
        "{}",
        '{"n": 1}',
    ],
)
def test_prose_or_code_may_start_with_a_brace(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert list(Corpus(tmp_path / "a.txt").texts()) == text.split("\n")


def test_plain_names_beside_records_are_read_as_what_they_hold(tmp_path):
    files = {"a.jsonl": '{"text": "fig"}', "README": "yam", "part-0": '{"text": "a b c"}\n' * 9}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    corpus, texts = Corpus([tmp_path / name for name in files], field="text"), ["fig", "yam"]
    texts += ["a b c"] * 9
    assert list(corpus.texts()) == texts
    assert [
        text for part in split_into_parts(corpus, 30, safe_cut) for text in part.texts()
    ] == texts
    assert b"".join(chunk.data for chunk in corpus.chunks(safe_cut, 7)).decode() == "".join(texts)


@pytest.mark.parametrize("name", ["a.jsonl", "part-0"])
def test_the_readme_of_a_folder_of_records_is_left_out(tmp_path, name):
    (tmp_path / name).write_text('{"text": "fig"}\n')
    for paper in ("README.md", "LICENSE", "dataset_info.json", "load.py", "_SUCCESS"):
        (tmp_path / paper).write_text("{\n}\n")
    for source in (tmp_path, tmp_path / "*"):
        assert list(Corpus(source, field="text").texts()) == ["fig"]


def test_other_text_among_records_is_neither_dropped_nor_learned(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "fig"}\n')
    (tmp_path / "b.txt").write_text("yam\n")
    with pytest.raises(SubwordError, match=r"b\.txt lies among files of records"):
        Corpus(tmp_path, field="text")


def test_json_lines_that_end_in_cr_alone(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "fig"}\r{"text": "y\\ram"}\r')
    assert list(Corpus(tmp_path / "a.jsonl", field="text").texts()) == ["fig", "y\ram"]
