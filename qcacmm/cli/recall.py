"""qcacmm recall."""

from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.main import FAILED
from qcacmm.cli.terminal import print_json, progress_bar
from qcacmm.cmm.session import RULES
from qcacmm.formats.outputs import check_outputs
from qcacmm.reports.json_values import describe_options
from qcacmm.reports.tables import format_table
from qcacmm.verification.association import open_association
from qcacmm.verification.recall import USUAL_TRIALS, Accuracy, Recall, measure_accuracy, present_cues


@click.command("recall")
@click.argument("pairs", metavar="PAIRS.csv", type=flags.FILE)
@click.option("--cue", "cue_texts", multiple=True, metavar="BITS", help="A cue; repeatable.  [default: every stored x]")
@click.option("--cues", "cues_path", type=flags.FILE, metavar="FILE", help="A file of cues, one a line.")
@click.option(
    "--layout",
    "layout_path",
    type=flags.FILE,
    metavar="FILE",
    help="Use this generated array.  [default: one sized to fit]",
)
@click.option(
    "--readout", type=click.Choice(RULES, case_sensitive=False), help="How sums become bits.  [default: willshaw]"
)
@flags.threshold
@click.option(
    "--lmax", type=int, metavar="L", help="Fire the L largest sums of a serial array.  [default: the most 1s in a y]"
)
@flags.levels("--noise", "Measure accuracy with each bit of a cue flipped at these chances, such as 0,0.05,0.1.")
@flags.levels("--erase", "Measure accuracy with each 1 of a cue lost at these chances.")
@flags.trials(USUAL_TRIALS)
@flags.plot
@flags.as_json
@flags.force
@flags.seed
@engine_flags
@click.pass_context
def command(
    context: click.Context,
    /,
    pairs: Path,
    cue_texts: tuple[str, ...],
    cues_path: Path | None,
    layout_path: Path | None,
    noise: list[float] | None,
    erase: list[float] | None,
    trials: int,
    plot: Path | None,
    as_json: bool,
    force: bool,
    **keywords: Any,
) -> None:
    """Train an array on the columns x and y of a table, and recall through the physical simulation.

    Beside each answer stands the ideal memory's, which tells crosstalk between patterns from a fault in the layout. The
    exit code is 1 if there is such a fault.

    \b
    Examples:
      qcacmm recall examples/glyphs.csv --cues examples/damaged-glyphs.csv
      qcacmm recall examples/glyphs.csv --erase 0,0.2,0.4 --trials 10
    """
    if plot and not (noise or erase):
        raise click.UsageError("--plot draws accuracy; add --noise or --erase")
    check_outputs([(plot, flags.FIGURES)], [pairs, cues_path, layout_path, keywords["options"]], force)
    association = open_association(pairs, layout=layout_path, **keywords)
    if keywords["seed"] is not None and not (noise or erase) and association.circuit.options.seed_used is None:
        click.echo("--seed is for --noise, --erase or QCADesigner's engine: nothing here is random.", err=True)
    cues = [*cue_texts, cues_path] if cues_path else list(cue_texts)
    recalls = []
    points = []
    if cues or not (noise or erase):
        with progress_bar("Recalling") as progress:
            recalls = present_cues(association, cues or None, progress)
    if noise or erase:
        with progress_bar("Measuring accuracy") as progress:
            points = measure_accuracy(association, noise or (), erase or (), trials, progress)
    if plot:
        from qcacmm.verbs import plotting

        plotting.plot(points, plot, title=pairs.name)
    if as_json:
        print_json(
            {
                "recalls": [each._asdict() for each in recalls],
                "accuracy": [each._asdict() for each in points],
                **describe_options(association.circuit.options),
            }
        )
    else:
        _print(recalls, points)
    if any(each.recalled != each.ideal for each in recalls) or any(point.faults for point in points):
        context.exit(FAILED)


def _print(recalls: list[Recall], points: list[Accuracy]) -> None:
    sections = []
    if recalls:
        sections.append(_format_recalls(recalls))
    if points:
        sections.append(_format_accuracy(points))
    click.echo("\n\n".join(sections))


def _format_recalls(recalls: list[Recall]) -> str:
    rows = [(each.cue, each.recalled, each.ideal, _describe_result(each)) for each in recalls]
    right = [each for each in recalls if each.recalled == each.wanted]
    summary = f"{len(right)} of {len(recalls)} cues recalled the wanted y."
    return format_table(rows, ["cue", "recalled", "ideal", "result"]) + "\n" + summary


def _format_accuracy(points: list[Accuracy]) -> str:
    rows = []
    for point in points:
        shares = f"{point.accuracy:.2f}", f"{point.ideal_accuracy:.2f}"
        rows.append((point.damage, f"{point.level:g}", point.pairs, point.cues, *shares, point.faults))
    return format_table(
        rows, ["damage", "level", "pairs stored", "cues", "accuracy", "ideal", "layout faults"], "right"
    )


def _describe_result(result: Recall) -> str:
    if result.status == "match":
        return f"pair {result.pair}"
    if result.wanted in (None, result.recalled):
        return result.status
    cause = f"the y of pair {result.pair}" if result.status == "wrong pair" else result.status
    return f"wrong: {cause}; wanted {result.wanted}"
