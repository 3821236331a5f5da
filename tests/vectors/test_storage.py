import gzip
import json
import pickle
import random
import struct
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

from subword import SubwordError, Vectors
from subword.errors import FormatError
from subword.formats import binary
from subword.formats.vectors import detect
from tests.support.vector_samples import KINDS, UNSEEN, WORDS, assert_close, sample_vectors

FIXTURE = Path(__file__).parents[1] / "fixtures" / "vectors-v1.safetensors"


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_file_gives_everything_back(kind, half, tmp_path):
    vectors = sample_vectors(kind, combine="sum")
    vectors = vectors.shrink(half=True) if half else vectors
    vectors.save(tmp_path / "any.suffix")
    loaded = Vectors.load(tmp_path / "any.suffix")
    assert (loaded[WORDS + UNSEEN] == vectors[WORDS + UNSEEN]).all()
    assert (loaded.vocab, loaded.settings) == (vectors.vocab, vectors.settings)
    assert np.array_equal(loaded.parts.output, vectors.parts.output)
    assert [path.name for path in tmp_path.iterdir()] == ["any.suffix"]


def test_the_file_is_one_that_safetensors_reads_and_writes(tmp_path):
    vectors = sample_vectors("hashed-shared")
    vectors.save(tmp_path / "ours")
    arrays = safetensors.numpy.load_file(tmp_path / "ours")
    assert (arrays["matrix"] == vectors.parts.table.matrix).all()
    with safetensors.safe_open(tmp_path / "ours", "np") as file:
        assert file.metadata() == {"format": "subword-vectors", "version": "2"}
        safetensors.numpy.save_file(arrays, tmp_path / "theirs", file.metadata())
    assert (Vectors.load(tmp_path / "theirs")[WORDS] == vectors[WORDS]).all()


def test_the_first_version_of_the_format_still_opens():
    vectors = Vectors.load(FIXTURE)
    assert vectors.words == WORDS
    assert_close(vectors["marketeers"], [0.353475, -0.156512, 0.211154])


@pytest.mark.parametrize("name", ["model", "model.bin", "model.bin.gz"])
def test_a_large_file_is_mapped_and_not_read(name, tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "SMALL_FILE", 10_000)
    monkeypatch.setattr(detect, "_HEAD", 10_000)
    vectors, path = sample_vectors("hashed-dense", dim=300), tmp_path / name
    vectors.save(path) if name == "model" else vectors.export(path, format="fasttext")
    tracemalloc.start()
    try:
        loaded = Vectors.load(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (
        peak < vectors.parts.table.matrix.nbytes / 2
        and not loaded.parts.table.matrix.flags.writeable
    )
    # Saving over the mapped file must harm neither.
    loaded.save(path)
    for twin in (loaded, Vectors.load(path), pickle.loads(pickle.dumps(loaded))):
        assert_close(twin[WORDS + UNSEEN], vectors[WORDS + UNSEEN])


def rewritten(tmp_path, *, metadata=None, document=None, **changes):
    path = tmp_path / "model"
    sample_vectors("hashed-shared").save(path)
    arrays = safetensors.numpy.load_file(path)
    record = json.loads(arrays["document"].tobytes()) | (document or {})
    arrays["document"] = np.frombuffer(json.dumps(record).encode(), np.uint8)
    arrays |= {name: change(arrays[name]) for name, change in changes.items()}
    header = {"format": "subword-vectors", "version": "2"} | (metadata or {})
    safetensors.numpy.save_file(arrays, path, header)
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metadata": {"version": "3"}}, "version 3, newer"),
        ({"metadata": {"version": "x"}}, "inconsistent"),
        ({"metadata": {"format": "pt"}}, "not a subword-vectors file"),
        ({"matrix": lambda matrix: matrix[:3]}, "inconsistent: row_index"),
        ({"row_ids": lambda ids: ids + 10**6}, "inconsistent: row_ids"),
        ({"output": lambda output: output[:2]}, "inconsistent: output"),
        ({"document": {"combine": 3}}, "inconsistent: combine"),
        ({"document": {"line_rules": {"word_ngrams": 2, "buckets": 3, "labels": []}}}, "buckets"),
        ({"document": {"tokenizer": None}}, "inconsistent"),
        ({"document": {"raw_words": {"a": "zz"}}}, "inconsistent"),
    ],
)
def test_a_file_at_fault_is_refused_with_the_reason(change, message, tmp_path):
    with pytest.raises(FormatError, match=message):
        Vectors.load(rewritten(tmp_path, **change))


def written(format, tmp_path):
    path, vectors = (
        tmp_path / "model",
        sample_vectors("words" if format == "fasttext" else "hashed"),
    )
    vectors.save(path) if format == "subword" else vectors.export(path, format=format)
    return path


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("format", ["subword", "fasttext", "vec", "word2vec"])
def test_a_file_cut_anywhere_is_refused(format, compress, tmp_path):
    path = written(format, tmp_path)
    whole = compress(path.read_bytes().rstrip(b" \n" if compress is bytes else b""))
    for length in [*range(0, len(whole), 1 + len(whole) // 150), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(FormatError):
            Vectors.load(path)


@pytest.mark.parametrize("format", ["subword", "fasttext", "vec", "glove", "word2vec"])
def test_a_damaged_file_works_or_raises_our_error(format, tmp_path):
    path, chance = written(format, tmp_path), random.Random(0)
    whole, refused = path.read_bytes(), 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.choice(b"\0\xff\x7f9- \n")
        path.write_bytes(damaged)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                assert np.isfinite(Vectors.load(path)[WORDS + UNSEEN]).all()
            except SubwordError:
                refused += 1
    assert refused


def test_huge_claims_allocate_nothing(tmp_path):
    entry = {"dtype": "F32", "shape": [10**9, 100], "data_offsets": [0, 4 * 10**11]}
    metadata = {"format": "subword-vectors", "version": "1"}
    header = json.dumps({"__metadata__": metadata, "matrix": entry}).encode()
    fasttext = bytearray(written("fasttext", tmp_path).read_bytes())
    struct.pack_into("<2i", fasttext, 64, 2**25, 2**25)
    for content in (
        struct.pack("<Q", len(header)) + header,
        b"999999999999 3\na 1 2 3\n",
        b"999999999999 3\na " + struct.pack("<3f", 1, 2, 3),
        b"1 999999999999\na 1\n",
        fasttext,
    ):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(FormatError, match=r"cut short|inconsistent"):
            Vectors.load(tmp_path / "model")


def test_other_files_are_refused(tmp_path):
    sample_vectors().tokenizer.save(tmp_path / "tokenizer.json")
    with pytest.raises(FormatError, match="not a file of word vectors"):
        Vectors.load(tmp_path / "tokenizer.json")
    with pytest.raises(FileNotFoundError, match="absent"):
        Vectors.load(tmp_path / "absent")
    with pytest.raises(OSError, match="folder"):
        Vectors.load(tmp_path)
