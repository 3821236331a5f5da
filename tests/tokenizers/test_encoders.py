"""The compiled encoders against their plain twins, by every way in and on every processor path."""

import collections
import copy
import random

import pytest
from hypothesis import given

from subword import BPE, ByteBPE, SubwordError
from subword.corpus.counting import count_mapping
from subword.corpus.to_ids import encode_chunk
from subword.text.splitting import Splitting
from tests.reference import tokenizers as reference
from tests.support.shared_data import LANGUAGES, sample_lines, tricky_texts
from tests.support.tokenizer_samples import SETTINGS, random_texts, texts, trained

TWINS = {
    "bpe": reference.bpe,
    "bpe-bytes": reference.bpe,
    "bpe-folded": reference.bpe,
    "bpe-longest": reference.bpe_longest_match,
    "gpt2": reference.byte_bpe,
    "cl100k": reference.byte_bpe,
    "o200k": reference.byte_bpe,
    "own-pattern": reference.byte_bpe,
    "wordpiece": reference.wordpiece,
    "uncased": reference.wordpiece,
    "composed": reference.wordpiece,
    "ngrams": reference.exact_ngrams,
}
each_kind = pytest.mark.parametrize("name", SETTINGS)


def expected_ids(name, text):
    tok = trained(name)
    if name == "hashed":
        return reference.hashed_ngram_ids(text, tok)
    return tok.vocab[TWINS[name](text, tok)]


@each_kind
@given(text=texts)
def test_ids_are_the_twins(name, text):
    tok, expected = trained(name), expected_ids(name, text)
    assert tok.encode(text) == expected
    ids, offsets = tok.encode_with_offsets(text)
    assert ids == expected
    assert offsets == list(map(tuple, tok.trace([text]).spans.tolist()))


@each_kind
def test_tricky_texts_give_the_twins_ids(name):
    samples = tricky_texts()
    expected = [expected_ids(name, text) for text in samples]
    assert trained(name).encode_batch(samples).tolist() == expected


@each_kind
@pytest.mark.parametrize("isa", ["portable", "avx2"])
def test_spans_agree_with_the_exact_pipeline(name, isa, monkeypatch):
    monkeypatch.setenv("SUBWORD_ISA", isa)
    tok = copy.copy(trained(name))
    # Long enough to cross blocks and windows, and varied enough to make the caches grow.
    samples = random_texts(60, 3000, seed=1) + random_texts(1500, 40, seed=2)
    exact = tok.trace(samples).ids
    assert tok.encode_batch(samples) == exact
    assert tok.encode_batch(samples) == exact


