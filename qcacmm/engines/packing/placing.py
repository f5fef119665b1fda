"""Chooses a block and a lane for every cell. The tuned constants here come from timing the bistable engine."""

import math

import numpy as np

from qcacmm.engines.clocking import ZONES
from qcacmm.engines.coupling import Network
from qcacmm.engines.packing.blocks import WIDTH, Places
from qcacmm.engines.packing.repeats import Repeats, find_repeats
from qcacmm.engines.packing.strips import choose_strips
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.layout import Array, Function, Layout, polarization_of

STRONG = 0.15
"""The share of a cell's strongest coupling above which another is a connection: diagonal neighbours are."""

_FEWEST_LANES = 4
"""An aligned block with fewer cells costs more than they would among groups. Tuned."""

_FEWEST_MEAN_LANES = 4.5
"""Aligned blocks are used if their mean count of cells, times the share of all cells in them, reaches this. Tuned."""

# Groups share a block only within a horizontal band, so that they share sources too. Its least height and size. Tuned.
_BAND_RADII = 2.4
_BAND_CELLS = 256

_UPDATE_COST = 10
"""The work of a cell's update apart from its field, counted in couplings. An estimate, to balance the strips."""


def group_cells(network: Network, kinds: Array, most: int) -> tuple[Array, Array]:
    """Return a representative for each cell's group of equal `kinds`, and the size of each representative's group."""
    from qcacmm.engines.kernels.grouping import find_groups

    groups = np.arange(len(kinds))
    sizes = np.ones(len(kinds), np.int64)
    # Kinds of any other type, or read-only ones, would have the kernel compiled again.
    find_groups(network, kinds.astype(np.int64), STRONG, most, groups, sizes)
    return groups, sizes


def place_cells(layout: Layout, network: Network, driven: Array, radius_nm: float, repeats: Repeats | None) -> Places:
    """Return the slot of each cell. The arguments are those of `pack`."""
    cells = layout.cells
    zones = free_zones(layout, driven)
    free = np.flatnonzero(zones >= 0)
    bands = _bands(cells["y_nm"], _BAND_RADII * radius_nm)

    # First fill the blocks, the aligned ones before the others.
    slots = np.zeros(len(cells), np.int64)
    tiled, aligned_count = _place_repeats(free, repeats or find_repeats(cells, radius_nm), slots)
    loose_zones = zones.copy()
    loose_zones[tiled] = -1
    block_count = aligned_count + _place_groups(layout, network, loose_zones, bands, slots)
    slots[loose_zones >= 0] += WIDTH * aligned_count

    # Then number them in the order of a pass.
    filled = _members(free, slots, block_count)
    order, strips = _order_blocks(cells, network, filled, bands, radius_nm, one_thread=repeats is not None)
    block_of = np.full(len(cells), -1, np.int32)
    block_of[free] = np.argsort(order)[slots[free] // WIDTH]

    # Each strip's slots lie together, or a core would fetch another's ahead of need. Copies of a cell stay together.
    strip_of = np.repeat(np.arange(len(strips) - 1), np.diff(strips))
    order_in_memory = np.lexsort((order, strip_of))
    # An aligned column may start up to 15 slots before a block, so the first 16 slots stay empty.
    offsets = WIDTH * (1 + np.argsort(order_in_memory))
    slots[free] = offsets[block_of[free]] + slots[free] % WIDTH
    members = _members(free, slots, block_count + 1)
    one_member = members[offsets // WIDTH].max(axis=1, initial=0)

    slots[driven] = members.size + np.arange(len(driven))
    ones = members.size + WIDTH * math.ceil(len(driven) / WIDTH)
    fixed = cells["function"] == Function.FIXED
    slots[fixed] = ones
    return Places(
        members=members.ravel(),
        slots=slots,
        block_of=block_of,
        factors=np.where(fixed, polarization_of(cells), 1.0),
        offsets=offsets.astype(np.uint32),
        zones=zones[one_member].astype(np.uint8),
        aligned=order < aligned_count,
        strips=strips,
        ones=ones,
    )


def _members(free: Array, slots: Array, block_count: int) -> Array:
    """Return the cell in each slot, or -1, shaped (blocks, lanes)."""
    members = np.full(WIDTH * block_count, -1)
    members[slots[free]] = free
    return members.reshape(block_count, WIDTH)


def _order_blocks(
    cells: Array, network: Network, members: Array, bands: Array, radius_nm: float, one_thread: bool
) -> tuple[Array, Array]:
    """Return the blocks in the order of a pass, strip by strip and from the top down, and where the strips start."""
    one_member = members.max(axis=1, initial=0)
    # An empty lane costs as much as a full one, and must not widen its block.
    members = np.where(members >= 0, members, one_member[:, None])
    couplings = np.diff(network.starts)
    costs = (couplings[members] + _UPDATE_COST).sum(axis=1)
    axes_nm = [] if one_thread else [cells["y_nm"][members], cells["x_nm"][members]]
    strip_of, strips = choose_strips(costs, axes_nm, radius_nm)
    order = np.lexsort((cells["zone"][one_member], bands[one_member], strip_of))
    return order, strips


def _place_repeats(free: Array, repeats: Repeats, slots: Array) -> tuple[Array, int]:
    """Give slots to cells that fill blocks with their copies in other tiles. Return them, and the block count."""
    blocks_a_role = int(repeats.tiles.max(initial=0)) // WIDTH + 1
    keys = repeats.roles[free] * blocks_a_role + repeats.tiles[free] // WIDTH
    _, candidate_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    full = sizes >= _FEWEST_LANES
    block_count = np.count_nonzero(full)
    # Thin blocks that take some of the cells only break up the groups of the rest, which then converge more slowly.
    if sizes[full].sum() ** 2 < _FEWEST_MEAN_LANES * block_count * len(free):
        return np.empty(0, np.int64), 0
    block_numbers = full.cumsum() - 1
    in_full_block = full[candidate_of]
    chosen = free[in_full_block]
    slots[chosen] = WIDTH * block_numbers[candidate_of[in_full_block]] + repeats.tiles[chosen] % WIDTH
    return chosen, int(block_count)


def _place_groups(layout: Layout, network: Network, zones: Array, bands: Array, slots: Array) -> int:
    """Give slots to the cells whose entry in `zones` is not -1, neighbours together. Return the block count."""
    from qcacmm.engines.kernels.grouping import fill_blocks

    groups, sizes = group_cells(network, zones, WIDTH)
    loose = np.flatnonzero(zones >= 0)
    # A shelf is the groups of one zone in one band. They go into blocks from left to right.
    shelves = ZONES * bands[groups] + zones
    anchors = groups[loose]
    order = np.lexsort((anchors, layout.cells["y_nm"][anchors], layout.cells["x_nm"][anchors], shelves[loose]))
    return fill_blocks(loose[order], shelves, groups, sizes, slots)


def _bands(y_nm: Array, height_nm: float) -> Array:
    """Return each cell's horizontal band. A band is at least `height_nm` high, with enough cells to fill its blocks."""
    ordered_nm = np.sort(y_nm)
    tops_nm = []
    place = 0
    while place + _BAND_CELLS <= len(y_nm):
        tops_nm.append(ordered_nm[place])
        first_below = int(ordered_nm.searchsorted(ordered_nm[place] + height_nm, side="right"))
        place = max(first_below, place + _BAND_CELLS)
    return np.searchsorted(np.array(tops_nm[1:]), y_nm, side="right")
