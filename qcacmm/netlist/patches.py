"""Groups of cells that latch together, and the patch of cells around each that bears on what it latches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qcacmm.engines.coupling import couple
from qcacmm.engines.packing.placing import STRONG, group_cells
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.cells import DOTS, ZONES, Array, Function, polarization_of, present_dots
from qcacmm.model.layout import Layout
from qcacmm.model.options import BistableOptions
from qcacmm.netlist.digests import digest, digest_rows

if TYPE_CHECKING:
    from qcacmm.engines.kernels.latching import Wiring
    from qcacmm.engines.kernels.surroundings import Found

# What a cell does while a group latches. The first four count the zones from the group's own.
FALLING = 0
NEXT = 1
RISING = 2
HELD = 3
DRIVEN = 4
"""An input or a fixed cell."""

LONE = 5
"""A held cell that is a group by itself. With no others to support it, it may still change."""

MOST_CELLS = 5_000
"""A larger patch gets no table. A zone of a working circuit has some tens of cells."""

_BATCH_ENTRIES = 1 << 21
_GRAINS_A_CELL = 1e7
"""Places are compared in whole grains. A standard cell's is 2e-6 nm, which is the rounding of a saved file."""


@dataclass(eq=False, kw_only=True)
class Patch:
    """The surroundings that several groups have in common. `cells` is shaped (groups, cells), in matching order.

    For each column: its role, whether it is the group's `own`, its sway on the group, and the largest field that cells
    beyond the patch can cause in it, in units of the clock's high level.
    """

    groups: Array
    cells: Array
    zone: int
    roles: Array
    own: Array
    sways: Array
    outside: Array
    wiring: "Wiring"

    def keep(self, chosen: Array) -> None:
        self.groups = self.groups[chosen]
        self.cells = self.cells[chosen]

    @cached_property
    def owners(self) -> Array:
        """The cell that each coupling of `wiring` acts on."""
        return np.repeat(np.arange(len(self.roles)), np.diff(self.wiring.starts))

    def add_up(self, values: Array) -> Array:
        """Return the sum of a value for each coupling, by cell."""
        return np.bincount(self.owners, values, len(self.roles))


