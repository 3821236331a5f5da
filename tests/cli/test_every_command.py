"""What must hold for any corpus, model or output path, tried on every command that takes one."""

import errno
import gzip
import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from tests.support.cli_runner import failure, run

_WORDS = ["the", "tall", "taller", "tree", "fast", "faster", "river", "fig", "yam", "new york"]
LINES = [" ".join(random.Random(n).choices(_WORDS, k=8)) for n in range(40)]
LINES[6] += " café 한글"
TEXT = "\n".join(LINES) + "\n"

#: Each is followed by its corpus. Whatever it writes is named `out`.
READERS = {
    "count": "count -o out",
    "train-bpe": "train-bpe -o out",
    "byte-level": "train-bpe --byte-level -o out",
    "train-wordpiece": "train-wordpiece -o out",
    "train-unigram": "train-unigram -o out",
    "train-ngram": "train-ngram -o out",
    "train-phrases": "train-phrases --merges 1 -o out",
    "train-vectors": "train-vectors --dim 4 --epochs 1 --subsample 1 --threads 1 -o out",
    "encode": "encode bpe.json -o out -i",
    "pack": "pack bpe.json -o out",
    "stats": "stats bpe.json --html out",
    "sweep": "sweep --sizes 30,35 -o out",
    "adapt": "adapt wordpiece.json --words 2 -o out",
    "extend": "extend bpe.json --merges 2 -o out",
    "prune": "prune bpe.json --min-count 2 -o out",
    "join-phrases": "join-phrases phrases.json -o out",
    "subsample": "subsample --min-count 1 --subsample 1 --json",
}
#: These give a line for a line, so no text and blank lines are theirs to pass on.
LINE_FOR_LINE = {"encode", "join-phrases"}
each_reader = pytest.mark.parametrize("name", READERS)
each_writer = pytest.mark.parametrize("name", [name for name in READERS if " out" in READERS[name]])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    text = folder / "text"
    text.write_bytes(TEXT.encode())
    run("train-bpe", text, "--merges", 5, "--unused", 2, "-o", folder / "bpe.json")
    run("train-wordpiece", text, "--merges", 5, "-o", folder / "wordpiece.json")
    run("train-phrases", text, "--merges", 1, "-o", folder / "phrases.json")
    run("train-vectors", text, "--dim", 4, "--subsample", 1, "-o", folder / "vectors")
    (folder / "pairs.csv").write_text("fig,yam,1\ntall,tree,2\n")
    return folder


@pytest.fixture(autouse=True)
def folder(models, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(models, tmp_path / "here"))


def result(name, data, *options, file="corpus.txt"):
    """All that the command writes, or else what it prints."""
    Path(file).write_bytes(data)
    printed = run(*READERS[name].split(), file, *options).stdout
    out = Path("out")
    if out.is_dir():
        found = {path.name: path.read_bytes() for path in out.iterdir()}
        shutil.rmtree(out)
    elif out.exists():
        found = out.read_bytes()
        out.unlink()
    else:
        return printed.replace(file, "")
    return re.sub(rb"corpus[.a-z]+", b"", found) if name == "stats" else found


def refusal(name, data, file="corpus.txt"):
    Path(file).write_bytes(data)
    line = failure(*READERS[name].split(), file)
    assert not Path("out").exists()
    return line


@each_reader
def test_a_corpus_however_it_was_saved(name):
    clean = result(name, TEXT.encode())
    assert result(name, TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == clean
    assert result(name, TEXT.encode("utf-16"), "--encoding", "utf-16") == clean
    assert result(name, gzip.compress(TEXT.encode()), file="corpus.txt.gz") == clean
    if name != "byte-level":
        records = "".join(json.dumps({"body": line}) + "\n" for line in LINES).encode()
        assert result(name, records, "--field", "body", file="corpus.jsonl") == clean
        assert result(name, TEXT.rstrip().encode()) == clean
    # Blank lines are documents to `pack`, and move the start of the tenth that `sweep` holds out.
    if name not in {*LINE_FOR_LINE, "byte-level", "pack", "sweep"}:
        assert result(name, TEXT.replace("\n", "\n\n").encode()) == clean


@each_reader
def test_a_corpus_that_would_be_misread(name):
    for encoding, line in [("latin-1", 7), ("cp949", 7), ("utf-16", 1), ("utf-16-le", 1)]:
        message = refusal(name, TEXT.encode(encoding, "ignore"))
        assert re.search(rf"corpus\.txt, line {line},.*--encoding", message)
    assert "--field" in refusal(name, b'{"body": "fig"}\n', file="corpus.jsonl")


@pytest.mark.parametrize("name", sorted(READERS.keys() - LINE_FOR_LINE))
@pytest.mark.parametrize("data", [b"", b" \n\n\t\n"])
def test_a_corpus_with_no_words(name, data):
    assert re.search("no words|empty", refusal(name, data))


@each_writer
def test_a_bad_output_is_found_before_the_corpus_is_read(name):
    Path("corpus.txt").write_bytes(b"caf\xe9")
    command = READERS[name].replace(" out", " absent/out").split()
    assert "can't write absent/out" in failure(*command, "corpus.txt")


@each_writer
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_changes_no_file(name, code, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def fail(*_):
        raise OSError(code, os.strerror(code))

    # A name with no suffix is a folder to these two, so no file can stand in its place.
    if name not in ("adapt", "pack"):
        Path("out").write_text("intact")
    before = files()
    monkeypatch.setattr("os.fsync" if code == errno.ENOSPC else "pathlib.Path.touch", fail)
    assert os.strerror(code).lower() in failure(*READERS[name].split(), "text")
    assert files() == before


@each_writer
def test_the_corpus_is_never_written_over(name):
    assert "text" in failure(*READERS[name].replace(" out", " text").split(), "text")
    assert Path("text").read_bytes() == TEXT.encode()


@pytest.mark.parametrize(
    "command",
    [
        "encode bpe.json fig",
        "decode bpe.json --ids 3",
        "pack bpe.json text -o out",
        "convert bpe.json out --to huggingface",
        "stats bpe.json text",
        "add-words bpe.json kiwi -o out",
        "adapt wordpiece.json text -o out",
        "extend bpe.json text --merges 1 -o out",
        "prune bpe.json text -o out",
        "truncate bpe.json --vocab-size 30 -o out",
        "train-vectors --tokenizer bpe.json text -o out",
        "join-phrases phrases.json text -o out",
        "neighbors vectors fig",
        "analogy vectors tall taller fast",
        "evaluate vectors pairs.csv",
        "shrink vectors --words 3 -o out",
        "convert vectors out --to vec",
        "train-vectors --start-from vectors text -o out",
    ],
)
def test_a_model_cut_in_half_or_from_a_newer_release(command):
    model = Path(re.search(r"\w+\.json|(?<= )vectors", command)[0])
    whole = model.read_bytes()
    model.write_bytes(whole[: len(whole) // 2])
    assert f"{model} is cut short" in failure(*command.split())
    model.write_bytes(re.sub(rb'("version": "?)\d', rb"\g<1>9", whole, count=1))
    assert "version 9, newer" in failure(*command.split())
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "command",
    [
        "encode bpe.json",
        "decode bpe.json",
        "add-words bpe.json",
        "neighbors vectors",
        "analogy vectors tall taller",
        "subsample text --word",
        "train-bpe text --alphabet",
        "pack bpe.json text -o out --end-token",
    ],
)
def test_a_lone_surrogate_in_an_argument(command):
    assert "position 2" in failure(*command.split(), "ab\ud83d")
