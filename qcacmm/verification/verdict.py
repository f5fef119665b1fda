"""Verifies a layout by simulating it, in the converged model and in QCADesigner's runs."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, either
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import Report, TruthTable
from qcacmm.model.layout import Array
from qcacmm.model.options import BistableOptions, CosineOptions
from qcacmm.model.signals import Traces, logic_only
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.agreement import cross_examine
from qcacmm.verification.examination import Examination, Examiner
from qcacmm.verification.hints import add_hints
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.tables import TableExaminer

_MOST_SEEDS = 5
_MOST_UPDATES = 5e8
"""Cells times samples, over the seeds beyond the first runs: about 20 s on one core."""

_POINTS_A_CYCLE = 64


def verify(
    layout: Source,
    table: TruthTable | PathLike | None = None,
    options: CosineOptions | PathLike | None = None,
    *,
    seeds: int = 0,
    confirm: bool | None = None,
    waveforms: bool = False,
    progress: Progress | None = None,
    **keywords: Any,
) -> Report:
    """Simulate `layout` and compare it with a table, or, for a generated memory, with the Boolean model.

    With `confirm`, it must pass in QCADesigner too. That is the default unless an engine is named. `seeds` asks for
    that many of QCADesigner's runs. With `waveforms`, the report has the cycles around its first mismatch in full. The
    other keywords, such as `latency`, `hold`, `seed` and the engine settings, are those of `Circuit.changed`.
    """
    circuit = open_checked(layout, table, options, keywords)
    simulator = Simulator(circuit)
    first = circuit.options
    if confirm is None:
        confirm = not circuit.names_engine
    if confirm and first.engine != BistableOptions.engine:
        raise QcacmmError(f"QCADesigner's runs confirm the bistable engine, not the {first.engine} engine")
    first_seed = circuit.check.seed if first.seed_used is None else first.seed_used
    others: list[CosineOptions] = [*first.replays(first_seed, seeds)] if seeds else []
    examiner = choose_examiner(circuit)
    simulate = partial(simulator.record, progress=progress)
    examination = examiner.examine(simulate)
    if confirm:
        others = _confirming_runs(circuit, examination, seeds)
    else:
        # Seeds that are asked for beside a named engine each get the verdict that they would get alone.
        examination = replace(examination, repeated=len(examination.reports))
    report = cross_examine(simulator, examination, [each for each in others if each != first], progress)
    report = replace(report, layout=circuit.layout, check=circuit.check)
    report = report.with_remarks(*examiner.explain(report, simulate))
    if waveforms:
        report = replace(report, waveforms=_record_waveforms(simulator, report))
    return report if report.passed else add_hints(report, circuit)


def open_checked(layout: Source, table: Any, options: Any, keywords: dict[str, Any]) -> Circuit:
    """Open the circuit of a verb that takes `table`, which the commands call `expect`."""
    given = keywords | {"expect": either(table=table, expect=keywords.get("expect"))}
    return Circuit.open(layout, options=options, **given)


def choose_examiner(circuit: Circuit) -> Examiner:
    table = circuit.check.table
    return TableExaminer(circuit, table) if table else MemoryExaminer(circuit)


def _confirming_runs(circuit: Circuit, examination: Examination, seeds: int) -> list[CosineOptions]:
    """Return the runs that users see first on Linux and on Windows, and further seeds as far as they are cheap."""
    options = circuit.options
    if not options.samples and not options.samples_per_cycle:
        options = replace(options, samples_per_cycle=examination.method.samples_per_cycle)
    if not seeds:
        repeated = examination.reports[: examination.repeated]
        samples = sum(options.for_run(report.traces.cycles).samples or 0 for report in repeated)
        seeds = min(1 + int(_MOST_UPDATES / (len(circuit.layout.cells) * samples)), _MOST_SEEDS)
    replays = options.replays(circuit.check.seed, seeds)
    return list(dict.fromkeys([*replays[0].first_runs, *replays]))


def _record_waveforms(simulator: Simulator, report: Report) -> Traces:
    """Repeat the run that a report shows, and keep enough samples to draw the cycles of its `focus`."""
    focus = report.focus

    def keep(cycles: int, samples: int) -> Array:
        moments = np.linspace(focus.start, focus.stop, len(focus) * _POINTS_A_CYCLE, endpoint=False)
        return np.union1d((moments * samples / cycles).astype(int), logic_only(cycles, samples))

    return simulator.fork(report.traces.options).record(report.testbench.table, keep=keep)
