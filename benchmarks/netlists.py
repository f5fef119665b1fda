"""Runs the Verilog that `explain` writes in Icarus, and compares it with the cells on fresh vectors.

    python benchmarks/netlists.py [--peer COMMAND] [--damaged 600] LAYOUT ...

COMMAND runs QCADesigner's engine, as in speed.py; without it, the converged model stands in. With --damaged, that many
copies of the layouts and of some small memories each get one cell deleted, rezoned, turned or moved.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from verdicts import Case, damaged_cases

import qcacmm
from qcacmm.verification.saved import with_zones

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from icarus import run_in_icarus

POWER_UPS = 3
CYCLES = 40
SAMPLES_PER_CYCLE = 1600
FRESH_SEED = 101


def simulate(peer: list[str] | None, layout: qcacmm.Layout, vectors: qcacmm.VectorTable, folder: Path) -> qcacmm.Traces:
    if not peer:
        return qcacmm.simulate(layout, vectors, waveforms=False)
    qcacmm.write_layout(layout, folder / "a.qca")
    qcacmm.write_vectors(vectors, layout, folder / "a.vt")
    flags = f"simulate a.qca --vectors a.vt --samples {SAMPLES_PER_CYCLE * CYCLES} --seed {FRESH_SEED} -o a.sim"
    subprocess.run([*peer, *flags.split()], cwd=folder, stderr=subprocess.DEVNULL, check=True)
    return with_zones(qcacmm.read_traces(folder / "a.sim"), layout)


def judge(peer: list[str] | None, layout: qcacmm.Layout, random: np.random.Generator, folder: Path) -> str:
    explanation = qcacmm.explain(layout)
    if explanation.doubts:
        return "not explained: " + next(iter(explanation.doubts.values())).kind
    if explanation.early_outputs:
        return "explained, but an output answers the next vector"
    explanation.write_verilog(folder / "a.v")
    # What an output shows before its slowest input has reached it is noise. The last cycle is not read to its end.
    delays = [cycles for each in explanation.equations.values() for pin in each.delays.values() for cycles in pin]
    compared = slice(max([*delays, *qcacmm.Circuit(layout).valid_from.values(), 0]) + 1, -1)
    outcome = "explained"
    for _ in range(POWER_UPS):
        # Sparse vectors keep a memory from filling up at once.
        bits = (random.random((CYCLES, len(layout.inputs))) < random.choice([0.15, 0.5], (CYCLES, 1))).astype(int)
        traces = simulate(peer, layout, qcacmm.VectorTable(layout.input_names, bits), folder)
        cells = traces.bits[len(layout.inputs) :, compared]
        module = run_in_icarus(folder / "a.v", layout, bits)[:, compared]
        if ((module != cells) & (module >= 0)).any():
            return "WRONG"
        if (module < 0).any():
            outcome = "explained, with an x left from power-up"
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("layouts", nargs="+", type=Path)
    parser.add_argument("--peer", type=shlex.split)
    parser.add_argument("--damaged", type=int, default=0)
    parser.add_argument("--seed", type=int, default=FRESH_SEED)
    arguments = parser.parse_args()
    cases = [Case(str(path), qcacmm.read_layout(path)) for path in arguments.layouts]
    if arguments.damaged:
        damageable = [case for case in cases if len(case.layout.cells) > len(case.layout.pins)]
        cases = damaged_cases(damageable, arguments.damaged, arguments.seed)
    random = np.random.default_rng(arguments.seed)
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            outcome = judge(arguments.peer, case.layout, random, Path(folder))
            counts[outcome] += 1
            if outcome != "explained":
                print(f"{outcome}: {case.name}", flush=True)
    for outcome, count in counts.most_common():
        print(f"{count:5}  {outcome}")


if __name__ == "__main__":
    main()
