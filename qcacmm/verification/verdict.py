"""Verifies a layout by simulating it, in the converged model and in QCADesigner's runs."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, either
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import Proof, Report, TruthTable
from qcacmm.model.layout import Array
from qcacmm.model.options import BistableOptions, CosineOptions
from qcacmm.model.signals import Traces, VectorTable, logic_only
from qcacmm.netlist.recovery import Recovery
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.agreement import cross_examine
from qcacmm.verification.examination import Examination, Examiner, Simulate
from qcacmm.verification.hints import add_hints
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.proving import prove
from qcacmm.verification.specified import SpecificationExaminer, choose_table_examiner
from qcacmm.verification.suspects import open_good, point_at_faults

_MOST_SEEDS = 5
_MOST_UPDATES = 5e8
"""Cells times samples, over the seeds beyond the first runs: about 20 s on one core."""

_MOST_EXAMPLES = 16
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
        examiner.recover = partial(Recovery, simulator, progress)
    simulate = _remembering(partial(simulator.record, progress=progress))
    examination, proof = examine_and_prove(examiner, simulate)
    remarks = []
    if confirm:
        others = _confirming_runs(examiner, examination, seeds)
        if not seeds and (remark := _spare_replays(examiner, examination, proof, others)):
            others = []
            remarks.append(remark)
    else:
        # Seeds that are asked for beside a named engine each get the verdict that they would get alone.
        examination = replace(examination, repeated=len(examination.reports))
    report = cross_examine(simulator, examination, [each for each in others if each != first], progress)
    report = replace(report, layout=circuit.layout, check=circuit.check, proof=proof)
    report = report.with_remarks(*remarks, *examiner.explain(report, simulate))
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


def _remembering(simulate: Simulate) -> Simulate:
    """An examination that gains an example runs only that."""
    known: dict[bytes, Traces] = {}

    def recall(vectors: VectorTable) -> Traces:
        key = repr((vectors.names, vectors.bits.shape)).encode() + np.packbits(vectors.bits == 1).tobytes()
        if key not in known:
            known[key] = simulate(vectors)
        return known[key]

    return recall


def examine_and_prove(examiner: Examiner, simulate: Simulate) -> tuple[Examination, Proof]:
    """Examine a circuit, and prove what that leaves open. A counterexample counts once the cells fail it."""
    examination = examiner.examine(simulate)
    claim = examiner.claim(examination)
    if examination.failures or not claim:
        return examination, Proof(proved=False)
    if not examiner.recovery:
        return examination, Proof(proved=False, reason="tables come from the converged bistable model only")
    attempt = prove(examiner.recovery, claim)
    if not attempt.examples:
        return examination, attempt.proof
    examiner.examples += attempt.examples
    wider = examiner.examine(simulate)
    # The example can show that an output answers at another latency than the sample had suggested.
    if wider.latencies != examination.latencies and len(examiner.examples) < _MOST_EXAMPLES:
        return examine_and_prove(examiner, simulate)
    return wider, attempt.proof


def _spare_replays(examiner: Examiner, examination: Examination, proof: Proof, runs: list[CosineOptions]) -> str:
    """Return why QCADesigner need not run the stimulus of a specification, where that would take very long."""
    first_runs = runs[:2]
    if not isinstance(examiner, SpecificationExaminer) or _updates(examiner, examination, runs[0]) <= _MOST_UPDATES:
        return ""
    if examination.failures:
        return "QCADesigner's runs of so large a layout are left out once it fails; --seeds 1 asks for them"
    if proof.proved and examiner.recovery and not any(examiner.recovery.replay(first_runs, _MOST_UPDATES / 2)):
        return (
            "QCADesigner's first runs on Linux and Windows agree with every table on random vectors; "
            "--seeds 1 has them run this stimulus too"
        )
    return ""


def _updates(examiner: Examiner, examination: Examination, options: CosineOptions) -> int:
    """Return the cells times the samples of one of QCADesigner's runs."""
    repeated = examination.reports[: examination.repeated]
    return len(examiner.layout.cells) * sum(options.for_run(report.traces.cycles).samples or 0 for report in repeated)


def _confirming_runs(examiner: Examiner, examination: Examination, seeds: int) -> list[CosineOptions]:
    """Return the runs that users see first on Linux and on Windows, and further seeds as far as they are cheap."""
    circuit = examiner.circuit
    options = circuit.options
    if not options.samples and not options.samples_per_cycle:
        options = replace(options, samples_per_cycle=examination.method.samples_per_cycle)
    if not seeds:
        seeds = min(1 + int(_MOST_UPDATES / _updates(examiner, examination, options)), _MOST_SEEDS)
    replays = options.replays(circuit.check.seed, seeds)
    return list(dict.fromkeys([*replays[0].first_runs, *replays]))


def _record_waveforms(simulator: Simulator, report: Report) -> Traces:
    """Repeat the run that a report shows, and keep enough samples to draw the cycles of its `focus`."""
    focus = report.focus

    def keep(cycles: int, samples: int) -> Array:
        moments = np.linspace(focus.start, focus.stop, len(focus) * _POINTS_A_CYCLE, endpoint=False)
        return np.union1d((moments * samples / cycles).astype(int), logic_only(cycles, samples))

    return simulator.fork(report.traces.options).record(report.testbench.table, keep=keep)
