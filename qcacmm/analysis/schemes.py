"""Which regular clock grids a layout obeys.

A scheme cuts the plane into squares, and gives each square a zone by a pattern of 4x4 squares that repeats. A layout
obeys it if the pattern can be laid so that every clocked cell, on any layer, has the zone of the square under it.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qcacmm.analysis.paths import distinct
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.engines.stimulus import free_zones
from qcacmm.formats.grid_fit import commonest
from qcacmm.model.cells import DECIMALS, ZONES
from qcacmm.model.clock_grids import PATTERNS, Pattern
from qcacmm.model.layout import Array, Layout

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


class Fit(NamedTuple):
    """The best way to lay one scheme under a layout.

    `strays` has the indices of the cells that are in another zone than their square's. `is_evidence` tells that the
    layout covers too many squares to fit by chance.
    """

    scheme: Scheme
    strays: Array
    is_evidence: bool

    @property
    def rank(self) -> tuple[int, bool, int]:
        """Lower is better: few strays, then a plain pattern, then small squares."""
        return len(self.strays), not self.scheme.is_plain, self.scheme.square_sites


def find_scheme(layout: Layout, pitch_nm: float | None = None) -> Scheme | None:
    """Return the grid that a layout was drawn on, or None if it obeys none or is no evidence for one.

    It is no evidence if it fits every scheme, as a straight wire does, or covers only a few squares.
    """
    exact = [fit for fit in fit_schemes(layout, pitch_nm) if not len(fit.strays)]
    return exact[0].scheme if 0 < len(exact) < len(PATTERNS) and exact[0].is_evidence else None


def fitting_schemes(layout: Layout, pitch_nm: float | None = None) -> list[Scheme]:
    """Return each scheme that a layout obeys, the best first."""
    return [fit.scheme for fit in fit_schemes(layout, pitch_nm) if not len(fit.strays)]


def fit_schemes(layout: Layout, pitch_nm: float | None = None) -> list[Fit]:
    """Return how well each scheme fits a layout, the best first. The pitch is by default the layout's own."""
    zones = free_zones(layout, layout.inputs)
    # A clock has no effect on an input or a fixed cell.
    clocked = np.flatnonzero(zones >= 0)
    zones = zones[clocked]
    x_nm = layout.cells["x_nm"][clocked]
    y_nm = layout.cells["y_nm"][clocked]
    fits = []
    for scheme in _lay_schemes(x_nm, y_nm, zones, pitch_nm or ZoneGraph(layout).pitch_nm):
        columns, rows = scheme.squares_at(x_nm, y_nm)
        squares = distinct(columns * (np.ptp(rows) + 1) + rows) if len(clocked) else ()
        strays = clocked[scheme.zones_at(x_nm, y_nm) != zones]
        fits.append(Fit(scheme, strays, len(squares) >= _FEWEST_SQUARES))
    return sorted(fits, key=lambda fit: fit.rank)


def _lay_schemes(x_nm: Array, y_nm: Array, zones: Array, pitch_nm: float) -> list[Scheme]:
    """Return each scheme as it gives the most of these cells their zones, with the smallest squares that do."""
    step_nm = pitch_nm / _STEPS_PER_SITE
    left_nm = _site_edge_nm(x_nm, pitch_nm)
    top_nm = _site_edge_nm(y_nm, pitch_nm)
    x_steps = _count_steps(x_nm, left_nm, step_nm)
    y_steps = _count_steps(y_nm, top_nm, step_nm)
    best: dict[str, Scheme] = {}
    most_matches = dict.fromkeys(PATTERNS, -1.0)
    for sites in _SQUARE_SITES:
        side = sites * _STEPS_PER_SITE
        counts = _count_cells(x_steps, y_steps, zones, side)
        for name in PATTERNS:
            patterns, flags = _variants(name)
            matches = flags @ counts.T
            if matches.max() > most_matches[name]:
                most_matches[name] = matches.max()
                variant, right, down = map(int, np.unravel_index(matches.argmax(), (len(patterns), side, side)))
                origin_nm = left_nm + right * step_nm, top_nm + down * step_nm
                best[name] = Scheme(name, patterns[variant], sites, pitch_nm, origin_nm)
    return list(best.values())


def _site_edge_nm(centres_nm: Array, pitch_nm: float) -> float:
    """Return a place along one axis that is half-way between two sites of the grid that most cells stand on."""
    if not len(centres_nm):
        return 0.0
    phases_nm = (centres_nm % pitch_nm).round(DECIMALS)
    return float(commonest(phases_nm)) - pitch_nm / 2


def _count_steps(places_nm: ArrayLike, start_nm: float, step_nm: float) -> Array:
    steps: Array = np.floor((np.asarray(places_nm) - start_nm + _SLACK_NM) / step_nm).astype(np.int64)
    return steps


def _count_cells(x_steps: Array, y_steps: Array, zones: Array, side: int) -> Array:
    """Return, for each origin of squares of `side` steps, how many cells each row, column and zone of a pattern has.

    The origins go by their steps to the right, and then by those down.
    """
    # Cells a whole pattern apart get the same zone, so one pattern's area can stand for the layout, however large.
    period = _PERIOD * side
    counts = np.zeros((period, period, ZONES))
    np.add.at(counts, (y_steps % period, x_steps % period, zones), 1)
    # Sum down and to the right, so that each step counts the cells of the square that starts there.
    for axis in 0, 1:
        counts = np.sum([np.roll(counts, -shift, axis) for shift in range(side)], axis=0)
    by_origin = counts.reshape(_PERIOD, side, _PERIOD, side, ZONES).transpose(3, 1, 0, 2, 4)
    return by_origin.reshape(side * side, -1)


@cache
def _variants(name: str) -> tuple[list[Pattern], Array]:
    """Return the ways to lay a pattern, the plain ones first, and for each a flag by row, column and zone."""
    plain = np.array(PATTERNS[name])
    turned = [np.rot90(face, turns) for face in (plain, plain.T) for turns in range(4)]
    renumbered = [(pattern + later) % ZONES for later in range(ZONES) for pattern in turned]
    patterns = list(dict.fromkeys(moved for pattern in renumbered for moved in _moved(pattern)))
    flags = np.array(patterns)[..., None] == np.arange(ZONES)
    return patterns, flags.reshape(len(patterns), -1)


def _moved(pattern: Array) -> list[Pattern]:
    """Return a pattern as it reads from each of its squares."""
    rolled = [np.roll(pattern, shifts, (0, 1)) for shifts in product(range(_PERIOD), repeat=2)]
    return [tuple(map(tuple, zones.tolist())) for zones in rolled]
