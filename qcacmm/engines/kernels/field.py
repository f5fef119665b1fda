"""The field on a block: its columns of weights, times the polarizations of their sources."""

from typing import Any

import numpy as np

from qcacmm.engines.blocks import Blocks
from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.kernels.simd import load, spread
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
