"""qcacmm sweep."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.figures import save_figure
from qcacmm.cli.terminal import format_table, print_json, progress_bar
from qcacmm.formats.files import explained, read_text
from qcacmm.model.checks import Latency
from qcacmm.model.layout import Layout
from qcacmm.model.options import settings_of
from qcacmm.model.yields import Sweep
from qcacmm.reports.verdicts import describe_options
from qcacmm.simulation.circuit import Circuit
from qcacmm.sweeps.campaign import plan_study, sweep
from qcacmm.sweeps.defects import DEFECTS
from qcacmm.sweeps.saving import failure_files, save_failure
from qcacmm.sweeps.trials import SINGLE_FAULT, Study, Trial

_SAVED_A_LEVEL = 3


def _parse_settings(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, list[float]]:
    if not all("=" in value for value in values):
        raise click.BadParameter("give SETTING=LEVELS, such as permittivity=8:20:7")
    return {
        name.strip("- ").lower().replace("_", "-"): flags.parse_levels(levels)
        for name, _, levels in (value.partition("=") for value in values)
    }


@click.command("sweep", short_help="Measure yield under defects, and the range of a setting.")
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
@click.option(
    "--trials", type=click.IntRange(1), default=100, show_default=True, metavar="N", help="Trials at each level."
)
@flags.seed
@click.option("-o", "--output", type=flags.FILE, metavar="FILE", help="Append trials to this .csv, and resume from it.")
@flags.plot
@flags.as_json
@flags.force
@click.option(
    "--save-failures",
    "folder",
    type=flags.FILE,
    metavar="FOLDER",
    help=f"Save the first {_SAVED_A_LEVEL} failing trials of each level.",
)
@click.option(
    "--save-trial", "chosen", type=int, multiple=True, metavar="N", help="With --save-failures: save trial N instead."
)
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Local threads.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--one-at-a-time", is_flag=True, help="Run each trial alone, exactly as `verify` would.")
@flags.table
@engine_flags
def command(
    path: Path,
    single_faults: bool,
    vary: dict[str, list[float]],
    trials: int,
    seed: int | None,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
    folder: Path | None,
    chosen: tuple[int, ...],
    workers: int | None,
    scheduler: str | None,
    one_at_a_time: bool,
    expect: Path | None,
    sequence: bool | None,
    latency: Latency,
    hold: int | None,
    **settings: Any,
) -> None:
    """Verify many damaged copies of a layout, or one copy under many settings.

    LEVELS is a list such as 0,1,2 or a range LOW:HIGH:COUNT. Each defect and setting is swept on its own.

    \b
    Examples:
      qcacmm sweep layout.qca --displace 0,1,2 --trials 32 -o trials.csv
      qcacmm sweep layout.qca --vary permittivity=4:40:5
    """
    defects = {kind: levels for kind in DEFECTS if (levels := settings.pop(kind.replace("-", "_")))}
    if not (defects or vary or single_faults):
        raise click.UsageError("say what to sweep: a defect such as --displace 0,1,2, or --vary, or --single-faults")
    if plot and single_faults and (defects or vary):
        raise click.UsageError("--plot draws either curves or the critical cells; run --single-faults on its own")
    if chosen and not folder:
        raise click.UsageError("--save-trial needs --save-failures FOLDER")
    circuit = Circuit.open(path, expect=expect, sequence=sequence, latency=latency, hold=hold, seed=seed, **settings)
    layout = circuit.layout
    table_path = circuit.table_file
    inputs = [path, table_path, circuit.settings_file]
    # Trials are only ever appended, and the journal itself refuses a file that is not a sweep's.
    flags.check_outputs([(output, [".csv"])], inputs, force=True)
    flags.check_outputs([(plot, flags.FIGURES)], inputs, force)
    study = plan_study(circuit, lanes=not one_at_a_time)
    with progress_bar("Running trials") as progress:
        result = sweep(
            study,
            defects,
            vary,
            single_faults=single_faults,
            trials=trials,
            journal=output,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        print_json(
            {"layout": str(path), "seed": study.seed, **_describe(layout, result), **describe_options(study.options)}
        )
    else:
        _print(layout, result)
    if plot:
        _plot(study, result, path.name, plot)
    if folder:
        table_text = read_text(table_path) if table_path else ""

        def save(trial: Trial) -> Path | None:
            flags.check_outputs(failure_files(trial, folder), inputs, force)
            return save_failure(study, trial, folder, table_text)

        with explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
        count = _save_failures(result, chosen, save)
        click.echo(f"Saved {count} failing {'trial' if count == 1 else 'trials'} in {folder}.", err=True)


def _describe(layout: Layout, result: Sweep) -> dict[str, Any]:
    points = [
        {
            "kind": p.kind,
            "level": p.level,
            "trials": p.trials,
            "yield": p.share,
            "interval": p.interval,
            "recall_accuracy": p.recall,
            "failed_trials": p.failed,
        }
        for p in result.points
    ]
    critical = [{"trial": cell, **layout.site(cell)._asdict()} for cell in result.critical]
    faults = {"removed": len(result.removed), "critical": critical} if result.removed else None
    return {"points": points, "ranges": [window._asdict() for window in result.windows], "single_faults": faults}


def _print(layout: Layout, result: Sweep) -> None:
    if defects := [point for point in result.points if point.kind in DEFECTS]:
        header = ["defect", "level", "trials", "yield", "95% interval"] + ["recall accuracy"] * any(
            p.recall is not None for p in defects
        )
        rows = [
            (
                p.kind,
                f"{p.level:g}",
                p.trials,
                f"{p.share:.3f}",
                "{:.3f} to {:.3f}".format(*p.interval),
                "-" if p.recall is None else f"{p.recall:.3f}",
            )
            for p in defects
        ]
        click.echo(format_table((row[: len(header)] for row in rows), header, "right"))
    if values := [point for point in result.points if point.kind not in DEFECTS]:
        click.echo(
            format_table(
                ((p.kind, f"{p.level:g}", "fails" if p.failed else "passes") for p in values),
                ["setting", "value", "verdict"],
                "right",
            )
        )
    for window in result.windows:
        edges = [f"{value:g}" for value in (window.fails_below, window.fails_above) if value is not None]
        beyond = f"it fails at {' and at '.join(edges)}" if edges else "no value that was tried fails"
        click.echo(f"{window.kind} passes from {window.low:g} to {window.high:g}; {beyond}.")
    if result.removed:
        spare = [str(layout.site(cell)) for cell in sorted(set(result.removed) - set(result.critical))]
        click.echo(f"{len(result.critical):,} of {len(result.removed):,} cells are critical: each is needed.")
        click.echo(f"Spare: {'  '.join(spare[:40]) or 'none'}{'  ...' * (len(spare) > 40)}")


def _plot(study: Study, result: Sweep, title: str, path: Path) -> None:
    from qcacmm.drawing.curves import draw_yields
    from qcacmm.drawing.layout import Style, draw_critical

    captions = {kind: f"{kind} ({defect.unit})" for kind, defect in DEFECTS.items()}
    captions |= {setting.flag: setting.text for setting in settings_of(study.options).values()}
    if result.points:
        save_figure(draw_yields(result, captions, title), path)
    else:
        save_figure(draw_critical(study.layout, result.removed, result.critical, Style(title=title)), path)


def _save_failures(result: Sweep, chosen: Sequence[int], save: Callable[[Trial], Path | None]) -> int:
    """Save the `chosen` failing trials of each level, or else its first few. Return how many were saved."""
    groups = [(point.kind, point.level, point.failed) for point in result.points]
    groups.append((SINGLE_FAULT, 0.0, tuple(result.critical)))
    count = 0
    for kind, level, failed in groups:
        paths = (save(Trial(kind, level, number)) for number in failed if not chosen or number in chosen)
        count += len(list(islice(filter(None, paths), len(chosen) or _SAVED_A_LEVEL)))
    return count
