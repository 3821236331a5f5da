"""The .model format against SentencePiece itself."""

import io
import itertools
import random

import numpy as np
import pytest
import sentencepiece
from tokenizers import Tokenizer

import subword
from subword.errors import FormatError
from subword.formats import sentencepiece as format
from subword.tools import convert
from tests.support.made_up_text import made_up_lines
from tests.support.piece_models import RULES, by_hand, mixed_texts
from tests.support.shared_data import data_path, tricky_texts

TEXTS = mixed_texts()
LINES = [*made_up_lines(0, lines=60), "a <b> the 1 x ▁ Σ [u"]


@pytest.fixture
def opened(tmp_path):
    def open_both(data):
        (tmp_path / "m.model").write_bytes(data)
        oracle = sentencepiece.SentencePieceProcessor(model_proto=data)
        return subword.load(tmp_path / "m.model"), oracle

    return open_both


def assert_same(tok, oracle, texts=TEXTS):
    expected = oracle.encode(texts, return_type="offset_mapping", num_threads=1)
    rows = [each["ids"] for each in expected]
    # The second time, the spans come from the cache.
    assert tok.encode_batch(texts).tolist() == tok.encode_batch(texts).tolist() == rows
    for text, each in zip(texts, expected, strict=True):
        assert tok.encode(text) == each["ids"], ascii(text)
        assert tok.encode_with_offsets(text) == (each["ids"], each["offsets"]), ascii(text)
    draw, ids = random.Random(0), [1, tok.vocab.get("▁") or 0] * 30 + [*range(tok.num_ids)][:300]
    for batch in (rows, [draw.choices(ids, k=draw.randrange(5)) for _ in range(200)]):
        assert tok.decode_batch(batch) == list(map(oracle.decode, batch))


@pytest.mark.parametrize("kind", ["unigram", "bpe"])
def test_every_way_to_treat_spaces(kind, opened):
    for charsmap, *switches, other in itertools.product([False, True], repeat=5):
        steps = format.Normalizer(format.make_charsmap(RULES) if charsmap else b"", *switches)
        assert_same(*opened(by_hand(kind, normalizer=steps, byte_fallback=other)), TEXTS[-80:])
    assert_same(*opened(by_hand(kind, dummy_is_suffix=True, unknown_text="?")))


def test_of_merges_with_one_score_the_leftmost_goes_first(opened, tmp_path):
    tok, oracle = opened(by_hand("bpe", ties=True))
    draw = random.Random(0)
    assert_same(tok, oracle, ["".join(draw.choices("aab. ", k=12)) for _ in range(300)])
    with pytest.raises(FormatError, match="Hugging Face's format can't hold"):
        tok.export(tmp_path / "folder")


@pytest.mark.parametrize("spans_words", [False, True])
def test_a_bpe_that_sentencepiece_trained(spans_words, opened):
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=written,
        model_type="bpe",
        vocab_size=200,
        split_by_whitespace=not spans_words,
        user_defined_symbols=["<b>"],
        num_threads=1,
        minloglevel=2,
    )
    tok, oracle = opened(written.getvalue())
    assert bool(tok.splitting.metaspace.joined) == spans_words
    assert_same(tok, oracle, [*LINES, *TEXTS, *tricky_texts()])


def test_mistral_and_its_exports(opened, tmp_path):
    tok, oracle = opened(data_path("models/sentencepiece/mistral-v1.model").read_bytes())
    texts = [*tricky_texts(), *(" " * length + "a zorblax" for length in range(70))]
    assert tok.encode("Hello  world\n") == [22557, 28705, 1526, 13]
    assert_same(tok, oracle, texts)
    (tmp_path / "corpus.txt").write_text(" ".join(LINES), encoding="utf-8")
    small, _ = tok.prune(tmp_path / "corpus.txt")
    small.add_words(["zorblax"], grow=True)
    assert small.tokenize("a zorblax") == ["▁a", "▁zorblax"]
    assert_exports_agree(small, texts, tmp_path)


