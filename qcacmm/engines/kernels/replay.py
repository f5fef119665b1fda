"""QCADesigner's own bistable run: shuffled in-place sweeps that stop when the last cell is still."""

import math
from typing import NamedTuple

import numpy as np

from qcacmm.engines.clocking import Chunk
from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.simd import prefetch
from qcacmm.engines.sweep_order import LAG, SweepOrder
from qcacmm.model.layout import Array


class Replay(NamedTuple):
    """A run in progress. `zones` is -1 for a cell that is not free. `still` holds one flag."""

    state: Array
    zones: Array
    order: SweepOrder
    still: Array
    tolerance: float
    max_iterations: int
    randomize: bool


@helper
def _draw(random: Array, count: int) -> None:
    a, b, c = random[LAG - 3], random[LAG - 2], random[LAG - 1]
    for place in range(np.uint64(count)):
        a, b, c = b, c, np.uint32(a + random[place])
        random[place + np.uint64(LAG)] = c


@routine
def shuffle(sweep: SweepOrder) -> None:
    """Make, in each layer of n cells, n swaps of two cells drawn as rand() % n."""
    order, layers, random = sweep
    _draw(random, 2 * len(order))
    for layer in range(len(layers) - 1):
        first, last = np.uint64(layers[layer]), np.uint64(layers[layer + 1])
        size, shift = max(last - first, np.uint64(1)), np.uint64(31)
        # Division of 31-bit numbers as a multiplication, which is exact with this factor and much quicker.
        while np.uint64(1) << (shift - np.uint64(31)) < size:
            shift += np.uint64(1)
        factor = (np.uint64(1) << shift) // size + np.uint64(1)
        for swap in range(first, last):
            at = np.uint64(LAG) + swap + swap
            a, b = np.uint64(random[at]) >> np.uint64(1), np.uint64(random[at + np.uint64(1)]) >> np.uint64(1)
            a, b = first + a - (a * factor >> shift) * size, first + b - (b * factor >> shift) * size
            order[a], order[b] = order[b], order[a]
    for place in range(LAG):
        random[place] = random[2 * len(order) + place]


@helper
def field_j(network: Network, state: Array, cell: int) -> float:
    """Return the sum of kink energies times polarizations around one cell."""
    total = 0.0
    for pair in range(np.uint64(network.starts[cell]), np.uint64(network.starts[cell + np.uint32(1)])):
        total += network.energies_j[pair] * state[network.neighbours[pair]]
    return total


@routine
def _sweep(network: Network, run: Replay, clocks: Array) -> tuple[bool, bool]:
    """Update every free cell. Return whether the last is within the tolerance, and whether all are at rest."""
    state, change, moving = run.state, 0.0, False
    cells = run.order.cells
    for place in range(len(cells)):
        # The order is random, so the processor cannot guess which couplings come next.
        soon = network.starts[cells[min(place + 4, len(cells) - 1)]]
        for offset in range(0, 32, 8):
            prefetch(network.energies_j, soon + offset)
            prefetch(network.neighbours, soon + offset)
        cell = cells[np.uint64(place)]
        zone = run.zones[cell]
        if zone >= 0:
            x = field_j(network, state, cell) / (2.0 * clocks[np.uint8(zone)])
            # QCADesigner takes P = x below 0.001 and +-1 above 1000. A branch on the first would be unpredictable.
            new = x / math.sqrt(1 + x * x * (abs(x) >= 0.001)) if abs(x) <= 1000.0 else math.copysign(1.0, x)
            change = abs(new - state[cell])
            moving |= change > 1e-9 * abs(new) + 1e-30
            state[cell] = new
    return change <= run.tolerance, not moving


@kernel
def advance(
    network: Network, run: Replay, chunk: Chunk, inputs: Array, levels: Array, watched: Array, out: Array, stable: Array
) -> None:
    """Run the samples of `chunk`. Fill `out` with the kept values of `watched`, and `stable` for every sample."""
    recorded = 0
    for sample in range(len(chunk.rows)):
        for _ in range(int(run.randomize) + int(chunk.start + sample == 0)):
            shuffle(run.order)
        stable[sample] = True
        # Once a whole sweep changes nothing in nine digits, none will until a clock or an input moves.
        if chunk.moved[sample] or not run.still[0]:
            for place in range(len(inputs)):
                run.state[inputs[place]] = levels[chunk.rows[sample], place]
            for _ in range(run.max_iterations):
                stable[sample], run.still[0] = _sweep(network, run, chunk.clocks_j[sample])
                if stable[sample]:
                    break
        if chunk.keep[sample]:
            for place in range(len(watched)):
                out[recorded, place] = run.state[watched[place]]
            recorded += 1
