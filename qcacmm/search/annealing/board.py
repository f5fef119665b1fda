"""Lays a tile out for the kernel: its places, the kinds of cell that each may hold, and the torus that they make."""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from qcacmm.cmm.spec import CmmSpec
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.cmm.tiles import COLUMN_LINE, FIXED_ONE, FIXED_ZERO, KEEP_LINE, ROW_LINE, Spot, Tile
from qcacmm.engines.kernels.stages import EMPTY, FIXED, Torus
from qcacmm.model.cells import ZONES, Array
from qcacmm.model.maps import EMPTY_SITE, POLARIZATIONS
from qcacmm.model.options import Options
from qcacmm.search.annealing.couplings import LINE_SEAMS, find_couplings, find_neighbours
from qcacmm.search.annealing.stages import INVERTER, LINES, SIGNALS, Stage, Stages

_MARK = "?"


class Kind(NamedTuple):
    role: str
    time: int = 0


NOTHING = Kind(EMPTY_SITE)
FIXED_KINDS = Kind(FIXED_ONE), Kind(FIXED_ZERO)


class Board:
    """The places of one map of `tiles`. A draft is an array with the number of a kind for each place.

    The torus is the tile that an array of `spec` repeats, which may hold several copies of the map. A part is the cells
    of one stage that have one letter. Parts are judged apart, so that a sound line cannot hide its failing tap.
    Raises KeyError if the letters do not spell a neuron.
    """

    def __init__(self, tiles: TileSet, tile: Tile, spec: CmmSpec, options: Options) -> None:
        self._tile = tile = _with_known_letters(tile)
        others = [_with_known_letters(other) for other in tiles.tiles if other.use in ("count", "slice")]
        # The generator takes the first tile that suits, and a mark shows where and when it puts the copies.
        self._whole = TileSet("", (tile, *others)).neuron(spec)
        marked = replace(tile, spots=(*tile.spots, Spot(0, 0, -1, _MARK)))
        self._copies = [spot for spot in TileSet("", (marked, *others)).neuron(spec).spots if spot.role == _MARK]

        self.stages = Stages(self._whole)
        self.parts: dict[tuple[Stage, str], int] = {}
        self.places = list(product(range(tile.width), range(tile.height), range(self._whole.layers)))
        self.kinds = _list_kinds(tile)
        given = {spot.place: Kind(spot.role, spot.time) for spot in tile.spots}
        self.start = np.array([self.kinds.index(given.get(place, NOTHING)) for place in self.places], np.uint8)
        self.torus = self._close(options)

    @property
    def layers(self) -> int:
        return self._whole.layers

    @property
    def copies(self) -> int:
        return len(self._copies)

    @property
    def quiet_lines(self) -> list[str]:
        """The lines that could wake as 0 all along. Over a spine or a slice, x has no seeds."""
        if self._tile.clear or self._whole.use == "count":
            return [COLUMN_LINE]
        return [ROW_LINE, COLUMN_LINE] if self._whole.seed_y else [ROW_LINE]

    def allows(self, place: tuple[int, int, int], kind: Kind) -> bool:
        """Tell whether a place may change to a kind. A line's letter on its first edge could make a second line."""
        x, y, _ = place
        is_entry = x == 0 if kind.role in (ROW_LINE, KEEP_LINE) else y == 0
        return place not in self._tile.anchors and not (kind.role in LINES and is_entry)

    def as_tile(self, draft: Array) -> Tile:
        spots = [Spot(*place, *self.kinds[kind]) for place, kind in zip(self.places, draft) if kind]
        return self._tile.with_spots(spots)

    def _close(self, options: Options) -> Torus:
        whole = self._whole
        sites = np.arange(whole.width * whole.height * whole.layers).reshape(whole.width, whole.height, -1)
        couplings = find_couplings(whole.layers, options)
        around, seams = find_neighbours(sites, couplings.steps)
        for role, seam in LINE_SEAMS.items():
            for line in whole.lines(role):
                for end, other in line, line[::-1]:
                    site = sites[end.place]
                    seams[site, (around[site] == sites[other.place]) & (seams[site] > 0)] = seam
        # One more site stands for all that is outside the layers.
        shape = sites.size + 1, len(self.kinds)
        torus = Torus(
            places=np.zeros(sites.size + 1, np.uint32),
            zones=np.full(shape, EMPTY, np.uint8),
            parts=np.zeros(shape, np.uint32),
            signs=np.zeros(shape, np.float32)[:-1],
            is_pin=np.zeros(sites.size, bool),
            around=around,
            seams=seams,
            weights=couplings.weights,
            curves=couplings.curves,
        )
        self._fill(torus, sites)
        return torus

    def _fill(self, torus: Torus, sites: Array) -> None:
        editable = set()
        for copy, (number, place) in product(self._copies, enumerate(self.places)):
            here = Spot(*place, _MARK).moved(copy.x, copy.y)
            site = sites[here.place]
            torus.places[site] = number
            torus.is_pin[site] = place in self._tile.memory_places
            for kind, (role, time) in enumerate(self.kinds[1:], 1):
                self._put(torus, site, kind, here._replace(role=role, time=copy.time + time))
            if self.start[number]:
                editable.add(here.place)
        # The other cells, such as a slice's when its head is the map, are the same in every draft.
        for spot in self._whole.spots:
            if spot.place not in editable:
                self._put(torus, sites[spot.place], slice(None), spot)

    def _put(self, torus: Torus, site: int, kinds: int | slice, spot: Spot) -> None:
        if spot.is_fixed:
            torus.zones[site, kinds] = FIXED
            torus.signs[site, kinds] = POLARIZATIONS[spot.role]
        elif (stage := self.stages.find(spot)) in self.stages.numbers:
            torus.zones[site, kinds] = spot.time % ZONES
            torus.parts[site, kinds] = self.parts.setdefault((stage, spot.role), len(self.parts))
            torus.signs[site, kinds] = self.stages.sign(spot)


def _with_known_letters(tile: Tile) -> Tile:
    """Give a cell whose letter says nothing, such as one that a search has added, that of the nearest of its time."""
    known = [spot for spot in tile.spots if spot.role in SIGNALS]
    spots = []
    for spot in tile.spots:
        alike = [other for other in known if other.time == spot.time]
        if alike and not spot.is_fixed:
            spot = spot._replace(role=min(alike, key=lambda other: math.dist(other.place, spot.place)).role)
        spots.append(spot)
    return replace(tile, spots=tuple(spots))


def _list_kinds(tile: Tile) -> list[Kind]:
    """Under the Willshaw readout, any stage of x may have cells of either sign."""
    kinds = {Kind(spot.role, spot.time) for spot in tile.spots if not spot.is_fixed}
    if tile.use == "willshaw":
        times = [kind.time for kind in kinds if SIGNALS[kind.role] == ROW_LINE]
        kinds |= {Kind(role, time) for role in (INVERTER, ROW_LINE.upper()) for time in times}
    return [NOTHING, *FIXED_KINDS, *sorted(kinds)]
