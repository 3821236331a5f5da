"""Unigram's trainer: its counts against the twin's, and what a trained model promises."""

import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import subword
from subword import BPE, SubwordError, SubwordWarning, Unigram, tools
from subword._kernels.tables.trie import Trie
from subword._kernels.unigram.lattice import Lattice
from subword.corpus import Corpus
from subword.ragged import Ragged
from tests.reference import unigram as reference
from tests.support.cli_runner import failure, run
from tests.support.shared_data import sample_lines, tricky_texts

AWKWARD = [
    "  two  spaces ",
    "a\tb\r\nc\n",
    "\N{LOWER ONE EIGHTH BLOCK}x \ufdd0\ufdd1",
    "nul\0",
    " ",
]


@cache
def english(**options):
    return Unigram.train_from_iterator(sample_lines("en"), vocab_size=1000, **options)


@given(
    st.dictionaries(st.text("abc", min_size=1, max_size=8), st.integers(1, 9), min_size=1),
    st.dictionaries(st.text("abc", min_size=2, max_size=4), st.integers(1, 5)),
    st.randoms(use_true_random=False),
)
def test_uses_and_losses_are_the_twins(words, longer, rng):
    costs = {"a": 1, "b": 2, "c": 2} | longer
    pieces, rows = list(costs), Ragged.from_lists([list(map(ord, word)) for word in words])
    lattice = Lattice(
        Trie(pieces, list(range(len(pieces))), []),
        rows.values.astype(np.int32),
        rows.offsets,
        np.array(list(words.values())),
    )
    kept = [len(piece) == 1 or rng.random() < 0.8 for piece in pieces]
    lattice.keep(np.array(kept))
    uses, losses = lattice.tally(np.array(list(costs.values()), np.int32), True)
    expected = reference.tally(words, {p: costs[p] for p, k in zip(pieces, kept, strict=True) if k})
    assert uses.tolist() == [expected[0][piece] for piece in pieces]
    assert losses[3:].tolist() == [expected[1][piece] for piece in pieces[3:]]


def test_the_size_is_exact_and_the_scores_are_log_probabilities():
    tok = english()
    assert len(tok.vocab) == len(tok.scores) == 1000
    assert np.exp(tok.scores[4:]).sum() == pytest.approx(1, abs=0.005)
    assert np.array_equal(tok.scores * 128, np.round(tok.scores * 128))


def test_it_needs_fewer_tokens_than_its_seeds_would():
    lines = sample_lines("en")
    seeds = BPE.train_from_iterator(lines, vocab_size=1000)
    assert len(english().encode_batch(lines).values) < len(seeds.encode_batch(lines).values)


def test_the_defaults_lose_no_text():
    texts = [*AWKWARD, *tricky_texts()]
    tok = Unigram.train_from_iterator(texts, special_tokens=["<unknown>"])
    assert tok.decode_batch(tok.encode_batch(texts)) == texts
    unseen = english(byte_fallback=True)
    assert unseen.decode_batch(unseen.encode_batch(texts)) == texts
    assert unseen.decode_batch(unseen.encode_batch(texts, alpha=0.1, seed=0)) == texts
    assert english().decode(english().encode(" a\tb\r\n\nc  ")) == " a\tb\r\n\nc  "


def test_a_piece_keeps_to_one_script_and_to_its_length():
    counts = {"abcdefgh,12мирかな漢e\u0301": 5}
    tok = Unigram.train_from_counts(counts, max_token_length=5)
    assert tok.tokenize("".join(counts))[-4:] == [",12", "мир", "かな漢", "e\u0301"]
    assert max(len(token) for token in list(tok.vocab)[4:]) <= 5


def test_threads_change_nothing(tmp_path):
    (tmp_path / "text").write_text("\n".join(sample_lines("ko") * 60), encoding="utf-8")
    records = [Unigram.train(tmp_path / "text", threads=n).to_record() for n in (1, 3)]
    assert records[0] == records[1]


def test_sizes_out_of_reach_are_named():
    with pytest.raises(SubwordError, match="needs at least 10"):
        Unigram.train_from_counts({"ab": 2}, vocab_size=9)
    with pytest.warns(SubwordWarning, match="has 12 tokens"):
        Unigram.train_from_counts({"ab": 2}, vocab_size=50)
    letters = "".join(map(chr, range(0x4E00, 0x4E00 + 9000)))
    assert len(Unigram.train_from_counts({letters: 1, "ab": 2}).vocab) == 9012


def test_the_alphabet_can_be_capped_and_text_folded():
    tok = Unigram.train_from_counts({"AAB": 5, "aaq": 1}, max_alphabet=2, lowercase=True)
    assert tok.tokenize("AAb qa") == ["▁aab", "▁", "<unk>", "a"]


def test_a_sweep_measures_the_truncated_models():
    lines = sample_lines("en")
    held = Corpus.from_texts(lines[:50])
    swept = tools.sweep(Corpus.from_texts(lines), kind="unigram", sizes=[400, 900], held_out=held)
    for row in swept.rows:
        small = swept.tokenizer.truncate(row.vocab_size)
        assert row.tokens == len(small.encode_batch(lines[:50]).values)


def test_a_truncated_model_is_almost_as_good_as_one_trained_at_that_size():
    lines = sample_lines("en")
    truncated = Unigram.train_from_iterator(lines, vocab_size=3000).truncate(1000)
    tokens, fewest = (len(tok.encode_batch(lines).values) for tok in (truncated, english()))
    assert fewest <= tokens < 1.05 * fewest


def test_the_commands_count_train_sample_and_explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("\n".join(sample_lines("en")), encoding="utf-8")
    run("train-unigram", "text", "--vocab-size", 1000)
    assert subword.load("unigram.json").to_record() == english().to_record()
    run("count", "text", "--for", "unigram", "-o", "counts")
    run("train-unigram", "--counts", "counts", "--vocab-size", 1000, "-o", "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "unigram.json").read_bytes()
    assert "--for unigram" in failure("train-bpe", "--counts", "counts")

    text = " the\tinternational  states"
    drawn = run("encode", "unigram.json", text, "--alpha", 0, "--seed", 1).stdout
    assert drawn != run("encode", "unigram.json", text).stdout
    assert run("decode", "unigram.json", input=drawn).stdout == text + "\n"
    [word] = json.loads(run("encode", "unigram.json", "the", "--explain", "--json").stdout)
    assert word["steps"][-1]["score"] == english().scores[english().vocab["▁the"]]
