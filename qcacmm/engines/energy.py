"""QCADesigner-E's energy model (Sill Torres et al., IEEE TCAD 37(12), 2018): its start and its accounting."""

import itertools

import numpy as np

from qcacmm import limits
from qcacmm.engines.bath import Bath, bath_for
from qcacmm.engines.packing.blocks import aligned
from qcacmm.engines.coupling import couple
from qcacmm.engines.energy_timeline import Timeline
from qcacmm.engines.packing.building import pack
from qcacmm.engines.running import Progress, list_signals
from qcacmm.engines.stimulus import free_zones
from qcacmm.engines.sweep_order import first_order
from qcacmm.errors import QcacmmError
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import ELECTRON_C, Array, Layout, polarization_of
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import Traces, VectorTable

_BATCH = 1000
"""The most steps between emptying the single-precision sums."""


def dissipate(
    layout: Layout, vectors: VectorTable | None, options: EnergyOptions, progress: Progress | None = None
) -> Dissipation:
    """Run the energy model under `vectors`, or exhaustively."""
    from qcacmm.engines.kernels import energy

    bath = bath_for(options, options.time_step_s, options.temperature_k)
    if bath.relaxation > 0.5 or (2.5 * bath.precession) ** 2 > bath.relaxation:
        raise QcacmmError(f"a time step of {options.time_step_s:g} s is too long for Euler's method here; shorten it")
    timeline = Timeline(layout, vectors, options)
    edges, reads = timeline.cycle_edges(), timeline.read_steps()
    limits.check("samples times traces", len(reads) * len(layout.pins), limits.TRACE_VALUES)
    packing = pack(layout, timeline.cells, options)
    state, zones = packing.new_state(), free_zones(layout, timeline.cells)
    work = aligned(energy.ROWS * len(state)).reshape(energy.ROWS, -1)
    if vectors is None:
        free = np.flatnonzero(zones >= 0)
        x, z = _published_start(layout, options, timeline, bath)[:, free]
        work[energy.X, packing.slots[free]], state[packing.slots[free]] = x, z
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


def _published_start(layout: Layout, options: EnergyOptions, timeline: Timeline, bath: Bath) -> Array:
    """Return Lx and Lz of each cell as QCADesigner-E's first run on Linux starts."""
    from qcacmm.engines.kernels.energy import start_up

    zones, state = free_zones(layout, timeline.cells), polarization_of(layout.cells)
    vectors = np.zeros((2, len(state)))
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
