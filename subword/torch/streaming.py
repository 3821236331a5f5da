"""Arrays sent to a device, each while the one before it is in use."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor


def stream_to(device: torch.device, arrays: Iterable[np.ndarray]) -> Iterator[Tensor]:
    """On a card, the next array is in flight from pinned memory, on a stream of its own."""
    if device.type != "cuda":
        yield from map(torch.from_numpy, arrays)
        return
    copier = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
    in_flight = None
    for array in arrays:
        with torch.cuda.stream(copier):
            # PyTorch does not reuse the pinned memory until the copy has ended.
            sent = torch.from_numpy(array).pin_memory().to(device, non_blocking=True)
        following = sent, copier.record_event()
        if in_flight is not None:
            yield _received(*in_flight)
        in_flight = following
    if in_flight is not None:
        yield _received(*in_flight)


def _received(tensor: Tensor, arrival: torch.cuda.Event) -> Tensor:
    user = torch.cuda.current_stream(tensor.device)
    # The card waits, and the host does not.
    user.wait_event(arrival)
    # Or the copier could be given this memory again while queued work still reads it.
    tensor.record_stream(user)
    return tensor
