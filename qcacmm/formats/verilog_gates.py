"""Yosys' gates in a graph of ours, with Verilog's third value, x."""

from typing import NamedTuple

from qcacmm.formats.verilog_netlist import BUFFER
from qcacmm.formats.verilog_ports import Net
from qcacmm.model.gates import FALSE, TRUE, Gates, invert


class Bit(NamedTuple):
    """Two literals. The bit is Verilog's x wherever `known` is 0."""

    value: int
    known: int = TRUE


CONSTANTS: dict[Net, Bit] = {"0": Bit(FALSE), "1": Bit(TRUE), "x": Bit(FALSE, FALSE), "z": Bit(FALSE, FALSE)}


def apply_gate(gates: Gates, kind: str, inputs: list[Bit]) -> Bit:
    """Follow Verilog's rules for x: it spreads unless the other inputs settle the result."""
    if kind == BUFFER:
        return inputs[0]
    if kind == "$_NOT_":
        return _inverse(inputs[0])
    if kind == "$_AND_":
        return _both(gates, *inputs)
    if kind == "$_OR_":
        return _inverse(_both(gates, *map(_inverse, inputs)))
    if kind == "$_MUX_":
        return _choose(gates, *inputs)
    a, b = inputs
    different = Bit(gates.differ(a.value, b.value), gates.both(a.known, b.known))
    return different if kind == "$_XOR_" else _inverse(different)


def _inverse(bit: Bit) -> Bit:
    return Bit(invert(bit.value), bit.known)


def _both(gates: Gates, a: Bit, b: Bit) -> Bit:
    known_zeros = [gates.both(bit.known, invert(bit.value)) for bit in (a, b)]
    return Bit(gates.both(a.value, b.value), gates.any_of([gates.both(a.known, b.known), *known_zeros]))


def _choose(gates: Gates, select: Bit, if_one: Bit, if_zero: Bit) -> Bit:
    known = gates.choose(select.value, if_one.known, if_zero.known)
    if select.known != TRUE:
        agree = gates.all_of([if_one.known, if_zero.known, invert(gates.differ(if_one.value, if_zero.value))])
        known = gates.choose(select.known, known, agree)
    return Bit(gates.choose(select.value, if_one.value, if_zero.value), known)
