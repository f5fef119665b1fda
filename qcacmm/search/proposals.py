"""Lists the edits that can be made at and around some cells."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from qcacmm.analysis.nearby import NO_CELL
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.model.cells import Array, Function, Site
from qcacmm.model.layout import Layout
from qcacmm.sweeps.defects import removable
from qcacmm.verification.repairs import edits
from qcacmm.verification.repairs.edits import Edit
from qcacmm.verification.repairs.surroundings import CORNERS, SIDES, STEPS, TURNED, Surroundings, is_clocked

Proposal = Callable[[], Edit]
"""Makes an edit. Most are never asked for."""


def list_proposals(layout: Layout, cells: Array) -> list[Proposal]:
    """Return ways to remove, rezone, flip or move those `cells` that are no pins, and to add a cell beside any."""
    near = Surroundings(ZoneGraph(layout))
    proposals = list(_additions(near, cells))
    for cell in cells[removable(layout.cells[cells])].tolist():
        proposals += _alterations(near, cell)
    return proposals


def _kinds_among(near: Surroundings, cells: Array) -> list[tuple[int, bool]]:
    """Return the zones of some cells, each with whether the cell is rotated."""
    states = near.states[cells]
    clocked = states[is_clocked(states)]
    return sorted(set(zip(clocked["zone"].tolist(), (clocked["tilt"] == TURNED).tolist())))


def _additions(near: Surroundings, cells: Array) -> Iterator[Proposal]:
    """A new cell is fixed, or is like one of its neighbours."""
    points_nm, layers = near.free_sites(cells)
    for point_nm, layer, neighbours in zip(points_nm.tolist(), layers.tolist(), near.around(points_nm, layers)):
        site = Site(point_nm.real, point_nm.imag, layer)
        for zone, is_turned in _kinds_among(near, neighbours):
            yield partial(edits.add, near.layout, site, zone, is_turned)
        for polarization in -1, 1:
            yield partial(edits.add_fixed, near.layout, site, polarization)


def _alterations(near: Surroundings, cell: int) -> Iterator[Proposal]:
    layout = near.layout
    neighbours = near.neighbours[cell]
    yield partial(edits.remove, layout, cell)
    if layout.cells["function"][cell] == Function.FIXED:
        yield partial(edits.flip, layout, cell)
    else:
        zones = {zone for zone, _ in _kinds_among(near, neighbours)}
        for zone in sorted(zones - {layout.cells["zone"][cell]}):
            yield partial(edits.rezone, layout, cell, zone)
    in_plane = np.array(SIDES + CORNERS)
    for step in STEPS[in_plane[neighbours[in_plane] == NO_CELL]].tolist():
        yield partial(edits.move, layout, cell, step * near.pitch_nm)
