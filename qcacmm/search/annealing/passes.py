"""The passes over the cells that make up a quarter cycle, as the converged model and as QCADesigner take them."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.clocking import clock_for, clock_level
from qcacmm.model.cells import ZONES, Array
from qcacmm.model.options import MEMORY_SAMPLES_A_CYCLE, CosineOptions

# The roles: how many zones each comes after the one whose clock falls.
FALLING, RESTING, RISING, HOLDING = range(ZONES)

_RAMP_SAMPLES = 6
"""From the middle of a clock's ramp to just past its end."""

_WEAKER_HOLD = 0.65
"""A zone that only just fails to hold takes hundreds of passes to let go. With this share of its gain, it takes few."""

_SKIPS = 0.1
"""In a lagging pass, a cell keeps its value in this share of the lanes. That gives each lane an order of its own."""


class Passes(NamedTuple):
    """For each pass: 1 / (2 clock) in each role, or 0 for cells that keep their value; whether it renews the field of
    far cells; and the share of the lanes that it skips."""

    gains: Array
    renews: Array
    skips: Array


def join(*parts: Passes) -> Passes:
    return Passes(*map(np.concatenate, zip(*parts)))


def converged(options: CosineOptions, wakes: bool) -> Passes:
    """Several passes at each level of the clocks. Power-up is halfway through a quarter."""
    ramp = _gains_at(options, np.linspace(0, _RAMP_SAMPLES, 600))
    # Every zone has latched long before its clock is low.
    levels = np.geomspace(ramp[0, FALLING], ramp[-1, FALLING] / 2.5, 8)
    steps = ramp[ramp[:, FALLING].searchsorted(levels)]
    latching = np.vstack([steps[:1], np.repeat(steps, 3, axis=0), ramp[-1:], ramp[-1:]])
    # The other zones change little, so most passes leave them out.
    is_whole = np.isin(np.arange(len(latching)), [0, 1, 2, 4, 7, 11, 16, len(latching) - 1])
    latching[~is_whole, RESTING:] = 0
    if wakes:
        first_half = _passes(np.repeat(steps[:1], 3, axis=0), renewing=[0, 1, 2], skips=_SKIPS)
    else:
        # A clock rises as it falls.
        letting_go = steps[-2:0:-2][:, [RISING, RESTING, FALLING, HOLDING]]
        first_half = _passes(np.repeat(letting_go, 2, axis=0), renewing=[0])
    passes = join(first_half, _passes(latching, renewing=[2, 7, 10, 13, 16, 19]))
    if not wakes:
        passes.gains[:, HOLDING] *= _WEAKER_HOLD
    return passes


def lagging(options: CosineOptions, wakes: bool) -> Passes:
    """One pass a sample, which is the least that QCADesigner makes."""
    samples = np.arange(0 if wakes else 1 - _RAMP_SAMPLES, _RAMP_SAMPLES + 3)
    gains = _gains_at(options, samples)
    gains[-3:-1, RESTING:] = 0
    renewing = [0, 1, 2, 4] if wakes else [0, *range(_RAMP_SAMPLES, _RAMP_SAMPLES + 4)]
    return _passes(gains, renewing, _SKIPS)


def _passes(gains: Array, renewing: list[int], skips: float = 0) -> Passes:
    renews = np.isin(np.arange(len(gains)), renewing)
    return Passes(gains.astype(np.float32), renews, np.full(len(gains), skips, np.float32))


def _gains_at(options: CosineOptions, samples: Array) -> Array:
    """Return the gain in each role, some samples after the falling clock is halfway down."""
    clock = clock_for(options, options.clock_high_j)
    angles = np.pi / 2 + 2 * np.pi * samples / MEMORY_SAMPLES_A_CYCLE
    return 1 / (2 * clock_level(clock, angles[:, None] - np.pi / 2 * np.arange(ZONES)))
