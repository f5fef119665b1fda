"""Lets helper threads take jobs from a running kernel.

A team is an int64 array. Every round has the same jobs, and each thread begins with its own share of them, whose data
stay in its core's cache. The leader never waits for a helper that has not started a job, so a busy machine costs
little, and with no helper the leader does all the jobs itself. numba's own thread pool would be simpler, but its
portable layer aborts when two threads use it, and simulations run in threads here.
"""

from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

from qcacmm.engines.kernels.compiling import helper
from qcacmm.model.layout import Array

# A cache line each: the round and its task, the jobs done in all rounds, and then the last round of each job.
_LINE = 16
_ROUND, _TASK, _DONE, _JOBS = 0, 1, _LINE, 2 * _LINE


def new_team(jobs: int) -> Array:
    return np.zeros(_JOBS + _LINE * jobs, np.int64)


def cores() -> int:
    """Return how many threads to use: the cores that this process may run on, or NUMBA_NUM_THREADS."""
    return config.NUMBA_NUM_THREADS


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


@intrinsic
def _read(_: Any, team: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_pointer(context, builder, signature, values), "acquire", 8, typ=values[1].type)

    return types.int64(team, types.int64), generate


@intrinsic
def _add(_: Any, team: Any, place: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", _pointer(context, builder, signature, values), values[2], "acq_rel")

    return types.int64(team, types.int64, types.int64), generate


@intrinsic
def _claim(_: Any, team: Any, place: Any, ticket: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        following = builder.add(values[2], values[2].type(1))
        swap = builder.cmpxchg(
            _pointer(context, builder, signature, values), values[2], following, "acq_rel", "acquire"
        )
        return builder.extract_value(swap, 1)

    return types.boolean(team, types.int64, types.int64), generate


@helper
def size(team: Array) -> int:
    return (len(team) - _JOBS) // _LINE


@helper
def post(team: Array, task: int) -> None:
    """Start a round. The one before must be finished."""
    team[_TASK] = task
    _add(team, _ROUND, 1)


@helper
def current_round(team: Array) -> int:
    return _read(team, _ROUND)


@helper
def take(team: Array, round_: int, job: int) -> int:
    """Return the round's task, if the caller must now do it for `job` and report that, or else -1."""
    return team[_TASK] if _claim(team, _JOBS + _LINE * job, round_ - 1) else -1


@helper
def report(team: Array, jobs: int) -> None:
    _add(team, _DONE, jobs)


@helper
def finished(team: Array) -> bool:
    return _read(team, _DONE) == team[_ROUND] * size(team)
