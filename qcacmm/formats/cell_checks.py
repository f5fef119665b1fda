"""What the readers of both layout formats require of cells."""

import numpy as np

from qcacmm.model.cells import Array

SMALLEST_SIZE_NM = 1e-6
LARGEST_CHARGE_C = 1e-17
"""Some sixty electrons. More than this is no charge in coulombs."""


def find_coincident(*coordinates: Array) -> tuple[int, int] | None:
    """Return the indices of two cells that agree in all their `coordinates`, the earlier one first."""
    order = np.lexsort(coordinates)
    same = np.logical_and.reduce([np.diff(values[order]) == 0 for values in coordinates])
    if not same.any():
        return None
    place = int(same.argmax())
    return int(order[place]), int(order[place + 1])
