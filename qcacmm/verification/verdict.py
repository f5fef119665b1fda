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
from qcacmm.netlist.recovery import Recovery
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.agreement import cross_examine
from qcacmm.verification.evidence import examine_and_prove, remembering
from qcacmm.verification.examination import Examiner
from qcacmm.verification.hints import add_hints
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.replays import confirming_runs, spare_replays
from qcacmm.verification.specified import choose_table_examiner
from qcacmm.verification.suspects import open_good, point_at_faults

_POINTS_A_CYCLE = 64


def verify(
    layout: Source,
    table: TruthTable | PathLike | None = None,
    options: CosineOptions | PathLike | None = None,
    *,
    seeds: int = 0,
    confirm: bool | None = None,
    waveforms: bool = False,
    against: Source | None = None,
    suspects: bool = True,
    progress: Progress | None = None,
    **keywords: Any,
) -> Report:
    """Simulate `layout` and compare it with a table, a formula or Verilog, or a memory with the Boolean model.

    With `confirm`, it must pass in QCADesigner too. That is the default unless an engine is named. `seeds` asks for
    that many of QCADesigner's runs. With `waveforms`, the report has the cycles around its first mismatch in full.
    `against` is a good layout to compare the cells with. `suspects=False` saves the search for a failure's place. The
    other keywords, such as `latency`, `hold`, `seed` and the engine settings, are those of `Circuit.changed`.
    """
    circuit = open_checked(layout, table, options, keywords)
    good = open_good(against)
    simulator = Simulator(circuit)
    first = circuit.options
    if confirm is None:
        confirm = not circuit.names_engine
    if confirm and first.engine != BistableOptions.engine:
        raise QcacmmError(f"QCADesigner's runs confirm the bistable engine, not the {first.engine} engine")
    first_seed = circuit.check.seed if first.seed_used is None else first.seed_used
    others: list[CosineOptions] = [*first.replays(first_seed, seeds)] if seeds else []
    examiner = choose_examiner(circuit)
    if first.engine == BistableOptions.engine:
        examiner.recover = partial(Recovery, simulator, progress, circuit.check.seed)
    simulate = remembering(partial(simulator.record, progress=progress))
    examination, proof = examine_and_prove(examiner, simulate)
    remarks = []
    if confirm:
        others = confirming_runs(examiner, examination, seeds)
        if not seeds and (remark := spare_replays(examiner, examination, proof, others)):
            others = []
            remarks.append(remark)
    else:
        # Seeds that are asked for beside a named engine each get the verdict that they would get alone.
        examination = replace(examination, repeated=len(examination.reports))
    report = cross_examine(simulator, examination, [each for each in others if each != first], progress)
    report = replace(report, layout=circuit.layout, check=circuit.check, proof=proof)
    report = examiner.explain(report.with_remarks(*remarks), simulate)
    if waveforms:
        report = replace(report, waveforms=_record_waveforms(simulator, report))
    if not report.passed:
        report = add_hints(report, circuit)
    return point_at_faults(report, circuit, good, search=suspects)


def open_checked(layout: Source, table: Any, options: Any, keywords: dict[str, Any]) -> Circuit:
    """Open the circuit of a verb that takes `table`, which the commands call `expect`."""
    given = keywords | {"expect": either(table=table, expect=keywords.get("expect"))}
    return Circuit.open(layout, options=options, **given)


def choose_examiner(circuit: Circuit) -> Examiner:
    table = circuit.check.table
    return choose_table_examiner(circuit, table) if table else MemoryExaminer(circuit)


def _record_waveforms(simulator: Simulator, report: Report) -> Traces:
    """Repeat the run that a report shows, and keep enough samples to draw the cycles of its `focus`."""
    focus = report.focus

    def keep(cycles: int, samples: int) -> Array:
        moments = np.linspace(focus.start, focus.stop, len(focus) * _POINTS_A_CYCLE, endpoint=False)
        return np.union1d((moments * samples / cycles).astype(int), logic_only(cycles, samples))

    return simulator.fork(report.traces.options).record(report.testbench.table, keep=keep)
