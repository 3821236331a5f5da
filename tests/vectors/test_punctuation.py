"""The compiled cutting of punctuation, against its plain twin."""

import random

import numpy as np
import pytest

from subword._kernels.text import punctuation
from subword.vectors.word_rules import WordRules
from tests.reference import punctuation as plain

PARTS = [
    *"aUİß5٣½中𝔘",
    "Mr",
    "ending",
    "U.S",
    "f(x",
    *"...''’--[]()}{\"`,!¿。𐄀_#/+",
    *"\xa0\u200b\0",
]


def random_tokens(rng, number):
    return ["".join(rng.choices(PARTS, k=rng.randrange(6))) for _ in range(number)]


@pytest.mark.parametrize("lowercase", [False, True])
def test_words_are_those_of_the_plain_twin(lowercase):
    rng, rules = random.Random(lowercase), WordRules("split", lowercase)
    is_known = set(random_tokens(rng, 2000)).__contains__
    for token in random_tokens(rng, 20_000):
        words = plain.words(token, lowercase, is_known)
        assert rules.words(token, is_known) == words
        assert rules.word(token, is_known) == plain.word(token, lowercase, is_known)
        assert rules.may_change(token) or words == [token]


def test_marked_words_are_those_of_the_plain_twin():
    for seed in range(20):
        rng = random.Random(seed)
        counts = [(token, rng.choice([1, 4, 50])) for token in random_tokens(rng, 500)]
        assert punctuation.marked_words(counts, 5) == plain.marked_words(counts, 5) != {}


def test_a_word_owns_the_mark_that_it_nearly_always_has():
    counts = {"Mr.": 8, "(Mr.": 1, "Mr": 1, "end.": 5, "end": 5}
    assert punctuation.marked_words(counts.items(), 5) == {"Mr.": "Mr"}


def test_numpy_strings_are_cut_as_others_are():
    rules, token = WordRules("split"), np.str_("(fig),")
    assert rules.word(token, set().__contains__) == "fig"
    assert rules.words(token, set().__contains__) == ["(", "fig", ")", ","]
