"""A second process whose memory and time are capped, to show that a refusal is quick and small."""

import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

MEMORY = 512 << 20
#: Of processor time, so that a busy machine fails no test.
SECONDS = 5


class Capped:
    """`capped(function, *args)` gives what the call returns or raises. One process serves many."""

    def __init__(self):
        self._pool = None

    def __call__(self, function, *args, memory=MEMORY):
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._pool.submit(_call, function, args, memory).result()
        except BrokenProcessPool:
            self.close()
            raise AssertionError(f"it crashed, or ran for over {SECONDS} seconds") from None

    def close(self):
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _call(function, args, memory):
    # NumPy reserves address space for each core, which is no part of what is measured.
    import numpy  # noqa: F401

    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    caps = {
        resource.RLIMIT_AS: mapped + memory,
        resource.RLIMIT_CPU: int(sum(os.times()[:2])) + 1 + SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, resource.getrlimit(kind)[1]))
    return function(*args)
