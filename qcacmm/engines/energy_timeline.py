"""QCADesigner-E's clock and inputs, step by step."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from qcacmm import limits
from qcacmm.engines.clocking import Chunk
from qcacmm.engines.stimulus import drive_for, significance
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import VectorTable

_PHASE = 3 / 8
"""How far this clock lags the cosine one, in periods."""

_MOST_STEPS_A_PERIOD = 20_000_000

_BATCH = 1000
"""The most steps between emptying the solver's single-precision sums."""


class Timeline:
    """The clock and the inputs at each step.

    An exhaustive run follows QCADesigner-E. Under a vector table the clock starts `_PHASE` ahead, so that power-up,
    input edges and reads fall where they do under the cosine clock.
    """

    def __init__(self, layout: Layout, vectors: VectorTable | None, options: EnergyOptions) -> None:
        def steps(time_s: float) -> int:
            return max(math.ceil(round(time_s / options.time_step_s, 6)), 1)

        self.period, self._input_period = steps(options.period_s), steps(options.input_period_s or options.period_s)
        limits.check("time steps a period", self.period, _MOST_STEPS_A_PERIOD, "use a longer time step")
        if min(self.period, self._input_period) < 64 or options.slope_s > options.period_s / 2:
            raise QcacmmError("a period must be at least 64 time steps, and the clock's twice its slope")
        self._high_j = options.clock_high_j
        self._drive = drive_for(layout, vectors) if vectors else None
        if self._drive:
            if options.duration_s:
                raise QcacmmError("a vector table lasts one clock period a vector; set the period, not the duration")
            self.cells, self.ahead = self._drive.cells, round(_PHASE * self.period)
            self.steps = self._drive.cycles * self.period
        else:
            self.cells, self.ahead = layout.inputs[significance(layout)], 0
            self.steps = steps(options.duration_s or options.usual_duration_s)
        limits.check("time steps", self.steps, limits.TIME_STEPS, "use a shorter run or a longer time step")
        self._zones = layout.cells["zone"][self.cells].astype(np.int64)
        self.quarter, half = self.period // 4, self.period // 2
        step = np.arange(self.period)
        edge = np.exp(-0.5 * (np.where(step < half, step, step - half) * 3 / steps(options.slope_s)) ** 2)
        low, shift = options.clock_low_j / options.clock_high_j, options.clock_shift_j / options.clock_high_j
        self._wave = (low + (1 - low) * np.where(step < half, 1 - edge, edge) + shift).clip(low, 1)
        self._rise = int((self._wave > (1 + low) / 2).argmax())

    def clocks(self, step: Array) -> Array:
        """Return the four clocks at each step, in units of the high level."""
        return self._wave.take(step[:, None] % self.period + self.ahead - np.arange(4) * self.quarter, mode="wrap")

    def levels(self, step: int) -> Array:
        if self._drive:
            return self._drive.levels[step // self.period]
        count = (step + self._zones * self.quarter) // self._input_period
        bits = count >> np.arange(len(self.cells)).clip(max=62) & 1
        # An input is 0 for the first half of its zone's period, which it learns a step late. So it can show its next
        # value for one step, and that glitch can be a third of a small circuit's published energy.
        return (2 * bits - 1) * ((step - 1 - self._zones * self.quarter) % self.period >= self.period // 2)

    def input_edges(self) -> Array:
        if self._drive:
            return np.arange(0, self.steps, self.period)
        shifts = np.arange(4)[:, None] * self.quarter
        starts = np.arange(1 - self.period, self.steps, self.period)
        edges = (
            starts + shifts,
            starts + shifts + self.period // 2,
            np.arange(0, self.steps + self.period, self._input_period) - shifts,
        )
        return np.concatenate(edges, axis=None)

    def cycle_edges(self) -> Array:
        """Return, shaped (4, cycles + 1), where each zone's cycles meet: as the next zone's clock passes mid-level."""
        first = (np.arange(4) + 1) * self.quarter + self._rise - self.ahead + self.period * bool(self._drive)
        cycles = (self.steps - first[-1]) // self.period
        if cycles < 1:
            raise QcacmmError("the run is too short: the first cycle is dropped, so it needs three or more")
        return first[:, None] + np.arange(cycles + 1) * self.period

    def read_steps(self) -> Array:
        """Return the steps that match each quarter cycle of the cosine clock."""
        return np.arange(round(_PHASE * self.period) - self.ahead, self.steps - 1, self.period / 4).astype(np.int64)

    def chunks(self) -> Iterator[Chunk]:
        """Cut the run wherever an input switches, logic is read, or a zone's cycle ends. Each read starts a piece."""
        reads = self.read_steps()
        events = [0, self.steps], self.cycle_edges(), reads, self.input_edges(), np.arange(0, self.steps, _BATCH)
        stops = np.unique(np.concatenate(events, axis=None).clip(0, self.steps)).tolist()
        read_at = set(reads.tolist())
        for start, stop in itertools.pairwise(stops):
            read = np.zeros(stop - start, bool)
            read[0] = start in read_at
            clocks_j = self.clocks(np.arange(start, stop)) * self._high_j
            rows = np.zeros(len(read), np.int64)
            yield Chunk(start, clocks_j, self.levels(start)[None], rows, np.ones_like(read), read, read)
