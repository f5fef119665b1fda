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
    """Rewrite a layout as a clean QCADesigner 2.0 file, or as a text grid if OUT ends in .grid or .txt.

    A text grid can be edited by hand and compared in git, and every command reads it. A clean file rescues one that
    QCADesigner misreads, such as one with decimal commas. Either keeps the cells and their order, labels, layers and
    buses, but not rulers or unknown keys.

    \b
    Examples:
      qcacmm convert layout.qca layout.txt
      qcacmm convert layout.txt clean.qca
    """
    # With --force, a layout may be converted in place.
    protected = [] if force else [source]
    check_outputs([(target, authorship.LAYOUT)], protected, force)
    layout = read_layout(source)
    write_layout(layout, target, stamp=True)
    click.echo(f"Wrote {target}: {len(layout.cells):,} cells.", err=True)
