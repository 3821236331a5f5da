import json
import pickle
import random
from collections import Counter
from pathlib import Path

import pytest

from subword import SubwordError, SubwordWarning, train_vectors
from subword.corpus.reader import Corpus
from subword.tools import Phrases, train_phrases
from tests.reference import phrases as plain
from tests.support.made_up_text import made_up_lines, write_lines
from tests.support.shared_data import data_path

FIXTURE = Path(__file__).parents[1] / "fixtures" / "phrases-v1.json"


def texts(*lines):
    return Corpus.from_texts(lines)


@pytest.mark.parametrize("score", ["frequency", "likelihood"])
@pytest.mark.parametrize("seed", range(3))
def test_learning_and_joining_match_the_plain_way(score, seed):
    lines = made_up_lines(seed, letters="abé,", distinct=25)
    expected = plain.learn(lines[:200], 40, score)
    phrases = train_phrases(texts(*lines[:200]), merges=40, score=score, min_frequency=2)
    assert phrases.counts == {f"{left} {right}": count for left, right, count in expected}
    joined = phrases.join("\n".join(lines)).split("\n")
    assert [line.split() for line in joined] == [plain.join(x, phrases.merges) for x in lines]


@pytest.mark.parametrize("seed", range(3))
def test_association_matches_the_plain_way(seed):
    rng = random.Random(seed)
    words = [f"w{number}" + "." * (number % 9 == 8) for number in range(300)]
    terms = [" ".join(rng.sample(words, rng.randint(2, 4))) for _ in range(25)]
    parts = rng.choices(["the", "of", *terms, *words], [900, 600] + [6] * 25 + [1] * 300, k=8000)
    parts = [rng.choices(["{}", "{},", "{}.", "({}"], [9, 2, 1, 1])[0].format(x) for x in parts]
    lines = [" ".join(parts[start : start + 20]) for start in range(0, len(parts), 20)]
    expected = plain.learn(lines, 40, "association")
    assert len(expected) == 40
    assert train_phrases(texts(*lines), merges=40).merges == [(a, b) for a, b, _ in expected]


def test_by_default_the_penn_treebank_gives_names_and_terms():
    first = list(train_phrases(data_path("ptb/ptb.train.txt"), merges=50).counts)
    assert first[0] == "new york"
    assert {"wall street", "real estate", "chief executive officer", "hong kong"} < set(first)
    grammar = {"the", "of", "in", "a", "to", "and", "is", "has", "will", "n't", "N", "<unk>"}
    assert not grammar & set(" ".join(first).split())


def test_punctuation_joins_a_phrase_only_at_its_edges():
    lines = ["St. Louis"] * 4 + ["(St. Louis),"] * 2 + ["for example,", "yes, sir"] * 3
    lines += ["done. Then"] * 2 + ["done"] * 3
    assert train_phrases(texts(*lines)).counts == {"St. Louis": 4, "(St. Louis),": 2}


def test_likelihood_prefers_words_that_keep_each_other_company():
    corpus = texts(*["of the"] * 9, *["of", "the"] * 9, *["chief executive officer"] * 5)
    assert list(train_phrases(corpus, merges=1, score="frequency").counts) == ["of the"]
    by_likelihood = train_phrases(corpus, merges=2, score="likelihood")
    assert by_likelihood.counts == {"chief executive": 5, "chief executive officer": 5}


def test_no_phrase_crosses_a_line_end_or_punctuation():
    assert not len(train_phrases(texts("a\nb", "a", "b", "a , b", "a , b")))
    assert Phrases([("a", "b", 2)]).join("a\nb a , b") == "a\nb a , b"


def test_joining_changes_only_the_gaps_inside_phrases():
    phrases = Phrases([("new", "york", 2)], delimiter="+")
    assert phrases.join(" new \t york\u3000😀 New york  new york\n") == (
        " new+york\u3000😀 New york  new+york\n"
    )
    assert Phrases([("new", "york", 2)], lowercase=True).join("In New York") == "in new_york"
    assert [Phrases([]).join("a b"), phrases.join("")] == ["a b", ""]


def test_one_long_line_is_trained_on_and_joined_whole(tmp_path):
    corpus = write_lines(tmp_path / "a.txt", [" ".join(["a_b c"] * 300_000)])
    phrases = train_phrases(corpus, merges=1)
    assert phrases.counts == {"a_b c": 300_000}
    phrases.join_corpus(corpus, tmp_path / "joined.txt")
    joined = (tmp_path / "joined.txt").read_text()
    assert Counter(joined.split(" ")) == {"a_b_c": 299_999, "a_b_c\n": 1}


def test_vectors_are_trained_on_the_joined_corpus(tmp_path):
    corpus = write_lines(tmp_path / "a.txt", [f"{x} new york" for x in made_up_lines(0)])
    train_phrases(corpus, merges=1).join_corpus(corpus, tmp_path / "joined.txt")
    vectors = train_vectors(
        tmp_path / "joined.txt", dim=8, epochs=1, subwords=False, subsample=None
    )
    assert "new_york" in vectors.words
    assert "york" not in vectors.words


def test_saving_and_pickling(tmp_path):
    phrases = train_phrases(texts("New York", "new york"), lowercase=True, delimiter="·")
    phrases.save(tmp_path / "p.json")
    assert phrases.join("NEW York") == "new·york"
    for copy in (Phrases.load(tmp_path / "p.json"), pickle.loads(pickle.dumps(phrases))):
        assert (copy.counts, copy.join("NEW York")) == ({"new york": 2}, "new·york")


def test_the_first_version_of_the_file_opens():
    phrases = Phrases.load(FIXTURE)
    assert phrases.counts == {"new york": 3, "new york city": 2}
    assert phrases.join("In New York City") == "in new_york_city"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "upgrade subword"),
        ({"format": "subword-vocab"}, "not a subword-phrases file"),
        ({"merges": [["a b", "c", 1]]}, "neither one word nor an earlier phrase"),
        ({"merges": [["a", "", 1]]}, "inconsistent"),
        ({"merges": [["a", "b"]]}, "inconsistent"),
        ({"delimiter": " "}, "one character"),
    ],
)
def test_a_damaged_file_is_refused(changes, message, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(FIXTURE.read_text()) | changes))
    with pytest.raises(SubwordError, match=message):
        Phrases.load(tmp_path / "p.json")


def test_an_empty_corpus_is_an_error_and_a_small_one_a_warning():
    with pytest.raises(SubwordError, match="no words"):
        train_phrases(texts(" "))
    with pytest.warns(SubwordWarning, match="after 1 phrases"):
        train_phrases(texts("a b", "a b"), merges=5)
