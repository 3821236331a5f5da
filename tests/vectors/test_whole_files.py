"""A part of a file never passes for the whole, a file's end is where its header says, and a file
in use can be replaced."""

import errno
import gzip
import os
import pickle
import sys
from pathlib import Path

import pytest

from subword import Vectors
from subword.errors import FormatError, MissingFileError
from subword.formats import binary
from subword.formats.vectors import text
from tests.support.vector_samples import WORDS, assert_close, sample_vectors

FIXTURES = Path(__file__).parents[1] / "fixtures"
FORMATS = ["subword", "fasttext", "vec", "glove", "word2vec"]


def write(vectors, path, format):
    if format == "subword":
        vectors.save(path)
    else:
        vectors.export(path, format=format)
    return path.read_bytes()


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst", ".xz", ".bz2"])
@pytest.mark.parametrize("format", FORMATS)
def test_a_file_cut_anywhere_is_refused_or_has_lost_nothing(format, suffix, tmp_path):
    vectors, path = sample_vectors("words", dim=2), tmp_path / f"file{suffix}"
    data = write(vectors, path, format)
    if format == "subword":
        with binary.packing(path) as file:
            file.write(data)
        data = path.read_bytes()
    for end in [*range(0, len(data), 7), *range(len(data) - 12, len(data))]:
        path.write_bytes(data[:end])
        try:
            found = Vectors.load(path)
        except FormatError:
            continue
        assert not suffix and (found[found.words] == vectors[found.words]).all()
        assert found.words == WORDS or (format == "glove" and b"\n" in data[end - 1 : end + 1])


@pytest.mark.parametrize("filler", [b"\0", b"\n", b"a 1 2 3 4 5 6\n"])
@pytest.mark.parametrize("format", ["subword", "fasttext", "vec", "word2vec"])
def test_unpacking_stops_at_the_size_that_the_header_implies(format, filler, monkeypatch, tmp_path):
    monkeypatch.setattr(text, "BLOCK", 4096)
    data = write(sample_vectors("words"), tmp_path / "file", format)
    # Only a reader that goes on to the end comes upon the cut.
    endless = gzip.compress(data + filler * (12_000_000 // len(filler)), 1)[:-9]
    (tmp_path / "file").write_bytes(endless)
    with pytest.raises(FormatError, match=r"inconsistent|too long"):
        Vectors.load(tmp_path / "file")


@pytest.mark.skipif(sys.platform != "linux", reason="finds the mapped files in /proc")
@pytest.mark.parametrize("format", ["subword", "fasttext"])
def test_a_mapped_file_is_replaced_where_the_system_locks_it(format, monkeypatch, tmp_path):
    def as_on_windows(move):
        def locked(self, target):
            maps = Path("/proc/self/maps").read_text()
            if any(f"{os.fspath(name)}\n" in maps for name in (self, target)):
                raise PermissionError(errno.EACCES, "Access is denied")
            return move(self, target)

        return locked

    monkeypatch.setattr(binary, "SMALL_FILE", 0)
    for name in ("replace", "rename"):
        monkeypatch.setattr(Path, name, as_on_windows(getattr(Path, name)))
    vectors, path = sample_vectors(), tmp_path / "file"
    write(vectors, path, format)
    mapped = Vectors.load(path)
    write(mapped, path, format)
    again = Vectors.load(path)
    write(again.shrink(words=3), path, format)
    assert Vectors.load(path).words == WORDS[:3]
    for each in (mapped, again, pickle.loads(pickle.dumps(again))):
        assert_close(each[WORDS], vectors[WORDS])


def test_version_1_keeps_its_vector_of_a_phrase(tmp_path):
    old = Vectors.load(FIXTURES / "vectors-v1.safetensors")
    words = old.words[:2]
    sizes = old.tokenizer.encode_batch(words).lengths
    old.shrink().save(tmp_path / "again")
    for each in (old, Vectors.load(tmp_path / "again")):
        total = sizes @ old[words] / sizes.sum() if old.combine == "mean" else old[words].sum(0)
        assert_close(each[" ".join(words)], total)


def test_a_url_is_named_without_its_secrets():
    with pytest.raises(MissingFileError, match=r"read http://127.0.0.1/m.vec: .* download it"):
        Vectors.load("http://me:secret@127.0.0.1/m.vec?key=secret")
