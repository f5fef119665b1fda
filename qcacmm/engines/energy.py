"""QCADesigner-E's energy model (Sill Torres et al., IEEE TCAD 37(12), 2018): its start and its accounting."""

import numpy as np

from qcacmm.engines.bath import Bath, bath_for, has_diverged
from qcacmm.engines.clocking import Chunk
from qcacmm.engines.coupling import couple
from qcacmm.engines.energy_timeline import Timeline
from qcacmm.engines.engine import Progress, Solver, check_size, record
from qcacmm.engines.kernels import energy
from qcacmm.engines.packing.building import pack
from qcacmm.engines.packing.memory import aligned
from qcacmm.engines.pass_order import first_order
from qcacmm.engines.stimulus import free_zones
from qcacmm.errors import QcacmmError
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import ELECTRON_C, Array, Layout, polarization_of
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import Traces, VectorTable, list_signals

_MOST_RELAXATION_A_STEP = 0.5
"""Euler's method overshoots once a step is a relaxation time long. This is half of that."""

_PRECESSION_MARGIN = 2.5
"""Euler's method gains the square of a step's angle, which relaxation must outweigh. The angle is twice the bath's
precession at the high clock, and a little more in a field."""

_READS_A_CYCLE = 4


def dissipate(
    layout: Layout, vectors: VectorTable | None, options: EnergyOptions, progress: Progress | None = None
) -> Dissipation:
    """Run the energy model under `vectors`, or exhaustively."""
    bath = bath_for(options, options.time_step_s, options.temperature_k)
    if bath.relaxation > _MOST_RELAXATION_A_STEP or (_PRECESSION_MARGIN * bath.precession) ** 2 > bath.relaxation:
        raise QcacmmError(f"a time step of {options.time_step_s:g} s is too long for Euler's method here; shorten it")
    timeline = Timeline(layout, vectors, options)
    reads = len(timeline.read_steps())
    pins = np.array(list(layout.pins.values()), np.int64)
    check_size(reads, len(pins))
    solver = _EnergySolver(layout, options, timeline, bath)
    if vectors is None:
        solver.start_from(*_published_start(layout, options, timeline, bath))
    recording = record(solver, timeline.chunks(), pins, reads, timeline.steps, progress)
    unit_ev = options.clock_high_j / ELECTRON_C
    return Dissipation(
        per_cycle_ev=solver.per_cycle * unit_ev,
        per_cell_ev=solver.per_cell * unit_ev / len(solver.per_cycle),
        error_ev=solver.balance * unit_ev,
        traces=_logic(layout, recording.values, recording.clocks_j, exhaustive=vectors is None),
    )


class _EnergySolver(Solver):
    """Takes Euler steps, and sums the heat by cycle and by cell, in units of the clock's high level."""

    def __init__(self, layout: Layout, options: EnergyOptions, timeline: Timeline, bath: Bath) -> None:
        self._timeline = timeline
        edges = timeline.cycle_edges()
        self._first_edges = edges[:, 0]
        self._bath = bath
        self._time_step_s = options.time_step_s
        self._packing = pack(layout, timeline.cells, options)
        self._driven_slots = self._packing.slots[timeline.cells]
        z = self._packing.new_state()
        self._run = energy.Run(
            x=aligned(len(z)),
            y=aligned(len(z)),
            z=z,
            next_z=aligned(len(z)),
            last_field=aligned(len(z)),
            heat=aligned(len(z)),
            balance=aligned(len(z)),
        )
        self._zones = free_zones(layout, timeline.cells)
        self._counted = np.flatnonzero((self._zones >= 0) & ~layout.cells["ignore_energy"])
        self.per_cycle = np.zeros(edges.shape[1] - 1)
        self.per_cell = np.zeros(len(layout.cells))
        self.balance = 0.0

    def start_from(self, x: Array, z: Array) -> None:
        """Set Lx and Lz of the free cells, from arrays by cell."""
        free = np.flatnonzero(self._zones >= 0)
        slots = self._packing.slots[free]
        self._run.x[slots] = x[free]
        self._run.z[slots] = z[free]

    def polarizations(self) -> Array:
        return self._packing.polarizations(self._run.z)

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        """A chunk has one row of levels. Only its first step is ever kept, and that is read before it is taken."""
        steps = len(chunk.rows)
        self._run.z[self._driven_slots] = chunk.levels[0]
        if chunk.keep[0]:
            values = self._run.z[None, self._packing.slots[watched]]
        else:
            values = np.empty((0, len(watched)), np.float32)
        # The kernel reads the wave itself: it needs the step before the chunk too, and units of the high level.
        phases = self._timeline.phases(chunk.start - 1)
        energy.advance(self._packing.blocks, self._bath, self._run, self._timeline.wave, phases, steps)
        if has_diverged(self._run.z):
            raise QcacmmError(f"Euler's method diverged; use a time step below {self._time_step_s:g} s")
        self._empty_sums(chunk.start)
        return values, np.ones(steps, bool)

    def _empty_sums(self, step: int) -> None:
        """Book the heat since `step`. Each zone has cycles of its own, and what lies outside them is dropped."""
        cycle_of_zone = (step - self._first_edges) // self._timeline.period
        cycles = cycle_of_zone[self._zones[self._counted]]
        inside = (cycles >= 0) & (cycles < len(self.per_cycle))
        cells = self._counted[inside]
        slots = self._packing.slots[cells]
        heat = self._run.heat[slots].astype(float)
        np.add.at(self.per_cycle, cycles[inside], heat)
        self.per_cell[cells] += heat
        self.balance += self._run.balance[slots].sum(dtype=float)
        self._run.heat.fill(0)
        self._run.balance.fill(0)


def _published_start(layout: Layout, options: EnergyOptions, timeline: Timeline, bath: Bath) -> tuple[Array, Array]:
    """Return Lx and Lz of each cell as QCADesigner-E's first run on Linux starts."""
    state = polarization_of(layout.cells)
    state[timeline.cells] = -1
    zones = free_zones(layout, timeline.cells)
    (first_clocks_j,) = timeline.clocks_j(start=0, count=1)
    clocks_j = np.where(zones >= 0, first_clocks_j[zones], 0)
    coldness_per_j = bath.coldness / options.clock_high_j
    x = np.zeros(len(state))
    z = np.zeros(len(state))
    energy.start_up(couple(layout, options), first_order(layout, seed=1), clocks_j, coldness_per_j, state, x, z)
    return x, z


def _logic(layout: Layout, values: Array, clocks_j: Array, exhaustive: bool) -> Traces:
    """Return whole cycles of the quarter-cycle reads in `values`, shaped (pins, reads)."""
    signals = list_signals(layout, layout.pins)
    reads = values.shape[1]
    if exhaustive:
        # An exhaustive input is driven only while its own zone holds.
        for track, signal in enumerate(signals[: len(layout.inputs)]):
            values[track] = np.roll(values[track], -signal.zone)
        # The last two reads may have rolled round from the start.
        reads -= 2
    cycles = reads // _READS_A_CYCLE
    samples = cycles * _READS_A_CYCLE
    kept = np.arange(samples)
    return Traces(
        signals=signals,
        cycles=cycles,
        samples=samples,
        kept=kept,
        values=values[:, kept],
        clocks_j=clocks_j[:, kept],
        converged=np.ones(samples, bool),
        buses=layout.buses,
    )
