"""What `--plot` does: the figure of each kind of result."""

from collections.abc import Sequence
from types import NoneType
from typing import TYPE_CHECKING

from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import Report
from qcacmm.model.options import settings_of
from qcacmm.model.selection import Cycles, Signals
from qcacmm.model.signals import Traces
from qcacmm.model.yields import Sweep
from qcacmm.verbs.figures import choose_format, save_figure
from qcacmm.verbs.reading import plot_traces
from qcacmm.verbs.sources import title_of
from qcacmm.verification.energy import EnergyResult
from qcacmm.verification.recall import Accuracy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WANTED = "Traces, a Report, an EnergyResult, a Sweep or a list of Accuracy; `draw` takes a layout"
_DAMAGE_CAPTIONS = {"noise": "noise: chance that a bit flips", "erase": "erasure: chance that a 1 is lost"}


def plot(
    result: Traces | Report | EnergyResult | Sweep | Sequence[Accuracy],
    output: PathLike | None = None,
    *,
    signals: Signals = None,
    cycles: Cycles = None,
    title: str | None = None,
) -> "Figure":
    """Draw a result, return the figure, and save it if `output` names a .svg, .png or .pdf. Nothing is simulated.

    `signals` and `cycles` narrow the waveforms of traces or of a report.
    """
    require_type("result", result, (Traces, Report, EnergyResult, Sweep, list, tuple), _WANTED)
    require_type("title", title, (str, NoneType), "text")
    choose_format(output)
    if isinstance(result, Traces):
        figure = plot_traces(result, signals, cycles, title)
    elif isinstance(result, Report):
        from qcacmm.drawing.waveforms import draw_report

        figure = draw_report(result, signals, cycles, title)
    elif signals is not None or cycles is not None:
        raise QcacmmError("signals and cycles narrow the waveforms of Traces or a Report, and this result has none")
    elif isinstance(result, EnergyResult):
        figure = plot_energy(result, title)
    elif isinstance(result, Sweep):
        figure = _plot_sweep(result, title_of(result.layout) if title is None else title)
    else:
        figure = _plot_accuracy(result, title or "")
    save_figure(figure, output)
    return figure


def plot_energy(result: EnergyResult, title: str | None = None, overlay: bool = False) -> "Figure":
    """Draw each cell's loss. Under any title, the figure says if the circuit failed, since it is then no result."""
    from qcacmm.drawing.layout import draw_heat
    from qcacmm.drawing.sheet import Style

    if title is None:
        title = title_of(result.layout)
    if result.report and not result.report.passed:
        title = f"{title}: the circuit FAILED" if title else "The circuit FAILED"
    return draw_heat(result.layout, result.dissipation.per_cell_ev, Style(overlay=overlay, title=title))


def _plot_sweep(sweep: Sweep, title: str) -> "Figure":
    """Draw the curves, or the critical cells if single faults are all that was swept."""
    from qcacmm.drawing.curves import draw_yields
    from qcacmm.drawing.layout import draw_critical
    from qcacmm.drawing.sheet import Style
    from qcacmm.sweeps.defects import DEFECTS

    if not sweep.points:
        return draw_critical(sweep.layout, sweep.removed, sweep.critical, Style(title=title))
    captions = {kind: f"{kind} ({defect.unit})" for kind, defect in DEFECTS.items()}
    captions |= {setting.flag: setting.text for setting in settings_of(sweep.options).values()}
    return draw_yields(sweep, captions, title)


def _plot_accuracy(points: Sequence[Accuracy], title: str) -> "Figure":
    """Draw a panel for each kind of damage, with a curve for each number of stored pairs."""
    from qcacmm.drawing.curves import Curve, draw_accuracy

    if not points:
        raise QcacmmError("there is nothing to plot: the list is empty")
    groups: dict[tuple[str, int], list[Accuracy]] = {}
    for point in points:
        require_type("an entry of the result", point, Accuracy, _WANTED)
        groups.setdefault((point.damage, point.pairs), []).append(point)
    panels: dict[str, list[Curve]] = {}
    for (damage, pairs), group in groups.items():
        group.sort(key=lambda point: point.level)
        levels = [point.level for point in group]
        shares = [point.accuracy for point in group]
        panels.setdefault(_DAMAGE_CAPTIONS[damage], []).append(Curve(f"{pairs} stored", levels, shares))
    return draw_accuracy(panels, title)
