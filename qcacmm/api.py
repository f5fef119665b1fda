"""The public API, which the package offers under its own name."""

from qcacmm.analysis.metrics import Metrics
from qcacmm.cmm.generator import generate
from qcacmm.cmm.readouts import Readout
from qcacmm.cmm.session import Rule
from qcacmm.cmm.steps import Step
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.errors import QcacmmError
from qcacmm.formats.layout_reader import read_layout
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.options import read_options, write_options
from qcacmm.formats.results import read_traces
from qcacmm.formats.traces import write_traces
from qcacmm.formats.truth_table import read_truth_table
from qcacmm.formats.vectors import read_vectors, write_vectors
from qcacmm.model.checks import Check, Finding, Mismatch, Report, Suspect, TruthTable
from qcacmm.model.display import register_renderer
from qcacmm.model.layout import Function, Layout, Site
from qcacmm.model.options import BistableOptions, CoherenceOptions, EnergyOptions, ReplayOptions, WindowsReplayOptions
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.model.yields import Sweep
from qcacmm.netlist.equations import Equation
from qcacmm.netlist.explanation import Explanation, explain
from qcacmm.reports.verdicts import Verdict
from qcacmm.search.optimizing import optimize
from qcacmm.search.results import Optimized
from qcacmm.simulation.circuit import Circuit, default_options
from qcacmm.simulation.runs import simulate
from qcacmm.simulation.simulator import Simulator
from qcacmm.sweeps.campaign import sweep
from qcacmm.sweeps.planning import plan_study
from qcacmm.verbs.drawing import draw
from qcacmm.verbs.measuring import diagnose, format_comparison, measure
from qcacmm.verbs.memory_files import MemoryFiles, read_tiles, write_memory
from qcacmm.verbs.plotting import plot
from qcacmm.verbs.reading import format_traces, read_steps
from qcacmm.verbs.verifying import verify_files, write_report
from qcacmm.verification.energy import EnergyResult, energy
from qcacmm.verification.recall import Accuracy, Recall, recall, recall_accuracy
from qcacmm.verification.saved import verify_traces
from qcacmm.verification.verdict import verify

__all__ = [
    "Accuracy",
    "BistableOptions",
    "Check",
    "Circuit",
    "CoherenceOptions",
    "EnergyOptions",
    "EnergyResult",
    "Equation",
    "Explanation",
    "Finding",
    "Function",
    "Layout",
    "MemoryFiles",
    "Metrics",
    "Mismatch",
    "Optimized",
    "QcacmmError",
    "Readout",
    "Recall",
    "ReplayOptions",
    "Report",
    "Rule",
    "Simulator",
    "Site",
    "Step",
    "Suspect",
    "Sweep",
    "TileSet",
    "Traces",
    "TruthTable",
    "VectorTable",
    "Verdict",
    "WindowsReplayOptions",
    "default_options",
    "diagnose",
    "draw",
    "energy",
    "explain",
    "format_comparison",
    "format_traces",
    "generate",
    "measure",
    "optimize",
    "plan_study",
    "plot",
    "read_layout",
    "read_options",
    "read_steps",
    "read_tiles",
    "read_traces",
    "read_truth_table",
    "read_vectors",
    "recall",
    "recall_accuracy",
    "simulate",
    "sweep",
    "verify",
    "verify_files",
    "verify_traces",
    "write_layout",
    "write_memory",
    "write_options",
    "write_report",
    "write_traces",
    "write_vectors",
]


def _render_html(value: object) -> str:
    # Imported here, as it loads lxml.
    from qcacmm.verbs.notebook import render_html

    return render_html(value)


register_renderer(_render_html)
