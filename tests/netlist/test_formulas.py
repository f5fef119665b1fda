"""Short formulas and familiar names, against their truth tables."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from specifications import pins, run

from qcacmm.formats.formulas import parse_formula
from qcacmm.netlist.delays import balancing_delays
from qcacmm.netlist.expressions import spell
from qcacmm.netlist.familiar import name_gate, name_latch, name_parts
from qcacmm.netlist.graphs import cut_loops, sources_first
from qcacmm.netlist.learning import de_bruijn
from qcacmm.netlist.shortening import shortest

LETTERS = "abcdefgh"


def truth(function):
    count = function.__code__.co_argcount
    return tuple(int(function(*(row >> place & 1 for place in range(count)))) for row in range(1 << count))


def text(table):
    return spell(shortest(table), LETTERS.__getitem__)


@given(st.integers(0, 5).flatmap(lambda count: st.lists(st.integers(-1, 1), min_size=2**count, max_size=2**count)))
def test_a_formula_reads_back_as_its_table(table):
    count = len(table).bit_length() - 1
    specification = parse_formula(f"y = {text(tuple(table))}", pins(list(LETTERS[:count]), "y"))
    vectors = [{LETTERS[place]: row >> place & 1 for place in range(count)} for row in range(len(table))]
    answers = [answer["y"] for answer in run(specification, vectors)]
    assert all(wanted in (-1, answer) for wanted, answer in zip(table, answers))


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (lambda a, b, c: a ^ b ^ c ^ 1, "~(a ^ b ^ c)"),
        (lambda a, b, c: (b, c)[a], "a ? c : b"),
        (lambda a, b, c, d: a & b | c & d, "a & b | c & d"),
        (lambda a, b, c, d, e: a + b + c + d + e > 2, "maj(a, b, c, d, e)"),
        (lambda a, b, c, d, e: a + b + (c + d + e > 1) > 1, "maj(a, b, maj(c, d, e))"),
        (lambda a, b, c, d: (a + b + c > 1) ^ d, "maj(a, b, c) ^ d"),
        (lambda a, b, c, d, e, f: (c, d, e, f)[2 * a + b], "a ? (b ? f : e) : (b ? d : c)"),
    ],
)
def test_a_formula_is_the_textbooks(function, formula):
    assert text(truth(function)) == formula


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda a, b: a != b, "XOR"),
        (lambda a, b, c, d: not (a or b or c or d), "4-input NOR"),
        (lambda a, b, c: (a, c)[b], "multiplexer"),
        (lambda a, b: a and not b, ""),
    ],
)
def test_gates_are_named_whatever_the_order_of_their_inputs(function, name):
    assert name_gate(truth(function)) == name


def test_latches_are_named():
    assert name_latch(truth(lambda q, d, enable: d if enable else q)) == "D latch"
    assert name_latch(truth(lambda q, k, j: j & ~q | ~k & q)) == "JK flip-flop"
    assert "active low" in name_latch(truth(lambda q, d, enable: q if enable else d))
    assert name_latch(truth(lambda q, a, b: q ^ a ^ b)) == ""


def test_a_full_adder_needs_both_outputs_on_the_same_inputs():
    total = ("a", "b", "c"), truth(lambda a, b, c: a ^ b ^ c)
    carry = truth(lambda a, b, c: a + b + c > 1)
    assert name_parts({"co": (("a", "b", "c"), carry), "s": total}) == [("full adder", ("s", "co"))]
    assert name_parts({"co": (("a", "b", "d"), carry), "s": total}) == []


def test_no_input_delays_balance_paths_that_disagree():
    assert balancing_delays([{"a": (1,), "b": (2,)}, {"b": (3,), "c": (1,)}]) == {"a": 1, "c": 2}
    assert balancing_delays([{"a": (1,), "b": (2,)}, {"a": (2,), "b": (2,)}]) is None
    assert balancing_delays([{"a": (1, 2)}]) is None


@given(st.lists(st.lists(st.integers(0, 7), max_size=3), min_size=8, max_size=8), st.sets(st.integers(0, 7)))
def test_no_loop_is_left_uncut(edges, preferred):
    cuts = cut_loops(range(8), edges.__getitem__, preferred)
    order = sources_first(range(8), lambda node: [] if node in cuts else edges[node])
    assert all(order.index(source) < order.index(node) for node in set(order) - cuts for source in edges[node])


def test_every_history_occurs():
    letters = de_bruijn(4, 3)
    assert set(zip(letters, letters[1:], letters[2:])) == set(product(range(4), repeat=3))
