"""What a circuit holds after its first cycle. Zone 2 wakes up latched to stray fields, which no table covers."""

from collections.abc import Sequence

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.checking import read_tables
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.recovery import Recovery
from qcacmm.netlist.truths import Truth

_MOST_INPUTS = 7
_SAMPLED_VECTORS = 16
_FEWEST_VECTORS = 4
_CELL_RUNS = 200_000
"""Cells times first vectors. With more inputs or cells than these allow, only some first vectors are tried."""

_MOST_SEEDS = 8
_CELL_SAMPLES = 1e8
"""What QCADesigner's runs of the first vectors may take. How it wakes a loop can hang on its seed."""

_CYCLES = 4
"""By then the noise of power-up has become bits that the tables know."""


def first_bits(recovery: Recovery, signals: Sequence[int]) -> list[Truth]:
    """Return the bit that each signal has in cycle 0, as a table over the first vector, or as a table of one row.

    It is UNKNOWN where the tables would not carry on from it as the cells do.
    """
    netlist = recovery.netlist
    runs = _first_runs(recovery)
    lasting = sources_first(recovery.logic.states, netlist.sources)
    bits = [_wake(recovery, vectors, signals, lasting) for vectors in runs]
    tables = [tuple(column) for column in np.array(bits).T.tolist()]
    if _is_exhaustive(recovery):
        return tables
    return [table[:1] if len(set(table)) == 1 else (UNKNOWN,) for table in tables]


def _is_exhaustive(recovery: Recovery) -> bool:
    inputs = len(recovery.netlist.inputs)
    return inputs <= _MOST_INPUTS and len(recovery.netlist.layout.cells) << inputs <= _CELL_RUNS


def _first_runs(recovery: Recovery) -> Array:
    """Return short runs that each start with another vector, shaped (runs, vectors, inputs)."""
    inputs = len(recovery.netlist.inputs)
    random = np.random.RandomState(0)
    if _is_exhaustive(recovery):
        firsts = np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1
    else:
        count = np.clip(_CELL_RUNS // len(recovery.netlist.layout.cells), _FEWEST_VECTORS, _SAMPLED_VECTORS)
        half = random.randint(2, size=(count // 2, inputs))
        # Each vector comes with its inverse, so that every pin takes both values.
        firsts = np.vstack([half, 1 - half])
    return np.hstack([firsts[:, None], random.randint(2, size=(len(firsts), _CYCLES, inputs))])


def _wake(recovery: Recovery, vectors: Array, signals: Sequence[int], lasting: Sequence[int]) -> Array:
    """Return the first bits of one run. The `lasting` signals feed loops, and the others only pass noise on."""
    observation = recovery.observe(vectors)
    bits = observation[signals, 0]
    astray = [np.empty(0, int)]
    for reading in read_tables(recovery.netlist, observation):
        is_astray = (reading.predicted != reading.seen) | (reading.seen == UNKNOWN)
        astray.append(reading.batch.signals[is_astray.any(axis=1)])
    strays = np.concatenate(astray)
    if np.isin(strays, lasting).any():
        bits[:] = UNKNOWN
    elif len(strays):
        bits[~np.isin(signals, lasting)] = UNKNOWN
    return bits


def qcadesigner_wakes_otherwise(recovery: Recovery) -> bool:
    """Tell whether some run of QCADesigner leaves a loop in another state than the converged model does."""
    states = list(recovery.logic.states)
    if not states:
        return False
    runs = _first_runs(recovery)[:_SAMPLED_VECTORS]
    cell_samples = len(recovery.netlist.layout.cells) * len(runs) * (_CYCLES + 1) * recovery.pace
    replays = recovery.options.replays(1, int(np.clip(_CELL_SAMPLES // cell_samples, 1, _MOST_SEEDS)))
    for vectors in runs:
        converged, *replayed = recovery.observe_all([recovery.options, *replays], vectors)
        if any((each[states] != converged[states]).any() for each in replayed):
            return True
    return False
