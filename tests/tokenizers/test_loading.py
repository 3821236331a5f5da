import json

import pytest

import subword
from subword import BPE, ByteBPE, SubwordError, SubwordWarning, load
from subword.errors import FormatError, MissingFileError, SettingError
from subword.formats.huggingface import hub

SPECIAL = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"


@pytest.fixture
def written(tmp_path):
    def write(text, name="vocab.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def test_lines_end_at_lf_alone(written):
    tok = load(written(SPECIAL + "\u2028\n\u3000\nfig\n"))
    assert tok.encode("fig") == [7]
    assert tok.vocab.to_tokens([5, 6]) == ["\u2028", "\u3000"]


def test_blank_and_repeated_lines_take_an_id_also_after_saving(written, tmp_path):
    text = SPECIAL + "fig\nfig\nyam\n\nkiwi\n"
    tok = load(written(text))
    tok.save(tmp_path / "saved.json")
    tok.export(tmp_path / "folder", format="huggingface")
    for again in (tok, load(tmp_path / "saved.json"), load(tmp_path / "folder")):
        assert again.encode("fig yam kiwi") == [6, 7, 9]
    assert len(tok.vocab) == len(load(tmp_path / "saved.json").vocab) == 10
    assert (tmp_path / "folder" / "vocab.txt").read_text() == text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.removesuffix("\n"),
    ],
    ids=["BOM", "CRLF", "CR", "trailing blanks", "no final newline"],
)
def test_vocab_txt_as_editors_save_it(change, written):
    text = SPECIAL + "fig\n##s\n"
    assert list(load(written(change(text))).vocab) == text.split()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[PAD]\nfig\n", r"no line \[UNK\]"),
        ("", "is empty"),
        (SPECIAL + '""""\n', "line 6.*spreadsheet"),
        ((SPECIAL + "café\n").encode("latin-1"), "line 6, is not UTF-8"),
        (SPECIAL.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_vocab_txt_is_refused_with_the_cause(content, cause, written):
    with pytest.raises(SubwordError, match=cause):
        load(written(content))


def test_the_casing_comes_from_the_caller_then_the_config_then_the_tokens(written):
    uncased, cased = SPECIAL + "fig\n", SPECIAL + "fig\nF\n"
    assert load(written(uncased)).tokenize("Fíg") == ["fig"]
    assert load(written(cased)).tokenize("Fig") == ["[UNK]"]
    written('{"do_lower_case": true}', "tokenizer_config.json")
    assert load(written(cased)).tokenize("Fíg") == ["fig"]
    assert load(written(cased), lowercase=False).tokenize("Fig") == ["[UNK]"]


def test_a_word_typed_into_an_uncased_vocabulary_is_pointed_out(written):
    path = written(SPECIAL + "COVID\n" + "".join(f"w{n}\n" for n in range(50)))
    with pytest.warns(SubwordWarning, match="'COVID', can never match"):
        assert load(path).tokenize("W1") == ["w1"]


def test_special_tokens_can_be_named_for_a_vocab_txt(written):
    path = written("<pad>\n<unk>\nfig\n")
    tok = load(path, special_tokens=["<pad>", "<unk>"])
    assert (tok.encode("fig yam"), tok.vocab.pad_id) == ([2, 1], 0)
    with pytest.raises(SettingError, match="'<s>' is not in"):
        load(path, special_tokens=["<s>"])


def test_the_older_files_of_added_and_special_tokens_are_read(written, tmp_path):
    written(SPECIAL + "fig\n")
    written('{"covid": 7, "<e1>": 6}', "added_tokens.json")
    written('{"additional_special_tokens": ["<e1>"]}', "special_tokens_map.json")
    tok = load(tmp_path)
    assert tok.encode("<e1>figCOVID", allow_special=True) == [6, 5, 7]
    assert 6 not in tok.encode("<e1>")


def test_a_vocab_txt_of_another_kind_of_tokenizer_is_refused(written, tmp_path):
    written(SPECIAL)
    written('{"model_type": "esm"}', "config.json")
    with pytest.raises(FormatError, match="tokenizer of esm"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["saved.json", "saved", "vocab.json", "tokenizer.json"])
def test_our_own_file_opens_under_any_name(name, tmp_path):
    BPE.from_merges([("a", "b")]).save(tmp_path / name)
    assert load(str(tmp_path / name)).merges == [("a", "b")]


def test_gpt2_s_two_files_open_under_their_first_names(tmp_path):
    ByteBPE.from_merges([("#", "#"), ("Ġ", "a")]).export(tmp_path / "new", format="huggingface")
    (tmp_path / "new" / "vocab.json").rename(tmp_path / "encoder.json")
    with pytest.raises(MissingFileError, match=r"vocab\.bpe"):
        load(tmp_path)
    (tmp_path / "new" / "merges.txt").rename(tmp_path / "vocab.bpe")
    assert load(tmp_path).tokenize("## a") == ["##", "Ġa"]


def test_a_file_that_is_no_tokenizer_says_what_it_is(written, tmp_path):
    with pytest.raises(MissingFileError, match=r"has no tokenizer\.json"):
        load(tmp_path)
    with pytest.raises(FormatError, match="is cut short"):
        load(written('{"version": "1.0", "model": {"vocab": {"a"', "tokenizer.json"))
    with pytest.raises(FormatError, match="format 'subword-nmt'"):
        load(written("#version: 0.2\na b\n", "codes"))
    with pytest.raises(FormatError, match=r"Vectors\.load"):
        load(written(b"\xba\x16O/\x0c\0\0\0", "model.bin"))
    with pytest.raises(FormatError, match="not a subword-tokenizer file"):
        load(written(json.dumps({"hidden_size": 768}), "config.json"))


@pytest.mark.parametrize("option", [{"lowercase": True}, {"pattern": "gpt2"}])
def test_an_option_that_the_file_settles_is_not_ignored(option, tmp_path):
    BPE.from_merges([("a", "b")]).save(tmp_path / "saved.json")
    with pytest.raises(SettingError, match=f"settles `{next(iter(option))}`"):
        load(tmp_path / "saved.json", **option)


@pytest.mark.parametrize("name", ["missing.json", "./missing", "a/b/c", "two words"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(hub, "fetch_tokenizer")
    with pytest.raises(MissingFileError, match="no such file"):
        load(name)


def test_offline_the_hub_s_cache_is_all_there_is(monkeypatch, tmp_path):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    repository, commit = tmp_path / "models--someone--model", "0" * 40
    (repository / "snapshots" / commit).mkdir(parents=True)
    (repository / "snapshots" / commit / "vocab.txt").write_text(SPECIAL + "fig\n")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    assert subword.load("someone/model").encode("fig") == [5]
    with pytest.raises(MissingFileError, match="HF_HUB_OFFLINE"):
        subword.load("someone/other")
