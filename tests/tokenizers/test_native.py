"""Our own tokenizer file."""

import json
from pathlib import Path

import pytest

from subword import BPE, SubwordError, Vocab, load
from tests.support.tokenizer_samples import SETTINGS, random_texts, trained

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("name", SETTINGS)
def test_a_saved_tokenizer_encodes_alike_and_saves_the_same_bytes(name, tmp_path):
    tok, samples = trained(name), random_texts(30, 80)
    tok.save(tmp_path / "first.json")
    loaded = load(tmp_path / "first.json")
    loaded.save(tmp_path / "second.json")
    assert type(loaded) is type(tok)
    assert loaded.encode_batch(samples) == tok.encode_batch(samples)
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


# The fixtures are what version 1 wrote, and are never regenerated.
@pytest.mark.parametrize(
    ("kind", "text", "tokens", "ids"),
    [
        (
            "bpe",
            "Faster a_b cafe\u0301 z",
            "fast er_ a \\_ b _ café_ [UNK] _",
            [19, 21, 5, 4, 6, 13, 2, 1, 13],
        ),
        ("byte-bpe", "taller é<|end|>", "tall e r Ġ Ã © <|end|>", [259, 69, 82, 221, 128, 103, 0]),
        (
            "wordpiece",
            "Tállest covid-19 [MASK]",
            "tall ##e ##s ##t covid-19 [MASK]",
            [28, 20, 24, 25, 5, 4],
        ),
        ("ngrams", "tall stall", "<ta tal all ll> <tall> tal all ll>", [2, 3, 4, 9, 10, 3, 4, 9]),
        ("hashed", "tall é", "tall <tall <tall> tall>", [0, 57, 87, 37]),
    ],
)
def test_version_1_still_opens(kind, text, tokens, ids):
    tok = load(FIXTURES / f"tokenizer-{kind}-v1.json")
    assert tok.tokenize(text, allow_special=True) == tokens.split()
    assert tok.encode(text, allow_special=True) == ids


def test_a_version_1_vocab_still_opens():
    vocab = Vocab.load(FIXTURES / "vocab-v1.json")
    assert (list(vocab), vocab.counts.tolist()) == (["<unk>", "[unused0]", "a b"], [3, 0, 7])
    assert (vocab.unk_id, vocab.unused_ids) == (0, [1])


@pytest.fixture
def saved(tmp_path):
    BPE.train_from_counts({"fast": 4, "tall": 5}).save(tmp_path / "tok.json")
    return tmp_path / "tok.json"


def test_a_file_cut_in_half(saved):
    saved.write_bytes(saved.read_bytes()[: saved.stat().st_size // 2])
    with pytest.raises(ValueError, match="cut short"):
        load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.update(version=3), "version 3, newer"),
        (lambda file: file.update(kind="morfessor"), "'morfessor' tokenizer"),
        (lambda file: file.pop("vocab"), "inconsistent: it has no 'vocab'"),
        (lambda file: file["model"]["merges"].append(["x", "y"]), "inconsistent.*'x'"),
        (lambda file: file["vocab"]["tokens"].pop(), "inconsistent"),
        (lambda file: file["added"][0].update(id=10**9), "inconsistent.*1000000000"),
        (lambda file: file["splitting"].update(rule="commas"), "inconsistent.*commas"),
    ],
)
def test_a_damaged_file_says_how(saved, change, message):
    document = json.loads(saved.read_text())
    change(document)
    saved.write_text(json.dumps(document))
    with pytest.raises(SubwordError, match=message):
        load(saved)


def test_a_file_nested_without_end(saved):
    saved.write_text('{"a":' * 200_000)
    with pytest.raises(SubwordError, match="nested too deeply"):
        load(saved)


def test_a_file_that_an_editor_saved(saved):
    expected = load(saved).encode("fast tall")
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    assert load(saved).encode("fast tall") == expected
