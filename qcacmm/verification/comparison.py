"""Compares traces with a testbench."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Mismatch, Report, Testbench
from qcacmm.model.signals import UNKNOWN, Traces


def compare(testbench: Testbench, traces: Traces, most_mismatches: int = 1000) -> Report:
    """Read each signal in its own hold phase. A weak or unconverged value fails."""
    rows = [traces.rows[name] for name in testbench.signals]
    held, settled = traces.held[rows], traces.settled[rows]
    checked = (testbench.expected != UNKNOWN) & ~np.isnan(held)
    if not checked.any():
        raise QcacmmError("there is nothing to check: the run ends before any expected value")
    wrong = checked & (traces.bits[rows] != testbench.expected)
    cycles = np.flatnonzero(wrong.any(axis=0))[:most_mismatches]
    mismatches = []
    for column, row in np.argwhere(wrong[:, cycles].T)[:most_mismatches].tolist():
        at = row, int(cycles[column])
        vector, expected = int(testbench.origins[at]), int(testbench.expected[at])
        inputs = testbench.describe_vector(vector)
        mismatches.append(
            Mismatch(testbench.signals[row], at[1], vector, inputs, expected, float(held[at]), bool(settled[at]))
        )
    return Report(
        checks=int(checked.sum()),
        failures=int(wrong.sum()),
        mismatches=tuple(mismatches),
        weakest=float(abs(held[checked]).min()),
        testbench=testbench,
        traces=traces,
    )


def combine(reports: Sequence[Report]) -> Report:
    """Return the verdict of several runs: the first that failed, or else the first, with the counts of all."""
    return replace(
        next((report for report in reports if not report.passed), reports[0]),
        checks=sum(report.checks for report in reports),
        failures=sum(report.failures for report in reports),
        weakest=min(report.weakest for report in reports),
    )
