"""Follows a wrong answer upstream, to the cell at which a failing run first parts from one that passes."""

from typing import NamedTuple

import numpy as np

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.model.checks import Report
from qcacmm.model.layout import Array
from qcacmm.model.signals import THRESHOLD, VectorTable, read_samples
from qcacmm.simulation.simulator import Simulator

_MOST_VALUES = 50_000_000
"""Cells times quarter cycles that are recorded. A fault that is older than this is followed as far as that reaches."""

_LEAST_SHARE = 0.1
"""A coupling carries a signal if it is this share of its cell's strongest. A diagonal one is 0.2."""


class Parting(NamedTuple):
    cell: int
    cycle: int


def find_parting(failing: Report, wrongly: Simulator, rightly: Simulator) -> Parting:
    """Run the failing testbench both ways with every cell recorded, and trace the first mismatch back.

    Runs also differ on power-up noise that nothing reads, so only cells that lead to the mismatch count.
    """
    graph = wrongly.circuit.zones
    layout = graph.layout
    mismatch = failing.mismatches[0]
    output = layout.pins[mismatch.signal]
    # Zone k of cycle c holds in quarter 4c + k.
    last = 4 * mismatch.cycle + int(graph.zones[output])
    quarters = range(max(last - _MOST_VALUES // len(layout.cells), 0), last + 1)
    wrong = _record(wrongly, failing.testbench.table, quarters)
    right = _record(rightly, failing.testbench.table, quarters)
    differs = _levels(wrong) != _levels(right)

    # Each step keeps the differing cells of one zone that are joined to those of the step before.
    quarter = last
    cells = _spread(graph, np.array([output]), differs[:, -1] & (graph.zones == quarter % 4))
    while quarter > quarters.start:
        candidates = differs[:, quarter - 1 - quarters.start] & (graph.zones == (quarter - 1) % 4)
        feeding = _touching(graph, cells, candidates)
        if not len(feeding):
            break
        quarter -= 1
        cells = _spread(graph, feeding, candidates)
    return Parting(_best_driven(graph, cells, quarter % 4, differs[:, quarter - quarters.start]), quarter // 4)


def _record(simulator: Simulator, table: VectorTable, quarters: range) -> Array:
    """Return every cell's polarization in each quarter, shaped (cells, quarters)."""

    def keep(cycles: int, samples: int) -> Array:
        return read_samples(cycles, samples).T.ravel()[quarters.start : quarters.stop]

    return simulator.snapshots(table, keep)


def _levels(polarizations: Array) -> Array:
    """Return 1, -1, or 0 for a weak value."""
    return (polarizations > THRESHOLD).astype(np.int8) - (polarizations < -THRESHOLD)


def _neighbours(graph: ZoneGraph, cell: int) -> tuple[Array, Array]:
    """Return the cells that can carry a signal to or from `cell`, and the strength of each coupling."""
    span = slice(graph.network.starts[cell], graph.network.starts[cell + 1])
    strengths = abs(graph.network.energies_j[span])
    strong = strengths >= _LEAST_SHARE * strengths.max(initial=0)
    return graph.network.neighbours[span][strong], strengths[strong]


def _touching(graph: ZoneGraph, cells: Array, allowed: Array) -> Array:
    near = np.unique(np.concatenate([_neighbours(graph, cell)[0] for cell in cells]))
    return near[allowed[near]]


def _spread(graph: ZoneGraph, cells: Array, allowed: Array) -> Array:
    """Return `cells` and all the `allowed` ones that are joined to them."""
    front = cells
    while len(front):
        front = np.setdiff1d(_touching(graph, front, allowed), cells)
        cells = np.append(cells, front)
    return cells


def _best_driven(graph: ZoneGraph, cells: Array, zone: int, differs: Array) -> int:
    """Return the one of `cells` that is most strongly coupled to cells that drive it and are still right."""

    def drive(cell: int) -> float:
        others, strengths = _neighbours(graph, cell)
        zones = graph.zones[others]
        drives = (zones < 0) | (zones == (zone - 1) % 4) | ((zones == zone) & ~differs[others])
        return float(strengths[drives].sum())

    return int(max(cells.tolist(), key=drive))
