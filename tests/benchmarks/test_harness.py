import json
import sys

import pytest

if sys.platform == "win32":
    pytest.skip("the benchmarks need a POSIX system", allow_module_level=True)

from benchmarks.__main__ import find_jobs
from benchmarks.chart import draw
from benchmarks.harness import Contender, Job, run_job
from benchmarks.report import job_record, markdown
from tests.support.benchmark_contenders import crash, report, work


def record_of(contenders, runs=1, **settings):
    job = Job("job", "A job", lambda: contenders, **settings)
    return json.loads(json.dumps(job_record(job, run_job(job, runs))))


def test_contenders_take_turns_in_fresh_processes(tmp_path):
    log = tmp_path / "log"
    contenders = [
        Contender("a", report, {"seconds": 1, "log": log}),
        Contender("slow", report, {"seconds": 2, "log": log}, max_runs=1),
        Contender("b", report, {"seconds": 3, "log": log, "megabytes": 60}),
    ]
    rows = record_of(contenders, runs=2)["rows"]
    order, processes = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert order == ("1", "2", "3", "1", "3") and len(set(processes)) == 5
    assert rows[2]["peak_mb"] - rows[0]["peak_mb"] == pytest.approx(60, abs=10)


def test_speed_is_relative_to_the_peer_with_the_best_rate(tmp_path):
    contenders = [
        Contender("ours", report, {"seconds": 1.1}, role="ours"),
        Contender("alone", report, {"seconds": 2}, role="ours", threads=1),
        Contender("whole", report, {"seconds": 4.4}),
        Contender("part", report, {"seconds": 1}, size=10),
        Contender("memcpy", report, {"seconds": 0.01}, role="limit"),
    ]
    record = record_of(contenders, size=lambda: 100)
    assert [row["speed"] for row in record["rows"]] == pytest.approx([4, 2.2, 1, 0.44, 440])
    assert [row["details"]["threads"] for row in record["rows"][:2]] == [2, 1]
    assert record["serial_share"] == pytest.approx(0.1)
    assert "| A job | 90.9 MB/s | whole: 22.7 MB/s | **4.00x** |" in markdown([record])
    assert "| 9.09x part |" in markdown([record])
    draw({"machine": "any", "jobs": [record]}, tmp_path / "chart.svg", ["*"])
    assert "4.0x whole" in (tmp_path / "chart.svg").read_text()


def test_the_calling_threads_share_leaves_out_the_work_of_others():
    contenders = [Contender(str(on), work, {"on_a_thread": on}) for on in (False, True)]
    alone, helped = (row["caller_share"] for row in record_of(contenders)["rows"])
    assert helped < 0.5 < alone


def test_wrong_output_gets_no_time_and_a_failure_stops_nobody_else():
    contenders = [
        Contender("wrong", report, {"seconds": 1, "digest": "no"}, role="ours"),
        Contender("unchecked", report, {"seconds": 1}, role="ours"),
        Contender("broken", crash),
        Contender("inexact", report, {"seconds": 1, "digest": "no"}),
        Contender("exact", report, {"seconds": 1, "digest": "yes"}),
    ]
    record = record_of(contenders, expected=lambda: "yes")
    assert ["seconds" in row for row in record["rows"]] == [False, False, False, True, True]
    assert [row["exact"] for row in record["rows"][3:]] == [False, True]
    assert "broken failed: exit status 1: RuntimeError: out of luck" in markdown([record])


def test_suites_are_found_and_their_jobs_have_distinct_names():
    suites = find_jobs([])
    names = [job.name for jobs in suites.values() for job in jobs]
    assert {"batches", "commands", "encoding", "training"} <= set(suites)
    assert len(names) == len(set(names))
