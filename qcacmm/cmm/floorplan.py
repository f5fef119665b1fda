"""Places a memory's tiles and wires on the grid of sites, and works out its timing."""

from collections.abc import Sequence

import numpy as np

from qcacmm.cmm.spec import CLEAR_PIN, CmmSpec, Timing
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.cmm.tiles import COLUMN_LINE, FIXED_ONE, FIXED_ZERO, KEEP_COLUMN, ROW_LINE, SUM_WIRE, Spot, Tile
from qcacmm.cmm.wiring import input_line, most_wire_cells, output_line
from qcacmm.model.cells import ZONES, Array

_GRID_CELL = np.dtype([(name, np.int64) for name in ("x", "y", "layer", "time", "bias")])
_BIAS = {FIXED_ONE: 1, FIXED_ZERO: -1}

_EDGE_CELLS = 60
"""At most, for a row or a column: its spine, and the wires to its pins without their delay lines."""


class Floorplan:
    """A memory on the grid. The array's top left site is 0,0."""

    def __init__(self, spec: CmmSpec, tiles: TileSet) -> None:
        self.spec = spec
        self.pins: dict[str, Spot] = {}
        self._parts: list[Array] = []
        self._tile = tile = tiles.neuron(spec)
        self._label = tiles.label(tile)
        self._spine = tiles.spine(tile) if spec.clear else None

        # The cycles of delay line that each further row or column needs.
        self._row_skew = tile.step(COLUMN_LINE) if spec.skew_on_chip else 0
        self._column_skew = tile.step(ROW_LINE) if spec.skew_on_chip else 0

        # Whole cycles that pass before the first neuron, so that every input has a zone of its own to drive.
        entries = [tile.entry(ROW_LINE), tile.entry(COLUMN_LINE)]
        if self._spine:
            entries += [self._spine.entry(ROW_LINE), self._spine.entry(KEEP_COLUMN)]
        self._lead_cycles = max(_cycles_before(entry) for entry in entries)

    def most_cells(self) -> int:
        """Return a bound on the number of cells, without placing any."""
        spec = self.spec
        row_delays = self._row_skew * sum(range(spec.rows))
        column_delays = self._column_skew * sum(range(spec.columns))
        in_tiles = spec.neurons * len(self._tile.spots)
        in_edges = _EDGE_CELLS * (spec.rows + spec.columns)
        in_delay_lines = most_wire_cells(self._tile, row_delays + column_delays, column_delays)
        return in_tiles + in_edges + in_delay_lines

    def place(self) -> Array:
        """Fill in `pins`, and return every cell's x, y, layer, time and bias, which is +1 or -1 for a fixed cell."""
        self._place_neurons()
        self._start_sum_wires()
        self._wire_inputs()
        if self._spine:
            self._wire_clear(self._spine)
        self._wire_outputs()
        return np.concatenate(self._parts)

    def timing(self) -> Timing:
        spec = self.spec
        tile = self._tile
        answer_time = tile.answer_spot.time
        if not spec.tapped:
            # The last column's output stands one zone below the array.
            answer_time += 1
        crossing_cycles = spec.rows - 1 + self._column_skew * (spec.columns - 1)
        return Timing(
            tile=self._label,
            latency=self._lead_cycles + answer_time // ZONES + crossing_cycles,
            memory=self._lead_cycles + tile.memory_spot.time // ZONES,
            row_step=tile.step(COLUMN_LINE),
            column_step=tile.step(ROW_LINE),
            reads=tile.reads,
        )

    def _place_neurons(self) -> None:
        tile = self._tile
        rows, columns = np.divmod(np.arange(self.spec.neurons), self.spec.columns)
        self._repeat(tile, columns * tile.width, rows * tile.height)
        memory = tile.memory_spot
        for name, row, column in zip(self.spec.memory_names, rows.tolist(), columns.tolist()):
            self.pins[name] = self._in_tile(memory, row, column)

    def _start_sum_wires(self) -> None:
        """Put a fixed cell above each sum wire, with the answer to an empty cue."""
        role = FIXED_ONE if self.spec.readout.fires_when_idle else FIXED_ZERO
        for line in self._tile.lines(SUM_WIRE):
            source = line.entry.moved(0, -1)._replace(role=role, time=0)
            self._add([self._in_tile(source, 0, column) for column in range(self.spec.columns)])

    def _wire_inputs(self) -> None:
        tile = self._tile
        x_port = _spine_entry(self._spine, ROW_LINE) if self._spine else tile.entry(ROW_LINE)
        for row, name in enumerate(self.spec.x_names):
            time = self._arrival(x_port, self._row_skew * row)
            self._add_pin(name, input_line(tile, self._in_tile(x_port, row, 0), "left", tile.height, time))
        y_port = tile.entry(COLUMN_LINE)
        for column, name in enumerate(self.spec.y_names):
            time = self._arrival(y_port, self._column_skew * column)
            self._add_pin(name, input_line(tile, self._in_tile(y_port, 0, column), "top", tile.width, time))

    def _wire_clear(self, spine: Tile) -> None:
        rows = np.arange(self.spec.rows)
        self._repeat(spine, np.full(len(rows), -spine.width), rows * self._tile.height)
        port = _spine_entry(spine, KEEP_COLUMN)
        wire = input_line(self._tile, port, "top", spacing=0, time=self._arrival(port, 0))
        # The line means "keep". The pin stands on the layer above its first cell, which inverts it.
        self._add_pin(CLEAR_PIN, [*wire, wire[-1]._replace(layer=1)])

    def _wire_outputs(self) -> None:
        spec = self.spec
        answer = self._tile.answer_spot
        if spec.tapped:
            for row, name in enumerate(spec.z_names):
                self.pins[name] = self._in_tile(answer, row, 0)
            return
        for column, name in enumerate(spec.z_names):
            wait_cycles = self._column_skew * (spec.columns - 1 - column)
            port = self._in_tile(answer, spec.rows - 1, column)
            self._add_pin(name, output_line(self._tile, port, self._tile.width, 1 + ZONES * wait_cycles))

    def _arrival(self, port: Spot, delay_cycles: int) -> int:
        """Return when an input must reach `port`, in quarter cycles."""
        return port.time + ZONES * (self._lead_cycles + delay_cycles)

    def _in_tile(self, spot: Spot, row: int, column: int) -> Spot:
        return spot.moved(column * self._tile.width, row * self._tile.height)

    def _repeat(self, tile: Tile, lefts: Array, tops: Array) -> None:
        cells = np.tile(_as_grid_cells(tile.spots), (len(lefts), 1))
        cells["x"] += lefts[:, None]
        cells["y"] += tops[:, None]
        self._parts.append(cells.ravel())

    def _add(self, spots: Sequence[Spot]) -> None:
        self._parts.append(_as_grid_cells(spots))

    def _add_pin(self, name: str, wire: Sequence[Spot]) -> None:
        """Add a wire whose last cell is a pin."""
        self._add(wire)
        self.pins[name] = wire[-1]


def _cycles_before(entry: Spot) -> int:
    """Return the whole cycles that must pass before a tile's time 0, to leave room for a zone before `entry`."""
    return -((entry.time - 1) // ZONES)


def _spine_entry(spine: Tile, role: str) -> Spot:
    return spine.entry(role).moved(-spine.width, 0)


def _as_grid_cells(spots: Sequence[Spot]) -> Array:
    return np.array([(*spot.place, spot.time, _BIAS.get(spot.role, 0)) for spot in spots], _GRID_CELL)
