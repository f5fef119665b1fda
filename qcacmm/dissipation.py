"""The energy that a layout loses, together with whether it worked while doing so."""

from dataclasses import dataclass

from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import find_design
from qcacmm.engines.energy import dissipate
from qcacmm.engines.running import Progress
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Report, TruthTable
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import Layout
from qcacmm.model.options import EnergyOptions
from qcacmm.model.signals import VectorTable
from qcacmm.simulation import default_options, default_vectors
from qcacmm.verification.tables import Latency, covering_vectors
from qcacmm.verification.verdict import verify_traces


@dataclass(frozen=True, eq=False)
class EnergyResult:
    """`report` judges the logic of the same run; without one, `unjudged` says why. The rest is for a memory only."""

    dissipation: Dissipation
    report: Report | None
    unjudged: str = ""
    per_training_ev: float | None = None
    per_recall_ev: float | None = None
    per_neuron_ev: float | None = None


def energy(
    layout: Layout,
    vectors: VectorTable | None = None,
    options: EnergyOptions | None = None,
    *,
    table: TruthTable | None = None,
    latency: Latency = None,
    progress: Progress | None = None,
) -> EnergyResult:
    """Run QCADesigner-E's energy model. Without `vectors`, a memory gets its demonstration, a circuit with a sequence
    for its `table` gets that, and any other the exhaustive run that published figures use."""
    design = find_design(layout)
    vectors = vectors or (covering_vectors(layout, table) if table and table.sequence else default_vectors(layout))
    result = dissipate(layout, vectors, options or default_options(layout, EnergyOptions), progress)
    report, unjudged = None, "the expected logic is not known"
    if design or table:
        try:
            report, unjudged = verify_traces(result.traces, table, layout, latency=latency, whole=False), ""
        except QcacmmError as error:
            unjudged = str(error)
    if not design:
        return EnergyResult(result, report, unjudged)
    # An array takes a vector in every cycle, so a cycle's energy is an operation's.
    cycle_ev, neurons = result.average_ev, design.spec.rows * design.spec.columns
    return EnergyResult(result, report, unjudged, cycle_ev, cycle_ev * cue_cycles(design), cycle_ev / neurons)
