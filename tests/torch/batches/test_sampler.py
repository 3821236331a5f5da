"""What is particular to batches on a device. tests/skipgram/test_contract.py has the rest."""

import pickle
import warnings
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from subword.errors import DeviceError
from subword.skipgram import SkipGramLoader, batchify, load_data_ptb
from subword.torch.batches import sampler
from subword.torch.batches.sampler import stream_to
from tests.support.shared_data import data_path
from tests.support.skipgram_samples import as_lists, data_of, zipf_lines

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]


class Crossings(TorchDispatchMode):
    """Counts the operations that on a card would make the host wait, or would upload something."""

    NAMES = ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "equal", "unique")

    def __init__(self):
        super().__init__()
        self.count = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        name = func.__name__
        self.count += (
            name.startswith(self.NAMES)
            or (name.startswith("repeat_interleave") and "output_size" not in (kwargs or {}))
            or (
                name.startswith("index.")
                and any(getattr(i, "dtype", 0) == torch.bool for i in args[1])
            )
        )
        return func(*args, **(kwargs or {}))


@pytest.fixture
def resident(monkeypatch):
    monkeypatch.setattr(sampler, "fits", lambda size, device: True)
    monkeypatch.setitem(sampler.GROUP_CELLS, "cpu", 2000)


def test_the_host_waits_a_few_times_an_epoch_and_never_for_a_batch(resident, monkeypatch):
    epoch = data_of(zipf_lines(100)).batches(7, backend="torch")
    copies, tolist = [], torch.Tensor.tolist
    monkeypatch.setattr(torch.Tensor, "tolist", lambda self: copies.append(1) or tolist(self))
    with Crossings() as crossings:
        batches = sum(1 for _ in epoch)
    assert batches > 100
    assert 0 < crossings.count <= 3 and 0 < len(copies) <= 2


@needs_cuda
def test_on_a_card_pytorch_sees_no_wait_for_a_batch():
    epoch = data_of(zipf_lines(100)).batches(7, device="cuda")
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with warnings.catch_warnings(record=True) as waits:
            warnings.simplefilter("always")
            batches = sum(1 for _ in epoch)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert batches > 100 and 0 < len(waits) <= 10


def test_every_tensor_is_made_on_the_device_that_was_asked_for(resident):
    data = data_of(zipf_lines(60), shuffle_buffer=100)
    # One that is made without naming a device has no values here, and spoils the batch.
    with torch.device("meta"):
        batches = list(data.batches(16, device="cpu", backend="torch"))
    assert list(map(as_lists, batches)) == list(map(as_lists, data.batches(16)))


def test_the_upload_is_made_once_and_is_not_pickled(resident, monkeypatch):
    data = data_of(zipf_lines(20))
    size = len(pickle.dumps(data))
    list(data.batches(64, backend="torch"))
    monkeypatch.delattr(sampler, "read_flagged")
    assert as_lists(next(data.batches(64, epoch=1, backend="torch"))) == as_lists(
        next(data.batches(64, epoch=1))
    )
    assert len(pickle.dumps(data)) == size


def test_running_out_of_device_memory_is_one_line(monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate 2.00 GiB")

    monkeypatch.setattr(sampler.DeviceSampler, "_rows", full)
    with pytest.raises(DeviceError, match=r"^cpu ran out of memory; use a smaller batch_size.*$"):
        next(data_of(zipf_lines(20)).batches(8, backend="torch"))


def test_a_block_is_sent_before_the_last_is_used_and_awaited_before_its_own_use(monkeypatch):
    """With stand-ins for CUDA's streams, so that the order is tested without a card."""
    log = []
    copier = SimpleNamespace(record_event=lambda: log[-1][1])
    user = SimpleNamespace(wait_event=lambda block: log.append(("await", block)))
    monkeypatch.setattr(torch.cuda, "Stream", lambda device: copier)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: user)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda self: self)
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda self, stream: None)
    monkeypatch.setattr(
        torch.Tensor, "to", lambda self, _, non_blocking: log.append(("send", int(self))) or self
    )
    for block in stream_to(torch.device("cuda", 0), np.arange(3)[:, None]):
        log.append(("use", int(block)))
    assert " ".join(f"{action}{block}" for action, block in log) == (
        "send0 send1 await0 use0 send2 await1 use1 await2 use2"
    )


@pytest.mark.parametrize("device", DEVICES)
def test_batches_and_batchify_move_to_a_device(device):
    batch = next(data_of(zipf_lines(20)).batches(8))
    moved = batch.to(device)
    assert as_lists(moved) == as_lists(batch) and moved.subword_ids.device.type == device
    parts = batchify([(1, [2], [3, 4])], device=device)
    assert [part.tolist() for part in parts] == [[[1]], [[2, 3, 4]], [[1, 1, 1]], [[1, 0, 0]]]
    assert {(part.dtype, part.device.type) for part in parts} == {(torch.int64, device)}


@pytest.mark.parametrize("device", DEVICES)
def test_a_state_saved_from_arrays_resumes_on_a_device(device, tmp_path):
    data = data_of(zipf_lines(40), subsample=0.02)
    arrays = SkipGramLoader(data, 8, device=None)
    tensors = SkipGramLoader(data, 8, device=device, backend="torch")
    rest = iter(arrays)
    next(rest)
    torch.save(arrays.state_dict(), tmp_path / "state.pt")
    tensors.load_state_dict(torch.load(tmp_path / "state.pt", weights_only=True))
    assert list(map(as_lists, tensors)) == list(map(as_lists, rest))


@pytest.mark.parametrize("device", DEVICES)
def test_the_books_training_loop_learns_from_ptb(device):
    loader, vocab = load_data_ptb(512, 5, 5, root=data_path("ptb"), device=device)
    assert len(loader) == pytest.approx(342_000 / 512, abs=4)
    assert vocab.to_tokens(vocab[["chip", "zzz"]]) == ["chip", "<unk>"]
    torch.manual_seed(0)
    net = torch.nn.ModuleList(torch.nn.Embedding(len(vocab), 4) for _ in "vu").to(device)
    optimizer, losses = torch.optim.Adam(net.parameters(), lr=0.05), []
    for _, batch in zip(range(20), loader, strict=False):
        center, context_negative, mask, label = (part.to(device) for part in batch)
        scores = torch.bmm(net[0](center), net[1](context_negative).permute(0, 2, 1))
        each = torch.nn.functional.binary_cross_entropy_with_logits(
            scores.reshape(label.shape), label.float(), weight=mask, reduction="none"
        )
        loss = (each.sum(1) / mask.sum(1)).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < 0.9 * losses[0]
    bag = torch.nn.EmbeddingBag(loader.data.tokenizer.num_ids, 4, mode="sum", device=device)
    assert bag(batch.subword_ids, batch.subword_offsets).shape == (512, 4)
