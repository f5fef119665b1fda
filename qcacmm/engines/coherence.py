"""The coherence vector engine."""

import numpy as np

from qcacmm import limits
from qcacmm.engines.bath import bath_for, has_diverged
from qcacmm.engines.clocking import ZONES, Chunk, Pace, clock_for
from qcacmm.engines.engine import BlockEngine, Solver
from qcacmm.engines.kernels import coherence
from qcacmm.engines.kernels.motion import AXES, CURSOR, RING, Motion
from qcacmm.engines.packing.blocks import Packing
from qcacmm.engines.packing.memory import aligned, new_record
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array
from qcacmm.model.options import CoherenceOptions

# Weakly damped cells ring for some relaxation times after each edge, and every oscillation must be followed. These
# rough figures serve only to refuse a run that would not end.
_RINGING_RELAXATIONS_A_CYCLE = 40
_STEPS_A_RADIAN = 10


class CoherenceEngine(BlockEngine[CoherenceOptions]):
    # An exhaustive input lags its cycle by one of QCADesigner's time steps, which is nothing among these samples.
    exhaustive_lag = False

    def start(self, options: CoherenceOptions, pace: Pace, threads: int | None) -> Solver:
        return _CoherenceSolver(self.packing, options, pace)


class _CoherenceSolver(Solver):
    """Steps a layout through chunks of samples, which here are only the moments that are reported."""

    def __init__(self, packing: Packing, options: CoherenceOptions, pace: Pace) -> None:
        assert options.duration_s is not None
        temperature_k = options.temperature_k / 2 if options.qcadesigner_thermal else options.temperature_k
        bath = bath_for(options, options.duration_s / pace.samples, temperature_k)
        ringing_samples = min(pace.samples, _RINGING_RELAXATIONS_A_CYCLE * pace.cycles / bath.relaxation)
        steps = ringing_samples * bath.precession * _STEPS_A_RADIAN
        limits.check("time steps", steps, limits.TIME_STEPS, "use a shorter duration or relaxation time")

        state = packing.new_state()
        cursor = new_record(CURSOR)
        # No row drives the inputs yet, so the first sample is a change of them.
        cursor.row = -1
        self._packing = packing
        self._motion = Motion(
            state=state,
            vectors=aligned(RING * AXES * len(state)).reshape(RING, AXES, -1),
            times=np.zeros(RING),
            cursor=cursor,
            clocks=np.zeros(ZONES),
            falling=np.zeros(ZONES, bool),
            clock=clock_for(options, options.clock_high_j),
            bath=bath,
            cycle=pace.samples / pace.cycles,
        )

    def polarizations(self) -> Array:
        return self._packing.polarizations(self._motion.state)

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        slots = self._packing.slots[watched]
        values = np.empty((np.count_nonzero(chunk.keep), len(slots)), np.float32)
        converged = np.empty(len(chunk.rows), bool)
        coherence.advance(self._packing.blocks, self._motion, chunk, slots, values, converged)
        if has_diverged(self._motion.state):
            raise QcacmmError("the coherence vector diverged; check the relaxation time and the clock levels")
        return values * self._packing.factors[watched].astype(np.float32), converged
