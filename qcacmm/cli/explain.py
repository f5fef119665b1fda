"""qcacmm explain."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import setting_flags
from qcacmm.cli.main import FAILED
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.errors import listing
from qcacmm.formats import authorship
from qcacmm.formats.expectations import VERILOG_SUFFIXES
from qcacmm.formats.outputs import check_outputs
from qcacmm.model.options import BistableOptions
from qcacmm.netlist.explanation import Explanation, explain
from qcacmm.reports.equations import describe_explanation, list_equations

_MOST_NAMES = 8


@click.command("explain")
@flags.layout_argument
@click.option("-o", "--output", type=flags.FILE, metavar="NAME.v", help="Write the netlist as a Verilog module.")
@click.option("--save-table", type=flags.FILE, metavar="FILE", help="Write the steady truth table as CSV.")
@flags.as_json
@flags.force
@setting_flags(BistableOptions)
@click.pass_context
def command(
    context: click.Context,
    /,
    path: Path,
    output: Path | None,
    save_table: Path | None,
    as_json: bool,
    force: bool,
    **settings: Any,
) -> None:
    """Print what each output of a layout computes, with its latency and the hold that it needs.

    The answer comes from the physics of the cells. Where a part has no dependable table, it says where and why, and the
    exit code is 1.

    \b
    Examples:
      qcacmm explain examples/majority.qca
      qcacmm explain layout.qca -o netlist.v
    """
    check_outputs([(output, VERILOG_SUFFIXES), (save_table, authorship.TABLE)], [path, settings["options"]], force)
    with progress_bar("Checking the tables") as progress:
        explanation = explain(path, progress=progress, **settings)
    if as_json:
        print_json({"layout": str(path), **describe_explanation(explanation)})
    else:
        click.echo(list_equations(explanation).as_text())
    is_whole = not explanation.doubts
    if output:
        is_whole &= _write_verilog(explanation, output)
    if save_table and explanation.doubts:
        click.echo(f"{save_table} is not written, since a table must be dependable.", err=True)
    elif save_table:
        explanation.write_table(save_table)
        click.echo(f"Wrote {save_table}.", err=True)
    if not is_whole:
        context.exit(FAILED)


def _write_verilog(explanation: Explanation, path: Path) -> bool:
    """Tell whether the module holds every output after the clock's edge."""
    explanation.write_verilog(path)
    click.echo(f"Wrote {path}{', with x for what is not sure' if explanation.doubts else ''}.", err=True)
    if explanation.early_outputs:
        names = listing(explanation.early_outputs, _MOST_NAMES)
        click.echo(f"In it, {names} can be read only once the next vector is on the inputs.", err=True)
    return not explanation.early_outputs
