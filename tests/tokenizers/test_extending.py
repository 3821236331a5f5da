import pytest

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, SubwordWarning, Vocab, WordPiece
from subword.corpus.reader import Corpus
from subword.tools import new_token_pieces
from tests.support import published
from tests.support.made_up_text import made_up_lines

LINES = made_up_lines(0)
FOREIGN = made_up_lines(1, letters="abжщ한ᚠᚢ")


def texts(*lines):
    return Corpus.from_texts(lines)


def spelled_pieces(old, new):
    pieces = new_token_pieces(old, new).items()
    return {new.vocab.to_tokens(id): old.vocab.to_tokens(ids) for id, ids in pieces}


@pytest.mark.parametrize(
    ("kind", "options"),
    [(BPE, {}), (BPE, {"end_of_word": "</w>", "segmentation": "longest-match"}), (ByteBPE, {})],
)
def test_extending_on_the_same_text_equals_training_larger(kind, options):
    small = kind.train_from_iterator(LINES, merges=60, **options)
    large = kind.train_from_iterator(LINES, merges=150, **options)
    assert small.extend(texts(*LINES), merges=90).to_record() == large.to_record()


def test_new_characters_come_first_and_then_the_merges():
    old = BPE.from_merges([("a", "b")])
    new = old.extend(texts("abz abz"), merges=2)
    assert list(new.vocab) == [*old.vocab, "z", "abz", "abz_"]
    assert spelled_pieces(old, new) == {
        "z": ["[UNK]"],
        "abz": ["ab", "[UNK]"],
        "abz_": ["ab", "[UNK]", "_"],
    }
    assert old.tokenize("abz") == ["ab", "[UNK]", "_"]


def test_with_byte_fallback_a_new_character_was_its_bytes():
    old = BPE.from_merges([], alphabet="a", byte_fallback=True)
    assert spelled_pieces(old, old.extend(texts("é"), merges=0)) == {"é": ["<0xC3>", "<0xA9>"]}


def test_a_glued_marker_needs_both_forms_of_a_letter():
    old = BPE(Vocab(["a", "a</w>"]), [], end_of_word="</w>", glued_marker=True, escaped=False)
    assert old.extend(texts("az az"), merges=1).tokenize("az za") == ["az</w>", "z", "a</w>"]


def test_wordpiece_by_hand():
    old = WordPiece.from_tokens(["[UNK]", "love", "##ly", "l", "##l", "##y"])
    new = old.extend(texts("lovely lovely z !"), merges=1)
    assert new.tokenize("lovely zz !") == ["lovely", "z", "##z", "!"]
    assert "##!" not in new.vocab
    assert spelled_pieces(old, new)["lovely"] == ["love", "##ly"]


def test_no_merge_spells_a_special_token_or_an_added_word():
    old = BPE.from_merges([], special_tokens=["[UNK]", "ab"], alphabet="abcd", end_of_word="_")
    added = old.add_words(["cd"], grow=True)
    with pytest.warns(SubwordWarning, match="ran out after 2 merges"):
        new = old.extend(texts("ab ab da da cd cd"), merges=9)
    assert new.merges == [("d", "a"), ("da", "_")]
    assert new.encode("cd") == [added["cd"]]


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "roberta-base"])
def test_a_published_model_learns_a_new_script(name, tmp_path):
    old = published.ours(name)
    old.extend(texts(*FOREIGN), merges=100).save(tmp_path / "tok.json")
    new = subword.load(tmp_path / "tok.json")
    assert list(new.vocab)[: len(old.vocab)] == list(old.vocab)
    assert new.encode("The tallest tree") == old.encode("The tallest tree")
    ids = new.encode_batch(FOREIGN).values
    assert new.vocab.unk_id not in ids
    pieces = new_token_pieces(old, new)
    assert list(pieces) == list(range(old.num_ids, new.num_ids))
    assert len(pieces) >= 100
    if isinstance(new, ByteBPE):
        assert len(ids) < 0.5 * len(old.encode_batch(FOREIGN).values)
        assert all(new.decode_bytes([id]) == old.decode_bytes(pieces[id]) for id in pieces)


def test_hugging_face_reads_an_extended_model_as_we_do(tmp_path):
    from tokenizers import Tokenizer

    new = published.ours("gpt2").extend(texts(*FOREIGN), merges=50)
    new.export(tmp_path / "hf", format="huggingface")
    theirs = Tokenizer.from_file(str(tmp_path / "hf" / "tokenizer.json"))
    text = " ".join(FOREIGN[:20]) + "<|endoftext|>"
    assert theirs.encode(text).ids == new.encode(text, allow_special=True)


def test_what_cannot_be_extended():
    tok = ByteBPE.from_merges([("a", "b")])
    with pytest.raises(SubwordError, match="no words"):
        tok.extend(texts(" \n"), merges=1)
    with pytest.raises(SubwordError, match="merges must be at least 0"):
        tok.extend(texts("ab"), merges=-1)
    with pytest.raises(SubwordError, match="no merges to continue"):
        CharNGram.train_from_counts({"a": 1}).extend(texts("ab"), merges=1)
    with pytest.raises(SubwordError, match="not an extension"):
        new_token_pieces(tok, ByteBPE.from_merges([("b", "c")]))
