"""The arguments of `generate` that select each tile, in an array of two rows or more."""

from contextlib import suppress
from pathlib import Path

import click

import qcacmm
from qcacmm.cmm.spec import find_design
from qcacmm.cmm.tile_sets import STYLES

PLAIN_TILES = {
    "OR": {"readout": "threshold", "threshold": 1},
    "serial": {"readout": "serial"},
    "Willshaw": {"readout": "willshaw"},
    "threshold 2": {"readout": "threshold", "threshold": 2},
}
CLEARING_TILES = {f"{name} with a clear": {**kind, "clear": True} for name, kind in PLAIN_TILES.items()}
TILES = PLAIN_TILES | CLEARING_TILES


def open_style(style: str) -> qcacmm.TileSet:
    """Return the tiles of a style, or of a tile file."""
    if style in STYLES:
        return qcacmm.TileSet.named(style)
    if not Path(style).is_file():
        raise click.UsageError(f"{style} is neither a tile file nor one of {', '.join(STYLES)}")
    try:
        return qcacmm.read_tiles(style)
    except qcacmm.QcacmmError as error:
        raise click.UsageError(str(error)) from error


def style_tiles(style: str) -> dict[str, dict]:
    """Return those of `TILES` that a style or a tile file has, with the argument that selects it."""
    tiles = open_style(style)
    kinds = {}
    for name, kind in TILES.items():
        with suppress(qcacmm.QcacmmError):
            qcacmm.generate(rows=2, tiles=tiles, **kind)
            kinds[name] = {**kind, "tiles": tiles}
    return kinds


def neuron_sites(kind: dict) -> int:
    """Return the sites of one neuron, for a value of `style_tiles`. A layout alone would not tell a file's."""
    tile = kind["tiles"].neuron(find_design(qcacmm.generate(rows=2, **kind)).spec)
    return tile.neuron_width * tile.neuron_height


@click.command(help="List the tiles of each style or tile file, by default of all styles.")
@click.argument("styles", nargs=-1)
def main(styles: tuple[str, ...]) -> None:
    for style in styles or STYLES:
        print(f"{style}: {', '.join(style_tiles(style))}")


if __name__ == "__main__":
    main()
