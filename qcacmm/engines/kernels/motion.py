"""The state of a coherence run: a ring of its last solutions, and the polynomial through them."""

from typing import Any, NamedTuple

from qcacmm.engines.bath import Bath
from qcacmm.engines.clocking import Clock
from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.kernels.simd import Lanes, load, store
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.engines.packing.memory import record_type
from qcacmm.model.layout import Array

# The components of a coherence vector. Z is the polarization.
X = 0
Y = 1
Z = 2
AXES = 3

# The ages of the solutions in the ring: the one being solved, and the three that a parabola needs.
PENDING = -1
NEWEST = 0
OLDER = 1
OLDEST = 2
RING = 4

CURSOR = record_type(newest="i8", usable="i8", row="i8", next_step="f8")
"""Where a run is.

`newest` is the newest solution's place in the ring, and `usable` counts the solutions since an input last jumped.
`row` is the row of levels that drives the inputs, and `next_step` the length to try, in samples.
"""


class Motion(NamedTuple):
    """A run in progress. Time is counted in samples, of which a clock cycle has `cycle`.

    `vectors` is the ring, shaped (RING, AXES, slots), and `times` has its solutions' times. The pending solution's Z is
    iterated in `state`. `cursor` is a CURSOR. By zone, `clocks` and `falling` describe the pending solution's clocks.
    """

    state: Array
    vectors: Array
    times: Array
    cursor: Any
    clocks: Array
    falling: Array
    clock: Clock
    bath: Bath
    cycle: float


@helper
def ring_place(motion: Motion, age: int) -> int:
    # RING is a power of two, so the mask is a quick remainder.
    return (motion.cursor.newest - age) & (RING - 1)


@helper
def time_of(motion: Motion, age: int) -> float:
    return motion.times[ring_place(motion, age)]


@helper
def start_of(motion: Motion, age: int, axis: int) -> int:
    """Return the flat offset in `vectors` of one component of one solution."""
    return (ring_place(motion, age) * AXES + axis) * len(motion.state)


@helper
def blend(motion: Motion, axis: int, at: int, older_factor: float, oldest_factor: float) -> Lanes:
    """Return a block's newest solution plus multiples of its differences from the two before."""
    newest = load(motion.vectors, start_of(motion, NEWEST, axis) + at)
    older = load(motion.vectors, start_of(motion, OLDER, axis) + at)
    oldest = load(motion.vectors, start_of(motion, OLDEST, axis) + at)
    return newest + (older - newest) * older_factor + (oldest - newest) * oldest_factor


@helper
def blend_factors(motion: Motion, time: float) -> tuple[float, float]:
    """Return the factors with which `blend` gives Lagrange's polynomial through the usable solutions, at `time`."""
    if motion.cursor.usable < 2:
        return 0.0, 0.0
    t0 = time_of(motion, NEWEST)
    t1 = time_of(motion, OLDER)
    if motion.cursor.usable == 2:
        return (time - t0) / (t1 - t0), 0.0
    t2 = time_of(motion, OLDEST)
    older_factor = (time - t0) * (time - t2) / ((t1 - t0) * (t1 - t2))
    oldest_factor = (time - t0) * (time - t1) / ((t2 - t0) * (t2 - t1))
    return older_factor, oldest_factor


@helper
def accept(motion: Motion, time: float) -> None:
    """Make the pending solution the newest."""
    for at in range(0, len(motion.state), WIDTH):
        store(motion.vectors, start_of(motion, PENDING, Z) + at, load(motion.state, at))
    cursor = motion.cursor
    cursor.newest = ring_place(motion, PENDING)
    cursor.usable = min(cursor.usable + 1, RING - 1)
    motion.times[cursor.newest] = time
