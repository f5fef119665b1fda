"""qcacmm info."""

from pathlib import Path

import click

from qcacmm.cli import flags
from qcacmm.cli.main import ERROR
from qcacmm.errors import QcacmmError
from qcacmm.formats.layout_reader import read_layout
from qcacmm.reports.comparison import FORMATS, Survey, format_surveys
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
@flags.as_json
@click.pass_context
def command(context: click.Context, paths: tuple[Path, ...], kind: str, as_json: bool) -> None:
    """Print the size, latency and density of layouts, and what looks like a mistake in them.

    Places are X,Y,LAYER, with X and Y in nm and layers counted from 0. Beside a table for a document, the mistakes go
    to standard error.

    \b
    Examples:
      qcacmm info layout.qca
      qcacmm info layout.qca layouts/one-neuron.qca --format latex
    """
    if as_json:
        kind = "json"
    surveys = []
    for path in paths:
        try:
            surveys.append(survey(str(path), read_layout(path)))
        except QcacmmError as error:
            click.echo(f"Error: {error}", err=True)
    if surveys or kind == "json":
        click.echo(format_surveys(surveys, kind), nl=False)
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
