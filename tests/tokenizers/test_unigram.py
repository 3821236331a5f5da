"""Unigram's cuts: the best, the n best and the sampled, against a list of every cut."""

import math
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import subword
from subword import BPE, SubwordError, Unigram, Vocab, tools
from subword.text.splitting import Splitting
from subword.tokenizers.spelling import BYTE_TOKENS
from tests.reference import unigram as reference

# Few values, all exact in binary, so that ties are common and are true ties.
vocabularies = st.dictionaries(
    st.text("abé", min_size=1, max_size=4), st.sampled_from([-1.0, -1.5, -2.0, -3.0]), min_size=1
)
words = st.text("abéz", min_size=1, max_size=9)
SCORES = {"a": -1.0, "b": -2.0, "c": -2.0, "ab": -2.5, "bc": -3.0, "abc": -5.0}


def model(scores, *extra, **settings):
    vocab = Vocab(["<unk>", *scores, *extra], unk_token="<unk>")
    return Unigram(vocab, [0, *scores.values()], splitting=Splitting(), unmatched=[0], **settings)


@given(vocabularies, words, st.booleans(), st.integers(1, 12))
def test_the_best_cuts_are_the_twins(scores, word, float32, n):
    tok = model(scores, float32=float32)
    expected = reference.ranked(word, scores, min(scores.values()) - 10)[:n]
    assert tok.tokenize(word) == expected[0][0]
    assert [(tok.vocab.to_tokens(ids), score) for ids, score in tok.nbest(word, n)] == expected


@given(vocabularies, words, words, st.integers(1, 12))
def test_the_n_best_of_a_text_join_those_of_its_words(scores, first, second, n):
    tok = model(scores)
    found = tok.nbest(f"{first} {second}", n)
    joined = [(a + b, x + y) for a, x in tok.nbest(first, 300) for b, y in tok.nbest(second, 300)]
    assert [score for _, score in found] == sorted((s for _, s in joined), reverse=True)[:n]
    assert all(path in joined for path in found)
    assert found[0][0] == tok.encode(f"{first} {second}")


def test_nbest_keeps_added_words_whole_and_takes_an_empty_text():
    tok = model(SCORES)
    tok.add_words(["x y"], grow=True)
    assert [ids for ids, _ in tok.nbest("ab x y", 5)] == [[4, 7], [1, 2, 7]]
    assert tok.nbest("", 3) == [([], 0.0)]
    with pytest.raises(SubwordError, match="at least 1"):
        tok.nbest("ab", 0)


@pytest.mark.parametrize("alpha", [0, 0.3, 2])
def test_a_cut_is_drawn_by_its_probability_to_the_power_alpha(alpha):
    tok, draws = model(SCORES), 20_000
    weights = {tuple(cut): math.exp(alpha * s) for cut, s in reference.ranked("abcab", SCORES, 0)}
    seen = Counter(map(tuple, tok.encode_batch(["abcab"] * draws, alpha=alpha, seed=1).tolist()))
    assert len(seen) <= len(weights)
    for cut, weight in weights.items():
        share = weight / sum(weights.values())
        assert seen[tuple(tok.vocab[cut])] / draws == pytest.approx(share, abs=0.012)


def test_draws_depend_on_the_seed_and_the_row_alone():
    tok, texts = model(SCORES), ["abcab " * 3000] * 40
    plain = tok.encode(texts[0])
    rows = tok.encode_batch(texts, alpha=0.1, seed=7, threads=1)
    assert rows == tok.encode_batch(texts, alpha=0.1, seed=7, threads=2)
    assert rows[0].tolist() == tok.encode(texts[0], alpha=0.1, seed=7) != rows[1].tolist()
    assert rows[0].tolist() == tok.encode_with_offsets(texts[0], alpha=0.1, seed=7)[0]
    assert rows[0].tolist() == tok(texts[0], alpha=0.1, seed=7).input_ids
    assert tok.encode(texts[0], alpha=0.1) != tok.encode(texts[0], alpha=0.1)
    assert tok.encode(texts[0]) == plain == tok.encode(texts[0], alpha=1e6)


