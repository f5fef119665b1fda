"""The cell maps of one style, and which of them a memory uses."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from qcacmm.cmm.half_cycles import unfold, unfold_spine
from qcacmm.cmm.spec import CmmSpec, Design
from qcacmm.cmm.tile_text import format_tiles, parse_tiles
from qcacmm.cmm.tiles import COLUMN_LINE, KEEP_COLUMN, KEEP_LINE, ROW_LINE, Tile
from qcacmm.errors import QcacmmError, quote, require_type
from qcacmm.model.cells import ZONES
from qcacmm.model.tile_facts import NEURON_USES

STANDARD = "sturdy"
"""The style of an array of rows and columns, unless another is asked for. It has a tile for every memory."""

PAPER = "paper"
CLASSIC = "classic"

_FOLDER = files(__package__).joinpath("styles")
STYLES = tuple(sorted(path.name.removesuffix(".txt") for path in _FOLDER.iterdir() if path.name.endswith(".txt")))

_OWN = "own:"
"""In a description, this tells a user's tile from one of ours that has the same name."""


@dataclass(frozen=True)
class TileSet:
    """The cell maps of one style. Each tile states its use, and the first that suits a memory is taken."""

    name: str
    tiles: tuple[Tile, ...]

    @staticmethod
    def standard() -> "TileSet":
        """Return the tiles that `generate` uses by default for an array of rows and columns."""
        return TileSet.named(STANDARD)

    @staticmethod
    def named(style: str) -> "TileSet":
        """Return the tiles of one of the styles that come with qcacmm."""
        require_type("style", style, str, f"one of {', '.join(STYLES)}")
        if style.lower() not in STYLES:
            raise QcacmmError(f"the style is {quote(style)}; use one of {', '.join(STYLES)}")
        return _read_style(style.lower())

    def as_text(self) -> str:
        return format_tiles(self.tiles)

    def __repr__(self) -> str:
        return f"<TileSet {self.name!r}: {', '.join(tile.name for tile in self.tiles)}>"

    def neuron(self, spec: CmmSpec) -> Tile:
        """Return the tile of a memory's neurons. Its lines take whole cycles, so it may hold copies of a map."""
        logic = spec.readout.wire_logic(spec.rows)
        tile = self._find(logic, spec.clear)
        if logic == "count":
            return _counter(tile, self._find("slice", spec.clear), spec.readout.rows_to_fire)
        return unfold(tile)

    def label(self, neuron: Tile) -> str:
        """Return what a description calls one of these tiles."""
        is_ours = self.name in STYLES and self == TileSet.named(self.name)
        return neuron.name if is_ours else _OWN + neuron.name

    def spine(self, neuron: Tile) -> Tile:
        """Return the piece that brings the clear to a row of neurons. The clear must travel down as fast as y does."""
        spines = [unfold_spine(tile, neuron.shift) for tile in self.tiles if tile.use == "spine"]
        pace = neuron.rows, neuron.step(COLUMN_LINE)
        in_step = [spine for spine in spines if (spine.rows, spine.step(KEEP_COLUMN)) == pace]
        if not in_step:
            raise QcacmmError(f"the tile set {self.name!r} has no spine that brings a clear to its tile {neuron.name}")
        return next((spine for spine in in_step if _feeds(spine, neuron)), in_step[0])

    def _find(self, use: str, clear: bool) -> Tile:
        for tile in self.tiles:
            if tile.use == use and tile.clear == clear:
                return tile
        wanted = f"{use} tile {'with' if clear else 'without'} a clear"
        raise QcacmmError(f"the tile set {self.name!r} has no {wanted}; {self._offer()}")

    def _offer(self) -> str:
        uses = [tile.use + (" with a clear" if tile.clear else "") for tile in self.tiles if tile.use in NEURON_USES]
        return f"its neurons are: {', '.join(uses) or 'none'}"


def _feeds(spine: Tile, neuron: Tile) -> bool:
    """Return whether a spine is as high as a tile, and ends beside its keep line in the zone before or the same one."""
    port = neuron.entry(KEEP_LINE).moved(spine.width - 1, 0)
    return spine.height == neuron.height and (port in spine.spots or port.delayed(-1) in spine.spots)


@cache
def _read_style(style: str) -> TileSet:
    return TileSet(style, parse_tiles(_FOLDER.joinpath(f"{style}.txt").read_text(encoding="utf-8"), style))


def find_style(design: Design) -> TileSet | None:
    """Return the style that has the tile which a description names, or None if this version does not generate it."""
    for style in map(TileSet.named, STYLES):
        with suppress(QcacmmError):
            if style.neuron(design.spec).name == design.timing.tile:
                return style
    return None


def find_tile(design: Design) -> Tile | None:
    style = find_style(design)
    return style.neuron(design.spec) if style else None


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
    # A description must tell the styles apart, so HEAD gives T2, and BIG_HEAD gives BIG_T2.
    name = head.name.replace("HEAD", f"T{count}")
    return replace(head, name=name, width=head.width + length, spots=tuple(spots))
