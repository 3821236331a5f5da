"""Published models give the ids, offsets and decoded text that they give in Hugging Face."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subword
from tests.support import published
from tests.support.published import assert_same_encoding
from tests.support.shared_data import LANGUAGES, sample_lines, tricky_texts

BERTS = ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]
MPNET, SMOL = "sentence-transformers/all-mpnet-base-v2", "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = [*BERTS, MPNET, "gpt2", "roberta-base", SMOL]

FRAGMENTS = [
    *("[MASK]", "[SEP]", "[mask]", "[unused0]", "<mask>", "<s>", "</s>", "<|endoftext|>", "##"),
    *("the", " Unaffable", "n't", " 's", "12", "  ", "\n\n", "x" * 51),
    *" \t\n\x00\x04\xa0\u3000\u200b.,'éİΣß字한ガ😀≠²\u0301\u0323\U0001d16d\U0001d165Ġ",
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=16).map(
    "".join
)
SENTENCES = ["Héllo, WORLD [MASK] <mask> <|endoftext|> 한국어 中文 unaffable", " don't  stop\n"]


@pytest.mark.parametrize("name", MODELS)
def test_corpora(name):
    lines = [line[:400] for language in LANGUAGES for line in sample_lines(language)[::15]]
    assert_same_encoding(published.ours(name), published.theirs(name), lines)


@pytest.mark.parametrize("name", MODELS)
def test_tricky_texts(name):
    assert_same_encoding(published.ours(name), published.theirs(name), tricky_texts())


@pytest.mark.parametrize("name", MODELS)
def test_generated_text(name):
    tok, oracle = published.ours(name), published.theirs(name)

    @settings(max_examples=settings().max_examples // 4)
    @given(st.lists(texts, min_size=3, max_size=3))
    def check(batch):
        assert_same_encoding(tok, oracle, batch)

    check()


def test_offsets_after_a_byte_that_the_model_drops():
    name = next(name for name in MODELS if "SmolLM2" in name)
    samples = ["!\x04?!", "a \x04\x04é.", "\x04😀 b", "(\x04\x06)\x04"]
    assert published.ours(name).encode("\x04") == []
    assert_same_encoding(published.ours(name), published.theirs(name), samples)


@pytest.mark.parametrize("name", BERTS)
def test_characters_alone_and_inside_a_word(name):
    points = [*range(0x3400), *range(0x3400, 0xD800, 61), *range(0xE000, 0x110000, 211)]
    words = [f"{chr(point)} a{chr(point)}b" for point in points]
    lines = [" ".join(words[start : start + 200]) for start in range(0, len(words), 200)]
    assert_same_encoding(published.ours(name), published.theirs(name), lines, decoding=False)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("bert-base-uncased", ["vocab.txt"]),
        ("bert-base-cased", ["vocab.txt"]),
        (MPNET, ["vocab.txt", "tokenizer_config.json", "special_tokens_map.json"]),
        ("gpt2", ["merges.txt", "vocab.json"]),
        ("roberta-base", ["vocab.json", "merges.txt", "config.json"]),
    ],
)
def test_the_older_files_give_the_same_ids(name, files, tmp_path):
    for file in files:
        shutil.copy(published.folder(name) / file, tmp_path)
    # Only tokenizer.json says that RoBERTa's <mask> takes in the space before it.
    lines = [line.replace(" <mask>", "<mask>") for line in SENTENCES]
    assert_same_encoding(subword.load(tmp_path / files[0]), published.theirs(name), lines)


@pytest.mark.parametrize(
    "name",
    [
        "distilbert/distilbert-base-uncased",
        "sentence-transformers/all-MiniLM-L6-v2",
        "dslim/bert-base-NER",
    ],
)
def test_a_hub_name_gives_what_transformers_gives(name):
    from transformers import AutoTokenizer

    oracle = AutoTokenizer.from_pretrained(published.folder(name))
    tok = subword.load(name)
    # MiniLM's file asks for padding and truncation at 128 tokens.
    for text in [*SENTENCES, "long " * 200]:
        assert tok.encode(text, add_special_tokens=True, allow_special=True) == oracle.encode(text)
    assert (tok.vocab.pad_id, tok.vocab.unk_id) == (oracle.pad_token_id, oracle.unk_token_id)


@pytest.mark.parametrize("name", [MPNET, "roberta-base"])
def test_our_own_file_keeps_all_of_a_published_model(name, tmp_path):
    published.ours(name).save(tmp_path / "saved.json")
    assert_same_encoding(subword.load(tmp_path / "saved.json"), published.theirs(name), SENTENCES)


def test_offsets_do_not_drift_after_an_accent_or_a_special_token():
    text = "İz cafe\u0301 [MASK] ok"
    _, offsets = published.ours(BERTS[0]).encode_with_offsets(text, allow_special=True)
    assert [text[start:end] for start, end in offsets][-3:] == ["cafe", "[MASK]", "ok"]


def test_an_unknown_word_is_not_trimmed_by_its_spelling():
    assert_same_encoding(published.ours(MPNET), published.theirs(MPNET), ["Ġ\xb8", "a  <mask>"])


def test_a_special_token_is_plain_text_unless_allowed():
    assert 102 not in published.ours(BERTS[0]).encode("see [SEP] here")
    assert 50256 not in published.ours("gpt2").encode("<|endoftext|>")


WHISPER = "openai/whisper-tiny"


@pytest.mark.parametrize("name", [SMOL, MPNET, WHISPER])
def test_a_folder_is_the_same_to_transformers_after_our_own_file(name, tmp_path):
    from transformers import AutoTokenizer

    def facts(folder):
        theirs = AutoTokenizer.from_pretrained(folder)
        backend = theirs.backend_tokenizer
        names = ("chat_template", "clean_up_tokenization_spaces", "english_spelling_normalizer")
        settings = [getattr(theirs, name, None) for name in (*names, "all_special_tokens")]
        return type(theirs), settings, backend.truncation, backend.padding, dict(theirs(*SENTENCES))

    published.ours(name).save(tmp_path / "own.json")
    subword.load(tmp_path / "own.json").export(tmp_path / "out")
    original = facts(published.folder(name))
    assert facts(tmp_path / "out") == original
    assert dict(published.ours(name)(*SENTENCES, allow_special=True)) == original[-1]


@pytest.mark.parametrize("name", [WHISPER, "intfloat/e5-small-v2"])
def test_decoding_takes_the_further_steps_of_transformers(name):
    from transformers import AutoTokenizer

    oracle, tok = AutoTokenizer.from_pretrained(published.folder(name)), published.ours(name)
    spoken = "<|startoftranscript|><|en|><|0.00|> I don't , no<|2.40|><|endoftext|>"
    texts = [spoken, f"<|startofprev|> Earlier{spoken}", "<|startofprev|> Earlier", ""]
    rows = [oracle.encode(text, add_special_tokens=False) for text in texts]
    for skip in (False, True):
        expected = [oracle.decode(row, skip_special_tokens=skip) for row in rows]
        assert tok.decode_batch(rows, skip_special_tokens=skip) == expected


def test_a_word_that_whispers_class_would_garble_is_not_exported(tmp_path):
    tok = published.ours(WHISPER)
    tok.add_words(["Sjögren"], grow=True)
    with pytest.raises(subword.SubwordError, match="garble the added 'Sjögren'"):
        tok.export(tmp_path / "out")


def test_a_ctc_vocabulary_is_refused_by_the_models_name():
    published.folder(name := "facebook/wav2vec2-base-960h")
    with pytest.raises(subword.SubwordError, match=f"^{name}.* of wav2vec2 .*CTC"):
        subword.load(name)


@pytest.mark.parametrize("name", [BERTS[2], MPNET, "gpt2", SMOL, WHISPER])
def test_the_files_of_a_downloaded_model_agree(name, tmp_path):
    for path in published.folder(name).glob("*"):
        if path.suffix in (".json", ".txt"):
            shutil.copy(path, tmp_path)
    assert subword.load(tmp_path).vocab == published.ours(name).vocab
