"""Makes layouts with no tiles and no description: chains of gates, with wires and zones of random lengths."""

from typing import NamedTuple

import numpy as np

from qcacmm import Function, Layout
from qcacmm.model.layout import STANDARD_PITCH_NM, charges_for, make_cells

_ZONES = 4
_MARGIN_NM = 200
_CHAIN_SPACING = 7
"""Sites between chains. A gate reaches two sites to each side."""

_CELLS_A_CHAIN_SQUARED = 25
"""A layout of n chains has about 25 n^2 cells, so it keeps its shape as it grows."""

_SHORTEST_ZONE = 3
_LONGEST_ZONE = 9
_GATE_CHANCE = 0.4
_INPUT_COLUMN = -2
_TRUNK_COLUMN = -1


class _Cell(NamedTuple):
    """A cell on the grid of sites. One with a polarization is fixed."""

    column: int
    row: int
    zone: int = 0
    polarization: int = 0


def irregular(cell_count: int) -> Layout:
    """Return a layout of about `cell_count` cells, the same each time."""
    random = np.random.default_rng(cell_count)
    chain_count = max(round((cell_count / _CELLS_A_CHAIN_SQUARED) ** 0.5), 1)
    rows = [_CHAIN_SPACING * chain for chain in range(chain_count)]
    cells: list[_Cell] = []
    for number, row in enumerate(rows, 1):
        wanted = cell_count * number / chain_count - len(cells)
        cells += _chain(row, wanted, random)
    return _as_layout(cells + _feed(rows))


def _chain(row: int, wanted: float, random: np.random.Generator) -> list[_Cell]:
    """Return a wire of at least `wanted` cells, in which some zones start with a gate."""
    cells: list[_Cell] = []
    column = 1
    zone = 0
    while len(cells) < wanted:
        length = random.integers(_SHORTEST_ZONE, _LONGEST_ZONE + 1)
        cells += [_Cell(column + step, row, zone) for step in range(length)]
        if random.random() < _GATE_CHANCE:
            cells += _gate_arms(column, row, (zone - 1) % _ZONES)
        column += length
        zone = (zone + 1) % _ZONES
    return cells


def _gate_arms(column: int, row: int, zone: int) -> list[_Cell]:
    """Return two inputs of a majority gate. They are fixed at 1 and at 0, so the gate passes its third input on."""
    return [
        _Cell(column, row - 1, zone),
        _Cell(column, row + 1, zone),
        _Cell(column, row - 2, polarization=1),
        _Cell(column, row + 2, polarization=-1),
    ]


def _feed(rows: list[int]) -> list[_Cell]:
    """Return a trunk with a branch to each chain, and an input at each of its ends."""
    trunk = [_Cell(_TRUNK_COLUMN, row) for row in range(rows[-1] + 1)]
    branches = [_Cell(_TRUNK_COLUMN + 1, row) for row in rows]
    inputs = [_Cell(_INPUT_COLUMN, row) for row in sorted({rows[0], rows[-1]})]
    return trunk + branches + inputs


def _as_layout(grid: list[_Cell]) -> Layout:
    columns, rows, zones, polarizations = np.array(grid).T
    cells = make_cells(STANDARD_PITCH_NM * columns + _MARGIN_NM, STANDARD_PITCH_NM * rows + _MARGIN_NM)
    cells["zone"] = zones
    cells["charges_c"] = charges_for(polarizations)
    cells["function"][columns == columns.max()] = Function.OUTPUT
    cells["function"][columns == _INPUT_COLUMN] = Function.INPUT
    cells["function"][polarizations != 0] = Function.FIXED
    return Layout(cells, ("Main Cell Layer",))
