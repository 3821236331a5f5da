import pytest

from subword import SubwordError
from subword.formats.tables.analogies import holds_analogies, parse_analogies
from subword.formats.tables.word_pairs import WordPairs, parse_pairs
from subword.vectors import evaluate
from tests.support.vector_samples import sample_vectors

QUESTIONS = [("fig", "figs", "yam", "yams"), ("cat", "cats", "dog", "dogs")]


@pytest.mark.parametrize(
    "text",
    [
        "fig yam 3.5\ncat dog 7",
        "Word 1\tWord 2\tHuman (mean)\nfig\tyam\t3.5\n\ncat\tdog\t7\n",
        "My set,,\n,,\nword1,word2,score\n,,0-10\nfig,yam,3.5\ncat,dog,7.0\n,,",
        'sep=;\n"a";"b";"how close"\n"fig";"yam";"3,5"\n"cat";"dog";"7"',
        ",0,1,2\n0,fig,yam,3.5\n1,cat,dog,7",
        "id|word1|word2|pos|rank|score\n1|fig|yam|n|2|3.5\n2|cat|dog|n|1|7",
        "word1,,word2,score\nfig,,yam,3.5\n# 2 more\ncat,,dog,7",
        "score,word1,word2\n3.5,fig,yam\n7e0,cat,dog",
    ],
)
def test_pairs_as_people_save_them(text):
    assert not holds_analogies(text)
    assert parse_pairs(text, "a.csv") == WordPairs(["fig", "cat"], ["yam", "dog"], [3.5, 7.0])


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("word1,word2,score\nfig,yam", 2),
        ("word1,word2,score\nfig,,3.5", 2),
        ("fig,,3.5", 1),
        (",yam,3.5", 1),
        ("fig,yam,", 1),
    ],
)
def test_a_first_pair_that_lacks_a_cell_is_not_taken_for_headings(start, line):
    with pytest.raises(SubwordError, match=f"line {line}, "):
        parse_pairs(f"{start}\ncat,dog,7\nlow,high,1", "a.csv")


@pytest.mark.parametrize(
    "start",
    ["", "sep=,\n", "word1,word2,word3,word4\n", "Word A;Word B;Word C;Word D\n", "a b c d\n"],
)
@pytest.mark.parametrize("mark", [" ", "\t", ",", "; ", ",,"])
def test_analogies_as_people_save_them(start, mark):
    text = start + "\n".join(map(mark.join, QUESTIONS))
    assert holds_analogies(text)
    assert parse_analogies(text, "a.csv") == {"": QUESTIONS}


@pytest.mark.parametrize("line", [": nouns, in plural", '": nouns, in plural",,,'])
def test_a_sections_name_may_hold_a_comma(line):
    assert parse_analogies(f"{line}\nfig figs yam yams", "a") == {"nouns, in plural": QUESTIONS[:1]}


def test_analogies_with_another_column_are_named_as_such(tmp_path):
    (tmp_path / "a.txt").write_text("plural,fig,figs,yam,yams\n")
    with pytest.raises(SubwordError, match="line 1, has 5 words, and an analogy has 4"):
        evaluate(sample_vectors(), tmp_path / "a.txt")


@pytest.mark.parametrize(
    "lines", ["{0} {1} 1\n{0} {2} 5\n{1} {3} 2\n", ": a\n{0} {1} {2} {3}\n" * 2]
)
def test_lines_that_end_in_cr_alone(tmp_path, lines):
    vectors = sample_vectors()
    text = lines.format(*list(vectors.vocab)[-4:])
    (tmp_path / "lf.txt").write_bytes(text.encode())
    (tmp_path / "cr.txt").write_bytes(text.replace("\n", "\r").encode())
    assert evaluate(vectors, tmp_path / "cr.txt") == evaluate(vectors, tmp_path / "lf.txt")


def test_a_first_word_that_is_a_quote_is_not_passed_over():
    assert parse_pairs('"\tmark\t3\nfig\tyam\t1', "a.tsv").first == ['"', "fig"]
