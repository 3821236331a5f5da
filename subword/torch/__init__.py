"""Batches, embeddings and training on PyTorch, which only this package imports."""

from typing import TYPE_CHECKING

from subword._lazy import lazy_names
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
__getattr__, __dir__ = lazy_names(__name__, _HOMES, before=require_torch)
