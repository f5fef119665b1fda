"""Traces whose stimulus we did not choose."""

from dataclasses import replace

import numpy as np
import pytest
from circuits import COPY, VARIED, drawn, table, turned, two_wires, wire

import qcacmm


def traces_of(layout, bits, **settings):
    vectors = qcacmm.VectorTable(layout.input_names, np.array(bits).reshape(len(bits), -1))
    return qcacmm.simulate(layout, vectors, qcacmm.BistableOptions(**settings))


def refusal(*arguments, **settings):
    with pytest.raises(qcacmm.QcacmmError) as caught:
        qcacmm.verify_traces(*arguments, **settings)
    return str(caught.value)


def test_only_vectors_that_last_for_the_hold_count():
    traces = traces_of(wire(), [0, 0, 0, 1, 0, 1, 1, 0, 0, 0, 0])
    report = qcacmm.verify_traces(traces, COPY, wire(), hold=2)
    assert np.flatnonzero(report.testbench.expected[0] >= 0).tolist() == [1, 2, 6, 8, 9, 10]
    assert refusal(traces, COPY, wire(), hold=3).endswith("the vector 1 at all for 3 cycles")


def test_each_row_of_a_held_sequence_is_looked_for_in_its_own_cycle():
    claim = table("a", "y", "00 11 11 00", sequence=True)
    assert qcacmm.verify_traces(traces_of(wire(), [0, 0, 1, 1, 1, 1, 0, 0, 0, 0]), claim, wire(), hold=2).checks == 4
    other = traces_of(wire(), [0, 0, 1, 1, 0, 0, 0, 0, 0, 0])
    assert refusal(other, claim, wire(), hold=2).endswith("the vector 1 in cycle 4 for 2 cycles")
    assert refusal(other, claim, wire()).endswith("the vector 1 in cycle 1")


def test_rows_that_a_run_leaves_out_are_remarked_on_where_they_may_be():
    report = qcacmm.verify_traces(traces_of(wire(), [0] * 5), COPY, wire(), whole=False)
    assert report.passed and report.remarks == ("y was not checked for 1 rows of the table",)


def test_a_wrong_answer_is_a_failure_even_if_the_run_ends_too_soon():
    inverter = turned(wire(), "y")
    assert not qcacmm.verify_traces(traces_of(inverter, [0, 0, 0, 0, 1]), COPY, inverter).passed


@pytest.mark.parametrize(("picture", "possible"), [(">a 2 2y", True), (">a 3 3 3y", True), (">a 0 0 1 1y", False)])
def test_without_a_layout_only_zones_2_and_3_can_answer_a_cycle_early(picture, possible):
    traces = traces_of(drawn(picture), VARIED)
    if possible:
        assert qcacmm.verify_traces(traces, COPY, latency=-1).latencies == {"y": -1}
    else:
        assert "no answer so soon" in refusal(traces, COPY, latency=-1)


def test_a_pass_on_few_samples_needs_no_excuse():
    assert qcacmm.verify_traces(traces_of(wire(), VARIED, samples_per_cycle=64), COPY, wire()).remarks == ()


def test_traces_of_other_pins_or_with_an_idle_input_are_refused():
    assert "lack its pin b" in refusal(traces_of(wire(), VARIED), COPY, two_wires())
    traces = traces_of(two_wires(), [[0, 0]] * 5)
    idle = replace(traces, values=traces.values * np.array([1, 0, 1, 1])[:, None])
    assert "the input b is not driven" in refusal(idle, table("ab", "p", "0x0 1x1"))


def test_a_memorys_traces_must_reach_its_first_answer():
    layout = qcacmm.generate(columns=2)
    latency = qcacmm.measure(layout).latency_cycles
    assert "before the first answer" in refusal(traces_of(layout, [[0] * 3] * (latency + 1)), layout=layout)
    assert "z2_out" in qcacmm.verify_traces(traces_of(layout, [[0] * 3] * (latency + 2)), layout=layout).signals


def test_a_memory_takes_one_latency_from_0_and_no_hold():
    layout = qcacmm.generate()
    traces = qcacmm.simulate(layout)
    for latency in -1, {"z_out": 1}:
        assert "one latency" in refusal(traces, layout=layout, latency=latency)
    assert qcacmm.verify_traces(traces, layout=layout, latency=0).latencies == {"z_out": 0}
    remarks = [qcacmm.verify_traces(traces, layout=layout, hold=hold).remarks for hold in (None, 1, 2)]
    assert remarks[:2] == [(), ()] and "hold of 2 is for tables" in remarks[2][0]
