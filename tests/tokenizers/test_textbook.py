"""The values that a student of Dive into Deep Learning must get."""

import collections
import string

import pytest

from subword import BPE, CharNGram, SubwordWarning, WordPiece
from subword.textbook import hash_ngram
from tests.support.shared_data import data_path

TALL = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}


def spaced(tok):
    return ", ".join(" ".join(pair) for pair in tok.merges)


def test_the_books_merges():
    tok = BPE.train_from_counts(TALL, merges=10)
    assert spaced(tok) == "t a, ta l, tal l, f a, fa s, fas t, e r, er _, tall _, fast _"


def test_sennrichs_merges():
    counts = {"low": 5, "lower": 2, "newest": 6, "widest": 3}
    tok = BPE.train_from_counts(counts, merges=10, end_of_word="<end>")
    assert spaced(tok) == (
        "e s, es t, est <end>, l o, lo w, n e, ne w, new est<end>, low <end>, w i"
    )


def test_the_compression_example():
    tok = BPE.train_from_iterator(
        ["aaabdaaabac"], merges=3, end_of_word=None, tie_break="lowest-id"
    )
    assert spaced(tok) == "a a, a b, aa ab"
    assert tok.tokenize("aaabdaaabac") == ["aaab", "d", "aaab", "a", "c"]


@pytest.mark.parametrize("segmentation", ["merge-order", "longest-match"])
@pytest.mark.parametrize(
    ("word", "pieces"),
    [
        ("faster", "fast er_"),
        ("tallest", "tall e s t _"),
        ("fatter", "fa t t er_"),
        ("fa9ster", "fa [UNK] s t er_"),
    ],
)
def test_new_words(segmentation, word, pieces):
    tok = BPE.train_from_counts(TALL, merges=10, segmentation=segmentation)
    assert tok.tokenize(word) == pieces.split()


def test_the_books_38_symbols():
    options = {"alphabet": string.ascii_lowercase, "special_tokens": ["[UNK]"]}
    tok = BPE.train_from_counts(TALL, merges=10, **options)
    assert len(tok.vocab) == 38
    assert list(tok.vocab)[:29] == ["[UNK]", *string.ascii_lowercase, "_", "ta"]
    assert BPE.train_from_counts(TALL, vocab_size=38, **options).merges == tok.merges


def test_a_marker_typed_as_in_the_book_is_the_marker():
    typed = BPE.train_from_counts({word + "_": count for word, count in TALL.items()}, merges=10)
    assert typed.vocab == BPE.train_from_counts(TALL, merges=10).vocab
    assert "\\_" in BPE.train_from_counts({"fast_": 4, "tall": 5}).vocab


def test_the_two_segmentations_differ():
    merges = [("b", "c"), ("a", "b")]
    assert BPE.from_merges(merges).tokenize("abc") == ["a", "bc", "_"]
    assert BPE.from_merges(merges, segmentation="longest-match").tokenize("abc") == ["ab", "c", "_"]


def test_a_merge_never_crosses_a_symbol():
    assert BPE.from_merges([("a", "b"), ("b", "c")]).tokenize("abc") == ["ab", "c", "_"]


def test_training_ends_when_the_pairs_run_out():
    with pytest.warns(SubwordWarning, match="after 12 merges.* 22 tokens"):
        assert len(BPE.train_from_counts(TALL, merges=13).merges) == 12
    assert len(BPE.train_from_counts(TALL).merges) == 12


def test_the_subwords_of_where():
    assert CharNGram.train_from_iterator(["x"], max_n=3).ngrams("where") == (
        ["<wh", "whe", "her", "ere", "re>", "<where>"]
    )
    assert len(CharNGram.train_from_iterator(["where"]).encode("where")) == 15


def test_fasttexts_ngrams_of_where():
    tok = CharNGram.train_from_iterator(["where"], buckets=2_000_000)
    expected = [
        "<wh",
        "<whe",
        "<wher",
        "<where",
        "whe",
        "wher",
        "where",
        "where>",
        "her",
        "here",
        "here>",
        "ere",
        "ere>",
        "re>",
    ]
    assert tok.ngrams("where") == expected
    assert tok.tokenize("where") == ["where", *expected]
    ids = tok.encode("where")
    assert (ids[0], ids[1], ids[5], ids[-1]) == (0, 1 + 167652, 1 + 420941, 1 + 867498)
    assert (len(tok.vocab), tok.num_ids) == (1, 2_000_001)


@pytest.mark.parametrize(
    ("word", "ngram", "hashed"),
    [("é", "<é>", 1002806231), ("да", "<да", 3438705111), ("한국어", "한국어", 3384612895)],
)
def test_fasttexts_hash_extends_the_sign(word, ngram, hashed):
    tok = CharNGram.train_from_iterator(["x"], buckets=2_000_000)
    assert hash_ngram(ngram) == hashed
    assert dict(zip(tok.tokenize(word), tok.encode(word), strict=True))[ngram] == (
        1 + hashed % 2_000_000
    )


def test_the_subwords_of_the_penn_treebank():
    counts = collections.Counter(data_path("ptb/ptb.train.txt").read_text().split())
    del counts["<unk>"]
    assert sum(count >= 10 for count in counts.values()) == 6718
    tok = CharNGram.train_from_counts(counts, min_count=10)
    assert len(tok.vocab) - len(tok.vocab.special_tokens) == 55_290


def test_lovely():
    assert WordPiece.from_tokens(["[UNK]", "love", "##ly"]).tokenize("lovely") == ["love", "##ly"]


def test_a_word_in_an_unused_slot_moves_no_other_id():
    tok = WordPiece.train_from_counts(TALL, unused=2)
    before = list(tok.vocab)
    assert before[:7] == ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[unused0]", "[unused1]"]
    assert tok.add_words(["tallest"]) == {"tallest": 5}
    assert tok.encode("tallest") == [5]
    assert list(tok.vocab) == [*before[:5], "tallest", *before[6:]]
