import numpy as np
import pytest

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, Vocab, WordPiece
from subword.corpus.reader import Corpus
from tests.support import published
from tests.support.made_up_text import made_up_lines, write_lines

LINES = made_up_lines(0)
MODELS = [
    (BPE, {}),
    (BPE, {"unused": 3, "byte_fallback": True, "end_of_word": "</w>", "max_alphabet": 9}),
    (BPE, {"end_of_word": None, "tie_break": "lowest-id", "segmentation": "longest-match"}),
    (ByteBPE, {"special_tokens": ["<|end|>"], "pattern": "cl100k"}),
    (WordPiece, {}),
    (WordPiece, {"score": "likelihood", "unused": 0}),
]
ENGLISH = ["The tallest tokenizer was unaffable,  wasn't it?", "Naïve café 東京 "]


@pytest.mark.parametrize(("kind", "options"), MODELS)
def test_truncating_writes_the_file_that_training_smaller_does(kind, options, tmp_path):
    large = kind.train_from_iterator(LINES, merges=150, **options)
    for fewer in (0, 1, 70, 149, 150):
        size = len(large.vocab) - fewer
        large.truncate(size).save(tmp_path / "cut.json")
        kind.train_from_iterator(LINES, vocab_size=size, **options).save(tmp_path / "small.json")
        assert (tmp_path / "cut.json").read_bytes() == (tmp_path / "small.json").read_bytes()


def test_a_size_out_of_range_is_refused_with_the_limit():
    tok = BPE.from_merges([("a", "b"), ("ab", "_")])
    with pytest.raises(SubwordError, match="at least 5"):
        tok.truncate(4)
    with pytest.raises(SubwordError, match="more than the 7 tokens"):
        tok.truncate(8)
    with pytest.raises(TypeError, match="integer"):
        tok.truncate(6.0)


def test_truncating_keeps_added_words_where_they_are():
    tok = BPE.train_from_iterator(LINES, merges=50, unused=1)
    added = tok.add_words(["hahahaha", "gagagaga"], grow=True)
    small = tok.truncate(len(tok.vocab) - 40)
    assert small.encode("hahahaha gagagaga") == list(added.values())
    assert (len(small.vocab), small.num_ids) == (len(tok.vocab) - 40, tok.num_ids)


def test_a_token_is_not_kept_without_a_part_that_comes_after_it():
    tok = BPE(Vocab(["a", "b", "c", "abc", "ab"]), [("a", "b"), ("ab", "c")], end_of_word=None)
    assert tok.truncate(4).tokenize("abc") == ["ab", "c"]


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "roberta-base"])
def test_a_truncated_published_model_keeps_its_ids_and_its_alphabet(name, tmp_path):
    old = published.ours(name)
    old.truncate(4000).save(tmp_path / "tok.json")
    new = subword.load(tmp_path / "tok.json")
    assert len(new.vocab) == 4000
    assert all(new.vocab[token] == old.vocab[token] for token in new.vocab)
    assert new.vocab.special_tokens == old.vocab.special_tokens
    for text in ENGLISH:
        assert new.decode(new.encode(text)) == old.decode(old.encode(text))


def test_an_exact_dictionary_keeps_its_commonest_ngrams():
    tok = CharNGram.train_from_counts({"cat": 5, "dog": 1}, max_n=3)
    assert list(tok.truncate(6).vocab) == ["[PAD]", "[UNK]", "<ca", "cat", "at>", "<cat>"]
    with pytest.raises(SubwordError, match="use prune"):
        CharNGram.train_from_counts({"cat": 5}, buckets=10).truncate(1)


def test_pruning_by_hand():
    tok = BPE.from_merges([("a", "b"), ("c", "d"), ("ab", "c"), ("d", "_")])
    assert list(tok.vocab)[7:] == ["ab", "cd", "abc", "d_"]
    pruned, new_ids = tok.prune(Corpus.from_texts(["abc abc d"]), min_count=2)
    # No word ends up with `ab`, but `abc` is built from it.
    assert pruned.merges == [("a", "b"), ("ab", "c")]
    assert new_ids.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, -1, 8, -1]


def test_of_two_ways_to_build_a_token_only_the_one_that_is_taken_is_kept():
    merges = [("b", "c"), ("a", "b"), ("ab", "c"), ("a", "bc")]
    pruned, _ = BPE.from_merges(merges).prune(Corpus.from_texts(["abc"]))
    assert pruned.merges == [("b", "c"), ("a", "bc")]


@pytest.mark.parametrize(
    ("kind", "options"),
    [(kind, {"merges": 150, **options}) for kind, options in MODELS]
    + [(CharNGram, {}), (CharNGram, {"buckets": 100})],
)
def test_pruning_what_is_never_used_changes_no_cut(kind, options, tmp_path):
    tok, lines = kind.train_from_iterator(LINES, **options), [line + "), " for line in LINES[:9]]
    pruned, new_ids = tok.prune(write_lines(tmp_path / "few.txt", lines))
    assert len(pruned.vocab) < len(tok.vocab)
    assert new_ids[new_ids >= 0].tolist() == list(range(pruned.num_ids))
    for text in [*lines, "\n".join(lines) + "\n"]:
        assert pruned.encode(text) == new_ids[tok.encode(text)].tolist()


@pytest.mark.parametrize("kind", [BPE, ByteBPE])
def test_every_kept_token_can_still_be_made(kind):
    tok = kind.train_from_iterator(LINES, merges=250)
    pruned, new_ids = tok.prune(Corpus.from_texts(LINES), min_count=20)
    learned = {left + right for left, right in tok.merges}
    assert learned & set(pruned.vocab) == {left + right for left, right in pruned.merges}
    uses = np.bincount(tok.encode_batch(LINES).values, minlength=tok.num_ids)
    assert (new_ids[uses >= 20] >= 0).all()
    assert (new_ids[(uses > 0) & (uses < 20)] < 0).any()


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "roberta-base"])
def test_a_pruned_published_model_renumbers_its_special_tokens(name):
    old = published.ours(name)
    new, new_ids = old.prune(Corpus.from_texts(ENGLISH))
    options = {"add_special_tokens": True, "allow_special": True}
    for text in (*ENGLISH, old.vocab.special_tokens[-1]):
        assert new.encode(text, **options) == new_ids[old.encode(text, **options)].tolist()
    assert new.vocab.unused_ids == new_ids[old.vocab.unused_ids].tolist()
    assert new.num_ids == len(new.vocab) < 4000


def test_pruning_refuses_a_blank_corpus_and_a_count_of_zero():
    tok = ByteBPE.from_merges([("a", "b")])
    with pytest.raises(SubwordError, match="no words"):
        tok.prune(Corpus.from_texts([" ", "\n"]))
    with pytest.raises(SubwordError, match="min_count must be at least 1"):
        tok.prune(Corpus.from_texts(["ab"]), min_count=0)
