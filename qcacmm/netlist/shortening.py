"""Finds a short expression for a truth table, in which UNKNOWN entries may be anything.

Here a table is an array with an axis for each input. Inputs are taken out of it while any rule applies.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations, product

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.expressions import AND, CHOICE, MAJORITY, ONE, OR, XOR, ZERO, Expression, join, negated, term
from qcacmm.netlist.truths import Truth

Inputs = list[Expression]

_MOST_INPUTS_TO_COMPARE = 5
"""Up to this many, every input is tried as the one to choose by. With more, only the most telling one is."""


@lru_cache(4096)
def shortest(truth: Truth) -> Expression:
    """Return an expression whose variables are the numbers of the table's inputs."""
    count = len(truth).bit_length() - 1
    table = np.array(truth, np.int8).reshape((2,) * count).T
    return _express(table, [term(place) for place in range(count)])


def _express(table: Array, inputs: Inputs) -> Expression:
    if not (table == 1).any():
        return ZERO
    if not (table == 0).any():
        return ONE
    rules: list[Callable[[Array, Inputs], Expression | None]] = [_drop, _peel, _outvote, _count, _bundle]
    for rule in rules:
        if expression := rule(table, inputs):
            return expression
    return min(_splits(table, inputs), key=lambda expression: expression.size)


def _drop(table: Array, inputs: Inputs) -> Expression | None:
    """Leave out an input that changes nothing."""
    for axis in reversed(range(table.ndim)):
        merged = _merge(table.take(0, axis), table.take(1, axis))
        if merged is not None:
            return _express(merged, _without(inputs, axis))
    return None


def _peel(table: Array, inputs: Inputs) -> Expression | None:
    """Find an input that is joined to all the rest by one AND, OR or XOR."""
    for axis, bit in product(range(table.ndim), (0, 1)):
        half = table.take(bit, axis)
        rest = _without(inputs, axis)
        if not (half == 1).any():
            return join(AND, [_is(inputs[axis], 1 - bit), _express(table.take(1 - bit, axis), rest)])
        if not (half == 0).any():
            return join(OR, [_is(inputs[axis], bit), _express(table.take(1 - bit, axis), rest)])
    for axis in range(table.ndim):
        merged = _merge(table.take(0, axis), _inverse(table.take(1, axis)))
        if merged is not None:
            return join(XOR, [inputs[axis], _express(merged, _without(inputs, axis))])
    return None


def _outvote(table: Array, inputs: Inputs) -> Expression | None:
    """Find two inputs that decide whenever they agree."""
    for axes in combinations(range(table.ndim), 2):
        quarters = np.moveaxis(table, axes, (0, 1))
        for a, b in product((1, 0), repeat=2):
            if (quarters[a, b] == 0).any() or (quarters[1 - a, 1 - b] == 1).any():
                continue
            merged = _merge(quarters[a, 1 - b], quarters[1 - a, b])
            if merged is not None:
                third = _express(merged, _without(inputs, *axes))
                return join(MAJORITY, [_is(inputs[axes[0]], a), _is(inputs[axes[1]], b), third])
    return None


def _count(table: Array, inputs: Inputs) -> Expression | None:
    """Recognise the majority of all inputs."""
    if table.ndim % 2 == 0:
        return None
    rises = [int((table.take(1, axis) == 1).sum() >= (table.take(0, axis) == 1).sum()) for axis in range(table.ndim)]
    votes = sum(bits == rise for bits, rise in zip(np.indices(table.shape), rises))
    if _merge(table, np.asarray(2 * votes > table.ndim, np.int8)) is None:
        return None
    return join(MAJORITY, map(_is, inputs, rises))


def _bundle(table: Array, inputs: Inputs) -> Expression | None:
    """Find two or three inputs that matter only through one function of theirs."""
    for size in range(2, min(table.ndim, 4)):
        for axes in combinations(range(table.ndim), size):
            parts = np.moveaxis(table, axes, range(size)).reshape(1 << size, -1)
            differs = (parts != parts[0]).any(axis=1)
            others = parts[differs]
            if (others == others[0]).all():
                bundle = _express(differs.astype(np.int8).reshape((2,) * size), [inputs[axis] for axis in axes])
                smaller = np.stack([parts[0], others[0]]).reshape((2,) * (table.ndim - size + 1))
                return _express(smaller, [bundle, *_without(inputs, *axes)])
    return None


def _splits(table: Array, inputs: Inputs) -> Iterator[Expression]:
    """Yield expressions that choose between the two halves of the table."""
    axes = sorted(range(table.ndim), key=lambda axis: -_idle_inputs(table, axis))
    for axis in axes if table.ndim <= _MOST_INPUTS_TO_COMPARE else axes[:1]:
        rest = _without(inputs, axis)
        for bit in 1, 0:
            # If one half implies the other, that one needs no condition, and the other need not repeat it.
            larger = table.take(bit, axis)
            smaller = table.take(1 - bit, axis)
            if not ((smaller != 0) & (larger == 0)).any():
                extra = _express(np.where(smaller == 1, UNKNOWN, larger), rest)
                yield join(OR, [_express(smaller, rest), join(AND, [_is(inputs[axis], bit), extra])])
                break
        else:
            yield join(CHOICE, [inputs[axis], _express(table.take(1, axis), rest), _express(table.take(0, axis), rest)])


def _idle_inputs(table: Array, axis: int) -> int:
    """Return how many inputs no longer matter in the two halves that an input parts."""
    halves = table.take(0, axis), table.take(1, axis)
    pairs = [(half.take(0, other), half.take(1, other)) for half in halves for other in range(half.ndim)]
    return sum(_merge(*pair) is not None for pair in pairs)


def _merge(first: Array, second: Array) -> Array | None:
    """Return the table that agrees with both, if there is one."""
    if ((first != second) & (first != UNKNOWN) & (second != UNKNOWN)).any():
        return None
    return np.where(first == UNKNOWN, second, first)


def _inverse(table: Array) -> Array:
    return np.where(table == UNKNOWN, UNKNOWN, 1 - table)


def _is(expression: Expression, bit: int) -> Expression:
    return expression if bit else negated(expression)


def _without(inputs: Inputs, *axes: int) -> Inputs:
    return [each for axis, each in enumerate(inputs) if axis not in axes]
