"""The `qcadesigner` engine: QCADesigner 2.0.3's bistable run for a given seed."""

import numpy as np

from qcacmm.engines.clocking import Chunk
from qcacmm.engines.coupling import couple
from qcacmm.engines.kernels import replay, shuffling
from qcacmm.engines.packing.rows import make_rows
from qcacmm.engines.stimulus import Drive, free_zones
from qcacmm.engines.sweep_order import first_order
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import ReplayOptions, WindowsReplayOptions
from qcacmm.workers import cores, open_workers

_QUEUED_CELLS = 250_000


class ReplayEngine:
    """Steps a layout through chunks of samples. A second thread shuffles ahead, unless `threads` is 1."""

    def __init__(
        self, layout: Layout, drive: Drive, watched: Array, options: ReplayOptions, threads: int | None
    ) -> None:
        cells = layout.cells
        state = np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0.0)
        self._run = replay.Replay(
            state, np.zeros(1, bool), drive.cells, drive.levels, watched, options.tolerance, options.max_iterations
        )
        self._rows = make_rows(cells, couple(layout, options), options.radius_nm)
        self._order = first_order(layout, options.seed, windows=isinstance(options, WindowsReplayOptions))
        self._free = free_zones(layout, drive.cells) >= 0
        self._randomize, self._alone = bool(options.randomize), (threads or cores()) == 1

    def advance(self, chunk: Chunk) -> tuple[Array, Array]:
        values, stable = np.empty((chunk.keep.sum(), len(self._run.watched))), np.empty(len(chunk.rows), bool)
        width = int(self._free.sum()) + replay.SPARE
        firsts = range(0, len(stable), max(_QUEUED_CELLS // width, 1))

        def shuffle(first: int) -> Array:
            queues = np.empty((min(firsts.step, len(stable) - first), width), np.uint32)
            shuffling.fill_queues(self._order, self._free, chunk.start + first, self._randomize, queues)
            return queues

        recorded = 0
        with open_workers(1) as shuffler:
            for first, queues in zip(firsts, (map if self._alone else shuffler.map)(shuffle, firsts)):
                recorded += replay.advance(self._rows, self._run, chunk, first, queues, values[recorded:], stable)
        return values, stable
