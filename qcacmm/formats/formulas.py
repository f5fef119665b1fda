"""Formulas such as `cout, sum = a + b + cin` as specifications. A formula is parsed, never executed."""

from enum import Enum, auto
from itertools import pairwise

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote, require_type
from qcacmm.formats.formula_names import Definition, Definitions, Read, select
from qcacmm.formats.formula_operators import Value, apply, of_bits, refuse_dropped_carry, single_bit
from qcacmm.formats.formula_syntax import Constant
from qcacmm.formats.formula_tokens import FormulaError, located, spell_name
from qcacmm.formats.truth_table import Pins
from qcacmm.model.arithmetic import check_gates, constant
from qcacmm.model.gates import TRUE, Gates
from qcacmm.model.specification import Promise, Register, Specification

__all__ = ["parse_formula", "spell_name"]


def parse_formula(text: str, pins: Pins) -> Specification:
    """Return what the equations in `text` say of a layout with these `pins`."""
    require_type("the formula", text, str, "a string such as 'y = a & b'")
    limits.check("letters in the formula", len(text), limits.FORMULA_LETTERS)
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return _Builder(Definitions(lines, pins), pins).build(text.strip())
    except FormulaError as error:
        line = lines.count("\n", 0, error.place) + 1
        column = error.place - lines.rfind("\n", 0, error.place)
        where = f"line {line}, column {column}" if "\n" in lines.rstrip() else f"column {column}"
        raise QcacmmError(f"formula, {where}: {error}") from None


class _Moment(Enum):
    """Next states are worked out before the registers take a vector, and outputs after that."""

    BEFORE = auto()
    AFTER = auto()


class _Builder:
    def __init__(self, definitions: Definitions, pins: Pins) -> None:
        self._definitions = definitions
        self._pins = pins
        self._gates = Gates()
        self._inputs = {name: self._gates.variable() for name in pins.inputs}
        self._states = {name: self._gates.variable() for name, source in definitions.of.items() if source.primed}
        self._next: dict[int, int] = {}
        variables = {name: of_bits([variable]) for name, variable in (self._inputs | self._states).items()}
        self._values = {moment: dict(variables) for moment in _Moment}
        self._delay_lines: dict[tuple[str, int, _Moment], list[int]] = {}
        """The registers through which one bit of a signal passes, newest first."""

    def build(self, source: str) -> Specification:
        defined = self._definitions.of
        outputs = [name for name in self._pins.outputs if name in defined]
        roots = {
            _Moment.BEFORE: [defined[name] for name in self._states],
            _Moment.AFTER: [defined[name] for name in outputs if name not in self._states],
        }
        for moment in _Moment:
            places = self._definitions.needed_for(roots[moment], through_state=False)
            for definition in self._definitions.in_order:
                if definition.place in places:
                    self._assign(definition, self._evaluate(definition, moment), moment)
        self._connect_delay_lines()
        return Specification(
            gates=self._gates,
            inputs=self._inputs,
            outputs={name: Promise(self._values[_Moment.AFTER][name].number.bits[0], TRUE) for name in outputs},
            registers=tuple(Register(now, self._next[now]) for now in sorted(self._next)),
            source=source,
        )

    def _evaluate(self, definition: Definition, moment: _Moment) -> Value:
        stack = []
        for step in definition.steps:
            if isinstance(step, Read):
                with located(step.reference.place):
                    stack.append(self._read(step, moment))
            elif isinstance(step, Constant):
                with located(step.place):
                    stack.append(Value(constant(step.value)))
            else:
                stack[-step.operands :] = [apply(self._gates, step, stack[-step.operands :])]
        return stack.pop()

    def _assign(self, definition: Definition, value: Value, moment: _Moment) -> None:
        signals = definition.signals
        if definition.is_whole:
            self._values[moment][signals[0]] = value
            return
        if definition.is_bare and value.number.high > 1:
            remedy = f"give it a range, as in {spell_name(signals[0])}[3:0]', or write | or ^ in place of a +"
            raise FormulaError(definition.place, f"{quote(signals[0])} is one bit of state, which is too few; {remedy}")
        if len(signals) == 1:
            refuse_dropped_carry(value)
        for signal, bit in zip(signals, value.number.cut(len(signals))):
            if definition.primed:
                self._next[self._states[signal]] = bit
            else:
                self._values[moment][signal] = of_bits([bit])

    def _read(self, read: Read, moment: _Moment) -> Value:
        reference = read.reference
        values = [self._value(signal, reference.delay, moment) for signal in read.signals]
        if len(values) > 1:
            problem = f"{quote(reference.name)} cannot serve as a bus, since one of its wires holds more than a bit"
            return of_bits([single_bit(value, reference.place, problem) for value in values])
        if read.span is None:
            return values[0]
        number, width, _ = values[0]
        # Arithmetic has no top bit, so any range of it can be taken.
        positions = select(reference, range(width or limits.FORMULA_BITS))
        return of_bits(number.cut(positions[-1] + 1)[positions[0] :])

    def _value(self, signal: str, delay: int, moment: _Moment) -> Value:
        if not delay:
            return self._values[moment][signal]
        source = self._definitions.of.get(signal)
        shape = self._values[moment][signal] if source and source.is_whole else of_bits([TRUE])
        bits = [self._delayed(signal, position, delay, moment) for position in range(len(shape.number.bits))]
        return shape._replace(number=shape.number._replace(bits=tuple(bits)))

    def _delayed(self, signal: str, position: int, delay: int, moment: _Moment) -> int:
        # Once the registers have taken a vector, the first of a line holds the present value, so an output looks one
        # further down. State is different: its own register is that first one.
        length = delay + 1 if moment == _Moment.AFTER and signal not in self._states else delay
        if signal in self._inputs or signal in self._states:
            moment = _Moment.BEFORE
        line = self._delay_lines.setdefault((signal, position, moment), [])
        while len(line) < length:
            line.append(self._gates.variable())
        check_gates(self._gates)
        return line[length - 1]

    def _connect_delay_lines(self) -> None:
        heads: dict[_Moment, dict[int, int]] = {moment: {} for moment in _Moment}
        for (signal, position, moment), line in self._delay_lines.items():
            heads[moment][line[0]] = self._values[moment][signal].number.bits[position]
            for newer, older in pairwise(line):
                self._next[older] = newer
        self._next |= heads[_Moment.BEFORE]
        # What a wire will be after the vector is its logic over the registers' next values.
        ahead = {variable: variable for variable in self._inputs.values()} | self._next
        late = heads[_Moment.AFTER]
        self._next.update(zip(late, self._gates.include(self._gates, list(late.values()), ahead)))
