"""Measures the longest wire that works in one clock zone, alone and inside a pipeline. docs/paper.md reads the result.

Run it with `python examples/longest_wire.py`; `--longest 30` is quicker.
"""

import click
import numpy as np
from tabulate import tabulate

import qcacmm
from qcacmm.model.layout import make_cells

BITS = np.array([0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0])
START_UP = 3


def wire(length: int, pipeline: bool) -> qcacmm.Layout:
    """Return an input, a short zone 0, `length` cells of zone 1, and then one short zone or three."""
    zones = [0, 0, 0] + [1] * length + [2, 2] + [3, 3, 0, 0] * pipeline
    cells = make_cells(100 + 20 * np.arange(len(zones)), 100)
    cells["zone"] = zones
    cells["function"][[0, -1]] = qcacmm.Function.INPUT, qcacmm.Function.OUTPUT
    cells["label"][[0, -1]] = "a", "y"
    return qcacmm.Layout(cells, ("Main Cell Layer",))


def works(length: int, pipeline: bool, options: qcacmm.BistableOptions | qcacmm.CoherenceOptions) -> bool:
    traces = qcacmm.simulate(
        wire(length, pipeline), qcacmm.VectorTable(("a",), BITS[:, None]), options, waveforms=False
    )
    answers = traces.bits[traces.rows["y"], int(pipeline) :]
    return bool((answers[START_UP : len(BITS) - 1] == BITS[START_UP:-1]).all())


def longest(pipeline: bool, runs: list[qcacmm.BistableOptions | qcacmm.CoherenceOptions], limit: int) -> str:
    """Return the length just below the first that fails in any of `runs`."""
    for length in range(2, limit + 1):
        if not all(works(length, pipeline, options) for options in runs):
            return str(length - 1)
    return f"{limit}+"


@click.command(help=__doc__)
@click.option("--longest", "limit", default=160, show_default=True, help="The longest wire to try, in cells.")
def main(limit: int) -> None:
    clocks = {
        f"qcadesigner, 3 seeds, {samples} samples a cycle": [
            qcacmm.ReplayOptions(samples_per_cycle=samples, seed=seed) for seed in (1, 2, 3)
        ]
        for samples in (16, 32, 64, 128, 256, 1024)
    }
    clocks |= {"bistable, converged, 1024 samples a cycle": [qcacmm.BistableOptions(samples_per_cycle=1024)]}
    clocks |= {
        f"coherence, {period:g} ps a cycle": [qcacmm.CoherenceOptions(period_s=period * 1e-12)]
        for period in (0.1, 1, 8.75, 100)
    }
    rows = [[name, longest(False, runs, limit), longest(True, runs, limit)] for name, runs in clocks.items()]
    click.echo(
        tabulate(rows, ["Engine and clock", "Alone (cells)", "In a pipeline (cells)"], "pipe", disable_numparse=True)
    )


if __name__ == "__main__":
    main()
