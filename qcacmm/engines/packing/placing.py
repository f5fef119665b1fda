"""Chooses a block and a lane for every cell."""

import numpy as np

from qcacmm.engines.coupling import Network
from qcacmm.engines.packing.blocks import WIDTH, Places
from qcacmm.engines.packing.repeats import Repeats, find_repeats
from qcacmm.engines.packing.strips import choose_strips
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.layout import Array, Function, Layout, polarization_of

STRONG = 0.15
"""The share of a cell's strongest coupling above which another is a connection: diagonal neighbours are."""

_FEWEST_LANES, _FEWEST_MEAN_LANES = 4, 4.5
_BAND_RADII, _BAND_CELLS = 2.4, 256


def group_cells(network: Network, kinds: Array, most: int) -> tuple[Array, Array]:
    """Return a representative for each cell's group of equal `kinds`, and the size of each representative's group."""
    from qcacmm.engines.kernels.packing import find_groups

    groups, sizes = np.arange(len(kinds)), np.ones(len(kinds), np.int64)
    find_groups(network, kinds, STRONG, most, groups, sizes)
    return groups, sizes


def place_cells(layout: Layout, network: Network, driven: Array, radius_nm: float, repeats: Repeats | None) -> Places:
    """Return the slot of each cell. The arguments are those of `pack`."""
    cells, zones = layout.cells, free_zones(layout, driven)
    free, fixed = np.flatnonzero(zones >= 0), cells["function"] == Function.FIXED
    slots, bands = np.zeros(len(cells), np.int64), _bands(cells["y_nm"], _BAND_RADII * radius_nm)
    tiled, aligned_blocks = _place_repeats(free, repeats or find_repeats(cells, radius_nm), slots)
    loose = zones.copy()
    loose[tiled] = -1
    count = aligned_blocks + _place_groups(layout, network, loose, bands, slots)
    slots += WIDTH * aligned_blocks * (loose >= 0)
    order, strips = _order_blocks(cells, network, _members(free, slots, count), bands, radius_nm, bool(repeats))
    block_of = np.full(len(cells), -1, np.int32)
    block_of[free] = np.argsort(order)[slots[free] // WIDTH]

    # Each strip's slots lie together, or a core would fetch another's ahead of need. Copies of a cell stay together.
    # An aligned column may start up to 15 slots before a block, so the first 16 slots stay empty.
    strip_of = np.repeat(np.arange(len(strips) - 1), np.diff(strips))
    offsets = WIDTH * (1 + np.argsort(np.lexsort((order, strip_of))))
    slots[free] = offsets[block_of[free]] + slots[free] % WIDTH
    members = _members(free, slots, count + 1)
    slots[driven] = members.size + np.arange(len(driven))
    slots[fixed] = ones = members.size + -(-len(driven) // WIDTH) * WIDTH
    return Places(
        members=members.ravel(),
        slots=slots,
        block_of=block_of,
        factors=np.where(fixed, polarization_of(cells), 1.0),
        offsets=offsets.astype(np.uint32),
        zones=zones[members[offsets // WIDTH].max(axis=1, initial=0)].view(np.uint8),
        aligned=order < aligned_blocks,
        strips=strips,
        size=ones + WIDTH,
    )


def _members(free: Array, slots: Array, blocks: int) -> Array:
    """Return the cell in each slot, or -1, shaped (blocks, lanes)."""
    members = np.full(WIDTH * blocks, -1)
    members[slots[free]] = free
    return members.reshape(blocks, WIDTH)


def _order_blocks(
    cells: Array, network: Network, members: Array, bands: Array, radius_nm: float, one_thread: bool
) -> tuple[Array, Array]:
    """Return the blocks in the order of a sweep, strip by strip and from the top down, and where the strips start."""
    one_member = members.max(axis=1, initial=0)
    members = np.where(members >= 0, members, one_member[:, None])
    axes = [] if one_thread else [cells[axis][members] for axis in ("y_nm", "x_nm")]
    strip_of, strips = choose_strips((np.diff(network.starts)[members] + 10).sum(axis=1), axes, radius_nm)
    return np.lexsort((cells["zone"][one_member], bands[one_member], strip_of)), strips


def _place_repeats(free: Array, repeats: Repeats, slots: Array) -> tuple[Array, int]:
    """Give slots to cells that fill blocks with their copies in other tiles. Return them, and the block count."""
    keys = repeats.roles[free] * (int(repeats.tiles.max(initial=0)) // WIDTH + 1) + repeats.tiles[free] // WIDTH
    _, blocks, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    full = sizes >= _FEWEST_LANES
    # Thin blocks that take some of the cells only break up the groups of the rest, which then converge more slowly.
    full &= sizes[full].sum() ** 2 >= _FEWEST_MEAN_LANES * full.sum() * len(free)
    chosen = free[full[blocks]]
    slots[chosen] = WIDTH * (full.cumsum() - 1)[blocks[full[blocks]]] + repeats.tiles[chosen] % WIDTH
    return chosen, int(full.sum())


def _place_groups(layout: Layout, network: Network, zones: Array, bands: Array, slots: Array) -> int:
    """Give slots to the cells whose entry in `zones` is not -1, neighbours together. Return the block count."""
    from qcacmm.engines.kernels.packing import fill_blocks

    groups, sizes = group_cells(network, zones, WIDTH)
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
