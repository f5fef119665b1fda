"""The block layout that the bistable, coherence and energy kernels share.

Free cells of one clock zone are packed 16 to a block. The field on a block is a sum of columns of 16 weights, so it
needs no gather instruction, and equal columns are stored once, which keeps an array's weights in the cache.

- An aligned block holds the same cell of 16 tiles. Each column multiplies 16 consecutive polarizations, and no lane is
  wasted on a cell that is out of reach.
- Any other block holds whole groups of strongly coupled cells. Each column multiplies one polarization.
"""

from typing import NamedTuple

import numpy as np

from qcacmm.model.layout import Array

WIDTH = 16


class Blocks(NamedTuple):
    """Couplings in units of the clock's high level, block by block.

    A state vector has 16 empty slots, 16 for each block (at `offsets`), one for each driven input (from
    `free_slots`), and 16 ones that stand for all fixed cells. `columns` holds pairs of a source slot and an offset into
    `weights`. Block b's pairs start at `bounds[2b]` with its own cells as sources, and go on from `bounds[2b + 1]`
    with others; each run is a multiple of 4 pairs. `stiffness` sums, by slot, the weights within the block.

    From `wake_starts[b]`, every second entry of `wakes` is the number of a block that b acts on, plus the count of
    blocks if that comes earlier; the next entry of `wake_weights` bounds the field that b adds there. `strips` cuts
    the blocks into runs that act only on the runs next to them.
    """

    offsets: Array
    zones: Array
    aligned: Array
    bounds: Array
    columns: Array
    weights: Array
    stiffness: Array
    wake_starts: Array
    wakes: Array
    wake_weights: Array
    strips: Array
    free_slots: int


class Places(NamedTuple):
    """Where the cells are, among `size` slots.

    `members` gives the cell in each free slot, or -1. By cell: `slots`, `block_of` (-1 unless it is free), and
    `factors`, a fixed cell's polarization and 1 for others. The other arrays are as in `Blocks`.
    """

    members: Array
    slots: Array
    block_of: Array
    factors: Array
    offsets: Array
    zones: Array
    aligned: Array
    strips: Array
    size: int


class Packing(NamedTuple):
    """Blocks, the slot of each cell, and the factor that turns a slot's value into the cell's polarization."""

    blocks: Blocks
    slots: Array
    factors: Array

    def new_state(self) -> Array:
        """Return a state vector in which free cells are unpolarized."""
        state = aligned(len(self.blocks.stiffness))
        state[-WIDTH:] = 1
        return state

    def polarizations(self, state: Array) -> Array:
        """Return every cell's polarization in a state vector."""
        return state[self.slots] * self.factors.astype(np.float32)


def aligned(size: int) -> Array:
    """Return float32 zeros that start on a cache line."""
    space = np.zeros(size + 16, np.float32)
    return space[-space.ctypes.data % 64 // 4 :][:size]
