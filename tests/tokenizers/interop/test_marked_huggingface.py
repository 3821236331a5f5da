"""The steps of SentencePiece's models in a tokenizer.json, against the tokenizers library."""

import itertools
import json
import random

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models
from tokenizers import normalizers as change
from tokenizers import pre_tokenizers as cut
from transformers import AutoTokenizer

import subword
from subword.errors import FormatError
from subword.formats.sentencepiece import make_charsmap
from subword.tokenizers.spelling import BYTE_TOKENS
from tests.support import published
from tests.support.piece_models import PIECES, RULES, mixed_texts, with_every_step
from tests.support.shared_data import tricky_texts

TEXTS = mixed_texts(150)
CHARSMAP = change.Precompiled(make_charsmap(RULES))
MARKING = change.Replace(" ", "▁")
SQUEEZING = change.Replace(Regex(" {2,}"), " ")
LLAMA = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]


def unigram():
    scores = random.Random(0).choices(range(-12, -1), k=len(PIECES))
    vocab = [("<unk>", 0.0), *((piece, n / 3) for piece, n in zip(PIECES, scores, strict=True))]
    return models.Unigram(vocab, 0)


def bpe():
    cuts = [(piece[:n], piece[n:]) for piece in PIECES for n in range(1, len(piece))]
    ids = {token: id for id, token in enumerate(["<unk>", *BYTE_TOKENS, *PIECES])}
    merges = [pair for pair in cuts if set(pair) <= set(PIECES)]
    return models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)


def made(model, changes=(), cuts=(), decoding=None):
    oracle = Tokenizer(model())
    oracle.normalizer, oracle.pre_tokenizer = change.Sequence([*changes]), cut.Sequence([*cuts])
    oracle.decoder = decoders.Sequence([decoders.Metaspace()] if decoding is None else decoding)
    oracle.add_special_tokens(["<unk>", "<s>"])
    return oracle


@pytest.fixture
def check(tmp_path):
    def same_in_and_out(oracle, texts=TEXTS):
        oracle.save(str(tmp_path / "tokenizer.json"))
        subword.load(tmp_path / "tokenizer.json").save(tmp_path / "own.json")
        tok = subword.load(tmp_path / "own.json")
        published.assert_same_encoding(tok, oracle, texts)
        expected = oracle.encode_batch(texts)
        words = tok.trace(texts, allow_special=True).word_ids.tolist()
        assert words == [number for each in expected for number in each.word_ids]
        # Without a template, rows are gathered and share the windows of the encode loop.
        rows = [each.ids for each in expected]
        assert tok.encode_batch(texts, allow_special=True).tolist() == rows
        tok.export(tmp_path / "out")
        again = Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
        assert [each.ids for each in again.encode_batch(texts)] == rows
        assert again.decode_batch(rows) == oracle.decode_batch(rows)
        return tok

    return same_in_and_out


@pytest.mark.parametrize("model", [unigram, bpe])
@pytest.mark.parametrize(
    "changes",
    [
        [],
        [CHARSMAP, SQUEEZING],
        [CHARSMAP, change.Strip(False, True), change.Replace(Regex(" {2,}"), "▁")],
        [change.Strip(), change.Prepend("▁"), MARKING],
        [change.Replace("''", '"'), change.NFKD(), change.StripAccents(), CHARSMAP],
        [change.Nmt(), change.Replace("a ", "b"), change.Replace(Regex(r"\.+|(?<=b)"), "1")],
    ],
)
def test_normalisers_before_a_metaspace(model, changes, check):
    for scheme, split in [("always", True), ("first", False), ("never", False)]:
        check(made(model, changes, [cut.Metaspace(prepend_scheme=scheme, split=split)]))
    check(made(model, changes, [cut.WhitespaceSplit(), cut.Metaspace(prepend_scheme="first")]))


@pytest.mark.parametrize(
    "behavior", ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
)
def test_splits_on_both_sides_of_a_metaspace(behavior, check):
    for invert in (False, True):
        check(made(unigram, [], [cut.Split(Regex("[a.]"), behavior, invert), cut.Metaspace()]))
    check(made(bpe, [], [cut.Metaspace(), cut.Punctuation(behavior), cut.Digits()]))


