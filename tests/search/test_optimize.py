"""`optimize` on circuits: what each goal achieves, and what every result keeps."""

import json
from pathlib import Path

import numpy as np
import pytest
from circuits import AND, COPY, classic, drawn, majority, saved, wire

import qcacmm
from qcacmm import limits
from qcacmm.search import judging, optimizing, trying
from qcacmm.sweeps.trials import Study

BROKEN = drawn(">a 0 0 1 . . . 2 2 3 3 0 0y")
FAT = drawn("""
    .  . 0 1 1 . . .
    >a 0 0 1 1 2 2 2y
""")
LOPSIDED = majority("-")


def pins(layout):
    return {name: layout.site(cell) for name, cell in layout.pins.items()}


def test_one_fault_takes_one_edit_and_the_file_passes(cli):
    saved(LOPSIDED.rezone_cell((160, 160, 0), 3), Path("bad.qca"))
    cli("verify bad.qca --expect 'y = a & b'", 1)
    text = cli("optimize bad.qca --for repair --expect 'y = a & b' -o good.txt").stdout
    assert "1 change;" in text and "160,160,0: altered: the cell is in clock zone" in text
    cli("verify good.txt --expect 'y = a & b' --latency 1")


def test_two_breaks_in_one_wire_take_two_edits():
    layout = drawn(">a 0 0 0 . . . 1 1 1 2 2 2 . . . 3 3 3 0 0y")
    result = qcacmm.optimize(layout, "repair", expect=COPY, work=4000)
    assert [change.kind for change in result.changes] == ["added", "added"]
    assert qcacmm.verify(result.layout, COPY).passed and pins(result.layout) == pins(layout)


def test_a_marginal_layout_is_repaired_at_its_latency():
    layout = drawn(f">a 0 0 {'1 ' * 20} 2 2 3 3 0 0 1 1y")
    options = {"samples_per_cycle": 128}
    before = qcacmm.verify(layout, COPY, suspects=False, **options)
    after = qcacmm.verify(qcacmm.optimize(layout, "repair", expect=COPY, **options).layout, COPY, **options)
    assert (before.status, after.status) == ("marginal", "pass") and after.latencies == before.latencies


def test_a_memory_gets_its_lost_cell_back():
    memory = classic()
    lost = memory.cell_at(memory.site(memory.pins["M1"])._replace(x_nm=memory.site(memory.pins["M1"]).x_nm + 20))
    result = qcacmm.optimize(memory.remove_cell(lost), "repair")
    assert [(change.kind, change.site) for change in result.changes] == [("added", memory.site(lost))]


def test_a_layout_that_passes_is_left_as_it_is(cli):
    saved(wire(), Path("wire.qca"))
    assert "passes already" in cli("optimize wire.qca --for repair --expect y=a -o out.qca").stdout
    assert qcacmm.verify("out.qca", COPY, confirm=False, against="wire.qca").changes == ()


def test_nothing_is_written_if_nothing_passes(cli):
    saved(drawn(f">a 0 0 {'. ' * 30} 1 1y"), Path("far.qca"))
    result = json.loads(cli("optimize far.qca --for yield --expect y=a --work 200 --json -o out.qca", 1).stdout)
    assert (result["passed"], result["output"], result["stopped"]) == (False, None, "work")
    assert not Path("out.qca").exists()


def test_cells_go_until_each_is_needed_and_the_yields_are_those_of_a_sweep():
    result = qcacmm.optimize(FAT, "cells", expect=COPY, displace=3, trials=48, seed=5)
    assert result.cells_after < result.cells_before and pins(result.layout) == pins(FAT)
    assert qcacmm.verify(result.layout, COPY).latencies == qcacmm.verify(FAT, COPY).latencies
    for layout, point in (FAT, result.yield_before), (result.layout, result.yield_after):
        assert qcacmm.sweep(layout, expect=COPY, displace=3, trials=48, seed=5).points == [point]
    assert qcacmm.optimize(result.layout, "cells", expect=COPY, displace=3, trials=1).changes == ()


def test_a_loss_of_robustness_is_pointed_out(cli):
    saved(majority(), Path("gate.qca"))
    text = cli("optimize gate.qca --for cells --expect y=maj(a,b,c) --displace 1.4 --trials 64 -o thin.qca").stdout
    assert "less robust" in text


def test_what_only_the_converged_model_passes_is_not_kept(monkeypatch):
    failure = qcacmm.verify(BROKEN, COPY, confirm=False, suspects=False)
    verdicts = iter([qcacmm.verify(FAT, COPY)])
    monkeypatch.setattr(judging, "verify", lambda *_, **__: next(verdicts, failure))
    assert qcacmm.optimize(FAT, "cells", expect=COPY, displace=1, trials=1).changes == ()


def test_the_yield_rises_and_the_workers_make_no_difference():
    one, three = (
        qcacmm.optimize(LOPSIDED, "yield", expect=AND, displace=1.5, work=3200, trials=200, workers=count)
        for count in (1, 3)
    )
    assert one == three and one.stopped == "work"
    assert 0.1 < one.yield_before.share < 0.9 and one.yield_after.interval[0] > one.yield_before.interval[1]
    assert qcacmm.verify(one.layout, AND, latency=1).passed


