"""The formats that hold whole words only: .vec, GloVe and word2vec's binary one."""

import warnings
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

from subword import SubwordWarning, Vectors, Vocab
from subword.errors import FormatError
from subword.formats.vectors import text, word2vec
from tests.support.shared_data import data_path
from tests.support.vector_samples import WORDS, assert_close, sample_vectors

GENSIM = {"vec": {}, "glove": {"no_header": True}, "word2vec": {"binary": True}}


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "file").write_bytes(content)
        vectors = Vectors.load(tmp_path / "file", **options)
        return {word: vectors[word].tolist() for word in vectors}

    return load


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("fasttext/lee_fasttext.vec", "vec"),
        ("fasttext/crime-and-punishment.vec", "vec"),
        ("word2vec/euclidean_vectors.bin", "word2vec"),
    ],
)
def test_other_tools_files_give_gensims_vectors(name, format, monkeypatch):
    for module in (text, word2vec):
        monkeypatch.setattr(module, "BLOCK", 1001)
    path = data_path(f"models/{name}")
    ours, theirs = Vectors.load(path), KeyedVectors.load_word2vec_format(path, **GENSIM[format])
    assert ours.words == theirs.index_to_key
    assert (ours[ours.words] == theirs.vectors).all()


@pytest.mark.parametrize("format", GENSIM)
def test_gensim_reads_an_export_exactly(format, tmp_path):
    vectors = sample_vectors("bpe")
    vectors.export(tmp_path / "file", format=format)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "file", **GENSIM[format])
    assert theirs.index_to_key == WORDS
    assert (theirs.vectors == vectors[WORDS]).all()


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("format", [*GENSIM, "fasttext"])
def test_the_content_shows_the_format_and_the_compression(format, suffix, tmp_path):
    vectors = sample_vectors()
    vectors.export(tmp_path / f"file{suffix}", format=format)
    nameless = (tmp_path / f"file{suffix}").rename(tmp_path / "nameless")
    assert (nameless.read_bytes()[:2] in (b"\x1f\x8b", b"BZ", b"\xfd7", b"(\xb5")) == bool(suffix)
    assert_close(Vectors.load(nameless)[WORDS], vectors[WORDS])


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("50d.txt", "a 1 2\n")
    assert Vectors.load(tmp_path / "glove.zip")["a"].tolist() == [1, 2]
    with zipfile.ZipFile(tmp_path / "glove.zip", "a") as archive:
        archive.writestr("100d.txt", "a 1 2 3\n")
    with pytest.raises(FormatError, match="holds 2 files"):
        Vectors.load(tmp_path / "glove.zip")


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\n# 1 2 \n7 3 4e0 \n",
        b"\xef\xbb\xbf2 2\r\n# 1 2\r\n\r\n7 3 4\r\n\r\n",
        b"\xef\xbb\xbf# 1 2\n7 3 4\n",
        b"#\t1\t2\n7\t3\t4\n",
        b"\n2 2\n#  1  2\n7\t3 4\n",
        b"2 2\r# 1 2 \r7 3 4 \r",
        b"\xef\xbb\xbf# 1 2\r\r7 3 4\r",
        b"# 1 2\n7 3 4",
        b"2 2\n# 1.000 2.000\n7 3.000 4.000",
    ],
)
@pytest.mark.filterwarnings("error")
def test_text_as_people_save_it(content, load):
    assert load(content) == {"#": [1, 2], "7": [3, 4]}


def test_words_may_hold_spaces_of_any_kind(load):
    content = "a 1 2\n. . . 3 4\n\xa0 5 6\nx\u2028y 7 8\n".encode()
    assert load(content) == {"a": [1, 2], ". . .": [3, 4], "\xa0": [5, 6], "x\u2028y": [7, 8]}


@pytest.mark.parametrize(
    ("content", "expected", "message"),
    [
        (b"a 1 2\na 3 4\nb 5 6\n", {"a": [1, 2], "b": [5, 6]}, "repeats words, such as 'a'"),
        (b"caf\xe9 1 2\n", {"caf\\xe9": [1, 2]}, "not UTF-8"),
    ],
)
def test_what_is_doubtful_gets_a_warning(content, expected, message, load):
    with pytest.warns(SubwordWarning, match=message):
        assert load(content) == expected


@pytest.mark.parametrize("line", [b"b 3", b"b 3 4 5", b"b 3 x", b"b 3 nan", b"b 3 1e99", b"b"])
def test_a_line_at_fault_is_named(line, load):
    with pytest.raises(FormatError, match="line 3, is not a word and 2 finite numbers"):
        load(b"3 2\na 1 2\n" + line + b"\nc 1 2\n")


