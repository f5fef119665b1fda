"""Builds the layout of a memory from its tiles and wires."""

import numpy as np

from qcacmm import limits
from qcacmm.cmm.spec import CmmSpec, Design, Timing, describe
from qcacmm.cmm.tiles import Spot, Tile, choose_spine, choose_tile
from qcacmm.cmm.wiring import input_line, output_line
from qcacmm.model.layout import Array, Bus, Function, Layout, Mode, Note, charges_for, make_cells
from qcacmm.model.readonly import freeze

_LAYERS = ("Main Cell Layer", "Via Layer", "Crossover Layer")
_MARGIN = 6
_BIAS = {"+": 1, "-": -1}


def generate(
    *,
    rows: int = 1,
    columns: int = 1,
    readout: str = "serial",
    threshold: int | None = None,
    clear: bool = False,
    skew: str = "chip",
    pitch_nm: float = 20.0,
) -> Layout:
    """Return the layout of a memory with `rows` x inputs and `columns` y inputs."""
    spec = CmmSpec(
        rows=rows, columns=columns, readout=readout, threshold=threshold, clear=clear, skew=skew, pitch_nm=pitch_nm
    )
    return build(spec)


def build(spec: CmmSpec, tile: Tile | None = None, spine: Tile | None = None) -> Layout:
    """Return the layout of `spec`. Give `tile`, and `spine` for a clear, to try out other cell maps."""
    limits.check("cells at least", spec.rows * spec.columns * 20 * (spec.threshold or 1), limits.CELLS)
    tile = tile or choose_tile(spec)
    plan = _Plan(spec, tile, (spine or choose_spine(tile)) if spec.clear else None)
    limits.check("cells", plan.most_cells(), limits.CELLS, "use a smaller array, or the skew in the stimulus")
    plan.place_tiles()
    plan.wire_inputs()
    return _to_layout(plan, Design(spec, plan.wire_outputs()))


