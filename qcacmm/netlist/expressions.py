"""Boolean expressions, and their text as a formula or as Verilog."""

from collections.abc import Callable, Hashable, Iterable
from itertools import combinations
from typing import Any, NamedTuple

TERM = "term"
NOT = "~"
AND = "&"
OR = "|"
XOR = "^"
MAJORITY = "maj"
CHOICE = "?"

_DUALS = {AND: OR, OR: AND, MAJORITY: MAJORITY}


class Expression(NamedTuple):
    """An operator with its operands. A TERM has one, which is whatever names a variable.

    A CHOICE has its condition, and then its results for 1 and for 0.
    """

    operator: str
    operands: tuple[Any, ...]

    @property
    def terms(self) -> list[Any]:
        """Its variables, each as often as it is written."""
        if self.operator == TERM:
            return list(self.operands)
        return [name for operand in self.operands for name in operand.terms]

    @property
    def size(self) -> int:
        return len(self.terms)


ZERO = Expression(OR, ())
ONE = Expression(AND, ())


def term(name: Hashable) -> Expression:
    return Expression(TERM, (name,))


def negated(expression: Expression) -> Expression:
    """Return the inverse, with as few signs as is plain to see."""
    operator, operands = expression
    if operator == NOT:
        return operands[0]
    inverted = sum(operand.operator == NOT for operand in operands) if operator in _DUALS else -1
    if 2 * inverted >= len(operands):
        return join(_DUALS[operator], map(negated, operands))
    return Expression(NOT, (expression,))


def join(operator: str, operands: Iterable[Expression]) -> Expression:
    """Return an operator on its operands. A chain of one operator becomes a single one."""
    listed = list(operands)
    if operator == CHOICE and listed[0].operator == NOT:
        condition, if_one, if_zero = listed
        listed = [negated(condition), if_zero, if_one]
    if operator in (MAJORITY, CHOICE):
        return Expression(operator, tuple(listed))
    inversions = 0
    flat: list[Expression] = []
    for operand in listed:
        if operator == XOR and operand.operator == NOT:
            inversions += 1
            (operand,) = operand.operands
        flat += operand.operands if operand.operator == operator else [operand]
    joined = flat[0] if len(flat) == 1 else Expression(operator, tuple(flat))
    return negated(joined) if inversions % 2 else joined


def substituted(expression: Expression, replace: Callable[[Any], Expression]) -> Expression:
    """Return `expression` with each variable replaced."""
    operator, operands = expression
    if operator == TERM:
        return replace(operands[0])
    parts = [substituted(operand, replace) for operand in operands]
    return negated(parts[0]) if operator == NOT else join(operator, parts)


def spell(expression: Expression, name: Callable[[Any], str], *, verilog: bool = False) -> str:
    """Return the text of an expression. Variables that may stand in any order come in their sorted one."""
    operator, operands = expression
    if operator == TERM:
        return name(operands[0])
    if not operands:
        return ("1'b" if verilog else "") + ("1" if expression == ONE else "0")
    if _has_only_inverses(expression):
        return spell(Expression(NOT, (negated(expression),)), name, verilog=verilog)
    if operator != CHOICE:
        operands = tuple(sorted(operands, key=lambda operand: sorted(operand.terms)))
    if operator == MAJORITY and verilog:
        # Unlike a choice, this form gives a result as soon as the known inputs decide it.
        majorities = combinations(operands, len(operands) // 2 + 1)
        return spell(join(OR, (join(AND, each) for each in majorities)), name, verilog=True)

    parts = []
    for operand in operands:
        text = spell(operand, name, verilog=verilog)
        is_call = operand.operator == MAJORITY and not verilog
        is_closed = operand.operator in (TERM, NOT) or is_call or _has_only_inverses(operand)
        is_bare = is_closed or operator == MAJORITY or (operator, operand.operator) == (OR, AND)
        parts.append(text if is_bare else f"({text})")
    if operator == NOT:
        return f"~{parts[0]}"
    if operator == MAJORITY:
        return f"maj({', '.join(parts)})"
    if operator == CHOICE:
        return "{} ? {} : {}".format(*parts)
    return f" {operator} ".join(parts)


def _has_only_inverses(expression: Expression) -> bool:
    """Tell whether one sign can stand before the whole, as in a NAND."""
    return expression.operator in _DUALS and all(operand.operator == NOT for operand in expression.operands)
