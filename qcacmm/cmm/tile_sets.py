"""The cell maps of one style, and which of them a memory uses."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from qcacmm.cmm.spec import CmmSpec, Design
from qcacmm.cmm.tiles import COLUMN_LINE, KEEP_COLUMN, KEEP_LINE, ROW_LINE, Tile, parse_tiles
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import ZONES


@dataclass(frozen=True)
class TileSet:
    """The cell maps of one style. Each tile states its use, and the first that suits a memory is taken."""

    name: str
    tiles: tuple[Tile, ...]

    @staticmethod
    @cache
    def standard() -> "TileSet":
        """Return the tiles that `generate` uses unless it is given others."""
        text = files(__package__).joinpath("tiles.txt").read_text(encoding="utf-8")
        return TileSet("standard", parse_tiles(text))

    def __repr__(self) -> str:
        return f"<TileSet {self.name!r}: {', '.join(tile.name for tile in self.tiles)}>"

    def neuron(self, spec: CmmSpec) -> Tile:
        """Return the tile of one neuron of a memory."""
        logic = spec.readout.wire_logic(spec.rows)
        tile = self._find(logic, spec.clear)
        if logic == "count":
            return _counter(tile, self._find("slice", spec.clear), spec.readout.rows_to_fire)
        return tile

    def spine(self, neuron: Tile) -> Tile:
        """Return the piece that brings the clear to a row of neurons. The clear must travel down as fast as y does."""
        for tile in self.tiles:
            if tile.use == "spine" and tile.step(KEEP_COLUMN) == neuron.step(COLUMN_LINE):
                return tile
        raise QcacmmError(f"the tile set {self.name!r} has no spine that brings a clear to its tile {neuron.name}")

    def _find(self, use: str, clear: bool) -> Tile:
        for tile in self.tiles:
            if tile.use == use and tile.clear == clear:
                return tile
        raise QcacmmError(f"the tile set {self.name!r} has no {use} tile {'with' if clear else 'without'} a clear")


def find_tile(design: Design) -> Tile | None:
    """Return the tile that a description names, or None if this version does not generate it."""
    tile = TileSet.standard().neuron(design.spec)
    return tile if tile.name == design.timing.tile else None


def _counter(head: Tile, piece: Tile, count: int) -> Tile:
    """Return `head` with `count` slices. Slice k's wire says whether more than k rows have answered so far."""
    spots = list(head.spots)
    for number in range(count):
        left = head.width + piece.width * number
        start = piece.start + piece.delay * number
        spots += [spot._replace(x=left + spot.x, time=start + spot.time) for spot in piece.spots]

    # The lines that cross the slices take whole cycles, so that every tile has the same zones.
    length = piece.width * count + 1
    zones = piece.delay * count // ZONES * ZONES
    for line in head.lines(ROW_LINE) + head.lines(KEEP_LINE):
        for site in range(length):
            time = line.exit.time + 1 + site * zones // length
            spots.append(line.exit._replace(x=head.width + site, time=time))
    name = f"T{count}C" if head.clear else f"T{count}"
    return replace(head, name=name, width=head.width + length, spots=tuple(spots))