@pytest.mark.parametrize("cuts", [[], [cut.Split(" ", "merged_with_previous")]])
def test_a_bpe_with_no_pre_tokenizer_is_cut_where_no_token_reaches(cuts, check):
    oracle = made(bpe, [change.Prepend("▁"), MARKING], cuts, LLAMA)
    tok = check(oracle)
    assert tok.splitting.words("a  b> a") == ["▁a", "▁▁b>▁a"]
    oracle.add_tokens(["ab a", AddedToken("é", normalized=False)])
    check(oracle)


def test_a_character_may_stand_for_its_byte(check):
    document = made(bpe, [MARKING], [], LLAMA).to_str().replace("<0x09>", r"\t")
    check(Tokenizer.from_str(document))


def test_the_usual_recipe_for_a_bert(check):
    def wordpiece():
        tokens = ["<unk>", *PIECES, *(f"##{piece}" for piece in PIECES)]
        return models.WordPiece({token: id for id, token in enumerate(tokens)}, unk_token="<unk>")

    changes = [change.NFD(), change.Lowercase(), change.StripAccents()]
    check(made(wordpiece, changes, [cut.Whitespace()], [decoders.WordPiece()]))


def test_decoders_in_any_order(check):
    steps = [*LLAMA, decoders.Metaspace(), decoders.Strip(" ", 2, 0)]
    draw = random.Random(0)
    ids = [0, 0x21, 0x42, 0xC4, 0xAA, 0xE3, 0x97, 0x82, *range(257, 257 + len(PIECES), 2)]
    rows = [draw.choices(ids, k=draw.randrange(6)) for _ in range(100)]
    for chain in [*itertools.permutations(steps, 2), steps, [*LLAMA, steps[-1]]]:
        oracle = made(bpe, [MARKING], [], list(chain))
        tok = check(oracle, ["a b"])
        for skip in (False, True):
            expected = oracle.decode_batch(rows, skip_special_tokens=skip)
            assert tok.decode_batch(rows, skip_special_tokens=skip) == expected


def test_scores_are_read_to_the_bit_as_there(tmp_path):
    draw = random.Random(0)
    scores = [*(repr(-20 * draw.random()) for _ in range(200)), "-3", "1E-2", "-0." + "7" * 30]
    pieces = ",".join(f'[ "\\u00e9\\"{n}" ,\n{score}]' for n, score in enumerate(scores))
    text = '{"model": {"type": "Unigram", "unk_id": 0, "vocab": [' + pieces + "]}}"
    (tmp_path / "tokenizer.json").write_text(text)
    tok, theirs = subword.load(tmp_path), json.loads(Tokenizer.from_str(text).to_str())
    assert list(map(list, zip(tok.vocab, tok.scores, strict=True))) == theirs["model"]["vocab"]
    assert tok.scores.tolist() != list(map(float, scores))


def test_steps_that_would_blow_a_text_up_are_refused(tmp_path):
    doubling = [{"type": "Replace", "pattern": {"String": "a"}, "content": "aa"}] * 30
    for section, key in [("normalizer", "normalizers"), ("decoder", "decoders")]:
        document = json.loads(with_every_step()) | {section: {"type": "Sequence", key: doubling}}
        (tmp_path / "tokenizer.json").write_text(json.dumps(document))
        with pytest.raises(FormatError, match="times as long"):
            subword.load(tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        *("google-t5/t5-small", "google/flan-t5-small"),
        *("FacebookAI/xlm-roberta-base", "albert/albert-base-v2"),
    ],
)
def test_published_models(name):
    texts = [*tricky_texts(), *TEXTS, *("a" + "." * length for length in range(30))]
    published.assert_same_encoding(published.ours(name), published.theirs(name), texts)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "albert/albert-base-v2"])
def test_an_export_with_new_words_opens_in_transformers(name, tmp_path):
    tok, texts = published.ours(name), ["a zorblax, two words", "Hello  world"]
    tok.add_words(["zorblax", "two words"], grow=True)
    tok.export(tmp_path)
    original, exported = map(AutoTokenizer.from_pretrained, (published.folder(name), tmp_path))
    assert dict(tok(texts, texts, padding=True)) == dict(exported(texts, texts, padding=True))
    assert dict(tok(texts[1], texts[1])).items() >= dict(original(texts[1], texts[1])).items()
    assert tok.decode(tok.encode(texts[0])) == texts[0]
    library = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    published.assert_same_encoding(tok, library, texts)
