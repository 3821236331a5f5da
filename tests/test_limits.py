"""The limits in docs/limits.md, each met under a cap on memory and time."""

import gzip
import json
import random
import shutil
import struct
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from subword import BPE, ByteBPE, CharNGram, SubwordError, Vocab, WordPiece, load
from subword.tools import PackedCorpus
from tests.support.cli_runner import failure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")

FIXTURES = Path(__file__).parent / "fixtures"
SPLIT = {"type": "Split", "pattern": {"Regex": "a"}, "behavior": "Isolated", "invert": False}


@pytest.fixture(scope="module")
def capped():
    from tests.support.capped import Capped

    process = Capped()
    yield process
    process.close()


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def ours(kind, section, **changes):
    document = json.loads((FIXTURES / f"tokenizer-{kind}-v1.json").read_bytes())
    document[section] |= changes
    return json.dumps(document)


def theirs(vocab=(), **stages):
    model = {"type": "BPE", "vocab": {"a": 0, **dict(vocab)}, "merges": []}
    return json.dumps({"added_tokens": [], "model": model, **stages})


def split_by(pattern):
    return theirs(pre_tokenizer=SPLIT | {"pattern": {"Regex": pattern}})


def nested(depth):
    steps = '{"type": "Sequence", "normalizers": [' * depth + '{"type": "NFC"}' + "]}" * depth
    return theirs(normalizer="steps").replace('"steps"', steps)


def template_of(ids):
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    return {
        "type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "a", "type_id": 0}}, first],
        "pair": [first, second],
        "special_tokens": {"a": {"ids": ids}},
    }


def tensors(shape, size):
    entry = {"dtype": "F32", "shape": shape, "data_offsets": [0, size]}
    metadata = {"format": "subword-vectors", "version": "1"}
    header = json.dumps({"__metadata__": metadata, "matrix": entry}).encode()
    return struct.pack("<Q", len(header)) + header


def fasttext(dim=2, buckets=0, words=1):
    arguments = struct.pack("<14id", 793712314, 12, dim, 5, 5, 1, 5, 1, 2, 2, buckets, 3, 6, 100, 0)
    dictionary = struct.pack("<3i2q", words, words, 0, 1, -1) + b"a\0" + struct.pack("<qb", 1, 0)
    return arguments + dictionary + b"\0" + struct.pack("<2q", words + buckets, dim)


def test_the_cap_on_memory_holds(capped):
    with pytest.raises(MemoryError):
        capped(bytearray, 1 << 30)


TOKENIZERS = {
    "nesting": ("a.json", '{"a":' * 200_000, "nested too deeply"),
    "digits": ("a.json", '{"version": ' + "9" * 1_000_000 + "}", "number too long"),
    "buckets": ("a.json", ours("hashed", "model", buckets=2**30 + 1), "at most 1,073,741,824"),
    "n-gram": ("a.json", ours("hashed", "model", max_n=65), "at most 64"),
    "id": ("a.json", theirs({"b": 2**31 - 1}), "only 2 tokens"),
    "rank": ("a.tiktoken", "YQ== 2000000000\n", "out of range"),
    "pattern": ("a.json", split_by("a" * 10_001), "10,000 characters"),
    "repeats": ("a.json", split_by("((a{1000}){1000}){1000}"), "1,000,000"),
    "groups": ("a.json", split_by("(" * 4000 + ")" * 4000), "is not valid"),
    "steps": (
        "a.json",
        theirs(pre_tokenizer={"type": "Sequence", "pretokenizers": [SPLIT] * 33}),
        "more than 32",
    ),
    "template": ("a.json", theirs(post_processor=template_of([0] * 65)), "more than 64"),
}


@pytest.mark.parametrize("case", TOKENIZERS)
def test_a_tokenizer_past_a_limit(capped, tmp_path, case):
    name, content, message = TOKENIZERS[case]
    options = ["--pattern", "gpt2"] * name.endswith(".tiktoken")
    line = capped(failure, "encode", written(tmp_path / name, content), "a", *options)
    assert name in line and message in line


def test_a_vocabulary_past_the_limit(capped, tmp_path):
    path = written(tmp_path / "vocab.txt", b"[UNK]\n" + b"a\n" * 2**25)
    assert "33,554,432" in capped(failure, "encode", path, "a")
    path.unlink()


def one_token_too_many():
    Vocab(("a",) * (2**25 + 1))


def test_a_list_of_tokens_past_the_limit(capped):
    with pytest.raises(SubwordError, match="33,554,432"):
        capped(one_token_too_many)


def one_id_too_many():
    BPE(Vocab(["a", "_", *[None] * (2**21 - 3), "b"]), [])


def test_a_bpe_past_the_limit(capped):
    with pytest.raises(SubwordError, match="2,097,151"):
        capped(one_id_too_many)


def outcome_of(path):
    try:
        return load(path).encode("a")
    except SubwordError as error:
        return str(error)


def test_json_opens_or_is_refused_at_any_depth(capped, tmp_path):
    assert capped(outcome_of, written(tmp_path / "a.json", nested(100))) == [0]
    for depth in (*range(440, 520, 4), 1000, 4000):
        outcome = capped(outcome_of, written(tmp_path / "a.json", nested(depth)))
        assert outcome == [0] or "nested too deeply" in outcome


def test_a_record_nested_without_end(capped, tmp_path):
    path = written(tmp_path / "a.jsonl", '{"text":' * 200_000)
    assert "line 1, is nested too deeply" in capped(failure, "count", path, "--field", "text")


def backtrack(path):
    with mock.patch("subword.text.split_patterns.BASE_SECONDS", 0.05):
        return failure("encode", path, "a" * 200 + "cb")


