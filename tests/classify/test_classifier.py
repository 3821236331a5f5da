"""Training our own classifier, and using it."""

import json
import math
import pickle
import random
import tracemalloc
import unicodedata
from pathlib import Path

import pytest
from safetensors import safe_open

from subword import Classifier, SubwordError, Vectors, train_classifier
from subword.errors import FormatError
from tests.support.labelled_text import FILLERS, columns, examples
from tests.support.shared_data import data_path

FIXTURES = Path(__file__).parents[1] / "fixtures"
MANY = {f"l{n}": [f"w{n}x{m}" for m in range(3)] for n in range(40)}


@pytest.fixture(scope="module")
def classifier():
    return train_classifier(**columns(examples(300)))


@pytest.fixture
def small_loads(monkeypatch):
    for name, size in {"ONE_LOAD": 20_000, "LOAD": 10_000, "_BLOCK": 200, "SAMPLE": 600}.items():
        monkeypatch.setattr(f"subword.classify.shuffling.{name}", size)
    monkeypatch.setattr("subword.classify.training.SAMPLE", 600)


def saved(classifier, tmp_path):
    classifier.save(tmp_path / "saved")
    return (tmp_path / "saved").read_bytes()


def test_real_questions():
    train, test = (data_path(f"labelled/trec.{part}.txt.xz") for part in ("train", "test"))
    classifier = train_classifier(train)
    score, small = classifier.evaluate(test), classifier.quantize().evaluate(test)
    assert score.examples == 500
    assert score.precision > 0.89 and small.precision > score.precision - 0.01
    assert classifier.calibration_error < 0.05


def test_case_spacing_and_normal_forms_change_nothing(classifier):
    expected = classifier.predict("it ' s süß , the fig !", -1)
    for text in "IT'S SÜß, The\nFIG!", unicodedata.normalize("NFD", "it's süß, the ﬁg!"):
        assert classifier.predict(text, -1) == expected


@pytest.mark.parametrize("letters", ["的一是不了人我在有他", "กขคงจฉชซญด", "あいうえおかきくけこ"])
def test_a_script_without_spaces(letters):
    """Only the order of three letters, in the middle of a line, tells the labels apart."""
    chooser, clues = random.Random(0), {"up": letters[:3], "down": letters[2::-1]}
    pairs = [
        (clues[label].join("".join(chooser.choices(letters, k=6)) for _ in "ab"), label)
        for label in chooser.choices(list(clues), k=400)
    ]
    classifier = train_classifier(**columns(pairs[:300]))
    assert classifier.evaluate(**columns(pairs[300:])).precision > 0.9


@pytest.mark.parametrize("streamed", [False, True])
def test_order_and_threads_do_not_matter(streamed, request, tmp_path):
    if streamed:
        request.getfixturevalue("small_loads")
        request.getfixturevalue("monkeypatch").setattr("subword.classify.training._TABLE_BYTES", 1)
    pairs = sorted(examples(800, topics=MANY, noise=0.2), key=lambda pair: pair[1])
    one, two = (train_classifier(**columns(pairs), threads=threads) for threads in (1, 2))
    assert saved(one, tmp_path) == saved(two, tmp_path)
    assert one.evaluate(**columns(examples(300, seed=1, topics=MANY))).precision > 0.95
    assert saved(train_classifier(**columns(pairs), seed=1), tmp_path) != saved(one, tmp_path)


def test_memory_does_not_follow_the_corpus(small_loads):
    def peak(count):
        tracemalloc.start()
        texts = (f"{FILLERS[n % 7]} {n % 3}" + " " * 500 for n in range(count))
        train_classifier(texts, labels=(n % 3 for n in range(count)), epochs=1, threads=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(200) + 200_000 > peak(2000)


@pytest.mark.parametrize("topics", [{}, {"topics": MANY}])
@pytest.mark.parametrize("copies", [1, 3])
def test_probabilities_are_calibrated(topics, copies):
    """Copies of a held-out text in the training would make the model look sure."""
    classifier = train_classifier(**columns(list(examples(2600, noise=0.4, **topics)) * copies))
    score = classifier.evaluate(**columns(examples(2000, seed=1, noise=0.4, **topics)))
    assert score.precision < 0.8 and score.calibration_error < 0.08
    assert classifier.settings["held_out_precision"] == pytest.approx(score.precision, abs=0.07)
    assert sum(chance for _, chance in classifier.predict("a fig", -1)) == pytest.approx(1)


def test_several_labels_each_have_their_own_probability():
    pairs = zip(examples(300), examples(300, seed=1), strict=True)
    classifier = train_classifier(**columns((f"{a} {b}", {x, y}) for (a, x), (b, y) in pairs))
    found = classifier.predict("a ripe pear and a sharp saw", -1, 0.7)
    assert {label for label, _ in found} == {"fruit", "tool"}


def test_class_weight_favours_a_rare_label():
    pairs = [p for n, p in enumerate(examples(900, noise=0.5)) if p[1] != "fish" or n % 8 == 0]
    test = columns(examples(300, seed=1))
    plain, *weighted = (
        train_classifier(**columns(pairs), class_weight=weight).evaluate(**test).by_label["fish"]
        for weight in (None, "balanced", {"__label__fish": 8})
    )
    assert all(each.recall > plain.recall + 0.1 for each in weighted)


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["", ""], {}),
        (["same", "same"], {"epochs": 500}),
        (["a " * 50_000, "b" * 50_000], {}),
        (["fig", "cod"], {"class_weight": {"x": 1e308, "y": 1e-308}}),
    ],
)
def test_training_never_ends_in_nan(texts, options, tmp_path):
    classifier = train_classifier(texts, labels=["x", "y"], **options)
    assert classifier.calibration_error is None
    classifier.quantize().save(tmp_path / "small")
    for each in classifier, Classifier.load(tmp_path / "small"):
        for found in each.predict_batch([*texts, "other"], 2):
            assert math.fsum(chance for _, chance in found) == pytest.approx(1)


