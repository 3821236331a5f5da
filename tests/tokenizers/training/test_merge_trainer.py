import random
from operator import add

import numpy as np
import pytest

from subword.errors import InputError, SettingError
from subword.ragged import Ragged
from subword.textbook import merge_pair
from subword.tokenizers.training import merge_trainer
from subword.tokenizers.training.merge_trainer import MergeStep, learn_merges
from tests.reference import merge_trainer as reference

PLAIN = {"join": add, "is_reserved": lambda token: False, "max_merges": None, "max_tokens": None}
BOOK = {"fast_": 4, "faster_": 3, "tall_": 5, "taller_": 4}


def learn(counts, **options):
    """The merges of {word: count}, each spelled as "left right"."""
    tokens = sorted(set("".join(counts)))
    words = Ragged.from_lists([tokens.index(letter) for letter in word] for word in counts)
    merges = learn_merges(words, np.array([*counts.values()]), tokens, **PLAIN | options)
    return [f"{tokens[left]} {tokens[right]}" for left, right, _, _ in merges]


def assert_same_as_reference(words, counts, tokens, **options):
    ours, theirs = list(tokens), list(tokens)
    merges = learn_merges(Ragged.from_lists(words), np.array(counts), ours, **PLAIN | options)
    options.pop("threads", None)
    expected = reference.learn_merges(words, counts, theirs, **PLAIN | options)
    assert merges.tolist() == list(map(list, expected))
    assert ours == theirs


def random_corpus(rng):
    letters = rng.choice([1, 2, 3, 6])
    symbols = [*range(letters)] * 6 + [-1]
    longest = rng.choice([3, 8, 30])
    words = [rng.choices(symbols, k=rng.randint(0, longest)) for _ in range(rng.randint(1, 12))]
    scale = rng.choice([0, 0, 10**4, 2**33, 2**50])
    counts = [rng.choice([0, 1, 1, 1, 2, 3]) * (scale + rng.choice([1, 1, 2])) for _ in words]
    return words, counts, list("abcdef"[:letters])


def test_the_books_merges():
    expected = "t a,ta l,tal l,f a,fa s,fas t,e r,er _,tall _,fast _".split(",")  # noqa: SIM905
    assert learn(BOOK, max_merges=10) == expected


def test_training_ends_when_the_pairs_run_out():
    assert len(learn(BOOK, max_merges=13)) == 12


def test_overlaps_count_and_merge_left_to_right():
    options = {"max_merges": 3, "tie_break": "lowest-id"}
    assert learn({"aaabdaaabac": 1}, **options) == ["a a", "a b", "aa ab"]


def test_counts_beyond_32_bits():
    assert learn({"cd": 7, "ab": 3_000_000_000, "ef": 2**32 + 1}) == ["e f", "a b", "c d"]


@pytest.mark.parametrize("count", [10**9, 2**58])
def test_likelihoods_too_close_for_floating_point(count):
    # n / (n + 1)**2 loses to n / (n * (n + 2)) by a hair; a tie would go to "cd".
    counts = {"cd": count, "c": 1, "d": 1, "ab": count, "a": 2}
    assert learn(counts, score="likelihood") == ["a b", "c d"]


@pytest.mark.parametrize("score", ["frequency", "likelihood"])
@pytest.mark.parametrize("tie_break", ["first-seen", "lowest-id"])
class TestAgainstReference:
    @pytest.fixture(autouse=True)
    def small_stretches(self, monkeypatch):
        monkeypatch.setattr(merge_trainer, "_SCANNED_A_TOKEN", 1)

    def test_random_words(self, tie_break, score, monkeypatch):
        for seed in range(250):
            rng = random.Random(seed)
            # Guesses at the last count from far too high to far too low.
            monkeypatch.setattr(merge_trainer, "LAST_COUNT_DIVISOR", rng.choice([1, 4, 64]))
            assert_same_as_reference(
                *random_corpus(rng),
                max_merges=rng.choice([None, 0, 3, 20]),
                max_tokens=rng.choice([None, None, 2, 15]),
                min_frequency=rng.choice([0, 1, 2, 4]),
                tie_break=tie_break,
                score=score,
                threads=rng.choice([1, 1, 2, 7]),
            )

    def test_spellings_that_repeat_or_are_reserved(self, tie_break, score):
        joins = [add, lambda a, b: "".join(sorted(a + b)), lambda a, b: (a + b)[-2:], max]
        for seed in range(250):
            rng = random.Random(seed)
            assert_same_as_reference(
                *random_corpus(rng),
                join=rng.choice(joins),
                is_reserved=set(rng.sample(["aa", "ab", "ba", "aab", "bc"], 2)).__contains__,
                max_merges=rng.choice([5, 40]),
                min_frequency=rng.choice([1, 2, 4]),
                tie_break=tie_break,
                score=score,
                threads=rng.choice([1, 1, 2, 7]),
            )

    def test_long_position_lists_from_threads(self, tie_break, score):
        rng = random.Random(0)
        words = [rng.choices(range(3), [6, 2, 1], k=length) for length in (2500, 7, 1200)]
        options = {"max_merges": 40, "tie_break": tie_break, "score": score, "threads": 3}
        assert_same_as_reference(words, [1, 900, 2], list("abc"), **options)


