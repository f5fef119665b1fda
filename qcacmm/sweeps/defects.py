"""Fabrication defects. Each takes a copy of the cells, a level and random numbers, and returns damaged cells.

Pins are never removed or stuck, since a layout without its pins cannot be judged.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qcacmm.model.layout import CELL_SHARE, Array, Function, charges_for


class Damaged(NamedTuple):
    """Cells, and the index that each had in the sound layout. New cells have indices past its end."""

    cells: Array
    origins: Array


def _in_place(cells: Array) -> Damaged:
    return Damaged(cells, np.arange(len(cells)))


def _pick(eligible: Array, rate: float, random: Generator) -> Array:
    return np.flatnonzero(eligible & (random.random(len(eligible)) < rate))


def _move(cells: Array, offsets: Array) -> None:
    cells["x_nm"] += offsets.real
    cells["y_nm"] += offsets.imag
    cells["dots_nm"] += np.stack([offsets.real, offsets.imag], axis=-1)[:, None]


def removable(cells: Array) -> Array:
    return (cells["function"] != Function.INPUT) & (cells["function"] != Function.OUTPUT)


def remove(cells: Array, indices: Array | int) -> Damaged:
    kept = np.delete(np.arange(len(cells)), indices)
    return Damaged(cells[kept], kept)


def _displace(cells: Array, radius_nm: float, random: Generator) -> Damaged:
    _move(cells, radius_nm * np.sqrt(random.random(len(cells))) * np.exp(2j * np.pi * random.random(len(cells))))
    return _in_place(cells)


def _rotate(cells: Array, rate: float, random: Generator) -> Damaged:
    hit = _pick(cells["dot_count"] > 0, rate, random)
    centres = (cells["x_nm"][hit] + 1j * cells["y_nm"][hit])[:, None]
    turns = np.exp(1j * np.radians(random.uniform(-45, 45, centres.shape)))
    dots = centres + (cells["dots_nm"][hit] @ [1, 1j] - centres) * turns
    cells["dots_nm"][hit] = np.stack([dots.real, dots.imag], axis=-1)
    return _in_place(cells)


def _lose(cells: Array, rate: float, random: Generator) -> Damaged:
    return remove(cells, _pick(removable(cells), rate, random))


def _add(cells: Array, rate: float, random: Generator) -> Damaged:
    pitch = cells["width_nm"].max(initial=1e-6) / CELL_SHARE
    centres = cells["x_nm"] + 1j * cells["y_nm"]
    sites = np.rint((centres - centres[:1]) / pitch).tolist()
    layers = cells["layer"].tolist()
    taken, parents, steps = set(zip(layers, sites)), [], []
    for cell in _pick(np.ones(len(cells), bool), rate, random).tolist():
        if free := [step for step in (1, -1, 1j, -1j) if (layers[cell], sites[cell] + step) not in taken]:
            parents.append(cell)
            steps.append(free[random.integers(len(free))])
            taken.add((layers[cell], sites[cell] + steps[-1]))
    extra = cells[parents]
    _move(extra, pitch * np.array(steps, complex))
    extra["function"], extra["label"], extra["charges_c"] = Function.NORMAL, "", charges_for(0.0)
    return _in_place(np.concatenate([cells, extra]))


def _stick(cells: Array, rate: float, random: Generator) -> Damaged:
    hit = _pick(cells["function"] == Function.NORMAL, rate, random)
    signs = random.choice([-1, 1], len(hit))
    cells["function"][hit], cells["charges_c"][hit] = Function.FIXED, charges_for(signs)
    cells["label"][hit] = [f"{sign:.2f}" for sign in signs]
    return _in_place(cells)


def _drop_dot(cells: Array, rate: float, random: Generator) -> Damaged:
    hit = _pick(cells["dot_count"] == 4, rate, random)
    # A file can only lack the last dot, so the dots are renumbered. An odd turn would invert a pin's value.
    turns = random.integers(4, size=len(hit)) & np.where(removable(cells[hit]), 3, 2)
    order = hit[:, None], (np.arange(4) + turns[:, None]) % 4
    cells["dots_nm"][hit], cells["charges_c"][hit] = cells["dots_nm"][order], cells["charges_c"][order]
    cells["dots_nm"][hit, 3], cells["charges_c"][hit, 3], cells["dot_count"][hit] = 0, 0, 3
    return _in_place(cells)


class Defect(NamedTuple):
    """`damage` is None for the clock's defect, which changes the settings and no cell."""

    damage: Callable[[Array, float, Generator], Damaged] | None
    most: float
    unit: str
    text: str
    in_lanes: bool = True


_RATE = 1.0, "share of cells"

DEFECTS = {
    "displace": Defect(_displace, 1e6, "nm", "move every cell uniformly within this radius, in nm"),
    "rotate": Defect(_rotate, *_RATE, "turn this share of the cells by up to 45 degrees either way"),
    "missing": Defect(_lose, *_RATE, "remove this share of the cells"),
    # An extra cell can make power-up a race, which lanes settle in another order and more often win.
    "extra": Defect(_add, *_RATE, "add a cell on a free site beside this share of the cells", in_lanes=False),
    "stuck": Defect(_stick, *_RATE, "fix this share of the cells at +1 or -1"),
    "missing-dot": Defect(_drop_dot, *_RATE, "take one dot from this share of the cells"),
    "clock-skew": Defect(
        None, 45.0, "degrees", "shift each clock's phase by up to this many degrees either way", in_lanes=False
    ),
}
