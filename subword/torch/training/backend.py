"""The tensor backend of `train_vectors`, for a CUDA card or the CPU.

The matrices stay on the device. The corpus is sent a part at a time, so it may be of any size.
"""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from subword.errors import MissingExtraError, SettingError
from subword.ragged import Ragged
from subword.skipgram.indexing import IndexedCorpus
from subword.skipgram.randomness import derive_key
from subword.skipgram.sampling import AliasTable
from subword.torch.devices import Device, memory_errors, resolve_device
from subword.torch.training.collisions import PIECE_WORDS, plan_steps, rate_ceilings
from subword.torch.training.step import DeviceModel, plain_step
from subword.torch.training.tiles import RUN, Tiles, TileSampler
from subword.vectors.training.job import TrainingJob


class TensorBackend:
    stretch = 1

    def __init__(self, job: TrainingJob, device: Device, backend: str | None, threads: int) -> None:
        self._job, self._device, self._threads = job, resolve_device(device), threads
        self._step = step_for(self._device, backend)
        self._plan = plan_steps(job, self._device.type)
        self.parts = self._plan.parts
        noise = AliasTable.from_probabilities(job.noise)
        with self._on_device():
            self._model = self._upload_model()
            keep, accept = (self._upload(p.astype(np.float32)) for p in (job.keep, noise.accept))
            self._sampler = TileSampler(
                keep, accept, self._upload(noise.alias), job.settings.window, self._plan.pool
            )

    def train(self, epoch: int, first_part: int) -> Generator[tuple[float, float], None, None]:
        for part in range(first_part, self.parts):
            with self._on_device():
                result = self._train_part(epoch, part)
            yield result

    def store(self) -> None:
        torch.from_numpy(self._job.inputs.values).copy_(self._model.inputs)
        torch.from_numpy(self._job.outputs.values).copy_(self._model.outputs)

    def _train_part(self, epoch: int, part: int) -> tuple[float, float]:
        job = self._job
        generator = torch.Generator(self._device)
        generator.manual_seed(derive_key(job.settings.seed, "tiles", epoch, part) % 2**63)
        ids, offsets = read_part(job.corpus, part, self.parts)
        tiles = self._sampler.draw(
            self._upload(ids), self._upload(offsets), generator, self._plan.rounds
        )
        steps = self._plan.rounds * RUN
        size = len(tiles) // steps
        losses = [
            self._step(
                self._model,
                tiles[step * size : (step + 1) * size],
                job.rate(epoch, (part + step / steps) / self.parts),
            )
            for step in range(steps)
        ]
        contexts = tiles.stop - tiles.first - 1
        predictions = contexts.count_nonzero() if self._model.cbow else contexts.sum()
        return float(torch.stack(losses).sum()), float(predictions)

    def _upload_model(self) -> DeviceModel:
        job, table = self._job, self._job.table
        input_ceilings, output_ceilings = rate_ceilings(job, self._plan)
        return DeviceModel(
            inputs=self._upload(job.inputs.values),
            outputs=self._upload(job.outputs.values),
            offsets=self._upload(table.offsets),
            rows=self._upload(table.rows),
            weights=self._upload(table.weights),
            gains=self._upload(table.gains),
            shares=self._upload(table.shares),
            input_ceilings=self._upload(input_ceilings).float(),
            output_ceilings=self._upload(output_ceilings).float(),
            cbow=job.settings.model == "cbow",
            negatives=job.settings.negatives,
        )

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device).contiguous()

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(self._threads)
        try:
            with memory_errors(self._device, "lower dim, raise min_count, or use the device 'cpu'"):
                yield
        finally:
            torch.set_num_threads(before)


def read_part(corpus: IndexedCorpus, part: int, parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Every `parts`-th piece: the ids end to end, and the offsets of their sentences."""
    size = len(corpus.ids)
    starts = np.arange(part * PIECE_WORDS, size, parts * PIECE_WORDS)
    stops = np.minimum(starts + PIECE_WORDS, size)
    ids = [corpus.ids[start:stop] for start, stop in zip(starts, stops, strict=True)]
    pieces = Ragged.from_lengths(np.concatenate(ids), stops - starts)
    first, last = np.searchsorted(corpus.offsets, [starts, stops])
    moves = pieces.offsets[:-1] - starts
    bounds = [corpus.offsets[a:b] + move for a, b, move in zip(first, last, moves, strict=True)]
    offsets = np.sort(np.concatenate([pieces.offsets, *bounds]), kind="stable")
    corpus.release()
    return pieces.values, offsets


def step_for(
    device: torch.device, backend: str | None
) -> Callable[[DeviceModel, Tiles, float], Tensor]:
    if backend != "triton":
        return plain_step
    if device.type != "cuda" and os.environ.get("TRITON_INTERPRET") != "1":
        raise SettingError("backend='triton' needs device='cuda'; on the CPU use backend='torch'")
    if find_spec("triton") is None:
        raise MissingExtraError(
            "backend='triton' needs Triton, which comes with PyTorch's CUDA builds for Linux; "
            "install one, or use backend='torch'"
        )
    from subword.torch.training.fused import fused_step

    return fused_step
