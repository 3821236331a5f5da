import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus
from subword.text.cuts import safe_cut


def read(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return list(Corpus(tmp_path / name, field="text").texts())


@given(
    st.lists(st.text('aé,;\t|" \n', max_size=8), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_cells_come_back(tmp_path, texts, separator, line_end):
    lines = []
    for row in [["id", "text"], *enumerate(texts)]:
        csv.writer(line := io.StringIO(), delimiter=separator).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + line_end)
    assert read(tmp_path, "".join(lines)) == texts


@pytest.mark.parametrize(
    "table",
    [
        '\ufefftext,id\n"fig, ripe",1\nyam,2',
        "sep=;\nID;Text\n1;fig, ripe\n2;yam\n",
        'Fruit,,\n\nid,text,\n1,"fig, ripe",\n,,\n2,yam,\n',
        'id, text\n1, "fig, ripe"\n2, yam\n',
        "text\nfig, ripe\nyam\n",
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "A.TSV", "export"])
def test_tables_as_people_save_them(tmp_path, table, name):
    assert read(tmp_path, table, name) == ["fig, ripe", "yam"]


def test_a_tsv_that_quotes_nothing(tmp_path):
    texts = ['"Fig', '"Yam" he said', "a\rb", '"Kiwi"']
    assert read(tmp_path, "id\ttext\n" + "".join(f"1\t{t}\n" for t in texts), "a.tsv") == texts


def test_a_csv_needs_a_field_and_a_tsv_does_not(tmp_path):
    for name in ("a.csv", "a.tsv"):
        (tmp_path / name).write_text("fig\tyam\n")
    with pytest.raises(SubwordError, match=r"a\.csv holds CSV.*--field"):
        Corpus(tmp_path)
    assert list(Corpus(tmp_path / "a.tsv").texts()) == ["fig\tyam"]


def test_a_huge_cell_compressed_or_in_parts(tmp_path):
    text, limit = "fig yam\n" * 200_000, csv.field_size_limit()
    assert read(tmp_path, f'id,text\n1,"{text}"\n') == [text]
    assert csv.field_size_limit() == limit
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"id,text\n1,fig\n"))
    parts = split_into_parts(Corpus(tmp_path, field="text"), 1000, safe_cut)
    assert [found for part in parts for found in part.texts()] == [text, "fig"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id;body\n1;fig\n", "no field 'text'.*'id', 'body'"),
        ("text,text\na,b\n", "several columns"),
        ('id,text\n1,"a\nb"\n2,fig, yam\n', "line 4, has 3 cells for 2"),
        ("id,text\n1,fig\nyam\n", "line 3, has 1 cell for 2"),
        ('id,text\n1,fig\n2,"ya', "line 3, has a quote"),
        ('id\ttext\n1\tfig\n2\t"ya', "line 3, has a quote"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(tmp_path, table, message):
    with pytest.raises(SubwordError, match=message):
        read(tmp_path, table)
