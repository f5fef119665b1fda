"""Lets helper threads take jobs from a running kernel.

A team is an int64 array. Every round has the same jobs, and each thread begins with its own share of them, whose data
stay in its core's cache. The leader never waits for a helper that has not started a job, so a busy machine costs
little, and with no helper the leader does all the jobs itself. numba's own thread pool would be simpler, but its
portable layer aborts when two threads use it, and simulations run in threads here.
"""

import numpy as np

from qcacmm.engines.kernels import atomics
from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.packing.memory import aligned
from qcacmm.model.layout import Array

LINE = 16
"""The entries that keep two values on different cache lines: 128 bytes, as processors fetch lines in pairs."""

NO_TASK = -1

# The first line is the leader's.
_ROUND = 0
_TASK = 1
_HELPERS_WANTED = 2

# Then each job has a line, so that threads on different jobs do not take lines from each other's caches.
_LAST_ROUND_TAKEN = LINE
_LAST_ROUND_DONE = LINE + 1
_RESULT = LINE + 2


def new_team(jobs: int) -> Array:
    return aligned(LINE * (jobs + 1), np.int64)


def want_helpers(team: Array, wanted: bool) -> None:
    team[_HELPERS_WANTED] = wanted


@helper
def job_count(team: Array) -> int:
    return len(team) // LINE - 1


@helper
def post(team: Array, task: int) -> None:
    """Start a round. The one before must be finished."""
    team[_TASK] = task
    atomics.write(team, _ROUND, team[_ROUND] + 1)


@helper
def helpers_wanted(team: Array) -> bool:
    return atomics.read(team, _HELPERS_WANTED) != 0


@helper
def current_round(team: Array) -> int:
    return atomics.read(team, _ROUND)


@helper
def take(team: Array, round_: int, job: int) -> int:
    """Return the round's task, if the caller must now do it for `job` and report that, or else NO_TASK."""
    place = _LAST_ROUND_TAKEN + LINE * job
    # Reading first leaves the line in its owner's cache if the job is taken.
    if atomics.read(team, place) < round_ and atomics.replace(team, place, round_ - 1, round_):
        return team[_TASK]
    return NO_TASK


@helper
def report(team: Array, round_: int, job: int, result: int) -> None:
    team[_RESULT + LINE * job] = result
    atomics.write(team, _LAST_ROUND_DONE + LINE * job, round_)


@helper
def collect(team: Array) -> int:
    """Wait for the round's end, and return the bitwise OR of its results."""
    results = 0
    for job in range(job_count(team)):
        while atomics.read(team, _LAST_ROUND_DONE + LINE * job) < team[_ROUND]:
            pass
        results |= team[_RESULT + LINE * job]
    return results
