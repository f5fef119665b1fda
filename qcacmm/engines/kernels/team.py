"""Lets helper threads take jobs from a running kernel.

A team is an int64 array. Every round has the same jobs, and each thread begins with its own share of them, whose data
stay in its core's cache. The leader never waits for a helper that has not started a job, so a busy machine costs
little, and with no helper the leader does all the jobs itself. numba's own thread pool would be simpler, but its
portable layer aborts when two threads use it, and simulations run in threads here.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.packing.blocks import aligned
from qcacmm.model.layout import Array

LINE = 16
"""The entries that keep two values on different cache lines. A line that changes cores costs as much as a block."""

# The first line has the round, its task, and whether helpers are wanted.
# Each job's line has the last round that took it, the last that did it, and the result.
_ROUND, _TASK, _WANTED = 0, 1, 2
_TAKEN, _DONE, _RESULT = LINE, LINE + 1, LINE + 2


def new_team(jobs: int) -> Array:
    return aligned(2 * LINE * (jobs + 1)).view(np.int64)


def want_helpers(team: Array, wanted: bool) -> None:
    team[_WANTED] = wanted


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


@intrinsic
def _read(_: Any, team: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_pointer(context, builder, signature, values), "acquire", 8, typ=values[1].type)

    return types.int64(team, types.int64), generate


@intrinsic
def _write(_: Any, team: Any, place: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store_atomic(values[2], _pointer(context, builder, signature, values), "release", 8)

    return types.void(team, types.int64, types.int64), generate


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
    return len(team) // LINE - 1


@helper
def post(team: Array, task: int) -> None:
    """Start a round. The one before must be finished."""
    team[_TASK] = task
    _write(team, _ROUND, team[_ROUND] + 1)


@helper
def helpers_wanted(team: Array) -> bool:
    return _read(team, _WANTED) != 0


@helper
def current_round(team: Array) -> int:
    return _read(team, _ROUND)


@helper
def take(team: Array, round_: int, job: int) -> int:
    """Return the round's task, if the caller must now do it for `job` and report that, or else -1."""
    place = _TAKEN + LINE * job
    return team[_TASK] if _read(team, place) < round_ and _claim(team, place, round_ - 1) else -1


@helper
def report(team: Array, round_: int, job: int, result: int) -> None:
    team[_RESULT + LINE * job] = result
    _write(team, _DONE + LINE * job, round_)


@helper
def collect(team: Array) -> int:
    """Wait for the round's end, and return the bitwise OR of its results."""
    results = 0
    for job in range(size(team)):
        while _read(team, _DONE + LINE * job) < team[_ROUND]:
            pass
        results |= team[_RESULT + LINE * job]
    return results
