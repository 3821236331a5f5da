import pytest

from subword import SubwordError, SubwordWarning
from subword.tools.word_list import read_word_list


def read(tmp_path, text):
    (tmp_path / "words.csv").write_text(text, encoding="utf-8")
    return read_word_list(str(tmp_path / "words.csv"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("# Exported today", "comment"),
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


def test_a_heading_is_pointed_out(tmp_path):
    with pytest.warns(SubwordWarning, match="heading"):
        assert read(tmp_path, "Term\nfig\n") == ["Term", "fig"]
