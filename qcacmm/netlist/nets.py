"""What each cell holds when its zone is read, in terms of nets.

A net is the cells of one group that always hold the same bit, or its inverse. Its first cell is its leader, and names
it. An input pin is a net of its own.
"""

from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array, Function, polarization_of
from qcacmm.netlist.digests import digest
from qcacmm.netlist.patches import Grouping

NO_NET = -1

_USUAL_STRENGTH = 0.96
_USUAL_SLACK = 0.04
"""The first guess at a held cell, which covers those of an ordinary wire."""

_FREE_CHANGES = 6
_MOST_CHANGES = 24
"""After so many changes a cell only widens its claim, and then it claims nothing. So the search must end."""


class Holding(NamedTuple):
    """For some cells: the polarization is `centres` + `swings` if the net is 1, and `centres` - `swings` if it is 0.

    It may differ from that by `slacks`. A cell that follows no net has the leader NO_NET, and no swing.
    """

    leaders: Array
    centres: Array
    swings: Array
    slacks: Array

    def of(self, cells: Array) -> "Holding":
        return Holding(*(values[cells] for values in self))


class Nets:
    """The holding of every cell, as far as it is known. At first each group is taken to be one net."""

    def __init__(self, grouping: Grouping) -> None:
        cells = grouping.layout.cells
        free = grouping.zones >= 0
        leaders = np.full(len(cells), NO_NET)
        leaders[free] = grouping.first_cells(grouping.group_of[free])
        leaders[grouping.layout.inputs] = grouping.layout.inputs
        swings = _USUAL_STRENGTH * grouping.likely_signs()
        swings[grouping.layout.inputs] = 1
        centres = np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0)
        self.holding = Holding(leaders, centres, swings, _USUAL_SLACK * free)
        self._places = grouping.places
        self._changes = np.zeros(len(cells), int)
        self.digests = self._digest(np.arange(len(cells)))

    def update(self, cells: Array, new: Holding) -> Array:
        """Take on what the tables of some cells say of them, and return the cells that changed."""
        old = self.holding.of(cells)
        gaps = abs(new.centres - old.centres) + abs(new.swings - old.swings)
        is_covered = (new.leaders == old.leaders) & (gaps + new.slacks <= old.slacks)
        is_equal = is_covered & (new.slacks == old.slacks)
        changes = self._changes[cells]
        differs = np.where(changes < _FREE_CHANGES, ~is_equal, ~is_covered) & (changes <= _MOST_CHANGES)
        changed = cells[differs]
        self._changes[changed] += 1
        is_lost = self._changes[changed] > _MOST_CHANGES
        for values, news, anything in zip(self.holding, new, (NO_NET, 0, 0, 1)):
            values[changed] = np.where(is_lost, anything, news[differs])
        self.digests[changed] = self._digest(changed)
        return changed

    def _digest(self, cells: Array) -> Array:
        """Return a digest of each cell's holding that is the same wherever its group lies."""
        leaders, *values = self.holding.of(cells)
        has_net = leaders != NO_NET
        offsets = (self._places[:, leaders] - self._places[:, cells]) * has_net
        return digest(*offsets, has_net, *values)
