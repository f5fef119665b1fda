"""The `qcadesigner` engine: QCADesigner 2.0.3's bistable run for a given seed."""

import numpy as np

from qcacmm.engines.clocking import Chunk
from qcacmm.engines.coupling import couple
from qcacmm.engines.kernels import replay
from qcacmm.engines.stimulus import Drive, free_zones
from qcacmm.engines.sweep_order import first_order
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import ReplayOptions


class ReplayEngine:
    """Steps a layout through chunks of samples."""

    def __init__(self, layout: Layout, drive: Drive, watched: Array, options: ReplayOptions) -> None:
        cells = layout.cells
        fixed = cells["function"] == Function.FIXED
        zones = free_zones(layout, drive.cells)
        state = np.where(fixed, polarization_of(cells), 0.0)
        settings = options.tolerance, options.max_iterations, bool(options.randomize)
        self._run = replay.Replay(state, zones, first_order(layout, options.seed), np.zeros(1, bool), *settings)
        self._network, self._drive, self._watched = couple(layout, options), drive, watched

    def advance(self, chunk: Chunk) -> tuple[Array, Array]:
        values, stable = np.empty((chunk.keep.sum(), len(self._watched))), np.empty(len(chunk.rows), bool)
        replay.advance(
            self._network, self._run, chunk, self._drive.cells, self._drive.levels, self._watched, values, stable
        )
        return values, stable
