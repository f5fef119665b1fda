"""Compares a netlist with a run of a full engine: every table, in every cycle, on the inputs that it really got."""

from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import ZONES, Array
from qcacmm.model.signals import THRESHOLD, UNKNOWN, VectorTable, read_samples
from qcacmm.netlist.netlist import Netlist
from qcacmm.netlist.nets import NO_NET
from qcacmm.netlist.unrolling import Moment
from qcacmm.simulation.simulator import Simulator


class Observation(NamedTuple):
    """The bit of every signal in each cycle of a run, by its number. A net whose cells disagree is UNKNOWN.

    The pins have one cycle more than the others. From the cycle `settled` on, the cells that should be constant are.
    """

    bits: Array
    settled: int


def observe(netlist: Netlist, simulator: Simulator, vectors: Array) -> Observation:
    """Run `vectors` from power-up. The last only completes the cycle before it."""
    layout = netlist.layout
    count = len(layout.cells)
    cycles = len(vectors) - 1

    def keep(total: int, samples: int) -> Array:
        return read_samples(total, samples).T.ravel()[: ZONES * cycles]

    quarters = simulator.snapshots(VectorTable(layout.input_names, vectors), keep).reshape(count, cycles, ZONES)
    held = quarters[np.arange(count), :, layout.cells["zone"]]
    leaders, centres, swings, slacks = netlist.holding

    bits = np.full((2 * count, len(vectors)), UNKNOWN, np.int8)
    bits[:count, :cycles] = held * swings[:, None] > 0
    members = np.flatnonzero(leaders != NO_NET)
    strays, moments = np.nonzero(bits[members] != bits[leaders[members]])
    bits[leaders[members[strays]], moments] = UNKNOWN
    bits[count:, :cycles] = np.where(abs(held) > THRESHOLD, held > 0, UNKNOWN)
    bits[layout.inputs] = vectors.T

    # A constant takes some cycles to travel from its fixed cell.
    constants = np.flatnonzero(abs(centres) > slacks)
    is_right = held[constants] * centres[constants, None] > 0
    is_on_its_way = ~is_right[is_right[:, cycles // 2 :].all(axis=1)].all(axis=0)
    return Observation(bits, int(np.flatnonzero(is_on_its_way).max(initial=-1)) + 1)


def find_surprises(netlist: Netlist, observation: Observation, first: int, strictly: bool = False) -> list[Moment]:
    """Return the signals that outputs depend on and that defied their tables, each with its first such cycle.

    Cycles before `first` are left out. So are unsure rows and unsure inputs, unless the comparison is made `strictly`.
    """
    bits = observation.bits
    cycles = np.arange(max(first, 1), bits.shape[1] - 1)
    is_needed = np.zeros(len(bits), bool)
    is_needed[netlist.needed] = True
    surprises = []
    for batch in netlist.batches:
        chosen = is_needed[batch.signals]
        if not chosen.any() or not len(cycles):
            continue
        signals = batch.signals[chosen]
        inputs = bits[batch.sources[chosen, :, None], cycles - batch.delays[chosen, :, None]]
        rows = (inputs.clip(0).astype(int) << np.arange(inputs.shape[1])[:, None]).sum(axis=1)
        predicted = np.array(batch.truth)[rows]
        is_claimed = (predicted != UNKNOWN) & (inputs != UNKNOWN).all(axis=1)
        is_wrong = predicted != bits[signals[:, None], cycles]
        defied = is_wrong | ~is_claimed if strictly else is_wrong & is_claimed
        for place in np.flatnonzero(defied.any(axis=1)).tolist():
            surprises.append(Moment(int(signals[place]), int(cycles[defied[place].argmax()])))
    return sorted(surprises, key=lambda moment: (moment.cycle, netlist.zone_of(moment.signal), moment.signal))
