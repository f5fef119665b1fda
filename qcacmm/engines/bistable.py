"""The default engine: the bistable model, converged on every cell."""

import math
from collections.abc import Callable
from functools import partial
from threading import Event, Thread

import numpy as np

from qcacmm.engines.clocking import ZONES, Chunk, Pace
from qcacmm.engines.engine import BlockEngine, Solver
from qcacmm.engines.kernels import bistable, relaxing, team
from qcacmm.engines.packing.blocks import Packing
from qcacmm.engines.packing.memory import aligned, new_record
from qcacmm.model.layout import Array
from qcacmm.model.options import BistableOptions
from qcacmm.workers import cores

_STRIDE = 0.15
"""The most that a falling clock changes between solved samples, at the default tolerance.

Tuned so that races end as in QCADesigner. tests/engines/test_recorded.py has such races.
"""

_MOST_STRIDES = 2.5
"""However loose the tolerance, the stride grows by no more than this, so that a ramp keeps several solved samples."""

_FINEST_TOLERANCE = 1e-6
"""Single precision cannot tell smaller changes from rounding."""

# A helper that finds no work sleeps ever longer: it may share a core with the thread that it waits for.
_FIRST_PAUSE_S = 0.001
_PAUSE_GROWTH = 4


class BistableEngine(BlockEngine[BistableOptions]):
    def start(self, options: BistableOptions, pace: Pace, threads: int | None) -> Solver:
        return _BistableSolver(self.packing, options, threads)


class _BistableSolver(Solver):
    """Steps a layout through chunks of samples. The result does not depend on `threads`."""

    def __init__(self, packing: Packing, options: BistableOptions, threads: int | None) -> None:
        self._packing = packing
        self._options = options
        block_count = len(packing.blocks.zones)
        strip_count = len(packing.blocks.strips) - 1
        jobs = strip_count // 2
        self._run = relaxing.Run(
            state=packing.new_state(),
            last=packing.new_state(),
            debts=np.zeros(2 * block_count, np.float32),
            urgencies=np.zeros(block_count, np.float32),
            step=new_record(relaxing.STEP),
            budgets=aligned(team.LINE * strip_count, np.int64),
            team=team.new_team(jobs),
            tolerance=float(max(options.tolerance, _FINEST_TOLERANCE)),
        )
        threads = min(threads or cores(), jobs)
        self._helper_homes = [helper * jobs // threads for helper in range(1, threads)]
        # The error of interpolation grows with the square of the stride.
        self._stride = _STRIDE * min(math.sqrt(options.tolerance / BistableOptions.tolerance), _MOST_STRIDES)

        # The last step of the chunk before.
        self._last_clocks_j = np.full(ZONES, options.clock_high_j)
        self._last_trends = np.zeros(ZONES)
        self._last_row = -1
        self._last_converged = True

    def polarizations(self) -> Array:
        return self._packing.polarizations(self._run.state)

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        # Step 0 is where the last chunk ended. A sample at which nothing moves repeats the step before it.
        step_of = chunk.moved.cumsum()
        clocks_j = np.vstack([self._last_clocks_j, chunk.clocks_j[chunk.moved]])
        trends = np.vstack([self._last_trends, np.sign(np.diff(clocks_j, axis=0))])
        rows = np.append(self._last_row, chunk.rows[chunk.moved])
        kept_steps = step_of[chunk.keep]
        recorded = np.zeros(len(rows), bool)
        recorded[kept_steps] = True
        steps = bistable.Steps(
            gains=(self._options.clock_high_j / (2 * clocks_j)).astype(np.float32),
            rows=rows,
            kinds=_kinds_of_step(rows, trends, step_of[chunk.read]),
            records=np.where(recorded, recorded.cumsum() - 1, -1),
            stride=self._stride,
            max_iterations=self._options.max_iterations,
        )

        slots = self._packing.slots[watched]
        values = np.empty((np.count_nonzero(recorded), len(slots)), np.float32)
        if recorded[0]:
            values[0] = self._run.state[slots]
        converged = np.full(len(rows), self._last_converged)
        self._share(
            partial(bistable.advance, self._packing.blocks, self._run, steps, chunk.levels, slots, values, converged)
        )

        self._last_clocks_j = clocks_j[-1]
        self._last_trends = trends[-1]
        self._last_row = rows[-1]
        self._last_converged = converged[-1]
        values *= self._packing.factors[watched].astype(np.float32)
        return values[steps.records[kept_steps]], converged[step_of]

    def _share(self, work: Callable[[int], None]) -> None:
        """Call `work` here as the leader, and on each helper thread with its home job."""
        finished = Event()

        def assist(home: int) -> None:
            pause_s = _FIRST_PAUSE_S
            while not finished.is_set():
                work(home)
                finished.wait(pause_s)
                pause_s *= _PAUSE_GROWTH

        helpers = [Thread(target=assist, args=(home,), daemon=True) for home in self._helper_homes]
        team.want_helpers(self._run.team, True)
        try:
            for helper in helpers:
                helper.start()
            work(bistable.LEADER)
        finally:
            finished.set()
            team.want_helpers(self._run.team, False)
        for helper in helpers:
            helper.join()


def _kinds_of_step(rows: Array, trends: Array, read_steps: Array) -> Array:
    """Return each step's kind, given its row of input levels and the signs of its clocks' changes, (steps, 4)."""
    inputs_switch = np.diff(rows) != 0
    clocks_turn = (trends[1:] != trends[:-1]).any(axis=1)
    before_break = np.flatnonzero(inputs_switch | clocks_turn)
    kinds = np.full(len(rows), bistable.OPTIONAL, np.int8)
    kinds[read_steps] = bistable.SOLVED
    kinds[-1] = bistable.SOLVED
    kinds[before_break] = bistable.SOLVED
    kinds[before_break + 1] = bistable.ABRUPT
    return kinds
