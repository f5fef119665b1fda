"""Cuts the couplings into columns of 16 weights, and finds the blocks that each block acts on."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.compiling import helper, kernel
from qcacmm.engines.packing.blocks import COLUMNS_AT_ONCE, WIDTH, Places
from qcacmm.model.layout import Array

# Multiplicative hashing: the factor is 2^64 over the golden ratio, less its sign bit. The top bits are the best mixed.
_HASH_FACTOR = 0x1E3779B97F4A7C15
_HASH_SHIFT = 40
_HASH_MASK = 0xFFFFFF

_LEAST_WEIGHT = 1e-20
"""Added to every coupling, so that a reach of 0 always means a block that has not been met."""


class Columns(NamedTuple):
    """The parts of `Blocks` that `build_columns` fills. `weight_bits` has the float32 weights as integers."""

    column_starts: Array
    outer_starts: Array
    columns: Array
    weight_bits: Array
    stiffness: Array


class Draft(NamedTuple):
    """Zeroed space in which one block's columns are built.

    `weights` holds them, and `weight_bits` is its view as integers. `sources` gives the slot of each column, and
    `number_of` the reverse, counting from 1. `seen` is a hash table of offsets into the finished weights.
    """

    weights: Array
    weight_bits: Array
    sources: Array
    number_of: Array
    seen: Array


class Links(NamedTuple):
    """The wakes of `Blocks`, and zeroed space for one block's field on each cell (`push`) and each block (`reach`)."""

    wake_starts: Array
    wakes: Array
    push: Array
    reach: Array


@helper
def _draft_columns(
    network: Network, places: Places, unit_j: float, block: int, draft: Draft, stiffness: Array
) -> tuple[int, int]:
    """Put a block's columns in `draft`, those of its own cells first. Return their count, and that of all."""
    first = np.int64(places.offsets[block])
    aligned = places.aligned[block]
    own = 0
    if not aligned:
        while own < WIDTH and (own % COLUMNS_AT_ONCE != 0 or places.members[first + own] >= 0):
            draft.sources[own] = first + own
            draft.number_of[first + own] = own + 1
            own += 1
    count = own
    for lane in range(WIDTH):
        cell = places.members[first + lane]
        if cell < 0:
            continue
        for pair in range(network.starts[cell], network.starts[cell + 1]):
            other = network.neighbours[pair]
            source = places.slots[other]
            if aligned and source != places.ones:
                # The column reads 16 slots in a row, of which this lane's must be the neighbour's.
                source -= lane
            if draft.number_of[source] == 0:
                draft.sources[count] = source
                count += 1
                draft.number_of[source] = count
            column = np.int64(draft.number_of[source]) - 1
            weight = network.energies_j[pair] / unit_j
            draft.weights[column * WIDTH + lane] += weight * places.factors[other]
            if column < own:
                stiffness[first + lane] += abs(weight)
    return own, count


@helper
def _hash(bits: Array, start: int) -> int:
    value = 0
    for lane in range(WIDTH):
        value = (value ^ int(bits[start + lane])) * _HASH_FACTOR
    return (value >> _HASH_SHIFT) & _HASH_MASK


@kernel
def build_columns(
    network: Network, places: Places, unit_j: float, out: Columns, draft: Draft, first_block: int, stored: int
) -> tuple[int, int]:
    """Fill `out` from `first_block` on, while there is room after the `stored` weights. Return both, to go on."""
    for block in range(first_block, len(places.offsets)):
        if stored + len(draft.weights) > len(out.weight_bits):
            return block, stored
        own, count = _draft_columns(network, places, unit_j, block, draft, out.stiffness)
        padded = count + -count % COLUMNS_AT_ONCE
        start = out.column_starts[block]
        out.outer_starts[block] = start + own
        out.column_starts[block + 1] = start + padded
        for index in range(padded):
            at = index * WIDTH
            key = _hash(draft.weight_bits, at) % len(draft.seen)
            # The weights are copied to the free end in any case, and kept there only if they are new.
            known = True
            for lane in range(WIDTH):
                known &= out.weight_bits[draft.seen[key] + lane] == draft.weight_bits[at + lane]
                out.weight_bits[stored + lane] = draft.weight_bits[at + lane]
                draft.weight_bits[at + lane] = 0
            if not known:
                draft.seen[key] = stored
                stored += WIDTH
            source = np.int64(draft.sources[index]) if index < count else places.ones
            column = out.columns[start + index]
            column.source = source
            column.weights = draft.seen[key]
            draft.number_of[source] = 0
    return len(places.offsets), stored


@kernel
def link_blocks(network: Network, places: Places, unit_j: float, links: Links) -> None:
    """Fill `links` with the blocks that each block acts on."""
    block_count = len(places.offsets)
    written = 0
    for block in range(block_count):
        members = places.members[places.offsets[block] : places.offsets[block] + WIDTH]
        for cell in members:
            if cell < 0:
                continue
            for pair in range(network.starts[cell], network.starts[cell + 1]):
                other = network.neighbours[pair]
                target = places.block_of[other]
                if target < 0 or target == block:
                    continue
                if links.reach[target] == 0:
                    links.wakes[written].debt = target + block_count if target < block else target
                    written += 1
                links.push[other] += abs(network.energies_j[pair]) / unit_j + _LEAST_WEIGHT
                links.reach[target] = max(links.reach[target], links.push[other])
        links.wake_starts[block + 1] = written

        # Take the weights, and leave the space zeroed for the next block.
        for index in range(links.wake_starts[block], written):
            wake = links.wakes[index]
            woken = wake.debt % block_count
            wake.weight = links.reach[woken]
            links.reach[woken] = 0
        for cell in members:
            if cell >= 0:
                for pair in range(network.starts[cell], network.starts[cell + 1]):
                    links.push[network.neighbours[pair]] = 0
