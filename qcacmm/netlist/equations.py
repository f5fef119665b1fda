"""Each output and each state of a circuit as a formula, with its timing."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qcacmm.formats.formula_tokens import spell_name
from qcacmm.model.gates import Gates, counting, unpack_cases
from qcacmm.model.pins import name_pins
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.expressions import ZERO, Expression, negated, spell, substituted, term
from qcacmm.netlist.familiar import Function, name_gate, name_latch
from qcacmm.netlist.logic import Logic, Wire
from qcacmm.netlist.shortening import shortest
from qcacmm.netlist.truths import Truth, essential, rewired
from qcacmm.netlist.unrolling import AnyPast, Moment, Unrolled

_MOST_TABLE_INPUTS = 11
"""A function of more moments than this is written as its gates compute it, with no search for a shorter form."""

_LONGEST_NUMBER = 10

_MOST_TERMS = 200
"""A longer formula is not written, since nobody would read it."""


@dataclass(frozen=True, kw_only=True)
class Equation:
    """What an output shows, or, if it `is_state`, what a loop holds after each vector.

    `delays` has, for each input pin that it depends on, the cycles by which it follows that pin. `formula` is None if
    it would be too long, or if the output has no dependable function. `hold` is None where a loop is meant to combine
    several vectors, for all that one can tell.
    """

    name: str
    formula: str | None = None
    is_state: bool = False
    latency: int | None = None
    hold: int | None = None
    delays: dict[str, tuple[int, ...]] = field(default_factory=dict)
    familiar: str = ""

    def __str__(self) -> str:
        return f"{self.target} = {self.formula or '...'}"

    @property
    def target(self) -> str:
        """The left side, as a formula writes it."""
        return spell_name(self.name) + ("'" if self.is_state else "")


class _Function(NamedTuple):
    """The pins and states that something depends on, at cycles up to 0. `truth` is over them, if they are few."""

    moments: list[Moment]
    truth: Truth | None
    expression: Expression | None


class _Name(NamedTuple):
    """How a pin or a state is written. A state's name may stand for its gate `inverted`."""

    is_pin: bool
    rank: int
    text: str
    inverted: bool = False


