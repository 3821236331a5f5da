import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword.errors import InputError, SettingError
from subword.skipgram.randomness import derive_key, random_bits
from subword.skipgram.sampling import AliasTable, keep_probabilities, noise_probabilities
from tests.support.skipgram_samples import assert_drawn_from


def test_the_book_keeps_with_the_square_root():
    assert keep_probabilities([9900, 99, 1, 0], 1e-4) == pytest.approx(
        [(1e-4 / 0.99) ** 0.5, (1e-4 / 0.0099) ** 0.5, 1, 1]
    )


def test_fasttext_adds_the_ratio_and_counts_the_whole_corpus():
    keep = keep_probabilities([400, 1], 0.01, rule="fasttext", total=10_000)
    assert keep == pytest.approx([0.5 + 0.25, 1])


def test_no_threshold_keeps_everything():
    assert keep_probabilities([5, 1], None).tolist() == [1, 1]


@pytest.mark.parametrize("threshold", [0, -1e-4, 2, float("nan")])
def test_a_bad_threshold_is_named(threshold):
    with pytest.raises(SettingError, match="subsample"):
        keep_probabilities([5, 1], threshold)


@pytest.mark.parametrize("exponent", [-1, 0, 0.75, 10])
def test_a_word_never_seen_is_never_noise(exponent):
    expected = np.array([0, 2.0**exponent, 1e12**exponent])
    assert noise_probabilities([0, 2, 10**12], exponent) == pytest.approx(expected / expected.sum())


def test_noise_needs_a_count():
    with pytest.raises(InputError, match="no word has a count"):
        noise_probabilities([0, 0], 0.75)


@given(st.lists(st.integers(0, 4) | st.integers(0, 10**9), min_size=1, max_size=40).filter(any))
def test_the_alias_table_holds_exactly_the_distribution(weights):
    table = AliasTable.from_probabilities(weights)
    mass = table.accept + np.bincount(table.alias, 1 - table.accept, len(weights))
    assert mass / len(weights) == pytest.approx(np.array(weights) / sum(weights), abs=1e-12)
    assert not mass[np.array(weights) == 0].any()


def test_weights_2_3_4_are_drawn_as_ninths():
    draws = AliasTable.from_probabilities([2, 3, 4]).draw(np.random.default_rng(0), 50_000)
    assert_drawn_from(draws.tolist(), {0: 2, 1: 3, 2: 4})


def test_the_distribution_check_can_fail():
    draws = AliasTable.from_probabilities([2, 3, 4.3]).draw(np.random.default_rng(0), 50_000)
    with pytest.raises(AssertionError):
        assert_drawn_from(draws.tolist(), {0: 2, 1: 3, 2: 4})


@given(st.integers(0, 2**63 - 1), st.integers(0, 2**40))
def test_random_bits_are_splitmix64(key, counter):
    bits = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    assert random_bits(key, np.array([counter])).tolist() == [(bits ^ bits >> 31) % 2**63]


def test_seed_and_epoch_do_not_trade_places():
    assert len({derive_key(seed, epoch) for seed in range(20) for epoch in range(20)}) == 400
