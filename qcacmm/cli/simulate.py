"""qcacmm simulate."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.figures import save_figure
from qcacmm.cli.logic_table import describe_signals, format_logic
from qcacmm.cli.sample_advice import sample_warnings
from qcacmm.cli.step_table import format_steps
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.cmm.steps import Timeline
from qcacmm.formats import authorship
from qcacmm.formats.options import write_options
from qcacmm.formats.traces import WRITERS, write_traces
from qcacmm.model import selection
from qcacmm.model.layout import Array, Layout, Site
from qcacmm.model.signals import Traces
from qcacmm.reports.verdicts import describe_options
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.runs import simulate


def _parse_sites(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[Site]:
    try:
        return [Site(float(x), float(y), int(layer)) for x, y, layer in (value.split(",") for value in values)]
    except ValueError:
        raise click.BadParameter("give X,Y,LAYER, with X and Y in nm and layers counted from 0") from None


@click.command("simulate", short_help="Simulate any layout and print its logic values.")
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
    span: slice | None,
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
    flags.check_outputs(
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
    races = traces.races
    if output:
        write_traces(traces, output)
    if save_options and traces.options:
        write_options(traces.options, save_options, stamp=True)

    lanes = selection.named(traces, signals) if signals else None
    cycles = flags.choose_cycles(span, traces.cycles)
    valid_from = traces.valid_from
    timeline = _find_timeline(circuit, traces, races)
    if plot:
        from qcacmm.drawing.waveforms import draw_waveforms

        captions = timeline.captions(cycles) if timeline else []
        figure = draw_waveforms(traces, lanes, cycles=cycles, title=path.name, valid_from=valid_from, captions=captions)
        save_figure(figure, plot)
    for warning in sample_warnings(traces, exhaustive=exhaustive or not (vectors_path or circuit.design)):
        click.echo(f"Warning: {warning}", err=True)
    if not len(layout.outputs) and not probes:
        click.echo(_point_to_probes(layout), err=as_json)
    if as_json:
        counts = {"cycles": traces.cycles, "samples": traces.samples, "unconverged_samples": traces.unconverged}
        described = describe_signals(traces, lanes, cycles, races, valid_from)
        print_json({"layout": str(path), **describe_options(traces.options), **counts, "signals": described})
        return

    if timeline and not (by_cycle or signals or probes):
        click.echo(format_steps(timeline, cycles if span else timeline.vectors))
    elif traces.signals:
        click.echo(format_logic(traces, lanes, cycles, races, valid_from))
    _print_summary(layout, traces, valid_from)
    if races is not None:
        click.echo(
            f"{_count_valid(races, traces, valid_from):,} values differ between the default engine, "
            f"{seeds} seeds of QCADesigner's, and its run on Windows."
        )


def _find_timeline(circuit: Circuit, traces: Traces, races: Array | None) -> Timeline | None:
    """Return the steps of a generated memory, unless it has lost one of its pins."""
    if not (design := circuit.design):
        return None
    pins = design.spec.input_names + design.spec.memory_names + design.spec.z_names
    return Timeline(design, traces, races) if all(name in traces.rows for name in pins) else None


def _print_summary(layout: Layout, traces: Traces, valid_from: Mapping[str, int]) -> None:
    assert traces.options
    if (latency := max(valid_from.values(), default=0)) >= traces.cycles:
        click.echo(f"The run ends before the latency of {latency} cycles has passed; give more vectors with --vectors.")
    stability = traces.options.convergence
    if traces.unconverged:
        stability = f"{traces.unconverged:,} did not converge"
    click.echo(f"{len(layout.cells):,} cells, {traces.options.engine} engine, {traces.samples:,} samples: {stability}.")


def _count_valid(races: Array, traces: Traces, valid_from: Mapping[str, int]) -> int:
    """Count the races, leaving out the power-up noise, which differs from seed to seed in any circuit."""
    return sum(int(row[valid_from.get(signal.name, 0) :].sum()) for row, signal in zip(races, traces.signals))


def _point_to_probes(layout: Layout) -> str:
    lacks = "no output pins" if len(layout.inputs) else "no pins: no cell is an input or an output"
    example = f", such as --probe {layout.site(len(layout.cells) - 1)}" if len(layout.cells) else ""
    return f"The layout has {lacks}. Watch any cell with --probe X,Y,LAYER{example}."
