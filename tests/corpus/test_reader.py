import io
import os
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import BPE, SubwordError
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus, as_corpus
from subword.text.cuts import line_cut, line_or_space_cut, safe_cut
from tests.reference.reading import lines_of, read_plain

TEXTS = st.text("ab é한😀\n\r\ufeff\u2028\x0b", max_size=40)


def write(path, data):
    path.write_bytes(data)
    return path


@given(TEXTS, st.sampled_from(["utf-8", "utf-16-le", "gb18030"]), st.integers(1, 20), st.booleans())
def test_chunks_of_any_size_join_to_the_plain_reading(tmp_path, text, encoding, size, whole_lines):
    data = (text * 3).encode(encoding)
    corpus = Corpus(write(tmp_path / "a.txt", data), encoding=encoding)
    chunks = list(corpus.chunks(line_cut if whole_lines else safe_cut, size))
    expected = read_plain(data, encoding)
    if "\n" not in expected:
        expected = expected.replace("\r", "\n")
    assert "".join(chunk.data.decode() for chunk in chunks) == expected
    assert list(corpus.texts()) == lines_of(expected)
    for chunk in chunks:
        assert chunk.text_ends.tolist() == [len(chunk.data)]
        assert chunk.continues == (chunk is not chunks[-1] and not chunk.data.endswith(b"\n"))
        assert not (whole_lines and chunk.continues)


@given(st.lists(TEXTS, max_size=8), st.integers(1, 30))
def test_texts_in_memory_stay_separate_and_unchanged(texts, size):
    found, begun = [], b""
    for chunk in Corpus.from_texts(iter(texts)).chunks(safe_cut, size):
        parts = [chunk.data[start:end] for start, end in pairwise([0, *chunk.text_ends])]
        parts[0] = begun + parts[0]
        begun = parts.pop() if chunk.record_continues else b""
        found += [part.decode() for part in parts]
    assert found == texts


def test_a_record_longer_than_a_chunk_is_one_text():
    texts = ["a", "fig yam\n" * 300_000, "b"]
    assert list(Corpus.from_texts(texts).texts()) == texts


def test_chunks_never_span_files_and_positions_reach_the_size(tmp_path):
    corpus = Corpus([write(tmp_path / "b", b"fig"), write(tmp_path / "a", b"yam\n")])
    assert [(c.data, c.position) for c in corpus.chunks(safe_cut)] == [(b"fig", 3), (b"yam\n", 7)]
    assert corpus.size == 7


@pytest.mark.parametrize("unit", ["fig yam ", "漢字。\n", " indented line \n", "para graph\n\n"])
def test_chunks_stay_small_whatever_the_lines(tmp_path, unit):
    path = write(tmp_path / "a.txt", unit.encode() * 20_000)
    assert max(len(chunk.data) for chunk in Corpus(path).chunks(safe_cut, 5000)) < 5100


def test_a_lone_surrogate_is_refused_with_its_position():
    with pytest.raises(SubwordError, match=r"texts\[1\].*position 2"):
        list(Corpus.from_texts(["ok", "ab\ud83d cd"]).chunks(safe_cut))


@pytest.mark.parametrize("texts", ["one string", 7, [b"bytes"], [None], [{"text": "a"}], [[1]]])
def test_texts_of_the_wrong_type(texts):
    with pytest.raises(TypeError):
        list(Corpus.from_texts(texts).chunks(safe_cut))


def test_an_iterator_is_not_silently_empty_the_second_time():
    corpus = Corpus.from_texts(iter(["fig"]))
    list(corpus.chunks(safe_cut))
    with pytest.raises(SubwordError, match="read already"):
        corpus.chunks(safe_cut)


def test_standard_input_can_be_made_rereadable(monkeypatch):
    line = "fig yam " * 300_000
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"a\r\n{line}\nb".encode())))
    with Corpus("-").rereadable() as corpus:
        assert list(corpus.texts()) == list(corpus.texts()) == ["a", line, "b"]
        assert corpus.size == len(line) + 5


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_line_from_a_pipe_is_passed_on_before_the_next_comes(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    answered = threading.Event()

    def converse():
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.write(b"a\n")
            pipe.write(b"answered\n" if answered.wait(20) else b"ignored\n")

    threading.Thread(target=converse).start()
    chunks = Corpus(tmp_path / "pipe").chunks(line_or_space_cut, promptly=True)
    assert next(chunks).data == b"a\n"
    answered.set()
    assert [chunk.data for chunk in chunks] == [b"answered\n"]


def test_a_corpus_keeps_its_own_settings(tmp_path):
    corpus = Corpus(write(tmp_path / "a.txt", b"fig"), encoding="latin-1")
    assert as_corpus(corpus) is corpus
    with pytest.raises(SubwordError, match="its own encoding"):
        as_corpus(corpus, encoding="cp949")


def test_a_local_file_does_not_import_fsspec(tmp_path):
    program = (
        "import sys; from subword.corpus.reader import Corpus;"
        "print(list(Corpus(sys.argv[1]).texts()), 'fsspec' in sys.modules)"
    )
    command = [sys.executable, "-c", program, write(tmp_path / "a.txt", b"fig")]
    assert subprocess.check_output(command, text=True) == "['fig'] False\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_that_end_in_cr_alone(tmp_path, encoding):
    path = write(tmp_path / "a.txt", ("fig yam\r\rkiwi\r" * 9).encode(encoding))
    corpus, lines = Corpus(path, encoding=encoding), ["fig yam", "", "kiwi"] * 9
    assert list(corpus.texts()) == lines
    assert [
        line for part in split_into_parts(corpus, 20, safe_cut) for line in part.texts()
    ] == lines


def test_a_stray_cr_is_data_in_every_part(tmp_path):
    corpus = Corpus(write(tmp_path / "a.txt", b"fig\ryam " * 9 + b"\n"))
    parts = split_into_parts(corpus, 20, safe_cut)
    assert len(parts) > 1
    assert (
        b"".join(c.data for part in parts for c in part.chunks(safe_cut))
        == b"fig\ryam " * 9 + b"\n"
    )


@pytest.mark.parametrize("batch", [list, tuple, np.array, iter])
def test_batches_train_as_their_texts_do(batch):
    texts = ["tall taller", "fast", "faster fast"]
    batched = BPE.train_from_iterator([batch(texts[:2]), batch([]), batch(texts[2:])])
    assert batched.merges == BPE.train_from_iterator(texts).merges
    with Corpus.from_texts([batch(texts)]).rereadable() as corpus:
        assert list(corpus.texts()) == list(corpus.texts()) == texts


def test_a_file_that_is_shorter_than_its_stated_size(tmp_path):
    corpus = Corpus(write(tmp_path / "a.txt", b"fig\nyam\n"))
    write(tmp_path / "a.txt", b"fig\n")
    with pytest.raises(SubwordError, match="after 4 of its 8 bytes"):
        list(corpus.texts())
