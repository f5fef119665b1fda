import numpy as np
import pytest
from circuits import classic, drawn, majority, without

import qcacmm
from qcacmm import QcacmmError, Simulator, VectorTable
from qcacmm.engines import engine

ENGINES = ["bistable", "qcadesigner", "qcadesigner-windows", "coherence"]
TAPS = drawn(">a 0 0p 1 1q 2 2r 3 3s 0 0t")
BITS = [1, 0, 0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize("name", ENGINES)
def test_a_step_gives_the_newest_held_bit_of_each_zone(name):
    simulator = Simulator(TAPS, engine=name)
    steps = [simulator.step({"a": bit}) for bit in BITS]
    late = [None, *BITS[:-1]]
    assert [[step[pin] for step in steps] for pin in "pqrst"] == [BITS, BITS, BITS, late, late]


def test_a_testbench_can_react_to_what_it_reads():
    simulator = Simulator(classic(columns=2))
    assert simulator.step({"x_in": 1, "y1_in": 1, "y2_in": 0}) == {"M1": 0, "M2": 0, "z1_out": None, "z2_out": None}
    outputs = simulator.step(y=0)
    while not outputs["z1_out"] and simulator.cycle < 20:
        outputs = simulator.step()
    assert outputs == {"M1": 1, "M2": 0, "z1_out": 1, "z2_out": 0} and simulator.cycle == 5


@pytest.mark.parametrize("name", ENGINES)
def test_steps_go_on_from_a_run_and_reset_forgets_it(name):
    simulator = Simulator(classic(columns=2), engine=name)
    cycles = simulator.run(waveforms=False).cycles
    assert simulator.cycle == cycles and simulator.step()["M2"] == 1
    assert [simulator.step(x_in=1, y="10")["M1"] for _ in range(2)] == [0, 1]
    simulator.reset()
    assert simulator.cycle == 0 and simulator.step()["M2"] == 0


def test_steps_go_on_from_an_exhaustive_run_whose_cycles_have_no_whole_number_of_samples():
    simulator = Simulator(TAPS, samples=1003)
    simulator.run()
    assert [simulator.step(a=bit)["q"] for bit in BITS] == BITS


def test_stepping_is_the_run_of_the_same_vectors():
    vectors = VectorTable(("a", "b", "c"), np.random.default_rng(1).integers(2, size=(6, 3)))
    simulator = Simulator(majority(), engine="qcadesigner", samples_per_cycle=200)
    simulator.run(vectors)
    whole = simulator.state
    simulator.reset()
    for row in vectors.bits:
        simulator.step(dict(zip("abc", row)))
    assert np.allclose(simulator.state, whole, atol=1e-9) and abs(whole).max() == 1


@pytest.mark.parametrize("name", ENGINES)
def test_the_state_has_every_cell_in_the_layouts_order(name):
    simulator = Simulator(drawn(">a 0 0 1 1 2 2 2y\n.\n.\n.\n- . . . . . . +"), engine=name)
    simulator.step(a=1)
    assert simulator.state[[0, 6, 8, 9]] == pytest.approx([1, 0.99, -1, 1], abs=0.02)


def test_a_weak_output_is_none():
    assert {Simulator(without(TAPS, [1, 3, 5])).step(a=1)["r"], Simulator(TAPS, permittivity=500).step(a=1)["q"]} == {
        None
    }


def test_a_circuit_is_packed_once(monkeypatch):
    packed = []
    pack = engine.pack
    monkeypatch.setattr(engine, "pack", lambda *arguments: packed.append(1) or pack(*arguments))
    simulator = Simulator(TAPS)
    first = simulator.run()
    simulator.reset()
    simulator.step()
    assert np.array_equal(simulator.run().values, first.values) and len(packed) == 1
    other = qcacmm.BistableOptions(permittivity=20)
    assert np.array_equal(simulator.fork(other).run().values, qcacmm.simulate(TAPS, options=other).values)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"w": 1}, "no input 'w'"),
        ({"M1": 1}, "no input 'M1'"),
        ({"x_in": 2}, "x_in is 2; use 0 or 1"),
        ({"x_in": -1}, "x_in is -1"),
        ({"x_in": 0.5}, "x_in is 0.5"),
        ({"y": "1"}, "string of 2 bits"),
        ({"y": 4}, r"below 2\^2"),
        ([1, 0, 0], "inputs is of type list"),
    ],
)
def test_a_bad_step_is_refused_and_takes_no_time(inputs, message):
    simulator = Simulator(qcacmm.generate(columns=2))
    with pytest.raises(QcacmmError, match=message):
        simulator.step(inputs)
    assert simulator.cycle == 0


def test_a_length_of_the_whole_run_is_refused_in_steps():
    with pytest.raises(QcacmmError, match="set samples_per_cycle in its place"):
        Simulator(TAPS, samples=1000).step()
