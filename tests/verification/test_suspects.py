"""A failing verdict points at the fault."""

import json
import math
from dataclasses import replace
from itertools import combinations, islice
from pathlib import Path

import numpy as np
import pytest
from circuits import AND, COPY, ROOT, classic, drawn, edited, majority, moved, saved
from lxml import etree, html

import qcacmm
from qcacmm import Circuit, QcacmmError, Site
from qcacmm.drawing.layout import draw_layout
from qcacmm.drawing.sheet import Style, layer_axes
from qcacmm.drawing.suspects import mark_suspects
from qcacmm.verification import suspects
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.repairs import edits
from qcacmm.verification.repairs.candidates import Ranking
from qcacmm.verification.repairs.trials import Trials

GATE = drawn("""
    . . . >a . . . . . . . . .
    . . . 0  . . . . . . . . .
    . . . 0  . . . . . . . . .
    - 0 0 1  1 1 2 2 3 3 . . .
    . . . 0  . . . . . 3 . . .
    . . . 0  . . . . . 0 . . .
    . . . >b . . . . . 0 1 1 1y
""")
CENTRE = Site(160, 160, 0)
FIXED = Site(100, 160, 0)
BEND = Site(280, 160, 0)
PASSES = " makes the failing run pass in the converged model"


def verify(layout, expect=AND, **keywords):
    return qcacmm.verify(layout, expect, engine="bistable", **keywords)


def askew(layout, site):
    cell = layout.cells[layout.cell_at(site)]
    dots_nm = (cell["dots_nm"] - site[:2]) @ np.array([[1, 1], [-1, 1]]) / math.sqrt(2) + site[:2]
    return edited(layout, layout.cell_at(site), dots_nm=dots_nm)


def test_a_pass_has_no_suspects():
    report = verify(GATE)
    assert report.passed and report.suspects == () and report.changes is None


@pytest.mark.parametrize(
    ("layout", "site", "action"),
    [
        (GATE.remove_cell(BEND), BEND, "adding a cell of zone 3 here"),
        (GATE.remove_cell(CENTRE), CENTRE, "adding a cell of zone 0 here"),
        (GATE.remove_cell(FIXED), FIXED, "adding a cell fixed at -1 here"),
        (GATE.rezone_cell(BEND, 1), BEND, "changing this cell from zone 1 to zone 3"),
        (askew(GATE, CENTRE), CENTRE, "turning this cell upright"),
        (moved(GATE, GATE.cell_at(CENTRE), 0, 7), Site(160, 167, 0), "moving this cell to 160,160,0"),
        (GATE.add_cell((220, 140, 0), polarization=1), Site(220, 140, 0), "removing this cell"),
    ],
)
def test_the_first_suspect_is_the_fault_with_the_edit_that_mends_it(layout, site, action):
    assert verify(layout).suspects[0] == (site, action + PASSES, True)


def test_an_and_that_should_be_an_or_needs_the_other_fixed_value():
    assert verify(GATE, "y = a | b").suspects[0] == (FIXED, "fixing this cell at +1" + PASSES, True)


def test_suspects_are_up_to_three_different_places_and_the_same_each_time():
    layout = GATE.remove_cell(CENTRE).remove_cell(BEND).remove_cell(FIXED).remove_cell((280, 220, 0))
    found = verify(layout).suspects
    assert len(found) == 3 and found == verify(layout).suspects
    assert all(math.dist(one.site, other.site) > 40 for one, other in combinations(found, 2))


def test_two_faults_are_both_named_and_neither_is_said_to_mend():
    found = verify(GATE.remove_cell(FIXED).rezone_cell(BEND, 1)).suspects
    assert {FIXED, BEND} <= {suspect.site for suspect in found}
    assert not any(suspect.mends or "pass" in suspect.reason for suspect in found)
    assert all("trial" in suspect.reason for suspect in found)


def test_every_edit_that_is_confirmed_passes_a_verdict_of_its_own():
    layout = GATE.remove_cell(FIXED)
    report = verify(layout, suspects=False)
    circuit = Circuit(layout, expect=AND)
    trials = Trials(report, circuit, 1e7)
    for candidate in islice(Ranking(circuit.zones, ["y"]).candidates(), 12):
        assert bool(trials.confirm(candidate.edit)) == verify(candidate.edit.apply(layout), suspects=False).passed
    assert report.suspects == () and trials.confirm(edits.add_fixed(layout, FIXED, -1))


