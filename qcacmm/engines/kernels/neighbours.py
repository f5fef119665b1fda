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


class Space(NamedTuple):
    """Cell geometry in nm. `order` sorts the cells by `rows`, bands one radius high, and then by x."""

    x: Array
    y: Array
    layer: Array
    dots: Array
    dot_count: Array
    order: Array
    rows: Array
    radius: float
    separation: float


@helper
def _window(space: Space, row: float, x: float) -> int:
    low, high = 0, len(space.order)
    while low < high:
        middle = (low + high) // 2
        cell = space.order[middle]
        if space.rows[cell] < row or (space.rows[cell] == row and space.x[cell] < x):
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _kink_energy(space: Space, a: int, b: int, height: float, permittivity: float) -> float:
    dots, total = space.dots[b], 0.0
    x, y = (
        doubles(dots[0, 0], dots[1, 0], dots[2, 0], dots[3, 0]),
        doubles(dots[0, 1], dots[1, 1], dots[2, 1], dots[3, 1]),
    )
    for i in range(space.dot_count[a]):
        dx, dy = space.dots[a, i, 0] - x, space.dots[a, i, 1] - y
        terms = _QUARTER_CHARGE_SQUARED / (1e-9 * sqrt(dx * dx + dy * dy + height * height))
        for j in range(4):
            if j < space.dot_count[b]:
                total += lane(terms, j) if (i + j) & 1 else -lane(terms, j)
    return 1 / (_FOUR_PI_EPSILON * permittivity) * (2 * total)


@kernel
def visit_pairs(space: Space, permittivity: float, most: int, ends: Array, neighbours: Array, energies: Array) -> int:
    """Advance `ends[cell]` once for each neighbour, filling `neighbours` and `energies` unless they are empty.

    Each cell's neighbours come in reverse file order. Returns the first cell with over `most` of them, or -1.
    """
    for cell in range(len(space.x) - 1, -1, -1):
        found = 0
        for step in range(-1, 2):
            row = space.rows[cell] + step
            for place in range(_window(space, row, space.x[cell] - space.radius), len(space.order)):
                other = space.order[place]
                dx, dy = space.x[other] - space.x[cell], space.y[other] - space.y[cell]
                if space.rows[other] != row or dx > space.radius:
                    break
                height = abs(space.layer[other] - space.layer[cell]) * space.separation
                if other != cell and math.sqrt(dx * dx + dy * dy + height * height) < space.radius:
                    if len(neighbours):
                        neighbours[ends[other]] = cell
                        energies[ends[other]] = _kink_energy(space, other, cell, height, permittivity)
                    ends[other] += 1
                    found += 1
        if found > most:
            return cell
    return -1
