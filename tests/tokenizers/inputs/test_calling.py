"""`tok(texts, ...)`, held to transformers."""

import copy
import functools
import pickle
import random

import numpy as np
import pytest

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, WordPiece
from tests.support import published

WORDS = [
    "a",
    "the",
    "tallest",
    "unaffable",
    "COVID-19",
    "Sjögren",
    "糖尿病",
    "당뇨병",
    "don't",
    "[MASK]",
    "<mask>",
    "🙂",
    ",",
    "x.y",
]
EVERYTHING = dict.fromkeys(
    ["return_special_tokens_mask", "return_offsets_mapping", "return_length"], True
)


@functools.cache
def oracle(name, **settings):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(published.folder(name), **settings)


@pytest.fixture
def tok():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[unused0]", "a", "b", "##b"]
    return WordPiece.from_tokens(tokens)


def draw_case(draw):
    split, size = draw.random() < 0.3, draw.choice([None, 1, 2, 4])

    def text():
        words = draw.choices(WORDS, k=draw.choice([0, 1, 3, 6, 12]) or int(split))
        return words if split else draw.choice([" ", " ", "  "]).join(words)

    sides = [text() if size is None else [text() for _ in range(size)] for _ in range(2)]
    options = {
        "is_split_into_words": split,
        "add_special_tokens": draw.random() < 0.8,
        "padding": draw.choice([False, True, "longest", "max_length"]),
        "padding_side": draw.choice(["left", "right"]),
        "truncation": draw.choice([None, False, True, True, "only_first", "only_second"]),
        "max_length": draw.choice([8, 9, 12, 16, 17, 32]),
        "pad_to_multiple_of": draw.choice([None, None, None, 4]),
        "return_overflowing_tokens": draw.random() < 0.5,
        "return_token_type_ids": draw.choice([None, True]),
        "return_tensors": draw.choice([None, None, "np"]),
    }
    options["stride"] = draw.choice([0, 1, 2]) * options["return_overflowing_tokens"]
    return sides[: draw.choice([1, 2])], options | (EVERYTHING if draw.random() < 0.5 else {})


@pytest.mark.filterwarnings("ignore:`max_length` is ignored", "ignore:max_length has no effect")
@pytest.mark.parametrize(
    "name", ["bert-base-uncased", "roberta-base", "gpt2", "sentence-transformers/all-mpnet-base-v2"]
)
def test_inputs_equal_those_of_transformers(name):
    ours, draw, compared = published.ours(name), random.Random(name), 0
    for _ in range(400):
        texts, options = draw_case(draw)
        if texts[1:] == [""]:
            # transformers takes that for a pair in a batch, and for no pair here.
            continue
        spaced = options["is_split_into_words"] and isinstance(ours, ByteBPE)
        theirs = oracle(name, add_prefix_space=True) if spaced else oracle(name)
        theirs.pad_token = theirs.pad_token or theirs.eos_token
        if options["return_overflowing_tokens"] and not options["add_special_tokens"]:
            # There, RoBERTa's processor forgets to clear the token types of the extra rows.
            options["return_token_type_ids"] = None
        theirs.truncation_side = side = draw.choice(["left", "right"])
        call = functools.partial(ours, *texts, truncation_side=side, pad_token=theirs.pad_token)
        try:
            expected = theirs(*texts, **options)
            if options["return_tensors"]:
                # It gives an array of objects for rows of unequal length, and we an error.
                np.stack(expected["input_ids"])
        except KeyboardInterrupt:
            raise
        except BaseException:  # A stride that is too long makes it panic.
            with pytest.raises(SubwordError):
                call(**options)
            continue
        found, compared = call(**options), compared + 1
        assert list(found) == list(expected), (texts, options)
        for key, value in expected.items():
            if options["return_tensors"]:
                assert found[key].dtype == value.dtype
                found[key], value = found[key].tolist(), value.tolist()
            assert found[key] == value, (key, texts, options, side)
        for row in range(len(expected.encodings)):
            assert found.word_ids(row) == expected.word_ids(row), (texts, options)
        assert found.sequence_ids(0) == expected.sequence_ids(0), (texts, options)
    assert compared > 200


def test_words_that_are_split_get_the_prefix_space(tmp_path):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(published.folder("roberta-base"), add_prefix_space=True)
    theirs.save_pretrained(tmp_path)
    options = {"is_split_into_words": True, "padding": True, **EVERYTHING}
    found, expected = (t([WORDS, ["a"]], **options) for t in (subword.load(tmp_path), theirs))
    assert found == dict(expected) and found.word_ids(0) == expected.word_ids(0)


def test_truncation_stops_at_the_models_own_limit():
    batch = published.ours("bert-base-uncased")(["a " * 600, "a"], padding=True, truncation=True)
    assert [sum(row) for row in batch.attention_mask] == [512, 3]


