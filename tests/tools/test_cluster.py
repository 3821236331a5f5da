"""A real cluster, on loopback: a scheduler in this process and two workers in their own."""

import os
import random
import socket

import pytest

from subword import BPE, ByteBPE, SubwordError, SubwordWarning, Unigram, WordPiece
from subword.tools import cluster as cluster_module
from subword.tools import pack, train_on_cluster
from tests.support.cli_runner import failure, run

distributed = pytest.importorskip("distributed")

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    # A scheduler serves HTTP even with no dashboard, by default on a fixed port.
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "silence_logs": 50,
}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def corpus(tmp_path):
    """Full of ties, so that the merges show any change in the order of the words."""
    generator = random.Random(0)
    (tmp_path / "texts").mkdir()
    for name in "abc":
        words = ["".join(generator.choices("abcdefghij한", k=4)) for _ in range(1500)]
        text = "".join(word + generator.choice(["\n", " ", " ", "\n\n"]) for word in words)
        (tmp_path / "texts" / name).write_bytes(text.encode())
    return tmp_path / "texts"


def kill_a_worker_in_mid_job(client, marker):
    """The first worker to start a third task ends at once, with the results that it holds."""

    class Killer(distributed.WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 3 and not os.path.exists(marker):
                try:
                    os.mkdir(marker)
                except FileExistsError:
                    return
                os._exit(1)

    client.wait_for_workers(2)
    client.register_plugin(Killer(), name="killer")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", [BPE, ByteBPE, WordPiece, Unigram])
def test_training_gives_one_machines_tokenizer(client, corpus, kind):
    size = {"vocab_size": 300} if kind is Unigram else {"merges": 300}
    found = train_on_cluster(kind, corpus, client=client, part_size=2000, **size)
    assert found.to_record() == kind.train(corpus, **size).to_record()


def test_counting_outlives_a_worker(client, corpus, tmp_path):
    kill_a_worker_in_mid_job(client, str(tmp_path / "killed"))
    found = train_on_cluster(BPE, corpus, client=client, part_size=1000, merges=300)
    assert (tmp_path / "killed").exists()
    assert found.to_record() == BPE.train(corpus, merges=300).to_record()


def test_packing_outlives_a_worker(client, corpus, tmp_path):
    tokenizer = BPE.train(corpus, merges=300)
    pack(tokenizer, corpus, tmp_path / "here", shard_size=2000)
    kill_a_worker_in_mid_job(client, str(tmp_path / "killed"))
    pack(tokenizer, corpus, tmp_path / "there", shard_size=2000, client=client)
    assert (tmp_path / "killed").exists()
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_the_commands_take_an_address_and_relative_paths(client, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    there = ["--scheduler", client.scheduler.address]
    assert run("count", "texts", *there).stdout == run("count", "texts").stdout
    run("train-bpe", "texts", *there)
    run("pack", "bpe.json", "texts", "-o", "there", *there)
    run("pack", "bpe.json", "texts", "-o", "here")
    assert contents(tmp_path / "there") == contents(tmp_path / "here")

    (corpus / "d").write_bytes(b"fig\n" * 6 + b"caf\xe9")
    assert "line 7" in failure("count", "texts", *there)
    assert "line 7" in failure("pack", "bpe.json", "texts", "-o", "bad", *there)
    assert "save it as a file" in failure("count", "-", *there, input="fig")


def test_no_scheduler_at_the_address(corpus, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.2)
    # Bound but not listening, so that the port is ours and refuses.
    with socket.socket() as closed, pytest.raises(SubwordError, match="can't reach a Dask"):
        closed.bind(("127.0.0.1", 0))
        train_on_cluster(BPE, corpus, client=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


@pytest.fixture
def idle():
    """A scheduler with no workers."""
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        yield cluster


# As an error, the warning ends the wait.
@pytest.mark.filterwarnings("error::subword.errors.SubwordWarning")
def test_a_cluster_with_no_workers_is_pointed_out(idle, corpus):
    with pytest.raises(SubwordWarning, match="no workers yet"):
        train_on_cluster(BPE, corpus, client=idle.scheduler_address)
