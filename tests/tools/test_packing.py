import gzip
import hashlib
import itertools
import json
import pickle
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from subword import BPE, ByteBPE, CharNGram, SubwordError, WordPiece
from subword.corpus import Corpus
from subword.tools import PackedCorpus, pack, packing
from subword.tools.shards import ShardJob
from tests.support.cli_runner import failure, run

FIXTURE = Path(__file__).parents[1] / "fixtures" / "pack-v1"
LINES = [" ".join(f"fig{i * j % 17}" for j in range(i % 9)) for i in range(120)]
LINES[50] = "yam kiwi " * 200


@pytest.fixture(scope="module")
def bpe():
    return BPE.train_from_iterator(LINES)


@pytest.fixture
def text(tmp_path):
    (tmp_path / "a.txt").write_bytes("\n".join(LINES).encode())
    return tmp_path / "a.txt"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def documents(packed):
    return [document.tolist() for document in packed]


@pytest.mark.parametrize("shard_size", [64, 700, 1 << 20])
def test_each_line_is_a_document(tmp_path, text, bpe, shard_size):
    packed = pack(bpe, [text, text], tmp_path / "out", shard_size=shard_size, end_token="[PAD]")
    expected = [[*bpe.encode(line), 0] for line in LINES * 2]
    assert documents(packed) == [packed[i].tolist() for i in range(len(packed))] == expected
    flat = [id for document in expected for id in document]
    windows = pickle.loads(pickle.dumps(packed.windows(50)))
    assert np.concatenate(list(windows)).tolist() == flat[: len(flat) // 50 * 50]
    assert packed.num_tokens == len(flat)


def test_each_record_is_a_document_with_its_line_ends(tmp_path):
    texts = ["a\n\nb\n", "", "fig yam\n" * 90]
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    tokenizer = ByteBPE.train_from_iterator(texts)
    packed = pack(tokenizer, tmp_path / "a.jsonl", tmp_path / "out", field="text", shard_size=100)
    assert documents(packed) == tokenizer.encode_batch(texts).tolist()


def test_special_tokens_go_around_a_long_line_once(tmp_path, text):
    tokenizer = WordPiece.train_from_iterator(LINES)
    packed = pack(tokenizer, text, tmp_path / "out", add_special_tokens=True, shard_size=200)
    assert documents(packed) == tokenizer.encode_batch(LINES, add_special_tokens=True).tolist()


@pytest.mark.parametrize(
    ("num_ids", "dtype"), [(256, "uint8"), (257, "uint16"), (65536, "uint16"), (65537, "uint32")]
)
def test_the_smallest_type_that_holds_every_id(tmp_path, text, num_ids, dtype):
    tokenizer = CharNGram.train_from_iterator(["fig"], buckets=num_ids - 1)
    pack(tokenizer, text, tmp_path / "out")
    ids = np.load(tmp_path / "out/shard-00000.ids.npy", mmap_mode="r")
    assert ids.dtype == dtype and np.array_equal(ids, tokenizer.encode_batch(LINES).values)


@pytest.mark.parametrize("compressed", [False, True])
def test_it_resumes_to_the_same_bytes(tmp_path, text, bpe, monkeypatch, compressed):
    if compressed:
        (tmp_path / "a.gz").write_bytes(gzip.compress(text.read_bytes()))
        text = tmp_path / "a.gz"
    whole = pack(bpe, text, tmp_path / "whole", shard_size=300, threads=1)
    write, written = ShardJob._write_shard, []

    def stop_at_the_fourth(*arguments):
        written.append(arguments)
        if len(written) == 4:
            raise KeyboardInterrupt
        write(*arguments)

    monkeypatch.setattr(ShardJob, "_write_shard", stop_at_the_fourth)
    with pytest.raises(KeyboardInterrupt):
        pack(bpe, text, tmp_path / "out", shard_size=300)
    with pytest.raises(SubwordError, match="not finished"):
        PackedCorpus(tmp_path / "out")
    shutil.copytree(tmp_path / "out", tmp_path / "stale")
    pack(bpe, text, tmp_path / "out", shard_size=300, threads=3)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    assert len(written) == len(list(whole.shards())) + 1

    other = BPE.train_from_iterator(LINES, merges=1)
    repacked = pack(other, text, tmp_path / "stale", shard_size=300)
    assert documents(repacked) == other.encode_batch(LINES).tolist()


# Ends with no clean-up, as `kill -9` does, just before its Nth rename.
KILLED = """
import itertools, os, pathlib, sys
from subword import load
from subword.tools import pack

replace, calls = pathlib.Path.replace, itertools.count(1)
pathlib.Path.replace = lambda *a: os._exit(9) if next(calls) == int(sys.argv[1]) else replace(*a)
pack(load("tok.json"), "a.txt", "out", shard_size=2000)
"""


@pytest.mark.parametrize("moment", ["writing", "moving into place"])
def test_it_resumes_after_a_kill(tmp_path, text, bpe, moment):
    bpe.save(tmp_path / "tok.json")
    shards = len(list(pack(bpe, text, tmp_path / "whole", shard_size=2000).shards()))
    # A shard is written with three renames, and moved with two.
    rename = 5 if moment == "writing" else 3 * shards + 4
    assert subprocess.run([sys.executable, "-c", KILLED, str(rename)], cwd=tmp_path).returncode == 9
    assert (tmp_path / "out/shard-00000.ids.npy").exists() == (moment != "writing")
    pack(bpe, text, tmp_path / "out", shard_size=2000)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_failure_leaves_the_old_pack_and_a_success_leaves_none_of_it(tmp_path, text, bpe):
    old = documents(pack(bpe, text, tmp_path / "out", shard_size=300))
    (tmp_path / "bad.txt").write_bytes(b"caf\xe9")
    with pytest.raises(SubwordError, match=r"bad\.txt"):
        pack(bpe, [text, tmp_path / "bad.txt"], tmp_path / "out", shard_size=500)
    assert documents(PackedCorpus(tmp_path / "out")) == old
    pack(bpe, text, tmp_path / "out")
    assert len(contents(tmp_path / "out")) == 4


def test_the_command_names_the_tokenizer_by_its_files_hash(tmp_path, text, bpe):
    bpe.save(tmp_path / "tok.json")
    result = run(
        "pack", tmp_path / "tok.json", "-", "-o", tmp_path / "out", input=text.read_bytes()
    )
    assert "120 documents" in result.stdout
    packed = PackedCorpus(tmp_path / "out")
    saved = (tmp_path / "tok.json").read_bytes()
    assert packed.tokenizer_sha256 == hashlib.sha256(saved).hexdigest()
    assert packed.load_tokenizer().decode(packed[8]) == LINES[8]


def test_refusals_leave_nothing_behind(tmp_path, text, bpe):
    bpe.save(tmp_path / "tok.json")
    command = ["pack", tmp_path / "tok.json", "-", "-o"]
    assert "no words" in failure(*command, tmp_path / "out", input="\n\n")
    assert "[PAD], [UNK]" in failure(*command, tmp_path / "out", "--end-token", "</s>")
    (tmp_path / "manifest.json").write_text("{}")
    assert "another program's" in failure(*command, tmp_path)
    assert sorted(contents(tmp_path)) == ["a.txt", "manifest.json", "tok.json"]


def test_a_dataloader_reads_windows(tmp_path, text, bpe):
    data = pytest.importorskip("torch.utils.data")
    batch = next(iter(data.DataLoader(pack(bpe, text, tmp_path / "out").windows(8), batch_size=4)))
    assert str(batch.dtype) == "torch.int64"
    assert batch.tolist() == bpe.encode_batch(LINES).values[:32].reshape(4, 8).tolist()


def test_the_first_version_still_opens():
    packed = PackedCorpus(FIXTURE)
    assert packed.load_tokenizer().decode_batch(documents(packed)) == ["faster tall", "", "tallest"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("shard-00000.ids.npy", lambda data: data[:-1], "cut short"),
        ("shard-00000.offsets.npy", lambda data: data[:-1] + b"\x7f", "inconsistent"),
        ("manifest.json", lambda data: data.replace(b"uint8", b"object"), "inconsistent"),
        ("manifest.json", lambda data: data.replace(b"uint8", b"uint16"), "not the shard"),
        ("manifest.json", lambda data: data.replace(b'"version": 1', b'"version": 9'), "upgrade"),
        ("subword-tokenizer.json", lambda data: data + b" ", "not the tokenizer"),
    ],
)
def test_a_damaged_pack_is_refused(tmp_path, name, damage, message):
    folder = shutil.copytree(FIXTURE, tmp_path / "copy")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(SubwordError, match=message):
        documents(PackedCorpus(folder))
        PackedCorpus(folder).load_tokenizer()


