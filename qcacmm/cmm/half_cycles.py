"""Maps of one neuron whose lines take half a cycle, and the tiles of whole cycles that they stand for."""

from dataclasses import replace
from itertools import product

from qcacmm.cmm.tiles import COLUMN_LINE, HALF_CYCLE, KEEP_COLUMN, ROW_LINE, Spot, Tile
from qcacmm.model.cells import ZONES


def unfold(tile: Tile) -> Tile:
    """Return a neuron's map with a copy of it, half a cycle later, in each direction that it crosses in that time.

    Any other tile is returned as it is. A description takes the first memory cell to show in the first half of a cycle.
    So if the map has that cell in zone 2 or 3, all the copies are a further half cycle later, which swaps their phases.
    """
    if tile.use == "spine":
        return unfold_spine(tile, shift=0)
    rows = _copies(tile, COLUMN_LINE)
    columns = _copies(tile, ROW_LINE)
    if rows == columns == 1:
        return tile
    shift = HALF_CYCLE if tile.memory_spot.time % ZONES >= HALF_CYCLE else 0
    return _repeat(tile, rows, columns, shift)


def unfold_spine(spine: Tile, shift: int) -> Tile:
    """Return a spine for neurons that `unfold` has made `shift` quarter cycles later."""
    return _repeat(spine, _copies(spine, KEEP_COLUMN), columns=1, shift=shift)


def _copies(tile: Tile, role: str) -> int:
    """Return how many copies of a tile a line must cross to take whole cycles."""
    return 2 if any(line.takes_half_cycle for line in tile.lines(role)) else 1


def _repeat(tile: Tile, rows: int, columns: int, shift: int) -> Tile:
    spots: list[Spot] = []
    memory: list[int] = []
    for row, column in product(range(rows), range(columns)):
        left = column * tile.width
        top = row * tile.height
        quarters = shift + HALF_CYCLE * (row + column)
        spots += [spot.moved(left, top).delayed(quarters) for spot in tile.spots]
        for x, y, layer in tile.memory_places:
            memory += left + x, top + y, layer
    return replace(
        tile,
        width=tile.width * columns,
        height=tile.height * rows,
        rows=tile.rows * rows,
        columns=tile.columns * columns,
        spots=tuple(spots),
        memory=tuple(memory),
        shift=shift,
    )
