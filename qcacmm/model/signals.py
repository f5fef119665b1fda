"""What goes into a simulation and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qcacmm.errors import QcacmmError, counted, listing
from qcacmm.model.cells import ZONES
from qcacmm.model.display import Displayed
from qcacmm.model.layout import Array, Bus, Function, Layout
from qcacmm.model.options import CosineOptions

THRESHOLD = 0.5
"""A polarization above this is a 1, one below its negative is a 0, and any other is weak."""

UNKNOWN = -1
"""In an array of bits: a weak value, or one that is not checked."""

BIT_MARKS = np.array(["0", "1", "?"], "S1")
"""The character of each bit. UNKNOWN, as an index, gives the last."""

_NAMES_IN_REPR = 6


@dataclass(frozen=True, eq=False)
class VectorTable:
    """Input bits shaped (cycles, inputs). An input without a column is not driven: it is an ordinary cell."""

    names: tuple[str, ...]
    bits: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", np.asarray(self.bits))
        has_columns = self.bits.ndim == 2 and self.bits.shape[1] == len(self.names)
        if not has_columns or not len(self.bits):
            raise QcacmmError(f"a vector table needs at least one row of {len(self.names)} bits, one for each name")
        is_bit = (self.bits == 0) | (self.bits == 1)
        if len(set(self.names)) < len(self.names) or not is_bit.all():
            raise QcacmmError("a vector table takes each input once, and only the bits 0 and 1")

    def __repr__(self) -> str:
        return f"<VectorTable: {counted(len(self.bits), 'vector')} of {listing(self.names, 4) or 'no inputs'}>"


class Signal(NamedTuple):
    """A recorded cell. A probe has the function NORMAL."""

    name: str
    function: Function
    zone: int


def list_signals(layout: Layout, cells: Mapping[str, int]) -> tuple[Signal, ...]:
    """Return a signal for each of `cells`: the layout's pins, and then any probes."""
    indices = list(cells.values())
    functions = layout.cells["function"][indices]
    functions[len(layout.pins) :] = Function.NORMAL
    zones = layout.cells["zone"][indices]
    entries = zip(cells, functions.tolist(), zones.tolist())
    return tuple(Signal(name, Function(function), zone) for name, function, zone in entries)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Traces(Displayed):
    """The result of a run of `samples` samples, of which those in `kept` were recorded.

    `values` holds polarizations shaped (signals, kept): inputs, outputs, then probes. `clocks_j` is shaped (4, kept),
    and `converged` (kept,). `unconverged` counts samples over the whole run. `options` and `layout` are those
    of the run; saved results do not have them. `races`, shaped as `bits`, marks the values on which seeds disagree, if
    they were compared. Before its cycle in `valid_from`, an output shows power-up noise.
    """

    signals: tuple[Signal, ...]
    cycles: int
    samples: int
    kept: Array
    values: Array
    clocks_j: Array
    converged: Array
    unconverged: int = 0
    buses: tuple[Bus, ...] = ()
    options: CosineOptions | None = None
    races: Array | None = None
    valid_from: Mapping[str, int] = field(default_factory=dict)
    layout: Layout | None = None

    def __repr__(self) -> str:
        signals = counted(len(self.signals), "signal")
        names = listing(self.rows, _NAMES_IN_REPR)
        origin = f"{self.options.engine} engine" if self.options else "saved"
        return f"<Traces: {signals} ({names}), {counted(self.cycles, 'cycle')}, {origin}>"

    @property
    def pace(self) -> CosineOptions:
        """The options of this run, fit for a stimulus of another length."""
        assert self.options, "saved results have no options"
        return self.options.paced(self.cycles)

    @property
    def duration_s(self) -> float | None:
        """How long the run lasted. The bistable model has no time."""
        return getattr(self.options, "duration_s", None)

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row of `values` and `held` for each signal's name."""
        return {signal.name: row for row, signal in enumerate(self.signals)}

    @cached_property
    def read_samples(self) -> Array:
        """The sample at which each zone is read in each cycle, shaped (4, cycles); it may lie past the end."""
        return read_samples(self.cycles, self.samples)

    @cached_property
    def read_zones(self) -> Array:
        """The zone whose hold each signal is read in. An input is read in the middle of its cycle, as zone 0 is."""
        return np.array([0 if signal.function == Function.INPUT else signal.zone for signal in self.signals], int)

    @cached_property
    def held(self) -> Array:
        """Polarizations in the middle of each hold, shaped (signals, cycles); NaN where the run ends first."""
        held = np.full((len(self.signals), self.read_samples.shape[1]), np.nan, self.values.dtype)
        for zone, samples in enumerate(self.read_samples):
            rows = np.flatnonzero(self.read_zones == zone)
            columns = self._columns(samples[samples < self.samples])
            held[rows, : len(columns)] = self.values[np.ix_(rows, columns)]
        return held

    @cached_property
    def cycles_read(self) -> Array:
        """For each signal, the number of cycles whose hold lies within the run."""
        return (~np.isnan(self.held)).sum(axis=1)

    def require_pins_of(self, layout: Layout) -> None:
        """Refuse traces of another layout."""
        if missing := [name for name in layout.pins if name not in self.rows]:
            raise QcacmmError(f"the traces are not of this layout: they lack its pin {missing[0]}", layout.source)

    @cached_property
    def settled(self) -> Array:
        """Whether the solver had converged when each value of `held` was read."""
        by_zone = self.converged[self._columns(self.read_samples)]
        return by_zone[self.read_zones]

    @cached_property
    def bits(self) -> Array:
        """The logic value of each entry of `held`: 0, 1, or UNKNOWN if it is weak or unconverged."""
        strong = (abs(self.held) > THRESHOLD) & self.settled
        bits = (self.held > 0).astype(np.int8)
        bits[~strong] = UNKNOWN
        return bits

    @cached_property
    def words(self) -> dict[str, tuple[int, ...]]:
        """The rows of each bus, most significant first."""
        functions = [signal.function for signal in self.signals]
        words = {}
        for bus in self.buses:
            first_row = 0 if bus.function == Function.INPUT else functions.count(Function.INPUT)
            words[bus.name] = tuple(first_row + member for member in bus.members)
        return words

    def has_waveforms(self, cycles: range) -> bool:
        """Tell whether more was kept of each of `cycles` than the samples at which logic is read."""
        if len(self.kept) == self.samples:
            return True
        starts = np.arange(cycles.start, cycles.stop + 1) * self.samples // self.cycles
        kept_by_cycle = np.diff(self.kept.searchsorted(starts))
        return bool((kept_by_cycle > ZONES).all())

    def _columns(self, samples: Array) -> Array:
        """Return the columns of `values` that hold `samples`."""
        return np.searchsorted(self.kept, samples).clip(max=len(self.kept) - 1)


def read_samples(cycles: int, samples: int, span: range | None = None) -> Array:
    """Return the samples in the middle of the holds, shaped (4, cycles): zone k holds at c + 1/2 + k/4 cycles.

    With a `span`, they are those of its cycles, at the same pace.
    """
    numbers = np.arange(cycles) if span is None else np.arange(span.start, span.stop)
    quarters = ZONES * numbers + ZONES // 2 + np.arange(ZONES)[:, None]
    return quarters * samples // (ZONES * cycles)


def logic_only(cycles: int, samples: int) -> Array:
    """Return just the samples at which logic is read, in order."""
    reads = np.unique(read_samples(cycles, samples))
    return reads[reads < samples]


def spell(bits: Array) -> str:
    """Return a row of bits as text, with `?` for an unknown one."""
    return BIT_MARKS[np.asarray(bits, np.int8)].tobytes().decode()
