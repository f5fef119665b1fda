"""Our own layouts, against what QCADesigner gave for them. recorded/README.md says how that was recorded."""

import json

import numpy as np
import pytest
from circuits import ROOT, drawn

import qcacmm
from qcacmm.model.options import ENGINES

RECORDED = ROOT / "tests" / "engines" / "recorded"
PICTURES = json.loads((RECORDED / "layouts.json").read_text())
SAMPLES_APART = 13


def cases(name):
    return [json.loads(line) for line in (RECORDED / f"{name}.jsonl").read_text().splitlines()]


def each_case(name):
    return pytest.mark.parametrize("case", cases(name), ids=lambda case: case["layout"])


def layout_of(case):
    if case["layout"] in PICTURES:
        return drawn("\n".join(PICTURES[case["layout"]]))
    return qcacmm.read_layout(ROOT / "tests" / "stored" / case["layout"])


def simulated(case, options):
    layout = layout_of(case)
    if case["vectors"] is None:
        return qcacmm.simulate(layout, options=options, exhaustive=True)
    bits = [list(map(int, row)) for row in case["vectors"].split()]
    return qcacmm.simulate(layout, qcacmm.VectorTable(layout.input_names, bits), options)


def assert_held_values_agree(case, traces):
    for name, values in case["outputs"].items():
        steady = [cycle for cycle, value in enumerate(values) if value is not None]
        assert len(steady) >= traces.cycles - 3
        assert traces.held[traces.rows[name], steady] == pytest.approx([values[cycle] for cycle in steady], abs=0.005)


@each_case("waveforms")
def test_a_replay_is_qcadesigners_run_sample_for_sample(case):
    engine = {"linux": "qcadesigner", "windows": "qcadesigner-windows"}[case["system"]]
    traces = simulated(case, ENGINES[engine](samples=case["samples"], seed=case["seed"]))
    for name, values in case["outputs"].items():
        assert traces.values[traces.rows[name], ::SAMPLES_APART] == pytest.approx(values, abs=1e-6)


def test_the_recorded_waveforms_tell_every_seed_and_system_apart():
    runs = [(case["layout"], np.concatenate(list(case["outputs"].values()))) for case in cases("waveforms")]
    gaps = [
        abs(values - other).max()
        for place, (layout, values) in enumerate(runs)
        for other_layout, other in runs[:place]
        if other_layout == layout
    ]
    assert min(gaps) > 0.01


@each_case("bistable")
def test_the_default_engine_holds_qcadesigners_steady_values_even_in_a_race(case):
    assert_held_values_agree(case, simulated(case, qcacmm.BistableOptions()))


@each_case("coherence")
def test_the_coherence_engine_holds_qcadesigners_values_even_in_a_race(case):
    options = qcacmm.CoherenceOptions(duration_s=70e-12, temperature_k=case["temperature_k"], qcadesigner_thermal=True)
    assert_held_values_agree(case, simulated(case, options))


@each_case("energy")
def test_each_cycle_dissipates_what_qcadesigner_e_reports(case):
    result = qcacmm.energy(layout_of(case)).dissipation
    assert result.per_cycle_ev == pytest.approx(case["bath_ev"], rel=0.005)
    assert result.average_ev == pytest.approx(np.mean(case["bath_ev"]), rel=0.005)
    assert result.per_cell_ev.sum() == pytest.approx(np.mean(case["bath_ev"]), rel=0.005)
    assert result.error_ev == pytest.approx(sum(case["error_ev"]), rel=0.02)