def test_standard_output_is_no_folder(text):
    assert "give -o a name" in run("pack", "tok.json", text, "-o", "-", status=2).stderr


def test_a_second_pack_into_the_folder_is_refused(tmp_path, text, bpe):
    def lines():
        yield from LINES[:60]
        with pytest.raises(SubwordError, match="another pack"):
            pack(bpe, text, tmp_path / "out")
        yield from LINES[60:]

    packed = pack(bpe, Corpus.from_texts(lines()), tmp_path / "out", shard_size=700)
    assert documents(packed) == [bpe.encode(line) for line in LINES]


def test_an_open_pack_never_gives_the_ids_of_a_later_one(tmp_path, text, bpe):
    old = pack(bpe, text, tmp_path / "out", end_token="[PAD]", shard_size=700)
    sent, first = pickle.dumps(old), old[1].tolist()
    pack(bpe, text, tmp_path / "out", end_token="[UNK]", shard_size=700)
    assert old[1].tolist() == first
    for packed in (old, pickle.loads(sent)):
        with pytest.raises(SubwordError, match="packed again"):
            packed[-1]


SOURCES = {
    "a.py": "def f():\n\n    return 1  # fig yam\n" * 40,
    "b.json": '{"fig": 1}\n{"yam": 2}\n',
    "c.py": "",
    "d.py": "no line end",
}


