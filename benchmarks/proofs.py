"""Runs the checks that a tile must pass before it ships. It takes about 20 minutes on two cores."""

from dataclasses import replace

import click
import numpy as np
from tiles import TILES
from timing import row, table

import qcacmm
from qcacmm import CoherenceOptions, ReplayOptions, VectorTable
from qcacmm.cmm.spec import find_design
from qcacmm.workers import open_workers

STARTS = 20_000
REPLAY = ReplayOptions(samples_per_cycle=128)


def verdict(reports: list[qcacmm.Report]) -> str:
    failures = sum(report.failures for report in reports)
    return f"{failures} WRONG" if failures else f"pass, {min(report.weakest for report in reports):.2f}"


def wrong_starts(kind: dict) -> str:
    """Count memories that are not 0 before training. Idle, x alone and y alone each take a third of the seeds."""
    layout = qcacmm.generate(rows=4, columns=4, **kind)
    spec, timing = find_design(layout)
    # Noise from the far end of the delay lines has crossed the array by then.
    cycles = timing.memory + 3 * (timing.row_step + timing.column_step) + 3
    simulator = qcacmm.Simulator(layout)

    def count(options: ReplayOptions) -> int:
        active = [name[0] == "-xy"[options.seed % 3] for name in spec.input_names]
        table = VectorTable(tuple(spec.input_names), np.tile(active, (cycles, 1)))
        traces = simulator.fork(options, threads=1).record(table)
        return int((traces.bits[[traces.rows[name] for name in spec.memory_names], :-1] != 0).any(axis=1).sum())

    with open_workers() as workers:
        return f"{sum(workers.map(count, REPLAY.replays(1, STARTS // 16)))} of {STARTS:,}"


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(TILES)))
def main(names: tuple[str, ...]) -> None:
    checks = "1x1 to 16x16", "8x8, 8 seeds, 65 nm", "8x8, 8 seeds, 80 nm", "Coherence, 4x4", "Wrong power-ups"
    table("Tiles: verdict and weakest polarization", "Tile", "Sites", *checks)
    for name in names or TILES:
        kind = TILES[name]
        shapes = [(1, 1, "chip"), (2, 1, "chip"), (3, 7, "stimulus"), (5, 2, "chip"), (16, 16, "chip")]
        layouts = [
            qcacmm.generate(rows=r, columns=c, skew=skew, **kind)
            for r, c, skew in shapes
            if r >= kind.get("threshold", 1)
        ]
        large = qcacmm.generate(rows=8, columns=8, **kind)
        row(
            name,
            qcacmm.measure(large).tile_sites,
            verdict([qcacmm.verify(layout, confirm=False) for layout in layouts]),
            *(
                verdict([qcacmm.verify(large, options=replace(REPLAY, radius_nm=radius), seeds=8)])
                for radius in (65, 80)
            ),
            verdict([qcacmm.verify(qcacmm.generate(rows=4, columns=4, **kind), options=CoherenceOptions())]),
            wrong_starts(kind),
        )
    if "Willshaw" in (names or TILES):
        report = qcacmm.verify(qcacmm.generate(rows=16, columns=16, readout="willshaw"), options=CoherenceOptions())
        print(f"\nWillshaw, 16x16, coherence engine: {verdict([report])}")


if __name__ == "__main__":
    main()
