"""Brings a strip of blocks to the bistable fixed point, P = x / sqrt(1 + x^2) with x = field / (2 clock).

A block is updated again whenever its neighbours may have moved it by more than the allowed error.
"""

from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.clocking import ZONES
from qcacmm.engines.kernels import team
from qcacmm.engines.kernels.compiling import helper, routine
from qcacmm.engines.kernels.field import DAMPING, allowed_error, inner_field, outer_field
from qcacmm.engines.kernels.simd import all_within, larger, largest, load, magnitude, smaller, spread, sqrt, store
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.engines.packing.memory import record_type
from qcacmm.model.layout import Array

# Outcomes, which are combined bit by bit: other blocks were disturbed, and a block was due when the budget was spent.
SETTLED = 0
PUSHED = 1
STUCK = 2

_MOST_INNER_UPDATES = 16
"""Enough for a signal to cross a block of 16 cells. A block that needs more waits for the next pass."""

_UPDATES_A_DAMPING = 4
"""The damping costs a division and changes slowly, so it is renewed this rarely. Tuned for speed."""

_BRAKE = 0.25
"""Shortens a long update, over which the slope does not hold. The longest, a full flip of 2, is halved."""

_FEWEST_BUDGETED_BLOCKS = 16
"""A smaller strip gets the budget of this many blocks, so that one slow block does not spend it all."""

_UNPAYABLE_DEBT = 1e9
"""Makes a block due at any urgency."""

# Near the ends of single precision's range. They tell an exact 0 from the faintest signal without a branch.
_HUGE = 1e30
_TINY = 1e-30

STEP = record_type(gains=(np.float32, ZONES), trends=(np.float32, ZONES), reach="f4", passes="f4", last_span="i8")
"""The step that is being solved.

By zone: `gains` is 1 / (2 clock), and `trends` the sign of its change, so 1 for a falling clock. `reach` is the step's
length as a multiple of the last one's, or 0 if that predicts nothing. It may take the work of `passes` passes.
`last_span` is the length, in samples that move, that the next step compares its own with.
"""


class Run(NamedTuple):
    """A run in progress.

    `state` is the solution of the current step and `last` of the one before. By block: `debts` bounds the change of
    field since its last update, from earlier blocks and then from later ones (apart, as different threads add to
    them), and `urgencies` turns that into a multiple of the allowed error. `step` is a STEP. Each strip has a cache
    line of `budgets`, which starts with its updates left.
    """

    state: Array
    last: Array
    debts: Array
    urgencies: Array
    step: Any
    budgets: Array
    team: Array
    tolerance: float


@helper
def _update(blocks: Blocks, run: Run, block: int) -> tuple[int, int]:
    """Solve one block in the field of the others, and tell them how far it moved. Return an outcome and the updates."""
    state = run.state
    at = blocks.offsets[block]
    zone = blocks.zones[block]
    gain = run.step.gains[zone]
    falling = run.step.trends[zone] > 0
    outside = outer_field(blocks, state, block) * gain
    before = load(state, at)
    now = before
    updates = 1
    converged = True
    damping = spread(1)
    while True:
        x = outside if blocks.aligned[block] else inner_field(blocks, state, block) * gain + outside
        square = 1 + x * x
        # The division and the root do not wait for each other, as they would in x / sqrt(square).
        inverse = 1 / square
        root = sqrt(square)
        target = (x * inverse) * root
        slope = (inverse * inverse * gain) * root
        allowed = allowed_error(target, falling, run.tolerance)
        if blocks.aligned[block]:
            now = target
            store(state, at, now)
            break
        # The cells of this block act on each other, and updating them together oscillates unless it is damped.
        stiffness = load(blocks.stiffness, at)
        residual = target - now
        if updates % _UPDATES_A_DAMPING == 1:
            damping = DAMPING / (1 + slope * stiffness)
        now = now + residual * smaller(damping, 1 - magnitude(residual) * _BRAKE)
        store(state, at, now)
        # Two estimates of the error that is left: how far this update can move the targets, and twice its own size.
        worst = largest(magnitude(residual))
        feedback = (slope + worst * gain) * stiffness * worst
        converged = all_within(smaller(feedback, magnitude(residual) * 2), allowed)
        if converged or updates == _MOST_INNER_UPDATES:
            break
        updates += 1
    run.debts[block] = 0 if converged else _UNPAYABLE_DEBT
    run.debts[np.uint64(len(blocks.zones) + block)] = 0
    # Empty lanes are exactly 0, and must not ask for the precision of a tiny signal.
    allowed_if_empty = run.tolerance - magnitude(target) * _HUGE
    run.urgencies[block] = largest(slope / larger(allowed, allowed_if_empty))
    moved = magnitude(now - before)
    if converged and all_within(moved, allowed):
        return SETTLED, updates
    furthest = largest(moved)
    for index in range(np.uint64(blocks.wake_starts[block]), np.uint64(blocks.wake_starts[block + 1])):
        wake = blocks.wakes[index]
        run.debts[wake.debt] += furthest * wake.weight
    return PUSHED, updates


@routine
def relax_strip(blocks: Blocks, run: Run, strip: int) -> int:
    """Pass up and down a strip until no block is due, and return the outcomes together."""
    first = blocks.strips[strip]
    last = blocks.strips[strip + 1] - 1
    budget = run.budgets[team.LINE * strip]
    outcomes = SETTLED
    passes = 0
    again = True
    while again:
        # The first pass takes only the zones whose clocks moved, so a second always follows.
        again = passes == 0
        for place in range(last - first + 1):
            block = np.uint32(first + place if passes % 2 == 0 else last - place)
            debt = run.debts[block] + run.debts[np.uint64(len(blocks.zones) + block)]
            due = debt * run.urgencies[block] > 1
            if not due or (passes == 0 and run.step.trends[blocks.zones[block]] == 0):
                continue
            if budget <= 0:
                outcomes |= STUCK
                continue
            outcome, updates = _update(blocks, run, block)
            budget -= updates
            outcomes |= outcome
            again |= outcome == PUSHED
        passes += 1
    run.budgets[team.LINE * strip] = budget
    return outcomes


@helper
def predict_strip(blocks: Blocks, run: Run, strip: int) -> None:
    """Start a step: extrapolate from the last two solutions, renew the budget, and make every block due."""
    first = blocks.strips[strip]
    end = blocks.strips[strip + 1]
    reach = run.step.reach
    run.budgets[team.LINE * strip] = run.step.passes * max(end - first, _FEWEST_BUDGETED_BLOCKS)
    for block in range(np.uint64(first), np.uint64(end)):
        at = blocks.offsets[block]
        now = load(run.state, at)
        guess = now + (now - load(run.last, at)) * reach
        # A guess stays between half the value and its sign. Across 0 it could pick the wrong stable state.
        half = now * 0.5
        sign = now / (magnitude(now) + _TINY)
        store(run.last, at, now)
        not_too_low = larger(guess, smaller(half, sign))
        store(run.state, at, smaller(not_too_low, larger(half, sign)))
        # Any product above 1 is due.
        run.debts[block] = 1
        run.urgencies[block] = 2
