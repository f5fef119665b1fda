"""What a proof is to show, and the gates that say where a netlist breaks that."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from qcacmm.model.gates import FALSE, TRUE, Gates, invert
from qcacmm.model.signals import UNKNOWN
from qcacmm.model.specification import Promise, Scene
from qcacmm.netlist.checking import Observation
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.unrolling import AnyPast, Bit, Moment, Unrolled

Promises = Callable[[str, int], Promise]
"""Returns what an output should show in a slot."""


class Claim(NamedTuple):
    """Each output in `latencies` keeps its promises, if each vector stays for a slot of `hold` cycles."""

    promises: Callable[[Scene], Promises]
    latencies: Mapping[str, int]
    hold: int
    input_delays: Mapping[str, int]


class Breach(NamedTuple):
    """The literals for "the output is wrong" and "it is wrong or unsure"."""

    surely: int
    maybe: int


class Trial:
    """A netlist and a claim over the same vectors.

    Its loops start from any state `depth` slots back. With `idling`, a run of zeros that ends at slot 0, they start
    from where that left them.
    """

    def __init__(self, logic: Logic, claim: Claim, depth: int, idling: Observation | None = None) -> None:
        self.gates = Gates()
        self.depth = depth
        self.has_woken = idling is not None
        self.pins: dict[tuple[str, int], int] = {}
        """The variable of each input pin in each slot."""
        self.past = AnyPast(logic, self.gates, depth * claim.hold)
        self.unrolled = Unrolled(logic, self.gates, self._given)
        self._logic = logic
        self._claim = claim
        self._idling = idling
        self._promises = claim.promises(self)

    def pin(self, name: str, slot: int) -> int:
        if slot < 0 and self._idling is not None:
            return FALSE
        if (name, slot) not in self.pins:
            self.pins[name, slot] = self.gates.variable()
        return self.pins[name, slot]

    def shown(self, name: str, slot: int) -> int:
        return self._output(name, slot).one

    def moment(self, name: str, slot: int) -> Moment | None:
        """Return the gate behind an output in a slot, unless it is a constant."""
        source, delay, _ = self._logic.outputs[name]
        return None if source is None else Moment(source, self._cycle(name, slot) - delay)

    def breach(self, name: str, slot: int) -> Breach:
        gates = self.gates
        bit = self._output(name, slot)
        value, cared = self._promises(name, slot)
        maybe = gates.both(cared, gates.choose(value, bit.zero, bit.one))
        return Breach(gates.both(maybe, invert(self.unrolled.unsure(bit))), maybe)

    def _cycle(self, name: str, slot: int) -> int:
        return slot * self._claim.hold + self._claim.latencies[name]

    def _output(self, name: str, slot: int) -> Bit:
        return self.unrolled.output(name, self._cycle(name, slot))

    def _given(self, moment: Moment) -> int | None:
        name = self._logic.netlist.inputs.get(moment.signal)
        if name is not None:
            return self.pin(name, (moment.cycle - self._claim.input_delays.get(name, 0)) // self._claim.hold)
        if self._idling is None:
            return self.past(moment)
        # Cycle -1 can already meet the vector of slot 0.
        if moment.signal not in self._logic.states or moment.cycle >= -1:
            return None
        bit = self._idling[moment.signal, max(self._idling.shape[1] + moment.cycle, 0)]
        return self.gates.variable() if bit == UNKNOWN else (FALSE, TRUE)[bit]
