import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from circuits import classic, majority, saved

import qcacmm
from qcacmm.model.layout import Function
from qcacmm.model.yields import Point
from qcacmm.simulation.lanes import Lanes
from qcacmm.sweeps.defects import DEFECTS
from qcacmm.sweeps.identity import study_id
from qcacmm.sweeps.trials import Trial, run_trials

NEURON = classic(readout="willshaw")
LEVELS = {
    "displace": 1.5,
    "rotate": 0.04,
    "missing": 0.02,
    "extra": 0.03,
    "stuck": 0.02,
    "missing-dot": 0.08,
    "clock-skew": 45,
}


def damaged(kind, level):
    return qcacmm.plan_study(NEURON).prepare(Trial(kind, level, 0))[0].cells


def test_displacement_is_uniform_within_its_radius_and_moves_the_dots_along():
    study = qcacmm.plan_study(qcacmm.generate(rows=6, columns=6))
    before, after = study.layout.cells, study.prepare(Trial("displace", 2.0, 0))[0].cells
    moves = np.stack([after[axis] - before[axis] for axis in ("x_nm", "y_nm")], axis=1)
    distances = np.hypot(*moves.T)
    assert distances.max() <= 2 and (distances < 1).mean() == pytest.approx(0.25, abs=0.03)
    assert np.allclose(after["dots_nm"] - before["dots_nm"], moves[:, None])


def test_each_defect_does_what_it_says_and_spares_the_pins():
    pins, cells = len(NEURON.pins), NEURON.cells
    assert len(damaged("missing", 1)) == pins
    assert (damaged("stuck", 1)["function"] == Function.FIXED).sum() == len(cells) - pins
    assert (damaged("missing-dot", 1)["dot_count"] == 3).all()
    assert (damaged("rotate", 1)["dots_nm"] != cells["dots_nm"]).all()
    grown = NEURON.with_cells(damaged("extra", 1))
    assert len(grown.cells) > 1.5 * len(cells) and "overlap" not in {each.kind for each in qcacmm.diagnose(grown)}


@pytest.mark.parametrize("kind", DEFECTS)
def test_lanes_give_the_verdicts_of_trials_run_alone(kind):
    together, alone = (
        qcacmm.sweep(qcacmm.plan_study(NEURON, lanes=lanes), {kind: [0, LEVELS[kind]]}, trials=24).points
        for lanes in (True, False)
    )
    assert (together[0].share, together[0].recall) == (1, 1) and together[1].share < 1
    assert len(set(together[1].failed) ^ set(alone[1].failed)) <= 1


def test_a_lane_that_does_not_converge_fails_no_other_trial():
    study = qcacmm.plan_study(NEURON, options=qcacmm.BistableOptions(samples_per_cycle=128, max_iterations=2))
    trials = [Trial("missing", 0.02, number) for number in range(16)]
    table = study.testbenches[0].table
    lanes = Lanes(NEURON, [study.prepare(trial)[0] for trial in trials], table.names, study.options)
    assert not lanes.simulate(table, study.options)[0].converged.all()
    alone = [run_trials(study, [trial])[0].passed for trial in trials]
    assert [outcome.passed for outcome in run_trials(study, trials)] == alone and any(alone)


def test_the_interval_is_wilsons():
    assert Point("displace", 1, 100, tuple(range(3))).interval == pytest.approx((0.9155, 0.9897), abs=1e-4)


def test_single_faults_agree_with_verify(cli):
    layout = majority()
    saved(layout, Path("gate.qca"))
    Path("gate.csv").write_text(
        "a,b,c,y\n" + "".join(f"{n >> 2},{n >> 1 & 1},{n & 1},{int(n.bit_count() > 1)}\n" for n in range(8))
    )
    faults = json.loads(cli("sweep gate.qca --single-faults --json --save-failures out --plot map.svg").stdout)[
        "single_faults"
    ]
    assert (
        faults["removed"] == len(layout.cells) - 4
        and {"trial": 6, "x_nm": 160, "y_nm": 160, "layer": 0} in faults["critical"]
    )
    assert "0 passed, 3 failed" in cli("verify out", 1).output


def test_the_edge_of_a_setting_is_bracketed():
    (window,) = qcacmm.sweep(qcacmm.plan_study(NEURON), settings={"permittivity": [12.9, 100]}).windows
    assert (window.low, window.fails_below) == (12.9, None) and 0 < window.fails_above - window.high < 1.5
    verdicts = [
        qcacmm.verify(NEURON, options=qcacmm.default_options(NEURON, qcacmm.BistableOptions, permittivity=value))
        for value in (window.high, window.fails_above)
    ]
    assert [report.passed for report in verdicts] == [True, False]


