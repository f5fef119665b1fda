"""A netlist with its wires taken out: gates, whose inputs are pins and other gates of some cycles before."""

from functools import cached_property
from typing import NamedTuple

from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.graphs import cut_loops, sources_first
from qcacmm.netlist.netlist import Netlist, Node, Tap
from qcacmm.netlist.truths import COPY, INVERSE, Truth, complement, essential, rewired


class Wire(NamedTuple):
    """A gate or a pin of `delay` cycles before, which may be `inverted`. With no `source` it is the constant 0."""

    source: int | None
    delay: int = 0
    inverted: bool = False


class Logic:
    """The gates that the outputs of a netlist depend on, by signal. Equal gates count as one."""

    def __init__(self, netlist: Netlist) -> None:
        self.netlist = netlist
        self.gates = {signal: netlist.nodes[signal] for signal in netlist.needed if signal in netlist.nodes}
        self._wires: dict[int, Wire] = {}
        # One pass does all but the loops, in which a gate is met before its source.
        count = -1
        while len(self._wires) > count:
            count = len(self._wires)
            self._shorten()
        self.outputs = {name: self.follow(signal) for name, signal in netlist.outputs.items()}
        ends = [wire.source for wire in self.outputs.values() if wire.source is not None]
        self.gates = {
            signal: self.gates[signal] for signal in sources_first(ends, self.sources) if signal in self.gates
        }

    def sources(self, signal: int) -> list[int]:
        return [tap.signal for tap in self.gates[signal].taps] if signal in self.gates else []

    @cached_property
    def states(self) -> set[int]:
        """Gates that hold the circuit's state: each loop passes through one. Those that outputs show come first."""
        shown = {wire.source for wire in self.outputs.values() if wire.source is not None}
        return cut_loops(self.gates, self.sources, shown)

    def follow(self, signal: int) -> Wire:
        """Return the gate or pin behind a signal."""
        wire = Wire(signal)
        while wire.source in self._wires:
            further = self._wires[wire.source]
            wire = Wire(further.source, wire.delay + further.delay, wire.inverted != further.inverted)
        return wire

    def _shorten(self) -> None:
        twins: dict[tuple[tuple[Tap, ...], Truth], Wire] = {}
        for signal, gate in list(self.gates.items()):
            gate = self.gates[signal] = self._past_wires(gate)
            wire = _as_wire(gate)
            if not wire and gate.taps:
                wire = twins.setdefault((gate.taps, gate.truth), Wire(signal))
                twins.setdefault((gate.taps, complement(gate.truth)), Wire(signal, inverted=True))
            # A loop of wires keeps one of them as its gate.
            if wire and wire.source != signal:
                self._wires[signal] = wire
                del self.gates[signal]

    def _past_wires(self, gate: Node) -> Node:
        """Return a gate that taps what lies behind its inputs. Two inputs from one source become one."""
        wires = [self.follow(tap.signal) for tap in gate.taps]
        ends = [
            None if wire.source is None else Tap(wire.source, wire.delay + tap.delay)
            for wire, tap in zip(wires, gate.taps)
        ]
        taps = sorted({end for end in ends if end})
        sources = tuple((taps.index(end) if end else None, wire.inverted) for end, wire in zip(ends, wires))
        places, truth = essential(rewired(gate.truth, sources))
        return Node(tuple(taps[place] for place in places), truth, gate.cause if UNKNOWN in truth else "")


def _as_wire(gate: Node) -> Wire | None:
    if gate.truth in (COPY, INVERSE):
        return Wire(*gate.taps[0], inverted=gate.truth == INVERSE)
    if gate.truth in ((0,), (1,)):
        return Wire(None, inverted=gate.truth == (1,))
    return None
