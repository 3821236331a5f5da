"""A supervised fastText model, as a classifier."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from subword._kernels.classify.fasttext_predictor import FastTextPredictor
from subword._util.checks import check_bool, check_int
from subword.classify.model import LABEL_PREFIX, Label, Model, checked_array
from subword.errors import InputError
from subword.formats.vectors.fasttext import (
    HIERARCHICAL_SOFTMAX,
    SOFTMAX,
    Arguments,
    FastTextModel,
    QuantizedMatrix,
    check_kept_buckets,
)
from subword.text.splitting import Splitting

#: Quantised rows are unpacked for speed, up to this many numbers.
_MOST_UNPACKED = 1 << 24
_ROWS_AT_ONCE = 1 << 14
# Each byte of a text starts this many n-grams at most, and each word this many runs of words.
_MAX_ORDER = 1 << 10


def label_tree(counts: list[int]) -> list[int]:
    """The left and right child of each inner node. Those are numbered after the labels.

    >>> label_tree([5, 2, 1])
    [2, 1, 3, 0]
    """
    weights, children = list(counts), []
    leaf, inner = len(counts) - 1, len(counts)
    for _ in counts[1:]:
        for _ in range(2):
            if leaf >= 0 and (inner == len(weights) or weights[leaf] < weights[inner]):
                children.append(leaf)
                leaf -= 1
            else:
                children.append(inner)
                inner += 1
        weights.append(weights[children[-2]] + weights[children[-1]])
    return children


@dataclass(frozen=True, eq=False)
class SupervisedModel(Model):
    """`input` has a row for each word, and then for each bucket, or each of `kept_buckets`.

    In fastText's mean, a feature without a row does not count. After our own pruning it does
    (`counts_dropped`), which keeps the scale of the scores with no further training.
    """

    KIND = "fasttext"

    arguments: Arguments
    #: The words, and then the labels.
    entries: list[bytes]
    label_counts: list[int]
    kept_buckets: np.ndarray | None
    counts_dropped: bool
    input: np.ndarray | QuantizedMatrix
    output: np.ndarray

    def __post_init__(self) -> None:
        check_int("its loss", self.arguments.loss, minimum=1, maximum=4)
        for name in ("min_n", "max_n", "word_ngrams"):
            check_int(name, getattr(self.arguments, name), maximum=_MAX_ORDER)
        if not self.label_counts or len(set(self.entries)) < len(self.entries):
            raise InputError("its dictionary has no label, or repeats an entry")
        if not np.isfinite(self.output).all():
            raise InputError("its output matrix is not finite")
        names = (each.decode(errors="backslashreplace") for each in self.entries[self._words :])
        labels: list[Label] = [name.removeprefix(LABEL_PREFIX) for name in names]
        object.__setattr__(self, "labels", labels)

    @classmethod
    def from_file(cls, model: FastTextModel) -> SupervisedModel:
        output = model.output[:] if isinstance(model.output, QuantizedMatrix) else model.output
        entries = [*model.dictionary.words, *model.labels]
        parts = model.label_counts, model.kept_buckets, False, model.input, np.array(output)
        return cls(model.arguments, entries, *parts)

    @property
    def _words(self) -> int:
        return len(self.entries) - len(self.label_counts)

    def predictor(self) -> Any:
        is_small = len(self.input) * self.arguments.dim <= _MOST_UNPACKED
        return FastTextPredictor(
            self.labels,
            self.entries,
            self.arguments,
            self.kept_buckets,
            self.counts_dropped,
            self.input[:] if is_small else self.input,
            self.output,
            label_tree(self.label_counts),
        )

    def words(self, text: str) -> list[str]:
        return Splitting("fasttext").words(text)

    def direction(self, label: int) -> np.ndarray:
        if self.arguments.loss != HIERARCHICAL_SOFTMAX:
            return self.output[label] - self.output.mean(axis=0) * (self.arguments.loss == SOFTMAX)
        direction, node = np.zeros_like(self.output[0]), label
        # A node's place among the children gives its parent and its side.
        for place, child in enumerate(label_tree(self.label_counts)):
            if child == node:
                direction += self.output[place // 2] * (1 if place % 2 else -1)
                node = len(self.labels) + place // 2
        return direction

    def word_weight(self, reaches: list[float]) -> float:
        return sum(reaches)

    def quantized(self, size: int) -> SupervisedModel:
        """The rows that move the scores most, in no more dimensions than there are labels."""
        fits = sum(array.nbytes for array in self.to_parts()[1].values()) <= size
        if fits and isinstance(self.input, QuantizedMatrix):
            return self
        basis, triangle = np.linalg.qr(self.output.T)
        dim, words = basis.shape[1], self._words
        spread = np.linalg.qr(self.output)[1].T
        starts = range(0, len(self.input), _ROWS_AT_ONCE)
        blocks = (self.input[start : start + _ROWS_AT_ONCE] for start in starts)
        importance = np.concatenate([np.linalg.norm(rows @ spread, axis=1) for rows in blocks])
        if not np.isfinite(importance).all():
            raise ArithmeticError
        importance[:words][[word == b"</s>" for word in self.entries[:words]]] = np.inf
        sizes = np.full(len(importance), dim + 8)
        sizes[:words] += [len(word) - 3 for word in self.entries[:words]]
        ranked = np.argsort(-importance, kind="stable")
        room = size - 4 * dim * (256 + len(self.labels))
        kept = np.sort(ranked[: max(1, np.searchsorted(sizes[ranked].cumsum(), room, "right"))])
        rows = self.input[kept] @ basis
        norms = np.maximum(np.abs(rows).max(axis=1), np.float32(1e-30))
        codes = np.rint((rows / norms[:, None] + 1) * 127.5).astype(np.uint8)
        centroids = np.tile(np.linspace(-1, 1, 256, dtype=np.float32), dim)
        buckets, was_whole = kept[kept >= words] - words, self.kept_buckets is None
        return replace(
            self,
            arguments=replace(self.arguments, dim=dim),
            entries=[self.entries[row] for row in kept[kept < words]] + self.entries[words:],
            kept_buckets=buckets if self.kept_buckets is None else self.kept_buckets[buckets],
            counts_dropped=self.counts_dropped or (was_whole and len(kept) < len(ranked)),
            input=QuantizedMatrix(codes, centroids, 1, norms),
            output=np.ascontiguousarray(triangle.T),
        )

    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        record = {
            "arguments": asdict(self.arguments),
            "label_counts": self.label_counts,
            "counts_dropped": self.counts_dropped,
            "part_width": None,
        }
        entries = np.frombuffer(b"\0".join(self.entries), np.uint8)
        arrays = {"entries": entries, "output": self.output}
        if self.kept_buckets is not None:
            arrays["kept_buckets"] = self.kept_buckets.astype(np.int32)
        if not isinstance(self.input, QuantizedMatrix):
            return record, arrays | {"input": self.input}
        arrays |= {name: getattr(self.input, name) for name in ("codes", "centroids", "norms")}
        return record | {"part_width": self.input.part_width}, arrays

    @classmethod
    def from_parts(
        cls, record: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> SupervisedModel:
        arguments = Arguments(**record["arguments"])
        dim, buckets = check_int("dim", arguments.dim, minimum=1), arguments.buckets
        counts = [check_int("a count", each, maximum=2**63) for each in record["label_counts"]]
        entries = checked_array(arrays, "entries", np.uint8, None).tobytes().split(b"\0")
        rows = check_int("its number of words", len(entries) - len(counts))
        kept = None
        if "kept_buckets" in arrays:
            kept = checked_array(arrays, "kept_buckets", np.int32, None)
            check_kept_buckets(kept, check_int("buckets", buckets))
        rows += check_int("buckets", buckets) if kept is None else len(kept)
        input: np.ndarray | QuantizedMatrix
        if record["part_width"] is None:
            # Not copied, since it may take gigabytes.
            input = arrays["input"]
            if input.dtype != np.float32 or input.shape != (rows, dim):
                raise InputError("its input has the wrong type or shape")
        else:
            width = check_int("part_width", record["part_width"], minimum=1)
            input = QuantizedMatrix(
                checked_array(arrays, "codes", np.uint8, rows, -(-dim // width)),
                checked_array(arrays, "centroids", np.float32, 256 * dim),
                width,
                checked_array(arrays, "norms", np.float32, rows),
            )
        output = checked_array(arrays, "output", np.float32, len(counts), dim)
        counts_dropped = check_bool("counts_dropped", record["counts_dropped"])
        return cls(arguments, entries, counts, kept, counts_dropped, input, output)
