import json

import pytest
from circuits import bits_of, majority, saved

import qcacmm
from qcacmm.model.options import describe_pitch


def shrunk(layout, pitch_nm):
    cells = layout.cells.copy()
    for field in "x_nm", "y_nm", "width_nm", "height_nm", "dots_nm":
        cells[field] *= pitch_nm / 20
    return layout.with_cells(cells)


def options_of(cli, line):
    return json.loads(cli(f"simulate {line} --json").stdout)["options"]


def test_settings_for_a_pitch_give_a_scaled_circuit_the_polarizations_of_the_original():
    small = shrunk(majority("-"), 1)
    original = qcacmm.simulate(majority("-"))
    scaled = qcacmm.simulate(small, options=qcacmm.default_options(small, qcacmm.BistableOptions, pitch_nm=1))
    assert scaled.held[:, 1:] == pytest.approx(original.held[:, 1:], abs=1e-3)
    assert bits_of(qcacmm.simulate(small), "y")[1:] != bits_of(original, "y")[1:]


def test_the_pitch_flag_overrides_an_option_file_and_yields_to_other_flags(cli):
    saved(shrunk(majority(), 2), "small.qca")
    qcacmm.write_options(qcacmm.BistableOptions(permittivity=10), "o.txt")
    options = options_of(cli, "small.qca --options o.txt --pitch 2 --radius 7")
    names = "radius_nm", "layer_separation_nm", "clock_high_j", "clock_low_j", "permittivity"
    assert [options[name] for name in names] == [7, 1.15, 9.8e-21, 3.8e-22, 10]


def test_the_pitch_flag_equals_the_flags_that_describe_it(cli):
    saved(shrunk(majority(), 1), "small.qca")
    assert options_of(cli, "small.qca --pitch 1") == options_of(cli, f"small.qca {describe_pitch(1)}")


def test_a_generated_layout_is_not_scaled_twice(cli):
    cli("generate --neurons 1 --pitch 1")
    assert options_of(cli, "layout.qca --pitch 1") == options_of(cli, "layout.qca")
    assert options_of(cli, "layout.qca --pitch 20")["radius_nm"] == 65


def test_a_senseless_pitch_is_refused(cli):
    saved(majority(), "gate.qca")
    assert "pitch is 0 nm" in cli("simulate gate.qca --pitch 0", 2).output
