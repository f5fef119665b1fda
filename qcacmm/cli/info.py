"""qcacmm info."""

from pathlib import Path

import click

from qcacmm.analysis.diagnosis import diagnose
from qcacmm.analysis.metrics import measure
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cli import flags
from qcacmm.cli.terminal import print_json
from qcacmm.errors import QcacmmError
from qcacmm.formats.layout_reader import read_layout
from qcacmm.model.checks import Finding
from qcacmm.reports.comparison import FORMATS, describe_metrics, format_comparison
from qcacmm.reports.verdicts import describe_finding

_MOST_OF_A_KIND = 10


@click.command("info", short_help="Measure and compare layouts, and list likely mistakes.")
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
    names, metrics, findings = [], [], []
    for path in paths:
        try:
            graph = ZoneGraph(layout := read_layout(path))
            metrics.append(measure(layout, graph))
        except QcacmmError as error:
            click.echo(f"Error: {error}", err=True)
            continue
        names.append(str(path))
        findings.append(diagnose(layout, graph))
    if as_json or kind == "json":
        described = [[describe_finding(each) for each in found] for found in findings]
        print_json(
            {
                "results": [
                    {"layout": name, **describe_metrics(each), "findings": found}
                    for name, each, found in zip(names, metrics, described)
                ]
            }
        )
    elif names:
        click.echo(format_comparison(names, metrics, kind), nl=False)
        for name, found in zip(names, findings):
            if found or kind == "text":
                click.echo("\n" + _format_findings(name, found), err=kind != "text")
    context.exit(0 if len(names) == len(paths) else 2)


def _format_findings(name: str, findings: list[Finding]) -> str:
    lines = [f"{name}: {len(findings) or 'no'} likely mistake{'s' * (len(findings) != 1)}"]
    for kind in dict.fromkeys(finding.kind for finding in findings):
        same = [f"  {finding}" for finding in findings if finding.kind == kind]
        lines += same[:_MOST_OF_A_KIND] + [f"  ... and {len(same) - _MOST_OF_A_KIND:,} more of this kind"] * (
            len(same) > _MOST_OF_A_KIND
        )
    return "\n".join(lines)
