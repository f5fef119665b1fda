"""QCADesigner's four-phase clock, and the samples of a run."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.stimulus import Drive
from qcacmm.model.layout import Array
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import read_samples

_CHUNK_UPDATES = 20_000_000
_CHUNK_SAMPLES = 1 << 16


class Clock(NamedTuple):
    """A cosine, clamped between two energies. Low holds a cell. `delays` has each zone's phase in radians."""

    amplitude: float
    middle: float
    low: float
    high: float
    delays: Array


def clock_for(options: CosineOptions, unit_j: float = 1.0) -> Clock:
    low, high = options.clock_low_j, options.clock_high_j
    energies = (high - low) * options.clock_amplitude, (high + low) / 2 + options.clock_shift_j, low, high
    amplitude, middle, low, high = (energy / unit_j for energy in energies)
    return Clock(amplitude, middle, low, high, np.pi * np.arange(4) / 2 + np.radians(options.lags_deg))


def clock_level(clock: Clock, angle: Any) -> Any:
    """Return the clock energy at an angle in radians, or at an array of them. Kernels compile this function too."""
    return np.minimum(np.maximum(clock.amplitude * np.cos(angle) + clock.middle, clock.low), clock.high)


class Chunk(NamedTuple):
    """Consecutive samples of a run, from `start`.

    For each: the clocks (samples, 4), the row of the drive, whether either differs from the sample before, whether
    logic is read there, and whether it is recorded.
    """

    start: int
    clocks_j: Array
    rows: Array
    moved: Array
    read: Array
    keep: Array


def chunks(drive: Drive, samples: int, clock: Clock, cells: int, kept: Array | None) -> Iterator[Chunk]:
    """Cut a run into pieces that each take a moment. `kept` lists the samples to record; None means all.

    Pieces end at a read sample where they can. The adaptive engines stop there anyway, so cutting changes no result.
    """
    reads = np.sort(read_samples(drive.cycles, samples), axis=None)
    size = min(max(_CHUNK_UPDATES // max(cells, 1), samples // (4 * drive.cycles) + 1), _CHUNK_SAMPLES)
    start = 0
    while start < samples:
        stop = min(start + size, samples)
        inside = reads[reads.searchsorted(start) : reads.searchsorted(stop)]
        if stop < samples and len(inside):
            stop = int(inside[-1]) + 1
        elif stop < samples and (following := reads[reads.searchsorted(stop) :][:1]) < start + _CHUNK_SAMPLES:
            stop = min(int(following[0]) + 1, samples)
            inside = following[following < stop]
        sample = np.arange(start - 1, stop)
        clocks = clock_level(clock, (drive.cycles * sample * (2 * np.pi / samples))[:, None] - clock.delays)
        rows = drive.rows_at(sample, samples)
        moved = (clocks[1:] != clocks[:-1]).any(axis=1) | (rows[1:] != rows[:-1]) | (sample[1:] == 0)
        read, keep = np.zeros(stop - start, bool), np.full(stop - start, kept is None)
        read[inside - start] = True
        if kept is not None:
            keep[kept[kept.searchsorted(start) : kept.searchsorted(stop)] - start] = True
        yield Chunk(start, clocks[1:], rows[1:], moved, read, keep)
        start = stop
