"""Words and their neighbours, drawn in two dimensions."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from subword._util.files import StrPath
from subword._util.plots import new_figure, save_figure
from subword.errors import InputError, warn
from subword.vectors.table import unit
from subword.vectors.vectors import Vectors

#: More labels than this can't be read.
MAX_WORDS = 300
# In points, the places that a label tries in turn until it covers no other.
_OFFSETS = [(x, y) for y in (3, -9, 13, -19, 23, -29, 33, -39) for x in (4, -4)]


def plot_neighbors(vectors: Vectors, groups: Mapping[str, Sequence[str]], path: StrPath) -> None:
    """Each word and its neighbours in one colour, along the axes on which they differ most."""
    colours = {word: number for number, word in enumerate(groups)}
    for number, found in enumerate(groups.values()):
        colours |= {word: number for word in found if word not in colours}
    if not colours:
        raise InputError("none of these words has a vector, so there is nothing to draw")
    points = _flattened(unit(vectors[list(colours)]))
    figure = new_figure()
    figure.set_size_inches(9, 7)
    axes = figure.add_subplot(xticks=[], yticks=[])
    names = [f"C{number % 10}" for number in colours.values()]
    sizes = [60 if word in groups else 14 for word in colours]
    axes.scatter(points[:, 0], points[:, 1], sizes, names)
    axes.margins(0.15)
    with warnings.catch_warnings(record=True) as missing:
        warnings.filterwarnings("always", "Glyph .* missing")
        figure.draw_without_rendering()
        taken: list[Any] = []
        for word, point, colour in zip(colours, points, names, strict=True):
            label = axes.annotate(
                word if word.isprintable() else ascii(word)[1:-1],
                point,
                xytext=_OFFSETS[0],
                textcoords="offset points",
                color=colour,
                fontsize=11 if word in groups else 9,
                fontweight="bold" if word in groups else "normal",
                parse_math=False,
                in_layout=False,
            )
            for offset in _OFFSETS:
                label.set(position=offset, ha="left" if offset[0] > 0 else "right")
                if not label.get_window_extent().count_overlaps(taken):
                    break
            taken.append(label.get_window_extent())
        save_figure(figure, path)
    if any("Glyph" in str(each.message) for each in missing):
        warn(
            "matplotlib's font lacks some of these letters, which are drawn as boxes; name a font "
            "that has them as font.family in a matplotlibrc file"
        )


def _flattened(vectors: np.ndarray) -> np.ndarray:
    """The first two principal components."""
    left, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = (left * lengths)[:, :2]
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
