"""qcacmm verify."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.inputs import find_layouts
from qcacmm.cli.terminal import print_json, print_mismatches, progress_bar
from qcacmm.errors import QcacmmError
from qcacmm.formats import authorship
from qcacmm.formats.options import SETTINGS_SUFFIX
from qcacmm.formats.vectors import write_vectors
from qcacmm.model.checks import Latency, Report
from qcacmm.model.layout import Layout
from qcacmm.reports.verdicts import Verdict, describe_verdict
from qcacmm.verification.verdict import verify

_COLOURS = {"pass": "green", "fail": "red", "marginal": "magenta", "error": "yellow"}


@dataclass(frozen=True)
class _Request:
    expect: Path | None
    sequence: bool | None
    latency: Latency
    hold: int | None
    traces: Path | None
    seed: int | None
    seeds: int | None
    waveforms: bool
    settings: dict[str, Any]

    def judge(self, path: Path) -> Verdict:
        start = time.monotonic()
        seed = flags.choose_seed(self.seed)
        try:
            report = self._check(path)
        except QcacmmError as error:
            return Verdict(str(path), seed, time.monotonic() - start, error=str(error))
        table = report.check.table if report.check else None
        against = table.source if table else "the Boolean memory"
        return Verdict(str(path), seed, time.monotonic() - start, against, report, layout=report.layout)

    def _check(self, path: Path) -> Report:
        check: dict[str, Any] = {
            "table": self.expect,
            "sequence": self.sequence,
            "latency": self.latency,
            "hold": self.hold,
        }
        if self.traces:
            from qcacmm.verification.saved import verify_traces

            return verify_traces(self.traces, layout=None if path == self.traces else path, **check)
        with progress_bar(str(path)) as progress:
            runs: dict[str, Any] = {"seed": self.seed, "seeds": self.seeds or 0, "waveforms": self.waveforms}
            return verify(path, progress=progress, **check, **runs, **self.settings)


@click.command("verify", short_help="Check layouts against the Boolean model or a table.")
@click.argument("paths", metavar="[LAYOUT]...", nargs=-1, type=flags.FILE)
@flags.table
@click.option(
    "--traces", type=flags.FILE, metavar="SAVED", help="Check results saved from QCADesigner, without simulating."
)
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
    as_json: bool,
    junit: Path | None,
    page: Path | None,
    save_vectors: Path | None,
    force: bool,
    **rest: Any,
) -> None:
    """Simulate layouts as they are on disk, and compare every signal with what it should be.

    A generated memory is compared with the Boolean model, and any other circuit with a table. It must work in the
    converged model and in QCADesigner's own runs, unless --engine names one engine. With no LAYOUT, every .qca file
    here and in ./layouts is checked. The exit code is 0 for PASS, 1 for FAIL or MARGINAL, and 2 if any check could not
    run.

    \b
    Examples:
      qcacmm verify
      qcacmm verify layout.qca --engine qcadesigner --seeds 8 --junit results.xml
    """
    named = {name: rest.pop(name) for name in ("expect", "sequence", "latency", "hold", "traces", "seed", "seeds")}
    request = _Request(**named, waveforms=bool(page), settings=rest)
    if request.traces and (len(paths) > 1 or request.seeds or any(value is not None for value in rest.values())):
        raise click.UsageError("--traces simulates nothing: give it at most one layout, and no engine settings")
    files = _find_files(paths, request.traces)
    flags.check_outputs(
        [(junit, authorship.JUNIT), (page, (".html", ".htm")), (save_vectors, authorship.VECTORS)],
        [*files, *_files_beside(files), request.expect, request.traces, rest["options"]],
        force,
    )
    if save_vectors and (len(files) > 1 or files == [request.traces]):
        raise click.UsageError("--save-vectors needs exactly one layout")
    verdicts = []
    for path in files:
        verdict = request.judge(path)
        if verdict.error:
            click.echo(f"Error: {verdict.error}", err=True)
        if not as_json:
            _print(verdict)
        if save_vectors and verdict.report and verdict.layout:
            _save_vectors(verdict.report, verdict.layout, save_vectors)
        verdicts.append(verdict if page else _without_layout(verdict))
    statuses = [verdict.status for verdict in verdicts]
    if as_json:
        print_json(
            {"passed": set(statuses) == {"pass"}, "results": [describe_verdict(verdict) for verdict in verdicts]}
        )
    elif len(files) > 1:
        click.echo(_tally(statuses))
    _write_reports(verdicts, junit, page)
    context.exit(2 if "error" in statuses else 0 if set(statuses) == {"pass"} else 1)


def _find_files(paths: tuple[Path, ...], traces: Path | None) -> list[Path]:
    """Expand folders. Saved traces bring the layout of their name, if there is one."""
    if traces and not paths:
        return [beside if (beside := traces.parent / f"{traces.stem}.qca").is_file() else traces]
    return find_layouts(paths)


def _files_beside(files: list[Path]) -> list[Path]:
    """Return the tables and settings that are read without being named."""
    beside = [path.parent / (path.stem + suffix) for path in files for suffix in (".csv", ".CSV", SETTINGS_SUFFIX)]
    return [path for path in beside if path.is_file()]


def _without_layout(verdict: Verdict) -> Verdict:
    """A folder of large layouts need not stay in memory."""
    return replace(verdict, layout=None, report=verdict.report and replace(verdict.report, layout=None))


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


def _write_reports(verdicts: list[Verdict], junit: Path | None, page: Path | None) -> None:
    if junit:
        from qcacmm.reports.junit import write_junit

        write_junit(verdicts, junit)
    if page:
        from qcacmm.reports.html import write_html

        write_html(verdicts, page)
