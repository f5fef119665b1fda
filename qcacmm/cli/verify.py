"""qcacmm verify."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.main import ERROR, FAILED
from qcacmm.cli.terminal import print_json, print_mismatches, progress_bar
from qcacmm.formats import authorship
from qcacmm.formats.outputs import check_outputs
from qcacmm.formats.vectors import write_vectors
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.reports.json_values import describe_verdicts
from qcacmm.reports.verdicts import Verdict
from qcacmm.simulation.circuit import files_beside
from qcacmm.verbs.verifying import find_files, verify_file, write_verdicts

_COLOURS = {"pass": "green", "fail": "red", "marginal": "magenta", "error": "yellow"}
_INPUT_FILES = "expect", "options", "against"


@click.command("verify")
@click.argument("paths", metavar="[LAYOUT]...", nargs=-1, type=flags.FILE)
@flags.table
@click.option(
    "--traces", type=flags.FILE, metavar="SAVED", help="Check results saved from QCADesigner, without simulating."
)
@click.option("--against", type=flags.FILE, metavar="GOOD", help="Show what has changed since a layout that worked.")
@flags.as_json
@click.option("--junit", type=flags.FILE, metavar="FILE", help="Write JUnit XML for CI.")
@click.option("--report", "page", type=flags.FILE, metavar="FILE", help="Write a self-contained HTML page.")
@click.option(
    "--save-vectors", type=flags.FILE, metavar="FILE", help="Write the stimulus as a QCADesigner vector table."
)
@flags.force
@flags.seed
@flags.seeds
@engine_flags
@click.pass_context
def command(
    context: click.Context,
    /,
    paths: tuple[Path, ...],
    traces: Path | None,
    as_json: bool,
    junit: Path | None,
    page: Path | None,
    save_vectors: Path | None,
    force: bool,
    **keywords: Any,
) -> None:
    """Simulate layouts as they are on disk, and compare every signal with what it should be.

    A generated memory is compared with the Boolean model, and any other circuit with a formula, a Verilog module or a
    table. It must work in the converged model and in QCADesigner's own runs, unless --engine names one engine. A proof
    covers the vectors that are not run. With no LAYOUT, every .qca and .grid file here and in ./layouts is checked. The
    exit code is 0 for PASS, 1 for FAIL or MARGINAL, and 2 if any check could not run.

    \b
    Examples:
      qcacmm verify
      qcacmm verify examples/majority.qca --expect 'y = maj(a, b, c)'
      qcacmm verify layout.qca --engine qcadesigner --seeds 8 --junit results.xml
    """
    files = find_files(paths, traces, keywords)
    check_outputs(
        [(junit, authorship.JUNIT), (page, (".html", ".htm")), (save_vectors, authorship.VECTORS)],
        [*files, *chain(*map(files_beside, files)), traces, *(keywords[name] for name in _INPUT_FILES)],
        force,
    )
    if save_vectors and (len(files) > 1 or files == [traces]):
        raise click.UsageError("--save-vectors needs exactly one layout")
    keywords["waveforms"] = page is not None
    # One file at a time, so that each verdict is printed as soon as it is known.
    verdicts = []
    for path in files:
        with progress_bar(str(path)) as progress:
            verdict = verify_file(path, traces, progress, keywords)
        if verdict.error:
            click.echo(f"Error: {verdict.error}", err=True)
        if not as_json:
            _print(verdict)
        if save_vectors and verdict.report and verdict.layout:
            _save_vectors(verdict.report, verdict.layout, save_vectors)
        verdicts.append(verdict if page else _without_layout(verdict))

    statuses = [verdict.status for verdict in verdicts]
    if as_json:
        print_json(describe_verdicts(verdicts))
    elif len(files) > 1:
        click.echo(_tally(statuses))
    if junit:
        write_verdicts(verdicts, junit, "junit")
    if page:
        write_verdicts(verdicts, page, "html")
    if "error" in statuses:
        context.exit(ERROR)
    if set(statuses) != {"pass"}:
        context.exit(FAILED)


def _without_layout(verdict: Verdict) -> Verdict:
    """A folder of large layouts need not stay in memory."""
    report = replace(verdict.report, layout=None) if verdict.report else None
    return replace(verdict, layout=None, report=report)


def _tally(statuses: list[str]) -> str:
    counts = [f"{statuses.count('pass')} passed", f"{statuses.count('fail')} failed"]
    if "marginal" in statuses:
        counts.append(f"{statuses.count('marginal')} marginal")
    return ", ".join([*counts, f"{statuses.count('error')} could not be checked"])


def _print(verdict: Verdict) -> None:
    badge = click.style(verdict.status.upper(), _COLOURS[verdict.status], bold=True)
    click.echo(f"{badge} {verdict.path}: {verdict.summary if verdict.report else 'not checked'}")
    for line in verdict.details:
        click.echo(f"  {line}")
    if verdict.report:
        print_mismatches(verdict.report)


def _save_vectors(report: Report, layout: Layout, path: Path) -> None:
    table = report.testbench.table
    write_vectors(table, layout, path, samples=report.qcadesigner_pace * len(table.bits), stamp=True)
