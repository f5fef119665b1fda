"""The names that textbooks give to small functions, and to sets of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from inspect import signature
from itertools import permutations, product

from qcacmm.netlist.truths import Truth, rewired

Function = tuple[tuple[str, ...], Truth]
"""The names of some inputs, and a table over them."""

_BY_COUNT: dict[str, Callable[[int, int], bool]] = {
    "AND": lambda ones, count: ones == count,
    "NAND": lambda ones, count: ones < count,
    "OR": lambda ones, count: ones > 0,
    "NOR": lambda ones, count: ones == 0,
    "XOR": lambda ones, count: ones % 2 == 1,
    "XNOR": lambda ones, count: ones % 2 == 0,
    "majority": lambda ones, count: 2 * ones > count,
    "minority": lambda ones, count: 2 * ones < count,
}
_SMALLEST = {(0,): "constant", (1,): "constant", (0, 1): "wire", (1, 0): "inverter"}

_GATES: dict[str, Callable[..., int]] = {
    "multiplexer": lambda s, a, b: (a, b)[s],
    "4-to-1 multiplexer": lambda s0, s1, a, b, c, d: (a, b, c, d)[2 * s1 + s0],
}

# Each takes its own state first.
_LATCHES: list[tuple[str, Callable[..., int]]] = [
    ("set-only latch", lambda q, s: q | s),
    ("T flip-flop", lambda q, t: q ^ t),
    ("D latch", lambda q, enable, d: d if enable else q),
    ("SR latch", lambda q, s, r: s if s != r else q),
    ("SR latch", lambda q, s, r: s or (q and not r)),
    ("SR latch", lambda q, s, r: (s or q) and not r),
    ("JK flip-flop", lambda q, j, k: not k if q else j),
    ("gated T flip-flop", lambda q, enable, t: q ^ enable & t),
    ("gated SR latch", lambda q, enable, s, r: s if enable and s != r else q),
    ("gated SR latch", lambda q, enable, s, r: (s or (q and not r)) if enable else q),
    ("gated SR latch", lambda q, enable, s, r: ((s or q) and not r) if enable else q),
    ("gated JK flip-flop", lambda q, enable, j, k: (not k if q else j) if enable else q),
    ("CMM neuron", lambda q, x, y: q | x & y),
]

# Larger parts come first, as they contain the smaller.
_PARTS: dict[str, Callable[..., Sequence[int]]] = {
    "2-bit adder": lambda a0, a1, b0, b1, c: _bits(a0 + b0 + c + 2 * (a1 + b1), 3),
    "full adder": lambda a, b, c: _bits(a + b + c, 2),
    "full subtractor": lambda a, b, c: _bits(a - b - c, 2),
    "Fredkin gate": lambda c, a, b: (c, b, a) if c else (c, a, b),
    "Peres gate": lambda a, b, c: (a, a ^ b, a & b ^ c),
    "Toffoli gate": lambda a, b, c: (a, b, a & b ^ c),
    "2-to-4 decoder": lambda a, b: [2 * a + b == line for line in range(4)],
    "comparator": lambda a, b: (a < b, a == b, a > b),
    "half adder": lambda a, b: _bits(a + b, 2),
    "half subtractor": lambda a, b: _bits(a - b, 2),
    "demultiplexer": lambda s, a: (a & s, a & ~s),
    "Feynman gate": lambda a, b: (a, a ^ b),
}


def _bits(number: int, count: int) -> list[int]:
    return [number >> place & 1 for place in range(count)]


@lru_cache(1024)
def name_gate(truth: Truth) -> str:
    """Return the name of a function of pins, or nothing."""
    count = len(truth).bit_length() - 1
    if count < 2:
        return _SMALLEST.get(truth, "")
    for name, rule in _BY_COUNT.items():
        if truth == tuple(rule(row.bit_count(), count) for row in range(len(truth))):
            return name if count == 2 or (count == 3 and name.islower()) else f"{count}-input {name}"
    return next((name for name, rule in _GATES.items() if truth in _orders(rule, count, 0)), "")


@lru_cache(1024)
def name_latch(truth: Truth) -> str:
    """Return the name of a next state, whose first input is the state itself, or nothing."""
    count = len(truth).bit_length() - 1
    for name, rule in _LATCHES:
        if truth in _orders(rule, count, 1):
            return name
    # Books draw a latch's controls as active high or low.
    for (name, rule), flips in product(_LATCHES, product((False, True), repeat=min(count, 3) - 1)):
        if count <= 3 and rewired(truth, tuple(enumerate((False, *flips)))) in _orders(rule, count, 1):
            return f"{name}, with an input that is active low"
    return ""


def name_parts(functions: Mapping[str, Function]) -> list[tuple[str, tuple[str, ...]]]:
    """Return the name of each part that some outputs form together, with those outputs."""
    left = dict(functions)
    parts = []
    for name, rule in _PARTS.items():
        count = len(signature(rule).parameters)
        for inputs in dict.fromkeys(inputs for inputs, _ in left.values() if len(inputs) == count):
            tables = {_widen(function, inputs): output for output, function in left.items()}
            wanted = next((each for each in _tables(rule, count, 0) if tables.keys() >= set(each)), ())
            if wanted:
                parts.append((name, tuple(tables[truth] for truth in wanted)))
                left = {output: function for output, function in left.items() if output not in parts[-1][1]}
    return parts


def _widen(function: Function, inputs: tuple[str, ...]) -> Truth | None:
    """Return a function's table over `inputs`, unless it has others."""
    names, truth = function
    if not set(names) <= set(inputs):
        return None
    table = rewired(truth, tuple((inputs.index(name), False) for name in names))
    return table * ((1 << len(inputs)) // len(table))


@lru_cache
def _orders(rule: Callable[..., int], count: int, fixed: int) -> set[Truth]:
    if len(signature(rule).parameters) != count:
        return set()
    return {truth for (truth,) in _tables(lambda *bits: [rule(*bits)], count, fixed)}


def _tables(rule: Callable[..., Sequence[int]], count: int, fixed: int) -> Iterator[list[Truth]]:
    """Yield the table of each result of a rule, for every order of its inputs but the `fixed` first."""
    rows = [[int(bit) for bit in rule(*_bits(row, count))] for row in range(1 << count)]
    for order in permutations(range(fixed, count)):
        sources = tuple((place, False) for place in (*range(fixed), *order))
        yield [rewired(truth, sources) for truth in zip(*rows)]
