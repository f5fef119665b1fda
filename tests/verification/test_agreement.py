"""A default pass needs the converged model and QCADesigner's runs to agree."""

import json
import math
from pathlib import Path

import pytest
from circuits import AND, COPY, classic, drawn, majority, moved, saved, table, turned, wire, without
from lxml import etree

import qcacmm
from qcacmm.model.layout import Site
from qcacmm.verification import agreement, parting, replays


def long_wire(cells):
    return drawn(f">a 0 0 {'1 ' * cells} 2 2 3 3 0 0 1 1y")


def engines(report):
    return [(run.options.engine, getattr(run.options, "seed", None)) for run in report.runs]


def test_a_default_pass_includes_the_first_runs_on_linux_and_windows():
    report = qcacmm.verify(majority("-"), AND)
    assert report.status == "pass" and all(run.passed for run in report.runs)
    assert engines(report)[:3] == [("bistable", None), ("qcadesigner", 1), ("qcadesigner-windows", 1)]
    assert len(set(engines(report))) == len(report.runs) > 4


def test_the_first_runs_stay_whatever_the_size_and_the_seed(monkeypatch):
    monkeypatch.setattr(replays, "_MOST_UPDATES", 1)
    firsts = [("bistable", None), ("qcadesigner", 1), ("qcadesigner-windows", 1)]
    assert engines(qcacmm.verify(majority("-"), AND)) == firsts
    assert engines(qcacmm.verify(majority("-"), AND, seed=7, seeds=2)) == [
        *firsts,
        *(("qcadesigner", n) for n in (7, 8)),
    ]


@pytest.mark.parametrize(("inputs", "pace"), [(1, 3200), (2, 1600), (3, 800), (4, 400), (5, 400)])
def test_qcadesigner_runs_at_the_pace_of_its_default_exhaustive_run(inputs, pace):
    names = "abcde"[:inputs]
    layout = drawn("\n.\n.\n".join(f">{name} 0 0 1 1{'y' * (name == 'a')}" for name in names))
    rest = "x" * (inputs - 1)
    report = qcacmm.verify(layout, table(names, "y", f"0{rest}0 1{rest}1"), seeds=1)
    assert [run.options.samples_per_cycle for run in report.runs[1:]] == [pace, pace]


def test_a_memory_runs_at_the_samples_that_generate_prints(cli):
    printed = cli("generate --neurons 1").output
    cycles = qcacmm.simulate(qcacmm.read_layout("layout.qca")).cycles
    (result,) = json.loads(cli("verify --json").stdout)["results"]
    (pace,) = {run["samples_per_cycle"] for run in result["runs"]}
    assert str(pace * cycles) in printed.replace(",", "")


def test_samples_that_are_given_apply_to_every_run():
    options = qcacmm.BistableOptions(samples_per_cycle=200)
    report = qcacmm.verify(majority("-"), AND, options, confirm=True)
    assert {run.options.samples_per_cycle for run in report.runs} == {200} and len(report.runs) > 2


def test_a_long_wire_in_one_zone_is_marginal_and_its_zone_is_named(cli):
    saved(long_wire(60), Path("long.qca")).with_suffix(".csv").write_text("a,y\n0,0\n1,1\n")
    text = cli("verify long.qca --seeds 1 --junit j.xml", 1).stdout
    assert text.startswith("MARGINAL") and "2 of 3 runs fail: QCADesigner's first run on Linux" in text
    assert "in zone 1" in text and "long zone" in text and "more samples do not cure it" in text
    suite = etree.parse("j.xml").find("testsuite")
    assert suite.get("failures") == "1" and suite.find("testcase/failure").get("type") == "marginal"
    assert "the converged model alone" in cli("verify long.qca --engine bistable").stdout
    assert cli("verify long.qca --engine qcadesigner", 1).stdout.startswith("FAIL")


def test_options_name_an_engine_unless_confirmation_is_asked_for():
    slow = qcacmm.BistableOptions(samples_per_cycle=64)
    assert qcacmm.verify(long_wire(20), COPY, slow).status == "pass"
    assert qcacmm.verify(long_wire(20), COPY, slow, confirm=True).status == "marginal"
    with pytest.raises(qcacmm.QcacmmError, match="not the coherence engine"):
        qcacmm.verify(wire(), COPY, qcacmm.CoherenceOptions(), confirm=True)


