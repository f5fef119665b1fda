"""Runs up to sixteen damaged copies of a layout at once, one in each of the engine's vector lanes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qcacmm.engines.repeats import Repeats
from qcacmm.engines.running import complete, logic_only, run
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import BistableOptions, CosineOptions
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.sweeps.defects import Damaged

_SLACK, _LOOSEST = 3, 0.01
"""Lanes need a verdict and no waveform, so their tolerance is looser. A slack of 10 began to flatter the yield."""


def simulate_in_lanes(
    layout: Layout, damaged: Sequence[Damaged], table: VectorTable, options: CosineOptions
) -> list[Traces]:
    """Return the logic values of each copy. They share the flags that say whether a sample converged."""
    loosened = options
    if isinstance(options, BistableOptions) and options.tolerance < _LOOSEST:
        loosened = replace(options, tolerance=min(options.tolerance * _SLACK, _LOOSEST))
    union, repeats = _side_by_side(layout, damaged, options.radius_nm)
    inputs = np.arange(len(union.inputs)).reshape(len(damaged), len(layout.inputs))
    outputs = inputs.size + np.arange(len(union.outputs)).reshape(len(damaged), len(layout.outputs))
    # The copies of one input stand together, so that they too form a vector.
    driven = inputs[:, [layout.input_names.index(name) for name in table.names]].T.ravel()
    shared = VectorTable(tuple(np.array(union.input_names)[driven].tolist()), table.bits.repeat(len(damaged), axis=1))
    traces = run(union, shared, loosened, keep=logic_only, threads=1, repeats=repeats)
    traces = replace(traces, options=complete(options, traces.cycles, exhaustive=False))
    results = []
    for rows in np.hstack([inputs, outputs]):
        signals = tuple(traces.signals[row]._replace(name=name) for row, name in zip(rows, layout.pins))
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
