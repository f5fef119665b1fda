"""How a table is applied, and what the verdict says of that."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from circuits import AND, COPY, drawn, edited, majority, saved, table, turned, two_wires, wire, without
from lxml import etree, html

import qcacmm
from qcacmm.model.layout import Bus, Function, Layout, charges_for, make_cells
from qcacmm.verification import stimuli
from qcacmm.verification.lookup import look_up

CONVERGED = qcacmm.BistableOptions()
QUICK = "--engine bistable"


def put(layout, name, rows):
    saved(layout, f"{name}.qca")
    Path(f"{name}.csv").write_text(rows.replace(" / ", "\n") + "\n")


def result_of(cli, line, code=0):
    (result,) = json.loads(cli(f"{line} --json", code).stdout)["results"]
    return result


def wide_and(inputs):
    rows = ["1" * inputs + "1", *("x" * place + "0" + "x" * (inputs - place - 1) + "0" for place in range(inputs))]
    return table([f"i{place}" for place in range(inputs)], "y", " ".join(rows))


def checked_vectors(claim, seed=1):
    plan = stimuli.plan_stimuli(claim, seed)
    parts = [each.inputs[(each.outputs >= 0).any(axis=1)] for each in plan.stimuli]
    return [{"".join(map(str, vector)) for vector in part.tolist()} for part in parts]


@pytest.mark.parametrize("inputs", [3, 10, 13])
def test_every_vector_is_run_where_that_is_feasible(inputs):
    assert len(set().union(*checked_vectors(wide_and(inputs)))) == 2**inputs


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("inputs", [13, 24, 70])
def test_the_first_power_up_has_each_vector_in_which_one_input_decides(inputs, seed):
    deciding = {"1" * place + "0" + "1" * (inputs - place - 1) for place in range(inputs)}
    assert deciding | {"1" * inputs} <= checked_vectors(wide_and(inputs), seed)[0]


def test_each_rows_neighbours_are_run_where_no_plain_fill_would_reach_them():
    key = "1001101011100100101101000111"
    flipped = [key[:place] + str(1 - int(bit)) + key[place + 1 :] for place, bit in enumerate(key)]
    rows = ["x" * place + each[place] + "x" * (len(key) - place - 1) + "0" for place, each in enumerate(flipped)]
    claim = table([f"i{place}" for place in range(len(key))], "y", " ".join([key + "1", *rows]))
    assert {key, *flipped} <= checked_vectors(claim)[0]


def test_a_sequence_is_followed_once_by_its_last_vector_and_once_by_the_opposite():
    plan = stimuli.plan_stimuli(table("ab", "y", "000 011 101", sequence=True), 1)
    assert [each.after.tolist() for each in plan.stimuli] == [[1, 0], [0, 1]]


def test_a_sequence_with_many_dont_cares_varies_each_of_them():
    names = [f"i{place}" for place in range(20)]
    plan = stimuli.plan_stimuli(table(names, "y", "x" * 20 + "0", sequence=True), 1)
    rows = np.array([each.inputs[0] for each in plan.stimuli])
    assert np.isin(rows, (0, 1)).all() and (abs(rows.mean(axis=0) - 0.5) < 0.25).all()


def test_few_rows_of_many_inputs_are_run_whole():
    claim = table([f"i{place}" for place in range(30)], "y", f"{'0' * 18}{'x' * 12}0 {'1' * 19}{'x' * 11}1")
    assert len(set().union(*checked_vectors(claim))) == 2**12 + 2**11


def test_what_is_expected_of_each_vector_is_what_its_rows_say():
    claim = table("abcdefghijk", "yz", "0xxxxxxxxxx0x x1xxxxxxxxxx1 10xxxxxxxx110")
    for each in stimuli.plan_stimuli(claim, 1).stimuli[:-1]:
        a, b, *_, k = each.inputs[8:].T
        third = (a == 1) & (b == 0) & (k == 1)
        assert (each.outputs[8:, 0] == np.select([a == 0, third], [0, 1], -1)).all()
        assert (each.outputs[8:, 1] == np.select([b == 1, third], [1, 0], -1)).all()
    assert look_up(claim, np.array([[1, 0] + [0] * 9])).tolist() == [[-1, -1]]


def and_chain(inputs):
    """Each gate takes the result so far and one more input, through a wire that makes up for the delay."""
    height = 4 * inputs + 4
    grid = [["."] * (4 * inputs + 6) for _ in range(height + 3)]
    grid[height][:4] = ">i0", "0", "0", "0"
    for gate in range(1, inputs):
        x = 4 * gate
        zones = np.repeat(np.arange(gate) % 4, 3).tolist()
        grid[height][x : x + 4] = [str(gate % 4)] * 4
        grid[height + 1][x] = "-"
        for y, word in enumerate([f">i{gate}", *map(str, zones)], height - len(zones) - 1):
            grid[y][x] = word
    grid[height][4 * inputs - 1] += "y"
    return drawn("\n".join(map(" ".join, grid)))


def test_a_dead_input_of_a_wide_gate_is_found():
    sound = and_chain(10)
    report = qcacmm.verify(sound, wide_and(10), CONVERGED)
    assert report.passed and report.method.coverage == 1
    x_nm, y_nm, layer = sound.site(sound.pins["i3"])
    cell = sound.cell_at(qcacmm.Site(x_nm, y_nm + 40, layer))
    dead = edited(sound, cell, function=Function.FIXED, charges_c=charges_for(1))
    for seed in 1, 2:
        report = qcacmm.verify(dead, wide_and(10), CONVERGED, seed=seed)
        assert not report.passed and "i3=0" in report.mismatches[0].inputs


def test_qcadesigner_meets_a_vector_that_only_a_later_power_up_has(monkeypatch):
    monkeypatch.setattr(stimuli, "_LONGEST_REPEATED_SHUFFLE", 0)
    monkeypatch.setattr(stimuli, "_VECTORS_A_POWER_UP", 2)
    for wrong in range(4):
        rows = " ".join(f"{row:02b}{int(row == 3) ^ (row == wrong)}" for row in range(4))
        assert qcacmm.verify(majority("-"), table("ab", "y", rows), latency=1, seeds=1).status == "fail"


def test_dont_cares_vary_in_a_sequence_too():
    assert qcacmm.verify(majority(), table("abc", "y", "11x1 x000 1x11", sequence=True), CONVERGED).passed
    # All 0s and all 1s bear this out, since the third input is inverted.
    claim = table("abc", "y", "0xx0 1xx1 1xx1", sequence=True)
    assert not qcacmm.verify(turned(majority(), "c"), claim, CONVERGED).passed


def test_each_row_of_a_sequence_gets_all_values_of_its_dont_cares():
    plan = stimuli.plan_stimuli(table("abcde", "y", "xxxxx0 0xxxx1 1x0x11", sequence=True), 1)
    rows = np.array([each.inputs for each in plan.stimuli])
    assert [len(np.unique(rows[:, row], axis=0)) for row in range(3)] == [32, 16, 4]


@pytest.mark.parametrize(
    ("rows", "reading", "reason"),
    [
        ("a,y / 0,0 / 1,1", "truth table", "read as a truth table\n"),
        ("a,y / 0,0 / 1,1 / 1,1", "truth table", "although line 4 repeats the inputs of line 3"),
        ("a,y / 0,x / 1,1 / 0,0", "sequence", "since line 4 repeats the inputs of line 2 with other outputs"),
        ("Step,a,y / 0,0,0 / 1,1,1", "sequence", "since it has a column 'Step'"),
    ],
)
def test_the_verdict_says_how_the_table_was_read(cli, rows, reading, reason):
    put(wire(), "w", rows)
    assert reason in cli(f"verify {QUICK}").stdout and result_of(cli, f"verify {QUICK}")["reading"] == reading


def test_rows_that_contradict_each_other_fail_and_are_named(cli):
    put(majority(), "m", "a,b,c,y / 1,x,x,1 / x,0,0,0")
    assert "m.csv:3: this row and an earlier one disagree on y for the vector 100" in cli(f"verify {QUICK}", 1).stdout


def with_bus(layout):
    return replace(layout, buses=(Bus("Sum", Function.OUTPUT, (0, 1)),))


@pytest.mark.parametrize("column", ["00 01 10 xx", "0 1 2 tbd", "0b00 - 0x2 3", "00 01 1x 11"])
def test_a_misnamed_column_of_values_is_refused(cli, column):
    rows = " / ".join(f"{row >> 1},{row & 1},{row >> 1},{value}" for row, value in enumerate(column.split()))
    put(with_bus(two_wires()), "b", f"a,b,p,S / {rows}")
    assert "b.csv:1: column 'S' is no pin or bus" in cli("verify", 2).output


def test_only_what_was_checked_is_counted_and_named(cli):
    put(two_wires(), "w", "a,b,p,q,note / 0,0,0,,idle / 0,1,0,,- / 1,0,1,,2 / 1,1,1,,both high")
    text = cli(f"verify {QUICK}").stdout
    assert "on 1 signal " in text and "not checked: q" in text
    assert result_of(cli, f"verify {QUICK}")["latencies"] == {"p": 0}


def test_a_skewed_bus_is_named_and_fails_a_latency_for_the_whole_bus(cli):
    put(with_bus(two_wires()), "b", "a,b,Sum / 0,0,0 / 0,1,1 / 1,0,2 / 1,1,3")
    assert "the bus Sum is skewed" in cli(f"verify {QUICK}").stdout
    assert result_of(cli, f"verify {QUICK} --latency Sum=1", 1)["failed_signals"] == ["p"]
    put(with_bus(drawn(">a 0 0p\n.\n.\n.\n>b 0 0q")), "b", "a,b,Sum / 0,0,0 / 0,1,1 / 1,0,2 / 1,1,3")
    assert "skewed" not in cli(f"verify {QUICK}").stdout


def test_a_failure_has_one_line_for_each_wrong_row_and_names_its_signals(cli):
    put(two_wires(), "w", "a,b,p,q / 0,0,0,0 / 0,1,0,1 / 1,0,1,0 / 1,1,1,0")
    text = cli(f"verify {QUICK}", 1).stdout
    assert "25 of 200 checks failed on q (1 of 2 signals)" in text and "more" not in text
    (line,) = [line for line in text.splitlines() if "a=" in line]
    assert line.split()[0] == "q" and line.split()[-1] == "25"


def test_an_output_that_nothing_reaches_is_said_to_be_cut_off():
    report = qcacmm.verify(without(wire(), [3, 4, 5]), COPY, CONVERGED)
    assert "no input reaches y through the clock zones" in report.remarks


def late_input(zones="2 2 3 3 3"):
    column = "".join(f"{'. ' * 13}{word}\n" for word in (">b", *zones.split(), "0"))
    return drawn(f"{column}>a 0 0 1 1 1 2 2 2 3 3 3 0 0 0 1 1 1y\n{'. ' * 13}0\n{'. ' * 13}-")


@pytest.mark.parametrize("zones", ["2 2 3 3 3", "3 3 3"])
def test_a_pin_that_acts_early_is_driven_a_cycle_later(cli, zones):
    put(late_input(zones), "l", "a,b,y / 0,0,0 / 0,1,0 / 1,0,0 / 1,1,1")
    assert "input delays: b driven a cycle later" in cli("verify --seeds 1 --save-vectors l.vt").stdout
    cli("simulate l.qca --vectors l.vt --engine qcadesigner -o l.sim")
    for source in QUICK, "--traces l.sim":
        result = result_of(cli, f"verify {source}")
        assert (result["input_delays"], result["hold"], result["latencies"]) == ({"b": 1}, 1, {"y": 1})


def test_a_delay_excuses_no_wrong_gate_and_is_not_used_where_it_is_not_needed():
    report = qcacmm.verify(late_input(), table("ab", "y", "000 010 100 110"), CONVERGED)
    assert {mismatch.inputs for mismatch in report.mismatches} == {"a=1 b=1"}
    assert qcacmm.verify(late_input(), AND, CONVERGED, hold=2).method.input_delays == {}
    assert qcacmm.verify(drawn(">a 3 3 0 0y"), COPY, CONVERGED).method.input_delays == {}


def unequal(cycles):
    lead = ". " * (3 + 8 * cycles)
    wire = "0 0 1 1 2 2 3 3 " * cycles
    return drawn(f"{lead}>a\n{lead}0\n{lead}0\n>b {wire}0 0 1 1 1 2 2y\n{lead}0\n{lead}0\n{lead}-")


@pytest.mark.parametrize("cycles", [1, 2, 4])
def test_the_hold_that_is_suggested_is_the_least_that_works(cycles):
    (remark,) = qcacmm.verify(unequal(cycles), AND, CONVERGED).remarks
    assert remark.endswith(f"--hold {cycles + 1}")
    assert [qcacmm.verify(unequal(cycles), AND, CONVERGED, hold=cycles + more).passed for more in (0, 1)] == [
        False,
        True,
    ]


ROWS = "a,b,y / 0,0,0 / 0,1,0 / 1,0,0 / 1,1,1"


@pytest.mark.parametrize("comment", ["# hold=2", "#HOLD = 2,,", '"# hold=2 latency=1";;', "# latency=y=1, hold=2"])
def test_a_table_may_carry_its_hold_and_every_report_records_it(cli, comment):
    put(unequal(1), "u", f"{comment} / {ROWS}")
    assert "a hold of 2 cycles" in cli(f"verify {QUICK} --junit j.xml").stdout
    assert etree.parse("j.xml").find(".//property[@name='hold']").get("value") == "2"
    assert result_of(cli, f"verify {QUICK} --hold 1", 1)["hold"] == 1


def test_the_page_records_the_method(cli):
    put(unequal(1), "u", f"# hold=2 / {ROWS}")
    cli(f"verify {QUICK} --report r.html")
    facts = {row[0].text: row[1].text for row in html.parse("r.html").xpath("//div//tr")}
    assert (facts["hold"], facts["read as"], facts["input delays"]) == ("2", "truth table", "none")


def test_a_table_may_carry_its_latency_and_a_flag_overrides_that(cli):
    put(wire(), "w", "# hold the line / # latency=2 / a,y / 0,0 / 1,1")
    assert result_of(cli, f"verify {QUICK}", 1)["latencies"] == {"y": 2}
    cli(f"verify {QUICK} --latency 1")


@pytest.mark.parametrize("comment", ["# hold=two", "# hold=0", "# latency=1.5", "# latency=", "# hold=2 hold=3"])
def test_a_comment_that_states_no_usable_timing_is_refused_with_its_line(cli, comment):
    put(wire(), "w", f"a,y / 0,0 / {comment} / 1,1")
    assert "w.csv:3: " in cli("verify", 2).output


def test_saved_traces_are_judged_under_a_hold_too(cli):
    put(unequal(1), "u", ROWS)
    cli(f"verify {QUICK} --hold 2 --save-vectors u.vt")
    cli("simulate u.qca --vectors u.vt -o u.sim")
    cli("verify --traces u.sim", 1)
    assert result_of(cli, "verify --traces u.sim --hold 2")["hold"] == 2
    cli("simulate u.qca -o u.sim")
    assert "for 2 cycles" in cli("verify --traces u.sim --hold 2", 2).output


def test_too_few_samples_are_named_as_the_cause_and_the_saved_vectors_give_enough(cli):
    cli("generate --neurons 2")
    cli(f"verify {QUICK} --save-vectors v.vt")
    cycles = len(qcacmm.read_vectors("v.vt", qcacmm.read_layout("layout.qca")).bits)
    assert f"Number Of Samples: {128 * cycles}\n" in Path("v.vt").read_text()
    run = "simulate layout.qca --vectors v.vt --engine qcadesigner -o layout.sim --samples"
    cli(f"{run} {16 * cycles}")
    assert f"set Number Of Samples to {128 * cycles} " in cli("verify --traces layout.sim", 1).stdout
    cli(f"{run} {128 * cycles}")
    cli("verify --traces layout.sim")
    saved(turned(qcacmm.read_layout("layout.qca"), "M1"), "layout.qca")
    cli(f"{run} {128 * cycles}")
    assert "too few samples" not in cli("verify --traces layout.sim", 1).stdout


def test_the_share_of_the_inputs_that_was_covered_is_stated(cli):
    put(majority(), "m", "a,b,c,y / 1,1,x,1 / 0,0,0,0 / 0,1,0,x")
    assert "covered 3 of the 8 input vectors (37.5%)" in cli(f"verify {QUICK}").stdout
    assert result_of(cli, f"verify {QUICK}")["coverage"] == 3 / 8


def test_energy_shares_the_check_and_its_hold(cli):
    # The energy model's own short run never reaches the row that is wrong.
    layout = drawn("\n.\n.\n".join(f">{name} 0 0 1 1{'y' * (name == 'a')}" for name in "abcde"))
    put(layout, "w", "a,b,c,d,e,y / x,x,x,x,0,x / 0,0,0,0,0,0 / 1,0,0,0,0,1 / 1,1,1,1,1,0")
    assert "FAILED" in cli("energy w.qca", 1).stdout
    put(unequal(1), "u", ROWS)
    assert "--hold 2" in cli("energy u.qca", 1).stdout
    assert json.loads(cli("energy u.qca --hold 2 --json").stdout)["logic"]["hold"] == 2


def test_cells_of_another_pitch_are_named_as_the_cause(cli):
    cells = majority("-").cells.copy()
    for field in "x_nm", "y_nm", "width_nm", "height_nm", "dot_diameter_nm", "dots_nm":
        cells[field] /= 20
    put(majority("-").with_cells(cells), "m", ROWS)
    assert "use --pitch 1," in cli(f"verify {QUICK}", 1).stdout
    cli("verify --pitch 1 --seeds 1")
    assert "--pitch" not in cli(f"verify {QUICK} --pitch 1 --latency 0", 1).stdout


def crossing(layer):
    lower = make_cells(np.arange(100, 220, 20), 140)
    upper = make_cells(160, np.arange(100, 200, 20))
    upper["layer"] = layer
    return Layout(np.concatenate([lower, upper]), ("a", "b", "c"))


def test_wires_that_cross_on_neighbouring_layers_are_found():
    found = [[each.site for each in qcacmm.diagnose(crossing(n)) if each.kind == "flat crossing"] for n in (1, 2)]
    assert found == [[(160, 140, 0)], []]


def test_a_failure_lists_the_likely_mistakes(cli):
    put(drawn(">a 0 0 0 .\n. . . . 1y"), "w", "a,y / 0,1 / 1,0")
    assert "likely mistake at 180,120,0: lone output" in cli(f"verify {QUICK}", 1).stdout
    assert result_of(cli, f"verify {QUICK}", 1)["findings"][0]["kind"] == "lone output"


def test_a_named_folder_is_searched_below_but_not_in_hidden_folders(cli):
    for folder in "top", "top/a/b", "top/.git":
        Path(folder).mkdir(parents=True)
        put(wire(), f"{folder}/w", "a,y / 0,0 / 1,1")
    if os.name == "posix":
        Path("top/a/loop").symlink_to("..")
    results = json.loads(cli(f"verify top {QUICK} --json").stdout)["results"]
    assert [Path(result["layout"]) for result in results] == [Path("top/w.qca"), Path("top/a/b/w.qca")]


def test_the_report_shows_the_first_power_up_that_fails_and_counts_every_vector():
    # The third input matters only when it is 1, which is in the second run.
    report = qcacmm.verify(majority(), table("abc", "y", "10x0 0000", sequence=True), CONVERGED, latency=1)
    assert report.mismatches[0].inputs == "a=1 b=0 c=1" and report.method.vectors == 3
