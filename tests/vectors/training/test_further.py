import numpy as np
import pytest

from subword import BPE, CharNGram, SubwordWarning, Vectors, train_vectors
from subword.errors import InputError, SettingError
from subword.vectors import train_further
from tests.support.shared_data import data_path
from tests.support.topic_corpus import QUICK, TOPICS, separation, topic_words, write_corpus

NEW_TOPICS = topic_words(2, seed=5)
KINDS = {
    "default": lambda paths: {},
    "sum, cbow": lambda paths: {"combine": "sum", "model": "cbow", "epochs": 10},
    "whole words": lambda paths: {"subwords": False},
    "hashed": lambda paths: {"tokenizer": CharNGram.train(paths, buckets=9999, lowercase=True)},
    "exact": lambda paths: {"tokenizer": CharNGram.train(paths)},
    "bpe": lambda paths: {"tokenizer": BPE.train(paths, merges=350)},
}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("further")
    # The new words are the commonest, so every old word's id changes.
    return write_corpus(folder / "old.txt"), write_corpus(folder / "new.txt", NEW_TOPICS)


@pytest.fixture(scope="module", params=KINDS)
def old(request, corpora):
    return train_vectors(corpora[0], **QUICK | KINDS[request.param](corpora))


def test_new_words_are_learned_and_old_ones_kept(old, corpora):
    before = old[old.words]
    new = train_further(old, corpora[1], threads=1)
    assert set(new.words[:24]) == {word for topic in NEW_TOPICS for word in topic}
    assert new.words[24:] == old.words
    assert separation(new, NEW_TOPICS) > 0.2 and separation(new, TOPICS) > 0.2
    assert new.settings == old.settings | {"corpus_tokens": 12_000}
    np.testing.assert_array_equal(old[old.words], before)


def test_training_starts_from_the_old_values(old, corpora, tmp_path):
    old.save(tmp_path / "old")
    new = train_further(Vectors.load(tmp_path / "old"), corpora, lr=1e-12, epochs=1)
    np.testing.assert_allclose(new[old.words], old[old.words], atol=1e-6)
    np.testing.assert_allclose(new.parts.output[new.vocab[old.words]], old.parts.output, atol=1e-6)
    assert (new.vocab.counts[new.vocab[old.words]] == 2 * old.vocab.counts).all()


def test_a_new_word_parts_the_subwords_that_shared_a_row(corpora, tmp_path):
    old, word = train_vectors(corpora[0], **QUICK), TOPICS[0][0]
    (tmp_path / "new.txt").write_text(f"{word[:5]} {TOPICS[1][0]} rare\n" + f"{word[:5]} x\n" * 50)
    new = train_further(old, tmp_path / "new.txt", threads=1)
    assert set(new.words) - set(old.words) == {word[:5], "x"}
    ending = "#" + word[3:]
    assert old[ending].any()
    np.testing.assert_allclose(new[ending], old[ending], atol=1e-6)
    assert not np.allclose(new[word], old[word], atol=1e-3)


@pytest.mark.parametrize("name", ["crime-and-punishment.bin", "cp852_fasttext.bin"])
def test_a_fasttext_model_is_trained_further(name, corpora, recwarn):
    old = Vectors.load(data_path(f"models/fasttext/{name}"))
    assert all(issubclass(each.category, SubwordWarning) for each in recwarn)
    still = train_further(old, corpora[0], lr=1e-12, epochs=1, subsample=None)
    np.testing.assert_allclose(still[old.words], old[old.words], atol=1e-6)
    assert len(still) == len(old) + 48
    moved = train_further(old, corpora[0], epochs=2, subsample=None)
    assert not np.allclose(moved[TOPICS[0]], still[TOPICS[0]], atol=1e-2)


def test_what_cannot_be_trained_further(corpora):
    old = train_vectors(corpora[0], **QUICK)
    with pytest.raises(InputError, match="no context vectors"):
        train_further(old.shrink(half=True), corpora[1])
    with pytest.raises(SettingError, match="dim=16"):
        train_further(old, corpora[1], dim=17)
    with pytest.raises(TypeError, match="tokenizer"):
        train_further(old, corpora[1], tokenizer=None)
    with pytest.raises(TypeError, match="must be Vectors"):
        train_further("old.vectors", corpora[1])
