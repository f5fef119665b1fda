"""Tables against the full engine, on layouts that defy the simple picture of one zone latching from the zone before."""

import numpy as np
import pytest
from circuits import classic, drawn, edited, moved

import qcacmm
from qcacmm.model.cells import charges_for
from qcacmm.netlist import extraction
from qcacmm.netlist.checking import find_surprises, observe


def lone_driver():
    return drawn(">a 0 0 1 2 2 3 3y\n. . . 2\n. . . 1\n. . . 1 0 0 >b")


def driver_that_turns_over():
    return classic(rows=3, columns=2, threshold=1).remove_cell((440, 540, 0))


def cells_that_never_relax():
    return moved(drawn(">a 0 0 1 1 2 2y"), 4, -8, 0)


def cell_that_stray_fields_decide():
    layout = classic(rows=3, columns=2, threshold=2)
    return moved(layout, layout.cell_at((380, 560, 2)), -2.28, -6.58)


@pytest.mark.parametrize(
    "build", [lone_driver, driver_that_turns_over, cells_that_never_relax, cell_that_stray_fields_decide]
)
def test_no_sure_row_is_contradicted(build):
    simulator = qcacmm.Simulator(build(), samples_per_cycle=400)
    netlist = extraction.extract(simulator.circuit.layout, simulator.options)
    vectors = np.random.RandomState(1).randint(2, size=(40, len(netlist.inputs)))
    assert find_surprises(netlist, observe(netlist, simulator, vectors)) == []


def test_a_longer_wire_needs_no_more_tables(monkeypatch):
    solved = []
    make_table = extraction.make_table
    monkeypatch.setattr(extraction, "make_table", lambda *arguments: solved.append(1) or make_table(*arguments))
    counts = []
    for cycles in 5, 200:
        solved.clear()
        extraction.extract(drawn(">a " + "0 0 0 1 1 1 2 2 2 3 3 3 " * cycles + "3y"), qcacmm.BistableOptions())
        counts.append(len(solved))
    assert 0 < counts[0] == counts[1]


def test_one_odd_cell_among_equal_ones_gets_a_table_of_its_own():
    layout = drawn(">a " + "0 0 0 1 1 1 2 2 2 3 3 3 " * 20 + "3y")
    # A fixed cell has the place and the neighbours of the one that it replaces.
    stuck = edited(layout, 124, function=qcacmm.Function.FIXED, charges_c=charges_for(1))
    assert qcacmm.explain(layout).equations["y"].formula == "a"
    assert qcacmm.explain(stuck).equations["y"].formula == "1"


def test_a_layout_with_no_free_cells_has_an_empty_netlist():
    for layout in drawn(">a +"), drawn(">a +").with_cells(drawn(">a").cells[:0]):
        assert extraction.extract(layout, qcacmm.BistableOptions()).nodes == {}
