"""Tiles: the cell maps from which an array is built."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from qcacmm.model import maps
from qcacmm.model.cells import ZONES
from qcacmm.model.tile_facts import split_places

# The roles by which the generator finds a tile's lines. docs/tiles.md explains the others.
ROW_LINE = "x"
COLUMN_LINE = "y"
SUM_WIRE = "s"
KEEP_LINE = "k"
KEEP_COLUMN = "j"
FIXED_ONE = maps.FIXED_ONE
FIXED_ZERO = maps.FIXED_ZERO

MIDDLE_LAYER = 1
"""A signal on this layer is inverted."""

HALF_CYCLE = ZONES // 2
"""In quarter cycles, as all times are here."""

RUNS_ACROSS = (ROW_LINE, KEEP_LINE)
"""These lines run from left to right, and the others from top to bottom."""


class Spot(NamedTuple):
    """A cell on the grid of sites. `role` is a letter, or + or - for a fixed cell; `time` is in quarter cycles."""

    x: int
    y: int
    layer: int
    role: str
    time: int = 0

    @property
    def place(self) -> tuple[int, int, int]:
        return self.x, self.y, self.layer

    @property
    def is_fixed(self) -> bool:
        return self.role in (FIXED_ONE, FIXED_ZERO)

    def moved(self, dx: int, dy: int) -> "Spot":
        return Spot(self.x + dx, self.y + dy, self.layer, self.role, self.time)

    def delayed(self, quarters: int) -> "Spot":
        return self if self.is_fixed else self._replace(time=self.time + quarters)


class Line(NamedTuple):
    """The ends of a line that crosses a tile: a cell on one edge, and the one opposite to it."""

    entry: Spot
    exit: Spot

    @property
    def zones(self) -> int:
        return self.exit.time + 1 - self.entry.time

    def takes(self, quarters: int) -> bool:
        """Whether the next tile's entry, that much later, is the zone after this exit or more of the same zone."""
        return self.zones - quarters in (0, 1)

    @property
    def takes_half_cycle(self) -> bool:
        return self.takes(HALF_CYCLE)


@dataclass(frozen=True, kw_only=True)
class Tile:
    """A rectangle of `width` by `height` sites. The other fields are the facts that docs/tiles.md explains.

    It holds `rows` by `columns` neurons of equal size. `memory` lists the x, y and layer of each one's memory cell, row
    by row. `shift` is no fact: it is how many quarter cycles `unfold` has added to all the times of a map.
    """

    name: str
    width: int
    height: int
    spots: tuple[Spot, ...]
    use: str
    clear: bool = False
    rows: int = 1
    columns: int = 1
    memory: tuple[int, ...] = ()
    reads: str = "old"
    start: int = 0
    delay: int = 0
    wires: int = 2
    fold: bool = True
    stacks: bool = False
    seeds: str = "above"
    seed_y: bool = True
    lead_out: bool = True
    grid: tuple[int, ...] = ()
    shift: int = 0

    @property
    def layers(self) -> int:
        return max((spot.layer + 1 for spot in self.spots), default=1)

    @property
    def neuron_width(self) -> int:
        return self.width // self.columns

    @property
    def neuron_height(self) -> int:
        return self.height // self.rows

    def variant(self, row: int, column: int) -> "Tile":
        """Return the piece of this tile that an array has in some row and column, as a tile of one neuron."""
        return self.variants[row % self.rows * self.columns + column % self.columns]

    @cached_property
    def variants(self) -> tuple["Tile", ...]:
        """Each neuron's piece, row by row."""
        return tuple(self._cut(row, column) for row in range(self.rows) for column in range(self.columns))

    def _cut(self, row: int, column: int) -> "Tile":
        width = self.neuron_width
        height = self.neuron_height
        left = column * width
        top = row * height
        moved = (spot.moved(-left, -top) for spot in self.spots)
        spots = tuple(spot for spot in moved if 0 <= spot.x < width and 0 <= spot.y < height)
        memory: tuple[int, ...] = ()
        if len(self.memory_places) == self.rows * self.columns:
            x, y, layer = self.memory_places[row * self.columns + column]
            memory = x - left, y - top, layer
        return replace(self, width=width, height=height, rows=1, columns=1, spots=spots, memory=memory)

    def lines(self, role: str) -> list[Line]:
        """Return the lines with this role, from the left and the top."""
        spots = {spot.place: spot for spot in self.spots if spot.role == role}
        crossing = (self.width - 1, 0) if role in RUNS_ACROSS else (0, self.height - 1)
        lines = []
        for entry in sorted(spots.values()):
            opposite = entry.moved(*crossing).place
            if opposite in spots:
                lines.append(Line(entry, spots[opposite]))
        return lines

    def entry(self, role: str) -> Spot:
        return self.lines(role)[0].entry

    def step(self, role: str) -> int:
        """Return the cycles that a line takes to cross the tile."""
        return self.lines(role)[0].zones // ZONES

    @property
    def answer_spot(self) -> Spot:
        """Where the answer leaves the tile: at the end of its last sum wire."""
        return self.lines(SUM_WIRE)[-1].exit

    @property
    def memory_places(self) -> list[tuple[int, ...]]:
        return split_places(self.memory)

    @cached_property
    def anchors(self) -> set[tuple[int, ...]]:
        """The places that the generator relies on: the memory cells and the ends of the lines."""
        roles = ROW_LINE, COLUMN_LINE, SUM_WIRE, KEEP_LINE, KEEP_COLUMN
        return {*self.memory_places, *(end.place for role in roles for line in self.lines(role) for end in line)}

    def with_spots(self, spots: Iterable[Spot]) -> "Tile":
        """Return this tile with other cells, in the order in which a map is read."""
        return replace(self, spots=tuple(sorted(spots, key=lambda spot: (spot.y, spot.layer, spot.x))))

    @property
    def memory_spot(self) -> Spot:
        """The memory cell of its first neuron."""
        return next(spot for spot in self.spots if spot.place == self.memory_places[0])

    @property
    def memories_share_cycle(self) -> bool:
        return len({variant.memory_spot.time // ZONES for variant in self.variants}) == 1
