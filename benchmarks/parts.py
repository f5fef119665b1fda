"""Compares `info`'s counts of gates, inverters and crossings with those of the tool that made each layout.

Beside each NAME.qca lies NAME.json with the keys "and", "or", "maj", "inv" and "crossings". For a layout of fiction,
they are the counts of its gate tiles, and its `num_crossings()`.
"""

import json
import sys
from pathlib import Path

import click

import qcacmm


@click.command(help=__doc__)
@click.argument("layouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(layouts: tuple[Path, ...]) -> None:
    equal = 0
    for path in layouts:
        counts = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        theirs = counts["and"] + counts["or"] + counts["maj"], 0, counts["inv"], counts["crossings"]
        metrics = qcacmm.measure(path)
        ours = metrics.majority_gates, metrics.other_gates, metrics.inverters, metrics.crossings
        equal += ours == theirs
        if ours != theirs:
            print(f"{path}: majority gates, other gates, inverters and crossings are {ours}, and not {theirs}")
    print(f"{equal} of {len(layouts)} layouts have equal counts")
    sys.exit(equal < len(layouts))


if __name__ == "__main__":
    main()
