"""Takes a small patch of cells through a quarter cycle, under 16 sets of inputs at once."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.kernels.compiling import helper, kernel
from qcacmm.engines.kernels.simd import all_within, load, magnitude, smaller, spread, sqrt, store
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.layout import Array

_TOLERANCE = 1e-3
_SMALL_SIGNAL_SHARE = 0.005
_FAINTEST_SIGNAL = 1e-14
"""A falling zone amplifies whichever signal is largest, so small values must be right to a share of their size."""

_MOST_PASSES = 300


class Wiring(NamedTuple):
    """Cell i feels `others[starts[i]:starts[i + 1]]`, with `weights` in units of the clock's high level."""

    starts: Array
    others: Array
    weights: Array


@helper
def _pass(wiring: Wiring, roles: Array, gains: Array, strays: Array, state: Array, upwards: bool) -> bool:
    """Update each cell once, and tell whether all had settled."""
    settled = True
    for place in range(len(roles)):
        cell = np.int64(place if upwards else len(roles) - 1 - place)
        gain = gains[roles[cell]]
        if gain == 0:
            continue
        field = load(strays, WIDTH * cell)
        for pair in range(np.uint64(wiring.starts[cell]), np.uint64(wiring.starts[cell + 1])):
            field = field + load(state, WIDTH * wiring.others[pair]) * spread(wiring.weights[pair])
        x = field * gain
        now = x / sqrt(1 + x * x)
        allowed = smaller(magnitude(now) * _SMALL_SIGNAL_SHARE + _FAINTEST_SIGNAL, _TOLERANCE)
        settled &= all_within(magnitude(now - load(state, WIDTH * cell)), allowed)
        store(state, WIDTH * cell, now)
    return settled


@kernel
def latch(wiring: Wiring, roles: Array, gains: Array, strays: Array, states: Array) -> None:
    """Bring `states` to the bistable fixed point under each row of `gains` in turn.

    `gains` is 1 / (2 clock) for each role, or 0 for cells that keep their value. `states` and the extra fields in
    `strays` are shaped (batches, 16 cells).
    """
    for batch in range(len(states)):
        for step in range(len(gains)):
            for number in range(_MOST_PASSES):
                if _pass(wiring, roles, gains[step], strays[batch], states[batch], number % 2 == 0):
                    break
