"""From scores to probabilities, fitted on texts that the scoring model never saw."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

#: Few texts leave the slope near this, which suits most sets.
USUAL_SLOPE = 3.0
_SLOPES = np.log([0.05, 25.0])
#: People act on the best label, so its probability counts for this many of the others.
_BEST_COUNTS = 5
_GOLDEN = (3 - 5**0.5) / 2
_BENDS = (0.0, 2.0, 8.0, 32.0)
_NOISES = np.linspace(0, 0.95, 20) ** 2
_BINS = 10


@dataclass(frozen=True)
class Link:
    """The softmax of `slope * sums + intercept` if labels are `exclusive`, or else the sigmoid."""

    slope: float
    intercept: float
    exclusive: bool
    #: Above 0, large sums are first drawn in. Among many labels, most sums lie close to zero.
    bend: float = 0.0
    #: The share of a softmax that is spread evenly, since some labels are wrong for any text.
    noise: float = 0.0

    def probabilities(self, sums: np.ndarray) -> np.ndarray:
        scores = self.slope * _bent(sums, self.bend) + self.intercept
        if not self.exclusive:
            return _sigmoid(scores)
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        return _with_noise(powers / powers.sum(axis=1, keepdims=True), self.noise, sums.shape[1])


def fit_link(sums: np.ndarray, truth: np.ndarray, usual: Link) -> Link:
    """The likeliest link near `usual`. Its slope is positive, so the labels keep their order."""
    return (_fit_softmax if usual.exclusive else _fit_sigmoid)(sums, truth, usual)


class Reliability:
    """Expected calibration error: the mean gap between probability and share right, in ten bins.

    >>> tally = Reliability()
    >>> tally.add(np.array([0.75, 0.75]), np.array([True, False]))
    >>> tally.error
    0.25
    """

    def __init__(self) -> None:
        self._gaps, self._count = np.zeros(_BINS), 0

    def add(self, probabilities: np.ndarray, are_right: np.ndarray) -> None:
        bins = np.minimum(probabilities * _BINS, _BINS - 1).astype(np.int64)
        self._gaps += np.bincount(bins, probabilities - are_right, _BINS)
        self._count += len(bins)

    @property
    def error(self) -> float | None:
        return float(np.abs(self._gaps).sum() / self._count) if self._count else None


def _fit_softmax(sums: np.ndarray, truth: np.ndarray, usual: Link) -> Link:
    """For each bend, a golden-section search over the slope's logarithm, with every noise."""
    is_right, fits = truth[np.arange(len(sums)), sums.argmax(axis=1)], []
    noisy = partial(_with_noise, noise=_NOISES[:, None], labels=sums.shape[1])

    def loss(gaps: np.ndarray, at: float) -> tuple[float, float]:
        slope = np.float32(np.exp(at))
        totals = np.exp(slope * gaps).sum(axis=1, dtype=np.float64)
        best, true = noisy(1 / totals), noisy(np.exp(slope * gaps[truth]) / totals)
        fit = np.log(np.where(is_right, best, 1 - best) + 1e-9) + np.log(true + 1e-9) / _BEST_COUNTS
        losses = (at - np.log(usual.slope)) ** 2 + _NOISES**0.5 - fit.sum(axis=1)
        return losses.min(), float(_NOISES[losses.argmin()])

    for bend in _BENDS:
        scale = _bent(np.ones(1, np.float32), bend)[0]
        scores = _bent(sums, bend) / scale
        loss_at = cache(partial(loss, scores - scores.max(axis=1, keepdims=True)))
        near, far = _SLOPES
        best = near + _GOLDEN * (far - near)
        for _ in range(10):
            other = best + _GOLDEN * (far - best)
            if loss_at(other) < loss_at(best):
                near, best = best, other
            else:
                near, far = other, near
        least, noise = loss_at(best)
        fits.append((least, Link(float(np.exp(best) / scale), 0.0, True, bend, noise)))
    return min(fits, key=lambda fit: fit[0])[1]


def _fit_sigmoid(sums: np.ndarray, truth: np.ndarray, usual: Link) -> Link:
    """For each bend, Newton's method in short steps, on counts of the sums to two decimals."""
    bins = np.rint(sums.clip(-10, 10) * 100).astype(np.int32).ravel() + 1000
    weights = np.ones(sums.shape)
    weights[np.arange(len(sums)), sums.argmax(axis=1)] = _BEST_COUNTS
    counts, right = (np.bincount(bins, each.ravel(), 2001) for each in (weights, weights * truth))
    seen, fits = np.flatnonzero(counts), []
    counts, right = counts[seen], right[seen]
    for bend in _BENDS:
        # At a sum of 1, every bend starts from the same score.
        scale = _bent(np.ones(1), bend)[0]
        inputs = np.stack([_bent(seen / 100 - 10, bend) / scale, np.ones(len(seen))])
        line = start = np.array([usual.slope, usual.intercept])
        for _ in range(40):
            chances = _sigmoid(line @ inputs)
            gradient = inputs @ (counts * chances - right) + (line - start) / 4
            curvature = inputs * (counts * chances * (1 - chances)) @ inputs.T + np.eye(2) / 4
            step = np.linalg.solve(curvature, gradient)
            line = line - step / max(1, 2 * np.abs(step).max())
        loss = counts @ np.logaddexp(0, line @ inputs) - right @ (line @ inputs)
        slope = line[0].clip(*np.exp(_SLOPES)) / scale
        fits.append((loss, Link(float(slope), float(line[1]), False, bend)))
    return min(fits, key=lambda fit: fit[0])[1]


def _bent(sums: np.ndarray, bend: float) -> np.ndarray:
    return np.arcsinh(bend * sums) / bend if bend else sums


def _with_noise(probabilities: np.ndarray, noise: float | np.ndarray, labels: int) -> np.ndarray:
    return (1 - noise) * probabilities + noise / labels


def _sigmoid(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(scores / 2)
