"""fastText's .bin in both directions, with fastText and gensim as the oracles."""

import pickle
import struct

import fasttext
import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors

from subword import CharNGram, SubwordWarning, Vectors, Vocab
from subword.errors import FormatError, InputError
from subword.formats.vectors.fasttext import ngram_buckets, read_bin
from tests.support.shared_data import data_path
from tests.support.vector_samples import COUNTS, UNSEEN, WORDS, assert_close, sample_vectors


def model_path(name):
    return str(data_path(f"models/fasttext/{name}.bin"))


def by_fasttext(path, words):
    model = fasttext.load_model(str(path))
    return np.array([model.get_word_vector(word) for word in words])


@pytest.mark.parametrize(
    "name", ["lee_fasttext_new", "crime-and-punishment", "toy-model", "pang_lee_polarity_fasttext"]
)
@pytest.mark.filterwarnings("ignore:.*not UTF-8")
def test_vectors_are_fasttexts(name):
    ours, theirs = Vectors.load(model_path(name)), fasttext.load_model(model_path(name))
    words, counts = theirs.get_words(include_freq=True, on_unicode_error="backslashreplace")
    assert (ours.words, ours.vocab.counts.tolist()) == (words, counts.tolist())
    words = [word for word in words if "\\" not in word] + UNSEEN + ["</s>"]
    assert_close(ours[words], [theirs.get_word_vector(word) for word in words])


def test_sentence_vectors_and_neighbours_are_fasttexts():
    path = model_path("lee_fasttext_new")
    ours, theirs = Vectors.load(path), fasttext.load_model(path)
    text = "the  prime minsiter\tsaid"
    assert_close(ours.sentence_vector(text), theirs.get_sentence_vector(text))
    expected = [word for _, word in theirs.get_nearest_neighbors("goverment")]
    assert [word for word, _ in ours.most_similar("goverment")] == expected


@pytest.mark.parametrize("name", ["lee_fasttext", "non_ascii_fasttext"])
def test_the_oldest_layout_gives_gensims_vectors(name):
    ours, theirs = Vectors.load(model_path(name)), load_facebook_vectors(model_path(name))
    assert ours.words == theirs.index_to_key
    words = [word for word in ours.words if word != "</s>"] + UNSEEN
    assert_close(ours[words], theirs[words])


def test_words_that_are_not_utf8_keep_their_bytes_and_their_vectors(tmp_path):
    with pytest.warns(SubwordWarning, match="not UTF-8"):
        ours = Vectors.load(model_path("cp852_fasttext"))
    ours.shrink().save(tmp_path / "ours")
    Vectors.load(tmp_path / "ours").export(tmp_path / "again.bin", format="fasttext")
    spellings = read_bin(model_path("cp852_fasttext")).dictionary.words
    assert read_bin(tmp_path / "again.bin").dictionary.words == spellings
    assert "kter\\xec" in ours
    assert_close(ours[ours.words], by_fasttext(tmp_path / "again.bin", spellings))


@pytest.mark.parametrize("min_n", [1, 3])
def test_buckets_of_bytes_are_the_tokenizers(min_n):
    tokenizer = CharNGram(Vocab([]), min_n=min_n, max_n=5, buckets=2_000_000)
    for word in WORDS:
        assert ngram_buckets(word.encode(), min_n, 5, 2_000_000) == tokenizer.encode(word)


def test_a_model_is_written_back_byte_for_byte(tmp_path):
    path = data_path("models/fasttext/crime-and-punishment.bin")
    Vectors.load(path).export(tmp_path / "again.bin", format="fasttext")
    assert (tmp_path / "again.bin").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("kind", ["words", "hashed", "hashed-dense", "hashed-shared"])
def test_fasttext_gensim_and_we_open_an_export(kind, tmp_path):
    vectors, path, words = sample_vectors(kind), tmp_path / "model.bin", WORDS + UNSEEN
    vectors.export(path, format="fasttext")
    assert_close(by_fasttext(path, words), vectors[words])
    assert_close(Vectors.load(path)[words], vectors[words])
    assert [Vectors.load(path).coverage(w) for w in words] == list(map(vectors.coverage, words))
    model = load_facebook_model(str(path))
    # Without n-grams, gensim has no vector for an unseen word.
    words = WORDS if kind == "words" else words
    assert_close(model.wv[words], vectors[words])
    assert_close(model.syn1neg, vectors.parts.output)
    assert (model.window, model.sg) == (3, 0)


def test_words_that_the_tokenizer_never_saw_are_exported_exactly(tmp_path):
    tokenizer = CharNGram.train_from_counts({"zebra": 9, "a": 2}, buckets=50)
    matrix = np.random.default_rng(0).normal(size=(tokenizer.num_ids, 4))
    vectors = Vectors(Vocab.from_counts(COUNTS), matrix, tokenizer=tokenizer)
    vectors.export(tmp_path / "model.bin", format="fasttext")
    assert_close(by_fasttext(tmp_path / "model.bin", WORDS + UNSEEN), vectors[WORDS + UNSEEN])


