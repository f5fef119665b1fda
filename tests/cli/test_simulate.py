import json
import re
from pathlib import Path

import pytest
from circuits import ROOT, classic, drawn, saved, two_wires, wire, without

import qcacmm
from qcacmm.cli.dialog_steps import describe_dialogs

SKEWED_GATE = """
    .  . . . . . . . . . >b . .
    .  . . . . . . . . . 0  . .
    .  . . . . . . . . . 0  . .
    >a 0 0 1 1 2 2 3 3 0 1  1 1y
"""


def rows(result):
    return [line.split() for line in result.stdout.splitlines() if re.match(r" *\d+  ", line)]


def test_the_readme_shows_the_first_screen(cli):
    cli("generate --neurons 4")
    table = cli("simulate layout.qca").stdout.partition("Each answer")[0]
    assert f"```output\n{table}```" in (ROOT / "README.md").read_text(encoding="utf-8")
    assert [line.split()[1] for line in table.splitlines() if line.endswith("1001")] == ["recall"]


def test_an_empty_cue_on_a_willshaw_array_is_no_answer(cli):
    cli("generate --rows 2 --cols 2 --readout willshaw")
    table = rows(cli("simulate layout.qca"))
    assert {row[-1] for row in table if row[1] == "idle"} == {"(11)"}
    assert [row[-1] for row in table if row[1] == "recall"] == ["00", "01", "00"]


def test_a_large_memory_is_counted(cli):
    cli("generate --rows 9 --cols 9 --readout willshaw --skew stimulus")
    assert ["train", "100100100", "100100100", "9", "of", "81", "set"] in [
        row[1:8] for row in rows(cli("simulate layout.qca"))
    ]


def test_inputs_that_come_before_their_skew_are_pointed_out(cli):
    cli("generate --rows 2 --cols 2 --readout willshaw --skew stimulus --style classic")
    assert "Vectors below 0" not in cli("simulate layout.qca").stdout
    Path("early.csv").write_text("x1_in,x2_in,y1_in,y2_in\n0,1,0,0\n0,0,0,0\n")
    assert "Vectors below 0" in cli("simulate layout.qca --vectors early.csv --plot early.png").stdout


def test_cycles_choose_the_vectors(cli):
    cli("generate --neurons 4")
    assert [row[:2] for row in rows(cli("simulate layout.qca --cycles 5:7"))] == [["5", "recall"], ["6", "idle"]]


def test_a_memory_that_has_lost_a_pin_is_shown_by_cycle(cli):
    layout = qcacmm.generate()
    saved(without(layout, layout.pins["z_out"]), "cut.qca")
    assert cli("simulate cut.qca --exhaustive").stdout.split()[0] == "cycle"


def test_by_cycle_brackets_z_until_the_latency_has_passed(cli):
    cli("generate --neurons 4")
    result = cli("simulate layout.qca --by-cycle")
    assert ["".join(row).count("(") for row in rows(result)] == [4] * 3 + [0] * 7
    assert rows(result)[8][-4:] == list("1001") and "not yet valid" in result.stdout


def test_the_zones_say_when_each_output_of_a_circuit_is_valid(cli):
    saved(two_wires(), "w.qca")
    assert [[word[0] == "(" for word in row[-2:]] for row in rows(cli("simulate w.qca"))[:2]] == [
        [False, True],
        [False, False],
    ]
    signals = json.loads(cli("simulate w.qca --json").stdout)["signals"]
    assert [signal["valid_from"] for signal in signals] == [0, 0, 0, 1] and signals[3]["bits"][0] in (0, 1)


def test_an_output_waits_for_its_slowest_input():
    assert qcacmm.Circuit(drawn(SKEWED_GATE)).valid_from == {"y": 1}
    assert qcacmm.Circuit(two_wires()).valid_from == {"p": 0, "q": 1}


def test_a_run_shorter_than_the_latency_says_so(cli):
    saved(drawn(">a " + "0 0 1 1 2 2 3 3 " * 4 + "0 0y"), "long.qca")
    assert "ends before the latency of 4 cycles" in cli("simulate long.qca").stdout


def test_a_plot_shades_the_noise_reads_no_logic_there_and_labels_the_steps():
    layout = classic(columns=4)
    traces = qcacmm.simulate(layout)
    (axes,) = qcacmm.plot(traces).axes
    tracks = [label.get_text() for label in axes.get_yticklabels()]
    shaded = {tracks[round(patch.get_y() + 0.5)]: int(patch.get_width()) for patch in axes.patches}
    assert shaded == dict.fromkeys(["z1_out", "z2_out", "z3_out", "z4_out", "z [4]"], 5)
    reads = [point for line in axes.lines if line.get_marker() == "o" for point in line.get_xydata()]
    assert int(min(time for time, height in reads if abs(height - tracks.index("z1_out")) < 0.5)) == 5
    labels = {
        (tracks[int(text.get_position()[1])], int(text.get_position()[0]), text.get_text()) for text in axes.texts
    }
    assert {("step", 3, "train"), ("step", 5, "recall"), ("answer to", 10, "recall")} <= labels


