"""Encoding and decoding, in the cases where other tokenizers go wrong."""

import concurrent.futures
import copy
import inspect
import multiprocessing
import pickle

import numpy as np
import pytest

from subword import BPE, ByteBPE, CharNGram, Ragged, SubwordError, WordPiece
from tests.support.tokenizer_samples import SETTINGS, random_texts, trained

each_kind = pytest.mark.parametrize("name", SETTINGS)
SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def test_an_unknown_character_costs_only_itself():
    tok = BPE.train_from_iterator(["fig"])
    assert tok.tokenize("fiZg") == ["f", "i", "[UNK]", "g", "_"]
    assert tok.decode(tok.encode("fiZg fig")) == "fi[UNK]g fig"


def test_with_no_unknown_token_an_unknown_character_is_an_error():
    tok = BPE.train_from_iterator(["fig"], special_tokens=[])
    with pytest.raises(SubwordError, match="U\\+005A"):
        tok.encode_batch(["fig", "fiZg"])
    assert tok.tokenize("gif") == ["g", "i", "f", "_"]


def test_a_known_letter_is_known_in_every_position():
    assert WordPiece.train_from_iterator(["ab"]).tokenize("ba") == ["b", "##a"]
    assert BPE.train_from_iterator(["ab"]).tokenize("ba") == ["b", "a", "_"]


@pytest.mark.parametrize("text", ["snake_case a", "x ##y", "x@@ y", "a\\_b", "</w>", "a_ _ \\"])
@pytest.mark.parametrize("marker", ["_", "</w>", "@@"])
@pytest.mark.parametrize("segmentation", ["merge-order", "longest-match"])
def test_a_literal_marker_is_not_the_marker(text, marker, segmentation):
    options = {"end_of_word": marker, "segmentation": segmentation}
    seen = BPE.train_from_iterator([text + " x"] * 2, **options)
    unseen = BPE.train_from_iterator(["q"], byte_fallback=True, **options)
    for tok in (seen, unseen):
        assert tok.decode(tok.encode(text)) == text


def test_a_typed_special_token_is_text_unless_allowed():
    tok = WordPiece.from_tokens([*SPECIALS, "see", "here", "[", "]", "SEP"])
    assert tok.tokenize("see [SEP] here") == ["see", "[", "SEP", "]", "here"]
    assert tok.tokenize("see[SEP]here", allow_special=True) == ["see", "[SEP]", "here"]
    assert tok.tokenize("see", add_special_tokens=True) == ["[CLS]", "see", "[SEP]"]
    assert tok.encode_batch(["", "see"], add_special_tokens=True).tolist() == [[2, 3], [2, 5, 3]]
    gpt = ByteBPE.from_merges([], special_tokens=["<|endoftext|>"])
    assert 0 not in gpt.encode("a<|endoftext|>")
    assert gpt.tokenize("a<|endoftext|>", allow_special=True) == ["a", "<|endoftext|>"]


def test_special_tokens_stay_in_decoded_text_unless_skipped():
    tok = BPE.train_from_iterator(["see here"], special_tokens=["[UNK]", "[SEP]"])
    ids = tok.encode("see [SEP] here", allow_special=True)
    assert tok.decode(ids) == "see [SEP] here"
    assert tok.decode(ids, skip_special_tokens=True) == "see here"


def test_offsets_do_not_drift():
    tok = WordPiece.from_tokens([*SPECIALS, "iz", "cafe", "ok"], lowercase=True, strip_accents=True)
    text = "İz cafe\u0301 [MASK] ok"
    ids, offsets = tok.encode_with_offsets(text, allow_special=True, add_special_tokens=True)
    assert ids == [2, 5, 6, 4, 7, 3]
    assert offsets == [(0, 0), (0, 2), (3, 7), (9, 15), (16, 18), (0, 0)]
    assert tok.encode_with_offsets("") == ([], [])


@pytest.mark.parametrize("cls", [BPE, WordPiece, CharNGram])
def test_nfc_makes_both_spellings_equal(cls):
    tok = cls.train_from_iterator(["café"], normalization="NFC")
    assert tok.encode("cafe\u0301") == tok.encode("café")
    assert tok.decode(tok.encode("cafe\u0301")) == "café"


@pytest.mark.parametrize("cls", [BPE, WordPiece, CharNGram])
def test_lowercasing_keeps_syllables_and_voicing_marks(cls):
    tok = cls.train_from_iterator(["한글 ガス É"], lowercase=True)
    assert tok.decode(tok.encode("한글 ガス É")) == "한글 ガス é"


