import numpy as np
import pytest
from circuits import classic, turned, wire

import qcacmm
from qcacmm.cmm import reference, schedule
from qcacmm.cmm.spec import find_design
from qcacmm.cmm.streams import Script
from qcacmm.model.signals import spell


def steps_of(layout, *vectors):
    """Run vectors written as "x y" or "x y clear", with the skew and the idle end that the array needs."""
    design = find_design(layout)
    script = Script(design)
    for vector in vectors:
        x, y, *clear = vector.split()
        script.present(list(map(int, x)), list(map(int, y)), bool(clear))
    traces = qcacmm.simulate(layout, schedule.to_table(design, script.stream()), waveforms=False)
    return qcacmm.read_steps(layout, traces)


@pytest.mark.parametrize("skew", ["chip", "stimulus"])
@pytest.mark.parametrize(
    "shape",
    [
        {"columns": 3},
        {"rows": 3},
        {"rows": 3, "columns": 2, "clear": True},
        {"rows": 3, "columns": 3, "readout": "willshaw"},
        {"rows": 3, "columns": 2, "readout": "threshold", "threshold": 2},
    ],
)
def test_each_step_holds_what_the_boolean_memory_gives_for_that_vector(shape, skew):
    layout = qcacmm.generate(**shape, skew=skew)
    design = find_design(layout)
    spec = design.spec
    random = np.random.default_rng(3)
    script = Script(design)
    for _ in range(6):
        script.present(random.random(spec.rows) < 0.6, random.random(spec.columns) < 0.4)
        script.free_wire()
        script.recall(random.random(spec.rows) < 0.6)
    script.recall(1)
    stream = script.stream()
    before, after = reference.remember(stream)
    sums = reference.column_sums(stream.x, after if design.timing.reads == "new" else before)
    answers = (
        reference.at_least(sums, spec.readout.threshold)
        if spec.readout.threshold
        else reference.willshaw(sums, stream.x)
    )

    steps = qcacmm.read_steps(layout, qcacmm.simulate(layout, schedule.to_table(design, stream), waveforms=False))
    assert len(steps) >= len(stream.x) and answers[stream.x.any(axis=1)].any()
    for step, x, y, memory, answer in zip(steps, stream.x, stream.y, after, answers):
        assert (step.x, step.y, step.memory) == (spell(x), spell(y), tuple(map(spell, memory)))
        if x.any():
            assert (step.action, step.answer) == ("train" if y.any() else "recall", spell(answer))
        else:
            assert step.action == "idle"


def test_the_bits_come_from_the_simulation_and_not_from_the_model():
    layout = turned(turned(qcacmm.generate(columns=2), "z2_out"), "M2")
    recall = steps_of(layout, "1 10", "1 00")[1]
    assert (recall.memory, recall.answer) == (("11",), "11")


def test_a_clear_shows_the_memory_that_it_leaves():
    steps = steps_of(classic(columns=2, clear=True), "1 11", "0 00 clear", "1 00", "1 11 clear", "1 01")
    assert [(step.action, *step.memory) for step in steps[:5]] == [
        ("train", "11"),
        ("clear", "00"),
        ("recall", "00"),
        ("train, clear", "0+"),
        ("train", "01"),
    ]


def test_bits_that_meet_on_a_serial_wire_are_nobodys_answer():
    steps = steps_of(qcacmm.generate(rows=2, columns=2), "10 10", "00 00", "01 00", "10 00", "00 00", "10 00")
    assert [(step.wire, step.answer) for step in steps[1:4]] == [
        (("..", ".."), ".."),
        (("..", "+0"), "+0"),
        (("+0", ".."), "+0"),
    ]
    assert steps[5].answer == "10"


def test_a_run_that_ends_early_keeps_its_last_cue_and_gives_it_no_answer():
    layout = qcacmm.generate(columns=2)
    vectors = qcacmm.VectorTable(("x_in", "y1_in", "y2_in"), [[1, 1, 0], [0, 0, 0], [1, 0, 0]])
    last = qcacmm.read_steps(layout, qcacmm.simulate(layout, vectors))[-1]
    assert (last.vector, last.action, last.answer) == (2, "recall", "--")


def test_late_bits_in_the_first_cycle_belong_to_an_earlier_vector():
    layout = classic(rows=2, columns=2, readout="willshaw", skew="stimulus")
    bits = np.zeros((10, 4), int)
    bits[0] = 0, 1, 0, 1
    steps = qcacmm.read_steps(
        layout, qcacmm.simulate(layout, qcacmm.VectorTable(("x1_in", "x2_in", "y1_in", "y2_in"), bits))
    )
    assert steps[0][:4] == (-1, "train", ".1", ".1") and steps[0].answer == ".."
    assert (steps[1].action, steps[1].memory[0], steps[1].memory[1][1]) == ("idle", "00", "1")


def test_steps_need_a_memory_and_its_own_traces():
    traces = qcacmm.simulate(wire())
    with pytest.raises(qcacmm.QcacmmError, match="no qcacmm description"):
        qcacmm.read_steps(wire(), traces)
    with pytest.raises(qcacmm.QcacmmError, match="not of this layout"):
        qcacmm.read_steps(qcacmm.generate(), traces)
