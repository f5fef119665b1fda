"""QCADesigner's four-phase clock, and the samples of a run."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.stimulus import Drive
from qcacmm.model.layout import Array
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import read_samples

ZONES = 4

_CHUNK_UPDATES = 20_000_000
"""Cells times samples in a chunk. A kernel cannot be interrupted or show progress, so this is a moment's work."""

_CHUNK_SAMPLES = 1 << 16
"""The most samples in a chunk, which keeps its clocks to 2 MB."""


class Clock(NamedTuple):
    """A cosine, clamped between two energies. Low holds a cell. `delays` has each zone's phase in radians."""

    amplitude: float
    middle: float
    low: float
    high: float
    delays: Array


def clock_for(options: CosineOptions, unit_j: float = 1.0) -> Clock:
    """Return the clock of some options, with its energies in units of `unit_j`."""
    low_j = options.clock_low_j
    high_j = options.clock_high_j
    return Clock(
        amplitude=(high_j - low_j) * options.clock_amplitude / unit_j,
        middle=((high_j + low_j) / 2 + options.clock_shift_j) / unit_j,
        low=low_j / unit_j,
        high=high_j / unit_j,
        delays=np.pi * np.arange(ZONES) / 2 + np.radians(options.lags_deg),
    )


def clock_level(clock: Clock, angle: Any) -> Any:
    """Return the clock energy at an angle in radians, or at an array of them. Kernels compile this function too."""
    wave = clock.amplitude * np.cos(angle) + clock.middle
    return np.minimum(np.maximum(wave, clock.low), clock.high)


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
        """Return the first sample that is not before the start of a cycle."""
        return (cycle * self.samples + self.cycles - 1) // self.cycles

    def chunks(self, drive: Drive, span: range, cells: int, kept: Array | None) -> Iterator[Chunk]:
        """Cut the cycles in `span` into pieces that each take a moment. `kept` lists the samples to record, or is None
        for all."""
        # A late zone's read of one cycle falls into the next.
        read_cycles = range(max(span.start - 1, 0), span.stop)
        reads = np.sort(read_samples(self.cycles, self.samples, read_cycles), axis=None)
        a_quarter_cycle = self.samples // (4 * self.cycles) + 1
        a_moment = _CHUNK_UPDATES // max(cells, 1)
        size = min(max(a_moment, a_quarter_cycle), _CHUNK_SAMPLES)
        start = self.first_sample(span.start)
        end = self.first_sample(span.stop)
        while start < end:
            stop = _cut(reads, start, size, end)
            yield self._chunk(drive, range(start, stop), reads, kept)
            start = stop

    def _chunk(self, drive: Drive, span: range, reads: Array, kept: Array | None) -> Chunk:
        # One sample more at the start, to tell whether the first has moved.
        sample = np.arange(span.start - 1, span.stop)
        angles = self.cycles * sample * (2 * np.pi / self.samples)
        clocks_j = clock_level(self.clock, angles[:, None] - self.clock.delays)
        rows = drive.rows_at(sample, self.cycles, self.samples)
        clocks_move = (clocks_j[1:] != clocks_j[:-1]).any(axis=1)
        inputs_move = rows[1:] != rows[:-1]
        powers_up = sample[1:] == 0
        return Chunk(
            start=span.start,
            clocks_j=clocks_j[1:],
            levels=drive.levels,
            rows=rows[1:],
            moved=clocks_move | inputs_move | powers_up,
            read=mark(reads, span),
            keep=np.ones(len(span), bool) if kept is None else mark(kept, span),
        )


def _cut(reads: Array, start: int, size: int, end: int) -> int:
    """Return where a piece ends: after a read sample if it can. The adaptive engines stop there anyway, so cutting
    changes no result."""
    stop = start + size
    if stop >= end:
        return end
    following = int(reads.searchsorted(stop))
    if following > 0 and reads[following - 1] >= start:
        return int(reads[following - 1]) + 1
    if following < len(reads) and reads[following] < start + _CHUNK_SAMPLES:
        return min(int(reads[following]) + 1, end)
    return stop


def mark(samples: Array, span: range) -> Array:
    """Tell, for each sample of `span`, whether it is one of the sorted `samples`."""
    first = samples.searchsorted(span.start)
    end = samples.searchsorted(span.stop)
    marks = np.zeros(len(span), bool)
    marks[samples[first:end] - span.start] = True
    return marks
