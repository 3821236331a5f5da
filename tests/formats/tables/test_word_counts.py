import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError, SubwordWarning
from subword.formats.tables.word_counts import format_lines, parse

FIXTURES = Path(__file__).parents[2] / "fixtures"
WORDS = st.text('ab \t\n\r\\"#,;n한=&-1', min_size=1, max_size=5)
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
        "word,,count\nfast,,4\n1990,,1005",
        ';;word;count\n;;"fast";4\n;;1990;1005',
        "\tfast\t\t4\n\t1990\t\t1005",
        "word,count\rfast,4\r1990,1005\r\n",
        "fast 4e0\n1990 1.005000000000000000e+03",
        "fast\t\t4\n1990\t1005",
        '"fast" , 4\n"1990" , 1005',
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
    "row", ["tall", "tall,-5", "tall,2.5", "tall,1.000", "tall,1,005", "a,1E+9", "a,1.25e1"]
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
        ('#subword-counts {"version": 3}\na\t1', "upgrade subword"),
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


def test_a_total_below_our_own_rows_is_told_from_a_word():
    assert read(ours({"a": 1, "b": 2, "Total": 3})).counts["Total"] == 3
    with pytest.raises(SubwordError, match="line 4, is the total"):
        read(ours({"a": 1, "b": 2}) + "Total\t3")


def test_the_first_version_keeps_its_meaning():
    text = '#subword-counts {"version": 1, "splitting": {}}\n=1\t1\n\\&a\t2\nsum\t3'
    with pytest.warns(SubwordWarning, match="line 4, looks like the total"):
        assert read(text).counts == {"=1": 1, "\\&a": 2, "sum": 3}


FORMULAS = ["=1+1", "+1+1", "-a", "@SUM(A1)", " =1", "＝1", "\t=1", '"=1"', "a,=1", 'a;"=1"']
VALUES = ["007", "1e5", "1.50", "3/4", " 12", "$5", "50%", "Sept2", "true", "'a", "1" * 17]


@pytest.mark.parametrize("word", FORMULAS + VALUES)
def test_a_word_is_text_in_a_spreadsheet(word):
    row = ours({word: 2}).split("\n")[1].removesuffix("\t2")
    for delimiter in "\t,;":
        for cell in next(csv.reader([row], delimiter=delimiter)):
            assert cell[0] in "\\a"
    assert read(ours({word: 2})).counts == {word: 2}


def test_a_pattern_in_the_first_line_is_text_too():
    text = "".join(format_lines([], [], {"pattern": "[,=1+1;-]"}))
    assert ",=" not in text
    assert read(text).splitting == {"pattern": "[,=1+1;-]"}


def test_ordinary_words_are_written_as_they_are():
    counts = dict.fromkeys(["fig", " fig", "1990", "b12", "a-b", ",", "sum"], 2)
    assert ours(counts).split("\n")[1:-1] == [f"{word}\t2" for word in counts]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,count\nfast,4E+09", "line 2, .*exponent"),
        ("word;count\nfast;4,1E+09\ntall;3E+09", "line 2, .*exponent"),
        ("word\tcount\nfast\t4\ntall\t3e9", "line 3, .*exponent"),
        (ours({"a": 1}) + "b\t4E+09", "line 3, .*exponent"),
        ("word,count\nfast,\ntall,", "line 2, .*count is missing"),
        ("word,count\n,4\n,5", "line 2, .*empty cell"),
        ("word,note,count\nfast,,4\ntall,,5", "line 2, .*empty cell"),
        ("fast,4\ntall,,5\nlow,2", "line 2, .*empty cell"),
        ("word,count,tag\nfast,4,a\ntall,5,b", "line 2, .*just those two columns"),
        ("word,count\nfast,1.005", "line 2, .*digits only"),
    ],
)
def test_the_line_at_fault_is_named_with_the_cause(text, message):
    with pytest.raises(SubwordError, match=message):
        read(text)
