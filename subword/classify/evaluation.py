"""How well a classifier labels texts whose labels are known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from subword._util.files import StrPath
from subword._util.plots import new_figure, save_figure
from subword.classify.calibration import Reliability
from subword.classify.examples import Examples
from subword.classify.model import Label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEXTS_AT_ONCE = 4096
_DRAWN_LABELS = 20


@dataclass(frozen=True)
class LabelScore:
    """A ratio of nothing is None."""

    precision: float | None
    recall: float | None
    f1: float | None
    #: How many texts have the label, and how many were given it.
    examples: int
    predicted: int


@dataclass(frozen=True)
class Evaluation:
    """Precision is the share of the labels given that are right, and recall the share of the true
    ones that were given, from 0 to 1.
    """

    examples: int
    precision: float
    recall: float
    #: The mean gap between the best label's probability and how often it is right.
    calibration_error: float | None
    #: The true labels that the classifier does not have.
    unseen_labels: list[str]
    #: Commonest first.
    by_label: dict[Label, LabelScore] = field(repr=False)
    #: For each true label, how often each label came first. A text with several true labels counts
    #: for the one that came first, or if none did, for each.
    confusion: dict[Label, dict[Label, int]] = field(repr=False)

    def plot(self, path: StrPath | None = None) -> Figure:
        """The confusion matrix of the 20 commonest labels; saved too, as PNG, SVG or PDF."""
        shown = list(self.by_label)[:_DRAWN_LABELS]
        places = {label: place for place, label in enumerate(shown)}
        names = [str(label)[:24] for label in shown] + ["(others)"] * (
            len(self.by_label) > len(shown)
        )
        counts = np.zeros((len(names), len(names)), np.int64)
        for true, row in self.confusion.items():
            for given, count in row.items():
                counts[places.get(true, -1), places.get(given, -1)] += count
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        figure = new_figure()
        side = 3.5 + 0.35 * len(names)
        figure.set_size_inches(side, side)
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        # Or a label between two dollar signs would be read as a formula.
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.set(xlabel="predicted label", ylabel="true label")
        for row_at, column in np.argwhere(counts):
            colour = "white" if shares[row_at, column] > 0.5 else "black"
            text = f"{counts[row_at, column]:,}"
            axes.text(column, row_at, text, ha="center", va="center", color=colour, size=8)
        if path is not None:
            save_figure(figure, path)
        return figure


def evaluate(
    predict: Callable[[list[str]], list[list[tuple[Label, float]]]],
    labels: Sequence[Label],
    examples: Examples,
) -> Evaluation:
    own = {str(label): label for label in labels}
    true, given, right = Counter[Label](), Counter[Label](), Counter[Label]()
    pairs, tally, count = Counter[tuple[Label, Label]](), Reliability(), 0
    stream = examples.read()
    while batch := list(islice(stream, _TEXTS_AT_ONCE)):
        count += len(batch)
        firsts = []
        for (_, names), found in zip(batch, predict([text for text, _ in batch]), strict=True):
            wanted = [own.get(name, name) for name in names]
            true.update(wanted)
            for label, _ in found:
                given[label] += 1
                right[label] += label in wanted
            for best, probability in found[:1]:
                firsts.append((probability, best in wanted))
                pairs.update((each, best) for each in ([best] if best in wanted else wanted))
        tally.add(*np.array(firsts).reshape(-1, 2).T)
    by_label = {
        label: LabelScore(
            _ratio(right[label], given[label]),
            _ratio(right[label], true[label]),
            _ratio(2 * right[label], given[label] + true[label]),
            true[label],
            given[label],
        )
        for label in sorted(dict.fromkeys([*labels, *true]), key=lambda label: -true[label])
    }
    confusion: dict[Label, dict[Label, int]] = {label: {} for label in by_label if true[label]}
    for (label, best), times in pairs.most_common():
        confusion[label][best] = times
    return Evaluation(
        count,
        _ratio(right.total(), given.total()) or 0.0,
        _ratio(right.total(), true.total()) or 0.0,
        tally.error,
        [str(label) for label in by_label if str(label) not in own],
        by_label,
        confusion,
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
