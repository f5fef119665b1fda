from itertools import product

import numpy as np
import pytest
from circuits import drawn, edited, majority, table, turned, two_wires, wire

import qcacmm
from qcacmm.model.layout import Function, charges_for

MAJORITY = table("abc", "y", "0000 0010 0100 0111 1000 1011 1101 1111")
COPIES = table("ab", "pq", "0000 0101 1010 1111")


def outcome(check, *arguments, **settings):
    try:
        return "pass" if check(*arguments, **settings).passed else "fail"
    except qcacmm.QcacmmError as error:
        assert "rule out luck" in str(error)
        return "unsure"


def test_each_output_has_its_own_latency_found_or_asserted():
    report = qcacmm.verify(two_wires(), COPIES)
    assert report.passed and report.latencies == {"p": 0, "q": 1} and report.checks > 190
    assert qcacmm.verify(two_wires(), COPIES, latency={"q": 1}).passed
    assert {mismatch.signal for mismatch in qcacmm.verify(two_wires(), COPIES, latency=1).mismatches} == {"p"}


def test_of_all_functions_of_two_inputs_only_the_right_one_passes():
    gate = majority("-")
    traces = qcacmm.simulate(gate)
    for column in product("01", repeat=4):
        claim = table("ab", "y", " ".join(f"{row:02b}{bit}" for row, bit in enumerate(column)))
        right = column == tuple("0001")
        assert outcome(qcacmm.verify, gate, claim) == ("pass" if right else "fail")
        assert (outcome(qcacmm.verify_traces, traces, claim, gate) == "pass") == right


def stuck(layout, value):
    return edited(layout, layout.outputs[-1] - 1, function=Function.FIXED, charges_c=charges_for(value))


def swapped(layout):
    return edited(layout, layout.outputs, label=["q", "p"])


BROKEN = {
    "inverted": turned(two_wires(), "q"),
    "stuck at 0": stuck(two_wires(), -1),
    "stuck at 1": stuck(two_wires(), 1),
    "swapped": swapped(two_wires()),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_wrong_circuit_never_passes(fault):
    assert all(outcome(qcacmm.verify, BROKEN[fault], COPIES, seed=seed) == "fail" for seed in range(4))
    for rows in "0000 0101 1010 1111", "0101 1010 " * 6, "0000 0101 1010 1111 " * 5:
        assert outcome(qcacmm.verify, BROKEN[fault], table("ab", "pq", rows, sequence=True)) != "pass"
    for layout in BROKEN[fault], None:
        assert outcome(qcacmm.verify_traces, qcacmm.simulate(BROKEN[fault]), COPIES, layout) != "pass"


def test_dont_cares_are_free_in_outputs_and_tried_both_ways_in_inputs():
    assert qcacmm.verify(majority(), table("abc", "y", "11x1 x000 010x")).passed
    assert not qcacmm.verify(majority(), table("abc", "y", "1xx1 x000")).passed


LATCH = drawn("""
    .  . . . 0 0 3 3 .
    .  . . . 0 . . 3 .
    .  . . . 0 . . 3 .
    >s 0 0 0 1 1 2 2 2q
    .  . . . 0 . . . .
    .  . . . 0 . . . .
    .  . . . >r . . . .
""")


def test_a_sequence_checks_a_circuit_with_memory():
    rows = "000 010 100 111 011 101 011 000 100 111"
    assert qcacmm.verify(LATCH, table("sr", "q", rows, sequence=True)).passed
    assert not qcacmm.verify(LATCH, table("sr", "q", rows.replace("101", "100"), sequence=True)).passed


def test_holding_vectors_lets_unbalanced_inputs_meet():
    slow = drawn("""
        .  . . . . . . . . . . >a .
        .  . . . . . . . . . . 0  .
        .  . . . . . . . . . . 0  .
        >b 0 0 1 1 2 2 3 3 0 0 1  1 1 2 2y
        .  . . . . . . . . . . 0  .
        .  . . . . . . . . . . 0  .
        .  . . . . . . . . . . -  .
    """)
    conjunction = table("ab", "y", "000 010 100 111")
    brief, held = (qcacmm.verify(slow, conjunction, hold=hold) for hold in (1, 2))
    assert (brief.passed, held.passed, held.remarks) == (False, True, ()) and brief.remarks[0].endswith("--hold 2")
    assert qcacmm.verify(slow, table("ab", "y", "000 011 101 111")).remarks == ()


def test_counted_traces_need_a_layout_or_a_latency_to_rule_out_luck():
    traces = qcacmm.simulate(majority())
    assert outcome(qcacmm.verify_traces, traces, MAJORITY) == "unsure"
    assert outcome(qcacmm.verify_traces, traces, MAJORITY, latency=1) == "pass"
    assert outcome(qcacmm.verify_traces, traces, MAJORITY, majority()) == "pass"


@pytest.mark.parametrize(("bits", "cause"), [([0, 0, 0], "does not apply the vector 1"), ([0, 0, 1], "ends before")])
def test_traces_that_leave_a_row_unanswered_are_no_pass(bits, cause):
    traces = qcacmm.simulate(wire(), qcacmm.VectorTable(("a",), np.array(bits)[:, None]))
    with pytest.raises(qcacmm.QcacmmError, match=cause):
        qcacmm.verify_traces(traces, table("a", "y", "00 11"), wire())
