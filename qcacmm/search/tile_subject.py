"""A tile as the subject of a search. Its draft is a layout of the tile's own cells, so an edit reaches every copy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from qcacmm.cmm.generator import build
from qcacmm.cmm.half_cycles import unfold
from qcacmm.cmm.readouts import Readout, Serial, Threshold, Willshaw
from qcacmm.cmm.spec import CmmSpec
from qcacmm.cmm.tile_checks import check_tile
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.cmm.tiles import FIXED_ONE, FIXED_ZERO, Spot, Tile
from qcacmm.errors import QcacmmError, quote
from qcacmm.model.cells import (
    STANDARD_PITCH_NM,
    ZONES,
    Array,
    Function,
    Site,
    charges_for,
    make_cells,
    polarization_of,
    site_of,
)
from qcacmm.model.checks import Finding
from qcacmm.model.layout import Layout
from qcacmm.model.maps import POLARIZATIONS
from qcacmm.search.effort import Effort
from qcacmm.search.proposals import list_proposals
from qcacmm.search.subjects import Subject
from qcacmm.simulation.circuit import Circuit
from qcacmm.verification.power_ups import count_woken
from qcacmm.verification.repairs import edits
from qcacmm.verification.repairs.edits import Edit

_NEW_ROLE = "e"
"""The letter of a cell that the search has added or rezoned."""

_POWER_UPS = 120
_POWER_UPS_A_JOB = 30

_READOUTS: dict[str, Readout] = {
    "or": Threshold(1),
    "serial": Serial(),
    "willshaw": Willshaw(),
    "count": Threshold(2),
    "slice": Threshold(2),
}
"""The readout of the arrays that judge a tile, by its use."""

_Place = tuple[int, int, int]


class TileSubject(Subject):
    """One tile of a set. `settings` are those of the engine."""

    def __init__(self, tiles: TileSet, name: str | None, settings: dict[str, Any]) -> None:
        self.set = tiles
        self.tile = tile = _choose_tile(tiles, name)
        self.specs = _choose_arrays(tile)
        start = self.as_draft(tile)
        circuits = [Circuit(self.build(start, number), **settings) for number in range(len(self.specs))]
        super().__init__(start, circuits)

    def build(self, draft: Layout, circuit: int = 0) -> Layout:
        # The generator takes the first tile that suits.
        others = [tile for tile in self.set.tiles if tile is not self.tile]
        return build(self.specs[circuit], TileSet("optimized", (self._as_tile(draft), *others)))

    def tiles(self, draft: Layout) -> TileSet:
        edited = self._as_tile(draft)
        return replace(self.set, tiles=tuple(edited if tile is self.tile else tile for tile in self.set.tiles))

    @staticmethod
    def as_draft(tile: Tile) -> Layout:
        """Each clocked cell has its letter and time as its label."""
        x, y, layers = np.transpose([spot.place for spot in tile.spots])
        signs = np.array([POLARIZATIONS.get(spot.role, 0) for spot in tile.spots])
        cells = make_cells(x * STANDARD_PITCH_NM, y * STANDARD_PITCH_NM)
        cells["layer"] = layers
        cells["zone"] = [spot.time % ZONES for spot in tile.spots]
        cells["charges_c"] = charges_for(signs)
        cells["function"][signs != 0] = Function.FIXED
        cells["label"] = ["" if spot.is_fixed else f"{spot.role}{spot.time}" for spot in tile.spots]
        return Layout(cells[:0], ()).with_cells(cells)

    def wakes_right(self, draft: Layout, effort: Effort) -> bool:
        """An array has many neurons, so a tile must wake as 0 far more surely than a verdict on a small one shows."""
        circuit = Circuit(self.build(draft, len(self.specs) - 1), options=self.circuits[0].options)
        return not any(effort.run(partial(count_woken, circuit), range(_POWER_UPS), _POWER_UPS_A_JOB))

    def allows(self, draft: Layout, edit: Edit) -> bool:
        """An edit must also stay inside the tile, and leave its memory cell and the ends of its lines."""
        places = [_place_of(edit.site)]
        if len(edit.cell):
            places.append(_place_of(site_of(edit.cell, 0)))
        for x, y, layer in places:
            is_inside = x in range(self.tile.width) and y in range(self.tile.height)
            if (x, y, layer) in self.tile.anchors or not is_inside:
                return False
        edited = self._as_tile(edit.apply(draft))
        # A line's cell that moves to an edge could make a second line.
        return edited.anchors == self.tile.anchors and not check_tile(edited) and super().allows(draft, edit)

    def repairs(self, draft: Layout, failed_outputs: Sequence[str]) -> Iterator[Edit]:
        """A tile is small enough to try every edit. Those that suit the cells around them come first."""
        for propose in list_proposals(draft, np.arange(len(draft.cells))):
            yield propose()
        taken = {_place_of(draft.site(cell)): cell for cell in range(len(draft.cells))}
        for x, y, layer in product(range(self.tile.width), range(self.tile.height), range(self.tile.layers)):
            site = Site(x * STANDARD_PITCH_NM, y * STANDARD_PITCH_NM, layer)
            cell = taken.get((x, y, layer))
            if cell is None:
                yield from (edits.add(draft, site, zone) for zone in range(ZONES))
                yield from (edits.add_fixed(draft, site, polarization) for polarization in (-1, 1))
            elif draft.cells["function"][cell] == Function.NORMAL:
                yield from (edits.rezone(draft, cell, zone) for zone in range(ZONES))

    def list_changes(self, draft: Layout) -> list[Finding]:
        """Places are those of the tile's map."""
        return [change._replace(site=Site(*_place_of(change.site))) for change in super().list_changes(draft)]

    def _as_tile(self, draft: Layout) -> Tile:
        cells = draft.cells
        signs = np.where(cells["function"] == Function.FIXED, np.sign(polarization_of(cells)), 0)
        spots = []
        new = {}
        for place, zone, sign, label in zip(_places_of(cells), cells["zone"].tolist(), signs.tolist(), cells["label"]):
            if sign:
                spots.append(Spot(*place, FIXED_ONE if sign > 0 else FIXED_ZERO))
            elif label[:1].isalpha() and int(label[1:]) % ZONES == zone:
                spots.append(Spot(*place, label[0], int(label[1:])))
            else:
                new[place] = zone
        clocked = [spot for spot in spots if not spot.is_fixed]
        return self.tile.with_spots(spots + [_new_spot(place, zone, clocked) for place, zone in new.items()])


