"""Verifies a layout by simulating it, in the converged model and in QCADesigner's runs."""

from dataclasses import asdict, replace
from functools import partial

from qcacmm.engines.running import Progress, logic_only, run, same_pace
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Latency, Report, Run, TruthTable
from qcacmm.model.layout import Layout
from qcacmm.model.options import BistableOptions, CosineOptions, ReplayOptions, WindowsReplayOptions
from qcacmm.simulation import default_options, seeded
from qcacmm.verification.agreement import cross_examine
from qcacmm.verification.examination import Check, Examination
from qcacmm.verification.hints import add_hints
from qcacmm.verification.memories import MemoryCheck
from qcacmm.verification.tables import TableCheck

_MOST_SEEDS = 5
_MOST_UPDATES = 2e9
"""Cells times samples, over the seeds beyond the first runs: about half a minute on one core."""


def verify(
    layout: Layout,
    table: TruthTable | None = None,
    options: CosineOptions | None = None,
    *,
    latency: Latency = None,
    hold: int | None = None,
    seed: int = 1,
    seeds: int = 0,
    confirm: bool | None = None,
    progress: Progress | None = None,
) -> Report:
    """Simulate `layout` and compare it with `table`, or, for a generated memory, with the Boolean model.

    With `confirm`, it must pass in QCADesigner too. That is the default unless `options` name an engine. `seeds` asks
    for that many of QCADesigner's runs, and `seed` chooses the random vectors. `latency` asserts what is otherwise
    found, and `hold` applies each row of a table for that many cycles.
    """
    if confirm is None:
        confirm = options is None
    options = options or default_options(layout, BistableOptions)
    if confirm and type(options) is not BistableOptions:
        raise QcacmmError(f"QCADesigner's runs confirm the bistable engine, not the {options.engine} engine")
    others: list[CosineOptions] = [*seeded(options, seeds, getattr(options, "seed", seed))] if seeds else []
    check = choose_check(layout, table, latency, hold, seed)
    simulate = partial(run, layout, options=options, keep=logic_only, progress=progress)
    examination = check.examine(simulate)
    if confirm:
        others = _confirming_runs(check, examination, options, seed, seeds)
    else:
        # Seeds that are asked for beside a named engine each get the verdict that they would get alone.
        examination = replace(examination, repeated=len(examination.reports))
    others = [each for each in others if each != options]
    if others:
        report = cross_examine(check, examination, options, others, progress)
    else:
        report = examination.report
        report = replace(report, runs=(Run(same_pace(report.traces), report.passed),))
    report = report.with_remarks(*check.explain(report, simulate))
    return report if report.passed else add_hints(report, check, options)


def choose_check(layout: Layout, table: TruthTable | None, latency: Latency, hold: int | None, seed: int) -> Check:
    if table:
        return TableCheck(layout, table, latency, hold, seed)
    return MemoryCheck(layout, latency, hold, seed)


def _confirming_runs(
    check: Check, examination: Examination, options: CosineOptions, seed: int, seeds: int
) -> list[CosineOptions]:
    """Return the runs that users see first on Linux and on Windows, and further seeds as far as they are cheap."""
    if not options.samples and not options.samples_per_cycle:
        options = replace(options, samples_per_cycle=examination.method.samples_per_cycle)
    if not seeds:
        cycles = sum(report.traces.cycles for report in examination.reports[: examination.repeated])
        samples = (
            options.samples * examination.repeated if options.samples else (options.samples_per_cycle or 0) * cycles
        )
        seeds = min(1 + int(_MOST_UPDATES / (len(check.layout.cells) * samples)), _MOST_SEEDS)
    firsts = ReplayOptions(**asdict(options)), WindowsReplayOptions(**asdict(options))
    return list(dict.fromkeys([*firsts, *seeded(options, seeds, seed)]))
