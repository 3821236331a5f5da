"""Which rows of the input matrix make up each word."""

from dataclasses import dataclass

import numpy as np

from subword.ragged import Ragged
from subword.skipgram.randomness import derive_key, random_bits

_LOW_HALF = 2**32 - 1


@dataclass(frozen=True, eq=False)
class SubwordTable:
    """Word `w` is the sum of `weights[i] * inputs[rows[i]]`, from `offsets[w]` to `offsets[w + 1]`.

    Only subwords that some word uses have a row. Subwords that occur in exactly the same words,
    such as `<quiz`, `quizz` and `uizze`, would get the same updates for ever, so they share one
    row, which then weighs as much as all of them. That leaves under half as many rows.
    """

    offsets: np.ndarray  # int64
    rows: np.ndarray  # int32
    weights: np.ndarray  # float32
    #: By word, the part of its vector's change that each of its rows gets. That is all of it for a
    #: mean, as in fastText, and 1/n for a sum of n, so either way the vector moves by that change.
    gains: np.ndarray  # float32
    #: By word, its weight in CBOW's mean over a window. fastText's mean is over all the subwords.
    shares: np.ndarray  # float32
    #: The subword ids in use, rising, and the row of each.
    row_ids: np.ndarray  # int64
    row_index: np.ndarray  # int32
    num_rows: int


def build_table(subwords: Ragged, combine: str, origins: np.ndarray | None = None) -> SubwordTable:
    """`subwords` has each word's subword ids.

    `origins` has a number for each of `subwords.values`, the same wherever the id is. Ids whose
    numbers differ never share a row: in further training they may start with different values.

    >>> table = build_table(Ragged.from_lists([[4, 5, 6], [6, 9]]), "sum")
    >>> table.row_ids.tolist(), table.row_index.tolist()
    ([4, 5, 6, 9], [0, 0, 1, 2])
    >>> table.rows.tolist(), table.weights.tolist()
    ([0, 1, 1, 2], [2.0, 1.0, 1.0, 1.0])
    """
    lengths = subwords.lengths
    owners = np.repeat(np.arange(len(subwords), dtype=np.int32), lengths)
    ids, entries = _sorted_pairs(subwords.values, np.arange(len(owners), dtype=np.int32))
    owners = owners[entries]
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    uses = np.diff(starts, append=len(ids))

    # A sum of random numbers, one for each word, is a 64-bit hash of the words that use an id.
    numbers = random_bits(derive_key("words"), np.arange(len(subwords)))
    hashes = np.add.reduceat(numbers[owners], starts)
    if origins is not None:
        hashes += random_bits(derive_key("origins"), origins[entries[starts]].astype(np.int64))
    _, leaders, groups, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    # Rows go in the order of their commonest word, so that a word's rows lie on few pages.
    order = np.lexsort((leaders, owners[starts[leaders]]))
    row_index = np.argsort(order).astype(np.int32)[groups]

    is_leader = np.zeros(len(starts), bool)
    is_leader[leaders] = True
    owners, rows = _sorted_pairs(
        owners[np.repeat(is_leader, uses)], np.repeat(row_index[is_leader], uses[is_leader])
    )
    weights = sizes[order].astype(np.float32)[rows]
    counts, ones = np.maximum(lengths, 1).astype(np.float32), np.ones(len(lengths), np.float32)
    is_mean = combine == "mean"
    return SubwordTable(
        offsets=np.searchsorted(owners, np.arange(len(subwords) + 1, dtype=np.int32)).astype("i8"),
        rows=rows,
        weights=weights / counts[owners] if is_mean else weights,
        gains=ones if is_mean else 1 / counts,
        shares=counts if is_mean else ones,
        row_ids=ids[starts].astype(np.int64),
        row_index=row_index,
        num_rows=len(leaders),
    )


def _sorted_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two int32 arrays, sorted as pairs. As one int64 each, that is far faster than lexsort."""
    pairs = first.astype(np.int64)
    pairs <<= 32
    pairs |= second
    pairs.sort()
    second = (pairs & _LOW_HALF).astype(np.int32)
    pairs >>= 32
    return pairs.astype(np.int32), second
