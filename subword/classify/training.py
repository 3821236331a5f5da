"""Training a linear classifier on words, pairs of words and character n-grams.

Each label is learned against the rest, sixteen at a time. The same is done once more without some
held-out texts, whose scores then calibrate the probabilities. These jobs share nothing that they
write, so the model is the same on any number of threads.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from subword._kernels.classify.label_learner import LABELS_AT_ONCE, LabelLearner
from subword._kernels.classify.linear_predictor import features_of
from subword._kernels.classify.predictor import KeyTable
from subword._util.checks import check_choice, check_float, check_int, check_seed
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.classify.calibration import USUAL_SLOPE, Link, Reliability, fit_link
from subword.classify.classifier import Classifier
from subword.classify.examples import Examples, label_name
from subword.classify.linear import LinearModel, normalizer, use_of, weightiest, worth_of
from subword.classify.shuffling import SAMPLE, Drawn, Pile, piled
from subword.errors import InputError, SettingError
from subword.ragged import Ragged

ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None

RATE = 0.5
#: The value of a word or a run of words, beside that of a character n-gram that is as rare.
WORD_VALUE = 3.0
#: Beyond these, the rarest features and the least important weights are left out.
MAX_FEATURES, MAX_BYTES = 1 << 22, 95_000_000
#: A weight that matters less than this is dropped, as it all but never changes a label.
_LEAST_IMPORTANCE = 0.02
#: With fewer distinct texts than the first, none is held out. The second is enough.
_FEW_TEXTS, _ENOUGH_HELD_OUT = 20, 500
#: The tables of the jobs that share one pass over a large corpus.
_TABLE_BYTES = 1 << 30
_CHARACTERS_AT_ONCE = 1 << 17


def train_classifier(
    data: Any,
    *,
    labels: Iterable[Any] | None = None,
    field: str | None = None,
    label_field: str | None = None,
    label_separator: str | None = None,
    encoding: str = "utf-8",
    class_weight: ClassWeight = None,
    epochs: int = 5,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Classifier:
    """Learn to label texts, from files or from texts with `labels`: one, or a list, for each.

    A plain file is in fastText's format. In CSV, TSV, JSON Lines or Parquet, `field` and
    `label_field` are "text" and "label" unless given, and `label_separator` parts the labels in a
    cell. `class_weight` is "balanced", or a weight for some labels; the others have 1.

    >>> clf = train_classifier(["Ripe figs!", "A fresh cod."], labels=["fruit", "fish"])
    >>> clf.predict("two figs")[0][0]
    'fruit'
    """
    epochs, seed = check_int("epochs", epochs, minimum=1), check_seed(seed)
    threads, given_weights = thread_count(threads), _checked_weights(class_weight)
    examples = Examples(data, labels, field, label_field, label_separator, encoding)
    with piled(examples.read(progress), seed) as pile:
        counts = pile.label_counts
        names = sorted(counts, key=lambda name: (-counts[name], name))
        if len(names) < 2:
            found = f"only one label, {names[0]!r}" if names else "no label"
            raise InputError(f"{examples.name} has {found}; give texts of two labels or more")
        weights = _label_weights(given_weights, names, counts)
        run = _Run(pile, names, weights, epochs, seed, threads, progress)
        model, calibration = run.train(examples.as_given(names), progress)
    settings = {
        "examples": pile.examples,
        "multi_label": not pile.is_exclusive,
        "class_weight": given_weights,
        "epochs": epochs,
        "seed": seed,
    }
    return Classifier(model, settings | calibration)


@dataclass(frozen=True, eq=False)
class Batch:
    """Texts as the learner takes them. `weights` are for the labels that a text lacks."""

    rows: np.ndarray
    offsets: np.ndarray
    scales: np.ndarray
    labels: np.ndarray
    label_offsets: np.ndarray
    weights: np.ndarray
    draws: np.ndarray


class _Job(NamedTuple):
    first_label: int
    #: The part of the sample that it leaves out; None for the model itself.
    fold: int | None


class _Run:
    def __init__(
        self,
        pile: Pile,
        names: list[str],
        weights: np.ndarray,
        epochs: int,
        seed: int,
        threads: int,
        progress: Progress,
    ) -> None:
        self.pile, self.weights = pile, weights
        self.epochs, self.seed, self.threads = epochs, seed, threads
        self.ids = {name: id for id, name in enumerate(names)}
        # Most of many labels are false, and a score that starts at the margin needs no weights.
        self.offset = -1.0 if len(names) > 2 else 0.0
        self.keys, counts = self._count_features(progress)
        self.table, self.uses = KeyTable(self.keys), use_of(counts)
        self.worth = worth_of(self.uses)
        values = np.log((1 + pile.examples) / (1 + counts)) + 1
        values[self.keys % 2 == 1] *= WORD_VALUE
        self.values = (values / np.sqrt(np.average(values**2, weights=counts))).astype(np.float32)
        self.folds = [self._batch(fold) for fold in _folds(pile, len(names))]
        loads = pile.loads(np.random.default_rng(seed))
        self.whole = self._batch(next(loads)) if pile.is_one_load else None

    def train(self, labels: list[Any], progress: Progress) -> tuple[LinearModel, dict[str, Any]]:
        folds = [None, *range(len(self.folds))]
        jobs = [_Job(first, f) for first in range(0, len(labels), LABELS_AT_ONCE) for f in folds]
        sums = [np.empty((len(fold.draws), len(labels)), np.float32) for fold in self.folds]
        parts = []
        with stage(progress, "Training", len(jobs) * self.epochs * self.pile.examples) as report:
            for job, result in zip(jobs, self._results(jobs, report), strict=True):
                if job.fold is not None:
                    sums[job.fold][:, job.first_label : job.first_label + LABELS_AT_ONCE] = result
                    continue
                parts.append(result)
                if sum(len(part[0]) for part in parts) > MAX_BYTES // 2:
                    parts = [self._weightiest(parts)]
        rows, columns, weights = self._weightiest(parts)
        order, lengths = np.argsort(rows, kind="stable"), np.bincount(rows)
        used = np.flatnonzero(lengths)
        link, calibration = self._calibrate(sums)
        halves = weights[order].clip(-6e4, 6e4).astype(np.float16)
        arrays = self.keys[used], self.uses[used], lengths[used], columns[order], halves
        return LinearModel(labels, link, *arrays), calibration

    def _count_features(self, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """The keys, commonest first so that busy rows lie together, and their numbers of texts."""
        table, done = KeyTable(), 0
        with stage(progress, "Counting features", self.pile.examples) as report:
            for load in self.pile.loads(np.random.default_rng(self.seed)):
                for keys, _, _ in self._features(load, None):
                    table.add(keys)
                report(done := done + len(load))
        keys, counts = table.to_arrays()
        order = np.argsort(keys)
        order = order[np.argsort(-counts[order], kind="stable")[:MAX_FEATURES]]
        return keys[order], counts[order]

    def _features(self, load: Sequence[Drawn], table: Any) -> Iterator[Any]:
        texts = tuple(text for _, text, _ in load)
        step = max(1, _CHARACTERS_AT_ONCE * len(texts) // (1 + sum(map(len, texts))))
        parts = [texts[start : start + step] for start in range(0, len(texts) or 1, step)]
        find = partial(features_of, normalizer=normalizer(), table=table)
        return ordered_map(find, parts, min(self.threads, len(parts)))

    def _batch(self, load: Sequence[Drawn]) -> Batch:
        found = list(self._features(load, self.table))
        rows = Ragged.concatenate([Ragged(rows, offsets) for rows, offsets, _ in found])
        counts = np.concatenate([counts for _, _, counts in found])
        labels = Ragged.from_lists([self.ids[name] for name in names] for _, _, names in load)
        owners = np.repeat(np.arange(len(load)), labels.lengths)
        totals = np.bincount(owners, self.weights[labels.values], len(load))
        weights = np.where(labels.lengths, totals / np.maximum(labels.lengths, 1), 1)
        return Batch(
            rows.values,
            rows.offsets,
            (counts**-0.5).astype(np.float32),
            labels.values,
            labels.offsets,
            weights.astype(np.float32),
            np.array([draw for draw, _, _ in load], np.int64),
        )

    def _results(self, jobs: list[_Job], report: Callable[[int], object]) -> Iterator[Any]:
        """Features that are at hand are shared by jobs that run freely. Otherwise they are found
        anew in each pass, which then serves as many jobs as there is room for.
        """
        done = 0

        def advance(visits: int) -> None:
            nonlocal done
            report(done := done + visits)

        if self.whole is None:
            size = max(2, _TABLE_BYTES // (4 * (LABELS_AT_ONCE + 2) * len(self.keys)))
            for start in range(0, len(jobs), size):
                yield from self._learn(jobs[start : start + size], self.threads, advance)
            return
        alone = partial(self._learn, threads=1, advance=lambda visits: None)
        for results in ordered_map(alone, ([job] for job in jobs), self.threads):
            advance(self.epochs * self.pile.examples)
            yield from results

    def _learn(self, jobs: list[_Job], threads: int, advance: Callable[[int], None]) -> list[Any]:
        """For each job the model's entries, or the sums of the texts that it left out."""
        random, done, visits = np.random.default_rng(self.seed), 0, self.epochs * self.pile.examples
        learners = [
            LabelLearner(self.values, first, self.weights[first:][:LABELS_AT_ONCE], self.offset)
            for first, _ in jobs
        ]
        rests = None
        for batch in self._batches(random):
            order = random.permutation(len(batch.draws))
            if rests is None or batch is not self.whole:
                rests = np.zeros((len(jobs), len(order)), np.uint8)
            rates = RATE * (1 - done / visits), RATE * (1 - (done + len(order)) / visits)
            done += len(order)
            calls = [
                partial(learner.learn, batch, self._without(job.fold, batch, order), own, *rates)
                for job, learner, own in zip(jobs, learners, rests, strict=True)
            ]
            list(ordered_map(lambda call: call(), calls, threads))
            advance(len(jobs) * len(order))
        return [
            learner.entries(_LEAST_IMPORTANCE / self.worth)
            if job.fold is None
            else learner.sums(self.folds[job.fold])
            for job, learner in zip(jobs, learners, strict=True)
        ]

    def _batches(self, random: np.random.Generator) -> Iterator[Batch]:
        for _ in range(self.epochs):
            yield from [self.whole] if self.whole else map(self._batch, self.pile.loads(random))

    def _without(self, fold: int | None, batch: Batch, order: np.ndarray) -> np.ndarray:
        """By draw, so that every copy of a held-out text is left out with it."""
        if fold is None:
            return order
        draws, held = batch.draws[order], self.folds[fold].draws
        return order[(draws < held[0]) | (draws > held[-1])]

    def _weightiest(self, parts: list[Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, columns, weights = map(np.concatenate, zip(*parts, strict=True))
        kept = weightiest(rows, np.abs(weights) * self.worth[rows], len(self.ids), MAX_BYTES, 2)
        return rows[kept], columns[kept], weights[kept]

    def _calibrate(self, fold_sums: list[np.ndarray]) -> tuple[Link, dict[str, Any]]:
        link = Link(USUAL_SLOPE, USUAL_SLOPE * self.offset, self.pile.is_exclusive)
        if not self.folds:
            return link, {"held_out": 0, "held_out_precision": None, "calibration_error": None}
        sums = np.concatenate(fold_sums)
        labels = Ragged.concatenate([Ragged(f.labels, f.label_offsets) for f in self.folds])
        texts, truth = np.arange(len(sums)), np.zeros(sums.shape, bool)
        truth[np.repeat(texts, labels.lengths), labels.values] = True
        link, best, tally = fit_link(sums, truth, link), sums.argmax(axis=1), Reliability()
        tally.add(link.probabilities(sums)[texts, best], truth[texts, best])
        return link, {
            "held_out": len(sums),
            "held_out_precision": float(truth[texts, best].mean()),
            "calibration_error": tally.error,
        }


def _folds(pile: Pile, labels: int) -> list[list[Drawn]]:
    """A tenth of the distinct texts; of a small set, as many fifths in turn as make enough."""
    sample = pile.sample
    texts = len(sample) if len(sample) < SAMPLE else SAMPLE * 2**32 // sample[-1][0]
    if texts < _FEW_TEXTS:
        return []
    if texts >= 5 * _ENOUGH_HELD_OUT:
        return [sample[: max(_ENOUGH_HELD_OUT, min(texts // 10, 500_000 // labels))]]
    size = texts // 5
    return [sample[start : start + size] for start in range(0, 5 * size, size)][
        : -(-_ENOUGH_HELD_OUT // size)
    ]


def _checked_weights(class_weight: ClassWeight) -> str | dict[str, float] | None:
    if class_weight is None or isinstance(class_weight, str):
        return check_choice("class_weight", class_weight, (None, "balanced"))
    if not isinstance(class_weight, Mapping):
        kind = type(class_weight).__name__
        raise TypeError(f'class_weight must be "balanced" or a dict of weights, not {kind}')
    return {
        str(label_name(label)): check_float(f"class_weight[{label!r}]", weight, above=True)
        for label, weight in class_weight.items()
    }


def _label_weights(
    given: str | dict[str, float] | None, names: list[str], counts: Mapping[str, int]
) -> np.ndarray:
    """Their mean over the texts is 1, so that only their ratios matter."""
    sizes = np.array([counts[name] for name in names])
    if isinstance(given, dict):
        if unknown := [name for name in given if name not in counts]:
            listed = ", ".join(map(repr, names[:10]))
            raise SettingError(
                f"class_weight= (--class-weight) has {unknown[0]!r}, which no text has; give "
                f"labels such as {listed}"
            )
        weights = np.array([given.get(name, 1.0) for name in names])
    else:
        weights = 1 / sizes if given else np.ones(len(names))
    weights /= weights.max()
    return (weights / np.average(weights, weights=sizes)).astype(np.float32)
