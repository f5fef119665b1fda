"""qcacmm recall."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from qcacmm.cli import flags
from qcacmm.cli.engine_flags import engine_flags
from qcacmm.cli.figures import save_figure
from qcacmm.cli.terminal import format_table, print_json, progress_bar
from qcacmm.cmm.session import RULES, Rule
from qcacmm.cmm.spec import find_design
from qcacmm.formats.layout_reader import read_layout
from qcacmm.formats.patterns import parse_patterns, read_cues, read_pairs
from qcacmm.model.layout import Array
from qcacmm.reports.verdicts import describe_options
from qcacmm.simulation.circuit import Circuit
from qcacmm.verification.recall import Accuracy, Recall, array_for, recall, recall_accuracy

_CAPTIONS = {"noise": "noise: chance that a bit flips", "erase": "erasure: chance that a 1 is lost"}


@click.command("recall", short_help="Store patterns in a simulated memory and recall them.")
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
@click.option(
    "--trials", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="Trials at each level."
)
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
    readout: str | None,
    threshold: int | None,
    lmax: int | None,
    noise: list[float] | None,
    erase: list[float] | None,
    trials: int,
    plot: Path | None,
    as_json: bool,
    force: bool,
    seed: int | None,
    **settings: Any,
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
    flags.check_outputs([(plot, flags.FIGURES)], [pairs, cues_path, layout_path, settings["options"]], force)
    layout = read_layout(layout_path) if layout_path else None
    design = find_design(layout) if layout else None
    x, y = read_pairs(pairs, (design.spec.rows, design.spec.columns) if design else None)
    cues = [parse_patterns([(0, text)], "cue", x.shape[1]) for text in cue_texts]
    cues += [read_cues(cues_path, x.shape[1])] if cues_path else []
    rule = _choose_rule(readout, threshold, lmax, y)
    layout = layout or array_for(x.shape[1], y.shape[1], rule or Rule())
    options = Circuit(layout, seed=seed, **settings).options
    shared: dict[str, Any] = {"rule": rule, "layout": layout, "options": options}
    recalls, points = list[Recall](), list[Accuracy]()
    if cues or not (noise or erase):
        with progress_bar("Recalling") as progress:
            recalls = recall(x, y, np.vstack(cues) if cues else None, progress=progress, **shared)
    if noise or erase:
        with progress_bar("Measuring accuracy") as progress:
            shared |= {"noise": noise or (), "erase": erase or (), "seed": flags.choose_seed(seed)}
            points = recall_accuracy(x, y, trials=trials, progress=progress, **shared)
    if plot:
        _plot(points, pairs.name, plot)
    if as_json:
        print_json(
            {
                "recalls": [each._asdict() for each in recalls],
                "accuracy": [each._asdict() for each in points],
                **describe_options(options),
            }
        )
    else:
        _print(recalls, points)
    context.exit(int(any(each.recalled != each.ideal for each in recalls) or any(point.faults for point in points)))


def _choose_rule(readout: str | None, threshold: int | None, lmax: int | None, y: Array) -> Rule | None:
    names = {readout, "threshold" if threshold is not None else None, "lmax" if lmax is not None else None} - {None}
    if len(names) > 1:
        raise click.UsageError("--readout, --threshold and --lmax ask for different readouts")
    if names == {"lmax"}:
        return Rule("lmax", max(int(y.sum(axis=1).max()), 1) if lmax is None else lmax)
    if names == {"threshold"} and threshold is None:
        raise click.UsageError("the threshold readout needs --threshold K")
    return Rule(str(*names), threshold) if names else None


def _print(recalls: list[Recall], points: list[Accuracy]) -> None:
    tables = []
    if recalls:
        rows = [(each.cue, each.recalled, each.ideal, _describe_result(each)) for each in recalls]
        right = sum(each.recalled == each.wanted for each in recalls)
        table = format_table(rows, ["cue", "recalled", "ideal", "result"])
        tables.append(f"{table}\n{right} of {len(recalls)} cues recalled the wanted y.")
    if points:
        cells = [
            (p.damage, f"{p.level:g}", p.pairs, p.cues, f"{p.accuracy:.2f}", f"{p.ideal_accuracy:.2f}", p.faults)
            for p in points
        ]
        tables.append(
            format_table(
                cells, ["damage", "level", "pairs stored", "cues", "accuracy", "ideal", "layout faults"], "right"
            )
        )
    click.echo("\n\n".join(tables))


def _describe_result(result: Recall) -> str:
    if result.status == "match":
        return f"pair {result.pair}"
    if result.wanted in (None, result.recalled):
        return result.status
    cause = f"the y of pair {result.pair}" if result.status == "wrong pair" else result.status
    return f"wrong: {cause}; wanted {result.wanted}"


def _plot(points: list[Accuracy], title: str, path: Path) -> None:
    from qcacmm.drawing.curves import Curve, draw_accuracy

    panels: dict[str, list[Curve]] = {}
    for damage, pairs in dict.fromkeys((point.damage, point.pairs) for point in points):
        line = sorted(
            (point.level, point.accuracy) for point in points if (point.damage, point.pairs) == (damage, pairs)
        )
        panels.setdefault(_CAPTIONS[damage], []).append(Curve(f"{pairs} stored", *zip(*line)))
    save_figure(draw_accuracy(panels, title), path)
