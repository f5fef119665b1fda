"""The wires between an array's edges and its pins. A tile's facts say how they are laid."""

from collections.abc import Collection, Iterator, Sequence
from itertools import count, islice

from qcacmm.cmm import use_grid
from qcacmm.cmm.tiles import COLUMN_LINE, FIXED_ONE, FIXED_ZERO, MIDDLE_LAYER, ROW_LINE, Spot, Tile
from qcacmm.model.cells import ZONES

_TOP_LAYER = 2
_LATCHED_AT_POWER_UP = 2
"""The zone whose clock is low when a run starts."""

_SEED_SITES = 2
"""From a wire to a seed beside it. Any nearer, and the seed would outweigh the signal."""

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


def _path(tile: Tile, port: Spot, side: str, spacing: int, cells: int) -> list[Spot]:
    """Return `cells` sites leading away from `port`. Ports are `spacing` sites apart; 0 asks for a straight wire."""
    across = port.y if side == "left" else port.x
    corridor = range(across, across + 1)
    if tile.fold and spacing and cells > _LONGEST_LEAD_IN:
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


def _stacked_times(tile: Tile, spacing: int, times: range) -> set[int]:
    """Return the zones of a wire that are stacks: one cell, with its inverse on the middle layer.

    `times` count away from the array. The first zone stays flat, so that a tile meets the same cells with any wires.
    """
    return set(times[1:]) if tile.stacks and spacing else set()


def _site_times(tile: Tile, times: Sequence[int], stacked: Collection[int]) -> list[int]:
    """Return the time of each site of a wire."""
    return [time for time in times for _ in range(1 if time in stacked else tile.wires)]


def _inverses(wire: list[Spot], stacked: Collection[int]) -> list[Spot]:
    return [spot._replace(layer=MIDDLE_LAYER) for spot in wire if spot.time in stacked]


def input_line(tile: Tile, port: Spot, side: str, spacing: int, time: int) -> list[Spot]:
    """Return a wire that starts in zone 0 and reaches `port` at `time`, in quarter cycles. Its pin comes last."""
    zones = range(time - 1, -1, -1)
    # A seed would push both cells of a stack the same way, and they must differ. So zone 2 stays flat.
    stacked = {zone for zone in _stacked_times(tile, spacing, zones) if zone % ZONES != _LATCHED_AT_POWER_UP}
    if side == "left":
        # Among stacks, zone 2 can wake as 1 in spite of its seeds. So x stays flat, and makes such noise on y harmless.
        stacked = set()
    times = _site_times(tile, zones, stacked)
    if spacing and (time - 1) % ZONES == _LATCHED_AT_POWER_UP and _meets_other_line(tile, side):
        # The last seed would stand at the side of the other line, and outweigh its signal.
        times = [time, *times]
    if tile.grid:
        # The port's zone reaches to the edge of its square, and the pin stands over the square of zone 0.
        times = [time] * use_grid.sites_before(tile, port, side) + times[:-1]
    *path, pin = _path(tile, port, side, spacing, len(times) + 1)
    wire = [spot._replace(time=quarter) for spot, quarter in zip(path, times)]
    return [*wire, *_inverses(wire, stacked), *_seeds(tile, wire, side), pin._replace(time=0)]


def _meets_other_line(tile: Tile, side: str) -> bool:
    """Tell whether a wire ends at a site over which both x and y enter. With a clear, x goes to the spine instead."""
    if tile.clear and side == "left":
        return False
    x = tile.variant(0, 0).entry(ROW_LINE)
    y = tile.variant(0, 0).entry(COLUMN_LINE)
    return (x.x, x.y) == (y.x, y.y)


def _seeds(tile: Tile, wire: list[Spot], side: str) -> list[Spot]:
    """Return the fixed cells that push a wire's zone 2 to 0.

    Zone 2 is already latched at power-up, and would amplify any stray field into a bit that trains the array.
    """
    latched = [spot for spot in wire if spot.time % ZONES == _LATCHED_AT_POWER_UP]
    if tile.seeds == "above":
        # A cell inverts what stands two layers from it.
        return [spot._replace(layer=_TOP_LAYER - spot.layer, role=FIXED_ONE, time=0) for spot in latched]
    aside = (0, -_SEED_SITES) if side == "left" else (-_SEED_SITES, 0)
    return [spot.moved(*aside)._replace(role=FIXED_ZERO, time=0) for spot in latched]


def output_line(tile: Tile, port: Spot, spacing: int, zones: int) -> list[Spot]:
    """Return a wire of `zones` zones that continues downwards from `port`. Its output cell comes last."""
    zone_times = range(port.time + 1, port.time + 1 + zones)
    stacked = _stacked_times(tile, spacing, zone_times)
    times = _site_times(tile, zone_times, stacked)
    path = _path(tile, port, "bottom", spacing, len(times))
    wire = [spot._replace(time=quarter) for spot, quarter in zip(path, times)]
    return [*_inverses(wire, stacked), *wire]


def sum_source(tile: Tile, port: Spot, role: str) -> list[Spot]:
    """Return the cells above a sum wire's `port` that start it, the last of which is fixed.

    Straight wires leave room for a zone in between, which keeps the fixed cell's field from a crossing near the port.
    """
    *path, source = _path(tile, port, "top", spacing=0, cells=1 if tile.fold else tile.wires + 1)
    wire = [spot._replace(time=port.time - 1) for spot in path]
    return [*wire, source._replace(role=role, time=0)]


def most_wire_cells(tile: Tile, input_cycles: int, output_cycles: int) -> int:
    """Return a bound on the cells of delay lines that take so many cycles in all.

    Only inputs have seeds. A stack has two cells, which is the fewest that a flat zone has.
    """
    return tile.wires * ((ZONES + 1) * input_cycles + ZONES * output_cycles)
