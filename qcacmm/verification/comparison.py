"""Compares traces with a testbench."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Mismatch, Report, Testbench
from qcacmm.model.layout import Array
from qcacmm.model.signals import UNKNOWN, Traces


def compare(testbench: Testbench, traces: Traces, most_mismatches: int = 1000) -> Report:
    """Read each signal in its own hold phase. A weak or unconverged value fails."""
    rows = [traces.rows[name] for name in testbench.signals]
    held = traces.held[rows]
    settled = traces.settled[rows]
    checked = _checked(testbench, held)
    if not checked.any():
        raise QcacmmError("there is nothing to check: the run ends before any expected value")
    wrong = checked & (traces.bits[rows] != testbench.expected)
    cycles = np.flatnonzero(wrong.any(axis=0))[:most_mismatches]
    mismatches = []
    for column, row in np.argwhere(wrong[:, cycles].T)[:most_mismatches].tolist():
        cycle = int(cycles[column])
        vector = int(testbench.origins[row, cycle])
        mismatch = Mismatch(
            signal=testbench.signals[row],
            cycle=cycle,
            vector=vector,
            inputs=testbench.describe_vector(vector),
            expected=int(testbench.expected[row, cycle]),
            polarization=float(held[row, cycle]),
            converged=bool(settled[row, cycle]),
        )
        mismatches.append(mismatch)
    return Report(
        checks=int(checked.sum()),
        failures=int(wrong.sum()),
        mismatches=tuple(mismatches),
        weakest=float(abs(held[checked]).min()),
        testbench=testbench,
        traces=traces,
        signals=_marked(testbench.signals, checked),
        failed_signals=_marked(testbench.signals, wrong),
    )


def _checked(testbench: Testbench, held: Array) -> Array:
    """Mark the bits that are both expected and within the run. `held` has the rows of the testbench's signals."""
    return (testbench.expected != UNKNOWN) & ~np.isnan(held)


def _marked(signals: Sequence[str], marks: Array) -> tuple[str, ...]:
    return tuple(signals[row] for row in np.flatnonzero(marks.any(axis=1)).tolist())


def combine(reports: Sequence[Report]) -> Report:
    """Return the verdict of several power-ups: the first that failed, or else the first, with the counts of all."""
    return replace(
        next((report for report in reports if not report.passed), reports[0]),
        checks=sum(report.checks for report in reports),
        failures=sum(report.failures for report in reports),
        weakest=min(report.weakest for report in reports),
        signals=tuple(dict.fromkeys(name for report in reports for name in report.signals)),
        failed_signals=tuple(dict.fromkeys(name for report in reports for name in report.failed_signals)),
    )


def count_vectors(reports: Sequence[Report]) -> int:
    """Return how many different input vectors had an answer checked."""
    seen = set[bytes]()
    for report in reports:
        rows = [report.traces.rows[name] for name in report.testbench.signals]
        origins = report.testbench.origins[_checked(report.testbench, report.traces.held[rows])]
        answered = np.flatnonzero(np.bincount(origins[origins >= 0]))
        seen.update(map(bytes, np.packbits(report.testbench.vectors.bits[answered] == 1, axis=1)))
    return len(seen)
