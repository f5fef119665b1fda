"""The block layout that the bistable, coherence and energy kernels share.

Free cells of one clock zone are packed 16 to a block. The field on a block is a sum of columns of 16 weights, so it
needs no gather instruction, and equal columns are stored once, which keeps an array's weights in the cache.

- An aligned block holds the same cell of 16 tiles. Each column multiplies 16 consecutive polarizations, and no lane is
  wasted on a cell that is out of reach.
- Any other block holds whole groups of strongly coupled cells. Each column multiplies one polarization.
"""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.coupling import Network, couple
from qcacmm.engines.repeats import Repeats, find_repeats
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import Options

WIDTH = 16

_FEWEST_LANES = 4
_BAND_CELLS = 256
_STRIP_BLOCKS = 24


class Blocks(NamedTuple):
    """Couplings in units of the clock's high level, block by block from the top of the layout.

    A state vector has 16 empty slots, 16 for each block (at `offsets`), one for each driven input (from
    `free_slots`), and 16 ones that stand for all fixed cells. `columns` holds pairs of a source slot and an offset into
    `weights`. Block b's pairs start at `bounds[2b]` with its own cells as sources, and go on from `bounds[2b + 1]`
    with others; each run is a multiple of 4 pairs. `stiffness` sums, by slot, the weights within the block.

    From `wake_starts[b]`, every second entry of `wakes` is twice the number of a block that b acts on, plus 1 if that
    comes earlier; the next entry of `wake_weights` bounds the field that b adds there. `strips` cuts the blocks into
    runs that act only on the runs next to them.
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


def aligned(size: int) -> Array:
    """Return float32 zeros that start on a cache line."""
    space = np.zeros(size + 16, np.float32)
    return space[-space.ctypes.data % 64 // 4 :][:size]


def group_cells(network: Network, kinds: Array, share: float, most: int) -> tuple[Array, Array]:
    """Return a representative for each cell's group of equal `kinds`, and the size of each representative's group."""
    from qcacmm.engines.kernels.packing import find_groups

    groups, sizes = np.arange(len(kinds)), np.ones(len(kinds), np.int64)
    find_groups(network, kinds, share, most, groups, sizes)
    return groups, sizes


def pack(layout: Layout, driven: Array, options: Options, repeats: Repeats | None = None) -> Packing:
    """Lay out the cells of `layout`, of which those in `driven` follow the stimulus.

    `repeats` says how the layout repeats itself, if the caller knows.
    """
    from qcacmm.engines.kernels.packing import Places, build_columns, link_blocks

    cells, network = layout.cells, couple(layout, options)
    zones = free_zones(layout, driven)
    free = np.flatnonzero(zones >= 0)
    slots = np.zeros(len(cells), np.int64)
    bands = _bands(cells["y_nm"], 2.4 * options.radius_nm)
    tiled, across = _place_repeats(free, repeats or find_repeats(cells, options.radius_nm), slots)
    loose = zones.copy()
    loose[tiled] = -1
    # An aligned column may start up to 15 slots before a block, so the first 16 slots stay empty.
    count = across + _place_groups(layout, network, loose, bands, slots)
    slots += WIDTH
    slots[loose >= 0] += WIDTH * across
    members = np.full(WIDTH * (count + 1), -1)
    members[slots[free]] = free
    fixed = cells["function"] == Function.FIXED
    slots[driven] = len(members) + np.arange(len(driven))
    slots[fixed] = ones = len(members) + -(-len(driven) // WIDTH) * WIDTH

    sample = members.reshape(-1, WIDTH)[1:].max(axis=1, initial=0)
    order = np.lexsort((zones[sample], bands[sample]))
    offsets = (WIDTH * (order + 1)).astype(np.uint32)
    block_of = np.full(len(cells), -1, np.int32)
    block_of[free] = np.argsort(order)[slots[free] // WIDTH - 1]
    places = Places(members, slots, np.where(fixed, polarization_of(cells), 1.0), offsets, order < across, ones + WIDTH)
    sheet = np.zeros(WIDTH * WIDTH * (int(np.diff(network.starts).max(initial=0)) + 2), np.float32)
    bounds, wake_starts, stiffness = (
        np.zeros(2 * count + 1, np.int64),
        np.zeros(count + 1, np.int64),
        aligned(places.size),
    )
    columns, bits = build_columns(
        network, places, options.clock_high_j, sheet, sheet.view(np.uint32), bounds, stiffness
    )
    weights = aligned(len(bits))
    weights[:] = bits.view(np.float32)
    wakes = link_blocks(network, places, options.clock_high_j, block_of, wake_starts)
    blocks = Blocks(
        offsets, zones[sample[order]].view(np.uint8), places.aligned, bounds, columns, weights, stiffness,
        wake_starts, wakes, wakes.view(np.float32), _cut_strips(wake_starts, wakes), len(members),
    )  # fmt: skip
    return Packing(blocks, slots, places.factors)


def _place_repeats(free: Array, repeats: Repeats, slots: Array) -> tuple[Array, int]:
    """Give slots to cells that fill blocks with their copies in other tiles. Return them, and the block count."""
    keys = repeats.roles[free] * (int(repeats.tiles.max(initial=0)) // WIDTH + 1) + repeats.tiles[free] // WIDTH
    _, blocks, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    full = sizes >= _FEWEST_LANES
    chosen = free[full[blocks]]
    slots[chosen] = WIDTH * (full.cumsum() - 1)[blocks[full[blocks]]] + repeats.tiles[chosen] % WIDTH
    return chosen, int(full.sum())


def _place_groups(layout: Layout, network: Network, zones: Array, bands: Array, slots: Array) -> int:
    """Give slots to the cells whose entry in `zones` is not -1, neighbours together. Return the block count."""
    from qcacmm.engines.kernels.packing import fill_blocks

    groups, sizes = group_cells(network, zones, 0.15, WIDTH)
    loose = np.flatnonzero(zones >= 0)
    anchors, shelves = groups[loose], 4 * bands[groups] + zones
    order = loose[np.lexsort((anchors, layout.cells["y_nm"][anchors], layout.cells["x_nm"][anchors], shelves[loose]))]
    return fill_blocks(order, shelves, groups, sizes, slots)


def _bands(y: Array, height: float) -> Array:
    """Number horizontal bands, each at least `height` high and with enough cells to fill its blocks."""
    ordered, tops, place = np.sort(y), [], 0
    while place + _BAND_CELLS <= len(y):
        tops.append(ordered[place])
        place = max(int(ordered.searchsorted(ordered[place] + height, side="right")), place + _BAND_CELLS)
    return np.searchsorted(np.array(tops[1:]), y, side="right")


def _cut_strips(wake_starts: Array, wakes: Array) -> Array:
    count = len(wake_starts) - 1
    furthest = np.maximum.accumulate(np.append(0, wakes[::2] // 2))[wake_starts // 2] + 1
    cuts = [0]
    while cuts[-1] < count:
        cuts.append(min(max(int(furthest[cuts[-1]]), cuts[-1] + _STRIP_BLOCKS), count))
    return np.array(cuts)
