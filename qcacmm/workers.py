"""How many cores there are, and threads that do independent jobs on them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from qcacmm.errors import QcacmmError, quote

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_A_THREAD = 4
"""Enough that one slow job leaves no thread idle, and few enough that little is lost if the run is stopped."""


def cores() -> int:
    """Return how many threads to use: NUMBA_NUM_THREADS, or else the cores that this process may run on."""
    stated = os.environ.get("NUMBA_NUM_THREADS", "").strip()
    if stated:
        if not stated.isdecimal() or int(stated) < 1:
            raise QcacmmError(f"NUMBA_NUM_THREADS is {quote(stated)}; use a whole number from 1, or unset it")
        return int(stated)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(
    submit: Callable[[Job], Future[Result]],
    collect: Callable[[Future[Result]], Result],
    jobs: Iterable[Job],
    threads: int,
) -> Iterator[Result]:
    """Yield results in the order of `jobs`, with only a few jobs for each thread handed out at a time."""
    pending: deque[Future[Result]] = deque()
    for job in jobs:
        pending.append(submit(job))
        if len(pending) > _JOBS_A_THREAD * threads:
            yield collect(pending.popleft())
    while pending:
        yield collect(pending.popleft())


class Workers(NamedTuple):
    """A pool of `size` threads."""

    executor: Executor
    size: int

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Yield the result of `work` for each job, in order."""
        return in_order(lambda job: self.executor.submit(work, job), Future.result, jobs, self.size)


@contextmanager
def open_workers(threads: int | None = None) -> Iterator[Workers]:
    """Start threads, one a core by default, and drop the jobs that are left at the end.

    Threads suffice because the kernels release the interpreter lock.
    """
    size = threads or cores()
    pool = ThreadPoolExecutor(size)
    try:
        yield Workers(pool, size)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
