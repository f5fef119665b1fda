"""Runs the checks that a tile must pass before it ships. It takes about 20 minutes on two cores."""

import click
import numpy as np
from tiles import TILES
from timing import row, table

import qcacmm
from qcacmm import CoherenceOptions, ReplayOptions, VectorTable
from qcacmm.workers import open_workers

SHAPES = [(1, 1, "chip"), (2, 1, "chip"), (3, 7, "stimulus"), (5, 2, "chip"), (16, 16, "chip")]
"""Rows, columns and skew."""

SAMPLES_PER_CYCLE = 128
SEEDS = 8
RADII_NM = 65, 80
"""QCADesigner's defaults for the bistable and the coherence engine."""

POWER_UP_SIDE = 4
POWER_UP_SEEDS = 1250
POWER_UP_DRIVES = None, "x", "y"
"""The inputs that are 1 from power-up. Each takes a third of the seeds."""


def verdict(*reports: qcacmm.Report) -> str:
    failures = sum(report.failures for report in reports)
    if failures:
        return f"{failures} WRONG"
    weakest = min(report.weakest for report in reports)
    return f"pass, {weakest:.2f}"


def check_shapes(kind: dict) -> str:
    reports = []
    for rows, columns, skew in SHAPES:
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


def check_power_ups(kind: dict) -> str:
    """Count the neurons that are not 0 before training."""
    simulator = qcacmm.Simulator(qcacmm.generate(rows=POWER_UP_SIDE, columns=POWER_UP_SIDE, **kind))
    spec = simulator.circuit.design.spec
    timing = simulator.circuit.design.timing
    # Noise from the far end of the delay lines has crossed the array by then.
    cycles = timing.memory + (POWER_UP_SIDE - 1) * (timing.row_step + timing.column_step) + 3

    def count_wrong(options: ReplayOptions) -> int:
        drive = POWER_UP_DRIVES[options.seed % len(POWER_UP_DRIVES)]
        vector = [drive is not None and name.startswith(drive) for name in spec.input_names]
        vectors = VectorTable(tuple(spec.input_names), np.tile(vector, (cycles, 1)))
        traces = simulator.fork(options, threads=1).record(vectors)
        memory_rows = [traces.rows[name] for name in spec.memory_names]
        # The run can end before the last cycle's hold.
        memory_bits = traces.bits[memory_rows, :-1]
        return np.count_nonzero(memory_bits.any(axis=1))

    runs = ReplayOptions(samples_per_cycle=SAMPLES_PER_CYCLE).replays(1, POWER_UP_SEEDS)
    with open_workers() as workers:
        wrong = sum(workers.map(count_wrong, runs))
    return f"{wrong} of {POWER_UP_SEEDS * POWER_UP_SIDE**2:,}"


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(TILES)))
def main(names: tuple[str, ...]) -> None:
    names = names or tuple(TILES)
    checks = "1x1 to 16x16", "8x8, 8 seeds, 65 nm", "8x8, 8 seeds, 80 nm", "Coherence, 4x4", "Wrong power-ups"
    table("Tiles: verdict and weakest polarization", "Tile", "Sites", *checks)
    for name in names:
        kind = TILES[name]
        large = qcacmm.generate(rows=8, columns=8, **kind)
        sites = qcacmm.measure(large).tile_sites
        seeded = [check_seeds(large, radius_nm) for radius_nm in RADII_NM]
        row(name, sites, check_shapes(kind), *seeded, check_coherence(kind, 4), check_power_ups(kind))
    if "Willshaw" in names:
        print(f"\nWillshaw, 16x16, coherence engine: {check_coherence(TILES['Willshaw'], 16)}")


if __name__ == "__main__":
    main()