@pytest.mark.parametrize("header", [b"", b"3 3\n"])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("word", "numbers"),
    [("route 66", " 7 8 9"), ("web 2.0", " 0.1875 0.3125 1"), ("b 1", "\t7\t8\t9")],
)
def test_a_word_may_end_in_a_number_unlike_its_values(word, numbers, place, header, load):
    lines = [b"a 1 2 3\n", b"z 4 5 6\n"]
    lines.insert(place, f"{word}{numbers}\n".encode())
    found = load(header + b"".join(lines))
    assert found == {"a": [1, 2, 3], "z": [4, 5, 6], word: list(map(float, numbers.split()))}


@pytest.mark.parametrize(
    "line", [b"b 0.5 0.25 0.125", b"b -1 0.5 0.5", b"b 0 0.5 0.5", b"b\t1 2 3", b"b 1 2c 3 4"]
)
def test_too_many_numbers_do_not_pass_for_a_word(line, load):
    with pytest.raises(FormatError, match="line 2, is not a word and 2"):
        load(b"a 1 2\n" + line + b"\nc 1 2\n")


def test_a_column_too_many_is_not_part_of_every_word(load):
    with pytest.raises(FormatError, match="every line has more"):
        load(b"2 2\na 17 0.5 0.25\nb 18 0.5 0.25\n")


def test_gloves_header_leaves_out_its_unknown_word(load):
    assert load(b"1 2\na 1 2\n<unk> 3 4\n") == {"a": [1, 2], "<unk>": [3, 4]}
    with pytest.raises(FormatError, match="says 1 words"):
        load(b"1 2\na 1 2\n<unk> 3 4\nb 5 6\n")


@pytest.mark.parametrize("word", ["new york", "route 66", "plan b", "big cat", "a b c", "x да"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_word_with_a_space_in_gensims_binary_file_is_refused(word, place, tmp_path):
    words = ["fig", "yam"]
    words.insert(place, word)
    theirs = KeyedVectors(8)
    theirs.add_vectors(words, np.random.default_rng(0).normal(size=(3, 8)))
    theirs.save_word2vec_format(tmp_path / "file", binary=True)
    with pytest.raises(FormatError, match="a word with a space"):
        Vectors.load(tmp_path / "file")


@pytest.mark.parametrize("scale", [1, 1e-25, 1e10])
def test_binary_values_that_look_like_text_are_values(scale, tmp_path):
    matrix = (np.random.default_rng(0).normal(size=(5000, 16)) * scale).astype(np.float32)
    words = list(map(str, range(5000)))
    Vectors(Vocab(words), matrix).export(tmp_path / "file", format="word2vec")
    assert (Vectors.load(tmp_path / "file")[words] == matrix).all()


@pytest.mark.parametrize("header", ["", "4 3\n"])
@pytest.mark.parametrize("layout", ["%.6f", "%.9g", "%.5g", "%.3e"])
@pytest.mark.parametrize("last", [0.123456789, -1.23456789e-5, 12.3456789])
def test_text_cut_inside_a_line_is_refused_or_has_lost_nothing(last, layout, header, load):
    matrix = np.random.default_rng(0).normal(size=(4, 3))
    matrix[-1, -1] = last
    rows = [" ".join([f"w{i}", *(layout % x for x in row)]) for i, row in enumerate(matrix)]
    content = (header + "\n".join(rows) + "\n").encode()
    whole = load(content)
    for end in range(1, len(content)):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = load(content[:end])
        except FormatError:
            continue
        assert found.items() <= whole.items() and b"\n" in content[end - 1 : end + 1]
        assert found == whole or not header


def test_the_header_must_be_true(load):
    with pytest.raises(FormatError, match="says 1 words, but it has more"):
        load(b"1 2\na 1 2\nb 3 4\n")


def test_format_settles_what_the_content_cannot(load):
    assert load(b"1 2\n3 4\n", format="glove") == {"1": [2], "3": [4]}


@pytest.mark.parametrize("format", GENSIM)
@pytest.mark.parametrize("word", ["new york", "a\nb", ""])
def test_a_word_that_the_format_cannot_hold_is_named(word, format, tmp_path):
    vectors = Vectors(Vocab([word]), [[1.0, 2.0]])
    with pytest.raises(FormatError, match="can't hold") as refusal:
        vectors.export(tmp_path / "file", format=format)
    assert repr(word) in str(refusal.value)
    vectors.save(tmp_path / "file")
    assert Vectors.load(tmp_path / "file").words == [word]
