import json

import pyarrow
import pyarrow.parquet
import pytest

from subword import SubwordError, SubwordWarning
from subword.corpus.reader import Corpus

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


def test_records_under_a_plain_name_are_pointed_out(tmp_path):
    (tmp_path / "part-0").write_text('{"text": "fig"}\n')
    with pytest.warns(SubwordWarning, match="part-0 starts with a JSON record.*--field"):
        assert list(Corpus(tmp_path / "part-0").texts()) == ['{"text": "fig"}']
    (tmp_path / "part-0").write_text('{"text" is a field}\n')
    assert list(Corpus(tmp_path / "part-0").texts()) == ['{"text" is a field}']


def test_a_readme_among_records_is_pointed_out(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "fig"}\n')
    (tmp_path / "README.md").write_text("yam\n")
    with pytest.warns(SubwordWarning, match="README.md lies among files of records"):
        assert list(Corpus(tmp_path, field="text").texts()) == ["yam", "fig"]
