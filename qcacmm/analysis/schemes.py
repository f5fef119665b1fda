"""Which regular clock grids a layout obeys.

A scheme cuts the plane into squares, and gives each square a zone by a pattern of 4x4 squares that repeats. A layout
obeys it if the pattern can be laid so that every clocked cell, on any layer, has the zone of the square under it.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.engines.stimulus import free_zones
from qcacmm.formats.grid_fit import commonest
from qcacmm.model.cells import DECIMALS, ZONES
from qcacmm.model.layout import Array, Layout

Pattern = tuple[tuple[int, ...], ...]
"""The zone of each square, row by row from the top."""

PATTERNS: dict[str, Pattern] = {
    "USE": ((0, 1, 2, 3), (3, 2, 1, 0), (2, 3, 0, 1), (1, 0, 3, 2)),
    "2DDWave": ((0, 1, 2, 3), (1, 2, 3, 0), (2, 3, 0, 1), (3, 0, 1, 2)),
    "RES": ((3, 0, 1, 2), (0, 1, 0, 3), (1, 2, 3, 0), (0, 3, 2, 1)),
}

_PERIOD = 4
"""Each pattern repeats after this many squares, both ways."""

_SQUARE_SITES = range(5, 11)
"""The sides that are tried. USE and the QCA ONE gates have 5, and a square of 10 has room for four such gates."""

_STEPS_PER_SITE = 2
"""The borders of the squares are tried at every half site, since cells stand there too."""

_SLACK_NM = 1e-6
"""A centre on a border belongs to the square after it, even if rounding has left it this far short."""

_FEWEST_SQUARES = 8
"""Half a pattern. A layout on fewer squares, such as a loop with its two wires, may fit by chance."""


@dataclass(frozen=True)
class Scheme:
    """A clock grid as it lies under one layout.

    `pattern` is the named one, perhaps turned, mirrored or with its zones renumbered. `origin_nm` is x and y of the top
    left corner of its first square, and `square_sites` is a square's side.
    """

    name: str
    pattern: Pattern
    square_sites: int
    pitch_nm: float
    origin_nm: tuple[float, float]

    @property
    def square_nm(self) -> float:
        return self.square_sites * self.pitch_nm

    @property
    def is_plain(self) -> bool:
        """Whether the pattern lies as it was published: moved, but neither turned, mirrored nor renumbered."""
        return self.pattern in _moved(np.array(PATTERNS[self.name]))

    def squares_at(self, x_nm: ArrayLike, y_nm: ArrayLike) -> tuple[Array, Array]:
        """Return the column and the row of the square under each place."""
        left_nm, top_nm = self.origin_nm
        return _count_steps(x_nm, left_nm, self.square_nm), _count_steps(y_nm, top_nm, self.square_nm)

    def zones_at(self, x_nm: ArrayLike, y_nm: ArrayLike) -> Array:
        """Return the zone that the grid gives each place."""
        columns, rows = self.squares_at(x_nm, y_nm)
        zones: Array = np.array(self.pattern)[rows % _PERIOD, columns % _PERIOD]
        return zones


def find_scheme(layout: Layout, pitch_nm: float | None = None) -> Scheme | None:
    """Return the grid that a layout was drawn on, or None if it obeys none or is no evidence for one.

    It is no evidence if it fits every scheme, as a straight wire does, or covers only a few squares.
    """
    schemes = fitting_schemes(layout, pitch_nm)
    if len(schemes) == len(PATTERNS):
        return None
    x_nm, y_nm, _ = _clocked_cells(layout)
    for scheme in schemes:
        columns, rows = scheme.squares_at(x_nm, y_nm)
        if len(set(zip(columns.tolist(), rows.tolist()))) >= _FEWEST_SQUARES:
            return scheme
    return None


def fitting_schemes(layout: Layout, pitch_nm: float | None = None) -> list[Scheme]:
    """Return each scheme that a layout obeys, with the smallest squares that fit. Plain ones come first.

    The pitch is by default the layout's own.
    """
    pitch_nm = pitch_nm or ZoneGraph(layout).pitch_nm
    step_nm = pitch_nm / _STEPS_PER_SITE
    x_nm, y_nm, zones = _clocked_cells(layout)
    left_nm = _site_edge_nm(x_nm, pitch_nm)
    top_nm = _site_edge_nm(y_nm, pitch_nm)
    x_steps = _count_steps(x_nm, left_nm, step_nm)
    y_steps = _count_steps(y_nm, top_nm, step_nm)
    found: dict[str, Scheme] = {}
    for sites in _SQUARE_SITES:
        origins, demands = _demands(x_steps, y_steps, zones, sites * _STEPS_PER_SITE)
        for name in PATTERNS.keys() - found.keys():
            patterns, forbidden = _variants(name)
            clashes = forbidden @ demands.T
            if not clashes.all():
                variant, origin = np.argwhere(~clashes)[0]
                right, down = origins[origin]
                origin_nm = left_nm + right * step_nm, top_nm + down * step_nm
                found[name] = Scheme(name, patterns[variant], sites, pitch_nm, origin_nm)
    schemes = [found[name] for name in PATTERNS if name in found]
    return sorted(schemes, key=lambda scheme: not scheme.is_plain)


def _clocked_cells(layout: Layout) -> tuple[Array, Array, Array]:
    """Return x, y and zone of each cell but the inputs and fixed cells, on which a clock has no effect."""
    zones = free_zones(layout, layout.inputs)
    clocked = zones >= 0
    return layout.cells["x_nm"][clocked], layout.cells["y_nm"][clocked], zones[clocked]


def _site_edge_nm(centres_nm: Array, pitch_nm: float) -> float:
    """Return a place along one axis that is half-way between two sites of the grid that most cells stand on."""
    if not len(centres_nm):
        return 0.0
    phases_nm = (centres_nm % pitch_nm).round(DECIMALS)
    return float(commonest(phases_nm)) - pitch_nm / 2


def _count_steps(places_nm: ArrayLike, start_nm: float, step_nm: float) -> Array:
    steps: Array = np.floor((np.asarray(places_nm) - start_nm + _SLACK_NM) / step_nm).astype(np.int64)
    return steps


def _demands(x_steps: Array, y_steps: Array, zones: Array, side: int) -> tuple[list[tuple[int, int]], Array]:
    """Return the origins at which no square of the pattern is asked for two zones, and what is asked at each.

    An origin is the steps right and down to a corner of a square of `side` steps. Its row of demands has a flag for
    each row, column and zone of a pattern.
    """
    # Cells a whole pattern apart ask the same, so one pattern's area can stand for the layout, however large.
    period = _PERIOD * side
    asked = np.zeros((period, period, ZONES), bool)
    asked[y_steps % period, x_steps % period, zones] = True
    # Spread each flag up and to the left, so that a step holds all that is asked of the square that starts there.
    for axis in 0, 1:
        asked = np.any([np.roll(asked, -shift, axis) for shift in range(side)], axis=0)
    by_origin = asked.reshape(_PERIOD, side, _PERIOD, side, ZONES).transpose(3, 1, 0, 2, 4)
    is_possible = by_origin.sum(axis=-1).max(axis=(2, 3)) <= 1
    origins = [(right, down) for right, down in np.argwhere(is_possible).tolist()]
    return origins, by_origin[is_possible].reshape(len(origins), _PERIOD * _PERIOD * ZONES)


@cache
def _variants(name: str) -> tuple[list[Pattern], Array]:
    """Return the ways to lay a pattern, the plain ones first, and for each a row that flags the demands it refuses."""
    plain = np.array(PATTERNS[name])
    turned = [np.rot90(face, turns) for face in (plain, plain.T) for turns in range(4)]
    renumbered = [(pattern + later) % ZONES for later in range(ZONES) for pattern in turned]
    patterns = list(dict.fromkeys(moved for pattern in renumbered for moved in _moved(pattern)))
    forbidden = np.array(patterns)[..., None] != np.arange(ZONES)
    return patterns, forbidden.reshape(len(patterns), -1)


def _moved(pattern: Array) -> list[Pattern]:
    """Return a pattern as it reads from each of its squares."""
    rolled = [np.roll(pattern, shifts, (0, 1)) for shifts in product(range(_PERIOD), repeat=2)]
    return [tuple(map(tuple, zones.tolist())) for zones in rolled]