def test_the_plot_flag_passes_on_the_shading_and_the_steps(cli):
    cli("generate --neurons 1")
    cli("simulate layout.qca --plot p.svg")
    assert all(f">{text}<" in Path("p.svg").read_text() for text in ("not yet valid", "train", "answer to"))


@pytest.mark.parametrize(("picture", "message"), [("+ 0 0 1 1", "no pins"), (">a 0 0 1 1", "no output pins")])
def test_a_layout_without_outputs_points_to_a_probe_that_works(cli, picture, message):
    saved(drawn(picture), "bare.qca")
    output = cli("simulate bare.qca").stdout
    assert message in output
    probed = cli("simulate bare.qca " + re.search(r"such as (.*)\.", output)[1])
    assert message not in probed.output and rows(probed)[1][-1] == "1"
    assert message in cli("simulate bare.qca --json").stderr


def test_seeds_include_the_run_on_windows(cli):
    layout = drawn(">a 0 0 0y 0 0 0 >b")
    kinds = qcacmm.BistableOptions, qcacmm.ReplayOptions, qcacmm.WindowsReplayOptions
    converged, linux, windows = (qcacmm.simulate(layout, options=kind()).bits[-1].tolist() for kind in kinds)
    assert converged == linux != windows
    saved(layout, "race.qca")
    assert json.loads(cli("simulate race.qca --seeds 1 --json").stdout)["signals"][-1]["races"] == [6]


def test_power_up_noise_is_not_counted_as_a_race(cli):
    cli("generate --neurons 4")
    assert any(signal["races"] for signal in json.loads(cli("simulate layout.qca --seeds 4 --json").stdout)["signals"])
    assert "\n0 values differ" in cli("simulate layout.qca --seeds 4").stdout


def test_generate_prints_the_menus_and_only_the_settings_that_differ(cli):
    output = cli("generate --neurons 4").output
    assert "Simulation Type Setup > Vector Table" in output and "Simulation Engine Setup" in output
    assert output.endswith("Options:\n    number of samples 1280\n")
    assert "# Number Of Samples: 1280\n" in Path("layout.vt").read_text()


def test_settings_are_printed_so_that_any_locale_reads_them(cli):
    typed = dict(re.findall(r"^    (\D+) (\S+)$", cli("generate --neurons 1 --pitch 1").output, re.M))
    assert not re.search("[.,]", "".join(typed.values()))
    names = "radius of effect", "layer separation", "clock high", "clock low"
    assert [float(typed[name]) for name in names] == [3.25, 0.575, 1.96e-20, 7.6e-22]


def test_both_commands_warn_where_qcadesigners_default_samples_are_too_few(cli):
    assert "Warning" not in cli("generate --neurons 5").output + cli("simulate layout.qca --exhaustive").output
    assert "exhaustive run of 8 inputs only 25 a cycle" in cli("generate --neurons 7").output
    assert "only 25 a cycle" in (warning := cli("simulate layout.qca --exhaustive").stderr)
    assert "Number Of Samples to 65536" in warning
    assert "25 samples a cycle are few" in cli("simulate layout.qca --exhaustive --samples 12800").stderr


def test_no_count_that_crashes_qcadesigner_is_given_without_saying_so(cli):
    assert "crashes" in describe_dialogs(qcacmm.BistableOptions(samples=128 * 5000), Path("v.vt"), 5000, 2)
    saved(wire(), "w.qca")
    Path("v.csv").write_text("a\n" + "0\n1\n" * 1200)
    assert "crashes" in (warning := cli("simulate w.qca --vectors v.csv").stderr) and "Set its" not in warning


def test_a_named_vector_table_drives_its_pins_by_name(cli):
    saved(two_wires(), "w.qca")
    Path("v.vt").write_text("%%VECTOR TABLE%%\n# b\n# a\n11\n10\n10\n")
    result = cli("simulate w.qca --vectors v.vt")
    assert rows(result)[1] == list("10101") and "QCADesigner ignores the header" in result.stderr


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("simulate w.qca -o", "x.sim"),
        ("simulate w.qca --plot", "x.svg"),
        ("simulate w.qca --save-options", "x.txt"),
        ("recall pairs.csv --erase 0.5 --trials 1 --plot", "x.svg"),
        ("generate --neurons 1 -o", "x.qca"),
    ],
)
def test_an_output_replaces_someone_elses_file_only_when_forced(cli, line, name):
    saved(wire(), "w.qca")
    Path("pairs.csv").write_text("x,y\n11,1\n")
    Path(name).write_text("mine")
    assert "--force" in cli(f"{line} {name}", 2).output and Path(name).read_text() == "mine"
    cli(f"{line} {name} --force")
    assert Path(name).read_text() != "mine"
    cli(f"{line} {name}")
