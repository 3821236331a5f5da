"""Batches, embeddings and training on PyTorch, which only this package imports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from subword.torch.devices import require_torch

if TYPE_CHECKING:
    from subword.torch.dataset import SkipGramDataset
    from subword.torch.embedding import SubwordEmbedding
    from subword.torch.model import SkipGram, masked_loss

__all__ = ["SkipGram", "SkipGramDataset", "SubwordEmbedding", "masked_loss"]

# Each name is imported at first use, so that a missing PyTorch is reported in one line.
_HOMES = {
    "SkipGram": "model",
    "SkipGramDataset": "dataset",
    "SubwordEmbedding": "embedding",
    "masked_loss": "model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'subword.torch' has no attribute {name!r}")
    require_torch(name)
    value = globals()[name] = getattr(import_module(f"subword.torch.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
