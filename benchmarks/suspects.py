"""Measures how often a failing `verify` points at the fault.

    python benchmarks/suspects.py [--faults 10] [--kinds delete rezone] [--memories] [--confirm] [LAYOUT ...]

Each layout is judged against the table or the Verilog beside it, or else against what `explain` finds that it does.
Copies of it get one fault each, in a random cell that is no pin. Of those that fail, the script counts the ones with a
suspect within two sites of the fault. With --memories, small memories are damaged too, with their description and
without it. With --confirm, QCADesigner's runs are part of each verdict, so that some are MARGINAL.
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tabulate import tabulate
from verdicts import FAULTS, MEMORIES, Case, Fault, damage

import qcacmm
from qcacmm import Circuit, Report, TruthTable
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.suspects import point_at_faults

NEAR_SITES = 2.001
FEWEST_CELLS = 10
"""In a smaller layout nearly every cell is within two sites of the fault."""

SIZES = 25, 100, 1000, math.inf


class Outcome(NamedTuple):
    first_is_near: bool
    any_is_near: bool
    mends: bool
    verdict_s: float
    suspects_s: float


def read_cases(paths: list[Path]) -> Iterator[Case]:
    for path in paths:
        try:
            circuit = Circuit.open(path)
            if len(circuit.layout.cells) >= FEWEST_CELLS:
                yield Case(path.name, circuit.layout, circuit.check.table or qcacmm.explain(circuit).truth_table())
        except qcacmm.QcacmmError as error:
            print(f"left out: {error}")


def memory_cases() -> Iterator[Case]:
    """Yield each memory, and then its cells alone with a table of what the Boolean model expects in each cycle."""
    for arguments in MEMORIES:
        layout = qcacmm.generate(style="classic", **arguments)
        yield Case("memory", layout)
        bench = MemoryExaminer(Circuit(layout)).basic[0]
        inputs = bench.table.bits.astype(np.int8)
        table = TruthTable(bench.table.names, bench.signals, inputs, bench.expected.T, sequence=True, latency=0)
        yield Case("memory without its description", replace(layout, notes=()), table)


def group_of(case: Case) -> str:
    if case.name.startswith("memory"):
        return case.name
    most = next(size for size in SIZES if len(case.layout.cells) <= size)
    return f"up to {most:>5,} cells" if most < math.inf else "larger"


def judge(circuit: Circuit, confirm: bool) -> Report | None:
    try:
        return qcacmm.verify(circuit, confirm=confirm, suspects=False)
    except qcacmm.QcacmmError as error:
        print(f"not judged: {error}")
        return None


def measure(case: Case, fault: Fault, confirm: bool) -> tuple[str, Outcome] | None:
    """Return the verdict on a damaged layout and how its suspects did, unless it passes."""
    circuit = Circuit(case.layout, expect=case.table)
    start = time.process_time()
    report = judge(circuit, confirm)
    if not report or report.passed:
        return None
    judged = time.process_time()
    suspects = point_at_faults(report, circuit, None).suspects
    done = time.process_time()
    reach_nm = NEAR_SITES * case.layout.cell_pitch_nm
    is_near = [math.dist(each.site[:2], fault.site[:2]) <= reach_nm for each in suspects]
    if not any(is_near):
        print(f"missed: {case.name}: {report.status}: {fault}", flush=True)
    return report.status, Outcome(is_near[0], any(is_near), suspects[0].mends, judged - start, done - judged)


def summarise(name: str, outcomes: list[Outcome]) -> list[object]:
    first, any_near, mends, verdict_s, suspects_s = np.mean(outcomes, axis=0)
    longest_s = max(outcome.suspects_s for outcome in outcomes)
    shares = [f"{share:.1%}" for share in (any_near, first, mends)]
    return [name, len(outcomes), *shares, *(f"{seconds:.2f}" for seconds in (verdict_s, suspects_s, longest_s))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("layouts", nargs="*", type=Path)
    parser.add_argument("--faults", type=int, default=10)
    parser.add_argument("--kinds", nargs="+", choices=FAULTS, default=["delete", "rezone"])
    parser.add_argument("--memories", action="store_true")
    parser.add_argument("--confirm", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    groups = defaultdict(list)
    for case in [*read_cases(arguments.layouts), *(memory_cases() if arguments.memories else ())]:
        sound = judge(Circuit(case.layout, expect=case.table), arguments.confirm)
        if not sound or not sound.passed:
            print(f"left out: {case.name} does not pass as it is")
            continue
        for _ in range(arguments.faults):
            layout, fault = damage(case.layout, random, arguments.kinds)
            if result := measure(case._replace(layout=layout), fault, arguments.confirm):
                status, outcome = result
                for name in "all", status.upper(), fault.kind, group_of(case):
                    groups[name].append(outcome)
    header = ["cases", "failing", "a suspect is near", "the first is", "it mends", "verdict s", "suspects s", "longest"]
    print(tabulate([summarise(name, groups[name]) for name in sorted(groups)], header, disable_numparse=True))


if __name__ == "__main__":
    main()
