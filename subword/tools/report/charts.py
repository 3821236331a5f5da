"""Small plots as inline SVG, so that a page needs no script and no plotting library."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

WIDTH, HEIGHT = 340, 150
LEFT, RIGHT, TOP, BOTTOM = 40, 326, 14, 128
#: Words of this many tokens or more share the last bar.
LAST_BAR = 7
MAX_BINS = 30


def word_lengths(words: Counter[int]) -> str:
    """The share of words that take each number of tokens."""
    bars: Counter[int] = Counter()
    for length, count in words.items():
        bars[min(length, LAST_BAR)] += count
    shares = [bars[length] / words.total() for length in range(1, LAST_BAR + 1)]
    names = [*map(str, range(1, LAST_BAR)), f"{LAST_BAR}+"]
    ticks = [((place + 0.5) / LAST_BAR, name) for place, name in enumerate(names)]
    return _bars(shares, ticks, "Share of words by their number of tokens")


def line_lengths(lines: Counter[int], percentiles: Mapping[int, int]) -> str:
    """A histogram up to just past the 99th percentile, which is marked with the median."""
    width = _round_up((percentiles[99] + 1) * 1.1 / MAX_BINS, least=1)
    count = math.ceil((percentiles[99] + 1) * 1.1 / width)
    shares, total = [0.0] * count, lines.total()
    for length, number in lines.items():
        if length < count * width:
            shares[int(length // width)] += number / total
    end = count * width
    step = int(_round_up(end / 5, least=1))
    ticks = [(value / end, _short(value)) for value in range(0, int(end) + 1, step)]
    marks = ""
    for share, rise in ((50, 0), (99, 11)):
        x = _x((percentiles[share] + 0.5) / end)
        marks += f'<path class="mark" d="M{x:.1f} {TOP + rise}V{BOTTOM}"/>'
        label = f"{share}%: {percentiles[share]:,}"
        marks += _label(x + (-4 if x > WIDTH / 2 else 4), TOP + rise + 3, label, x > WIDTH / 2)
    return _bars(shares, ticks, "Share of lines by their length in tokens", marks)


def token_uses(uses: np.ndarray) -> str:
    """Each token's count against its rank, on logarithmic axes."""
    across, up = (max(1, math.ceil(math.log10(top))) for top in (len(uses), uses[0]))
    ranks = np.unique(np.geomspace(1, len(uses), 120).round().astype(int))
    points = "L".join(
        f"{_x(math.log10(rank) / across):.1f} {_y(math.log10(uses[rank - 1]) / up):.1f}"
        for rank in ranks.tolist()
    )
    last = _x(math.log10(len(uses)) / across)
    curve = f'<path class="area" d="M{points}L{last:.1f} {BOTTOM}H{LEFT}Z"/>'
    curve += f'<path class="line" d="M{points}"/>'
    return _svg(
        curve,
        [(power / across, _short(10**power)) for power in range(across + 1)],
        [(power / up, _short(10**power)) for power in range(0, up + 1, 1 + up // 5)],
        "Each token's count, by its rank",
    )


def _bars(shares: list[float], ticks: list[tuple[float, str]], title: str, marks: str = "") -> str:
    step = _round_up(max(shares) / 4, least=0.01)
    steps = max(1, math.ceil(max(shares) / step))
    width = (RIGHT - LEFT) / len(shares)
    bars = "".join(
        f'<rect class="bar" x="{LEFT + (place + 0.1) * width:.1f}" width="{0.8 * width:.1f}" '
        f'y="{(y := _y(share / (step * steps))):.1f}" height="{BOTTOM - y:.1f}" rx="1.5">'
        f"<title>{share:.1%}</title></rect>"
        for place, share in enumerate(shares)
    )
    levels = [(level / steps, f"{level * step:.0%}") for level in range(steps + 1)]
    return _svg(bars + marks, ticks, levels, title)


def _svg(
    body: str, across: Iterable[tuple[float, str]], up: Iterable[tuple[float, str]], title: str
) -> str:
    """A tick is its place along the axis, from 0 to 1, and its label."""
    axes = "".join(
        f'<path class="grid" d="M{LEFT} {_y(place):.1f}H{RIGHT}"/>'
        + _label(LEFT - 6, _y(place) + 3.5, name, True)
        for place, name in up
    )
    axes += "".join(
        f'<text x="{_x(place):.1f}" y="{BOTTOM + 15}" text-anchor="middle">{name}</text>'
        for place, name in across
    )
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">{axes}{body}</svg>'


def _label(x: float, y: float, text: str, ends_there: bool) -> str:
    anchor = "end" if ends_there else "start"
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _x(share: float) -> float:
    return LEFT + share * (RIGHT - LEFT)


def _y(share: float) -> float:
    return BOTTOM - share * (BOTTOM - TOP)


def _round_up(value: float, *, least: float) -> float:
    """The next of 1, 2, 5, 10, 20, ... times `least`."""
    steps = (least * step * 10**power for power in range(20) for step in (1, 2, 5))
    return next(step for step in steps if step >= value)


def _short(number: int) -> str:
    for size, letter in ((10**9, "G"), (10**6, "M"), (1000, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return str(number)
