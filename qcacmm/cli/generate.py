"""qcacmm generate."""

from pathlib import Path
from typing import Any

import click

from qcacmm.analysis.metrics import measure
from qcacmm.cli import flags
from qcacmm.cli.dialog_steps import describe_dialogs
from qcacmm.cmm.generator import build
from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import READOUTS, SKEWS, CmmSpec, find_design
from qcacmm.errors import QcacmmError
from qcacmm.formats import authorship
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.options import write_options
from qcacmm.formats.vectors import write_vectors
from qcacmm.model.layout import Layout
from qcacmm.simulation.circuit import Circuit


@click.command("generate", short_help="Write the layout of a correlation matrix memory.")
@click.option("--neurons", type=int, metavar="N", help="The paper's array: one x and N y inputs.")
@click.option("--vertical", is_flag=True, help="With --neurons: N x inputs, one y and one shared z wire.")
@click.option("--rows", type=int, metavar="R", help="The number of x inputs.")
@click.option("--cols", "--columns", "columns", type=int, metavar="C", help="The number of y inputs.")
@click.option("--readout", type=click.Choice(READOUTS, case_sensitive=False), help="What z gives.  [default: serial]")
@flags.threshold
@click.option("--clear", is_flag=True, help="Add the pin clear_in, which erases the memory.")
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
def command(
    neurons: int | None,
    vertical: bool,
    rows: int | None,
    columns: int | None,
    readout: str | None,
    output: Path,
    force: bool,
    **rest: Any,
) -> None:
    """Write a correlation matrix memory as a QCADesigner layout.

    Beside it go a vector table (.vt) that trains and recalls, and the settings of that run (.options).

    \b
    Examples:
      qcacmm generate --neurons 4
      qcacmm generate --rows 8 --cols 8 --readout willshaw -o willshaw.qca
    """
    if (neurons is None) == (rows is None and columns is None) or (vertical and neurons is None):
        raise click.UsageError("give the size as --neurons N, with or without --vertical, or as --rows R --cols C")
    if neurons is not None:
        rows, columns = (neurons, 1) if vertical else (1, neurons)
    readout = readout or ("serial" if rest["threshold"] is None else "threshold")
    spec = CmmSpec(rows=1 if rows is None else rows, columns=1 if columns is None else columns, readout=readout, **rest)
    if not output.name or output.suffix.lower() in (".vt", ".options"):
        raise QcacmmError("the layout needs a name such as layout.qca", output)
    paths = [output, output.with_suffix(".vt"), output.with_suffix(".options")]
    flags.check_outputs(zip(paths, (authorship.LAYOUT, authorship.VECTORS, authorship.OPTIONS)), [], force)
    layout = build(spec)
    vectors = (circuit := Circuit(layout)).stimulus()
    assert vectors
    options = circuit.options.for_run(len(vectors.bits))
    write_layout(layout, paths[0], stamp=True)
    write_vectors(vectors, layout, paths[1], samples=options.samples, stamp=True)
    write_options(options, paths[2], stamp=True)
    click.echo(f"Wrote {', '.join(map(str, paths))}.")
    click.echo(_summary(layout))
    click.echo(describe_dialogs(options, paths[1], len(vectors.bits), len(layout.inputs)))


def _summary(layout: Layout) -> str:
    design, size = find_design(layout), measure(layout)
    assert design and size.tile and size.whole
    spec, cycles = design.spec, cue_cycles(design)
    pace = (
        "a vector every cycle"
        if cycles == 1
        else f"a training vector every cycle; a recall gives its {cycles} bits in {cycles} cycles"
    )
    later = f", and {design.timing.column_step} more for each later column" * (
        spec.skew == "stimulus" and spec.columns > 1
    )
    return (
        f"Memory   {spec.rows} x {spec.columns} neurons, {spec.readout} readout, {size.cells:,} cells\n"
        f"Size     {size.width_nm:,.10g} x {size.height_nm:,.10g} nm at a {spec.pitch_nm:g} nm pitch\n"
        f"Neuron   {size.tile.neuron_nm2:,.6g} nm^2 ({size.tile_sites} sites) for the tile alone, "
        f"{size.whole.neuron_nm2:,.6g} nm^2 of the whole layout\n"
        f"Latency  {design.timing.latency} cycles{later}; {pace}"
    )
