"""QCADesigner-E's clock and inputs, step by step."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from qcacmm import limits
from qcacmm.engines.clocking import ZONES, Chunk
from qcacmm.engines.stimulus import drive_for, significance
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import VectorTable

_LAG_PERIODS = 3 / 8
"""How far this clock lags the cosine one."""

_SIGMAS_A_SLOPE = 3
"""QCADesigner-E's edge is half a Gaussian bell, and its slope time is this many standard deviations."""

_FEWEST_STEPS_A_PERIOD = 64
"""Leaves 16 steps between one zone's edge and the next's."""

_MOST_STEPS_A_PERIOD = 20_000_000
"""One period of the clock is kept in memory, which is 160 MB at this size."""

_CHUNK_STEPS = 1000
"""The most steps between emptying the solver's single-precision sums, which lose digits as they grow."""

_HIGHEST_BIT = 62
"""Of a count in a signed 64-bit integer. No run is long enough to set it, so all later inputs can share it."""


class Timeline:
    """The clock and the inputs at each step.

    An exhaustive run follows QCADesigner-E. Under a vector table the clock starts `_LAG_PERIODS` ahead, so that
    power-up, input edges and reads fall where they do under the cosine clock.

    The run has `steps` steps and a clock cycle has `period`. `cells` are the driven inputs. `wave` is the clock in
    units of its high level, for a period and a chunk more, so that a chunk never wraps around.
    """

    def __init__(self, layout: Layout, vectors: VectorTable | None, options: EnergyOptions) -> None:
        self.period = _steps_in(options.period_s, options)
        self._quarter = self.period // 4
        self._input_period = _steps_in(options.input_period_s or options.period_s, options)
        limits.check("time steps a period", self.period, _MOST_STEPS_A_PERIOD, "use a longer time step")
        if min(self.period, self._input_period) < _FEWEST_STEPS_A_PERIOD or options.slope_s > options.period_s / 2:
            raise QcacmmError(
                f"a period must be at least {_FEWEST_STEPS_A_PERIOD} time steps, and the clock's twice its slope"
            )
        self._drive = drive_for(layout, vectors) if vectors else None
        if self._drive:
            if options.duration_s:
                raise QcacmmError("a vector table lasts one clock period a vector; set the period, not the duration")
            self.cells = self._drive.cells
            self.steps = self._drive.cycles * self.period
            self._ahead = round(_LAG_PERIODS * self.period)
        else:
            self.cells = layout.inputs[significance(layout)]
            self.steps = _steps_in(options.duration_s or options.usual_duration_s, options)
            self._ahead = 0
        limits.check("time steps", self.steps, limits.TIME_STEPS, "use a shorter run or a longer time step")
        self._zone_delays = np.arange(ZONES) * self._quarter
        self._input_delays = self._zone_delays[layout.cells["zone"][self.cells]]
        self._input_bits = np.arange(len(self.cells)).clip(max=_HIGHEST_BIT)

        self._high_j = options.clock_high_j
        self.wave = np.pad(_one_period(self.period, options), (0, _CHUNK_STEPS), mode="wrap")
        mid_level = (1 + options.clock_low_j / options.clock_high_j) / 2
        self._rise = int((self.wave > mid_level).argmax())

    def phases(self, step: int) -> Array:
        """Return where in `wave` each zone's clock is at a step."""
        return (step + self._ahead - self._zone_delays) % self.period

    def clocks_j(self, start: int, count: int) -> Array:
        """Return the clocks of `count` steps from `start`, a chunk at most, shaped (steps, 4)."""
        by_zone = np.array([self.wave[phase : phase + count] for phase in self.phases(start).tolist()])
        return by_zone.T * self._high_j

    def levels(self, step: int) -> Array:
        """Return the polarization of each of `cells` at a step."""
        if self._drive:
            return self._drive.levels[step // self.period]
        count = (step + self._input_delays) // self._input_period
        bits = (count >> self._input_bits) & 1
        # An input is 0 for the first half of its zone's period, which it learns a step late. So it can show its next
        # value for one step, and that glitch is part of published energies.
        driven = (step - 1 - self._input_delays) % self.period >= self.period // 2
        return np.where(driven, 2 * bits - 1, 0)

    def _input_edges(self) -> Array:
        """Return the steps at which `levels` may change, in no order. Some lie outside the run."""
        if self._drive:
            return np.arange(0, self.steps, self.period)
        delays = self._zone_delays[:, None]
        releases = np.arange(1 - self.period, self.steps, self.period) + delays
        onsets = releases + self.period // 2
        counts = np.arange(0, self.steps + self.period, self._input_period) - delays
        return np.concatenate([releases, onsets, counts], axis=None)

    def cycle_edges(self) -> Array:
        """Return, shaped (4, cycles + 1), where each zone's cycles meet: as the next zone's clock passes mid-level."""
        first = self._zone_delays + self._quarter + self._rise - self._ahead
        if self._drive:
            first += self.period
        cycles = (self.steps - first[-1]) // self.period
        if cycles < 1:
            raise QcacmmError("the run is too short: the first cycle is dropped, so it needs three or more")
        return first[:, None] + np.arange(cycles + 1) * self.period

    def read_steps(self) -> Array:
        """Return the steps that match each quarter cycle of the cosine clock."""
        first = round(_LAG_PERIODS * self.period) - self._ahead
        return np.arange(first, self.steps - 1, self.period / 4).astype(np.int64)

    def chunks(self) -> Iterator[Chunk]:
        """Cut the run wherever an input switches, logic is read, or a zone's cycle ends. Each read starts a piece."""
        reads = self.read_steps()
        regular = np.append(np.arange(0, self.steps, _CHUNK_STEPS), self.steps)
        events = np.concatenate([regular, self.cycle_edges(), reads, self._input_edges()], axis=None)
        cuts = np.unique(events.clip(0, self.steps)).tolist()
        read_at = set(reads.tolist())
        for start, stop in itertools.pairwise(cuts):
            count = stop - start
            read = np.zeros(count, bool)
            read[0] = start in read_at
            yield Chunk(
                start=start,
                clocks_j=self.clocks_j(start, count),
                levels=self.levels(start)[None],
                rows=np.zeros(count, np.int64),
                moved=np.ones(count, bool),
                read=read,
                keep=read,
            )


def _steps_in(time_s: float, options: EnergyOptions) -> int:
    # Rounded first, so that the error of the division does not add a step.
    return max(math.ceil(round(time_s / options.time_step_s, 6)), 1)


def _one_period(period: int, options: EnergyOptions) -> Array:
    """Return the clock at each step of a period, in units of its high level. It rises first, and falls half way."""
    step = np.arange(period)
    half = period // 2
    rising = step < half
    since_edge = np.where(rising, step, step - half)
    bell = np.exp(-0.5 * (since_edge * _SIGMAS_A_SLOPE / _steps_in(options.slope_s, options)) ** 2)
    height = np.where(rising, 1 - bell, bell)
    low = options.clock_low_j / options.clock_high_j
    shift = options.clock_shift_j / options.clock_high_j
    return (low + (1 - low) * height + shift).clip(low, 1)
