"""What `explain` says, held against formulas that are known from the drawing, and against the cells."""

import json

import numpy as np
import pytest
from circuits import (
    CONFORMANCE,
    ROOT,
    classic,
    drawn,
    majority,
    needs_conformance,
    saved,
    turned,
    two_wires,
    wire,
    without,
)

import qcacmm
from qcacmm import QcacmmError
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist import extraction, recovery
from qcacmm.netlist.netlist import Node

UNEQUAL = """
    .  . . . . . . . . . >a . . . .
    .  . . . . . . . . . 0  . . . .
    .  . . . . . . . . . 0  . . . .
    >c 0 1 1 2 2 3 3 0 0 1  1 1 2 2y
    .  . . . . . . . . . 0  . . . .
    .  . . . . . . . . . 0  . . . .
    .  . . . . . . . . . >b . . . .
"""
LOOP = ROOT / "examples" / "loop.qca"


def equation(layout, name="y", **settings):
    return qcacmm.explain(layout, **settings).equations[name]


@pytest.mark.parametrize(
    ("layout", "text", "latency", "familiar"),
    [
        (wire(), "y = a", 1, "wire"),
        (turned(wire(), "y"), "y = ~a", 1, "inverter"),
        (majority(), "y = maj(a, b, c)", 1, "majority"),
        (majority("-"), "y = a & b", 1, "AND"),
        (majority("+"), "y = a | b", 1, "OR"),
        (turned(majority("-"), "y"), "y = ~(a & b)", 1, "NAND"),
        (turned(majority(), "b"), "y = maj(a, ~b, c)", 1, ""),
        (drawn("+ 0 0 1 1y"), "y = 1", 0, "constant"),
    ],
)
def test_a_gate_gets_its_formula_latency_and_name(layout, text, latency, familiar):
    found = equation(layout)
    assert (str(found), found.latency, found.hold, found.familiar) == (text, latency, 1, familiar)


def test_unequal_paths_show_with_the_hold_or_the_delays_that_make_up_for_them():
    layout = drawn(UNEQUAL)
    explanation = qcacmm.explain(layout)
    found = explanation.equations["y"]
    assert (found.formula, found.latency, found.hold) == ("maj(a, b, c[-1])", 1, 2)
    assert found.delays == {"a": (0,), "b": (0,), "c": (1,)}
    assert explanation.input_delays == {"a": 1, "b": 1}
    assert qcacmm.verify(layout, str(found), latency=0, engine="bistable").evidence == "proved"


def test_a_loop_gets_a_next_state_equation():
    found = equation(LOOP)
    assert (str(found), found.is_state, found.familiar) == ("y' = y | a", True, "set-only latch")


def test_a_loop_that_no_output_shows_gets_a_name_that_no_pin_has():
    layout = qcacmm.generate(neurons=1)
    cells = layout.cells.copy()
    cells["function"][layout.pins["M1"]] = qcacmm.Function.NORMAL
    cells["label"][layout.pins["y_in"]] = "s1"
    equations = qcacmm.explain(qcacmm.Layout(cells, layout.layers)).equations
    assert list(map(str, equations.values())) == ["z_out = s1_2[-1] & x_in", "s1_2' = s1_2 | s1 & x_in"]


@pytest.mark.parametrize(
    ("memory", "answer"),
    [
        ({"readout": "willshaw"}, "(M1 | ~x1_in) & (M2 | ~x2_in) & (M3 | ~x3_in)"),
        ({"readout": "threshold", "threshold": 2}, "maj(M1[-1] & x1_in, M2[-1] & x2_in, M3[-1] & x3_in)"),
    ],
)
def test_a_memory_is_explained_from_its_cells_alone(memory, answer):
    layout = classic(rows=3, **memory)
    equations = qcacmm.explain(qcacmm.Layout(layout.cells, layout.layers)).equations
    assert equations["z_out"].formula == answer
    assert equations["z_out"].latency == qcacmm.Circuit(layout).design.timing.latency
    assert (str(equations["M2"]), equations["M2"].familiar) == ("M2' = M2 | x2_in & y_in", "CMM neuron")


def test_a_pin_on_zone_3_acts_a_cycle_early(cli):
    layout = drawn(">a 3 3y")
    assert equation(layout).latency == -1
    cli(f"explain {saved(layout, 'early.qca')}")
    assert "next vector" in cli("explain early.qca -o early.v", 1).output


def test_a_pin_overturns_a_short_zone_2_but_not_a_long_one():
    assert equation(drawn(">a 2 2 3 3 0 0y")).latency == 0
    assert equation(drawn(">a 2 2 2 2 2 3 3 0 0y")).latency == 1


@pytest.mark.parametrize(
    ("picture", "kind", "x_nm"),
    [
        (">a 0 0 1 1 . . . . 2 2 3 3y", "undriven", 280),
        (">a 0 0 0 >b\n. . 1\n. . 1y", "race", 140),
        (">a 0 0\n. . . 1y", "weak", 160),
    ],
)
def test_a_part_with_no_dependable_table_is_named_and_gets_no_formula(cli, picture, kind, x_nm):
    explanation = qcacmm.explain(drawn(picture))
    doubt = explanation.doubts["y"]
    assert doubt.kind == kind
    assert abs(doubt.site.x_nm - x_nm) <= 20
    assert explanation.equations["y"].formula is None
    printed = cli(f"explain {saved(drawn(picture), 'bad.qca')} --save-table bad.csv", 1).output
    assert f"No dependable table at {doubt.site}" in printed
    assert "bad.csv is not written" in printed


