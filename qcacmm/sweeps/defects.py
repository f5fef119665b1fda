"""Fabrication defects. Each takes a copy of the cells, a level and random numbers, and returns damaged cells.

Pins are never removed or stuck, since a layout without its pins cannot be judged. Points in the plane are complex
numbers here, x + iy, so that a product turns them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qcacmm.model.cells import DOTS, centres_nm
from qcacmm.model.layout import CELL_SHARE, Array, Function, charges_for
from qcacmm.simulation.lanes import Damaged

_MOST_TURN_DEG = 45
"""At this angle a cell no longer couples to an unturned one at its side."""

_SIDES = (1, -1, 1j, -1j)
"""The steps from a site to those beside it."""

_LEAST_WIDTH_NM = 1e-6
"""It keeps the pitch above 0 in a layout without cells."""


def in_place(cells: Array) -> Damaged:
    """Return cells that have all kept their indices."""
    return Damaged(cells, np.arange(len(cells)))


def removable(cells: Array) -> Array:
    """Mark the cells that are not pins."""
    return (cells["function"] != Function.INPUT) & (cells["function"] != Function.OUTPUT)


def remove(cells: Array, indices: Array | int) -> Damaged:
    kept = np.delete(np.arange(len(cells)), indices)
    return Damaged(cells[kept], kept)


def _pick(eligible: Array, rate: float, random: Generator) -> Array:
    """Return the indices of some `eligible` cells, each taken with the chance `rate`."""
    return np.flatnonzero(eligible & (random.random(len(eligible)) < rate))


def _as_pairs(points: Array) -> Array:
    """Return complex points with a last axis of x and y."""
    return np.stack([points.real, points.imag], axis=-1)


def _move(cells: Array, offsets_nm: Array) -> None:
    cells["x_nm"] += offsets_nm.real
    cells["y_nm"] += offsets_nm.imag
    cells["dots_nm"] += _as_pairs(offsets_nm)[:, None]


def _displace(cells: Array, radius_nm: float, random: Generator) -> Damaged:
    # The root spreads the cells evenly over the disc's area.
    distances_nm = radius_nm * np.sqrt(random.random(len(cells)))
    directions = np.exp(2j * np.pi * random.random(len(cells)))
    _move(cells, distances_nm * directions)
    return in_place(cells)


def _rotate(cells: Array, rate: float, random: Generator) -> Damaged:
    hit = _pick(cells["dot_count"] > 0, rate, random)
    points_nm = centres_nm(cells[hit])[:, None]
    angles_deg = random.uniform(-_MOST_TURN_DEG, _MOST_TURN_DEG, points_nm.shape)
    dots_nm = cells["dots_nm"][hit] @ [1, 1j]
    turned_nm = points_nm + (dots_nm - points_nm) * np.exp(1j * np.radians(angles_deg))
    cells["dots_nm"][hit] = _as_pairs(turned_nm)
    return in_place(cells)


def _lose(cells: Array, rate: float, random: Generator) -> Damaged:
    return remove(cells, _pick(removable(cells), rate, random))


def _add(cells: Array, rate: float, random: Generator) -> Damaged:
    pitch_nm = cells["width_nm"].max(initial=_LEAST_WIDTH_NM) / CELL_SHARE
    points_nm = centres_nm(cells)
    # Sites are counted from the first cell, since the grid need not pass through the origin.
    sites = np.rint((points_nm - points_nm[:1]) / pitch_nm).tolist()
    layers = cells["layer"].tolist()
    taken = set(zip(layers, sites))
    parents = []
    steps = []
    for cell in _pick(np.ones(len(cells), bool), rate, random).tolist():
        free_sides = [side for side in _SIDES if (layers[cell], sites[cell] + side) not in taken]
        if free_sides:
            step = free_sides[random.integers(len(free_sides))]
            parents.append(cell)
            steps.append(step)
            taken.add((layers[cell], sites[cell] + step))
    extra = cells[parents]
    _move(extra, pitch_nm * np.array(steps, complex))
    extra["function"] = Function.NORMAL
    extra["label"] = ""
    extra["charges_c"] = charges_for(0.0)
    return in_place(np.concatenate([cells, extra]))


def _stick(cells: Array, rate: float, random: Generator) -> Damaged:
    hit = _pick(cells["function"] == Function.NORMAL, rate, random)
    polarizations = random.choice([-1, 1], len(hit))
    cells["function"][hit] = Function.FIXED
    cells["charges_c"][hit] = charges_for(polarizations)
    cells["label"][hit] = [f"{polarization:.2f}" for polarization in polarizations]
    return in_place(cells)


def _drop_dot(cells: Array, rate: float, random: Generator) -> Damaged:
    hit = _pick(cells["dot_count"] == DOTS, rate, random)
    # A file can only lack the last dot, so the dots are renumbered by some quarter turns.
    turns = random.integers(DOTS, size=len(hit))
    # An odd number of them would invert a pin's value.
    pins = ~removable(cells[hit])
    turns[pins] -= turns[pins] % 2
    order = (np.arange(DOTS) + turns[:, None]) % DOTS
    for field in "dots_nm", "charges_c":
        cells[field][hit] = cells[field][hit[:, None], order]
        cells[field][hit, -1] = 0
    cells["dot_count"][hit] = DOTS - 1
    return in_place(cells)


class Defect(NamedTuple):
    """A kind of defect, whose levels run from 0 to `most` in `unit`.

    `damage` is None for the clock's defect, which changes the settings and no cell.
    """

    damage: Callable[[Array, float, Generator], Damaged] | None
    text: str
    most: float = 1.0
    unit: str = "share of cells"
    in_lanes: bool = True


DEFECTS = {
    "displace": Defect(_displace, "move every cell uniformly within this radius, in nm", most=1e6, unit="nm"),
    "rotate": Defect(_rotate, f"turn this share of the cells by up to {_MOST_TURN_DEG} degrees either way"),
    "missing": Defect(_lose, "remove this share of the cells"),
    # An extra cell can make power-up a race, which lanes settle in another order and more often win.
    "extra": Defect(_add, "add a cell on a free site beside this share of the cells", in_lanes=False),
    "stuck": Defect(_stick, "fix this share of the cells at +1 or -1"),
    "missing-dot": Defect(_drop_dot, "take one dot from this share of the cells"),
    "clock-skew": Defect(
        None,
        "shift each clock's phase by up to this many degrees either way",
        most=45.0,
        unit="degrees",
        in_lanes=False,
    ),
}
