"""QCADesigner's own bistable run: shuffled in-place passes that stop when the last cell is still.

A field must be summed in QCADesigner's order, so each addition waits for the one before. Four cells are therefore
summed side by side. That changes nothing while none is a neighbour of another, and the rest of such a four is redone.
"""

from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.clocking import Chunk
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.simd import Lanes, doubles, if_less, lane, magnitude, prefetch, sqrt, with_sign
from qcacmm.engines.packing.memory import record_type
from qcacmm.engines.packing.rows import TERMS_AT_ONCE, Rows, may_interact
from qcacmm.model.layout import Array

_SIDE_BY_SIDE = 4

SPARE = 2 * _SIDE_BY_SIDE
"""How far a pass reads past the last cell of its queue: the cells that it sums, and the next that it prefetches."""

_NEIGHBOURS_A_CACHE_LINE = 16

# QCADesigner's shortcuts: P is x below the first, and +-1 above the second.
_LINEAR_BELOW = 0.001
_SATURATED_ABOVE = 1000.0

# A cell is at rest if it changes by less than this share of itself, or than the floor. That is nine digits, where
# QCADesigner saves seven.
_REST_SHARE = 1e-9
_REST_FLOOR = 1e-30

REST = record_type(reached=bool)
"""Whether the last pass left every cell at rest."""

_may_interact = helper(may_interact)


class Run(NamedTuple):
    """A run in progress. `state` has each cell's polarization, `rest` is a REST, and `inputs` are the driven cells."""

    state: Array
    rest: Any
    inputs: Array
    tolerance: float
    max_iterations: int


@helper
def _add_terms(rows: Rows, state: Array, row: Any, offset: int, total_j: float) -> float:
    """Add the next few terms of a cell's field to `total_j`."""
    neighbours = row.neighbours + offset
    energies = row.energies + offset
    # Past the end of its row, a cell reads the zeros at the start. Skipping the loop would be an unpredictable branch.
    if offset >= row.length:
        energies = np.uint64(0)
    for term in range(np.uint64(TERMS_AT_ONCE)):
        total_j += rows.energies_j[energies + term] * state[rows.neighbours[neighbours + term]]
    return total_j


@helper
def _respond(fields_j: Lanes, clocks_j: Lanes) -> Lanes:
    """Return the polarizations in these fields."""
    x = fields_j / (2.0 * clocks_j)
    unsaturated = if_less(magnitude(x), _LINEAR_BELOW, x, x / sqrt(1.0 + x * x))
    return if_less(_SATURATED_ABOVE, magnitude(x), with_sign(1.0, x), unsaturated)


@helper
def _set(state: Array, cell: int, new: float, moving: bool) -> tuple[float, bool]:
    """Set a polarization. Return its change, and whether this cell or an earlier one is `moving`."""
    change = abs(new - state[cell])
    state[cell] = new
    return change, moving or change > _REST_SHARE * abs(new) + _REST_FLOOR


@routine
def _pass(rows: Rows, run: Run, queue: Array, clocks_j: Array) -> tuple[bool, bool]:
    """Update the cells of `queue`. Return whether the last is within the tolerance, and whether all are at rest."""
    state = run.state
    change = 0.0
    moving = False
    place = 0
    while place < len(queue) - SPARE:
        # The order is random, so the processor cannot guess which couplings come next.
        for ahead in range(_SIDE_BY_SIDE, SPARE):
            soon = rows.cells[queue[np.uint64(place + ahead)]].neighbours
            prefetch(rows.neighbours, soon)
            prefetch(rows.neighbours, soon + _NEIGHBOURS_A_CACHE_LINE)
        cell_a = queue[np.uint64(place)]
        cell_b = queue[np.uint64(place + 1)]
        cell_c = queue[np.uint64(place + 2)]
        cell_d = queue[np.uint64(place + 3)]
        a = rows.cells[cell_a]
        b = rows.cells[cell_b]
        c = rows.cells[cell_c]
        d = rows.cells[cell_d]
        on_a = on_b = on_c = on_d = 0.0
        longest = max(a.length, b.length, c.length, d.length)
        for offset in range(np.uint64(0), np.uint64(longest), np.uint64(TERMS_AT_ONCE)):
            on_a = _add_terms(rows, state, a, offset, on_a)
            on_b = _add_terms(rows, state, b, offset, on_b)
            on_c = _add_terms(rows, state, c, offset, on_c)
            on_d = _add_terms(rows, state, d, offset, on_d)
        levels_j = doubles(clocks_j[a.zone], clocks_j[b.zone], clocks_j[c.zone], clocks_j[d.zone])
        new = _respond(doubles(on_a, on_b, on_c, on_d), levels_j)

        # A result holds only if no cell that is set before it is its neighbour. `|` makes one branch of several tests.
        change, moving = _set(state, cell_a, lane(new, 0), moving)
        place += 1
        if _may_interact(a, b):
            continue
        change, moving = _set(state, cell_b, lane(new, 1), moving)
        place += 1
        if _may_interact(a, c) | _may_interact(b, c):
            continue
        change, moving = _set(state, cell_c, lane(new, 2), moving)
        place += 1
        if _may_interact(a, d) | _may_interact(b, d) | _may_interact(c, d):
            continue
        change, moving = _set(state, cell_d, lane(new, 3), moving)
        place += 1
    return change <= run.tolerance, not moving


@kernel
def advance(
    rows: Rows, run: Run, chunk: Chunk, first: int, queues: Array, watched: Array, out: Array, converged: Array
) -> int:
    """Run a sample of `chunk` for each of `queues`, from the sample `first`, and fill its entry of `converged`.

    Kept values of the `watched` cells go to the rows of `out`. Returns how many there were.
    """
    recorded = 0
    for sample in range(first, first + len(queues)):
        stable = True
        # Once a whole pass leaves every cell at rest, all stay so until a clock or an input moves.
        if chunk.moved[sample] or not run.rest.reached:
            for place in range(len(run.inputs)):
                run.state[run.inputs[place]] = chunk.levels[chunk.rows[sample], place]
            for _ in range(run.max_iterations):
                stable, at_rest = _pass(rows, run, queues[sample - first], chunk.clocks_j[sample])
                run.rest.reached = at_rest
                if stable:
                    break
        converged[sample] = stable
        if chunk.keep[sample]:
            for place in range(len(watched)):
                out[recorded, place] = run.state[watched[place]]
            recorded += 1
    return recorded
