import copy
import json
import multiprocessing
import os
import pickle
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader

from subword.skipgram import spool
from subword.torch import SkipGramDataset
from tests.support.skipgram_samples import as_lists, data_of, zipf_lines

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

RANK_PROGRAM = """
import json, pathlib, sys
import torch
import torch.distributed as distributed
from subword.skipgram import SkipGramLoader
from subword.torch import SkipGramDataset
from tests.support.skipgram_samples import data_of, numbered_lines

distributed.init_process_group("gloo")
data = data_of(numbered_lines([7] * 15), shuffle_buffer=40)
loader, centers = SkipGramLoader(data, 8), []
length = len(loader)
for batch in loader:
    # With unequal numbers of batches, this would hang.
    distributed.all_reduce(torch.ones(1))
    centers.append(batch.centers[:, 0].tolist())
from_dataset = [batch.centers[:, 0].tolist() for batch in SkipGramDataset(data, 8)]
result = pathlib.Path(sys.argv[1], f"{distributed.get_rank()}.json")
result.write_text(json.dumps([length, centers, from_dataset]))
distributed.destroy_process_group()
"""


def lists(batches):
    return [as_lists(batch) for batch in batches]


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setattr(spool, "MAX_IN_MEMORY", 64)
    return data_of(zipf_lines(60), subsample=0.02, shuffle_buffer=80)


@pytest.mark.parametrize(("workers", "method"), [(0, None), (3, "fork"), (2, "spawn")])
def test_workers_give_the_same_batches_in_the_same_order(data, workers, method):
    if method not in (None, *multiprocessing.get_all_start_methods()):
        pytest.skip(f"this system has no {method}")
    dataset = SkipGramDataset(data, 16, rank=1, world_size=2)
    loader = DataLoader(
        dataset,
        batch_size=None,
        num_workers=workers,
        multiprocessing_context=method,
        persistent_workers=workers > 0,
    )
    for epoch, start in [(0, 0), (1, 0), (1, 4)]:
        dataset.set_epoch(epoch, start=start)
        expected = lists(data.batches(16, epoch=epoch, rank=1, world_size=2, start=start))
        assert len(loader) == len(expected) > 0
        assert lists(loader) == expected


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
def test_the_loader_pins_all_six_tensors(data):
    batch = next(iter(DataLoader(SkipGramDataset(data, 16), batch_size=None, pin_memory=True)))
    assert all(part.is_pinned() for part in (*batch, batch.subword_ids, batch.subword_offsets))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_keeps_its_own_epoch(data, clone):
    dataset = SkipGramDataset(data, 16)
    dataset.set_epoch(2)
    twin = clone(dataset)
    dataset.set_epoch(3)
    assert lists(twin) == lists(data.batches(16, epoch=2))


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks_under_torchrun_get_disjoint_shards_of_equal_length(tmp_path):
    (tmp_path / "rank.py").write_text(RANK_PROGRAM)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    done = subprocess.run(
        [*torchrun, "--master-addr=127.0.0.1", f"--master-port={port}", "rank.py", tmp_path],
        cwd=tmp_path,
        env={
            **os.environ,
            "GLOO_SOCKET_IFNAME": "lo",
            "PYTHONPATH": os.pathsep.join(
                [os.getenv("PYTHONPATH", "."), str(Path(__file__).parents[2])]
            ),
        },
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stderr
    seen = []
    for rank in (0, 1):
        length, centers, from_dataset = json.loads((tmp_path / f"{rank}.json").read_text())
        assert length == len(centers) == 7 and from_dataset == centers
        seen += [id for batch in centers for id in batch]
    assert sorted(seen) == list(range(1, 7 * 15 + 1))


@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (2, False), (2, True)])
def test_each_pass_is_the_next_epoch(data, workers, persistent):
    dataset = SkipGramDataset(data, 64)
    loader = DataLoader(
        dataset, batch_size=None, num_workers=workers, persistent_workers=persistent
    )
    for epoch in (0, 1):
        # As some programs do, which gives the workers of every pass the same seeds.
        torch.manual_seed(0)
        assert lists(loader) == lists(data.batches(64, epoch=epoch))
    next(iter(loader))
    assert lists(dataset) == lists(data.batches(64, epoch=3))
    dataset.set_epoch(7, start=2)
    assert lists(loader) == lists(data.batches(64, epoch=7, start=2))
    assert len(dataset) == len(data.batches(64, epoch=8))
    assert lists(loader) == lists(data.batches(64, epoch=8))


def test_the_length_holds_through_a_pass(data):
    dataset = SkipGramDataset(data, 1)
    for epoch in (0, 1):
        assert {len(dataset) for _ in dataset} == {len(data.batches(1, epoch=epoch))}


def test_an_epoch_pickles_where_it_stands(data):
    epoch = data.batches(16, start=1)
    next(epoch)
    assert lists(pickle.loads(pickle.dumps(epoch))) == lists(data.batches(16, start=2))
