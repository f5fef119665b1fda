"""The `qcadesigner` engine: QCADesigner 2.0.3's bistable run for a given seed."""

import numpy as np

from qcacmm.engines.clocking import Chunk, Pace
from qcacmm.engines.coupling import couple
from qcacmm.engines.engine import Engine, Solver
from qcacmm.engines.kernels import replay, shuffling
from qcacmm.engines.packing.memory import new_record
from qcacmm.engines.packing.repeats import Repeats
from qcacmm.engines.packing.rows import Rows, make_rows
from qcacmm.engines.pass_order import first_order
from qcacmm.engines.stimulus import free_zones
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import ReplayOptions
from qcacmm.workers import cores, open_workers

_QUEUED_CELLS = 250_000
"""Samples are shuffled in batches of about this many cells, which is 1 MB and so stays in the cache."""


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
        self._run = replay.Run(
            state=np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0.0),
            rest=new_record(replay.REST),
            # A read-only array, as a layout's may be, would have the kernel compiled again.
            inputs=driven.astype(np.int64),
            tolerance=float(options.tolerance),
            max_iterations=options.max_iterations,
        )
        self._rows = rows
        self._order = first_order(layout, options.seed, options.windows)
        self._free = free_zones(layout, driven) >= 0
        self._randomize = bool(options.randomize)
        self._alone = (threads or cores()) == 1

    def polarizations(self) -> Array:
        return self._run.state.copy()

    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        watched = watched.astype(np.int64)
        samples = len(chunk.rows)
        values = np.empty((np.count_nonzero(chunk.keep), len(watched)))
        converged = np.empty(samples, bool)
        queue_length = int(np.count_nonzero(self._free)) + replay.SPARE
        batch = max(_QUEUED_CELLS // queue_length, 1)
        firsts = range(0, samples, batch)

        def shuffle(first: int) -> Array:
            queues = np.empty((min(batch, samples - first), queue_length), np.uint32)
            shuffling.fill_queues(self._order, self._free, chunk.start + first, self._randomize, queues)
            return queues

        recorded = 0
        with open_workers(1) as shuffler:
            batches = map(shuffle, firsts) if self._alone else shuffler.map(shuffle, firsts)
            for first, queues in zip(firsts, batches):
                unfilled = values[recorded:]
                recorded += replay.advance(self._rows, self._run, chunk, first, queues, watched, unfilled, converged)
        return values, converged
