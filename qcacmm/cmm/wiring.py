"""The wires between an array's edges and its pins, folded so that their delay takes little room."""

from collections.abc import Iterator
from itertools import count, islice

from qcacmm.cmm.tiles import Spot

_LONGEST_LEAD_IN = 5
_FIRST_FOLD = {"left": 2, "top": 3, "bottom": 2}
"""Sites from the array to the first fold. At the top, the fixed cell that starts a sum wire needs a gap."""


def _meander(start: int, lane: range, first_fold: int) -> Iterator[tuple[int, int]]:
    """Yield the distance from the array and the place across `lane` of each site of an endless folded wire."""
    place, heading = start, 1 if start - lane[0] < lane[-1] - start else -1
    for distance in count(1):
        yield distance, place
        if distance >= first_fold and (distance - first_fold) % 2 == 0:
            while place + heading in lane:
                place += heading
                yield distance, place
            heading = -heading


def _path(port: Spot, side: str, pitch: int, cells: int) -> list[Spot]:
    """Return `cells` sites leading away from `port`. Ports repeat every `pitch` sites; 0 asks for a straight wire."""
    across = port.y if side == "left" else port.x
    lane = range(across, across + 1)
    if pitch and cells > _LONGEST_LEAD_IN:
        # The lane is as wide as a tile, less one site that keeps it from the next.
        first = max(across - across % pitch, across - pitch + 2)
        lane = range(first, first + pitch - 1)
    sites = islice(_meander(across, lane, _FIRST_FOLD[side]), cells)
    if side == "left":
        return [port._replace(x=port.x - distance, y=place) for distance, place in sites]
    return [
        port._replace(x=place, y=port.y + (distance if side == "bottom" else -distance)) for distance, place in sites
    ]


def input_line(port: Spot, side: str, pitch: int, time: int) -> list[Spot]:
    """Return a wire that starts in zone 0 and reaches `port` at `time`. Its input cell comes last.

    Zone 2 is already latched at power-up, and would amplify any stray field into a bit that trains the array. A fixed
    cell two layers from each of its cells pushes it to 0.
    """
    *path, pin = _path(port, side, pitch, 2 * time + 1)
    wire = [spot._replace(time=time - 1 - place // 2) for place, spot in enumerate(path)]
    seeds = [spot._replace(layer=2 - spot.layer, role="+", time=0) for spot in wire if spot.time % 4 == 2]
    return [*wire, *seeds, pin._replace(time=0)]


def output_line(port: Spot, pitch: int, zones: int) -> list[Spot]:
    """Return a wire of `zones` zones that continues downwards from `port`. Its output cell comes last."""
    path = _path(port, "bottom", pitch, 2 * zones)
    return [spot._replace(time=port.time + 1 + place // 2) for place, spot in enumerate(path)]
