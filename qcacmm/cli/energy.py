"""qcacmm energy."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import setting_flags
from qcacmm.cli.main import FAILED
from qcacmm.cli.terminal import print_json, print_mismatches, progress_bar
from qcacmm.formats.outputs import check_outputs
from qcacmm.model.checks import Report
from qcacmm.model.options import EnergyOptions
from qcacmm.reports.json_values import describe_options, describe_report
from qcacmm.reports.tables import format_table
from qcacmm.reports.verdicts import explain_report
from qcacmm.verification.energy import EnergyResult, energy


@click.command("energy")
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
    plot: Path | None,
    force: bool,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Print the energy that a layout loses to the bath in each clock cycle, by QCADesigner-E's model and conventions.

    Where the expected logic is known it is checked as by `verify` and in the same run; a failure is exit code 1.

    \b
    Example:
      qcacmm energy layout.qca --plot heat.png
    """
    check_outputs([(plot, flags.FIGURES)], [path, vectors_path, keywords["expect"], keywords["options"]], force)
    with progress_bar("Integrating") as progress:
        result = energy(path, vectors_path, progress=progress, **keywords)
    if plot:
        from qcacmm.verbs import plotting

        plotting.plot(result, plot)
    if as_json:
        print_json({"layout": str(path), **_describe(result)})
    else:
        _print_energies(result)
        if result.report:
            _print_logic(result.report)
        else:
            click.echo(f"The logic was not checked: {result.unjudged}.")
    if result.report and not result.report.passed:
        context.exit(FAILED)


def _describe(result: EnergyResult) -> dict[str, Any]:
    lost = result.dissipation
    report = result.report
    return {
        "per_cycle_ev": lost.per_cycle_ev.tolist(),
        "total_ev": lost.total_ev,
        "average_ev": lost.average_ev,
        "error_ev": lost.error_ev,
        "per_training_ev": result.per_training_ev,
        "per_recall_ev": result.per_recall_ev,
        "per_neuron_ev": result.per_neuron_ev,
        "passed": report.passed if report else None,
        "logic": describe_report(report) if report else None,
        **describe_options(result.options),
    }


def _print_energies(result: EnergyResult) -> None:
    lost = result.dissipation
    cycles = len(lost.per_cycle_ev)
    rows = [(cycle, f"{energy_ev:.4e}") for cycle, energy_ev in enumerate(lost.per_cycle_ev)]
    click.echo(format_table(rows, ["cycle", "to the bath (eV)"], "right"))
    click.echo(f"Total    {lost.total_ev:.3e} eV over {cycles} cycles (balance error {lost.error_ev:+.2e} eV)")
    click.echo(f"Average  {lost.average_ev:.3e} eV a cycle (balance error {lost.error_ev / cycles:+.2e} eV)")
    if result.per_neuron_ev is not None:
        click.echo(f"Per operation  {result.per_training_ev:.3e} eV to train, {result.per_recall_ev:.3e} eV to recall")
        click.echo(f"Per neuron     {result.per_neuron_ev:.3e} eV a cycle")


def _print_logic(report: Report) -> None:
    if report.passed:
        weakest = f"weakest polarization {report.weakest:.3f}"
        click.echo(f"The circuit worked in this run ({report.checks:,} checks, {weakest}), and passes `verify`.")
    elif report.status == "marginal":
        click.echo("The circuit is MARGINAL in `verify`, so these energies are no result.")
    else:
        where = "`verify`" if report.runs else "this run"
        click.echo(f"The circuit FAILED {report.failures:,} checks in {where}, so these energies are no result.")
    details = report.remarks if report.passed else explain_report(report)
    for line in details:
        click.echo(f"  {line}")
    print_mismatches(report)
