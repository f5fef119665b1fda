"""Compares a netlist with a run of a full engine: every table, in every cycle, on the inputs that it really got."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.model.cells import ZONES, Array
from qcacmm.model.signals import THRESHOLD, UNKNOWN, VectorTable, read_samples
from qcacmm.netlist.netlist import Batch, Netlist
from qcacmm.netlist.nets import NO_NET
from qcacmm.simulation.simulator import Simulator

_LEAST_SHARE = 0.25
"""A cell that is weaker than this share of what its table claims holds no bit."""

Observation = Array
"""The bit of every signal in each cycle of a run, by its number. A net whose cells disagree, or are faint, is UNKNOWN.

The pins have one cycle more than the others.
"""


class Reading(NamedTuple):
    """For signals that share a table, shaped (signals, cycles): the row that each was in, and the bit that it took.

    The row is UNKNOWN where an input was.
    """

    batch: Batch
    rows: Array
    seen: Array

    @property
    def predicted(self) -> Array:
        return np.append(self.batch.truth, UNKNOWN)[self.rows]


def observe(netlist: Netlist, simulator: Simulator, vectors: Array, progress: Progress | None = None) -> Observation:
    """Run `vectors` from power-up. The last only completes the cycle before it."""
    layout = netlist.layout
    count = len(layout.cells)
    cycles = len(vectors) - 1

    def keep(total: int, samples: int) -> Array:
        return read_samples(total, samples).T.ravel()[: ZONES * cycles]

    quarters = simulator.snapshots(VectorTable(layout.input_names, vectors), keep, progress)
    held = quarters.reshape(count, cycles, ZONES)[np.arange(count), :, layout.cells["zone"]]
    leaders, swings, slacks = netlist.holding

    bits = np.full((2 * count, len(vectors)), UNKNOWN, np.int8)
    is_faint = abs(held) < _LEAST_SHARE * (abs(swings) - slacks)[:, None]
    bits[:count, :cycles] = np.where(is_faint, UNKNOWN, held * swings[:, None] > 0)
    members = np.flatnonzero(leaders != NO_NET)
    strays, moments = np.nonzero(bits[members] != bits[leaders[members]])
    bits[leaders[members[strays]], moments] = UNKNOWN
    bits[count:, :cycles] = np.where(abs(held) > THRESHOLD, held > 0, UNKNOWN)
    bits[layout.inputs] = vectors.T
    _finish_late_nets(netlist, bits)
    return bits


def _finish_late_nets(netlist: Netlist, bits: Array) -> None:
    """Take the tables' word for nets of zone 2 that the next vector overturns, and leave the check to the next zone.

    They are read just as that vector arrives, and QCADesigner takes some samples to follow it.
    """
    cycles = np.arange(bits.shape[1] - 1)
    for batch in netlist.batches:
        is_net = batch.signals < len(netlist.layout.cells)
        if (batch.delays < 0).any() and is_net.all():
            late = batch.of(netlist.layout.cells["zone"][batch.signals] == 2)
            bits[late.signals, :-1] = _read(late, bits, cycles).predicted


def finish_split_nets(netlist: Netlist, bits: Observation) -> Observation:
    """Take the tables' word for nets whose cells disagreed, and leave the check to the signals that read them.

    QCADesigner can leave a few cells of a net astray, and the next zone none the worse.
    """
    finished = bits.copy()
    for reading in read_tables(netlist, bits):
        signals = reading.batch.signals
        is_split = (reading.seen == UNKNOWN) & (signals < len(netlist.layout.cells))[:, None]
        finished[signals, 1:-1] = np.where(is_split, reading.predicted, reading.seen)
    return finished


def read_tables(netlist: Netlist, bits: Observation, first: int = 1) -> Iterator[Reading]:
    """Yield what happened to the signals that outputs depend on. In cycle 0 they latch the noise of power-up."""
    is_needed = np.zeros(len(bits), bool)
    is_needed[netlist.needed] = True
    for batch in netlist.batches:
        chosen = is_needed[batch.signals]
        if chosen.any():
            yield _read(batch.of(chosen), bits, np.arange(first, bits.shape[1] - 1))


def _read(batch: Batch, bits: Array, cycles: Array) -> Reading:
    inputs = bits[batch.sources[..., None], cycles - batch.delays[..., None]]
    rows = (inputs.astype(int) << np.arange(inputs.shape[1])[:, None]).sum(axis=1)
    rows[(inputs == UNKNOWN).any(axis=1)] = UNKNOWN
    return Reading(batch, rows, bits[batch.signals[:, None], cycles])


def find_surprises(netlist: Netlist, observation: Observation) -> list[int]:
    """Return the signals that outputs depend on, and that defied a sure row of their tables."""
    surprises = []
    for reading in read_tables(netlist, observation):
        predicted = reading.predicted
        is_wrong = (predicted != UNKNOWN) & (predicted != reading.seen)
        surprises += reading.batch.signals[is_wrong.any(axis=1)].tolist()
    return surprises
