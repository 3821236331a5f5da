"""`subword.textbook` gives the book's values, and the fast code's."""

import copy
import inspect
import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import BPE, CharNGram, SubwordWarning, textbook
from subword.ragged import Ragged
from subword.vectors.training.job import Matrix
from subword.vectors.training.subword_table import build_table
from tests.vectors.training.test_kernels import run_plan

TALL = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}
WORDS = st.text("abé_\\", min_size=1, max_size=8)


def spaced(merges):
    return ", ".join(" ".join(pair) for pair in merges)


@pytest.mark.parametrize("name", textbook.__all__)
def test_a_function_fits_on_a_screen_and_has_an_example(name):
    source = inspect.getsource(getattr(textbook, name))
    assert ">>> " in source and len(source.splitlines()) <= 36


def test_the_books_values():
    merges = textbook.learn_merges(TALL, 10)
    assert spaced(merges) == "t a, ta l, tal l, f a, fa s, fas t, e r, er _, tall _, fast _"
    assert textbook.learn_merges({f"{word}_": n for word, n in TALL.items()}, 10) == merges
    assert len(textbook.learn_merges(TALL, 13)) == 12
    assert textbook.apply_merges("tallest", merges) == ["tall", "e", "s", "t", "_"]
    tokens = [*"fastlr_e", *map("".join, merges)]
    assert textbook.longest_match("fa9ster", tokens) == ["fa", "[UNK]", "s", "t", "er_"]
    options = {"end_of_word": None, "tie_break": "lowest-id"}
    assert spaced(textbook.learn_merges({"aaabdaaabac": 1}, 3, **options)) == "a a, a b, aa ab"


@given(
    counts=st.dictionaries(WORDS, st.integers(1, 4), min_size=1, max_size=8),
    word=WORDS,
    end_of_word=st.sampled_from(["_", "<end>", None]),
    tie_break=st.sampled_from(["first-seen", "lowest-id"]),
)
def test_bpe_learns_and_cuts_alike(counts, word, end_of_word, tie_break):
    options = {"end_of_word": end_of_word, "tie_break": tie_break}
    counts |= {"aé": 1}
    with warnings.catch_warnings(action="ignore", category=SubwordWarning):
        tok = BPE.train_from_counts(counts, merges=12, alphabet="abé_\\", **options)
        greedy = BPE.train_from_counts(counts, merges=12, segmentation="longest-match", **options)
    merges = textbook.learn_merges(counts, 12, **options)
    assert merges == tok.merges
    assert textbook.apply_merges(word, merges, end_of_word=end_of_word) == tok.tokenize(word)
    cut = textbook.longest_match(word, greedy.vocab, end_of_word=end_of_word)
    assert cut == greedy.tokenize(word)


@given(word=st.text("ab<한", min_size=1, max_size=9), n=st.integers(1, 4), more=st.integers(0, 4))
def test_ngrams_are_alike(word, n, more):
    sizes = {"min_n": n, "max_n": n + more}
    tok = CharNGram.train_from_counts({"x": 1}, **sizes)
    assert textbook.char_ngrams(word, **sizes) == tok.ngrams(word)


def test_noise_ends_when_the_contexts_cover_the_vocabulary():
    with pytest.raises(ValueError, match="no word is left"):
        list(textbook.noise_words([[1, 2]], [0, 3, 8], 5, random.Random(0)))


@pytest.mark.parametrize("seed", range(10))
def test_the_trainer_takes_the_same_step(seed):
    generator, dim, rate = np.random.default_rng(seed), 7, 0.1
    subwords = [[0, 1, 2], [2, 3], [4], [5, 0], [6], [7]]
    table = build_table(Ragged.from_lists(subwords), "sum")
    inputs, outputs = Matrix.zeros(table.num_rows, dim), Matrix.zeros(len(subwords), dim)
    for matrix in (inputs, outputs):
        matrix.values[:] = generator.normal(0, 0.5, matrix.values.shape)
    plain = [inputs.values[table.row_index].tolist(), outputs.values.tolist()]
    before = copy.deepcopy(plain)
    center, context, *noise = generator.permutation(len(subwords)).tolist()

    loss = textbook.skipgram_step(*plain, subwords[center], context, noise, rate)
    targets = np.array([[context, *noise], [center] * 5], np.int32)
    windows = np.array([[0, 2], [1, 2]], np.int32)
    found, _ = run_plan(inputs, outputs, table, 1, "skipgram", targets, windows, rate, rate, 0)

    assert found == pytest.approx(loss, rel=1e-3)
    assert plain[0] != before[0] and plain[1] != before[1]
    np.testing.assert_allclose(inputs.values[table.row_index], plain[0], atol=2e-4)
    np.testing.assert_allclose(outputs.values, plain[1], atol=2e-4)
