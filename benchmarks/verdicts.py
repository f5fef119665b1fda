"""Measures how far `verify`'s verdicts can be trusted, against QCADesigner on seeds and vectors that it does not use.

    python benchmarks/verdicts.py --peer COMMAND [--damaged 600] [LAYOUT ...]

COMMAND runs QCADesigner's engine, as in speed.py, and takes --seed. A layout is judged against the table beside it, or
else against its own steady answers. With --damaged, that many copies of them and of some small memories each get one
cell deleted, rezoned, turned or moved.
"""

import argparse
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from tabulate import tabulate

import qcacmm
from qcacmm.verification.comparison import compare
from qcacmm.verification.saved import with_zones
from qcacmm.verification.verdict import choose_examiner

MEMORIES = [
    {"columns": 4},
    {"rows": 3},
    {"rows": 2, "columns": 2},
    {"rows": 2, "columns": 2, "clear": True},
    {"rows": 3, "columns": 3, "readout": "willshaw"},
    {"rows": 2, "columns": 3, "readout": "willshaw", "clear": True},
    {"rows": 3, "columns": 2, "readout": "threshold", "threshold": 1},
    {"rows": 3, "columns": 2, "readout": "threshold", "threshold": 2},
]
FRESH_SEEDS = 101, 102, 103
STEADY_CYCLES = 24
MOST_STEADY_INPUTS = 7


def damage(layout, random):
    cells = layout.cells.copy()
    kind = random.choice(["delete", "rezone", "turn", "move"])
    index = random.choice(np.flatnonzero(np.isin(cells["function"], (qcacmm.Function.NORMAL, qcacmm.Function.FIXED))))
    centre = complex(cells["x_nm"][index], cells["y_nm"][index])
    dots = cells["dots_nm"][index] @ [1, 1j]
    if kind == "rezone":
        cells["zone"][index] = (cells["zone"][index] + random.integers(1, 4)) % 4
    if kind == "turn":
        dots = centre + (dots - centre) * np.exp(1j * np.radians(random.choice([45, random.uniform(-45, 45)])))
    if kind == "move":
        step = np.round(random.uniform(1, 7) * np.exp(2j * np.pi * random.random()), 2)
        centre += step
        dots += step
    cells["x_nm"][index] = centre.real
    cells["y_nm"][index] = centre.imag
    cells["dots_nm"][index] = np.stack([dots.real, dots.imag], axis=-1).round(5)
    return layout.with_cells(np.delete(cells, index) if kind == "delete" else cells), f"{kind} {layout.site(index)}"


def steady_table(layout):
    """Return what the converged model answers when each vector is kept for a long time."""
    width = len(layout.inputs)
    if not 0 < width <= MOST_STEADY_INPUTS or not len(layout.outputs):
        return None
    vectors = (np.arange(2**width)[:, None] >> np.arange(width)[::-1] & 1).astype(np.int8)
    stimulus = qcacmm.VectorTable(layout.input_names, vectors.repeat(STEADY_CYCLES, axis=0))
    bits = qcacmm.simulate(layout, stimulus, waveforms=False).bits[width:, STEADY_CYCLES - 2 :: STEADY_CYCLES].T
    return qcacmm.TruthTable(layout.input_names, layout.output_names, vectors, bits) if (bits >= 0).any() else None


def peer_failures(peer, layout, table, folder):
    """Return in how many of its runs QCADesigner fails. Each has vectors of its own."""
    qcacmm.write_layout(layout, folder / "a.qca")
    converged = qcacmm.Simulator(layout).record
    failures = 0
    for seed in FRESH_SEEDS:
        examination = choose_examiner(qcacmm.Circuit(layout, expect=table, seed=seed)).examine(converged)
        testbench = examination.reports[0].testbench
        qcacmm.write_vectors(testbench.table, layout, folder / "a.vt")
        samples = examination.method.samples_per_cycle * len(testbench.table.bits)
        flags = f"simulate a.qca --vectors a.vt --samples {samples} --seed {seed} -o a.sim"
        subprocess.run([*peer, *flags.split()], cwd=folder, stderr=subprocess.DEVNULL, check=True)
        traces = qcacmm.read_traces(folder / "a.sim")
        failures += not compare(testbench, with_zones(traces, layout)).passed
    return failures


def cases(paths, damaged, seed):
    circuits = []
    for path in paths:
        beside = path.with_suffix(".csv")
        try:
            layout = qcacmm.read_layout(path)
            table = qcacmm.read_truth_table(beside, layout) if beside.is_file() else steady_table(layout)
        except qcacmm.QcacmmError as error:
            print(f"not read: {error}")
            continue
        if table:
            circuits.append((path.name, layout, table))
    if not damaged:
        yield from circuits
    memories = [(str(spec), qcacmm.generate(**spec), None) for spec in MEMORIES]
    random = np.random.default_rng(seed)
    for number in range(damaged):
        group = circuits if circuits and number % 2 else memories
        name, layout, table = group[random.integers(len(group))]
        layout, fault = damage(layout, random)
        yield f"{name}: {fault}", layout, table


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("layouts", nargs="*", type=Path)
    parser.add_argument("--peer", required=True, type=shlex.split)
    parser.add_argument("--damaged", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, layout, table in cases(arguments.layouts, arguments.damaged, arguments.seed):
            try:
                report = qcacmm.verify(layout, table)
                failures = (
                    None if report.status == "fail" else peer_failures(arguments.peer, layout, table, Path(folder))
                )
            except qcacmm.QcacmmError as error:
                print(f"not judged: {name}: {error}", flush=True)
                continue
            counts[report.status, report.runs[0].passed, failures] += 1
            runs = "".join("." if each.passed else "x" for each in report.runs)
            print(f"{report.status} {runs}, QCADesigner's failures {failures}: {name}", flush=True)
    rows = [[*key, count] for key, count in sorted(counts.items(), key=str)]
    print(tabulate(rows, ["verdict", "converged model passes", "QCADesigner's failures", "layouts"]))


if __name__ == "__main__":
    main()
