"""Runs up to sixteen damaged copies of a layout at once, one in each of the engine's vector lanes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qcacmm.engines.packing.repeats import Repeats
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.simulation.simulator import Simulator
from qcacmm.sweeps.defects import Damaged


class Lanes:
    """Damaged copies of a layout, packed once for all the tables that drive the inputs `names`."""

    def __init__(
        self, layout: Layout, damaged: Sequence[Damaged], names: Sequence[str], options: CosineOptions
    ) -> None:
        self._pins, (self._union, repeats) = layout.pins, _side_by_side(layout, damaged, options.radius_nm)
        inputs = np.arange(len(self._union.inputs)).reshape(len(damaged), len(layout.inputs))
        outputs = inputs.size + np.arange(len(self._union.outputs)).reshape(len(damaged), len(layout.outputs))
        self._rows = np.hstack([inputs, outputs])
        # The copies of one input stand together, so that they too form a vector.
        driven = inputs[:, [layout.input_names.index(name) for name in names]].T.ravel()
        self._names = tuple(np.array(self._union.input_names)[driven].tolist())
        self._simulator = Simulator(self._union, options=options, threads=1, repeats=repeats)

    def simulate(self, table: VectorTable, options: CosineOptions) -> list[Traces]:
        """Return the logic values of each copy. They share the flags that say whether a sample converged."""
        shared = VectorTable(self._names, table.bits.repeat(len(self._rows), axis=1))
        traces = self._simulator.fork(options.for_lanes()).record(shared)
        traces = replace(traces, options=options.for_run(traces.cycles))
        results = []
        for rows in self._rows:
            signals = tuple(traces.signals[row]._replace(name=name) for row, name in zip(rows, self._pins))
            results.append(replace(traces, signals=signals, values=traces.values[rows]))
        return results


def _side_by_side(layout: Layout, damaged: Sequence[Damaged], radius_nm: float) -> tuple[Layout, Repeats]:
    """Return one layout that holds the copies out of each other's reach, with each copy as a tile."""
    cells, origins = (np.concatenate(parts) for parts in zip(*damaged))
    lanes: Array = np.repeat(np.arange(len(damaged)), [len(each.cells) for each in damaged])
    shift = lanes * 2 ** np.ceil(np.log2(np.ptp(cells["x_nm"]) + 2 * radius_nm))
    cells["x_nm"] += shift
    cells["dots_nm"][..., 0] += shift[:, None]
    cells["label"] = ""
    return Layout(cells, layout.layers, source=layout.source), Repeats(origins, lanes)
