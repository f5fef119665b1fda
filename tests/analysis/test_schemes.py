"""Which clock grids a layout obeys."""

from pathlib import Path

import numpy as np
import pytest

import qcacmm
from qcacmm.analysis.schemes import find_scheme, fitting_schemes
from qcacmm.model.layout import Function, Layout, make_cells

ROOT = Path(__file__).parents[2]
PUBLISHED = {
    "USE": "0123 3210 2301 1032",
    "2DDWave": "0123 1230 2301 3012",
    "RES": "3012 0103 1230 0321",
}


def pattern_of(name):
    return np.array([[int(zone) for zone in row] for row in PUBLISHED[name].split()])


def mesh(pattern, side=5, squares=(6, 6), pitch_nm=20.0, corner_nm=(0.0, 0.0)):
    """Wires along the middle of each row and column of squares. The corner is the centre of the first site."""
    columns, rows = np.indices((squares[0] * side, squares[1] * side)).reshape(2, -1)
    on_wire = (columns % side == side // 2) | (rows % side == side // 2)
    columns, rows = columns[on_wire], rows[on_wire]
    cells = make_cells(corner_nm[0] + columns * pitch_nm, corner_nm[1] + rows * pitch_nm, pitch_nm)
    cells["zone"] = pattern[rows // side % 4, columns // side % 4]
    return Layout(cells, ("Main",))


def names(layout):
    return [scheme.name for scheme in fitting_schemes(layout)]


@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.parametrize(("side", "pitch_nm", "corner_nm"), [(5, 20, (0, 0)), (7, 20, (-433.3, 71)), (10, 2.2, (9, 1))])
def test_a_grid_is_found_with_its_size_and_origin(name, side, pitch_nm, corner_nm):
    pattern = np.roll(pattern_of(name), (1, 2), (0, 1))
    layout = mesh(pattern, side, pitch_nm=pitch_nm, corner_nm=corner_nm)
    scheme = find_scheme(layout)
    assert names(layout) == [name]
    assert (scheme.name, scheme.square_sites, scheme.is_plain) == (name, side, True)
    # It knows the zones of empty sites too, and of those beyond the layout.
    columns, rows = np.indices((90, 90)) - 10
    zones = scheme.zones_at(corner_nm[0] + columns * pitch_nm, corner_nm[1] + rows * pitch_nm)
    assert np.array_equal(zones, pattern[rows // side % 4, columns // side % 4])


@pytest.mark.parametrize("change", [np.rot90, np.fliplr, lambda pattern: (pattern + 1) % 4])
def test_a_turned_mirrored_or_renumbered_pattern_counts(change):
    scheme = find_scheme(mesh(change(pattern_of("RES"))))
    assert (scheme.name, scheme.is_plain) == ("RES", False)


@pytest.mark.parametrize("name", PUBLISHED)
def test_one_rezoned_cell_breaks_a_grid(name):
    layout = mesh(pattern_of(name))
    for cell in range(0, len(layout.cells), 37):
        assert names(layout.rezone_cell(cell, int(layout.cells["zone"][cell] + 1) % 4)) == []


def test_cells_on_every_layer_count():
    layout = mesh(pattern_of("USE"))
    assert names(layout.add_cell((40, 40, 2), 0)) == ["USE"]
    assert names(layout.add_cell((40, 40, 2), 1)) == []


def test_outputs_have_a_clock_but_inputs_and_fixed_cells_have_none():
    layout = mesh(pattern_of("USE"))
    assert names(layout.add_cell((0, 0, 0), 2, function=Function.INPUT, label="a")) == ["USE"]
    assert names(layout.add_cell((0, 0, 0), 2, polarization=1)) == ["USE"]
    assert names(layout.add_cell((0, 0, 0), 2, function=Function.OUTPUT, label="y")) == []


def test_a_cell_off_the_sites_takes_the_square_under_its_centre():
    layout = mesh(pattern_of("USE"))
    assert names(layout.add_cell((87, 0, 0), 0)) == ["USE"]
    assert names(layout.add_cell((103, 0, 0), 0)) == []
    for zone in 0, 1:
        assert names(layout.add_cell((90, 0, 0), zone)) == ["USE"]


def test_squares_under_five_sites_are_no_grid():
    assert names(mesh(pattern_of("USE"), side=4)) == []


def test_a_straight_wire_fits_every_scheme_and_is_evidence_for_none():
    cells = make_cells(20 * np.arange(60), 0)
    cells["zone"] = np.arange(60) // 5 % 4
    wire = Layout(cells, ("Main",))
    assert sorted(names(wire)) == sorted(PUBLISHED)
    assert find_scheme(wire) is None


def test_a_few_squares_are_no_evidence():
    loop = mesh(pattern_of("USE"), squares=(2, 2))
    assert sorted(names(loop)) == ["RES", "USE"]
    assert find_scheme(loop) is None


def test_a_pattern_as_published_goes_before_one_that_must_be_turned():
    layout = mesh(np.roll(pattern_of("RES"), -2, 0), squares=(4, 2))
    assert names(layout) == ["RES", "USE"]
    assert find_scheme(layout).name == "RES"


def test_an_empty_layout_has_no_grid():
    assert find_scheme(Layout(make_cells([], []), ("Main",))) is None


@pytest.mark.parametrize("name", ["layouts/one-neuron.qca", "examples/majority.qca", "examples/loop.qca"])
def test_layouts_that_were_drawn_freely_have_none(name):
    assert find_scheme(qcacmm.read_layout(ROOT / name)) is None
