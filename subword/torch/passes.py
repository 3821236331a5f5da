"""Counting the passes over a dataset, when only its workers' copies are told that one begins."""

from typing import Any

import torch
from torch.utils.data import get_worker_info

from subword._util.checks import check_int

_LOADERS, _MAX_WORKERS = 8, 1024


class Passes:
    """Numbers passes from 1, in shared memory. All the workers of a pass get the same number.

    It takes no lock, which a killed worker would keep: each worker writes only cells of its own.
    """

    def __init__(self) -> None:
        # By loader and worker: the latest pass that it began, and the key of its loader then.
        self._begun = torch.zeros(_LOADERS, _MAX_WORKERS, dtype=torch.int64)
        # By worker: the latest pass that it left.
        self._left = torch.zeros(_MAX_WORKERS, dtype=torch.int64)
        self._share()

    @property
    def latest(self) -> int:
        return int(self._begun.numpy().max()) >> 32

    @property
    def is_running(self) -> bool:
        """Whether a worker is still in the latest pass."""
        begun = self._begun.numpy().max(axis=0) >> 32
        return bool(((begun == begun.max()) & (self._left.numpy() < begun)).any())

    def begin(self) -> int:
        """Join the pass that another of this loader's workers has begun, or else begin one."""
        info = get_worker_info()
        worker = (
            0 if info is None else check_int("a worker's id", info.id, maximum=_MAX_WORKERS - 1)
        )
        # A loader's workers have consecutive seeds, which may or may not change between passes.
        key = 0 if info is None else hash((info.seed - info.id, info.num_workers)) % 2**32
        numbers, keys = divmod(self._begun.numpy().copy(), 2**32)
        own = (numbers * (keys == key))[key % _LOADERS]
        number = int(own.max() if own[worker] < own.max() else numbers.max() + 1)
        self._begun.numpy()[key % _LOADERS, worker] = number << 32 | key
        return number

    def leave(self, number: int) -> None:
        info = get_worker_info()
        worker, left = 0 if info is None else info.id, self._left.numpy()
        left[worker] = max(left[worker], number)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._share()

    def _share(self) -> None:
        for tensor in (self._begun, self._left):
            tensor.share_memory_()  # type: ignore[no-untyped-call]
