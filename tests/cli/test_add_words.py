"""`subword add-words` and `subword adapt`."""

import json

import pytest

import subword
from subword import BPE
from tests.support.cli_runner import failure, run
from tests.support.tiny_bert import contents, write_tiny_bert


@pytest.fixture
def saved(tmp_path):
    BPE.train_from_counts({"tall": 5}, unused=3).save(tmp_path / "tok.json")
    return tmp_path / "tok.json"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("models") / "bert")


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("abcb abcb cbb xb\n" * 100)
    return tmp_path / "corpus.txt"


def test_our_own_file_changes_in_place_or_goes_to_another(saved, tmp_path):
    assert "1 added, and 2 slots free" in run("add-words", saved, "fig", "tall").stdout
    run("add-words", saved, "yam", "-o", tmp_path / "new.json")
    assert subword.load(tmp_path / "new.json").added_words == {"fig": 2, "yam": 3}
    assert json.loads(run("add-words", saved, "--list", "--json").stdout) == {"fig": 2}
    run("add-words", saved, "--release", "fig")
    assert "0 slots are filled, and 3 are free" in run("add-words", saved, "--list").stdout


def test_too_many_words_leave_the_file_as_it_was(saved):
    before = saved.read_bytes()
    assert "only 3 unused slots are free" in failure("add-words", saved, *"wxyz")
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("words.txt", b"fig\n2,4-D\nheart attack"),
        ("words.txt", b"\xef\xbb\xbffig \r\n\r\n2,4-D\t\r\n heart attack\r\n"),
        ("words.txt", b'fig\r"2,4-D"\rheart attack\r'),
        ("words.csv", b'sep=,\nfig,,\n"2,4-D",,\n,,\nheart attack,,\n'),
    ],
)
def test_a_list_as_people_save_it(saved, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    run("add-words", saved, "-i", tmp_path / name)
    assert list(subword.load(saved).added_words) == ["fig", "2,4-D", "heart attack"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"fig\nyam\t7\n", "line 2, has 2 columns"),
        (b"fig\ncaf\xe9\n", "--encoding"),
        (b'fig\n"two\nlines"\n', "line 2, opens a quote"),
        (b"\n", "no words"),
    ],
)
def test_a_bad_list_names_its_fault(saved, data, message):
    assert message in failure("add-words", saved, "-i", "-", input=data)


def test_a_model_folder_is_written_anew(model, tmp_path):
    files = contents(model)
    assert "-o" in run("add-words", model, "abc", status=2).stderr
    assert "also an input" in failure("add-words", model, "abc", "-o", model)
    assert "also an input" in failure("add-words", model, "abc", "-o", model / "vocab.txt")
    assert "and weights" in run("add-words", model, "abc", "-o", tmp_path / "new").stdout
    assert subword.load(tmp_path / "new").encode("ABC") == [5]
    assert contents(tmp_path / "new")["model.safetensors"] != files["model.safetensors"]
    assert contents(model) == files


@pytest.mark.parametrize("name", ["vocab.txt", "tok.json", "tokenizer.json", "folder"])
def test_the_tokenizer_alone(model, tmp_path, name):
    run("add-words", model / "vocab.txt", "abc", "-o", tmp_path / name)
    assert subword.load(tmp_path / name).encode("abc") == [5]


def test_adapt_reports_and_writes(model, corpus, tmp_path):
    report = json.loads(run("adapt", model, corpus, "-o", tmp_path / "new", "--json").stdout)
    assert report["before"]["unk_rate"] > 0 == report["after"]["unk_rate"]
    assert report["after"]["tokens_per_word"] == 1
    chosen = {choice["token"]: choice["id"] for choice in report["chosen"]}
    assert subword.load(tmp_path / "new").added_words == chosen
    assert (tmp_path / "new/model.safetensors").exists()


def test_a_dry_run_writes_nothing(model, corpus, tmp_path):
    shown = run("adapt", model, corpus, "-o", tmp_path / "new", "--dry-run", "--words", 2).stdout
    assert "1 character, 1 word" in shown and "abcb" in shown and "[UNK] rate" in shown
    assert list(tmp_path.iterdir()) == [corpus]


def test_adapt_finds_a_bad_output_before_it_reads(model, tmp_path):
    assert "no folder" in failure("adapt", model, "absent.txt", "-o", tmp_path / "a/b")
    assert "--dry-run" in run("adapt", model, "absent.txt", status=2).stderr


def test_our_own_model_can_be_adapted_to_the_same_place_again(model, corpus, tmp_path):
    subword.load(model).save(tmp_path / "ours.json")
    for words in (1, 2):
        run("adapt", tmp_path / "ours.json", corpus, "-o", tmp_path / "new", "--words", words)
        assert len(subword.load(tmp_path / "new").added_words) == words
