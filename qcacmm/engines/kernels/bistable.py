"""The converged bistable solver. It updates a block again whenever its neighbours may have moved it too far."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.kernels import team
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.field import allowed_error, inner_field, outer_field
from qcacmm.engines.kernels.simd import all_within, larger, largest, load, magnitude, smaller, spread, sqrt, store
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.model.layout import Array

_INNER_UPDATES = 16
_FEWEST_BLOCKS = 16
_PUSHED, _STUCK = 1, 2
_PREDICT = 2
"""The team's task of predicting a step. Tasks 0 and 1 relax the even and the odd strips."""

_GAINS, _TRENDS, _REACH, _SWEEPS = 0, 4, 8, 9
"""In `Solver.step`: each zone's 1 / (2 clock) and the sign of its change; the step's length as a multiple of the last
one's; and the work that it may take."""


class Solver(NamedTuple):
    """A run in progress.

    `state` is the solution of the current step and `last` of the one before. By block: `debts` bounds the change of
    field since its last update, from earlier blocks and then from later ones (apart, as different threads add to
    them), and `urgencies` turns that into a multiple of the allowed error. `step` describes the step: see _GAINS. Each
    strip has a line of `budgets`, which starts with its updates left. `span` holds the length of the last step.
    """

    state: Array
    last: Array
    debts: Array
    urgencies: Array
    step: Array
    budgets: Array
    span: Array
    team: Array
    tolerance: float


class Steps(NamedTuple):
    """The samples at which a clock or an input moves; the first is already solved.

    `gains` is shaped (steps, 4). `stops` is 1 for a step that must be solved, and 2 if the past does not predict it.
    `records` gives each step's row of the output, or -1. Other steps are interpolated, as long as no falling clock
    changes by more than the share `stride` between solved ones.
    """

    gains: Array
    rows: Array
    stops: Array
    records: Array
    stride: float
    max_iterations: int


@helper
def _update(blocks: Blocks, solver: Solver, block: int) -> tuple[int, int]:
    """Solve one block in the field of the others, and tell them how far it moved. Return an outcome and the work."""
    state, at, zone = solver.state, blocks.offsets[block], blocks.zones[block]
    gain, falling = solver.step[_GAINS + zone], solver.step[_TRENDS + zone] > 0
    outside = outer_field(blocks, state, block) * gain
    first = now = load(state, at)
    updates, converged, damping = 1, True, spread(1)
    while True:
        x = outside if blocks.aligned[block] else inner_field(blocks, state, block) * gain + outside
        square = 1 + x * x
        inverse = 1 / square
        root = sqrt(square)
        target, slope = (x * inverse) * root, (inverse * inverse * gain) * root
        allowed = allowed_error(target, falling, solver.tolerance)
        if blocks.aligned[block]:
            now = target
            store(state, at, now)
            break
        # The cells of this block act on each other, and updating them together oscillates unless it is damped.
        stiffness, residual = load(blocks.stiffness, at), target - now
        if updates & 3 == 1:
            damping = 1.6 / (1 + slope * stiffness)
        now = now + residual * smaller(damping, 1 - magnitude(residual) * 0.25)
        store(state, at, now)
        step = largest(magnitude(residual))
        converged = all_within(smaller((slope + step * gain) * stiffness * step, magnitude(residual) * 2), allowed)
        if converged or updates == _INNER_UPDATES:
            break
        updates += 1
    solver.debts[block], solver.debts[np.uint64(len(blocks.zones) + block)] = 0 if converged else 1e9, 0
    # Empty lanes are exactly 0, and must not ask for the precision of a tiny signal.
    solver.urgencies[block] = largest(slope / larger(allowed, solver.tolerance - magnitude(target) * 1e30))
    moved = magnitude(now - first)
    if converged and all_within(moved, allowed):
        return 0, updates
    most = largest(moved)
    for wake in range(np.uint64(blocks.wake_starts[block]), np.uint64(blocks.wake_starts[block + 1]), np.uint64(2)):
        solver.debts[blocks.wakes[wake]] += most * blocks.wake_weights[wake + np.uint64(1)]
    return _PUSHED, updates


@routine
def _relax_strip(blocks: Blocks, solver: Solver, strip: int) -> int:
    """Sweep a strip up and down until no block is due. The zones whose clocks moved go first."""
    first, last = blocks.strips[strip], blocks.strips[strip + 1] - 1
    outcome, sweep, again, budget = 0, 0, True, solver.budgets[team.LINE * strip]
    while again:
        again = sweep == 0
        for place in range(last - first + 1):
            block = np.uint32(last - place if sweep & 1 else first + place)
            debt = solver.debts[block] + solver.debts[np.uint64(len(blocks.zones) + block)]
            if debt * solver.urgencies[block] > 1 and (sweep or solver.step[_TRENDS + blocks.zones[block]]):
                result, work = _update(blocks, solver, block) if budget > 0 else (_STUCK, 0)
                budget -= work
                outcome |= result
                again |= result == _PUSHED
        sweep += 1
    solver.budgets[team.LINE * strip] = budget
    return outcome