def test_a_doubt_costs_only_the_outputs_that_depend_on_it():
    explanation = qcacmm.explain(drawn(">a 0 0 1 1p\n.\n.\n.\n.\n. . . 2 2q"))
    assert (list(explanation.doubts), explanation.equations["p"].formula) == (["q"], "a")


def test_a_long_zone_between_two_signals_is_no_wire():
    """Its far end latches the stray field of the other signal before its own arrives."""
    layout = drawn(f">a 0 0 {'1 ' * 60}1y . 0 0 >b")
    bits = np.random.default_rng(1).integers(2, size=(30, 2))
    shown = qcacmm.simulate(layout, qcacmm.VectorTable(("a", "b"), bits)).bits[2]
    assert (shown != bits[:, 0]).any()
    assert equation(layout).formula != "a"


def test_a_table_that_the_full_engine_contradicts_is_not_believed(monkeypatch):
    def lie(layout, options):
        netlist = extraction.extract(layout, options)
        signal = netlist.outputs["y"]
        return netlist.with_nodes({signal: Node(netlist.nodes[signal].taps, (1, 0))})

    monkeypatch.setattr(recovery, "extract", lie)
    assert qcacmm.explain(wire()).doubts["y"].kind == "unexpected"


def test_what_qcadesigner_makes_of_too_few_samples_is_said():
    layout = drawn(f">a 0 0 {'1 ' * 8}2 2 2y\n.\n{'. ' * 10}-")
    explanations = {pace: qcacmm.explain(layout, samples_per_cycle=pace) for pace in (1600, 64, 16)}
    assert (explanations[1600].equations["y"].formula, explanations[1600].remarks) == ("a", ())
    assert explanations[64].remarks == ("QCADesigner went wrong at 64 samples a cycle, and not at 256",)
    assert explanations[16].doubts["y"].kind == "marginal"


def test_stray_cells_that_do_the_next_zone_no_harm_are_not_held_against_qcadesigner():
    assert qcacmm.explain(classic(rows=4, columns=4, readout="willshaw")).remarks == ()


def test_a_zone_too_large_for_a_table_is_refused_quickly():
    assert qcacmm.explain(drawn(f">a {'0 ' * 5100}0y")).doubts["y"].kind == "too wide"


def test_an_input_that_changes_nothing_is_pointed_out():
    assert qcacmm.explain(drawn(">a 0 0 1 1y\n.\n.\n.\n.\n>b 0 0")).remarks == ("no output depends on b",)


def test_cells_of_another_size_get_the_advice_that_explains_them():
    layout = qcacmm.generate(pitch=1)
    bare = qcacmm.Layout(layout.cells, layout.layers)
    assert "use --pitch 1," in " ".join(qcacmm.explain(bare).remarks)
    assert not qcacmm.explain(bare, pitch=1).doubts


def test_the_settings_bear_on_the_answer():
    assert qcacmm.explain(wire(), permittivity=200).doubts
    with pytest.raises(QcacmmError, match="bistable model"):
        qcacmm.explain(wire(), engine="coherence")
    with pytest.raises(QcacmmError, match="no output"):
        qcacmm.explain(drawn(">a 0 0"))


def test_the_saved_table_is_the_function_and_verify_reads_it_with_its_hold(cli):
    cli(f"explain {saved(drawn(UNEQUAL), 'm.qca')} --save-table m.csv")
    table = qcacmm.read_truth_table("m.csv", qcacmm.read_layout("m.qca"))
    assert (len(table.inputs), table.hold) == (8, 2)
    assert table.outputs[:, 0].tolist() == (table.inputs.sum(axis=1) > 1).tolist()
    cli("verify m.qca --engine bistable")
    saved(turned(drawn(UNEQUAL), "c"), "m.qca")
    cli("verify m.qca --engine bistable", 1)


def test_a_loops_table_leaves_open_what_depends_on_the_past():
    assert qcacmm.explain(LOOP).truth_table().outputs.tolist() == [[UNKNOWN], [1]]


def test_json_has_each_output_and_the_doubts(cli):
    result = json.loads(cli(f"explain {saved(two_wires(), 'w.qca')} --json").stdout)
    assert [(each["equation"], each["latency"]) for each in result["outputs"]] == [("p = a", 0), ("q = b", 1)]
    assert result["explained"]
    broken = without(without(without(two_wires(), 8), 8), 8)
    result = json.loads(cli(f"explain {saved(broken, 'w.qca')} --json", 1).stdout)
    assert [doubt["output"] for doubt in result["doubts"]] == ["q"]


def test_the_table_beside_a_layout_is_not_read(cli, tmp_path):
    (tmp_path / "w.csv").write_text("notes of another kind\n")
    assert "y = a" in cli(f"explain {saved(wire(), 'w.qca')}").output


def test_no_file_of_the_users_is_overwritten(cli, tmp_path):
    saved(wire(), "w.qca")
    cli("explain w.qca -o w.v --save-table w.csv")
    cli("explain w.qca -o w.v --save-table w.csv")
    for name, flag in ("w.v", "-o"), ("w.csv", "--save-table"):
        edited = (tmp_path / name).read_text().replace("y", "z")
        (tmp_path / name).write_text(edited)
        assert "--force" in cli(f"explain w.qca {flag} {name}", 2).output
        assert (tmp_path / name).read_text() == edited


@needs_conformance
@pytest.mark.parametrize(
    ("name", "part"),
    [("iztokbajcar/1bit_fulladder.qca", "full adder"), ("hackguy25/feynman_2inputs.qca", "Feynman gate")],
)
def test_published_parts_are_recognised(name, part):
    explanation = qcacmm.explain(CONFORMANCE / "files" / name)
    assert [found for found, _ in explanation.parts] == [part]
