"""QCADesigner's own bistable run: shuffled in-place sweeps that stop when the last cell is still.

A field must be summed in QCADesigner's order, so each addition waits for the one before. Four cells are therefore
summed side by side. That changes nothing while none is a neighbour of another, and the rest of such a four is redone.
"""

from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.clocking import Chunk
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.simd import doubles, if_less, lane, magnitude, prefetch, sqrt, with_sign
from qcacmm.engines.packing.rows import Rows, may_interact
from qcacmm.model.layout import Array

SPARE = 8
"""How far a sweep reads past the last cell of its queue."""

_may_interact = helper(may_interact)


class Replay(NamedTuple):
    """A run in progress. `still` holds one flag. The cells in `inputs` are driven."""

    state: Array
    still: Array
    inputs: Array
    tolerance: float
    max_iterations: int


@helper
def _add_four(rows: Rows, state: Array, cell: Any, offset: int, total: float) -> float:
    # Past the end of its row, a cell reads the zeros at the start. A branch for that would be unpredictable.
    neighbours, energies = cell.neighbours + offset, (cell.energies + offset) * np.uint64(offset < cell.length)
    for term in range(np.uint64(4)):
        total += rows.energies_j[energies + term] * state[rows.neighbours[neighbours + term]]
    return total


@helper
def _respond(fields_j: Any, clocks_j: Any) -> Any:
    """Return polarizations. QCADesigner takes P = x below 0.001, and +-1 above 1000."""
    x = fields_j / (2.0 * clocks_j)
    return if_less(1000.0, magnitude(x), with_sign(1.0, x), if_less(magnitude(x), 0.001, x, x / sqrt(1.0 + x * x)))


@helper
def _set(state: Array, cell: int, new: float, moving: bool) -> tuple[float, bool]:
    change, state[cell] = abs(new - state[cell]), new
    return change, moving or change > 1e-9 * abs(new) + 1e-30


@routine
def _sweep(rows: Rows, run: Replay, queue: Array, clocks: Array) -> tuple[bool, bool]:
    """Update the cells of `queue`. Return whether the last is within the tolerance, and whether all are at rest."""
    state, change, moving, place = run.state, 0.0, False, 0
    while place < len(queue) - SPARE:
        # The order is random, so the processor cannot guess which couplings come next.
        for ahead in range(4, SPARE):
            soon = rows.cells[queue[np.uint64(place + ahead)]].neighbours
            prefetch(rows.neighbours, soon)
            prefetch(rows.neighbours, soon + 16)
        i, j = queue[np.uint64(place)], queue[np.uint64(place + 1)]
        k, m = queue[np.uint64(place + 2)], queue[np.uint64(place + 3)]
        a, b, c, d = rows.cells[i], rows.cells[j], rows.cells[k], rows.cells[m]
        on_a = on_b = on_c = on_d = 0.0
        for offset in range(np.uint64(0), np.uint64(max(a.length, b.length, c.length, d.length)), np.uint64(4)):
            on_a, on_b = _add_four(rows, state, a, offset, on_a), _add_four(rows, state, b, offset, on_b)
            on_c, on_d = _add_four(rows, state, c, offset, on_c), _add_four(rows, state, d, offset, on_d)
        levels = doubles(clocks[a.zone], clocks[b.zone], clocks[c.zone], clocks[d.zone])
        new = _respond(doubles(on_a, on_b, on_c, on_d), levels)
        change, moving = _set(state, i, lane(new, 0), moving)
        place += 1
        if _may_interact(a, b):
            continue
        change, moving = _set(state, j, lane(new, 1), moving)
        place += 1
        if _may_interact(a, c) | _may_interact(b, c):
            continue
        change, moving = _set(state, k, lane(new, 2), moving)
        place += 1
        if _may_interact(a, d) | _may_interact(b, d) | _may_interact(c, d):
            continue
        change, moving = _set(state, m, lane(new, 3), moving)
        place += 1
    return change <= run.tolerance, not moving


@kernel
def advance(
    rows: Rows, run: Replay, chunk: Chunk, first: int, queues: Array, watched: Array, out: Array, stable: Array
) -> int:
    """Run a sample of `chunk` for each of `queues`, from `first`, and fill its entry of `stable`.

    Kept values of the `watched` cells go to the rows of `out`. Returns how many there were.
    """
    recorded = 0
    for sample in range(first, first + len(queues)):
        stable[sample] = True
        # Once a whole sweep changes nothing in nine digits, none will until a clock or an input moves.
        if chunk.moved[sample] or not run.still[0]:
            for place in range(len(run.inputs)):
                run.state[run.inputs[place]] = chunk.levels[chunk.rows[sample], place]
            for _ in range(run.max_iterations):
                stable[sample], run.still[0] = _sweep(rows, run, queues[sample - first], chunk.clocks_j[sample])
                if stable[sample]:
                    break
        if chunk.keep[sample]:
            for place in range(len(watched)):
                out[recorded, place] = run.state[watched[place]]
            recorded += 1
    return recorded
