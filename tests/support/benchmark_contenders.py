"""Contenders for the tests of the benchmark harness, which imports them in fresh processes."""

import os
from concurrent.futures import ThreadPoolExecutor


def report(clock, seconds, digest=None, log=None, megabytes=0):
    with clock:
        held = b"x" * (megabytes * 10**6)
    clock.seconds = seconds
    if log:
        with open(log, "a") as file:
            print(seconds, os.getpid(), file=file)
    return {"digest": digest, "threads": int(os.environ["OMP_NUM_THREADS"]), "held": len(held)}


def work(clock, on_a_thread):
    with clock, ThreadPoolExecutor(1) as pool:
        list((pool.map if on_a_thread else map)(sum, [range(10**7)]))


def crash(clock):
    raise RuntimeError("out of luck")
