"""What training does with no options, and with text as people hold it."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from subword import BPE, SubwordWarning, Vectors, Vocab, train_vectors
from subword.corpus import Corpus
from subword.errors import FormatError, InputError, MissingFileError, SettingError
from subword.vectors import train_further
from subword.vectors.table import unit
from subword.vectors.training import defaults
from tests.support.shared_data import sample_lines
from tests.support.topic_corpus import QUICK, TOPICS, separation, topic_words, write_corpus
from tests.support.vector_samples import assert_close

SMALL = {"dim": 8, "threads": 1}
WHOLE = ["C++", "C#", "U.S.", "<unk>", "don't", "3.5", "-5", "f(x)", "Mr.", "[UNK]", "__init__"]
BARE = ["car", "Car", "дом", "C", "U.S", "however"]


class Stop(Exception):
    pass


def stop(report):
    raise Stop


def raw_lines():
    draw = random.Random(0)
    forms = ["{}", "{}", "{}", "{},", "({})", "«{}»!", "(\xa0{},\u200b", "{}\xa0C", '"{}";']
    words = [*WHOLE, *BARE[:-1], "car.", "however,"]
    return [
        " ".join(draw.choice(forms).format(draw.choice(words)) for _ in range(8))
        for _ in range(200)
    ]


@pytest.fixture(scope="module")
def raw():
    return train_vectors(Corpus.from_texts(raw_lines()), epochs=2, **SMALL)


def mean_cosine(vectors):
    return float(np.linalg.norm(unit(vectors[vectors.words]).mean(axis=0)) ** 2)


@pytest.mark.parametrize(
    ("words", "epochs", "subsample"),
    [
        (500, 50, None),
        (50_000, 25, 2e-3),
        (10**6, 12, 1e-4),
        (8 * 10**6, 7, 1e-4),
        (10**9, 5, 1e-4),
    ],
)
def test_the_rule(words, epochs, subsample):
    distinct = min(words // 100, 10**5)
    chosen = defaults.settings_for(np.full(distinct, words // distinct), {})
    assert (chosen["epochs"], chosen["subsample"]) == (epochs, subsample)


def test_a_large_text_gets_its_own_settings_unless_they_are_given(tmp_path, monkeypatch):
    monkeypatch.setattr(defaults, "LARGE_TEXT", 1000)
    path, names = write_corpus(tmp_path / "text"), ("lr", "window", "min_n", "ngram_min_count")
    assert [train_vectors(path, **QUICK).settings[name] for name in names] == [0.035, 6, 4, None]
    given = dict(zip(names, [0.05, 5, 3, 3], strict=True))
    assert train_vectors(path, **QUICK, **given).settings.items() >= given.items()
    assert defaults.shortest_ngram(["한국어", "말"], 1000, 6) == 3


def test_what_was_chosen_gives_the_same_vectors_again(tmp_path):
    path = write_corpus(tmp_path / "text", lines=200)
    first = train_vectors(path, **SMALL)
    chosen = {name: first.settings[name] for name in defaults.OPEN_SETTINGS}
    assert chosen["epochs"] == 50 and separation(first) > 0.5
    np.testing.assert_array_equal(
        train_vectors(path, **chosen, **SMALL)[TOPICS[0]], first[TOPICS[0]]
    )


@pytest.mark.parametrize("options", [{}, {"model": "cbow"}, {"combine": "sum"}])
def test_little_training_does_not_leave_all_words_alike(options):
    text, options = Corpus.from_texts(sample_lines("en", 150)), {"epochs": 2, **SMALL, **options}
    assert mean_cosine(train_vectors(text, recenter=False, **options)) > 0.5
    assert mean_cosine(train_vectors(text, **options)) < 0.3


def test_rare_words_train_their_ngrams_unless_min_count_is_given(tmp_path):
    path = write_corpus(tmp_path / "text")
    path.write_text(path.read_text() + f"{' '.join(TOPICS[0][:4])} ЖЖЖЖЖ\n" * 3, encoding="utf-8")
    vectors = train_vectors(path, **QUICK)
    assert "ЖЖЖЖЖ" not in vectors and vectors.coverage("ЖЖЖЖЖ") == 1
    assert vectors.most_similar("ЖЖЖЖЖ")[0][0] in TOPICS[0]
    assert train_vectors(path, min_count=5, **QUICK).coverage("ЖЖЖЖЖ") == 0
    more = train_further(vectors, write_corpus(tmp_path / "new", topic_words(1, 9)), threads=1)
    assert_close(more["ЖЖЖЖЖ"], vectors["ЖЖЖЖЖ"])


def test_a_resumed_run_keeps_what_its_checkpoint_chose(tmp_path, monkeypatch):
    text, path = Corpus.from_texts([*raw_lines(), "rare rare"]), tmp_path / "checkpoint"
    whole = train_vectors(text, epochs=3, **SMALL)
    with pytest.raises(Stop):
        train_vectors(text, epochs=3, checkpoint=path, on_epoch=stop, **SMALL)
    monkeypatch.setattr(defaults, "LARGE_TEXT", 0)
    for _ in ("resumed", "over"):
        resumed = train_vectors(text, checkpoint=path, **SMALL)
        assert resumed.settings == whole.settings and resumed.words == whole.words
        np.testing.assert_array_equal(resumed[[*BARE, "rare"]], whole[[*BARE, "rare"]])
        np.testing.assert_array_equal(resumed.parts.recentering, whole.parts.recentering)


def test_so_does_one_of_the_first_release(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures" / "checkpoint-v1.vectors", tmp_path)
    text = Corpus.from_texts(["fig yam figs yams"] * 20)
    kept = {"epochs": 2, "subsample": None, "punctuation": "keep", "recenter": False}
    assert train_vectors(text, dim=4, checkpoint=path).settings.items() >= kept.items()


def test_punctuation_is_set_apart(raw):
    assert set(raw.words) == {*WHOLE, *BARE, *',()«»!";.', ",,"}
    assert raw.vocab.counts[raw.vocab["car"]] == " ".join(raw_lines()).count("car")


def test_queries_and_sentences_are_cut_as_the_text_was(raw, tmp_path):
    raw.save(tmp_path / "saved")
    for each in (raw, Vectors.load(tmp_path / "saved"), raw.shrink()):
        assert_close(each[["(car),", "Mr.,", "«C++»", "cars!"]], raw[["car", "Mr.", "C++", "cars"]])
        assert_close(each[["car.", "\xa0car"]], raw[["car", "car"]])
        assert_close(each.sentence_vector("(car), U.S.!"), raw.sentence_vector("( car ) , U.S. !"))
        assert each.coverage("car?") == 1 and each.explain("car?") == each.explain("car")
        for found in (
            each.most_similar("Car,", topn=99),
            *each.most_similar_batch(["(Car)"] * 2, 99),
        ):
            assert {word for word, _ in found} == set(raw.words) - {"car", "Car"}


def test_and_as_a_pytorch_layer(raw):
    pytest.importorskip("torch")
    from subword.torch import SubwordEmbedding

    layer = SubwordEmbedding.from_vectors(raw)
    assert_close(layer(["(car),"]).detach()[0], raw["car"])
    assert_close(layer.to_vectors()["(car),"], raw["car"])


def test_with_a_tokenizer_too():
    text = Corpus.from_texts(raw_lines())
    vectors = train_vectors(text, tokenizer=BPE.train(text, lowercase=True), epochs=1, **SMALL)
    assert {"u.s.", "mr.", "car"} <= set(vectors.words) and "car," not in vectors
    assert_close(vectors.sentence_vector("Mr., Car!"), vectors.sentence_vector("mr. , car !"))


@pytest.mark.parametrize("corpus", [Corpus.from_texts(["\xa0 \u200b"]), [[], [""]]])
def test_only_blanks(corpus):
    with pytest.raises(InputError, match="has no words"):
        train_vectors(corpus)


def test_punctuation_may_be_kept():
    vectors = train_vectors(Corpus.from_texts(raw_lines()), punctuation="keep", epochs=1, **SMALL)
    assert {"Car", "car,"} <= set(dict(vectors.most_similar("car", topn=999)))


@pytest.mark.parametrize("subwords", [True, False])
def test_lowercase(subwords, tmp_path):
    text = Corpus.from_texts(raw_lines())
    train_vectors(text, lowercase=True, subwords=subwords, epochs=1, **SMALL).save(tmp_path / "v")
    vectors = Vectors.load(tmp_path / "v")
    assert "CAR" in vectors and "Car" not in vectors.words and "mr." in vectors.words
    assert vectors["ДОМ!"].tolist() == vectors["дом"].tolist() != [0] * 8
    with pytest.raises(FormatError, match="lowercase"):
        vectors.export(tmp_path / "v.bin", format="fasttext")
    with pytest.raises(SettingError, match="lowercase=True"):
        train_further(vectors, text, lowercase=False)


def test_a_bin_warns_that_fasttext_wont_split(tmp_path):
    vectors = train_vectors(Corpus.from_texts(raw_lines()), buckets=99, epochs=1, **SMALL)
    with pytest.warns(SubwordWarning, match="won't split punctuation"):
        vectors.export(tmp_path / "v.bin", format="fasttext")
    assert_close(Vectors.load(tmp_path / "v.bin")[vectors.words], vectors[vectors.words])


@pytest.mark.parametrize("holder", [list, iter, lambda rows: np.array(rows, object)])
def test_lists_of_tokens_train_as_their_text_does(holder, tmp_path):
    path = write_corpus(tmp_path / "text", lines=50)
    sentences = [line.split() for line in path.read_text().splitlines()]
    ours, expected = train_vectors(holder(sentences), **QUICK), train_vectors(path, **QUICK)
    np.testing.assert_array_equal(ours[ours.words], expected[expected.words])


def test_tokens_are_not_split_again():
    tokens = ["new york", "end.", "a\nb", "(x)", "Up"]
    vectors = train_vectors([[], *[[*tokens, ""]] * 9], lowercase=True, **QUICK)
    assert set(vectors.words) == {*tokens[:-1], "up"} and set(vectors.vocab.counts) == {9}
    assert vectors.explain("new york")[0][1] > 0 and vectors.coverage("new york") == 1
    assert vectors["end."].tolist() != vectors["end"].tolist()


@pytest.mark.parametrize("bad", [None, "a text", ["a", 3]])
def test_a_sentence_that_is_not_tokens(bad):
    with pytest.raises(TypeError, match=r"corpus\[1\]"):
        train_vectors([["a", "b"], bad])


@pytest.mark.parametrize(
    "texts", ["a cat sat.", ["Title", "is it so?"], ["word " * 99], ["好，好"]]
)
def test_sentences_in_place_of_paths(texts):
    with pytest.raises(MissingFileError, match=r"Corpus\.from_texts"):
        train_vectors(texts)


def test_a_missing_file_with_a_space_is_still_that():
    with pytest.raises(MissingFileError, match=r"my text\.txt") as caught:
        train_vectors(["my text.txt"])
    assert "from_texts" not in str(caught.value)


@pytest.mark.parametrize("options", [{}, {"combine": "sum"}, {"subwords": False}])
def test_going_on_from_a_vec(options, tmp_path):
    words = [*TOPICS[0], "absent", "absents"]
    rows = np.random.default_rng(0).normal(size=(len(words), 16)) / 4
    Vectors(Vocab(words), rows).export(tmp_path / "old.vec", format="vec")
    old, path = Vectors.load(tmp_path / "old.vec"), write_corpus(tmp_path / "text")
    assert_close(train_further(old, path, **QUICK, **options, lr=1e-12)[words], rows)
    more = train_further(old, path, threads=1, **options)
    assert separation(more) > 0.4 and len(more) == 50
    assert (more.coverage("absently") > 0) == options.get("subwords", True)
