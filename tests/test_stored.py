"""Files as released versions wrote them. They must keep working, so never regenerate `tests/stored`."""

import csv
import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from circuits import ROOT, drawn, majority, saved, wire

import qcacmm
from qcacmm.model.options import ENGINES, Setting
from qcacmm.sweeps.identity import study_id

STORED = ROOT / "tests" / "stored"

EARLY_GATE = """
    .  . . . . . . . . . . . . >b . . . .
    .  . . . . . . . . . . . . 3  . . . .
    .  . . . . . . . . . . . . 3  . . . .
    .  . . . . . . . . . . . . 3  . . . .
    .  . . . . . . . . . . . . 0  . . . .
    >a 0 0 1 1 1 2 2 2 3 3 3 0 0  0 1 1 1y
    .  . . . . . . . . . . . . 0  . . . .
    .  . . . . . . . . . . . . -  . . . .
"""
SLOW_GATE = """
    .  . . . . . . . . >b . . . . . . . .
    .  . . . . . . . . 0  . . . . . . . .
    .  . . . . . . . . 0  . . . . . . . .
    >a 1 1 2 2 3 3 0 0 1  1 1 2 2 3 3 0 0y
    .  . . . . . . . . 0  . . . . . . . .
    .  . . . . . . . . 0  . . . . . . . .
    .  . . . . . . . . -  . . . . . . . .
"""
SPARE_INPUTS = [f"i{number}" for number in range(64)]
AND = ["0,0,0", "0,1,0", "1,0,0", "1,1,1"]
TABLES = {
    "gate.csv": ["a,b,c,y", "0,0,x,0", "0,1,0,0", "0,1,1,1", "1,0,0,0", "1,0,1,1", "1,1,x,1"],
    "wire.csv": ["a,y", "0,0", "1,1"],
    "sequence.csv": ["cycle,a,y", "0,0,0", "1,1,1", "2,x,x", "3,1,1", "4,0,0", "5,0,0", "6,1,1"],
    "repeats.csv": ["a,y", "0,0", "1,1", "1,1", "0,0", "1,1"],
    "loose.csv": ["cycle,a,y", "0,x,0", "1,1,1", "2,0,0"],
    "early.csv": ["a,b,y", *AND],
    "wide.csv": [",".join([*SPARE_INPUTS, "a,b,y"]), *("0," * len(SPARE_INPUTS) + row for row in AND)],
}

SWEEPS = {
    "trials-1.csv": "memory.qca --displace 2 --trials 4",
    "trials-1-memory-qcadesigner.csv": "memory.qca --engine qcadesigner --seed 5 --missing 0.01 --trials 1",
    "trials-1-memory-coherence.csv": "memory.qca --engine coherence --temperature 2 --displace 0.5 --trials 1",
    "trials-1-memory-latency.csv": "memory.qca --latency 3 --one-at-a-time --clock-skew 5 --trials 1",
    "trials-1-dont-cares.csv": "gate.qca --displace 2 --trials 2 --single-faults --vary permittivity=12.9,200",
    "trials-1-hold.csv": "gate.qca --hold 2 --radius 50 --stuck 0.05 --trials 2",
    "trials-1-table-qcadesigner.csv": "wire.qca --engine qcadesigner --no-randomize --displace 3 --trials 2",
    "trials-1-table-coherence.csv": "wire.qca --engine coherence --displace 3 --trials 2",
    "trials-1-sequence.csv": "wire.qca --expect sequence.csv --missing 0.1 --trials 2",
    "trials-1-repeats.csv": "wire.qca --expect repeats.csv --sequence --missing 0.1 --trials 2",
    "trials-1-second-run.csv": "wire.qca --expect loose.csv --latency 1 --displace 0 --trials 2",
    "trials-1-early-pin.csv": "early.qca --latency 1 --displace 0 --trials 2",
    "trials-1-many-inputs.csv": "wide.qca --hold 2 --samples-per-cycle 32 --displace 0 --trials 1",
}
"""The arguments with which release 0.1.1 wrote each file."""


def write_circuits():
    shutil.copy(STORED / "description-1.qca", "memory.qca")
    saved(majority(), "gate.qca")
    saved(wire(), "wire.qca")
    saved(drawn(EARLY_GATE), "early.qca")
    saved(drawn(SLOW_GATE + "".join(f".\n.\n.\n>{name} 0 0\n" for name in SPARE_INPUTS)), "wide.qca")
    for name, lines in TABLES.items():
        Path(name).write_text("\n".join(lines) + "\n")