def test_a_files_pattern_that_backtracks(capped, tmp_path):
    assert "backtracks" in capped(backtrack, written(tmp_path / "a.json", split_by("(a|aa)+b")))


VECTORS = {
    "header": (struct.pack("<Q", 2**62) + b"{}", "not a file of word vectors"),
    "tensor": (tensors([10**9, 100], 4 * 10**11), "cut short"),
    "shape": (tensors([10**9, 100], 4), "disagree"),
    "fasttext words": (fasttext(words=2**25)[:102], "cut short"),
    "fasttext vocabulary": (fasttext(words=2**25 + 1), "inconsistent"),
    "fasttext buckets": (fasttext(dim=2**16, buckets=2**30), "cut short"),
    "fasttext dimensions": (fasttext(dim=2**16 + 1), "65537 dimensions"),
    "vec words": (b"999999999999 3\na 1 2 3\n", "cut short"),
    "word2vec words": (b"999999999999 3\na " + struct.pack("<3f", 1, 2, 3), "cut short"),
    "vec dimensions": (b"1 65537\na 1\n", "65,536"),
    "vec line": (gzip.compress(b"1 1\na 1\n") + gzip.compress(b"a" * 2**20) * 2048, "too long"),
}


@pytest.mark.parametrize("case", VECTORS)
def test_vectors_that_claim_too_much(capped, tmp_path, case):
    content, message = VECTORS[case]
    assert message in capped(failure, "neighbors", written(tmp_path / "model", content), "a")


def first_document(folder):
    return PackedCorpus(folder)[0]


def test_a_shard_that_claims_too_much(capped, tmp_path):
    folder = shutil.copytree(FIXTURES / "pack-v1", tmp_path / "pack")
    with open(folder / "shard-00000.ids.npy", "wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(SubwordError, match="cut short"):
        capped(first_document, folder)


def long_word_comes_back_as(kind):
    word = "".join(random.Random(0).choices("acgt", k=200_000))
    tok = kind.train_from_iterator([word])
    return tok.decode(tok.encode(word)).replace(word, "itself")


@pytest.mark.parametrize("kind", [BPE, ByteBPE, CharNGram, WordPiece])
def test_a_long_word(capped, kind):
    assert capped(long_word_comes_back_as, kind) == ("[UNK]" if kind is WordPiece else "itself")


def test_wordpiece_cuts_words_of_up_to_100_characters():
    tok = WordPiece.from_tokens(["[UNK]", "a", "##a"])
    assert (len(tok.encode("a" * 100)), tok.encode("a" * 101)) == (100, [0])


def encode_512_mib():
    ByteBPE.from_merges([]).encode("a" * 2**29)


def test_a_text_too_long_for_one_piece(capped):
    with pytest.raises(SubwordError, match="512 MiB"):
        # The cap counts address space: the text, and room for its ids that is never touched.
        capped(encode_512_mib, memory=6 << 30)


def test_a_word_too_long_to_explain(capped):
    model = FIXTURES / "tokenizer-bpe-v1.json"
    assert "1,000 characters" in capped(failure, "encode", model, "--explain", "a" * 1001)


def test_counts_too_large_to_add_up(capped, tmp_path):
    path = written(tmp_path / "a.tsv", f"ab\t{2**61}\n")
    assert "64 bits" in capped(failure, "count", "--counts", path)


def count_zeros(length):
    with mock.patch("subword.corpus.cutting.MAX_UNBROKEN", length):
        return failure("count", "/dev/zero")


def test_endless_text_with_no_break(capped):
    assert "with no break" in capped(count_zeros, 20 << 20)


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (["count", "--counts"], "a.tsv", "a" + " " * 100_000 + "b"),
        (["count", "--counts"], "a.tsv", "fig yam " * 100_000),
        (["count", "--counts"], "a.tsv", "fig yam " * 16_000),
        (["count", "--counts"], "a.tsv", "a\t1\nb" + " ," * 30_000 + "c" + " " * 60_000 + "d"),
        (["evaluate", FIXTURES / "vectors-v1.safetensors"], "a.csv", "a,b," + "1" * 100_000 + "x"),
        (["evaluate", FIXTURES / "vectors-v1.safetensors"], "a.csv", "a" * 200_000),
        (["add-words", FIXTURES / "tokenizer-bpe-v1.json", "-i"], "a.csv", "a" * 200_000),
    ],
    ids=range(7),
)
def test_a_table_with_a_long_line(capped, tmp_path, command, name, content):
    output = ["-o", tmp_path / "out.json"] * (command[0] == "add-words")
    assert name in capped(failure, *command, written(tmp_path / name, content), *output)


@pytest.mark.parametrize(
    ("command", "flag", "limit"),
    [
        ("train-bpe", "--threads", 1024),
        ("train-bpe", "--unused", 2**20),
        ("train-ngram", "--max-n", 64),
        ("train-ngram", "--buckets", 2**30),
        ("train-vectors", "--dim", 2**16),
        ("train-vectors", "--window", 1024),
        ("train-vectors", "--negatives", 1024),
    ],
)
def test_a_setting_past_its_limit(capped, tmp_path, command, flag, limit):
    corpus = written(tmp_path / "a.txt", "fig yam\n")
    line = capped(failure, command, corpus, "-o", tmp_path / "out", flag, limit + 1)
    assert f"at most {limit:,}" in line


def count_ids_of_wide_strings():
    tok = WordPiece.from_tokens(["[UNK]", "tokenizers"])
    return len(tok.encode_batch(["tokenizers " * 1000 + "😀"] * 4000, threads=1).values)


def test_one_wide_character_in_each_text_does_not_multiply_what_a_batch_reserves(capped):
    assert capped(count_ids_of_wide_strings) == 4000 * 1001
