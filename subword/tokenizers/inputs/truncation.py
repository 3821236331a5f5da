"""Which tokens of each text, or pair of texts, go into each row of a model's input."""

from typing import NamedTuple

import numpy as np

from subword.errors import SettingError

TRUNCATIONS = ("longest_first", "only_first", "only_second")


class Windows(NamedTuple):
    """`starts` and `lengths` have a line for the first texts, and one for any second texts."""

    #: For each row, the example that it comes from.
    examples: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


def kept_lengths(lengths: np.ndarray, room: int, strategy: str) -> np.ndarray:
    """How many tokens each text keeps, if each example has `room` for them.

    >>> kept_lengths(np.array([[9, 2], [9, 9]]), 7, "longest_first").tolist()
    [[3, 2], [4, 5]]
    """
    if room == 0 or (strategy == "longest_first" and len(lengths) == 1):
        return np.minimum(lengths, room)
    if strategy == "longest_first":
        # The shorter text gives way only down to half of the room. In a tie, that is the first.
        shorter = np.minimum(lengths.min(axis=0), room // 2)
        first_is_shorter = lengths[0] <= lengths[1]
        limits = np.where([first_is_shorter, ~first_is_shorter], shorter, room - shorter)
        return np.minimum(lengths, limits)
    excess = np.maximum(lengths.sum(axis=0) - room, 0)
    if not excess.any():
        return lengths
    target = TRUNCATIONS.index(strategy) - 1
    if target == len(lengths):
        raise SettingError("truncation='only_second' needs pairs of texts; use truncation=True")
    kept = lengths.copy()
    kept[target] -= excess
    if (emptied := np.flatnonzero((kept[target] <= 0) & (excess > 0))).size:
        raise SettingError(
            f"truncation={strategy!r} can't fit pair {emptied[0]}, whose other text fills "
            "max_length alone; raise max_length, or use truncation=True"
        )
    return kept


def first_windows(lengths: np.ndarray, kept: np.ndarray, *, from_end: bool) -> Windows:
    """A row for each example. What does not fit is dropped."""
    starts = lengths - kept if from_end else np.zeros_like(kept)
    return Windows(np.arange(lengths.shape[1]), starts, kept)


def all_windows(lengths: np.ndarray, kept: np.ndarray, stride: int, *, from_end: bool) -> Windows:
    """As many rows as it takes. Neighbouring windows of a text share `stride` tokens."""
    cut = kept < lengths
    if (narrow := cut & (kept <= stride)).any():
        example = np.flatnonzero(narrow.any(axis=0))[0]
        raise SettingError(
            f"stride={stride} must be less than the {kept[:, example][narrow[:, example]].min()} "
            f"tokens that a window of example {example} holds; lower it, or raise max_length"
        )
    steps = np.where(cut, kept - stride, 1)
    counts = 1 - (kept - lengths) // steps
    rows = counts.prod(axis=0)
    examples = np.repeat(np.arange(len(rows)), rows)
    places = np.arange(len(examples)) - (np.cumsum(rows) - rows)[examples]
    numbers = places[None] if len(lengths) == 1 else _pairings(places, counts[:, examples])
    starts, lengths = numbers * steps[:, examples], lengths[:, examples]
    sizes = np.minimum(kept[:, examples], lengths - starts)
    return Windows(examples, lengths - starts - sizes if from_end else starts, sizes)


def _pairings(places: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Every window of one text meets every window of the other, in the order of transformers:
    both first windows, the first text's later ones, and then its first with the second's later."""
    late = (counts[0] - 1) * counts[1]
    inside = (places > 0) & (places <= late)
    first, second = np.divmod(places - 1, counts[1])
    return np.where(inside, [first + 1, second], [0 * places, np.maximum(places - late, 0)])
