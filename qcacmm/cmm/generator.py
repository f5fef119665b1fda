"""Builds the layout of a memory."""

from contextlib import suppress
from numbers import Integral, Real
from types import NoneType

import numpy as np

from qcacmm import limits
from qcacmm.cmm import use_grid
from qcacmm.cmm.floorplan import Floorplan
from qcacmm.cmm.readouts import Readout, Serial, Threshold
from qcacmm.cmm.spec import CmmSpec, Design, describe
from qcacmm.cmm.tile_sets import CLASSIC, PAPER, TileSet
from qcacmm.cmm.tiles import Tile
from qcacmm.errors import QcacmmError, WrongTypeError, require_type
from qcacmm.model.cells import STANDARD_PITCH_NM, ZONES, Array, Function, Mode, charges_for, make_cells
from qcacmm.model.layout import Bus, Layout, Note
from qcacmm.model.readonly import freeze

_LAYERS = ("Main Cell Layer", "Via Layer", "Crossover Layer")
_MARGIN_SITES = 6
"""Free sites above and left of the cells, which leave room for the description and the labels."""

_FEWEST_CELLS = 20
"""Of a neuron, for each unit of its threshold."""


def generate(
    *,
    neurons: int | None = None,
    vertical: bool = False,
    rows: int | None = None,
    columns: int | None = None,
    cols: int | None = None,
    readout: str | Readout | None = None,
    threshold: int | None = None,
    clear: bool = False,
    skew: str = "chip",
    pitch: float | None = None,
    pitch_nm: float | None = None,
    style: str | None = None,
    tiles: TileSet | None = None,
) -> Layout:
    """Return the layout of a memory with `rows` x inputs and `columns` (or `cols`) y inputs, by default one of each.

    `neurons` gives the paper's array instead: one row, or one column if it is `vertical`. The readout is serial, unless
    `readout` or a `threshold` says otherwise. `pitch` (or `pitch_nm`) is the distance between cells, by default 20 nm.
    `style` names one of the tile sets that come with qcacmm, and `tiles` gives any other. With neither, `neurons`
    gets the paper style where that can build the memory, and every other memory the standard tiles.
    """
    _require_types(
        counts={"neurons": neurons, "rows": rows, "columns": columns, "cols": cols, "threshold": threshold},
        switches={"vertical": vertical, "clear": clear},
        lengths={"pitch": pitch, "pitch_nm": pitch_nm},
    )
    require_type("skew", skew, str, "'chip' or 'stimulus'")
    require_type("tiles", tiles, (TileSet, NoneType), "a TileSet")
    if columns is not None and cols is not None:
        raise QcacmmError("give columns or cols, not both")
    if pitch_nm is not None and pitch is not None:
        raise QcacmmError("give pitch or pitch_nm, not both")
    if style is not None and tiles is not None:
        raise QcacmmError("give a style or your own tiles, not both")
    if style is not None:
        tiles = TileSet.named(style)
    if columns is None:
        columns = cols
    if pitch_nm is None:
        pitch_nm = STANDARD_PITCH_NM if pitch is None else pitch
    rows, columns = _choose_size(neurons, vertical, rows, columns)
    spec = CmmSpec(
        rows=rows,
        columns=columns,
        readout=_choose_readout(readout, threshold),
        clear=bool(clear),
        skew=skew.lower(),
        pitch_nm=float(pitch_nm),
    )
    if tiles is None:
        tiles = _default_tiles(spec, as_neurons=neurons is not None)
    return build(spec, tiles)


def _require_types(counts: dict[str, object], switches: dict[str, object], lengths: dict[str, object]) -> None:
    for name, value in counts.items():
        if isinstance(value, bool):
            raise WrongTypeError(f"{name} is {value}; give a whole number")
        require_type(name, value, (Integral, NoneType), "a whole number")
    for name, value in switches.items():
        require_type(name, value, (Integral, np.bool_), "True or False")
    for name, value in lengths.items():
        require_type(name, value, (Real, NoneType), "a number of nm")


def _choose_size(neurons: int | None, vertical: bool, rows: int | None, columns: int | None) -> tuple[int, int]:
    """Return the rows and the columns."""
    if neurons is None:
        if vertical:
            raise QcacmmError("vertical turns an array of neurons; give the size as neurons, or leave vertical out")
        return (1 if rows is None else int(rows)), (1 if columns is None else int(columns))
    if rows is not None or columns is not None:
        raise QcacmmError("give the size as neurons, or as rows and columns, not both")
    return (int(neurons), 1) if vertical else (1, int(neurons))


def _choose_readout(readout: str | Readout | None, threshold: int | None) -> Readout:
    if isinstance(readout, Readout):
        if threshold not in (None, readout.threshold):
            raise QcacmmError(f"the readout {readout!r} and the threshold {threshold} disagree; give only one")
        return readout
    if readout is None:
        readout = Serial.name if threshold is None else Threshold.name
    return Readout.named(readout, threshold)


