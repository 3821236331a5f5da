import pytest

from subword import SubwordError
from subword.formats.tables.word_list import read_word_list


def read(tmp_path, text):
    (tmp_path / "words.csv").write_text(text, encoding="utf-8")
    return read_word_list(str(tmp_path / "words.csv"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("# Exported today", "comment"),
        ('["yam", "pea"]', "JSON"),
        ('{"word": "yam"}', "JSON"),
        ('  "yam",', "JSON"),
        ("```", "markup"),
        ("yam\0", "control character"),
        ("\x1b[32myam", "control character"),
    ],
)
def test_what_is_no_word_takes_no_slot(tmp_path, line, message):
    with pytest.raises(SubwordError, match=f"words.csv, line 2, .*{message}"):
        read(tmp_path, f"fig\n{line}\n")


def test_a_hash_may_start_a_word(tmp_path):
    assert read(tmp_path, '#fig\n##s\n#\n"# of beds"\n') == ["#fig", "##s", "#", "# of beds"]


@pytest.mark.parametrize(
    "heading", ["word", "Term", '"words"', "TOKEN,", "new_words", "Word list:", "Keywords", "0"]
)
def test_a_heading_is_refused(tmp_path, heading):
    with pytest.raises(SubwordError, match=r"line 2, .* heading; delete .* or move it down"):
        read(tmp_path, f"\n{heading}\nfig\n")


def test_a_heading_below_a_title_is_refused(tmp_path):
    with pytest.raises(SubwordError, match=r"line 3, .* heading"):
        read(tmp_path, "Ward glossary\n\nterm\nfig\n")


def test_a_no_break_space_is_a_space(tmp_path):
    assert read(tmp_path, "heart\xa0attack\xa0\n") == ["heart attack"]


def test_a_word_that_could_head_a_list_can_be_added(tmp_path):
    assert read(tmp_path, "fig\nword\nyam\n") == ["fig", "word", "yam"]
    assert read(tmp_path, "word\n") == ["word"]
    assert read(tmp_path, "long term\nfig\n") == ["long term", "fig"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_end(tmp_path, end):
    assert read(tmp_path, end.join(["sep=,", "fig", "", '"a, b"', ""])) == ["fig", "a, b"]
