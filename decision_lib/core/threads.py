"""Using the cores that the process is allowed, with results that do not depend on their number."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # each holds a batch, and more would mostly wait for the interpreter's lock

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a whole audit, and for each piece of it that can run in another process.

    BLAS rounds a long sum by its number of threads. And NumPy's and SciPy's idle ones spin against each other, which
    doubles the time of a fit.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield


def thread_count() -> int:
    """Arrow's count heeds OMP_NUM_THREADS, which schedulers and Dask's workers set."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MOST_THREADS
    return min(allowed, int(pa.cpu_count()), MOST_THREADS)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield the results in the items' order. It draws as many items ahead as there are threads, and no more.

    >>> list(in_threads(len, ["a", "bcd", "ef"]))
    [1, 3, 2]
    """
    if (count := thread_count()) == 1:
        yield from map(work, items)
        return
    with _threads(count) as start:
        coming = deque[Future[Result]]()
        for item in items:
            coming.append(start(work, item))
            if len(coming) == count:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()


def at_once(longest: Callable[[], Any], *others: Callable[[], Any]) -> list[Any]:
    """Return the results of some independent jobs. The longest runs in this thread, where Ctrl-C can stop it."""
    if (count := thread_count()) == 1:
        return [job() for job in (longest, *others)]
    with _threads(count - 1) as start:
        coming = [*map(start, others)]
        return [longest(), *(each.result() for each in coming)]


@contextmanager
def _threads(count: int) -> Iterator[Callable[..., Future[Any]]]:
    """Yield what starts a call under the caller's settings. After a failure, the calls that wait are dropped."""
    pool = ThreadPoolExecutor(count)
    try:
        yield lambda call, *arguments: pool.submit(copy_context().run, call, *arguments)
    finally:
        pool.shutdown(cancel_futures=True)
