"""Cuts the free cells into blocks of 16, and the couplings into columns of 16 weights."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.compiling import helper, kernel
from qcacmm.engines.packing.blocks import WIDTH, Places
from qcacmm.model.layout import Array


class Columns(NamedTuple):
    """Parts of `Blocks`, with the `weights` as their bits, and zeroed space to build them in.

    `sheet` holds one block's columns, and `bits` is its view as integers. `sources` gives the slot of each of those
    columns, and `column_of` the reverse, plus 1. `seen` is a hash table of offsets into `weights`.
    """

    bounds: Array
    columns: Array
    weights: Array
    stiffness: Array
    sheet: Array
    bits: Array
    sources: Array
    column_of: Array
    seen: Array


class Links(NamedTuple):
    """The wakes of `Blocks`, and zeroed space for one block's field on each cell (`push`) and each block (`reach`)."""

    starts: Array
    wakes: Array
    weights: Array
    push: Array
    reach: Array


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


@kernel
def build_columns(
    network: Network, places: Places, unit_j: float, work: Columns, start: int, stored: int
) -> tuple[int, int]:
    """Fill `work` from block `start` on, while its weights have room. Return the next `start` and `stored`."""
    bounds, columns, weights, stiffness, sheet, bits, sources, column_of, seen = work
    ones, written = places.size - WIDTH, bounds[2 * start]
    for block in range(start, len(places.offsets)):
        if stored + len(sheet) > len(weights):
            return block, stored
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
    return len(places.offsets), stored


@kernel
def link_blocks(network: Network, places: Places, unit_j: float, work: Links) -> None:
    """Fill `work` with the blocks that each block acts on."""
    starts, wakes, weights, push, reach = work
    written = 0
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
                            wakes[written] = target + len(reach) * (target < block)
                            written += 2
                        push[other] += abs(network.energies_j[pair]) / unit_j + 1e-20
                        reach[target] = max(reach[target], push[other])
        for wake in range(starts[block], written, 2):
            weights[wake + 1] = reach[wakes[wake] % len(reach)]
            reach[wakes[wake] % len(reach)] = 0
        starts[block + 1] = written
