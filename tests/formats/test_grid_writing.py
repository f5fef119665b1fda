"""A text grid loses nothing, and changes little when its layout does."""

import contextlib
import difflib
from dataclasses import replace

import numpy as np
import pytest
from circuits import (
    CONFORMANCE,
    ROOT,
    assert_same,
    classic,
    drawn,
    edited,
    majority,
    moved,
    needs_conformance,
    saved,
    wire,
)
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm import limits
from qcacmm.formats import grid_order
from qcacmm.formats.grid_reader import parse_grid
from qcacmm.formats.grid_writer import format_grid
from qcacmm.model.layout import Bus, Function, Layout, Note, charges_for, make_cells

AWKWARD = ["", "a", "a", "a_2", "in1", "a b", "x=1", "a|b", "#", "a #b", '"', "\\", "(", ":", "é中", "0>", ".", "1,2"]
LABELS = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\n"))


def assert_survives(layout):
    text = format_grid(layout)
    again = parse_grid([text], "")
    assert_same(again, layout)
    assert format_grid(again) == text
    return text


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] == "+"]


def random_cells(random, count, pitch_nm):
    layers, rows, columns = np.unravel_index(random.choice(3 * 6 * 7, count, replace=False), (3, 6, 7))
    left_nm, top_nm = random.choice([0, -140, 218.7002, 1e6], 2)
    cells = make_cells(left_nm + pitch_nm * columns, top_nm + pitch_nm * rows, pitch_nm * random.choice([1, 0.7]))
    cells["layer"] = layers
    for field, high in ("zone", 4), ("function", 4), ("mode", 3), ("ignore_energy", 2):
        cells[field] = random.integers(high, size=count)
    cells["charges_c"] = charges_for(random.choice([0, 0, 1, -1, 0.25, random.uniform(-1, 1)], count))
    for cell in cells:
        match random.integers(12):
            case 0:
                cell["dots_nm"] = np.roll(cell["dots_nm"], 1, axis=0)
            case 1:
                cell["dots_nm"] += random.normal(0, 1, (4, 2))
            case 2:
                cell["height_nm"] *= 2
            case 3:
                cell["charges_c"] = random.uniform(0, 2e-19, 4) * random.integers(2)
            case 4:
                cell["dot_count"] = random.integers(4)
                cell["dots_nm"][cell["dot_count"] :] = cell["charges_c"][cell["dot_count"] :] = 0
    return cells[np.argsort(cells["layer"], kind="stable")]


@given(st.integers(0, 2**32 - 1), st.lists(LABELS, min_size=1, max_size=9), st.sampled_from([20, 1, 1.1, 2.8, 1 / 3]))
def test_any_layout_on_a_grid_survives(seed, labels, pitch_nm):
    random = np.random.default_rng(seed)
    cells = random_cells(random, random.integers(40, 60), pitch_nm)
    for index in random.choice(len(cells), 20):
        cells["label"][index] = labels[index % len(labels)]
    buses = [
        Bus(labels[0], function, tuple(random.permutation((cells["function"] == function).sum()).tolist()))
        for function in (Function.OUTPUT, Function.INPUT)
    ]
    layout = Layout(cells, ("a", labels[0], "", "empty"), buses, [Note(label, 1 / 3, -2.0) for label in labels])
    assert_survives(moved(layout, cells["dot_count"].argmax(), *random.uniform(-0.2, 0.2, 2) * pitch_nm))


@given(st.permutations(range(18)))
def test_any_order_of_cells_survives(order):
    assert_survives(majority().with_cells(majority().cells[order]))


@pytest.mark.parametrize("layers", [(), ("Main Cell Layer",), ("Main Cell Layer", "Layer 1"), ("", "b")])
def test_an_empty_layout_survives(layers):
    assert_survives(Layout(make_cells([], []), layers))


def test_a_plain_circuit_is_its_map_and_little_else():
    lines = [line for line in format_grid(wire()).splitlines() if line and line[0] != "#"]
    row = ">0 c0 c0 c1 c1 c2 c2 c3 c3 c0 0>  : a y"
    assert lines == ["[layout] pitch=20 origin=100,100", row, "inputs: a", "outputs: y"]


@pytest.mark.parametrize("pitch", [20, 1.1])
def test_a_memory_has_no_odd_cells_and_lists_the_order_of_its_pins_alone(pitch):
    layout = qcacmm.generate(rows=3, columns=2, clear=True, pitch=pitch)
    text = assert_survives(layout)
    assert "*" not in text and "shift" not in text and "saved 0" not in text
    assert sum(line.count(",") for line in text.splitlines() if line.startswith("order")) <= len(layout.pins)


def test_cells_at_half_the_pitch_survive():
    tapped = moved(moved(majority(), 0, 10, 0), 1, 10, 0)
    assert "pitch=20" in assert_survives(tapped)
    overlapping = Layout(make_cells([100, 110, 120, 160, 200], [100, 110, 100, 100, 100]), ("a",))
    assert "pitch=10" in assert_survives(overlapping)


