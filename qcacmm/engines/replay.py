"""The `qcadesigner` engine: QCADesigner 2.0.3's bistable run for a given seed."""

import numpy as np

from qcacmm.engines.clocking import Chunk
from qcacmm.engines.coupling import couple
from qcacmm.engines.kernels import replay
from qcacmm.engines.stimulus import Drive, free_zones
from qcacmm.model.layout import Array, Function, Layout, polarization_of
from qcacmm.model.options import ReplayOptions


def seeded_state(seed: int) -> list[int]:
    """Return the last 31 numbers of glibc's generator after `srand(seed)`."""
    numbers = [seed or 1]
    for _ in range(replay.LAG - 1):
        signed = numbers[-1] - (numbers[-1] >> 31 << 32)
        numbers.append(16807 * signed % 2147483647)
    numbers += numbers[:3]
    for _ in range(310):
        numbers.append((numbers[-replay.LAG] + numbers[-3]) % 2**32)
    return numbers[-replay.LAG :]


class ReplayEngine:
    """Steps a layout through chunks of samples."""

    def __init__(self, layout: Layout, drive: Drive, watched: Array, options: ReplayOptions) -> None:
        cells = layout.cells
        fixed = cells["function"] == Function.FIXED
        zones = free_zones(layout, drive.cells)
        # QCADesigner holds layers, and the cells in each, in reverse file order.
        order = np.argsort(cells["layer"], kind="stable")[::-1].astype(np.uint32)
        layers = np.append(0, np.bincount(cells["layer"])[::-1].cumsum())
        random = np.zeros(replay.LAG + 2 * len(cells), np.uint32)
        random[: replay.LAG] = seeded_state(options.seed)
        state = np.where(fixed, polarization_of(cells), 0.0)
        settings = options.tolerance, options.max_iterations, bool(options.randomize)
        self._run = replay.Replay(state, zones, order, layers, random, np.zeros(1, bool), *settings)
        self._network, self._drive, self._watched = couple(layout, options), drive, watched

    def advance(self, chunk: Chunk) -> tuple[Array, Array]:
        values, stable = np.empty((chunk.keep.sum(), len(self._watched))), np.empty(len(chunk.rows), bool)
        replay.advance(self._network, self._run, chunk, self._drive.cells, self._drive.levels, self._watched, values, stable)
        return values, stable