@pytest.mark.parametrize("name", ["bpe-bytes", "gpt2", "cl100k", "o200k", "uncased"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_spans_agree_on_real_text(name, language):
    lines, tok = sample_lines(language), trained(name)
    assert tok.encode_batch(lines) == tok.trace(lines).ids


@pytest.mark.parametrize(
    "splitting",
    [
        *map(Splitting, ["whitespace", "fasttext", "spaces", "bert"]),
        *map(Splitting.by_pattern, ["gpt2", "cl100k", "o200k", "llama3", "qwen2"]),
        *(
            kind.training_options(**options).splitting()
            for kind, options in map(SETTINGS.get, ["bpe-folded", "uncased", "composed"])
        ),
    ],
)
def test_a_span_is_one_word_only_where_the_pipeline_finds_one(splitting):
    points = [*range(0x800), *range(0x800, 0xD800, 7), *range(0xE000, 0x20000, 13)]
    text = "".join(f"a{c}B {c}{c} " for c in map(chr, points))
    counted = count_mapping({text: 1}, splitting).to_dict()
    assert counted == collections.Counter(splitting.words(text))


@pytest.mark.parametrize("widest", [0x7F, 0xFF, 0x7FF, 0xFFFF, 0x10FFFF])
def test_strings_of_each_width_become_their_utf8(widest):
    tok, chooser = ByteBPE.from_merges([]), random.Random(widest)
    edges = [0, 0x7F, 0x80, 0xFF, 0x100, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000]
    points = [*edges, *(chooser.randrange(2 ** chooser.randint(7, 17)) for _ in range(300))]
    letters = [chr(point) for point in points if point <= widest and point >> 11 != 0xD800 >> 11]
    for length in range(200):
        text = "".join(chooser.choices(letters, k=length))
        assert tok.decode_bytes(tok.encode(text)) == text.encode()
        place = chooser.randint(0, length)
        with pytest.raises(SubwordError, match="surrogate"):
            tok.encode(text[:place] + chr(chooser.randint(0xD800, 0xDFFF)) + text[place:])


def test_a_full_cache_starts_afresh_and_changes_no_id():
    tok = ByteBPE.from_merges([])
    # With commas, since a cache stores few of a text's spans if nearly all are new.
    lines = [", ".join(f"x{n:x}".translate(LETTERS) for n in range(k, k + 1000)) for k in BLOCKS]
    rows = tok.encode_batch(lines + lines[:50], threads=1)
    assert tok.decode_batch(rows) == lines + lines[:50]


LETTERS = str.maketrans("0123456789", "ghijklmnop")
BLOCKS = range(0, 1_400_000, 1000)


@each_kind
def test_a_batch_is_the_same_at_any_thread_count(name):
    tok, samples = trained(name), random_texts(300, 200, seed=3) * 16
    alone = tok.encode_batch(samples, threads=1)
    assert alone[:300].tolist() == [tok.encode(text) for text in samples[:300]]
    assert tok.encode_batch(iter(samples), threads=5) == alone


@each_kind
def test_lines_of_utf8_are_encoded_one_by_one(name):
    tok, text = trained(name), "".join(random_texts(20, 100, seed=4)) + "end"
    expected = tok.encode_batch(text.split("\n"))
    assert encode_chunk(tok.encoder, text.encode()) == expected
    assert encode_chunk(tok.encoder, text.encode() + b"\n") == expected


@pytest.mark.parametrize("name", ["bpe", "gpt2"])
def test_long_words_take_the_heap_and_agree(name):
    chooser = random.Random(0)
    for length in (31, 32, 33, 62, 63, 64, 65, 300):
        word = "".join(chooser.choices(["a", "b", "c", "abc", "the", "s"], k=length))[:length]
        assert trained(name).encode(word) == expected_ids(name, word)


@pytest.mark.parametrize("name", ["gpt2", "cl100k", "o200k", "own-pattern"])
@given(text=texts)
def test_byte_level_text_comes_back_exactly(name, text):
    tok = trained(name)
    assert tok.decode(tok.encode(text)) == text
    assert tok.decode_bytes(tok.encode(text, dropout=0.5)) == text.encode()


@given(text=texts)
def test_byte_fallback_keeps_every_word(text):
    tok = trained("bpe-bytes")
    expected = " ".join(tok.splitting.words(text))
    assert tok.decode(tok.encode(text)) == expected
    assert tok.decode(tok.encode(text, dropout=0.5)) == expected


@given(text=texts)
def test_offsets_cover_each_tokens_own_text(text):
    tok = trained("bpe")
    ids, offsets = tok.encode_with_offsets(text)
    for id, (start, end) in zip(ids, offsets, strict=True):
        if id != tok.vocab.unk_id:
            assert tok.decode([id]) == text[start:end]


@pytest.mark.parametrize(("cls", "twin"), [(BPE, reference.bpe), (ByteBPE, reference.byte_bpe)])
@pytest.mark.parametrize("rate", [0.1, 0.6])
def test_dropout_has_the_twins_distribution(cls, twin, rate):
    tok, word, draws = cls.train_from_counts({"abab": 5, "aab": 3}), "aababab", 8000
    chooser = random.Random(0)
    plain = collections.Counter(
        tuple(tok.vocab[twin(word, tok, passes_over=lambda: chooser.random() < rate)])
        for _ in range(draws)
    )
    rows = tok.encode_batch([word] * draws, dropout=rate, seed=0).tolist()
    fast = collections.Counter(map(tuple, rows))
    assert len(fast) > 5
    for cut in plain | fast:
        assert abs(plain[cut] - fast[cut]) <= 4.5 * (plain[cut] + fast[cut]) ** 0.5


def test_dropout_follows_its_seed_and_not_the_threads():
    tok, samples = trained("gpt2"), random_texts(300, 200) * 16
    first = tok.encode_batch(samples, dropout=0.3, seed=7, threads=1)
    assert tok.encode_batch(samples, dropout=0.3, seed=7, threads=4) == first
    assert tok.encode_batch(samples, dropout=0.3, seed=8) != first
    assert tok.encode_batch(samples, dropout=0.3) != tok.encode_batch(samples, dropout=0.3)
    assert tok.encode(samples[0], dropout=0.3, seed=7) == first[0].tolist()
    # Dropout neither reads nor writes the caches.
    assert tok.encode(samples[0]) == expected_ids("gpt2", samples[0])


def test_full_dropout_merges_nothing():
    assert trained("bpe").tokenize("the", dropout=1) == ["t", "h", "e", "_"]


@pytest.mark.parametrize(
    ("name", "rate"), [("wordpiece", 0.1), ("bpe-longest", 0.1), ("bpe", 1.5), ("bpe", -0.1)]
)
def test_dropout_that_cannot_be_done_is_refused(name, rate):
    with pytest.raises(SubwordError, match="dropout"):
        trained(name).encode("the", dropout=rate)


@each_kind
def test_offsets_by_spans_are_the_exact_pipelines(name):
    tok = copy.copy(trained(name))
    for text in random_texts(10, 3000, seed=6) + random_texts(500, 30, seed=7):
        ids, spans, _ = tok.trace([text])
        expected = ids.values.tolist(), list(map(tuple, spans.tolist()))
        assert tok.encode_with_offsets(text) == expected, ascii(text)


@each_kind
def test_a_short_text_is_remembered_whole_and_agrees(name):
    tok, samples = copy.copy(trained(name)), random_texts(400, 6, seed=5)
    expected = [expected_ids(name, text) for text in samples]
    assert [tok.encode(text) for text in samples * 2] == expected * 2
    assert tok.encode(" ".join(samples)) == expected_ids(name, " ".join(samples))
