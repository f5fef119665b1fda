"""Integrates the coherence vector with the two-step backward differentiation formula (BDF2) and error control.

Each cell obeys dL/dt = G x L - (L - Lss) / tau. For a given field the implicit step has a closed form, so only the
fields are iterated, and a step may be far longer than tau wherever the error allows.

The tuned constants here trade time for accuracy. tests/engines/test_coherence.py holds them to small Runge-Kutta steps.
"""

import numpy as np

from qcacmm.engines.clocking import ZONES, Chunk, clock_level
from qcacmm.engines.kernels.bath import thermal_state
from qcacmm.engines.kernels.compiling import helper, kernel, routine
from qcacmm.engines.kernels.field import DAMPING, allowed_error, whole_field
from qcacmm.engines.kernels.motion import (
    NEWEST,
    OLDER,
    OLDEST,
    PENDING,
    Motion,
    X,
    Y,
    Z,
    accept,
    blend,
    blend_factors,
    ring_place,
    start_of,
    time_of,
)
from qcacmm.engines.kernels.simd import larger, largest, load, magnitude, smaller, spread, store
from qcacmm.engines.packing.blocks import Blocks
from qcacmm.model.layout import Array

_TOLERANCE = 2e-4
"""The error that one step may add to a component of the vector. Tuned."""

_SOLVED = 0.2
"""A step is solved when a pass changes it by less than this share of the allowed error, so that its own error shows."""

# The passes that a step may take before it is tried at half the length. Tuned.
_PASSES = 10
_LONG_STEP_PASSES = 40
_LONG_STEP_RELAXATIONS = 3
"""In a step of more relaxation times than this, cells follow each other fully, and so settle more slowly."""

# A step that cannot be shortened is solved with patience: many passes, each of which goes half way at most.
_PATIENT_PASSES = 4000
_PATIENT_DAMPING = 0.5

# The limits of a step, in cycles. The longest cannot jump over a ramp of the clock.
_LONGEST_STEP = 1 / 32
_SHORTEST_STEP = 1e-9
_SHORTEST_SLOW_STEP = 1e-4
_FLIP_RELAXATIONS = 2000
"""A cell's flip is over within this many relaxation times. A clock is slow if _SHORTEST_SLOW_STEP is longer."""

_ROUNDING = 1.001
"""A step this close to the shortest is the shortest."""

_MOST_CLOCK_RATIO = 1.1
"""The most that a clock changes in a step. The error cannot show that a faint signal is about to be amplified."""

_FIRST_STEP = 1e-3
"""The step after an input jumps, as a share of the time in which a vector relaxes or turns. It has no history."""

_FOREVER_RELAXATIONS = 1e12
"""A step of this many relaxation times ends in the steady state."""

_GAP_PER_ERROR = 5
"""The gap between BDF2's prediction and its solution is about this many times the step's own error."""

_LEAST_GAP = 1e-3
"""Keeps the error above 0, as the next step is divided by it."""

# Errors add up over a relaxation time. So a step below a tenth of one must be more exact, by 50 times at most. Tuned.
_STEPS_A_RELAXATION = 10
_LEAST_ERROR_SHARE = 0.02

# The usual control of a second-order method: the error grows with the cube of the step. BDF2 is stable only while
# each step is less than 1 + sqrt(2) times the last.
_SAFETY = 0.85
_LEAST_GROWTH = 0.2
_MOST_GROWTH = 1.8

_clock_level = helper(clock_level)


