"""Runs one function over many jobs on a Dask cluster.

Dask waits in silence for a cluster that cannot do the work, so this looks at the cluster whenever it waits.
"""

import concurrent.futures
import logging
import operator
import pkgutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import metadata
from typing import Any, Generic

import dask.config
from distributed import Client, KilledWorker
from distributed.comm import get_address_host_port
from distributed.utils import silence_logging_cmgr

from qcacmm.errors import QcacmmError
from qcacmm.workers import Job, Result, in_order

_LOOK_S = 1
"""The time between two looks at the cluster."""

_PATIENCE_S = 10
"""How long to wait for a connection, or for a worker. Dask replaces a crashed worker in a few seconds."""

_SILENCE_S = 30
"""How long a connected machine may take to answer. It is Dask's own limit for a silent connection."""

_FEWEST_THREADS = 8
"""Jobs are handed out for at least this many threads, since more workers may join."""

_RESUME = "the same command resumes a sweep that has a file"

# Both are calls to the standard library, so a machine without qcacmm can run them.
_ASK_RELEASE = partial(metadata.version, "qcacmm")
_TRY_IMPORT = partial(pkgutil.resolve_name, f"{__name__}:__name__")


def _require_our_release(machine: str, run_there: Callable[[Callable[[], str]], str]) -> None:
    """Refuse a machine that cannot import qcacmm, or has another release, whose trials might differ."""
    ours = _ASK_RELEASE()
    remedy = f"install qcacmm {ours} with its `cluster` extra there, and start it again"
    try:
        theirs = run_there(_ASK_RELEASE)
        if theirs != ours:
            raise QcacmmError(f"{machine} has qcacmm {theirs}; {remedy}")
        run_there(_TRY_IMPORT)
    except metadata.PackageNotFoundError as error:
        raise QcacmmError(f"{machine} has no qcacmm; {remedy}") from error
    except ImportError as error:
        raise QcacmmError(f"{machine} cannot load qcacmm: {error}; {remedy}") from error


def _held(work: Callable[[Job], Result]) -> Callable[[Job], Result]:
    """Return `work`. The scheduler keeps a task's arguments, so unlike scattered data it outlives any worker."""
    return work


class Cluster(Generic[Job, Result]):
    """A scheduler's workers, which get `work` once, however many jobs follow."""

    def __init__(self, client: Any, address: str, work: Callable[[Job], Result]) -> None:
        self._client = client
        self._address = address
        self._executor = client.get_executor(pure=False)
        self._approved: set[str] = set()
        with self._explained():
            _require_our_release(f"the Dask scheduler at {address}", self._run_on_scheduler)
            self._threads = max(self._inspect_workers(), _FEWEST_THREADS)
            # A large study is sent on purpose.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                self._work = client.submit(_held, work, pure=False)

    def map(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Yield the results of the work in the order of `jobs`."""
        with self._explained():
            submit = partial(self._executor.submit, operator.call, self._work)
            yield from in_order(submit, self._collect, jobs, self._threads)

    def _collect(self, future: concurrent.futures.Future[Result]) -> Result:
        while True:
            finished = concurrent.futures.wait([future], _LOOK_S).done
            # This comes before the result is used: a worker that joined a moment ago may have given it.
            self._inspect_workers()
            if finished:
                return future.result()

    def _inspect_workers(self) -> int:
        """Wait for a worker if there is none, check those that are new, and return the number of their threads."""
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            threads = self._client.nthreads(callback_timeout=_SILENCE_S)
            if threads:
                break
            if time.monotonic() > deadline:
                raise QcacmmError(
                    f"the Dask scheduler at {self._address} has had no worker for {_PATIENCE_S} s; "
                    f"start one with `dask worker {self._address}`, and {_RESUME}"
                )
            time.sleep(_LOOK_S)
        for worker in threads.keys() - self._approved:
            try:
                _require_our_release(f"the Dask worker at {worker}", partial(self._run_on_worker, worker))
            except OSError:
                continue  # It has just left, and Dask gives its jobs to others.
            self._approved.add(worker)
        return sum(threads.values())

    def _run_on_scheduler(self, function: Callable[[], str]) -> str:
        return self._client.run_on_scheduler(function, callback_timeout=_SILENCE_S)

    def _run_on_worker(self, worker: str, function: Callable[[], str]) -> str:
        return self._client.run(function, workers=[worker], callback_timeout=_SILENCE_S)[worker]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise QcacmmError(
                f"one batch of trials killed worker after worker; see their logs and memory limits, and {_RESUME}"
            ) from error
        except ImportError as error:
            raise QcacmmError(f"a Dask worker cannot load qcacmm's engines: {error}") from error
        except Exception as error:
            # A client that has lost its scheduler raises many kinds of exception, plain ones among them.
            if self._client.status == "running" and not isinstance(error, OSError | concurrent.futures.CancelledError):
                raise
            raise QcacmmError(f"the Dask scheduler at {self._address} has stopped answering; {_RESUME}") from error


@contextmanager
def open_cluster(address: str, work: Callable[[Job], Result]) -> Iterator[Cluster[Job, Result]]:
    """Join the scheduler at `address`. Dask's own log, which repeats our errors with tracebacks, is kept quiet."""
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            get_address_host_port(address)  # A client that is given a malformed address hangs at exit.
            client = Client(address, timeout=_PATIENCE_S, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise QcacmmError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        with client:
            yield Cluster(client, address, work)