class Grouping:
    """A layout's free cells, in groups of one zone that are strongly coupled. Members go from the top left."""

    def __init__(self, layout: Layout, options: BistableOptions) -> None:
        from qcacmm.engines.kernels.surroundings import Groups

        cells = layout.cells
        self.layout = layout
        self.options = options
        self.zones = free_zones(layout, layout.inputs).astype(np.int64)
        self.network = couple(layout, options)
        grain_nm = layout.cell_size_nm / _GRAINS_A_CELL
        self._places = np.stack([cells["x_nm"] / grain_nm, cells["y_nm"] / grain_nm, cells["layer"]])
        self._order = np.lexsort(self._places)
        self._rank = np.argsort(self._order)
        self._looks = _looks(layout, grain_nm)

        roots, _ = group_cells(self.network, np.where(self.zones >= 0, self.zones, -1), len(cells))
        free = self._order[self.zones[self._order] >= 0]
        _, numbers, sizes = np.unique(roots[free], return_inverse=True, return_counts=True)
        self.group_of = np.full(len(cells), -1)
        self.group_of[free] = numbers
        self.count = len(sizes)
        self._is_lone = np.append(sizes == 1, False)[self.group_of]

        coupled = np.flatnonzero(np.diff(self.network.starts))
        strongest_j = np.zeros(len(cells))
        strongest_j[coupled] = np.maximum.reduceat(abs(self.network.energies_j), self.network.starts[coupled])
        self.groups = Groups(
            network=self.network,
            starts=np.append(0, sizes.cumsum()),
            members=free[np.argsort(numbers, kind="stable")],
            group_of=self.group_of,
            zones=self.zones,
            strongest_j=strongest_j,
            # The zones beside a falling one come down to the middle level, and no further.
            relaxed_gain_per_j=1 / (options.clock_high_j + options.clock_low_j),
        )
        self._columns = np.full(len(cells), -1)

    def first_cells(self, groups: Array) -> Array:
        return self.groups.members[self.groups.starts[groups]]

    def offsets(self, cells: Array, others: Array) -> Array:
        """Return how far `others` are from `cells` along x, y and the layers, as whole numbers."""
        return (self._places[:, others] - self._places[:, cells]).round()

    def likely_signs(self) -> Array:
        """Return each free cell's sign if its group held one bit, and its first cell were 1."""
        from qcacmm.engines.kernels.surroundings import align

        signs = np.zeros(len(self.zones))
        align(self.groups, STRONG, signs, np.zeros(len(signs), np.int64))
        return signs

    def patches(self, groups: Array, least_sway: float) -> list[Patch]:
        """Return the different patches of some groups. Each takes in the cells of `least_sway` or more."""
        alike: dict[int, list[tuple[Array, ...]]] = {}
        for chosen, found in self._surround(groups, least_sway):
            for key, part in self._sort_out(chosen, found):
                alike.setdefault(key, []).append(part)
        return [self._join(parts) for parts in alike.values()]

    def _surround(self, groups: Array, least_sway: float) -> Iterator[tuple[Array, "Found"]]:
        from qcacmm.engines.kernels.surroundings import Found, surround

        count = len(self.zones)
        room = min(_BATCH_ENTRIES, len(groups) * MOST_CELLS) + count + 1
        found = Found(
            ends=np.zeros(len(groups), np.int64),
            cells=np.zeros(room, np.int64),
            sways=np.zeros(room),
            outside_j=np.zeros(room),
            sway_of=np.zeros(count),
            passed_on=np.zeros(count),
        )
        while len(groups):
            done = surround(self.groups, groups, least_sway, MOST_CELLS, found)
            yield groups[:done], found
            groups = groups[done:]

    def _sort_out(self, groups: Array, found: "Found") -> Iterator[tuple[int, tuple[Array, ...]]]:
        """Yield a digest of each different patch, with its groups, their cells, the sways and the outside fields."""
        ends = found.ends[: len(groups)]
        sizes = np.diff(ends, prepend=0)
        starts = ends - sizes
        patch_of = np.repeat(np.arange(len(groups)), sizes)
        order = np.argsort(patch_of * len(self.zones) + self._rank[found.cells[: ends[-1]]])
        cells = found.cells[order]

        firsts = self.first_cells(groups)
        zones = self.zones[firsts]
        offsets = self.offsets(firsts[patch_of], cells)
        is_own = self.group_of[cells] == groups[patch_of]
        entries = digest(*offsets, self._roles(cells, zones[patch_of]), is_own, self._looks[cells])
        # Zones latch alike, unless their clocks lag. But the inputs change as zone 2 is read.
        timing = zones if any(self.options.lags_deg) else zones == 2
        keys = digest(np.add.reduceat(entries, starts), timing)

        by_key = np.argsort(keys, kind="stable")
        for same in np.split(by_key, np.flatnonzero(np.diff(keys[by_key])) + 1):
            places = order[starts[same, None] + np.arange(sizes[same[0]])]
            members = found.cells[places].astype(np.int32)
            yield int(keys[same[0]]), (groups[same], members, found.sways[places[0]], found.outside_j[places].max(0))

    def _join(self, parts: list[tuple[Array, ...]]) -> Patch:
        groups, members, sways, outsides_j = zip(*parts)
        cells = members[0][0]
        zone = int(self.zones[self.first_cells(groups[0][0])])
        return Patch(
            groups=np.concatenate(groups),
            cells=np.concatenate(members),
            zone=zone,
            roles=self._roles(cells, zone),
            own=self.group_of[cells] == groups[0][0],
            sways=sways[0],
            outside=np.max(outsides_j, axis=0) / self.options.clock_high_j,
            wiring=self._wire(cells),
        )

    def _roles(self, cells: Array, own_zone: Array | int) -> Array:
        zones = self.zones[cells]
        roles = np.where(zones < 0, DRIVEN, (zones - own_zone) % ZONES)
        roles[(roles == HELD) & self._is_lone[cells]] = LONE
        return roles

    def _wire(self, cells: Array) -> "Wiring":
        """Return the couplings among some cells."""
        from qcacmm.engines.kernels.latching import Wiring

        firsts = self.network.starts[cells]
        counts = self.network.starts[cells + 1] - firsts
        bounds = np.append(0, counts.cumsum())
        pairs = np.repeat(firsts - bounds[:-1], counts) + np.arange(bounds[-1])
        self._columns[cells] = np.arange(len(cells))
        others = self._columns[self.network.neighbours[pairs]]
        self._columns[cells] = -1
        inside = others >= 0
        weights = self.network.energies_j[pairs[inside]] / self.options.clock_high_j
        return Wiring(np.append(0, inside.cumsum())[bounds], others[inside], weights.astype(np.float32))


def _looks(layout: Layout, grain_nm: float) -> Array:
    """Return a digest of all that a cell is, apart from its place and its zone."""
    cells = layout.cells
    centres_nm = np.stack([cells["x_nm"], cells["y_nm"]], axis=1)
    dots = ((cells["dots_nm"] - centres_nm[:, None]) / grain_nm).round()
    dots[~present_dots(cells)] = 0
    fixed = np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0)
    return digest(digest_rows(dots.reshape(len(cells), 2 * DOTS)), cells["dot_count"], cells["function"], fixed)
