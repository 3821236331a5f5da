"""A job's results as a record that JSON can hold, and records as Markdown."""

import os
import platform
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.harness import THREADS, Job, Result

Record = dict[str, Any]


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return (
        f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def job_record(job: Job, results: Sequence[Result]) -> Record:
    """A row's "speed" is its rate over that of the fastest peer."""
    timed = [result for result in results if result.seconds]
    peers = [result for result in timed if result.role == "peer"]
    fastest = min(peers, key=lambda result: result.cost, default=None)
    size = job.size() if job.size else None
    return {
        "name": job.name,
        "title": job.title,
        "unit": job.unit,
        "fastest_peer": fastest and fastest.name,
        "serial_share": _serial_share([result for result in timed if result.role == "ours"]),
        "rows": [_row(result, fastest, size) for result in results],
    }


def markdown(records: Sequence[Record]) -> str:
    """A summary with a line for each job, then each job's own table."""
    headers = ["Job", "subword", "Fastest peer", "Speed", "Peak MB, ours / its", "Against others"]
    summary = _table(headers, (row for record in records if (row := _summary_row(record))))
    return "\n\n".join([summary, *map(_job_section, records)]) + "\n"


def lead_rows(record: Record) -> tuple[Record | None, Record | None]:
    """Our first row and the fastest peer's, where they were timed."""
    ours = next((row for row in record["rows"] if row["role"] == "ours"), None)
    peer = next((row for row in record["rows"] if row["name"] == record["fastest_peer"]), None)
    return ours if ours and not ours["failure"] else None, peer


def _row(result: Result, fastest: Result | None, size: float | None) -> Record:
    row = {"name": result.name, "role": result.role, "failure": result.failure}
    if not result.seconds:
        return row
    numbers = [name for name, value in result.details[0].items() if isinstance(value, int | float)]
    return {
        **row,
        "version": result.version,
        "threads": result.threads,
        "runs": result.seconds,
        "seconds": result.median,
        "rate": result.size and 1 / result.cost,
        "part": result.size if result.size != size else None,
        "caller_share": statistics.median(result.caller_shares) if result.caller_shares else None,
        "peak_mb": statistics.median(result.peak_bytes) / 1e6,
        "speed": fastest and fastest.cost / result.cost,
        "exact": result.exact,
        "details": {name: statistics.mean(run[name] for run in result.details) for name in numbers},
    }


def _serial_share(ours: list[Result]) -> float | None:
    """By Amdahl's law, from our first contender and our run on one thread."""
    alone = [result for result in ours if result.threads == 1]
    if not alone or ours[0].threads != THREADS or THREADS == 1:
        return None
    return (THREADS * ours[0].cost / alone[0].cost - 1) / (THREADS - 1)


def _summary_row(record: Record) -> list[str] | None:
    ours, peer = lead_rows(record)
    if ours is None or peer is None:
        return None

    def result(row: Record) -> str:
        rate, unit = row["rate"], f"{record['unit']}/s" if row["rate"] else "s"
        runs = [rate * row["seconds"] / each if rate else each for each in row["runs"]]
        spread = f" ({_figure(min(runs))}-{_figure(max(runs))})" if len(runs) > 1 else ""
        return f"{_figure(rate or row['seconds'])} {unit}{spread}"

    others = [
        f"{_figure(ours['speed'] / row['speed'])}x {row['name']}"
        for row in record["rows"]
        if row["role"] == "peer" and row is not peer and not row["failure"]
    ]
    return [
        record["title"],
        result(ours),
        f"{peer['name']}: {result(peer)}",
        f"**{_figure(ours['speed'])}x**",
        f"{ours['peak_mb']:,.0f} / {peer['peak_mb']:,.0f}",
        ", ".join(others),
    ]


def _job_section(record: Record) -> str:
    heading = f"### {record['title']} (`{record['name']}`)\n\n"
    if record.get("skipped"):
        return f"{heading}Not run: {record['skipped']}."
    timed = [row for row in record["rows"] if not row["failure"]]
    details = list(dict.fromkeys(name for row in timed for name in row["details"]))
    headers = ["Contender", "Median s", "Range", "Runs", f"{record['unit']}/s", "Speed", "Peak MB"]
    rows = [
        [
            _label(row, record["unit"]),
            _figure(row["seconds"]),
            f"{_figure(min(row['runs']))}-{_figure(max(row['runs']))}",
            str(len(row["runs"])),
            _figure(row["rate"]),
            _figure(row["speed"]) + "x" if row["speed"] else "",
            f"{row['peak_mb']:,.0f}",
            {True: "same", False: "differs", None: ""}[row["exact"]],
            *(_figure(row["details"].get(name)) for name in details),
        ]
        for row in timed
    ]
    notes = [f"{row['name']} failed: {row['failure']}." for row in record["rows"] if row["failure"]]
    if record["serial_share"] is not None:
        notes.append(
            f"Serial share, from one thread against {THREADS}: {record['serial_share']:.0%}."
        )
        if (share := record["rows"][0]["caller_share"]) is not None:
            notes.append(f"Processor time on the calling thread: {share:.0%}.")
    table = _table([*headers, "Output", *details], rows)
    return heading + "\n\n".join(filter(None, [table, *notes]))


def _label(row: Record, unit: str) -> str:
    name, version = str(row["name"]), row["version"]
    if version and row["role"] != "ours":
        # A name may end in the start of the version, to tell two releases apart.
        name = f"{re.sub(r' [0-9.]+$', '', name)} {version}"
    part = f" (on {_figure(row['part'])} {unit})" if row["part"] else ""
    return {"ours": f"**{name}**", "limit": f"*{name}*"}.get(row["role"], name) + part


def _table(headers: list[str], rows: Iterable[list[str]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in zip(headers, *rows, strict=True) if any(column[1:])]
    lines = ["| " + " | ".join(cells) + " |" for cells in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]]) if lines else ""


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
