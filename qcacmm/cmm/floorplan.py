"""Places a memory's tiles and wires on the grid of sites, and works out its timing."""

from collections.abc import Iterator, Sequence
from itertools import cycle, product

import numpy as np

from qcacmm.cmm.spec import CLEAR_PIN, CmmSpec, Timing
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.cmm.tiles import COLUMN_LINE, FIXED_ONE, FIXED_ZERO, KEEP_COLUMN, ROW_LINE, SUM_WIRE, Spot, Tile
from qcacmm.cmm.wiring import input_line, most_wire_cells, output_line, sum_source
from qcacmm.model.cells import ZONES, Array
from qcacmm.model.maps import POLARIZATIONS

_GRID_CELL = np.dtype([(name, np.int64) for name in ("x", "y", "layer", "time", "bias")])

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

        # The cycles of delay line that each row and each column needs.
        row_step = tile.step(COLUMN_LINE) if spec.skew_on_chip else 0
        column_step = tile.step(ROW_LINE) if spec.skew_on_chip else 0
        self._row_skews = [row // tile.rows * row_step for row in range(spec.rows)]
        self._column_skews = [column // tile.columns * column_step for column in range(spec.columns)]

        # Whole cycles that pass before the first neuron, so that every input has a zone of its own to drive.
        entries = [line.entry for line in tile.lines(ROW_LINE) + tile.lines(COLUMN_LINE)]
        if self._spine:
            entries += [line.entry for line in self._spine.lines(ROW_LINE) + self._spine.lines(KEEP_COLUMN)]
        self._lead_cycles = max(_cycles_before(entry) for entry in entries)

        # When each column's answer leaves the last row, and when all of them are at the outputs.
        answers = [tile.variant(spec.rows - 1, column).answer_spot for column in range(min(spec.columns, tile.columns))]
        self._answer_times = [answer.time + ZONES * skew for answer, skew in zip(cycle(answers), self._column_skews)]
        lead_out_zones = 1 if tile.lead_out and not spec.tapped else 0
        self._output_time = max(self._answer_times) + lead_out_zones

    def most_cells(self) -> int:
        """Return a bound on the number of cells, without placing any."""
        spec = self.spec
        row_delays = sum(self._row_skews)
        column_delays = sum(self._column_skews)
        output_delays = spec.columns * self._column_skews[-1] - column_delays
        in_tiles = spec.neurons * max(len(variant.spots) for variant in self._tile.variants)
        in_edges = _EDGE_CELLS * (spec.rows + spec.columns)
        in_delay_lines = most_wire_cells(self._tile, row_delays + column_delays, output_delays)
        return in_tiles + in_edges + in_delay_lines

    def place(self) -> Array:
        """Fill in `pins`, and return every cell's x, y, layer, time and bias, which is +1 or -1 for a fixed cell."""
        self._place_neurons()
        self._start_sum_wires()
        self._wire_rows()
        self._wire_columns()
        if self._spine:
            self._wire_clear(self._spine)
        self._wire_outputs()
        return np.concatenate(self._parts)

    def timing(self) -> Timing:
        spec = self.spec
        tile = self._tile
        # A sum wire crosses a tile in one cycle.
        crossing_cycles = (spec.rows - 1) // tile.rows
        return Timing(
            tile=self._label,
            latency=self._lead_cycles + self._output_time // ZONES + crossing_cycles,
            memory=self._lead_cycles + tile.memory_spot.time // ZONES,
            row_step=tile.step(COLUMN_LINE),
            column_step=tile.step(ROW_LINE),
            reads=tile.reads,
            row_period=tile.rows,
            column_period=tile.columns,
            half_cycles=not tile.memories_share_cycle,
        )

    def _place_neurons(self) -> None:
        tile = self._tile
        self._repeat(tile, self.spec.columns)
        memories = {place: tile.variant(*place).memory_spot for place in _period(tile)}
        for number, name in enumerate(self.spec.memory_names):
            row, column = divmod(number, self.spec.columns)
            self.pins[name] = self._in_array(memories[row % tile.rows, column % tile.columns], row, column)

    def _start_sum_wires(self) -> None:
        """Put a fixed cell above each sum wire, with the answer to an empty cue."""
        role = FIXED_ONE if self.spec.readout.fires_when_idle else FIXED_ZERO
        for column in range(self.spec.columns):
            lines = self._tile.variant(0, column).lines(SUM_WIRE)
            sources = [spot for line in lines for spot in sum_source(self._tile, line.entry, role)]
            self._add([self._in_array(source, 0, column) for source in sources])

    def _wire_rows(self) -> None:
        tile = self._tile
        for row, name in enumerate(self.spec.x_names):
            entry = _spine_entry(self._spine, row, ROW_LINE) if self._spine else tile.variant(row, 0).entry(ROW_LINE)
            time = self._arrival(entry, self._row_skews[row])
            self._add_pin(name, input_line(tile, self._in_array(entry, row, 0), "left", tile.neuron_height, time))

    def _wire_columns(self) -> None:
        tile = self._tile
        for column, name in enumerate(self.spec.y_names):
            entry = tile.variant(0, column).entry(COLUMN_LINE)
            time = self._arrival(entry, self._column_skews[column])
            wire = input_line(tile, self._in_array(entry, 0, column), "top", tile.neuron_width, time)
            if not tile.seed_y:
                wire = [spot for spot in wire if not spot.is_fixed]
            self._add_pin(name, wire)

    def _wire_clear(self, spine: Tile) -> None:
        self._repeat(spine, columns=1, left=-spine.width)
        port = _spine_entry(spine, 0, KEEP_COLUMN)
        wire = input_line(self._tile, port, "top", spacing=0, time=self._arrival(port, 0))
        # The line means "keep". The pin stands on the layer above its first cell, which inverts it.
        self._add_pin(CLEAR_PIN, [*wire, wire[-1]._replace(layer=1)])

    def _wire_outputs(self) -> None:
        spec = self.spec
        tile = self._tile
        if spec.tapped:
            for row, name in enumerate(spec.z_names):
                self.pins[name] = self._answer_spot(row, 0)
            return
        for column, name in enumerate(spec.z_names):
            port = self._answer_spot(spec.rows - 1, column)
            if zones := self._output_time - self._answer_times[column]:
                self._add_pin(name, output_line(tile, port, tile.neuron_width, zones))
            else:
                self.pins[name] = port

    def _answer_spot(self, row: int, column: int) -> Spot:
        return self._in_array(self._tile.variant(row, column).answer_spot, row, column)

    def _arrival(self, port: Spot, delay_cycles: int) -> int:
        """Return when an input must reach `port`, in quarter cycles."""
        return port.time + ZONES * (self._lead_cycles + delay_cycles)

    def _in_array(self, spot: Spot, row: int, column: int) -> Spot:
        """Return where a spot of one neuron's piece lies."""
        return spot.moved(column * self._tile.neuron_width, row * self._tile.neuron_height)

    def _repeat(self, tile: Tile, columns: int, left: int = 0) -> None:
        """Lay a tile's variants in turn, over all the rows and some columns."""
        for row, column in _period(tile):
            lefts = left + np.arange(column, columns, tile.columns) * tile.neuron_width
            tops = np.arange(row, self.spec.rows, tile.rows) * self._tile.neuron_height
            cells = np.tile(_as_grid_cells(tile.variant(row, column).spots), (len(tops), len(lefts), 1))
            cells["x"] += lefts[:, None]
            cells["y"] += tops[:, None, None]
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


def _period(tile: Tile) -> Iterator[tuple[int, int]]:
    """Yield the row and the column of each neuron of a tile."""
    return product(range(tile.rows), range(tile.columns))


def _spine_entry(spine: Tile, row: int, role: str) -> Spot:
    return spine.variant(row, 0).entry(role).moved(-spine.width, 0)


def _as_grid_cells(spots: Sequence[Spot]) -> Array:
    return np.array([(*spot.place, spot.time, POLARIZATIONS.get(spot.role, 0)) for spot in spots], _GRID_CELL)
