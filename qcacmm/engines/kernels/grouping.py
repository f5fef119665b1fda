"""Finds groups of strongly coupled cells, and fills blocks with whole groups."""

import numpy as np

from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.compiling import helper, kernel
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.layout import Array


@helper
def _root(parents: Array, cell: int) -> int:
    while parents[cell] != cell:
        cell = parents[cell]
    return cell


@kernel
def find_groups(network: Network, kinds: Array, share: float, most: int, parents: Array, sizes: Array) -> None:
    """Join cells of one kind that are coupled by over `share` of a cell's strongest coupling, up to `most` cells.

    `parents` starts as 0, 1, 2, ... and ends as each cell's group; `sizes` starts as ones and ends right at the roots.
    """
    for cell in range(len(kinds)):
        strongest_j = 0.0
        for pair in range(network.starts[cell], network.starts[cell + 1]):
            strongest_j = max(strongest_j, abs(network.energies_j[pair]))
        for pair in range(network.starts[cell], network.starts[cell + 1]):
            other = np.int64(network.neighbours[pair])
            if kinds[other] == kinds[cell] and abs(network.energies_j[pair]) > share * strongest_j:
                root = _root(parents, cell)
                joining = _root(parents, other)
                if root != joining and sizes[root] + sizes[joining] <= most:
                    # The smaller group joins the larger, which keeps the paths to the roots short.
                    if sizes[root] < sizes[joining]:
                        root, joining = joining, root
                    parents[joining] = root
                    sizes[root] += sizes[joining]
    for cell in range(len(kinds)):
        parents[cell] = _root(parents, cell)


@kernel
def fill_blocks(order: Array, shelves: Array, groups: Array, sizes: Array, slots: Array) -> int:
    """Give each cell of `order` a slot, so that a block holds whole groups of one shelf. Return the block count."""
    slot = 0
    last = -1
    for cell in order:
        if last >= 0 and groups[cell] != groups[last]:
            room = -slot % WIDTH
            if shelves[cell] != shelves[last] or sizes[groups[cell]] > room:
                slot += room
        slots[cell] = slot
        slot += 1
        last = cell
    return (slot + WIDTH - 1) // WIDTH
