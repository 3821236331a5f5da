"""Choosing the entries for a corpus."""

import random
from collections import Counter

import numpy as np
import pytest

from subword import BPE, SubwordError, SubwordWarning, WordPiece
from subword.corpus import held_out
from subword.corpus.reader import Corpus
from subword.tools import adapt
from subword.tools.adaptation.search import PieceTable, choose_pieces
from tests.reference import adapting as plain
from tests.support import published, shared_data

LETTERS = [prefix + letter for letter in "abcdef" for prefix in ("", "##")]


def model(*tokens, slots=4):
    return WordPiece.from_tokens(
        ["[UNK]", *(f"[unused{n}]" for n in range(slots)), *LETTERS, *tokens]
    )


def random_case(seed):
    """No word has a letter twice: the search counts a piece's repeats in one word only roughly."""
    draw = random.Random(seed)

    def word(longest):
        return "".join(draw.sample("abcdef", draw.randint(2, longest)))

    tokens = sorted({draw.choice(["", "##"]) + word(3) for _ in range(25)})
    return model(*tokens), {word(6): draw.randint(2, 30) for _ in range(40)}


def search(tok, counts, wanted):
    table = PieceTable(tok.longest_match(), list(counts), np.array(list(counts.values())))
    return choose_pieces(table, wanted, lambda done: None)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_agrees_with_cutting_every_word_again(seed):
    tok, counts = random_case(seed)
    vocabulary = set(tok.vocab)
    assert list(search(tok, counts, 1).values()) == [plain.best_saving(counts, vocabulary)]
    chosen = search(tok, counts, 20)
    assert len(chosen) == 20 and not vocabulary & set(chosen)
    vocabulary |= set(chosen)
    total = plain.count_tokens(counts, vocabulary)
    for token, worth in chosen.items():
        assert plain.count_tokens(counts, vocabulary - {token}) - total == worth


def test_a_word_that_would_break_up_another_is_passed_over():
    assert search(model("##bcdef"), {"ab": 50, "abcdef": 20, "fe": 30}, 1) == {"fe": 30}


def test_no_entry_leads_a_word_to_a_dead_end():
    assert list(search(model("##bx"), {"ab": 50, "abx": 2, "fe": 10}, 1)) == ["fe"]


def test_missing_characters_come_first_and_the_model_stays():
    tok = model(slots=3)
    result = adapt(tok, Corpus.from_texts(["abcdef abcdef xa ay"] * 200))
    assert [(c.token, c.id, c.kind) for c in result.chosen] == [
        ("##y", 1, "character"),
        ("x", 2, "character"),
        ("abcdef", 3, "word"),
    ]
    assert result.before.unk_rate == pytest.approx(0.5, abs=0.05) and result.after.unk_rate == 0
    assert result.after.tokens_per_word == pytest.approx(1.5, abs=0.05)
    assert result.tokenizer.tokenize("xay abcdef") == ["x", "##a", "##y", "abcdef"]
    assert not tok.added_words


def test_the_held_out_text_plays_no_part_in_the_choice():
    words = [f"{n:04b}".translate(str.maketrans("01", "ab")) * 25 for n in range(10)]
    result = adapt(
        model(slots=20), Corpus.from_texts([f"{word} " for word in words[:9]] + ["fed " * 5])
    )
    assert result.before.words == 5 and result.after == result.before


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_parting_loses_no_word_and_holds_a_bounded_share(separator, monkeypatch):
    words, held = [f"w{n}" for n in range(20_000)], []
    monkeypatch.setattr(held_out, "_MAX_HELD_CHARACTERS", 5000)
    rest = list(held_out.split_corpus(Corpus.from_texts([separator.join(words)]), held))
    assert Counter(" ".join(rest + held).split()) == Counter(words)
    assert 2000 < sum(map(len, held)) <= 5000


def test_growing_and_a_lower_limit():
    texts = ["abc bcd cde def fed edc"] * 50
    assert len(adapt(model(), Corpus.from_texts(texts), words=2).chosen) == 2
    assert adapt(model(), Corpus.from_texts(texts), words=6, grow=True).after.tokens_per_word == 1


def test_a_tiny_corpus_is_measured_on_itself():
    with pytest.warns(SubwordWarning, match="too short"):
        assert adapt(model(), Corpus.from_texts(["abc abc"])).after.tokens == 2


@pytest.mark.parametrize(
    ("tok", "text", "options", "message"),
    [
        (model(), " \n", {}, "no words"),
        (model(), "abc", {"words": 5}, "only 4 are free"),
        (model(slots=0), "abc", {}, "--grow"),
        (BPE.from_merges([]), "abc", {}, "WordPiece"),
    ],
)
def test_bad_input_names_its_cause(tok, text, options, message):
    with pytest.raises(SubwordError, match=message):
        adapt(tok, Corpus.from_texts([text]), **options)


@pytest.mark.parametrize(("language", "share"), [("fi", 0.77), ("ko", 0.55)])
def test_bert_on_lines_that_it_never_saw(language, share):
    tok, lines = published.ours("bert-base-uncased"), shared_data.sample_lines(language, 10**9)
    size = len(lines) // (1 if language == "fi" else 4)
    unseen, seen = lines[:size:10], [line for n, line in enumerate(lines[:size]) if n % 10]
    result = adapt(tok, Corpus.from_texts(seen))
    ids = result.tokenizer.encode_batch(unseen).values
    assert len(ids) <= share * len(tok.encode_batch(unseen).values)
    assert result.after.unk_rate < 0.01 and result.after.tokens < result.baseline.tokens
