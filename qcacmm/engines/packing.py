"""Chooses a block and a lane for every cell, and builds the block layout."""

import numpy as np

from qcacmm.engines.blocks import WIDTH, Blocks, Packing, Places, aligned
from qcacmm.engines.coupling import Network, couple
from qcacmm.engines.repeats import Repeats, find_repeats
from qcacmm.engines.stimulus import free_zones
from qcacmm.engines.strips import choose_strips
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import Options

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


def pack(layout: Layout, driven: Array, options: Options, repeats: Repeats | None = None) -> Packing:
    """Lay out the cells of `layout`, of which those in `driven` follow the stimulus.

    `repeats` says that the layout is copies of one circuit. They run on one thread, so it is not cut into strips.
    """
    network, unit_j = couple(layout, options), options.clock_high_j
    places = _place(layout, network, driven, options.radius_nm, repeats)
    bounds, columns, weights, stiffness = _build_columns(network, places, unit_j)
    wake_starts, wakes = _link_blocks(network, places, unit_j, len(columns))
    blocks = Blocks(
        offsets=places.offsets,
        zones=places.zones,
        aligned=places.aligned,
        bounds=bounds,
        columns=columns,
        weights=weights,
        stiffness=stiffness,
        wake_starts=wake_starts,
        wakes=wakes,
        wake_weights=wakes.view(np.float32),
        strips=places.strips,
        free_slots=len(places.members),
    )
    return Packing(blocks, places.slots, places.factors)


def _build_columns(network: Network, places: Places, unit_j: float) -> tuple[Array, Array, Array, Array]:
    from qcacmm.engines.kernels.packing import Columns, build_columns

    count, widest = len(places.offsets), WIDTH * (int(np.diff(network.starts).max(initial=0)) + 2)
    sheet = np.zeros(WIDTH * widest, np.float32)
    work = Columns(
        bounds=np.zeros(2 * count + 1, np.int64),
        columns=np.empty(2 * (len(network.neighbours) + 2 * WIDTH * count), np.uint32),
        weights=np.zeros(4 * len(sheet), np.uint32),
        stiffness=aligned(places.size),
        sheet=sheet,
        bits=sheet.view(np.uint32),
        sources=np.zeros(widest, np.uint32),
        column_of=np.zeros(places.size, np.uint32),
        seen=np.zeros(min(64 * count + 1, 1 << 20), np.uint32),
    )
    done, stored = 0, WIDTH
    while done < count:
        work = work._replace(weights=np.append(work.weights, np.zeros_like(work.weights)))
        done, stored = build_columns(network, places, unit_j, work, done, stored)
    weights = aligned(stored)
    weights[:] = work.weights[:stored].view(np.float32)
    return work.bounds, work.columns[: work.bounds[-1]].copy(), weights, work.stiffness


def _link_blocks(network: Network, places: Places, unit_j: float, columns: int) -> tuple[Array, Array]:
    from qcacmm.engines.kernels.packing import Links, link_blocks

    # A block acts on the blocks that act on it, and each of its columns reads two at most.
    starts, wakes = np.zeros(len(places.offsets) + 1, np.int64), np.empty(2 * columns, np.uint32)
    push, reach = np.zeros(len(places.slots), np.float32), np.zeros(len(places.offsets), np.float32)
    link_blocks(network, places, unit_j, Links(starts, wakes, wakes.view(np.float32), push, reach))
    return starts, wakes[: starts[-1]].copy()


def _place(layout: Layout, network: Network, driven: Array, radius_nm: float, repeats: Repeats | None) -> Places:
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

    # Slots keep the copies of a cell together, and other blocks in order, so that threads stay apart in memory.
    # An aligned column may start up to 15 slots before a block, so the first 16 slots stay empty.
    is_aligned = order < aligned_blocks
    offsets = WIDTH * np.where(is_aligned, order + 1, aligned_blocks + (~is_aligned).cumsum())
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
        aligned=is_aligned,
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
    strip_of, strips = choose_strips((np.diff(network.starts)[members] + 4).sum(axis=1), axes, radius_nm)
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
