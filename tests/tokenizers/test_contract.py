"""What every model does, through its hooks alone. A new model joins MODELS."""

import copy
import functools
import inspect
import pickle
import pydoc
from importlib.resources import files

import numpy as np
import pytest

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordError, Unigram, WordPiece, tools
from subword.corpus import Corpus
from tests.support.toy_model import Toy

MODELS = [BPE, ByteBPE, WordPiece, Unigram, CharNGram, Toy]
LINES = files("subword.data").joinpath("orchard.txt").read_text(encoding="utf-8").splitlines()
TEXT = Corpus.from_texts(LINES)

pytestmark = pytest.mark.parametrize("model", MODELS)


@functools.cache
def trained(model):
    return model.train(TEXT)


@pytest.fixture
def tok(model):
    return copy.copy(trained(model))


def test_the_three_ways_to_train_agree(model, tok):
    assert model.train_from_iterator(iter(LINES), threads=1).vocab == tok.vocab
    assert model.train_from_counts(dict.fromkeys(LINES[:2], 2)).vocab == (
        model.train_from_iterator([line for line in LINES[:2] for _ in range(2)]).vocab
    )
    with pytest.raises(SubwordError, match="no words"):
        model.train_from_iterator([" "])


def test_every_option_shows_in_its_signature(model, tok):
    options = set(model.training_options.__dataclass_fields__)
    for method in (model.train, model.train_from_iterator, model.train_from_counts):
        shown = inspect.signature(method).parameters
        assert options | {"threads"} <= set(shown) and "options" not in shown
    assert "allow_special" in inspect.signature(tok.encode_batch).parameters
    assert "truncation_side" in inspect.signature(tok).parameters
    assert min(options) in pydoc.render_doc(model.train_from_counts)


def test_the_ways_to_encode_agree(tok):
    rows = [tok.encode(line) for line in LINES]
    assert tok.encode_batch(LINES).tolist() == rows
    assert tok(LINES, add_special_tokens=False).input_ids == rows
    ids, offsets = tok.encode_with_offsets(LINES[0])
    assert ids == rows[0] and tok.tokenize(LINES[0]) == tok.vocab.to_tokens(ids)
    covered = {place for start, end in offsets for place in range(start, end)}
    assert covered >= {place for place, letter in enumerate(LINES[0]) if letter != " "}


def test_decoding_loses_only_spaces(tok):
    assert tok.decode(tok.encode(LINES[0])).replace(" ", "") == LINES[0].replace(" ", "")


def test_it_saves_and_pickles(tok, tmp_path):
    tok.save(tmp_path / "tok.json")
    for other in (subword.load(tmp_path / "tok.json"), pickle.loads(pickle.dumps(tok))):
        assert type(other) is type(tok)
        assert other.encode_batch(LINES) == tok.encode_batch(LINES)


def test_an_added_word_has_an_id_and_moves_no_other(tok, tmp_path):
    before = tok.encode_batch(LINES)
    id = tok.add_words(["treetop"], grow=True)["treetop"]
    tok.save(tmp_path / "tok.json")
    ids = subword.load(tmp_path / "tok.json").encode("treetop")
    assert id in ids and (tok.overlapping or ids == [id])
    assert tok.encode_batch(LINES) == before


def test_pruning_keeps_the_cuts_of_its_text(tok):
    small, new_ids = tok.prune(Corpus.from_texts(LINES[:3]))
    assert len(small.vocab) < len(tok.vocab)
    assert small.encode(LINES[0]) == new_ids[tok.encode(LINES[0])].tolist()


def test_truncating_moves_no_id(tok):
    small = tok.truncate(len(tok.vocab) - 20)
    assert list(small.vocab) == list(tok.vocab)[:-20]
    assert small.encode_batch(LINES).values.max() < small.num_ids


def test_a_word_is_explained_to_its_tokens(tok):
    words = tools.explain(tok, LINES[0])
    assert [token for word in words for token in word.tokens] == tok.tokenize(LINES[0])
    for word in words:
        assert word.steps and (tok.overlapping or word.steps[-1].pieces == word.tokens)


def test_it_is_measured_and_packed(tok, tmp_path):
    rows = tok.encode_batch(LINES)
    assert tools.stats(tok, TEXT)[0].tokens == len(rows.values)
    assert [ids.tolist() for ids in tools.pack(tok, TEXT, tmp_path / "pack")] == rows.tolist()


def test_it_gives_subwords_to_vectors(tok, tmp_path):
    options = {"dim": 4, "epochs": 1, "min_count": 1, "subsample": None}
    vectors = subword.train_vectors(TEXT, tokenizer=tok, **options)
    vectors.save(tmp_path / "a.vectors")
    assert np.array_equal(subword.Vectors.load(tmp_path / "a.vectors")["thee"], vectors["thee"])
    assert vectors["thee"].any()


@pytest.mark.filterwarnings("ignore::subword.SubwordWarning")
def test_what_it_lacks_is_refused_by_its_name(tok, tmp_path):
    formats = ("huggingface", "vocab.txt", "subword-nmt", "tiktoken")
    jobs = [
        *(functools.partial(tok.export, tmp_path / name, format=name) for name in formats),
        lambda: tok.extend(TEXT, merges=1),
        lambda: tools.adapt(tok, TEXT, words=1, grow=True),
        lambda: tools.Segmenter(tok),
    ]
    refusals = []
    for job in jobs:
        try:
            job()
        except SubwordError as error:
            refusals.append(str(error))
    assert refusals and all(type(tok).__name__ in refusal for refusal in refusals)
