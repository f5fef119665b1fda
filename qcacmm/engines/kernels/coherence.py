"""Integrates the coherence vector with the two-step backward differentiation formula (BDF2) and error control.

Each cell obeys dL/dt = G x L - (L - Lss) / tau. For a given field the implicit step has a closed form, so only the
fields are iterated, and a step may be far longer than tau wherever the error allows.
"""

from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.bath import Bath
from qcacmm.engines.clocking import Chunk, Clock, clock_level
from qcacmm.engines.kernels.bath import thermal_state
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.field import allowed_error, whole_field
from qcacmm.engines.kernels.simd import larger, largest, load, magnitude, smaller, spread, store
from qcacmm.engines.packing.blocks import WIDTH, Blocks
from qcacmm.model.layout import Array

_TOLERANCE = 2e-4
_SWEEPS, _PATIENT_SWEEPS = 10, 4000
_CLOCK_RATIO = 1.1
_FINEST, _SETTLING = 1e-4, 2000

_clock_level = helper(clock_level)


class Motion(NamedTuple):
    """A run in progress. Time is counted in samples.

    `vectors` is shaped (4, 3, slots): a ring of the last three solutions and the one being solved, whose z part
    is iterated in `state`. `times` has their times. `cursor` holds the newest solution's place in the ring, how many
    solutions since the last jump of an input may be used, and the current row of the drive. `pace` is the next step.
    """

    state: Array
    vectors: Array
    times: Array
    cursor: Array
    pace: Array
    clocks: Array
    falling: Array
    clock: Clock
    bath: Bath
    cycle: float


@helper
def _at(motion: Motion, age: int, axis: int) -> int:
    return (((motion.cursor[0] - age) & 3) * 3 + axis) * len(motion.state)


@helper
def _blend(motion: Motion, axis: int, at: int, b: float, c: float) -> Any:
    """Return the newest solution plus multiples of its differences from the two before."""
    newest = load(motion.vectors, _at(motion, 0, axis) + at)
    older, oldest = load(motion.vectors, _at(motion, 1, axis) + at), load(motion.vectors, _at(motion, 2, axis) + at)
    return newest + (older - newest) * b + (oldest - newest) * c


@helper
def _weights(motion: Motion, time: float) -> tuple[float, float]:
    """Return the `_blend` factors of the polynomial through the usable solutions, at `time`."""
    newest, usable = motion.cursor[0], motion.cursor[1]
    t0, t1, t2 = motion.times[newest], motion.times[(newest - 1) & 3], motion.times[(newest - 2) & 3]
    if usable < 3:
        return (time - t0) / (t1 - t0) if usable == 2 else 0.0, 0.0
    return (time - t0) * (time - t2) / ((t1 - t0) * (t1 - t2)), (time - t0) * (time - t1) / ((t2 - t0) * (t2 - t1))


@routine
def _sweep(blocks: Blocks, motion: Motion, span: float, history: float, most: float) -> float:
    """Update every block towards L = R + span * dL/dt. Return the largest change, as a share of the allowed error."""
    state, bath, worst = motion.state, motion.bath, spread(0)
    decay = 1 / (1 + span * bath.relaxation)
    turn = span * bath.precession * decay
    for block in range(len(blocks.zones)):
        at, zone = blocks.offsets[block], blocks.zones[block]
        clock, field = motion.clocks[zone], whole_field(blocks, state, block)
        inverse, thermal = thermal_state(field, clock, bath.coldness)
        sine, cosine = inverse * (-2 * clock), field * inverse
        x = _blend(motion, 0, at, history, 0) - sine * thermal
        y = _blend(motion, 1, at, history, 0)
        z = _blend(motion, 2, at, history, 0) - cosine * thermal
        # Solve D - c x D = (x, y, z) * decay for D = L - Lss, where c is G in units of the step.
        cx, cz = spread(-2 * clock * turn), field * turn
        along, scale = cx * x + cz * z, decay / (1 + cx * cx + cz * cz)
        store(motion.vectors, _at(motion, -1, 0) + at, sine * thermal + (x - cz * y + cx * along) * scale)
        store(motion.vectors, _at(motion, -1, 1) + at, (y + cz * x - cx * z) * scale)
        target, now = cosine * thermal + (z + cx * y + cz * along) * scale, load(state, at)
        slope = thermal * sine * sine * inverse + (1 - thermal * thermal) * cosine * cosine * bath.coldness
        damping = smaller(1.6 / (1 + slope * (1 - decay) * load(blocks.stiffness, at)), most)
        store(state, at, now + (target - now) * damping)
        worst = larger(worst, magnitude(target - now) / allowed_error(target, motion.falling[zone], _TOLERANCE))
    return largest(worst)


@helper
def _set_clocks(motion: Motion, time: float) -> float:
    """Set the clocks for `time`, and return the largest ratio by which one has changed since the newest solution."""
    ratio, angle = 1.0, 2 * np.pi / motion.cycle
    for zone in range(4):
        before = _clock_level(motion.clock, motion.times[motion.cursor[0]] * angle - motion.clock.delays[zone])
        motion.clocks[zone] = level = _clock_level(motion.clock, time * angle - motion.clock.delays[zone])
        motion.falling[zone] = level < before
        ratio = max(ratio, max(level / before, before / level))
    return ratio


