"""Runs the trials that a journal lacks, on threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.sweeps.journal import Journal
from qcacmm.sweeps.trials import Outcome, Trial, run_trials
from qcacmm.workers import open_workers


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
    """Start `workers` threads, or join the Dask cluster at the address `scheduler`."""
    work = partial(run_trials, journal.study)
    if scheduler is None:
        with open_workers(workers) as threads:
            yield Runner(journal, partial(threads.map, work))
        return
    try:
        from qcacmm.sweeps.cluster import open_cluster
    except ImportError as error:
        raise QcacmmError(
            "a cluster needs Dask: install qcacmm with its `cluster` extra here, on the scheduler and on the workers"
        ) from error
    with open_cluster(scheduler, work) as cluster:
        yield Runner(journal, cluster.map)