@pytest.mark.parametrize("pattern", ["llama3", r"\s+|\S+"])
@pytest.mark.parametrize("shard_size", [50, 1 << 20])
def test_per_file_keeps_each_file_whole(tmp_path, pattern, shard_size):
    (tmp_path / "src").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "src" / name).write_bytes(source.encode())
    settings = {"merges": 12, "pattern": pattern, "special_tokens": ["<end>"]}
    tok = ByteBPE.train_from_iterator(SOURCES.values(), **settings)
    options = {"per_file": True, "end_token": "<end>", "shard_size": shard_size}
    packed = pack(tok, tmp_path / "src", tmp_path / "out", **options)
    assert documents(packed) == [[*tok.encode(source), 0] for source in SOURCES.values()]


def test_special_tokens_are_counted_as_text_unless_they_are_allowed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chats = ["<|a|>hi\n<|z|>", "<|a|>so <|", "z|>"]
    Path("chat.jsonl").write_text("".join(json.dumps({"t": chat}) + "\n" for chat in chats))
    tok = ByteBPE.from_merges([], special_tokens=["<|a|>", "<|z|>"])
    tok.save("tok.json")
    for allowed, as_text in ((False, 3), (["<|a|>"], 1), (True, 0)):
        packed = pack(tok, "chat.jsonl", "out", field="t", allow_special=allowed)
        assert documents(packed) == [tok.encode(chat, allow_special=allowed) for chat in chats]
        assert packed.special_tokens_as_text == as_text
    command = ["pack", "tok.json", "chat.jsonl", "--field", "t", "-o", "out"]
    assert "special token 3 times" in run(*command).stdout
    summary = json.loads(run(*command, "--allow-special", "--json").stdout)
    assert (summary["tokens"], summary["special_tokens_as_text"]) == (14, 0)
    assert "each record is a document" in failure(*command, "--per-file")


def test_a_resumed_pack_counts_the_special_tokens_of_finished_shards(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("fig <s> yam\n" * 20)
    tok = ByteBPE.from_merges([], special_tokens=["<s>"])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(packing, "_move_into_place", lambda *_: 1 / 0)
        pack(tok, tmp_path / "a.txt", tmp_path / "out", shard_size=50)
    monkeypatch.delattr(ShardJob, "_write_shard")
    packed = pack(tok, tmp_path / "a.txt", tmp_path / "out", shard_size=50)
    assert packed.special_tokens_as_text == 20
    assert PackedCorpus(FIXTURE).special_tokens_as_text is None


def test_progress_only_rises_and_no_thread_outlives_an_interruption(tmp_path, text, bpe):
    (tmp_path / "b.gz").write_bytes(gzip.compress(text.read_bytes()))
    run = partial(pack, bpe, [text, tmp_path / "b.gz"], shard_size=1000, threads=2)
    reports, threads = [], threading.active_count()
    run(tmp_path / "whole", progress=lambda *report: reports.append(report))
    for stop in range(1, len(reports), 2):
        calls, seen = itertools.count(), []
        with pytest.raises(ZeroDivisionError) as caught:
            run(tmp_path / str(stop), progress=lambda *_: 1 / (stop - next(calls)))  # noqa: B023
        assert caught.traceback and threading.active_count() <= threads
        run(tmp_path / str(stop), progress=lambda _, done, __: seen.append(done))  # noqa: B023
        assert seen == sorted(seen)
        assert contents(tmp_path / str(stop)) == contents(tmp_path / "whole")
