"""64-bit digests of arrays, by which equal surroundings are found among millions of cells.

Two of a million different patches share a digest with a chance of 3e-8.
"""

import numpy as np

from qcacmm.model.cells import Array

# The constants of the generator SplitMix64.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)), (np.uint64(27), np.uint64(0x94D049BB133111EB))
_LAST_SHIFT = np.uint64(31)


def digest(*columns: Array) -> Array:
    """Return a digest for each place in some arrays of one shape."""
    result = np.zeros(columns[0].shape, np.uint64)
    for column in columns:
        # Adding 0 turns -0.0 into 0.0.
        result ^= column if column.dtype == np.uint64 else (column.astype(float) + 0.0).view(np.uint64)
        result += _STEP
        for shift, factor in _ROUNDS:
            result ^= result >> shift
            result *= factor
        result ^= result >> _LAST_SHIFT
    return result


def digest_rows(matrix: Array) -> Array:
    """Return a digest for each row."""
    columns = np.broadcast_to(np.arange(matrix.shape[1]), matrix.shape)
    return digest(matrix, columns).sum(axis=1, dtype=np.uint64)
