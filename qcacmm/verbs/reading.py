"""Reading a run: the tables and the plot of `simulate`, and a memory's steps."""

from typing import TYPE_CHECKING

from qcacmm.cmm import steps
from qcacmm.cmm.spec import find_design
from qcacmm.errors import require_type
from qcacmm.model.layout import Function
from qcacmm.model.selection import Cycles, Signals, choose_cycles, choose_tracks
from qcacmm.model.signals import Traces
from qcacmm.reports.logic_table import list_cycles
from qcacmm.reports.step_table import list_steps
from qcacmm.reports.tables import Listing
from qcacmm.simulation.circuit import Source
from qcacmm.verbs.sources import open_layout, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def read_steps(layout: Source, traces: Traces) -> list[steps.Step]:
    """Return what each vector did in `traces`, which `simulate` gave for the generated memory `layout`."""
    return steps.read_steps(open_layout(layout), traces)


def format_traces(traces: Traces, *, by_cycle: bool = False, signals: Signals = None, cycles: Cycles = None) -> str:
    """Return the table that `simulate` prints, with its key.

    A generated memory gets a row for each vector. Any other layout gets a row for each cycle, and so does a memory with
    `by_cycle`, `signals` or probes.
    """
    require_type("traces", traces, Traces, "the Traces that `simulate` or `read_traces` returns")
    return list_traces(traces, by_cycle=by_cycle, signals=signals, cycles=cycles).as_text()


def list_traces(traces: Traces, *, by_cycle: bool = False, signals: Signals = None, cycles: Cycles = None) -> Listing:
    tracks = choose_tracks(traces, signals)
    shown = choose_cycles(cycles, traces.cycles)
    has_probes = any(signal.function == Function.NORMAL for signal in traces.signals)
    timeline = None if by_cycle or signals or has_probes else _find_timeline(traces)
    if timeline:
        return list_steps(timeline, timeline.vectors if cycles is None else shown)
    return list_cycles(traces, tracks, shown)


def plot_traces(traces: Traces, signals: Signals, cycles: Cycles, title: str | None = None) -> "Figure":
    """Draw waveforms, with captions for the steps of a generated memory."""
    from qcacmm.drawing.waveforms import draw_waveforms

    tracks = choose_tracks(traces, signals)
    shown = choose_cycles(cycles, traces.cycles)
    timeline = _find_timeline(traces)
    captions = timeline.captions(shown) if timeline else []
    if title is None:
        title = title_of(traces.layout)
    return draw_waveforms(traces, tracks, cycles=shown, title=title, captions=captions)


def _find_timeline(traces: Traces) -> steps.Timeline | None:
    """Return the steps of a generated memory's run, unless the memory has lost one of its pins."""
    design = find_design(traces.layout) if traces.layout else None
    if not design:
        return None
    pins = design.spec.input_names + design.spec.memory_names + design.spec.z_names
    if any(name not in traces.rows for name in pins):
        return None
    return steps.Timeline(design, traces)
