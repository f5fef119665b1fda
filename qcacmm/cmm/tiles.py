"""The neuron tiles: their cell maps, and which one a memory uses."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from qcacmm.cmm.spec import CmmSpec


class Spot(NamedTuple):
    """A cell on the grid. `role` is a letter, or + or - for a fixed cell; `time` is in quarter cycles."""

    x: int
    y: int
    layer: int
    role: str
    time: int = 0


@dataclass(frozen=True)
class Tile:
    """A rectangle of `width` by `height` sites. `memory` is the x, y and layer of its output cell."""

    name: str
    width: int
    height: int
    spots: tuple[Spot, ...]
    memory: tuple[int, ...] = ()
    reads: str = "old"

    def ports(self, role: str) -> list[tuple[Spot, Spot]]:
        """Return the entry and exit of each line with this role: a cell on one edge, and one opposite to it."""
        cells = {spot[:3]: spot for spot in self.spots if spot.role == role}
        dx, dy = (self.width - 1, 0) if role in "xk" else (0, self.height - 1)
        return [
            (spot, cells[x + dx, y + dy, z])
            for (x, y, z), spot in sorted(cells.items())
            if (x + dx, y + dy, z) in cells
        ]

    def step(self, role: str) -> int:
        """Return the cycles that a line takes to cross the tile."""
        entry, exit_ = self.ports(role)[0]
        return (exit_.time + 1 - entry.time) // 4

    @property
    def memory_spot(self) -> Spot:
        return next(spot for spot in self.spots if spot[:3] == self.memory)


def parse_tiles(text: str) -> dict[str, Tile]:
    """Parse cell maps in the form of `tiles.txt`."""
    tiles = {}
    lines = "\n".join(line for line in text.splitlines() if line.strip() and not line.startswith("#"))
    for part in lines.split("[")[1:]:
        head, *rows = part.splitlines()
        name, _, rest = head.partition("]")
        facts = dict(word.split("=") for word in rest.split())
        spots = [
            Spot(x, y, layer, word[0], int(word[1:] or 0))
            for y, row in enumerate(rows)
            for layer, words in enumerate(row.split("|"))
            for x, word in enumerate(words.split())
            if word != "."
        ]
        memory = tuple(int(number) for number in facts.get("memory", "").split(",") if number)
        width = len(rows[0].split("|")[0].split())
        tiles[name] = Tile(name, width, len(rows), tuple(spots), memory, facts.get("reads", "old"))
    return tiles


@cache
def library() -> dict[str, Tile]:
    return parse_tiles(files(__package__).joinpath("tiles.txt").read_text(encoding="utf-8"))


def choose_tile(spec: CmmSpec) -> Tile:
    """Return the neuron for a memory."""
    ending, count = "C" if spec.clear else "", spec.threshold or 1
    if spec.readout == "willshaw":
        return library()["WC" if spec.clear else "W42"]
    if count > 1:
        return replace(
            _counter(library()["HEAD" + ending], library()["SLICE" + ending], count), name=f"T{count}{ending}"
        )
    return library()[("S" if spec.readout == "serial" and spec.rows > 1 else "OR") + ending]


def choose_spine(tile: Tile) -> Tile:
    """Return the piece that brings the clear to a row of `tile`. The clear must travel down as fast as y does."""
    return library()["SPINE" if tile.step("y") == 1 else "SPINE_SC"]


def _counter(head: Tile, piece: Tile, count: int) -> Tile:
    """Return `head` with `count` slices. Slice k's wire says whether more than k rows have answered so far."""
    spots = list(head.spots)
    for k in range(count):
        left, start = head.width + piece.width * k, 7 + 2 * k
        spots += [spot._replace(x=left + spot.x, time=start + spot.time) for spot in piece.spots]
    # The lines that cross the slices take whole cycles, so that every tile has the same zones.
    length, zones = piece.width * count + 1, 4 * (count // 2)
    for _, end in head.ports("x") + head.ports("k"):
        spots += [end._replace(x=head.width + i, time=end.time + 1 + i * zones // length) for i in range(length)]
    return replace(head, width=head.width + length, spots=tuple(spots))
