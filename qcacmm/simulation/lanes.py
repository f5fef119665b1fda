"""Runs up to sixteen damaged copies of a layout at once, one in each of the engine's lanes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qcacmm.engines.packing.repeats import Repeats
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.simulation.simulator import Simulator


class Damaged(NamedTuple):
    """Cells, and the index that each had in the sound layout. New cells have indices past its end."""

    cells: Array
    origins: Array


class Lanes:
    """Damaged copies of a layout, packed once for all the vector tables that drive the inputs `names`."""

    def __init__(self, layout: Layout, copies: Sequence[Damaged], names: Sequence[str], options: CosineOptions) -> None:
        union, repeats = _side_by_side(layout, copies, options.radius_nm)
        # The rows of the union's traces, shaped (copies, pins). All its inputs come before its outputs.
        input_rows = np.arange(len(union.inputs)).reshape(len(copies), len(layout.inputs))
        output_rows = len(union.inputs) + np.arange(len(union.outputs)).reshape(len(copies), len(layout.outputs))
        self._rows = np.hstack([input_rows, output_rows])
        # The copies of one input stand together, so that they too fill the lanes.
        columns = [layout.input_names.index(name) for name in names]
        driven_rows = input_rows[:, columns].T.ravel()
        self._driven_names = tuple(np.array(union.input_names)[driven_rows].tolist())
        self._pin_names = tuple(layout.pins)
        self._simulator = Simulator(union, options=options, threads=1, repeats=repeats)

    def simulate(self, vectors: VectorTable, options: CosineOptions) -> list[Traces]:
        """Return the logic values of each copy. They share the flags that say whether a sample converged."""
        copies = len(self._rows)
        shared = VectorTable(self._driven_names, vectors.bits.repeat(copies, axis=1))
        traces = self._simulator.fork(options.for_lanes()).record(shared)
        traces = replace(traces, options=options.for_run(traces.cycles))
        results = []
        for rows in self._rows:
            signals = tuple(traces.signals[row]._replace(name=name) for row, name in zip(rows, self._pin_names))
            results.append(replace(traces, signals=signals, values=traces.values[rows]))
        return results


def _side_by_side(layout: Layout, copies: Sequence[Damaged], radius_nm: float) -> tuple[Layout, Repeats]:
    """Return one layout that holds the copies out of each other's reach, with each copy as a tile."""
    cells = np.concatenate([copy.cells for copy in copies])
    origins = np.concatenate([copy.origins for copy in copies])
    lanes: Array = np.repeat(np.arange(len(copies)), [len(copy.cells) for copy in copies])
    # A power of two adds no digits of its own to a coordinate.
    spacing_nm = 2 ** np.ceil(np.log2(np.ptp(cells["x_nm"]) + 2 * radius_nm))
    shifts_nm = lanes * spacing_nm
    cells["x_nm"] += shifts_nm
    dots_x_nm = cells["dots_nm"][..., 0]
    dots_x_nm += shifts_nm[:, None]
    cells["label"] = ""
    return Layout(cells, layout.layers, source=layout.source), Repeats(origins, lanes)