@each_kind
@pytest.mark.parametrize("id", [999_999, -1, 2**40, 2**70])
def test_an_id_out_of_range_is_named(name, id):
    with pytest.raises(SubwordError, match=str(id)):
        trained(name).decode([1, id])


@each_kind
def test_a_lone_surrogate_is_refused_with_its_position(name):
    tok, text = trained(name), "ab\ud83d cd"
    calls = [tok.encode, tok.tokenize, tok.encode_with_offsets]
    calls += [
        lambda text: tok.encode_batch(["a", text]),
        lambda text: tok.train_from_counts({text: 1}),
    ]
    for call in (*calls, lambda text: tok.train_from_iterator([text])):
        with pytest.raises(SubwordError, match="position 2"):
            call(text)


@each_kind
def test_wrong_types(name):
    tok = trained(name)
    for call, argument in [
        (tok.encode, b"ab"),
        (tok.encode, ["ab"]),
        (tok.encode_batch, "ab"),
        (tok.encode_batch, ["ab", None]),
        (tok.decode, "ab"),
        (tok.decode, [1.5]),
        (tok.decode, [[1]]),
        (tok.decode_batch, [1, 2]),
        (tok.decode_batch, np.ones((2, 2))),
    ]:
        with pytest.raises(TypeError):
            call(argument)


@each_kind
def test_ids_are_decoded_from_any_container(name):
    tok = trained(name)
    ids = tok.encode("abc the")
    expected = [tok.decode(ids)]
    for rows in (
        [tuple(ids)],
        [np.array(ids, np.uint32)],
        np.array([ids]),
        Ragged.from_lists([ids]),
    ):
        assert tok.decode_batch(rows) == expected
    assert (tok.decode([]), tok.decode_batch([]), len(tok.encode_batch([]))) == ("", [], 0)


@pytest.mark.parametrize("buckets", [None, 5000])
def test_ngrams_decode_to_the_known_words(buckets):
    tok = CharNGram.train_from_iterator(["where is <unk> unk a"], buckets=buckets)
    ids = tok.encode("where wherever is <unk> a a unk whereas")
    assert tok.decode(ids) == "where [UNK] is <unk> a a unk [UNK]"
    assert tok.decode(ids, skip_special_tokens=True) == "where is <unk> a a unk"


def test_an_unseen_word_keeps_its_known_ngrams():
    tok = CharNGram.train_from_iterator(["where"], max_n=3)
    assert tok.tokenize("there zzz") == ["her", "ere", "re>", "[UNK]"]


def test_a_stream_never_gives_half_a_character():
    tok = ByteBPE.from_merges([])
    ids, stream = tok.encode("a😀é"), tok.stream_decoder()
    assert [stream.feed(id) for id in ids] == ["a", "", "", "", "😀", "", "é"]
    assert (stream.feed(ids[:2]), stream.finish()) == ("a", "\ufffd")
    assert (tok.decode(ids[:2]), tok.decode_bytes(ids[:2])) == ("a\ufffd", b"a\xf0")


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr("subword.text.split_patterns.BASE_SECONDS", 0.05)
    with pytest.raises(SubwordError, match="backtracks"):
        ByteBPE.from_merges([], pattern="(a|aa)+b").encode("a" * 200 + "cb")


@each_kind
def test_copies_encode_alike(name):
    tok, samples = trained(name), random_texts(20, 50)
    expected = tok.encode_batch(samples)
    for twin in (pickle.loads(pickle.dumps(tok)), copy.deepcopy(tok)):
        assert twin.encode_batch(samples) == expected


@each_kind
def test_eight_threads_share_a_tokenizer(name):
    tok, samples = copy.copy(trained(name)), random_texts(16, 6000)
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tok.encode, samples)) == trained(name).encode_batch(samples).tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_child_process_encodes_after_its_parent(method):
    tok, samples = trained("gpt2"), random_texts(100, 200) * 50
    expected = tok.encode_batch(samples, threads=2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(tok.encode_batch, [samples], {"threads": 2}).get(60) == expected


def test_encode_is_an_ordinary_method_to_python():
    tok = trained("bpe")
    assert pickle.loads(pickle.dumps(tok.encode))("tall") == tok.encode(text="tall")
    assert next(iter(inspect.signature(tok.encode).parameters)) == "text"
    assert tok.encode.__doc__.startswith("The ids of a text.")
    with pytest.raises(TypeError, match="add_specials"):
        tok.encode("tall", add_specials=True)
