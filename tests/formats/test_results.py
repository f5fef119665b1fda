"""QCADesigner's saved results, where the simulation did not fill them."""

from dataclasses import replace

import numpy as np
import pytest
from circuits import wire

import qcacmm


def run(cycles, samples):
    vectors = qcacmm.VectorTable(("a",), np.random.default_rng(1).integers(2, size=(cycles, 1)))
    return qcacmm.simulate(wire(), vectors, qcacmm.BistableOptions(samples=samples))


def read_back(tmp_path, traces, values, clocks):
    qcacmm.write_traces(
        replace(traces, kept=np.arange(values.shape[1]), values=values, clocks_j=clocks), tmp_path / "r.sim"
    )
    return qcacmm.read_traces(tmp_path / "r.sim")


@pytest.mark.parametrize(("cycles", "filled"), [(1, 2992), (32, 2992), (64, 2992), (8, 2500), (8, 2000)])
def test_the_points_that_the_coherence_engine_leaves_empty_are_no_part_of_the_run(tmp_path, cycles, filled):
    """It saves 3,000 points. In those that it does not reach, signals are 0 and the clocks run on."""
    traces = run(cycles, filled)
    padding = (0, 0), (0, 3000 - filled)
    back = read_back(tmp_path, traces, np.pad(traces.values, padding), np.pad(traces.clocks_j, padding, "wrap"))
    assert (back.cycles, back.samples) == (cycles, filled)
    assert np.array_equal(back.bits, traces.bits)


@pytest.mark.parametrize(("samples", "filled"), [(3200, 3050), (3200, 1600), (3000, 2900)])
def test_a_simulation_that_was_stopped_gets_no_verdict(tmp_path, samples, filled):
    traces = run(8, samples)
    values = np.where(np.arange(samples) < filled, traces.values, 0)
    with pytest.raises(qcacmm.QcacmmError, match=f"after sample {filled:,} .* stopped early"):
        read_back(tmp_path, traces, values, traces.clocks_j)


@pytest.mark.parametrize("lost", [30, 200])
def test_results_whose_last_cycle_is_cut_short_are_refused(tmp_path, lost):
    traces = run(8, 3200)
    with pytest.raises(qcacmm.QcacmmError, match="cut short"):
        read_back(tmp_path, traces, traces.values[:, :-lost], traces.clocks_j[:, :-lost])
