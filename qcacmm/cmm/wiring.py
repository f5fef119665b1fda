"""The wires between an array's edges and its pins, folded so that their delay takes little room."""

from collections.abc import Iterator
from itertools import count, islice

from qcacmm.cmm.tiles import FIXED_ONE, Spot
from qcacmm.model.cells import ZONES

_CELLS_A_ZONE = 2
_TOP_LAYER = 2
_LATCHED_AT_POWER_UP = 2
"""The zone whose clock is low when a run starts."""

_LONGEST_LEAD_IN = 5
"""A wire of up to this many cells is left straight."""

_FIRST_FOLD = {"left": 2, "top": 3, "bottom": 2}
"""Sites from the array to the first fold. At the top, the fixed cell that starts a sum wire needs a gap."""


def _meander(start: int, corridor: range, first_fold: int) -> Iterator[tuple[int, int]]:
    """Yield the distance from the array and the place across `corridor` of each site of an endless folded wire."""
    place = start
    heading = 1 if start - corridor[0] < corridor[-1] - start else -1
    for distance in count(1):
        yield distance, place
        if distance >= first_fold and (distance - first_fold) % 2 == 0:
            while place + heading in corridor:
                place += heading
                yield distance, place
            heading = -heading


def _path(port: Spot, side: str, spacing: int, cells: int) -> list[Spot]:
    """Return `cells` sites leading away from `port`. Ports are `spacing` sites apart; 0 asks for a straight wire."""
    across = port.y if side == "left" else port.x
    corridor = range(across, across + 1)
    if spacing and cells > _LONGEST_LEAD_IN:
        # The corridor is as wide as a tile, less one site that keeps it from the next.
        width = spacing - 1
        tile_edge = across - across % spacing
        first = max(tile_edge, across - width + 1)
        corridor = range(first, first + width)
    sites = islice(_meander(across, corridor, _FIRST_FOLD[side]), cells)
    if side == "left":
        return [port._replace(x=port.x - distance, y=place) for distance, place in sites]
    outwards = 1 if side == "bottom" else -1
    return [port._replace(x=place, y=port.y + outwards * distance) for distance, place in sites]


def input_line(port: Spot, side: str, spacing: int, time: int) -> list[Spot]:
    """Return a wire that starts in zone 0 and reaches `port` at `time`, in quarter cycles. Its input cell comes last.

    Zone 2 is already latched at power-up, and would amplify any stray field into a bit that trains the array. A fixed
    cell two layers from each of its cells pushes it to 0.
    """
    *path, pin = _path(port, side, spacing, _CELLS_A_ZONE * time + 1)
    wire = [spot._replace(time=time - 1 - place // _CELLS_A_ZONE) for place, spot in enumerate(path)]
    latched = [spot for spot in wire if spot.time % ZONES == _LATCHED_AT_POWER_UP]
    seeds = [spot._replace(layer=_TOP_LAYER - spot.layer, role=FIXED_ONE, time=0) for spot in latched]
    return [*wire, *seeds, pin._replace(time=0)]


def output_line(port: Spot, spacing: int, zones: int) -> list[Spot]:
    """Return a wire of `zones` zones that continues downwards from `port`. Its output cell comes last."""
    path = _path(port, "bottom", spacing, _CELLS_A_ZONE * zones)
    return [spot._replace(time=port.time + 1 + place // _CELLS_A_ZONE) for place, spot in enumerate(path)]
