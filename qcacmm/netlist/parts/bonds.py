"""The couplings along which a signal can pass from cell to cell, given their clock zones."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qcacmm.engines.coupling import couple
from qcacmm.engines.packing.placing import STRONG
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.cells import ZONES, Array, centres_nm
from qcacmm.netlist.netlist import Netlist

ARMS = 4
"""Those of a cross-shaped gate, whether it is drawn as + or as x."""

# A bond's strength is its share of the coupling between two cells side by side.
FIRM = 0.5
"""Cells that touch, side by side or one above the other, have 1 or more."""

NEAR = 0.07
"""Diagonal neighbours have 0.22, and 0.08 if they are on neighbouring layers."""

_FAINTEST = 0.012
"""Across a gap of one cell it is 0.03."""

_TYPICAL_QUANTILE = 0.75
"""Of each cell's strongest coupling within its layer. The median could be a diagonal one in a compact gate."""

_HALF_STEP_PITCHES = 1.27
"""Between a step to a cell that is half a site aside, at 1.12, and a diagonal one, at 1.41."""

_GAP_PITCHES = 1.5
_ON_THE_WAY_PITCHES = 0.6
"""A bond longer than the first leaps a gap, and a cell within the second of its middle lies in that gap."""

_TURNED = 0.5
"""The sine of twice the angle of a cell's dots is 1 if it is upright, and 0 if it is turned by 45 degrees."""


class Bond(NamedTuple):
    """`source` acts on `target`. The `strength` is negative if it favours the opposite polarization."""

    source: int
    target: int
    strength: float


class Bonds:
    """Each coupling from a pin, a fixed cell, the zone before or the same zone to a free cell.

    `sources`, `targets` and `strengths` have an entry for each. `zones` is -1 for an input or a fixed cell.
    """

    def __init__(self, netlist: Netlist) -> None:
        layout = self.layout = netlist.layout
        self.options = netlist.options
        self.zones = free_zones(layout, layout.inputs).astype(np.int8)
        self.layers = layout.cells["layer"].copy()
        self.places_nm = centres_nm(layout.cells)
        self._network = couple(layout, netlist.options)
        starts, targets, energies_j = self._network
        sources = np.repeat(np.arange(len(self.zones), dtype=targets.dtype), np.diff(starts))
        side_j, self.pitch_nm = self._typical_neighbour(sources)

        strong_enough = np.flatnonzero(abs(energies_j) > _FAINTEST * side_j)
        source_zones = self.zones[sources[strong_enough]]
        target_zones = self.zones[targets[strong_enough]]
        in_order = (source_zones < 0) | ((target_zones - source_zones) % ZONES <= 1)
        kept = strong_enough[in_order & (target_zones >= 0)]
        self.sources = sources[kept].astype(int)
        self.targets = targets[kept].astype(int)
        self.strengths = energies_j[kept] / side_j
        is_hub = self._find_hubs(sources[strong_enough], targets[strong_enough], energies_j[strong_enough] / side_j)
        is_spoke = (is_hub[self.sources] | is_hub[self.targets]) & (abs(self.strengths) > STRONG)
        self.strengths[is_spoke] = np.sign(self.strengths[is_spoke])
        self.is_firm = abs(self.strengths) >= FIRM

    def _typical_neighbour(self, sources: Array) -> tuple[float, float]:
        """Return the kink energy of two cells side by side in this layout, and their distance."""
        _, targets, energies_j = self._network
        flat_j = abs(energies_j) * (self.layers[sources] == self.layers[targets])
        strongest_j = np.zeros(len(self.zones))
        np.maximum.at(strongest_j, sources, flat_j)
        if not strongest_j.any():
            return abs(energies_j).max(initial=0) or 1.0, self.layout.cell_pitch_nm
        side_j = np.quantile(strongest_j[strongest_j > 0], _TYPICAL_QUANTILE, method="higher")
        pair = np.argmax(flat_j == side_j)
        return float(side_j), float(abs(self.places_nm[sources[pair]] - self.places_nm[targets[pair]]))

    def _find_hubs(self, sources: Array, targets: Array, strengths: Array) -> Array:
        """Mark the cells that have four diagonal neighbours and no other. Those count as if they touched it."""
        is_close = abs(strengths) > STRONG
        is_diagonal = is_close & (abs(strengths) < FIRM) & (self.layers[sources] == self.layers[targets])
        close = np.bincount(sources[is_close], minlength=len(self.zones))
        diagonal = np.bincount(sources[is_diagonal], minlength=len(self.zones))
        return (close == ARMS) & (diagonal == ARMS) & (self.zones >= 0)

    def listed(self, chosen: Array) -> list[Bond]:
        columns = self.sources[chosen], self.targets[chosen], self.strengths[chosen]
        return list(map(Bond, *(column.tolist() for column in columns)))

    @cached_property
    def _facings(self) -> list[int]:
        """For each cell: 1 or -1, by the diagonal that its first dot lies on, or 0 if it is turned by 45 degrees."""
        first_dots_nm = self.layout.cells["dots_nm"][:, 0] @ [1, 1j]
        sines = np.sin(2 * np.angle(first_dots_nm - self.places_nm))
        return (np.sign(sines) * (abs(sines) > _TURNED)).astype(int).tolist()

    def touches(self, bond: Bond) -> bool:
        return abs(bond.strength) >= FIRM

    def is_turned(self, cell: int) -> bool:
        return not self._facings[cell]

    def inverts(self, bond: Bond) -> bool:
        """Tell whether a bond joins upright cells of one layer diagonally. Turned cells and vias alternate anyway."""
        source, target, strength = bond
        is_negative = strength * self._facings[source] * self._facings[target] < 0
        return bool(is_negative and self.layers[source] == self.layers[target])

    def is_half_step(self, bond: Bond) -> bool:
        return bool(abs(self.places_nm[bond.target] - self.places_nm[bond.source]) < _HALF_STEP_PITCHES * self.pitch_nm)

    def gap_nm(self, bond: Bond) -> complex | None:
        """Return the middle of the gap that a bond leaps within a layer, as x + iy, or None if it leaps none."""
        start_nm = self.places_nm[bond.source]
        end_nm = self.places_nm[bond.target]
        is_flat = self.layers[bond.source] == self.layers[bond.target]
        return (start_nm + end_nm) / 2 if is_flat and abs(end_nm - start_nm) > _GAP_PITCHES * self.pitch_nm else None

    def cells_in_gap(self, bond: Bond) -> list[int]:
        """Return the cells that a bond leaps over."""
        middle_nm = self.gap_nm(bond)
        if middle_nm is None:
            return []
        starts, neighbours, _ = self._network
        near = neighbours[starts[bond.source] : starts[bond.source + 1]]
        is_close = abs(self.places_nm[near] - middle_nm) < _ON_THE_WAY_PITCHES * self.pitch_nm
        return near[is_close & (self.layers[near] == self.layers[bond.source])].tolist()


def neighbours_by(bonds: list[Bond]) -> dict[int, set[int]]:
    """Return the cells that each cell has one of `bonds` with, in either direction."""
    neighbours = defaultdict(set)
    for source, target, _ in bonds:
        neighbours[source].add(target)
        neighbours[target].add(source)
    return neighbours
