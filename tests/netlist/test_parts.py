"""Gates, inverters, crossings and loops are told from the cells."""

import numpy as np
import pytest
from circuits import CONFORMANCE, ROOT, classic, drawn, edited, majority, needs_conformance, wire

import qcacmm
from qcacmm import QcacmmError, limits
from qcacmm.model.parts import tally
from qcacmm.netlist.parts.finding import recognise


def parts_of(source, **settings):
    return recognise(qcacmm.Circuit.open(source, **settings))


def names(source, **settings):
    parts = parts_of(source, **settings)
    return tally([*parts.majority_gates, *parts.other_gates, *parts.inverters, *parts.crossings, *parts.loops])


def sites(layout, cells):
    """Return the column and the row of some cells, as in a picture."""
    return {((layout.site(cell).x_nm - 100) / 20, (layout.site(cell).y_nm - 100) / 20) for cell in cells}


def rotated(layout, chosen):
    """Turn some cells by 45 degrees."""
    cells = layout.cells.copy()
    centres = np.stack([cells["x_nm"], cells["y_nm"]], axis=1)[chosen, None]
    cells["dots_nm"][chosen] = centres + (cells["dots_nm"][chosen] - centres) @ np.array([[1, 1], [-1, 1]]) / 2**0.5
    return layout.with_cells(cells)


def stacked(*pictures):
    layers = [edited(drawn(picture), slice(None), layer=layer).cells for layer, picture in enumerate(pictures)]
    return wire().with_cells(np.concatenate(layers))


@pytest.mark.parametrize(("third", "name"), [(">c", "majority"), ("-", "AND"), ("+", "OR")])
def test_a_cross_is_named_by_its_fixed_cell(third, name):
    layout = majority(third)
    assert names(layout) == {name: 1}
    assert sites(layout, parts_of(layout).majority_gates[0].cells) == {(3, 3), (2, 3), (4, 3), (3, 2), (3, 4)}


CIRCUITS = {
    "a fan-out to three": ({}, ". . . 1p\n. . . 1\n>a 0 0 1 1 1q\n. . . 1\n. . . 1r"),
    "a corner": ({}, ">a 0 0\n. . 0\n. . 0y"),
    "a thick wire": ({}, ". 0 0 1 1 .\n>a 0 0 1 1 1y\n. 0 0 1 1 ."),
    "a stub": ({}, ">a 0 0 0 1 1y\n. . 0\n. . . 0"),
    "a fork and join": ({"inverter": 1}, ". . 0 0\n>a 0 0 . 1 1y\n. . 0 0"),
    "two diagonals": ({"inverter": 2}, ">a 0 0 . . 1 1y\n. . . 0 0"),
    "a fixed cell's diagonal": ({"OR": 1}, ". . >a\n. . 0\n. 0 1 1 1y\n- . 0\n. . >b"),
    "a cross as an x": ({"majority": 1}, ">a 0 . 1 1y\n. . 1\n>b 0 . 0 >c"),
    "a fan-out after a gate": ({"AND": 1}, ". . >a . . 1p\n. . 0 . . 1\n>b 0 1 1 1 1 1 1q\n. . 0 . . 1\n. . - . . 1r"),
    "two gates in one zone": ({"AND": 1, "OR": 1}, ". >a . . >c\n. 0 . . 0\n>b 0 0 0 0 0 0y\n. - . . +"),
    "five votes": ({"5-input majority": 1}, ". . >a\n. >b 0\n>c 0 0 0y\n. >d 0\n. . >e"),
    "a crossing of zones": (
        {"clock-zone coplanar": 1},
        ". . . >b\n. . . 2\n. . . 2\n>a 0 0 2 0 0 0p\n. . . 2\n. . . 2q",
    ),
    "two gaps": ({"clock-zone coplanar": 1}, ". . . >b\n. . . 2\n. . . 2\n>a 0 0 . 0 0 0p\n. . . 2\n. . . 2q"),
    "a gap with nothing to cross": ({}, ">a 0 0 . 0 0 0y"),
    "a wire between two of one signal": ({}, ". 0 0 0 0 0p\n>a 0 2 2 2 2 >b\n. 0 0 0 0 0q"),
}


@pytest.mark.parametrize("title", CIRCUITS)
def test_small_circuits_have_the_parts_that_a_reader_sees_however_they_lie(title):
    wanted, picture = CIRCUITS[title]
    rows = [line.split() for line in picture.splitlines()]
    rows = [row + ["."] * (12 - len(row)) for row in rows]
    for lying in rows, zip(*rows), [row[::-1] for row in rows[::-1]]:
        assert names(drawn("\n".join(map(" ".join, lying)))) == wanted


def test_a_fork_and_join_has_both_its_ends():
    layout = drawn(CIRCUITS["a fork and join"][1])
    assert sites(layout, parts_of(layout).inverters[0].cells) == {(3, 0), (3, 2), (4, 1)}


