"""The field on a block, from its columns of weights, and how exactly its cells must follow that."""

import numpy as np

from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.kernels.simd import Lanes, load, magnitude, smaller, spread
from qcacmm.engines.packing.blocks import COLUMNS_AT_ONCE, Blocks
from qcacmm.model.layout import Array

DAMPING = 1.6
"""An update moves a cell this far towards its target, divided by 1 + the gain of the loop through its block.

The block oscillates from 2 on, and 1 is needlessly slow.
"""

# Tuned so that races end as in QCADesigner. tests/engines/test_recorded.py has such races.
_SMALL_SIGNAL_SHARE = 0.02
_FAINTEST_SIGNAL = 1e-8


@helper
def _column(blocks: Blocks, state: Array, index: int, aligned: bool) -> Lanes:
    # Unsigned indices spare numba its test for negative ones.
    column = blocks.columns[np.uint64(index)]
    weights = load(blocks.weights, column.weights)
    sources = load(state, column.source) if aligned else spread(state[column.source])
    return weights * sources


@helper
def _sum(blocks: Blocks, state: Array, start: int, stop: int, aligned: bool) -> Lanes:
    # With four sums, an addition need not wait for the one before.
    a = b = c = d = spread(0)
    while start < stop:
        a = a + _column(blocks, state, start, aligned)
        b = b + _column(blocks, state, start + 1, aligned)
        c = c + _column(blocks, state, start + 2, aligned)
        d = d + _column(blocks, state, start + 3, aligned)
        start += COLUMNS_AT_ONCE
    return (a + b) + (c + d)


@helper
def inner_field(blocks: Blocks, state: Array, block: int) -> Lanes:
    """Return the field from the block's own cells, in units of the clock's high level."""
    # numba would compile `_sum` once for a plain True and once more for a plain False.
    return _sum(blocks, state, blocks.column_starts[block], blocks.outer_starts[block], np.bool_(False))


@helper
def outer_field(blocks: Blocks, state: Array, block: int) -> Lanes:
    """Return the field from all other cells."""
    start = blocks.outer_starts[block]
    stop = blocks.column_starts[block + 1]
    # Two calls, so that each gets a loop without the test.
    if blocks.aligned[block]:
        return _sum(blocks, state, start, stop, np.bool_(True))
    return _sum(blocks, state, start, stop, np.bool_(False))


@helper
def whole_field(blocks: Blocks, state: Array, block: int) -> Lanes:
    outside = outer_field(blocks, state, block)
    if blocks.aligned[block]:
        return outside
    return outside + inner_field(blocks, state, block)


@helper
def allowed_error(polarization: Lanes, falling: bool, tolerance: float) -> Lanes:
    """Return how far each polarization may be from its true value.

    While its clock falls, a zone amplifies whichever signal is largest, however small that is. An error that the
    tolerance allows would then outweigh the true signal and decide the race, so small values must be right to a share
    of their size.
    """
    floor = _FAINTEST_SIGNAL if falling else 1.0
    return smaller(magnitude(polarization) * _SMALL_SIGNAL_SHARE + floor, tolerance)