class _Plan:
    """Cells on the grid, as rows of x, y, layer, time and bias. The array's top left site is 0,0."""

    def __init__(self, spec: CmmSpec, tile: Tile, spine: Tile | None) -> None:
        self.spec, self.tile, self.spine = spec, tile, spine
        self.parts: list[Array] = []
        self.pins: dict[str, Spot] = {}
        self.row_step, self.column_step = tile.step("y"), tile.step("x")
        self.x_port = tile.ports("x")[0][0]
        entries = [self.x_port, tile.ports("y")[0][0]]
        if spine:
            self.x_port, self.clear_port = (_moved(spine.ports(role)[0][0], -spine.width, 0) for role in "xj")
            entries += [self.x_port, self.clear_port]
        # Whole cycles that pass before the first neuron, so that every input has a zone of its own to drive.
        self.lead = max(-((entry.time - 1) // 4) for entry in entries)
        self.on_chip = int(spec.skew == "chip")

    def most_cells(self) -> int:
        rows, columns = self.spec.rows, self.spec.columns
        delays = self.row_step * rows * (rows - 1) * 5 + self.column_step * columns * (columns - 1) * 9
        return rows * columns * len(self.tile.spots) + 60 * (rows + columns) + self.on_chip * delays

    def place_tiles(self) -> None:
        spec, tile = self.spec, self.tile
        i, j = np.divmod(np.arange(spec.rows * spec.columns), spec.columns)
        self._repeat(tile, j * tile.width, i * tile.height)
        if self.spine:
            self._repeat(self.spine, np.full(spec.rows, -self.spine.width), np.arange(spec.rows) * tile.height)
        memory = tile.memory_spot
        for name, row, column in zip(spec.memory_names, i.tolist(), j.tolist()):
            self.pins[name] = self._in_tile(memory, row, column)
        start = "+" if spec.readout == "willshaw" else "-"
        sources = [_moved(entry, 0, -1)._replace(role=start, time=0) for entry, _ in tile.ports("s")]
        self._add([self._in_tile(source, 0, column) for column in range(spec.columns) for source in sources])

    def wire_inputs(self) -> None:
        y_port = self.tile.ports("y")[0][0]
        for row, name in enumerate(self.spec.x_names):
            port, delay = self._in_tile(self.x_port, row, 0), self.lead + self.on_chip * self.row_step * row
            self._add(input_line(port, "left", self.tile.height, port.time + 4 * delay), name)
        for column, name in enumerate(self.spec.y_names):
            port, delay = self._in_tile(y_port, 0, column), self.lead + self.on_chip * self.column_step * column
            self._add(input_line(port, "top", self.tile.width, port.time + 4 * delay), name)
        if self.spine:
            port = self.clear_port
            *wire, end = input_line(port, "top", 0, port.time + 4 * self.lead)
            # The line means "keep". The pin stands on the layer above its first cell, which inverts it.
            self._add([*wire, end, end._replace(layer=1)], "clear_in")

    def wire_outputs(self) -> Timing:
        spec, tile = self.spec, self.tile
        end = tile.ports("s")[-1][1]
        for place, name in enumerate(spec.z_names):
            if spec.tapped:
                self.pins[name] = self._in_tile(end, place, 0)
            else:
                zones = 1 + 4 * self.on_chip * self.column_step * (spec.columns - 1 - place)
                self._add(output_line(self._in_tile(end, spec.rows - 1, place), tile.width, zones), name)
        crossing = spec.rows - 1 + self.on_chip * self.column_step * (spec.columns - 1)
        return Timing(
            tile=tile.name,
            latency=self.lead + (end.time + (not spec.tapped)) // 4 + crossing,
            memory=self.lead + tile.memory_spot.time // 4,
            row_step=self.row_step,
            column_step=self.column_step,
            reads=tile.reads,
        )

    def _in_tile(self, spot: Spot, row: int, column: int) -> Spot:
        return _moved(spot, column * self.tile.width, row * self.tile.height)

    def _repeat(self, tile: Tile, lefts: Array, tops: Array) -> None:
        cells = np.tile(_as_rows(tile.spots), (len(lefts), 1, 1))
        cells[..., 0] += lefts[:, None]
        cells[..., 1] += tops[:, None]
        self.parts.append(cells.reshape(-1, 5))

    def _add(self, spots: list[Spot], pin: str = "") -> None:
        self.parts.append(_as_rows(spots))
        if pin:
            self.pins[pin] = spots[-1]


def _moved(spot: Spot, dx: int, dy: int) -> Spot:
    return Spot(spot.x + dx, spot.y + dy, *spot[2:])


def _as_rows(spots: "list[Spot] | tuple[Spot, ...]") -> Array:
    return np.array([(*spot[:3], spot.time, _BIAS.get(spot.role, 0)) for spot in spots], np.int64)


def _to_layout(plan: _Plan, design: Design) -> Layout:
    spec = plan.spec
    x, y, layer, time, bias = np.concatenate(plan.parts).T
    left, top, width = x.min(), y.min(), np.ptp(x) + 1

    def key(x: Array, y: Array, layer: Array) -> Array:
        return ((y - top) * width + x - left) * 4 + layer

    keys = key(x, y, layer)
    by_key = np.argsort(keys)
    names = [*spec.input_names, *spec.memory_names, *spec.z_names]
    pins = by_key[np.searchsorted(keys[by_key], key(*np.array([plan.pins[name][:3] for name in names]).T))]
    # QCADesigner lists pins in file order, so they come first in their layers, in the order of their names.
    rank = keys.copy()
    rank[pins] = np.arange(-len(pins), 0)
    order = np.lexsort((rank, layer))
    stacked = np.zeros(len(keys), bool)
    pairs = (np.diff(keys[by_key]) == 1) & (bias[by_key[1:]] == 0) & (bias[by_key[:-1]] == 0)
    stacked[by_key[1:][pairs]] = stacked[by_key[:-1][pairs]] = True

    pitch = spec.pitch_nm
    cells = make_cells((x[order] - left + _MARGIN) * pitch, (y[order] - top + _MARGIN) * pitch, pitch)
    bias, pins = bias[order], np.argsort(order)[pins]
    cells["layer"], cells["zone"], cells["charges_c"] = layer[order], time[order] % 4, charges_for(bias)
    cells["mode"] = np.select([stacked[order], (layer[order] > 0) & (bias == 0)], [Mode.VERTICAL, Mode.CROSSOVER])
    cells["function"][bias != 0] = Function.FIXED
    cells["label"][bias > 0], cells["label"][bias < 0] = "1.00", "-1.00"
    cells["label"][pins] = names
    cells["function"][pins] = np.where(np.arange(len(names)) < len(spec.input_names), Function.INPUT, Function.OUTPUT)
    bare = Layout(freeze(cells), _LAYERS)
    return Layout(cells, _LAYERS, _buses(bare, spec), (Note(describe(design), _MARGIN * pitch, pitch),))


def _buses(layout: Layout, spec: CmmSpec) -> tuple[Bus, ...]:
    places = {name: place for names in (layout.input_names, layout.output_names) for place, name in enumerate(names)}
    groups = [("x", Function.INPUT, spec.x_names), ("y", Function.INPUT, spec.y_names)]
    memories = spec.memory_names
    if 1 in (spec.rows, spec.columns):
        groups.append(("M", Function.OUTPUT, memories))
    else:
        groups += [
            (f"M{i + 1}", Function.OUTPUT, memories[i * spec.columns :][: spec.columns]) for i in range(spec.rows)
        ]
    groups.append(("z", Function.OUTPUT, spec.z_names))
    return tuple(Bus(name, kind, tuple(places[pin] for pin in pins)) for name, kind, pins in groups if len(pins) > 1)
