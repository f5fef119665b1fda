"""Builds the block layout from the cells' places and couplings."""

import numpy as np

from qcacmm.engines.coupling import Network, couple
from qcacmm.engines.packing.blocks import WIDTH, Blocks, Packing, Places, aligned
from qcacmm.engines.packing.placing import place_cells
from qcacmm.engines.packing.repeats import Repeats
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import Options


def pack(layout: Layout, driven: Array, options: Options, repeats: Repeats | None = None) -> Packing:
    """Lay out the cells of `layout`, of which those in `driven` follow the stimulus.

    `repeats` says that the layout is copies of one circuit. They run on one thread, so it is not cut into strips.
    """
    network, unit_j = couple(layout, options), options.clock_high_j
    places = place_cells(layout, network, driven, options.radius_nm, repeats)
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