@routine
def _pass(blocks: Blocks, motion: Motion, span: float, history: float, most_damping: float) -> float:
    """Update every block towards L = R + span * dL/dt. Return the largest change, as a share of the allowed error.

    R is the newest solution plus `history` times its difference from the one before.
    """
    state = motion.state
    bath = motion.bath
    worst = spread(0)
    decay = 1 / (1 + span * bath.relaxation)
    turn = span * bath.precession * decay
    for block in range(len(blocks.zones)):
        at = blocks.offsets[block]
        zone = blocks.zones[block]
        clock = motion.clocks[zone]
        field = whole_field(blocks, state, block)
        inverse, thermal = thermal_state(field, clock, bath.coldness)
        # The steady state Lss is (sine, 0, cosine) * thermal, and (x, y, z) is R - Lss.
        sine = inverse * (-2 * clock)
        cosine = field * inverse
        x = blend(motion, X, at, history, 0.0) - sine * thermal
        y = blend(motion, Y, at, history, 0.0)
        z = blend(motion, Z, at, history, 0.0) - cosine * thermal
        # Solve D - c x D = (x, y, z) * decay for D = L - Lss, where c is G in units of the step.
        cx = spread(-2 * clock * turn)
        cz = field * turn
        along = cx * x + cz * z
        scale = decay / (1 + cx * cx + cz * cz)
        store(motion.vectors, start_of(motion, PENDING, X) + at, sine * thermal + (x - cz * y + cx * along) * scale)
        store(motion.vectors, start_of(motion, PENDING, Y) + at, (y + cz * x - cx * z) * scale)
        target = cosine * thermal + (z + cx * y + cz * along) * scale
        now = load(state, at)
        slope = thermal * sine * sine * inverse + (1 - thermal * thermal) * cosine * cosine * bath.coldness
        damping = smaller(DAMPING / (1 + slope * (1 - decay) * load(blocks.stiffness, at)), most_damping)
        store(state, at, now + (target - now) * damping)
        worst = larger(worst, magnitude(target - now) / allowed_error(target, motion.falling[zone], _TOLERANCE))
    return largest(worst)


@helper
def _solve(blocks: Blocks, motion: Motion, span: float, history: float, passes: int, most_damping: float) -> bool:
    """Make passes until the pending solution stands still, and tell whether it did."""
    for _ in range(passes):  # noqa: SIM110 (numba cannot compile `any` of a generator)
        if _pass(blocks, motion, span, history, most_damping) < _SOLVED:
            return True
    return False


@helper
def _set_clocks(motion: Motion, time: float) -> float:
    """Set the clocks for `time`, and return the largest ratio by which one has changed since the newest solution."""
    radians_a_sample = 2 * np.pi / motion.cycle
    ratio = 1.0
    for zone in range(ZONES):
        delay = motion.clock.delays[zone]
        before = _clock_level(motion.clock, time_of(motion, NEWEST) * radians_a_sample - delay)
        level = _clock_level(motion.clock, time * radians_a_sample - delay)
        motion.clocks[zone] = level
        motion.falling[zone] = level < before
        ratio = max(ratio, max(level / before, before / level))
    return ratio


@helper
def _step_error(blocks: Blocks, motion: Motion, step: float, older: float, oldest: float) -> float:
    """Return the pending solution's error, as a share of the allowed one. `older` and `oldest` blend its prediction."""
    gaps = spread(_LEAST_GAP)
    for block in range(len(blocks.zones)):
        at = blocks.offsets[block]
        z = load(motion.state, at)
        before = load(motion.vectors, start_of(motion, NEWEST, Z) + at)
        allowed = allowed_error(magnitude(z) + magnitude(before), motion.falling[blocks.zones[block]], _TOLERANCE)
        gaps = larger(gaps, magnitude(z - blend(motion, Z, at, older, oldest)) / allowed)
        for axis in range(X, Z):
            gap = load(motion.vectors, start_of(motion, PENDING, axis) + at) - blend(motion, axis, at, older, oldest)
            gaps = larger(gaps, magnitude(gap) * (1 / _TOLERANCE))
    allowed_share = min(max(_STEPS_A_RELAXATION * step * motion.bath.relaxation, _LEAST_ERROR_SHARE), 1.0)
    return largest(gaps) / _GAP_PER_ERROR / allowed_share


