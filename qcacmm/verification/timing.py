"""When a circuit's inputs are driven and its outputs read: what is stated, and what its clock zones imply."""

from collections.abc import Mapping
from typing import NamedTuple

from qcacmm import limits
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.errors import QcacmmError, listing
from qcacmm.formats.truth_table import pins_of
from qcacmm.model.checks import Latency, Report, TruthTable
from qcacmm.model.signals import Traces
from qcacmm.verification.latency import Expectation

_SPARE_CYCLES = 4
_UNTRACED_CYCLES = 16

_DELAYED_ZONES = (), (2, 3), (3,)
"""Inputs change as zone 3 latches, so a pin on that zone acts a cycle early. So does one on a short zone 2."""


class Delay(NamedTuple):
    """Input pins that are driven a cycle after their vector, and the latencies that the zones then imply."""

    pins: tuple[str, ...]
    likely: Mapping[str, range]


class Timing:
    """The timing of a table's outputs, on a layout's zones, or on saved traces that have no layout."""

    def __init__(self, table: TruthTable, latency: Latency, circuit: ZoneGraph | Traces) -> None:
        graph = circuit if isinstance(circuit, ZoneGraph) else None
        self._table = table
        self._graph = graph
        self._pins = pins_of(circuit.layout if isinstance(circuit, ZoneGraph) else circuit)
        self._buses = self._pins.output_buses
        self._zones = {signal.name: signal.zone for signal in circuit.signals} if isinstance(circuit, Traces) else {}
        # With no layout to say otherwise, an answer in the vector's own cycle is the plain reading and no search.
        self._likely = graph.latencies() if graph else dict.fromkeys(table.output_names, range(1))
        self.proven_earliest: Mapping[str, int] = {}
        """What the netlist says, where that was asked. The zones alone can miss a path through a coplanar crossing."""
        self.stated = self._by_pin(table.latency) | self._by_pin(latency)

    def _by_pin(self, latency: Latency) -> dict[str, int]:
        names = self._table.output_names
        given = dict.fromkeys(names, latency) if isinstance(latency, int) else latency or {}
        outputs = set(names)
        stated: dict[str, int] = {}
        for name, cycles in given.items():
            pins = [name] if name in outputs else [pin for pin in self._buses.get(name, ()) if pin in outputs]
            if not pins:
                raise QcacmmError(f"a latency is given for {name!r}; the table's outputs are {listing(names, 20)}")
            if not -1 <= cycles <= limits.CYCLES:
                raise QcacmmError(f"the latency of {name} is {cycles}; use a value from -1 to {limits.CYCLES:,}")
            if cycles < 0 and any(self._earliest(pin) >= 0 for pin in pins):
                raise QcacmmError(f"the latency of {name} is {cycles}, but its clock zones allow no answer so soon")
            stated |= dict.fromkeys(pins, cycles)
        return stated

    def _earliest(self, name: str) -> int:
        if self._graph:
            by_zones = self._graph.earliest.get(name, -1)
            return min(by_zones, self.proven_earliest.get(name, by_zones))
        # Zones 2 and 3 are read once the next vector is on the inputs.
        return -1 if self._zones[name] >= 2 else 0

    @property
    def longest(self) -> int:
        """The longest latency that is looked for."""
        reach = [
            self._likely[name].stop + _SPARE_CYCLES if name in self._likely else _UNTRACED_CYCLES
            for name in self._table.output_names
        ]
        return max(*reach, *self.stated.values(), 0)

    @property
    def delays(self) -> list[Delay]:
        """The ways to drive the inputs that are worth trying, the plain one first."""
        if not self._graph:
            return [Delay((), self._likely)]
        entries = self._graph.entry_zones
        found: dict[tuple[str, ...], Delay] = {}
        for zones in _DELAYED_ZONES:
            pins = tuple(name for name, zone in entries.items() if zone in zones)
            # To delay every input is only to add to the latency.
            if pins not in found and (not pins or len(pins) < len(entries)):
                found[pins] = Delay(pins, self._graph.latencies(zones))
        return list(found.values())

    def expect(self, name: str, delay: Delay, longest: int, shuffled: bool) -> Expectation:
        """Return the latencies to try. No answer comes before the zones allow, though a table can lag its inputs.

        A table that has the whole lag written in is a record of each cycle, so 0 is always tried. Vectors that we have
        `shuffled` have no order to lag in, and there a fit proves the zones' estimate wrong.
        """
        earliest = -1 if shuffled else self._earliest(name)
        possible = [latency for latency in [*range(longest + 1), -1] if latency >= earliest or latency == 0]
        return Expectation(delay.likely.get(name, range(0)), possible)

    def likeliest_first(self, name: str, hold: int) -> list[int]:
        """Return the latencies that an output may have."""
        if name in self.stated:
            return [self.stated[name]]
        return list(dict.fromkeys([*self._likely.get(name, ()), *range(self.longest + hold + 1), -1]))

    def remarks(self, report: Report) -> list[str]:
        """Return what a reader of a report's latencies should know."""
        latencies = report.latencies
        remarks = []
        for bus, pins in self._buses.items():
            cycles = {pin: latencies[pin] for pin in pins if pin in latencies}
            if len(set(cycles.values())) > 1:
                each = listing([f"{pin} after {count}" for pin, count in cycles.items()], 16)
                remarks.append(f"the bus {bus} is skewed: its bits answer in different cycles ({each})")
        if cut_off := [name for name in report.failed_signals if name not in self._likely]:
            remarks.append(f"no input reaches {listing(cut_off, 16)} through the clock zones")
        if unchecked := [name for name in self._pins.outputs if name not in latencies]:
            remarks.append(f"not in the table, so not checked: {listing(unchecked, 16)}")
        return remarks
