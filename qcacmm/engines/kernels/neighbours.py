"""Finds the cells within the radius of effect, and their kink energies."""

import math
from typing import NamedTuple

from qcacmm.engines.kernels.compiling import helper, kernel
from qcacmm.engines.kernels.simd import doubles, lane, sqrt
from qcacmm.model.layout import Array

# QCADesigner's roundings of (e/2)^2 and 4 pi eps0. With them and its order of summation, fields that cancel by
# symmetry leave the same rounding error, which an undriven zone amplifies into a logic value.
_QUARTER_CHARGE_SQUARED = 6.417423538e-39
_FOUR_PI_EPSILON = 1.112650056e-10

_METRES_A_NM = 1e-9
_DOTS = 4
_X = 0
_Y = 1


class Space(NamedTuple):
    """The geometry of the cells. `dots_nm` is shaped (cells, 4, 2).

    `bands` numbers horizontal bands one radius high, so a cell's neighbours are in its own or the two beside it.
    `order` sorts the cells by band, and then by x.
    """

    x_nm: Array
    y_nm: Array
    layer: Array
    dots_nm: Array
    dot_count: Array
    order: Array
    bands: Array
    radius_nm: float
    separation_nm: float


@helper
def _first_from(space: Space, band: int, x_nm: float) -> int:
    """Return the first place in `order` that is not before `x_nm` in `band`, by bisection."""
    low = 0
    high = len(space.order)
    while low < high:
        middle = (low + high) // 2
        cell = space.order[middle]
        if space.bands[cell] < band or (space.bands[cell] == band and space.x_nm[cell] < x_nm):
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _kink_energy_j(space: Space, a: int, b: int, height_nm: float, permittivity: float) -> float:
    """Return how much more energy two cells have with opposite polarizations than with equal ones."""
    dots = space.dots_nm[b]
    x = doubles(dots[0, _X], dots[1, _X], dots[2, _X], dots[3, _X])
    y = doubles(dots[0, _Y], dots[1, _Y], dots[2, _Y], dots[3, _Y])
    total = 0.0
    for dot_a in range(space.dot_count[a]):
        dx = space.dots_nm[a, dot_a, _X] - x
        dy = space.dots_nm[a, dot_a, _Y] - y
        terms = _QUARTER_CHARGE_SQUARED / (_METRES_A_NM * sqrt(dx * dx + dy * dy + height_nm * height_nm))
        # A loop of fixed length is unrolled.
        for dot_b in range(_DOTS):
            if dot_b < space.dot_count[b]:
                # Charges alternate in sign around a cell.
                term = lane(terms, dot_b)
                total += -term if (dot_a + dot_b) % 2 == 0 else term
    return 1 / (_FOUR_PI_EPSILON * permittivity) * (2 * total)


@kernel
def visit_pairs(space: Space, permittivity: float, most: int, ends: Array, neighbours: Array, energies_j: Array) -> int:
    """Advance `ends[cell]` once for each neighbour, filling `neighbours` and `energies_j` unless they are empty.

    Each cell's neighbours come in reverse file order. Returns the first cell with over `most` of them, or -1.
    """
    for cell in range(len(space.x_nm) - 1, -1, -1):
        found = 0
        for band in range(space.bands[cell] - 1, space.bands[cell] + 2):
            for place in range(_first_from(space, band, space.x_nm[cell] - space.radius_nm), len(space.order)):
                other = space.order[place]
                dx = space.x_nm[other] - space.x_nm[cell]
                dy = space.y_nm[other] - space.y_nm[cell]
                if space.bands[other] != band or dx > space.radius_nm:
                    break
                height_nm = abs(space.layer[other] - space.layer[cell]) * space.separation_nm
                if other != cell and math.sqrt(dx * dx + dy * dy + height_nm * height_nm) < space.radius_nm:
                    if len(neighbours) > 0:
                        neighbours[ends[other]] = cell
                        energies_j[ends[other]] = _kink_energy_j(space, other, cell, height_nm, permittivity)
                    ends[other] += 1
                    found += 1
        if found > most:
            return cell
    return -1
