"""Counts how often a sweep's lanes give another verdict than the same trial run alone in the default engine."""

import click
from tiles import PLAIN_TILES
from timing import row, table

import qcacmm

LEVELS = {
    "displace": [0.5, 1],
    "rotate": [0.01],
    "missing": [0.003],
    "stuck": [0.003],
    "missing-dot": [0.003],
}


def failed_trials(samples_per_cycle: int, trials: int, lanes: bool) -> set[tuple[str, int, int]]:
    """Return the tile, the point of its sweep and the number of each trial that fails."""
    options = qcacmm.BistableOptions(samples_per_cycle=samples_per_cycle)
    failed = set()
    for name, kind in PLAIN_TILES.items():
        layout = qcacmm.generate(rows=2, columns=2, style="classic", **kind)
        study = qcacmm.plan_study(layout, options=options, lanes=lanes)
        for place, point in enumerate(qcacmm.sweep(study, LEVELS, trials=trials).points):
            failed.update((name, place, trial) for trial in point.failed)
    return failed


@click.command(help=__doc__)
@click.option("--trials", default=32, show_default=True, help="Trials for each tile and level.")
def main(trials: int) -> None:
    header = "Samples a cycle", "Trials", "Pass alone", "Pass in lanes only", "Pass alone only"
    table("Lanes against trials run alone", *header)
    level_count = sum(len(levels) for levels in LEVELS.values())
    total = trials * level_count * len(PLAIN_TILES)
    for samples_per_cycle in 128, 1600:
        in_lanes = failed_trials(samples_per_cycle, trials, lanes=True)
        alone = failed_trials(samples_per_cycle, trials, lanes=False)
        row(samples_per_cycle, total, total - len(alone), len(alone - in_lanes), len(in_lanes - alone))


if __name__ == "__main__":
    main()
