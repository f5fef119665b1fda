"""What the generator needs of a tile. Whether its cells work is for `verify` to say."""

from typing import NamedTuple

from qcacmm.cmm import use_grid
from qcacmm.cmm.tiles import COLUMN_LINE, KEEP_COLUMN, KEEP_LINE, MIDDLE_LAYER, ROW_LINE, RUNS_ACROSS, SUM_WIRE, Tile
from qcacmm.model.cells import ZONES
from qcacmm.model.tile_facts import NEURON_USES

MOST_LAYERS = 3

_DIRECTIONS = {
    ROW_LINE: "the left edge to the right",
    KEEP_LINE: "the left edge to the right",
    COLUMN_LINE: "the top edge to the bottom",
    KEEP_COLUMN: "the top edge to the bottom",
    SUM_WIRE: "the top edge to the bottom",
}


class Fault(NamedTuple):
    """What is wrong with a tile, and in which row of its map, if it is in one."""

    text: str
    y: int | None = None


def check_tile(tile: Tile) -> Fault | None:
    if tile.layers > MOST_LAYERS:
        return Fault(f"this tile has {tile.layers} layers; use up to {MOST_LAYERS}")
    for role in _needed_lines(tile):
        if fault := _check_line(tile, role):
            return fault
    if fault := _check_halves(tile):
        return fault
    if fault := _check_period(tile):
        return fault
    if fault := _check_seeds(tile):
        return fault
    if tile.stacks and (fault := _check_stacks(tile)):
        return fault
    if tile.grid and (fault := _check_grid(tile)):
        return fault
    if tile.use not in NEURON_USES:
        return None
    return _check_memories(tile) or _check_pace(tile)


def _check_seeds(tile: Tile) -> Fault | None:
    if tile.seeds == "beside":
        return Fault("a folded wire has no room for seeds beside it; add fold=no") if tile.fold else None
    unseeded = {SUM_WIRE} if tile.seed_y else {SUM_WIRE, COLUMN_LINE}
    for role in _needed_lines(tile):
        for entry, _ in tile.lines(role):
            if entry.layer == MIDDLE_LAYER and role not in unseeded:
                problem = f"the {role} line enters on layer {MIDDLE_LAYER}, and its seeds must stand two layers away"
                return Fault(f"{problem}; use layer 0 or 2, or add seeds=beside fold=no", entry.y)
    return None


def _check_stacks(tile: Tile) -> Fault | None:
    if not tile.fold:
        return Fault("only folded wires have stacks; leave out fold=no or stacks=yes")
    for role in _needed_lines(tile):
        for entry, _ in tile.lines(role):
            if entry.layer == MIDDLE_LAYER:
                problem = f"the {role} line enters on layer {MIDDLE_LAYER}, where a stack has its inverse"
                return Fault(f"{problem}; use layer 0 or 2, or leave out stacks=yes", entry.y)
    return None


def _check_period(tile: Tile) -> Fault | None:
    """An array may end after any neuron of a tile, so each one's piece needs the ends of all the lines."""
    if (tile.rows, tile.columns) == (1, 1):
        return None
    if tile.use in ("count", "slice"):
        return Fault(f"a {tile.use} tile holds one neuron; leave out rows= and columns=")
    if tile.use == "serial" and tile.rows > 1:
        return Fault("the rows of a serial wire need a cycle each; leave out rows=")
    if tile.use == "spine" and tile.columns > 1:
        return Fault("a spine is one column; leave out columns=")
    if tile.width % tile.columns or tile.height % tile.rows:
        sites = f"{tile.height} rows of {tile.width} sites"
        return Fault(f"{sites} do not divide into {tile.rows} by {tile.columns} neurons of equal size")
    for number, variant in enumerate(tile.variants, 1):
        for role in _needed_lines(tile):
            if not variant.lines(role):
                return Fault(f"no {role} line runs from {_DIRECTIONS[role]} of its neuron {number}")
    return None


def _check_memories(tile: Tile) -> Fault | None:
    neurons = len(tile.variants)
    if tile.memory and len(tile.memory_places) != neurons:
        return Fault(f"memory= must give one cell for each neuron, of which this tile has {neurons}")
    for variant in tile.variants:
        if not any(spot.place == variant.memory and not spot.is_fixed for spot in variant.spots):
            return Fault("memory= must give the x, y and layer, each from 0, of the cell that shows the neuron's bit")
    return None


