"""What each name in a formula stands for, and which equation defines it.

A signal is a pin, or a name of the formula's own: a wire, or hidden state if it is primed.
"""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from qcacmm import limits
from qcacmm.errors import listing, quote
from qcacmm.formats.formula_syntax import Constant, Equation, Operation, Reference, parse_equations
from qcacmm.formats.formula_tokens import FormulaError, located, spell_name
from qcacmm.formats.truth_table import Pins
from qcacmm.formats.words import Word, Words

_MOST_LISTED = 12


class Read(NamedTuple):
    """The value of `signals`, least significant first. A `span` is left only on a single signal, which may be wide."""

    signals: tuple[str, ...]
    reference: Reference
    span: tuple[int, int] | None = None


class Definition(NamedTuple):
    """An equation with its names settled. `signals` are its targets, least significant first.

    `is_bare` says that the only target is a name of the formula's own, with no range of bits.
    """

    signals: tuple[str, ...]
    steps: list[Read | Constant | Operation]
    place: int
    primed: bool
    is_bare: bool

    @property
    def is_whole(self) -> bool:
        """Whether this is a wire that holds its number uncut."""
        return self.is_bare and not self.primed

    @property
    def reads(self) -> list[Read]:
        return [step for step in self.steps if isinstance(step, Read)]


class Definitions:
    """The equations of a formula, each after those that it needs. `of` has the one that defines each signal."""

    def __init__(self, text: str, pins: Pins) -> None:
        self._pins = Words(pins)
        self._inputs = set(pins.inputs)
        self._outputs = set(pins.outputs)
        equations = parse_equations(text, self._is_output)
        if not equations:
            raise FormulaError(0, "it is empty; write an equation such as y = a & b")
        targets = [target for equation in equations for target in equation.targets]
        own = [name for target in targets if not self._find(target, self._pins) for name in _own_signals(target)]
        self._own = Words(Pins([], list(dict.fromkeys(own)), []))

        definitions = [self._define(equation, alone=len(equations) == 1) for equation in equations]
        self.of: dict[str, Definition] = {}
        for definition in definitions:
            for signal in definition.signals:
                if signal in self.of:
                    raise FormulaError(definition.place, f"{quote(signal)} is defined twice")
                self.of[signal] = definition
        self._require_clear_primes(targets)
        self._require_defined(definitions)
        self._require_used(definitions)
        self.in_order = self._sort(definitions)

    def needed_for(self, definitions: Iterable[Definition], *, through_state: bool) -> set[int]:
        """Return the places of `definitions`, and of those that they read by any path."""
        waiting = list(definitions)
        places = set()
        while waiting:
            definition = waiting.pop()
            if definition.place not in places:
                places.add(definition.place)
                sources = [source for read in definition.reads for source in self._sources(read)]
                waiting += [source for source in sources if through_state or not source.primed]
        return places

    def _sources(self, read: Read) -> list[Definition]:
        return [self.of[signal] for signal in read.signals if signal in self.of]

    def _is_output(self, name: str) -> bool:
        word = self._pins.find(name)
        return word is not None and word.pins[0] in self._outputs

    def _define(self, equation: Equation, *, alone: bool) -> Definition:
        targets = equation.targets
        primed = any(target.primed for target in targets)
        if primed and not all(target.primed for target in targets):
            raise FormulaError(equation.place, "put a prime on every target of an equation, or on none")
        signals = [signal for target in reversed(targets) for signal in self._target_signals(target)]
        if not targets:
            signals = self._only_output(equation.place, alone=alone)
        steps = [self._read(step) if isinstance(step, Reference) else step for step in equation.steps]
        for step in steps:
            if isinstance(step, Constant) and step.value > 1 and step.text in self._pins.by_name:
                remedy = f'write "{step.text}" for the pin, or {step.value:#x} for the number'
                raise FormulaError(step.place, f"a pin is called {step.text}; {remedy}")
        is_bare = len(targets) == 1 and targets[0].span is None and signals[0] not in self._outputs
        return Definition(tuple(signals), steps, equation.place, primed, is_bare)

    def _only_output(self, place: int, *, alone: bool) -> list[str]:
        for word in self._pins.by_name.values():
            if alone and not word.problem and set(word.pins) == self._outputs:
                return list(word.pins)
        outputs = listing(self._pins.pins.outputs, _MOST_LISTED) or "none"
        raise FormulaError(place, f"say which output this is, as in y = a & b; the outputs are {outputs}")

    def _target_signals(self, target: Reference) -> Sequence[str]:
        if target.delay:
            raise FormulaError(target.place, "a target cannot have a delay")
        word = self._find(target, self._pins)
        if word is None:
            return _own_signals(target)
        if word.pins[0] in self._inputs:
            inputs = listing(word.pins, _MOST_LISTED)
            raise FormulaError(target.place, f"{quote(target.name)} names an input ({inputs}), so it cannot be defined")
        return [word.pins[position] for position in select(target, word.numbers or range(len(word.pins)))]

    def _read(self, reference: Reference) -> Read:
        with located(reference.place):
            limits.check("cycles of delay", reference.delay, limits.FORMULA_DELAY)
        word = self._find(reference, self._pins) or self._find(reference, self._own)
        if word is None:
            raise FormulaError(reference.place, self._unknown(reference.name))
        if len(word.pins) == 1 and not word.numbers:
            return Read(word.pins, reference, reference.span)
        positions = select(reference, word.numbers or range(len(word.pins)))
        return Read(tuple(word.pins[position] for position in positions), reference)

    def _unknown(self, name: str) -> str:
        problem = f"{quote(name)} is no pin or bus, and no equation defines it"
        if 1 < len(name) <= _MOST_LISTED and all(letter in self._pins.by_name for letter in name):
            return f"{problem}; for AND, write {' & '.join(map(spell_name, name))}"
        return f"{problem}; {self._pins.suggest(name, self._own.by_name)}"

    @staticmethod
    def _find(reference: Reference, words: Words) -> Word | None:
        with located(reference.place):
            return words.find(reference.name)

    def _require_clear_primes(self, targets: list[Reference]) -> None:
        """Flip-flops often have a pin `Q'`. Unless the formula defines that pin too, `Q' = ...` might mean it."""
        for target in targets:
            if target.primed and not target.quoted:
                twin = self._find(target._replace(name=target.name + "'"), self._pins)
                if twin and twin.pins[0] in self._outputs and twin.pins[0] not in self.of:
                    remedy = f"""write "{twin.pins[0]}" for that pin, or "{target.name}"' for the next state"""
                    raise FormulaError(target.place, f"a pin is called {twin.pins[0]}; {remedy}")

    def _require_defined(self, definitions: list[Definition]) -> None:
        for read in (read for definition in definitions for read in definition.reads):
            for signal in read.signals:
                if signal not in self.of and signal not in self._inputs:
                    problem = f"{quote(signal)} is an output that no equation defines, so it has no value to read"
                    raise FormulaError(read.reference.place, problem)

    def _require_used(self, definitions: list[Definition]) -> None:
        """A misspelt output would pass for a wire, and go unchecked."""
        roots = [self.of[signal] for signal in self._outputs if signal in self.of]
        places = self.needed_for(roots, through_state=True)
        used = set(self._outputs)
        for definition in definitions:
            if definition.place in places:
                used.update(signal for read in definition.reads for signal in read.signals)
        for definition in definitions:
            for name, signals in _by_stem(definition.signals).items():
                if used.isdisjoint(signals):
                    problem = f"{quote(name)} is no output, and no output depends on it"
                    raise FormulaError(definition.place, f"{problem}; {self._pins.suggest(name)}")

    def _sort(self, definitions: list[Definition]) -> list[Definition]:
        by_place = {definition.place: definition for definition in definitions}
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for definition in definitions:
            sorter.add(definition.place)
            for read in definition.reads:
                for source in self._sources(read):
                    # A delay breaks a circle, unless the width of what is delayed is still to be worked out.
                    if not source.primed and (source.is_whole or not read.reference.delay):
                        sorter.add(definition.place, source.place)
        try:
            return [by_place[place] for place in sorter.static_order()]
        except CycleError as error:
            places = sorted(set(error.args[1]))
            names = [spell_name(by_place[place].signals[0]) for place in places]
            problem = f"the definition of {listing(names, _MOST_LISTED)} is circular"
            raise FormulaError(places[0], f"{problem}; state takes a prime, as in {names[0]}' = ...") from error