def _new_spot(place: _Place, zone: int, clocked: Sequence[Spot]) -> Spot:
    """Of the times that give the zone, take the closest to that of the nearest cell."""
    nearest = min(clocked, key=lambda other: math.dist(other.place, place))
    later = (zone - nearest.time + 1) % ZONES - 1
    return Spot(*place, _NEW_ROLE, nearest.time + later)


def _choose_tile(tiles: TileSet, name: str | None) -> Tile:
    usable = [tile for tile in tiles.tiles if tile.use in _READOUTS]
    chosen = [tile for tile in usable if name is None or tile.name == name]
    chosen = chosen or [tile for tile in usable if name and tile.name.lower() == name.lower()]
    if len(chosen) == 1:
        return chosen[0]
    problem = "say which tile to optimize" if name is None else f"it has no neuron or slice called {quote(name)}"
    names = ", ".join(tile.name for tile in usable) or "none"
    raise QcacmmError(f"{problem}; --tile takes one of its neurons or slices: {names}", tiles.name)


def _choose_arrays(tile: Tile) -> list[CmmSpec]:
    """Return a small array in which tiles meet both ways, the smallest of all, and one with a middle in each phase."""
    readout = _READOUTS[tile.use]
    # A single serial row is built from another tile.
    fewest_rows = 2 if readout.is_serial else readout.rows_to_fire
    small = (readout.rows_to_fire + 1) * tile.rows, 2 * tile.columns
    has_phases = unfold(tile) is not tile
    sizes = small, (fewest_rows, 1), (3 * tile.rows, 3 * tile.columns + has_phases)
    return [CmmSpec(rows=rows, columns=columns, readout=readout, clear=tile.clear) for rows, columns in sizes]


def _place_of(site: Site) -> _Place:
    return round(site.x_nm / STANDARD_PITCH_NM), round(site.y_nm / STANDARD_PITCH_NM), site.layer


def _places_of(cells: Array) -> list[_Place]:
    return [_place_of(Site(*site)) for site in cells[list(Site._fields)].tolist()]
