import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import Ragged, SubwordError, SubwordWarning, Vectors, Vocab
from subword.errors import InputError
from subword.vectors import table
from subword.vectors.parts import Parts
from subword.vectors.subwords import Subwords
from tests.support.vector_samples import (
    COUNTS,
    KINDS,
    UNSEEN,
    WORDS,
    assert_close,
    plain_vector,
    sample_vectors,
    tokenizer_of,
)


@pytest.mark.parametrize("combine", ["mean", "sum"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_vector_is_the_mean_or_sum_of_the_subwords(kind, combine):
    vectors, words = sample_vectors(kind, combine=combine), [*WORDS, *UNSEEN, "", "a market"]
    found = vectors[words]
    assert found.dtype == np.float32
    assert_close(found, [plain_vector(vectors, word) for word in words], 1e-4)
    assert_close(vectors["marketeers"], found[words.index("marketeers")])
    assert vectors[[]].shape == (0, vectors.dim)


@given(
    bags=st.lists(st.lists(st.integers(-1, 4), max_size=12), max_size=20),
    dtype=st.sampled_from([np.float32, np.float16]),
    shift=st.integers(0, 3),
)
def test_bags_sum_as_a_loop_does_in_any_block_size_and_alignment(bags, dtype, shift, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_VALUES", 15)
    values = np.arange(15, dtype=dtype).reshape(5, 3)
    matrix = np.frombuffer(bytes(shift) + values.tobytes(), dtype, offset=shift).reshape(5, 3)
    expected = [sum((values[row] for row in bag if row >= 0), np.zeros(3)) for bag in bags]
    assert table.sum_bags(matrix, Ragged.from_lists(bags)).tolist() == [
        e.tolist() for e in expected
    ]


def test_padded_rows_are_taken_without_a_copy():
    padded = np.arange(16, dtype=np.float32).reshape(2, 8)
    vectors = Vectors(Vocab(["a", "b"]), padded[:, :3])
    assert np.shares_memory(vectors.parts.table.matrix, padded)
    assert vectors["b"].tolist() == [8, 9, 10]


@pytest.mark.parametrize("kind", ["hashed", "hashed-dense", "hashed-shared", "exact"])
def test_coverage_is_the_share_of_ngrams_that_known_words_have(kind):
    vectors = sample_vectors(kind)
    trained = {ngram for word in WORDS for ngram in vectors.tokenizer.ngrams(word)}
    ngrams = vectors.tokenizer.ngrams("markey")
    assert vectors.coverage("markey") == sum(ngram in trained for ngram in ngrams) / len(ngrams)
    assert 0 < vectors.coverage("markey") < 1
    assert {name for name, _ in vectors.explain("markey")} == trained.intersection(ngrams)
    assert [vectors.coverage(word) for word in ("market", "qq", "")] == [1, 0, 0]


def test_shares_of_a_vector_add_up_to_one_and_fall():
    shares = [share for _, share in sample_vectors().explain("marketeers")]
    assert sum(shares) == pytest.approx(1)
    assert shares == sorted(shares, reverse=True)


@pytest.mark.parametrize("kind", ["words", "hashed", "exact", "wordpiece"])
def test_a_word_with_no_trained_subword_gives_no_nan(kind):
    vectors = sample_vectors(kind)
    assert vectors.coverage("qq") == 0
    assert not vectors["qq"].any()
    assert vectors.similarity("qq", "market") == 0
    assert not vectors.sentence_vector("qq qq").any()
    with pytest.warns(SubwordWarning, match="'qq' has no trained subword"):
        assert vectors.most_similar("qq") == []


def test_searches_agree_with_gensim():
    from gensim.models import KeyedVectors

    words = [f"w{number}" for number in range(300)]
    matrix = np.random.default_rng(1).normal(size=(300, 8)).astype(np.float32)
    ours, theirs = Vectors(Vocab(words), matrix), KeyedVectors(8)
    theirs.add_vectors(words, matrix)
    for found, expected in [
        (ours.most_similar("w1", among=50), theirs.most_similar("w1", restrict_vocab=50)),
        (ours.most_similar("w1"), theirs.most_similar("w1")),
        (ours.most_similar(matrix[3], topn=3), theirs.most_similar([matrix[3]], topn=3)),
        (ours.analogy("w1", "w2", "w3"), theirs.most_similar(["w2", "w3"], ["w1"])),
    ]:
        assert [word for word, _ in found] == [word for word, _ in expected]
        assert_close([score for _, score in found], [score for _, score in expected])
    assert ours.similarity("w1", "w2") == pytest.approx(theirs.similarity("w1", "w2"), abs=1e-6)
    assert len(ours.most_similar("w1", topn=1000)) == 299
    assert ours.most_similar("w1", topn=0) == []


def test_a_lower_casing_model_knows_a_word_in_any_case():
    vectors = sample_vectors(lowercase=True)
    assert "MARKET" in vectors
    assert vectors.most_similar("Market") == vectors.most_similar("market")


def test_words_added_to_the_tokenizer_later_change_nothing():
    tokenizer = tokenizer_of("wordpiece")
    matrix = np.random.default_rng(0).normal(size=(tokenizer.num_ids, 4))
    vectors = Vectors(Vocab.from_counts(COUNTS), matrix, tokenizer=tokenizer)
    before, ids = vectors["marketeers"], tokenizer.encode("marketeers")
    tokenizer.add_words(["marketeers"])
    vectors.tokenizer.add_words(["marketeers"])
    assert (vectors["marketeers"] == before).all()
    assert vectors.tokenizer.encode("marketeers") == ids


@pytest.mark.parametrize("kind", KINDS)
def test_pickles_and_copies_leave_the_caches_behind(kind):
    vectors = sample_vectors(kind)
    size = len(pickle.dumps(vectors))
    expected = vectors.most_similar("market")
    assert len(pickle.dumps(vectors)) == size
    for twin in (pickle.loads(pickle.dumps(vectors)), copy.deepcopy(vectors)):
        assert twin.most_similar("market") == expected


def test_threads_share_one_model():
    vectors = sample_vectors()
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(vectors.most_similar, WORDS * 4))
            == [sample_vectors().most_similar(word) for word in WORDS] * 4
        )


@pytest.mark.parametrize("kind", ["words", "hashed"])
@pytest.mark.parametrize(
    "call", ["__getitem__", "coverage", "explain", "most_similar", "sentence_vector"]
)
def test_bad_words_are_refused(kind, call):
    method = getattr(sample_vectors(kind), call)
    with pytest.raises(SubwordError, match="position 2"):
        method("ab\ud83d cd")
    with pytest.raises(TypeError):
        method(3)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1.0]], {}, "2 rows"),
        ([1.0, 2.0], {}, "columns"),
        ([[1.0], [2.0]], {"combine": "max"}, "combine"),
        ([[1.0], [2.0]], {"row_ids": [1, 0]}, "row_ids"),
        ([[1.0], [2.0]], {"row_ids": [0, 2]}, "row_ids"),
        ([[1.0], [2.0]], {"row_index": [0, 2]}, "row_index"),
        ([[1.0], [2.0]], {"row_index": [0, -1]}, "row_index"),
        ([[1.0], [2.0]], {"output": [[1.0, 1.0], [2.0, 2.0]]}, "output"),
    ],
)
def test_parts_that_do_not_fit_are_refused(matrix, options, message):
    with pytest.raises(SubwordError, match=message):
        Parts(Subwords(Vocab(["a", "b"])), matrix, **options)


