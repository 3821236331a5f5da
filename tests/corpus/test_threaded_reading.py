import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError
from subword._util.threads import ordered_map
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus
from subword.corpus.threaded_reading import chunk_readers
from subword.text.cuts import line_cut, line_or_space_cut, safe_cut
from subword.text.splitting import Splitting

PIECES = [*"aB./漢\t\r\u3000\ufeff", "\r\n", "\n", "\n", " ", " ", "word", "x" * 70]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=30, max_size=90).map("".join)


def read_on_threads(corpus, find_cut, size):
    return list(ordered_map(lambda read: read(), chunk_readers(corpus, find_cut, size), 2))


@given(TEXTS, TEXTS, st.integers(4, 16), st.sampled_from([line_cut, line_or_space_cut, safe_cut]))
def test_threads_read_the_text_that_one_reader_does(tmp_path, first, second, size, find_cut):
    (tmp_path / "a.txt").write_bytes(first.encode())
    (tmp_path / "b.txt").write_bytes(second.encode())
    whole, words = Corpus(tmp_path), Splitting("o200k").words
    for corpus in [whole, *split_into_parts(whole, 100, line_cut)]:
        plain, chunks = list(corpus.chunks(find_cut)), read_on_threads(corpus, find_cut, size)
        assert b"".join(c.data for c in chunks) == b"".join(c.data for c in plain)
        assert sum(not c.continues and not c.data.endswith(b"\n") for c in chunks) == sum(
            not c.continues and not c.data.endswith(b"\n") for c in plain
        )
        positions = [chunk.position for chunk in chunks]
        assert positions == sorted(positions)
        assert positions[-1:] == [chunk.position for chunk in plain[-1:]]
        if find_cut is safe_cut:
            found = [[w for c in each for w in words(c.data.decode())] for each in (chunks, plain)]
            assert found[0] == found[1]


def test_the_middle_of_a_file_is_read_only_when_asked_for(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"one two\n" * 100)
    readers = list(chunk_readers(Corpus(path), line_cut, 80))
    path.write_bytes(b"six ten\n" * 100)
    assert [read().data[:3] for read in readers] == [b"one", *[b"six"] * 8, b"one"]


def test_the_first_line_that_is_not_utf8_is_named(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"one two\n" * 84 + b"caf\xe9 ok\n" * 16)
    with pytest.raises(SubwordError, match="line 85, is not UTF-8"):
        read_on_threads(Corpus(path), line_cut, 80)
