"""The clocks during the quarter cycle in which a zone latches: from the reading of the zone before it to its own."""

import numpy as np

from qcacmm.engines.clocking import clock_for, clock_level
from qcacmm.model.cells import ZONES, Array
from qcacmm.model.options import BistableOptions
from qcacmm.netlist.patches import FALLING, HELD, LONE, NEXT

_MOMENTS = 1000
_STRIDE = 1.15
"""The most that the falling clock changes between two steps, as in the default engine."""

_OTHER_STRIDE = 2.0
"""The same for the other clocks, which decide no race."""


def window_gains(options: BistableOptions, zone: int) -> Array:
    """Return 1 / (2 clock) for each role at each step, in units of the clock's high level.

    The zone before keeps its value, by a gain of 0, until its clock starts to rise. A lone cell of it does so
    until this zone starts to fall.
    """
    clock = clock_for(options, options.clock_high_j)
    cycles = (zone + 1 + np.linspace(0, 1, _MOMENTS + 1)) / ZONES
    levels = clock_level(clock, 2 * np.pi * cycles[:, None] - np.roll(clock.delays, -zone))
    strides = np.where(np.arange(ZONES) == FALLING, _STRIDE, _OTHER_STRIDE)
    rungs = np.floor(np.log(levels / clock.low) / np.log(strides))
    steps = np.union1d(np.flatnonzero(np.diff(rungs, axis=0).any(axis=1)) + 1, [0, _MOMENTS // 2, _MOMENTS])

    gains = np.zeros((len(steps), LONE + 1), np.float32)
    gains[:, :ZONES] = 1 / (2 * levels[steps])
    gains[1:, LONE] = gains[1:, HELD]
    gains[steps <= _MOMENTS // 2, HELD] = 0
    # Before that, this zone and the next were relaxed, and the other two were held.
    relaxed = np.zeros_like(gains[0])
    relaxed[[FALLING, NEXT]] = 1 / (2 * levels[:, NEXT].max())
    return np.vstack([relaxed, gains])
