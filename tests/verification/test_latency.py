"""The search for latencies must not let a wrong circuit pass by luck."""

import numpy as np
import pytest
from circuits import COPY, VARIED, drawn, table, turned, two_wires, wire

import qcacmm
from qcacmm.verification.latency import is_varied

CONVERGED = qcacmm.BistableOptions()


def sequence(bits, lag=0):
    """The claim that y copies a, `lag` rows later."""
    outputs = ["x"] * lag + list(bits)
    return table("a", "y", " ".join(f"{a}{y}" for a, y in zip(bits, outputs)), sequence=True)


def traces_of(layout, *columns):
    return qcacmm.simulate(layout, qcacmm.VectorTable(layout.input_names, np.array(columns).T))


def refused(*arguments, **settings):
    with pytest.raises(qcacmm.QcacmmError, match="rule out luck"):
        qcacmm.verify_traces(*arguments, **settings)


def test_a_latency_that_no_zones_imply_needs_sixteen_checks():
    # Without the layout, a latency of 1 is a guess, and the last vector's answer is not in the run.
    refused(traces_of(wire(), VARIED[:16]), COPY)
    report = qcacmm.verify_traces(traces_of(wire(), VARIED[:17]), COPY)
    assert (report.passed, report.checks, report.latencies) == (True, 16, {"y": 1})


def test_a_latency_that_no_zones_imply_needs_varied_vectors():
    counting = [0, 1, 1, 0] * 10, [0, 0, 1, 1] * 10
    refused(traces_of(two_wires(), *counting), table("ab", "q", "x00 x11"))
    assert not is_varied(np.array(counting).T) and is_varied(np.array(VARIED)[:, None])


def test_a_fit_is_not_trusted_where_the_inverse_fits_at_a_likely_latency():
    """Under 0101..., an inverter is a wire that is one cycle late."""
    inverter = turned(wire(), "y")
    report = qcacmm.verify_traces(traces_of(inverter, [0, 1] * 12), COPY, inverter)
    assert not report.passed and report.latencies == {"y": 1}


UNEQUAL = drawn("""
    .  . . . . . . . . . . >b .
    .  . . . . . . . . . . 0  .
    .  . . . . . . . . . . 0  .
    >a 0 0 1 1 2 2 3 3 0 0 1  1 1 2 2y
    .  . . . . . . . . . . 0  .
    .  . . . . . . . . . . 0  .
    .  . . . . . . . . . . -  .
""")


def test_a_likely_fit_is_not_trusted_where_the_inverse_fits_at_another_likely_latency():
    """y is a, a cycle late, and the zones allow latencies of 0 and 1. So it could as well be claimed to invert."""
    traces = traces_of(UNEQUAL, [1] * 24, [1, 0] * 12)
    refused(traces, table("ab", "y", "11x " + "011 110 " * 10, sequence=True), UNEQUAL)
    assert qcacmm.verify_traces(traces, table("ab", "y", "010 111"), UNEQUAL, latency=1).passed


def test_a_fit_on_many_varied_checks_is_not_trusted_where_another_output_fits_too():
    """b is a, one cycle early. So q, which copies b in a cycle, fits p's column at once and its own a cycle later."""
    bits = VARIED * 2
    traces = traces_of(two_wires(), [0, *bits[:-1]], bits)
    claim = table("ab", "pq", "0000 0101 1010 1111")
    report = qcacmm.verify_traces(traces, claim)
    assert not report.passed and report.latencies["q"] == 0
    assert qcacmm.verify_traces(traces, claim, latency={"q": 1}).passed


def test_a_sequence_is_run_twice_so_that_what_follows_it_cannot_stand_in_for_an_answer():
    """The claim is that y is the next value of a, and stays 1. A run that repeats the last vector bears that out."""
    bits = [*VARIED[:-1], 1]
    rows = " ".join(f"{a}{y}" for a, y in zip(bits, [*bits[1:], 1]))
    assert not qcacmm.verify(wire(), table("a", "y", rows, sequence=True), CONVERGED).passed
    assert qcacmm.verify(wire(), table("a", "y", rows[:-1] + "x", sequence=True), CONVERGED).latencies == {"y": 2}


SLOW_WIRE = drawn(">a " + "0 0 1 1 2 2 3 3 " * 3 + "0 0y")


@pytest.mark.parametrize(("lag", "passes"), [(0, True), (1, False), (2, False), (3, True), (4, False)])
def test_no_answer_comes_before_the_zones_allow_unless_the_table_records_each_cycle(lag, passes):
    report = qcacmm.verify(SLOW_WIRE, sequence(VARIED, lag), CONVERGED)
    assert report.passed == passes and report.latencies == {"y": 0 if lag == 3 else 3}


def test_a_latency_of_minus_one_needs_a_pin_that_acts_early():
    for early in ">a 3 3 3y", ">a 2 2 3 3 3y":
        assert qcacmm.verify(drawn(early), sequence(VARIED), CONVERGED).latencies == {"y": -1}
        assert qcacmm.verify(drawn(early), COPY, CONVERGED, latency=-1).passed
    with pytest.raises(qcacmm.QcacmmError, match="no answer so soon"):
        qcacmm.verify(wire(), sequence(VARIED, 2), CONVERGED, latency=-1)
    assert not qcacmm.verify_traces(traces_of(wire(), VARIED), sequence(VARIED[:-2], 2)).passed


@pytest.mark.parametrize("seed", range(4))
def test_a_failing_circuit_is_judged_at_the_latency_of_its_zones(seed):
    rows = " ".join(f"{a}{y}" for a, y in zip(VARIED, np.random.default_rng(seed).integers(2, size=len(VARIED))))
    assert qcacmm.verify(SLOW_WIRE, table("a", "y", rows, sequence=True), CONVERGED).latencies == {"y": 3}


def test_a_shuffled_table_finds_a_latency_that_the_zones_do_not_imply():
    report = qcacmm.verify(drawn(">a 2 2 3 3 3y"), COPY, CONVERGED)
    assert report.passed and report.latencies == {"y": -1}


def test_a_latency_of_0_may_be_asserted_of_any_circuit_and_none_below_minus_one():
    assert qcacmm.verify(SLOW_WIRE, sequence(VARIED, 3), CONVERGED, latency=0).passed
    with pytest.raises(qcacmm.QcacmmError, match="use a value from -1"):
        qcacmm.verify(drawn(">a 3 3 3y"), COPY, CONVERGED, latency=-2)
