"""What a circuit holds after its first cycle. Zone 2 wakes up latched to stray fields, which no table covers."""

from collections.abc import Sequence

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.checking import Observation, read_tables
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.recovery import Recovery
from qcacmm.netlist.truths import Truth

_MOST_INPUTS = 7
_SAMPLED_VECTORS = 16
_FEWEST_VECTORS = 4
_CELL_RUNS = 200_000
"""Cells times first vectors. With more inputs or cells than these allow, only some first vectors are tried."""

_MOST_SEEDS = 8
_CELL_SAMPLES = 5e6
"""What QCADesigner's runs of one first vector may take. How it wakes a loop can hang on its seed."""

_CYCLES = 4
"""By then the noise of power-up has become bits that the tables know."""


def first_bits(recovery: Recovery, signals: Sequence[int]) -> list[Truth]:
    """Return the bit that each signal has in cycle 0, as a table over the first vector, or as a table of one row.

    It is UNKNOWN where the tables would not carry on from it as the cells do, or QCADesigner wakes a loop otherwise.
    """
    netlist = recovery.netlist
    inputs = len(netlist.inputs)
    affordable = _CELL_RUNS // len(netlist.layout.cells)
    random = np.random.RandomState(0)
    is_exhaustive = inputs <= _MOST_INPUTS and 1 << inputs <= affordable
    if is_exhaustive:
        firsts = np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1
    else:
        firsts = random.randint(2, size=(int(np.clip(affordable, _FEWEST_VECTORS, _SAMPLED_VECTORS)), inputs))
        # Each vector comes with its inverse, so that every pin takes both values.
        firsts[1::2] = 1 - firsts[: len(firsts) // 2 * 2 : 2]
    lasting = sources_first(recovery.logic.states, netlist.sources)
    later = random.randint(2, size=(len(firsts), _CYCLES, inputs))
    runs = [_wake(recovery, np.vstack([first, rest]), signals, lasting) for first, rest in zip(firsts, later)]
    tables = [tuple(column) for column in np.array(runs).T.tolist()]
    if is_exhaustive:
        return tables
    return [table[:1] if len(set(table)) == 1 else (UNKNOWN,) for table in tables]


def _wake(recovery: Recovery, vectors: Array, signals: Sequence[int], lasting: Sequence[int]) -> Array:
    """Return the first bits of one run. The `lasting` signals feed loops, and the others only pass noise on."""
    observation = recovery.observe(vectors)
    bits = observation[signals, 0]
    astray = [np.empty(0, int)]
    for reading in read_tables(recovery.netlist, observation):
        is_astray = (reading.predicted != reading.seen) | (reading.seen == UNKNOWN)
        astray.append(reading.batch.signals[is_astray.any(axis=1)])
    strays = np.concatenate(astray)
    if np.isin(strays, lasting).any() or _wakes_otherwise(recovery, vectors, observation):
        bits[:] = UNKNOWN
    elif len(strays):
        bits[~np.isin(signals, lasting)] = UNKNOWN
    return bits


def _wakes_otherwise(recovery: Recovery, vectors: Array, observation: Observation) -> bool:
    states = list(recovery.logic.states)
    if not states:
        return False
    cell_samples = len(recovery.netlist.layout.cells) * len(vectors) * recovery.pace
    seeds = int(np.clip(_CELL_SAMPLES // cell_samples, 1, _MOST_SEEDS))
    replays = recovery.observe_all(recovery.options.replays(1, seeds), vectors)
    return any((replayed[states] != observation[states]).any() for replayed in replays)