@routine
def _step(blocks: Blocks, motion: Motion, limit: float) -> bool:
    """Take one step, at most to the time `limit`. Return whether it was solved."""
    cursor = motion.cursor
    now = time_of(motion, NEWEST)
    # Under a slow clock a flip is far shorter than any useful step, so it is not followed in time.
    slow = _SHORTEST_SLOW_STEP * motion.cycle * motion.bath.relaxation > _FLIP_RELAXATIONS
    shortest = (_SHORTEST_SLOW_STEP if slow else _SHORTEST_STEP) * motion.cycle
    while True:
        wanted = min(max(cursor.next_step, shortest), _LONGEST_STEP * motion.cycle)
        # Two equal steps to the limit are better than a long one and a sliver.
        time = limit if now + wanted >= limit else now + min(wanted, (limit - now) / 2)
        step = time - now
        patient = wanted <= _ROUNDING * shortest
        if _set_clocks(motion, time) > _MOST_CLOCK_RATIO and not patient:
            cursor.next_step = step / 2
            continue

        older, oldest = blend_factors(motion, time)
        for block in range(len(blocks.zones)):
            at = blocks.offsets[block]
            store(motion.state, at, blend(motion, Z, at, older, oldest))

        # BDF2's coefficients for unequal steps. With a growth of 0 they are those of the backward Euler method.
        growth = step / (now - time_of(motion, OLDER)) if cursor.usable > 1 else 0.0
        span = step * (1 + growth) / (1 + 2 * growth)
        history = -growth * growth / (1 + 2 * growth)
        passes = _LONG_STEP_PASSES if step * motion.bath.relaxation > _LONG_STEP_RELAXATIONS else _PASSES
        most_damping = 1.0
        if patient:
            passes = _PATIENT_PASSES
            most_damping = _PATIENT_DAMPING
        solved = _solve(blocks, motion, span, history, passes, most_damping)

        error = _step_error(blocks, motion, step, older, oldest)
        if solved:
            cursor.next_step = step * min(max(_SAFETY / error ** (1 / 3), _LEAST_GROWTH), _MOST_GROWTH)
        else:
            cursor.next_step = step / 2
        if patient or (solved and error <= 1):
            accept(motion, time)
            return solved


@helper
def _record(blocks: Blocks, motion: Motion, time: float, watched: Array, values: Array) -> None:
    """Fill `values` with the polarizations of the slots in `watched`, interpolated to `time`."""
    older, oldest = blend_factors(motion, time)
    for place in range(len(watched)):
        slot = watched[place]
        newest = motion.state[slot]
        if slot < blocks.free_slots:
            to_older = motion.vectors[ring_place(motion, OLDER), Z, slot] - newest
            to_oldest = motion.vectors[ring_place(motion, OLDEST), Z, slot] - newest
            values[place] = newest + (to_older * older + to_oldest * oldest)
        else:
            values[place] = newest


@kernel
def advance(blocks: Blocks, motion: Motion, chunk: Chunk, watched: Array, out: Array, converged: Array) -> None:
    """Run the samples of `chunk`. Fill `out`, shaped (kept, watched), with the slots in `watched`, and `converged`."""
    cursor = motion.cursor
    recorded = 0
    stop = -1
    for sample in range(len(chunk.rows)):
        time = float(chunk.start + sample)
        # Steps run ahead of the samples, but not past the next change of the inputs or the end of the chunk.
        if stop < sample:
            stop = sample
            while stop < len(chunk.rows) - 1 and chunk.rows[stop] == cursor.row:
                stop += 1
        converged[sample] = True
        while time_of(motion, NEWEST) < time:
            converged[sample] &= _step(blocks, motion, float(chunk.start + stop))
        if chunk.rows[sample] != cursor.row:
            cursor.row = chunk.rows[sample]
            for place in range(chunk.levels.shape[1]):
                motion.state[blocks.free_slots + place] = chunk.levels[cursor.row, place]
            if time == 0:
                # A run starts from the steady state.
                _set_clocks(motion, time)
                forever = _FOREVER_RELAXATIONS / motion.bath.relaxation
                _solve(blocks, motion, forever, 0.0, np.int64(_PATIENT_PASSES), _PATIENT_DAMPING)
                accept(motion, time)
            cursor.usable = 1
            cursor.next_step = _FIRST_STEP / (motion.bath.relaxation + motion.bath.precession)
        if chunk.keep[sample]:
            _record(blocks, motion, time, watched, out[recorded])
            recorded += 1
