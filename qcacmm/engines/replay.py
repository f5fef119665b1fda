"""The `qcadesigner` engine: QCADesigner 2.0.3's bistable run for a given seed."""

import numpy as np

from qcacmm.engines.clocking import Chunk, Pace
from qcacmm.engines.coupling import couple
from qcacmm.engines.engine import Engine, Solver
from qcacmm.engines.kernels import replay, shuffling
from qcacmm.engines.packing.repeats import Repeats
from qcacmm.engines.packing.rows import Rows, make_rows
from qcacmm.engines.stimulus import free_zones
from qcacmm.engines.sweep_order import first_order
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import ReplayOptions
from qcacmm.workers import cores, open_workers

_QUEUED_CELLS = 250_000


class ReplayEngine(Engine[ReplayOptions]):
    def __init__(self, layout: Layout, driven: Array, options: ReplayOptions, repeats: Repeats | None) -> None:
        self._layout = layout
        self._driven = driven
        self._rows = make_rows(layout.cells, couple(layout, options), options.radius_nm)

    def start(self, options: ReplayOptions, pace: Pace, threads: int | None) -> Solver:
        return _ReplaySolver(self._layout, self._driven, self._rows, options, threads)


class _ReplaySolver(Solver):
    """Steps a layout through chunks of samples. A second thread shuffles ahead, unless `threads` is 1."""

    precision = np.float64

    def __init__(self, layout: Layout, driven: Array, rows: Rows, options: ReplayOptions, threads: int | None) -> None:
        cells = layout.cells
        state = np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0.0)
        self._run = replay.Replay(state, np.zeros(1, bool), driven, options.tolerance, options.max_iterations)
        self._rows = rows
        self._order = first_order(layout, options.seed, options.windows)
        self._free = free_zones(layout, driven) >= 0
        self._randomize = bool(options.randomize)
        self._alone = (threads or cores()) == 1

    def polarizations(self) -> Array:
        return self._run.state.copy()

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        values = np.empty((chunk.keep.sum(), len(watched)))
        stable = np.empty(len(chunk.rows), bool)
        width = int(self._free.sum()) + replay.SPARE
        firsts = range(0, len(stable), max(_QUEUED_CELLS // width, 1))

        def shuffle(first: int) -> Array:
            queues = np.empty((min(firsts.step, len(stable) - first), width), np.uint32)
            shuffling.fill_queues(self._order, self._free, chunk.start + first, self._randomize, queues)
            return queues

        recorded = 0
        with open_workers(1) as shuffler:
            for first, queues in zip(firsts, (map if self._alone else shuffler.map)(shuffle, firsts)):
                recorded += replay.advance(
                    self._rows, self._run, chunk, first, queues, watched, values[recorded:], stable
                )
        return values, stable
