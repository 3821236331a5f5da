"""The matplotlib figures of the reports: one size, and three kinds of file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from subword._util.extras import require
from subword._util.files import StrPath, atomic_file
from subword.errors import SettingError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")


def new_figure() -> Figure:
    figures = require("matplotlib.figure", extra="plot", purpose="a plot")
    return figures.Figure(figsize=(7, 3.8), layout="constrained")


def save_figure(figure: Figure, path: StrPath) -> None:
    image_format = _format_of(path)
    with atomic_file(path) as file:
        figure.savefig(file, format=image_format, dpi=150)


def check_plot(path: StrPath) -> None:
    """For a command to fail before its work starts."""
    _format_of(path)
    require("matplotlib", extra="plot", purpose="--plot")


def _format_of(path: StrPath) -> str:
    suffix = os.path.splitext(path)[1][1:].lower()
    if suffix not in _FORMATS:
        raise SettingError(f"can't draw {os.fspath(path)}; end its name in .png, .svg or .pdf")
    return suffix
