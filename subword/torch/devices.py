"""Finding PyTorch and a device, with one line of advice when either is absent or full.

This module imports PyTorch only inside its calls, so it is the one to import first.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from subword._util.extras import require
from subword.errors import DeviceError, SettingError

if TYPE_CHECKING:
    import torch

Device: TypeAlias = "str | torch.device"


def require_torch(purpose: str = "working with tensors") -> Any:
    return require("torch", extra="torch", purpose=purpose)


def resolve_device(device: Device) -> torch.device:
    """A CPU or CUDA device that exists. A bare "cuda" becomes the current card."""
    torch = require_torch(f"device={str(device)!r}")
    if not isinstance(device, str | torch.device):
        raise TypeError(f"device must be a str or a torch.device, not {type(device).__name__}")
    unknown = SettingError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {str(device)!r}")
    try:
        found = torch.device(device)
    except RuntimeError:
        raise unknown from None
    if found.type == "cpu":
        return torch.device("cpu")
    if found.type != "cuda":
        raise unknown
    if not torch.backends.cuda.is_built():
        raise DeviceError(
            f"this PyTorch ({torch.__version__}) was built without CUDA; "
            "install a CUDA build of it, or use the device 'cpu'"
        )
    if not torch.cuda.is_available():
        raise DeviceError(
            "PyTorch finds no CUDA card; check the driver and CUDA_VISIBLE_DEVICES, "
            "or use the device 'cpu'"
        )
    index = torch.cuda.current_device() if found.index is None else found.index
    last = torch.cuda.device_count() - 1
    if not 0 <= index <= last:
        raise DeviceError(f"there is no card {device}; use one from cuda:0 to cuda:{last}")
    return torch.device("cuda", index)


@contextmanager
def memory_errors(device: Device, cure: str) -> Iterator[None]:
    """Turn PyTorch's page on running out of memory into a line that ends with `cure`."""
    torch = require_torch()
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise DeviceError(f"{device} ran out of memory; {cure}") from error


def move(array: Any, device: Device, *, non_blocking: bool = False) -> torch.Tensor:
    """A NumPy array or a tensor, as a tensor on `device`."""
    found = resolve_device(device)
    with memory_errors(found, "use a smaller batch_size"):
        return require_torch().as_tensor(array).to(found, non_blocking=non_blocking)


def current_shard() -> tuple[int, int]:
    """This process's rank and the number of ranks: the process group's, or else torchrun's."""
    distributed = require_torch().distributed
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1