@helper
def _accept(motion: Motion, time: float) -> None:
    for at in range(0, len(motion.state), WIDTH):
        store(motion.vectors, _at(motion, -1, 2) + at, load(motion.state, at))
    motion.cursor[0] = (motion.cursor[0] + 1) & 3
    motion.cursor[1] = min(motion.cursor[1] + 1, 3)
    motion.times[motion.cursor[0]] = time


@routine
def _step(blocks: Blocks, motion: Motion, limit: float) -> bool:
    """Take one step, at most to the time `limit`. Return whether it met the tolerance."""
    # Under a very slow clock a cell's flip is over well within the shortest step, which is then solved with patience.
    slow = _FINEST * motion.cycle * motion.bath.relaxation > _SETTLING
    now, shortest = motion.times[motion.cursor[0]], (_FINEST if slow else 1e-9) * motion.cycle
    while True:
        step = min(max(motion.pace[0], shortest), motion.cycle / 32)
        time = limit if now + step >= limit else now + min(step, (limit - now) / 2)
        step, patient = time - now, step <= 1.001 * shortest
        if _set_clocks(motion, time) > _CLOCK_RATIO and not patient:
            motion.pace[0] = step / 2
            continue
        growth = step / (now - motion.times[(motion.cursor[0] - 1) & 3]) if motion.cursor[1] > 1 else 0.0
        b, c = _weights(motion, time)
        for block in range(len(blocks.zones)):
            store(motion.state, blocks.offsets[block], _blend(motion, 2, blocks.offsets[block], b, c))
        span, history, solved = step * (1 + growth) / (1 + 2 * growth), -growth * growth / (1 + 2 * growth), False
        for _ in range(_PATIENT_SWEEPS if patient else _SWEEPS * (4 if step * motion.bath.relaxation > 3 else 1)):
            solved = _sweep(blocks, motion, span, history, 0.5 if patient else 1.0) < 0.2
            if solved:
                break
        # The gap between the prediction and the solution is about five times the step's own error.
        errors = spread(1e-3)
        for block in range(len(blocks.zones)):
            at = blocks.offsets[block]
            z, before = load(motion.state, at), load(motion.vectors, _at(motion, 0, 2) + at)
            allowed = allowed_error(magnitude(z) + magnitude(before), motion.falling[blocks.zones[block]], _TOLERANCE)
            errors = larger(errors, magnitude(z - _blend(motion, 2, at, b, c)) / allowed)
            for axis in range(2):
                gap = load(motion.vectors, _at(motion, -1, axis) + at) - _blend(motion, axis, at, b, c)
                errors = larger(errors, magnitude(gap) * (1 / _TOLERANCE))
        # Errors add up over a relaxation time, so steps much shorter than that must be more exact.
        error = largest(errors) / 5 / min(max(10 * step * motion.bath.relaxation, 0.02), 1.0)
        motion.pace[0] = step * (min(max(0.85 / error ** (1 / 3), 0.2), 1.8) if solved else 0.5)
        if patient or (solved and error <= 1):
            _accept(motion, time)
            return solved


@kernel
def advance(blocks: Blocks, motion: Motion, chunk: Chunk, watched: Array, out: Array, converged: Array) -> None:
    """Run the samples of `chunk`. Fill `out` with the kept values of the slots in `watched`, and `converged`."""
    state, recorded, stop = motion.state, 0, -1
    for sample in range(len(chunk.rows)):
        time, converged[sample] = float(chunk.start + sample), True
        if stop < sample:
            stop = sample
            while stop < len(chunk.rows) - 1 and chunk.rows[stop] == motion.cursor[2]:
                stop += 1
        while motion.times[motion.cursor[0]] < time:
            converged[sample] &= _step(blocks, motion, float(chunk.start + stop))
        if chunk.rows[sample] != motion.cursor[2]:
            for place in range(chunk.levels.shape[1]):
                state[blocks.free_slots + place] = chunk.levels[chunk.rows[sample], place]
            if time == 0:
                _set_clocks(motion, time)
                for _ in range(_PATIENT_SWEEPS):
                    if _sweep(blocks, motion, 1e12 / motion.bath.relaxation, 0.0, 0.5) < 0.2:
                        break
                _accept(motion, time)
            motion.cursor[1], motion.cursor[2] = 1, chunk.rows[sample]
            motion.pace[0] = 1e-3 / (motion.bath.relaxation + motion.bath.precession)
        if chunk.keep[sample]:
            b, c = _weights(motion, time)
            newest = motion.cursor[0]
            for place in range(len(watched)):
                slot = watched[place]
                value = state[slot]
                if slot < blocks.free_slots:
                    older, oldest = motion.vectors[(newest - 1) & 3, 2, slot], motion.vectors[(newest - 2) & 3, 2, slot]
                    value += (older - value) * b + (oldest - value) * c
                out[recorded, place] = value
            recorded += 1
