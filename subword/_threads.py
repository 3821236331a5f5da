"""Python threads over kernels that release the GIL. No pool outlives a call, so fork is safe."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from subword._checks import check_int

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """`threads`, or with None the number of cores that this process may use."""
    if threads is not None:
        return check_int("threads", threads, minimum=1, maximum=MAX_THREADS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on threads, with only a few items in flight, so that memory stays bounded."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