def assert_exports_agree(tok, texts, folder):
    tok.export(folder / "out.model", format="sentencepiece")
    rows = tok.encode_batch(texts).tolist()
    oracle = sentencepiece.SentencePieceProcessor(model_file=str(folder / "out.model"))
    assert oracle.encode(texts) == subword.load(folder / "out.model").encode_batch(texts).tolist()
    assert oracle.encode(texts) == rows
    tok.export(folder / "out")
    library = Tokenizer.from_file(str(folder / "out" / "tokenizer.json"))
    theirs = [each.ids for each in library.encode_batch(texts)]
    for ours in (tok, subword.load(folder / "out")):
        assert ours.encode_batch(texts, allow_special=True).tolist() == theirs
    assert tok.decode_batch(theirs, skip_special_tokens=True) == library.decode_batch(theirs)
    return oracle


@pytest.mark.parametrize("options", [{}, {"byte_fallback": True}, {"lowercase": True}])
def test_our_unigram_gives_our_ids_in_both_tools(options, tmp_path):
    tok = subword.Unigram.train_from_iterator(LINES, unused=2, **options)
    tok.add_words(["zorblax"])
    texts = [*TEXTS, *LINES, "a zorblax [unused1]"]
    for model in (tok, tok.truncate(len(tok.vocab) - 20)):
        oracle = assert_exports_agree(model, texts, tmp_path)
    if tok.byte_ids:
        assert oracle.decode(oracle.encode(texts)) == texts
        assert tok.decode_batch(tok.encode_batch(texts)) == texts


@pytest.mark.parametrize("kind", ["unigram", "bpe"])
def test_a_model_comes_back_whole_from_our_file(kind, opened, tmp_path):
    tok, oracle = opened(by_hand(kind, denormalizer=format.Normalizer(format.make_charsmap(RULES))))
    tok.save(tmp_path / "own.json")
    convert(tmp_path / "own.json", tmp_path / "again.model", to="sentencepiece")
    again, its_oracle = opened((tmp_path / "again.model").read_bytes())
    assert_same(again, oracle)
    assert_same(tok, its_oracle)


def test_what_the_format_would_change_is_refused(opened, tmp_path):
    phrase = subword.Unigram.train_from_iterator(LINES)
    phrase.add_words(["two words"], grow=True)
    for tok, named in [
        (phrase, "two words"),
        (subword.Unigram.train_from_iterator(LINES, normalization="NFC"), "no NFC step"),
        (subword.Unigram.train_from_iterator(["a\0b"]), "NUL"),
        (subword.Unigram.train_from_iterator(LINES, special_tokens=[]), "unknown token"),
        (subword.BPE.train_from_iterator(LINES), "only a Unigram"),
    ]:
        with pytest.raises(FormatError, match=named):
            tok.export(tmp_path / "out.model", format="sentencepiece")
    assert not (tmp_path / "out.model").exists()
    with pytest.raises(FormatError, match="just as SentencePiece does"):
        opened(by_hand("unigram"))[0].export(tmp_path / "out")


def test_a_damaged_model_is_refused(tmp_path):
    sound, charsmap = by_hand("unigram"), format.make_charsmap(RULES)
    units = np.frombuffer(charsmap, "<u4", 257).copy()
    units[1:][units[1:] >> 31 == 1] |= 1 << 20
    for data, named in [
        (sound[:-30], "cut short"),
        (sound[: sound.index(b"\n\x0c\n\x03<s>")], "ends before its settings"),
        (sound.replace(b"\x03aba", b"\x03..."), "twice"),
        (sound.replace(charsmap[:8], charsmap[:4] + b"\x00\xfc\xff\x7f"), "points outside"),
        (sound.replace(charsmap[:1028], units.tobytes()), "points outside"),
        (by_hand("word"), "is a word model"),
    ]:
        (tmp_path / "m.model").write_bytes(data)
        with pytest.raises(FormatError, match=named):
            subword.load(tmp_path / "m.model")


def test_a_folder_with_only_a_model(tmp_path):
    (tmp_path / "spiece.model").write_bytes(by_hand("unigram"))
    assert isinstance(subword.load(tmp_path), subword.Unigram)
    (tmp_path / "config.json").write_text('{"model_type": "xlm-roberta"}')
    with pytest.raises(FormatError, match="may number its pieces otherwise"):
        subword.load(tmp_path)
