"""What we export gives the same ids and text in transformers, and reads back the same here."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer, Tokenizer
from transformers import AutoTokenizer

import subword
from subword import BPE, ByteBPE, CharNGram, SubwordWarning, WordPiece
from subword.errors import FormatError
from subword.tokenizers.interop.huggingface import write_files
from subword.tools import convert, save_model
from tests.support import published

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
    (ByteBPE, {"pattern": r"\p{N}{1,2}+|\w+|\s+$|\W"}),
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
    pieces = sorted(set(range(tok.num_ids)) - {token.id for token in tok.added})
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


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def update(path, **changes):
    path.write_text(json.dumps(read(path) | changes), encoding="utf-8")


SETTINGS_OF_A_FOLDER = {
    "chat_template": [{"name": "default", "template": "{{ messages }}"}],
    "clean_up_tokenization_spaces": True,
    "model_input_names": ["input_ids"],
    "tokenizer_class": "ElectraTokenizer",
    "additional_special_tokens": ["<a>"],
    "extra_special_tokens": {"image_token": "<b>"},
    "bos_token": None,
    "name_or_path": "someone/model",
    "unheard_of": {"deep": [1, None]},
}
FILES_OF_A_FOLDER = {
    "chat_template.jinja": "{{ messages }} é\n",
    "chat_template.json": '{"chat_template": "x"}',
    "additional_chat_templates/tool use.jinja": "{{ tools }}",
    "normalizer.json": '{"colour": "color"}',
}
TRUNCATION = {"max_length": 9, "strategy": "LongestFirst", "stride": 0}
PADDING = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_to_multiple_of": None}
PADDING |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    train(WordPiece).export(folder)
    update(folder / "tokenizer_config.json", **SETTINGS_OF_A_FOLDER, model_max_length=32)
    update(folder / "tokenizer.json", truncation=TRUNCATION, padding=PADDING)
    for name, text in FILES_OF_A_FOLDER.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("way", ["export", "our own file", "convert", "save_model", "vocab.txt"])
def test_every_setting_of_a_folder_survives(way, source, tmp_path):
    tok, out = subword.load(source), tmp_path / "out"
    if way == "our own file":
        tok.save(tmp_path / "own.json")
        subword.load(tmp_path / "own.json").export(out)
    elif way == "convert":
        convert(source, out, to="huggingface")
    elif way == "save_model":
        save_model(tok, source, out)
    elif way == "vocab.txt":
        bare = shutil.copy(source / "vocab.txt", tmp_path)
        out.mkdir()
        write_files(subword.load(bare), out, (source, subword.load(source)))
    else:
        tok.export(out)
    config, document = read(out / "tokenizer_config.json"), read(out / "tokenizer.json")
    assert {key: config.get(key, "lost") for key in SETTINGS_OF_A_FOLDER} == SETTINGS_OF_A_FOLDER
    assert config["model_max_length"] == 32
    assert (document["truncation"], document["padding"]) == (TRUNCATION, PADDING)
    assert {name: (out / name).read_text("utf-8") for name in FILES_OF_A_FOLDER} == (
        FILES_OF_A_FOLDER
    )
    theirs, original = map(AutoTokenizer.from_pretrained, (out, source))
    assert theirs.chat_template == original.chat_template
    assert set(theirs.all_special_tokens) == set(original.all_special_tokens) > {"<a>", "<b>"}


def test_both_lists_of_special_tokens_are_read(source):
    assert {"<a>", "<b>"} < set(subword.load(source).vocab.special_tokens)


def test_what_is_assigned_wins_over_what_the_folder_said(source, tmp_path):
    tok = subword.load(source)
    tok.padding_side, tok.truncation_side, tok.model_max_length = "left", "left", 5
    save_model(tok, source, tmp_path / "out")
    theirs = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert (theirs.padding_side, theirs.truncation_side) == ("left", "left")
    assert theirs.model_max_length == 5
    raw = Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    assert raw.encode("T").tokens == ["[PAD]", "[PAD]", "[CLS]", "T", "[SEP]"]
    assert raw.encode("T T T T .").tokens == ["[CLS]", "T", "T", ".", "[SEP]"]


def test_ids_among_the_settings_follow_a_pruned_vocabulary(source, tmp_path):
    update(source / "tokenizer_config.json", pad_token="<b>")
    tok = subword.load(source)
    update(source / "tokenizer_config.json", image_token_id=tok.vocab["<b>"], vocab_size=1)
    pruned, _ = subword.load(source).prune([source / "chat_template.jinja"])
    pruned.export(tmp_path / "out")
    config, id = read(tmp_path / "out" / "tokenizer_config.json"), pruned.vocab["<b>"]
    assert config["image_token_id"] == id < tok.vocab["<b>"]
    assert read(tmp_path / "out" / "tokenizer.json")["padding"]["pad_id"] == id
    assert config["vocab_size"] == AutoTokenizer.from_pretrained(tmp_path / "out").vocab_size


def test_no_local_path_is_passed_on(source, tmp_path):
    paths = {"name_or_path": "/home/kim/run", "special_tokens_map_file": "kim/map.json"}
    update(source / "tokenizer_config.json", **paths)
    subword.load(source).save(tmp_path / "own.json")
    save_model(subword.load(source), source, tmp_path / "out")
    for path in (tmp_path / "own.json", tmp_path / "out" / "tokenizer_config.json"):
        assert "kim" not in path.read_text("utf-8")


@pytest.mark.parametrize("name", ["../x", "additional_chat_templates/../../x.jinja", "config.json"])
def test_our_own_file_can_name_only_a_tokenizers_files(name, tmp_path):
    train(WordPiece).save(tmp_path / "own.json")
    update(tmp_path / "own.json", carried={"files": {name: "text"}})
    with pytest.raises(FormatError, match="no file of a tokenizer"):
        subword.load(tmp_path / "own.json").export(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["own.json"]


@pytest.mark.parametrize(
    ("kind", "options", "spelling"),
    [(ByteBPE, {}, str), (BPE, {"end_of_word": None}, str), (BPE, {}, list)],
)
def test_merges_are_strings_unless_a_token_has_a_space(kind, options, spelling, tmp_path):
    train(kind, **options).export(tmp_path)
    assert set(map(type, read(tmp_path / "tokenizer.json")["model"]["merges"])) == {spelling}


@pytest.mark.parametrize("named", [{}, {"tokenizer_class": "GPT2Tokenizer"}])
def test_an_added_word_with_an_accent_decodes_in_transformers(named, tmp_path):
    source, out = tmp_path / "source", tmp_path / "out"
    train(ByteBPE, special_tokens=["<|endoftext|>"]).export(source)
    (source / "config.json").write_text('{"model_type": "gpt2"}')
    (source / "tokenizer_config.json").write_text(json.dumps(named))
    tok = subword.load(source)
    tok.add_words(["Sjögren"], grow=True)
    save_model(tok, source, out)
    theirs = AutoTokenizer.from_pretrained(out)
    inputs = theirs("a Sjögren cat")
    assert list(inputs) == ["input_ids", "attention_mask"]
    assert tok.vocab.to_tokens(inputs["input_ids"]) == ["a", "ĠSjÃ¶gren", "Ġcat"]
    assert theirs.decode(inputs["input_ids"]) == "a Sjögren cat"
    assert theirs.eos_token == "<|endoftext|>"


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
        (lambda: CharNGram.train_from_iterator(CORPUS), "huggingface", "CharNGram"),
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


def test_an_unknown_format_lists_the_known_ones(tmp_path):
    with pytest.raises(subword.SubwordError, match="'huggingface'"):
        train(BPE).export(tmp_path / "out", format="hf")
