"""fastText's supervised models give fastText's own results."""

import gzip
import pickle
import struct

import numpy as np
import pytest

from subword import Classifier, Vectors
from subword.errors import FormatError
from tests.support.labelled_text import columns, examples, write_fasttext, write_lines
from tests.support.shared_data import LANGUAGES, data_path, sample_lines, tricky_texts

fasttext = pytest.importorskip("fasttext")

TEXTS = [text for text, _ in examples(30, seed=1)]
TEXTS += ["", "  ", "fig </s> cod", "__label__1 __label__x fig", "a b\0c\x1fd", "unseen"]


def check_same(ours, theirs, texts, k=-1, threshold=0.0):
    found = ours.predict_batch(texts, k, threshold)
    for text, labels in zip(texts, found, strict=True):
        pairs = theirs.f.predict(text + "\n", k, threshold, "strict")
        expected = {label.removeprefix("__label__"): min(1, chance) for chance, label in pairs}
        assert dict(labels) == pytest.approx(expected, abs=1e-4)
        assert all(chance <= 1 for _, chance in labels)


def check_vectors(vectors, theirs, texts):
    for text in texts:
        expected = theirs.get_sentence_vector(text)
        assert vectors.sentence_vector(text) == pytest.approx(expected, abs=1e-5)
    words = [word for text in texts for word in text.split()[:3] if not {"\0", "_"} & set(word)]
    expected = np.array([theirs.get_word_vector(word) for word in words])
    assert vectors[words] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("loss", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("kept", "order", "max_n"), [(None, 1, 0), (None, 3, 4), (12, 2, 3), (0, 2, 0)]
)
def test_every_loss_and_layout(loss, kept, order, max_n, tmp_path, monkeypatch):
    path = write_fasttext(tmp_path / "m", loss=loss, kept=kept, order=order, max_n=max_n, labels=9)
    ours, theirs = Classifier.load(path), fasttext.load_model(str(path))
    assert ours.labels == [label.removeprefix("__label__") for label in theirs.labels]
    check_same(ours, theirs, TEXTS)
    check_same(ours, theirs, TEXTS, threshold=0.2)
    monkeypatch.setattr("subword.classify.fasttext._MOST_UNPACKED", 0)
    ours.save(tmp_path / "ours")
    (tmp_path / "m.gz").write_bytes(gzip.compress(path.read_bytes()))
    for other in Classifier.load(tmp_path / "ours"), Classifier.load(tmp_path / "m.gz"):
        check_same(pickle.loads(pickle.dumps(other)), theirs, TEXTS)


@pytest.mark.parametrize(("kept", "order", "max_n"), [(12, 2, 3), (12, 2, 0), (0, 2, 3), (0, 1, 0)])
def test_the_vectors_of_an_ftz(kept, order, max_n, tmp_path):
    path = write_fasttext(tmp_path / "m", kept=kept, order=order, max_n=max_n)
    vectors, theirs = Vectors.load(path), fasttext.load_model(str(path))
    vectors.save(tmp_path / "ours")
    for each in vectors, Vectors.load(tmp_path / "ours"), vectors.shrink():
        check_vectors(each, theirs, TEXTS)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    text = str(write_lines(folder / "train.txt", examples(300)))
    # With under ten threads, fastText leaves a part of its matrix unset.
    settings = {"dim": 5, "lr": 1.0, "wordNgrams": 2, "bucket": 400, "thread": 11, "verbose": 0}
    model = fasttext.train_supervised(text, **settings)
    model.save_model(str(folder / "m.bin"))
    model.quantize(cutoff=256, qnorm=True)
    model.save_model(str(folder / "m.ftz"))
    return folder


@pytest.mark.parametrize("name", ["m.bin", "m.ftz"])
def test_a_model_that_fasttext_trained(trained, name, tmp_path):
    ours, theirs = Classifier.load(trained / name), fasttext.load_model(str(trained / name))
    check_same(ours, theirs, TEXTS)
    test = write_lines(tmp_path / "test.txt", examples(100, seed=2, noise=0.3))
    score = ours.evaluate(test, 2)
    assert (score.examples, score.precision, score.recall) == pytest.approx(
        theirs.test(str(test), 2)
    )
    assert ours.explain("the very old trout")[0][0] == "trout"


def test_quantising_fasttexts_model(trained, tmp_path):
    whole, test = Classifier.load(trained / "m.bin"), columns(examples(100, seed=2))
    assert dict(whole.quantize().predict("a cod", -1)) == pytest.approx(
        dict(whole.predict("a cod", -1)), abs=0.01
    )
    whole.quantize(megabytes=0.006).save(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size <= 6000
    assert Classifier.load(tmp_path / "small").evaluate(**test).precision > 0.95


def test_the_language_identifier():
    path = data_path("models/fasttext/lid.176.ftz")
    ours, theirs = Classifier.load(path), fasttext.load_model(str(path))
    texts = [
        line for language in LANGUAGES[:2] + LANGUAGES[3:6] for line in sample_lines(language, 20)
    ]
    texts += [text.replace("\n", " ") for text in tricky_texts()]
    check_same(ours, theirs, texts, k=3)
    check_vectors(Vectors.load(path), theirs, texts[::5])
    assert len(ours.labels) == 176 and len(ours.predict("Bonjour le monde", -1)) == 63
    assert ours.predict("Bonjour\nle monde") == [("fr", pytest.approx(0.950145, abs=1e-6))]
    assert ours.explain("hello, c'est très très bien", label="fr")[0][0] == "très"


def test_a_published_version_11_model():
    path = data_path("models/fasttext/pang_lee_polarity_fasttext.bin")
    check_same(Classifier.load(path), fasttext.load_model(str(path)), TEXTS)


@pytest.mark.parametrize("kept", [None, 12])
def test_a_file_cut_anywhere_is_refused(kept, tmp_path):
    whole = write_fasttext(tmp_path / "m", kept=kept, dim=1).read_bytes()
    for size in [*range(0, len(whole), 29), len(whole) - 1]:
        (tmp_path / "m").write_bytes(whole[:size])
        with pytest.raises(FormatError, match="cut short"):
            Classifier.load(tmp_path / "m")


def test_weights_that_are_not_finite(tmp_path):
    data = bytearray(write_fasttext(tmp_path / "m").read_bytes())
    struct.pack_into("<f", data, data.index(struct.pack("<2q", 48, 5)) + 16, float("nan"))
    (tmp_path / "m").write_bytes(data)
    damaged = Classifier.load(tmp_path / "m")
    for use in lambda: damaged.predict("a"), lambda: damaged.predict_batch(["a"]), damaged.quantize:
        with pytest.raises(FormatError, match="not finite"):
            use()


def test_word_vectors_are_not_a_classifier():
    with pytest.raises(FormatError, match="not a classifier"):
        Classifier.load(data_path("models/fasttext/toy-model.bin"))
