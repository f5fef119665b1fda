"""Cuts the free cells into blocks of 16, and the couplings into columns of 16 weights."""

import numpy as np

from qcacmm.engines.blocks import WIDTH, Places
from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.compiling import allocating_kernel, helper, kernel
from qcacmm.model.layout import Array


@helper
def _root(parent: Array, cell: int) -> int:
    while parent[cell] != cell:
        cell = parent[cell]
    return cell


@kernel
def find_groups(network: Network, kind: Array, share: float, most: int, parent: Array, size: Array) -> None:
    """Join cells of one `kind` that are coupled by over `share` of a cell's strongest coupling, up to `most` cells.

    `parent` starts as 0, 1, 2, ... and ends as each cell's group; `size` starts as ones and ends right at the roots.
    """
    for cell in range(len(kind)):
        strongest = 0.0
        for pair in range(network.starts[cell], network.starts[cell + 1]):
            strongest = max(strongest, abs(network.energies_j[pair]))
        for pair in range(network.starts[cell], network.starts[cell + 1]):
            other = np.int64(network.neighbours[pair])
            if kind[other] == kind[cell] and abs(network.energies_j[pair]) > share * strongest:
                a, b = _root(parent, cell), _root(parent, other)
                if a != b and size[a] + size[b] <= most:
                    a, b = (a, b) if size[a] >= size[b] else (b, a)
                    parent[b] = a
                    size[a] += size[b]
    for cell in range(len(kind)):
        parent[cell] = _root(parent, cell)


@kernel
def fill_blocks(order: Array, shelf: Array, group: Array, size: Array, slots: Array) -> int:
    """Give each cell of `order` a slot, so that a block holds whole groups of one shelf. Return the block count."""
    slot, last = 0, -1
    for cell in order:
        if last >= 0 and group[cell] != group[last]:
            room = -slot % WIDTH
            if shelf[cell] != shelf[last] or size[group[cell]] > room:
                slot += room
        slots[cell], slot, last = slot, slot + 1, cell
    return (slot + WIDTH - 1) // WIDTH


@helper
def _hash(bits: Array, start: int) -> int:
    value = 0
    for lane in range(WIDTH):
        value = (value ^ int(bits[start + lane])) * 0x1E3779B97F4A7C15
    return (value >> 40) & 0xFFFFFF


@allocating_kernel
def _with_room(values: Array, size: int) -> Array:
    if size <= len(values):
        return values
    longer = np.empty(2 * size, np.uint32)
    for place in range(len(values)):
        longer[place] = values[place]
    return longer


@allocating_kernel
def build_columns(
    network: Network, places: Places, unit_j: float, sheet: Array, bits: Array, bounds: Array, stiffness: Array
) -> tuple[Array, Array]:
    """Return `columns`, and `weights` as their bits, and fill `bounds` and `stiffness`: see `Blocks`.

    `sheet` is zeroed float32 space for one block's columns, and `bits` is its view as integers.
    """
    columns, weights = np.empty(1024, np.uint32), np.zeros(1024, np.uint32)
    seen = np.zeros(min(64 * len(places.offsets) + 1, 1 << 20), np.uint32)
    column_of, sources = np.zeros(places.size, np.uint32), np.zeros(len(sheet) // WIDTH, np.uint32)
    ones, stored, written = places.size - WIDTH, WIDTH, 0
    for block in range(len(places.offsets)):
        first, aligned, own = np.int64(places.offsets[block]), places.aligned[block], 0
        while not aligned and own < WIDTH and (own % 4 or places.members[first + own] >= 0):
            sources[own] = first + own
            own += 1
            column_of[first + own - 1] = own
        count = int(own)
        for lane in range(WIDTH):
            cell = places.members[first + lane]
            for pair in range(network.starts[cell], network.starts[cell + 1] if cell >= 0 else 0):
                other = network.neighbours[pair]
                source = places.slots[other]
                source -= lane if aligned and source != ones else 0
                if not column_of[source]:
                    sources[count] = source
                    count += 1
                    column_of[source] = count
                column, weight = int(column_of[source]) - 1, network.energies_j[pair] / unit_j
                sheet[column * WIDTH + lane] += weight * places.factors[other]
                stiffness[first + lane] += abs(weight) if column < own else 0
        padded = (count + 3) // 4 * 4
        columns = _with_room(columns, written + 2 * padded)
        weights = _with_room(weights, stored + WIDTH * padded)
        bounds[2 * block + 1], bounds[2 * block + 2] = written + 2 * own, written + 2 * padded
        for column in range(padded):
            at, source = column * WIDTH, np.int64(sources[column]) if column < count else ones
            key, same = _hash(bits, at) % len(seen), True
            for lane in range(WIDTH):
                same &= weights[seen[key] + lane] == bits[at + lane]
                weights[stored + lane] = bits[at + lane]
                bits[at + lane] = 0
            if not same:
                seen[key] = stored
                stored += WIDTH
            columns[written], columns[written + 1] = source, seen[key]
            written += 2
            column_of[source] = 0
    return columns[:written], weights[:stored]


@allocating_kernel
def link_blocks(network: Network, places: Places, unit_j: float, starts: Array) -> Array:
    """Return `wakes` and fill `wake_starts`: see `Blocks`."""
    wakes, written = np.empty(1024, np.uint32), 0
    push, reach = np.zeros(len(places.slots), np.float32), np.zeros(len(places.offsets), np.float32)
    reach_bits = reach.view(np.uint32)
    for block in range(len(places.offsets)):
        for clearing in range(2):
            for lane in range(WIDTH):
                cell = places.members[places.offsets[block] + lane]
                for pair in range(network.starts[cell], network.starts[cell + 1] if cell >= 0 else 0):
                    other = network.neighbours[pair]
                    target = places.block_of[other]
                    if clearing:
                        push[other] = 0
                    elif target >= 0 and target != block:
                        if not reach[target]:
                            wakes = _with_room(wakes, written + 2)
                            wakes[written] = 2 * target + (target < block)
                            written += 2
                        push[other] += abs(network.energies_j[pair]) / unit_j + 1e-20
                        reach[target] = max(reach[target], push[other])
        for wake in range(starts[block], written, 2):
            wakes[wake + 1] = reach_bits[wakes[wake] // 2]
            reach[wakes[wake] // 2] = 0
        starts[block + 1] = written
    return wakes[:written]