def test_an_edit_may_answer_at_another_latency_than_the_broken_layout_unless_one_is_stated():
    layout = drawn(
        ">a 0 0 1 1 2 2 3 3 0 0 1 1 2 2 3 . . .\n. . . . . . . . . . . . . . . . . .\n" + ". " * 15 + "0 0 0y"
    )
    broken = layout.add_cell((400, 120, 0), 3).remove_cell((400, 100, 0)).remove_cell((380, 100, 0))
    mended = verify(broken, COPY)
    assert mended.latencies == {"y": 0} and mended.suspects[0].mends
    assert not any(suspect.mends for suspect in verify(broken, COPY, latency=0).suspects)


def test_an_edit_beside_an_input_is_tried_with_its_own_input_delays():
    layout = drawn("""
        .  . . . . . . . . . . >a . . . . .
        .  . . . . . . . . . . 3  . . . . .
        .  . . . . . . . . . . 3  . . . . .
        .  . . . . . . . . . . 0  . . . . .
        .  . . . . . . . . . . 0  . . . . .
        >b 0 0 1 1 2 2 3 3 0 0 1  1 1 2 2 2y
        .  . . . . . . . . . . 0  . . . . .
        .  . . . . . . . . . . 0  . . . . .
        .  . . . . . . . . . . -  . . . . .
    """)
    site = Site(320, 120, 0)
    assert verify(layout).method.input_delays == {"a": 1}
    assert verify(layout.rezone_cell(site, 1)).suspects[0][::2] == (site, True)


def test_with_nothing_odd_the_wrong_output_is_named():
    (suspect,) = verify(drawn(">a 0 0 0 1 1 1 2 2 2y"), COPY, permittivity=1000).suspects
    assert suspect.site == (280, 100, 0) and "check the settings" in suspect.reason and not suspect.mends


def test_a_small_budget_tries_a_part_of_the_run_and_none_gives_hints(monkeypatch):
    layout = GATE.rezone_cell(BEND, 1)
    monkeypatch.setattr(suspects, "_MOST_WORK", 6000)
    first = verify(layout).suspects[0]
    assert first.site == BEND and first.mends and "a failing part of the run, of" in first.reason
    monkeypatch.setattr(suspects, "_MOST_WORK", 1000)
    hint = "the cells around look irregular; try changing this cell from zone 1 to zone 3"
    assert verify(layout).suspects[0] == (BEND, hint, False)


def test_a_loop_that_wakes_at_random_needs_a_fixed_cell():
    loop = qcacmm.read_layout(ROOT / "examples/loop.qca")
    report = qcacmm.verify(loop.remove_cell((300, 120, 0)), seeds=5)
    assert report.status == "marginal" and report.suspects[0].reason == "adding a cell fixed at -1 here" + PASSES


def test_a_layout_that_only_qcadesigner_fails_is_suspect_where_the_runs_part():
    report = qcacmm.verify(drawn(f">a 0 0 {'1 ' * 20} 2 2 3 3y"), COPY, samples_per_cycle=48, seeds=1)
    assert report.status == "marginal" and report.runs[0].passed
    assert report.suspects[0][::2] == (report.margin.site, False) and "first parts" in report.suspects[0].reason


def test_a_failure_in_another_engine_is_tried_in_the_converged_model():
    report = qcacmm.verify(GATE.remove_cell(BEND), AND, engine="qcadesigner")
    assert report.suspects[0].reason == "adding a cell of zone 3 here" + PASSES


def test_a_memory_names_the_change_that_matters_before_a_harmless_one():
    memory = classic(rows=2, columns=2)
    x_nm, y_nm, layer = memory.site(memory.pins["M2_1"])
    gap = Site(x_nm, y_nm + 20, layer)
    broken = memory.remove_cell(gap).add_cell((-400, -400, 0))
    first, second = verify(broken, None).suspects
    assert first == (gap, "compared with a fresh layout, this cell is missing; undoing that" + PASSES, True)
    assert second.site == (-400, -400, 0) and not second.mends

    bench = MemoryExaminer(Circuit(memory)).basic[0]
    expected = qcacmm.TruthTable(
        bench.table.names, bench.signals, bench.table.bits.astype(np.int8), bench.expected.T, True
    )
    first = verify(replace(memory.remove_cell(gap), notes=()), expected, latency=0).suspects[0]
    assert first.site == gap and first.mends


def test_no_cell_of_a_memory_as_generated_is_blamed():
    report = verify(classic(), None, permittivity=60)
    (suspect,) = report.suspects
    assert suspect.reason.startswith(f"{report.mismatches[0].signal} is the first to go wrong")


