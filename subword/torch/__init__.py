"""Batches, embeddings and training on PyTorch, which only this package imports."""

from typing import TYPE_CHECKING

from subword._util.lazy import lazy_names
from subword.torch.devices import require_torch

if TYPE_CHECKING:
    from subword.torch.dataset import SkipGramDataset
    from subword.torch.layers import SkipGram, SubwordEmbedding, masked_loss

__all__ = ["SkipGram", "SkipGramDataset", "SubwordEmbedding", "masked_loss"]

# Each name is imported at first use, so that a missing PyTorch is reported in one line.
_HOMES = {
    "SkipGram": "layers",
    "SkipGramDataset": "dataset",
    "SubwordEmbedding": "layers",
    "masked_loss": "layers",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES, before=require_torch)
