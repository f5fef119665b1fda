"""QCADesigner-E's energy model (Sill Torres et al., IEEE TCAD 37(12), 2018): its clock, inputs and accounting."""

import itertools
import math

import numpy as np

from qcacmm import limits
from qcacmm.engines.bath import Bath, bath_for
from qcacmm.engines.blocks import aligned, pack
from qcacmm.engines.coupling import couple
from qcacmm.engines.running import Progress, list_signals
from qcacmm.engines.stimulus import drive_for, free_zones, significance
from qcacmm.engines.sweep_order import first_order
from qcacmm.errors import QcacmmError
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import ELECTRON_C, Array, Layout, polarization_of
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import Traces, VectorTable

_DURATION_S = 50e-12
_PHASE = 3 / 8
"""How far this clock lags the cosine one, in periods."""

_BATCH = 1000
"""The most steps between emptying the single-precision sums."""

_MOST_STEPS_A_PERIOD = 20_000_000


class _Timeline:
    """The clock and the inputs at each step.

    An exhaustive run follows QCADesigner-E. Under a vector table the clock starts `_PHASE` ahead, so that power-up,
    input edges and reads fall where they do under the cosine clock.
    """

    def __init__(self, layout: Layout, vectors: VectorTable | None, options: EnergyOptions) -> None:
        def steps(time_s: float) -> int:
            return math.ceil(round(time_s / options.time_step_s, 6))

        self.period, self._input_period = steps(options.period_s), steps(options.input_period_s or options.period_s)
        limits.check("time steps a period", self.period, _MOST_STEPS_A_PERIOD, "use a longer time step")
        if self.period < 64 or options.slope_s > options.period_s / 2:
            raise QcacmmError("the clock period must be at least 64 time steps, and twice the slope")
        self._drive = drive_for(layout, vectors) if vectors else None
        if self._drive:
            if options.duration_s:
                raise QcacmmError("a vector table lasts one clock period a vector; set the period, not the duration")
            self.cells, self.ahead, self.steps = (
                self._drive.cells,
                round(_PHASE * self.period),
                self._drive.cycles * self.period,
            )
        else:
            self.cells, self.ahead = layout.inputs[significance(layout)], 0
            self.steps = steps(options.duration_s or _DURATION_S)
        limits.check("time steps", self.steps, limits.TIME_STEPS, "use a shorter run or a longer time step")
        self._zones = layout.cells["zone"][self.cells].astype(np.int64)
        self.quarter, half = self.period // 4, self.period // 2
        step = np.arange(self.period)
        edge = np.exp(
            -0.5 * (np.where(step < half, step, step - half) * 3 * options.time_step_s / options.slope_s) ** 2
        )
        low = options.clock_low_j / options.clock_high_j
        self._wave = (
            low + (1 - low) * np.where(step < half, 1 - edge, edge) + options.clock_shift_j / options.clock_high_j
        ).clip(low, 1)
        self._rise = int((self._wave > (1 + low) / 2).argmax())

    def clocks(self, step: Array) -> Array:
        """Return the four clocks at each step, in units of the high level."""
        return self._wave[(step[:, None] + self.ahead - np.arange(4) * self.quarter) % self.period]

    def levels(self, step: int) -> Array:
        if self._drive:
            return self._drive.levels[step // self.period]
        count = (step + self._zones * self.quarter) // self._input_period
        bits = count >> np.arange(len(self.cells)).clip(max=62) & 1
        # An input is 0 for the first half of its zone's period, which it learns a step late. So it can show its next
        # value for one step, and that glitch is up to half of a small circuit's published energy.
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


def dissipate(
    layout: Layout, vectors: VectorTable | None, options: EnergyOptions, progress: Progress | None = None
) -> Dissipation:
    """Run the energy model under `vectors`, or exhaustively."""
    from qcacmm.engines.kernels import energy

    bath = bath_for(options, options.time_step_s, options.temperature_k)
    if bath.relaxation > 0.5 or (2.5 * bath.precession) ** 2 > bath.relaxation:
        raise QcacmmError(f"a time step of {options.time_step_s:g} s is too long for Euler's method here; shorten it")
    timeline = _Timeline(layout, vectors, options)
    edges, reads = timeline.cycle_edges(), timeline.read_steps()
    limits.check("samples times traces", len(reads) * len(layout.pins), limits.TRACE_VALUES)
    packing = pack(layout, timeline.cells, options)
    state, zones = packing.new_state(), free_zones(layout, timeline.cells)
    work = aligned(energy.ROWS * len(state)).reshape(energy.ROWS, -1)
    if vectors is None:
        free = zones >= 0
        work[energy.X, packing.slots[free]], state[packing.slots[free]] = _published_start(
            layout, options, timeline, bath
        )[:, free]
    counted = np.flatnonzero((zones >= 0) & ~layout.cells["ignore_energy"])
    slots, pins = packing.slots[counted], packing.slots[list(layout.pins.values())]
    per_cycle, per_cell, balance = np.zeros(edges.shape[1] - 1), np.zeros(len(zones)), 0.0
    values = np.zeros((len(pins), len(reads)), np.float32)

    events = [0, timeline.steps], edges, reads, timeline.input_edges(), np.arange(0, timeline.steps, _BATCH)
    stops = np.unique(np.concatenate(events, axis=None).clip(0, timeline.steps)).tolist()
    for start, stop in itertools.pairwise(stops):
        state[packing.slots[timeline.cells]] = timeline.levels(start)
        values[:, reads.searchsorted(start) : reads.searchsorted(stop)] = state[pins, None]
        energy.advance(packing.blocks, bath, state, work, timeline.clocks(np.arange(start - 1, stop)))
        if not abs(state).max() < 1.05:
            raise QcacmmError(f"Euler's method diverged; use a time step below {options.time_step_s:g} s")
        cycle = ((start - edges[:, 0]) // timeline.period)[zones[counted]]
        inside = (cycle >= 0) & (cycle < len(per_cycle))
        heat = work[energy.BATH, slots[inside]].astype(float)
        np.add.at(per_cycle, cycle[inside], heat)
        per_cell[counted[inside]] += heat
        balance += work[energy.BALANCE, slots[inside]].sum(dtype=float)
        work[[energy.BATH, energy.BALANCE]] = 0
        if progress:
            progress(stop / timeline.steps)
    ev = options.clock_high_j / ELECTRON_C
    traces = _logic(layout, values, timeline.clocks(reads).T * options.clock_high_j, exhaustive=vectors is None)
    return Dissipation(
        per_cycle_ev=per_cycle * ev, per_cell_ev=per_cell * ev / len(per_cycle), error_ev=balance * ev, traces=traces
    )


def _published_start(layout: Layout, options: EnergyOptions, timeline: _Timeline, bath: Bath) -> Array:
    """Return Lx and Lz of each cell as QCADesigner-E's first run on Linux starts."""
    from qcacmm.engines.kernels.energy import start_up

    zones, state, vectors = (
        free_zones(layout, timeline.cells),
        polarization_of(layout.cells),
        np.zeros((2, len(layout.cells))),
    )
    state[timeline.cells] = -1
    clocks_j = np.where(zones >= 0, timeline.clocks(np.zeros(1, int))[0, zones] * options.clock_high_j, 0)
    start_up(
        couple(layout, options), first_order(layout, 1), clocks_j, bath.coldness / options.clock_high_j, state, vectors
    )
    return vectors


def _logic(layout: Layout, values: Array, clocks_j: Array, exhaustive: bool) -> Traces:
    """Return whole cycles of quarter-cycle samples."""
    signals, samples = list_signals(layout, layout.pins), values.shape[1] // 4 * 4
    if exhaustive:
        # An exhaustive input is driven only while its own zone holds.
        for row, signal in enumerate(signals[: len(layout.inputs)]):
            values[row] = np.roll(values[row], -signal.zone)
        samples = (values.shape[1] - 2) // 4 * 4
    kept = np.arange(samples)
    return Traces(
        signals=signals,
        cycles=samples // 4,
        samples=samples,
        kept=kept,
        values=values[:, kept],
        clocks_j=clocks_j[:, kept],
        converged=np.ones(samples, bool),
        buses=layout.buses,
    )
