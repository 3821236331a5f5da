import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError, SubwordWarning, Vocab, textbook
from subword.errors import InputError, UnknownIdError
from subword.skipgram import (
    RandomGenerator,
    batchify,
    get_centers_and_contexts,
    get_negatives,
    subsample,
)
from tests.reference import skipgram as plain
from tests.support.skipgram_samples import assert_alike, assert_drawn_from, zipf_lines

COUNTS = {"a": 2, "b": 3, "c": 4, "d": 50}
VOCAB = Vocab(["<unk>", *COUNTS], unk_token="<unk>")
IDS = st.lists(st.integers(1, 99), max_size=6)


def test_the_books_two_examples():
    centers, rows, masks, labels = batchify(((1, [2, 2], [3, 3, 3, 3]), (1, [2, 2, 2], [3, 3])))
    assert centers.tolist() == [[1], [1]]
    assert rows.tolist() == [[2, 2, 3, 3, 3, 3], [2, 2, 2, 3, 3, 0]]
    assert masks.tolist() == [[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 0]]
    assert labels.tolist() == [[1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0]]


@given(st.lists(st.tuples(st.integers(1, 99), IDS, IDS), min_size=1, max_size=5))
def test_batchify_equals_its_twin(triples):
    parts = batchify(iter(triples))
    assert [part.tolist() for part in parts] == list(plain.batchify(triples))
    assert {part.dtype for part in parts} == {np.dtype(np.int64)}


def test_batchify_refuses_nothing_and_words():
    with pytest.raises(InputError, match="no examples"):
        batchify([])
    with pytest.raises(TypeError, match="vocab"):
        batchify([(1, ["fig"], [2])])


def test_subsampling_is_distributed_like_its_twin():
    sentences = [line.split() for line in zipf_lines(2000)]
    words, counts = plain.vocabulary(sentences, 60)
    kept, counter = subsample(sentences, Vocab(words, unk_token="<unk>"), threshold=0.01, seed=0)
    assert counter == dict(zip(words[1:], counts[1:], strict=True))
    theirs = textbook.subsample(plain.to_ids(sentences, words), counts, 0.01, random.Random(0))
    assert_alike((w for line in kept for w in line), (words[id] for line in theirs for id in line))
    assert_alike(map(len, kept), map(len, theirs))


def test_subsampling_most_of_a_small_corpus_away_is_announced():
    sentences = [line.split() for line in zipf_lines(133, words=30)]
    vocab = Vocab.from_counts(Counter(word for line in sentences for word in line))
    with pytest.warns(SubwordWarning, match="throws away 95%"):
        subsample(sentences, vocab)


def test_windows_are_distributed_like_their_twin():
    corpus = [[1, 2, 3, 4, 5, 6, 7], [8], [], [9, 10]] * 300
    centers, contexts = get_centers_and_contexts(corpus, 3, seed=0)
    theirs = textbook.windows(corpus, 3, random.Random(0))
    assert centers == [center for center, _ in theirs]
    assert {tuple(ids) for ids in contexts} == {tuple(ids) for _, ids in theirs}
    assert_alike(map(tuple, contexts), (tuple(ids) for _, ids in theirs))


def test_weights_2_3_4_are_drawn_as_ninths():
    (noise,) = get_negatives([[4]], VOCAB, COUNTS, 50_000, exponent=1, seed=0)
    assert_drawn_from(noise, {1: 2, 2: 3, 3: 4})


@pytest.mark.parametrize("k", [1, 7, 10_000])
def test_the_generator_draws_the_same_ninths_with_any_cache(k):
    generator = RandomGenerator([2, 3, 4], k=k, seed=0)
    draws = [generator.draw() for _ in range(9000)]
    assert_drawn_from(draws, {1: 2, 2: 3, 3: 4})
    assert draws == random.Random(0).choices([1, 2, 3], [2, 3, 4], k=9000)
    assert len(generator.candidates) == k


def test_without_a_seed_the_generator_follows_the_random_module():
    random.seed(5)
    expected = random.choices([1, 2, 3], [2, 3, 4], k=20)
    generator = RandomGenerator(np.array([2, 3, 4]))
    random.seed(5)
    assert [generator.draw() for _ in range(20)] == expected


@pytest.mark.parametrize("weights", [[], [0, 0], [2, -1], [1, float("nan")], [1e308, 1e308]])
def test_weights_that_cannot_be_drawn_from_are_refused(weights):
    with pytest.raises(SubwordError, match="weight"):
        RandomGenerator(weights)


def test_noise_is_distributed_like_its_twin():
    ours = get_negatives([[4, 2, 4]] * 2000, VOCAB, {"<unk>": 10**6, **COUNTS}, 3, seed=0)
    theirs = textbook.noise_words([[4, 2, 4]] * 2000, [0, *COUNTS.values()], 3, random.Random(0))
    assert {len(noise) for noise in ours} == {9}
    assert {id for noise in ours for id in noise} == {1, 3}
    # Pairs, so that draws must be independent too.
    assert_alike((tuple(noise[:2]) for noise in ours), (tuple(noise[:2]) for noise in theirs))


def test_a_word_that_shares_its_low_bits_with_a_context_is_still_drawn():
    vocab = Vocab(map(str, range(5000)))
    assert get_negatives([[1], []], vocab, {"1": 9, "4097": 1}, 4) == [[4097] * 4, []]


def test_contexts_that_cover_the_vocabulary_are_an_error():
    with pytest.raises(InputError, match="cover the whole vocabulary"):
        get_negatives([[1], [1, 2, 3, 4]], VOCAB, COUNTS, 5)


@pytest.mark.parametrize("id", [-1, 5, 999999])
def test_an_id_outside_the_vocabulary_is_named(id):
    with pytest.raises(UnknownIdError, match=f"id {id};"):
        get_negatives([[1, id]], VOCAB, COUNTS, 5)


@pytest.mark.parametrize(
    "step",
    [
        lambda **seed: subsample([["d", "a"] * 50], VOCAB, threshold=0.2, **seed),
        lambda **seed: get_centers_and_contexts([range(50)], 5, **seed),
        lambda **seed: get_negatives([[4]] * 50, VOCAB, COUNTS, 5, **seed),
    ],
)
def test_a_step_draws_afresh_unless_it_is_seeded(step):
    assert step(seed=1) == step(seed=1) != step(seed=2)
    random.seed(0)
    first, second = step(), step()
    random.seed(0)
    assert step() == first != second


def test_sentences_that_were_not_split_are_refused():
    with pytest.raises(TypeError, match="list of lists"):
        subsample(["a b c"], VOCAB)
