"""Euler steps of the coherence vector, with each cell's exchange of energy added up as QCADesigner-E does."""

import math
from typing import NamedTuple

from qcacmm.engines.bath import Bath
from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.bath import thermal_state
from qcacmm.engines.kernels.compiling import kernel
from qcacmm.engines.kernels.field import whole_field
from qcacmm.engines.kernels.shuffling import shuffle
from qcacmm.engines.kernels.simd import load, store
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.engines.pass_order import PassOrder
from qcacmm.model.layout import Array

_NOISE = 1e-17
"""The rounding error of QCADesigner's doubles. It also keeps values from decaying into slow denormals."""

# Where QCADesigner-E's start-up stops: at this change of the last cell, or after this many passes.
_START_TOLERANCE = 1e-7
_START_PASSES = 10_000


class Run(NamedTuple):
    """A run in progress. Every array is by slot, and energies are in units of the clock's high level.

    `x`, `y` and `z` are the coherence vectors. A step puts its result in `next_z` until all cells have felt the old
    `z`, and leaves its field in `last_field`. `heat` gains each cell's exchange with the bath, and `balance` that plus
    the exchange with the clock and the neighbours.
    """

    x: Array
    y: Array
    z: Array
    next_z: Array
    last_field: Array
    heat: Array
    balance: Array


@kernel
def advance(blocks: Blocks, bath: Bath, run: Run, wave: Array, phases: Array, steps: int) -> None:
    """Take `steps` steps. Zone k's clock was `wave[phases[k]]` in the step before them, and goes on along `wave`."""
    # The bath's power is G . (Lss - L) / 2 tau with L taken after the step, which makes it this share of G . dL / 2dt.
    # Written so, it has no difference of nearly equal numbers.
    share = (1 - bath.relaxation) / 2
    for step in range(steps):
        for block in range(len(blocks.zones)):
            at = blocks.offsets[block]
            phase = phases[blocks.zones[block]] + step
            clock = wave[phase + 1]
            field = whole_field(blocks, run.z, block)
            inverse, thermal = thermal_state(field, clock, bath.coldness)
            x = load(run.x, at)
            y = load(run.y, at)
            z = load(run.z, at)
            scale = inverse * thermal
            new_x = x + ((scale * (-2 * clock) - x) * bath.relaxation - field * y * bath.precession)
            new_y = y + ((field * x + z * (2 * clock)) * bath.precession - y * bath.relaxation)
            new_z = z + ((scale * field - z) * bath.relaxation - y * (2 * clock * bath.precession))
            heat = ((new_x - x) * (-2 * clock) + (new_z - z) * field) * share
            last_clock = wave[phase]
            with_clock = new_x * (last_clock - clock)
            with_neighbours = z * (field - load(run.last_field, at)) * 0.5
            work = with_clock + with_neighbours
            store(run.x, at, new_x)
            store(run.y, at, new_y)
            store(run.next_z, at, new_z + _NOISE)
            store(run.last_field, at, field)
            store(run.heat, at, load(run.heat, at) + heat)
            store(run.balance, at, load(run.balance, at) + (heat + work))
        for at in blocks.offsets:
            store(run.z, at, load(run.next_z, at))


@kernel
def start_up(
    network: Network, order: PassOrder, clocks_j: Array, coldness: float, state: Array, x: Array, z: Array
) -> None:
    """Fill `x` and `z` with the Lx and Lz from which QCADesigner-E starts, given the saved polarizations in `state`.

    All arrays are by cell, and `coldness` is 1 / 2kT in 1/J. Its steady-state solve has both signs reversed, skips the
    cell after each fixed or input cell (whose clock is 0 here), and stops when the last cell is still. What this leaves
    in the held zones is data for the first cycles, so published figures depend on it.
    """
    shuffle(order)
    for _ in range(_START_PASSES):
        change = 0.0
        for layer in range(len(order.layer_starts) - 1):
            skip_next = False
            for cell in order.cells[order.layer_starts[layer] : order.layer_starts[layer + 1]]:
                if skip_next:
                    skip_next = False
                    continue
                clock_j = clocks_j[cell]
                if clock_j == 0:
                    skip_next = True
                    continue
                field_j = 0.0
                for pair in range(network.starts[cell], network.starts[cell + 1]):
                    field_j += network.energies_j[pair] * state[network.neighbours[pair]]
                energy_j = math.sqrt(field_j * field_j + 4 * clock_j * clock_j)
                scale = math.tanh(energy_j * coldness) / energy_j
                new_x = 2 * clock_j * scale
                new_z = -field_j * scale
                change = max(abs(new_x - x[cell]), abs(new_z - z[cell]))
                x[cell] = new_x
                z[cell] = new_z
                state[cell] = new_z
        if change <= _START_TOLERANCE:
            return
