"""The clock zones of a layout as a graph, and how signals travel through it."""

from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.analysis.paths import Links, Path, distinct
from qcacmm.engines.coupling import Network, couple
from qcacmm.engines.packing.placing import STRONG, group_cells
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.cells import ZONES
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.options import BistableOptions

_WEAK = 0.012
"""The share of a cell's strongest coupling that can still carry a signal where nothing else does, as across a gap."""

_REACH_NM = 47
"""At the standard pitch this takes in a knight's move, at 44.7 nm, and nothing beyond."""

_PITCH_FACTORS = 1, 2, 4

_NO_ENERGY_J = 1e-60
"""It stands in for 0 as a divisor."""

_MOST_TRACED_INPUTS = 64
"""The work of tracing grows with inputs times cells, so more inputs than this are traced zone by zone."""


def _near_couplings(layout: Layout) -> Network:
    """Couple cells up to two sites apart. Where most cells then stand alone, the pitch is wider than usual."""
    for factor in _PITCH_FACTORS:
        pitch_nm = min(max(factor * layout.cell_pitch_nm, limits.LEAST_PITCH_NM), limits.MOST_PITCH_NM)
        network = couple(layout, BistableOptions(radius_nm=_REACH_NM).at_pitch(pitch_nm))
        coupled_cells = np.count_nonzero(np.diff(network.starts))
        if coupled_cells >= len(layout.cells) / 2:
            break
    return network


class Entry(NamedTuple):
    """Input cells that are traced together, and the zone that they enter."""

    zone: int
    cells: list[int]


class _Arrival(NamedTuple):
    """A path to an output from an input that enters `zone`, with its doubtful links and its latency."""

    zone: int
    doubts: int
    cycles: int

    @property
    def earliest(self) -> int:
        """An input changes while zone 2 holds, and can overturn a short one in time for zone 3 to latch that."""
        return max(self.cycles - 1, -1) if self.zone == 2 else self.cycles


