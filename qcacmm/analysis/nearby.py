"""Finds the cell at each of many places, on a grid or off it. Points in the plane are complex numbers, x + iy."""

from itertools import product

import numpy as np

from qcacmm.model.cells import Array, centres_nm

NO_CELL = -1

_REACH = 0.45
"""A cell is at a place if it is within this share of the pitch both ways, which is half a cell's width."""

_COLUMN_FACTOR = 2**38 + 7
_ROW_FACTOR = 2**10
"""They mix a square's column, row and layer into one key. Squares that share a key lie very far apart."""


def apart_nm(offsets_nm: Array) -> Array:
    """Return the length of each offset along x or y, whichever is longer."""
    return np.maximum(abs(offsets_nm.real), abs(offsets_nm.imag))


class CellFinder:
    """Sorts cells into squares of a cell's width, so that each square has one at most, unless cells overlap."""

    def __init__(self, cells: Array, pitch_nm: float) -> None:
        self._reach_nm = _REACH * pitch_nm
        self._centres_nm = centres_nm(cells)
        self._layers = cells["layer"]
        keys = self._keys(self._centres_nm, self._layers)
        self._order = np.argsort(keys, kind="stable")
        self._sorted_keys = keys[self._order]

    def _keys(self, points_nm: Array, layers: Array) -> Array:
        squares = points_nm / (2 * self._reach_nm)
        columns = np.floor(squares.real).astype(np.int64)
        rows = np.floor(squares.imag).astype(np.int64)
        return columns * _COLUMN_FACTOR + rows * _ROW_FACTOR + layers

    def find(self, points_nm: Array, layers: Array) -> Array:
        """Return the index of the cell at each point, or NO_CELL."""
        found = np.full(points_nm.shape, NO_CELL)
        if not len(self._order):
            return found
        least_nm = np.full(points_nm.shape, self._reach_nm)
        # All that is within reach of a point lies in the squares of its four corners.
        for right, down in product((-1, 1), repeat=2):
            keys = self._keys(points_nm + complex(right, down) * self._reach_nm, layers)
            cells = self._order[self._sorted_keys.searchsorted(keys).clip(max=len(self._order) - 1)]
            distances_nm = apart_nm(self._centres_nm[cells] - points_nm)
            nearer = (distances_nm < least_nm) & (self._layers[cells] == layers)
            found[nearer] = cells[nearer]
            least_nm[nearer] = distances_nm[nearer]
        return found
