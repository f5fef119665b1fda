"""The USE clock grid under a tile that has the fact `grid`."""

import numpy as np

from qcacmm.cmm.tiles import Spot, Tile
from qcacmm.model.cells import Array
from qcacmm.model.clock_grids import PATTERNS

SQUARE_SITES = 5
_PATTERN = np.array(PATTERNS["USE"])
PERIOD_SITES = SQUARE_SITES * len(_PATTERN)


def zones_at(tile: Tile, x: Array | int, y: Array | int) -> Array:
    """Return the zones of the squares under sites, which count from the top left of `tile` and may lie outside it."""
    left, top = tile.grid
    columns = (left + x) % PERIOD_SITES // SQUARE_SITES
    rows = (top + y) % PERIOD_SITES // SQUARE_SITES
    zones: Array = _PATTERN[rows, columns]
    return zones


def sites_before(tile: Tile, port: Spot, side: str) -> int:
    """Return how many sites lie between `port` and the "left" or "top" edge of its square."""
    left, top = tile.grid
    return (left + port.x if side == "left" else top + port.y) % SQUARE_SITES
