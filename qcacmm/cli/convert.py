"""qcacmm convert."""

from pathlib import Path

import click

from qcacmm.cli import flags
from qcacmm.formats import authorship
from qcacmm.formats.layout_reader import read_layout
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.outputs import check_outputs


@click.command("convert")
@click.argument("source", metavar="IN", type=flags.FILE)
@click.argument("target", metavar="OUT", type=flags.FILE)
@flags.force
def command(source: Path, target: Path, force: bool) -> None:
    """Rewrite a layout as a clean QCADesigner 2.0 file.

    This rescues files that QCADesigner misreads, such as those with decimal commas. Cells, labels, layers and buses are
    kept; rulers and unknown keys are not.

    \b
    Example:
      qcacmm convert layout.qca clean.qca
    """
    # With --force, a layout may be converted in place.
    protected = [] if force else [source]
    check_outputs([(target, authorship.LAYOUT)], protected, force)
    layout = read_layout(source)
    write_layout(layout, target, stamp=True)
    click.echo(f"Wrote {target}: {len(layout.cells):,} cells.", err=True)
