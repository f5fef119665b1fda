"""qcacmm verify."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import choose_options, engine_flags
from qcacmm.cli.inputs import find_table
from qcacmm.cli.terminal import print_json, print_mismatches, progress_bar
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import refuse_edited
from qcacmm.formats.layout_reader import read_layout
from qcacmm.formats.truth_table import read_truth_table
from qcacmm.formats.vectors import write_vectors
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.reports.verdicts import Verdict, describe_verdict
from qcacmm.verification.tables import Latency
from qcacmm.verification.verdict import verify, verify_traces

_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


@dataclass(frozen=True)
class _Request:
    expect: Path | None
    sequence: bool | None
    latency: Latency
    hold: int | None
    traces: Path | None
    seed: int | None
    seeds: int | None
    settings: dict[str, Any]

    def judge(self, path: Path) -> Verdict:
        start, layout, seed = time.monotonic(), None, flags.choose_seed(self.seed)
        try:
            layout = None if path == self.traces else read_layout(path)
            table = find_table(path, layout, self.expect)
            report = self._check(layout, table, seed)
        except QcacmmError as error:
            return Verdict(str(path), seed, time.monotonic() - start, error=str(error), layout=layout)
        return Verdict(
            str(path), seed, time.monotonic() - start, str(table or "the Boolean memory"), report, layout=layout
        )

    def _check(self, layout: Layout | None, table_path: Path | None, seed: int) -> Report:
        if self.traces:
            from qcacmm.formats.results import read_traces

            traces = read_traces(self.traces)
            table = read_truth_table(table_path, traces, sequence=self.sequence) if table_path else None
            return verify_traces(traces, table, layout, latency=self.latency)
        assert layout
        table = read_truth_table(table_path, layout, sequence=self.sequence) if table_path else None
        options = choose_options(layout, self.settings, self.seed)
        with progress_bar(layout.source) as progress:
            return verify(
                layout,
                table,
                options,
                latency=self.latency,
                hold=self.hold or 1,
                seed=seed,
                seeds=self.seeds or 0,
                progress=progress,
            )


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
    **rest: Any,
) -> None:
    """Simulate layouts as they are on disk, and compare every signal with what it should be.

    A generated memory is compared with the Boolean model, and any other circuit with a table. With no LAYOUT, every
    .qca file here and in ./layouts is checked. The exit code is 0 for a pass, 1 for a mismatch, and 2 if any check
    could not run.

    \b
    Examples:
      qcacmm verify
      qcacmm verify layout.qca --engine qcadesigner --seeds 8 --junit results.xml
    """
    named = {name: rest.pop(name) for name in ("expect", "sequence", "latency", "hold", "traces", "seed", "seeds")}
    request = _Request(**named, settings=rest)
    if request.traces and (len(paths) > 1 or request.seeds or any(value is not None for value in rest.values())):
        raise click.UsageError("--traces simulates nothing: give it at most one layout, and no engine settings")
    files = _find_files(paths, request.traces)
    flags.check_outputs(
        [(junit, ()), (page, (".html", ".htm")), (save_vectors, ())],
        [*files, request.expect, request.traces, rest["options_path"]],
    )
    if save_vectors:
        if len(files) > 1 or files == [request.traces]:
            raise click.UsageError("--save-vectors needs exactly one layout")
        refuse_edited([save_vectors], "choose another name")
    verdicts = []
    for path in files:
        verdict = request.judge(path)
        if verdict.error:
            click.echo(f"Error: {verdict.error}", err=True)
        if not as_json:
            _print(verdict)
        if save_vectors and verdict.report and verdict.layout:
            write_vectors(verdict.report.testbench.table, verdict.layout, save_vectors, stamp=True)
        verdicts.append(verdict if page else replace(verdict, layout=None))
    statuses = [verdict.status for verdict in verdicts]
    if as_json:
        print_json(
            {"passed": set(statuses) == {"pass"}, "results": [describe_verdict(verdict) for verdict in verdicts]}
        )
    elif len(files) > 1:
        click.echo("{} passed, {} failed, {} could not be checked".format(*map(statuses.count, _COLOURS)))
    _write_reports(verdicts, junit, page)
    context.exit(2 if "error" in statuses else 1 if "fail" in statuses else 0)


def _find_files(paths: tuple[Path, ...], traces: Path | None) -> list[Path]:
    """Expand folders. Saved traces bring the layout of their name, if there is one."""
    if traces and not paths:
        return [beside if (beside := traces.parent / f"{traces.stem}.qca").is_file() else traces]
    files = []
    for path in paths or (Path(), *filter(Path.is_dir, [Path("layouts")])):
        inside = (
            sorted(each for each in path.iterdir() if each.suffix.lower() == ".qca" and not each.is_dir())
            if path.is_dir()
            else [path]
        )
        if paths and not inside:
            raise QcacmmError("this folder holds no .qca file", path)
        files += inside
    if not files:
        raise QcacmmError(
            "no .qca file is here or in ./layouts; name one, or make one with `qcacmm generate --neurons 4`"
        )
    return files


def _print(verdict: Verdict) -> None:
    badge = click.style(verdict.status.upper(), _COLOURS[verdict.status], bold=True)
    click.echo(f"{badge} {verdict.path}: {verdict.summary if verdict.report else 'not checked'}")
    for line in verdict.details:
        click.echo(f"  {line}")
    if verdict.report:
        print_mismatches(verdict.report)


def _write_reports(verdicts: list[Verdict], junit: Path | None, page: Path | None) -> None:
    if junit:
        from qcacmm.reports.junit import write_junit

        write_junit(verdicts, junit)
    if page:
        from qcacmm.reports.html import write_html

        write_html(verdicts, page)