def test_a_phrase_is_hashed_as_one_word(tmp_path):
    vectors, phrases = sample_vectors("hashed-dense"), ["new york", " a", "café\tau lait", " ", ""]
    vectors.export(tmp_path / "model.bin", format="fasttext")
    expected = by_fasttext(tmp_path / "model.bin", phrases)
    Vectors.load(tmp_path / "model.bin").save(tmp_path / "ours")
    for each in (vectors, Vectors.load(tmp_path / "model.bin"), Vectors.load(tmp_path / "ours")):
        assert_close(each[phrases], expected)
    assert {name for name, _ in vectors.explain("market a")} >= {"<ma", "ket"}


def supervised_model(path, order, max_n):
    """Random rows in fastText's layout. One label lacks the usual prefix."""
    words, labels, buckets = [*WORDS, "</s>"], ["__label__x", "#y"], 97 * bool(order > 1 or max_n)
    arguments = (4, 5, 5, 1, 5, order, 3, 3, buckets, 2 * bool(max_n), max_n, 100, 1e-4)
    sizes = (len(words) + 2, len(words), 2, 99, -1)
    data = struct.pack("<14id3i2q", 793712314, 12, *arguments, *sizes)
    for entry in words + labels:
        data += entry.encode() + struct.pack("<xqb", 5, entry in labels)
    for rows in (len(words) + buckets, 2):
        values = np.random.default_rng(0).normal(size=(rows, 4)).astype("<f4")
        data += struct.pack("<x2q", rows, 4) + values.tobytes()
    path.write_bytes(data)
    return str(path)


@pytest.mark.parametrize(("order", "max_n"), [(1, 0), (2, 0), (1, 4), (3, 4)])
def test_a_supervised_models_sentence_vectors_are_fasttexts(order, max_n, tmp_path):
    path = supervised_model(tmp_path / "model.bin", order, max_n)
    texts = ["", "a", "a  café\tдама market", "__label__x a #y __label__z да", "a </s> market"]
    expected = list(map(fasttext.load_model(path).get_sentence_vector, texts))
    ours = Vectors.load(path)
    ours.shrink().save(tmp_path / "ours")
    for each in (ours, Vectors.load(tmp_path / "ours"), pickle.loads(pickle.dumps(ours))):
        assert_close(list(map(each.sentence_vector, texts)), expected)
    assert_close(list(map(ours.shrink(half=True).sentence_vector, texts)), expected, 1e-2)
    with pytest.raises(InputError, match="one line at a time"):
        ours.sentence_vector("a\nmarket")
    with pytest.raises(FormatError, match="supervised"):
        ours.export(tmp_path / "again.bin", format="fasttext")


def test_a_dictionary_is_read_across_blocks(monkeypatch, tmp_path):
    vectors = sample_vectors()
    vectors.export(tmp_path / "model.bin", format="fasttext")
    for size in range(64, 200, 7):
        monkeypatch.setattr("subword.formats.vectors.fasttext._BLOCK", size)
        assert_close(Vectors.load(tmp_path / "model.bin")[WORDS], vectors[WORDS])


def test_a_known_word_may_hold_a_space(tmp_path):
    sample_vectors().export(tmp_path / "model.bin", format="fasttext")
    data = (tmp_path / "model.bin").read_bytes()
    (tmp_path / "model.bin").write_bytes(data.replace(b"pioneers", b"new york"))
    expected = by_fasttext(tmp_path / "model.bin", ["new york"])
    assert_close(Vectors.load(tmp_path / "model.bin")[["new york"]], expected)


def test_an_approximate_export_of_sums_differs_in_length_only(tmp_path):
    vectors = sample_vectors(combine="sum")
    vectors.export(tmp_path / "model.bin", format="fasttext", approximate=True)
    counts = vectors.tokenizer.encode_batch(WORDS).lengths[:, None]
    assert_close(by_fasttext(tmp_path / "model.bin", WORDS) * counts, vectors[WORDS])


@pytest.mark.parametrize(
    ("options", "cause"), [({"lowercase": True}, "lowercase"), ({"combine": "sum"}, "sums")]
)
def test_an_export_that_would_give_other_vectors_is_refused(options, cause, tmp_path):
    with pytest.raises(FormatError, match=cause):
        sample_vectors(**options).export(tmp_path / "model.bin", format="fasttext")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "name"), [("bpe", "BPE"), ("wordpiece", "WordPiece"), ("exact", "exact n-gram")]
)
def test_what_the_format_cannot_hold_is_refused_by_name(kind, name, tmp_path):
    with pytest.raises(FormatError, match=name):
        sample_vectors(kind).export(tmp_path / "model.bin", format="fasttext")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (4, 13, "version 13, newer"),
        (8, -1, "inconsistent"),
        (40, 7, "inconsistent"),
        (68, 3, "3 words"),
    ],
)
def test_a_header_at_fault_is_refused(offset, value, message, tmp_path):
    sample_vectors().export(tmp_path / "model.bin", format="fasttext")
    data = bytearray((tmp_path / "model.bin").read_bytes())
    struct.pack_into("<i", data, offset, value)
    (tmp_path / "model.bin").write_bytes(data)
    with pytest.raises(FormatError, match=message):
        Vectors.load(tmp_path / "model.bin")
