"""Runs a job's contenders in turn, round after round, each time in a fresh process.

Taking turns spreads the machine's moods evenly over the contenders.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from benchmarks.corpora import ROOT, Unavailable
from benchmarks.environments import Environment, last_line
from benchmarks.worker import Clock, Details

__all__ = [
    "MANY_THREADS",
    "THREADS",
    "Clock",
    "Contender",
    "Details",
    "Environment",
    "Job",
    "Result",
    "labelled",
    "run_job",
]

THREADS = int(os.environ.get("SUBWORD_BENCHMARK_THREADS", 2))
#: More than the cores, which should cost little more time or memory.
MANY_THREADS = 16 * THREADS
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "RAYON_NUM_THREADS",
)
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Contender:
    """`function(clock, **arguments)`, a module's own function, times its work with `with clock:`.

    It may return a dict. "digest" is compared with the job's `expected`; numbers, such as scores,
    are reported as their means.
    """

    name: str
    function: Callable[..., Details | None]
    #: Values that JSON can hold, and paths, which arrive as strings.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    #: Ratios are to the fastest "peer". A "limit" is shown for scale.
    role: Literal["ours", "peer", "limit"] = "peer"
    #: None for the environment that runs the benchmark.
    environment: Environment | None = None
    #: The distribution whose version is reported.
    package: str | None = None
    #: For one that is slow.
    max_runs: int | None = None
    #: If it is given only a part of the job's input, that part's size. Rates are then compared.
    size: float | None = None
    #: The cores that it may use; None for all.
    threads: int | None = THREADS


@dataclass(frozen=True)
class Job:
    """`contenders` is called only if the job is run, so it can unpack and train what they need."""

    name: str
    title: str
    contenders: Callable[[], Sequence[Contender]]
    #: How much work it is, in `unit`s, for a rate.
    size: Callable[[], float] | None = None
    unit: str = "MB"
    #: The reference's digest. Our run must give it, or the job fails.
    expected: Callable[[], str] | None = None
    #: For one so short that a few runs would show only noise.
    min_runs: int = 1


@dataclass
class Result:
    """One contender's runs."""

    name: str
    role: str
    threads: int | None
    size: float | None
    version: str | None = None
    seconds: list[float] = field(default_factory=list)
    #: Of the processor time, the part spent by the thread that made the call.
    caller_shares: list[float] = field(default_factory=list)
    peak_bytes: list[int] = field(default_factory=list)
    details: list[Details] = field(default_factory=list)
    #: Whether every run gave the reference's output; None if that was not checked.
    exact: bool | None = None
    failure: str | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def cost(self) -> float:
        """Seconds for a unit of work."""
        return self.median / (self.size or 1.0)


def labelled(name: str, threads: int) -> str:
    """A contender's name, with its threads unless they are the usual number."""
    if threads == THREADS:
        return name
    return f"{name}, one thread" if threads == 1 else f"{name}, {threads} threads"


def run_job(job: Job, runs: int, *, peers: bool = True) -> list[Result]:
    """A contender that fails is reported with its reason and without times, and the rest go on."""
    contenders = [each for each in job.contenders() if peers or each.role == "ours"]
    size = job.size() if job.size else None
    expected = job.expected() if job.expected else None
    results = [Result(each.name, each.role, each.threads, each.size or size) for each in contenders]
    runs = max(runs, job.min_runs)
    for turn in range(runs):
        for contender, result in zip(contenders, results, strict=True):
            if result.failure or turn >= (contender.max_runs or runs):
                continue
            try:
                _record(result, run_once(contender), None if contender.size else expected)
                outcome = f"{result.seconds[-1]:.3f} s"
            except Unavailable as error:
                outcome = result.failure = str(error)
                result.seconds.clear()
            print(f"{job.name}, {contender.name}: {outcome}", file=sys.stderr)
    return results


def run_once(contender: Contender) -> dict[str, Any]:
    """Its "seconds", "caller_share", "peak_bytes", "version" and "details"."""
    python = contender.environment.python() if contender.environment else Path(sys.executable)
    request = {
        "module": contender.function.__module__,
        "function": contender.function.__name__,
        "arguments": dict(contender.arguments),
        "package": contender.package,
    }
    variables = dict(os.environ, PYTHONPATH=str(ROOT))
    pin = None
    if contender.threads is not None:
        variables.update(dict.fromkeys(THREAD_VARIABLES, str(contender.threads)))
        if hasattr(os, "sched_setaffinity"):
            # For tools that count the cores themselves.
            cores = sorted(os.sched_getaffinity(0))[: contender.threads]
            pin = partial(os.sched_setaffinity, 0, cores)
    # The working folder is empty, and goes with whatever the contender wrote there.
    with tempfile.TemporaryDirectory(prefix="subword-benchmark-") as folder:
        asked, answered = Path(folder, ".request.json"), Path(folder, ".result.json")
        asked.write_text(json.dumps(request, default=os.fspath))
        _wake_memory()
        try:
            done = subprocess.run(
                [python, "-m", "benchmarks.worker", asked, answered],
                cwd=folder,
                env=variables,
                preexec_fn=pin,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"not done in {TIMEOUT_SECONDS} s") from None
        if done.returncode:
            raise Unavailable(f"exit status {done.returncode}: {last_line(done.stderr)}")
        return json.loads(answered.read_text())


def _wake_memory() -> None:
    """Touch and free a gigabyte, so that every run starts with the same supply of pages.

    A virtual machine may return idle pages to its host, and their next use is then ten times as
    slow. Without this, a contender would gain from following one that had just freed its memory.
    """
    import numpy as np

    np.ones(1 << 30, np.uint8)


def _record(result: Result, run: dict[str, Any], expected: str | None) -> None:
    digest = run["details"].pop("digest", None)
    if expected is not None and (digest is not None or result.role == "ours"):
        result.exact = digest == expected and result.exact is not False
        if result.role == "ours" and not result.exact:
            raise Unavailable("its output is not the reference's")
    result.version = run["version"]
    result.seconds.append(run["seconds"])
    if run["caller_share"] is not None:
        result.caller_shares.append(run["caller_share"])
    result.peak_bytes.append(run["peak_bytes"])
    result.details.append(run["details"])
