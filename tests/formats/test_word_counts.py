import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError, SubwordWarning
from subword.formats.word_counts import format_lines, parse

FIXTURES = Path(__file__).parents[1] / "fixtures"
WORDS = st.text('ab \t\n\r\\"#,;n한', min_size=1, max_size=5)
COUNTS = st.dictionaries(WORDS, st.integers(1, 2**40), max_size=6)


def read(text):
    return parse(text.split("\n"), "counts.tsv")


def ours(counts):
    return "".join(format_lines(counts, counts.values(), {"rule": "gpt2"}))


@given(COUNTS)
def test_any_words_come_back_in_order(counts):
    record = read(ours(counts))
    assert list(record.counts.items()) == list(counts.items())
    assert record.splitting == {"rule": "gpt2"}


@given(COUNTS, st.sampled_from("\t,;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_ours_after_a_spreadsheet_has_saved_it_again(counts, delimiter, quoting):
    rows = [[*line.split("\t"), ""][:2] for line in ours(counts).split("\n")[:-1]]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    assert read(saved.getvalue()) == read(ours(counts))


def test_the_first_version_still_opens():
    record = read((FIXTURES / "counts-v1.tsv").read_text(encoding="utf-8"))
    assert record.counts == {'"': 2, "fig": 1, " fig": 2, "\n": 2, "\\": 1, "한글": 1, "\t": 1}
    assert record.splitting["rule"] == "gpt2"


@pytest.mark.parametrize(
    "text",
    [
        "fast\t4\n1990\t1005\n",
        "fast 4\n\n1990  1005  ",
        "word,count\nfast,4\n1990,1005\n,\n",
        '"word";"count"\n"fast";"4"\n"1990";"1005"',
        'fast,4.0,,\n1990,"1,005",,',
        "fast\t3\n1990\t1\u202f005\nfast\t1",
        "sep=;\nthe word;how often\nfast;4\n1990;1005",
        ",count\nfast,4\n1990,1005",
        "fast,4\r1990,1005\r",
        "      4 fast\n   1005 1990\n",
        '{"fast": 4,\n "1990": 1005}',
    ],
)
def test_tables_made_by_hand(text):
    record = read(text)
    assert list(record.counts.items()) == [("fast", 4), ("1990", 1005)]
    assert record.splitting is None


def test_quotes_are_part_of_the_words_if_they_are_not_a_spreadsheets():
    assert read('"a"\t1\n"b\t2\n,\t3').counts == {'"a"': 1, '"b': 2, ",": 3}
    assert read('"""a"""\t1\n"""b"\t2').counts == {'"a"': 1, '"b': 2}
    assert read("{ 1\n, 5\n#a 2").counts == {"{": 1, ",": 5, "#a": 2}


@pytest.mark.parametrize(
    "row", ["tall", "tall,-5", "tall,2.5", "tall,1.000", "tall,1,005", "a,1E+9"]
)
def test_a_row_that_could_be_misread_is_named(row):
    with pytest.raises(SubwordError, match=r"counts\.tsv, line 3, is not a word and a whole"):
        read(f"fast,4\n\n{row}\nlow,2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "is empty"),
        ("a,1\nb,2\nTotal,3", "line 3, is the total"),
        ("a,about 4\nb,2\nc,3", "line 1"),
        ("fast\t4x\ntall\t5", "line 1"),
        ("a\t" + "9" * 25, "64 bits"),
        ('{"a": 1.5}', "whole numbers"),
        ('#subword-counts {"version": 2}\na\t1', "upgrade subword"),
        ('#subword-counts {"version": 1}\na\t1', "how its words were split"),
        (ours({"a": 1}) + "b", "line 3"),
    ],
)
def test_other_faults(text, message):
    with pytest.raises(SubwordError, match=message):
        read(text)


@pytest.mark.parametrize("count", ["", "NaN", "inf", "n/a", "-", "#N/A", "#VALUE!", "４", '""'])
@pytest.mark.parametrize("mark", "\t, ")
def test_a_first_row_with_a_bad_count_is_not_taken_for_headings(count, mark):
    with pytest.raises(SubwordError, match="line 1, is not a word and a whole"):
        read(f"fast{mark}{count}\ntall{mark}5\nlow{mark}2")


def test_ours_with_its_tabs_replaced():
    assert read(ours({"a;": 1, ",": 2}).replace("\t", ";")).counts == {"a;": 1, ",": 2}


def test_a_total_below_our_own_rows_is_pointed_out():
    with pytest.warns(SubwordWarning, match="line 4, looks like the total"):
        assert read(ours({"a": 1, "b": 2, "Total": 3})).counts["Total"] == 3
