"""Cells, as a numpy record array, and the sites that they stand on."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

ELECTRON_C = 1.602176462e-19
STANDARD_PITCH_NM = 20.0
ZONES = 4
DOTS = 4
CELL_SHARE = 0.9
"""A standard cell's width, as a share of the pitch."""

# QCADesigner's cell has dots of 5 nm, each 4.5 nm from the centre both ways, at a pitch of 20 nm.
_DOT_SHARE = 0.25
_DOT_OFFSET_SHARE = 0.225
_DOT_CORNERS = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)])

_HALF_ELECTRON_C = 8.010882e-20
"""To seven digits, as QCADesigner saves it."""

_ELECTRONS_PER_COULOMB = 6.241509745e18

DECIMALS = 9
"""Lengths in nm are rounded to this many decimals, so that a file shows 0.3 and not 0.30000000000000004."""


class Function(IntEnum):
    """What a cell does. The numbers are those of QCADesigner's buses and saved results."""

    NORMAL = 0
    INPUT = 1
    OUTPUT = 2
    FIXED = 3


class Mode(IntEnum):
    """How a cell is drawn. It has no effect on a simulation."""

    NORMAL = 0
    CROSSOVER = 1
    VERTICAL = 2


CELL = np.dtype(
    [
        ("x_nm", "f8"),
        ("y_nm", "f8"),
        ("width_nm", "f8"),
        ("height_nm", "f8"),
        ("dot_diameter_nm", "f8"),
        ("dots_nm", "f8", (4, 2)),
        ("charges_c", "f8", (4,)),
        ("label", "O"),
        ("layer", "i4"),
        ("zone", "i1"),
        ("function", "i1"),
        ("mode", "i1"),
        ("dot_count", "i1"),
        ("ignore_energy", "?"),
    ],
    align=True,
)


class Site(NamedTuple):
    """The place of a cell."""

    x_nm: float
    y_nm: float
    layer: int

    def __str__(self) -> str:
        return f"{self.x_nm:.10g},{self.y_nm:.10g},{self.layer}"


def make_cells(x_nm: ArrayLike, y_nm: ArrayLike, pitch_nm: float = STANDARD_PITCH_NM) -> Array:
    """Return unpolarized cells of QCADesigner's proportions, in zone 0 of layer 0."""
    centres_nm = np.stack(np.broadcast_arrays(x_nm, y_nm), axis=-1).reshape(-1, 2).astype(float)
    corners_nm = _DOT_CORNERS * _DOT_OFFSET_SHARE * pitch_nm
    cells = np.zeros(len(centres_nm), CELL)
    cells["x_nm"], cells["y_nm"] = centres_nm.round(DECIMALS).T
    cells["width_nm"] = cells["height_nm"] = round(CELL_SHARE * pitch_nm, DECIMALS)
    cells["dot_diameter_nm"] = round(_DOT_SHARE * pitch_nm, DECIMALS)
    cells["dots_nm"] = (centres_nm[:, None] + corners_nm).round(DECIMALS)
    cells["dot_count"] = DOTS
    cells["charges_c"] = charges_for(0.0)
    cells["label"] = ""
    return cells


def charges_for(polarization: ArrayLike) -> Array:
    """Return the four dot charges, in coulombs, of each polarization. +1 fills dots 0 and 2."""
    return _HALF_ELECTRON_C * (1 + np.multiply.outer(polarization, [1, -1, 1, -1]))


def polarization_of(cells: Array) -> Array:
    """Return the polarization that each cell's saved charges give. It matters for fixed cells only."""
    return (cells["charges_c"][:, 0] - cells["charges_c"][:, 1]) * _ELECTRONS_PER_COULOMB


def centres_nm(cells: Array) -> Array:
    """Return each cell's centre as x + iy."""
    return cells["x_nm"] + 1j * cells["y_nm"]


def present_dots(cells: Array) -> Array:
    """Return which of its four dots each cell has."""
    return np.arange(DOTS) < cells["dot_count"][:, None]


def site_of(cells: Array, index: int) -> Site:
    cell = cells[index]
    return Site(float(cell["x_nm"]), float(cell["y_nm"]), int(cell["layer"]))


def distances_nm(cells: Array, site: Site) -> Array:
    """Return how far each cell's centre is from `site`, along x or y. On another layer it is infinitely far."""
    distances = np.maximum(abs(cells["x_nm"] - site.x_nm), abs(cells["y_nm"] - site.y_nm))
    distances[cells["layer"] != site.layer] = np.inf
    return distances


def covering_cell(cells: Array, site: Site) -> int | None:
    """Return the index of the cell that covers `site`, if there is one."""
    if not len(cells):
        return None
    distances = distances_nm(cells, site)
    nearest = int(distances.argmin())
    return nearest if distances[nearest] <= cells["width_nm"][nearest] / 2 else None
