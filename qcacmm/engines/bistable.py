"""The default engine: the bistable model, converged on every cell."""

import math
from collections.abc import Callable
from functools import partial
from threading import Event, Thread

import numpy as np

from qcacmm.engines.clocking import Chunk, Pace
from qcacmm.engines.engine import BlockEngine, Solver
from qcacmm.engines.kernels import bistable, team
from qcacmm.engines.packing.blocks import WIDTH, Packing, aligned
from qcacmm.model.layout import Array
from qcacmm.model.options import BistableOptions
from qcacmm.workers import cores

_STRIDE = 0.15
"""The most that a falling clock changes between solved samples, at the default tolerance."""


class BistableEngine(BlockEngine[BistableOptions]):
    def start(self, options: BistableOptions, pace: Pace, threads: int | None) -> Solver:
        return _BistableSolver(self.packing, options, threads)


class _BistableSolver(Solver):
    """Steps a layout through chunks of samples. The result does not depend on `threads`."""

    def __init__(self, packing: Packing, options: BistableOptions, threads: int | None) -> None:
        self._packing = packing
        self._options = options
        count, strips = len(packing.blocks.zones), len(packing.blocks.strips) - 1
        self._solver = bistable.Solver(
            state=packing.new_state(),
            last=packing.new_state(),
            debts=np.zeros(2 * count, np.float32),
            urgencies=np.zeros(count, np.float32),
            step=aligned(WIDTH),
            budgets=np.zeros(team.LINE * (strips + 1), np.int64)[team.LINE :],
            span=np.zeros(1, np.int64),
            team=team.new_team(strips // 2),
            # Single precision cannot tell smaller changes from rounding.
            tolerance=max(options.tolerance, 1e-6),
        )
        threads = min(threads or cores(), strips // 2)
        self._homes = [helper * (strips // 2) // threads for helper in range(1, threads)]
        self._clocks_j, self._row, self._trend = np.full(4, options.clock_high_j), -1, np.zeros(4)
        self._converged = True

    def polarizations(self) -> Array:
        return self._packing.polarizations(self._solver.state)

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        slots = self._packing.slots[watched]
        # Step 0 is where the last chunk ended. A sample at which nothing moves repeats the step before it.
        step_of = chunk.moved.cumsum()
        clocks_j = np.vstack([self._clocks_j, chunk.clocks_j[chunk.moved]])
        rows = np.append(self._row, chunk.rows[chunk.moved])
        trends = np.vstack([self._trend, np.sign(np.diff(clocks_j, axis=0))])
        breaks = (np.diff(rows) != 0) | (trends[1:] != trends[:-1]).any(axis=1)
        stops = np.zeros(len(rows), np.int8)
        stops[step_of[chunk.read]] = stops[-1] = stops[:-1][breaks] = 1
        stops[1:][breaks] = 2

        wanted = np.zeros(len(rows), bool)
        wanted[step_of[chunk.keep]] = True
        records = np.where(wanted, wanted.cumsum() - 1, -1)
        values, converged = np.empty((wanted.sum(), len(slots)), np.float32), np.full(len(rows), self._converged)
        if wanted[0]:
            values[0] = self._solver.state[slots]
        gains = (self._options.clock_high_j / (2 * clocks_j)).astype(np.float32)
        # The error of interpolation grows with the square of the stride.
        stride = _STRIDE * min(math.sqrt(self._options.tolerance / BistableOptions.tolerance), 2.5)
        steps = bistable.Steps(gains, rows, stops, records, stride, self._options.max_iterations)
        self._share(
            partial(bistable.advance, self._packing.blocks, self._solver, steps, chunk.levels, slots, values, converged)
        )
        self._clocks_j, self._row, self._trend, self._converged = clocks_j[-1], rows[-1], trends[-1], converged[-1]
        values *= self._packing.factors[watched].astype(np.float32)
        return values[records[step_of[chunk.keep]]], converged[step_of]

    def _share(self, work: Callable[[int], None]) -> None:
        finished = Event()

        def assist(home: int) -> None:
            # A helper that finds no work sleeps ever longer: it may share a core with the thread that it waits for.
            pause_s = 0.001
            while not finished.is_set():
                work(home)
                finished.wait(pause_s)
                pause_s *= 4

        helpers = [Thread(target=assist, args=(home,), daemon=True) for home in self._homes]
        team.want_helpers(self._solver.team, True)
        try:
            for helper in helpers:
                helper.start()
            work(0)
        finally:
            finished.set()
            team.want_helpers(self._solver.team, False)
        for helper in helpers:
            helper.join()
