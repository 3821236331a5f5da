import copy
import errno
import multiprocessing
import pickle
import tempfile
from itertools import pairwise
from multiprocessing.reduction import ForkingPickler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword.corpus.reader import Corpus
from subword.errors import FileError
from subword.skipgram import spool
from subword.skipgram.indexing import index_corpus
from subword.text.splitting import Splitting
from tests.reference import skipgram as plain

WORDS = ["a", "bb", "çç"]


class InSmallChunks(Corpus):
    def __init__(self, source, size):
        super().__init__(source)
        self.chunk_size = size

    def chunks(self, find_cut, size=None, promptly=False):
        return super().chunks(find_cut, self.chunk_size)


def sentences_of(indexed):
    return [indexed.ids[start:end].tolist() for start, end in pairwise(indexed.offsets)]


def index(texts, **options):
    return index_corpus(Corpus.from_texts(texts), WORDS, Splitting(), **options)


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(spool, "MAX_IN_MEMORY", 16)


@given(
    st.lists(st.lists(st.sampled_from([*WORDS, "rare"]), max_size=12), max_size=8),
    st.sampled_from(["", "\n"]),
    st.integers(4, 60),
    st.integers(1, 3),
)
def test_any_chunking_gives_the_plain_sentences(tmp_path, on_disk, lines, end, size, threads):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(map(" ".join, lines)) + end, encoding="utf-8")
    corpus = InSmallChunks([path, path], size)
    indexed = index_corpus(corpus, WORDS, Splitting(), threads=threads, first_id=1)
    assert sentences_of(indexed) == [ids for ids in plain.to_ids(lines, ["", *WORDS]) if ids] * 2


def test_each_text_ends_a_sentence():
    assert sentences_of(index(["a bb", "rare", "çç\na"])) == [[0, 1], [2], [0]]


@pytest.mark.parametrize(
    ("start", "stop", "ids", "offsets"),
    [
        (0, 99, [0, 1, 2, 2, 1, 0], [0, 3, 5, 6]),
        (1, 4, [1, 2, 2], [0, 2, 3]),
        (3, 5, [2, 1], [0, 2]),
    ],
)
def test_a_stretch_has_its_own_offsets(on_disk, start, stop, ids, offsets):
    read = index(["a bb çç", "çç bb", "a"]).read(start, stop)
    assert [part.tolist() for part in read] == [ids, offsets]


def test_a_large_corpus_leaves_no_file_and_survives_pickling(tmp_path, monkeypatch, on_disk):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    indexed = index(["a bb çç"] * 100)
    assert not list(tmp_path.iterdir())
    saved, twin = pickle.dumps(indexed), copy.deepcopy(indexed)
    del indexed
    assert sentences_of(pickle.loads(saved)) == sentences_of(twin) == [[0, 1, 2]] * 100


def test_a_spawned_worker_is_given_the_file_and_not_a_copy(on_disk):
    indexed = index(["a bb çç"] * 5000)
    message = ForkingPickler.dumps(indexed)
    assert len(message) < 2000
    assert sentences_of(pickle.loads(message)) == sentences_of(indexed)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        ids, _ = pool.apply(indexed.read, (14_997, 15_000))
    assert ids.tolist() == [0, 1, 2]


def test_a_full_temporary_folder_is_named(monkeypatch, on_disk):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(FileError, match="TMPDIR: no space left"):
        index(["a bb çç"] * 100)
