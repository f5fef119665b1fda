"""The API gives the tables of `info` and `simulate`."""

import json
from dataclasses import replace

import numpy as np
import pytest
from circuits import drawn, saved, wire

import qcacmm
from qcacmm import QcacmmError


def test_measure_and_diagnose_take_a_path_a_layout_or_a_circuit(cli):
    layout = drawn(">a 0 0 . . . . 0 0y")
    for source in saved(layout, "cut.qca"), layout, qcacmm.Circuit(layout):
        assert qcacmm.measure(source).cells == 5
        assert "undriven" in [finding.kind for finding in qcacmm.diagnose(source)]
    with pytest.raises(TypeError, match="a path, a Layout or a Circuit"):
        qcacmm.measure(5)


@pytest.mark.parametrize("kind", ["markdown", "latex", "csv", "json"])
def test_a_comparison_is_the_commands(cli, kind):
    paths = [saved(wire(), "w.qca"), saved(qcacmm.generate(), "n.qca")]
    assert (
        qcacmm.format_comparison(paths, kind).splitlines()
        == cli(f"info w.qca n.qca --format {kind}").stdout.splitlines()
    )


def test_a_comparison_names_layouts_that_have_no_file():
    assert qcacmm.format_comparison(wire()).split()[:2] == ["layout", "1"]
    assert json.loads(qcacmm.format_comparison({"mine": wire()}, "json"))["results"][0]["layout"] == "mine"
    with pytest.raises(QcacmmError, match="use one of text"):
        qcacmm.format_comparison(wire(), "html")
    with pytest.raises(QcacmmError, match="nothing to compare"):
        qcacmm.format_comparison([])


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--by-cycle", {"by_cycle": True}),
        ("--signals z --cycles 2:5", {"signals": "z", "cycles": range(2, 5)}),
    ],
)
def test_a_runs_table_is_the_commands(cli, flags, keywords):
    cli("generate --neurons 2")
    *table, _ = cli(f"simulate layout.qca {flags}").stdout.splitlines()
    assert qcacmm.format_traces(qcacmm.simulate("layout.qca"), **keywords).splitlines() == table


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cycles": 3}, "cycles is of type int"),
        ({"cycles": range(0, 4, 2)}, "give a range or a pair"),
        ({"cycles": (1, 2, 3)}, "give a range or a pair"),
        ({"cycles": (0.5, 2)}, "of type float"),
        ({"cycles": (7, 9)}, "selects nothing"),
        ({"signals": [1]}, "of type int"),
    ],
)
def test_a_wrong_choice_of_cycles_or_signals_is_explained(keywords, message):
    with pytest.raises(QcacmmError, match=message):
        qcacmm.format_traces(qcacmm.simulate(wire()), **keywords)


def test_steps_are_read_for_a_path_and_show_races(cli):
    cli("generate --neurons 1")
    traces = qcacmm.simulate("layout.qca")
    assert "1" in [step.answer for step in qcacmm.read_steps("layout.qca", traces)]
    races = np.zeros(traces.bits.shape, bool)
    races[traces.rows["z_out"]] = True
    assert {step.answer for step in qcacmm.read_steps("layout.qca", replace(traces, races=races))} == {"*"}
