"""Measures how often `optimize --for repair` mends a faulty layout, and how long that takes.

    python benchmarks/repairs.py LAYOUT ... [--faults 2] [--at-once 1] [--kinds delete rezone]

Each layout of up to 300 cells that passes is judged as in suspects.py. Copies of it get one fault each, or `--at-once`
several, in random cells that are no pins. A copy that fails counts as repaired if a result passes within a minute.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from suspects import judge, read_cases
from tabulate import tabulate
from verdicts import FAULTS, Case, damage

import qcacmm

MOST_CELLS = 300
MOST_S = 60


class Outcome(NamedTuple):
    repaired: bool
    is_as_small: bool
    keeps_latency: bool
    seconds: float


def measure(case: Case, latencies: dict[str, int], faults: int) -> Outcome | None:
    """Return how the repair of a damaged layout went, unless it passes as it is or cannot be judged."""
    start = time.monotonic()
    try:
        result = qcacmm.optimize(case.layout, "repair", expect=case.table, time=MOST_S, workers=1)
    except qcacmm.QcacmmError as error:
        print(f"not judged: {case.name}: {error}", flush=True)
        return None
    seconds = time.monotonic() - start
    if result.passed_before:
        return None
    repaired = result.passed and seconds <= MOST_S
    print(f"{'repaired' if repaired else 'MISSED'}: {case.name}: {result.runs} runs, {seconds:.1f} s", flush=True)
    is_as_small = repaired and len(result.changes) <= faults
    return Outcome(repaired, is_as_small, repaired and result.report.latencies == latencies, seconds)


def summarise(name: str, outcomes: list[Outcome]) -> list[object]:
    *counts, seconds = np.transpose(outcomes)
    return [name, len(outcomes), *np.sum(counts, axis=1), f"{np.median(seconds):.1f}", f"{seconds.max():.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("layouts", nargs="+", type=Path)
    parser.add_argument("--faults", type=int, default=2, help="damaged copies of each layout")
    parser.add_argument("--at-once", type=int, default=1, help="faults in each copy")
    parser.add_argument("--kinds", nargs="+", choices=FAULTS, default=FAULTS)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    groups = defaultdict(list)
    for case in read_cases(arguments.layouts):
        is_small = len(case.layout.cells) <= MOST_CELLS
        sound = judge(qcacmm.Circuit(case.layout, expect=case.table), confirm=True) if is_small else None
        if not sound or not sound.passed:
            print(f"left out: {case.name} is too large, or does not pass as it is")
            continue
        for _ in range(arguments.faults):
            layout = case.layout
            faults = []
            for _ in range(arguments.at_once):
                layout, fault = damage(layout, random, arguments.kinds)
                faults.append(fault)
            name = f"{case.name} ({len(case.layout.cells)} cells): {' and '.join(map(str, faults))}"
            if outcome := measure(Case(name, layout, case.table), sound.latencies, len(faults)):
                for group in "all", *{fault.kind for fault in faults}:
                    groups[group].append(outcome)
    header = [
        "cases",
        "failing",
        "repaired",
        "in no more edits than faults",
        "at the old latency",
        "median s",
        "most s",
    ]
    print(tabulate([summarise(name, groups[name]) for name in sorted(groups)], header))


if __name__ == "__main__":
    main()
