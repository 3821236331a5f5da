"""Adding words through the unused slots, listing and releasing them."""

import copy
import pickle

import pytest

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, SubwordWarning, WordPiece
from tests.support import published

TEXT = ["the tallest tree is taller than the fast initial heart, 19 - covid attack"] * 3
HARD = [
    "COVID-19",
    "Sjögren",
    "heart attack",
    "糖尿病",
    "당뇨병",
    "mg/dL",
    "C++",
    "a_b\\",
    "x" * 120,
]
KINDS = {
    "bpe": (BPE, {}),
    "longest-match": (BPE, {"segmentation": "longest-match", "lowercase": True}),
    "no-marker": (BPE, {"end_of_word": None, "byte_fallback": True}),
    "byte-bpe": (ByteBPE, {"special_tokens": ["<|end|>"]}),
    "wordpiece": (WordPiece, {}),
    "uncased": (WordPiece, {"lowercase": True, "strip_accents": True}),
}


def train(kind, unused=12):
    cls, options = KINDS[kind]
    return cls.train_from_iterator(TEXT, merges=20, unused=unused, **options)


@pytest.fixture(params=KINDS)
def tok(request):
    return train(request.param)


def typed_over(tok, path, old, new):
    tok.save(path)
    text = path.read_text(encoding="utf-8")
    head, _, tail = text.rpartition(f'"{old}"')
    path.write_text(f'{head}"{new}"{tail}', encoding="utf-8")
    return subword.load(path)


def test_each_word_is_one_token_and_no_other_id_moves(tok, tmp_path):
    old, slots = copy.copy(tok), tok.vocab.unused_ids
    ids = tok.add_words(HARD)
    assert ids == dict(zip(HARD, slots, strict=False))
    # At byte level, the three plain words take a second slot for their form after a space.
    taken = len(HARD) + 3 * tok.keeps_whitespace
    assert tok.vocab.unused_ids == slots[taken:]
    assert len(set(tok.vocab)) == len(old.vocab) and old.vocab.unused_ids == slots
    assert [a == b for a, b in zip(tok.vocab, old.vocab, strict=True)].count(False) == taken
    tok.save(tmp_path / "tok.json")
    for same in (tok, subword.load(tmp_path / "tok.json"), pickle.loads(pickle.dumps(tok))):
        assert same.to_record() == tok.to_record()
        for word, id in ids.items():
            assert same.encode(word) == [id]
            found = [each for each in same.encode(f"the {word} is") if each in slots]
            assert found == [id] or (tok.keeps_whitespace and same.decode(found) == f" {word}")
        assert same.encode("the tallest tree") == old.encode("the tallest tree")


@pytest.mark.parametrize("kind", ["bpe", "byte-bpe", "wordpiece"])
def test_a_word_decodes_to_itself(kind):
    tok = train(kind)
    tok.add_words([*HARD, "čaj"])
    for word in [*HARD, "čaj"]:
        assert tok.decode(tok.encode(f"the {word} is")) == f"the {word} is"


@pytest.mark.parametrize("kind", ["bpe", "longest-match", "no-marker", "byte-bpe"])
def test_in_a_bpe_only_whole_words_match(kind):
    tok = train(kind)
    before = tok.encode("initial tiara satia")
    tok.add_words(["tia"])
    assert tok.encode("initial tiara satia") == before


def test_a_continuation():
    tok = train("uncased")
    id = tok.add_words(["##Itis"])["##Itis"]
    assert tok.encode("theitis") == [tok.vocab["the"], id] and id not in tok.encode("itis")
    for word in ("##", "##a-b", "##病", "## a b"):
        with pytest.raises(SubwordError, match="##"):
            tok.add_words([word])


def test_a_word_that_is_one_token_takes_no_slot(tok):
    [the], special, slots = tok.encode("the"), tok.vocab.special_tokens[0], tok.vocab.unused_ids
    expected = {"the": the, "fig": slots[0], special: tok.vocab[special]}
    assert tok.add_words(["the", "fig", "fig", special]) == expected == tok.add_words(expected)
    assert tok.vocab.unused_ids == slots[1 + tok.keeps_whitespace :]


def test_spellings_that_normalise_alike_share_a_slot():
    assert set(train("uncased").add_words(["Café", "cafe", " CAFE\u0301 "]).values()) == {5}