def test_no_reported_trial_was_searched_on(monkeypatch):
    numbers = []
    prepare_cells = Study.prepare_cells

    def note(study, cells, trial):
        numbers.append(trial.number)
        return prepare_cells(study, cells, trial)

    monkeypatch.setattr(Study, "prepare_cells", note)
    monkeypatch.setattr(trying.Trying, "measure", lambda *_: None)
    qcacmm.optimize(LOPSIDED, "yield", expect=AND, work=300)
    assert min(numbers) >= limits.TRIALS


def test_a_draft_that_fails_the_verdict_gives_way_to_a_runner_up(monkeypatch):
    failure = qcacmm.verify(BROKEN, COPY, confirm=False, suspects=False)
    first_choice = qcacmm.optimize(BROKEN, "repair", expect=COPY).changes
    verdicts = iter([lambda *_, **__: failure])
    monkeypatch.setattr(judging, "verify", lambda *given, **more: next(verdicts, qcacmm.verify)(*given, **more))
    second_choice = qcacmm.optimize(BROKEN, "repair", expect=COPY)
    assert second_choice.passed and second_choice.changes != first_choice


def test_the_time_cuts_a_search_short_and_the_output_says_so(cli):
    saved(FAT, Path("fat.qca"))
    text = cli("optimize fat.qca --for cells --expect y=a --time 0,001 --trials 16 -o out.qca").stdout
    assert "0 changes" in text and "The time ran out" in text


def test_ctrl_c_keeps_the_best_that_has_passed(cli, monkeypatch):
    offer = judging.Judge.offer

    def offer_until_one_passes(judge, draft):
        if offer(judge, draft):
            raise KeyboardInterrupt

    monkeypatch.setattr(judging.Judge, "offer", offer_until_one_passes)
    saved(FAT, Path("fat.qca"))
    assert "Interrupted" in cli("optimize fat.qca --for cells --expect y=a -o out.qca", 130).stdout
    assert len(qcacmm.read_layout("out.qca").cells) < len(FAT.cells) and qcacmm.verify("out.qca", COPY).passed


@pytest.mark.parametrize("has_improved", [True, False])
def test_an_error_in_the_search_loses_no_gain(cli, monkeypatch, has_improved):
    offer = judging.Judge.offer

    def offer_and_fail(judge, draft):
        if not has_improved or offer(judge, draft):
            raise qcacmm.QcacmmError("the cluster is gone")

    monkeypatch.setattr(judging.Judge, "offer", offer_and_fail)
    saved(FAT, Path("fat.qca"))
    output = cli("optimize fat.qca --for cells --expect y=a -o out.qca", 2).output
    assert "the cluster is gone" in output
    assert ("so far is in out.qca" in output) == Path("out.qca").exists() == has_improved


def test_ctrl_c_while_yields_are_measured_loses_nothing(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(optimizing._Search, "measure", interrupt)
    saved(FAT, Path("fat.qca"))
    cli("optimize fat.qca --for cells --expect y=a --work 1 -o out.qca", 130)
    assert Path("out.qca").exists()


def test_progress_only_grows():
    shares = []
    qcacmm.optimize(FAT, "yield", expect=COPY, work=100, trials=1, progress=shares.append)
    assert (np.diff(shares) >= 0).all() and shares[0] < 0.1 and shares[-1] == 1


@pytest.mark.parametrize("kind", ["rotate", "stuck", "missing_dot", "extra", "clock_skew"])
def test_each_defect_can_be_searched_under(kind):
    level = 30 if kind == "clock_skew" else 0.2
    result = qcacmm.optimize(FAT, "yield", expect=COPY, work=400, trials=4, **{kind: level})
    assert result.passed and (result.yield_after.kind, result.yield_after.level) == (kind.replace("_", "-"), level)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o wire.qca --force", "already reads"),
        ("-o notes.txt", "did not write it"),
        ("-o out.qca --displace 1,2", "one defect at one level"),
        ("-o out.qca --displace 0", "one defect at one level"),
        ("-o out.qca --time 0", "above 0"),
        ("-o out.qca --tile W42", "this is a layout"),
    ],
)
def test_bad_arguments_are_refused_before_the_search(cli, flags, message):
    saved(wire(), Path("wire.qca"))
    Path("notes.txt").write_text("mine")
    assert message in cli(f"optimize wire.qca --for yield --expect y=a {flags}", 2).output
    assert Path("notes.txt").read_text() == "mine" and not Path("out.qca").exists()


def test_the_api_refuses_another_goal_or_engine():
    with pytest.raises(qcacmm.QcacmmError, match="use one of repair, yield, cells"):
        qcacmm.optimize(wire(), "area", expect=COPY)
    with pytest.raises(qcacmm.QcacmmError, match="cannot use the coherence engine"):
        qcacmm.optimize(wire(), "cells", expect=COPY, engine="coherence")
