"""How one layout's cells differ from another's."""

import numpy as np
import pytest
from circuits import drawn, edited, majority, moved, turned, wire
from hypothesis import given
from hypothesis import strategies as st

from qcacmm.analysis.changes import find_changes, list_changes, shifted
from qcacmm.analysis.nearby import NO_CELL, CellFinder, apart_nm
from qcacmm.model.cells import centres_nm
from qcacmm.model.layout import Function, charges_for, make_cells


def changes(layout, original):
    return list_changes(find_changes(layout, original))


@pytest.mark.parametrize(
    ("layout", "line"),
    [
        (wire().remove_cell(3), "160,100,0 is missing"),
        (wire().remove_cell("a"), "100,100,0 is missing"),
        (wire().add_cell((160, 100, 1)), "160,100,1 is extra"),
        (wire().rezone_cell(3, 2), "160,100,0 is in clock zone 2, not 1"),
        (moved(wire(), 3, 0, 7), "160,107,0 is moved, turned or lacks a dot"),
        (turned(wire(), "y"), "300,100,0 is moved, turned or lacks a dot"),
        (edited(wire(), 3, dot_count=3), "160,100,0 is moved, turned or lacks a dot"),
        (edited(wire(), 10, label="z"), "300,100,0 is labelled 'z', not 'y'"),
        (
            edited(wire(), 3, function=Function.OUTPUT, zone=0),
            "160,100,0 is output, not normal and is in clock zone 0, not 1",
        ),
    ],
)
def test_each_kind_of_change_is_one_line(layout, line):
    assert changes(layout, wire()) == [f"the cell at {line}"]


def test_a_fixed_cell_has_a_value_and_no_zone():
    gate = majority("+")
    assert changes(gate.rezone_cell(-1 % len(gate.cells), 2), gate) == []
    assert changes(edited(gate, -1, charges_c=charges_for(-1)), gate) == [
        "the cell at 160,220,0 is fixed at -1.00, not +1.00"
    ]


@pytest.mark.parametrize("shift_nm", [20, -333.3 + 7j, 1e6j])
@pytest.mark.parametrize("gone", range(len(majority().cells)))
def test_a_shift_is_no_change_even_without_pins_or_a_corner(shift_nm, gone):
    original = edited(majority(), slice(None), function=Function.NORMAL)
    layout = original.with_cells(shifted(original.cells, shift_nm))
    assert changes(layout.remove_cell(gone), original) == [f"the cell at {layout.site(gone)} is missing"]


def test_cells_off_the_grid_are_matched():
    original = moved(moved(wire(), slice(5, None), 10, 10), slice(8, None), 3.3, -1)
    assert changes(original.rezone_cell(6, 0), original) == ["the cell at 230,110,0 is in clock zone 0, not 2"]


def test_one_cell_stands_for_only_one_of_the_original():
    original = moved(drawn("0 0 . 0 0"), 1, -14, 0)
    assert changes(original.remove_cell(1), original) == ["the cell at 106,100,0 is missing"]


def test_an_empty_layout_lacks_every_cell_and_a_long_list_is_cut():
    empty = majority().with_cells(majority().cells[:0])
    assert {change.kind for change in find_changes(empty, majority())} == {"missing"}
    assert {change.kind for change in find_changes(majority(), empty)} == {"extra"}
    assert changes(empty, majority())[12:] == ["... and 6 more cells differ"]


@given(st.integers(0, 1000), st.sampled_from([0, -4e10, 12345.6]))
def test_the_finder_agrees_with_a_search_through_all_cells(seed, origin_nm):
    random = np.random.default_rng(seed)
    rows, columns = np.nonzero(random.random((6, 6)) < 0.6)
    cells = make_cells(origin_nm + 20 * columns + random.uniform(-1, 1, len(rows)), origin_nm + 20 * rows)
    cells["layer"] = random.integers(2, size=len(cells))
    points_nm = origin_nm * (1 + 1j) + random.uniform(-20, 120, (200, 2)) @ [1, 1j]
    distances_nm = apart_nm(points_nm[:, None] - centres_nm(cells)) + 99 * cells["layer"]
    wanted = np.where(distances_nm.min(axis=1) < 9, distances_nm.argmin(axis=1), NO_CELL)
    assert np.array_equal(CellFinder(cells, 20).find(points_nm, np.zeros(200, int)), wanted)
