"""Prints one Markdown table of the STYLES, which are names or tile files; by default all that come with qcacmm.

A row takes half a minute of one core, or more for a large tile. Temperature and energy are those of small arrays
with no delay lines.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import click
from tiles import PLAIN_TILES, neuron_sites, style_tiles
from timing import row, table

import qcacmm
from qcacmm.analysis import metrics
from qcacmm.cmm.tile_sets import STYLES
from qcacmm.workers import cores

BOX_SIDE = 16
YIELD_SIDE = 8
ENERGY_SIDE = 2
DISPLACEMENTS_NM = 0.5, 1.0

HOT_ROWS = 2
"""The fewest in which a sum wire's gate is fed by another."""

WITH_CLEARS = ("sturdy",)
"""The styles whose tiles with a clear get rows too."""


def list_rows(styles: tuple[str, ...], clears: bool) -> list[tuple[str, str, dict]]:
    """Return the style, the tile's name and the arguments of `generate` for each row."""
    return [
        (style, name, kind)
        for style in styles
        for name, kind in style_tiles(style).items()
        if name in PLAIN_TILES or clears or style in WITH_CLEARS
    ]


def sizes(kind: dict) -> list[object]:
    """Return the sites a neuron, of its tile and of the whole box, and the latency."""
    layout = qcacmm.generate(rows=BOX_SIDE, columns=BOX_SIDE, **kind)
    measured = metrics.measure(layout)
    box_sites = round(measured.whole.neuron_nm2 / measured.pitch_nm**2)
    return [neuron_sites(kind), box_sites, measured.latency_cycles]


def yields(kind: dict, trials: int) -> list[str]:
    layout = qcacmm.generate(rows=YIELD_SIDE, columns=YIELD_SIDE, **kind)
    points = qcacmm.sweep(layout, displace=DISPLACEMENTS_NM, trials=trials).points
    return [f"{point.share:.2f}" for point in points]


def temperature(kind: dict, columns: int) -> str:
    layout = qcacmm.generate(rows=HOT_ROWS, columns=columns, skew="stimulus", **kind)
    kelvin = qcacmm.measure(layout, max_temperature=True).max_temperature_k
    return "fails" if kelvin is None else f"{kelvin:.1f}"


def energy(kind: dict) -> str:
    layout = qcacmm.generate(rows=ENERGY_SIDE, columns=ENERGY_SIDE, skew="stimulus", **kind)
    measured = qcacmm.measure(layout, energy=True)
    if measured.energy_per_cycle_ev is None:
        return "fails"
    return f"{1000 * measured.energy_per_cycle_ev / measured.neurons:.2f}"


def measure_row(job: tuple[str, str, dict], trials: int, hot_columns: int) -> list[object]:
    style, name, kind = job
    return [f"`{style}`", name, *sizes(kind), *yields(kind, trials), temperature(kind, hot_columns), energy(kind)]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("styles", nargs=-1)
@click.option("--tile", "names", multiple=True, help="Only the rows of this tile, such as OR or Willshaw.")
@click.option("--clears", is_flag=True, help="Add every style's tiles with a clear.")
@click.option("--trials", default=16, type=click.IntRange(1), help="The copies of an array at each displacement.")
@click.option("--hot-columns", default=1, type=click.IntRange(1), help="The columns of the array that is heated.")
def main(styles: tuple[str, ...], names: tuple[str, ...], clears: bool, trials: int, hot_columns: int) -> None:
    jobs = [job for job in list_rows(styles or STYLES, clears) if not names or job[1] in names]
    if not jobs:
        raise click.UsageError("none of those styles has such a tile")
    box = f"{BOX_SIDE}x{BOX_SIDE}"
    header = ["Style", "Tile", "Sites a neuron", f"Whole {box} box", f"Latency at {box}, cycles"]
    header += [f"{YIELD_SIDE}x{YIELD_SIDE} yield at {level:g} nm" for level in DISPLACEMENTS_NM]
    header += [f"Highest temperature of {HOT_ROWS}x{hot_columns}, K", "Energy a neuron a cycle, meV"]
    table("Styles", *header)

    # Small arrays keep only one core busy, so each core takes whole rows.
    processes = min(cores(), len(jobs))
    os.environ["NUMBA_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        for cells in pool.map(partial(measure_row, trials=trials, hot_columns=hot_columns), jobs):
            row(*cells)


if __name__ == "__main__":
    main()
