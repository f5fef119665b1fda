"""Carries a run on, one clock cycle at a time, with inputs that are chosen as it goes."""

from collections.abc import Mapping
from functools import cached_property
from numbers import Integral
from types import NoneType

import numpy as np

from qcacmm.engines.clocking import Pace
from qcacmm.engines.engine import Solver, record
from qcacmm.engines.stimulus import Drive
from qcacmm.errors import QcacmmError, listing, require_type
from qcacmm.formats.truth_table import pins_of
from qcacmm.model.layout import Array, Layout
from qcacmm.model.signals import THRESHOLD, read_samples


class Stepper:
    """A solver that has run, or will have run, the cycles of `drive`."""

    def __init__(self, layout: Layout, solver: Solver, pace: Pace, drive: Drive) -> None:
        self.solver = solver
        self.pace = pace
        self.cycle = drive.cycles
        self._layout = layout
        self._driven = drive.cells
        self._levels = drive.levels

    def step(
        self, inputs: Mapping[str, int | str] | None, more: Mapping[str, int | str], valid_from: Mapping[str, int]
    ) -> dict[str, int | None]:
        require_type("inputs", inputs, (Mapping, NoneType), "a dict of bits by pin name")
        self._append(self._next_levels({**(inputs or {}), **more}))
        layout = self._layout
        kept = self._newest_holds()
        drive = Drive(self._driven, self._levels, exhaustive=False)
        chunks = self.pace.chunks(drive, range(self.cycle, self.cycle + 1), len(layout.cells), kept)
        recording = record(self.solver, chunks, layout.outputs, len(kept), self.pace.samples, None)
        bits: dict[str, int | None] = {}
        for name, zone, values in zip(layout.output_names, self._output_zones, recording.values.tolist()):
            # The holds come in the order of zones 3, 0, 1 and 2, and zone 3's belongs to the cycle before.
            place = (zone + 1) % 4
            cycle = self.cycle - 1 if zone == 3 else self.cycle
            is_bit = abs(values[place]) > THRESHOLD and recording.converged[place]
            bits[name] = int(values[place] > 0) if is_bit and cycle >= valid_from.get(name, 0) else None
        self.cycle += 1
        return bits

    def _newest_holds(self) -> Array:
        """Return the four samples to read in the coming cycle. Zone 2 is read at its end, a sample before mid-hold."""
        reads = read_samples(self.pace.cycles, self.pace.samples, range(self.cycle - 1, self.cycle + 1))
        return np.array([reads[3, 0], reads[0, 1], reads[1, 1], self.pace.first_sample(self.cycle + 1) - 1])

    def _append(self, levels: Array) -> None:
        """Add the coming cycle's row. The table doubles when it is full."""
        if self.cycle == len(self._levels):
            self._levels = np.pad(self._levels, ((0, self.cycle + 1), (0, 0)))
        self._levels[self.cycle] = levels

    def _next_levels(self, inputs: Mapping[str, int | str]) -> Array:
        levels = self._levels[self.cycle - 1].copy() if self.cycle else np.full(len(self._driven), -1, np.int8)
        for name, value in inputs.items():
            if name not in self._columns:
                raise QcacmmError(f"no input {name!r} is driven; the names are {listing(self._columns, 20)}")
            columns = self._columns[name]
            levels[columns] = 2 * _as_bits(name, value, len(columns)) - 1
        return levels

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        """The columns of the drive behind each pin and bus."""
        places = {cell: place for place, cell in enumerate(self._driven.tolist())}
        columns = {}
        for name, pins in pins_of(self._layout).columns.items():
            cells = [self._layout.pins[pin] for pin in pins]
            if all(cell in places for cell in cells):
                columns[name] = [places[cell] for cell in cells]
        return columns

    @cached_property
    def _output_zones(self) -> list[int]:
        return self._layout.cells["zone"][self._layout.outputs].tolist()


def _as_bits(name: str, value: object, width: int) -> Array:
    """Return the bits of a number, or of a string of 0 and 1, the most significant first."""
    text = f"{int(value):0{width}b}" if isinstance(value, Integral | np.bool_) else value
    if not isinstance(text, str) or len(text) != width or text.strip("01"):
        wanted = "0 or 1" if width == 1 else f"a number below 2^{width}, or a string of {width} bits"
        raise QcacmmError(f"{name} is {value!r}; use {wanted}")
    return np.array(list(map(int, text)), np.int8)