def select(reference: Reference, numbers: Sequence[int]) -> Sequence[int]:
    """Return the positions of the bits that a reference takes, least significant first, given each bit's number."""
    if reference.span is None:
        return range(len(numbers))
    for number in reference.span:
        if number not in numbers:
            problem = f"{quote(reference.name)} has no such bit; its bits go from {min(numbers)} to {max(numbers)}"
            raise FormulaError(reference.place, problem)
    top, bottom = map(numbers.index, reference.span)
    if top < bottom:
        right, left = reference.span
        remedy = f"write {spell_name(reference.name)}[{left}:{right}]"
        raise FormulaError(reference.place, f"a range starts with its most significant bit; {remedy}")
    return range(bottom, top + 1)


def _own_signals(target: Reference) -> list[str]:
    """Name the signals of a target that is no pin."""
    if target.span is None:
        return [target.name]
    with located(target.place):
        limits.check("bits in a number", max(target.span) + 1, limits.FORMULA_BITS)
    return [f"{target.name}[{number}]" for number in select(target, range(max(target.span) + 1))]


def _by_stem(signals: Iterable[str]) -> dict[str, list[str]]:
    """Group `t[0]`, `t[1]` under `t`."""
    groups: dict[str, list[str]] = {}
    for signal in signals:
        groups.setdefault(signal.partition("[")[0] or signal, []).append(signal)
    return groups
