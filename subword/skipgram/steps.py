"""The textbook's steps one at a time, on Python lists, under its names and with its arguments.

Without a `seed`, each call takes one from the `random` module, so `random.seed` repeats a run.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from subword._kernels.skipgram import batches as kernel
from subword._util.checks import check_float, check_int, check_seed
from subword._util.display import glimpse
from subword.errors import SettingError, UnknownIdError
from subword.ragged import Ragged
from subword.skipgram.batches import word_ids
from subword.skipgram.randomness import derive_key, random_bits
from subword.skipgram.sampling import (
    NoiseTable,
    keep_probabilities,
    no_noise_left,
    warn_if_few_are_kept,
)
from subword.vocab import Vocab

T = TypeVar("T")
MAX_CACHE = 100_000_000


def subsample(
    sentences: Iterable[Sequence[str]],
    vocab: Vocab,
    *,
    threshold: float | None = 1e-4,
    seed: int | None = None,
) -> tuple[list[list[str]], Counter[str]]:
    """Drop unknown words, then most occurrences of common ones.

    Returns the sentences, and a count of the known words from before the second step.

    >>> vocab = Vocab(["<unk>", "fig"], unk_token="<unk>")
    >>> subsample([["fig", "kiwi", "fig"]], vocab, threshold=1.0)
    ([['fig', 'fig']], Counter({'fig': 2}))
    """
    known = {word for word in vocab if vocab[word] != vocab.unk}
    lines = [[word for word in line if word in known] for line in _rows("sentences", sentences)]
    counter = Counter(chain.from_iterable(lines))
    counts = np.array(list(counter.values()), np.int64)
    keep = keep_probabilities(counts, threshold)
    warn_if_few_are_kept(counts, keep, "threshold")
    chance = dict(zip(counter, keep.tolist(), strict=True))
    toss = random.Random(_key(seed, "keep")).random
    return [[word for word in line if toss() < chance[word]] for line in lines], counter


def get_centers_and_contexts(
    corpus: Iterable[Sequence[T]], max_window_size: int, *, seed: int | None = None
) -> tuple[list[T], list[list[T]]]:
    """Every word of a sentence of two or more, and the words within a random radius of it.

    >>> get_centers_and_contexts([[4, 5, 6], [7]], 1)
    ([4, 5, 6], [[5], [4, 6], [5]])
    """
    window = check_int("max_window_size", max_window_size, minimum=1)
    toss = random.Random(_key(seed, "radii")).random
    centers: list[T] = []
    contexts = []
    for line in _rows("corpus", corpus):
        if len(line) > 1:
            centers += line
            for i in range(len(line)):
                radius = 1 + int(toss() * window)
                contexts.append(line[max(0, i - radius) : i] + line[i + 1 : i + 1 + radius])
    return centers, contexts


class RandomGenerator:
    """Draws from 1 to n, in proportion to n weights. It makes `k` draws at a time, and keeps them.

    >>> generator = RandomGenerator([2, 3, 4], seed=0)
    >>> [generator.draw() for _ in range(10)]
    [3, 3, 2, 2, 2, 2, 3, 2, 2, 3]
    """

    def __init__(
        self, sampling_weights: Iterable[float], *, k: int = 10_000, seed: int | None = None
    ) -> None:
        self.sampling_weights = [check_float("a weight", weight) for weight in sampling_weights]
        if not 0 < sum(self.sampling_weights) < math.inf:
            raise SettingError("the weights must have a finite sum above 0; give one for each word")
        self.k = check_int("k", k, minimum=1, maximum=MAX_CACHE)
        self.candidates: list[int] = []
        self._used = 0
        self._random = None if seed is None else random.Random(check_seed(seed))

    def draw(self) -> int:
        if self._used == len(self.candidates):
            choices = random.choices if self._random is None else self._random.choices
            numbers = range(1, len(self.sampling_weights) + 1)
            self.candidates, self._used = choices(numbers, self.sampling_weights, k=self.k), 0
        self._used += 1
        return self.candidates[self._used - 1]

    def __repr__(self) -> str:
        weights = glimpse(self.sampling_weights, show="{:g}".format)
        return f"RandomGenerator({weights}, k={self.k})"


def get_negatives(
    all_contexts: Iterable[Sequence[int]],
    vocab: Vocab,
    counter: Mapping[str, int],
    K: int,
    *,
    exponent: float = 0.75,
    seed: int | None = None,
) -> list[list[int]]:
    """For each centre, `K` noise ids per context: never a special token or one of its contexts.

    A word is drawn in proportion to `counter[word] ** exponent`.

    >>> vocab = Vocab(["<unk>", "fig", "yam"], unk_token="<unk>")
    >>> get_negatives([[1], [2, 2]], vocab, {"fig": 3, "yam": 8}, 2)
    [[2, 2], [1, 1, 1, 1]]
    """
    negatives = check_int("K", K)
    rows = _rows("all_contexts", all_contexts)
    contexts = Ragged.from_lengths(word_ids(list(chain(*rows))), list(map(len, rows)))
    counts = np.zeros(len(vocab.counts))
    for word, count in counter.items():
        if word in vocab and word not in vocab.special_tokens:
            counts[vocab[word]] = count
    strangers = contexts.values[(contexts.values < 0) | (contexts.values >= len(counts))]
    if len(strangers):
        raise UnknownIdError(
            f"no word has the id {strangers[0]}; this vocabulary's ids end at {len(counts) - 1}"
        )
    table = NoiseTable.from_counts(counts, exponent)
    noise = np.empty(len(contexts.values) * negatives, np.int64)
    if not kernel.draw_noise(
        contexts.values,
        contexts.offsets,
        random_bits(_key(seed, "noise"), np.arange(len(rows), dtype=np.int64)),
        negatives,
        table.columns,
        table.bounds,
        np.empty(contexts.lengths.max(initial=1), np.int64),
        noise,
    ):
        raise no_noise_left()
    return Ragged(noise, contexts.offsets * negatives).tolist()


def _key(seed: int | None, step: str) -> int:
    return derive_key(random.getrandbits(64) if seed is None else check_seed(seed), step)


def _rows(name: str, rows: Iterable[Sequence[T]]) -> list[list[T]]:
    lists = []
    for row in rows:
        if isinstance(row, str | bytes) or not isinstance(row, Iterable):
            raise TypeError(f"{name} must be a list of lists, not of {type(row).__name__}")
        lists.append(list(row))
    return lists
