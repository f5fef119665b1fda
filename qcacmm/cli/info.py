"""qcacmm info."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import setting_flags
from qcacmm.cli.main import ERROR
from qcacmm.cli.terminal import progress_bar
from qcacmm.errors import QcacmmError
from qcacmm.model.options import Options
from qcacmm.reports.comparison import FORMATS, Survey, format_remarks, format_surveys
from qcacmm.reports.published import read_published
from qcacmm.simulation.circuit import Circuit
from qcacmm.verbs.measuring import survey

_MOST_OF_A_KIND = 10


@click.command("info")
@click.argument("paths", metavar="LAYOUT...", nargs=-1, required=True, type=flags.FILE)
@click.option(
    "--format",
    "kind",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="text",
    show_default=True,
    help="The form of the table.",
)
@click.option("--energy", is_flag=True, help="Add the energy a cycle, as `energy` gives it.")
@click.option("--max-temperature", is_flag=True, help="Add the highest temperature at which each layout works.")
@click.option(
    "--add",
    type=flags.FILE,
    multiple=True,
    metavar="FILE",
    help="A CSV file with a row for each design of other papers.",
)
@flags.as_json
@setting_flags(Options)
@click.pass_context
def command(
    context: click.Context,
    /,
    paths: tuple[Path, ...],
    kind: str,
    energy: bool,
    max_temperature: bool,
    add: tuple[Path, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Print the size, latency, gates, cost, density and clocking of layouts, and what looks like a mistake in them.

    The cost is (M^2 + I + C^2) T^2, of M majority gates, I inverters, C crossings and the latency T to a quarter of a
    cycle, after Liu, Lu, O'Neill and Swartzlander (2014).

    The clock scheme is USE, 2DDWave, RES or none. It is "any" for a layout that fits all three, as a single gate does.

    Places are X,Y,LAYER, with X and Y in nm and layers counted from 0. Beside a table for a document, the mistakes go
    to standard error.

    \b
    Examples:
      qcacmm info layout.qca
      qcacmm info layout.qca layouts/one-neuron.qca --format latex
      qcacmm info examples/majority.qca --energy --max-temperature
    """
    if as_json:
        kind = "json"
    published = [row for path in add for row in read_published(path)]
    surveys = []
    for path in paths:
        try:
            circuit = Circuit.open(path, **settings)
            with progress_bar("Measuring") as progress:
                surveys.append(
                    survey(str(path), circuit, energy=energy, max_temperature=max_temperature, progress=progress)
                )
        except QcacmmError as error:
            click.echo(f"Error: {error}", err=True)
    if surveys or kind == "json":
        click.echo(format_surveys([*surveys, *published], kind), nl=False)
    if kind in ("markdown", "latex"):
        click.echo(format_remarks(surveys), nl=False, err=True)
    for each in surveys:
        if kind == "text":
            click.echo("\n" + _format_findings(each))
        elif kind != "json" and each.findings:
            click.echo("\n" + _format_findings(each), err=True)
    if len(surveys) < len(paths):
        context.exit(ERROR)


def _format_findings(surveyed: Survey) -> str:
    findings = surveyed.findings
    noun = "mistake" if len(findings) == 1 else "mistakes"
    lines = [f"{surveyed.name}: {len(findings) or 'no'} likely {noun}"]
    for kind in dict.fromkeys(finding.kind for finding in findings):
        same = [f"  {finding}" for finding in findings if finding.kind == kind]
        lines += same[:_MOST_OF_A_KIND]
        if len(same) > _MOST_OF_A_KIND:
            lines.append(f"  ... and {len(same) - _MOST_OF_A_KIND:,} more of this kind")
    return "\n".join(lines)
