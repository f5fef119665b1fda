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

    For each: the clocks (samples, 4), the row of `levels` that drives the inputs, whether either differs from the
    sample before, whether logic is read there, and whether it is recorded.
    """

    start: int
    clocks_j: Array
    levels: Array
    rows: Array
    moved: Array
    read: Array
    keep: Array


class Pace(NamedTuple):
    """A clock that takes `samples` samples for `cycles` cycles, and can go on beyond them."""

    clock: Clock
    cycles: int
    samples: int

    def first_sample(self, cycle: int) -> int:
        return -(-cycle * self.samples // self.cycles)

    def chunks(self, drive: Drive, span: range, cells: int, kept: Array | None) -> Iterator[Chunk]:
        """Cut the cycles in `span` into pieces that each take a moment. `kept` lists the samples to record, or is None
        for all."""
        reads = np.sort(read_samples(self.cycles, self.samples, range(span.start - 1, span.stop)), axis=None)
        a_quarter_cycle = self.samples // (4 * self.cycles) + 1
        size = min(max(_CHUNK_UPDATES // max(cells, 1), a_quarter_cycle), _CHUNK_SAMPLES)
        # The cycle before the first has no reads, though they would fall into the run.
        reads = reads[4:] if span.start == 0 else reads
        start = self.first_sample(span.start)
        end = self.first_sample(span.stop)
        while start < end:
            stop = _cut(reads, start, size, end)
            yield self._chunk(drive, range(start, stop), reads, kept)
            start = stop

    def _chunk(self, drive: Drive, span: range, reads: Array, kept: Array | None) -> Chunk:
        sample = np.arange(span.start - 1, span.stop)
        angles = self.cycles * sample * (2 * np.pi / self.samples)
        clocks_j = clock_level(self.clock, angles[:, None] - self.clock.delays)
        rows = drive.rows_at(sample, self.cycles, self.samples)
        moved = (clocks_j[1:] != clocks_j[:-1]).any(axis=1) | (rows[1:] != rows[:-1]) | (sample[1:] == 0)
        keep = np.ones(len(span), bool) if kept is None else mark(kept, span)
        return Chunk(span.start, clocks_j[1:], drive.levels, rows[1:], moved, mark(reads, span), keep)


def _cut(reads: Array, start: int, size: int, end: int) -> int:
    """Return where a piece ends: after a read sample if it can. The adaptive engines stop there anyway, so cutting
    changes no result."""
    stop = start + size
    if stop >= end:
        return end
    following = int(reads.searchsorted(stop))
    if following and reads[following - 1] >= start:
        return int(reads[following - 1]) + 1
    if following < len(reads) and reads[following] < start + _CHUNK_SAMPLES:
        return min(int(reads[following]) + 1, end)
    return stop


def mark(samples: Array, span: range) -> Array:
    """Tell, for each sample of `span`, whether it is one of the sorted `samples`."""
    marks = np.zeros(len(span), bool)
    marks[samples[samples.searchsorted(span.start) : samples.searchsorted(span.stop)] - span.start] = True
    return marks
