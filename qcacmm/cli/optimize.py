"""qcacmm optimize."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import setting_flags
from qcacmm.cli.main import FAILED, INTERRUPTED
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.errors import counted, listing
from qcacmm.model.checks import Finding
from qcacmm.model.options import BistableOptions
from qcacmm.model.yields import Point
from qcacmm.search.optimizing import GOALS, USUAL_TIME_S, USUAL_TRIALS, USUAL_WORK, optimize
from qcacmm.search.results import Optimized
from qcacmm.sweeps.defects import DEFECTS

_MOST_LATENCIES = 8

_ENDINGS = {
    "done": "The search ended after {runs}.",
    "work": "The search used its work, in {runs}; --work allows more.",
    "time": "The time ran out after {runs}, so another run may end elsewhere; --time allows more.",
    "interrupt": "Interrupted after {runs}.",
}


@click.command("optimize")
@flags.layout_argument
@click.option("--for", "goal", type=click.Choice(GOALS, case_sensitive=False), required=True, help="What to achieve.")
@click.option("-o", "--output", type=flags.FILE, metavar="OUT", required=True, help="A layout, text grid or tile file.")
@click.option("--tile", metavar="NAME", help="The tile to edit, if LAYOUT is a style or a file of several.")
@flags.table
@flags.combine(*(flags.levels(f"--{kind}", f"Defect: {each.text}.", "LEVEL") for kind, each in DEFECTS.items()))
@flags.trials(USUAL_TRIALS, "New trials for each yield that is reported.")
@click.option(
    "--work", type=click.IntRange(1), default=USUAL_WORK, show_default=True, metavar="RUNS", help="The search's length."
)
@click.option(
    "--time", type=flags.Number(), default=USUAL_TIME_S, show_default=True, metavar="SECONDS", help="End it sooner."
)
@flags.seed
@flags.pool
@flags.as_json
@flags.force
@setting_flags(BistableOptions)
@click.pass_context
def command(context: click.Context, /, path: Path, output: Path, as_json: bool, **keywords: Any) -> None:
    """Add, remove, move and rezone cells: to repair a layout, to raise its yield, or to leave fewer cells.

    LAYOUT is any circuit that `verify` can judge, a file of tiles or a style. Its pins, function and clock grid are
    kept, and OUT passes `verify`. If nothing passes, nothing is written and the exit code is 1. Ctrl-C keeps the best
    result so far. Without a defect, cells are displaced so far that the layout is neither always nor never right.

    \b
    Examples:
      qcacmm optimize examples/inverter.qca --for repair --expect 'y = a' -o buffer.qca
      qcacmm optimize examples/majority.qca --for yield --displace 1.5 --time 2 -o sturdy.txt
    """
    with progress_bar("Searching") as progress:
        result = optimize(path, output=output, progress=progress, **keywords)
    if as_json:
        print_json({"layout": str(path), "output": str(output) if result.passed else None, **_describe(result)})
    else:
        _print(result, path, output)
    if result.stopped == "interrupt":
        context.exit(INTERRUPTED)
    if not result.passed:
        context.exit(FAILED)


def _describe(result: Optimized) -> dict[str, Any]:
    return {
        "goal": result.goal,
        "seed": result.seed,
        "stopped": result.stopped,
        "runs": result.runs,
        "passed_before": result.passed_before,
        "passed": result.passed,
        "clock_scheme": result.scheme,
        "latencies": result.report.latencies if result.report else None,
        "cells_before": result.cells_before,
        "cells_after": result.cells_after,
        "changes": [_describe_change(change, bool(result.tiles)) for change in result.changes],
        "yield_before": _describe_yield(result.yield_before),
        "yield_after": _describe_yield(result.yield_after),
    }


def _describe_change(change: Finding, is_in_tile: bool) -> dict[str, Any]:
    place = dict(zip(("x", "y", "layer"), change.site)) if is_in_tile else change.site._asdict()
    return {"kind": change.kind, **place, "text": change.text}


def _describe_yield(point: Point | None) -> dict[str, Any] | None:
    if not point:
        return None
    numbers = {"level": point.level, "trials": point.trials, "yield": point.share, "interval": point.interval}
    return {"kind": point.kind, **numbers}


def _print(result: Optimized, path: Path, output: Path) -> None:
    ending = _ENDINGS[result.stopped].format(runs=counted(result.runs, "run"))
    if not result.report:
        click.echo(f"{path} fails, and no edit that was tried makes it pass. Nothing was written.\n{ending}")
        return
    if result.passed_before and result.goal == "repair":
        click.echo(f"{path} passes already, so nothing was changed.\nWrote {output}.")
        return
    if not result.passed_before and result.goal != "repair":
        click.echo(f"{path} fails as it is, so it was repaired first.")
    cells = f"{result.cells_before:,} cells before, {result.cells_after:,} after"
    click.echo(f"{counted(len(result.changes), 'change')}; {cells}.")
    for change in result.changes:
        click.echo(f"  {change}")
    if result.scheme:
        click.echo(f"It keeps the {result.scheme} clock grid.")
    if result.yield_before and result.yield_after:
        _print_yields(result.yield_before, result.yield_after, bool(result.tiles))
    click.echo(ending)
    latencies = listing([f"{name} {cycles}" for name, cycles in result.report.latencies.items()], _MOST_LATENCIES)
    timing = "" if result.tiles else f"; latency {latencies}"
    click.echo(f"Wrote {output}, which passes{timing}.")


def _print_yields(before: Point, after: Point, is_of_tile: bool) -> None:
    whose = " of a small array" if is_of_tile else ""
    click.echo(f"Yield{whose} under --{after.kind} {after.level:g}, in {counted(after.trials, 'new trial')}:")
    for name, point in ("before", before), ("after", after):
        low, high = point.interval
        click.echo(f"  {name:6}  {point.share:.3f}  (95% interval {low:.3f} to {high:.3f})")
    if after.interval[1] < before.interval[0]:
        click.echo("The result is less robust than the original.")
