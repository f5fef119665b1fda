import pytest
from circuits import classic, edited, turned, without

import qcacmm
from qcacmm.cmm.spec import find_design
from qcacmm.cmm.tile_sets import find_tile
from qcacmm.model.layout import Function, Site, charges_for

LAYOUT = classic(rows=3, columns=3, readout="willshaw")


def cells_of(neuron, role, layout=LAYOUT):
    tile, (x, y, _) = find_tile(find_design(layout)), layout.site(layout.pins[neuron])
    spots = [spot for spot in tile.spots if spot.role == role]
    return [
        layout.cell_at(Site(x + 20 * (s.x - tile.memory[0]), y + 20 * (s.y - tile.memory[1]), s.layer)) for s in spots
    ]


def test_deleted_cells_fail_and_are_named():
    gone = cells_of("M2_3", "P")
    report = qcacmm.verify(without(LAYOUT, gone))
    assert report.mismatches[0].signal == "M2_3" and "the memory of neuron M2_3" in report.remarks[0]
    assert set(report.remarks[1:]) == {f"the cell at {LAYOUT.site(cell)} is missing" for cell in gone}


def test_a_wrong_clock_zone_fails_and_is_named():
    cell = cells_of("M1_2", "G")[0]
    report = qcacmm.verify(edited(LAYOUT, cell, zone=3))
    assert not report.passed and report.remarks[1:] == (f"the cell at {LAYOUT.site(cell)} is in clock zone 3, not 1",)


def test_a_flipped_fixed_cell_fails_and_is_named():
    cell = cells_of("M3_1", "+")[0]
    report = qcacmm.verify(edited(LAYOUT, cell, charges_c=charges_for(-1)))
    assert not report.passed and "is fixed at -1.00, not +1.00" in report.remarks[1]


@pytest.mark.parametrize("neuron", ["M1_1", "M2_2", "M3_2"])
@pytest.mark.parametrize("value", [-1, 1])
def test_a_fault_that_shows_only_on_z_is_traced_to_its_row(neuron, value):
    report = qcacmm.verify(edited(LAYOUT, cells_of(neuron, "B"), function=Function.FIXED, charges_c=charges_for(value)))
    assert f"of neuron {neuron} " in report.remarks[0]


def test_an_inverted_output_fails_alone():
    assert {mismatch.signal for mismatch in qcacmm.verify(turned(LAYOUT, "z2_out")).mismatches} == {"z2_out"}


@pytest.mark.parametrize("threshold", [2, 3, 4])
@pytest.mark.parametrize("neuron", ["M1", "M2", "M3", "M4"])
def test_a_neuron_that_always_reads_as_1_is_caught_under_any_threshold(threshold, neuron):
    layout = classic(rows=4, readout="threshold", threshold=threshold)
    stuck = edited(layout, cells_of(neuron, "Q", layout), function=Function.FIXED, charges_c=charges_for(1))
    assert not qcacmm.verify(stuck).passed


def test_weak_values_fail_though_their_signs_are_right():
    report = qcacmm.verify(classic(), options=qcacmm.BistableOptions(clock_low_j=3e-22))
    assert "weak" in {mismatch.observed for mismatch in report.mismatches} and report.weakest < 0.5
    assert "as generated" in report.remarks[1]


def test_unconverged_values_fail():
    report = qcacmm.verify(
        LAYOUT, options=qcacmm.BistableOptions(max_iterations=1, tolerance=1e-6, samples_per_cycle=128)
    )
    assert "unconverged" in {mismatch.observed for mismatch in report.mismatches}


def test_seeds_pass_only_if_every_one_does():
    def passes(samples, **seeds):
        options = qcacmm.ReplayOptions(samples_per_cycle=samples, seed=seeds.pop("seed", 1))
        return qcacmm.verify(classic(readout="willshaw"), options=options, **seeds).passed

    marginal = next(n for n in range(12, 64, 2) if passes(n) and not all(passes(n, seed=seed) for seed in range(2, 9)))
    assert not passes(marginal, seeds=8)


def test_a_wrong_latency_fails():
    latency = qcacmm.verify(LAYOUT).latencies["z1_out"]
    assert [qcacmm.verify(LAYOUT, latency=latency + late).passed for late in (0, 1)] == [True, False]


def test_saved_traces_of_a_memory_are_judged_without_simulating():
    assert qcacmm.verify_traces(qcacmm.simulate(LAYOUT), layout=LAYOUT).passed
    assert not qcacmm.verify_traces(qcacmm.simulate(turned(LAYOUT, "M1_1")), layout=LAYOUT).passed