def test_a_million_symbols():
    tokens = [f"w{index}" for index in range(1_100_000)]
    rng = random.Random(0)
    used = [0, 1, 2**16, 2**20, len(tokens) - 1]
    words = [rng.choices(used, k=9) for _ in range(20)]
    assert_same_as_reference(words, rng.choices([1, 1022, 1023, 1024], k=20), tokens, max_merges=4)


def test_one_very_long_word():
    word = "".join(random.Random(0).choices("acgt", k=200_000))
    assert len(learn({word: 1}, max_merges=2000)) == 2000
    assert learn({"a": 1, "a" * 2**17: 1})[-1] == " ".join(["a" * 2**15] * 2)


def test_on_merge_sees_each_step():
    steps = []
    assert learn(BOOK, on_merge=steps.append) == learn(BOOK)
    assert [step.number for step in steps] == [*range(1, 13)]
    assert steps[1] == MergeStep(
        number=2,
        pair=("ta", "l"),
        token="tal",
        count=9,
        rivals=((("l", "l"), 9), (("f", "a"), 7), (("a", "s"), 7)),
        words=(
            ((*"fast_",), 4),
            ((*"faster_",), 3),
            (("tal", *"l_"), 5),
            (("tal", *"ler_"), 4),
        ),
    )
    assert steps[-1].rivals == ()


@pytest.mark.parametrize("score", ["frequency", "likelihood"])
def test_rivals_are_the_next_best_pairs(score):
    options = {"min_frequency": 2, "tie_break": "first-seen", "score": score}
    for seed in range(60):
        words, counts, tokens = random_corpus(random.Random(seed))
        steps = []
        limits = {"max_merges": 12, "on_merge": steps.append}
        rows = Ragged.from_lists(words)
        merges = learn_merges(rows, np.array(counts), tokens, **PLAIN | options | limits)
        for (left, right, result, _), step in zip(merges.tolist(), steps, strict=True):
            ranked = reference.ranked_pairs(words, counts, **options)[1:4]
            assert step.rivals == tuple(((tokens[a], tokens[b]), n) for (a, b), n in ranked)
            words = [merge_pair(word, (left, right), result) for word in words]


def test_a_large_corpus_is_not_shown():
    steps = []
    learn({f"ab{number}": 1 for number in range(51)}, max_merges=1, on_merge=steps.append)
    assert steps[0].words is None


def test_progress_reaches_the_number_of_merges():
    reports = []
    learn(BOOK, max_merges=10, progress=lambda *report: reports.append(report))
    assert reports[-1] == ("Learning merges", 10, 10)


@pytest.mark.parametrize(
    ("word", "counts", "options", "error", "message"),
    [
        ([0, 2], [1], {}, InputError, "not one of the 2 tokens"),
        ([0, -2], [1], {}, InputError, "not one of the 2 tokens"),
        ([0, 1], [-1], {}, InputError, "0 or more"),
        ([0, 1], [1, 1], {}, InputError, "one count"),
        ([0, 0, 0], [2**62], {}, InputError, "64 bits"),
        ([0, 1], [1], {"tie_break": "random"}, SettingError, "first-seen"),
        ([0, 1], [1], {"score": "pmi"}, SettingError, "likelihood"),
        ([0, 1], [1], {"on_merge": True}, TypeError, "on_merge"),
    ],
)
def test_bad_arguments(word, counts, options, error, message):
    with pytest.raises(error, match=message):
        learn_merges(Ragged.from_lists([word]), np.array(counts), ["a", "b"], **PLAIN | options)
