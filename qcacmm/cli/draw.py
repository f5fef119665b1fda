"""qcacmm draw."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.terminal import progress_bar
from qcacmm.formats.outputs import check_outputs
from qcacmm.verbs.drawing import SUFFIXES, draw


@click.command("draw")
@flags.layout_argument
@click.option(
    "-o", "--output", type=flags.FILE, required=True, metavar="FILE", help="A .svg, .png, .pdf or animated .gif."
)
@click.option("--overlay", is_flag=True, help="Put all layers on one panel.")
@click.option("--grey", "--gray", "grey", is_flag=True, help="Use greys, for print.")
@click.option("--annotate", is_flag=True, help="Outline and name the gates, crossings and loops, and show the flow.")
@click.option(
    "--at",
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
def command(path: Path, output: Path, vectors_path: Path | None, force: bool, **keywords: Any) -> None:
    """Draw a layout in QCADesigner's colours and symbols.

    With --at, or as a .gif (of eight cycles, or --cycles), it is simulated as by `simulate` and each cell shows its
    polarization. Zone k is in the middle of its hold at cycle + 0.5 + k/4.

    \b
    Examples:
      qcacmm draw layout.qca -o layout.svg
      qcacmm draw layout.qca --annotate -o gates.png
      qcacmm draw layout.qca --overlay --at 4.5 -o state.png
    """
    check_outputs([(output, SUFFIXES)], [path, vectors_path, keywords["options"]], force)
    with progress_bar("Simulating") as progress:
        draw(path, output, vectors=vectors_path, progress=progress, **keywords)
