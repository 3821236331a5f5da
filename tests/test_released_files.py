"""What a release saved gives the same results in every later one."""

import json
from pathlib import Path

import pytest

from subword import Vectors, load

FIXTURES = Path(__file__).parent / "fixtures"
# The release that saved the tokenizers also recorded these.
RECORDED = json.loads((FIXTURES / "results-of-tokenizers-v1.json").read_bytes())


def results(tok):
    texts = RECORDED["texts"]
    ids = [tok.encode(text, allow_special=True, add_special_tokens=True) for text in texts]
    return {
        "ids": ids,
        "plain_ids": [tok.encode(text) for text in texts],
        "decoded": tok.decode_batch(ids),
        "added_words": tok.added_words,
    }


@pytest.mark.parametrize("name", RECORDED["results"])
def test_a_released_tokenizer_opens_and_saves_again_with_its_results(name, tmp_path):
    tok = load(FIXTURES / name)
    assert results(tok) == RECORDED["results"][name]
    tok.save(tmp_path / "again.json")
    assert results(load(tmp_path / "again.json")) == RECORDED["results"][name]


def test_released_vectors_keep_their_tokenizer():
    vectors = Vectors.load(FIXTURES / "vectors-bpe-v1.safetensors")
    assert results(vectors.tokenizer) == RECORDED["results"]["tokenizer-bpe-words-v1.json"]
    assert vectors["the"] == pytest.approx([0.8370552, -0.4292955, -0.9225004, -1.3501866])
