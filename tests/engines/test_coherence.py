import numpy as np
import pytest
from circuits import cosine_clocks, drawn, edited, kink_matrix, majority, start_state, wire

import qcacmm
from qcacmm import CoherenceOptions, EnergyOptions, VectorTable

HBAR, BOLTZMANN = 1.054571817e-34, 1.380649e-23
CIRCUIT = drawn(">a 0 0 1 1y\n. . . .\n. . . -")
TABLE = VectorTable(("a",), [[1], [0]])


def small_steps(options, steps_a_sample):
    """Integrate the equation of motion with classical Runge-Kutta steps, and return the output at each sample."""
    energies, (free, driven), zones = kink_matrix(CIRCUIT, options), start_state(CIRCUIT), CIRCUIT.cells["zone"]

    def steady(vectors, cycle):
        field = energies @ np.where(free, vectors[2], driven)
        axis = np.array([-2 * cosine_clocks(options, cycle)[zones], 0 * field, field])
        size = np.hypot(axis[0], field)
        return axis / HBAR, axis / size * np.tanh(size / (2 * BOLTZMANN * options.temperature_k))

    def slope(vectors, cycle):
        (gx, _, gz), target = steady(vectors, cycle)
        turning = np.array([-gz * vectors[1], gz * vectors[0] - gx * vectors[2], gx * vectors[1]])
        return (turning - (vectors - target) / options.relaxation_s) * options.period_s

    vectors, step, values = np.zeros((3, len(free))), 1 / options.samples_per_cycle / steps_a_sample, []
    driven[0] = 1
    for _ in range(300):
        vectors = (vectors + steady(vectors, 0)[1]) / 2
    for count in range(2 * options.samples_per_cycle * steps_a_sample):
        driven[0], now = (1, -1)[count // steps_a_sample // options.samples_per_cycle], count * step
        values.append(vectors[2, 4])
        a = slope(vectors, now)
        b = slope(vectors + a * step / 2, now + step / 2)
        c = slope(vectors + b * step / 2, now + step / 2)
        vectors = vectors + (a + 2 * b + 2 * c + slope(vectors + c * step, now + step)) * step / 6
    return np.array(values[::steps_a_sample])


@pytest.mark.parametrize(
    ("period", "relaxation", "temperature"),
    [(1e-13, 1e-15, 1), (1e-12, 1e-15, 1), (2e-12, 1e-13, 1), (2e-12, 1e-12, 1), (1e-12, 1e-14, 7), (1e-12, 3e-14, 30)],
)
def test_it_follows_small_step_integration_where_the_dynamics_matter(period, relaxation, temperature):
    options = CoherenceOptions(
        period_s=period, relaxation_s=relaxation, temperature_k=temperature, samples_per_cycle=100
    )
    expected = small_steps(options, 16)
    assert abs(qcacmm.simulate(CIRCUIT, TABLE, options).values[1] - expected).max() < 0.02 * abs(expected).max()


@pytest.mark.parametrize("period", [8.75e-12, 1e-8, 1e-6, 1e-3])
def test_a_slow_clock_gives_the_bistable_answer(period):
    slow = qcacmm.simulate(majority(), options=CoherenceOptions(period_s=period))
    steady = qcacmm.simulate(majority(), options=qcacmm.BistableOptions(radius_nm=80))
    assert slow.settled.all() and np.allclose(slow.held[:, 1:], steady.held[:, 1:], atol=0.005)


@pytest.mark.parametrize(
    "period",
    [
        8.75e-12,
        1e-8,
        1e-6,
    ],
)
def test_every_step_converges_under_a_slow_clock(period):
    assert qcacmm.simulate(majority(), options=CoherenceOptions(period_s=period)).unconverged == 0


def test_qcadesigners_thermal_factor_halves_the_temperature():
    def held(**settings):
        return qcacmm.simulate(wire(), options=CoherenceOptions(**settings)).held[1, 2]

    assert held(temperature_k=16, qcadesigner_thermal=True) == held(temperature_k=8) > held(temperature_k=16) + 0.1


def test_the_default_duration_suits_the_stimulus():
    def duration(layout, *vectors):
        return qcacmm.simulate(layout, *vectors, options=CoherenceOptions(), waveforms=False).duration_s

    assert (duration(wire()), duration(wire(), TABLE)) == pytest.approx((70e-12, 17.5e-12), rel=1e-9, abs=0)


def test_energy_has_eleven_cycles_and_leaves_out_ignored_cells():
    whole, part = (qcacmm.energy(layout).dissipation for layout in (wire(), edited(wire(), 1, ignore_energy=True)))
    assert len(whole.per_cycle_ev) == 11 and (whole.per_cycle_ev > 0).all()
    assert whole.average_ev - part.average_ev == pytest.approx(whole.per_cell_ev[1]) and whole.per_cell_ev[1] != 0


def test_the_balance_error_shrinks_with_the_time_step():
    coarse, fine = (
        qcacmm.energy(wire(), options=EnergyOptions(time_step_s=step, duration_s=14e-12)) for step in (2e-16, 5e-17)
    )
    assert abs(fine.dissipation.error_ev) < 0.4 * abs(coarse.dissipation.error_ev)


def test_a_time_step_that_would_diverge_is_refused():
    with pytest.raises(qcacmm.QcacmmError, match="too long"):
        qcacmm.energy(wire(), options=EnergyOptions(time_step_s=5e-15))


@pytest.mark.parametrize("readout", ["serial", "willshaw"])
def test_a_memory_works_under_the_energy_clock_and_a_hot_one_does_not(readout):
    layout = qcacmm.generate(rows=2, readout=readout)
    result = qcacmm.energy(layout)
    assert result.report.passed and result.per_neuron_ev == result.dissipation.average_ev / 2
    assert not qcacmm.energy(layout, options=EnergyOptions(temperature_k=40)).report.passed


@pytest.mark.parametrize(("column", "works"), [([0, 1], True), ([1, 0], False)])
def test_an_exhaustive_energy_run_is_judged_against_a_table(column, works):
    table = qcacmm.TruthTable(("a",), ("y",), np.array([[0], [1]]), np.array(column)[:, None])
    assert qcacmm.energy(wire(), table=table).report.passed == works
