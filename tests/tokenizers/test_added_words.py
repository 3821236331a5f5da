"""Added words match where people expect, here and in transformers."""

import pytest

import subword
from subword import BPE, ByteBPE, SubwordError, WordPiece
from tests.support import published
from tests.support.cli_runner import run

TEXT = ["the tall hospitals are near Ada, [E1] 我爱北京天安门 <tool_call>"] * 2
MODELS = {
    "gpt2": lambda: published.ours("gpt2"),
    "roberta": lambda: published.ours("roberta-base"),
    "bert": lambda: published.ours("bert-base-cased"),
    "bpe": lambda: BPE.train_from_iterator(TEXT, merges=3, unused=9),
    "lowered": lambda: BPE.train_from_iterator(TEXT, merges=3, lowercase=True),
    "cl100k": lambda: ByteBPE.train_from_iterator(TEXT, merges=9, pattern="cl100k", unused=9),
}
WORDS = ["[E1]", "[/E1]", "<tool_call>", "北京", "hospitals", "Sjögren", "COVID-19", "ibuprofen"]
TEXTS = [
    "[E1]Ada[/E1] <tool_call>go",
    "我爱北京天安门",
    "hospitals, the hospitals (hospitals) hospitalsx xhospitals",
    "Sjögren and Sjögren's ibuprofen\nibuprofen2 COVID-19 xCOVID-19",
    " <think>a</think> ",
]


@pytest.mark.parametrize("name", MODELS)
def test_words_match_alike_in_every_copy(name, tmp_path):
    from transformers import AutoTokenizer

    tok = MODELS[name]()
    untouched = "the tall trees are near, don't they?"
    before = tok.encode(untouched)
    ids = tok.add_words(WORDS, grow=True) | tok.add_words(["<think>"], special=True, grow=True)
    assert tok.encode(untouched) == before
    assert {ids["[E1]"], ids["[/E1]"], ids["<tool_call>"]} < set(tok.encode(TEXTS[0]))
    assert ids["北京"] in tok.encode(TEXTS[1])
    assert ids["COVID-19"] not in tok.encode("xCOVID-19")

    tok.save(tmp_path / "tok.json")
    tok.export(tmp_path / "out")
    subword.load(tmp_path / "out").save(tmp_path / "again.json")
    expected = tok.encode_batch(TEXTS, allow_special=True).tolist()
    for copy in map(subword.load, (tmp_path / n for n in ("tok.json", "out", "again.json"))):
        assert copy.encode_batch(TEXTS, allow_special=True).tolist() == expected
        assert copy.added_words == tok.added_words
    theirs = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert theirs(TEXTS, add_special_tokens=False).input_ids == expected
    if isinstance(tok, ByteBPE):
        assert theirs.batch_decode(expected) == tok.decode_batch(expected) == TEXTS
    assert "<think>" not in theirs.decode(expected[-1], skip_special_tokens=True)


def test_a_byte_level_word_is_one_token_after_a_space_too():
    tok = published.ours("gpt2")
    size, spaced = tok.num_ids, tok.encode(" hospitals")
    assert tok.add_words(["hospitals", "ibuprofen"], grow=True) == tok.added_words
    assert tok.encode("hospitals hospitals") == [size, *spaced]
    assert tok.encode("ibuprofen ibuprofen") == [size + 1, size + 2]
    tok.release_words(["ibuprofen"])
    assert tok.vocab.unused_ids == [size + 1, size + 2]


def test_with_one_slot_a_byte_level_word_is_searched_for():
    tok = ByteBPE.from_merges([], unused=1)
    tok.add_words(["fig"])
    assert tok.tokenize("fig fig") == ["fig", "Ġ", "fig"]


def test_entries_never_bring_an_unreached_token_within_reach():
    tok = ByteBPE.from_merges([("b", "c"), ("a", "b"), ("ab", "c")], unused=2)
    tok.add_words(["fig"])
    assert tok.tokenize("abc fig") == ["a", "bc", "Ġ", "fig"]


@pytest.fixture
def tok():
    tokens = ["[UNK]", "[unused0]", "[unused1]", "[unused2]", "a", "##b", "<", ">"]
    return WordPiece.from_tokens(tokens, lowercase=True)


def test_special_tokens_take_slots_or_are_appended(tok):
    words = ["<A>", "[unused0]", "ENT", "<B>"]
    assert tok.add_words(words, special=True, grow=True) == dict(
        zip(words, [2, 1, 3, 8], strict=True)
    )
    assert tok.encode("a<A>[unused0]ENT<B>", allow_special=True) == [4, 2, 1, 3, 8]
    assert tok.encode("<A> ENT") == [6, 4, 7, 0]
    assert tok.decode([4, 2, 1, 8], skip_special_tokens=True) == "a"
    with pytest.raises(SubwordError, match="special token '<A>'"):
        tok("<A>")
    assert tok.release_words(["<A>"]) == {"<A>": 2} and tok.vocab.unused_ids == [2]
    assert "<A>" not in tok.vocab.special_tokens


def test_a_piece_of_words_cannot_be_special(tok):
    with pytest.raises(SubwordError, match="piece of words"):
        tok.add_words(["##b"], special=True)


def test_the_command_adds_special_tokens(tok, tmp_path):
    tok.save(tmp_path / "tok.json")
    run("add-words", tmp_path / "tok.json", "<A>", "--special")
    assert subword.load(tmp_path / "tok.json").vocab.special_tokens == ("[UNK]", "<A>")
