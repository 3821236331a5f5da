import pickle
from itertools import product

import pytest

import subword
from subword import SubwordError
from tests.support import published

TEXTS, PAIRS = ["Unbelievably, 한글  it's", "a"], ["Who is Sjögren?", "b " * 30]


@pytest.mark.parametrize("name", ["bert-base-uncased", "roberta-base"])
def test_lookups_are_those_of_hugging_face(name):
    options = {"padding": True, "padding_side": "left", "truncation": True, "max_length": 30}
    inputs = published.ours(name)(TEXTS, PAIRS, **options)
    pad = published.ours(name).vocab
    for ours, row in product([inputs, pickle.loads(pickle.dumps(inputs))], range(2)):
        size = sum(ours.attention_mask[row]) - published.theirs(name).num_special_tokens_to_add(
            True
        )
        first, second = (
            published.theirs(name).encode(text[row], add_special_tokens=False)
            for text in (TEXTS, PAIRS)
        )
        pair = PAIRS[row][: second.offsets[size - len(first) - 1][1]]
        theirs = published.theirs(name).encode(TEXTS[row], pair)
        theirs.pad(30, direction="left", pad_id=pad.pad_id, pad_token=pad.pad_token)
        assert ours.tokens(row) == theirs.tokens
        for index, text in product(range(30), range(2)):
            for lookup in ("char_to_token", "char_to_word", "word_to_tokens", "word_to_chars"):
                assert getattr(ours, lookup)(row, index, text) == getattr(theirs, lookup)(
                    index, text
                )
            assert ours.token_to_chars(row, index) == theirs.token_to_chars(index)
            assert ours.token_to_word(row, index) == theirs.token_to_word(index)


def test_an_index_alone_is_for_the_first_row():
    inputs = published.ours("gpt2")("hello Sjögren")
    assert (inputs.char_to_token(7), inputs.word_to_tokens(1).end) == (2, 5)
    assert inputs.token_to_chars(-1) == inputs.token_to_chars(4) == (9, 13)


def test_add_prefix_space_makes_the_first_word_like_the_others(tmp_path):
    tok = subword.load(published.folder("roberta-base"), add_prefix_space=True)
    assert tok.tokenize("hello hello") == ["Ġhello", "Ġhello"]
    assert tok.encode_with_offsets("hello hello")[1] == [(0, 5), (6, 11)]
    tok.export(tmp_path)
    assert subword.load(tmp_path).tokenize("hello") == ["Ġhello"]
    assert subword.load(tmp_path, add_prefix_space=False).tokenize("hello") == ["hello"]
    subword.ByteBPE.from_merges([], pattern=r"\d|\D+").save(tmp_path / "own.json")
    with pytest.raises(SubwordError, match="leave add_prefix_space out"):
        subword.load(tmp_path / "own.json", add_prefix_space=True)