def test_a_rotated_wire_crosses_and_inverts_nothing():
    layout = drawn(". . . >b\n. . . 0\n. . . 0\n>a 0 0 0 1 1 1p\n. . . 0\n. . . 0q")
    assert names(rotated(layout, layout.cells["x_nm"] == 160)) == {"rotated coplanar": 1}


def test_a_bridge_is_a_crossing_only_over_a_wire_whatever_its_cells_modes():
    upper = ".\n.\n. . 0 . . . 0", ".\n.\n. . 0 0 0 0 0"
    layout = stacked(". . . . >b\n. . . . 0\n>a 0 0 . 0 . 0 1 1p\n. . . . 0\n. . . . 0q", *upper)
    assert names(layout) == {"multilayer": 1}
    assert sites(layout, parts_of(layout).crossings[0].cells) == {(4, 2)}
    assert names(stacked(".\n.\n>a 0 0 . . . 0 1 1p", *upper)) == {}


def test_a_loop_has_the_cells_that_a_bit_goes_round_in():
    layout = qcacmm.read_layout(ROOT / "examples" / "loop.qca")
    assert names(layout) == {"OR": 1, "loop": 1}
    cells = parts_of(layout).loops[0].cells
    assert set(layout.cells["zone"][list(cells)]) == {0, 1, 2, 3} and not set(cells) & set(layout.inputs)


def test_signals_flow_into_a_gate_and_out_of_it():
    layout = majority()
    flow = parts_of(layout).flow
    assert set(flow[:, 0]) - set(flow[:, 1]) == set(layout.inputs)
    assert set(flow[:, 1]) - set(flow[:, 0]) == set(layout.outputs)
    assert len(flow) == len(layout.cells) - 1


@pytest.mark.parametrize("pitch", [20, 2])
def test_each_neuron_has_its_gates_and_its_loop_at_any_pitch(pitch):
    # A = x AND y, G = A OR P, B = NOT x OR P, and from the second row on the sum wire's AND.
    found = names(classic(rows=2, columns=2, readout="willshaw", pitch=pitch))
    assert (found["AND"], found["OR"], found["loop"]) == (4 + 2, 4 + 4, 4)


def test_large_cells_without_settings_are_read_at_their_own_pitch():
    layout = drawn(CIRCUITS["a crossing of zones"][1])
    cells = layout.cells.copy()
    for field in "x_nm", "y_nm", "width_nm", "height_nm", "dots_nm":
        cells[field] *= 3
    assert names(layout.with_cells(cells)) == {"clock-zone coplanar": 1}
    assert names(layout.with_cells(cells), radius=64) == {}


def test_a_crossing_is_found_though_the_cell_before_its_gap_has_no_table():
    assert names(qcacmm.generate(style="planar", readout="willshaw"))["clock-zone coplanar"] == 2


def test_a_gate_that_spans_layers_is_named_by_the_cell_where_its_inputs_meet():
    # Each neuron has G = A OR P, and the second row adds an OR to one of its two sum wires.
    assert names(classic(rows=2, columns=1, threshold=2))["OR"] == 3


def test_a_meeting_without_a_table_is_refused_with_its_place():
    layout = drawn("\n".join(f">i{row} 0" for row in range(20)) + " 0 0y")
    with pytest.raises(QcacmmError, match=r"signals meet at 120,\d+,0 in no known gate: its zone has too many"):
        parts_of(layout)


def test_layouts_without_signals_have_no_parts_and_huge_ones_are_refused(monkeypatch):
    assert [names(drawn(picture)) for picture in (".", "0", ">a", "+ 0 0", "0 0\n. . 0")] == [{}] * 5
    monkeypatch.setattr(limits, "CELLS_FOR_PARTS", 10)
    with pytest.raises(QcacmmError, match="11 cells: the limit is 10"):
        parts_of(wire())


@needs_conformance
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("hackguy25/xor1", {"XOR": 1}),
        ("hackguy25/feynman_2inputs", {"XOR": 1}),
        ("SaiAravind1805/Binary to Gray", {"XOR": 3}),
        ("SaiAravind1805/demux", {"AND": 2, "inverter": 1}),
        ("iztokbajcar/2_1_mux", {"multiplexer": 1}),
        ("iztokbajcar/5vhodna_majoritetna_4", {"5-input majority": 1, "inverter": 1}),
        ("WaywardPhoton/majority_gate_3", {"majority": 1}),
        ("hackguy25/d_flip_flop", {"AND": 1, "OR": 1, "majority": 1, "rotated coplanar": 1, "loop": 1}),
        ("FSillT/SQUARES_charac_FullAdder", {"majority": 3, "inverter": 2, "multilayer": 5}),
    ],
)
def test_other_authors_compact_gates_and_taps(name, wanted):
    """The counts are model-labelled."""
    assert names(CONFORMANCE / "files" / f"{name}.qca") == wanted
