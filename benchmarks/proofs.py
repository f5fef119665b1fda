"""Runs the checks that a tile must pass before it ships. A style takes 20 minutes or more on two cores."""

import click
import numpy as np
from tiles import TILES, neuron_sites, style_tiles
from timing import row, table

import qcacmm
from qcacmm import CoherenceOptions, ReplayOptions
from qcacmm.cmm.tile_sets import CLASSIC, STANDARD, STYLES
from qcacmm.verification.power_ups import count_woken
from qcacmm.workers import open_workers

SHAPES = [(1, 1, "chip"), (2, 1, "chip"), (3, 7, "stimulus"), (5, 2, "chip")]
"""Rows, columns and skew. One large square follows these."""

SAMPLES_PER_CYCLE = 128
SEEDS = 8
RADII_NM = 65, 80
"""QCADesigner's defaults for the bistable and the coherence engine."""

POWER_UP_SIDE = 4
POWER_UP_JOBS = 10


def verdict(*reports: qcacmm.Report) -> str:
    failures = sum(report.failures for report in reports)
    if failures:
        return f"{failures} WRONG"
    weakest = min(report.weakest for report in reports)
    return f"pass, {weakest:.2f}"


def check_shapes(kind: dict, largest: int) -> str:
    reports = []
    for rows, columns, skew in [*SHAPES, (largest, largest, "chip")]:
        if rows >= kind.get("threshold", 1):
            layout = qcacmm.generate(rows=rows, columns=columns, skew=skew, **kind)
            reports.append(qcacmm.verify(layout, confirm=False))
    return verdict(*reports)


def check_seeds(layout: qcacmm.Layout, radius_nm: float) -> str:
    options = ReplayOptions(samples_per_cycle=SAMPLES_PER_CYCLE, radius_nm=radius_nm)
    return verdict(qcacmm.verify(layout, options=options, seeds=SEEDS))


def check_coherence(kind: dict, side: int) -> str:
    layout = qcacmm.generate(rows=side, columns=side, **kind)
    return verdict(qcacmm.verify(layout, options=CoherenceOptions()))


def check_power_ups(kind: dict, seeds: int) -> str:
    """Count the neurons that are not 0 before training."""
    circuit = qcacmm.Circuit(qcacmm.generate(rows=POWER_UP_SIDE, columns=POWER_UP_SIDE, **kind))
    with open_workers() as workers:
        shares = np.array_split(np.arange(1, seeds + 1), POWER_UP_JOBS)
        wrong = sum(map(sum, workers.map(lambda share: count_woken(circuit, share.tolist()), shares)))
    return f"{wrong} of {seeds * POWER_UP_SIDE**2:,}"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(list(TILES)))
@click.option("--style", default=STANDARD, help=f"One of {', '.join(STYLES)}, or a tile file.")
@click.option("--largest", default=16, help="The side of the largest array.")
@click.option("--seeded", default=8, help="The side of the array that runs on several seeds.")
@click.option("--coherent", default=4, help="The side of the array that runs in the coherence engine.")
@click.option("--power-ups", default=1250, help="How often a 4x4 array is powered up.")
def main(names: tuple[str, ...], style: str, largest: int, seeded: int, coherent: int, power_ups: int) -> None:
    kinds = style_tiles(style)
    if missing := set(names) - set(kinds):
        raise click.UsageError(f"the style {style} has no tile for {missing.pop()}")
    names = names or tuple(kinds)
    checks = [f"1x1 to {largest}x{largest}"]
    checks += [f"{seeded}x{seeded}, {SEEDS} seeds, {radius_nm} nm" for radius_nm in RADII_NM]
    checks += [f"Coherence, {coherent}x{coherent}", "Wrong power-ups"]
    table("Tiles: verdict and weakest polarization", "Tile", "Sites", *checks)
    for name in names:
        kind = kinds[name]
        layout = qcacmm.generate(rows=seeded, columns=seeded, **kind)
        results = [check_shapes(kind, largest)]
        results += [check_seeds(layout, radius_nm) for radius_nm in RADII_NM]
        results += [check_coherence(kind, coherent), check_power_ups(kind, power_ups)]
        row(name, neuron_sites(kind), *results)
    if "Willshaw" in names and style == CLASSIC:
        print(f"\nWillshaw, {largest}x{largest}, coherence engine: {check_coherence(kinds['Willshaw'], largest)}")


if __name__ == "__main__":
    main()