def test_a_row_of_nan_is_an_error_and_never_a_score():
    with pytest.raises(SubwordError, match="'b' is not finite"):
        Vectors(Vocab(["a", "b"]), [[1.0], [np.nan]]).most_similar("a")


@pytest.mark.parametrize("kind", KINDS)
def test_a_smaller_copy_keeps_the_vectors_of_the_words_that_it_keeps(kind):
    vectors = sample_vectors(kind)
    small, half = vectors.shrink(words=3), vectors.shrink(half=True)
    assert small.words == WORDS[:3]
    assert small.vocab.counts.tolist() == [9, 7, 5]
    assert len(small.parts.table.matrix) < len(vectors.parts.table.matrix)
    assert_close(small[WORDS[:3]], vectors[WORDS[:3]])
    assert small.coverage("да") < 1
    assert (half.parts.table.matrix.dtype, half["market"].dtype) == (np.float16, np.float32)
    assert_close(half[WORDS], vectors[WORDS], 2e-3)


def test_a_dropped_word_is_built_from_the_ngrams_that_are_left():
    small = sample_vectors().shrink(words=1)
    assert list(small.tokenizer.vocab) == ["market"]
    assert "markets" not in small
    assert small.similarity("markets", "market") > 0.5


def test_half_precision_refuses_to_overflow():
    with pytest.raises(SubwordError, match="half precision"):
        Vectors(Vocab(["a"]), [[1e6]]).shrink(half=True)


def test_a_matrix_is_not_one_query():
    vectors = sample_vectors()
    matrix = vectors[WORDS[:2]]
    for query in ({"positive": matrix}, {"positive": "a", "negative": matrix}):
        with pytest.raises(InputError, match="a matrix is not one query"):
            vectors.most_similar(**query)
    with pytest.raises(InputError, match="6 finite numbers"):
        vectors.analogy(matrix, "a", "market")
    with pytest.raises(TypeError):
        vectors.similarity(matrix, "a")
    with pytest.raises(TypeError, match="not dict"):
        vectors.most_similar({"a": 0.9, "market": 0.1})
    assert vectors.most_similar(matrix[:1]) == vectors.most_similar(matrix[0])


def test_a_word_with_no_vector_does_not_drop_out_of_a_search():
    vectors = sample_vectors("words")
    with pytest.raises(InputError, match="'qq' has no trained subword"):
        vectors.analogy("qq", "market", "markets")
    with pytest.raises(InputError, match="is zero"):
        vectors.most_similar(["market", vectors["qq"]])
