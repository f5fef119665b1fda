"""The block layout that the bistable, coherence and energy kernels share.

Free cells of one clock zone are packed 16 to a block. The field on a block is a sum of columns of 16 weights, so it
needs no gather instruction, and equal columns are stored once, which keeps an array's weights in the cache.

- An aligned block holds the same cell of 16 tiles. Each column multiplies 16 consecutive polarizations, and no lane is
  wasted on a cell that is out of reach.
- Any other block holds whole groups of strongly coupled cells. Each column multiplies one polarization.
"""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.packing.memory import aligned, record_type
from qcacmm.model.layout import Array

WIDTH = 16
"""The lanes of a block. As float32 they fill one cache line."""

COLUMNS_AT_ONCE = 4
"""Columns are summed this many at a time, so each run of them is filled up with columns of zeros."""

COLUMN = record_type(source="u4", weights="u4")
"""The slot at which a column reads polarizations, and the offset of its 16 weights."""

WAKE = record_type(debt="u4", weight="f4")
"""How one block acts on another.

`debt` is the other's number, plus the count of blocks if it comes earlier. `weight` bounds the field that is added
there when the cells here move by 1.
"""


class Blocks(NamedTuple):
    """Couplings in units of the clock's high level, block by block.

    A state vector has 16 empty slots, 16 for each block (at `offsets`), one for each driven input (from
    `free_slots`), and 16 ones that stand for all fixed cells. Block b's `columns` start at `column_starts[b]` with its
    own cells as sources, and go on from `outer_starts[b]` with others. `stiffness` sums, by slot, the weights within
    the block. Its `wakes` start at `wake_starts[b]`. `strips` cuts the blocks into runs that act only on the runs next
    to them.
    """

    offsets: Array
    zones: Array
    aligned: Array
    column_starts: Array
    outer_starts: Array
    columns: Array
    weights: Array
    stiffness: Array
    wake_starts: Array
    wakes: Array
    strips: Array
    free_slots: int


class Places(NamedTuple):
    """Where the cells are. The last 16 slots, from `ones`, stand for the fixed cells.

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
    ones: int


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
