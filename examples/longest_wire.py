"""Measures the longest wire that works in one clock zone, alone and inside a pipeline. docs/paper.md reads the result.

Run it with `python examples/longest_wire.py`; `--longest 30` is quicker.
"""

import click
import numpy as np
from tabulate import tabulate

import qcacmm
from qcacmm.model.layout import make_cells

BITS = np.array([0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0])
START_UP_CYCLES = 3
PITCH_NM = 20
MARGIN_NM = 100
SEEDS = 1, 2, 3

Options = qcacmm.BistableOptions | qcacmm.ReplayOptions | qcacmm.CoherenceOptions


def wire(length: int, pipeline: bool) -> qcacmm.Layout:
    """Return an input, a short zone 0, `length` cells of zone 1, and then one short zone or three."""
    zones = [0, 0, 0] + [1] * length + [2, 2]
    if pipeline:
        zones += [3, 3, 0, 0]
    cells = make_cells(MARGIN_NM + PITCH_NM * np.arange(len(zones)), MARGIN_NM)
    cells["zone"] = zones
    cells["function"][0] = qcacmm.Function.INPUT
    cells["label"][0] = "a"
    cells["function"][-1] = qcacmm.Function.OUTPUT
    cells["label"][-1] = "y"
    return qcacmm.Layout(cells, ("Main Cell Layer",))


def works(length: int, pipeline: bool, options: Options) -> bool:
    vectors = qcacmm.VectorTable(("a",), BITS.reshape(-1, 1))
    traces = qcacmm.simulate(wire(length, pipeline), vectors, options, waveforms=False)
    latency = 1 if pipeline else 0
    answers = traces.bits[traces.rows["y"], latency:]
    # The run can end before the last vector's answer.
    checked = slice(START_UP_CYCLES, len(BITS) - 1)
    return np.array_equal(answers[checked], BITS[checked])


def longest(pipeline: bool, runs: list[Options], limit: int) -> str:
    """Return the length just below the first that fails in any of `runs`."""
    for length in range(2, limit + 1):
        if not all(works(length, pipeline, options) for options in runs):
            return str(length - 1)
    return f"{limit}+"


def engines_and_clocks() -> dict[str, list[Options]]:
    """Return the runs behind each row of the result."""
    runs = {}
    for samples in 16, 32, 64, 128, 256, 1024:
        name = f"qcadesigner, {len(SEEDS)} seeds, {samples} samples a cycle"
        runs[name] = [qcacmm.ReplayOptions(samples_per_cycle=samples, seed=seed) for seed in SEEDS]
    runs["bistable, converged, 1024 samples a cycle"] = [qcacmm.BistableOptions(samples_per_cycle=1024)]
    for period_ps in 0.1, 1, 8.75, 100:
        runs[f"coherence, {period_ps:g} ps a cycle"] = [qcacmm.CoherenceOptions(period_s=period_ps * 1e-12)]
    return runs


@click.command(help=__doc__)
@click.option("--longest", "limit", default=160, show_default=True, help="The longest wire to try, in cells.")
def main(limit: int) -> None:
    rows = []
    for name, runs in engines_and_clocks().items():
        alone = longest(pipeline=False, runs=runs, limit=limit)
        in_pipeline = longest(pipeline=True, runs=runs, limit=limit)
        rows.append([name, alone, in_pipeline])
    header = ["Engine and clock", "Alone (cells)", "In a pipeline (cells)"]
    click.echo(tabulate(rows, header, "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
