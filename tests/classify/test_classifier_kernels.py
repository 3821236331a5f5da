"""Each kernel against its plain twin."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import Classifier, train_classifier
from subword._kernels.classify.label_learner import LabelLearner
from subword._kernels.classify.linear_predictor import features_of, words_of
from subword._kernels.classify.predictor import KeyTable
from subword.classify.linear import normalizer
from subword.classify.storage import read_model
from subword.classify.training import Batch
from subword.ragged import Ragged
from tests.reference import classifiers as plain
from tests.support.labelled_text import TOPICS, columns, examples, write_fasttext

PIECES = [*TOPICS["fruit"], *TOPICS["tool"], *" \n\t\0.́‍ﬁΣ😀ー_7", " ", "</s>", "__label__1"]
CHARACTERS = st.characters(codec="utf-8")
TEXTS = st.lists(st.sampled_from(PIECES) | CHARACTERS, max_size=20).map("".join)


@given(st.lists(TEXTS, max_size=3))
def test_features(texts):
    keys, offsets, counts = features_of(tuple(texts), normalizer())
    for text, found, count in zip(texts, Ragged(keys, offsets).tolist(), counts, strict=True):
        assert words_of(text, normalizer()) == plain.words(text)
        assert sorted(found) == sorted(plain.feature_keys(text)) and count == len(found)


def test_features_of_a_long_text():
    text = " ".join(f"w{number % 900}" for number in range(2000))
    assert sorted(features_of((text,), normalizer())[0]) == sorted(plain.feature_keys(text))


@given(st.lists(st.integers(0, 99) | st.integers(0, 2**32 - 1), max_size=300))
def test_the_table_counts_keys_in_order(keys):
    found = KeyTable(np.array(keys, np.uint32)).to_arrays()
    assert list(zip(*found, strict=True)) == list(Counter(keys).items())


@pytest.mark.parametrize(("labels", "first", "offset"), [(2, 0, 0), (5, 0, -1), (16, 16, -1)])
@pytest.mark.parametrize("seed", range(3))
def test_learning(labels, first, offset, seed):
    draw, texts, features = np.random.default_rng(seed), 30, 50

    def floats(count):
        return draw.uniform(0.3, 1, count).astype(np.float32)

    rows = Ragged.from_lists(draw.permutation(features)[: draw.integers(9)] for _ in range(texts))
    own = Ragged.from_lists(draw.permutation(first + labels)[: n % 3] for n in range(texts))
    scales, weights = floats(texts), floats(texts)
    batch = Batch(rows.values, rows.offsets, scales, own.values, own.offsets, weights, None)
    setup = floats(features), first, floats(labels), offset
    orders, rates = [draw.permutation(texts) for _ in range(6)], [(0.9, 0.5)] * 6
    learner, rests = LabelLearner(*setup), np.zeros(texts, np.uint8)
    for order, rate in zip(orders, rates, strict=True):
        learner.learn(batch, order, rests, *rate)
    expected = plain.learn(batch, *setup, orders, rates)
    found = np.zeros_like(expected)
    at, label, weight = learner.entries(np.zeros(features, np.float32))
    found[at, label - first] = weight
    assert found == pytest.approx(expected, abs=1e-4)
    sums = [expected[row].sum(axis=0) * scale for row, scale in zip(rows, scales, strict=True)]
    assert learner.sums(batch) == pytest.approx(np.array(sums), abs=1e-4)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Each classifier, its twin and their model; in a function, which a failure does not print."""
    folder, pairs = tmp_path_factory.mktemp("models"), list(examples(80, noise=0.3))
    several = [(text, [label, len(text) % 3]) for text, label in pairs]
    made = [train_classifier(**columns(each)) for each in (pairs, several)]
    made.append(made[0].quantize())
    for loss, kept in [(1, None), (1, 9), (2, 0), (3, None), (3, 30), (4, None)]:
        made.append(Classifier.load(write_fasttext(folder / "m", loss=loss, kept=kept, dim=9)))
    made.append(made[-3].quantize(megabytes=0.007))
    found = []
    for classifier in made:
        classifier.save(folder / "saved")
        model = read_model(folder / "saved")[0]
        twins = {"linear": plain.linear_probabilities, "fasttext": plain.fasttext_probabilities}
        found.append((classifier, twins[model.KIND], model))
    assert found[-1][2].counts_dropped
    return lambda: found


@given(text=TEXTS, k=st.integers(1, 7), threshold=st.sampled_from([0.0, 0.1, 0.4]))
def test_predictions(models, text, k, threshold):
    for classifier, twin, model in models():
        every, expected = classifier.predict(text, -1), twin(model, text)
        # Rounding can move a score over a step of fastText's table of the sigmoid.
        is_stepped = classifier.settings.get("loss") in ("negative sampling", "one-vs-all")
        near = pytest.approx(expected, abs=0.008 if is_stepped else 5e-5)
        assert dict.fromkeys(expected, 0) | dict(every) == near
        chances = [chance for _, chance in every]
        assert chances == sorted(chances, reverse=True)
        best = [pair for pair in every if pair[1] >= threshold][:k]
        assert classifier.predict(text, k, threshold) == best
        assert classifier.predict_batch(["fig", text], k, threshold)[1] == best
