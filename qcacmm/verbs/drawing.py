"""What `draw` does: a layout's picture, its state at a moment, or an animation."""

from numbers import Real
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.engines.stimulus import drive_for
from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats.authorship import FIGURES
from qcacmm.formats.files import PathLike, replacing
from qcacmm.model.options import CosineOptions
from qcacmm.model.selection import Cycles, choose_cycles
from qcacmm.model.signals import VectorTable
from qcacmm.netlist.parts.finding import recognise
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.runs import polarizations_at
from qcacmm.simulation.settings import SETTINGS, refuse_checks
from qcacmm.simulation.simulator import Simulator
from qcacmm.verbs.figures import choose_format, save_figure
from qcacmm.verbs.sources import title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (*FIGURES, ".gif")

_USUAL_CYCLES = 8
_FRAMES_A_CYCLE = 8
"""Two for each of the clock's four phases."""

_MOST_FRAMES = 256


def draw(
    layout: Source,
    output: PathLike | None = None,
    *,
    overlay: bool = False,
    grey: bool = False,
    annotate: bool = False,
    at: float | None = None,
    cycles: Cycles = None,
    vectors: VectorTable | PathLike | None = None,
    exhaustive: bool = False,
    seed: int | None = None,
    options: CosineOptions | PathLike | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> "Figure":
    """Draw a layout, return the figure, and save it if `output` names a .svg, .png, .pdf or .gif.

    `overlay` puts all layers on one panel. `annotate` outlines and names the gates, inverters, crossings and loops, and
    shows the flow. With `at`, a moment in clock cycles, the layout is simulated as by `simulate`, and each cell shows
    its polarization. A .gif shows `cycles`, or eight cycles from `at`, and its figure is the last frame.
    """
    from qcacmm.drawing.layout import animate, draw_layout, draw_polarizations
    from qcacmm.drawing.sheet import Style

    is_moving = choose_format(output, SUFFIXES) == "gif"
    require_type("at", at, (Real, NoneType), "a moment in clock cycles, such as 4.5")
    if cycles is not None and (not is_moving or at is not None):
        raise QcacmmError("--cycles is for a .gif, in place of --at")
    circuit = Circuit.open(layout)
    style = Style(overlay=overlay, grey=grey, title=title_of(circuit.layout))
    if at is None and not is_moving:
        refuse_checks(settings)
        _refuse_unused(vectors=vectors, exhaustive=exhaustive or None, seed=seed)
        if not annotate:
            _refuse_unused(options=options, **settings)
        parts = recognise(circuit.changed(options=options, **settings)) if annotate else None
        figure = draw_layout(circuit.layout, style, parts)
        save_figure(figure, output)
        return figure

    simulator = Simulator(circuit, options, seed=seed, **settings)
    stimulus = circuit.stimulus(vectors, exhaustive)
    parts = recognise(simulator.circuit) if annotate else None
    moment = float(at or 0)
    if vectors is None and stimulus is not None and moment > len(stimulus.bits):
        stimulus = _followed_by_idle(stimulus)
    if output and is_moving:
        moments = _frame_moments(moment, cycles, drive_for(circuit.layout, stimulus).cycles)
        frames = polarizations_at(simulator, stimulus, moments, progress)
        with replacing(output) as file:
            return animate(circuit.layout, frames, moments, style, file, parts)
    (polarizations,) = polarizations_at(simulator, stimulus, [moment], progress)
    title = f"{style.title} at cycle {moment:g}".lstrip()
    figure = draw_polarizations(circuit.layout, polarizations, style._replace(title=title), parts)
    save_figure(figure, output)
    return figure


def _followed_by_idle(demonstration: VectorTable) -> VectorTable:
    """Add as many idle cycles again. The length follows the latency, and a moment should suit a quicker style too."""
    bits = demonstration.bits
    return VectorTable(demonstration.names, np.concatenate([bits, np.zeros_like(bits)]))


def _refuse_unused(**keywords: Any) -> None:
    for name, value in keywords.items():
        if value is not None:
            flag = SETTINGS[name].flag if name in SETTINGS else name.removesuffix("_nm").replace("_", "-")
            raise QcacmmError(f"--{flag} is for a simulation, and this picture has none; add --at, or draw a .gif")


def _frame_moments(start: float, cycles: Cycles, total: int) -> list[float]:
    """Return the moment of each frame, in a run of `total` cycles."""
    stop = min(start + _USUAL_CYCLES, total)
    if cycles is not None:
        chosen = choose_cycles(cycles, total)
        start = chosen.start
        stop = chosen.stop
    if not 0 <= start < stop:
        # One frame, which the run itself refuses if it lies outside.
        return [start]
    frames = np.clip(round(_FRAMES_A_CYCLE * (stop - start)), 1, _MOST_FRAMES)
    return np.linspace(start, stop, frames, endpoint=False).tolist()
