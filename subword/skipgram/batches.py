"""One step's worth of skip-gram examples."""

from __future__ import annotations

import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.randomness import Array
from subword.tokenizers.base import Tokenizer
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.torch.devices import Device
#: The attribute of a batch's tensor that holds the checksum of what gave its ids.
MARK = "_subword_origin"
VALUES_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Batch:
    """Six int64 arrays or tensors. It unpacks into the first four, which are the book's."""

    #: [centres, 1] word ids.
    centers: Array
    #: [centres, width] word ids. A row is contexts, then noise, then zeros.
    contexts_negatives: Array
    #: [centres, width]: 1 off the padding.
    masks: Array
    #: [centres, width]: 1 on contexts.
    labels: Array
    #: The subword ids of all the centres, end to end.
    subword_ids: Array
    #: [centres]: where each centre's subwords start, as `EmbeddingBag` takes them.
    subword_offsets: Array

    # The checksums of the vocabulary and the tokenizer that gave the ids. A batch that was put
    # together by hand has none.
    origin: ClassVar[tuple[int, int] | None] = None

    def __iter__(self) -> Iterator[Array]:
        return iter((self.centers, self.contexts_negatives, self.masks, self.labels))

    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __repr__(self) -> str:
        lines = [f"Batch({len(self.centers):,} centres"]
        for field in fields(self):
            part = getattr(self, field.name)
            values = part.reshape(-1)[:VALUES_SHOWN].tolist()
            start = ", ".join(map(str, values)) + ", ..." * (math.prod(part.shape) > VALUES_SHOWN)
            lines.append(f"  {field.name:<18} {tuple(part.shape)!s:<10} {start}")
        is_array = isinstance(self.centers, np.ndarray)
        lines[0] += ", NumPy arrays:" if is_array else f", tensors on {self.centers.device}:"
        return "\n".join(lines) + ")"

    def to(self, device: Device, *, non_blocking: bool = False) -> Batch:
        """All six as tensors on `device`."""
        from subword.torch.devices import move

        return self.map(lambda array: move(array, device, non_blocking=non_blocking))

    def pin_memory(self) -> Batch:
        """For `DataLoader(pin_memory=True)`, which calls it."""
        return self.map(lambda tensor: tensor.pin_memory())

    def map(self, change: Callable[[Array], Array]) -> Batch:
        parts = map(change, (*self, self.subword_ids, self.subword_offsets))
        return Batch(*parts).marked(self.origin)

    def marked(self, origin: tuple[int, int] | None) -> Batch:
        vars(self)["origin"] = origin
        # On the tensor too, since an embedding is given that alone.
        if origin is not None and not isinstance(self.subword_ids, np.ndarray):
            setattr(self.subword_ids, MARK, origin[1])
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A tensor that comes from a worker has lost its attributes.
        vars(self).update(state)
        self.marked(self.origin)


def batchify(
    examples: Iterable[tuple[int, Sequence[int], Sequence[int]]], *, device: Device | None = None
) -> tuple[Array, Array, Array, Array]:
    """Pad (centre, contexts, noise) triples to centers, contexts_negatives, masks and labels.

    They are NumPy arrays, or with `device` tensors.

    >>> centers, rows, masks, labels = batchify([(1, [2], [3, 4]), (5, [6], [7])])
    >>> rows.tolist(), masks.tolist(), labels.tolist()
    ([[2, 3, 4], [6, 7, 0]], [[1, 1, 1], [1, 1, 0]], [[1, 0, 0], [1, 0, 0]])
    """
    triples = list(examples)
    if not triples:
        raise InputError("there are no examples to batch; give at least one")
    centers = word_ids([center for center, _, _ in triples])
    contexts = np.array([len(contexts) for _, contexts, _ in triples])
    lengths = contexts + [len(noise) for _, _, noise in triples]
    values = word_ids([id for _, contexts, noise in triples for id in (*contexts, *noise)])
    rows = Ragged.from_lengths(values, lengths).pad()
    columns = np.arange(rows.shape[1])
    masks, labels = ((columns < ends[:, None]).astype(np.int64) for ends in (lengths, contexts))
    if device is None:
        return centers[:, None], rows, masks, labels
    from subword.torch.devices import move

    tensor = partial(move, device=device)
    return tensor(centers[:, None]), tensor(rows), tensor(masks), tensor(labels)


def word_ids(values: list[int]) -> np.ndarray:
    ids = np.array(values)
    if values and (ids.ndim != 1 or ids.dtype.kind not in "iu"):
        raise TypeError("word ids must be integers; look words up with vocab[words] first")
    return ids.astype(np.int64)


def vocab_checksum(vocab: Vocab) -> int:
    """Of the tokens and their order. Counts change no id."""
    tokens = [token or "" for token in vocab.tokens]
    return zlib.crc32("\0".join(tokens).encode(errors="surrogatepass"))


def tokenizer_checksum(tokenizer: Tokenizer) -> int:
    settings = [tokenizer.kind, tokenizer.splitting.to_record(), tokenizer.model_settings()]
    return zlib.crc32(json.dumps(settings).encode(), vocab_checksum(tokenizer.vocab))