def test_the_pitch_is_that_of_the_cells_places_and_not_of_their_size():
    assert "pitch=23 " in assert_survives(Layout(make_cells(23 * np.arange(9), 0), ("a",)))


def test_what_is_left_of_a_missing_dot_is_dropped_as_in_any_file(tmp_path):
    layout = edited(wire(), 3, dot_count=2)
    assert_same(*(qcacmm.read_layout(saved(layout, tmp_path / name)) for name in ("a.grid", "a.qca")))


def test_more_kinds_than_letters_survive():
    cells = make_cells(20 * np.arange(40), 0)
    cells["height_nm"] = np.arange(1, 41)
    assert "*0" in assert_survives(Layout(cells, ("a",)))


def test_an_edit_to_one_cell_changes_one_line():
    layout = classic(rows=2, columns=2)
    text = format_grid(layout)
    x_nm, y_nm, layer = layout.site(layout.pins["M1_1"])
    below = (x_nm, y_nm + 20, layer)
    for edit in layout.rezone_cell(below, 1), layout.remove_cell(below), layout.rezone_cell("M1_1", 0):
        assert len(changed_lines(text, format_grid(edit))) == 1
    renamed = edited(layout, layout.pins["M1_1"], label="a far longer name")
    assert sum("|" in line for line in changed_lines(text, format_grid(renamed))) == 1


def test_the_order_and_the_charges_survive_edits_by_hand():
    line = drawn("0 1 2 3 . 1")
    backwards = edited(line.with_cells(line.cells[::-1]), slice(1, 3), charges_c=charges_for(0.5))
    text = format_grid(backwards).replace("c0 c1 c2 c3  . c1", "c0  . c2  - c0 c1")
    cells = parse_grid([text], "").cells
    assert cells["x_nm"].tolist() == [200, 160, 140, 100, 180]
    assert np.array_equal(cells["charges_c"], charges_for([0, -1, 0.5, 0, 0]))


def test_pins_keep_their_order_when_a_row_is_put_in_and_a_new_pin_goes_last():
    layout = majority().with_cells(majority().cells[::-1])
    text = format_grid(layout).replace("\n\n", "\n\nd>0" + " ." * 11 + "\n", 1)
    assert parse_grid([text], "").input_names == ("c", "b", "a", "d")


def test_a_map_that_grows_keeps_the_numbers_of_its_sites():
    layout = majority().with_cells(majority().cells[::-1])
    order = format_grid(layout).splitlines()[-1]
    assert format_grid(layout.add_cell((0, 0, 0))).splitlines()[-1] == f"{order} 0,0"


def scattered():
    layout = majority()
    for index in range(2, 12):
        layout = moved(layout, index, index / 7, -index / 9)
    return layout


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        (scattered(), "10 of its 18 cells are off the grid of 20 nm, the first at 160.2857143,139.7777778,0"),
        (moved(wire(), 2, -17, 0), "the cells at 120,100,0 and 123,100,0 share a site"),
        (moved(wire(), 2, 1e6, 1e6), "the cell farthest out is at 1000140,1000100,0"),
        (edited(wire(), 0, label="two\nlines"), "holds a line break"),
        (replace(wire(), layers=("a",) * (limits.GRID_LAYERS + 1)), "layers in a text grid"),
    ],
)
def test_what_fits_no_grid_is_refused_and_nothing_is_written(tmp_path, layout, cause):
    with pytest.raises(qcacmm.QcacmmError, match=cause):
        qcacmm.write_layout(layout, tmp_path / "a.grid")
    assert not list(tmp_path.iterdir())


def test_the_writer_notices_a_loss(monkeypatch):
    monkeypatch.setattr(grid_order, "format_order", lambda sites: "")
    with pytest.raises(qcacmm.QcacmmError, match="x_nm of the cell at 300,100,0 would change"):
        format_grid(wire().with_cells(wire().cells[::-1]))


def convert_all(tmp_path, *folders):
    """Return how many layouts came back whole from a grid, and why each of the others was refused."""
    layouts = []
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with contextlib.suppress(qcacmm.QcacmmError):
            layouts.append(qcacmm.read_layout(path))
    refusals = []
    for layout in layouts:
        try:
            grid = saved(layout, tmp_path / "a.grid")
        except qcacmm.QcacmmError as error:
            refusals.append(str(error))
            continue
        again = qcacmm.read_layout(grid)
        assert_same(again, layout)
        assert format_grid(qcacmm.read_layout(saved(again, tmp_path / "a.qca"))) == grid.read_text(encoding="utf-8")
    return len(layouts) - len(refusals), refusals


def test_our_own_layouts_survive(tmp_path):
    whole, refusals = convert_all(tmp_path, ROOT / "layouts", ROOT / "examples", ROOT / "tests" / "stored")
    assert whole >= 13 and not refusals


@needs_conformance
def test_other_authors_layouts_survive_unless_a_cell_is_far_out(tmp_path):
    whole, refusals = convert_all(tmp_path, CONFORMANCE / "files", CONFORMANCE.parent / "faults")
    assert whole >= 200 and len(refusals) <= 0.02 * whole
    assert all("farthest out" in refusal for refusal in refusals)
