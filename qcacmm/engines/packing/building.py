"""Builds the block layout from the cells' places and couplings."""

from typing import TYPE_CHECKING

import numpy as np

from qcacmm.engines.coupling import Network, couple
from qcacmm.engines.packing.blocks import COLUMN, WAKE, WIDTH, Blocks, Packing, Places
from qcacmm.engines.packing.memory import aligned
from qcacmm.engines.packing.placing import place_cells
from qcacmm.engines.packing.repeats import Repeats
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import Options

if TYPE_CHECKING:
    from qcacmm.engines.kernels.packing import Columns

# The hash table that finds equal columns: about an entry for each column of a block, and 4 MB at most. A collision
# only stores a column twice.
_HASHES_A_BLOCK = 64
_MOST_HASHES = 1 << 20

_FIRST_ROOM_BLOCKS = 8
"""The weights start with room for this many blocks of the widest kind, and it doubles until all fit."""


def pack(layout: Layout, driven: Array, options: Options, repeats: Repeats | None = None) -> Packing:
    """Lay out the cells of `layout`, of which those in `driven` follow the stimulus.

    `repeats` says that the layout is copies of one circuit. They run on one thread, so it is not cut into strips.
    """
    network = couple(layout, options)
    unit_j = float(options.clock_high_j)
    places = place_cells(layout, network, driven, options.radius_nm, repeats)
    columns, weights = _build_columns(network, places, unit_j)
    column_count = columns.column_starts[-1]
    wake_starts, wakes = _link_blocks(network, places, unit_j, column_count)
    blocks = Blocks(
        offsets=places.offsets,
        zones=places.zones,
        aligned=places.aligned,
        column_starts=columns.column_starts,
        outer_starts=columns.outer_starts,
        columns=columns.columns[:column_count].copy(),
        weights=weights,
        stiffness=columns.stiffness,
        wake_starts=wake_starts,
        wakes=wakes,
        strips=places.strips,
        free_slots=len(places.members),
    )
    return Packing(blocks, places.slots, places.factors)


def _build_columns(network: Network, places: Places, unit_j: float) -> tuple["Columns", Array]:
    """Return the columns, with room to spare, and their weights."""
    from qcacmm.engines.kernels.packing import Columns, Draft, build_columns

    block_count = len(places.offsets)
    slot_count = places.ones + WIDTH
    # A block has a column for each coupling at most, and these for its own cells and for filling up.
    extra_columns = 2 * WIDTH
    most_columns = WIDTH * int(np.diff(network.starts).max(initial=0)) + extra_columns
    drafted = np.zeros(WIDTH * most_columns, np.float32)
    draft = Draft(
        weights=drafted,
        weight_bits=drafted.view(np.uint32),
        sources=np.zeros(most_columns, np.uint32),
        number_of=np.zeros(slot_count, np.uint32),
        seen=np.zeros(min(_HASHES_A_BLOCK * block_count + 1, _MOST_HASHES), np.uint32),
    )
    columns = Columns(
        column_starts=np.zeros(block_count + 1, np.int64),
        outer_starts=np.zeros(block_count, np.int64),
        columns=np.empty(len(network.neighbours) + extra_columns * block_count, COLUMN),
        weight_bits=np.zeros(_FIRST_ROOM_BLOCKS * len(drafted), np.uint32),
        stiffness=aligned(slot_count),
    )
    # The first weights are a column of zeros, to which every empty entry of the hash table points.
    done, stored = build_columns(network, places, unit_j, columns, draft, 0, WIDTH)
    while done < block_count:
        doubled = np.append(columns.weight_bits, np.zeros_like(columns.weight_bits))
        columns = columns._replace(weight_bits=doubled)
        done, stored = build_columns(network, places, unit_j, columns, draft, done, stored)
    weights = aligned(stored)
    weights[:] = columns.weight_bits[:stored].view(np.float32)
    return columns, weights


def _link_blocks(network: Network, places: Places, unit_j: float, column_count: int) -> tuple[Array, Array]:
    """Return where each block's wakes start, and the wakes."""
    from qcacmm.engines.kernels.packing import Links, link_blocks

    block_count = len(places.offsets)
    links = Links(
        wake_starts=np.zeros(block_count + 1, np.int64),
        # A block acts on the blocks that act on it, and each of its columns reads two at most.
        wakes=np.empty(2 * column_count, WAKE),
        push=np.zeros(len(places.slots), np.float32),
        reach=np.zeros(block_count, np.float32),
    )
    link_blocks(network, places, unit_j, links)
    return links.wake_starts, links.wakes[: links.wake_starts[-1]].copy()
