from dataclasses import replace

import numpy as np
import pytest
from circuits import drawn, edited, majority, turned, two_wires, wire, without

import qcacmm
from qcacmm.model.layout import Mode


def via(top):
    cells = np.concatenate([drawn(">a 0 0").cells, drawn(". . 0 0 0y").cells])
    cells["layer"][3:], cells["mode"][2:4] = top, Mode.VERTICAL
    return replace(wire(), cells=cells, layers=("low", "middle", "high"))


def nudged():
    layout = wire()
    return edited(layout, 2, x_nm=128, dots_nm=layout.cells["dots_nm"][2] - [12, 0])


@pytest.mark.parametrize(
    ("layout", "kind", "site"),
    [
        (nudged(), "overlap", "120,100,0"),
        (drawn(">a 0 0y . . . 1 1 2 2"), "undriven", "220,100,0"),
        (drawn(">a " + "0 " * 40 + "1 1y"), "long zone", "120,100,0"),
        (drawn(">a 0 0 1 2 2y"), "one-cell zone", "160,100,0"),
        (drawn(">a 0 0 2 2 3 3y"), "skipped zone", "160,100,0"),
        (edited(two_wires(), 5, label="a"), "duplicate label", "100,180,0"),
        (turned(wire(), "y"), "turned pin", "300,100,0"),
        (via(2), "broken via", "140,100,0"),
    ],
)
def test_each_mistake_is_found_at_its_place(layout, kind, site):
    assert [str(finding.site) for finding in qcacmm.diagnose(layout) if finding.kind == kind] == [site]


@pytest.mark.parametrize("layout", [wire(), majority(), majority("+"), via(1), drawn(".")])
def test_sound_layouts_have_no_findings(layout):
    assert qcacmm.diagnose(layout) == []


@pytest.mark.parametrize("keywords", [{"threshold": 1}, {}, {"clear": True}], ids=str)
def test_a_gate_between_two_layers_is_no_flat_crossing_and_its_clocked_constant_skips_no_zone(keywords):
    assert qcacmm.diagnose(qcacmm.generate(rows=2, style="sturdy", **keywords)) == []


def test_a_cut_wire_is_reported_once():
    assert [finding.kind for finding in qcacmm.diagnose(without(wire(), [1, 2]))] == ["undriven"]


def test_metrics_of_a_foreign_layout():
    metrics = qcacmm.measure(majority("+"))
    assert (metrics.cells, metrics.inputs, metrics.outputs, metrics.fixed, metrics.layers) == (18, 2, 1, 1, 1)
    assert (metrics.width_nm, metrics.height_nm, metrics.pitch_nm, metrics.latency_cycles) == (238, 138, 20, 1)
    assert metrics.tile is None


def test_density_follows_the_pitch():
    metrics = qcacmm.measure(qcacmm.generate(rows=2, columns=2, readout="willshaw", pitch_nm=1))
    assert (
        metrics.tile.neuron_nm2
        == metrics.tile_sites
        < metrics.whole.neuron_nm2
        == pytest.approx(metrics.area_um2 * 1e6 / 4)
    )
    assert metrics.tile.gib_per_cm2 == pytest.approx(28.05 * 415 / metrics.tile_sites, rel=1e-3)
