"""qcacmm sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.errors import counted
from qcacmm.formats.outputs import check_outputs
from qcacmm.model.yields import Point, Sweep, Window
from qcacmm.reports.json_values import describe_options
from qcacmm.reports.tables import format_table
from qcacmm.simulation.circuit import Circuit
from qcacmm.sweeps.campaign import USUAL_TRIALS, sweep
from qcacmm.sweeps.defects import DEFECTS
from qcacmm.sweeps.levels import DEFECT_KEYWORDS
from qcacmm.sweeps.saving import SAVED_A_LEVEL

_MOST_SPARE_CELLS_LISTED = 40


def _parse_settings(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, list[float]]:
    """Return the levels of each setting. Those of a setting that is repeated add up."""
    levels: dict[str, list[float]] = {}
    for value in values:
        if "=" not in value:
            raise click.BadParameter("give SETTING=LEVELS, such as permittivity=8:20:7")
        name, text = value.split("=", 1)
        known = levels.setdefault(name, [])
        known += [level for level in flags.parse_levels(text) if level not in known]
    return levels


@click.command("sweep")
@flags.layout_argument
@flags.combine(*(flags.levels(f"--{kind}", f"Defect: {defect.text}.") for kind, defect in DEFECTS.items()))
@click.option("--single-faults", is_flag=True, help="Remove each cell in turn, to find the critical ones.")
@click.option(
    "--vary",
    multiple=True,
    metavar="SETTING=LEVELS",
    callback=_parse_settings,
    help="Try an engine setting at these values.",
)
@flags.trials(USUAL_TRIALS)
@flags.seed
@click.option("-o", "--output", type=flags.FILE, metavar="FILE", help="Append trials to this .csv, and resume from it.")
@flags.plot
@flags.as_json
@flags.force
@click.option(
    "--save-failures",
    type=flags.FILE,
    metavar="FOLDER",
    help=f"Save the first {SAVED_A_LEVEL} failing trials of each level.",
)
@click.option("--save-trial", type=int, multiple=True, metavar="N", help="With --save-failures: save trial N instead.")
@flags.pool
@click.option("--one-at-a-time", is_flag=True, help="Run each trial alone, exactly as `verify` would.")
@flags.table
@engine_flags
def command(
    path: Path,
    single_faults: bool,
    vary: dict[str, list[float]],
    trials: int,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
    save_failures: Path | None,
    save_trial: tuple[int, ...],
    workers: int | None,
    scheduler: str | None,
    one_at_a_time: bool,
    **keywords: Any,
) -> None:
    """Verify many damaged copies of a layout, or one copy under many settings.

    LEVELS is a list such as 0,1,2 or a range LOW:HIGH:COUNT. Each defect and setting is swept on its own.

    \b
    Examples:
      qcacmm sweep layout.qca --displace 0,1,2 --trials 32 -o trials.csv
      qcacmm sweep layout.qca --vary permittivity=4:40:5
    """
    levels = {kind: keywords.pop(word) for word, kind in DEFECT_KEYWORDS.items()}
    defects = {kind: values for kind, values in levels.items() if values}
    if plot and single_faults and (defects or vary):
        raise click.UsageError("--plot draws either curves or the critical cells; run --single-faults on its own")
    circuit = Circuit.open(path, **keywords)
    inputs = [path, circuit.table_file, circuit.settings_file]
    # Trials are only ever appended, and the journal itself refuses a file that is not a sweep's.
    check_outputs([(output, [".csv"])], inputs, force=True)
    check_outputs([(plot, flags.FIGURES)], inputs, force)
    with progress_bar("Running trials") as progress:
        result = sweep(
            circuit,
            defects,
            vary=vary,
            single_faults=single_faults,
            trials=trials,
            output=output,
            save_failures=save_failures,
            save_trial=save_trial,
            force=force,
            workers=workers,
            scheduler=scheduler,
            one_at_a_time=one_at_a_time,
            progress=progress,
        )
    if as_json:
        print_json({"layout": str(path), "seed": result.seed, **_describe(result), **describe_options(result.options)})
    else:
        _print(result)
    if plot:
        from qcacmm.verbs import plotting

        plotting.plot(result, plot)
    if save_failures:
        click.echo(f"Saved {counted(len(result.saved), 'failing trial')} in {save_failures}.", err=True)


def _describe(result: Sweep) -> dict[str, Any]:
    points = [
        {
            "kind": point.kind,
            "level": point.level,
            "trials": point.trials,
            "yield": point.share,
            "interval": point.interval,
            "recall_accuracy": point.recall,
            "failed_trials": point.failed,
        }
        for point in result.points
    ]
    critical = [{"trial": cell, **result.layout.site(cell)._asdict()} for cell in result.critical]
    faults = {"removed": len(result.removed), "critical": critical} if result.removed else None
    return {"points": points, "ranges": [window._asdict() for window in result.windows], "single_faults": faults}


def _print(result: Sweep) -> None:
    defects = [point for point in result.points if point.kind in DEFECTS]
    settings = [point for point in result.points if point.kind not in DEFECTS]
    if defects:
        _print_yields(defects)
    if settings:
        rows = [(point.kind, f"{point.level:g}", "fails" if point.failed else "passes") for point in settings]
        click.echo(format_table(rows, ["setting", "value", "verdict"], "right"))
    for window in result.windows:
        _print_window(window)
    if result.removed:
        _print_single_faults(result)


def _print_yields(points: Sequence[Point]) -> None:
    header = ["defect", "level", "trials", "yield", "95% interval"]
    with_recall = any(point.recall is not None for point in points)
    if with_recall:
        header.append("recall accuracy")
    rows = []
    for point in points:
        low, high = point.interval
        row = [point.kind, f"{point.level:g}", point.trials, f"{point.share:.3f}", f"{low:.3f} to {high:.3f}"]
        if with_recall:
            row.append("-" if point.recall is None else f"{point.recall:.3f}")
        rows.append(row)
    click.echo(format_table(rows, header, "right"))


def _print_window(window: Window) -> None:
    edges = [f"{value:g}" for value in (window.fails_below, window.fails_above) if value is not None]
    beyond = f"it fails at {' and at '.join(edges)}" if edges else "no value that was tried fails"
    click.echo(f"{window.kind} passes from {window.low:g} to {window.high:g}; {beyond}.")


def _print_single_faults(result: Sweep) -> None:
    spare = sorted(set(result.removed) - set(result.critical))
    sites = [str(result.layout.site(cell)) for cell in spare[:_MOST_SPARE_CELLS_LISTED]]
    if len(spare) > len(sites):
        sites.append("...")
    click.echo(f"{len(result.critical):,} of {len(result.removed):,} cells are critical: each is needed.")
    click.echo(f"Spare: {'  '.join(sites) or 'none'}")
