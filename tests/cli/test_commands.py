import json
import subprocess
import sys
from pathlib import Path

import pytest
from circuits import drawn, majority, saved, turned, wire

import qcacmm
from qcacmm.cli.main import main
from qcacmm.model.options import ENGINES


def test_the_three_commands(cli):
    assert "number of samples" in cli("generate --neurons 4").output
    assert "recall 1 0000 1001 1001" in " ".join(cli("simulate layout.qca").output.split())
    assert cli("verify").stdout.startswith("PASS layout.qca")


@pytest.mark.parametrize("line", ["--help", "simulate --help", "generate --neurons 2"])
def test_light_commands_import_nothing_heavy(tmp_path, line):
    script = f"""
import sys
from qcacmm.cli.main import main
main({line.split()}, standalone_mode=False)
print([name for name in ("numba", "matplotlib", "lxml", "tabulate", "vcd", "distributed") if name in sys.modules])"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


@pytest.mark.parametrize("line", [*(f"simulate --engine {name}" for name in ENGINES), "energy"])
def test_a_second_process_runs_each_engine_from_the_cache(cli, line):
    saved(majority(), "gate.qca")
    first = cli(f"{line} gate.qca").stdout
    again = subprocess.run([sys.executable, "-m", "qcacmm", *line.split(), "gate.qca"], capture_output=True, text=True)
    assert (again.returncode, again.stderr, again.stdout) == (0, "", first)


@pytest.mark.parametrize("name", ["layout.qca", "layout.vt", "layout.options"])
def test_generate_replaces_its_own_files_but_no_edited_one(cli, name):
    cli("generate --neurons 1")
    cli("generate --neurons 2")
    Path(name).write_text(Path(name).read_text().replace("0", "1", 1))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "--force" in cli("generate --neurons 3", 2).output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    cli("generate --neurons 3 --force")
    assert "y3_in" in Path("layout.vt").read_text()


def test_the_files_beside_a_layout_repeat_its_demonstration_at_any_pitch(cli):
    cli("generate --rows 2 --cols 2 --pitch 1")
    assert "radius_of_effect=3.25" in Path("layout.options").read_text()
    assert (
        cli("simulate layout.qca --vectors layout.vt --options layout.options").stdout
        == cli("simulate layout.qca").stdout
    )
    for flags in "", "--options layout.options", "--engine qcadesigner", "--engine coherence":
        cli(f"verify {flags}")


def test_flags_override_an_option_file_which_also_chooses_the_engine(cli):
    saved(wire(), "w.qca")
    cli("simulate w.qca --engine coherence --temperature 2 --radius 70 --save-options o.txt")
    result = json.loads(cli("simulate w.qca --options o.txt --radius 50 --json").stdout)
    assert (result["engine"], result["options"]["temperature_k"], result["options"]["radius_nm"]) == (
        "coherence",
        2,
        50,
    )


def test_weak_and_unconverged_values_are_shown_and_exit_0(cli):
    saved(drawn(">a 0 0 . . . . 0y"), "cut.qca")
    assert "? weak" in cli("simulate cut.qca").output
    cli("generate --neurons 4")
    assert "! not converged" in cli("simulate layout.qca --max-iterations 1 --tolerance 1e-6").output


def test_seeds_mark_a_race_and_leave_steady_values(cli):
    saved(drawn(">a 0 0y 0 0 >b"), "race.qca")
    signals = json.loads(cli("simulate race.qca --seeds 8 --json").stdout)["signals"]
    assert signals[0]["races"] == [] and signals[2]["races"] and set(signals[2]["races"]) <= {1, 2, 5, 6}
    assert signals[2]["bits"][signals[2]["races"][0]] is None and signals[2]["bits"][3] == 1
    assert "* a race" in cli("simulate race.qca --seeds 8").output


def test_a_memory_idles_after_its_demonstration_but_not_after_given_vectors(cli):
    """The manual of release 0.1.1 draws cycle 10.5, and four neurons now finish in 10."""
    cli("generate --neurons 4")
    cli("draw layout.qca --at 10.5 -o state.svg")
    assert "at cycle 10.5" in Path("state.svg").read_text()
    assert "lasts 20 cycles" in cli("draw layout.qca --at 21 -o state.svg", 2).output
    assert "lasts 10 cycles" in cli("draw layout.qca --at 10.5 --vectors layout.vt -o state.svg", 2).output


def test_signals_and_cycles_narrow_the_table(cli):
    cli("generate --neurons 4")
    lines = cli("simulate layout.qca --signals y,z1* --cycles 2:4").stdout.splitlines()
    assert lines[0].split() == ["cycle", "y", "z1_out"] and [line.split()[:2] for line in lines[2:4]] == [
        ["2", "1001"],
        ["3", "1001"],
    ]


def test_verify_exit_codes_rank_errors_over_mismatches(cli):
    assert "no .qca file" in cli("verify", 2).output
    Path("layouts").mkdir()
    cli("generate --neurons 1 -o layouts/good.qca")
    cli("verify")
    saved(turned(qcacmm.generate(), "z_out"), "bad.QCA")
    assert all(word in cli("verify", 1).output for word in ("z_out", "x=1 y=0", "expected", "1 passed, 1 failed"))
    saved(wire(), "foreign.qca")
    assert "nothing to check against" in cli("verify", 2).output


def test_a_table_beside_the_layout_is_found_and_never_overwritten(cli):
    saved(majority("+"), "or.qca")
    Path("or.csv").write_text("a;b;y\n0;0;0\n0;1;1\n1;x;1\n")
    assert "latency in cycles: 1" in cli("verify").output
    cli("verify or.qca --latency y=0", 1)
    assert "--force" in cli("simulate or.qca -o or.csv", 2).output
    for _ in range(2):
        cli("simulate or.qca -o traces.csv")
    cli("simulate or.qca -o or.sim")
    cli("verify --traces or.sim")
    assert "worked in this run" in cli("energy or.qca").output


def test_convert_cleans_a_file_and_overwrites_nothing_unasked(cli):
    clean = saved(wire(), Path("clean.qca")).read_text()
    Path("odd").write_text(clean.replace("0.000000", "0,000000").replace("\n", " \r\n"))
    cli("convert odd out.qca")
    assert Path("out.qca").read_text().partition("# Written by qcacmm")[0] == clean
    assert "--force" in cli("convert odd clean.qca", 2).output


def test_recall_prints_the_agreed_json(cli):
    Path("pairs.csv").write_text("x,y\n110,10\n011,01\n")
    recalls = json.loads(cli("recall pairs.csv --cue 100 --cue 000 --json").stdout)["recalls"]
    assert [(each["cue"], each["recalled"], each["ideal"]) for each in recalls] == [
        ("100", "10", "10"),
        ("000", "00", "00"),
    ]
    assert "layout fault" in cli("recall pairs.csv --permittivity 99", 1).output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("generate", "give the size"),
        ("generate --neurons 0", "1 or more"),
        ("generate --neurons 2 -o nowhere/a.qca", "its folder does not exist"),
        ("simulate absent.qca", "absent.qca: No such file"),
        ("simulate w.qca -o out.txt", "use one of .sim"),
        ("simulate w.qca --radius -1", "radius of effect in nm is -1"),
        ("simulate w.qca --radius nan", "finite"),
        ("simulate w.qca --clock-low 1e-20", "less than clock high"),
        ("simulate w.qca --temperature 4", "add --engine coherence"),
        ("simulate w.qca --seed 2", "add --engine qcadesigner"),
        ("simulate w.qca --samples 1900000000 -o big.npz", "the limit"),
        ("simulate w.qca --probe 0,0,0", "the nearest is at 100,100,0"),
        ("simulate w.qca --signals zz", "no signal or bus matches"),
        ("simulate w.qca --options w.qca", "not an option file"),
        ("verify w.qca --junit w.qca", "already reads"),
        ("draw w.qca -o a.png --at 99", "lasts 4 cycles"),
        ("sweep n.qca --missing 2", "use 0 to 1"),
        ("sweep n.qca --vary temperature=1,2", "add --engine coherence"),
        ("sweep w.qca --displace 1", "nothing to check against"),
        ("info absent.qca", "No such file"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, line, cause):
    saved(wire(), "w.qca")
    saved(qcacmm.generate(), "n.qca")
    assert cause in cli(line, 2).output


@pytest.mark.parametrize("name", main.list_commands(None))
def test_each_help_has_an_example(cli, name):
    assert f"  qcacmm {name}" in cli(f"{name} --help").output
