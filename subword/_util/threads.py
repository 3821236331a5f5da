"""Python threads over kernels that release the GIL. No pool outlives a call, so fork is safe."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import TypeVar

from subword._util.checks import check_int
from subword.errors import SubwordError

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """`threads`, or with None the number of cores that this process may use."""
    if threads is not None:
        return check_int("threads", threads, minimum=1, maximum=MAX_THREADS)
    return min(cores_at_hand(), cpu_quota())


def cores_at_hand() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def cpu_quota(memberships: str = "/proc/self/cgroup", mount: str = "/sys/fs/cgroup") -> int:
    """The cores' worth of time that Linux grants this process, as in a container, rounded up."""
    cores = MAX_THREADS
    for line in _text_of(memberships).splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:
            top, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = f"{mount}/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # Each group above binds too, and a container sees its own group at the top.
        steps = group.rstrip("/").split("/")
        for depth in range(len(steps)):
            folder = top + "/".join(steps[: depth + 1])
            numbers = " ".join(_text_of(f"{folder}/{file}") for file in files).split()
            if len(numbers) == 2 and numbers[0].isdecimal():
                cores = min(cores, -(-int(numbers[0]) // int(numbers[1])))
    return cores


def _text_of(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""


def ordered_map(
    function: Callable[[T], R],
    items: Iterable[T],
    threads: int,
    weigh: Callable[[T], float] = lambda item: 1,
) -> Generator[R, None, None]:
    """`map` on threads. The items in flight weigh about 2 for each, so that memory stays bounded.

    More threads than cores would gain nothing, and each has tables and buffers of its own.
    """
    if threads == 1:
        yield from map(function, items)
        return
    threads = min(threads, cores_at_hand())
    pending: deque[tuple[Future[R], float]] = deque()
    pool, held = ThreadPoolExecutor(threads), 0.0
    try:
        for future, weight in _submitted(pool, function, items, weigh):
            pending.append((future, weight))
            held += weight
            while held > 2 * threads:
                held -= pending[0][1]
                yield pending.popleft()[0].result()
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(cancel_futures=True)


def _submitted(
    pool: ThreadPoolExecutor,
    function: Callable[[T], R],
    items: Iterable[T],
    weigh: Callable[[T], float],
) -> Iterator[tuple[Future[R], float]]:
    """A failure to get an item waits its turn, so that the first fault in a file is reported."""
    try:
        for item in items:
            yield pool.submit(function, item), weigh(item)
    except SubwordError as error:
        failed: Future[R] = Future()
        failed.set_exception(error)
        yield failed, 0