def test_a_long_batch_on_threads(classifier):
    texts = [text * (1 + 999 * (n == 7)) for n, (text, _) in enumerate(examples(5000, seed=1))]
    assert classifier.predict_batch(iter(texts), threads=2) == list(map(classifier.predict, texts))
    assert classifier.predict_batch([]) == []


def test_bad_arguments(classifier):
    for call, message in [
        (lambda: classifier.predict("a", 0), "at least 1, or -1"),
        (lambda: classifier.predict("a", threshold=float("nan")), "threshold"),
        (lambda: classifier.predict(["a"]), "predict_batch"),
        (lambda: classifier.predict("a\ud800"), "lone surrogate"),
        (lambda: classifier.predict_batch(["a", "\ud800"]), r"texts\[1\] has a lone surrogate"),
        (lambda: classifier.predict_batch("a text"), "must be a list"),
        (lambda: classifier.explain("a", label="bird"), "no label 'bird'"),
        (lambda: classifier.quantize(megabytes=1e-4), "too few"),
    ]:
        with pytest.raises((SubwordError, TypeError), match=message):
            call()


def test_scores(classifier, tmp_path):
    lines = ["fruit fig", "fruit trout", "fish __label__tool cod", "bird pear", "$\\bad$ saw"]
    (tmp_path / "test.txt").write_text("".join(f"__label__{line}\n" for line in lines))
    score = classifier.evaluate(tmp_path / "test.txt")
    assert (score.examples, score.precision, score.recall) == (5, 2 / 5, 2 / 6)
    assert score.unseen_labels == ["bird", "$\\bad$"]
    fish, bird = score.by_label["fish"], score.by_label["bird"]
    assert (fish.precision, fish.recall, fish.f1, fish.predicted) == (1 / 2, 1, 2 / 3, 2)
    assert (bird.precision, bird.recall) == (None, 0)
    assert score.confusion["fruit"] == {"fruit": 1, "fish": 1}
    assert classifier.evaluate(tmp_path / "test.txt", k=3).recall == 4 / 6
    assert classifier.evaluate(["the"], threshold=1, labels=["fish"]).precision == 0
    pytest.importorskip("matplotlib")
    drawn = score.plot(tmp_path / "confusion.svg").axes[0]
    assert [text.get_text() for text in drawn.texts] == ["1"] * 5


def test_explanations(classifier):
    text = "The old Trout is very ripe, and a cod! zzzz"
    shares = dict(classifier.explain(text))
    assert set(list(shares)[:2]) == {"trout", "cod"} and not {"ripe", "zzzz"} & set(shares)
    assert sum(shares.values()) == pytest.approx(1)
    assert classifier.explain(text, label="fruit")[0][0] == "ripe"
    assert classifier.explain("") == []


@pytest.mark.parametrize("quantized", [False, True])
def test_saving(classifier, quantized, tmp_path):
    model, path = classifier.quantize() if quantized else classifier, tmp_path / "m"
    model.save(path)
    assert safe_open(path, "np").metadata() == {"format": "subword-classifier", "version": "1"}
    for other in Classifier.load(path), pickle.loads(pickle.dumps(model)):
        assert other.predict("a fig saw", -1) == model.predict("a fig saw", -1)
        assert (other.labels, other.settings) == (model.labels, model.settings)
    with pytest.raises(FormatError, match="subword-classifier"):
        Vectors.load(path)
    path.write_bytes(path.read_bytes().replace(b'"version": "1"', b'"version": "9"'))
    with pytest.raises(FormatError, match="version 9, newer"):
        Classifier.load(path)


def test_sizes_are_kept_to(tmp_path, monkeypatch):
    train, test = (columns(examples(800, seed, MANY)) for seed in (0, 1))
    small = train_classifier(**train).quantize(megabytes=0.01)
    assert 8000 < len(saved(small, tmp_path)) <= 10_000
    monkeypatch.setattr("subword.classify.training.MAX_BYTES", 10_000)
    monkeypatch.setattr("subword.classify.training.MAX_FEATURES", 1000)
    capped = train_classifier(**train)
    assert len(saved(capped, tmp_path)) < 12_000
    assert min(each.evaluate(**test).precision for each in (small, capped)) > 0.95


def test_saved_files_keep_their_results():
    recorded = json.loads((FIXTURES / "results-of-classifiers-v1.json").read_bytes())
    for name, results in recorded["results"].items():
        found = Classifier.load(FIXTURES / name).predict_batch(recorded["texts"], -1)
        assert list(map(dict, found)) == [pytest.approx(each, abs=1e-5) for each in results]
