"""Time subword beside its peers, and print the tables as Markdown."""

import argparse
import compileall
import json
import pkgutil
import sys
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.corpora import CACHE, Unavailable
from benchmarks.harness import THREADS, Job, run_job
from benchmarks.report import Record, describe_machine, job_record, markdown


def find_jobs(suites: list[str]) -> dict[str, list[Job]]:
    """The jobs of the named suites, or of all."""
    names = [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name[0] != "_"]
    modules = {
        name: import_module(f"benchmarks.{name}") for name in suites or names if name in names
    }
    return {name: module.jobs() for name, module in modules.items() if hasattr(module, "jobs")}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all")
    add("--only", action="append", metavar="JOB", help="a name, or a pattern such as 'train-*'")
    add("--runs", type=int, default=3, metavar="N", help="runs of each contender (default: 3)")
    add("--no-peers", action="store_true", help="time only subword")
    add("--list", action="store_true", help="list the suites and their jobs")
    add("--json", type=Path, default=CACHE / "results.json", metavar="FILE", help="the figures")
    options = parser.parse_args(arguments)

    suites = find_jobs(options.suites)
    chosen = [
        (suite, job)
        for suite, jobs in suites.items()
        for job in jobs
        if any(fnmatchcase(job.name, pattern) for pattern in options.only or ["*"])
    ]
    if not chosen or set(options.suites) - set(suites):
        parser.error("no such suite or job; --list shows them")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.list:
        for suite, job in chosen:
            print(f"{suite:<22}{job.name:<26}{job.title}")
        return 0

    # pip gave the peers their bytecode, but gives none to a package that is installed in place.
    for folder in ("subword", "cli", "data"):
        compileall.compile_dir(Path(benchmarks.__path__[0]).parent / folder, quiet=1)
    records: list[Record] = []
    machine = describe_machine()
    options.json.parent.mkdir(parents=True, exist_ok=True)
    for suite, job in chosen:
        try:
            record = job_record(job, run_job(job, options.runs, peers=not options.no_peers))
        except Unavailable as error:
            record = {"name": job.name, "title": job.title, "skipped": str(error), "rows": []}
        records.append({"suite": suite, **record})
        # After each job, so that an interrupted run keeps what it has.
        options.json.write_text(json.dumps({"machine": machine, "jobs": records}, indent=1))
    print(f"{machine}. {THREADS} threads unless stated. Speed is relative to the fastest peer.\n")
    print(markdown(records), end="")
    rows = [row for record in records for row in record["rows"]]
    return int(any(row["failure"] for row in rows if row["role"] == "ours"))


if __name__ == "__main__":
    sys.exit(main())
