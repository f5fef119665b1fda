"""Runs the trials that a journal lacks, on threads or on a cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from types import NoneType
from typing import Any, NamedTuple

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, require_type
from qcacmm.sweeps.journal import Journal
from qcacmm.sweeps.trials import Outcome, Trial, run_trials
from qcacmm.workers import Job, Result, open_workers


class Runner(NamedTuple):
    """`run_batches` yields the outcomes of each batch, in order."""

    journal: Journal
    run_batches: Callable[[Iterable[Sequence[Trial]]], Iterator[list[Outcome]]]

    def run(self, groups: Iterable[Sequence[Trial]], progress: Progress | None = None) -> None:
        """Run each batch that the journal lacks a part of. The trials of a group are of one kind and level."""
        known = self.journal.outcomes
        wanted = [batch for batch in dict.fromkeys(self._cut(groups)) if not all(trial in known for trial in batch)]
        for done, (batch, outcomes) in enumerate(zip(wanted, self.run_batches(wanted)), 1):
            self.journal.record(dict(zip(batch, outcomes)))
            if progress:
                progress(done / len(wanted))

    def _cut(self, groups: Iterable[Sequence[Trial]]) -> Iterator[tuple[Trial, ...]]:
        """Batches are cut alike whatever the journal holds, so their results never vary."""
        for group in groups:
            if not group:
                continue
            size = self.journal.study.batch_size(group[0].kind)
            for start in range(0, len(group), size):
                yield tuple(group[start : start + size])


@contextmanager
def open_runner(journal: Journal, workers: int | None, scheduler: str | None) -> Iterator[Runner]:
    with open_pool(partial(run_trials, journal.study), workers, scheduler) as run_batches:
        yield Runner(journal, run_batches)


def check_pool(workers: Any, scheduler: Any) -> None:
    """Check the arguments that say where jobs run."""
    require_type("workers", workers, (Integral, NoneType), "a whole number of threads")
    require_type("scheduler", scheduler, (str, NoneType), "the address of a Dask scheduler")
    if workers is not None and workers < 0:
        raise QcacmmError(f"{workers} workers: use 1 or more")
    if workers and scheduler:
        logging.getLogger("qcacmm").warning("--workers is for local threads: the cluster has its own.")


@contextmanager
def open_pool(
    work: Callable[[Job], Result], workers: int | None, scheduler: str | None
) -> Iterator[Callable[[Iterable[Job]], Iterator[Result]]]:
    """Yield what does `work` on jobs, in order: `workers` threads, or the Dask cluster at the address `scheduler`."""
    if scheduler is None:
        with open_workers(workers) as threads:
            yield partial(threads.map, work)
        return
    try:
        from qcacmm.sweeps.cluster import open_cluster
    except ImportError as error:
        raise QcacmmError(
            "a cluster needs Dask: install qcacmm with its `cluster` extra here, on the scheduler and on the workers"
        ) from error
    with open_cluster(scheduler, work) as cluster:
        yield cluster.map