def failures_as_a_trial(path):
    layout = qcacmm.read_layout(path)
    options = qcacmm.default_options(layout, qcacmm.BistableOptions)
    if path.with_suffix(".settings").exists():
        options = qcacmm.read_options(path.with_suffix(".settings"), options)
    (outcome,) = run_trials(qcacmm.plan_study(layout, options=options), [Trial("displace", 0.0, 0)])
    return outcome.failures


def test_saved_trials_fail_the_same_way_under_verify(cli):
    saved(NEURON, Path("n.qca"))
    cli(
        "sweep n.qca --displace 3 --clock-skew 45 --vary permittivity=99 --trials 8 "
        "--one-at-a-time -o t.csv --save-failures out"
    )
    rows = {
        f"{r[0]}-{float(r[1]):g}-trial-{r[2]}": r
        for r in (line.split(",") for line in Path("t.csv").read_text().splitlines()[1:])
    }
    results = json.loads(cli("verify out --json", 1).stdout)["results"]
    assert {Path(result["layout"]).name.split("-")[0] for result in results} == {"displace", "clock", "permittivity"}
    for result in results:
        row, first = rows[Path(result["layout"]).stem], result["mismatches"][0]
        assert (first["signal"], first["cycle"]) == (row[6], int(row[7]))
        # `verify` adds random power-ups to a trial's stimulus, so it may find more.
        assert result["failures"] >= failures_as_a_trial(Path(result["layout"])) == int(row[4])


SWEEP = "sweep n.qca --displace 1,2 --trials 40 --seed 5 --json"


def test_a_seed_gives_the_same_trials_on_any_number_of_workers(cli):
    saved(NEURON, Path("n.qca"))
    assert cli(f"{SWEEP} --workers 1 -o a.csv").stdout == cli(f"{SWEEP} --workers 3 -o b.csv").stdout
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert json.loads(cli(SWEEP).stdout)["points"] != json.loads(cli(f"{SWEEP} --seed 6").stdout)["points"]


@pytest.mark.parametrize("kept", [0, 20, 700, 2001])
def test_a_file_cut_off_anywhere_resumes_to_the_same_result(cli, kept):
    saved(NEURON, Path("n.qca"))
    summary, whole = cli(f"{SWEEP} -o t.csv").stdout, Path("t.csv").read_bytes()
    Path("t.csv").write_bytes(whole[:kept])
    assert (cli(f"{SWEEP} -o t.csv").stdout, Path("t.csv").read_bytes()) == (summary, whole)


def test_results_of_another_study_or_another_kind_of_file_are_left_alone(cli):
    saved(NEURON, Path("n.qca"))
    cli(f"{SWEEP} -o t.csv")
    Path("mine.csv").write_text("my,notes")
    before = Path("t.csv").read_bytes()
    assert "cannot be mixed" in cli(f"{SWEEP} -o t.csv --radius 70", 2).output
    assert "not a sweep's file" in cli(f"{SWEEP} -o mine.csv", 2).output
    saved(qcacmm.generate(), Path("n.qca"))
    assert "cannot be mixed" in cli(f"{SWEEP} -o t.csv", 2).output
    assert (Path("t.csv").read_bytes(), Path("mine.csv").read_text()) == (before, "my,notes")


LONG = "sweep n.qca --displace 1 --trials 400 --json"


def start(line, **settings):
    return subprocess.Popen(
        [sys.executable, "-m", "qcacmm", *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **settings,
    )


def wait_for_rows(process, path):
    while not (path.exists() and path.read_text().count("\n") > 16):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals and limits file sizes")
@pytest.mark.parametrize(("blow", "code"), [("SIGINT", 130), ("SIGKILL", -9), ("full disk", 2)])
def test_a_stopped_sweep_resumes_with_nothing_lost_or_counted_twice(cli, blow, code):
    import resource

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if blow == "full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    saved(NEURON, Path("n.qca"))
    expected = cli(f"{LONG} -o whole.csv").stdout
    process = start(f"{LONG} -o t.csv", preexec_fn=prepare)
    if blow != "full disk":
        wait_for_rows(process, Path("t.csv"))
        process.send_signal(getattr(signal, blow))
    assert "Traceback" not in process.communicate()[1] and process.returncode == code
    assert 16 < Path("t.csv").read_text().count("\n") < 400
    assert (cli(f"{LONG} -o t.csv").stdout, Path("t.csv").read_bytes()) == (expected, Path("whole.csv").read_bytes())


def test_stating_a_memorys_own_latency_changes_nothing_and_another_fails():
    layout = qcacmm.generate(rows=3, columns=1, threshold=2, readout="threshold")
    latency = max(qcacmm.verify(layout).latencies.values())
    plain, stated, wrong = (qcacmm.plan_study(layout, latency=each) for each in (None, latency, latency + 1))
    assert study_id(stated) == study_id(plain) and len(stated.testbenches) > 1
    points = [qcacmm.sweep(study, {"displace": [0]}, trials=1).points[0] for study in (stated, wrong)]
    assert (points[0].share, points[0].recall, points[1].share) == (1, 1, 0)
