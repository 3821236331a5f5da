"""Weights, a longest token, a normal form, a template, and Llama 3's and Qwen's patterns."""

import json

import pytest
from tokenizers import Tokenizer as Oracle

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, SubwordWarning, Unigram, WordPiece
from tests.support import published
from tests.support.cli_runner import failure, run
from tests.support.tokenizer_samples import random_texts

TEXTS = random_texts(300, 40)
#: As Meta and Alibaba published them.
PATTERNS = {
    "llama3": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "qwen2": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
}


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / "en.txt", tmp_path / "ko.txt"]
    paths[0].write_text("the tall tree and the taller trees\n" * 3)
    paths[1].write_text("나무가 나무를 나무에서 본다\n" * 2, encoding="utf-8")
    return paths


@pytest.mark.parametrize("kind", [BPE, ByteBPE, WordPiece, Unigram, CharNGram])
def test_a_weight_is_that_many_copies(kind, files):
    english, korean = files
    options = {CharNGram: {}, Unigram: {"vocab_size": 25}}.get(kind, {"merges": 8})
    copies = kind.train([english, *[korean] * 5], **options).to_record()
    assert kind.train(files, weights=[1, 5], **options).to_record() == copies
    assert kind.train(files, **options).to_record() != copies


def test_texts_and_commands_take_weights_too(files, tmp_path):
    weighted = ByteBPE.train_from_iterator(iter(["ab", "cd", "ef"]), weights=[2, 0, 3], merges=2)
    assert weighted.merges == [("e", "f"), ("a", "b")]
    options = ["--byte-level", "--merges", 8, "--max-token-length", 3, "-o", tmp_path / "t.json"]
    layout = ["--special-tokens", "<s>", "--template", "<s> $A"]
    run("train-bpe", *files, "--weights", "1,5", *options, *layout)
    settings = {"max_token_length": 3, "special_tokens": ["<s>"], "template": "<s> $A"}
    expected = ByteBPE.train(files, weights=[1, 5], merges=8, **settings)
    assert subword.load(tmp_path / "t.json").to_record() == expected.to_record()
    assert "has 1 numbers" in failure("train-bpe", *files, "--weights", "2", *options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1]}, "the corpus has 2 items"),
        ({"weights": [0, 0]}, "leaves out the whole corpus"),
        ({"weights": [1, -1]}, "at least 0"),
        ({"max_token_length": 0}, "at least 1"),
        ({"template": "<s> $A"}, "'<s>', which is no special token"),
        ({"template": "<s>$A", "special_tokens": ["<s>"]}, r"needs one \$A"),
    ],
)
def test_bad_options_are_refused(files, options, message):
    with pytest.raises(SubwordError, match=message):
        ByteBPE.train(files, **options)


def test_no_token_passes_the_longest():
    def longest(**options):
        tok = ByteBPE.train_from_iterator(TEXTS, merges=150, **options)
        return max(len(tok.decode_bytes([id])) for id in range(tok.num_ids))

    assert longest(max_token_length=3) == 3 < longest()


@pytest.mark.parametrize("name", PATTERNS)
def test_all_of_it_survives_an_export(name, tmp_path):
    settings = {"special_tokens": ["<a>", "<z>"], "template": "<a> $A <z>", "normalization": "NFC"}
    tok = ByteBPE.train_from_iterator(TEXTS, merges=150, pattern=name, **settings)
    assert tok.decode(tok.encode("e\u0301", add_special_tokens=True)) == "<a>é<z>"
    tok.export(tmp_path)
    document = json.loads((tmp_path / "tokenizer.json").read_bytes())
    assert document["pre_tokenizer"]["pretokenizers"][0]["pattern"] == {"Regex": PATTERNS[name]}
    oracle = Oracle.from_file(str(tmp_path / "tokenizer.json"))
    published.assert_same_encoding(tok, oracle, random_texts(300, 40, seed=1), offsets=False)
    again = subword.load(tmp_path)
    assert (again.splitting, again.template) == (tok.splitting, tok.template)
    assert dict(again.template.roles) == {"bos": "<a>", "eos": "<z>"}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_tiktoken_file_with_the_published_pattern_is_scanned(name, tmp_path):
    with pytest.warns(SubwordWarning, match=r"\(\?i:"):
        ByteBPE.from_merges([], pattern=name).export(tmp_path / "a.tiktoken", format="tiktoken")
    assert subword.load(tmp_path / "a.tiktoken", pattern=PATTERNS[name]).splitting.rule == name
