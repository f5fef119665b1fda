"""Boolean functions as a graph of AND gates and inverters, which is the form that Yosys writes and SAT solvers take.

A literal is twice the number of a node, plus 1 if it is inverted. Node 0 is the constant 0.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from qcacmm.model.cells import Array

FALSE = 0
TRUE = 1


def invert(literal: int) -> int:
    return literal ^ 1


class Gates:
    """A graph that only grows. Equal gates are made once, and a gate's inputs always come before it."""

    def __init__(self) -> None:
        self.nodes: list[tuple[int, int] | None] = [None]
        """The two literals of each AND gate, or None for a variable and for the constant."""
        self._known: dict[tuple[int, int], int] = {}

    def variable(self) -> int:
        self.nodes.append(None)
        return 2 * (len(self.nodes) - 1)

    def both(self, a: int, b: int) -> int:
        low, high = pair = (a, b) if a < b else (b, a)
        if low == FALSE or low == invert(high):
            return FALSE
        if low in (TRUE, high):
            return high
        if pair not in self._known:
            self._known[pair] = 2 * len(self.nodes)
            self.nodes.append(pair)
        return self._known[pair]

    def either(self, a: int, b: int) -> int:
        return invert(self.both(invert(a), invert(b)))

    def differ(self, a: int, b: int) -> int:
        return self.choose(a, invert(b), b)

    def choose(self, condition: int, if_one: int, if_zero: int) -> int:
        if if_one == if_zero:
            return if_one
        if if_one == TRUE:
            return self.either(condition, if_zero)
        if if_zero == TRUE:
            return self.either(invert(condition), if_one)
        return self.either(self.both(condition, if_one), self.both(invert(condition), if_zero))

    def majority(self, a: int, b: int, c: int) -> int:
        return self.either(self.both(a, b), self.both(c, self.either(a, b)))

    def all_of(self, literals: Iterable[int]) -> int:
        return reduce(self.both, literals, TRUE)

    def any_of(self, literals: Iterable[int]) -> int:
        return reduce(self.either, literals, FALSE)

    def cone(self, literals: Iterable[int]) -> list[int]:
        """Return the nodes that `literals` depend on, their own included, in order. The constant is left out."""
        found = set()
        waiting = [literal // 2 for literal in literals]
        while waiting:
            node = waiting.pop()
            if node and node not in found:
                found.add(node)
                waiting += [literal // 2 for literal in self.nodes[node] or ()]
        return sorted(found)

    def support(self, literals: Iterable[int]) -> list[int]:
        """Return the variables that `literals` depend on."""
        return [2 * node for node in self.cone(literals) if self.nodes[node] is None]

    def evaluate(self, literals: Sequence[int], values: Mapping[int, int], cases: int) -> list[int]:
        """Work out many `cases` at once. Bit k of a variable's value, and of each result, belongs to case k."""
        ones = (1 << cases) - 1
        known = {0: 0}

        def read(literal: int) -> int:
            value = known[literal // 2]
            return value ^ ones if literal % 2 else value

        for node in self.cone(literals):
            pair = self.nodes[node]
            known[node] = read(pair[0]) & read(pair[1]) if pair else values[2 * node]
        return [read(literal) for literal in literals]

    def include(self, other: "Gates", literals: Sequence[int], variables: Mapping[int, int]) -> list[int]:
        """Copy `literals` of another graph into this one, with each of its `variables` replaced by a literal here."""
        copies = {0: FALSE}

        def read(literal: int) -> int:
            return copies[literal // 2] ^ (literal % 2)

        for node in other.cone(literals):
            pair = other.nodes[node]
            copies[node] = self.both(read(pair[0]), read(pair[1])) if pair else variables[2 * node]
        return [read(literal) for literal in literals]


def pack_cases(bits: Array) -> int:
    """Return a row of bits as the number that `Gates.evaluate` takes."""
    return int.from_bytes(np.packbits(np.asarray(bits) == 1, bitorder="little").tobytes(), "little")


def counting(variables: int) -> list[int]:
    """Return values for `Gates.evaluate` that go through every case: in case c, variable k has bit k of c."""
    cases = np.arange(1 << variables)
    return [pack_cases(cases >> place & 1) for place in range(variables)]


def unpack_cases(value: int, cases: int) -> Array:
    """Return the row of bits in a number that `Gates.evaluate` gave."""
    data = np.frombuffer(value.to_bytes((cases + 7) // 8, "little"), np.uint8)
    return np.unpackbits(data, count=cases, bitorder="little").astype(np.int8)