def test_a_max_length_that_does_nothing_is_named(tok):
    with pytest.warns(subword.SubwordWarning, match="add truncation=True"):
        assert tok("a b a b", padding=True, max_length=3) == tok("a b a b")


def test_tensors_go_straight_into_a_model(tok):
    import torch
    from transformers import BertConfig, BertModel

    sizes = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = BertModel(BertConfig(vocab_size=tok.num_ids, hidden_size=8, **sizes)).eval()
    batch = tok(["a", "a abb b"], ["b", "b"], padding=True, return_tensors="pt").to("cpu")
    alone = tok("a", "b", return_tensors="pt")
    assert torch.allclose(model(**batch)[0][0, :5], model(**alone)[0][0], atol=1e-5)


def test_pairs_may_come_zipped_or_by_transformers_name(tok):
    expected = tok(["a", "b"], ["ab", "a"])
    assert tok([("a", "ab"), ("b", "a")]) == tok(["a", "b"], text_pair=["ab", "a"]) == expected
    assert tok(iter(["a", "b"]), np.array(["ab", "a"])) == expected


def test_word_ids_as_a_key(tok):
    assert tok("ab a", return_word_ids=True).word_ids() == [None, 0, 0, 1, None]
    assert tok("ab a", return_word_ids=True)["word_ids"] == [None, 0, 0, 1, None]
    batch = tok(["ab", ""], return_word_ids=True, padding=True, return_tensors="np")
    assert batch["word_ids"].tolist() == [[-1, 0, 0, -1], [-1] * 4]


def test_word_ids_fit_the_batch_after_a_change_or_a_copy(tok):
    batch = tok("abb a")
    tok.add_words(["abb"])
    for same in (batch, pickle.loads(pickle.dumps(batch)), copy.deepcopy(batch)):
        assert same.input_ids == [2, 6, 8, 8, 6, 3]
        assert same.word_ids() == [None, 0, 0, 0, 1, None]


def test_word_ids_fit_the_tokens_that_dropout_drew():
    tok = BPE.train_from_counts({"abcdefgh": 9}, merges=8)
    batch = tok("abcdefgh " * 30, dropout=0.3)
    ends = [token.endswith("_") for token in tok.vocab.to_tokens(batch.input_ids)]
    assert batch.word_ids() == [0, *np.cumsum(ends)[:-1].tolist()]


def test_a_typed_special_token_can_be_kept_as_text(tok):
    assert tok("[MASK]").input_ids == [2, 4, 3]
    assert tok("[MASK]", allow_special=False).input_ids == [2, 1, 1, 1, 3]


def test_an_empty_batch(tok):
    assert tok([]).input_ids == []
    assert tok([], padding=True, return_tensors="np").input_ids.shape == (0, 0)


@pytest.mark.parametrize("cls", [BPE, ByteBPE, CharNGram])
def test_every_kind_can_be_called(cls):
    tok = cls.train_from_iterator(["tall taller tallest"] * 3)
    batch = tok(["tall", "taller tallest"], padding=True, pad_token=tok.vocab.to_tokens(0))
    rows = zip(batch.input_ids, batch.attention_mask, strict=True)
    assert [ids[: sum(mask)] for ids, mask in rows] == [
        tok.encode("tall"),
        tok.encode("taller tallest"),
    ]
    assert sorted(batch) == [
        "attention_mask",
        "input_ids",
        *["token_type_ids"] * (cls is WordPiece),
    ]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([["a", "a b"]], {"return_tensors": "np"}, "padding=True"),
        ([["a"], ["a", "b"]], {}, "1 texts but 2 pairs"),
        (["a"], {"padding": "max_length"}, "give max_length"),
        (["a b"], {"max_length": 1}, "2 special tokens"),
        (
            ["a a a a"],
            {"max_length": 4, "stride": 2, "return_overflowing_tokens": True},
            "stride=2",
        ),
        (["a"], {"padding": True, "pad_token": "<pad>"}, "<pad>"),
        (["a"], {"return_tensors": "tf"}, "return_tensors"),
        (["ab\ud83d"], {}, "position 2"),
    ],
)
def test_bad_input_names_its_cause(tok, texts, options, message):
    with pytest.raises(SubwordError, match=message):
        tok(*texts, **options)


@pytest.mark.parametrize(
    "texts", [[None], [b"a"], [["a", None]], [[["a", "b", "a"]]], [["a"], "b"]]
)
def test_a_wrong_type_is_a_type_error(tok, texts):
    with pytest.raises(TypeError):
        tok(*texts)


def test_padding_needs_a_token():
    with pytest.raises(SubwordError, match="pad_token="):
        ByteBPE.from_merges([])(["a", "ab"], padding=True)
