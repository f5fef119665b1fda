"""The converged bistable solver: takes a layout through the steps of a chunk, on one thread or several."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.clocking import ZONES
from qcacmm.engines.kernels import team
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.relaxing import PUSHED, SETTLED, STUCK, Run, predict_strip, relax_strip
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.model.layout import Array

# The kinds of step: one that may be interpolated, one that must be solved, and one that the past does not predict.
OPTIONAL = 0
SOLVED = 1
ABRUPT = 2

LEADER = 0
"""The job at which the leading thread starts."""

# The team's tasks. Job j is the strips 2j and 2j + 1, and the first two tasks say which of them to relax.
_RELAX_EVEN = 0
_RELAX_ODD = 1
_PREDICT = 2

# How often a helper looks for a new round before it goes to sleep. Tuned to outlast the relaxing of a strip.
_IDLE_LOOKS = 200_000
_IDLE_LOOKS_A_BLOCK = 400


class Steps(NamedTuple):
    """The samples at which a clock or an input moves; the first is already solved.

    `gains` is each zone's 1 / (2 clock), shaped (steps, 4). By step: `rows` is the row of the inputs' levels, `kinds`
    is OPTIONAL, SOLVED or ABRUPT, and `records` is the row of the output, or -1. Optional steps are interpolated, as
    long as no falling clock changes by more than the share `stride` between solved ones.
    """

    gains: Array
    rows: Array
    kinds: Array
    records: Array
    stride: float
    max_iterations: int


@routine
def _work(blocks: Blocks, run: Run, round_: int, home: int) -> None:
    """Take jobs upwards from `home` until one is taken, and then downwards: the end of another thread's share."""
    jobs = team.job_count(run.team)
    for direction in range(1, -2, -2):
        nearest = 0 if direction > 0 else 1
        for distance in range(nearest, jobs):
            job = (home + direction * distance) % jobs
            task = team.take(run.team, round_, job)
            if task == team.NO_TASK:
                break
            if task == _PREDICT:
                for strip in range(2 * job, 2 * job + 2):
                    predict_strip(blocks, run, strip)
                outcome = SETTLED
            else:
                outcome = relax_strip(blocks, run, 2 * job + task)
            team.report(run.team, round_, job, outcome)


@helper
def _assist(blocks: Blocks, run: Run, home: int) -> None:
    """Help the leading thread. Return when it is done, or pauses for longer than a strip takes."""
    patience = _IDLE_LOOKS + _IDLE_LOOKS_A_BLOCK * len(blocks.zones)
    last_round = 0
    idle_looks = 0
    while team.helpers_wanted(run.team) and idle_looks < patience:
        round_ = team.current_round(run.team)
        idle_looks += 1
        if round_ != last_round:
            _work(blocks, run, round_, home)
            last_round = round_
            idle_looks = 0


@helper
def _lead(blocks: Blocks, run: Run, task: int) -> int:
    """Have a task done on all strips, and return the outcomes together."""
    team.post(run.team, task)
    # numba would compile `_work` once more for a plain constant.
    _work(blocks, run, team.current_round(run.team), np.int64(LEADER))
    return team.collect(run.team)


@helper
def _relax(blocks: Blocks, run: Run) -> bool:
    """Solve one step, and tell whether it converged. Even and odd strips take turns, as neighbours cannot share one."""
    turns = 0
    converged = True
    while True:
        outcome = _lead(blocks, run, _RELAX_EVEN if turns % 2 == 0 else _RELAX_ODD)
        turns += 1
        if outcome & STUCK:
            converged = False
        if turns >= 2 and not outcome & PUSHED:
            return converged


@helper
def _next_to_solve(steps: Steps, done: int) -> int:
    """Return the furthest step up to which those after `done` may be interpolated."""
    end = done + 1
    while steps.kinds[end] == OPTIONAL:
        for zone in range(ZONES):
            fall = steps.gains[end + 1, zone] / steps.gains[done, zone]
            # A rising clock decides no race, so it may move twice as far.
            if fall > 1 + steps.stride or 1 / fall > 1 + 2 * steps.stride:
                return end
        end += 1
    return end


@helper
def _describe_step(run: Run, steps: Steps, done: int, end: int) -> None:
    """Fill in `run.step` for the move from the step `done` to the step `end`."""
    step = run.step
    span = end - done
    smooth = steps.kinds[end] != ABRUPT
    step.reach = span / step.last_span if smooth and step.last_span > 0 else 0.0
    step.last_span = span if smooth else 0
    step.passes = steps.max_iterations * span
    for zone in range(ZONES):
        step.gains[zone] = steps.gains[end, zone]
        step.trends[zone] = np.sign(steps.gains[end, zone] - steps.gains[done, zone])


@kernel
def advance(
    blocks: Blocks, run: Run, steps: Steps, levels: Array, watched: Array, out: Array, converged: Array, home: int
) -> None:
    """Run `steps`. Fill `out`, shaped (recorded, watched), with the slots in `watched`, and `converged` for every step.

    `levels` is shaped (rows, driven inputs). A thread whose `home` job is not LEADER only helps. One kernel for both
    is compiled and loaded once.
    """
    if home != LEADER:
        _assist(blocks, run, home)
        return
    state = run.state
    done = 0
    while done < len(steps.rows) - 1:
        end = _next_to_solve(steps, done)
        _describe_step(run, steps, done, end)
        for place in range(levels.shape[1]):
            slot = blocks.free_slots + place
            run.last[slot] = state[slot]
            if steps.rows[end] != steps.rows[done]:
                state[slot] = levels[steps.rows[end], place]
        _lead(blocks, run, np.int64(_PREDICT))
        solved = _relax(blocks, run)
        for step in range(done + 1, end + 1):
            converged[step] = solved
            if steps.records[step] >= 0:
                share_of_last = np.float32((end - step) / (end - done))
                for place in range(len(watched)):
                    slot = watched[place]
                    out[steps.records[step], place] = state[slot] + share_of_last * (run.last[slot] - state[slot])
        done = end
