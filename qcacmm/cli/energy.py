"""qcacmm energy."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import setting_flags
from qcacmm.cli.figures import save_figure
from qcacmm.cli.terminal import format_table, print_json, print_mismatches, progress_bar
from qcacmm.model.checks import Latency
from qcacmm.model.options import EnergyOptions
from qcacmm.reports.verdicts import describe_options, describe_report, explain_report
from qcacmm.verification.energy import EnergyResult, energy


@click.command("energy", short_help="Measure dissipation by QCADesigner-E's model.")
@flags.layout_argument
@flags.vectors
@flags.table
@flags.plot
@flags.force
@flags.as_json
@setting_flags(EnergyOptions)
@click.pass_context
def command(
    context: click.Context,
    /,
    path: Path,
    vectors_path: Path | None,
    expect: Path | None,
    sequence: bool | None,
    latency: Latency,
    hold: int | None,
    plot: Path | None,
    force: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Print the energy that a layout loses to the bath in each clock cycle, by QCADesigner-E's model and conventions.

    Where the expected logic is known it is checked as by `verify` and in the same run; a failure is exit code 1.

    \b
    Example:
      qcacmm energy layout.qca --plot heat.png
    """
    flags.check_outputs([(plot, flags.FIGURES)], [path, vectors_path, expect], force)
    with progress_bar("Integrating") as progress:
        result = energy(
            path,
            vectors_path,
            table=expect,
            sequence=sequence,
            latency=latency,
            hold=hold,
            progress=progress,
            **settings,
        )
    lost, worked = result.dissipation, result.report.passed if result.report else None
    if plot:
        from qcacmm.drawing.layout import Style, draw_heat

        save_figure(
            draw_heat(
                result.layout, lost.per_cell_ev, Style(title=path.name + ": the circuit FAILED" * (worked is False))
            ),
            plot,
        )
    if as_json:
        totals = {
            "per_cycle_ev": lost.per_cycle_ev.tolist(),
            "total_ev": lost.total_ev,
            "average_ev": lost.average_ev,
            "error_ev": lost.error_ev,
        }
        shares = {name: getattr(result, name) for name in ("per_training_ev", "per_recall_ev", "per_neuron_ev")}
        logic = {"passed": worked, "logic": describe_report(result.report) if result.report else None}
        print_json({"layout": str(path), **totals, **shares, **logic, **describe_options(result.options)})
    else:
        _print(result)
    context.exit(int(worked is False))


def _print(result: EnergyResult) -> None:
    lost, report = result.dissipation, result.report
    click.echo(
        format_table(
            ((cycle, f"{value:.4e}") for cycle, value in enumerate(lost.per_cycle_ev)),
            ["cycle", "to the bath (eV)"],
            "right",
        )
    )
    cycles = len(lost.per_cycle_ev)
    click.echo(f"Total    {lost.total_ev:.3e} eV over {cycles} cycles (balance error {lost.error_ev:+.2e} eV)")
    click.echo(f"Average  {lost.average_ev:.3e} eV a cycle (balance error {lost.error_ev / cycles:+.2e} eV)")
    if result.per_neuron_ev is not None:
        click.echo(
            f"Per operation  {result.per_training_ev:.3e} eV to train, {result.per_recall_ev:.3e} eV to recall\n"
            f"Per neuron     {result.per_neuron_ev:.3e} eV a cycle"
        )
    if not report:
        click.echo(f"The logic was not checked: {result.unjudged}.")
        return
    if report.passed:
        weakest = f"weakest polarization {report.weakest:.3f}"
        click.echo(f"The circuit worked in this run ({report.checks:,} checks, {weakest}), and passes `verify`.")
    elif report.status == "marginal":
        click.echo("The circuit is MARGINAL in `verify`, so these energies are no result.")
    else:
        where = "`verify`" if report.runs else "this run"
        click.echo(f"The circuit FAILED {report.failures:,} checks in {where}, so these energies are no result.")
    for line in report.remarks if report.passed else explain_report(report):
        click.echo(f"  {line}")
    print_mismatches(report)
