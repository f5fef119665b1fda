"""A tile's stages: the cells that carry one signal at one time. Their letters say what each must compute."""

from typing import NamedTuple

import numpy as np

from qcacmm.cmm.tiles import COLUMN_LINE, KEEP_LINE, ROW_LINE, SUM_WIRE, Spot, Tile
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.cells import ZONES, Array

SET = "set"
WRITTEN = "written"
KEPT = "kept"
_ANSWER = "answer"
_FEWER = "fewer"
_ONE = "one"
_ZERO = "zero"

SIGNALS = {
    **dict.fromkeys("xXVN", ROW_LINE),
    **dict.fromkeys("yY", COLUMN_LINE),
    **dict.fromkeys("kK", KEEP_LINE),
    **dict.fromkeys("sS", SUM_WIRE),
    "c": _FEWER,
    "A": SET,
    **dict.fromkeys("GM", WRITTEN),
    **dict.fromkeys("OPQ", KEPT),
    **dict.fromkeys("Bb", _ANSWER),
    "T": _ONE,
    "F": _ZERO,
}
"""By the letter of a cell."""

INVERTER = "N"
_SUM_GATE = "S"

LINES = ROW_LINE, COLUMN_LINE, KEEP_LINE, SUM_WIRE

TWISTS = {line: 1 - 2 * (np.arange(WIDTH) >> bit & 1) for bit, line in enumerate(LINES)}
"""A line that leaves the tile enters it again. In half of the lanes it is inverted on the way, so that its bit changes
from one vector to the next."""

_SAME = np.ones(WIDTH, int)


class Stage(NamedTuple):
    """`row` and `column` are those of the line or neuron that has the signal. Each slice has a column of its own."""

    signal: str
    row: int
    column: int
    time: int


class _Term(NamedTuple):
    stage: Stage
    signs: Array = _SAME


_SOURCE = Stage(_ONE, -1, -1, 0)
"""A 1 that has no cells."""

_OR = _Term(_SOURCE)
_AND = _Term(_SOURCE, -_SAME)
_CONSTANTS = {_ONE: _OR, _ZERO: _AND}


class Stages:
    """The stages of a tile that is its own neighbour. Each is the majority of three that come a quarter earlier."""

    def __init__(self, tile: Tile) -> None:
        self._tile = tile
        self._sum_xs = [line.entry.x for line in tile.lines(SUM_WIRE)]
        spots = [spot for spot in tile.spots if not spot.is_fixed]
        self.numbers = {stage: number for number, stage in enumerate(dict.fromkeys([_SOURCE, *map(self.find, spots)]))}
        # A gate's letter comes last, and so overrules the wire that shares its time.
        spots.sort(key=lambda spot: spot.role == _SUM_GATE)
        rules = {_SOURCE: [_OR] * 3} | {self.find(spot): self._rule(spot) for spot in spots}
        self._inputs = np.array([[self.numbers[term.stage] for term in rules[stage]] for stage in self.numbers])
        self._signs = np.array([[term.signs for term in rules[stage]] for stage in self.numbers])

    def sign(self, spot: Spot) -> int:
        """Return -1 for a cell that holds the inverse of its signal."""
        inverts = spot.role == INVERTER and self._tile.use == "willshaw"
        return -1 if (spot.layer + inverts) % 2 else 1

    def find(self, spot: Spot) -> Stage:
        return self._stage(SIGNALS[spot.role], spot, spot.time)

    def advance(self, values: Array) -> Array:
        """Return each stage's value, as +1 or -1 in each lane, a quarter after those of its inputs."""
        values = values.copy()
        values[self.numbers[_SOURCE]] = 1
        return np.sign((values[self._inputs] * self._signs).sum(axis=1))

    def _stage(self, signal: str, spot: Spot, time: int) -> Stage:
        row = spot.y // self._tile.neuron_height
        column = spot.x // self._tile.neuron_width
        if signal in (ROW_LINE, KEEP_LINE):
            return Stage(signal, row, 0, time)
        if signal in (SUM_WIRE, _FEWER) and self._tile.use == "count":
            column = self._slice(spot)
        if signal in (COLUMN_LINE, SUM_WIRE):
            return Stage(signal, 0, column, time)
        return Stage(signal, row, column, time % ZONES if signal in (WRITTEN, KEPT) else time)

    def _slice(self, spot: Spot) -> int:
        """Return whose sum a cell carries, or else whose gate it leads to."""
        if SIGNALS[spot.role] == _FEWER:
            return min(sum(x < spot.x for x in self._sum_xs), len(self._sum_xs) - 1)
        return int(np.argmin([abs(x - spot.x) for x in self._sum_xs]))

    def _before(self, signal: str, spot: Spot) -> _Term:
        """Return a signal a quarter before a cell's time. Before a line's entry comes its exit."""
        stage = self._stage(signal, spot, spot.time - 1)
        if stage in self.numbers or stage.signal not in LINES:
            return _Term(stage)
        crossing = ZONES * self._tile.step(signal)
        return _Term(stage._replace(time=stage.time + crossing), TWISTS[signal])

    def _rule(self, spot: Spot) -> list[_Term]:
        tile = self._tile
        signal = self.find(spot).signal
        if signal in _CONSTANTS:
            return [_CONSTANTS[signal]] * 3
        before = {other: self._before(other, spot) for other in (signal, SET, WRITTEN, KEPT, _ANSWER)}
        has = {other for other, term in before.items() if term.stage in self.numbers}
        if spot.role == _SUM_GATE and _ANSWER in has:
            return [before[signal], before[_ANSWER], self._third_of_sum(spot)]
        if signal == KEPT and WRITTEN in has and self._stage(WRITTEN, spot, spot.time) not in self.numbers:
            return [before[WRITTEN], self._before(KEEP_LINE, spot) if tile.clear else _OR, _AND]
        if signal in has:
            return [before[signal]] * 3
        if signal == _FEWER:
            # The first slice has no sum before it, and a constant 1 takes its place.
            column = self._slice(spot)
            return [_Term(Stage(SUM_WIRE, 0, column - 1, spot.time - 1)) if column else _OR] * 3
        if signal == WRITTEN:
            return [before[SET], before[KEPT], _OR]
        x = self._before(ROW_LINE, spot)
        if signal == SET:
            return [x, self._before(COLUMN_LINE, spot), _AND]
        stored = before[WRITTEN if tile.reads == "new" else KEPT]
        return [stored, x._replace(signs=-x.signs), _OR] if tile.use == "willshaw" else [stored, x, _AND]

    def _third_of_sum(self, spot: Spot) -> _Term:
        if self._tile.use == "count":
            return self._before(_FEWER, spot)
        return _AND if self._tile.use == "willshaw" else _OR