def test_each_model_refuses_the_others_randomness():
    with pytest.raises(SubwordError, match="Unigram's cuts, and this is a BPE"):
        BPE.from_merges([("a", "b")]).encode("ab", alpha=0.1)
    with pytest.raises(SubwordError, match="needs a BPE"):
        model(SCORES).encode("ab", dropout=0.1)
    with pytest.raises(SubwordError, match="alpha"):
        model(SCORES).encode("ab", alpha=-1)


@pytest.mark.parametrize(
    ("byte_offsets", "expected"),
    [
        ("character", [(1, 2), (2, 3), (2, 3)]),
        ("run", [(1, 3), (1, 3), (1, 3)]),
        ("last", [(1, 2), (2, 2), (2, 3)]),
    ],
)
def test_unknown_characters_fuse_or_become_bytes(byte_offsets, expected):
    assert model(SCORES).encode_with_offsets("azéb") == ([1, 0, 2], [(0, 1), (1, 3), (3, 4)])
    tok = model(SCORES, *BYTE_TOKENS, byte_fallback=True, byte_offsets=byte_offsets)
    assert tok.tokenize("azéb") == ["a", "<0x7A>", "<0xC3>", "<0xA9>", "b"]
    assert tok.encode_with_offsets("azéb")[1] == [(0, 1), *expected, (3, 4)]
    assert tok.tokenize("<0x7A>")[0] == "<0x3C>"


def test_an_unknown_character_without_an_unknown_token_is_named():
    with pytest.raises(SubwordError, match=r"U\+007A"):
        Unigram(Vocab(["a"]), [-1], splitting=Splitting()).encode("az")


def test_a_user_defined_piece_is_favoured_and_keeps_its_score():
    tok = model(SCORES, user_defined=[6])
    assert tok.tokenize("abc") == ["abc"] and tok.scores[6] == -5


@pytest.mark.parametrize(
    "settings",
    [
        {"scores": [math.nan]},
        {"scores": [-1, -1]},
        {"scores": [[-1]]},
        {"scores": [-1], "unmatched": [1]},
        {"scores": [-1], "user_defined": [-1]},
        {"scores": [-1], "unknown_score": math.inf},
    ],
)
def test_unsound_settings_are_refused(settings):
    with pytest.raises(SubwordError):
        Unigram(Vocab(["a"]), **settings)


def test_an_added_word_is_a_piece_that_takes_in_its_space(tmp_path):
    tok = Unigram.train_from_counts({"tree": 3, "top": 3, "a": 2, "(北京)": 1}, unused=5)
    ids = tok.add_words(["treetop", "北京", "top tree"])
    tok.save(tmp_path / "tok.json")
    text = "a treetop (北京)  a top tree"
    for each in (tok, subword.load(tmp_path / "tok.json")):
        assert each.added_words == ids
        assert each.tokenize(text) == [
            "▁a",
            "▁treetop",
            "▁",
            "(",
            "北京",
            ")",
            "▁",
            "▁a",
            "▁top▁tree",
        ]
        assert each.decode(each.encode(text)) == text
    tok.release_words(["treetop"])
    assert tok.tokenize("treetop") == ["▁tree", "t", "op"]


def test_a_word_typed_over_a_slot_is_found_after_another(tmp_path):
    path = tmp_path / "tok.json"
    Unigram.train_from_counts({"tree": 3, "top": 3}, unused=1).save(path)
    path.write_bytes(path.read_bytes().replace(b"[unused0]", b"treetop"))
    tok = subword.load(path)
    assert tok.tokenize("top treetop tree") == ["▁top", "treetop", "▁tree"]
    assert tok.decode(tok.encode("top treetop tree")) == "top treetop tree"


def test_an_explanation_ends_in_the_best_of_the_cuts():
    [word] = tools.explain(model(SCORES), "abcz")
    assert [(step.number, " ".join(step.pieces), step.score) for step in word.steps[-2:]] == [
        (2, "ab c <unk>", -19.5),
        (1, "a bc <unk>", -19.0),
    ]


def test_a_saved_model_keeps_its_results():
    tok = subword.load(Path(__file__).parents[1] / "fixtures/tokenizer-unigram-v2.json")
    ids = tok.encode(" tallest  faster\tfall?")
    assert ids == [16, 4, 16, 27, 6, 11, 17, 12, 0] and tok.added_words == {"tallest": 4}
    assert tok.decode(ids) == " tallest  faster\tfall<unk>"