def _check_pace(tile: Tile) -> Fault | None:
    """A description has one timing for all the neurons of a tile."""
    if not tile.memories_share_cycle:
        return Fault("the memory cells of a tile must all have times in the same cycle")
    if tile.columns == 1:
        return None
    for row in range(tile.rows):
        if len({tile.variant(row, column).answer_spot.time for column in range(tile.columns)}) > 1:
            last_y = (row + 1) * tile.neuron_height - 1
            return Fault("the sum wires of a row must all leave it at the same time", last_y)
    return None


def _check_grid(tile: Tile) -> Fault | None:
    if tile.fold or tile.wires != use_grid.SQUARE_SITES:
        return Fault(f"wires on the USE grid need fold=no and wires={use_grid.SQUARE_SITES}")
    if tile.width % use_grid.PERIOD_SITES or tile.height % use_grid.PERIOD_SITES:
        return Fault(f"a tile on the USE grid must be a multiple of {use_grid.PERIOD_SITES} sites wide and high")
    for spot in tile.spots:
        zone = use_grid.zones_at(tile, spot.x, spot.y)
        if not spot.is_fixed and spot.time % ZONES != zone:
            return Fault(f"the cell {spot.role}{spot.time} at x={spot.x} is over a square of zone {zone}", spot.y)
    return None


def _needed_lines(tile: Tile) -> list[str]:
    if tile.use == "spine":
        return [ROW_LINE, KEEP_COLUMN]
    if tile.use == "slice":
        return [SUM_WIRE]
    roles = [ROW_LINE, COLUMN_LINE]
    if tile.use != "count":
        roles.append(SUM_WIRE)
    if tile.clear:
        roles.append(KEEP_LINE)
    return roles


def _check_line(tile: Tile, role: str) -> Fault | None:
    lines = tile.lines(role)
    if not lines:
        ends = f"its cells at both ends must have the letter {role}, and face each other on one layer"
        return Fault(f"no {role} line runs from {_DIRECTIONS[role]}: {ends}")
    if tile.use == "spine" and role == ROW_LINE:
        return None
    for line in lines:
        if line.takes_half_cycle and _may_take_half_cycle(tile, role):
            continue
        entry, exit = line
        cycles = _cycles_wanted(tile, role) or max(round(line.zones / ZONES), 1)
        if not line.takes(ZONES * cycles):
            wanted = entry.time + ZONES * cycles - 1
            problem = f"the {role} line enters at time {entry.time} and leaves at {exit.time}"
            return Fault(
                f"{problem}; it must leave at {wanted} or {wanted + 1}, so that the next tile's entry follows", exit.y
            )
    return None


def _may_take_half_cycle(tile: Tile, role: str) -> bool:
    """Each next copy of such a map is half a cycle later, which neither a clock grid nor a row of slices allows."""
    if (tile.rows, tile.columns) != (1, 1) or tile.grid or tile.use in ("count", "slice"):
        return False
    return tile.use != "serial" or role in RUNS_ACROSS


def _check_halves(tile: Tile) -> Fault | None:
    """The lines that run one way must all take half a cycle, or none of them."""
    roles = [KEEP_COLUMN] if tile.use == "spine" else _needed_lines(tile)
    for direction in dict.fromkeys(_DIRECTIONS.values()):
        lines = [line for role in roles if _DIRECTIONS[role] == direction for line in tile.lines(role)]
        fast = [line for line in lines if line.takes_half_cycle]
        slow = [line for line in lines if not line.takes_half_cycle]
        if fast and slow:
            entry, exit = fast[0]
            problem = f"the {entry.role} line enters at time {entry.time} and leaves at {exit.time}"
            pace = f"which is half a cycle, but the {slow[0].entry.role} line takes longer"
            return Fault(f"{problem}, {pace}; they must keep step", exit.y)
    return None


def _cycles_wanted(tile: Tile, role: str) -> int | None:
    """A sum wire takes a cycle a row. y must keep pace with it, or under the serial readout take one more."""
    if role == SUM_WIRE:
        return 1
    if role == COLUMN_LINE:
        return 2 if tile.use == "serial" else 1
    return None