def stored_sweep(name):
    """Put a stored file and its circuit in the current folder, and return the command that wrote it."""
    write_circuits()
    shutil.copy(STORED / name, name)
    return f"sweep {SWEEPS[name]} -o {name} --json"


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def new_setting(monkeypatch):
    """Give every engine one more setting, `strain`, as a later release might."""
    for engine, kind in list(ENGINES.items()):

        @dataclass(frozen=True, kw_only=True)
        class Later(kind):
            strain: float = field(default=0.0, metadata={"setting": Setting("strain", "strain", float, "strain")})

        monkeypatch.setitem(ENGINES, engine, Later)
    monkeypatch.setattr("qcacmm.simulation.settings.BistableOptions", ENGINES["bistable"])


def test_a_layout_with_a_version_1_description_verifies(cli):
    shutil.copy(STORED / "description-1.qca", "old.qca")
    assert cli("verify old.qca").stdout.startswith("PASS")


def test_a_text_grid_with_a_version_2_description_verifies(cli):
    shutil.copy(STORED / "description-2.grid", "old.grid")
    assert cli("verify old.grid --engine bistable").stdout.startswith("PASS")


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweep_of_release_0_1_1_resumes_whole_and_keeps_its_id(cli, name):
    line = stored_sweep(name)
    before = rows_of(name)
    kind = before[0]["kind"]
    trials = [row for row in before if row["kind"] == kind]
    point = json.loads(cli(f"{line} --trials {len(trials) + 1}").stdout)["points"][0]
    after = rows_of(name)
    assert Path(name).read_bytes().startswith((STORED / name).read_bytes())
    assert [(row["kind"], int(row["trial"])) for row in after[len(before) :]] == [(kind, len(trials))]
    assert {row["study"] for row in after} == {before[0]["study"]}
    assert point["failed_trials"] == [int(row["trial"]) for row in [*trials, after[-1]] if row["passed"] == "0"]


@pytest.mark.parametrize("name", ["trials-1-second-run.csv", "trials-1-early-pin.csv"])
def test_a_sweep_of_release_0_1_1_goes_on_with_the_stimulus_that_it_began_with(cli, name):
    line = stored_sweep(name)
    result = cli(f"{line} --trials 3")
    assert json.loads(result.stdout)["points"][0]["yield"] == 0
    assert "stimulus of release 0.1.1" in result.stderr
    assert json.loads(cli(f"sweep {SWEEPS[name]} --json").stdout)["points"][0]["yield"] == 1


@pytest.mark.parametrize("name", [name for name in SWEEPS if "memory" in SWEEPS[name] or "hold.csv" in name])
def test_a_sweep_of_release_0_1_1_resumes_after_a_setting_is_added(cli, new_setting, name):
    cli(stored_sweep(name))
    assert Path(name).read_bytes() == (STORED / name).read_bytes()


def test_a_new_setting_changes_no_id_until_it_is_used(cli, request):
    stored_sweep("trials-1.csv")
    cli("sweep memory.qca --displace 2 --trials 4 -o today.csv")
    before = Path("today.csv").read_bytes()
    request.getfixturevalue("new_setting")
    later = ENGINES["bistable"]
    for journal in "today.csv", "trials-1.csv":
        usual = qcacmm.default_options("memory.qca", later)
        qcacmm.sweep("memory.qca", options=usual, displace=2, trials=4, output=journal)
        with pytest.raises(qcacmm.QcacmmError, match="cannot be mixed"):
            qcacmm.sweep("memory.qca", options=usual.changed({"strain": 1}), displace=2, trials=4, output=journal)
    assert Path("today.csv").read_bytes() == before


@pytest.mark.parametrize(
    "change", ["--seed 2", "--one-at-a-time", "--permittivity 12", "--latency 3", "--engine qcadesigner"]
)
def test_a_sweep_of_release_0_1_1_is_not_mixed_with_another(cli, change):
    assert "cannot be mixed" in cli(f"{stored_sweep('trials-1.csv')} {change}", 2).output
    assert Path("trials-1.csv").read_bytes() == (STORED / "trials-1.csv").read_bytes()


def test_an_id_of_named_fields_stays_the_same():
    assert study_id(qcacmm.plan_study(STORED / "description-1.qca")) == "s7ad4108154a3ab1"
