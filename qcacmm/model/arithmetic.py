"""Whole numbers of any size, whose bits are literals in a graph of gates."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.gates import FALSE, TRUE, Gates, invert

# What `Gates` takes for a full adder and the AND before it.
_GATES_A_PARTIAL_PRODUCT = 11


class Number(NamedTuple):
    """A number in two's complement that lies between `low` and `high`. Its `bits` start with the least significant.

    If it can be negative, the last bit is its sign. The bounds keep a long sum from growing by a bit with each term.
    """

    bits: tuple[int, ...]
    low: int
    high: int

    @property
    def sign(self) -> int:
        return self.bits[-1] if self.low < 0 else FALSE

    @property
    def is_bit(self) -> bool:
        return self.low >= 0 and self.high <= 1

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    def cut(self, width: int) -> tuple[int, ...]:
        """Return the lowest `width` bits, with the sign repeated as far as needed."""
        return self.bits[:width] + (self.sign,) * (width - len(self.bits))


def unsigned(bits: Sequence[int]) -> Number:
    _check_width(len(bits))
    return Number(tuple(bits), 0, (1 << len(bits)) - 1)


def constant(value: int) -> Number:
    bits = tuple(TRUE if value >> place & 1 else FALSE for place in range(_width(value, value)))
    return Number(bits, value, value)


def complement(a: Number) -> Number:
    """Return -a - 1, which has every bit inverted, the sign too."""
    low = ~a.high
    high = ~a.low
    return Number(tuple(map(invert, a.cut(_width(low, high)))), low, high)


def add(gates: Gates, a: Number, b: Number) -> Number:
    low = a.low + b.low
    high = a.high + b.high
    width = _width(low, high)
    return Number(_ripple(gates, a.cut(width), b.cut(width), FALSE), low, high)


def subtract(gates: Gates, a: Number, b: Number) -> Number:
    low = a.low - b.high
    high = a.high - b.low
    width = _width(low, high)
    inverted = [invert(bit) for bit in b.cut(width)]
    return Number(_ripple(gates, a.cut(width), inverted, TRUE), low, high)


def multiply(gates: Gates, a: Number, b: Number) -> Number:
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    low = min(corners)
    high = max(corners)
    width = _width(low, high)
    a_bits = a.cut(width)
    rows = {place: bit for place, bit in enumerate(b.cut(width)) if bit != FALSE}
    check_gates(gates, _GATES_A_PARTIAL_PRODUCT * len(rows) * (width - a_bits.count(FALSE)))
    total = (FALSE,) * width
    for place, b_bit in rows.items():
        row = [gates.both(a_bit, b_bit) for a_bit in a_bits[: width - place]]
        total = total[:place] + _ripple(gates, total[place:], row, FALSE)
    return Number(total, low, high)


def bitwise(gate: Callable[[int, int], int], a: Number, b: Number) -> Number:
    """Apply a gate that gives 0 for two 0s to each pair of bits."""
    width = _width(min(a.low, b.low), max(a.high, b.high))
    bits = tuple(map(gate, a.cut(width), b.cut(width)))
    if gate(a.sign, b.sign) == FALSE:
        return _tighten(unsigned(bits))
    return _tighten(Number(bits, -(1 << width - 1), (1 << width - 1) - 1))


def choose(gates: Gates, condition: int, if_one: Number, if_zero: Number) -> Number:
    if condition in (FALSE, TRUE):
        return if_one if condition == TRUE else if_zero
    low = min(if_one.low, if_zero.low)
    high = max(if_one.high, if_zero.high)
    width = _width(low, high)
    bits = [gates.choose(condition, one, zero) for one, zero in zip(if_one.cut(width), if_zero.cut(width))]
    return Number(tuple(bits), low, high)


def shift_left(gates: Gates, a: Number, distance: Number) -> Number:
    _check_width(len(a.bits) + distance.high)
    return _shift(gates, a, distance, _moved_left)


def shift_right(gates: Gates, a: Number, distance: Number) -> Number:
    return _shift(gates, a, distance, _moved_right)


def equal(gates: Gates, a: Number, b: Number) -> int:
    width = max(len(a.bits), len(b.bits)) + 1
    return invert(gates.any_of(map(gates.differ, a.cut(width), b.cut(width))))


def less(gates: Gates, a: Number, b: Number) -> int:
    width = max(len(a.bits), len(b.bits))
    borrow = FALSE
    for a_bit, b_bit in zip(a.cut(width), b.cut(width)):
        borrow = gates.majority(invert(a_bit), b_bit, borrow)
    return gates.majority(a.sign, invert(b.sign), borrow)


def majority(gates: Gates, bits: Sequence[int]) -> int:
    if len(bits) == 3:
        return gates.majority(*bits)
    ones = constant(0)
    for bit in bits:
        ones = add(gates, ones, unsigned([bit]))
    return less(gates, constant(len(bits) // 2), ones)


def check_gates(gates: Gates, more: int = 0) -> None:
    """Refuse a graph that is too large, or would be with `more` gates."""
    limits.check("gates", len(gates.nodes) + more, limits.SPECIFICATION_GATES)


def _ripple(gates: Gates, a_bits: Sequence[int], b_bits: Sequence[int], carry: int) -> tuple[int, ...]:
    check_gates(gates)
    sums = []
    for a_bit, b_bit in zip(a_bits, b_bits):
        sums.append(gates.differ(gates.differ(a_bit, b_bit), carry))
        carry = gates.majority(a_bit, b_bit, carry)
    return tuple(sums)


def _shift(gates: Gates, a: Number, distance: Number, move: Callable[[Number, int], Number]) -> Number:
    """A barrel shifter: each bit of the distance moves the number by its weight, or leaves it."""
    if distance.low < 0:
        raise QcacmmError("the distance of this shift can be negative")
    for place, bit in enumerate(distance.bits):
        check_gates(gates)
        if bit != FALSE:
            a = choose(gates, bit, move(a, 1 << place), a)
    return a


def _moved_left(a: Number, places: int) -> Number:
    return Number((FALSE,) * places + a.bits, a.low << places, a.high << places)


def _moved_right(a: Number, places: int) -> Number:
    return Number(a.bits[places:] or (a.sign,), a.low >> places, a.high >> places)


def _tighten(a: Number) -> Number:
    """Drop the zeros that lead a masked number, so that `a & 1` counts as one bit."""
    bits = list(a.bits)
    while len(bits) > 1 and bits[-1] == FALSE:
        bits.pop()
    return unsigned(bits) if a.sign == FALSE else a


def _width(low: int, high: int) -> int:
    """Return the bits that a number between these bounds needs."""
    width = max(high.bit_length(), 1) if low >= 0 else max((~low).bit_length(), max(high, 0).bit_length()) + 1
    _check_width(width)
    return width


def _check_width(width: int) -> None:
    limits.check("bits in a number", width, limits.FORMULA_BITS)