@helper
def _predict(blocks: Blocks, solver: Solver, strip: int) -> None:
    """Extrapolate from the last two solutions, but never across 0: that could pick the wrong stable state."""
    first, end, reach = blocks.strips[strip], blocks.strips[strip + 1], solver.step[_REACH]
    solver.budgets[team.LINE * strip] = solver.step[_SWEEPS] * max(end - first, _FEWEST_BLOCKS)
    for block in range(np.uint64(first), np.uint64(end)):
        at = blocks.offsets[block]
        now = load(solver.state, at)
        guess, half, limit = now + (now - load(solver.last, at)) * reach, now * 0.5, now / (magnitude(now) + 1e-30)
        store(solver.last, at, now)
        store(solver.state, at, smaller(larger(guess, smaller(half, limit)), larger(half, limit)))
        solver.debts[block], solver.urgencies[block] = 1, 2


@routine
def _work(blocks: Blocks, solver: Solver, round_: int, home: int) -> None:
    """Take pairs of strips from `home` on, and then the ends of other threads' shares."""
    jobs = team.size(solver.team)
    for direction in range(1, -2, -2):
        for place in range(int(direction < 0), jobs):
            job = (home + direction * place) % jobs
            task = team.take(solver.team, round_, job)
            if task < 0:
                break
            if task == _PREDICT:
                for strip in range(2 * job, 2 * job + 2):
                    _predict(blocks, solver, strip)
                outcome = 0
            else:
                outcome = _relax_strip(blocks, solver, 2 * job + task)
            team.report(solver.team, round_, job, outcome)


@helper
def _assist(blocks: Blocks, solver: Solver, home: int) -> None:
    """Help the leading thread. Return when it is done, or pauses for longer than a strip takes."""
    seen, idle = 0, 0
    while team.helpers_wanted(solver.team) and idle < 200_000 + 400 * len(blocks.zones):
        round_, idle = team.current_round(solver.team), idle + 1
        if round_ != seen:
            _work(blocks, solver, round_, home)
            seen, idle = round_, 0


@helper
def _lead(blocks: Blocks, solver: Solver, task: int) -> int:
    team.post(solver.team, task)
    _work(blocks, solver, team.current_round(solver.team), np.int64(0))
    return team.collect(solver.team)


@helper
def _relax(blocks: Blocks, solver: Solver) -> bool:
    """Solve one step, and tell whether it converged. Even and odd strips take turns."""
    turn, stuck = 0, 0
    while True:
        outcome = _lead(blocks, solver, turn & 1)
        stuck |= outcome & _STUCK
        turn += 1
        if turn > 1 and not outcome & _PUSHED:
            return not stuck


@helper
def _next_step(steps: Steps, done: int) -> int:
    end = done + 1
    while not steps.stops[end]:
        for zone in range(4):
            ratio = steps.gains[end + 1, zone] / steps.gains[done, zone]
            if ratio > 1 + steps.stride or 1 / ratio > 1 + 2 * steps.stride:
                return end
        end += 1
    return end


@kernel
def advance(
    blocks: Blocks, solver: Solver, steps: Steps, levels: Array, watched: Array, out: Array, converged: Array, home: int
) -> None:
    """Run `steps`. Fill `out` with the slots in `watched`, and `converged` for every step.

    A thread whose `home` job is not 0 only helps with that. One kernel for both is compiled and loaded once.
    """
    if home:
        _assist(blocks, solver, home)
        return
    state, done = solver.state, 0
    while done < len(steps.rows) - 1:
        end = _next_step(steps, done)
        span, smooth = end - done, steps.stops[end] < 2
        solver.step[_REACH] = span / solver.span[0] if smooth and solver.span[0] else 0.0
        solver.step[_SWEEPS], solver.span[0] = steps.max_iterations * span, span if smooth else 0
        for zone in range(4):
            solver.step[_GAINS + zone] = steps.gains[end, zone]
            solver.step[_TRENDS + zone] = np.sign(steps.gains[end, zone] - steps.gains[done, zone])
        for place in range(levels.shape[1]):
            slot = blocks.free_slots + place
            solver.last[slot] = state[slot]
            if steps.rows[end] != steps.rows[done]:
                state[slot] = levels[steps.rows[end], place]
        _lead(blocks, solver, np.int64(_PREDICT))
        solved = _relax(blocks, solver)
        for step in range(done + 1, end + 1):
            converged[step] = solved
            if steps.records[step] >= 0:
                share = np.float32((end - step) / span)
                for place in range(len(watched)):
                    slot = watched[place]
                    out[steps.records[step], place] = state[slot] + share * (solver.last[slot] - state[slot])
        done = end
