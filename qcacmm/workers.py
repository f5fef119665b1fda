"""Where independent runs happen: on this machine's cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from os import cpu_count
from typing import NamedTuple, TypeVar

from qcacmm.errors import QcacmmError

Job = TypeVar("Job")
Result = TypeVar("Result")


class Workers(NamedTuple):
    executor: Executor
    size: int

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Yield results in the order of `jobs`, with only a few jobs for each worker handed out at a time."""
        pending: deque[Future[Result]] = deque()
        try:
            for job in jobs:
                pending.append(self.executor.submit(work, job))
                if len(pending) > 4 * self.size:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def open_workers(threads: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Start local threads, which suffice because the kernels release the interpreter lock, or join a cluster."""
    if scheduler is None:
        pool = ThreadPoolExecutor(size := threads or cpu_count() or 1)
        try:
            yield Workers(pool, size)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise QcacmmError(
            "a cluster needs Dask: install qcacmm with its `cluster` extra, here and on the workers"
        ) from error
    try:
        get_address_host_port(scheduler)  # A client that is given a malformed address hangs at exit.
        client = Client(scheduler, timeout="10s", set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise QcacmmError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            yield Workers(client.get_executor(pure=False), max(sum(client.nthreads().values()), 8))
        except (KilledWorker, CancelledError, OSError) as error:
            raise QcacmmError(
                f"the cluster gave up: {error}; the same command resumes a sweep that has a file"
            ) from error
