"""The energy that a layout loses, together with whether it worked while doing so."""

from dataclasses import dataclass

from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import find_design
from qcacmm.engines.energy import dissipate
from qcacmm.engines.running import Progress
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Latency, Report, TruthTable
from qcacmm.model.energy import Dissipation
from qcacmm.model.layout import Layout
from qcacmm.model.options import BistableOptions, EnergyOptions, Options, settings_of
from qcacmm.model.signals import VectorTable
from qcacmm.simulation import default_options, default_vectors
from qcacmm.verification.saved import verify_traces
from qcacmm.verification.tables import TableCheck, choose_hold
from qcacmm.verification.verdict import verify


@dataclass(frozen=True, eq=False)
class EnergyResult:
    """`report` is `verify`'s if that fails, and else judges the same run's logic; without one, `unjudged` says why.

    The energies of an operation and of a neuron are for a memory only.
    """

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
    hold: int | None = None,
    progress: Progress | None = None,
) -> EnergyResult:
    """Run QCADesigner-E's energy model, and check the logic both as `verify` does and in that run.

    Without `vectors`, a memory gets its demonstration, a circuit whose `table` is a sequence or is held gets its rows,
    and any other the exhaustive run that published figures use.
    """
    design = find_design(layout)
    options = options or default_options(layout, EnergyOptions)
    verdict = None
    unjudged = "the expected logic is not known"
    if design or table:
        try:
            settings = _bistable_options(layout, options)
            verdict = verify(layout, table, settings, latency=latency, hold=hold, confirm=True, progress=progress)
        except QcacmmError as error:
            unjudged = str(error)
    if not vectors and table and (table.sequence or choose_hold(table, hold) > 1):
        delayed = verdict.method.input_delays if verdict and verdict.method else {}
        vectors = TableCheck(layout, table, latency, hold, seed=1).covering_vectors(tuple(delayed))
    result = dissipate(layout, vectors or default_vectors(layout), options, progress)
    report = verdict
    if verdict and verdict.passed:
        try:
            report = verify_traces(result.traces, table, layout, latency=latency, hold=hold, whole=False)
        except QcacmmError as error:
            report = None
            unjudged = f"it passes `verify`, but in this run {error}"
    if report:
        unjudged = ""
    if not design:
        return EnergyResult(result, report, unjudged)
    # An array takes a vector in every cycle, so a cycle's energy is an operation's.
    cycle_ev, neurons = result.average_ev, design.spec.rows * design.spec.columns
    return EnergyResult(result, report, unjudged, cycle_ev, cycle_ev * cue_cycles(design), cycle_ev / neurons)


def _bistable_options(layout: Layout, options: EnergyOptions) -> BistableOptions:
    """Return `verify`'s settings for a layout, with the physical ones that were changed for its energy."""
    usual = default_options(layout, EnergyOptions)
    names = [name for name in settings_of(Options) if getattr(options, name) != getattr(usual, name)]
    return default_options(layout, BistableOptions, **{name: getattr(options, name) for name in names})
