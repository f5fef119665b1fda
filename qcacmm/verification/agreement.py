"""Repeats an examination in QCADesigner's runs, and reports where and how they disagree with it."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from threading import Event

from qcacmm.engines.engine import Progress
from qcacmm.model.checks import Margin, Report, Run, Testbench
from qcacmm.model.options import CosineOptions
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.comparison import combine, compare
from qcacmm.verification.examination import Examination
from qcacmm.verification.parting import find_parting
from qcacmm.workers import open_workers

_FINER_PACES = 4, 16
_MOST_UPDATES_TO_CURE = 4e9
"""Cells times samples, over all runs: about a minute. Only the first of the finer paces is tried beyond this."""


class _AbandonedError(Exception):
    """Stops a run whose verdict is no longer wanted."""


def cross_examine(
    simulator: Simulator, examination: Examination, others: Sequence[CosineOptions], progress: Progress | None
) -> Report:
    """Return the verdict of all runs. `simulator` made the examination, and the `others` must meet the same timing."""
    settings = [simulator.options, *others]
    testbenches = _choose_testbenches(examination, paced=not simulator.options.samples)
    reports = [examination.report, *_run_all(simulator, testbenches, others, progress)]
    runs = tuple(Run(report.traces.pace, report.passed) for report in reports)
    failing = [place for place, run in enumerate(runs) if not run.passed]
    passing = [place for place, run in enumerate(runs) if run.passed]
    if not failing:
        return replace(reports[0], runs=runs, weakest=min(report.weakest for report in reports))
    if not passing:
        return replace(reports[0], runs=runs)
    shown = reports[failing[0]]
    parting = find_parting(shown, simulator.fork(settings[failing[0]]), simulator.fork(settings[passing[0]]))
    usual = max(run.options.samples_per_cycle or 0 for run in runs)
    failing_first = [settings[place] for place in [*failing, *passing]]
    pace, cured = _try_finer_paces(simulator, testbenches, failing_first, usual, progress)
    layout = simulator.circuit.layout
    margin = Margin(layout.site(parting.cell), int(layout.cells["zone"][parting.cell]), parting.cycle, pace, cured)
    return replace(examination.stamp(shown), runs=runs, margin=margin)


def _choose_testbenches(examination: Examination, paced: bool) -> list[Testbench]:
    """Return the power-ups to repeat. One that has failed goes first, since the other runs are likely to fail it too.

    Runs that are `paced` by the cycle show that just as well in its first cycles, which saves most of their time.
    """
    repeated = [report.testbench for report in examination.reports[: examination.repeated]]
    failed = next((report for report in examination.reports if not report.passed), None)
    if not failed:
        return repeated
    # The last zones of a cycle are read in the next one.
    cycles = failed.mismatches[0].cycle + 2
    start = [failed.testbench.until(cycles)] if paced and 2 * cycles < failed.traces.cycles else []
    return list(dict.fromkeys([*start, failed.testbench, *repeated]))


def _run_all(
    simulator: Simulator, testbenches: Sequence[Testbench], runs: Sequence[CosineOptions], progress: Progress | None
) -> Generator[Report, None, None]:
    """Yield the verdict of each run, using every core. A run stops at the first power-up that it fails."""
    abandoned = Event()
    cycles = sum(len(testbench.table.bits) for testbench in testbenches)
    done = [0.0] * len(runs)

    def sit(place: int) -> Report:
        own = simulator.fork(runs[place], threads=1)
        reports: list[Report] = []
        for testbench in testbenches:
            before = sum(report.traces.cycles for report in reports)

            def note(share: float, before: int = before, length: int = len(testbench.table.bits)) -> None:
                if abandoned.is_set():
                    raise _AbandonedError
                done[place] = (before + share * length) / cycles
                if progress:
                    progress(sum(done) / len(runs))

            traces = own.record(testbench.table, progress=note)
            reports.append(compare(testbench, traces))
            if not reports[-1].passed:
                break
        done[place] = 1.0
        return combine(reports)

    with open_workers() as workers:
        try:
            yield from workers.map(sit, range(len(runs)))
        finally:
            abandoned.set()


def _try_finer_paces(
    simulator: Simulator,
    testbenches: Sequence[Testbench],
    runs: Sequence[CosineOptions],
    usual: int,
    progress: Progress | None,
) -> tuple[int, bool]:
    """Return the last number of samples a cycle that was tried, and whether every run passed at it."""
    updates_a_sample = (
        len(simulator.circuit.layout.cells) * len(runs) * sum(len(testbench.table.bits) for testbench in testbenches)
    )
    for factor in _FINER_PACES:
        pace = usual * factor
        finer = [options.changed({"samples_per_cycle": pace}) for options in runs]
        with closing(_run_all(simulator, testbenches, finer, progress)) as reports:
            if all(report.passed for report in reports):
                return pace, True
        if updates_a_sample * usual * _FINER_PACES[-1] > _MOST_UPDATES_TO_CURE:
            break
    return pace, False
