"""The clock zones of a layout as a graph, and how signals travel through it."""

import heapq
from collections.abc import Container, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qcacmm.engines.coupling import Network, couple
from qcacmm.engines.packing.placing import STRONG, group_cells
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.options import BistableOptions

_WEAK = 0.012
"""The share of a cell's strongest coupling that can still carry a signal where nothing else does, as across a gap."""

_REACH_NM = 47
_MOST_TRACED_INPUTS = 64


def _near_couplings(layout: Layout) -> Network:
    """Couple cells up to two sites apart. Where most cells then stand alone, the pitch is wider than usual."""
    for spacing in 1, 2, 4:
        pitch_nm = min(max(spacing * layout.cell_pitch_nm, 0.01), 1000)
        network = couple(layout, BistableOptions(radius_nm=_REACH_NM).at_pitch(pitch_nm))
        if 2 * np.count_nonzero(np.diff(network.starts)) >= len(layout.cells):
            break
    return network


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
    """Groups of connected cells of one zone, each named by one of its cells. Inputs and fixed cells stand alone."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.zones = layout, free_zones(layout, layout.inputs)
        self.network = _near_couplings(layout)
        kinds = np.where(self.zones >= 0, self.zones, -1 - np.arange(len(self.zones)))
        self.groups, self.sizes = group_cells(self.network, kinds, len(kinds))
        self.owners = np.repeat(np.arange(len(kinds), dtype=np.uint32), np.diff(self.network.starts))
        strongest = np.zeros(len(kinds))
        np.maximum.at(strongest, self.owners, abs(self.network.energies_j))
        self.shares = abs(self.network.energies_j) / np.maximum(strongest[self.network.neighbours], 1e-60)
        """For each coupling, from its owner onto a neighbour: its share of that neighbour's strongest."""

    @cached_property
    def _links(self) -> dict[int, list[tuple[int, int, int]]]:
        """For each group, those that it can drive, with a penalty if that is doubtful and the quarter cycles taken."""
        usable = (self.shares > _WEAK) & (self.zones[self.network.neighbours] >= 0)
        sources, targets = self.groups[self.owners[usable]], self.groups[self.network.neighbours[usable]]
        keys = np.unique((sources * len(self.zones) + targets) * 2 + (self.shares[usable] <= STRONG))
        sources, targets = np.divmod(keys // 2, len(self.zones))
        # An input holds for its whole cycle, which zone 3 only meets as the cycle begins.
        from_pin, to_zone = self.zones[sources] < 0, self.zones[targets].astype(int)
        delays = np.where(from_pin, (to_zone + 1) % 4, (to_zone - self.zones[sources]) % 4)
        penalties = keys % 2 + (~from_pin & (delays == 2))
        keep = (sources != targets) & (from_pin | (delays < 3))
        links: dict[int, list[tuple[int, int, int]]] = {}
        for source, *link in zip(*(values[keep].tolist() for values in (sources, targets, penalties, delays))):
            links.setdefault(source, []).append((link[0], link[1], link[2]))
        return links

    def trace(self, sources: Iterable[int], within: Container[int] | None = None) -> dict[int, tuple[int, int]]:
        """Return the doubtful links and the quarter cycles on the surest path from any of `sources` to each group."""
        queue, reached = [(0, -1, int(source)) for source in sources], dict[int, tuple[int, int]]()
        while queue:
            doubts, time, group = heapq.heappop(queue)
            if group not in reached:
                reached[group] = doubts, time
                for target, penalty, delay in self._links.get(group, ()):
                    if target not in reached and (within is None or target in within):
                        heapq.heappush(queue, (doubts + penalty, time + delay, target))
        return reached

    @cached_property
    def driven(self) -> dict[int, tuple[int, int]]:
        """The paths from all inputs and fixed cells."""
        return self.trace(np.flatnonzero(np.isin(self.layout.cells["function"], (Function.INPUT, Function.FIXED))))

    @cached_property
    def from_inputs(self) -> dict[int, tuple[int, int]]:
        return self.trace(self.layout.inputs)

    @cached_property
    def targets(self) -> set[int]:
        """The groups that some other group drives beyond doubt."""
        return {target for links in self._links.values() for target, penalty, _ in links if not penalty}

    @cached_property
    def entry_zones(self) -> dict[str, int]:
        """For each input that touches a free cell, the zone of the one that it acts on most."""
        zones = {}
        for name, cell in zip(self.layout.input_names, self.layout.inputs.tolist()):
            span = slice(self.network.starts[cell], self.network.starts[cell + 1])
            touched = self.zones[self.network.neighbours[span]]
            strengths = abs(self.network.energies_j[span]) * (touched >= 0)
            if strengths.any():
                zones[name] = int(touched[strengths.argmax()])
        return zones

    @cached_property
    def _arrivals(self) -> dict[str, list[_Arrival]]:
        """For each output, how the inputs reach it. Many inputs are traced together, by the zone that they enter."""
        together = len(self.entry_zones) > _MOST_TRACED_INPUTS
        sources: dict[tuple[int, str], list[int]] = {}
        for name, zone in self.entry_zones.items():
            sources.setdefault((zone, "" if together else name), []).append(self.layout.pins[name])
        ends = dict(zip(self.layout.output_names, self.groups[self.layout.outputs].tolist()))
        arrivals: dict[str, list[_Arrival]] = {}
        for (zone, _), cells in sources.items():
            reached = self.trace(cells)
            for name, group in ends.items():
                if group in reached:
                    doubts, time = reached[group]
                    arrivals.setdefault(name, []).append(_Arrival(zone, doubts, time // 4))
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

    @cached_property
    def pitch_nm(self) -> float:
        """The typical distance from a cell to its nearest neighbour on the same layer."""
        level, nearest = self.offsets("layer") == 0, np.full(len(self.zones), np.inf)
        np.minimum.at(nearest, self.owners[level], np.hypot(self.offsets("x_nm"), self.offsets("y_nm"))[level])
        found = nearest[np.isfinite(nearest)]
        return round(float(np.median(found)) if len(found) else self.layout.cell_pitch_nm, 6)
