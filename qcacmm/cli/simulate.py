"""qcacmm simulate."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.sample_advice import sample_warnings
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.formats import authorship
from qcacmm.formats.options import write_options
from qcacmm.formats.outputs import check_outputs
from qcacmm.formats.traces import WRITERS, write_traces
from qcacmm.model.layout import Layout, Site
from qcacmm.model.selection import choose_cycles, choose_tracks
from qcacmm.model.signals import Traces
from qcacmm.reports.json_values import describe_options
from qcacmm.reports.logic_table import describe_signals
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.runs import simulate
from qcacmm.verbs.figures import save_figure
from qcacmm.verbs.reading import format_traces, plot_traces


def _parse_sites(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[Site]:
    sites = []
    for value in values:
        try:
            x_nm, y_nm, layer = value.split(",")
            sites.append(Site(float(x_nm), float(y_nm), int(layer)))
        except ValueError:
            raise click.BadParameter("give X,Y,LAYER, with X and Y in nm and layers counted from 0") from None
    return sites


@click.command("simulate")
@flags.layout_argument
@flags.vectors
@flags.exhaustive
@click.option("--by-cycle", is_flag=True, help="For a memory, print a row for each clock cycle, not each vector.")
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
    by_cycle: bool,
    output: Path | None,
    plot: Path | None,
    signals: tuple[str, ...],
    cycles: slice | None,
    probes: list[Site],
    as_json: bool,
    force: bool,
    seed: int | None,
    seeds: int | None,
    save_options: Path | None,
    **settings: Any,
) -> None:
    """Simulate the cells of a layout, and print its logic values.

    A generated memory gets its train-and-recall demonstration, and a row for each vector with that vector's answer. Any
    other layout gets an exhaustive run, and a row for each clock cycle; so does a memory with --by-cycle, --signals or
    --probe. With --seeds, values on which the default engine and QCADesigner's runs disagree are marked as races.

    \b
    Examples:
      qcacmm simulate layout.qca
      qcacmm simulate layout.qca --by-cycle --engine qcadesigner --seed 1 -o layout.sim
    """
    check_outputs(
        [(output, WRITERS), (plot, flags.FIGURES), (save_options, authorship.OPTIONS)],
        [path, vectors_path, settings["options"]],
        force,
    )
    circuit = Circuit.open(path, **settings)
    layout = circuit.layout
    with progress_bar("Simulating") as progress:
        traces = simulate(
            circuit,
            vectors_path,
            exhaustive=exhaustive,
            probes=probes,
            waveforms=bool(output or plot),
            seed=seed,
            seeds=seeds or 0,
            progress=progress,
        )
    if output:
        write_traces(traces, output)
    if save_options and traces.options:
        write_options(traces.options, save_options, stamp=True)

    if plot:
        save_figure(plot_traces(traces, signals, cycles), plot)

    was_exhaustive = exhaustive or not (vectors_path or circuit.design)
    for warning in sample_warnings(traces, was_exhaustive):
        click.echo(f"Warning: {warning}", err=True)
    if not len(layout.outputs) and not probes:
        click.echo(_point_to_probes(layout), err=as_json)
    if as_json:
        print_json({"layout": str(path), **_describe(traces, signals, cycles)})
        return
    table = format_traces(traces, by_cycle=by_cycle, signals=signals, cycles=cycles)
    if traces.signals:
        click.echo(table)
    _print_summary(layout, traces)
    if seeds:
        click.echo(
            f"{_count_races(traces):,} values differ between the default engine, "
            f"{seeds} seeds of QCADesigner's, and its run on Windows."
        )


def _describe(traces: Traces, signals: Sequence[str], cycles: slice | None) -> dict[str, Any]:
    return {
        **describe_options(traces.options),
        "cycles": traces.cycles,
        "samples": traces.samples,
        "unconverged_samples": traces.unconverged,
        "signals": describe_signals(traces, choose_tracks(traces, signals), choose_cycles(cycles, traces.cycles)),
    }


def _print_summary(layout: Layout, traces: Traces) -> None:
    assert traces.options
    latency = max(traces.valid_from.values(), default=0)
    if latency >= traces.cycles:
        click.echo(f"The run ends before the latency of {latency} cycles has passed; give more vectors with --vectors.")
    stability = traces.options.convergence
    if traces.unconverged:
        stability = f"{traces.unconverged:,} did not converge"
    click.echo(f"{len(layout.cells):,} cells, {traces.options.engine} engine, {traces.samples:,} samples: {stability}.")


def _count_races(traces: Traces) -> int:
    """Leave out the power-up noise, which differs from seed to seed in any circuit."""
    assert traces.races is not None
    count = 0
    for signal, races in zip(traces.signals, traces.races):
        first_valid = traces.valid_from.get(signal.name, 0)
        count += int(races[first_valid:].sum())
    return count


def _point_to_probes(layout: Layout) -> str:
    lacks = "no output pins" if len(layout.inputs) else "no pins: no cell is an input or an output"
    example = f", such as --probe {layout.site(len(layout.cells) - 1)}" if len(layout.cells) else ""
    return f"The layout has {lacks}. Watch any cell with --probe X,Y,LAYER{example}."
