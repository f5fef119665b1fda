"""The text form of tiles, which docs/tiles.md shows and explains."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, fields
from typing import Any, NamedTuple

from qcacmm.cmm.tile_checks import check_tile
from qcacmm.cmm.tiles import FIXED_ONE, FIXED_ZERO, Spot, Tile
from qcacmm.errors import QcacmmError, listing, quote
from qcacmm.model import maps
from qcacmm.model.tile_facts import TILE_FACTS

_HEAD = re.compile(r"\[\s*(?P<name>[^\]]*?)\s*\](?P<facts>.*)")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_CELL = re.compile(r"(?P<role>[A-Za-z])(?P<time>-?[0-9]{1,4})")

_MOST_SITES = 250_000
"""Of one map, over all its layers. A neuron takes some hundreds."""


class _Line(NamedTuple):
    number: int
    text: str


def parse_tiles(text: str, source: str = "") -> tuple[Tile, ...]:
    """Return the tiles in a text. An error names its line in the file `source`."""
    blocks: list[list[_Line]] = []
    for number, line in enumerate(text.split("\n"), 1):
        content = line.partition("#")[0].strip()
        if content.startswith("["):
            blocks.append([])
        # A title may stand above the first tile, but a row of cells may not.
        if content and not blocks and maps.EMPTY_SITE in content.split():
            raise QcacmmError("this map needs a head above it, such as [MINE] use=or memory=2,5,0", source, number)
        if content and blocks:
            blocks[-1].append(_Line(number, content))
    if not blocks:
        raise QcacmmError("there is no tile: each starts with a head such as [MINE] use=or memory=2,5,0", source, 1)
    tiles: dict[str, Tile] = {}
    for head, *rows in blocks:
        tile = _parse_tile(head, rows, source)
        if tiles.setdefault(tile.name, tile) is not tile:
            raise QcacmmError(f"an earlier tile is called {tile.name} too", source, head.number)
    return tuple(tiles.values())


def _parse_tile(head: _Line, rows: Sequence[_Line], source: str) -> Tile:
    match = _HEAD.fullmatch(head.text)
    if not match or not _NAME.fullmatch(match["name"]):
        problem = "a head starts with a name in brackets, of up to 40 letters, digits, _ and -"
        raise QcacmmError(problem, source, head.number)
    facts = _parse_facts(match["facts"], source, head.number)
    if not rows:
        raise QcacmmError("no map follows this head", source, head.number)
    first_layers = maps.split_row(rows[0].text)
    width = len(first_layers[0])
    if width * len(first_layers) * len(rows) > _MOST_SITES:
        raise QcacmmError(f"this map has over {_MOST_SITES:,} sites, which is the limit", source, head.number)
    spots: list[Spot] = []
    for y, row in enumerate(rows):
        layers = maps.split_row(row.text)
        if [len(words) for words in layers] != [width] * len(first_layers):
            widths = " | ".join(str(len(words)) for words in layers)
            wanted = " | ".join([str(width)] * len(first_layers))
            raise QcacmmError(f"this row has {widths} sites in its layers, not {wanted}", source, row.number)
        spots += _parse_row(layers, y, source, row.number)
    tile = Tile(name=match["name"], width=width, height=len(rows), spots=tuple(spots), **facts)
    if fault := check_tile(tile):
        raise QcacmmError(fault.text, source, head.number if fault.y is None else rows[fault.y].number)
    return tile


def _parse_facts(text: str, source: str, line: int) -> dict[str, Any]:
    facts = {}
    for word in re.sub(r"\s*([=,/])\s*", r"\1", text).split():
        key, _, value = word.partition("=")
        key = key.lower()
        if key not in TILE_FACTS:
            known = listing(TILE_FACTS, len(TILE_FACTS))
            raise QcacmmError(f"{quote(key)} is no fact of a tile; use {known}", source, line)
        if key in facts:
            raise QcacmmError(f"{key} is given twice", source, line)
        try:
            facts[key] = TILE_FACTS[key].read(value)
        except ValueError:
            raise QcacmmError(f"{key} is {quote(value)}; give {TILE_FACTS[key].wanted}", source, line) from None
    if "use" not in facts:
        raise QcacmmError(f"this tile needs use=, with {TILE_FACTS['use'].wanted}", source, line)
    return facts


def _parse_row(layers: Sequence[Sequence[str]], y: int, source: str, line: int) -> Iterator[Spot]:
    for layer, words in enumerate(layers):
        for x, word in enumerate(words):
            if word in (FIXED_ONE, FIXED_ZERO):
                yield Spot(x, y, layer, word)
            elif cell := _CELL.fullmatch(word):
                yield Spot(x, y, layer, cell["role"], int(cell["time"]))
            elif word != maps.EMPTY_SITE:
                problem = f"{quote(word)} is no cell; write a letter and a time, such as x3, or +, - or ."
                raise QcacmmError(problem, source, line)


def format_tiles(tiles: Sequence[Tile]) -> str:
    """Return the text that `parse_tiles` reads as `tiles`."""
    return "\n".join(map(_format_tile, tiles))


def _format_tile(tile: Tile) -> str:
    defaults = {field.name: field.default for field in fields(Tile)}
    facts = [
        f"{key}={fact.write(getattr(tile, key))}"
        for key, fact in TILE_FACTS.items()
        if defaults[key] is MISSING or getattr(tile, key) != defaults[key]
    ]
    words = {spot.place: spot.role + ("" if spot.is_fixed else str(spot.time)) for spot in tile.spots}
    letters = max(map(len, words.values()))
    lines = [" ".join([f"[{tile.name}]", *facts])]
    for y in range(tile.height):
        layers = []
        for layer in range(tile.layers):
            row = [words.get((x, y, layer), maps.EMPTY_SITE) for x in range(tile.width)]
            layers.append(" ".join(word.rjust(letters) for word in row))
        lines.append(f" {maps.LAYER_BAR} ".join(layers))
    return "\n".join(lines) + "\n"
