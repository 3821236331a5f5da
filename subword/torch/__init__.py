"""Batches, embeddings and training on PyTorch, which only this package imports."""

from typing import Any

import lazy_loader

from subword.torch.devices import require_torch

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # Asked first, so that a missing PyTorch is reported in one line.
    if name in __all__:
        require_torch(name)
    return _find(name)
