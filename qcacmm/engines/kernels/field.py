"""The field on a block, from its columns of weights, and how exactly its cells must follow that."""

from typing import Any

import numpy as np

from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.kernels.simd import load, magnitude, smaller, spread
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.model.layout import Array


@helper
def _column(blocks: Blocks, state: Array, at: int, aligned: bool) -> Any:
    # Unsigned indices spare numba its test for negative ones.
    source, weights = blocks.columns[np.uint64(at)], load(blocks.weights, blocks.columns[np.uint64(at + 1)])
    return weights * (load(state, source) if aligned else spread(state[source]))


@helper
def _sum(blocks: Blocks, state: Array, start: int, stop: int, aligned: bool) -> Any:
    a = b = c = d = spread(0)
    while start < stop:
        a = a + _column(blocks, state, start, aligned)
        b = b + _column(blocks, state, start + 2, aligned)
        c = c + _column(blocks, state, start + 4, aligned)
        d = d + _column(blocks, state, start + 6, aligned)
        start += 8
    return (a + b) + (c + d)


@helper
def inner_field(blocks: Blocks, state: Array, block: int) -> Any:
    """Return the field from the block's own cells."""
    return _sum(blocks, state, blocks.bounds[2 * block], blocks.bounds[2 * block + 1], np.bool_(False))


@helper
def outer_field(blocks: Blocks, state: Array, block: int) -> Any:
    """Return the field from all other cells."""
    start, stop = blocks.bounds[2 * block + 1], blocks.bounds[2 * block + 2]
    if blocks.aligned[block]:
        return _sum(blocks, state, start, stop, np.bool_(True))
    return _sum(blocks, state, start, stop, np.bool_(False))


@helper
def whole_field(blocks: Blocks, state: Array, block: int) -> Any:
    outside = outer_field(blocks, state, block)
    return outside if blocks.aligned[block] else outside + inner_field(blocks, state, block)


@helper
def allowed_error(polarization: Any, falling: bool, tolerance: float) -> Any:
    """Return how far each polarization may be from its true value.

    While its clock falls, a zone amplifies whichever signal is largest, however small that is. An error that the
    tolerance allows would then outweigh the true signal and decide the race, so small values must be right to 2%.
    """
    return smaller(magnitude(polarization) * 0.02 + (1e-8 if falling else 1.0), tolerance)
