"""Counts how often a sweep's lanes give another verdict than the same trial run alone in the default engine."""

from collections import Counter

import click
from tiles import TILES
from timing import row, table

import qcacmm

LEVELS = {
    "displace": [0.5, 1],
    "rotate": [0.01],
    "missing": [0.003],
    "stuck": [0.003],
    "missing-dot": [0.003],
}


@click.command(help=__doc__)
@click.option("--trials", default=32, show_default=True, help="Trials for each tile and level.")
def main(trials: int) -> None:
    table(
        "Lanes against trials run alone",
        "Samples a cycle",
        "Trials",
        "Pass alone",
        "Pass in lanes only",
        "Pass alone only",
    )
    for rate in 128, 1600:
        counts = Counter()
        for kind in (kind for kind in TILES.values() if not kind["clear"]):
            layout, options = qcacmm.generate(rows=2, columns=2, **kind), qcacmm.BistableOptions(samples_per_cycle=rate)
            sweeps = (
                qcacmm.sweep(qcacmm.plan_study(layout, options=options, lanes=lanes), LEVELS, trials=trials)
                for lanes in (True, False)
            )
            for together, alone in zip(*(sweep.points for sweep in sweeps)):
                a, b = set(together.failed), set(alone.failed)
                counts.update(trials=trials, passed=trials - len(b), lanes=len(b - a), alone=len(a - b))
        row(rate, *(counts[key] for key in ("trials", "passed", "lanes", "alone")))


if __name__ == "__main__":
    main()
