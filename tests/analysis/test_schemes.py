"""Which clock grids a layout obeys, and the other figures of its clock."""

import numpy as np
import pytest
from circuits import CONFORMANCE, ROOT, drawn, needs_conformance

import qcacmm
from qcacmm.analysis.clocks import with_clock_figures
from qcacmm.analysis.metrics import measure
from qcacmm.analysis.schemes import find_scheme, fitting_schemes
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.model.layout import Function, Layout, make_cells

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


@needs_conformance
@pytest.mark.parametrize(("name", "scheme"), [("FSillT/USE_charac_XOR", "USE"), ("cda-tum/RCA2", "2DDWave")])
def test_published_layouts_have_their_authors_schemes(name, scheme):
    assert find_scheme(qcacmm.read_layout(CONFORMANCE / "files" / f"{name}.qca")).name == scheme


def clock_figures(layout):
    graph = ZoneGraph(layout)
    return with_clock_figures(measure(layout, graph), graph)


@pytest.mark.parametrize(
    ("layout", "figures"),
    [
        (mesh(pattern_of("2DDWave"), side=6), ("2DDWave", 6, None)),
        (mesh(np.roll(pattern_of("RES"), -2, 0), squares=(4, 2)), ("RES", 5, "USE")),
        (mesh((np.roll(pattern_of("USE"), 1, 0) + 1) % 4, squares=(3, 3)), ("USE or RES", 5, None)),
        (drawn(">a 0 0 0y"), ("any", None, None)),
        (drawn(">a 0 0 1 1 2 2y"), ("none", None, None)),
        (drawn(">a +"), (None, None, None)),
    ],
)
def test_the_metrics_say_which_schemes_fit(layout, figures):
    metrics = clock_figures(layout)
    assert (metrics.clock_scheme, metrics.clock_square_sites, metrics.other_clock_schemes) == figures
    assert not metrics.remarks


def test_a_fit_that_may_be_chance_gets_a_remark():
    metrics = clock_figures(mesh(pattern_of("USE"), squares=(2, 2)))
    assert metrics.clock_scheme == "USE"
    assert metrics.remarks == ("it covers so few clock squares that it may fit USE by chance",)


def test_the_cells_that_break_a_grid_are_named():
    layout = mesh(pattern_of("USE")).rezone_cell((140, 40, 0), 3)
    metrics = clock_figures(layout)
    assert (metrics.clock_scheme, metrics.remarks) == ("none", ("it would obey USE but for 1 cell, at 140,40,0",))
    for x_nm in 240, 340, 440:
        layout = layout.rezone_cell((x_nm, 40, 0), 1)
    assert clock_figures(layout).remarks == (
        "it would obey USE but for 4 cells, such as those at 140,40,0 and 240,40,0 and 340,40,0",
    )


def test_a_layout_far_from_every_grid_gets_no_remark():
    metrics = clock_figures(mesh(pattern_of("USE"), side=4))
    assert (metrics.clock_scheme, metrics.remarks) == ("none", ())


@pytest.mark.parametrize(
    ("picture", "figures"),
    [
        (">a 0 0 0 1 1 2 2 2 3 3 0 0 0y", (5, 2, 2)),
        (">a 0 0 . .\n. . . 0 0y", (1, 4, 1)),
        (">a 0 0 + 0 0 0y", (2, 2, 1)),
    ],
)
def test_pieces_of_a_zone_are_connected_and_hold_no_inputs_or_fixed_cells(picture, figures):
    metrics = clock_figures(drawn(picture))
    assert (metrics.zone_pieces, metrics.smallest_zone_cells, metrics.smallest_zone_pieces) == figures


def test_a_site_with_different_clocks_counts_once_whatever_lies_between():
    layout = drawn(">a 0 0 0 0 0 0y")
    layout = layout.add_cell((100, 100, 1), 2).add_cell((120, 100, 1), 0).add_cell((140, 100, 1), 2, polarization=1)
    layout = layout.add_cell((160, 120, 1), 2)
    assert clock_figures(layout).stacked_clock_sites == 0
    layout = layout.add_cell((180, 100, 1), 1).add_cell((180, 100, 2), 2).add_cell((199, 101, 3), 3)
    assert clock_figures(layout).stacked_clock_sites == 2


def test_overlapping_cells_of_one_layer_are_not_stacked():
    cells = make_cells([100, 102, 120], 100)
    cells["zone"] = 0, 1, 1
    assert clock_figures(Layout(cells, ("Main",))).stacked_clock_sites == 0
