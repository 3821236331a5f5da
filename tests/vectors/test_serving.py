"""The compiled lookups and the batch search, against the plain ways."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from subword import SubwordWarning, Vectors, Vocab
from subword.errors import FormatError, InputError
from subword.vectors import screening, search
from subword.vectors.parts import Parts
from subword.vectors.subwords import Subwords
from subword.vectors.table import unit
from subword.vectors.word_rules import WordRules
from tests.support.vector_samples import KINDS, UNSEEN, WORDS, assert_close, sample_vectors

PIECES = [*WORDS, *UNSEEN[:4], "Market", "</s>", "𝔘", *' \t\n\0\x0b\x1c\xa0,.("<>']
COMPILED = ["words", "hashed", "hashed-dense", "hashed-shared"]


def random_texts(seed, count=300):
    draw = random.Random(seed)
    return ["".join(draw.choices(PIECES, k=draw.randrange(9))) for _ in range(count)]


def varied(kind, rules, splits_phrases=False, half=False, **options):
    old = sample_vectors(kind, **options).parts
    table = old.table
    parts = Parts(
        Subwords(old.vocab, old.tokenizer, None, splits_phrases, rules),
        table.matrix.astype(np.float16) if half else table.matrix,
        combine=old.combine,
        row_ids=table.row_ids,
        row_index=table.row_index,
    )
    return Vectors.from_parts(parts)


@pytest.mark.parametrize("kind", COMPILED)
@pytest.mark.parametrize("seed", range(6))
def test_the_compiled_lookup_is_the_plain_one(kind, seed):
    draw = random.Random(seed)
    ngrams = {"min_n": draw.choice([1, 2, 3]), "max_n": draw.choice([3, 6])}
    vectors = varied(
        kind,
        WordRules(["keep", "split"][seed % 2], lowercase=seed == 3),
        splits_phrases=seed == 2,
        half=seed == 4,
        combine=draw.choice(["mean", "sum"]),
        dim=draw.choice([2, 7, 33]),
        **ngrams,
    )
    parts, texts = vectors.parts, random_texts(seed)
    assert parts.lookup is not None
    plain = parts.compose_plainly(list(map(parts.subwords.word_of, texts)))
    assert_close([vectors[text] for text in texts], plain)
    assert_close(vectors[texts], plain)
    for _ in ("cold", "warm"):
        assert_close(vectors.sentence_vectors(texts), parts.sentence_vectors_plainly(texts))


@pytest.mark.parametrize("kind", KINDS)
def test_a_batch_of_sentences_is_each_in_turn(kind):
    vectors, texts = varied(kind, WordRules("split")), random_texts(0, 30)
    found = vectors.sentence_vectors(iter(texts))
    assert found.dtype == np.float32 and vectors.sentence_vectors([]).shape == (0, 6)
    assert_close(found, [vectors.sentence_vector(text) for text in texts])
    assert_close(vectors.sentence_vector("market café"), unit(vectors[WORDS[0:4:3]]).mean(axis=0))
    with pytest.raises(TypeError, match="list of str"):
        vectors.sentence_vectors("one text")


def test_sentences_are_right_after_their_tokens_are_forgotten():
    # With rows this long, 64 MiB is 256 tokens.
    rows = np.random.default_rng(0).normal(size=(2, 2**16))
    vectors = Vectors(Vocab(["a", "b"]), rows)
    text = " ".join(f"a {number} b b" for number in range(300))
    assert_close(vectors.sentence_vector(text), [1 / 3, 2 / 3] @ unit(rows))


def test_threads_share_a_model():
    vectors, texts = varied("hashed", WordRules("split")), random_texts(1, 1000)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(vectors.sentence_vectors, [texts] * 4):
            assert_close(found, vectors.parts.sentence_vectors_plainly(texts))


def test_a_damaged_row_is_named_in_a_sentence():
    with pytest.raises(FormatError, match="'b' is not finite"):
        Vectors(Vocab(["a", "b"]), [[1.0], [np.inf]]).sentence_vectors(["a", "a b"])


@pytest.mark.parametrize("topn", [0, 1, 10, 300, 1000])
@pytest.mark.parametrize("among", [None, 70, ["w5", "w1", "w5", "absent", "w300"]])
def test_a_batch_of_searches_is_each_in_turn(topn, among, monkeypatch):
    monkeypatch.setattr(search, "_TILE_WORDS", 150)
    monkeypatch.setattr("subword.vectors.vectors.QUERY_BLOCK", 7)
    # Their unit vectors and cosines are exact, so ties are many and must fall the same way.
    rows = np.random.default_rng(topn).choice([-1, 1], size=(400, 16))
    vectors = Vectors(Vocab([f"w{number}" for number in range(400)]), rows)
    for queries in (vectors.words[:20], rows[:20]):
        expected = [vectors.most_similar(query, topn=topn, among=among) for query in queries]
        assert vectors.most_similar_batch(queries, topn=topn, among=among) == expected


@pytest.mark.parametrize("dim", [32, 101, 512])
def test_screening_loses_no_word(dim):
    if not screening.is_possible(dim):
        pytest.skip("screening needs AVX2")
    random = np.random.default_rng(dim)
    rows = random.normal(size=(1201, dim))
    rows[:300] = rows[0] + 0.05 * rows[:300]  # closer than bytes can tell
    rows[300:400] **= 5  # too large for their bytes
    rows[400:500] = np.sign(rows[400:500])
    rows[500:510], rows[510], rows[511] = -rows[:10], 0, 1
    units = unit(rows[random.permutation(len(rows))])
    queries = np.concatenate([units[:299], unit(np.ones((2, dim)) * [[1], [-1]])])
    for count in (1, 20):
        places, scores = search._best(queries, units, count, screening.Screen(units))
        cosines = queries @ units.T
        assert_close(scores, -np.sort(-cosines)[:, :count])
        assert_close(np.take_along_axis(cosines, places, 1), scores)


def test_many_searches_at_once():
    rows = np.random.default_rng(0).choice([-1, 1], size=(1100, 64))
    vectors = Vectors(Vocab([f"w{number}" for number in range(1100)]), rows)
    for among in (None, 1050, vectors.words[50:], 1050):
        found = vectors.most_similar_batch(vectors.words[:600], among=among)
        assert found[::60] == [
            vectors.most_similar(f"w{n}", among=among) for n in range(0, 600, 60)
        ]


def test_a_search_among_a_list_of_words():
    vectors = sample_vectors()
    found = vectors.most_similar("market", among=["café", "marketeers", "market", "ЖЖЖ"])
    assert [word for word, _ in found] == ["marketeers", "café"]
    assert_close(found[0][1], vectors.similarity("market", "marketeers"))


def test_odd_batches():
    vectors = sample_vectors()
    assert vectors.most_similar_batch([]) == []
    with pytest.warns(SubwordWarning, match="'ЖЖЖ' has no trained subword.* 1 more"):
        found = vectors.most_similar_batch(["ЖЖЖ", "market", "ЩЩЩ"], topn=2)
    assert list(map(len, found)) == [0, 2, 0]
    with pytest.raises(TypeError, match="list of words"):
        vectors.most_similar_batch("market")
    for bad in (np.ones(6), np.ones((2, 5)), np.full((2, 6), np.nan)):
        with pytest.raises(InputError, match="6 finite numbers"):
            vectors.most_similar_batch(bad)
