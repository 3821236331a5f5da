"""The skip-gram model with subwords, and its loss, for a training loop of one's own."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from subword._cached import cached_property
from subword.errors import InputError
from subword.skipgram.batches import Batch
from subword.skipgram.origins import vocab_checksum
from subword.tokenizers.base import Tokenizer
from subword.torch.devices import Device, memory_errors
from subword.torch.embedding import SubwordEmbedding
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab


class SkipGram(nn.Module):
    """Scores each centre, built from its subwords, against its context and noise words.

    `vocab` and `tokenizer` are those of the batches: `data.vocab` and `data.tokenizer`.
    """

    def __init__(
        self,
        vocab: Vocab,
        tokenizer: Tokenizer,
        *,
        dim: int = 100,
        combine: str = "sum",
        sparse: bool = False,
        device: Device = "cpu",
    ) -> None:
        super().__init__()
        if not isinstance(vocab, Vocab):
            raise TypeError(f"vocab must be a Vocab, not {type(vocab).__name__}")
        self.vocab = vocab
        self.centers = SubwordEmbedding(
            tokenizer, dim, combine=combine, sparse=sparse, device=device
        )
        with memory_errors(device, "use fewer words, or a smaller dim"):
            zeros = self.centers.weight.new_zeros(len(vocab), dim)
        self.contexts = nn.Embedding(len(vocab), dim, sparse=sparse, _weight=zeros)

    def forward(self, batch: Batch) -> Tensor:
        """The logits of `batch.contexts_negatives`, in its shape."""
        origin = getattr(batch, "_origin", None)
        if origin is not None and origin[0] != self._origin:
            raise InputError(
                "this batch was made with another vocabulary than the model's, so its word ids "
                "mean other words; build the model from the same data.vocab and data.tokenizer"
            )
        centers = self.centers(batch.subword_ids, batch.subword_offsets)
        return torch.bmm(self.contexts(batch.contexts_negatives), centers[:, :, None])[:, :, 0]

    def to_vectors(self) -> Vectors:
        """A NumPy copy, for searching, scoring and saving."""
        return self.centers._to_vectors(self.vocab, self.contexts.weight)

    @cached_property
    def _origin(self) -> int:
        return vocab_checksum(self.vocab)


def masked_loss(logits: Tensor, labels: Tensor, masks: Tensor) -> Tensor:
    """Binary cross-entropy: the mean over each row's unmasked places, then over the rows.

    >>> logits, labels = torch.tensor([[0.0, 0.0, 9.0]]), torch.tensor([[1, 0, 0]])
    >>> round(masked_loss(logits, labels, torch.tensor([[1, 1, 0]])).item(), 4)
    0.6931
    """
    # The book's model leaves a middle axis of length 1.
    logits = logits.reshape(labels.shape)
    losses = nn.functional.binary_cross_entropy_with_logits(
        logits, labels.to(logits.dtype), masks.to(logits.dtype), reduction="none"
    )
    return (losses.sum(dim=1) / masks.sum(dim=1).clamp(min=1)).mean()
