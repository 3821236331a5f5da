import os

import pytest

from subword._util import threads

V1 = "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"


@pytest.mark.parametrize(
    ("memberships", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, threads.MAX_THREADS),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "400000 100000"}, 1),
        ("2:cpu,cpuacct:/docker/x\n0::/", {V1[0]: "300000", V1[1]: "100000"}, 3),
        ("2:cpu:/", {V1[0]: "-1", V1[1]: "100000"}, threads.MAX_THREADS),
    ],
)
def test_the_quota_of_a_control_group(tmp_path, memberships, files, cores):
    for name, text in {"memberships": memberships, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert threads.cpu_quota(str(tmp_path / "memberships"), str(tmp_path)) == cores


def test_threads_follow_the_quota_unless_they_are_given(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_quota", lambda: 3)
    assert (threads.thread_count(None), threads.thread_count(8)) == (3, 8)
