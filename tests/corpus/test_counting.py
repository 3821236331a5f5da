import collections
import pickle

import pytest
from hypothesis import given, strategies

from subword import SubwordError, SubwordWarning
from subword.corpus.counting import WordCounts, count_mapping, count_words
from subword.corpus.reader import Corpus
from subword.corpus.to_ids import WordIndex
from subword.text.normalizing import LOWERCASE, NFKC, SWITCHES
from subword.text.splitting import Splitting
from tests.reference.splitting import words
from tests.support.tokenizer_samples import random_texts, texts

SPLITTINGS = [
    Splitting(),
    Splitting("fasttext"),
    Splitting("spaces"),
    Splitting("bert", SWITCHES),
    Splitting("gpt2"),
    Splitting("gpt2", prefix_space=True),
    Splitting("cl100k", (NFKC,)),
    Splitting("o200k", (LOWERCASE,)),
]


def plain_counts(lines, splitting):
    return list(collections.Counter(w for line in lines for w in words(line, splitting)).items())


@pytest.mark.parametrize("splitting", SPLITTINGS, ids=lambda splitting: splitting.rule)
@given(lines=strategies.lists(texts, max_size=5))
def test_counts_and_their_order_are_the_twins(splitting, lines):
    counts = count_words(Corpus.from_texts(lines), splitting, threads=1)
    assert list(counts.to_dict().items()) == plain_counts(lines, splitting)


@pytest.fixture(scope="module")
def growing(tmp_path_factory):
    """One line of several chunks, whose every part brings new words."""
    path = tmp_path_factory.mktemp("corpus") / "line.txt"
    path.write_text(" ".join(f"w{n * n % 90_001} the" for n in range(400_000)))
    return path


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_threads_keep_the_first_seen_order(growing, threads):
    counts = count_words(Corpus(growing), Splitting(), threads=threads)
    assert list(counts.to_dict().items()) == list(
        collections.Counter(growing.read_text().split()).items()
    )


def test_a_cap_keeps_common_words_exact_at_any_thread_count(growing):
    with pytest.warns(SubwordWarning, match="max_words"):
        one, three = (
            count_words(Corpus(growing), Splitting(), threads=threads, max_words=1000).to_dict()
            for threads in (1, 3)
        )
    assert list(one.items()) == list(three.items())
    assert len(one) <= 1000
    assert one["the"] == 400_000


def test_a_cap_that_is_not_reached_changes_nothing(growing):
    capped = count_words(Corpus(growing), Splitting(), max_words=100_000)
    assert capped.words == count_words(Corpus(growing), Splitting()).words


def test_merged_parts_equal_the_whole():
    lines = random_texts(40, 30)
    parts = [count_words(Corpus.from_texts(part), Splitting()) for part in (lines[:9], lines[9:])]
    merged = pickle.loads(pickle.dumps(WordCounts.merge(parts)))
    assert list(merged.to_dict().items()) == plain_counts(lines, Splitting())
    with pytest.raises(SubwordError, match="one way"):
        WordCounts.merge([parts[0], count_mapping({"a": 1}, Splitting("bert"))])


@given(text=texts)
def test_a_word_index_numbers_known_words(text):
    known = ["the", "a", "abc"]
    expected = [
        [known.index(word) if word in known else -1 for word in words(line, Splitting())]
        for line in text.split("\n")
    ]
    assert WordIndex(known, Splitting()).encode_lines(text.encode() + b"\n").tolist() == expected


def test_counts_that_arrive_at_odd_addresses_are_aligned_for_the_kernels():
    counts, buffers = WordCounts.from_mapping({"fig": 2, "yam": 5}, Splitting()), []
    pickled = pickle.dumps(counts, 5, buffer_callback=buffers.append)
    shifted = [memoryview(bytearray(b"x" + buffer.raw()))[1:] for buffer in buffers]
    arrived = pickle.loads(pickled, buffers=shifted)
    assert arrived.counts.flags.aligned and arrived.utf8.offsets.flags.aligned
    assert WordCounts.merge([arrived, counts]).to_dict() == {"fig": 4, "yam": 10}
