"""Skip-gram batches for PyTorch's DataLoader."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from subword._util.checks import check_int
from subword.errors import SettingError
from subword.skipgram.batches import Batch
from subword.skipgram.data import SkipGramData
from subword.skipgram.sampler import Share
from subword.torch.devices import current_shard
from subword.torch.passes import Passes


class SkipGramDataset(IterableDataset[Batch]):
    """Whole batches of CPU tensors, for `DataLoader(dataset, batch_size=None, num_workers=...)`.

    Any number of workers gives the same batches in the same order. Each pass is the next epoch,
    unless `set_epoch` chooses another. `rank` and `world_size` are by default those of the process
    group, or of torchrun.
    """

    def __init__(
        self,
        data: SkipGramData,
        batch_size: int,
        *,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if not isinstance(data, SkipGramData):
            raise TypeError(f"data must be a SkipGramData, not {type(data).__name__}")
        if (rank is None) != (world_size is None):
            raise SettingError("rank and world_size go together; give both or neither")
        if rank is None or world_size is None:
            rank, world_size = current_shard()
        self._data = data
        self._share = Share.checked(batch_size, rank, world_size)
        self._passes = Passes()
        # An epoch, its first batch, and the pass before it. In shared memory, so that workers which
        # outlive a pass see it change.
        self._place = torch.zeros(3, dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]
        self._centers: dict[int, int] = {}

    def __repr__(self) -> str:
        return f"SkipGramDataset(batches of {self._share.batch_size:,}, of {self._data!r})"

    def set_epoch(self, epoch: int, *, start: int = 0) -> None:
        """Choose what the next pass gives: this epoch, without its first `start` batches."""
        place = [check_int("epoch", epoch), check_int("start", start), self._passes.latest]
        self._place.copy_(torch.tensor(place))

    def __len__(self) -> int:
        """The batches of the pass that is running, or else of the next."""
        epoch, start = self._place_of(self._passes.latest + (not self._passes.is_running))
        if epoch not in self._centers:
            self._centers = {epoch: self._data.sampler(None, None).count_centers(epoch)}
        return max(0, self._share.steps(self._centers[epoch]) - start)

    def __iter__(self) -> Iterator[Batch]:
        number = self._passes.begin()
        batches = self._pass(number, *self._place_of(number))
        # Into its `try`, so that a pass which is dropped unread still ends.
        next(batches)
        return batches

    def _pass(self, number: int, epoch: int, start: int) -> Iterator[Any]:
        info = get_worker_info()
        worker, workers = (0, 1) if info is None else (info.id, info.num_workers)
        share = replace(self._share, start=start, worker=worker, workers=workers)
        try:
            yield None
            yield from self._data.sampler("cpu", None).batches(epoch, share)
        finally:
            self._passes.leave(number)

    def _place_of(self, number: int) -> tuple[int, int]:
        epoch, start, before = self._place.tolist()
        later = max(0, number - before - 1)
        return epoch + later, 0 if later else start

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._place.share_memory_()
