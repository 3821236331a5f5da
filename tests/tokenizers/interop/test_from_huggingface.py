"""What a tokenizer.json can say is either done as in Hugging Face, or refused by name."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import subword
from subword.errors import FormatError
from tests.support.published import assert_same_encoding

CORPUS = [
    "The tallest faster cats, and the taller fast cat's 1234 hats.",
    "Café naïve 中文 한국어 snake_case tiara initial (x) 56 78!\n\nNew  line",
] * 3
FRAGMENTS = [*" ".join(CORPUS).split(), *"    \n\t.,'éZ9²字ﬁ😀\u0301", "[UNK]", "<m>", "tia", "Tia"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
LLAMA_3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def trained(model, trainer, added=(), **stages):
    oracle = Tokenizer(model)
    for name, stage in stages.items():
        setattr(oracle, name, stage)
    oracle.train_from_iterator(CORPUS, trainer)
    oracle.add_tokens(list(added))
    return oracle


def wordpiece(prefix="##", longest=100, **stages):
    model = models.WordPiece(unk_token="[UNK]", max_input_chars_per_word=longest)
    trainer = trainers.WordPieceTrainer(
        vocab_size=130,
        special_tokens=["[UNK]", "<a>", "<b>"],
        continuing_subword_prefix=prefix,
        show_progress=False,
    )
    usual = {
        "normalizer": norm.BertNormalizer(),
        "pre_tokenizer": pre.BertPreTokenizer(),
        "decoder": decoders.WordPiece(prefix),
    }
    return trained(model, trainer, **usual | stages)


def bpe(model=(), trainer=(), **stages):
    options = {"vocab_size": 100, "special_tokens": ["[UNK]"], **dict(trainer)}
    return trained(
        models.BPE(**{"unk_token": "[UNK]", **dict(model)}),
        trainers.BpeTrainer(show_progress=False, **options),
        **{"pre_tokenizer": pre.WhitespaceSplit()} | stages,
    )


def byte_level(*before, prefix_space=False, use_regex=True, model=(), **stages):
    trainer = trainers.BpeTrainer(
        vocab_size=320,
        special_tokens=["<a>", "<b>"],
        initial_alphabet=pre.ByteLevel.alphabet(),
        show_progress=False,
    )
    last = pre.ByteLevel(add_prefix_space=prefix_space, use_regex=use_regex)
    stages = {
        "pre_tokenizer": pre.Sequence([*before, last]),
        "decoder": decoders.ByteLevel(),
        **stages,
    }
    return trained(models.BPE(**dict(model)), trainer, **stages)


def edited(oracle, edit):
    document = json.loads(oracle.to_str())
    edit(document)
    return document


def without_every_third_merge(oracle):
    def edit(document):
        del document["model"]["merges"][::3]

    return Tokenizer.from_str(json.dumps(edited(oracle, edit)))


def with_repeated_merges_as_strings(oracle):
    def edit(document):
        merges = [" ".join(pair) for pair in document["model"]["merges"]]
        document["model"]["merges"] = merges + merges[:9]

    return edited(oracle, edit)


TEMPLATE = processors.TemplateProcessing("<b> <a> $A", "$B:1 <a>:2 $A", [("<a>", 1), ("<b>", 2)])
MASK = AddedToken("<m>", lstrip=True, rstrip=True, special=True)
BYTES = ["[UNK]", *(f"<0x{byte:02X}>" for byte in range(256))]
PIPELINES = {
    "wordpiece": wordpiece,
    "other prefix, short words": lambda: wordpiece("@@", 6),
    "no clean-up": lambda: wordpiece(decoder=decoders.WordPiece(cleanup=False)),
    "steps in any order": lambda: wordpiece(
        normalizer=norm.Sequence([norm.Lowercase(), norm.BertNormalizer(), norm.NFC()])
    ),
    "accents kept": lambda: wordpiece(normalizer=norm.BertNormalizer(False, False, False, True)),
    "NFKC": lambda: wordpiece(normalizer=norm.Sequence([norm.NFKC(), norm.Lowercase()])),
    "template": lambda: wordpiece(post_processor=TEMPLATE),
    "BertProcessing": lambda: wordpiece(
        post_processor=processors.BertProcessing(("<a>", 1), ("<b>", 2))
    ),
    "added anywhere": lambda: wordpiece(added=["tia", "snake_case", MASK]),
    "added whole word": lambda: wordpiece(added=[AddedToken("tia", single_word=True)]),
    "added raw": lambda: wordpiece(added=[AddedToken("tia", normalized=False)]),
    "quick tour": lambda: bpe(pre_tokenizer=pre.Whitespace()),
    "fused unknowns": lambda: bpe({"fuse_unk": True}),
    "dropped unknowns": lambda: bpe({"unk_token": None}),
    "byte fallback": lambda: bpe(
        {"byte_fallback": True},
        {"special_tokens": BYTES, "vocab_size": 360},
    ),
    "suffix": lambda: bpe(
        {"end_of_word_suffix": "</w>"},
        {"end_of_word_suffix": "</w>", "vocab_size": 130},
        decoder=decoders.BPEDecoder(),
    ),
    "punctuation and digits": lambda: bpe(
        pre_tokenizer=pre.Sequence([pre.WhitespaceSplit(), pre.Punctuation(), pre.Digits()])
    ),
    "delimiter": lambda: bpe(pre_tokenizer=pre.CharDelimiterSplit(".")),
    "kept matches": lambda: bpe(pre_tokenizer=pre.Split(Regex(r"\p{L}+"), "removed", invert=True)),
    "no pre-tokenizer": lambda: bpe(pre_tokenizer=None),
    "bytes": byte_level,
    "prefix space": lambda: byte_level(prefix_space=True, added=[MASK, "tia"]),
    "trimmed": lambda: byte_level(prefix_space=True, post_processor=processors.ByteLevel()),
    "roberta": lambda: byte_level(
        post_processor=processors.RobertaProcessing(("<a>", 0), ("<b>", 1)), added=[MASK]
    ),
    "split pattern": lambda: byte_level(pre.Split(Regex(LLAMA_3), "isolated"), use_regex=False),
    "digits, prefix space": lambda: byte_level(pre.Digits(True), prefix_space=True),
    "ignore_merges": lambda: without_every_third_merge(byte_level(model={"ignore_merges": True})),
}
# Hugging Face's offsets slip after a character that it drops. It decodes a special token with no
# space after it, and bytes only with a decoder for them.
NO_OFFSETS = {"dropped unknowns"}
NO_DECODING = {"suffix", "byte fallback"}


@pytest.fixture
def opened(tmp_path):
    def open_document(document, **beside):
        (tmp_path / "tokenizer.json").write_text(json.dumps(document), encoding="utf-8")
        for name, config in beside.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(config), encoding="utf-8")
        return subword.load(tmp_path)

    return open_document


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_is_read_and_written_back(name, opened, tmp_path):
    oracle = PIPELINES[name]()
    tok = opened(json.loads(oracle.to_str()))
    tok.export(tmp_path / "again", format="huggingface")
    again = Tokenizer.from_file(str(tmp_path / "again" / "tokenizer.json"))
    checks = {"offsets": name not in NO_OFFSETS, "decoding": name not in NO_DECODING}

    @settings(max_examples=settings().max_examples // 10)
    @given(st.lists(texts, min_size=8, max_size=8))
    def check(batch):
        assert_same_encoding(tok, oracle, batch + CORPUS[:2], **checks)
        assert_same_encoding(tok, again, batch, **checks)

    check()


def test_a_suffix_decodes_to_spaces(opened):
    tok = opened(json.loads(PIPELINES["suffix"]().to_str()))
    assert tok.decode(tok.encode("the  tallest cats,")) == "the tallest cats,"


def test_merges_may_be_strings_and_a_repeated_one_counts_last(opened):
    document = with_repeated_merges_as_strings(byte_level())
    assert_same_encoding(opened(document), Tokenizer.from_str(json.dumps(document)), CORPUS)


def split(behavior):
    return {"type": "Split", "pattern": {"String": "a"}, "behavior": behavior, "invert": False}


def sequence(key, *kinds):
    return {"type": "Sequence", key: [{"type": kind} for kind in kinds]}


@pytest.mark.parametrize(
    ("section", "value", "named"),
    [
        ("normalizer", {"type": "Novel"}, "Novel"),
        ("normalizer", {"type": "BertNormalizer", "shout": True}, "shout"),
        ("pre_tokenizer", {"type": "UnicodeScripts"}, "UnicodeScripts"),
        ("pre_tokenizer", split("Shuffled"), "Shuffled"),
        ("pre_tokenizer", {"type": "Punctuation", "behavior": "Shuffled"}, "Shuffled"),
        ("pre_tokenizer", sequence("pretokenizers", "ByteLevel", "Whitespace"), "after ByteLevel"),
        ("pre_tokenizer", sequence("pretokenizers", *["Whitespace"] * 33), "more than 32"),
        ("pre_tokenizer", split("Isolated") | {"pattern": {"Regex": "a{1}+" * 10**5}}, "longer"),
        ("post_processor", {"type": "Novel"}, "Novel"),
        ("decoder", {"type": "CTC"}, "CTC"),
        ("version", "2.0", "version '2.0'"),
        ("novelty", 1, "novelty"),
        ("model.type", "WordLevel", "WordLevel"),
        ("model.dropout", 0.1, "dropout"),
        ("model.continuing_subword_prefix", "##", "continuing_subword_prefix"),
        ("model.end_of_word_suffix", "</w>", "end_of_word_suffix"),
        ("model.byte_fallback", True, "byte_fallback"),
        ("model.merges", [["a", "zzz"]], "zzz"),
        ("model.merges", ["a b c"], "not two tokens"),
        ("model.vocab", {"a": 0, "b": 2**40}, "only 2 tokens"),
        ("model.vocab", {"a": 0, "b": 0}, "both have the id 0"),
        ("model.vocab", {"a": -1}, "whole numbers"),
        ("model.vocab", ["a"], "inconsistent"),
        ("added_tokens", [{"id": 10**9, "content": "new"}], "claims the id"),
        ("post_processor", {"type": "BertProcessing", "cls": ["a", 9999], "sep": ["b", 0]}, "9999"),
    ],
)
def test_what_is_unknown_or_inconsistent_is_refused_by_name(section, value, named, opened):
    document = json.loads(byte_level().to_str())
    outer, _, key = section.rpartition(".")
    (document[outer] if outer else document)[key] = value
    with pytest.raises(FormatError, match=named) as raised:
        opened(document)
    assert "tokenizer.json" in str(raised.value)
    assert "\n" not in str(raised.value)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in list(value if isinstance(value, dict) else range(len(value)))[:9]:
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("name", ["template", "roberta"])
def test_any_value_of_the_wrong_kind_is_our_error_or_harmless(name, opened):
    text, refused = PIPELINES[name]().to_str(), 0
    for *outer, key in list(places(json.loads(text)))[1:]:
        for wrong in (None, "x", -1, [[]]):
            holder = document = json.loads(text)
            for step in outer:
                holder = holder[step]
            holder[key] = wrong
            try:
                tok = opened(document)
                tok.decode(tok.encode_with_offsets("a <m> cat", add_special_tokens=True)[0])
            except subword.SubwordError:
                refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    "config",
    [
        {"tokenizer_class": "BertTokenizer", "do_lower_case": False},
        {"tokenizer_class": "BertTokenizer", "do_lower_case": True, "strip_accents": False},
        {"tokenizer_class": "BertTokenizer", "tokenize_chinese_chars": False},
        {"tokenizer_class": "BertTokenizer", "additional_special_tokens": ["tia"]},
        {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": False},
    ],
    ids=str,
)
def test_the_config_is_respected_as_in_transformers(config, opened, tmp_path):
    from transformers import AutoTokenizer

    roles = {"cls_token": "<a>", "sep_token": "<b>", "pad_token": "<b>", "mask_token": "<m>"}
    tok = opened(json.loads(wordpiece().to_str()), tokenizer_config=config | roles)
    oracle = AutoTokenizer.from_pretrained(tmp_path)
    assert_same_encoding(tok, oracle.backend_tokenizer, [*CORPUS[:2], "a <m> b"])
    assert tok.vocab.pad_id == oracle.pad_token_id


def test_the_config_can_add_a_prefix_space(opened):
    document = json.loads(byte_level().to_str())
    tok = opened(document, tokenizer_config={"add_prefix_space": True})
    assert tok.decode(tok.encode("cat")) == " cat"


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapaneseTokenizer"),
        ({"auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}}, "its own code"),
        ({"do_basic_tokenize": False}, "do_basic_tokenize"),
        ({"never_split": ["c++"]}, "never_split"),
        ({"do_lower_case": "yes"}, "do_lower_case"),
    ],
)
def test_a_config_that_we_cannot_follow_is_refused(config, named, opened):
    with pytest.raises(FormatError, match=f"tokenizer_config.json .*{named}"):
        opened(json.loads(wordpiece().to_str()), tokenizer_config=config)


@pytest.fixture
def folder_of(tmp_path):
    def export(kind):
        kind.train_from_iterator(CORPUS, merges=40, unused=6).export(tmp_path / "model")
        return tmp_path / "model"

    return export


def retype(path, old, new):
    data = path.read_bytes()
    assert old.encode() in data
    path.write_bytes(data.replace(old.encode(), new.encode()))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("vocab.txt", "[unused5]", "myocardia"),
        ("vocab.txt", "[unused5]\n", "[unused5]\nfig\n"),
        ("vocab.txt", "[unused5]\n", ""),
        ("vocab.json", "[unused5]", "myocardia"),
        ("merges.txt", "0.2\n", "0.2\nf i\n"),
        ("merges.txt", "\na l\n", "\n"),
    ],
)
def test_an_edit_that_tokenizer_json_would_hide_is_refused(name, old, new, folder_of):
    folder = folder_of(subword.WordPiece if name == "vocab.txt" else subword.ByteBPE)
    retype(folder / name, old, new)
    with pytest.raises(FormatError, match=f"{name} has .*tokenizer.json.*add-words"):
        subword.load(folder)


def test_an_added_token_that_tokenizer_json_would_hide_is_refused(folder_of):
    folder = folder_of(subword.WordPiece)
    (folder / "added_tokens.json").write_text(json.dumps({"fig": subword.load(folder).num_ids}))
    with pytest.raises(FormatError, match=r"added_tokens.json has 'fig'.*tokenizer.json"):
        subword.load(folder)


def test_files_that_hide_no_edit_are_left_alone(folder_of):
    folder = folder_of(subword.WordPiece)
    retype(folder / "tokenizer.json", "[unused5]", "myocardia")
    retype(folder / "vocab.txt", "\n", " \r\n")
    assert subword.load(folder).tokenize("myocardia") == ["myocardia"]

    (folder / "vocab.txt").write_text("[PAD]\nof\nan\nearlier\ntokenizer\n")
    os.utime(folder / "vocab.txt", (0, 0))
    assert "earlier" not in subword.load(folder).vocab


@pytest.mark.parametrize("ends", [["\r"], ["\r\r\n"], ["\n", "\r", "\r\n"], [" \t\n"]], ids=repr)
@pytest.mark.parametrize("name", ["vocab.txt", "merges.txt"])
def test_any_line_ends_give_the_same_tokenizer(name, ends, folder_of):
    folder = folder_of(subword.WordPiece if name == "vocab.txt" else subword.ByteBPE)
    clean, lines = subword.load(folder), (folder / name).read_bytes().splitlines()
    saved = b"".join(line + ends[n % len(ends)].encode() for n, line in enumerate(lines))
    (folder / name).write_bytes(saved + b"\n \n")
    alone = folder.with_name("alone")
    shutil.copytree(folder, alone, ignore=shutil.ignore_patterns("tokenizer*"))
    for tok in map(subword.load, (folder, alone)):
        assert tok.num_ids == clean.num_ids
        assert tok.encode(CORPUS[0]) == clean.encode(CORPUS[0])


def test_a_vocabulary_without_its_merges_says_what_is_missing(tmp_path):
    (tmp_path / "vocab.json").write_text('{"a": 0}')
    with pytest.raises(subword.SubwordError, match=r"no merges\.txt beside it"):
        subword.load(tmp_path)


def test_a_bpe_class_takes_no_token_types_for_its_template_alone(opened):
    document = json.loads(byte_level(post_processor=TEMPLATE).to_str())
    tok = opened(document, tokenizer_config={"tokenizer_class": "CohereTokenizer"})
    assert list(tok("a", "b")) == ["input_ids", "attention_mask"]
