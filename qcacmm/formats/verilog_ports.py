"""Which pin each bit of a Verilog module's ports stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from qcacmm.errors import QcacmmError, counted, listing, quote
from qcacmm.formats.truth_table import Pins
from qcacmm.formats.verilog_names import unescaped_port_names
from qcacmm.formats.words import Words, loosely
from qcacmm.formats.yosys import Module, unescape

Net = int | str
"""Yosys numbers each one-bit wire, and writes a constant as "0", "1", "x" or "z"."""

_MOST_LISTED = 12


class Port(NamedTuple):
    """The `nets` start with the least significant, and `numbers` has the index that Verilog gives each."""

    name: str
    direction: str
    nets: Sequence[Net]
    numbers: Sequence[int]
    place: str


def ports_of(module: Module) -> list[Port]:
    ports = []
    for name, port in module["ports"].items():
        wire = module["netnames"][name]
        first = wire.get("offset", 0)
        numbers = range(first, first + len(port["bits"]))
        if wire.get("upto"):
            numbers = numbers[::-1]
        ports.append(Port(unescape(name), port["direction"], port["bits"], numbers, wire["attributes"].get("src", "")))
    return ports


class PortMatcher:
    """Gives each pin to one port at most. A port with the name that `port_names` writes has the first claim."""

    def __init__(self, pins: Pins, ports: Sequence[Port]) -> None:
        self._words = Words(pins)
        self._directions = dict.fromkeys(pins.inputs, "input") | dict.fromkeys(pins.outputs, "output")
        pin_of = {name: pin for pin, name in unescaped_port_names(pins).items()}
        self._exact = {port.name: pin_of[port.name] for port in ports if port.name in pin_of and len(port.nets) == 1}
        self._owners = {pin: name for name, pin in self._exact.items()}

    def free_pin(self, port: Port) -> str | None:
        """Return the pin that a port is named after, unless that belongs to another port."""
        alike = [pin for pin in self._directions if loosely(pin) == loosely(port.name) and pin not in self._owners]
        return self._exact.get(port.name) or next(iter(alike), None)

    def match(self, port: Port) -> Sequence[str]:
        """Return the pin of each of a port's nets."""
        pins = [self._exact[port.name]] if port.name in self._exact else self._by_name(port)
        for pin in pins:
            owner = self._owners.setdefault(pin, port.name)
            if owner != port.name:
                raise QcacmmError(f"the ports {quote(owner)} and {quote(port.name)} both match the pin {quote(pin)}")
            if self._directions[pin] != port.direction:
                problem = f"the port {quote(port.name)} is an {port.direction}"
                raise QcacmmError(f"{problem}, but the pin {quote(pin)} is an {self._directions[pin]}")
        return pins

    def _by_name(self, port: Port) -> Sequence[str]:
        word = self._words.find(port.name)
        if word is None:
            raise QcacmmError(f"the port {quote(port.name)} matches no pin; {self._words.suggest(port.name)}")
        by_number = dict(zip(word.numbers, word.pins))
        # A scalar port has no index, so it is never one bit of a wider bus.
        if len(port.nets) > 1 and all(number in by_number for number in port.numbers):
            return [by_number[number] for number in port.numbers]
        # With other numbers, only significance is left to go by, and `[0:3]` on a1 to a4 could be meant either way.
        if len(port.nets) == len(word.pins) and (not word.numbers or port.numbers[0] <= port.numbers[-1]):
            return word.pins
        shape = f"is [{port.numbers[-1]}:{port.numbers[0]}]" if len(port.nets) > 1 else "is one bit"
        pins = f"{counted(len(word.pins), 'pin')}, {listing(word.pins[::-1], _MOST_LISTED)}"
        raise QcacmmError(f"the port {quote(port.name)} {shape}, which does not fit the layout's {pins}")
