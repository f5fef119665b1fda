import copy
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from circuits import drawn, edited, saved, wire

import qcacmm
from qcacmm import Function, Layout, QcacmmError, Site
from qcacmm.model.layout import Bus, make_cells, polarization_of


def with_buses(picture=">a 0 0p\n>b 0 0q\n>c 0 0r"):
    return replace(drawn(picture), buses=(Bus("in", Function.INPUT, (2, 1, 0)), Bus("out", Function.OUTPUT, (1,))))


def bus_pins(layout):
    names = {Function.INPUT: layout.input_names, Function.OUTPUT: layout.output_names}
    return {bus.name: "".join(names[bus.function][member] for member in bus.members) for bus in layout.buses}


@pytest.mark.parametrize("clone", [lambda same: same, copy.deepcopy, lambda old: pickle.loads(pickle.dumps(old))])
def test_a_layout_cannot_be_written_to(clone):
    original = wire()
    assert json.dumps(original.pins) == '{"a": 0, "y": 10}'
    layout = clone(original)
    for target, key in (layout.cells["zone"], 0), (layout.cells[0], "zone"), (layout.inputs, 0), (layout.outputs, 0):
        with pytest.raises(ValueError, match="read-only"):
            target[key] = 1
    for change in lambda pins: pins.pop("a"), lambda pins: pins.update(b=1), lambda pins: pins.__setitem__("b", 1):
        with pytest.raises(TypeError, match="read-only"):
            change(layout.pins)
    assert clone(layout.pins) == original.pins


def test_the_callers_array_stays_its_own():
    cells = make_cells([0, 20], 0)
    view = cells[:]
    view.flags.writeable = False
    layouts = [Layout(cells, ["main"]), Layout(view, ["main"]), wire().with_cells(cells)]
    cells["zone"] = 3
    assert [layout.cells["zone"].tolist() for layout in layouts] == [[0, 0]] * 3


def test_read_only_cells_are_shared():
    layout = wire()
    assert replace(layout, notes=()).cells is layout.cells


@pytest.mark.parametrize("place", [Site(300, 100, 0), (300, 100, 0), [302.5, 99, 0], "y", 10, np.int64(10)])
def test_each_way_of_writing_a_place_finds_the_cell(place):
    layout = wire()
    assert layout.cell_at(place) == 10
    assert layout.remove_cell(place).output_names == ()
    assert layout.rezone_cell(place, 2).cells["zone"][10] == 2
    assert layout.move_cell(place, (320, 100, 0)).site(10) == (320, 100, 0)
    assert (layout.cells == wire().cells).all()


def test_a_moved_and_an_added_cell_are_as_if_drawn_there():
    layout = drawn(">a 0 1y").move_cell("y", (160, 100, 0)).add_cell((140, 100, 0), 1)
    assert (layout.cells[[0, 1, 3, 2]] == drawn(">a 0 1 1y").cells).all()


def test_an_added_cell_has_the_layouts_size_and_survives_saving_on_a_new_layer(tmp_path):
    small = qcacmm.generate(pitch_nm=1).add_cell((0, 0, 4), polarization=-1)
    layout = qcacmm.read_layout(saved(small, tmp_path / "a.qca"))
    cell = layout.cells[[layout.cell_at((0, 0, 4))]]
    assert (cell["width_nm"], cell["function"], cell["label"]) == (0.9, Function.FIXED, "-1.00")
    assert polarization_of(cell) == pytest.approx(-1)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda it: it.remove_cell((100, 140, 0)), "no cell is at 100,140,0.*nearest is at 100,100,0"),
        (lambda it: it.remove_cell("b"), "no pin is called 'b'; the pins are a, y"),
        (lambda it: it.remove_cell(11), "no cell has the index 11"),
        (lambda it: it.remove_cell(-1), "no cell has the index -1"),
        (lambda it: it.remove_cell(True), "the place is True"),
        (lambda it: it.remove_cell((100, 100)), r"give a Site, \(x, y, layer\)"),
        (lambda it: it.add_cell((103, 100, 0)), "taken by the cell at 100,100,0"),
        (lambda it: it.move_cell("a", "y"), "taken by the cell at 300,100,0"),
        (lambda it: it.add_cell((np.nan, 0, 0)), "x is nan"),
        (lambda it: it.add_cell(("0", 0, 0)), "x is of type str"),
        (lambda it: it.add_cell((0, 0, -1)), "the layer is -1"),
        (lambda it: it.add_cell((0, 0, 0.5)), "the layer is 0.5"),
        (lambda it: it.add_cell((0, 0, 300)), "the layer is 300"),
        (lambda it: it.add_cell((0, 0, 0), 4), "the zone is 4"),
        (lambda it: it.rezone_cell("y", -1), "the zone is -1"),
        (lambda it: it.rezone_cell("y", 1.5), "zone is of type float"),
        (lambda it: it.add_cell((0, 0, 0), function="fixed"), "needs a polarization"),
        (lambda it: it.add_cell((0, 0, 0), function="input", polarization=1), "no other cell takes one"),
        (lambda it: it.add_cell((0, 0, 0), polarization=2), "from -1 to 1"),
        (lambda it: it.add_cell((0, 0, 0), function="gate"), "one of normal, input"),
        (lambda it: it.with_cells([1]), "cells is of type list"),
        (lambda it: it.with_cells(np.zeros(3)), "another kind of array"),
    ],
)
def test_a_senseless_edit_is_refused(edit, cause):
    with pytest.raises(QcacmmError, match=cause):
        edit(wire())


@pytest.mark.parametrize(
    ("edit", "buses"),
    [
        (lambda it: it.remove_cell("a"), {"in": "cb", "out": "q"}),
        (lambda it: it.remove_cell("q"), {"in": "cba"}),
        (lambda it: it.move_cell("a", (0, 0, 1)).add_cell((0, 0, 0), function="input"), {"in": "cba", "out": "q"}),
        (lambda it: it.with_cells(it.cells[::-1]), {"in": "cba", "out": "q"}),
        (lambda it: it.with_cells(edited(it, 3, label="d").cells[1:]), {"in": "cd", "out": "q"}),
        (lambda it: edited(it, 0, label="d", x_nm=0), {"in": "cbd", "out": "q"}),
        (lambda it: edited(it, [0, 2], function=[Function.OUTPUT, Function.INPUT]), {"in": "cb", "out": "q"}),
    ],
)
def test_buses_follow_their_pins(edit, buses):
    assert bus_pins(edit(with_buses())) == buses


def test_buses_follow_pins_without_labels():
    layout = with_buses("> 0 0p\n> 0 0q\n> 0 0r").move_cell("in1", (0, 0, 1)).remove_cell("in1")
    assert [layout.site(layout.inputs[member]) for member in layout.buses[0].members] == [(100, 140, 0), (0, 0, 1)]


def test_a_layout_has_a_short_repr():
    assert repr(replace(wire(), source="in/w.qca")) == "<Layout 'w.qca': 11 cells, 1 input (a), 1 output (y)>"
    assert len(repr(qcacmm.generate(rows=8, columns=8))) < 150


def test_a_vector_table_has_a_short_repr():
    vectors = qcacmm.VectorTable(tuple("abcde"), np.zeros((100, 5), int))
    assert repr(vectors) == "<VectorTable: 100 vectors of a, b, c, d, ...>"
