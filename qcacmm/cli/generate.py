"""qcacmm generate."""

from pathlib import Path
from typing import Any

import click

from qcacmm.analysis.metrics import measure
from qcacmm.cli import flags
from qcacmm.cli.dialog_steps import describe_dialogs
from qcacmm.cmm.generator import generate
from qcacmm.cmm.readouts import READOUTS
from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import SKEWS, find_design
from qcacmm.cmm.tile_sets import PAPER, STANDARD, STYLES, find_style
from qcacmm.formats import authorship
from qcacmm.formats.outputs import check_outputs
from qcacmm.model.layout import Layout
from qcacmm.verbs.memory_files import read_tiles, write_memory


@click.command("generate")
@click.option("--neurons", type=int, metavar="N", help="The paper's array: one x and N y inputs.")
@click.option("--vertical", is_flag=True, help="With --neurons: N x inputs, one y and one shared z wire.")
@click.option("--rows", type=int, metavar="R", help="The number of x inputs.")
@click.option("--cols", "--columns", "columns", type=int, metavar="C", help="The number of y inputs.")
@click.option(
    "--readout", type=click.Choice(list(READOUTS), case_sensitive=False), help="What z gives.  [default: serial]"
)
@flags.threshold
@click.option("--clear", is_flag=True, help="Add the pin clear_in, which erases the memory.")
@click.option(
    "--style",
    type=click.Choice(STYLES, case_sensitive=False),
    help=f"The tiles.  [default: {PAPER} for --neurons, where the other flags allow; otherwise {STANDARD}]",
)
@click.option("--tile", "tile_path", type=flags.FILE, metavar="FILE", help="Your own cell maps, in place of a style.")
@click.option(
    "--skew",
    type=click.Choice(SKEWS, case_sensitive=False),
    default="chip",
    show_default=True,
    help="Where the delays between rows and columns are made up.",
)
@click.option(
    "--pitch",
    "pitch_nm",
    type=flags.Number(),
    default=20,
    show_default=True,
    metavar="NM",
    help="The distance between cells.",
)
@click.option(
    "-o", "--output", type=flags.FILE, default="layout.qca", show_default=True, metavar="FILE", help="The layout."
)
@flags.force
def command(output: Path, force: bool, tile_path: Path | None, **memory: Any) -> None:
    """Write a correlation matrix memory as a QCADesigner layout.

    Beside it go a vector table (.vt) that trains and recalls, and the settings of that run (.options).

    \b
    Examples:
      qcacmm generate --neurons 4
      qcacmm generate --rows 8 --cols 8 --readout willshaw -o willshaw.qca
    """
    if all(memory[size] is None for size in ("neurons", "rows", "columns")):
        raise click.UsageError("give the size as --neurons N, with or without --vertical, or as --rows R --cols C")
    check_outputs([(output, authorship.LAYOUT)], [tile_path], force)
    layout = generate(tiles=read_tiles(tile_path) if tile_path else None, **memory)
    files = write_memory(layout, output, force=force)
    click.echo(f"Wrote {files.layout_path}, {files.vectors_path}, {files.options_path}.")
    click.echo(_summary(layout, tile_path))
    click.echo(describe_dialogs(files.options, files.vectors_path, len(files.vectors.bits), len(layout.inputs)))


def _summary(layout: Layout, tile_path: Path | None) -> str:
    design = find_design(layout)
    size = measure(layout)
    assert design and size.whole
    spec, timing = design
    style = find_style(design)
    tiles = style.name if style else f"your own, from {tile_path}"
    latency = f"{timing.latency} cycles"
    if not spec.skew_on_chip and spec.columns > timing.column_period:
        later = "later column" if timing.column_period == 1 else f"further {timing.column_period} columns"
        latency += f", and {timing.column_step} more for each {later}"
    cycles = cue_cycles(design)
    pace = "a vector every cycle"
    if cycles > 1:
        pace = f"a training vector every cycle; a recall gives its {cycles} bits in {cycles} cycles"
    neuron = f"{size.whole.neuron_nm2:,.6g} nm^2 of the whole layout"
    if size.tile:
        neuron = f"{size.tile.neuron_nm2:,.6g} nm^2 ({size.tile_sites} sites) for the tile alone, {neuron}"
    return (
        f"Memory   {spec.rows} x {spec.columns} neurons, {spec.readout.name} readout, {size.cells:,} cells\n"
        f"Style    {tiles}\n"
        f"Size     {size.width_nm:,.10g} x {size.height_nm:,.10g} nm at a {spec.pitch_nm:g} nm pitch\n"
        f"Neuron   {neuron}\n"
        f"Latency  {latency}; {pace}"
    )
