"""The energy that a layout loses, together with whether it worked while doing so."""

from dataclasses import dataclass, replace
from typing import Any

from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import Design
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import Report, TruthTable
from qcacmm.model.display import Displayed
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import Layout
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import VectorTable
from qcacmm.simulation.circuit import Source
from qcacmm.verification.saved import verify_traces
from qcacmm.verification.tables import TableExaminer
from qcacmm.verification.verdict import open_checked, verify


@dataclass(frozen=True, eq=False, repr=False)
class EnergyResult(Displayed):
    """`report` is `verify`'s if that fails, and else judges the same run's logic; without one, `unjudged` says why.

    The energies of an operation and of a neuron are for a memory only.
    """

    layout: Layout
    options: EnergyOptions
    dissipation: Dissipation
    report: Report | None
    unjudged: str = ""
    per_training_ev: float | None = None
    per_recall_ev: float | None = None
    per_neuron_ev: float | None = None

    def __repr__(self) -> str:
        logic = self.report.status.upper() if self.report else "not checked"
        return f"<EnergyResult: {self.dissipation.average_ev:.3e} eV a cycle; logic: {logic}>"


def energy(
    layout: Source,
    vectors: VectorTable | PathLike | None = None,
    options: EnergyOptions | PathLike | None = None,
    *,
    table: TruthTable | PathLike | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> EnergyResult:
    """Run QCADesigner-E's energy model, and check the logic both as `verify` does and in that run.

    Without `vectors`, a memory gets its demonstration, a circuit whose table is a sequence or is held gets its rows,
    and any other the exhaustive run that published figures use. The keywords are those of `Circuit.changed`.
    """
    circuit = open_checked(layout, table, options, keywords)
    settings = circuit.energy_options
    stimulus = circuit.stimulus(vectors)
    check = circuit.check
    if not circuit.design and not check.table and (check.hold or check.latency is not None):
        raise QcacmmError("there is no table for the hold or the latency to apply to; give one with --expect")
    verdict = None
    unjudged = "the expected logic is not known"
    if circuit.design or check.table:
        try:
            verdict = verify(circuit.for_logic(), suspects=False, progress=progress)
        except QcacmmError as error:
            unjudged = str(error)
    if vectors is None and check.table and (check.table.sequence or check.cycles_a_row > 1):
        delayed = verdict.method.input_delays if verdict and verdict.method else {}
        stimulus = TableExaminer(circuit, check.table).covering_vectors(tuple(delayed))
    # Imported here, as it loads numba.
    from qcacmm.engines.energy import dissipate

    dissipation = dissipate(circuit.layout, stimulus, settings, progress)
    report = verdict
    if verdict and verdict.passed:
        try:
            report = verify_traces(dissipation.traces, layout=circuit, whole=False, suspects=False)
        except QcacmmError as error:
            report = None
            unjudged = f"it passes `verify`, but in this run {error}"
    result = EnergyResult(circuit.layout, settings, dissipation, report, "" if report else unjudged)
    return _per_operation(result, circuit.design) if circuit.design else result


def _per_operation(result: EnergyResult, design: Design) -> EnergyResult:
    """An array takes a vector in every cycle, so a cycle's energy is an operation's."""
    cycle_ev = result.dissipation.average_ev
    return replace(
        result,
        per_training_ev=cycle_ev,
        per_recall_ev=cycle_ev * cue_cycles(design),
        per_neuron_ev=cycle_ev / (design.spec.rows * design.spec.columns),
    )
