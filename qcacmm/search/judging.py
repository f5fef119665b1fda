"""Gives drafts the verdict of `verify`, and keeps the last that has passed."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.netlist.recovery import Recovery
from qcacmm.search.effort import Effort
from qcacmm.search.subjects import Subject
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.comparison import compare
from qcacmm.verification.replays import confirming_runs
from qcacmm.verification.verdict import choose_examiner, verify

_RUNS_A_VERDICT = 50
"""What a verdict counts for in the budget, so that a search which meets only failing ones still ends."""


class Ruling(NamedTuple):
    """The `report` on a draft in one of the subject's circuits: the first that fails, or else the first."""

    draft: Layout
    circuit: int
    report: Report


class Judge:
    """`best` is what a search would give if it ended now."""

    def __init__(self, subject: Subject, effort: Effort) -> None:
        self.subject = subject
        self.effort = effort
        self.best: Ruling | None = None

    def circuit(self, draft: Layout, number: int = 0) -> Circuit:
        """Return what is built from a draft, with the settings and the check of the original."""
        original = self.subject.circuits[number]
        return Circuit(self.subject.build(draft, number), options=original.options, check=original.check)

    def rule(self, draft: Layout) -> Ruling:
        rulings = []
        for number in range(len(self.subject.circuits)):
            rulings.append(Ruling(draft, number, _verify_quickly(self.circuit(draft, number))))
            if not rulings[-1].report.passed:
                return rulings[-1]
        return rulings[0]

    def try_draft(self, draft: Layout) -> Ruling | None:
        """Return None if `verify` would refuse to judge the draft, as when a latency may fit by luck."""
        self.effort.spend(_RUNS_A_VERDICT)
        try:
            return self.rule(draft)
        except QcacmmError:
            return None

    def offer(self, draft: Layout) -> bool:
        """Make a draft the best if it passes, with the timing of the best so far."""
        ruling = self.try_draft(draft)
        if not ruling or not ruling.report.passed:
            return False
        if self.best and _timing(ruling.report) != _timing(self.best.report):
            return False
        if not self.subject.wakes_right(ruling.draft, self.effort):
            return False
        self.best = ruling
        return True


def _timing(report: Report) -> tuple[dict[str, int], dict[str, int]]:
    return report.latencies, report.method.input_delays if report.method else {}


def _verify_quickly(circuit: Circuit) -> Report:
    """Return the default verdict, or an earlier failure. A verdict spends long on saying why its runs disagree."""
    simulator = Simulator(circuit)
    examiner = choose_examiner(circuit)
    examiner.recover = partial(Recovery, simulator, None)
    examination = examiner.examine(simulator.record)
    if examination.failures:
        return replace(examination.report, check=circuit.check)
    testbench = examination.reports[0].testbench
    for run in confirming_runs(examiner, examination, seeds=1):
        report = compare(testbench, simulator.fork(run).record(testbench.table))
        if not report.passed:
            return replace(examination.stamp(report), check=circuit.check)
    return verify(circuit, confirm=True, suspects=False)
