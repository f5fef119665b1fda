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
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

import qcacmm
from qcacmm import Function, Layout, Site, TruthTable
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
FAULTS = "delete", "rezone", "turn", "move"
FRESH_SEEDS = 101, 102, 103
STEADY_CYCLES = 24
MOST_STEADY_INPUTS = 7
ZONES = 4
SHIFTS_NM = 1, 7


class Case(NamedTuple):
    """A layout to judge. A memory needs no table."""

    name: str
    layout: Layout
    table: TruthTable | None = None


class Fault(NamedTuple):
    kind: str
    site: Site

    def __str__(self) -> str:
        return f"{self.kind} {self.site}"


def damage(layout: Layout, random: np.random.Generator, kinds: Sequence[str] = FAULTS) -> tuple[Layout, Fault]:
    """Return the layout with one fault in a cell that is no pin, and the fault."""
    kind = str(random.choice(kinds))
    candidates = np.isin(layout.cells["function"], (Function.NORMAL, Function.FIXED))
    index = random.choice(np.flatnonzero(candidates))
    fault = Fault(kind, layout.site(index))
    if kind == "delete":
        return layout.remove_cell(index), fault

    cells = layout.cells.copy()
    cell = cells[index]
    # Points are complex numbers here, so that a turn is a product.
    centre_nm = complex(cell["x_nm"], cell["y_nm"])
    dots_nm = cell["dots_nm"] @ [1, 1j]
    if kind == "rezone":
        cell["zone"] = (cell["zone"] + random.integers(1, ZONES)) % ZONES
    elif kind == "turn":
        degrees = random.choice([45, random.uniform(-45, 45)])
        dots_nm = centre_nm + (dots_nm - centre_nm) * np.exp(1j * np.radians(degrees))
    else:
        distance_nm = random.uniform(*SHIFTS_NM)
        direction = np.exp(2j * np.pi * random.random())
        shift_nm = np.round(distance_nm * direction, 2)
        centre_nm += shift_nm
        dots_nm += shift_nm
    cell["x_nm"] = centre_nm.real
    cell["y_nm"] = centre_nm.imag
    cell["dots_nm"] = np.stack([dots_nm.real, dots_nm.imag], axis=-1).round(5)
    return layout.with_cells(cells), fault


def steady_table(layout: Layout) -> TruthTable | None:
    """Return what the converged model answers when each vector is kept for a long time."""
    input_count = len(layout.inputs)
    if not 0 < input_count <= MOST_STEADY_INPUTS or not layout.output_names:
        return None
    vectors = np.array(list(product((0, 1), repeat=input_count)), np.int8)
    stimulus = qcacmm.VectorTable(layout.input_names, vectors.repeat(STEADY_CYCLES, axis=0))
    output_bits = qcacmm.simulate(layout, stimulus, waveforms=False).bits[input_count:]
    # Not the last cycle of each vector, whose latest hold ends under the next vector.
    answers = output_bits[:, STEADY_CYCLES - 2 :: STEADY_CYCLES].T
    if (answers < 0).all():
        return None
    return TruthTable(layout.input_names, layout.output_names, vectors, answers)


def peer_failures(peer: list[str], case: Case, folder: Path) -> int:
    """Return in how many of its runs QCADesigner fails. Each has vectors of its own."""
    layout = case.layout
    qcacmm.write_layout(layout, folder / "a.qca")
    converged = qcacmm.Simulator(layout).record
    failures = 0
    for seed in FRESH_SEEDS:
        examiner = choose_examiner(qcacmm.Circuit(layout, expect=case.table, seed=seed))
        examination = examiner.examine(converged)
        testbench = examination.reports[0].testbench
        qcacmm.write_vectors(testbench.table, layout, folder / "a.vt")
        samples = examination.method.samples_per_cycle * len(testbench.table.bits)
        flags = f"simulate a.qca --vectors a.vt --samples {samples} --seed {seed} -o a.sim"
        subprocess.run([*peer, *flags.split()], cwd=folder, stderr=subprocess.DEVNULL, check=True)
        traces = with_zones(qcacmm.read_traces(folder / "a.sim"), layout)
        if not compare(testbench, traces).passed:
            failures += 1
    return failures


def read_cases(paths: list[Path]) -> list[Case]:
    cases = []
    for path in paths:
        beside = path.with_suffix(".csv")
        try:
            layout = qcacmm.read_layout(path)
            table = qcacmm.read_truth_table(beside, layout) if beside.is_file() else steady_table(layout)
        except qcacmm.QcacmmError as error:
            print(f"not read: {error}")
            continue
        if table:
            cases.append(Case(path.name, layout, table))
    return cases


def damaged_cases(circuits: list[Case], count: int, seed: int) -> Iterator[Case]:
    """Damage memories and circuits in turn."""
    memories = [Case(str(arguments), qcacmm.generate(style="classic", **arguments)) for arguments in MEMORIES]
    random = np.random.default_rng(seed)
    for number in range(count):
        group = circuits if circuits and number % 2 == 1 else memories
        sound = group[random.integers(len(group))]
        layout, fault = damage(sound.layout, random)
        yield Case(f"{sound.name}: {fault}", layout, sound.table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("layouts", nargs="*", type=Path)
    parser.add_argument("--peer", required=True, type=shlex.split)
    parser.add_argument("--damaged", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    cases = read_cases(arguments.layouts)
    if arguments.damaged:
        cases = damaged_cases(cases, arguments.damaged, arguments.seed)
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            failures = None
            try:
                report = qcacmm.verify(case.layout, case.table)
                if report.status != "fail":
                    failures = peer_failures(arguments.peer, case, Path(folder))
            except qcacmm.QcacmmError as error:
                print(f"not judged: {case.name}: {error}", flush=True)
                continue
            converged_run = report.runs[0]
            counts[report.status, converged_run.passed, failures] += 1
            marks = "".join("." if run.passed else "x" for run in report.runs)
            print(f"{report.status} {marks}, QCADesigner's failures {failures}: {case.name}", flush=True)
    rows = [[*key, count] for key, count in sorted(counts.items(), key=str)]
    print(tabulate(rows, ["verdict", "converged model passes", "QCADesigner's failures", "layouts"]))


if __name__ == "__main__":
    main()