class ZoneGraph:
    """Groups of connected cells of one zone, each named by one of its cells. Inputs and fixed cells stand alone.

    `zones` and `groups` have an entry for each cell; the zone of an input or a fixed cell is -1. `sizes` counts a group
    at the index of the cell that names it. `owners` and `shares` have an entry for each coupling in `network`: the cell
    that acts on the neighbour, and its share of that neighbour's strongest coupling.
    """

    def __init__(self, layout: Layout) -> None:
        cells = len(layout.cells)
        self.layout = layout
        self.zones = free_zones(layout, layout.inputs)
        self.network = _near_couplings(layout)
        # Cells group by kind, so each one that is not free gets a kind of its own.
        kinds = np.where(self.zones >= 0, self.zones, -1 - np.arange(cells))
        self.groups, self.sizes = group_cells(self.network, kinds, cells)
        self.owners = np.repeat(np.arange(cells, dtype=np.uint32), np.diff(self.network.starts))
        strengths_j = abs(self.network.energies_j)
        strongest_j = np.zeros(cells)
        np.maximum.at(strongest_j, self.owners, strengths_j)
        self.shares = strengths_j / np.maximum(strongest_j[self.network.neighbours], _NO_ENERGY_J)

    @cached_property
    def links(self) -> Links:
        """Which group can drive which. A link gets a doubt for a weak coupling, and one for skipping a zone."""
        sources, targets, is_weak = self._touching_groups()
        from_pin = self.zones[sources] < 0
        target_zones = self.zones[targets].astype(int)
        # An input holds for its whole cycle, which zone 3 only meets as the cycle begins.
        source_zones = np.where(from_pin, ZONES - 1, self.zones[sources])
        quarters = (target_zones - source_zones) % ZONES
        doubts = np.zeros(len(sources), np.int64)
        doubts[is_weak] += 1
        doubts[~from_pin & (quarters == 2)] += 1
        backwards = ~from_pin & (quarters == ZONES - 1)
        kept = (sources != targets) & ~backwards
        return Links(sources[kept], targets[kept], doubts[kept], quarters[kept])

    def _touching_groups(self) -> tuple[Array, Array, Array]:
        """Return each pair in which a group acts on a free one, in order, and whether it does so weakly."""
        usable = (self.shares > _WEAK) & (self.zones[self.network.neighbours] >= 0)
        sources = self.groups[self.owners[usable]]
        targets = self.groups[self.network.neighbours[usable]]
        is_weak = self.shares[usable] <= STRONG
        # One number for each triple sorts much faster than the triples do.
        shape = len(self.zones), len(self.zones), 2
        keys = distinct(np.ravel_multi_index((sources, targets, is_weak), shape))
        sources, targets, weakness = np.unravel_index(keys, shape)
        return sources, targets, weakness == 1

    @cached_property
    def driven(self) -> dict[int, Path]:
        """The surest path to each group from any input or fixed cell."""
        drivers = np.isin(self.layout.cells["function"], (Function.INPUT, Function.FIXED))
        return self.links.trace(np.flatnonzero(drivers))

    @cached_property
    def from_inputs(self) -> dict[int, Path]:
        """The surest path to each group from any input."""
        return self.links.trace(self.layout.inputs)

    @cached_property
    def targets(self) -> set[int]:
        """The groups that some other group drives beyond doubt."""
        return set(self.links.targets[self.links.doubts == 0].tolist())

    @cached_property
    def entry_zones(self) -> dict[str, int]:
        """For each input that touches a free cell, the zone of the one that it acts on most."""
        zones = {}
        for name, cell in zip(self.layout.input_names, self.layout.inputs.tolist()):
            span = slice(self.network.starts[cell], self.network.starts[cell + 1])
            touched_zones = self.zones[self.network.neighbours[span]]
            strengths_j = np.where(touched_zones >= 0, abs(self.network.energies_j[span]), 0)
            if strengths_j.any():
                zones[name] = int(touched_zones[strengths_j.argmax()])
        return zones

    def entries(self) -> list[Entry]:
        """Return each input alone or, if there are many, all those of each zone together."""
        pins = self.layout.pins
        if len(self.entry_zones) <= _MOST_TRACED_INPUTS:
            return [Entry(zone, [pins[name]]) for name, zone in self.entry_zones.items()]
        by_zone: dict[int, list[int]] = {}
        for name, zone in self.entry_zones.items():
            by_zone.setdefault(zone, []).append(pins[name])
        return [Entry(zone, cells) for zone, cells in by_zone.items()]

    @cached_property
    def _arrivals(self) -> dict[str, list[_Arrival]]:
        """For each output that an input reaches, the ways in which the inputs do."""
        entries = self.entries()
        names = self.layout.output_names
        found = self.links.trace_each([entry.cells for entry in entries], self.groups[self.layout.outputs])
        arrivals: dict[str, list[_Arrival]] = {}
        for entry, paths in zip(entries, found):
            for name, path in zip(names, paths):
                if path:
                    # A path starts at zone 3's latch, a quarter before the cycle of its vector.
                    cycles = (path.quarters - 1) // ZONES
                    arrivals.setdefault(name, []).append(_Arrival(entry.zone, path.doubts, cycles))
        return arrivals

    def latencies(self, delayed_zones: Container[int] = ()) -> dict[str, range]:
        """Return, for each output that an input reaches, the latencies in cycles of the shortest paths to it.

        Inputs that enter one of `delayed_zones` are driven a cycle late, which makes up for their acting a cycle early.
        """
        found = {}
        for name, arrivals in self._arrivals.items():
            fewest = min(arrival.doubts for arrival in arrivals)
            cycles = []
            for arrival in arrivals:
                if arrival.doubts == fewest:
                    # The links count an entry into zone 3 as a cycle early already, and one into zone 2 as on time.
                    later = 1 if arrival.zone == 3 and 3 in delayed_zones else 0
                    cycles.append(arrival.cycles + later)
            found[name] = range(min(cycles), max(cycles) + 1)
        return found

    @cached_property
    def earliest(self) -> dict[str, int]:
        """For each output that an input reaches, the least latency that any path allows."""
        return {name: min(arrival.earliest for arrival in arrivals) for name, arrivals in self._arrivals.items()}

    def offsets(self, axis: str) -> Array:
        """Return, for each coupling, the neighbour's `axis` minus its owner's."""
        values = np.ascontiguousarray(self.layout.cells[axis])
        return values[self.network.neighbours] - values[self.owners]

    def distances_nm(self) -> Array:
        """Return, for each coupling, how far apart its cells are when seen from above."""
        return np.hypot(self.offsets("x_nm"), self.offsets("y_nm"))

    @cached_property
    def pitch_nm(self) -> float:
        """The typical distance from a cell to its nearest neighbour on the same layer."""
        same_layer = self.offsets("layer") == 0
        nearest_nm = np.full(len(self.zones), np.inf)
        np.minimum.at(nearest_nm, self.owners[same_layer], self.distances_nm()[same_layer])
        found_nm = nearest_nm[np.isfinite(nearest_nm)]
        pitch_nm = float(np.median(found_nm)) if len(found_nm) else self.layout.cell_pitch_nm
        return round(pitch_nm, 6)
