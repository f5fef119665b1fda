"""Finds the tiles of a regular layout. The answer affects speed only: any answer gives the same couplings."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.layout import Array

_FEWEST_CELLS = 400
_SAMPLE = 500
_CANDIDATES = 24


class Repeats(NamedTuple):
    """For each cell, its tile and its role there. Cells of one role share a zone, lie in different tiles and do not
    interact."""

    roles: Array
    tiles: Array


def find_repeats(cells: Array, radius_nm: float) -> Repeats:
    alone = Repeats(np.arange(len(cells)), np.zeros(len(cells), np.int64))
    if len(cells) < _FEWEST_CELLS:
        return alone
    grain = cells["width_nm"][0] / 18_000
    place = np.stack([cells[axis] - cells[axis].min() for axis in ("x_nm", "y_nm")]) / grain
    if place.max() >= 2**31:
        return alone
    x, y = place.round().astype(np.int64)
    kind = cells["layer"].astype(np.int64) * 4 + cells["zone"]
    width, height = _period(x, y, kind, radius_nm / grain), _period(y, x, kind, radius_nm / grain)
    left, columns = _core(x, _rank(y * (kind.max() + 1) + kind), width)
    (column, x), (row, y) = divmod(x - left, width), divmod(y, height)
    # Tiles are numbered row by row. What lies beside the core would leave gaps, and goes column by column on its own.
    beside = (column < 0) | (column >= columns)
    # A block that wrapped from one long column into the next would span the layout, and so could be in no strip.
    rows = row.max() + 1 if row.max() < WIDTH else (row.max() // WIDTH + 1) * WIDTH
    tiles = np.where(beside, (column - column.min()) * rows + row, row * columns + column)
    roles = _rank(_rank(y << 31 | x) * (kind.max() + 1) + kind) * 2 + beside
    # Two cells closer than the grain would claim one slot.
    clash = (np.diff(np.sort(roles * (tiles.max() + 1) + tiles)) == 0).any()
    return alone if clash else Repeats(roles, tiles)


def _rank(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _core(x: Array, lines: Array, width: int) -> tuple[int, int]:
    """Return where most chains of cells `width` apart begin, and their length."""
    _, chains, lengths = np.unique(lines << 31 | x % width, return_inverse=True, return_counts=True)
    usual = int(np.bincount(lengths, lengths).argmax())
    firsts = np.full(len(lengths), 2**31)
    np.minimum.at(firsts, chains, x)
    starts, counts = np.unique(firsts[lengths == usual], return_counts=True)
    return int(starts[counts >= 0.1 * counts.max()].min()), usual


def _period(along: Array, across: Array, kind: Array, least: float) -> int:
    """Return the shift, above `least`, that moves the most cells onto cells of their kind; 2^31 if few would fit."""
    keys = np.sort(_rank(across * (kind.max() + 1) + kind) << 32 | along)
    places = np.arange(0, len(keys), max(len(keys) // _SAMPLE, 1))
    gaps = keys[np.minimum(places[:, None] + np.arange(1, 33), len(keys) - 1)] - keys[places, None]
    shifts, counts = np.unique(gaps[(gaps > least) & (gaps < 2**31)], return_counts=True)
    best = np.argsort(-counts, kind="stable")[:_CANDIDATES]
    best = best[counts[best] >= max(0.9 * counts.max(initial=0), 0.4 * len(places))]
    return int(shifts[best].min()) if len(best) else 2**31
