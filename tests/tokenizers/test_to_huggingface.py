"""What we export gives the same ids and text in transformers, and reads back the same here."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer
from transformers import AutoTokenizer

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordWarning, WordPiece
from subword.errors import FormatError
from subword.tokenizers.to_huggingface import write_files
from tests import published

CORPUS = [
    "The tallest faster cats, and the taller fast cat's 1234 hats. I'M ok",
    "Café naïve 中文 한국어 snake_case a\\_b x@@ </w> ##y _ heart attack\n\nNew  line",
] * 3
FRAGMENTS = [
    *" ".join(CORPUS).split(),
    *"     \n\t\r\xa0\x1c._'Z9字ﬁ😀\u0301",
    "[PAD]",
    "[UNK]",
    "<e>",
]
FRAGMENTS += ["[unused0]", "čaj", "tall", "heart attack"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)

SETTINGS = [
    (BPE, {}),
    (BPE, {"end_of_word": "</w>", "lowercase": True, "normalization": "NFKC", "unused": 2}),
    (BPE, {"end_of_word": None}),
    (BPE, {"byte_fallback": True}),
    (ByteBPE, {}),
    (ByteBPE, {"pattern": "cl100k", "special_tokens": ["<e>", "čaj"], "unused": 2}),
    (ByteBPE, {"pattern": "o200k"}),
    (ByteBPE, {"pattern": r"\p{N}{1,2}+|\w+|\s+$"}),
    (WordPiece, {}),
    (WordPiece, {"lowercase": True}),
    (WordPiece, {"lowercase": True, "strip_accents": True, "normalization": "NFKC"}),
]


def train(kind, **options):
    return kind.train_from_iterator(CORPUS, merges=40, **options)


def assert_exported_exactly(tok, folder):
    tok.export(folder, format="huggingface")
    theirs, again = AutoTokenizer.from_pretrained(folder), subword.load(folder)
    assert len(theirs) == tok.num_ids
    assert theirs.pad_token_id == tok.vocab.pad_id
    # There an added word is listed as plain text, and not in the spelling of bytes.
    pieces = sorted(set(range(tok.num_ids)) - {token.id for token in tok._added})
    assert again.vocab.to_tokens(pieces) == tok.vocab.to_tokens(pieces)
    assert again.vocab.unused_ids == tok.vocab.unused_ids

    @settings(max_examples=settings().max_examples // 10)
    @given(st.lists(texts, min_size=10, max_size=10))
    def check(batch):
        for text in batch + CORPUS[:2]:
            ids = tok.encode(text, add_special_tokens=True, allow_special=True)
            assert theirs.encode(text) == ids
            assert again.encode(text, add_special_tokens=True, allow_special=True) == ids
            assert theirs.decode(ids) == again.decode(ids) == tok.decode(ids)
            skipping = {"skip_special_tokens": True}
            assert theirs.decode(ids, **skipping) == tok.decode(ids, **skipping)

    check()
    return theirs


@pytest.mark.parametrize(("kind", "options"), SETTINGS, ids=str)
def test_auto_tokenizer_opens_what_we_train(kind, options, tmp_path):
    assert_exported_exactly(train(kind, **options), tmp_path / "out")


@pytest.mark.parametrize("kind", [BPE, ByteBPE, WordPiece])
def test_added_words_are_found_there_as_here(kind, tmp_path):
    tok = train(kind, unused=2)
    tok.add_words(["čaj", "heart attack", "tall", "tallest"], grow=True)
    assert_exported_exactly(tok, tmp_path / "out")


@pytest.mark.parametrize("name", ["bert-base-cased", "roberta-base"])
def test_a_published_model_goes_out_as_it_came_in(name, tmp_path):
    published.ours(name).export(tmp_path, format="huggingface")
    ours, original = map(AutoTokenizer.from_pretrained, (tmp_path, published.folder(name)))
    inputs = {"text": CORPUS[0], "text_pair": "a [MASK] <mask> b", "return_offsets_mapping": True}
    assert ours(**inputs) == original(**inputs)
    assert ours.special_tokens_map == original.special_tokens_map
    assert ours.model_max_length == original.model_max_length == 512


@pytest.mark.parametrize("codes", ["#version: 0.2\nt a\nl l</w>\n", "t a\nl l\nll </w>\n"])
def test_a_model_from_subword_nmt_codes_goes_out(codes, tmp_path):
    (tmp_path / "codes").write_text(codes)
    tok = subword.load(tmp_path / "codes", format="subword-nmt")
    tok.export(tmp_path / "out", format="huggingface")
    theirs, again = AutoTokenizer.from_pretrained(tmp_path / "out"), subword.load(tmp_path / "out")
    for text in ("tall  at\nall", "ta\tll Z lZ"):
        ids = tok.encode(text)
        assert theirs.encode(text) == again.encode(text) == ids
        assert theirs.decode(ids) == again.decode(ids) == tok.decode(ids)


def test_ids_with_gaps_stay_where_they_are(tmp_path):
    with pytest.warns(SubwordWarning):
        train(ByteBPE, pattern="cl100k").export(tmp_path / "a.tiktoken", format="tiktoken")
    tok = subword.load(tmp_path / "a.tiktoken", pattern="cl100k", special_tokens={"<e>": 400})
    tok.export(tmp_path / "out", format="huggingface")
    text = CORPUS[0] + "<e>"
    ids = tok.encode(text, allow_special=True)
    assert ids[-1] == 400
    assert AutoTokenizer.from_pretrained(tmp_path / "out").encode(text) == ids
    assert subword.load(tmp_path / "out").encode(text, allow_special=True) == ids


def test_what_transformers_saves_again_still_opens(tmp_path):
    tok = train(BPE)
    tok.export(tmp_path / "ours", format="huggingface")
    AutoTokenizer.from_pretrained(tmp_path / "ours").save_pretrained(tmp_path / "theirs")
    assert subword.load(tmp_path / "theirs").tokenize(CORPUS[1]) == tok.tokenize(CORPUS[1])


def test_the_settings_of_the_source_folder_are_kept(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    train(WordPiece).export(source, format="huggingface")
    config = json.loads((source / "tokenizer_config.json").read_text())
    (source / "tokenizer_config.json").write_text(json.dumps(config | {"chat_template": "hello"}))
    target.mkdir()
    write_files(subword.load(source), target, source)
    assert AutoTokenizer.from_pretrained(target).chat_template == "hello"


@pytest.mark.parametrize("lowercase", [False, True])
def test_vocab_txt_gives_the_same_ids_and_names_the_casing(lowercase, tmp_path):
    tok, path = train(WordPiece, lowercase=lowercase), tmp_path / "vocab.txt"
    with pytest.warns(SubwordWarning, match=f"lowercase={lowercase}"):
        tok.export(path, format="vocab.txt")
    theirs = BertWordPieceTokenizer(str(path), lowercase=lowercase, strip_accents=False)
    for text in CORPUS[:2]:
        ids = theirs.encode(text, add_special_tokens=False).ids
        assert tok.encode(text) == ids == subword.load(path).encode(text)


def with_a_phrase():
    tok = train(WordPiece)
    tok.add_words(["heart attack"])
    return tok


@pytest.mark.parametrize(
    ("make", "format", "reason"),
    [
        (lambda: train(BPE, segmentation="longest-match"), "huggingface", "longest-match"),
        (lambda: CharNGram.train_from_iterator(CORPUS), "huggingface", "n-grams"),
        (lambda: ByteBPE.from_merges([], pattern=r"(a)\1|."), "huggingface", r"uses \\1"),
        (lambda: train(BPE), "vocab.txt", "only WordPiece"),
        (lambda: WordPiece.from_tokens(["[UNK]", "a\nb"]), "vocab.txt", r"'a\\nb'"),
        (lambda: WordPiece.from_tokens(["[UNK]", "a "]), "vocab.txt", "'a '"),
        (with_a_phrase, "vocab.txt", "heart attack"),
    ],
)
def test_an_export_that_would_differ_is_refused_and_writes_nothing(make, format, reason, tmp_path):
    with pytest.raises(FormatError, match=reason):
        make().export(tmp_path / "out", format=format)
    assert not list(tmp_path.iterdir())


def test_a_file_left_by_another_tokenizer_is_kept_and_pointed_out(tmp_path):
    train(WordPiece).export(tmp_path, format="huggingface")
    with pytest.warns(SubwordWarning, match=r"still holds vocab\.txt"):
        train(BPE).export(tmp_path, format="huggingface")
    assert (tmp_path / "vocab.txt").exists()
    assert isinstance(subword.load(tmp_path), BPE)


def test_an_unknown_format_lists_the_known_ones(tmp_path):
    with pytest.raises(subword.SubwordError, match="'huggingface'"):
        train(BPE).export(tmp_path / "out", format="hf")
