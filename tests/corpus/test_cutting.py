import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError
from subword.corpus import cutting
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus
from subword.text.cuts import line_cut, safe_cut
from subword.text.splitting import Splitting

RULES = ["whitespace", "fasttext", "spaces", "bert", "gpt2", "cl100k", "o200k", "llama3", "qwen2"]
PIECES = [*"aB1./'漢\t\r\x85\xa0\u2028\u3000\u0301\0", "'s", "\n", "\n", " ", " ", "word"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=10, max_size=60).map("".join)


def pieces_of(data, size):
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    return [piece for piece, _ in cutting.cut_up(blocks, size, safe_cut, "a.txt")]


@given(TEXTS, st.integers(1, 12))
def test_no_cut_changes_any_rules_words(text, size):
    pieces = [piece.decode() for piece in pieces_of(text.encode(), size)]
    for splitting in map(Splitting, RULES):
        assert [word for piece in pieces for word in splitting.words(piece)] == splitting.words(
            text
        )


def test_text_with_no_safe_cut_is_cut_at_a_line_end_in_the_end(monkeypatch):
    monkeypatch.setattr(cutting, "MAX_UNCUT", 1000)
    pieces = pieces_of("漢字。\n\n".encode() * 1000, 100)
    assert max(map(len, pieces)) < 1200
    assert all(piece.endswith(b"\n") for piece in pieces)


def test_endless_text_with_no_break_is_refused(monkeypatch):
    monkeypatch.setattr(cutting, "MAX_UNBROKEN", 1 << 20)
    with pytest.raises(SubwordError, match="over 1 MB with no break"):
        list(cutting.cut_up(iter(lambda: b"a" * 5000, None), 5000, safe_cut, "a.txt"))


@given(TEXTS, TEXTS, st.integers(4, 30), st.sampled_from(RULES))
def test_parts_have_the_words_and_the_lines_of_the_whole(tmp_path, first, second, size, rule):
    (tmp_path / "a.txt").write_bytes(first.encode("utf-8-sig").replace(b"\0", b""))
    (tmp_path / "b.txt").write_bytes(second.encode().replace(b"\0", b"").replace(b"\n", b"\r\n"))
    corpus, splitting = Corpus(tmp_path), Splitting(rule)
    joined = WordCounts.merge(
        count_words(part, splitting, threads=1) for part in split_into_parts(corpus, size, safe_cut)
    )
    whole = count_words(corpus, splitting, threads=1)
    assert list(joined.to_dict().items()) == list(whole.to_dict().items())
    parts = split_into_parts(corpus, size, line_cut)
    assert [line for part in parts for line in part.texts()] == list(corpus.texts())


def test_large_files_are_cut_and_small_ones_grouped(tmp_path):
    for name, lines in [("a", 250), ("b", 10), ("c", 10), ("d", 90)]:
        (tmp_path / name).write_bytes(b"fig, yams\n" * lines)
    parts = split_into_parts(Corpus(tmp_path), 1000, line_cut)
    assert [[source.size for source in part.sources] for part in parts] == [
        [1000],
        [1000],
        [500, 100, 100],
        [900],
    ]


@pytest.mark.parametrize("fault", [b"caf\xe9", b"{}"])
def test_a_fault_in_a_later_part_has_its_line_in_the_file(tmp_path, fault):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "fig"}\n' * 99 + fault)
    parts = split_into_parts(Corpus(tmp_path / "a.jsonl", field="text"), 100, safe_cut)
    with pytest.raises(SubwordError, match=r"a\.jsonl, line 100,"):
        list(parts[-1].texts())
