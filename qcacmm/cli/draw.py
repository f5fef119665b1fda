"""qcacmm draw."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.figures import save_figure
from qcacmm.cli.terminal import progress_bar
from qcacmm.engines.stimulus import drive_for
from qcacmm.formats.files import replacing
from qcacmm.formats.layout_reader import read_layout
from qcacmm.simulation.runs import polarizations_at
from qcacmm.simulation.simulator import Simulator

_GIF_CYCLES, _MOST_FRAMES = 8, 256


@click.command("draw", short_help="Draw a layout, its state at a moment, or an animation.")
@flags.layout_argument
@click.option(
    "-o", "--output", type=flags.FILE, required=True, metavar="FILE", help="A .svg, .png, .pdf or animated .gif."
)
@click.option("--overlay", is_flag=True, help="Put all layers on one panel.")
@click.option("--grey", "--gray", "grey", is_flag=True, help="Use greys, for print.")
@click.option(
    "--at",
    "moment",
    type=flags.Number(),
    metavar="CYCLE",
    help="Show polarizations at this moment, such as 4.5; a .gif starts there.",
)
@flags.cycles
@flags.vectors
@flags.exhaustive
@flags.force
@flags.seed
@engine_flags
def command(
    path: Path,
    output: Path,
    overlay: bool,
    grey: bool,
    moment: float | None,
    span: slice | None,
    vectors_path: Path | None,
    exhaustive: bool,
    force: bool,
    seed: int | None,
    **settings: Any,
) -> None:
    """Draw a layout in QCADesigner's colours and symbols.

    With --at, or as a .gif (of eight cycles, or --cycles), it is simulated as by `simulate` and each cell shows its
    polarization. Zone k is in the middle of its hold at cycle + 0.5 + k/4.

    \b
    Examples:
      qcacmm draw layout.qca -o layout.svg
      qcacmm draw layout.qca --overlay --at 4.5 -o state.png
    """
    from qcacmm.drawing import layout as pictures

    flags.check_outputs([(output, [*flags.FIGURES, ".gif"])], [path, vectors_path, settings["options"]], force)
    layout, style, moving = read_layout(path), pictures.Style(overlay, grey, path.name), output.suffix.lower() == ".gif"
    if span and (not moving or moment is not None):
        raise click.UsageError("--cycles is for a .gif, in place of --at")
    if moment is None and not moving:
        save_figure(pictures.draw_layout(layout, style), output)
        return
    simulator = Simulator(layout, seed=seed, **settings)
    vectors, moments = simulator.circuit.stimulus(vectors_path, exhaustive), [moment or 0.0]
    if moving:
        cycles = flags.choose_cycles(span, drive_for(layout, vectors).cycles)
        start, stop = (cycles.start, cycles.stop) if span else (moments[0], min(moments[0] + _GIF_CYCLES, cycles.stop))
        moments = np.linspace(
            start, stop, min(max(round(8 * (stop - start)), 1), _MOST_FRAMES), endpoint=False
        ).tolist()
    with progress_bar("Simulating") as progress:
        frames = polarizations_at(simulator, vectors, moments, progress)
    if moving:
        with replacing(output) as file:
            pictures.animate(layout, frames, moments, style, file)
    else:
        save_figure(
            pictures.draw_polarizations(layout, frames[0], style._replace(title=f"{path.name} at cycle {moment:g}")),
            output,
        )