def test_when_slots_run_out_nothing_changes(tok):
    words, before = [f"word{n}" for n in range(14)], tok.to_record()
    with pytest.raises(SubwordError, match=r"14 new words.* 12 unused slots are free"):
        tok.add_words(words)
    assert tok.to_record() == before
    slots, size = tok.vocab.unused_ids, tok.num_ids
    assert list(tok.add_words(words, grow=True).values()) == [*slots, size, size + 1]
    assert tok.encode("word13") == [size + 1] and list(tok.added_words) == words


@pytest.mark.parametrize("word", ["", "  ", "[unused3]", "ab\ud83d"])
def test_a_bad_word_changes_nothing(tok, word):
    with pytest.raises(SubwordError):
        tok.add_words(["fig", word])
    assert not tok.added_words


def test_one_string_is_not_a_list(tok):
    with pytest.raises(TypeError):
        tok.add_words("fig")


def test_releasing_undoes_adding(tok):
    before, ids = tok.to_record(), tok.add_words(HARD)
    assert list(tok.added_words.values()) == list(ids.values())
    with pytest.raises(SubwordError, match="'the' is not in a slot"):
        tok.release_words([HARD[0], "the"])
    assert tok.release_words(HARD) == ids
    assert tok.to_record() == before


@pytest.mark.parametrize("word", ["fig", "Sjögren", "COVID-19", "heart attack", "čaj"])
def test_a_word_typed_over_a_slot_has_its_id(tok, word, tmp_path):
    id = tok.vocab["[unused0]"]
    edited = typed_over(tok, tmp_path / "tok.json", "[unused0]", word)
    assert edited.encode(word) == [id] and edited.vocab[word] == id
    edited.save(tmp_path / "again.json")
    assert subword.load(tmp_path / "again.json").to_record() == edited.to_record()
    assert edited.release_words([word]) == {word: id}


def test_a_word_typed_over_a_filled_slot_replaces_it(tok, tmp_path):
    id = tok.add_words(["a-b"])["a-b"]
    edited = typed_over(tok, tmp_path / "tok.json", tok.vocab.to_tokens(id), "fig")
    assert edited.encode("fig") == [id] and id not in edited.encode("a-b")


def test_a_token_typed_over_a_slot_keeps_its_own_id(tok, tmp_path):
    with pytest.warns(SubwordWarning, match="'the'.*a token already"):
        edited = typed_over(tok, tmp_path / "tok.json", "[unused0]", "the")
    assert edited.vocab == tok.vocab


def test_an_exact_ngram_dictionary_can_only_grow():
    tok = CharNGram.train_from_iterator(TEXT)
    with pytest.raises(SubwordError, match="grow=True"):
        tok.add_words(["tallish"])
    size, before = tok.num_ids, tok.encode("tallish")
    assert tok.add_words(["tallish", "the"], grow=True) == {
        "tallish": size,
        "the": tok.vocab["<the>"],
    }
    assert tok.encode("tallish") == [*before, size]


def test_buckets_never_move():
    with pytest.raises(SubwordError, match="bucket"):
        CharNGram.train_from_iterator(TEXT, buckets=50).add_words(["tallish"], grow=True)


def test_gpt2_grows():
    tok = published.ours("gpt2")
    assert tok.add_words(["čaj", "the"], grow=True) == {"čaj": 50257, "the": 1169}
    assert tok.encode("čaj") == [50257] and tok.decode(tok.encode("a čaj.")) == "a čaj."


@pytest.mark.parametrize(
    "model", ["bert-base-uncased", "bert-base-cased", "gpt2", "bpe", "byte-bpe"]
)
def test_transformers_finds_the_same_words(model, tmp_path):
    from transformers import AutoTokenizer

    tok = train(model) if model in KINDS else published.ours(model)
    ids = tok.add_words([*HARD, "tia", "čaj", "..."], grow=True)
    tok.export(tmp_path / "out", format="huggingface")
    theirs, again = AutoTokenizer.from_pretrained(tmp_path / "out"), subword.load(tmp_path / "out")
    assert len(theirs) == tok.num_ids and again.added_words == tok.added_words
    for word, id in ids.items():
        assert theirs.encode(word, add_special_tokens=False) == [id]
        for text in (f"the {word}, ({word}) initial", f"a{word}s 患{word}者 {word.upper()}"):
            assert (
                theirs.encode(text, add_special_tokens=False)
                == tok.encode(text)
                == again.encode(text)
            )
