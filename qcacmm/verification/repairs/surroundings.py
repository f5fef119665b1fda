"""What each cell has around it, as a row of small numbers that is called its view."""

from functools import cached_property

import numpy as np

from qcacmm.analysis.nearby import NO_CELL, CellFinder
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.model.cells import Array, Function, centres_nm
from qcacmm.verification.repairs.edits import TURNED_DEG, angles_deg

# The places around a cell, as x + iy in pitches and in layers: its sides, its corners, and then above and below it.
# Corner k lies between the sides k and k + 1.
STEPS = np.array([1, 1j, -1, -1j, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 0, 0])
RISES = np.array([0, 0, 0, 0, 0, 0, 0, 0, 1, -1])
OPPOSITES = np.array([2, 3, 0, 1, 6, 7, 4, 5, 9, 8])
SIDES = [0, 1, 2, 3]
CORNERS = [4, 5, 6, 7]
STACKED = [8, 9]

EMPTY = -1
"""The function of a site without a cell."""

UPRIGHT = 0
TURNED = 1
ASKEW = 2

STATE = np.dtype([("function", "i1"), ("zone", "i1"), ("tilt", "i1")])
"""What counts of a site. An input or a fixed cell has the zone 0, since it has no clock."""

NOTHING = np.array((EMPTY, 0, UPRIGHT), STATE)

_STRAIGHT_DEG = 2
"""A cell is askew if it is further than this from upright, and from 45 degrees."""

_FEWEST_SPACED_CELLS = 12
"""Among fewer cells, one that is missing can change the typical distance. Their size then gives the pitch."""


def is_clocked(states: Array) -> Array:
    return (states["function"] == Function.NORMAL) | (states["function"] == Function.OUTPUT)


class Surroundings:
    """The `states` of a layout's cells, with one more at the end for NO_CELL, and the `neighbours` of each."""

    def __init__(self, graph: ZoneGraph) -> None:
        self.layout = graph.layout
        cells = self.layout.cells
        self.pitch_nm = graph.pitch_nm if len(cells) >= _FEWEST_SPACED_CELLS else self.layout.cell_pitch_nm
        self.centres_nm = centres_nm(cells)
        self.layers = cells["layer"]
        self.finder = CellFinder(cells, self.pitch_nm)
        states = np.zeros(len(cells), STATE)
        states["function"] = cells["function"]
        states["zone"] = np.where(is_clocked(states), cells["zone"], 0)
        states["tilt"] = _tilts(angles_deg(cells))
        self.states = np.append(states, NOTHING)
        self.neighbours = self.around(self.centres_nm, self.layers)

    def around(self, points_nm: Array, layers: Array) -> Array:
        """Return the cell in each of the places around some points, or NO_CELL, shaped (points, places)."""
        columns = [
            self.finder.find(points_nm + step * self.pitch_nm, layers + rise) for step, rise in zip(STEPS, RISES)
        ]
        return np.stack(columns, axis=1)

    @cached_property
    def views(self) -> Array:
        """For each cell: the states in the places around it, and then its own."""
        return self.states[np.column_stack([self.neighbours, np.arange(len(self.neighbours))])]

    def free_sites(self, cells: Array) -> tuple[Array, Array]:
        """Return the points and layers next to some cells at which there is room for another."""
        points_nm = (self.centres_nm[cells, None] + STEPS * self.pitch_nm).ravel()
        layers = (self.layers[cells, None] + RISES).ravel()
        has_room = (layers >= 0) & (layers <= self.layers.max())
        # A new cell's corners, drawn in a little so that it may touch its neighbours.
        for corner in STEPS[CORNERS]:
            has_room &= self.finder.find(points_nm + 0.4 * corner * self.pitch_nm, layers) == NO_CELL
        sites = np.unique(np.column_stack([layers, points_nm.imag, points_nm.real])[has_room].round(6), axis=0)
        return sites[:, 2] + 1j * sites[:, 1], sites[:, 0].astype(int)


def _tilts(degrees: Array) -> Array:
    from_turned = abs(degrees - TURNED_DEG)
    tilts = np.full(len(degrees), ASKEW)
    tilts[from_turned < _STRAIGHT_DEG] = TURNED
    tilts[from_turned > TURNED_DEG - _STRAIGHT_DEG] = UPRIGHT
    return tilts
