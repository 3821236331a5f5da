import io
import pickle
import random
import re
from collections import Counter

import pytest
from subword_nmt import apply_bpe, learn_bpe

from subword import BPE, ByteBPE, load
from subword.errors import InputError, SettingError
from subword.tools import Segmenter, translation
from tests.support.shared_data import data_path

BOOK = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}


@pytest.fixture(scope="module")
def book():
    return BPE.train_from_counts(BOOK, merges=10)


def random_lines(rng, number):
    letters = [*"aaabbcé1.\t", " ", " ", " ", "USA"]
    return ["".join(rng.choices(letters, k=rng.randrange(50))) for _ in range(number)]


def test_subword_nmts_own_example():
    folder = data_path("models/subword-nmt")
    segmenter = Segmenter(load(folder / "bpe.ref", format="subword-nmt"))
    text = (folder / "corpus.en").read_text("utf-8")
    expected = (folder / "corpus.bpe.ref.en").read_text("utf-8")
    assert segmenter.segment(text) == expected
    assert segmenter.restore(expected) == text


@pytest.mark.parametrize("protect", [[], ["USA", "a."], ["USA", "US", "ab"]])
@pytest.mark.parametrize("threshold", [None, 1, 4])
def test_same_text_as_subword_nmt(tmp_path, monkeypatch, protect, threshold):
    monkeypatch.setattr(translation, "MAX_CACHED_WORDS", 20)
    for seed in range(6):
        rng = random.Random(seed)
        codes = io.StringIO()
        learn_bpe.learn_bpe([line.replace("\t", "") for line in random_lines(rng, 40)], codes, 50)
        (tmp_path / "codes").write_bytes(codes.getvalue().encode())
        separator, patterns = rng.choice(["@@", "￭"]), rng.choice([[], ["[0-9]+"]])
        lines = random_lines(rng, 40)
        plain = apply_bpe.BPE(codes, separator=separator)
        counts = Counter(piece for line in lines[:20] for piece in plain.segment(line).split(" "))
        theirs = apply_bpe.BPE(
            codes,
            separator=separator,
            vocab=threshold and {piece for piece, count in counts.items() if count >= threshold},
            glossaries=[*map(re.escape, protect), *patterns],
        )
        ours = Segmenter(
            load(tmp_path / "codes", format="subword-nmt"),
            separator=separator,
            vocabulary=threshold and counts,
            vocabulary_threshold=threshold or 1,
            protect=protect,
            protect_patterns=patterns,
        )
        assert list(map(ours.segment, lines)) == list(map(theirs.process_line, lines))


@pytest.mark.parametrize(
    "text", ["x@@ y", "@@ @@@ a@@@@", "a_b a\\_ </w>", " tall\n\n猫 fa猫 \n", ""]
)
@pytest.mark.parametrize("options", [{}, {"byte_fallback": True}, {"end_of_word": None}])
def test_text_comes_back(text, options):
    segmenter = Segmenter(BPE.train_from_counts(BOOK | {"x@@": 9, "a_b": 9}, **options))
    assert segmenter.restore(segmenter.segment(text)) == text


def test_unknown_characters_are_pieces():
    segmenter = Segmenter(BPE.train_from_counts(BOOK, merges=10, byte_fallback=True))
    assert segmenter.segment("tall猫猫er 猫") == "tall@@ 猫@@ 猫@@ er 猫"


def test_the_models_own_word_breaks_and_casing_apply():
    tokenizer = BPE.train_from_counts(BOOK, merges=10, lowercase=True)
    segmenter = Segmenter(tokenizer, protect=["USA"])
    assert segmenter.segment("TALLER\tFastUSA\xa0 İ") == "tall@@ er fast@@ USA i@@ \u0307"


def test_rare_pieces_are_split_with_a_separate_marker(book):
    segmenter = Segmenter(book, vocabulary={"ta@@": 5, "tall": 1, "er": 2}, vocabulary_threshold=2)
    assert segmenter.segment("tall taller") == "ta@@ l@@ l ta@@ l@@ l@@ er"


def test_dropout_is_seeded_and_drawn_for_each_occurrence(book):
    segmenter, text = Segmenter(book), "taller " * 50
    cut = segmenter.segment(text, dropout=0.3, seed=1)
    assert cut == segmenter.segment(text, dropout=0.3, seed=1)
    assert cut != segmenter.segment(text, dropout=0.3, seed=2)
    assert len(set(cut.replace("@@ ", "|").split())) > 3
    assert segmenter.restore(cut) == text
    assert segmenter.segment("taller") == "tall@@ er"


def test_pickles(book):
    segmenter = Segmenter(book, protect=["ll"])
    assert segmenter.segment("taller") == "ta@@ ll@@ er"
    assert pickle.loads(pickle.dumps(segmenter)).segment("faller") == "fa@@ ll@@ er"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"separator": ""}, SettingError, "separator"),
        ({"separator": "@@ "}, SettingError, "separator"),
        ({"protect": "USA"}, TypeError, "list"),
        ({"protect": ["New York"]}, SettingError, "single word"),
        ({"protect_patterns": ["("]}, SettingError, "regular expression"),
        ({"vocabulary": ["a"]}, TypeError, "counts"),
        ({"vocabulary": {"a": 3}, "vocabulary_threshold": 4}, SettingError, "lower"),
    ],
)
def test_bad_settings(book, options, error, message):
    with pytest.raises(error, match=message):
        Segmenter(book, **options)


def test_bad_model_and_text(book):
    with pytest.raises(SettingError, match="not a ByteBPE"):
        Segmenter(ByteBPE.from_merges([]))
    with pytest.raises(InputError, match="position 2"):
        Segmenter(book).segment("ab\ud83d cd")
