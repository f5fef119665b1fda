"""The pins that a name stands for in a formula or a Verilog module: one pin, a declared bus, or numbered pins."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from qcacmm.errors import QcacmmError, listing, quote
from qcacmm.formats.truth_table import Pins
from qcacmm.model.cells import Function

_NUMBERED = re.compile(r"(.+)\[([0-9]{1,9})\]|(.*[^0-9_])_?([0-9]{1,9})")
_MOST_LISTED = 20


class Word(NamedTuple):
    """Pins that form a number, least significant first.

    `numbers` are those that end their names, if they are named after the word. `problem` says why it cannot be used.
    """

    pins: tuple[str, ...]
    numbers: tuple[int, ...] = ()
    problem: str = ""


class Words:
    """Every name that a layout offers. A pin hides a bus of its name, and a declared bus hides numbered pins."""

    def __init__(self, pins: Pins) -> None:
        self.pins = pins
        numbered = _numbered_buses(pins)
        single = {name: Word((name,)) for name in (*pins.inputs, *pins.outputs)}
        self.by_name = numbered | _declared_buses(pins) | single
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in self.by_name:
            self._spellings[loosely(name)].append(name)

    def find(self, name: str) -> Word | None:
        """Return the word of this name, or else the only one that has it in another letter case."""
        spellings = [name] if name in self.by_name else self._spellings.get(loosely(name), [])
        if not spellings:
            return None
        words = [self.by_name[spelling] for spelling in spellings]
        if len({word.pins for word in words}) > 1:
            raise QcacmmError(f"{quote(name)} could be {' or '.join(map(quote, spellings))}; write it as one of them")
        if words[0].problem:
            raise QcacmmError(f"{quote(name)} cannot serve as a bus, since {words[0].problem}")
        return words[0]

    def suggest(self, name: str, others: Iterable[str] = ()) -> str:
        """Return the end of a message about an unknown name: the nearest name, of these or `others`, and the pins."""
        known = {loosely(known): known for known in (*others, *self.by_name)}
        near = get_close_matches(loosely(name), known, n=1)
        inputs = listing(self.pins.inputs, _MOST_LISTED) or "none"
        outputs = listing(self.pins.outputs, _MOST_LISTED) or "none"
        listed = f"inputs are {inputs}, and the outputs {outputs}"
        return f"did you mean {quote(known[near[0]])}? The {listed}" if near else f"the {listed}"


def loosely(name: str) -> str:
    """Return what the spellings of one name share."""
    return unicodedata.normalize("NFC", name).casefold()


def _split_number(pin: str) -> tuple[str, int] | None:
    """Return the stem and the number of a name such as `a3`, `a_3` or `a[3]`."""
    match = _NUMBERED.fullmatch(pin)
    return (match[1] or match[3], int(match[2] or match[4])) if match else None


def _numbered_buses(pins: Pins) -> dict[str, Word]:
    families: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for pin in (*pins.inputs, *pins.outputs):
        if split := _split_number(pin):
            stem, number = split
            families[loosely(stem)].append((number, pin, stem))

    inputs = set(pins.inputs)
    buses = {}
    for family in families.values():
        whole = _numbered_bus([(number, pin) for number, pin, _ in family], inputs)
        by_stem = defaultdict(list)
        for number, pin, stem in family:
            by_stem[stem].append((number, pin))
        # `A0, a1` are one bus that was typed carelessly, but `a0, a1, A0, A1` are two.
        for stem, members in by_stem.items():
            buses[stem] = _numbered_bus(members, inputs) if whole.problem else whole
    return buses


def _numbered_bus(members: list[tuple[int, str]], inputs: set[str]) -> Word:
    members = sorted(members)
    problems = []
    for (number, pin), (next_number, next_pin) in pairwise(members):
        pair = f"{quote(pin)} and {quote(next_pin)}"
        if next_number == number:
            problems.append(f"{pair} have the same number")
        elif next_number > number + 1:
            problems.append(f"there is a gap between {pair}")
        elif (pin in inputs) != (next_pin in inputs):
            problems.append(f"only one of {pair} is an input")
    numbers, names = zip(*members)
    return Word(names, numbers, problems[0] if problems else "")


def _declared_buses(pins: Pins) -> dict[str, Word]:
    buses: dict[str, Word] = {}
    for bus in pins.buses:
        names = pins.inputs if bus.function == Function.INPUT else pins.outputs
        members = tuple(names[member] for member in reversed(bus.members))
        word = Word(members, _own_numbers(bus.name, members))
        if bus.name and buses.setdefault(bus.name, word) != word:
            buses[bus.name] = word._replace(problem="the layout declares several buses of that name")
    return buses


def _own_numbers(bus: str, members: Sequence[str]) -> tuple[int, ...]:
    """Return the numbers of a declared bus's pins if they are named after it, so that `M[1]` is always the pin `M1`."""
    splits = filter(None, map(_split_number, members))
    numbers = tuple(number for stem, number in splits if loosely(stem) == loosely(bus))
    return numbers if len(set(numbers)) == len(members) else ()
