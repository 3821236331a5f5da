"""No job replaces or reads back a file of the user's, however that file is named."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Barrier, BrokenBarrierError

import click
import fsspec
import pytest

import subword
from subword import BPE, ByteBPE, SubwordError, WordPiece, tools
from subword.cli.main import cli
from subword.corpus import Corpus
from tests.support.cli_runner import COMMAND, failure, run
from tests.support.tiny_bert import contents, write_tiny_bert

TEXT = "the tall tree\nthe taller fig tree\n" * 6
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and /dev/stdout")

#: Each takes an output, and then a corpus.
WRITERS = [
    "count -o {} {}",
    "train-bpe -o {} {}",
    "train-wordpiece -o {} {}",
    "train-ngram -o {} {}",
    "train-phrases -o {} {}",
    "train-vectors -o {} {}",
    "encode wp.json -o {} -i {}",
    "decode wp.json -o {} -i {}",
    "join-phrases phrases.json -o {} {}",
    "stats wp.json --html {} {}",
    "sweep -o {} {}",
    "adapt wp.json -o {} {}",
    "add-words wp.json -o {} -i {}",
    "extend bpe.json -o out --pieces {} {}",
    "prune wp.json -o out --id-map {} {}",
]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    (folder / "d").mkdir()
    (folder / "d/a.txt").write_text(TEXT)
    for name, kind in {"wp": WordPiece, "bpe": BPE, "bytes": ByteBPE}.items():
        kind.train(folder / "d", merges=4).save(folder / f"{name}.json")
    subword.load(folder / "bytes.json").export(folder / "gpt", format="huggingface")
    tools.train_phrases(folder / "d").save(folder / "phrases.json")
    shutil.copytree(write_tiny_bert(folder / "bert"), folder / "mine")
    subword.load(folder / "bert").export(folder / "exported", format="huggingface")
    for name in ("bert", "mine"):
        shutil.copy(folder / "exported/tokenizer.json", folder / name)
    return folder


@pytest.fixture(autouse=True)
def folder(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def refusal(command, **streams):
    """Runs as a shell would with `stdin=(path, mode)` and the like, and finds no file changed."""
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, (path, mode) in streams.items():
            patch.setattr(sys, name, stack.enter_context(open(path, mode)))
        before = contents(Path.cwd())
        with pytest.raises(click.ClickException) as caught:
            cli.main(command.split(), standalone_mode=False)
    assert contents(Path.cwd()) == before
    return caught.value.message


@posix
@pytest.mark.parametrize("command", WRITERS)
def test_the_corpus_is_not_replaced_under_any_name(folder, command):
    os.symlink("d/a.txt", "soft")
    os.link("d/a.txt", "hard")
    for corpus in (
        "d",
        "d/*.txt",
        "soft",
        "hard",
        (folder / "d/a.txt").as_uri(),
        f"file://{folder}/d",
    ):
        assert "also an input" in refusal(command.format("./d/a.txt", corpus))
    assert "also an input" in refusal(command.format("soft", "-"), stdin=("d/a.txt", "r"))
    assert "also an input" in refusal(command.format("hard --force", "d"))
    assert "one of the inputs" in refusal(command.format("new", "d"), stdout=("d/a.txt", "a"))
    assert "new too" in refusal(command.format("new", "d"), stdout=("new", "w"))


@pytest.mark.parametrize(
    "command",
    [
        "convert bert bert/tokenizer.json --to subword",
        "convert bert bert --to huggingface",
        "convert exported/vocab.txt exported --to huggingface",
        "convert gpt/merges.txt gpt/vocab.json --to subword",
        "truncate bert --vocab-size 15 -o bert/config.json",
        "prune bert/vocab.txt d -o bert/tokenizer_config.json",
        "encode bert fig -o bert/model.safetensors",
        "stats wp.json d --compare bert --html bert/vocab.txt",
        "add-words bert fig -o bert/tokenizer.json",
        "add-words bert -i mine/vocab.txt -o mine",
        "adapt wp.json d -o wp.json",
        "train-vectors d --tokenizer bert -o bert/vocab.txt",
        "train-vectors d/a.txt -o out --checkpoint d/a.txt",
        "encode bpe.json fig --separator @@ --vocabulary d -o d/a.txt",
    ],
)
def test_no_file_that_is_read_is_replaced_even_on_request(command):
    assert "also an input" in refusal(f"{command} --force")


@pytest.mark.parametrize(
    "command",
    [
        "prune wp.json d -o a.json --id-map ./a.json",
        "extend bpe.json d -o a.json --pieces d/../a.json",
        "sweep d -o a.png --plot ./a.png",
        "train-vectors d -o a --checkpoint ./a",
    ],
)
def test_one_output_does_not_replace_another(command):
    assert "written twice" in refusal(command)


@pytest.mark.parametrize(
    "command",
    [
        "add-words bert fig -o mine",
        "adapt bert d -o mine",
        "add-words bert/vocab.txt fig -o mine",
        "add-words wp.json fig -o mine/vocab.txt",
        "convert wp.json mine --to huggingface",
        "convert wp.json mine/vocab.txt --to vocab.txt",
        "train-bpe d -o mine/tokenizer.json",
    ],
)
def test_a_model_is_replaced_only_on_request(folder, command):
    assert "--force" in refusal(command)
    before = contents(folder / "mine")
    run(*command.split(), "--force")
    assert contents(folder / "mine") != before


def test_export_replaces_a_model_only_on_request(folder):
    tok, before = subword.load("wp.json"), contents(folder)
    for path, format in [("mine", "huggingface"), ("mine/vocab.txt", "vocab.txt")]:
        with pytest.raises(SubwordError, match="overwrite=True"):
            tok.export(path, format=format)
    assert contents(folder) == before
    tok.export("mine", format="huggingface", overwrite=True)
    assert subword.load("mine").tokenize("taller") == tok.tokenize("taller")


def test_what_replaces_nothing_of_a_model_needs_no_flag(folder):
    for _ in range(2):
        run("encode", "bert", "a", "-o", "bert/ids.txt")
        run("convert", "wp.json", "mine/ours.json", "--to", "subword")
        run("convert", "wp.json", "vocab.txt", "--to", "vocab.txt")
        run("convert", "vocab.txt", "tokenizer.json", "--to", "subword")
    for name in ("tokenizer.json", "tokenizer_config.json", "vocab.txt"):
        (folder / "mine" / name).unlink()
    run("convert", "bytes.json", "mine", "--to", "huggingface")
    assert isinstance(subword.load("mine"), ByteBPE)


def test_exporting_again_leaves_no_file_of_the_earlier_tokenizer(folder):
    subword.load("bytes.json").export("exported", format="huggingface")
    assert contents(folder / "exported") == contents(folder / "gpt")


def test_the_only_copy_of_a_vocabulary_goes_only_on_request(folder):
    shutil.copy("bert/vocab.txt", "d")
    assert "vocab.txt of another" in refusal("convert bytes.json d --to huggingface")
    run("convert", "bytes.json", "d", "--to", "huggingface", "--force")
    assert contents(folder / "d").keys() == {"a.txt", *contents(folder / "gpt")}


@posix
def test_the_hubs_cache_is_not_written(folder):
    os.renames("mine", "models--a--b/blobs")
    os.symlink("models--a--b/blobs/vocab.txt", "link")
    assert "hub's cache" in refusal("train-bpe d -o link --force")


@pytest.mark.parametrize("corpus", ["d", "d/*.txt"])
def test_a_file_that_the_shell_made_for_the_output_is_not_read(folder, monkeypatch, corpus):
    with open("d/out.txt", "w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        cli.main(["stats", "wp.json", corpus, "--json"], standalone_mode=False)
    assert len(json.loads((folder / "d/out.txt").read_text())) == 1
    named = "encode wp.json -i d/a.txt -i d/out.txt"
    assert "one of the inputs" in refusal(named, stdout=("d/out.txt", "w"))


@posix
def test_dev_stdout_is_appended_to_and_gets_nothing_but_the_file(folder):
    (folder / "log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run([*COMMAND, "train-bpe", "d", "--merges=4", "-o/dev/stdout"], stdout=log)
    assert (folder / "log").read_text() == "earlier\n" + (folder / "bpe.json").read_text()


def test_functions_check_their_outputs_too(folder):
    tok = subword.load("wp.json")
    tools.pack(tok, "d", "packed")
    before = contents(folder)
    for call in (
        lambda: tools.Phrases.load("phrases.json").join_corpus("d", "d/a.txt"),
        lambda: tools.convert("bert", "bert/vocab.txt", to="vocab.txt", overwrite=True),
        lambda: tools.write_stats_page(tools.stats(tok, "d"), "d/a.txt"),
        lambda: tools.pack(tok, Corpus("packed/*.json", as_plain_text=True), "packed"),
    ):
        with pytest.raises(SubwordError, match="also an input"):
            call()
    assert contents(folder) == before


def test_words_added_at_once_are_all_kept(monkeypatch):
    words, add_words = ["kiwi", "plum", "lime", "pear"], WordPiece.add_words
    barrier = Barrier(len(words))

    def add_together(*args, **settings):
        # Where nothing keeps them apart, all have read the file before any writes it.
        try:
            barrier.wait(0.3)
        except BrokenBarrierError:
            barrier.abort()
        return add_words(*args, **settings)

    def add(word):
        cli.get_command(None, "add-words").main(["wp.json", word], standalone_mode=False)

    monkeypatch.setattr(WordPiece, "add_words", add_together)
    with ThreadPoolExecutor(len(words)) as pool:
        list(pool.map(add, words))
    assert sorted(subword.load("wp.json").added_words) == sorted(words)


@pytest.mark.parametrize("command", ["add-words", "encode", "decode"])
def test_a_files_name_is_not_taken_for_text(command):
    assert "put -i before it" in refusal(f"{command} wp.json d/a.txt")


def test_no_secret_of_a_url_is_printed_or_saved(folder):
    url = "memory://me:hunter2@host/a.txt"
    fsspec.filesystem("memory").pipe(url, TEXT.encode())
    results = [
        run("train-phrases", url, "-o", "new.json"),
        run("stats", "wp.json", url, "--html", "page.html"),
        run("stats", "wp.json", url, "--json"),
        run("pack", "wp.json", url, "-o", "packed"),
        run("convert", "wp.json", "out", url, "--to", "subword", status=2),
    ]
    fsspec.filesystem("memory").rm(url)
    assert "memory://host/a.txt" in results[0].stderr
    assert not any("hunter2" in result.stdout + result.stderr for result in results)
    assert not any(b"hunter2" in data for data in contents(folder).values())


@pytest.mark.parametrize(
    "command",
    [
        "encode a/b fig",
        "pack a/b d -o out",
        "convert a/b out --to subword",
        "adapt a/b d --dry-run",
        "add-words a/b --list",
        "train-vectors d --tokenizer a/b -o out",
    ],
)
def test_a_revision_reaches_the_hub(monkeypatch, command):
    def download(name, revision=None, **settings):
        raise ValueError(f"asked for {name} at {revision}")

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    assert "a/b at v2" in failure(*command.split(), "--revision", "v2")


def test_special_tokens_are_borders_in_counting_and_training(folder):
    (folder / "e.txt").write_text("fig.<|end|>yam\n" * 3)
    flags = ["e.txt", "--special-tokens", "<|end|>"]
    run("train-bpe", "--byte-level", *flags, "-o", "new.json")
    assert "end" not in subword.load("new.json").vocab
    counted = run("count", "--for", "byte-bpe", *flags).stdout.splitlines()[1:]
    assert [line.split()[0] for line in counted if "\t3" in line][:3] == ["fig", ".", "yam"]
