"""What each operator of a formula means, and the uses that are refused since people read them in different ways."""

from collections.abc import Sequence
from typing import NamedTuple

from qcacmm.formats.formula_syntax import COMPARISONS, Operation
from qcacmm.formats.formula_tokens import FormulaError, located
from qcacmm.model import arithmetic
from qcacmm.model.arithmetic import Number, constant, unsigned
from qcacmm.model.gates import Gates, invert

_WORD_SIGNS = {"and": "&", "or": "|", "xor": "^", "not": "~"}
_ARITHMETIC = {"+": arithmetic.add, "-": arithmetic.subtract, "*": arithmetic.multiply, "<<": arithmetic.shift_left}


class Value(NamedTuple):
    """A number. Pins, buses and logic on them have a `width`, within which `~` inverts; arithmetic has none.

    `sum_place` is that of a `+` whose carry is still part of the number.
    """

    number: Number
    width: int | None = None
    sum_place: int | None = None


def of_bits(bits: Sequence[int]) -> Value:
    """Return a bus, given its least significant bit first."""
    return Value(unsigned(bits), len(bits))


def refuse_dropped_carry(value: Value) -> None:
    """Call this where only one bit of `value` counts, since textbooks write + for OR."""
    if value.sum_place is not None and not value.number.is_bit:
        remedy = "write | for OR, or ^ for exclusive OR, or keep the carry, as in cout, sum = a + b"
        raise FormulaError(value.sum_place, f"+ is a sum, and its carry would be dropped; {remedy}")


def single_bit(value: Value, place: int, problem: str) -> int:
    """Return the literal of a value that must be 0 or 1."""
    refuse_dropped_carry(value)
    if not value.number.is_bit:
        raise FormulaError(place, problem)
    return value.number.bits[0]


def apply(gates: Gates, operation: Operation, operands: list[Value]) -> Value:
    with located(operation.place):
        value = _apply(gates, operation, operands)
        arithmetic.check_gates(gates)
    return value


def _apply(gates: Gates, operation: Operation, operands: list[Value]) -> Value:
    sign = operation.sign
    numbers = [operand.number for operand in operands]
    if sign in _WORD_SIGNS:
        problem = f"{sign!r} takes single bits; write {_WORD_SIGNS[sign]} to work bit by bit, or compare with 0"
        operands = [of_bits([single_bit(operand, operation.place, problem)]) for operand in operands]
        sign = _WORD_SIGNS[sign]
    if sign == "~":
        return _inverse(operands[0])
    if sign in ("&", "|", "^"):
        return _bitwise(gates, sign, operation.place, *operands)
    if sign in ("!", "&&", "||"):
        truths = [gates.any_of(number.bits) for number in numbers]
        truth = gates.any_of(truths) if sign == "||" else gates.all_of(truths)
        return of_bits([invert(truth) if sign == "!" else truth])
    if sign in COMPARISONS:
        return of_bits([_compare(gates, sign, *numbers)])
    if sign == "?":
        number = arithmetic.choose(gates, gates.any_of(numbers[0].bits), numbers[1], numbers[2])
        return Value(number, _common_width(operands[1:]), _first_sum(operands[1:]))
    if sign == "maj":
        return _majority(gates, operation.place, operands)
    if sign == "{":
        return _concatenate(operation.place, operands)
    if sign == ">>":
        return Value(arithmetic.shift_right(gates, *numbers), operands[0].width)
    if len(numbers) == 1:
        numbers.insert(0, constant(0))
    number = _ARITHMETIC[sign](gates, *numbers)
    return Value(number, None, operation.place if sign == "+" else _first_sum(operands))


def _inverse(value: Value) -> Value:
    if value.width is None:
        return value._replace(number=arithmetic.complement(value.number))
    return value._replace(number=unsigned([invert(bit) for bit in value.number.cut(value.width)]))


def _bitwise(gates: Gates, sign: str, place: int, a: Value, b: Value) -> Value:
    for bit, other in (a, b), (b, a):
        if sign == "|" or bit.width != 1 or other.number.is_constant:
            continue
        refuse_dropped_carry(other)
        if other.number.high > 1:
            remedy = "s ? a : 0" if sign == "&" else "s ? ~a : a"
            problem = f"{sign} between one bit and a bus would reach only the lowest bit"
            raise FormulaError(place, f"{problem}; for a bit s and a bus a, write {remedy}, or s {sign} a[0]")
    gate = {"&": gates.both, "|": gates.either, "^": gates.differ}[sign]
    number = arithmetic.bitwise(gate, a.number, b.number)
    width = _common_width([a, b])
    if sign == "&" and None in (a.width, b.width):
        # Whatever masks a bus, the result fits in that bus.
        width = a.width or b.width
    return Value(number, width, _first_sum([a, b]))


def _compare(gates: Gates, sign: str, a: Number, b: Number) -> int:
    if sign in ("==", "!="):
        truth = arithmetic.equal(gates, a, b)
    elif sign in ("<", ">="):
        truth = arithmetic.less(gates, a, b)
    else:
        truth = arithmetic.less(gates, b, a)
    return truth if sign in ("==", "<", ">") else invert(truth)


def _majority(gates: Gates, place: int, operands: list[Value]) -> Value:
    if len(operands) % 2 == 0:
        raise FormulaError(place, f"maj takes an odd count of bits, not {len(operands)}")
    problem = "maj takes single bits; a fixed cell is 0 or 1, and a bus needs an index, as in a[0]"
    bits = [single_bit(operand, place, problem) for operand in operands]
    return of_bits([arithmetic.majority(gates, bits)])


def _concatenate(place: int, operands: list[Value]) -> Value:
    bits: list[int] = []
    for operand in reversed(operands):
        if operand.width is None:
            bits.append(single_bit(operand, place, "braces join pins, buses and single bits; arithmetic has no width"))
        else:
            bits += operand.number.cut(operand.width)
    return of_bits(bits)


def _common_width(operands: list[Value]) -> int | None:
    """Return the greatest width, if one operand has a width and the others have one too or are natural constants."""
    numbers = [operand.number for operand in operands if operand.width is None]
    if len(numbers) == len(operands) or not all(number.is_constant and number.low >= 0 for number in numbers):
        return None
    return max(operand.width or len(operand.number.bits) for operand in operands)


def _first_sum(operands: list[Value]) -> int | None:
    return next((operand.sum_place for operand in operands if operand.sum_place is not None), None)
