"""Rebuilds the figures of the docs with the command line, and prints each command. `make figures` runs it.

Give NAMES, such as `paper-4` or `'tutorial-*'`, to build only those.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import click

from qcacmm.cmm.tile_sets import STYLES, TileSet

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# Each command ends with the flag that takes the figure's file.
PICTURES = {
    "layout": "draw layouts/four-horizontal.qca --overlay -o",
    "waveforms": "simulate layouts/four-horizontal.qca --plot",
    "paper-4": "draw layouts/one-neuron.qca --annotate --overlay -o",
    "paper-5": "simulate layouts/one-neuron.qca --plot",
    "paper-6a": "draw layouts/two-horizontal.qca -o",
    "paper-6b": "draw layouts/two-vertical.qca -o",
    "paper-7": "simulate layouts/two-vertical.qca --plot",
    "paper-8": "draw layouts/four-horizontal.qca -o",
    "paper-9": "simulate layouts/two-horizontal.qca --plot",
    "paper-10": "simulate layouts/four-horizontal.qca --signals x_in,y?_in,M? --plot",
    "paper-11": "simulate layouts/four-horizontal.qca --signals x_in,M,z?_out --cycles 5: --plot",
    "annotated": "draw examples/loop.qca --annotate -o",
    "energy": "energy layouts/one-neuron.qca --plot",
    "recall": "recall examples/glyphs.csv --noise 0,0.02,0.05,0.1 --erase 0:0.8:5 --trials 40 --plot",
    "tutorial-wire": "draw examples/wire.qca --at 1.5 -o",
    "tutorial-inverter": "draw examples/inverter.qca --at 1.5 -o",
    "tutorial-majority": "draw examples/majority.qca -o",
    "tutorial-zones": "draw examples/clocked-wire.qca -o",
    "tutorial-clocks": "simulate examples/clocked-wire.qca "
    "--probe 140,100,0 --probe 180,100,0 --probe 240,100,0 --probe 300,100,0 --plot",
    "tutorial-loop": "draw examples/loop.qca -o",
}
TILES = {
    "or": "--threshold 1",
    "serial": "--readout serial",
    "willshaw": "--readout willshaw",
    "threshold": "--threshold 2",
}
DEFECTS = "--displace 0:2:5 --rotate 0:0.03:4 --missing 0:0.006:4 --clock-skew 0:30:4 --trials 64"


def png(name: str) -> str:
    return shlex.quote((HERE / f"{name}.png").as_posix())


def tile_figures(tile: str, flags: str) -> dict[str, list[str]]:
    """Return the commands behind one row of the table in docs/robustness.md. The temperature is only printed."""
    sweeps = {
        f"yield-{tile}": f"{DEFECTS} --plot {png(f'yield-{tile}')}",
        f"critical-{tile}": f"--single-faults --plot {png(f'critical-{tile}')}",
        f"temperature-{tile}": "--engine coherence --vary temperature=1,17",
    }
    generate = f"generate --style classic --rows 2 --cols 2 --skew stimulus {flags} -o {tile}.qca"
    return {name: [generate, f"sweep {tile}.qca {sweep}"] for name, sweep in sweeps.items()}


def style_figure(style: str) -> list[str]:
    """Return the commands that draw one neuron of a style: its Willshaw neuron, or else its OR neuron."""
    has_willshaw = any(tile.use == "willshaw" and not tile.clear for tile in TileSet.named(style).tiles)
    flags = TILES["willshaw" if has_willshaw else "or"]
    generate = f"generate --neurons 1 {flags} --style {style} -o {style}.qca"
    return [generate, f"draw {style}.qca --annotate --overlay -o {png(f'style-{style}')}"]


def all_figures() -> dict[str, list[str]]:
    """Return the commands of each figure, by its name."""
    figures = {name: [f"{command} {png(name)}"] for name, command in PICTURES.items()}
    for tile, flags in TILES.items():
        figures |= tile_figures(tile, flags)
        figures |= tile_figures(f"{tile}-clear", f"{flags} --clear")
    for style in STYLES:
        figures[f"style-{style}"] = style_figure(style)
    return figures


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    figures = all_figures()
    lines = []
    for pattern in names or ["*"]:
        chosen = [name for name in figures if fnmatchcase(name, pattern)]
        if not chosen:
            raise click.UsageError(f"no figure is called {pattern}; the names are {', '.join(figures)}")
        for name in chosen:
            lines += figures[name]
    with tempfile.TemporaryDirectory() as folder:
        for inputs in "layouts", "examples":
            shutil.copytree(ROOT / inputs, Path(folder, inputs))
        for line in dict.fromkeys(lines):
            print(f"$ qcacmm {line}", flush=True)
            subprocess.run([sys.executable, "-m", "qcacmm", *shlex.split(line), "--force"], cwd=folder, check=True)


if __name__ == "__main__":
    main()
