"""Hands a search's jobs to the workers, and counts the work and the time that they take."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from qcacmm.engines.engine import Progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")

Pool = Callable[[Iterable[Callable[[], Any]]], Iterator[Any]]
"""Calls each job on a worker, and yields the results in order."""


class SpentError(Exception):
    """Ends a search. `budget` is "work" or "time"."""

    def __init__(self, budget: str) -> None:
        self.budget = budget


def run_batches(
    pool: Pool, job: Callable[[list[Item]], Sequence[Answer]], items: Iterable[Item], size: int
) -> Iterator[Answer]:
    """Yield an answer for each item. Batches are cut alike on any workers, so the answers never vary."""
    rest = iter(items)
    batches = iter(lambda: list(islice(rest, size)), [])
    for answers in pool(partial(job, batch) for batch in batches):
        yield from answers


class Effort:
    """A budget of `work`, counted in runs of one layout on one stimulus, and of `time_s`."""

    def __init__(self, pool: Pool, work: int, time_s: float, progress: Progress | None) -> None:
        self.pool = pool
        self.work = work
        self.runs = 0
        self._time_s = time_s
        self._start_s = time.monotonic()
        self._progress = progress

    def spend(self, runs: int) -> None:
        """Count some runs, or end the search if the budget has no room for them."""
        share_of_time = (time.monotonic() - self._start_s) / self._time_s
        if self.runs + runs > self.work:
            raise SpentError("work")
        if share_of_time >= 1:
            raise SpentError("time")
        self.runs += runs
        if self._progress:
            self._progress(max(self.runs / self.work, share_of_time))

    def run(self, job: Callable[[list[Item]], Sequence[Answer]], items: Iterable[Item], size: int) -> list[Answer]:
        """Return an answer for each item, which counts as one run. `job` takes `size` of them at once."""
        answers = []
        for answer in run_batches(self.pool, job, items, size):
            self.spend(1)
            answers.append(answer)
        return answers
