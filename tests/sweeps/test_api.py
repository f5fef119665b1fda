"""`qcacmm.sweep` on a path, a layout, a circuit or a study, in the command's words."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from circuits import COPY, saved, table, wire

import qcacmm
from qcacmm.formats.table_writer import format_truth_table
from qcacmm.model.layout import CELL
from qcacmm.sweeps.identity import CELL_FIELDS, study_id

BROKEN = {"missing": 1, "trials": 1}


@pytest.fixture(autouse=True)
def wire_files(cli):
    saved(wire(), "w.qca")
    Path("w.csv").write_text("a,y\n0,0\n1,1\n")


def test_the_api_writes_the_commands_files_and_gives_its_results(cli):
    flags = "--missing-dot 0.3 --displace 0,6 --vary layer-separation=9 --single-faults --trials 3 --seed 4 --hold 2"
    printed = cli(f"sweep w.qca {flags} --permittivity 10 --one-at-a-time -o a.csv --save-failures a --json").stdout
    result = qcacmm.sweep(
        "w.qca",
        missing_dot=0.3,
        displace=np.array([0, 6]),
        vary={"layer_separation_nm": [9]},
        single_faults=True,
        trials=3,
        seed=4,
        hold=2,
        permittivity=10,
        one_at_a_time=True,
        output="b.csv",
        save_failures="b",
    )
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert [list(point.failed) for point in result.points] == [
        point["failed_trials"] for point in json.loads(printed)["points"]
    ]
    ours, theirs = ({path.name: path.read_bytes() for path in Path(name).iterdir()} for name in "ba")
    assert ours == theirs and set(result.saved) == set(Path("b").glob("*.qca")) != set()
    assert (result.seed, result.options.permittivity, result.layout.source) == (4, 10, "w.qca")


def test_a_path_a_layout_a_circuit_and_a_study_give_one_result():
    circuit = qcacmm.Circuit.open("w.qca", seed=3)
    expected = qcacmm.sweep(qcacmm.plan_study(circuit), {"missing": [0.1]}, {"radius": [50]}, trials=6)
    assert 0 < expected.points[0].share < 1
    for source, keywords in ("w.qca", {"seed": 3}), (wire(), {"expect": COPY, "seed": 3}), (circuit, {}):
        assert qcacmm.sweep(source, missing=[0.1], vary={"radius": 50}, trials=6, **keywords) == expected


@pytest.mark.parametrize(
    "keyword", [{"seed": 2}, {"hold": 2}, {"permittivity": 9}, {"engine": "coherence"}, {"one_at_a_time": False}]
)
def test_a_study_refuses_what_it_has_fixed(keyword):
    with pytest.raises(qcacmm.QcacmmError, match=f"no '{next(iter(keyword))}' with a study"):
        qcacmm.sweep(qcacmm.plan_study("w.qca"), **BROKEN, **keyword)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "say what to sweep"),
        ({"displace": "0,1"}, "a level of displace is of type str"),
        ({"displace": [float("nan")]}, "use 0 to"),
        ({"defects": [1]}, "defects is of type list"),
        ({"vary": ["radius"]}, "vary is of type list"),
        ({"vary": {"randomize": 1}}, "use one of radius"),
        ({"vary": {"radius": 9, "radius_nm": 8}}, "radius is given twice"),
        ({"defects": {"missing-dot": 1}, "missing_dot": 1}, "missing-dot is given twice"),
        ({"vary": {"radius": 9}, "settings": {"radius": 9}}, "vary and settings are one argument"),
        (BROKEN | {"output": "a.csv", "journal": "b.csv"}, "output and journal are one argument"),
        (BROKEN | {"one_at_a_time": True, "lanes": True}, "one_at_a_time and lanes are one argument"),
        (BROKEN | {"permitivity": 9}, "try permittivity"),
        (BROKEN | {"trials": 1.5}, "trials is of type float"),
        (BROKEN | {"workers": -1}, "-1 workers"),
        (BROKEN | {"single_faults": "no"}, "single_faults is of type str"),
        (BROKEN | {"save_failures": True}, "save_failures is of type bool"),
        (BROKEN | {"save_trial": 0}, "--save-trial needs --save-failures"),
    ],
)
def test_a_wrong_argument_is_named(keywords, message):
    with pytest.raises(qcacmm.QcacmmError, match=message):
        qcacmm.sweep("w.qca", **keywords)


def test_an_argument_without_effect_gets_a_warning(cli):
    saved(qcacmm.generate(), "m.qca")
    notices = cli("sweep m.qca --vary radius=60 --trials 5 --hold 2").stderr
    assert "--trials is for defects" in notices and "hold is for tables" in notices


def test_the_values_of_a_setting_that_is_varied_twice_add_up(cli):
    points = json.loads(cli("sweep w.qca --vary radius=50 --vary radius=50,60 --json").stdout)["points"]
    assert [point["level"] for point in points] == [50, 60]


def test_the_files_beside_a_layout_apply_once_and_no_trial_reads_them():
    qcacmm.write_options(qcacmm.BistableOptions(permittivity=11), "w.settings")
    study = qcacmm.plan_study("w.qca")
    for name in "w.settings", "w.csv":
        Path(name).write_text("spoilt")
    result = qcacmm.sweep(study, missing=[0, 1], extra=0, vary={"radius": 50}, trials=2, save_failures="out")
    assert [point.share for point in result.points] == [1, 0, 1, 1]
    trial = qcacmm.Circuit.open(result.saved[0])
    assert trial.options.permittivity == 11 and trial.check.table.outputs.tolist() == [[0], [1]]


def test_a_table_that_has_no_file_is_saved_beside_a_failure():
    (path,) = qcacmm.sweep(wire(), expect=COPY, **BROKEN, save_failures="out").saved
    assert qcacmm.verify(path, engine="bistable").status == "fail"


@pytest.mark.parametrize("changes", [{}, {"sequence": True, "hold": 3, "latency": 0}, {"latency": {"y": 2}}])
def test_a_written_table_reads_back(changes):
    written = replace(table("a", "y", "00 x1 1x", sequence=False), **changes)
    Path("t.csv").write_text(format_truth_table(written))
    read = qcacmm.read_truth_table("t.csv", wire())
    assert (read.sequence, read.hold, read.latency) == (written.sequence, written.hold, written.latency)
    assert np.array_equal(read.inputs, written.inputs) and np.array_equal(read.outputs, written.outputs)


def test_an_edited_failure_is_refused_before_any_trial_runs():
    (path,) = qcacmm.sweep("w.qca", **BROKEN, save_failures="out").saved
    path.write_text("mine")
    with pytest.raises(qcacmm.QcacmmError, match="has been edited"):
        qcacmm.sweep("w.qca", **BROKEN, save_failures="out", output="t.csv")
    assert path.read_text() == "mine" and not Path("t.csv").exists()
    assert qcacmm.sweep("w.qca", missing=1, trials=2, save_failures="out", save_trial=1).saved[0].stem.endswith("-1")
    assert qcacmm.sweep("w.qca", **BROKEN, save_failures="out", force=True).saved == (path,)


def test_a_file_that_appears_while_the_trials_run_is_kept():
    path = Path("out/missing-1-trial-0.csv")
    with pytest.raises(qcacmm.QcacmmError, match="has been edited"):
        qcacmm.sweep("w.qca", **BROKEN, save_failures="out", progress=lambda _: path.write_text("mine"))
    assert path.read_text() == "mine"


def test_not_even_force_saves_a_failure_over_the_layout_that_is_swept():
    path = saved(wire(), Path("missing-1-trial-0.qca"))
    before = path.read_bytes()
    with pytest.raises(qcacmm.QcacmmError, match="already reads"):
        qcacmm.sweep(path, expect=COPY, **BROKEN, save_failures=".", force=True)
    assert path.read_bytes() == before


def test_a_file_with_the_rows_of_two_studies_is_refused(cli):
    for name, seed in ("a.csv", 1), ("b.csv", 2):
        qcacmm.sweep("w.qca", **BROKEN, seed=seed, output=name)
    Path("a.csv").write_text(Path("a.csv").read_text() + Path("b.csv").read_text().splitlines(keepends=True)[1])
    assert "a.csv:3: these trials are of another" in cli("sweep w.qca --missing 1 --trials 1 -o a.csv", 2).output


def test_an_id_tells_apart_all_that_decides_a_trial():
    changes = [{}, {"seed": 2}, {"lanes": False}, {"hold": 2}, {"latency": 2}, {"radius": 50}]
    studies = [qcacmm.plan_study("w.qca", **keywords) for keywords in changes]
    for options in qcacmm.ReplayOptions(), qcacmm.WindowsReplayOptions():
        studies.append(replace(studies[0], options=options))
    assert len({study_id(study) for study in studies}) == len(studies)
    assert set(CELL_FIELDS) == set(CELL.names) - {"label"}
