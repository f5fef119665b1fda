"""qcacmm simulate."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import choose_options, engine_flags
from qcacmm.cli.figures import save_figure
from qcacmm.cli.inputs import choose_vectors
from qcacmm.cli.logic_table import describe_signals, format_logic
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.cmm.spec import find_design
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import TRACES_START, read_start, refuse_edited
from qcacmm.formats.layout_reader import read_layout
from qcacmm.formats.options import write_options
from qcacmm.formats.traces import WRITERS, write_traces
from qcacmm.model import selection
from qcacmm.model.layout import Site
from qcacmm.model.options import BistableOptions, ReplayOptions
from qcacmm.reports.verdicts import describe_options
from qcacmm.simulation import find_races, simulate

_FEW_SAMPLES_A_CYCLE = 64


def _parse_sites(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[Site]:
    try:
        return [Site(float(x), float(y), int(layer)) for x, y, layer in (value.split(",") for value in values)]
    except ValueError:
        raise click.BadParameter("give X,Y,LAYER, with X and Y in nm and layers counted from 0") from None


@click.command("simulate", short_help="Simulate any layout and print its logic values.")
@flags.layout_argument
@flags.vectors
@flags.exhaustive
@click.option("-o", "--output", type=flags.FILE, metavar="FILE", help="Write full traces as .sim, .csv, .npz or .vcd.")
@flags.plot
@click.option(
    "--signals", multiple=True, metavar="NAMES", help="Show these signals and buses only; * matches any text."
)
@flags.cycles
@click.option(
    "--probe", "probes", multiple=True, metavar="X,Y,LAYER", callback=_parse_sites, help="Also record this cell."
)
@flags.as_json
@flags.force
@flags.seed
@flags.seeds
@click.option(
    "--save-options", type=flags.FILE, metavar="FILE", help="Write the settings as a QCADesigner option file."
)
@engine_flags
def command(
    path: Path,
    vectors_path: Path | None,
    exhaustive: bool,
    output: Path | None,
    plot: Path | None,
    signals: tuple[str, ...],
    span: slice | None,
    probes: list[Site],
    as_json: bool,
    force: bool,
    seed: int | None,
    seeds: int | None,
    save_options: Path | None,
    **settings: Any,
) -> None:
    """Simulate the cells of a layout, and print each signal's logic value in each clock cycle.

    A generated layout gets its train-and-recall demonstration, and any other an exhaustive run. With --seeds, values on
    which the default engine and QCADesigner's runs disagree are marked as races.

    \b
    Examples:
      qcacmm simulate layout.qca
      qcacmm simulate layout.qca --engine qcadesigner --seed 1 -o layout.sim
    """
    flags.check_outputs(
        [(output, WRITERS), (plot, flags.FIGURES), (save_options, ())],
        [path, vectors_path, settings["options_path"]],
        force,
    )
    if not force:
        _keep_users_files(output, save_options)
    layout = read_layout(path)
    vectors, options = choose_vectors(layout, vectors_path, exhaustive), choose_options(layout, settings, seed)
    if seed is not None and not seeds and not isinstance(options, ReplayOptions):
        raise QcacmmError(f"the {options.engine} engine has no randomness to seed; add --engine qcadesigner")
    with progress_bar("Simulating") as progress:
        traces = simulate(
            layout,
            vectors,
            options,
            exhaustive=not vectors,
            probes=probes,
            waveforms=bool(output or plot),
            progress=progress,
        )
    with progress_bar("Comparing seeds") as progress:
        races = (
            find_races(layout, vectors, traces, seeds, first=flags.choose_seed(seed), progress=progress)
            if seeds
            else None
        )
    if output:
        write_traces(traces, output)
    if save_options and traces.options:
        write_options(traces.options, save_options, stamp=True)
    lanes, cycles = selection.named(traces, signals) if signals else None, flags.choose_cycles(span, traces.cycles)
    if plot:
        from qcacmm.drawing.waveforms import draw_waveforms

        save_figure(draw_waveforms(traces, lanes, cycles=cycles, title=path.name), plot)
    if isinstance(options, BistableOptions) and traces.samples < _FEW_SAMPLES_A_CYCLE * traces.cycles:
        click.echo(
            f"Warning: {traces.samples // traces.cycles} samples a cycle are few; results may change with more.",
            err=True,
        )
    if as_json:
        counts = {"cycles": traces.cycles, "samples": traces.samples, "unconverged_samples": traces.unconverged}
        print_json(
            {
                "layout": str(path),
                **describe_options(traces.options),
                **counts,
                "signals": describe_signals(traces, lanes, cycles, races),
            }
        )
        return
    click.echo(format_logic(traces, lanes, cycles, races))
    stability = "stopped on the last cell alone" if isinstance(options, ReplayOptions) else "all converged"
    stability = f"{traces.unconverged:,} did not converge" if traces.unconverged else stability
    click.echo(f"{len(layout.cells):,} cells, {options.engine} engine, {traces.samples:,} samples: {stability}.")
    if design := find_design(layout):
        click.echo(f"The latency is {design.timing.latency} cycles. Until it has passed, z may show power-up noise.")
    if races is not None:
        click.echo(f"{int(races.sum()):,} values differ between the default engine and {seeds} seeds of QCADesigner's.")


def _keep_users_files(output: Path | None, save_options: Path | None) -> None:
    """A CSV beside a layout is often its truth table, so only our own traces are overwritten."""
    is_table = output and output.suffix.lower() == ".csv" and output.is_file()
    if output and is_table and not TRACES_START.startswith(read_start(output)[: len(TRACES_START)]):
        raise QcacmmError("it holds something other than traces; use --force to overwrite it", output)
    refuse_edited([save_options] if save_options else [], "use --force to overwrite it")