class Equations:
    """Works out the equations of the outputs that are `sure`, and of the states that those depend on."""

    def __init__(self, logic: Logic, sure: list[str]) -> None:
        self._logic = logic
        self._gates = Gates()
        self._past = AnyPast(logic, self._gates, depth=0)
        self._unrolled = Unrolled(logic, self._gates, self._past)
        self.steady: dict[str, Function] = {}
        """Each small function of pins alone, for vectors that are held."""

        inputs = logic.netlist.inputs
        ordered = sorted(inputs, key=lambda pin: _alphabetical(inputs[pin]))
        self._names = {pin: _Name(True, rank, inputs[pin]) for rank, pin in enumerate(ordered)}
        self._shown: dict[int, int] = {}
        self._outputs = {}
        for name in sure:
            source, delay, inverted = wire = logic.outputs[name]
            if source is not None and source in logic.states and source not in self._names:
                self._names[source] = _Name(False, len(self._names), name, inverted)
                self._shown[source] = delay
            else:
                self._outputs[name] = self._function(wire, is_step=False)
        self._steps = self._find_steps()

    def list_all(self) -> dict[str, Equation]:
        equations = [self._equation(name, function) for name, function in self._outputs.items()]
        equations += [self._equation(self._names[state].text, step, state) for state, step in self._steps.items()]
        return {equation.name: equation for equation in equations}

    def _find_steps(self) -> dict[int, _Function]:
        """Return the next value of each state that matters. One that no output shows is called s1, s2 and so on."""
        waiting = [*self._shown, *(moment.signal for each in self._outputs.values() for moment in each.moments)]
        steps = {}
        for signal in waiting:
            if signal in self._logic.states and signal not in steps:
                inverted = signal in self._names and self._names[signal].inverted
                steps[signal] = self._function(Wire(signal, 0, inverted), is_step=True)
                waiting += [moment.signal for moment in steps[signal].moments]
        hidden = [state for state in steps if state not in self._names]
        pins = list(self._logic.netlist.layout.pins)
        texts = name_pins([*pins, *(f"s{number + 1}" for number in range(len(hidden)))], 0)[len(pins) :]
        for state, text in zip(hidden, texts):
            self._names[state] = _Name(False, len(self._names), text)
        return steps

    def _function(self, wire: Wire, is_step: bool) -> _Function:
        """Return a wire's function in cycle 0. A step is that of a state, from its own inputs."""
        if wire.source is None:
            return _Function([], (int(wire.inverted),), negated(ZERO) if wire.inverted else ZERO)
        start = Moment(wire.source, -wire.delay)
        bit = self._unrolled.from_inputs(start) if is_step else self._unrolled.at(start)
        variables = sorted(self._gates.support(bit), key=self._past.moments.__getitem__)
        moments = [self._past.moments[variable] for variable in variables]
        forms = []
        truth = None
        if len(variables) <= _MOST_TABLE_INPUTS:
            cases = 1 << len(variables)
            values = self._gates.evaluate(bit, dict(zip(variables, counting(len(variables)))), cases)
            may_be_one, may_be_zero = (unpack_cases(value, cases) for value in values)
            column = np.where(may_be_one & may_be_zero, UNKNOWN, may_be_one ^ wire.inverted)
            places, truth = essential(tuple(column.tolist()))
            moments = [moments[place] for place in places]
            forms.append(substituted(shortest(truth), lambda place: term(moments[place])))
        if self._count_terms(wire.source, is_step) <= _MOST_TERMS and (truth is None or len(moments) == len(variables)):
            form = self._as_built(start, is_step)
            forms.append(negated(form) if wire.inverted else form)
        best = min(forms, key=lambda form: form.size, default=None)
        return _Function(moments, truth, best if best and best.size <= _MOST_TERMS else None)

    def _is_term(self, signal: int, is_step: bool) -> bool:
        return signal not in self._logic.gates or (signal in self._logic.states and not is_step)

    def _count_terms(self, signal: int, is_step: bool) -> int:
        """Return the size of what `_as_built` gives, or any number above the limit."""
        count = 0
        waiting = [(signal, is_step)]
        for _ in range(2 * _MOST_TERMS):
            if not waiting:
                return count
            signal, is_step = waiting.pop()
            if self._is_term(signal, is_step):
                count += 1
            else:
                gate = self._logic.gates[signal]
                waiting += [(gate.taps[place].signal, False) for place in shortest(gate.truth).terms]
        return _MOST_TERMS + 1

    def _as_built(self, moment: Moment, is_step: bool) -> Expression:
        """Return the expression that follows the circuit's own gates."""
        if self._is_term(moment.signal, is_step):
            return term(moment)
        inputs = self._unrolled.inputs(moment)
        gate = shortest(self._logic.gates[moment.signal].truth)
        return substituted(gate, lambda place: self._as_built(inputs[place], False))

    def _lag(self, state: int) -> int:
        """Return how many cycles after a vector a state's gate has taken it in."""
        return min((-moment.cycle for moment in self._steps[state].moments if self._is_pin(moment)), default=0)

    def _is_pin(self, moment: Moment) -> bool:
        return self._names[moment.signal].is_pin

    def _equation(self, name: str, function: _Function, state: int | None = None) -> Equation:
        pins = [moment for moment in function.moments if self._is_pin(moment)]
        cycles = [-moment.cycle for moment in pins]
        hold = max(cycles, default=0) - min(cycles, default=0) + 1
        is_combinational = state is None and len(pins) == len(function.moments)
        # A state counts in vectors. Before a prime's vector is taken in, it has the value of the vector before.
        own_step = 0 if state is None else 1
        ages = {
            moment: -moment.cycle + (0 if self._is_pin(moment) else self._lag(moment.signal) - own_step)
            for moment in function.moments
        }
        shown_after = 0 if state is None else self._shown.get(state, 0)
        if is_combinational:
            latency = max(cycles, default=0)
            origin = latency if hold == 1 else 0
        else:
            origin = min(cycles or ages.values(), default=0) if state is None else self._lag(state)
            latency = origin + shown_after

        def rename(moment: Moment) -> Expression:
            known = self._names[moment.signal]
            renamed = term((known, ages[moment] - origin))
            return negated(renamed) if known.inverted else renamed

        delays: dict[str, tuple[int, ...]] = {}
        for moment in sorted(pins, key=lambda moment: (moment.signal, -moment.cycle)):
            pin = self._names[moment.signal].text
            delays[pin] = (*delays.get(pin, ()), shown_after - moment.cycle)
        familiar = self._familiar(name, function, state)
        return Equation(
            name=name,
            formula=spell(substituted(function.expression, rename), _spell_term) if function.expression else None,
            is_state=state is not None,
            latency=latency,
            hold=hold if is_combinational or familiar or hold == 1 else None,
            delays=delays,
            familiar=familiar,
        )

    def _familiar(self, name: str, function: _Function, state: int | None) -> str:
        """Return the name of a function for vectors that are held, in which a pin is the same at every moment."""
        pins = sorted({moment.signal for moment in function.moments if self._is_pin(moment)})
        states = [moment for moment in function.moments if not self._is_pin(moment)]
        if function.truth is None or states != ([] if state is None else [Moment(state, -1)]):
            return ""
        signals = pins if state is None else [state, *pins]
        sources = tuple((signals.index(each.signal), self._names[each.signal].inverted) for each in function.moments)
        places, truth = essential(rewired(function.truth, sources))
        if state is not None:
            return name_latch(truth) if 0 in places else ""
        self.steady[name] = tuple(self._names[signals[place]].text for place in places), truth
        # A pin at several moments makes a filter, such as an edge detector, of what would be a constant or a wire.
        return name_gate(truth) if len(places) == len(pins) > 1 or len(function.moments) <= 1 else ""


def _alphabetical(name: str) -> str:
    """Return a key that puts a2 before a10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(_LONGEST_NUMBER), name.casefold())


def _spell_term(variable: tuple[_Name, int]) -> str:
    name, age = variable
    return spell_name(name.text) + (f"[{-age:+}]" if age else "")
