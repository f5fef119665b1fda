"""The coherence vector engine."""

import numpy as np

from qcacmm import limits
from qcacmm.engines.bath import bath_for
from qcacmm.engines.clocking import Chunk, Pace, clock_for
from qcacmm.engines.engine import BlockEngine, Solver
from qcacmm.engines.kernels import coherence
from qcacmm.engines.packing.blocks import Packing, aligned
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array
from qcacmm.model.options import CoherenceOptions


class CoherenceEngine(BlockEngine[CoherenceOptions]):
    # An exhaustive input lags its cycle by one of QCADesigner's time steps, which is nothing among these samples.
    exhaustive_lag = False

    def start(self, options: CoherenceOptions, pace: Pace, threads: int | None) -> Solver:
        return _CoherenceSolver(self.packing, options, pace)


class _CoherenceSolver(Solver):
    """Steps a layout through chunks of samples, which here are only the moments that are reported."""

    def __init__(self, packing: Packing, options: CoherenceOptions, pace: Pace) -> None:
        assert options.duration_s is not None
        state = packing.new_state()
        temperature_k = options.temperature_k / 2 if options.qcadesigner_thermal else options.temperature_k
        self._motion = coherence.Motion(
            state=state,
            vectors=aligned(12 * len(state)).reshape(4, 3, -1),
            times=np.zeros(4),
            cursor=np.array([0, 0, -1]),
            pace=np.zeros(1),
            clocks=np.zeros(4),
            falling=np.zeros(4, bool),
            clock=clock_for(options, options.clock_high_j),
            bath=bath_for(options, options.duration_s / pace.samples, temperature_k),
            cycle=pace.samples / pace.cycles,
        )
        # Weakly damped cells ring for some relaxation times after each edge, and every oscillation must be followed.
        bath = self._motion.bath
        ringing = min(pace.samples, 40 * pace.cycles / bath.relaxation) * bath.precession * 10
        limits.check("time steps", ringing, limits.TIME_STEPS, "use a shorter duration or relaxation time")
        self._packing = packing

    def polarizations(self) -> Array:
        return self._packing.polarizations(self._motion.state)

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        slots = self._packing.slots[watched]
        values, converged = np.empty((chunk.keep.sum(), len(slots)), np.float32), np.empty(len(chunk.rows), bool)
        coherence.advance(self._packing.blocks, self._motion, chunk, slots, values, converged)
        if not abs(self._motion.state).max() < 1.05:
            raise QcacmmError("the coherence vector diverged; check the relaxation time and the clock levels")
        return values * self._packing.factors[watched].astype(np.float32), converged