def test_the_pace_that_is_said_to_cure_it_does():
    def at(pace):
        return qcacmm.verify(long_wire(20), COPY, qcacmm.BistableOptions(samples_per_cycle=pace), confirm=True)

    margin = at(64).margin
    assert margin.cured and margin.samples_per_cycle > 64 and at(margin.samples_per_cycle).passed


def test_a_pace_that_does_not_cure_it_is_not_said_to_and_the_search_is_bounded(monkeypatch):
    def margin():
        options = qcacmm.BistableOptions(samples_per_cycle=128)
        return qcacmm.verify(long_wire(60), COPY, options, confirm=True, seeds=1).margin[-2:]

    assert margin() == (2048, False)
    monkeypatch.setattr(agreement, "_MOST_UPDATES_TO_CURE", 1e6)
    assert margin() == (512, False)


@pytest.mark.parametrize("most_values", [10**6, 1000])
def test_runs_part_at_the_first_cell_that_differs_and_in_its_cycle(monkeypatch, most_values):
    monkeypatch.setattr(parting, "_MOST_VALUES", most_values)
    layout = drawn(f">a 0 0 1 1 2 2 3 3 0 0 1 1 {'2 ' * 30} 3 3 0 0 1 1 2 2 3 3y")
    report = qcacmm.verify(layout, COPY, qcacmm.BistableOptions(samples_per_cycle=64), confirm=True, seeds=1)
    margin = report.margin
    assert margin.cycle == report.mismatches[0].cycle - 1
    before = margin.site._replace(x_nm=margin.site.x_nm - 20)
    traces = qcacmm.simulate(layout, report.testbench.table, report.traces.options, probes=[before, margin.site])
    right = report.mismatches[0].expected
    assert [bit == right for bit in traces.bits[-2:, margin.cycle]] == [True, False]


def test_qcadesigner_repeats_a_memorys_demonstration_and_one_random_power_up(monkeypatch):
    repeated = []
    monkeypatch.setattr(agreement, "_run_all", lambda _, testbenches, *__: repeated.extend(testbenches) or [])
    layout = qcacmm.generate(columns=2)
    qcacmm.verify(layout)
    assert len(repeated) == 3 and len(repeated[1].table.bits) == qcacmm.simulate(layout).cycles


def test_runs_part_in_the_zone_at_fault_and_not_in_the_noise_beside_it():
    undriven = "0 0 0 . . 2 2 2 3 3\n.\n.\n.\n"
    layout = drawn(f"{undriven}>a 0 0 1 1 2 2 3 3 0 0 1 1 {'2 ' * 30} 3 3 0 0 1 1 2 2 3 3y")
    margin = qcacmm.verify(layout, COPY, qcacmm.BistableOptions(samples_per_cycle=64), confirm=True).margin
    assert margin.zone == 2 and margin.site.y_nm == 180 and 360 <= margin.site.x_nm < 960


def test_a_memory_that_powers_up_wrongly_only_in_qcadesigner_is_marginal():
    sound = classic(columns=4)
    gap = Site(380, 360, 0)
    report = qcacmm.verify(without(sound, sound.cell_at(gap)), seeds=1)
    assert report.status == "marginal" and [run.passed for run in report.runs] == [True, False, False]
    assert report.margin.cycle == 0 and math.dist(report.margin.site, gap) < 41
    assert f"the cell at {gap} is missing" in report.remarks and report.latencies["z1_out"] == 5


def test_a_cell_that_fails_only_on_some_patterns_is_found_and_qcadesigner_meets_them_too():
    sound = classic(rows=3, columns=3, readout="willshaw")
    spot = Site(280, 540, 2)
    report = qcacmm.verify(moved(sound, sound.cell_at(spot), 0.43, 3.226), seeds=1)
    assert report.status == "marginal" and not report.runs[0].passed and not report.margin.cured
    assert math.dist(report.margin.site, spot) < 41


def test_a_circuit_that_fails_in_every_run_is_no_marginal_one():
    report = qcacmm.verify(turned(wire(), "y"), COPY, seeds=1)
    assert report.status == "fail" and report.margin is None and not any(run.passed for run in report.runs)
