"""Subword embeddings and the skip-gram model, for a training loop of one's own."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from subword._util.cached import cached_property
from subword._util.checks import check_bool, check_choice, check_int, check_texts
from subword.errors import InputError
from subword.formats.binary import MAX_DIM
from subword.skipgram.batches import MARK, Batch, tokenizer_checksum, vocab_checksum
from subword.tokenizers.base import Tokenizer
from subword.torch.devices import Device, memory_errors, resolve_device
from subword.vectors.parts import COMBINES, Parts
from subword.vectors.subwords import Subwords
from subword.vectors.table import row_blocks
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab


class SubwordEmbedding(nn.Module):
    """A row for each of a tokenizer's ids. A word's vector is the sum, or the mean, of its rows.

    >>> from subword import CharNGram
    >>> embedding = SubwordEmbedding(CharNGram.train_from_iterator(["market"]), 8)
    >>> embedding(["market", "marketeers"]).shape
    torch.Size([2, 8])

    With `sparse` the gradient holds only the rows that were used, for `SparseAdam` or `SGD`.
    """

    #: The id of each row of `weight`, in rising order; None where every id has its row.
    row_ids: Tensor | None

    def __init__(
        self,
        tokenizer: Tokenizer,
        dim: int,
        *,
        combine: str = "sum",
        sparse: bool = False,
        device: Device = "cpu",
    ) -> None:
        if not isinstance(tokenizer, Tokenizer):
            raise TypeError(f"tokenizer must be one of subword's, not {type(tokenizer).__name__}")
        check_int("dim", dim, minimum=1, maximum=MAX_DIM)
        self._set_up(
            Subwords(Vocab([]), tokenizer), (tokenizer.num_ids, dim), combine, sparse, device
        )
        self.reset_parameters()

    @classmethod
    def from_vectors(
        cls, vectors: Vectors, *, freeze: bool = False, sparse: bool = False, device: Device = "cpu"
    ) -> Self:
        """A copy of trained vectors, which gives every word the vector that they give it.

        Subwords that training never met have no row, so they stay zero under further training.
        """
        if not isinstance(vectors, Vectors):
            raise TypeError(f"vectors must be a Vectors, not {type(vectors).__name__}")
        table = vectors.parts.table
        ids = np.arange(table.num_ids) if table.row_ids is None else table.row_ids
        self = cls.__new__(cls)
        self._set_up(vectors.parts.subwords, (len(ids), table.dim), vectors.combine, sparse, device)
        self.weight.requires_grad_(not check_bool("freeze", freeze))
        for block in row_blocks(len(ids), vectors.dim):
            self.weight.detach()[block] = torch.from_numpy(table.take(ids[block]))
        if table.row_ids is not None:
            self.row_ids = torch.tensor(ids, device=self.weight.device)
        return self

    def reset_parameters(self) -> None:
        """fastText's range. A sum of PyTorch's usual N(0, 1) rows would saturate the loss."""
        nn.init.uniform_(self.weight, -1 / self.dim, 1 / self.dim)

    @property
    def dim(self) -> int:
        return self.weight.shape[1]

    def forward(self, words: Tensor | Iterable[str], offsets: Tensor | None = None) -> Tensor:
        """[words, dim], from a list of words, or from subword ids and where each word's begin."""
        if not isinstance(words, Tensor):
            if offsets is not None:
                raise TypeError("ids and offsets must be tensors; ask for batches with device=")
            subwords = self._subwords
            found = subwords.ids(list(map(subwords.word_of, check_texts("words", words))))
            words = torch.tensor(found.values, dtype=torch.int64, device=self.weight.device)
            offsets = torch.tensor(found.offsets[:-1], device=self.weight.device)
        elif (origin := getattr(words, MARK, None)) is not None and origin != self._origin:
            raise InputError(
                "this batch was made with another tokenizer than the model's; give SkipGramData "
                "the model's with tokenizer=, or build the model from data.tokenizer"
            )
        if offsets is None or words.ndim != 1:
            raise TypeError("give flat subword ids and their offsets, or a list of words")
        rows, present = self._rows(words)
        sums = nn.functional.embedding_bag(
            rows, self.weight, offsets, mode="sum", sparse=self.sparse, per_sample_weights=present
        )
        if self.combine == "sum":
            return sums
        lengths = offsets.diff(append=offsets.new_full((1,), len(words)))
        return sums / lengths.clamp(min=1)[:, None]

    def to_vectors(self, vocab: Vocab | None = None) -> Vectors:
        """A NumPy copy, for searching, scoring and saving.

        `vocab` has the known words; its special tokens, such as `<unk>`, are left out. It may be
        omitted after `from_vectors`.
        """
        return self._to_vectors(vocab, None)

    def extra_repr(self) -> str:
        return f"{len(self.weight)}, {self.dim}, combine={self.combine!r}, sparse={self.sparse}"

    def _set_up(
        self, subwords: Subwords, shape: tuple[int, int], combine: str, sparse: bool, device: Device
    ) -> None:
        super().__init__()
        self.combine = check_choice("combine", combine, COMBINES)
        self.sparse = check_bool("sparse", sparse)
        self._subwords = subwords
        with memory_errors(device, "use fewer subwords, or a smaller dim"):
            self.weight = nn.Parameter(torch.empty(shape, device=resolve_device(device)))
        self.register_buffer("row_ids", None)

    @cached_property
    def _origin(self) -> int | None:
        tokenizer = self._subwords.tokenizer
        return None if tokenizer is None else tokenizer_checksum(tokenizer)

    def _rows(self, ids: Tensor) -> tuple[Tensor, Tensor | None]:
        """Each id's row, and its weight: 0 for an id that has none."""
        if self.row_ids is None:
            return ids, None
        rows = torch.searchsorted(self.row_ids, ids).clamp(max=len(self.row_ids) - 1)
        return rows, (self.row_ids[rows] == ids).to(self.weight.dtype)

    def _to_vectors(self, vocab: Vocab | None, output: Tensor | None) -> Vectors:
        own = self._subwords
        vocab = own.vocab if vocab is None else vocab
        if not isinstance(vocab, Vocab):
            raise TypeError(f"vocab must be a Vocab, not {type(vocab).__name__}")
        if len(vocab) == 0:
            raise InputError(
                "to_vectors needs the known words; give it a Vocab, such as data.vocab"
            )
        if own.tokenizer is None and vocab != own.vocab:
            raise InputError("these rows are whole words, so no other vocab fits; leave it out")
        special = vocab.special_tokens if own.tokenizer is not None else ()
        kept = [id for id, word in enumerate(vocab) if word not in special]
        words = Vocab(vocab.to_tokens(kept), counts=vocab.counts[kept])
        parts = Parts(
            Subwords(words, own.tokenizer, own.raw_words, own.splits_phrases, own.rules),
            _to_numpy(self.weight),
            combine=self.combine,
            row_ids=None if self.row_ids is None else self.row_ids.tolist(),
            output=None if output is None else _to_numpy(output)[kept],
        )
        return Vectors.from_parts(parts)


def _to_numpy(weight: Tensor) -> np.ndarray:
    return weight.detach().to("cpu", torch.float32, copy=True).numpy()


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
        origin = getattr(batch, "origin", None)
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
