"""QCADesigner-E's energy model (Sill Torres et al., IEEE TCAD 37(12), 2018): its start and its accounting."""

import numpy as np

from qcacmm.engines.bath import Bath, bath_for
from qcacmm.engines.clocking import Chunk
from qcacmm.engines.coupling import couple
from qcacmm.engines.energy_timeline import Timeline
from qcacmm.engines.engine import Progress, Solver, check_size, record
from qcacmm.engines.kernels import energy
from qcacmm.engines.packing.blocks import aligned
from qcacmm.engines.packing.building import pack
from qcacmm.engines.stimulus import free_zones
from qcacmm.engines.sweep_order import first_order
from qcacmm.errors import QcacmmError
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import ELECTRON_C, Array, Layout, polarization_of
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import Traces, VectorTable, list_signals


def dissipate(
    layout: Layout, vectors: VectorTable | None, options: EnergyOptions, progress: Progress | None = None
) -> Dissipation:
    """Run the energy model under `vectors`, or exhaustively."""
    bath = bath_for(options, options.time_step_s, options.temperature_k)
    if bath.relaxation > 0.5 or (2.5 * bath.precession) ** 2 > bath.relaxation:
        raise QcacmmError(f"a time step of {options.time_step_s:g} s is too long for Euler's method here; shorten it")
    timeline = Timeline(layout, vectors, options)
    reads = len(timeline.read_steps())
    pins = np.array(list(layout.pins.values()), np.int64)
    check_size(reads, len(pins))
    solver = _EnergySolver(layout, options, timeline, bath)
    if vectors is None:
        solver.start_from(_published_start(layout, options, timeline, bath))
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
        self._edges = timeline.cycle_edges()
        self._bath = bath
        self._time_step_s = options.time_step_s
        self._packing = pack(layout, timeline.cells, options)
        self._state = self._packing.new_state()
        self._work = aligned(energy.ROWS * len(self._state)).reshape(energy.ROWS, -1)
        self._zones = free_zones(layout, timeline.cells)
        self._counted = np.flatnonzero((self._zones >= 0) & ~layout.cells["ignore_energy"])
        self.per_cycle = np.zeros(self._edges.shape[1] - 1)
        self.per_cell = np.zeros(len(self._zones))
        self.balance = 0.0

    def start_from(self, vectors: Array) -> None:
        """Set Lx and Lz of the free cells."""
        free = np.flatnonzero(self._zones >= 0)
        slots = self._packing.slots[free]
        self._work[energy.X, slots] = vectors[0, free]
        self._state[slots] = vectors[1, free]

    def polarizations(self) -> Array:
        return self._packing.polarizations(self._state)

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        """Only a chunk's first step is ever kept, and it is read before it is taken."""
        slots = self._packing.slots
        self._state[slots[self._timeline.cells]] = chunk.levels[0]
        values = self._state[None, slots[watched]][: int(chunk.keep[0])]
        clocks = self._timeline.clocks(np.arange(chunk.start - 1, chunk.start + len(chunk.rows)))
        energy.advance(self._packing.blocks, self._bath, self._state, self._work, clocks)
        if not abs(self._state).max() < 1.05:
            raise QcacmmError(f"Euler's method diverged; use a time step below {self._time_step_s:g} s")
        self._empty_sums(chunk.start)
        return values, np.ones(len(chunk.rows), bool)

    def _empty_sums(self, step: int) -> None:
        """Book the heat since `step`. Each zone has cycles of its own, and what lies outside them is dropped."""
        cycle_of_zone = (step - self._edges[:, 0]) // self._timeline.period
        cycles = cycle_of_zone[self._zones[self._counted]]
        inside = (cycles >= 0) & (cycles < len(self.per_cycle))
        cells = self._counted[inside]
        slots = self._packing.slots[cells]
        heat = self._work[energy.BATH, slots].astype(float)
        np.add.at(self.per_cycle, cycles[inside], heat)
        self.per_cell[cells] += heat
        self.balance += self._work[energy.BALANCE, slots].sum(dtype=float)
        self._work[[energy.BATH, energy.BALANCE]] = 0


def _published_start(layout: Layout, options: EnergyOptions, timeline: Timeline, bath: Bath) -> Array:
    """Return Lx and Lz of each cell as QCADesigner-E's first run on Linux starts."""
    zones, state = free_zones(layout, timeline.cells), polarization_of(layout.cells)
    vectors = np.zeros((2, len(state)))
    state[timeline.cells] = -1
    clocks_j = np.where(zones >= 0, timeline.clocks(np.zeros(1, int))[0, zones] * options.clock_high_j, 0)
    energy.start_up(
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
