"""What makes the encode loop fast must change no id: lanes, gathered rows and the shared cache."""

import concurrent.futures
import copy
import random

import pytest

from subword import BPE, ByteBPE
from subword._kernels.encode.encoder import Encoder
from tests.reference import tokenizers as reference
from tests.support.tokenizer_samples import SETTINGS, random_texts, trained

each_kind = pytest.mark.parametrize("name", SETTINGS)


def with_cache(tok, slots):
    tok = tok.replace()
    rules = tok.splitting.compile(tok.tokens_to_find())
    vars(tok.state)["encoder"] = Encoder(rules, tok.build_model(), slots)
    return tok


def exact_rows(tok, samples, **options):
    """Tracing takes neither spans nor their cache, and puts no word off."""
    return tok.trace(samples, **options).ids


@pytest.mark.parametrize(("cls", "twin"), [(BPE, reference.bpe), (ByteBPE, reference.byte_bpe)])
@pytest.mark.parametrize("seed", range(4))
def test_words_merged_side_by_side_are_the_twins(cls, twin, seed):
    chooser = random.Random(seed)

    def words(count, longest):
        lengths = (chooser.randint(1, longest) for _ in range(count))
        return " ".join("".join(chooser.choices("aabcé", k=length)) for length in lengths)

    learned = cls.train_from_iterator([words(300, 12)], merges=120)
    # In any order, a merge can make a pair that outranks those which are waiting.
    merges = chooser.sample(learned.merges, len(learned.merges)) if seed % 2 else learned.merges
    tok = learned.replace(merges=merges)
    samples = [words(chooser.randint(0, 45), 70) for _ in range(8)]
    expected = [tok.vocab[twin(text, tok)] for text in samples]
    assert tok.encode_batch(samples).tolist() == expected
    assert [copy.copy(tok).encode(text) for text in samples] == expected
    assert [tok.encode_with_offsets(text)[0] for text in samples] == expected


@each_kind
def test_gathered_rows_never_run_together(name):
    chooser, tok = random.Random(0), copy.copy(trained(name))
    # Rows that end on the edges of blocks and windows, or are empty, or hold a special token.
    pieces = [
        "",
        "",
        "a",
        " ",
        "the",
        "'",
        "s",
        "\u3000",
        "ab" * 32,
        "abc " * 256,
        "[UNK]",
        "<|end|>",
    ]
    samples = ["", "", "abcd" * 256, "", "a" * 64, *chooser.choices(pieces, k=1500), "", ""]
    for allow_special in (False, True):
        expected = exact_rows(tok, samples, allow_special=allow_special)
        assert tok.encode_batch(samples, allow_special=allow_special) == expected


@each_kind
@pytest.mark.parametrize("slots", [0, 512])
def test_threads_agree_while_their_cache_is_replaced_again_and_again(name, slots):
    samples = random_texts(24, 4000, seed=8)
    expected, tok = exact_rows(trained(name), samples).tolist(), with_cache(trained(name), slots)
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert list(pool.map(tok.encode, samples * 3)) == expected * 3


def test_entries_of_every_size_come_back_whole():
    tok = with_cache(ByteBPE.from_merges([("a", "a"), ("aa", "aa")]), 4096)
    # Each pair differs only in its last byte, around each limit of a key and of an entry.
    words = [letter * length + last for length in range(260) for letter in "ab" for last in "cd"]
    expected = exact_rows(tok, words)
    for _ in range(3):
        assert tok.encode_batch(words) == expected


def test_a_batch_with_more_ids_than_bytes_is_whole():
    tok, samples = ByteBPE.from_merges([]), [f"{number} 字語" + "語" * 500 for number in range(900)]
    assert tok.decode_batch(tok.encode_batch(samples, threads=3)) == samples


def test_an_error_leaves_no_waiting_word_behind():
    tok = BPE.train_from_iterator(["fig gif fig"], special_tokens=[])
    with pytest.raises(ValueError, match="U\\+005A"):
        tok.encode("figgif gifig Z")
    assert tok.encode("figgif gifig") == tok.vocab[reference.bpe("figgif gifig", tok)]


@pytest.mark.parametrize("name", ["gpt2", "uncased"])
def test_words_that_never_repeat_and_then_do_keep_their_ids(name):
    chooser, tok = random.Random(0), copy.copy(trained(name))
    words = ["".join(chooser.choices("abcdesT", k=12)) for _ in range(200_000)]
    lines = [" ".join(words[start : start + 50]) for start in range(0, len(words), 50)]
    lines += lines[-40:] * 30
    assert tok.encode_batch(lines, threads=1) == exact_rows(tok, lines)