def test_changes_since_a_good_layout_rank_by_whether_undoing_them_helps():
    layout = GATE.remove_cell(CENTRE).add_cell(CENTRE, 1).add_cell((300, 100, 0)).rezone_cell(BEND, 1)
    report = verify(layout, against=GATE)
    assert [(change.kind, change.site) for change in report.changes] == [("extra", (300, 100, 0)), ("altered", BEND)]
    assert [(suspect.site, suspect.mends) for suspect in report.suspects] == [(BEND, True), ((300, 100, 0), False)]
    assert "compared with the good layout: 2 changes" in report.remarks


def test_a_pass_shows_its_changes_too():
    report = verify(GATE.add_cell((300, 100, 0)), against=Circuit(GATE))
    assert report.passed and report.suspects == () and "the cell at 300,100,0 is extra" in report.remarks
    with pytest.raises(QcacmmError, match="against is of type int"):
        verify(GATE, against=3)


@pytest.mark.parametrize(
    "good", [GATE.add_cell((100, 100, 0), function="input", label="c"), moved(GATE, GATE.cell_at(CENTRE), 9, 0)]
)
def test_a_change_whose_undoing_cannot_be_run_is_still_named(good):
    report = verify(GATE.remove_cell(BEND), against=good)
    assert report.suspects[0][::2] == (BEND, True) and len(report.suspects) == 2


@pytest.fixture
def files(cli):
    saved(GATE, "good.qca")
    saved(GATE.remove_cell(BEND), "bad.grid")
    Path("bad.csv").write_text("a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n")


def test_every_kind_of_report_has_the_suspects(cli, files):
    reason = "compared with good.qca, this cell is missing; undoing that" + PASSES
    line = "verify bad.grid --engine bistable --against good.qca"
    assert f"  suspect 1 at 280,160,0: {reason}\n" in cli(f"{line} --junit r.xml --report r.html", 1).stdout
    assert reason in etree.parse("r.xml").findtext(".//failure")
    assert html.parse("r.html").xpath("//ol/li/text()") == [f"280,160,0: {reason}"]

    line = "verify bad.grid good.qca absent.qca --expect bad.csv --engine bistable --against good.qca --json"
    bad, good, absent = json.loads(cli(line, 2).stdout)["results"]
    place = {"x_nm": 280, "y_nm": 160, "layer": 0}
    assert bad["suspects"] == [{**place, "reason": reason, "mends": True}]
    assert bad["changes"] == [{"kind": "missing", **place, "text": "the cell is missing"}]
    assert good["suspects"] == good["changes"] == absent["suspects"] == []


def test_the_page_draws_the_marks(cli, files):
    report = verify("bad.grid")
    pictures = []
    for each in report, replace(report, suspects=()):
        qcacmm.write_report(each, "r.html")
        pictures += html.parse("r.html").xpath("//img[@alt='Layout']/@src")
    assert pictures[0] != pictures[1]


def test_the_good_layout_must_exist_and_is_never_overwritten(cli, files):
    assert "absent.qca" in cli("verify bad.grid --against absent.qca", 2).stderr
    before = Path("good.qca").read_bytes()
    cli("verify bad.grid --against good.qca --junit good.qca --force", 2)
    assert Path("good.qca").read_bytes() == before


def test_saved_traces_get_hints_from_the_grid_beside_them(cli, files, monkeypatch):
    cli("simulate bad.grid -o bad.sim")
    monkeypatch.delattr(qcacmm.Simulator, "record")
    hint = "suspect 1 at 280,160,0: the cells around look irregular; try adding a cell of zone 3 here\n"
    assert hint in cli("verify --traces bad.sim --latency 1", 1).stdout
    assert "this cell is missing\n" in cli("verify --traces bad.sim --latency 1 --against good.qca", 1).stdout
    Path("bad.grid").unlink()
    assert "no layout to compare" in cli("verify --traces bad.sim --latency 1 --against good.qca", 2).stderr


def test_each_mark_is_on_the_panel_of_its_layer():
    layout = majority().add_cell((200, 160, 2))
    figure = draw_layout(layout, Style())
    limits = layer_axes(figure, 0).get_xlim()
    mark_suspects(figure, layout, [Site(200, 160, 2), Site(-999, 160, 0)], [Site(100, 160, 2)])
    upper = layer_axes(figure, 2)
    assert [line.get_xydata().tolist() for line in upper.lines[-2:]] == [[[100, 160]], [[200, 160]]]
    assert upper.texts[-1].get_text() == "1" and layer_axes(figure, 0).texts[-1].get_text() == "2"
    assert layer_axes(figure, 0).get_xlim() == limits
