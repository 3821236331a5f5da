import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError, Vocab


@pytest.fixture
def vocab():
    tokens = ["[PAD]", "[UNK]", "[unused0]", "a b", "line\nend", "[unused1]"]
    return Vocab(tokens, counts=[0, 0, 0, 5, 2**40, 0], pad_token="[PAD]", unk_token="[UNK]")


def test_lookups(vocab):
    assert (len(vocab), "a b" in vocab, "kiwi" in vocab) == (6, True, False)
    assert (vocab["a b"], vocab[["kiwi", "a b"]], vocab.get("kiwi")) == (3, [1, 3], None)
    assert (vocab.pad_id, vocab.unk_id, vocab.unk, vocab.unused_ids) == (0, 1, 1, [2, 5])
    assert vocab.to_tokens(np.int32(3)) == "a b"
    assert vocab.to_tokens(np.array([[0], [1]])) == [["[PAD]"], ["[UNK]"]]


def test_it_is_saved_whole(vocab, tmp_path):
    vocab.save(tmp_path / "vocab.json")
    loaded = Vocab.load(tmp_path / "vocab.json")
    assert loaded == vocab
    assert loaded.counts[4] == 2**40


def test_counts_cannot_be_changed(vocab):
    with pytest.raises(ValueError, match="read-only"):
        vocab.counts[0] = 1


@pytest.mark.parametrize("id", [-1, 6])
def test_an_id_out_of_range_is_named(vocab, id):
    with pytest.raises(IndexError, match=f"id {id}"):
        vocab.to_tokens([id])


def test_with_no_unknown_token_an_unknown_token_is_an_error():
    with pytest.raises(KeyError, match="'b' is not in") as caught:
        Vocab(["a"])["b"]
    assert isinstance(caught.value, SubwordError)


def test_gaps_and_repeats_keep_every_id():
    vocab = Vocab(["fig", None, "fig", "yam"])
    assert (vocab["fig"], vocab["yam"], list(vocab)) == (2, 3, ["fig", "fig", "yam"])
    with pytest.raises(SubwordError, match="id 1"):
        vocab.to_tokens(1)


def test_a_word_vocabulary_counts_its_rare_words_as_unknown():
    counts = {"b": 2, "<unk>": 4, "rare": 1, "c": 3, "a": 2}
    vocab = Vocab.from_counts(counts, min_count=2, unk_token="<unk>")
    assert (list(vocab), vocab.counts.tolist()) == (["<unk>", "c", "b", "a"], [5, 3, 2, 2])


@pytest.mark.parametrize(
    "options", [{"counts": [1, 2]}, {"counts": [-1]}, {"unk_token": "b"}, {"slots": {4: 0}}]
)
def test_inconsistent_parts_are_refused(options):
    with pytest.raises(SubwordError):
        Vocab(["a"], **options)


@pytest.mark.parametrize(("token", "error"), [("\ud800", SubwordError), (1, TypeError)])
def test_a_token_is_text(token, error):
    with pytest.raises(error, match=r"tokens\[1\]"):
        Vocab(["é", token, None])


def test_sentences_are_counted_as_in_the_textbook():
    sentences = [[], ["a", "b", "<unk>", "b"], ["c", "b", "c"]]
    vocab = Vocab(iter(sentences), min_freq=2)
    assert vocab.idx_to_token == ["<unk>", "b", "c"]
    assert vocab.token_to_idx == {"<unk>": 0, "b": 1, "c": 2}
    assert vocab.token_freqs == [("b", 3), ("c", 2), ("a", 1), ("<unk>", 1)]
    assert (vocab[sentences[1]], vocab.unk) == ([0, 1, 0, 1], 0)
    counted = Vocab.from_counts(dict(vocab.token_freqs), min_count=2, unk_token="<unk>")
    assert (counted, counted.token_freqs) == (vocab, [("b", 3), ("c", 2)])
    assert list(Vocab(sentences, reserved_tokens=["<pad>", "c"])) == [
        "<unk>",
        "<pad>",
        "c",
        "b",
        "a",
    ]


def test_a_flat_list_is_counted_only_on_request():
    assert Vocab(["a", "b", "b"]).idx_to_token == ["a", "b", "b"]
    assert Vocab(["a", "b", "b"], min_freq=0).idx_to_token == ["<unk>", "b", "a"]
    assert Vocab([], min_freq=5).idx_to_token == ["<unk>"]


@pytest.mark.parametrize("sentences", [[["a"], "b c"], [[1, 2]], ["a", ["b"]]])
def test_sentences_that_are_not_lists_of_words_are_refused(sentences):
    with pytest.raises(TypeError):
        Vocab(sentences, min_freq=1)


@given(st.lists(st.none() | st.text("aé😀", max_size=2)), st.integers(0, 3))
def test_special_ids_and_gaps_are_those_of_the_whole_table(tokens, count):
    specials = [token for token in tokens if token is not None][:count]
    vocab = Vocab(tokens, special_tokens=specials)
    assert vocab.special_ids == {token: vocab.ids[token] for token in specials}
    assert vocab.gaps == tokens.count(None)
