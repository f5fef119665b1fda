"""A circuit's gates over time, as Boolean functions of what its pins and its state were in each cycle."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from qcacmm.model.gates import FALSE, TRUE, Gates, invert
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.logic import Logic, Wire
from qcacmm.netlist.truths import Truth


class Moment(NamedTuple):
    signal: int
    cycle: int


class Bit(NamedTuple):
    """The literals for "it may be 1" and "it may be 0". Where a table is not sure, both hold."""

    one: int
    zero: int

    @classmethod
    def sure(cls, literal: int) -> "Bit":
        return cls(literal, invert(literal))

    @property
    def is_always_sure(self) -> bool:
        return self.zero == invert(self.one)


Given = Callable[[Moment], int | None]
"""Returns the literal of a pin, or of a gate that is to be taken as it is. For other gates it returns None."""


class Unrolled:
    """Builds the function of each moment that is asked for, back to the moments that are `given`."""

    def __init__(self, logic: Logic, gates: Gates, given: Given) -> None:
        self.logic = logic
        self.gates = gates
        self.bits: dict[Moment, Bit] = {}
        self._given = given

    def output(self, name: str, cycle: int) -> Bit:
        return self.wire(self.logic.outputs[name], cycle)

    def wire(self, wire: Wire, cycle: int) -> Bit:
        bit = Bit.sure(FALSE) if wire.source is None else self.at(Moment(wire.source, cycle - wire.delay))
        return Bit(bit.zero, bit.one) if wire.inverted else bit

    def unsure(self, bit: Bit) -> int:
        return self.gates.both(bit.one, bit.zero)

    def inputs(self, moment: Moment) -> list[Moment]:
        return [Moment(tap.signal, moment.cycle - tap.delay) for tap in self.logic.gates[moment.signal].taps]

    def at(self, moment: Moment) -> Bit:
        waiting = [moment]
        while waiting:
            last = waiting[-1]
            if last in self.bits:
                waiting.pop()
            elif (literal := self._given(last)) is not None:
                self.bits[last] = Bit.sure(literal)
            elif missing := [each for each in self.inputs(last) if each not in self.bits]:
                waiting += missing
            else:
                self.bits[last] = self.from_inputs(last)
        return self.bits[moment]

    def from_inputs(self, moment: Moment) -> Bit:
        """Return what a gate's table makes of its inputs, even if the gate itself is given."""
        inputs = [self.at(each) for each in self.inputs(moment)]
        return _look_up(self.gates, self.logic.gates[moment.signal].truth, inputs)


def _look_up(gates: Gates, truth: Truth, inputs: Sequence[Bit]) -> Bit:
    if len(set(truth)) == 1:
        return Bit(TRUE, TRUE) if truth[0] == UNKNOWN else Bit.sure(TRUE if truth[0] else FALSE)
    *others, last = inputs
    half = len(truth) // 2
    if_zero = _look_up(gates, truth[:half], others)
    if_one = _look_up(gates, truth[half:], others)
    if if_zero == if_one:
        return if_one
    if last.is_always_sure and if_zero.is_always_sure and if_one.is_always_sure:
        return Bit.sure(gates.choose(last.one, if_one.one, if_zero.one))
    one = gates.either(gates.both(last.one, if_one.one), gates.both(last.zero, if_zero.one))
    zero = gates.either(gates.both(last.one, if_one.zero), gates.both(last.zero, if_zero.zero))
    return Bit(one, zero)


class AnyPast:
    """Gives each pin a variable of its own in each cycle, and lets the circuit start from any state.

    A state is followed for `depth` cycles back from the first cycle in which it is asked for. Before that it is a
    variable too.
    """

    def __init__(self, logic: Logic, gates: Gates, depth: int) -> None:
        self.moments: dict[int, Moment] = {}
        """What each variable stands for."""
        self._logic = logic
        self._gates = gates
        self._depth = depth
        self._horizons: dict[int, int] = {}

    def __call__(self, moment: Moment) -> int | None:
        if moment.signal in self._logic.gates and not self.is_free(moment):
            return None
        variable = self._gates.variable()
        self.moments[variable] = moment
        return variable

    def latest_states(self, unrolled: Unrolled) -> list[Moment]:
        """Build the last moment that is followed of every state that matters to `unrolled`, and return those."""
        moments: list[Moment] = []
        while len(moments) < len(self._horizons):
            moments = [Moment(state, horizon + self._depth) for state, horizon in self._horizons.items()]
            for moment in moments:
                unrolled.at(moment)
        return moments

    def is_free(self, moment: Moment) -> bool:
        if moment.signal not in self._logic.states:
            return False
        return not self._depth or moment.cycle <= self._horizons.setdefault(moment.signal, moment.cycle - self._depth)