def _default_tiles(spec: CmmSpec, as_neurons: bool) -> TileSet:
    """Return the first of the preferred styles that can build `spec`."""
    preferred = [TileSet.standard()]
    if as_neurons:
        preferred.insert(0, TileSet.named(PAPER))
    for tiles in preferred:
        with suppress(QcacmmError):
            _plan(spec, tiles)
            return tiles
    # Whatever release 0.1.1 could build must stay possible, even where larger tiles pass the limit on cells.
    return TileSet.named(CLASSIC)


def _plan(spec: CmmSpec, tiles: TileSet) -> Floorplan:
    """Return a plan with no cell placed yet. Refuse a memory that has no tile, or is too large."""
    limits.check("cells at least", spec.neurons * _FEWEST_CELLS * spec.readout.rows_to_fire, limits.CELLS)
    plan = Floorplan(spec, tiles)
    limits.check("cells", plan.most_cells(), limits.CELLS, "use a smaller array, or the skew in the stimulus")
    return plan


def build(spec: CmmSpec, tiles: TileSet) -> Layout:
    """Return the layout of `spec`."""
    plan = _plan(spec, tiles)
    cells = freeze(_to_cells(plan, tiles.neuron(spec)))
    layers = _LAYERS if cells["layer"].any() else _LAYERS[:1]
    description = Note(describe(Design(spec, plan.timing())), _MARGIN_SITES * spec.pitch_nm, spec.pitch_nm)
    return Layout(cells, layers, _buses(Layout(cells, layers), spec), (description,))


def _to_cells(plan: Floorplan, tile: Tile) -> Array:
    """Return the cells of a plan, in file order."""
    spec = plan.spec
    grid = plan.place()
    left = grid["x"].min()
    top = grid["y"].min()
    width = np.ptp(grid["x"]) + 1

    def key(x: Array, y: Array, layer: Array) -> Array:
        """Number the sites row by row. A spare layer makes sure that only stacked cells differ by 1."""
        return ((y - top) * width + x - left) * (len(_LAYERS) + 1) + layer

    keys = key(grid["x"], grid["y"], grid["layer"])
    by_key = np.argsort(keys)
    names = [*spec.input_names, *spec.memory_names, *spec.z_names]
    pin_keys = key(*np.transpose([plan.pins[name].place for name in names]))
    pins = by_key[np.searchsorted(keys[by_key], pin_keys)]
    modes = _drawing_modes(grid, keys, by_key)

    # QCADesigner lists pins in file order, so they come first in their layers, in the order of their names.
    ranks = keys.copy()
    ranks[pins] = np.arange(-len(pins), 0)
    order = np.lexsort((ranks, grid["layer"]))
    pins = np.argsort(order)[pins]

    x_nm = (grid["x"][order] - left + _MARGIN_SITES) * spec.pitch_nm
    y_nm = (grid["y"][order] - top + _MARGIN_SITES) * spec.pitch_nm
    cells = make_cells(x_nm, y_nm, spec.pitch_nm)
    cells["layer"] = grid["layer"][order]
    cells["zone"] = grid["time"][order] % ZONES
    if tile.grid:
        # A clock does nothing to a fixed cell, but the square under it has a zone all the same.
        is_fixed = grid["bias"][order] != 0
        fixed = grid[order[is_fixed]]
        cells["zone"][is_fixed] = use_grid.zones_at(tile, fixed["x"], fixed["y"])
    cells["mode"] = modes[order]

    bias = grid["bias"][order]
    cells["charges_c"] = charges_for(bias)
    cells["function"][bias != 0] = Function.FIXED
    cells["label"][bias > 0] = "1.00"
    cells["label"][bias < 0] = "-1.00"

    inputs, outputs = np.split(pins, [len(spec.input_names)])
    cells["function"][inputs] = Function.INPUT
    cells["function"][outputs] = Function.OUTPUT
    cells["label"][pins] = names
    return cells


def _drawing_modes(grid: Array, keys: Array, by_key: Array) -> Array:
    """Return each cell's mode: a via where two free cells are stacked, and a crossover elsewhere above layer 0."""
    free = grid["bias"] == 0
    lower = by_key[:-1]
    upper = by_key[1:]
    stacked = (np.diff(keys[by_key]) == 1) & free[lower] & free[upper]
    modes = np.where(free & (grid["layer"] > 0), Mode.CROSSOVER, Mode.NORMAL)
    modes[lower[stacked]] = Mode.VERTICAL
    modes[upper[stacked]] = Mode.VERTICAL
    return modes


def _buses(layout: Layout, spec: CmmSpec) -> tuple[Bus, ...]:
    groups = [("x", Function.INPUT, spec.x_names), ("y", Function.INPUT, spec.y_names)]
    memories = spec.memory_names
    if 1 in (spec.rows, spec.columns):
        groups.append(("M", Function.OUTPUT, memories))
    else:
        for row in range(spec.rows):
            first = row * spec.columns
            groups.append((f"M{row + 1}", Function.OUTPUT, memories[first : first + spec.columns]))
    groups.append(("z", Function.OUTPUT, spec.z_names))

    members = {pin: member for member, pin in enumerate(layout.input_names)}
    members |= {pin: member for member, pin in enumerate(layout.output_names)}
    buses = []
    for name, function, pins in groups:
        if len(pins) > 1:
            buses.append(Bus(name, function, tuple(members[pin] for pin in pins)))
    return tuple(buses)
