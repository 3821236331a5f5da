"""Small corpora for the skip-gram tests, and ways to look inside batches."""

import math
import random
from collections import Counter

import numpy as np

from subword.corpus.reader import Corpus
from subword.skipgram import SkipGramData


def zipf_lines(lines=300, words=60, seed=0):
    """Sentences of 1 to 14 words, in which the nth commonest word has a share near 1/n."""
    rng = random.Random(seed)
    names = [f"w{'x' * (rank % 5)}{rank}" for rank in range(words)]
    weights = [1 / (rank + 1) for rank in range(words)]
    return [
        " ".join(names[int(i)] for i in _draws(rng, weights, 1 + int(rng.random() * 14)))
        for _ in range(lines)
    ]


def _draws(rng, weights, count):
    # From random() alone, the one method whose stream Python promises to keep.
    totals = np.cumsum(weights)
    return np.searchsorted(totals, [rng.random() * totals[-1] for _ in range(count)])


def numbered_lines(lengths):
    """Each word occurs once, so its id is its place in the corpus, counted from 1."""
    ends = np.cumsum(lengths).tolist()
    return [
        " ".join(f"w{i}" for i in range(end - length, end))
        for end, length in zip(ends, lengths, strict=True)
    ]


def data_of(lines, **settings):
    return SkipGramData(Corpus.from_texts(lines), **{"min_count": 1, "subsample": None, **settings})


def as_lists(batch):
    return [part.tolist() for part in (*batch, batch.subword_ids, batch.subword_offsets)]


def examples_of(batches):
    """(centre, contexts, noise) for each row."""
    triples = []
    for batch in batches:
        for (center,), row, mask, label in zip(*(part.tolist() for part in batch), strict=True):
            triples.append((center, row[: sum(label)], row[sum(label) : sum(mask)]))
    return triples


def assert_drawn_from(draws, weights):
    """A chi-squared test, which a true sample fails less than once in ten thousand times."""
    seen = Counter(draws)
    assert set(seen) <= {value for value, weight in weights.items() if weight > 0}
    scale = seen.total() / sum(weights.values())
    expected = {value: weight * scale for value, weight in weights.items() if weight > 0}
    assert min(expected.values()) > 5, "too few draws to tell"
    _assert_fits(sum((seen[v] - e) ** 2 / e for v, e in expected.items()), len(expected) - 1)


def assert_alike(first, second):
    """The two-sample form of that test. Rare values are left out."""
    a, b = Counter(first), Counter(second)
    ratio = math.sqrt(b.total() / a.total())
    common = [value for value in a | b if a[value] + b[value] >= 20]
    assert len(common) > 1, "too few draws to tell"
    _assert_fits(
        sum((a[v] * ratio - b[v] / ratio) ** 2 / (a[v] + b[v]) for v in common), len(common) - 1
    )


def _assert_fits(statistic, freedom):
    # Wilson and Hilferty: the cube root of a chi-squared value is close to normal.
    variance = 2 / (9 * freedom)
    assert ((statistic / freedom) ** (1 / 3) - (1 - variance)) / math.sqrt(variance) < 4
