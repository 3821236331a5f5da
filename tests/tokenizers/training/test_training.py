import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, strategies

from subword import BPE, ByteBPE, CharNGram, SubwordError, SubwordWarning, WordPiece
from subword.textbook import char_ngrams
from subword.tokenizers.spelling import Spelling

MERGING = [BPE, ByteBPE, WordPiece]
ALL = [*MERGING, CharNGram]


def saved(tok, folder):
    tok.save(folder / "tok.json")
    return (folder / "tok.json").read_bytes()


@pytest.fixture(scope="module")
def ties(tmp_path_factory):
    """Some 4 MB, so several chunks, in which words keep appearing for the first time."""
    chooser = random.Random(0)
    words = ["".join(chooser.choices("abcdefgh", k=4)) for _ in range(400)]
    path = tmp_path_factory.mktemp("corpus") / "ties.txt"
    path.write_text("".join(f"{word} {word}\n" * 1000 for word in words))
    return path


@pytest.mark.parametrize("cls", ALL)
def test_the_file_is_the_same_at_any_thread_count(cls, ties, tmp_path):
    assert len({saved(cls.train(ties, threads=n), tmp_path) for n in (1, 2, 3, 8)}) == 1


def test_the_file_is_the_same_under_any_hash_seed(tmp_path):
    program = (
        "import subword\n"
        "for cls in subword.BPE, subword.ByteBPE, subword.WordPiece:\n"
        "    print(cls.train_from_iterator(['ab ac ad ae'], min_frequency=1).to_record())\n"
        "print(subword.CharNGram.train_from_iterator(['ab ac ad ae']).to_record())"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-Xutf8", "-c", program], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("cls", [BPE, WordPiece, CharNGram])
def test_the_three_ways_to_train_agree(cls, tmp_path):
    (tmp_path / "a.txt").write_text("Low low,\nlower\n")
    (tmp_path / "b.txt").write_text("low newest newest")
    counts = {"Low": 1, "low,": 1, "lower": 1, "low": 1, "newest": 2, "never": 0}
    models = [
        cls.train([tmp_path / "a.txt", tmp_path / "b.txt"], lowercase=True),
        cls.train_from_iterator(iter(["Low low,", "lower", "low newest newest"]), lowercase=True),
        cls.train_from_counts(counts, lowercase=True),
    ]
    assert len({saved(tok, tmp_path) for tok in models}) == 1


@pytest.mark.parametrize("cls", ALL)
def test_a_bom_and_crlf_change_nothing(cls, tmp_path):
    (tmp_path / "clean.txt").write_bytes(b"low low\nlower low\n")
    (tmp_path / "saved.txt").write_bytes(b"\xef\xbb\xbflow low\r\nlower low\r\n")
    clean, windows = cls.train(tmp_path / "clean.txt"), cls.train(tmp_path / "saved.txt")
    assert saved(clean, tmp_path) == saved(windows, tmp_path)


def test_for_byte_bpe_a_file_is_one_text(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\n\n\nb\n\n\nc")
    assert ByteBPE.train(tmp_path / "a.txt").merges == [("Ċ", "Ċ")]


@pytest.mark.parametrize("cls", MERGING)
def test_counts_are_64_bits_wide(cls):
    tok = cls.train_from_counts({"cd": 7, "ab": 3_000_000_000}, merges=1)
    assert list(tok.vocab)[-1] == "ab"
    assert tok.vocab.counts[-1] == 3_000_000_000


@pytest.mark.parametrize(("cls", "smallest"), [(BPE, 5), (ByteBPE, 256), (WordPiece, 109)])
def test_a_size_below_the_alphabet_names_the_smallest(cls, smallest):
    with pytest.raises(ValueError, match=f"at least {smallest}"):
        cls.train_from_counts({"ab": 2}, vocab_size=smallest - 1)
    assert len(cls.train_from_counts({"ab": 2}, vocab_size=smallest).vocab) == smallest


@pytest.mark.parametrize(("cls", "size"), [(BPE, 7), (ByteBPE, 257), (WordPiece, 110)])
def test_a_size_out_of_reach_warns_with_the_size_reached(cls, size):
    with pytest.warns(SubwordWarning, match=f"has {size} tokens") as caught:
        assert len(cls.train_from_counts({"ab": 2}, vocab_size=1000).vocab) == size
    assert caught[0].filename == __file__


@pytest.mark.parametrize("cls", ALL)
@pytest.mark.parametrize("lines", [[], [""], [" \n", "\t\u3000"]])
def test_an_empty_corpus_is_an_error(cls, lines):
    with pytest.raises(SubwordError, match=r"empty|no words"):
        cls.train_from_iterator(lines)


@pytest.mark.parametrize("cls", ALL)
def test_one_huge_word_trains_and_encodes(cls):
    word = "".join(random.Random(0).choices("acgt", k=200_000))
    tok = cls.train_from_iterator([word])
    expected = "[UNK]" if cls is WordPiece else word
    assert tok.decode(tok.encode(word)) == expected


@pytest.mark.parametrize("pattern", ["gpt2", "cl100k", "o200k"])
def test_a_million_spaces(pattern):
    tok = ByteBPE.from_merges([("Ġ", "Ġ"), ("ĠĠ", "ĠĠ")], pattern=pattern)
    assert tok.tokenize(" " * 1_000_000) == ["ĠĠĠĠ"] * 250_000


def test_ids_run_in_the_promised_order():
    tok = BPE.train_from_counts({"b_a": 2}, merges=1, unused=1, byte_fallback=True)
    tokens = list(tok.vocab)
    assert tokens[:4] == ["[PAD]", "[UNK]", "[unused0]", "<0x00>"]
    assert tokens[258:] == ["<0xFF>", "\\_", "a", "b", "_", "b\\_"]


def test_bytes_have_gpt2s_ids():
    assert ByteBPE.from_merges([]).encode("!\x00\n ") == [0, 188, 198, 220]


@pytest.mark.parametrize("token", ["[unused0]", "[unused7]", "<0x41>"])
def test_no_merge_spells_a_reserved_token(token):
    tok = BPE.train_from_counts({token: 9}, unused=1, byte_fallback=True, end_of_word=None)
    assert len(set(tok.vocab)) == len(tok.vocab)
    assert tok.vocab.unused_ids == [2]
    assert len(tok.encode(token)) == 2


def test_max_alphabet_keeps_the_commonest_and_those_asked_for():
    tok = BPE.train_from_counts({"aaabbc": 2}, max_alphabet=3, alphabet="z", merges=0)
    assert tok.tokenize("abcz") == ["a", "b", "[UNK]", "z", "_"]


def test_an_exact_dictionary_counts_each_subword_once_a_word():
    counts = {"banana": 2, "an": 3, "[unused1]": 1}
    expected = {}
    for word, count in counts.items():
        for subword in char_ngrams(word, max_n=9):
            expected[subword] = expected.get(subword, 0) + count
    del expected["[unused1]"]
    vocab = CharNGram.train_from_counts(counts, max_n=9).vocab
    assert list(zip(vocab, vocab.counts, strict=True))[2:] == sorted(
        expected.items(), key=lambda item: -item[1]
    )


@given(
    marker=strategies.sampled_from(["_", "</w>", "aa", "\\", "a\\", "ab"]),
    text=strategies.text("ab_\\</w>", max_size=8),
    ends_word=strategies.booleans(),
)
def test_a_token_string_can_be_read_back(marker, text, ends_word):
    spelling = Spelling(marker)
    assert spelling.read(spelling.write(text, ends_word)) == (text, ends_word)


@pytest.mark.parametrize(
    ("cls", "options", "named"),
    [
        (BPE, {"vocab_size": 50, "merges": 5}, "not both"),
        (BPE, {"merges": -1}, "merges"),
        (BPE, {"tie_break": "last"}, "first-seen"),
        (BPE, {"end_of_word": "\\\\"}, "end_of_word"),
        (BPE, {"normalization": "nfc"}, "NFKC"),
        (BPE, {"special_tokens": ["_"]}, "two different tokens"),
        (BPE, {"special_tokens": ["x", "x"]}, "differ"),
        (BPE, {"threads": 0}, "threads"),
        (WordPiece, {"score": "best"}, "likelihood"),
        (ByteBPE, {"pattern": "gpt-4"}, "cl100k"),
        (ByteBPE, {"pattern": "(a"}, "not valid"),
        (ByteBPE, {"pattern": "((a{999}){999}){999}"}, "too large"),
        (CharNGram, {"min_n": 7}, "max_n"),
        (CharNGram, {"buckets": 0}, "buckets"),
        (CharNGram, {"min_count": 3}, "min_count"),
    ],
)
def test_a_bad_setting_is_named(cls, options, named):
    with pytest.raises(SubwordError, match=named) as caught:
        cls.train_from_iterator(["ab ab"], **options)
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    "options", [{"merges": "5"}, {"merges": 1.5}, {"special_tokens": "[UNK]"}, {"size": 5}]
)
def test_a_wrong_type_is_a_type_error(options):
    with pytest.raises(TypeError):
        BPE.train_from_iterator(["ab ab"], **options)


def test_a_bad_setting_is_found_before_the_corpus_is_read():
    lines = iter(["ab ab"])
    with pytest.raises(SubwordError):
        BPE.train_from_iterator(lines, merges=-1)
    assert next(lines) == "ab ab"


@pytest.mark.parametrize("counts", [{"a": -1}, {"a": 2**62, "b": 2**62}])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(SubwordError, match="count"):
        BPE.train_from_counts(counts)


def test_progress_goes_to_the_callers_function(ties):
    calls = []
    BPE.train(ties, merges=50, progress=lambda *call: calls.append(call))
    assert ("Counting words", ties.stat().st_size, ties.stat().st_size) in calls
