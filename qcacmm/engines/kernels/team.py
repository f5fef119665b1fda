"""Lets helper threads take jobs from a running kernel.

A team is an int64 array. The leader never waits for a helper that has not started a job, so a busy machine costs
little, and with no helper the leader does all the jobs itself. numba's own thread pool would be simpler, but its
portable layer aborts when two threads use it, and simulations run in threads here.
"""

from typing import Any

from numba import config, types
from numba.extending import intrinsic

from qcacmm.engines.kernels.compiling import helper
from qcacmm.model.layout import Array

# Counters of jobs since the team was made, a cache line apart.
_TAKEN, _POSTED, _FIRST, _DONE, SIZE = 0, 8, 9, 16, 24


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
def post(team: Array, jobs: int) -> None:
    """Offer jobs 0 to `jobs` - 1. The earlier ones must be finished."""
    team[_FIRST] = team[_POSTED]
    _add(team, _POSTED, jobs)


@helper
def take(team: Array) -> int:
    """Return a job that the caller must now do and report, or -1."""
    while True:
        ticket = _read(team, _TAKEN)
        if ticket >= _read(team, _POSTED):
            return -1
        if _claim(team, _TAKEN, ticket):
            return ticket - team[_FIRST]


@helper
def report(team: Array) -> None:
    _add(team, _DONE, 1)


@helper
def finished(team: Array) -> bool:
    return _read(team, _DONE) == team[_POSTED]
