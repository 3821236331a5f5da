"""Draw the README's chart from the figures of a run: `python -m benchmarks.chart`."""

import argparse
import json
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.corpora import CACHE, ROOT
from benchmarks.report import Record, lead_rows

AHEAD, BEHIND = "#2a6f97", "#c8553d"
#: These compare one of our calls with another.
NOT_RACES = ("workshop", "gpu")


def draw(results: Record, path: Path, patterns: list[str]) -> None:
    """A bar for each job, from the fastest peer's speed to ours, on a logarithmic scale."""
    import matplotlib
    from matplotlib.figure import Figure

    titles, speeds, notes = [], [], []
    for record in results["jobs"]:
        ours, peer = lead_rows(record)
        if record.get("suite") in NOT_RACES or not (ours and peer):
            continue
        if any(fnmatchcase(record["name"], pattern) for pattern in patterns):
            titles.append(record["title"].replace("`", ""))
            speeds.append(ours["speed"])
            notes.append(f"{ours['speed']:.{1 if ours['speed'] >= 1 else 2}f}x {peer['name']}")
    if not speeds:
        raise SystemExit("no job there has times for both subword and a peer")

    figure = Figure(figsize=(9, 1.1 + 0.28 * len(speeds)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(min(1, *speeds) / 1.2, max(1, *speeds) * 30))
    colours = [AHEAD if speed >= 1 else BEHIND for speed in speeds]
    axes.barh(titles, [speed - 1 for speed in speeds], left=1, height=0.65, color=colours)
    for row, (speed, note) in enumerate(zip(speeds, notes, strict=True)):
        axes.text(max(speed, 1) * 1.06, row, note, va="center", fontsize=9)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_ylim(len(speeds) - 0.4, -0.6)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.set_title("Speed of subword, relative to the fastest peer at each job", loc="left")
    axes.set_xlabel(results["machine"], fontsize=8)
    # The same figures then give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "subword"}):
        figure.savefig(path, dpi=120, metadata={"Date": None} if path.suffix == ".svg" else None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=CACHE / "results.json")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "docs" / "performance.svg")
    parser.add_argument("--only", action="append", metavar="JOB", help="a name or a pattern")
    options = parser.parse_args()
    draw(json.loads(options.results.read_text()), options.output, options.only or ["*"])
