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

_NARROWINGS = 4
"""After so many a cell only widens its claim again, so that rounding cannot keep a loop going."""


class Holding(NamedTuple):
    """For some cells: the polarization is `swings` if the net is 1, and its negative if the net is 0.

    It may differ from that by `slacks`. A fixed cell has the leader NO_NET, and its polarization as its swing.
    """

    leaders: Array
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
        fixed = cells["function"] == Function.FIXED
        swings[fixed] = polarization_of(cells[fixed])
        self.holding = Holding(leaders, swings, _USUAL_SLACK * free)
        self._grouping = grouping
        self._narrowings = np.zeros(len(cells), int)
        self.digests = self._digest(np.arange(len(cells)))

    def narrow(self, cells: Array) -> None:
        """Have some cells take on the next claims about them, even if the claims that they have cover those."""
        self._narrowings[cells] = _NARROWINGS

    def update(self, cells: Array, new: Holding) -> Array:
        """Take on what the tables of some cells say of them, and return the cells that changed.

        A claim that is still true stays, since a change has every table after it solved again.
        """
        old = self.holding.of(cells)
        gaps = abs(new.swings - old.swings)
        is_covered = (new.leaders == old.leaders) & (gaps + new.slacks <= old.slacks)
        is_equal = is_covered & (new.slacks == old.slacks)
        differs = np.where(self._narrowings[cells] > 0, ~is_equal, ~is_covered)
        changed = cells[differs]
        self._narrowings[changed] -= 1
        for values, news in zip(self.holding, new):
            values[changed] = news[differs]
        self.digests[changed] = self._digest(changed)
        return changed

    def _digest(self, cells: Array) -> Array:
        """Return a digest of each cell's holding that is the same wherever its group lies."""
        leaders, *values = self.holding.of(cells)
        return digest(*self._grouping.offsets(cells, leaders), *values)
