"""Euler steps of the coherence vector, with each cell's exchange of energy added up as QCADesigner-E does."""

import math

from qcacmm.engines.bath import Bath
from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.bath import thermal_state
from qcacmm.engines.kernels.compiling import kernel
from qcacmm.engines.kernels.field import whole_field
from qcacmm.engines.kernels.shuffling import shuffle
from qcacmm.engines.kernels.simd import load, store
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.engines.sweep_order import SweepOrder
from qcacmm.model.layout import Array

X, _Y, _NEW_Z, _FIELD, BATH, BALANCE, ROWS = range(7)

_NOISE = 1e-17
"""The rounding error of QCADesigner's doubles. It also keeps values from decaying into slow denormals."""


@kernel
def advance(blocks: Blocks, bath: Bath, state: Array, work: Array, clocks: Array) -> None:
    """Take a step for each row of `clocks` after the first, which gives the clocks of the step before.

    `state` holds Lz. `work` is shaped (ROWS, slots). Its row BATH gains each cell's exchange with the bath, and BALANCE
    that plus the exchange with the clock and the neighbours.
    """
    size = len(state)
    # The bath's power is G . (Lss - L) / 2 tau with L taken after the step, which makes it this share of G . dL / 2dt.
    # Written so, it has no difference of nearly equal numbers.
    share = (1 - bath.relaxation) / 2
    for step in range(1, len(clocks)):
        for block in range(len(blocks.zones)):
            at, zone = blocks.offsets[block], blocks.zones[block]
            clock, field = clocks[step, zone], whole_field(blocks, state, block)
            inverse, thermal = thermal_state(field, clock, bath.coldness)
            x, y, z, scale = load(work, X * size + at), load(work, _Y * size + at), load(state, at), inverse * thermal
            new_x = x + ((scale * (-2 * clock) - x) * bath.relaxation - field * y * bath.precession)
            new_y = y + ((field * x + z * (2 * clock)) * bath.precession - y * bath.relaxation)
            new_z = z + ((scale * field - z) * bath.relaxation - y * (2 * clock * bath.precession))
            heat = ((new_x - x) * (-2 * clock) + (new_z - z) * field) * share
            others = new_x * (clocks[step - 1, zone] - clock) + z * (field - load(work, _FIELD * size + at)) * 0.5
            store(work, X * size + at, new_x)
            store(work, _Y * size + at, new_y)
            store(work, _NEW_Z * size + at, new_z + _NOISE)
            store(work, _FIELD * size + at, field)
            store(work, BATH * size + at, load(work, BATH * size + at) + heat)
            store(work, BALANCE * size + at, load(work, BALANCE * size + at) + (heat + others))
        for at in blocks.offsets:
            store(state, at, load(work, _NEW_Z * size + at))


@kernel
def start_up(
    network: Network, order: SweepOrder, clocks_j: Array, coldness: float, state: Array, vectors: Array
) -> None:
    """Fill `vectors` with the Lx and Lz from which QCADesigner-E starts, given the saved polarizations in `state`.

    Its steady-state solve has both signs reversed, passes over the cell after each fixed or input cell (whose clock
    is 0 here), and stops when the last cell is still. What this leaves in the held zones is data for the first cycles,
    so published figures depend on it.
    """
    shuffle(order)
    for _ in range(10_000):
        change = 0.0
        for layer in range(len(order.layers) - 1):
            skip = False
            for cell in order.cells[order.layers[layer] : order.layers[layer + 1]]:
                if skip or not clocks_j[cell]:
                    skip = not skip
                    continue
                field = 0.0
                for pair in range(network.starts[cell], network.starts[cell + 1]):
                    field += network.energies_j[pair] * state[network.neighbours[pair]]
                energy = math.sqrt(field * field + 4 * clocks_j[cell] * clocks_j[cell])
                scale = math.tanh(energy * coldness) / energy
                x, z = 2 * clocks_j[cell] * scale, -field * scale
                change = max(abs(x - vectors[0, cell]), abs(z - vectors[1, cell]))
                vectors[0, cell], vectors[1, cell], state[cell] = x, z, z
        if change <= 1e-7:
            return
